"""A character as it sees itself: arms and weapons in front of the camera."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import radians, tan
from typing import Any

from panda3d.core import ClockObject, LPoint3, TransformState

from ..assets.tasks import Task
from ..content import AttachmentEvent
from ..rig.nodes import ZERO, Node, Triple
from ..rig.transforms import posed_transform
from ..scene.cameras import culls_on_a_thread
from ..scene.services import TICK_SORT
from ..weapons.play import WeaponActor
from .arms import Arms
from .build_view import WEAPON_TAG, BuildView
from .character_view import CharacterView
from .overlay import ViewModelOverlay
from .socket import Socket
from .stance import Stance
from .weapon_view import WeaponView

_LONG_WEAPON = 0.8
"""The length of a long weapon, in metres."""
_FRAMES_PER_CHECK = 4
"""Once in this many frames, the arms are checked for changes to the body's meshes."""


class FirstPerson:
    """What `scene.first_person` returns. It lasts until `destroy`, or until its character is disembodied."""

    def __init__(
        self, find_body: Callable[[], CharacterView], camera: Node, fov: float, on_switched: Callable[[], object]
    ) -> None:
        self._find_body, self._camera, self._on_switched = find_body, camera, on_switched
        self._destroyed = False
        self._model: _ViewModel | None = None
        self._arms: dict[CharacterView, Arms | None] = {}
        """Those of the latest body, kept while it is switched off, since they take a while to cut."""
        self.fov = fov
        self.offset: Triple = ZERO
        """Moves a weapon that is not aimed: right, forward and up, in metres."""
        self.turn: Triple = ZERO
        """Turns a weapon that is not aimed about its grip, as to inspect it: heading, pitch and roll, in degrees."""
        self.sway = 1.0
        """Multiplies sway, bob and kick. 0 holds the weapon still."""

    @property
    def fov(self) -> float:
        """Its own field of view, in degrees from top to bottom. A sight magnifies it along with the world."""
        return self._fov

    @fov.setter
    def fov(self, degrees: float) -> None:
        if not 0 < degrees < 180:
            raise ValueError(f"A field of view is between 0 and 180 degrees, not {degrees}.")
        self._fov = degrees

    @property
    def enabled(self) -> bool:
        """Set it to False for third person, which costs nothing, and to True to come back."""
        return self._model is not None

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled and not (self._model or self._destroyed):
            if (body := self._find_body()) not in self._arms:
                self._arms = {body: _make_arms(body)}
            self._model = _ViewModel(self, body, self._camera, self._arms[body])
        elif not enabled and (model := self._model):
            self._model = None
            model.destroy()
        self._on_switched()

    @property
    def aim(self) -> float:
        """How far the sight has come to the eye, from 0 to 1."""
        return self._model.stance.aim if self._model else 0.0

    def view(self, actor: WeaponActor | None) -> BuildView[Any] | None:
        """The view model's copy of one of the character's weapons, while it is enabled."""
        shown = self._model.weapons.get(actor) if self._model and actor else None
        return shown.view if shown else None

    def locate(self, socket: str, relative_to: Node | None = None) -> TransformState | None:
        """Where a socket of the weapon in hand appears to be: where a tracer should start.

        The weapon is drawn with a field of view of its own, so this is the place that the game's camera shows at the
        same point of the screen. `attachments.socket_transform(first_person, socket)` gives the same.
        """
        if not (self._model and (view := self.view(self._model.body.character.in_hand))):
            return None
        if (place := view.locate(socket, self._camera)) is None:
            return None
        wider = tan(radians(self._camera.node().get_lens().get_vfov() / 2)) / self._model.half_height
        x, y, z = place.get_pos()
        return posed_transform(self._camera, relative_to).compose(place.set_pos(LPoint3(x * wider, y, z * wider)))

    def destroy(self) -> None:
        """Go back to third person for good."""
        self._destroyed, self._arms, self.enabled = True, {}, False


class _ViewModel:
    """All that exists only while first person is enabled: the overlay, and the copies of the weapons in it."""

    def __init__(self, settings: FirstPerson, body: CharacterView, camera: Node, arms: Arms | None) -> None:
        self._settings, self.body = settings, body
        self._attachments = attachments = body.attachments
        self._overlay = ViewModelOverlay(camera, body.owner, culls_on_a_thread(attachments.base))
        root = self._overlay.root
        self._hands = [attachments.track(root.attach_new_node(name)) for name in ("main hand", "off hand")]
        self._arms, self._unit = arms, arms.unit if arms else _scale(body.grips.hands[0])
        if arms:
            arms.root.reparent_to(root)
        self.stance = Stance(body.character, attachments.catalog, left_handed=bool(arms and arms.sides[0] == "left"))
        self.weapons: dict[WeaponActor, WeaponView] = {}
        self._frames = 0
        # Runs after the other tasks of its sort, since those move the parts that a hand follows.
        self._task = Task("first-person", self._run, TICK_SORT, priority=-1)
        self._task.start()
        self._follow_weapons()

    @property
    def half_height(self) -> float:
        """Half the height of what its lens sees at a distance of 1, with any zoom."""
        return tan(radians(self._settings.fov / 2)) / self._attachments.zoom.magnification

    def destroy(self) -> None:
        self._task.stop()
        for actor in list(self.weapons):
            self._remove(actor)
        for hand in self._hands:
            hand.release()
        self._overlay.destroy()

    def _run(self) -> None:
        if not (body := self.body.owner.node):
            return  # the game removed the body, and `WeaponScene` is about to destroy this
        overlay, settings, stance = self._overlay, self._settings, self.stance
        overlay.follow(2 * self.half_height, self._unit)
        self._follow_weapons()
        stance.advance(ClockObject.get_global_clock().dt, overlay.place, settings.sway)
        views = [settings.view(hand.weapon) for hand in self.body.character.hands]
        holders = [hand.node for hand in self._hands]
        palms = stance.palms(views, holders, (settings.offset, settings.turn))
        if self._arms:
            if self._arms.busy or self._frames % _FRAMES_PER_CHECK == 0:
                roots = self._attachments.components(WEAPON_TAG, within=body)
                self._arms.follow(body, {root.node for root in roots})
            self._frames += 1
            self._arms.pose(palms)

    def _follow_weapons(self) -> None:
        """Every carried weapon is mounted, so that none has to load as it is drawn."""
        character, sockets = self.body.character, self.body.grips.hands
        carried, held = character.weapons, [hand.weapon for hand in character.hands]
        for actor, shown in list(self.weapons.items()):
            if actor not in carried or actor.definition is None or shown.view.root.destroyed:
                self._remove(actor)
        for actor in carried:
            if (build := actor.build) is None or actor.definition is None:
                continue
            hand = int(actor is held[1])
            owner, socket = self._hands[hand], Socket(scale=self._size(actor, sockets[hand] or sockets[0]))
            if actor not in self.weapons:
                self.weapons[actor] = shown = WeaponView(self._attachments, actor, build, owner, socket)
                shown.use_camera(True)
                shown.view.on_loaded.connect(self._on_parts_loaded)
                stop_kicking = actor.gameplay.on_event.connect(partial(self._kick_on_fire, actor))
                shown.on_destroyed.connect(stop_kicking)
            if (shown := self.weapons[actor]).show(build, owner, socket):
                self.stance.measure_again()
            shown.set_visible(actor in held)

    def _on_parts_loaded(self) -> None:
        self._overlay.root.set_collide_mask(0)  # else a ray from the camera would hit the sight
        self.stance.measure_again()

    def _size(self, actor: WeaponActor, hand: Socket) -> float:
        """The scale of a weapon in view. If a cartoon's arms were slimmed, its oversized weapons shrink too."""
        size, slim = _scale(hand) / self._unit, self._arms.slim if self._arms else 1.0
        if slim < 1 and actor in self.weapons and (length := self.stance.length(self.weapons[actor].view) * size):
            return size * min(1.0, max(slim, _LONG_WEAPON / length))
        return size

    def _kick_on_fire(self, actor: WeaponActor, event: AttachmentEvent) -> None:
        if event.tag == "Event.Fire":
            self.stance.kick(actor)

    def _remove(self, actor: WeaponActor) -> None:
        self.weapons.pop(actor).destroy()
        self.stance.measure_again()


def _make_arms(body: CharacterView) -> Arms | None:
    figure, rig, grips = body.grips.figure, body.owner.rig, body.grips
    return Arms(figure, rig, grips.palms, _scale(grips.hands[0])) if figure and rig else None


def _scale(hand: Socket) -> float:
    return abs(hand.offset.get_scale().x) or 1.0
