"""What a player can ask for."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Number
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import msgspec

from ...core.signals import Signal
from .. import BuildReport, WeaponBuild
from . import requests as ask
from .actor import WeaponActor
from .requests.combat import ROUNDING
from .result import Result
from .state import Item, Private, Shared, Weapon
from .trail import SHARE_INTERVAL
from .turn import Refused, Turn, too_many_parts
from .values import MAX_PARTS_IN_PLAY, BuildData, same

if TYPE_CHECKING:
    from .subsystem import WeaponSubsystem

Numbers = Iterable[float]


def _plain(value: Any) -> object:
    """Lets a request hold an actor, Panda3D's vectors and NumPy's numbers."""
    if isinstance(value, WeaponActor):
        return value.guid
    if hasattr(value, "tolist"):
        return value.tolist()
    return float(value) if isinstance(value, Number) else [float(number) for number in value]  # type: ignore[arg-type]


_encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode
_decode = msgspec.msgpack.Decoder(ask.AnyRequest).decode


class WeaponNetComponent:
    """Each request shows at once and returns a `Result`. On a client, one that the server refuses is rolled back.

    Where a method takes `weapon=None`, a build request means the working build, and any other the active weapon.
    """

    def __init__(self, subsystem: WeaponSubsystem, id: int, local: bool) -> None:
        self.subsystem, self.id, self.local = subsystem, id, local
        self.character = subsystem.characters[id]
        self.ray: Callable[[], tuple[Numbers, Numbers]] | None = None
        """Gives the origin and the direction of each shot."""
        self.on_build_changed: Signal[[WeaponBuild | None]] = Signal()
        self.on_build_validated: Signal[[BuildReport]] = Signal()
        self.on_build_fetched: Signal[[WeaponBuild]] = Signal()
        self.on_refused: Signal[[Result]] = Signal()
        self._seen_build: WeaponBuild | None = None
        self._unshared: dict[str, Any] = {}
        self._offered_at = 0.0
        self._share_wait = 0.0

    @property
    def name(self) -> str:
        return self.character.name

    @property
    def private(self) -> Private:
        return self.subsystem.state.get(Private, self.id) or Private(self.id)

    @property
    def working_build(self) -> WeaponBuild | None:
        return self.private.working

    @property
    def builds(self) -> dict[str, WeaponBuild]:
        """The builds that this player has registered, by GUID."""
        owned = self.subsystem.state.owned(self.id).values()
        return {item.build.guid: item.build for item in owned if isinstance(item, Item) and item.build}

    def create_build(self, weapon_id: str) -> Result:
        """Start a working build with the weapon's default parts."""
        return self._ask(ask.CreateBuild, weapon_id, uuid4().hex)

    def import_build(self, build: WeaponBuild) -> Result:
        """Replace the working build, without validating or registering it."""
        return self._ask(ask.ImportBuild, BuildData.of(build))

    def fetch_build(self, build_id: str) -> Result:
        """Make a registered build the working build."""
        return self._ask(ask.FetchBuild, build_id)

    def forget_build(self, build_id: str) -> Result:
        return self._ask(ask.ForgetBuild, build_id)

    def set_part(self, path: str, part: str | None, weapon: WeaponActor | None = None) -> Result:
        """Fit a part, or with None empty the slot. An equipped weapon refuses to become unusable."""
        return self._ask(ask.SetPart, weapon, path, part)

    def set_position(self, path: str, metres: float | None, weapon: WeaponActor | None = None) -> Result:
        return self._ask(ask.SetPosition, weapon, path, metres)

    def rebuild(self, weapon: WeaponActor, build: WeaponBuild) -> Result:
        """Give an equipped weapon another build's parts. It keeps its own build id and its rounds."""
        return self._ask(ask.Rebuild, weapon, BuildData.of(build))

    def validate_build(self) -> Result:
        """Register the working build if it is usable, and update the actor that carries it."""
        return self._ask(ask.ValidateBuild)

    def acquire(self, pooled: bool = True) -> Result:
        """Get an actor with no build. Unequipping returns a pooled one to the pool, and destroys any other."""
        return self._ask(ask.Acquire, self._free_actor() if pooled else uuid4().hex, pooled)

    def equip(self, weapon: WeaponActor, build_id: str | None = None) -> Result:
        """Put a registered build on an actor, and assign it to the character, who draws a first weapon."""
        return self._ask(ask.Equip, weapon, build_id)

    def give(self, build: WeaponBuild) -> Result:
        """Register a copy of a build, acquire an actor and equip it."""
        return self._ask(ask.Give, self._free_actor(), BuildData.of(build, uuid4().hex))

    def unequip(self, weapon: WeaponActor) -> Result:
        """Clear the actor. Its build stays registered, with its rounds."""
        return self._ask(ask.Unequip, weapon)

    def release(self, weapon: WeaponActor) -> Result:
        """Destroy an actor and forget its build."""
        return self._ask(ask.Release, weapon)

    def switch(self, weapon: WeaponActor | None) -> Result:
        """Draw a weapon, or with None holster the one in hand."""
        return self._ask(ask.Switch, weapon)

    def drop(self, weapon: WeaponActor, pos: Numbers = (0, 0, 0), hpr: Numbers = (0, 0, 0)) -> Result:
        return self._ask(ask.Drop, weapon, pos, hpr)

    def pick_up(self, weapon: WeaponActor) -> Result:
        return self._ask(ask.PickUp, weapon)

    def fire(
        self, weapon: WeaponActor | None = None, origin: Numbers | None = None, direction: Numbers | None = None
    ) -> Result:
        """One shot now, whatever the fire mode."""
        ray = self.aim_ray() if origin is None and direction is None else (origin, direction)
        return self._ask(ask.Fire, weapon, *ray)

    def pull_trigger(self) -> None:
        if active := self.character.active:
            active.gameplay.pull_trigger()

    def release_trigger(self) -> None:
        if active := self.character.active:
            active.gameplay.release_trigger()

    def reload(self, weapon: WeaponActor | None = None) -> Result:
        return self._ask(ask.Reload, weapon)

    def aim(self, active: bool = True) -> Result:
        return self._ask(ask.Aim, bool(active))

    def toggle(self, name: str, on: bool | None = None, weapon: WeaponActor | None = None) -> Result:
        """Switch the capability `Toggle.<name>`; with None, flip it."""
        return self._ask(ask.Toggle, weapon, name, None if on is None else bool(on))

    def set_fire_mode(self, mode: str | None = None, weapon: WeaponActor | None = None) -> Result:
        """Choose the capability `FireMode.<mode>`; with None, the next one."""
        return self._ask(ask.SetFireMode, weapon, mode)

    def set_zoom_level(self, level: int | None = None, weapon: WeaponActor | None = None) -> Result:
        return self._ask(ask.SetZoomLevel, weapon, level)

    def wear(self, slot: str, garment: str | None) -> Result:
        """Put on an attachment that carries the tag `slot`, or with None take it off."""
        return self._ask(ask.Wear, slot, garment)

    def share(self, **values: Any) -> None:
        """Show the game's own values to others. Call it every frame: what changed is sent 20 times a second."""
        self._unshared.update(_checked(ask.Share(values)).values)
        self._offered_at = self.subsystem.time
        self.subsystem.keep_ticking(self._send_shared)

    def request(self, request: ask.Request, at: float | None = None) -> Result:
        """Make a request as of a time, by default now. Raises `ValueError` if an argument is of the wrong kind."""
        data: BuildData | None = getattr(request, "build", None)
        if data and len(data.parts) > MAX_PARTS_IN_PLAY:  # a player's file can be this large, so it must not raise
            self.conclude(result := Result(request), None, too_many_parts())
        else:
            result = Result(_checked(request))
            self.subsystem.submit(self, result, self.subsystem.time if at is None else at)
        return result

    def aim_ray(self) -> tuple[Any, Any]:
        return self.ray() if self.ray else (None, None)

    def follow(self) -> None:
        """Tell listeners what changed since the last call."""
        if self.local and self.character.reloading:
            self.subsystem.keep_ticking(self.finish_reload)
        if not same(self._seen_build, build := self.working_build):
            self._seen_build = build
            self.on_build_changed.emit(build)

    def finish_reload(self, dt: float) -> bool:
        """Finish a reload whose time is up. Says whether one is still running."""
        now = self.subsystem.time
        if self.character.reloading and (due := self.private.reloaded_at) <= now + ROUNDING:
            self.request(ask.FinishReload(), max(due, now - dt))
        return self.character.reloading

    def conclude(self, result: Result, turn: Turn | None, refusal: Refused | None) -> None:
        """Deliver the authority's answer. `turn` is the latest run of the request in this process."""
        self.predict(result, turn)
        if refusal and not (isinstance(result.value, BuildReport) and not result.value.usable):
            result.value = None
        result.finish(refusal)
        if isinstance(result.value, BuildReport):
            self.on_build_validated.emit(result.value)
        elif isinstance(result.request, ask.FetchBuild) and result.value:
            self.on_build_fetched.emit(result.value)
        if refusal:
            self.on_refused.emit(result)

    def predict(self, result: Result, turn: Turn | None) -> None:
        if turn:
            result.value = self.subsystem.actors.get(turn.actor, result.value) if turn.actor else turn.value

    def _ask(self, kind: Callable[..., ask.Request], *arguments: object) -> Result:
        return self.request(kind(*arguments))

    def _free_actor(self) -> str:
        owned = self.subsystem.state.owned(self.id).items()
        pool = (str(guid) for (_, guid), record in owned if isinstance(record, Weapon) and record.in_pool)
        return next(pool, None) or uuid4().hex

    def _send_shared(self, dt: float) -> bool:
        self._share_wait -= dt
        if self._share_wait > ROUNDING:
            return True
        known = (self.subsystem.state.get(Shared, self.id) or Shared(self.id)).values
        offered, self._unshared = self._unshared, {}
        changed = {key: value for key, value in offered.items() if not same(known.get(key, (0, None))[1], value)}
        self._share_wait = max(0.0, self._share_wait + SHARE_INTERVAL) if changed else 0.0
        if changed:
            self.request(ask.Share(changed), self._offered_at)
        return bool(changed)

    def __repr__(self) -> str:
        return f"<WeaponNetComponent {self.id} {self.name!r}>"


def _checked(request: ask.Request) -> Any:
    """The request as a server would receive it, so that a local player meets the same bounds as a remote one."""
    try:
        return _decode(_encode(request))
    except (msgspec.MsgspecError, TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"Bad argument in {ascii(request)[:300]}: {error}") from None
