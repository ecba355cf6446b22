"""Bends a body's arms: a hand to the holster that it draws from, and the free one to the weapon."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

from panda3d.core import LMatrix4, TransformState

from ..anim.blending import ease
from ..anim.brace import Brace
from ..anim.figure import Figure, Palm
from ..anim.limb import Limb
from ..anim.pose import Pose, PoseModifier
from ..core.roles import SIDES
from ..rig.skeleton import Rig
from ..rig.transforms import safe_inverse, unscaled
from ..scene.component import AttachmentComponent
from ..scene.hold import Hold
from ..scene.subsystem import AttachmentSubsystem
from ..scene.tracking import OwnerRef
from .build_view import RELOAD_HAND, SUPPORT_HAND, BuildView
from .socket import Socket


class Grips:
    """The arm IK of one body. Nothing is measured until an arm has to move.

    `hands` are the sockets of the main hand and the other. `grab` is the share of a draw after which the hand has
    reached the holster and the weapon moves to it.
    """

    def __init__(
        self, attachments: AttachmentSubsystem, owner: OwnerRef, hands: tuple[Socket, Socket | None], grab: float
    ) -> None:
        self._attachments, self._owner, self.hands, self.grab = attachments, owner, hands, grab
        self._hold: Hold | None = None
        self._held: tuple[AttachmentComponent, str] | None = None
        self._wanted: tuple[AttachmentComponent, str] | None = None
        self._brace: Brace | None = None
        self._fetching: dict[int, tuple[Socket, Callable[[], None]]] = {}
        self._raised, self._grip_size = [0.0, 0.0], 1.0

    @cached_property
    def figure(self) -> Figure | None:
        return Figure.of(self._owner.rig, self._owner.node)

    @cached_property
    def palms(self) -> list[Palm]:
        """The main hand's and the other's. There are none if weapons are not held in a humanoid's hand."""
        if (figure := self.figure) is None or (rig := self._owner.rig) is None:
            return []
        place = self.measure(Socket(self.hands[0].name)).get_row3(3)
        gaps = {side: (self._joint_now(figure, figure.arms[side][2]).get_row3(3) - place).length() for side in SIDES}
        side, other = sorted(gaps, key=gaps.__getitem__)
        if gaps[side] > 0.6 * figure.reach:
            return []
        main = self._palm(figure, rig, side, self.hands[0])
        off = self._palm(figure, rig, other, self.hands[1] or Socket(f"role:{other}_hand"))
        if not self.hands[1]:
            mirrored = figure.mirrored(main.at_rest)
            off = off._replace(at_rest=mirrored, to_joint=unscaled(figure.rest(off.joint)) * safe_inverse(mirrored))
        return [main, off]

    def measure(self, socket: Socket) -> LMatrix4:
        """Where a socket is now, in the body's space."""
        node, place = self._owner.node, socket.offset
        if socket.name is not None:
            origin = self._attachments.socket_transform(node, socket.name, node)
            if origin is None:  # mounting on it raises the error that lists the body's sockets
                origin = self._attachments.add_component(node, socket=socket.name).transform(node)
            place = origin.compose(place)
        return LMatrix4(place.get_mat())

    def support(self, view: BuildView[Any] | None, reloading: bool) -> None:
        """Put the other hand on the weapon that the main one holds, or with None let go."""
        part = view.provider(socket := RELOAD_HAND if reloading else SUPPORT_HAND) if view else None
        self._wanted = (part, socket) if part and self.palms else None
        if part and self._wanted and (figure := self.figure):
            grip = part.socket_transform(socket, self._owner.node) or TransformState.make_identity()
            self._grip_size = grip.get_scale().x or 1.0
            self._brace = self._brace or Brace(figure, self.palms, self._add_modifier, self._update_hold)
            if not reloading:
                self._brace.start(unscaled(grip.get_mat()) * safe_inverse(self._joint_now(figure, self.palms[0].joint)))
        elif self._brace:
            self._brace.stop()
        self._update_hold()

    def fetch(self, hand: int, holster: Socket | None, raised: float) -> None:
        """Bring a hand to the holster for the moment at which its weapon changes place, whatever the clip does."""
        self._raised[hand] = raised
        holster = holster if 0 < raised < 1 and self.hands[hand] else None
        if hand in self._fetching and self._fetching[hand][0] != holster:
            self._fetching.pop(hand)[1]()
        if holster and hand not in self._fetching and self.palms and (figure := self.figure):
            carrier = figure.skeleton.find(holster.name or "")
            carrier = figure.humanoid.joints.get("hips", 0) if carrier is None else carrier
            place = (
                self.palms[hand].to_joint
                * unscaled(self.measure(holster))
                * safe_inverse(self._joint_now(figure, carrier))
            )
            reach = partial(self._reach, hand, figure.to_body, carrier, place)
            self._fetching[hand] = holster, self._add_modifier(reach)

    def release(self) -> None:
        """Give both arms back to the animation at once."""
        if self._hold:
            self._hold.release(0.0)
        if self._brace:
            self._brace.remove()
        while self._fetching:
            self._fetching.popitem()[1][1]()

    def _update_hold(self) -> None:
        """Start or end the support hand's hold, if what it should hold has changed."""
        wanted = None if self._brace and self._brace.out_of_reach else self._wanted
        if wanted != self._held:
            if self._hold:
                self._hold.release()
            self._held, self._hold = wanted, None
            if wanted and (figure := self.figure) and not wanted[0].destroyed:
                self._hold = self._start_hold(figure, self.palms[1], *wanted)

    def _start_hold(self, figure: Figure, palm: Palm, part: AttachmentComponent, socket: str) -> Hold:
        names, joint = figure.skeleton.names, TransformState.make_mat(palm.to_joint)
        curls = {
            names[at]: tuple(TransformState.make_mat(turn).get_hpr()) for at, turn in figure.curls(palm.side).items()
        }
        pos, hpr = tuple(joint.get_pos() / self._grip_size), tuple(joint.get_hpr())
        return self._attachments.hold(
            self._owner.node, names[palm.joint], part, socket, pos=pos, hpr=hpr, fingers=curls
        )

    def _reach(self, hand: int, to_body: LMatrix4, carrier: int, place: LMatrix4, pose: Pose) -> None:
        """The pose modifier that `fetch` adds. `place` is the hand's goal in the space of the joint `carrier`."""
        raised, grab = self._raised[hand], self.grab
        weight = ease(raised / grab if raised <= grab else (1 - raised) / (1 - grab))
        self.palms[hand].limb.reach(
            pose, place * unscaled(pose.net(carrier) * to_body) * safe_inverse(to_body), weight, True
        )

    def _palm(self, figure: Figure, rig: Rig, side: str, socket: Socket) -> Palm:
        """Measure the palm that a hand's socket stands for."""
        found = rig.role_socket(socket.name or "")
        joint = found[0] if found else figure.skeleton.find(socket.name or "")
        if joint not in figure.skeleton.subtree(wrist := figure.arms[side][2]) or joint is None:
            joint = wrist
        on_joint = unscaled(self.measure(socket)) * safe_inverse(self._joint_now(figure, joint))
        limb = Limb(rig, joint, figure.to_body)
        return Palm(side, on_joint * unscaled(figure.rest(joint)), joint, safe_inverse(on_joint), limb)

    def _joint_now(self, figure: Figure, joint: int) -> LMatrix4:
        """Where a joint is now, in the body's space and without its scale."""
        return unscaled(self.measure(Socket(figure.skeleton.names[joint])))

    def _add_modifier(self, modifier: PoseModifier) -> Callable[[], None]:
        return self._attachments.add_pose_modifier(self._owner.node, modifier)
