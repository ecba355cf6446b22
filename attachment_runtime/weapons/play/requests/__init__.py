"""Everything that a player can ask for. Each request carries its own rule, which client and server both run."""

from .actors import Acquire, Drop, Equip, Give, PickUp, Release, Switch, Unequip
from .base import Request
from .builds import CreateBuild, FetchBuild, ForgetBuild, ImportBuild, Rebuild, SetPart, SetPosition, ValidateBuild
from .character import Send, Share, Wear
from .combat import Aim, Attack, CancelReload, FinishReload, Fire, Reload, SetFireMode, SetSight, SetZoomLevel, Toggle

AnyRequest = (
    CreateBuild | ImportBuild | FetchBuild | ForgetBuild | SetPart | SetPosition | ValidateBuild | Rebuild
    | Acquire | Release | Equip | Unequip | Give | Switch | Drop | PickUp
    | Fire | Reload | FinishReload | Aim | Toggle | SetFireMode | SetZoomLevel
    | Attack | CancelReload | SetSight | Wear | Share | Send
)  # fmt: skip

__all__ = [
    "Acquire",
    "Aim",
    "AnyRequest",
    "Attack",
    "CancelReload",
    "CreateBuild",
    "Drop",
    "Equip",
    "FetchBuild",
    "FinishReload",
    "Fire",
    "ForgetBuild",
    "Give",
    "ImportBuild",
    "PickUp",
    "Rebuild",
    "Release",
    "Reload",
    "Request",
    "Send",
    "SetFireMode",
    "SetPart",
    "SetPosition",
    "SetSight",
    "SetZoomLevel",
    "Share",
    "Switch",
    "Toggle",
    "Unequip",
    "ValidateBuild",
    "Wear",
]  # fmt: skip
