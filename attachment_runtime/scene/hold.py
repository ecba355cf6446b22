"""A hand that stays on a socket."""

from __future__ import annotations

from collections.abc import Mapping
from math import inf
from typing import Any

from direct.actor.Actor import Actor
from panda3d.core import LMatrix4, TransformState

from ..anim.blending import ease, mix
from ..anim.limb import Limb
from ..anim.pose import Pose
from ..assets.tasks import Task, now
from ..content import AttachmentError
from ..core.problems import suggest
from ..rig.nodes import FOLLOWS_JOINT, ONE, ZERO, Node, Triple, offset
from ..rig.skeleton import Rig
from ..rig.sockets import Seat, find_seat, take_seat
from ..rig.transforms import relative_mat
from .mount_point import MountPoint
from .owner import Owner
from .tracking import OwnerRef

Fingers = str | Mapping[str, Triple]


class Hold:
    """A hand that is kept on a socket, from `attachments.hold`."""

    def __init__(
        self,
        owner: Owner,
        actor: Node,
        joint: str,
        point: MountPoint,
        socket: str | None,
        grip: TransformState,
        turn: bool,
        fingers: Fingers | None,
        blend: float,
    ) -> None:
        if not 0 <= blend < inf:
            raise ValueError(f"blend is a number of seconds, and cannot be {blend}.")
        rigs = owner.sockets.rigs
        if not rigs:
            raise AttachmentError(f'"{actor.name}" has no joints to hold with. Pass an Actor.')
        self._rig = rig = next((rig for rig in rigs if rig.skeleton.find(joint) is not None), rigs[0])
        end, fist = rig.role_socket(joint) or (rig.joint_index(joint), None)
        if fist is not None and rig.humanoid.roles.get(end, "").endswith("arm"):
            raise AttachmentError(f'"{joint}" cannot hold: it needs a wrist, an elbow and a shoulder.')
        self._limb = limb = Limb(rig, end, relative_mat(rig.character, owner.node), fist)
        self._fingers = _finger_pose(actor, rig, self._limb, fingers or {})
        if socket is not None and point.attachment and not point.loader.pending:
            take_seat(point.sockets, socket, "The component").remove()
        self._owner, self._point, self._socket, self._turn, self._blend = owner, point, socket, turn, blend
        self._grip = None if grip.is_identity() else LMatrix4(grip.get_mat())
        self._seat: Seat | None = None
        self._seated_on: object = None
        self._carrier: tuple[Node, int] | None = None
        self._goal: LMatrix4 | None = None
        self._holding, self._blend_began, self._start_weight = True, now(), 0.0
        self.released = False
        """Whether it has been let go, by `release` or because the component or the Actor is gone."""
        self._tracked = OwnerRef(owner, actor)
        self._tracked.on_released.connect(self._end)
        self._stop_listening = point.handle.on_destroyed.connect(lambda _: self.release())
        self._fading = Task("hold", self._tracked.release)
        rig.turned[self] = [limb.shoulder, limb.elbow, limb.wrist, *(finger for finger, _ in self._fingers)]
        owner.add_modifier(self._apply, rig)

    @property
    def weight(self) -> float:
        """How far the hand has come, from 0 in its animation to 1 on the socket."""
        moved = (now() - self._blend_began) / self._blend if self._blend else 1.0
        return min(1.0, max(0.0, self._start_weight + (moved if self._holding else -moved)))

    def release(self, blend: float | None = None) -> None:
        """Give the arm back to its animation, over `blend` seconds or as long as it took to get here."""
        if not self.released:
            self.released = True
            self._set_holding(False)
            self._blend = self._blend if blend is None else blend
            if seconds := self._blend * self._start_weight:
                self._fading.start(seconds, once=True)
            else:
                self._tracked.release()

    def _end(self) -> None:
        """Runs when the blend back is over, or the Actor is gone."""
        self.released, self._holding, self._blend = True, False, 0.0
        self._stop_listening()
        del self._rig.turned[self]
        self._owner.remove_modifier(self._apply)
        self._fading.stop()
        if self._seat is not None:
            self._seat.remove()

    def _set_holding(self, holding: bool) -> None:
        self._start_weight, self._holding, self._blend_began = self.weight, holding, now()

    def _apply(self, pose: Pose) -> None:
        """The pose modifier. While the socket is gone, the hand blends back from where it last was."""
        goal = self._find_goal(pose)
        if goal is not None:
            self._goal = goal if self._grip is None else self._grip * goal
        elif self._goal is None:
            self._blend_began = now()  # the blend begins when there is something to hold
        if not self.released and self._holding != (goal is not None):
            self._set_holding(goal is not None)
        if self._goal is not None and (weight := self.weight):
            weight = ease(weight)
            fingers: Any = self._fingers
            if weight < 1:
                fingers = [(joint, mix(pose.local(joint), to.get_mat(), weight)) for joint, to in fingers]
            self._limb.reach(pose, self._goal, weight, self._turn)
            for joint, transform in fingers:
                pose.set_local(joint, transform)

    def _find_goal(self, pose: Pose) -> LMatrix4 | None:
        """Where the socket is in the character's space, or None while there is nothing to hold."""
        point, rig = self._point, self._rig
        if point.attachment is not self._seated_on:
            if self._seat is not None:
                self._seat.remove()
            self._seated_on = point.attachment
            self._seat = Seat(point.anchor) if self._socket is None else find_seat(point.sockets, self._socket)
        if self._seat is None or not point.shown:
            return None
        node = self._seat.node
        if self._carrier is None or not self._carrier[0].is_ancestor_of(node):
            followers = (above for above in node.ancestors if above.has_effect(FOLLOWS_JOINT))
            joints = ((above, joint) for above in followers if (joint := rig.joint_behind(above)) is not None)
            self._carrier = next(joints, None)
            if self._carrier and self._carrier[1] in rig.skeleton.subtree(self._limb.shoulder):
                self._carrier = None
                return None  # an arm cannot reach for what it carries
        if self._carrier is not None:
            return relative_mat(node, self._carrier[0]) * pose.net(self._carrier[1])
        if point.owner is not self._owner:
            point.owner.pose()
        return relative_mat(node, rig.character) if node.is_same_graph(rig.character) else None


def _finger_pose(actor: Node, rig: Rig, limb: Limb, fingers: Fingers) -> list[tuple[int, TransformState]]:
    """Each finger joint's local transform: from the first frame of a clip, or from turns by joint name."""
    skeleton, pose = rig.skeleton, {}
    if isinstance(fingers, str):
        control = actor.get_anim_control(fingers) if isinstance(actor, Actor) else None
        if control is None:
            clips = actor.get_anim_names() if isinstance(actor, Actor) else ()
            raise AttachmentError(f'"{actor.name}" has no animation "{fingers}".' + suggest(fingers, clips, "It has"))
        for joint in skeleton.subtree(limb.wrist):
            channel: Any = rig.joints[joint].get_bound(control.get_channel_index())
            if channel and limb.end not in skeleton.subtree(joint):
                channel.get_value(0, matrix := LMatrix4())
                pose[joint] = matrix
    else:
        for name, hpr in fingers.items():
            joint = rig.joint_index(name)
            pose[joint] = offset(ZERO, hpr, ONE).get_mat() * skeleton.local[joint]
    return [(joint, TransformState.make_mat(matrix)) for joint, matrix in pose.items()]
