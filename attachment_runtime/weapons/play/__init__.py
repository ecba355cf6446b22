"""Weapons in play: who carries what, and the requests that change it. No scene graph and no network."""

from .actor import BuildChange as BuildChange
from .actor import WeaponActor as WeaponActor
from .character import Hand as Hand
from .character import WeaponCharComponent as WeaponCharComponent
from .gameplay import Shot as Shot
from .gameplay import WeaponGameplayComponent as WeaponGameplayComponent
from .ground import Loot as Loot
from .inventory import Inventory as Inventory
from .item import Item as Item
from .player import WeaponNetComponent as WeaponNetComponent
from .result import Result as Result
from .subsystem import WeaponSubsystem as WeaponSubsystem
