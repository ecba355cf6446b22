"""Makes the most of a clip that was made for one hand, or for a shorter weapon."""

from __future__ import annotations

from collections.abc import Callable

from panda3d.core import LMatrix4, LVecBase3, LVector3

from ..assets.tasks import now
from ..rig.transforms import safe_inverse, unscaled
from .blending import ease
from .figure import Figure, Palm
from .pose import Pose

_BLEND = 0.15
_STRETCH, _AHEAD, _SLACK = 0.98, 0.3, 0.05
"""As shares of an arm: how far it reaches, and how far before the shoulders a weapon must be, give or take."""


class Brace:
    """Draws a weapon in until the other hand can reach it, unless the clip has it beside or behind the body."""

    def __init__(
        self,
        figure: Figure,
        palms: list[Palm],
        add_modifier: Callable[[Callable[[Pose], object]], Callable[[], None]],
        on_changed: Callable[[], object],
    ) -> None:
        (self._main, self._off), self._add, self._on_changed = palms, add_modifier, on_changed
        from_body, rest = safe_inverse(figure.to_body), figure.rest(self._main.joint)
        self._up = from_body.xform_vec(LVector3(0, 0, 1 if self._main.side == "right" else -1))
        self._reach, self._to_joint = figure.reach * self._up.length(), unscaled(rest) * safe_inverse(rest)
        self._from_joint = figure.rest(self._off.joint) * safe_inverse(unscaled(figure.rest(self._off.joint)))
        self._remove: Callable[[], None] | None = None
        self._grip, self._wrist = LMatrix4(), LVecBase3()
        self._on = self._aside = False
        self._weight = self._time = 0.0

    @property
    def out_of_the_way(self) -> bool:
        return self._on and self._aside

    def start(self, grip: LMatrix4) -> None:
        """`grip` is in the space of the main hand's joint."""
        grip = self._off.to_joint * grip * self._to_joint
        self._grip, self._wrist, self._on = self._from_joint * grip, grip.get_row3(3), True
        if self._remove is None:
            self._time, self._remove = now(), self._add(self._apply)

    def stop(self) -> None:
        self._on = False

    def remove(self) -> None:
        if remove := self._remove:
            self._remove = None
            remove()

    def _apply(self, pose: Pose) -> None:
        net, off, reach = pose.net, self._off, self._reach
        hand = net(self._main.joint)
        wrist = hand.xform_point(self._wrist)
        if off.joint != off.limb.wrist:  # a clip may move a prop bone about its wrist
            wrist = (safe_inverse(net(off.joint)) * self._grip * hand).xform_point(net(off.limb.wrist).get_row3(3))
        shoulder = net(off.limb.shoulder).get_row3(3)
        span, aside = wrist - shoulder, False
        if (excess := span.length() - _STRETCH * reach) > 0:
            forward = self._up.cross(net(self._main.limb.shoulder).get_row3(3) - shoulder).normalized()
            ahead = forward.dot(hand.get_row3(3) - shoulder) / reach
            aside = ahead < _AHEAD + (_SLACK if self._aside else -_SLACK)
        if self._aside != aside:
            self._aside = aside
            self._on_changed()
        step, self._time = (now() - self._time) / _BLEND, now()
        self._weight = min(1.0, self._weight + step) if self._on and not aside else max(0.0, self._weight - step)
        if excess > 0 and self._weight:
            hand.set_row(3, hand.get_row3(3) - span.normalized() * (excess * ease(self._weight)))
            self._main.limb.reach(pose, hand, 1.0, True)
        if not (self._on or self._weight):
            self.remove()
