"""Bends a body's arms: a hand to the holster that it draws from, and the free one to the weapon."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from panda3d.core import LMatrix4, TransformState

from ..core.roles import SIDES
from ..rig.limb import Limb
from ..rig.pose import Pose
from ..scene.component import AttachmentComponent
from ..scene.hold import Hold
from ..scene.subsystem import AttachmentSubsystem
from ..scene.tracking import OwnerRef
from ..weapons.play import WeaponCharComponent
from .build_view import RELOAD_HAND, SUPPORT_HAND, BuildView
from .figure import Figure, Socket, rigid, undo


def wanted_grip(character: WeaponCharComponent) -> str | None:
    """The socket of the main hand's weapon that the other hand should be on."""
    main, off = character.hands
    if main.weapon is None or main.phase != "ready" or off.weapon:
        return None
    return RELOAD_HAND if main.weapon.gameplay.reloading else SUPPORT_HAND


def ease(share: float) -> float:
    share = min(1.0, max(0.0, share))
    return share * share * (3 - 2 * share)


class Grips:
    """`hands` are the main hand's socket and the other's. Nothing is measured until an arm has to move."""

    def __init__(
        self, attachments: AttachmentSubsystem, owner: OwnerRef, hands: tuple[Socket, Socket | None], grab: float
    ) -> None:
        self._attachments, self._owner, self.grab = attachments, owner, grab
        self.hands = hands
        self._hold: Hold | None = None
        self._held: tuple[AttachmentComponent | None, str | None] = None, None
        self._fetching: dict[int, tuple[Socket, Callable[[], None]]] = {}
        self._raised = [0.0, 0.0]

    @cached_property
    def figure(self) -> Figure | None:
        return Figure.of(self._owner.rig, self._owner.node)

    @cached_property
    def palms(self) -> list[tuple[str, LMatrix4]]:
        """The side of the main hand and of the other, and where each holds a weapon at rest. None without arms."""
        if (figure := self.figure) is None:
            return []
        place = self.measure(Socket(self.hands[0].name)).get_row3(3)
        gaps = {side: (self.measure(Socket(figure.wrist(side))).get_row3(3) - place).length() for side in SIDES}
        side, other = sorted(gaps, key=gaps.__getitem__)
        if gaps[side] > 0.6 * figure.reach:
            return []  # the game holds weapons somewhere else
        main = self._at_rest(figure, side, self.hands[0])
        off = self._at_rest(figure, other, self.hands[1]) if self.hands[1] else figure.mirrored(main)
        return [(side, main), (other, off)]

    def measure(self, socket: Socket) -> LMatrix4:
        """Where a socket is now, in the body's space."""
        node, place = self._owner.node, socket.offset
        if socket.name is not None:
            place = self._attachments.socket_transform(node, socket.name, node).compose(place)
        return LMatrix4(place.get_mat())

    def support(self, view: BuildView[Any] | None, socket: str | None) -> None:
        """Put the other hand on a socket of a build, or let go."""
        component = view.provider(socket) if view and socket else None
        if (component, socket) == self._held and not (self._hold and self._hold.released):
            return
        if self._hold:
            self._hold.release()
        self._held, self._hold = (component, socket), None
        if component and socket and (figure := self.figure) and self.palms:
            (side, palm), node = self.palms[1], self._owner.node
            wrist = TransformState.make_mat(_from_palm(figure, side, palm))
            size = (component.socket_transform(socket, node) or wrist).get_scale().x or 1.0
            turns = {figure.skeleton.names[joint]: turn for joint, turn in figure.curls(side).items()}
            fingers = {name: tuple(TransformState.make_mat(turn).get_hpr()) for name, turn in turns.items()}
            pos, hpr = tuple(wrist.get_pos() / size), tuple(wrist.get_hpr())
            hold = self._attachments.hold
            self._hold = hold(node, figure.wrist(side), component, socket, pos=pos, hpr=hpr, fingers=fingers)

    def fetch(self, hand: int, holster: Socket | None, raised: float) -> None:
        """Bring a hand to the holster for the moment at which its weapon changes place, whatever the clip does."""
        self._raised[hand] = raised
        holster = holster if 0 < raised < 1 and self.hands[hand] else None
        if hand in self._fetching and self._fetching[hand][0] != holster:
            self._fetching.pop(hand)[1]()
        if (
            holster
            and hand not in self._fetching
            and self.palms
            and (figure := self.figure)
            and (rig := self._owner.rig)
        ):
            side, palm = self.palms[hand]
            carrier = figure.skeleton.find(holster.name or "")
            carrier = figure.humanoid.joints.get("hips", 0) if carrier is None else carrier
            joint = rigid(self.measure(Socket(figure.skeleton.names[carrier])))
            place = _from_palm(figure, side, palm) * rigid(self.measure(holster)) * undo(joint)
            limb = Limb(rig, figure.arms[side][2], figure.to_body)
            reach = partial(self._reach, hand, limb, figure.to_body, carrier, place)
            self._fetching[hand] = holster, self._attachments.add_pose_modifier(self._owner.node, reach)

    def release(self) -> None:
        if self._hold:
            self._hold.release(0.0)
        while self._fetching:
            self._fetching.popitem()[1][1]()

    def _reach(self, hand: int, limb: Limb, to_body: LMatrix4, carrier: int, place: LMatrix4, pose: Pose) -> None:
        raised, grab = self._raised[hand], self.grab
        weight = ease(raised / grab if raised <= grab else (1 - raised) / (1 - grab))
        limb.reach(pose, place * rigid(pose.net(carrier) * to_body) * undo(to_body), weight, True)

    def _at_rest(self, figure: Figure, side: str, socket: Socket) -> LMatrix4:
        on_wrist = self.measure(socket) * undo(rigid(self.measure(Socket(figure.wrist(side)))))
        return rigid(on_wrist * rigid(figure.rest(figure.arms[side][2])))


def _from_palm(figure: Figure, side: str, palm: LMatrix4) -> LMatrix4:
    return rigid(figure.rest(figure.arms[side][2])) * undo(palm)
