"""The one call that starts the library in a game."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .assets.tasks import Task
from .content.catalog import Catalog, Folder
from .scene.subsystem import AttachmentSubsystem
from .views.weapon_scene import WeaponScene
from .weapons.play import WeaponSubsystem

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_UPDATE_SORT = 1
"""After the game's own tasks, whose sort is 0 by default, so that a shot leaves from where the player now stands."""


class Gear:
    """Loads packs, makes the four objects that a game needs, and calls `weapons.update` in every frame."""

    def __init__(self, base: ShowBase, *packs: Folder) -> None:
        self.catalog: Catalog = Catalog.load(*packs)
        """Every definition in the packs, by name."""
        self.attachments: AttachmentSubsystem = AttachmentSubsystem(base, self.catalog)
        """Loads models, and mounts them on nodes and joints."""
        self.weapons: WeaponSubsystem = WeaponSubsystem(self.catalog)
        """The players, and what they wear and carry. Pass it to `host` or `connect` for a network game."""
        self.scene: WeaponScene = WeaponScene(self.attachments, self.weapons)
        """Shows the players' characters with their gear."""
        task = Task("weapons", lambda: self.weapons.update(base.clock.dt), _UPDATE_SORT)
        task.start()
        self.attachments.on_destroyed.connect(task.stop)
        self.attachments.on_destroyed.connect(self.weapons.destroy)

    def destroy(self) -> None:
        """Stop updating, leave any network game, and remove all that it shows. `base.destroy()` does this too."""
        self.attachments.destroy()
