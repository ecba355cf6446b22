"""A character's node: what it wears, and where each of its weapons sits."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from panda3d.core import LQuaternion, TransformState

from ..content import AttachmentError
from ..core.problems import suggest
from ..core.tags import matches
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..scene.component import AttachmentComponent
from ..weapons import resolve_build

if TYPE_CHECKING:
    from ..scene.subsystem import AttachmentSubsystem
    from ..weapons.play import WeaponActor, WeaponCharComponent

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
        self._interrupted: list[str | None] = []

    def follow(self, character: WeaponCharComponent) -> None:
        actor, phase = self._actor, character.phase
        if phase in ("drawing", "holstering"):
            self._interrupted = self._interrupted or [actor.get_current_anim(self._part)]
            name, progress = self._draw, character.raised
            if phase == "holstering" and self._holster:
                name, progress = self._holster, 1 - progress
            actor.pose(name, progress * (actor.get_num_frames(name, self._part) - 1), self._part)
        elif self._interrupted:
            actor.pose(self._draw, character.raised * (actor.get_num_frames(self._draw, self._part) - 1), self._part)
            if resumed := self._interrupted.pop():
                actor.loop(resumed, partName=self._part)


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
    ) -> None:
        self._attachments, self._hand, self._holsters = attachments, hand, holsters
        self.character, self.node, self.animation, self.camera = character, node, animation, camera
        self.garments: dict[str, AttachmentComponent] = {}
        self._worn: dict[str, str] = {}
        self._holster_of: dict[WeaponActor, Socket] = {}
        for socket in (hand, *(socket for sockets in holsters.values() for socket in sockets)):
            self._transform(socket)  # a misspelt socket raises here, not in the middle of a game

    def dress(self) -> None:
        outfit = self.character.outfit
        for slot in self._worn.keys() - outfit.keys():
            self.garments.pop(slot).destroy()
        for slot, name in outfit.items():
            if slot not in self.garments:
                self.garments[slot] = self._attachments.add_component(self.node, slot)
            if self._worn.get(slot) != name:
                self.garments[slot].swap(name)
        self._worn = dict(outfit)

    def undress(self) -> None:
        for garment in self.garments.values():
            garment.destroy()

    def share_out_holsters(self) -> None:
        """In the order in which the weapons were assigned, so that every machine does it alike."""
        taken = self._holster_of
        taken.clear()
        for weapon in self.character.weapons:
            if self._holsters and weapon.build and weapon.definition:
                tags = resolve_build(weapon.build, self._attachments.catalog).tags
                fitting = (
                    socket
                    for query, sockets in self._holsters.items()
                    if not query or any(matches(tag, query) for tag in tags)
                    for socket in sockets
                )
                if free := next((socket for socket in fitting if socket not in taken.values()), None):
                    taken[weapon] = free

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
