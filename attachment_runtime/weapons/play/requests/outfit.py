"""Requests that change what a character wears, and the looks and data of what it wears or carries."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from ....builds.build import Outfit
from ....builds.paths import parse_path
from ....builds.rules.index import PARTS
from ....builds.rules.validation import validate_build
from ....content import AttachmentDefinition
from ....content.generated_body import GENERATED_BODY
from ....core.names import find_name
from ....core.tags import fold, lineage, matches
from .. import stock
from ..item import B
from ..state import Registration
from ..transaction import Refused, Transaction
from ..values import BuildData, Guid, Path, Real, Text
from ..wearing import is_for, same_place, worn_at
from .base import Request, apply_request
from .builds import received, register, replace_build, spelled_path, with_item
from .drawing import check_outfit


class Wear(Request, frozen=True, tag=60):
    """Put on a garment, or take one off."""

    slot: Path
    """A slot path of the outfit, or a tag that the garment carries."""
    garment: Text | None
    """The garment's name, or None to empty the slot."""
    item: Guid | None = None
    """The stack to take it from, if the player chose one."""


@apply_request.register
def _apply_wear(request: Wear, tx: Transaction) -> None:
    if request.garment is None:
        return _dress(tx, tx.outfit, _without(tx, request.slot))
    garment = tx.catalog.get(request.garment)
    by_tag = tx.outfit.root == GENERATED_BODY and len(parse_path(request.slot)[1]) == 1
    if garment is None or garment.kind not in (("attachment",) if by_tag else PARTS):
        raise tx.unknown("garment", request.garment, "attachment")
    if (path := garment_slot(tx, request.slot, garment)) is None or (by_tag and not _carries(garment, path)):
        raise Refused("not_accepted", f'There is no slot "{request.slot}" for {garment.title}.')
    before, after, path = _make_room(tx, path, garment) if by_tag else (tx.outfit, tx.outfit, path)
    after = with_item(tx, after, path, garment.id, request.item)
    return _dress(tx, before, after, (after.spelled(path), request.item) if request.item else None)


class SetOutfit(Request, frozen=True, tag=63):
    """Change the body, the garments and their looks at once."""

    build: BuildData
    """The new outfit."""


@apply_request.register
def _apply_set_outfit(request: SetOutfit, tx: Transaction) -> None:
    before = tx.outfit
    outfit = received(tx, request.build, Outfit, before.guid)
    if outfit.root == GENERATED_BODY != before.root and not tx.policy.authority:  # it has none of a body's rules
        raise Refused("not_allowed", "Only the server changes your body.")
    worn = {fold(path): path for path in _tag_slots(outfit)}
    for path in worn.values():
        if wider := next((worn[tag] for tag in lineage(path)[:-1] if tag in worn), None):
            raise Refused("invalid_build", f'"{wider}" and "{path}" are the same place.')
    first_dressing = tx.policy.on_behalf and tx.private.issued is None
    _dress(tx, before, outfit, reissue=first_dressing or fold(outfit.root) != fold(before.root))


class SetLook(Request, frozen=True, tag=64):
    """Change one entry of a look, as `set_color`, `set_texture` and `set_morph` do."""

    weapon: Guid | None
    """An actor's GUID, or None for the outfit."""
    path: Path
    """The slot path that has the look."""
    table: Literal["colors", "textures", "morphs"]
    """Which part of the look changes."""
    name: Text
    """The material or the morph target."""
    value: Annotated[tuple[Real, ...], Meta(max_length=4)] | Text | Real | None
    """The colour, the texture's definition or the weight. None removes the entry."""


@apply_request.register
def _apply_set_look(request: SetLook, tx: Transaction) -> None:
    build, path = look_target(tx, request.weapon, request.path)
    edit = {"colors": build.with_color, "textures": build.with_texture, "morphs": build.with_morph}[request.table]
    edited = edit(path, request.name, request.value)
    if request.weapon:
        tx.value = register(tx, edited)
    else:
        _dress(tx, build, edited)


class SetData(Request, frozen=True, tag=65):
    """Replace the game's own values on one instance."""

    weapon: Guid | None
    """An actor's GUID, or None for the outfit."""
    path: Path
    """The instance's slot path."""
    data: dict[str, Any] | None
    """The new values, or None to remove them."""


@apply_request.register
def _apply_set_data(request: SetData, tx: Transaction) -> None:
    if not tx.policy.authority:
        raise Refused("not_allowed", "Only the server changes an item's data.")
    build, path = look_target(tx, request.weapon, request.path)
    tx.value = edited = build.with_data(path, request.data)
    if request.weapon:  # data breaks no rule, so a weapon that a pack has broken takes it too
        replace_build(tx, tx.get(Registration, build.guid), validate_build(edited, tx.catalog, hints=False).build)
    else:
        tx.put(tx.player, tx.character, outfit=edited)


def _dress(
    tx: Transaction, before: Outfit, after: Outfit, chosen: tuple[str, str] | None = None, reissue: bool = False
) -> None:
    """Change the outfit: pay for new garments, return the old ones, and refuse what breaks a rule."""
    tx.check_size(after)
    tx.value = after = stock.exchange(tx, before, after, chosen, reissue=reissue)
    tx.check_size(after)
    tx.put(tx.player, tx.character, outfit=after)
    check_outfit(tx, before, tx.held)


def look_target(tx: Transaction, weapon: str | None, path: str) -> tuple[Any, str]:
    """The build whose look or data is meant, which is the outfit if no weapon is given, and the path in it."""
    if weapon:
        return tx.equipped(weapon)[2], path
    return tx.outfit, path and (worn_at(tx.outfit, path, tx.catalog) or path)


def _carries(garment: AttachmentDefinition, tag: str) -> bool:
    return any(matches(own, tag) for own in garment.tags)


def garment_slot(tx: Transaction, written: str, garment: AttachmentDefinition | None) -> str | None:
    """The slot that is meant, as the packs spell it. A tag means the body's first slot for it that fits."""
    outfit = tx.outfit
    top, _, rest = parse_path(written)[0].partition("/")
    if rest:
        return spelled_path(tx, outfit, f"{worn_at(outfit, top, tx.catalog) or top}/{rest}")
    slots = body.slots if (body := tx.catalog.get(outfit.root)) else ()
    if named := find_name({slot.name: slot.name for slot in slots}, top):
        return named
    if garment is None or not _carries(garment, top):
        return None
    fitting = (slot for slot in slots if is_for(slot, top) and any(_carries(garment, tag) for tag in slot.accepts))
    return next((slot.name for slot in fitting), None)


def _without(tx: Transaction, written: str) -> Outfit:
    """The outfit with a slot emptied. A tag that names no one slot empties every slot that is for it."""
    outfit, (tag, steps) = tx.outfit, parse_path(written)
    overlapping = [other for other in _tag_slots(outfit) if len(steps) == 1 and same_place(tag, other)]
    if path := garment_slot(tx, written, None):
        return _stripped(outfit, [path, *overlapping])
    slots = body.slots if (body := tx.catalog.get(outfit.root)) else ()
    return _stripped(outfit, [written, *overlapping, *(slot.name for slot in slots if is_for(slot, written))])


def _tag_slots(outfit: Outfit) -> list[str]:
    """The filled slots of the generated body. They are named by tags, so they overlap where the tags nest."""
    return [path for path in outfit.parts if "/" not in path] if outfit.root == GENERATED_BODY else []


def _stripped(build: B, paths: list[str]) -> B:
    for path in paths:
        build = build.without_part(path)
    return build


def _make_room(tx: Transaction, tag: str, garment: AttachmentDefinition) -> tuple[Outfit, Outfit, str]:
    """Clear the slots that overlap a tag's. Returns the outfit before and after that, and the slot for the garment.

    A tag as wide as "Garment" overlaps them all. So beside other garments, it is narrowed to the garment's own tag,
    both for the new garment and for one that is already worn there.
    """
    before, place = tx.outfit, _narrowed(tx, tag, garment)
    rivals = [path for path in _tag_slots(before) if fold(path) != fold(tag) and same_place(path, tag)]
    displaced = []
    for path in rivals:
        if same_place(own := _narrowed(tx, path, tx.catalog.get(before.parts[path])), place):
            displaced.append(path)
        elif own != path:
            before = _renamed(before, path, own)
    return before, _stripped(before, displaced), place if len(displaced) < len(rivals) else tag


def _narrowed(tx: Transaction, tag: str, garment: AttachmentDefinition | None) -> str:
    """For a one-word tag such as "Garment", the slot of the garment's own tag under it, such as "Garment.Head"."""
    if "." in tag or garment is None:
        return tag
    own = next((own for own in garment.tags if matches(own, tag)), tag)
    return garment_slot(tx, ".".join(own.split(".")[:2]), None) or tag


def _renamed(outfit: Outfit, old: str, new: str) -> Outfit:
    """The outfit with a garment, and all that is on it, moved to another slot."""

    def moved(table: Any) -> dict[str, Any]:
        return {new + at[len(old) :] if at.partition("/")[0] == old else at: each for at, each in table.items()}

    return outfit.replace(**{key: moved(getattr(outfit, key)) for key in ("parts", "positions", "looks", "data")})
