"""What a player can ask for."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any
from uuid import uuid4

from ...builds.build import Build, Outfit, WeaponBuild
from ...builds.rules.validation import BuildReport
from ...builds.search.generate import default_build
from ...builds.storage import dump_json
from ...content import AttachmentError, Problem
from ...content.definition import Named, name_of
from ...core.files import FilePath, save_file
from ...core.frozen import thaw
from ...core.signals import Signal
from . import requests as ask
from .actor import WeaponActor
from .character import WeaponCharComponent
from .controller import Controller, Numbers, Ray
from .ground import Loot
from .inventory import Inventory
from .item import NO_GUID, Item, chosen
from .loadout import checked_loadout, loadout_of, read_loadout, restore
from .result import Result
from .simulation import Simulation
from .state import PrivateState, Registration, WeaponState
from .values import BuildData, build_data_of, note_of, same


class WeaponNetComponent:
    """One player. Each request shows at once and returns a `Result`; one that a server refuses is rolled back.

    Where a method takes `weapon=None`, a build request means the working build, a look or data the outfit, and
    any other the active weapon.
    """

    def __init__(self, simulation: Simulation, controller: Controller, character: WeaponCharComponent) -> None:
        self._simulation, self._state, self._controller = simulation, simulation.state, controller
        self.id: int = controller.id
        """Identifies the player on every machine, and is their key in `weapons.players`."""
        self.local: bool = controller.local
        """Whether this process controls them. It is False for a client's player on the server."""
        self.character = character
        """What they carry and wear."""
        self.identity: str | None = controller.identity
        """On the server: the same whenever this player joins with their token, and None without one."""
        self.on_told: Signal[[str, Any]] = Signal()
        """On the player's own machine: with the kind and value that the authority passed to `tell`."""
        self.on_build_changed: Signal[[WeaponBuild | None]] = Signal()
        """With the new working build, or None, when that changes."""
        self.on_build_validated: Signal[[BuildReport[WeaponBuild]]] = controller.on_build_validated
        """With the report, after each `validate_build`."""
        self.on_build_fetched: Signal[[WeaponBuild]] = controller.on_build_fetched
        """With the build, after each `fetch_build`."""
        self.on_refused: Signal[[Result]] = controller.on_refused
        """With the `Result` of each request that is refused. Its `reason` is a sentence for the player."""
        self.inventory: Inventory = Inventory(simulation, controller)
        """Their spare items and rounds."""
        self._seen_build: WeaponBuild | None = None
        simulation.follow((PrivateState, self.id), self._on_state_changed)

    @property
    def name(self) -> str:
        """The name that they were added or joined with."""
        return self.character.name

    @property
    def ray(self) -> Ray | None:
        """A function of the game's that gives the origin and the direction of each shot."""
        return self._controller.ray

    @ray.setter
    def ray(self, ray: Ray | None) -> None:
        self._controller.ray = ray

    @property
    def working_build(self) -> WeaponBuild | None:
        """The build that `set_part` edits when it is given no weapon. `create_build` starts one."""
        return self._controller.private.working

    @property
    def builds(self) -> dict[str, WeaponBuild]:
        """The builds that this player has registered, by GUID."""
        records = self._state.owned(self.id) if self._controller.present else self._state.removed
        items = (entry for entry in records.values() if isinstance(entry, Registration) and entry.owner == self.id)
        return {entry.build.guid: entry.build for entry in items if entry.build}

    def create_build(self, weapon_id: str) -> Result:
        """Start a working build with the weapon's default parts."""
        return self._ask(ask.CreateBuild, weapon_id, uuid4().hex)

    def import_build(self, build: WeaponBuild) -> Result:
        """Replace the working build, without validating or registering it."""
        return self._ask(ask.ImportBuild, self._sent(build))

    def fetch_build(self, build_id: str) -> Result:
        """Make a registered build the working build."""
        return self._ask(ask.FetchBuild, build_id)

    def forget_build(self, build_id: str) -> Result:
        """Unregister a build that is not equipped."""
        return self._ask(ask.ForgetBuild, build_id)

    def set_part(self, path: str, part: Named | Item | None, weapon: WeaponActor | None = None) -> Result:
        """Fit a part, or with None empty the slot. An equipped weapon refuses to become unusable."""
        return self._ask(ask.SetPart, weapon, path, *self._chosen(part))

    def set_position(self, path: str, metres: float | None, weapon: WeaponActor | None = None) -> Result:
        """Slide a part along its rail by `metres`, or with None put it back."""
        return self._ask(ask.SetPosition, weapon, path, metres)

    def rebuild(self, weapon: WeaponActor, build: WeaponBuild) -> Result:
        """Give an equipped weapon another build's parts. It keeps its own build id and its rounds."""
        return self._ask(ask.Rebuild, weapon, self._sent(build))

    def validate_build(self) -> Result:
        """Register the working build if it is usable, and update the actor that carries it."""
        return self._ask(ask.ValidateBuild)

    def acquire(self, pooled: bool = True) -> Result:
        """Get an actor with no build. Unequipping returns a pooled one to the pool, and destroys any other."""
        return self._ask(ask.Acquire, self._free_actor() if pooled else uuid4().hex, pooled)

    def equip(self, weapon: WeaponActor, build_id: str | None = None) -> Result:
        """Put a registered build on an actor, and assign it to the character, who draws a first weapon."""
        return self._ask(ask.Equip, weapon, build_id)

    def give(self, build: Named | WeaponBuild | Item) -> Result:
        """Arm the player with a copy of a build, or with a weapon from the inventory. A name means its default build.

        The result's `value` is its actor.
        """
        key = self._chosen(build)[1] if isinstance(build, Item) else None
        sent = default_build(name_of(build), self._simulation.catalog) if isinstance(build, Named) else build
        return self._ask(ask.Give, self._free_actor(), self._sent(sent, uuid4().hex), key)

    def unequip(self, weapon: WeaponActor) -> Result:
        """Take a weapon from the character and clear its actor. Its build stays registered, with its rounds."""
        return self._ask(ask.Unequip, weapon)

    def release(self, weapon: WeaponActor) -> Result:
        """Destroy an actor and forget its build. An inventory that is in use takes the weapon and its rounds."""
        return self._ask(ask.Release, weapon)

    def switch(self, weapon: WeaponActor | None, *, off_hand: bool = False) -> Result:
        """Draw a weapon, or with None holster the one in that hand."""
        return self._ask(ask.Switch, weapon, bool(off_hand))

    def drop(
        self, weapon: WeaponActor | Named | Build, pos: Numbers = (0, 0, 0), hpr: Numbers = (0, 0, 0), count: int = 1
    ) -> Result:
        """Leave a weapon on the ground, or items from the inventory, by name or as an `Item`."""
        if isinstance(weapon, WeaponActor):
            return self._ask(ask.Drop, weapon, pos, hpr)
        item = self.inventory.find(name_of(weapon)) if isinstance(weapon, Named) else weapon
        return self._ask(ask.DropItem, uuid4().hex, self._chosen(item)[1] or NO_GUID, count, pos, hpr)

    def pick_up(self, weapon: WeaponActor | Loot) -> Result:
        """Carry a weapon that lies on the ground, or put loot in the inventory."""
        return self._ask(ask.PickUp, weapon)

    def fire(
        self, weapon: WeaponActor | None = None, origin: Numbers | None = None, direction: Numbers | None = None
    ) -> Result:
        """Fire one shot now, whatever the fire mode."""
        return self._ask(ask.Fire, weapon, *self._controller.aim(origin, direction))

    def attack(
        self, weapon: WeaponActor | None = None, origin: Numbers | None = None, direction: Numbers | None = None
    ) -> Result:
        """Strike with a weapon that has the capability `Melee`. It takes the stat `attack_time`."""
        return self._ask(ask.Attack, weapon, *self._controller.aim(origin, direction))

    def pull_trigger(self) -> None:
        """Start firing the active weapon as its fire mode says, or attack with one that has no magazine."""
        if active := self.character.active:
            active.gameplay.pull_trigger()

    def release_trigger(self) -> None:
        """Stop firing the active weapon. A burst that has begun is finished."""
        if active := self.character.active:
            active.gameplay.release_trigger()

    def reload(self, weapon: WeaponActor | None = None) -> Result:
        """Start reloading. The rounds move from the reserve when the time is up."""
        return self._ask(ask.Reload, weapon)

    def cancel_reload(self) -> Result:
        """Stop reloading. Shells that are already in stay there."""
        return self._ask(ask.CancelReload)

    def aim(self, active: bool = True) -> Result:
        """Start aiming, or with False stop. Sights zoom while it lasts, and a switch of weapon ends it."""
        return self._ask(ask.Aim, bool(active))

    def toggle(self, name: str, on: bool | None = None, weapon: WeaponActor | None = None) -> Result:
        """Switch the capability `Toggle.<name>`; with None, flip it."""
        return self._ask(ask.Toggle, weapon, name, None if on is None else bool(on))

    def set_fire_mode(self, mode: str | None = None, weapon: WeaponActor | None = None) -> Result:
        """Choose the capability `FireMode.<mode>`; with None, the next one."""
        return self._ask(ask.SetFireMode, weapon, mode)

    def set_zoom_level(self, level: int | None = None, weapon: WeaponActor | None = None) -> Result:
        """Choose a zoom level of the present sight, counted from 0; with None, the next one."""
        return self._ask(ask.SetZoomLevel, weapon, level)

    def set_sight(self, path: str | None = None, weapon: WeaponActor | None = None) -> Result:
        """Aim through the sight in that slot; with None, through the next one."""
        return self._ask(ask.SetSight, weapon, path)

    def wear(self, slot: str, garment: Named | Item | None) -> Result:
        """Put a garment in a slot of the outfit, named by its path or by a tag, or with None take it off."""
        return self._ask(ask.Wear, slot, *self._chosen(garment))

    def set_outfit(self, outfit: Outfit) -> Result:
        """Change the body, the garments and their looks at once."""
        return self._ask(ask.SetOutfit, self._sent(outfit))

    def set_color(self, path: str, material: str, color: Numbers | None, weapon: WeaponActor | None = None) -> Result:
        """Dye a material at a path of the outfit or, if one is given, of a weapon. None undoes it."""
        return self._ask(ask.SetLook, weapon, path, "colors", material, color)

    def set_texture(self, path: str, material: str, texture: str | None, weapon: WeaponActor | None = None) -> Result:
        """Give a material of the outfit or a weapon the texture of a named definition. None undoes it."""
        return self._ask(ask.SetLook, weapon, path, "textures", material, texture)

    def set_morph(self, path: str, morph: str, weight: float | None, weapon: WeaponActor | None = None) -> Result:
        """Set a morph target's weight at a path of the outfit or, if one is given, of a weapon. None undoes it."""
        return self._ask(ask.SetLook, weapon, path, "morphs", morph, weight)

    def set_data(self, path: str, data: Mapping[str, Any] | None, weapon: WeaponActor | None = None) -> Result:
        """On the authority: replace the game's data at a path of the outfit or, if one is given, of a weapon."""
        return self._ask(ask.SetData, weapon, path, thaw(data))

    def loadout(self) -> dict[str, Any]:
        """The weapons, rounds, outfit and inventory as plain data. After the player has left, as they then were."""
        return loadout_of(self.id, self._controller.records, self._simulation.catalog)

    def save_loadout(self, path: FilePath) -> None:
        """Write `loadout()` as JSON. Whatever happens meanwhile, the file holds the old loadout or the new one."""
        save_file(path, dump_json(self.loadout()).encode())

    def restore_loadout(self, saved: FilePath | Mapping[str, Any]) -> None:
        """On the authority: replace all that the player has by a file's loadout, or by one from `loadout()`.

        Raises an `AttachmentError`, and changes nothing, if it cannot be read whole.
        """
        file = None if isinstance(saved, Mapping) else os.fspath(saved)
        try:
            loadout = checked_loadout(saved if file is None else read_loadout(file))
            if (result := self._controller.command(partial(restore, loadout))).code:
                raise AttachmentError(result.reason)
        except AttachmentError as error:
            raise AttachmentError(Problem(problem.message, file) for problem in error.problems) from None

    def share(self, **values: Any) -> None:
        """Show the game's own values to others. Call it every frame: what changed is sent 20 times a second."""
        self._controller.share(values)

    def send(self, kind: str, value: object = None) -> Result:
        """Send a small message of the game's own to the authority, where `weapons.on_message` hears it."""
        return self._ask(ask.Send, note_of(kind, value))

    def tell(self, kind: str, value: object = None) -> None:
        """On the authority: send a small message of the game's own to this player, whose `on_told` hears it."""
        self._simulation.require_authority("Only the server tells. A client calls `send`.")
        self._simulation.on_told.emit(self.id, note_of(kind, value))

    def _on_state_changed(self) -> None:
        if not same(self._seen_build, build := self.working_build):
            self._seen_build = build
            self.on_build_changed.emit(build)

    def _ask(self, kind: Callable[..., ask.Request], *arguments: object) -> Result:
        return self._controller.ask(kind(*arguments))

    def _sent(self, build: Build, guid: str | None = None) -> BuildData:
        return build_data_of(build, guid, data=self._simulation.is_authority)

    def _chosen(self, thing: Named | Build | None) -> tuple[str | None, str | None]:
        return (None, None) if thing is None else chosen(self.id, thing)

    def _free_actor(self) -> str:
        owned = self._state.owned(self.id).items()
        pool = (str(guid) for (_, guid), record in owned if isinstance(record, WeaponState) and record.in_pool)
        return next(pool, None) or uuid4().hex

    def __repr__(self) -> str:
        return f"<WeaponNetComponent {self.id} {self.name!r}>"
