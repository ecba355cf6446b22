"""Everything that a player can ask for. Each request carries its own rule, which client and server both run."""

from .actors import Acquire, Drop, Equip, Give, PickUp, Release, Switch, Unequip
from .base import Request
from .builds import CreateBuild, FetchBuild, ForgetBuild, ImportBuild, Rebuild, SetPart, SetPosition, ValidateBuild
from .character import Share, Wear
from .combat import Aim, FinishReload, Fire, Reload, SetFireMode, SetZoomLevel, Toggle

AnyRequest = (
    CreateBuild | ImportBuild | FetchBuild | ForgetBuild | SetPart | SetPosition | ValidateBuild | Rebuild
    | Acquire | Release | Equip | Unequip | Give | Switch | Drop | PickUp
    | Fire | Reload | FinishReload | Aim | Toggle | SetFireMode | SetZoomLevel
    | Wear | Share
)  # fmt: skip

__all__ = [
    "Acquire", "Aim", "AnyRequest", "CreateBuild", "Drop", "Equip", "FetchBuild", "FinishReload", "Fire",
    "ForgetBuild", "Give", "ImportBuild", "PickUp", "Rebuild", "Release", "Reload", "Request", "SetFireMode",
    "SetPart", "SetPosition", "SetZoomLevel", "Share", "Switch", "Toggle", "Unequip", "ValidateBuild", "Wear",
]  # fmt: skip
