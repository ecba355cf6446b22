"""Gives the names in a request the spelling of the packs, so that a game's `veto` can compare them with `==`."""

from msgspec.structs import replace

from ....builds.build import Outfit, WeaponBuild
from ....content.generated_body import GENERATED_BODY
from ....core.names import find_name
from ..state import WeaponState
from ..transaction import Transaction
from ..values import BuildData
from .actors import Give
from .base import Request
from .builds import CreateBuild, ImportBuild, Rebuild, SetPart, SetPosition, spelled_path
from .combat import SetFireMode, SetSight, Toggle
from .outfit import SetData, SetLook, SetOutfit, Wear, garment_slot, look_target

_TAGS = Outfit(GENERATED_BODY)
"""Its slots spell every tag of a garment."""


def spelled(request: Request, tx: Transaction) -> Request:
    """A copy with each name as the packs write it. What no pack knows stays, for the request's rule to refuse."""
    match request:
        case Give() | ImportBuild() | Rebuild() | SetOutfit():
            return replace(request, build=_build(tx, request.build))
        case CreateBuild():
            return replace(request, weapon_id=_id(tx, request.weapon_id))
        case SetPart() | SetPosition():
            weapon = tx.find(WeaponState, request.weapon)
            build = weapon.build if weapon else tx.private.working
            request = replace(request, path=spelled_path(tx, build, request.path))
            if isinstance(request, SetPart) and request.part:
                return replace(request, part=_id(tx, request.part))
        case SetLook() | SetData():
            request = replace(request, path=spelled_path(tx, *look_target(tx, request.weapon, request.path)))
            if isinstance(request, SetLook) and isinstance(request.value, str):
                return replace(request, value=_id(tx, request.value))
        case Wear(slot, garment):
            slot = garment_slot(tx, slot, tx.catalog.get(garment or "")) or spelled_path(tx, _TAGS, slot)
            return replace(request, slot=slot, garment=garment and _id(tx, garment))
        case Toggle(guid, name):
            return replace(request, name=_among(tx.handling(tx.equipped(guid)[2]).toggles, name))
        case SetFireMode(guid, str(mode)):
            return replace(request, mode=_among(tx.handling(tx.equipped(guid)[2]).fire_modes, mode))
        case SetSight(guid, str(sight)):
            return replace(request, path=spelled_path(tx, tx.equipped(guid)[2], sight))
    return request


def _id(tx: Transaction, written: str) -> str:
    return definition.id if (definition := tx.catalog.get(written)) else written


def _among(names: tuple[str, ...], written: str) -> str:
    return find_name({each: each for each in names}, written) or written


def _build(tx: Transaction, data: BuildData) -> BuildData:
    tx.check_size(data)
    whole = WeaponBuild(data.weapon, data.parts)
    return replace(
        data,
        weapon=_id(tx, data.weapon),
        parts={spelled_path(tx, whole, at): _id(tx, part) for at, part in whole.parts.items()},
        positions={spelled_path(tx, whole, at): metres for at, metres in data.positions.items()},
        looks={spelled_path(tx, whole, at): look for at, look in data.looks.items()},
    )
