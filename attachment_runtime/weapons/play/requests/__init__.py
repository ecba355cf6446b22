"""Everything that a player can ask for. Each request carries its own rule, which client and server both run."""

from typing import Any, Union

from .actors import Acquire, Drop, DropItem, Equip, Give, PickUp, Release, Switch, Unequip
from .base import Request, apply_request
from .builds import CreateBuild, FetchBuild, ForgetBuild, ImportBuild, Rebuild, SetPart, SetPosition, ValidateBuild
from .character import Send, Share
from .combat import Aim, Attack, CancelReload, FinishReload, Fire, Reload, SetFireMode, SetSight, SetZoomLevel, Toggle
from .outfit import SetData, SetLook, SetOutfit, Wear

AnyRequest: Any = Union[*(kind for kind in apply_request.registry if kind is not object)]
"""Every request that has a rule. These are what a client may send."""

__all__ = [
    "Acquire", "Aim", "AnyRequest", "Attack", "CancelReload", "CreateBuild", "Drop", "DropItem", "Equip", "FetchBuild",
    "FinishReload", "Fire", "ForgetBuild", "Give", "ImportBuild", "PickUp", "Rebuild", "Release", "Reload", "Request",
    "Send", "SetData", "SetFireMode", "SetLook", "SetOutfit", "SetPart", "SetPosition", "SetSight", "SetZoomLevel",
    "Share", "Switch", "Toggle", "Unequip", "ValidateBuild", "Wear",
]  # fmt: skip
