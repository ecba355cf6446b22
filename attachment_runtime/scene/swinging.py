"""Runs spring chains while they are near and in view, and keeps them out of their carrier's body."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from panda3d.core import LMatrix4, LPoint3, LVector3

from ..anim.chains import Chain
from ..anim.springs import Bone, Capsule
from ..assets.tasks import Task, now
from ..core.roles import SIDES
from ..rig.nodes import Node
from ..rig.skeleton import Rig
from ..rig.transforms import relative_mat, safe_inverse
from .cameras import is_seen
from .services import FOLLOW, TICK_SORT, Services

_LOOK_SECONDS = 0.25
_ROOM = 2.5
"""Metres around a model's origin, any of which being in view wakes it."""
_SHORTEST_STEP = 0.001


class _Solid(NamedTuple):
    """A capsule whose ends are on two joints. Its radius is in the first one's units."""

    rig: Rig
    joints: tuple[int, int]
    ends: tuple[Any, ...]
    radius: float

    def placed(self) -> Capsule:
        to_world, first, second = self.rig.character.get_net_transform().get_mat(), LMatrix4(), LMatrix4()
        self.rig.joints[self.joints[0]].get_net_transform(first)
        self.rig.joints[self.joints[1]].get_net_transform(second)
        first *= to_world
        start, end = first.xform_point(self.ends[0]), (second * to_world).xform_point(self.ends[1])
        return Capsule(LPoint3(start), LPoint3(end), self.radius * first.get_row3(0).length())


class Swinging:
    """`node` is what shows the chains, and `body` the skeleton that carries it, if any."""

    def __init__(
        self, services: Services, node: Node, chains: Sequence[Chain], body: Rig | None, distance: float, worn: bool
    ) -> None:
        self._services, self._node, self._chains, self._distance = services, node, chains, distance
        self._rigs = list(dict.fromkeys(filter(None, (body, *(chain.rig for chain in chains)))))
        self._moved = {chain.rig for chain in chains if chain.rig}
        self._solids = _figure(body) if body else []
        self._time, self.awake = 0.0, False
        self._worn, self._fitted = worn, False
        for rig, joint in self._turned():
            rig.turned.append(joint)
        self._timer = Task("springs", self._look, TICK_SORT + 1)
        self._timer.start(_LOOK_SECONDS)
        services.each_frame.set(FOLLOW, self._begin, True)

    def remove(self) -> None:
        self._timer.stop()
        self._services.each_frame.set(FOLLOW, self._begin, False)
        self._wake(False)
        for rig, joint in self._turned():
            rig.turned.remove(joint)

    def _turned(self) -> list[tuple[Rig, int]]:
        return [(chain.rig, joint) for chain in self._chains if chain.rig for joint in chain.turned]

    def _begin(self) -> None:
        self._wake(self._is_watched())
        self._services.each_frame.set(FOLLOW, self._begin, False)

    def _look(self) -> None:
        self._wake(self._is_watched())

    def _is_watched(self) -> bool:
        base, node = self._services.base, self._node
        camera: Any = base.cam
        if not node or node.is_hidden():
            return False
        if camera and camera.is_same_graph(node) and relative_mat(node, camera).get_row3(3).length() > self._distance:
            return False
        return is_seen(base, node, LPoint3(), _ROOM / (node.get_net_transform().get_mat().get_row3(0).length() or 1.0))

    def _wake(self, awake: bool) -> None:
        if awake != self.awake:
            self.awake, self._time = awake, now() - 1 / 60
            self._services.each_frame.set(FOLLOW, self._step, awake)
            for chain in self._chains:
                chain.springs.rest()
            self._show(awake)

    def _step(self) -> None:
        if (seconds := now() - self._time) < _SHORTEST_STEP:
            return
        self._time = now()
        for rig in self._rigs:
            rig.character.node().update()
        if not self._fitted:
            self._fit()
        capsules = [solid.placed() for solid in self._solids]
        for chain in self._chains:
            chain.springs.step(chain.anchor(), max(seconds, _SHORTEST_STEP), capsules)
        self._show(True)

    def _show(self, held: bool) -> None:
        for chain in self._chains:
            for move in chain.movers:
                move(held)
        for rig in self._moved:
            rig.character.node().force_update()

    def _fit(self) -> None:
        """Give each bone its obstacles: those that its file names, or else the figure."""
        self._fitted, figure = True, [solid.placed() for solid in self._solids]
        numbers: dict[_Solid, int] = {}
        for chain in self._chains:
            for bone in chain.bones:
                for each in chain.colliders.get(bone, ()):
                    if chain.rig and (joint := chain.rig.skeleton.index.get(each.joint)) is not None:
                        solid = _Solid(chain.rig, (joint, joint), (each.start, each.end), each.radius)
                        bone.obstacles.append((numbers.setdefault(solid, len(figure) + len(numbers)), 1.0, 1.0))
                if figure and not bone.obstacles:
                    self._keep_out(bone, chain, figure)
        self._solids += numbers

    def _keep_out(self, bone: Bone, chain: Chain, figure: list[Capsule]) -> None:
        """A skeleton does not say how stout its body is. Where an artist has laid a garment does."""
        to_world = chain.anchor()
        head, tail = (LPoint3(to_world.xform_point(end)) for end in (bone.rest_head, bone.rest_tail))
        for number, capsule in enumerate(figure):
            for along in (0.5, 1.0) if (tail - head).length() > 2 * capsule.radius else (1.0,):
                point = head + (tail - head) * along
                laid = 0.97 * (capsule.nearest(point) - point).length() / (capsule.radius + bone.feel.radius)
                lies_on_it = self._worn and laid < (2 if number < 2 else 1)
                bone.obstacles.append((number, laid if lies_on_it else 1.0, along))
        if self._worn and chain.rig is None:  # a rigid cape is too wide to slip round the body as a line can
            middle = head + (tail - head) / 2
            nearest = min((each.nearest(middle) for each in figure[:2]), key=lambda at: (at - middle).length())
            away = LVector3(safe_inverse(to_world).xform_vec(middle - nearest))
            bone.outward = (away - bone.direction * away.dot(bone.direction)).normalized()


def _figure(rig: Rig) -> list[_Solid]:
    """The trunk, the head and the limbs of a humanoid, as thick as its shoulders and hips suggest."""
    figure = rig.humanoid
    joints, shoulders = figure.joints, figure.span("left_upper_arm", "right_upper_arm")
    if figure.axes is None or shoulders is None or not {"hips", "head"} <= joints.keys():
        return []
    width, up = float((shoulders @ shoulders) ** 0.5), figure.axes[2]

    def solid(first: str, second: str, radius: float, lift: tuple[float, float] = (0, 0)) -> _Solid:
        ends = (
            rig.skeleton.inverse_bind[joints[role]].xform_point(LPoint3(*figure.at(role) + up * height * width))
            for role, height in zip((first, second), lift, strict=True)
        )
        size = rig.skeleton.bind[joints[first]].get_row3(0).length()
        return _Solid(rig, (joints[first], joints[second]), tuple(ends), radius * width / size)

    top = next(role for role in ("upper_chest", "chest", "neck", "head") if role in joints)
    limbs = (("upper_leg", "lower_leg", 0.24), ("lower_leg", "foot", 0.18), ("upper_arm", "lower_arm", 0.14))
    return [
        solid("hips", top, 0.38, (-0.5, 0)),  # down past the hips, so that nothing slips between the legs
        solid("head", "head", 0.26, (0, 0.4)),
        *(
            solid(f"{side}_{first}", f"{side}_{second}", radius)
            for side in SIDES
            for first, second, radius in limbs
            if {f"{side}_{first}", f"{side}_{second}"} <= joints.keys()
        ),
    ]
