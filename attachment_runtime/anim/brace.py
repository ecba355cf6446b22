"""Pulls a weapon closer by IK until the support hand reaches it, in clips made for one hand or a shorter weapon."""

from __future__ import annotations

from collections.abc import Callable

from panda3d.core import LMatrix4, LVecBase3, LVector3

from ..assets.tasks import now
from ..rig.transforms import safe_inverse, unscaled
from .blending import approach, ease
from .figure import Figure, Palm
from .pose import Pose, PoseModifier

_BLEND_SECONDS = 0.15
_MAX_EXTENSION, _AHEAD, _HYSTERESIS = 0.98, 0.3, 0.05
"""As shares of an arm's length: how far it may reach; how far in front of the shoulders a weapon must be to be pulled
in; and the margin around that, so that a weapon at the limit does not flicker."""


class Brace:
    """A pose modifier for the main arm. It does nothing while the clip holds the weapon beside or behind the body.

    `on_changed` is called when `out_of_reach` may have changed.
    """

    def __init__(
        self,
        figure: Figure,
        palms: list[Palm],
        add_modifier: Callable[[PoseModifier], Callable[[], None]],
        on_changed: Callable[[], object],
    ) -> None:
        (self._main, self._off), self._add, self._on_changed = palms, add_modifier, on_changed
        from_body, rest = safe_inverse(figure.to_body), figure.rest(self._main.joint)
        self._up = from_body.xform_vec(LVector3(0, 0, 1 if self._main.side == "right" else -1))
        self._reach, self._to_joint = figure.reach * self._up.length(), unscaled(rest) * safe_inverse(rest)
        self._from_joint = figure.rest(self._off.joint) * safe_inverse(unscaled(figure.rest(self._off.joint)))
        self._remove: Callable[[], None] | None = None
        self._grip, self._wrist = LMatrix4(), LVecBase3()
        self._active = self._aside = False
        self._weight = self._time = 0.0

    @property
    def out_of_reach(self) -> bool:
        """Whether the clip holds the weapon so far aside that the support hand should let go."""
        return self._active and self._aside

    def start(self, grip: LMatrix4) -> None:
        """Blend in. `grip` is where the support hand goes, in the space of the main hand's joint."""
        grip = self._off.to_joint * grip * self._to_joint
        self._grip, self._wrist, self._active = self._from_joint * grip, grip.get_row3(3), True
        if self._remove is None:
            self._time, self._remove = now(), self._add(self._apply)

    def stop(self) -> None:
        """Blend out, and then remove the modifier."""
        self._active = False

    def remove(self) -> None:
        """Remove the modifier at once."""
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
        if (excess := span.length() - _MAX_EXTENSION * reach) > 0:
            forward = self._up.cross(net(self._main.limb.shoulder).get_row3(3) - shoulder).normalized()
            ahead = forward.dot(hand.get_row3(3) - shoulder) / reach
            aside = ahead < _AHEAD + (_HYSTERESIS if self._aside else -_HYSTERESIS)
        if self._aside != aside:
            self._aside = aside
            self._on_changed()
        step, self._time = (now() - self._time) / _BLEND_SECONDS, now()
        self._weight = approach(self._weight, self._active and not aside, step)
        if excess > 0 and self._weight:
            hand.set_row(3, hand.get_row3(3) - span.normalized() * (excess * ease(self._weight)))
            self._main.limb.reach(pose, hand, 1.0, True)
        if not (self._active or self._weight):
            self.remove()
