"""A character's node: what it wears, and where each of its weapons sits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from panda3d.core import LQuaternion, TransformState

from ..content import AttachmentError
from ..core.problems import suggest
from ..core.tags import matches
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..scene.component import AttachmentComponent
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play import WeaponActor, WeaponCharComponent
from ..weapons.play.handling import handling_of

_GRAB = 0.4
"""How far into a draw animation the hand takes the weapon from its holster."""


@dataclass(frozen=True)
class Socket:
    """A joint or node of a character, or with no name its origin, and an offset from there."""

    name: str | None = None
    pos: Triple = ZERO
    hpr: Triple = ZERO
    scale: float | Triple = ONE


class DrawAnimation:
    """Poses the Actor by how far its weapon is raised, so that an interrupted draw reverses without a jump."""

    def __init__(self, actor: Any, draw: str, holster: str | None, part: str | None) -> None:
        names = actor.get_anim_names() if hasattr(actor, "get_anim_names") else []
        for name in (draw, holster or draw):
            if name not in names:
                raise AttachmentError(f'"{actor.name}" has no animation "{name}".' + suggest(name, names, "It has"))
        self._actor, self._draw, self._holster, self._part = actor, draw, holster, part
        self._posing = False
        self._resume: Callable[[], object] | None = None

    def follow(self, character: WeaponCharComponent) -> None:
        actor, phase = self._actor, character.phase
        moving = phase in ("drawing", "holstering")
        if not (moving or self._posing):
            return
        if playing := actor.get_current_anim(self._part):  # posing stops any, so this is the game's latest
            self._resume = partial(self._starter(playing), playing, partName=self._part)
        name, progress = self._draw, character.raised
        if phase == "holstering" and self._holster:
            name, progress = self._holster, 1 - progress
        actor.pose(name, progress * (actor.get_num_frames(name, self._part) - 1), self._part)
        self._posing = moving
        if not moving and (resume := self._resume):
            self._resume = None
            resume()

    def _starter(self, name: str) -> Any:
        """The Actor's `play`, `loop` or `pingpong`, whichever started it. Panda3D tells that only in words."""
        mode = str(self._actor.get_anim_control(name, self._part)).rpartition(": ")[2].partition(",")[0]
        return getattr(self._actor, mode)


class Body:
    def __init__(
        self,
        attachments: AttachmentSubsystem,
        character: WeaponCharComponent,
        node: Node,
        hand: Socket,
        holsters: Mapping[str, Sequence[Socket]],
        animation: DrawAnimation | None,
        camera: bool,
        on_garment_lost: Callable[[], object],
    ) -> None:
        self._attachments, self._hand, self._holsters = attachments, hand, holsters
        self.character, self.node, self.animation, self.camera = character, node, animation, camera
        self.garments: dict[str, AttachmentComponent] = {}
        self.in_hand: WeaponActor | None = None
        """As last shown."""
        self._on_garment_lost = on_garment_lost
        self._holster_of: dict[WeaponActor, Socket] = {}
        for socket in (hand, *(socket for sockets in holsters.values() for socket in sockets)):
            self._transform(socket)  # a misspelt socket raises here, not in the middle of a game

    def wear(self, slot: str, name: str | None) -> None:
        if name is None:
            if garment := self.garments.pop(slot, None):
                garment.destroy()
            return
        if slot not in self.garments:
            self.garments[slot] = self._attachments.add_component(self.node, slot)
            self.garments[slot].on_destroyed.connect(partial(self._lose, slot))
        self.garments[slot].swap(name)

    def dress(self) -> None:
        """Put on whatever is missing."""
        for slot, name in self.character.outfit.items():
            if slot not in self.garments:
                self.wear(slot, name)

    def undress(self) -> None:
        while self.garments:
            self.garments.popitem()[1].destroy()

    def share_out_holsters(self) -> list[WeaponActor]:
        """In the order in which the weapons were assigned, as on every machine. Returns those whose holster changed."""
        before, weapons = self._holster_of, self.character.weapons
        taken = self._holster_of = {}
        for weapon in weapons if self._holsters else ():
            tags = handling_of(weapon.build, self._attachments.catalog).tags
            fitting = (
                socket
                for query, sockets in self._holsters.items()
                if not query or any(matches(tag, query) for tag in tags)
                for socket in sockets
            )
            if free := next((socket for socket in fitting if socket not in taken.values()), None):
                taken[weapon] = free
        return [weapon for weapon in weapons if before.get(weapon) != taken.get(weapon)]

    def socket_of(self, weapon: WeaponActor) -> tuple[Socket, bool]:
        """Where a weapon is now, and whether it can be seen: with no holster, it is only seen in the hand."""
        holster, raised = self._holster_of.get(weapon), self.character.raised
        grab = _GRAB if self.animation else 0.0
        if weapon is not self.character.in_hand or raised <= grab:
            return holster or self._hand, holster is not None
        if holster is None or raised == 1:
            return self._hand, True
        start = self._transform(Socket(self._hand.name)).invert_compose(self._transform(holster))
        return _between(start, self._hand, (raised - grab) / (1 - grab)), True

    def _lose(self, slot: str, garment: AttachmentComponent) -> None:
        if self.garments.get(slot) is garment:
            del self.garments[slot]
            self._on_garment_lost()

    def _transform(self, socket: Socket) -> TransformState:
        local = offset(socket.pos, socket.hpr, socket.scale)
        if socket.name is None:
            return local
        return self._attachments.socket_transform(self.node, socket.name, self.node).compose(local)


def _between(start: TransformState, hand: Socket, progress: float) -> Socket:
    end = offset(hand.pos, hand.hpr, hand.scale)
    eased = progress * progress * (3 - 2 * progress)
    first, last = start.get_norm_quat(), end.get_norm_quat()
    turn = LQuaternion(first * (1 - eased) + last * (eased if first.dot(last) >= 0 else -eased))
    turn.normalize()
    pos = start.get_pos() * (1 - eased) + end.get_pos() * eased
    scale = start.get_scale() * (1 - eased) + end.get_scale() * eased
    return Socket(hand.name, tuple(pos), tuple(turn.get_hpr()), tuple(scale))
