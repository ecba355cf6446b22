"""Weapons in play: who carries what, and the requests that change it. No scene graph and no network."""

from .actor import BuildChange, WeaponActor
from .character import Hand, WeaponCharComponent
from .gameplay import Shot, WeaponGameplayComponent
from .ground import Loot
from .inventory import Inventory
from .item import Item
from .player import WeaponNetComponent
from .result import Result
from .subsystem import WeaponSubsystem

__all__ = [
    "BuildChange",
    "Hand",
    "Inventory",
    "Item",
    "Loot",
    "Result",
    "Shot",
    "WeaponActor",
    "WeaponCharComponent",
    "WeaponGameplayComponent",
    "WeaponNetComponent",
    "WeaponSubsystem",
]
