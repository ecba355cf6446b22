"""A character's node: what it wears, and where each of its weapons sits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from panda3d.core import LQuaternion, TransformState

from ..builds.build import Outfit
from ..builds.rules.resolve import ResolvedBuild, resolve_build
from ..content import AttachmentError
from ..core.problems import suggest
from ..core.tags import matches
from ..rig.nodes import ONE, ZERO, Node, Triple, offset
from ..scene.component import AttachmentComponent
from ..scene.subsystem import AttachmentSubsystem
from ..weapons.play import WeaponActor, WeaponCharComponent
from ..weapons.play.handling import handling_of
from ..weapons.play.wearing import rules_for
from .build_view import BuildView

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
        self._draw, self._holster, self._part = draw, holster, part
        self._posing = False
        self._resume: tuple[str, str] | None = None

    def follow(self, actor: Any, character: WeaponCharComponent) -> None:
        phase = character.phase
        moving = phase in ("drawing", "holstering")
        if not (moving or self._posing):
            return
        if playing := actor.get_current_anim(self._part):  # posing stops any, so this is the game's latest
            self._resume = self._starter(actor, playing), playing
        name, progress = self._draw, character.raised
        if phase == "holstering" and self._holster:
            name, progress = self._holster, 1 - progress
        actor.pose(name, progress * (actor.get_num_frames(name, self._part) - 1), self._part)
        self._posing = moving
        if not moving and self._resume:
            (starter, name), self._resume = self._resume, None
            getattr(actor, starter)(name, partName=self._part)

    def _starter(self, actor: Any, name: str) -> str:
        """Whether "play", "loop" or "pingpong" started it. Panda3D tells that only in words."""
        return str(actor.get_anim_control(name, self._part)).rpartition(": ")[2].partition(",")[0]


class _OutfitView(BuildView[Outfit]):
    """The game's node stands for the body, whatever it is."""

    @property
    def _on_owner(self) -> bool:
        return True

    def _resolve(self, build: Outfit) -> ResolvedBuild:
        return resolve_build(build, rules_for(build, self._catalog))


class Body:
    """It holds its node only through `owner`, so that a level which the game has removed can be freed."""

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        character: WeaponCharComponent,
        node: Node,
        hands: tuple[Socket, Socket | None],
        holsters: Mapping[str, Sequence[Socket]],
        animation: DrawAnimation | None,
        camera: bool,
        on_garment_lost: Callable[[], object],
    ) -> None:
        self._attachments, self._hands, self._holsters = attachments, hands, holsters
        self.character, self.animation, self.camera = character, animation, camera
        self.outfit: BuildView[Outfit] | None = None
        self.in_hands: list[WeaponActor | None] = []
        """As last shown."""
        self._on_garment_lost = on_garment_lost
        self._watched: set[AttachmentComponent] = set()
        self._holster_of: dict[WeaponActor, Socket] = {}
        for socket in filter(None, (*hands, *(socket for sockets in holsters.values() for socket in sockets))):
            self._transform(node, socket)  # a misspelt socket raises here, not in the middle of a game
        self.owner = attachments.track(node)

    def dress(self) -> None:
        """Show the character's outfit, and put back whatever of it was destroyed from outside."""
        outfit, view = self.character.outfit_build, self.outfit
        known = rules_for(outfit, self._attachments.catalog).get(outfit.root)
        own = known and any(fragment.provides not in ("model", "skeleton") for fragment in known.fragments)
        bare = not (known and known.kind == "body" and (outfit.parts or outfit.looks or own))
        if view and (bare or view.root.destroyed):
            self.undress()
        if bare:
            return
        if self.outfit is None:
            self.outfit = _OutfitView(self._attachments, self.owner.node, outfit)
        elif self.outfit.build != outfit or any(each.destroyed for each in self._watched):
            self.outfit.show(outfit)
        components = set(self.outfit.components.values())
        for component in components - self._watched:
            component.on_destroyed.connect(lambda component: self._on_garment_lost())
        self._watched = components

    def undress(self) -> None:
        if view := self.outfit:
            self.outfit, self._watched = None, set()
            view.destroy()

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
        holster, (main, off) = self._holster_of.get(weapon), self.character.hands
        hand, grab, raised = self._hands[0], _GRAB if self.animation else 0.0, main.raised * (main.weapon is weapon)
        if off.weapon is weapon and self._hands[1]:
            hand, grab, raised = self._hands[1], 0.0, off.raised
        if raised <= grab:
            return holster or hand, holster is not None
        if holster is None or raised == 1:
            return hand, True
        node = self.owner.node
        start = self._transform(node, Socket(hand.name)).invert_compose(self._transform(node, holster))
        return _between(start, hand, (raised - grab) / (1 - grab)), True

    def _transform(self, node: Node, socket: Socket) -> TransformState:
        local = offset(socket.pos, socket.hpr, socket.scale)
        if socket.name is None:
            return local
        return self._attachments.socket_transform(node, socket.name, node).compose(local)


def _between(start: TransformState, hand: Socket, progress: float) -> Socket:
    end = offset(hand.pos, hand.hpr, hand.scale)
    eased = progress * progress * (3 - 2 * progress)
    first, last = start.get_norm_quat(), end.get_norm_quat()
    turn = LQuaternion(first * (1 - eased) + last * (eased if first.dot(last) >= 0 else -eased))
    turn.normalize()
    pos = start.get_pos() * (1 - eased) + end.get_pos() * eased
    scale = start.get_scale() * (1 - eased) + end.get_scale() * eased
    return Socket(hand.name, tuple(pos), tuple(turn.get_hpr()), tuple(scale))
