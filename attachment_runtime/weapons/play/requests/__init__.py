"""Everything that a player can ask for. Each request carries its own rule, which client and server both run."""

from .actors import Acquire, Drop, DropItem, Equip, Give, PickUp, Release, Switch, Unequip
from .base import Request
from .builds import CreateBuild, FetchBuild, ForgetBuild, ImportBuild, Rebuild, SetPart, SetPosition, ValidateBuild
from .character import Send, Share
from .combat import Aim, Attack, CancelReload, FinishReload, Fire, Reload, SetFireMode, SetSight, SetZoomLevel, Toggle
from .outfit import SetData, SetLook, SetOutfit, Wear

AnyRequest = (
    CreateBuild | ImportBuild | FetchBuild | ForgetBuild | SetPart | SetPosition | ValidateBuild | Rebuild
    | Acquire | Release | Equip | Unequip | Give | Switch | Drop | DropItem | PickUp
    | Fire | Attack | Reload | FinishReload | CancelReload | Aim | Toggle | SetFireMode | SetZoomLevel | SetSight
    | Wear | SetOutfit | SetLook | SetData | Share | Send
)  # fmt: skip

__all__ = [
    "Acquire", "Aim", "AnyRequest", "Attack", "CancelReload", "CreateBuild", "Drop", "DropItem", "Equip", "FetchBuild",
    "FinishReload", "Fire", "ForgetBuild", "Give", "ImportBuild", "PickUp", "Rebuild", "Release", "Reload", "Request",
    "Send", "SetData", "SetFireMode", "SetLook", "SetOutfit", "SetPart", "SetPosition", "SetSight", "SetZoomLevel",
    "Share", "Switch", "Toggle", "Unequip", "ValidateBuild", "Wear",
]  # fmt: skip
