"""The body that characters have when no pack defines one. Every catalog finds it by name, but does not list it."""

from collections.abc import Iterable

from ..core.tags import fold
from .definition import AttachmentDefinition
from .kinds import BodyDefinition
from .slots import Slot, is_slot_name

GENERATED_BODY = "(any body)"
"""Its id. Saved outfits, loadouts and share codes hold it, so it must never change."""


def generated_body(definitions: Iterable[AttachmentDefinition]) -> BodyDefinition:
    """A body with no model, and a slot for each tag of an attachment and for each ancestor of such a tag.

    A tag that could not stand in a slot path, such as "Hat/Cap", gets none.
    """
    tags: dict[str, str] = {}  # as first written, by the case-folded form
    for definition in sorted(definitions, key=lambda definition: fold(definition.id)):
        for words in (tag.split(".") for tag in definition.tags) if definition.kind == "attachment" else ():
            for tag in (".".join(words[: count + 1]) for count in range(len(words))):
                if is_slot_name(tag):
                    tags.setdefault(fold(tag), tag)
    # Not validated: a pack may have more tags, and longer ones, than a definition's file may have slots.
    slots = [Slot.model_construct(name=tag, label=tag.split(".")[-1], tag=tag, accepts=(tag,)) for tag in tags.values()]
    return BodyDefinition(id=GENERATED_BODY, name="You").model_copy(update={"slots": tuple(slots)})
