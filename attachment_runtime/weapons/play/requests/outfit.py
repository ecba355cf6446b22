"""Requests that change what a character wears, and the looks and data of what it wears or carries."""

from collections.abc import Hashable
from itertools import combinations
from typing import Annotated, Any, Literal, Self

from msgspec import Meta
from msgspec.structs import replace

from ....builds.build import Outfit
from ....builds.paths import parse_path
from ....builds.rules.index import PARTS
from ....builds.rules.validation import validate_build
from ....content import AttachmentDefinition
from ....core.names import find_name
from ....core.tags import fold, matches
from .. import stock
from ..item import B
from ..state import Registration
from ..transaction import Refused, Transaction
from ..values import MAX_OUTFIT_SLOTS, BuildData, Guid, Path, Real, Text
from ..wearing import ANY_BODY, garment_tags, is_for, rules_for, same_place, worn_at
from . import spelling
from .base import Request
from .builds import received, register, replace_build, with_item
from .drawing import check_outfit


class Wear(Request, frozen=True, tag=60):
    """Put on a garment, or take one off."""

    slot: Path
    """A slot path of the outfit, or a tag that the garment carries."""
    garment: Text | None
    """The garment's name, or None to empty the slot."""
    item: Guid | None = None
    """The stack to take it from, if the player chose one."""

    def spelled(self, tx: Transaction) -> Self:
        garment = tx.catalog.get(self.garment or "")
        slot = _path(tx, self.slot, garment) or tx.catalog.derived(garment_tags).get(fold(self.slot), self.slot)
        return replace(self, slot=slot, garment=garment.id if garment else self.garment)

    def apply(self, tx: Transaction) -> None:
        before = tx.outfit
        if self.garment is None:
            return _dress(tx, before, _without(tx, self.slot))
        garment, tagged = tx.catalog.get(self.garment), before.root == ANY_BODY and len(parse_path(self.slot)[1]) == 1
        if garment is None or garment.kind not in (("attachment",) if tagged else PARTS):
            raise tx.unknown("garment", self.garment, "attachment")
        if (path := _path(tx, self.slot, garment)) is None or (tagged and not _carries(garment, path)):
            fault = f'{garment.title} does not carry the tag "{self.slot}".'
            raise Refused("not_accepted", fault if tagged else f'There is no slot "{self.slot}" for {garment.title}.')
        after = before
        if tagged:
            before, after, path = _make_room(tx, path, garment)
        after = with_item(tx, after, path, garment.id, self.item, rules_for(after, tx.catalog))
        return _dress(tx, before, after, (after.spelled(path), self.item) if self.item else None)


class SetOutfit(Request, frozen=True, tag=63):
    """Change the body, the garments and their looks at once."""

    build: BuildData
    """The new outfit."""

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, build=spelling.build(tx, self.build))

    def apply(self, tx: Transaction) -> None:
        before = tx.outfit
        outfit = received(tx, self.build, Outfit, before.guid)
        if outfit.root == ANY_BODY:
            if before.root != ANY_BODY and not tx.policy.authority:
                raise Refused("not_allowed", "Only the server changes your body.")
            for first, second in combinations((path for path in outfit.parts if "/" not in path), 2):
                if same_place(first, second):
                    raise Refused("invalid_build", f'"{first}" and "{second}" are the same place.')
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

    @property
    def slider(self) -> Hashable:
        return SetLook, self.weapon, self.path, self.table, self.name

    def spelled(self, tx: Transaction) -> Self:
        build, path = _target(tx, self.weapon, self.path)
        value = spelling.name(tx, self.value) if isinstance(self.value, str) else self.value
        return replace(self, path=spelling.path(tx, build, path), value=value)

    def apply(self, tx: Transaction) -> None:
        build, path = _target(tx, self.weapon, self.path)
        edit = {"colors": build.with_color, "textures": build.with_texture, "morphs": build.with_morph}[self.table]
        edited = edit(path, self.name, self.value)
        if self.weapon:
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

    def spelled(self, tx: Transaction) -> Self:
        return replace(self, path=spelling.path(tx, *_target(tx, self.weapon, self.path)))

    def apply(self, tx: Transaction) -> None:
        if not tx.policy.authority:
            raise Refused("not_allowed", "Only the server changes an item's data.")
        build, path = _target(tx, self.weapon, self.path)
        tx.value = edited = build.with_data(path, self.data)
        if self.weapon:  # data breaks no rule, so a weapon that a pack has broken takes it too
            replace_build(tx, tx.get(Registration, build.guid), validate_build(edited, tx.catalog, hints=False).build)
        else:
            tx.put(tx.player, tx.character, outfit=edited)


def _dress(
    tx: Transaction, before: Outfit, after: Outfit, chosen: tuple[str, str] | None = None, reissue: bool = False
) -> None:
    tx.weigh(after)
    if after.root == ANY_BODY and sum("/" not in path for path in after.parts) > MAX_OUTFIT_SLOTS:
        raise Refused("too_many_slots", f"An outfit may have {MAX_OUTFIT_SLOTS} slots.")
    tx.value = after = stock.exchange(tx, before, after, chosen, reissue=reissue)
    tx.weigh(after)
    tx.put(tx.player, tx.character, outfit=after)
    check_outfit(tx, before, tx.held)


def _target(tx: Transaction, weapon: str | None, path: str) -> tuple[Any, str]:
    if weapon:
        return tx.equipped(weapon)[2], path
    return tx.outfit, path and (worn_at(tx.outfit, path, tx.catalog) or path)


def _carries(garment: AttachmentDefinition, tag: str) -> bool:
    return any(matches(own, tag) for own in garment.tags)


def _path(tx: Transaction, written: str, garment: AttachmentDefinition | None) -> str | None:
    """The slot that is meant, as the packs spell it. A tag means the body's first slot for it that fits."""
    outfit = tx.outfit
    top, _, rest = parse_path(written)[0].partition("/")
    if rest:
        return spelling.path(tx, outfit, f"{worn_at(outfit, top, tx.catalog) or top}/{rest}")
    if outfit.root == ANY_BODY:
        return tx.catalog.derived(garment_tags).get(fold(top))
    slots = body.slots if (body := tx.catalog.get(outfit.root)) else ()
    if named := find_name({slot.name: slot.name for slot in slots}, top):
        return named
    if garment is None or not _carries(garment, top):
        return None
    fitting = (slot for slot in slots if is_for(slot, top) and any(_carries(garment, tag) for tag in slot.accepts))
    return next((slot.name for slot in fitting), None)


def _without(tx: Transaction, written: str) -> Outfit:
    outfit = tx.outfit
    if outfit.root == ANY_BODY and len(parse_path(written)[1]) == 1:
        return _stripped(outfit, [path for path in outfit.parts if "/" not in path and same_place(path, written)])
    if path := _path(tx, written, None):
        return outfit.without_part(path)
    slots = body.slots if (body := tx.catalog.get(outfit.root)) else ()
    return _stripped(outfit, [written, *(slot.name for slot in slots if is_for(slot, written))])


def _stripped(build: B, paths: list[str]) -> B:
    for path in paths:
        build = build.without_part(path)
    return build


def _make_room(tx: Transaction, tag: str, garment: AttachmentDefinition) -> tuple[Outfit, Outfit, str]:
    """With no body: the outfit as it is, the outfit without what is in a garment's way, and the garment's slot.

    A tag as wide as "Garment" names no one place. Beside other garments it is narrowed to the garment's own.
    """
    before, place = tx.outfit, _narrowed(tx, tag, garment)
    rivals = [path for path in before.parts if "/" not in path and fold(path) != fold(tag) and same_place(path, tag)]
    displaced = []
    for path in rivals:
        if same_place(own := _narrowed(tx, path, tx.catalog.get(before.parts[path])), place):
            displaced.append(path)
        elif own != path:
            before = _renamed(before, path, own)
    return before, _stripped(before, displaced), place if len(displaced) < len(rivals) else tag


def _narrowed(tx: Transaction, tag: str, garment: AttachmentDefinition | None) -> str:
    if "." in tag or garment is None:
        return tag
    own = next((own for own in garment.tags if matches(own, tag)), tag)
    return tx.catalog.derived(garment_tags).get(fold(".".join(own.split(".")[:2])), tag)


def _renamed(outfit: Outfit, old: str, new: str) -> Outfit:
    def moved(table: Any) -> dict[str, Any]:
        return {new + at[len(old) :] if at.partition("/")[0] == old else at: each for at, each in table.items()}

    return outfit.replace(**{key: moved(getattr(outfit, key)) for key in ("parts", "positions", "looks", "data")})
