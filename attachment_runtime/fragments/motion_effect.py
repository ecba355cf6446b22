"""Plays the keys of a `motion` fragment."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence

from panda3d.core import LMatrix4

from ..anim.blending import ease, mix
from ..anim.moving_part import MovingPart
from ..assets.tasks import Task, now
from ..rig.nodes import ONE, offset
from ..rig.transforms import safe_inverse
from ..scene.mount import Mount
from ..scene.services import TICK_SORT
from .motion import MotionKey


class MotionPlayer:
    """Moves a part through some keys, from rest and back to rest. It costs nothing between plays."""

    def __init__(self, mount: Mount, part: MovingPart, keys: Sequence[MotionKey]) -> None:
        self._mount, self._part, self._keys = mount, part, [MotionKey(at=0), *keys, MotionKey(at=1)]
        self._times = [key.at for key in self._keys]
        placed = part.root.get_mat()  # keys are in the definition's axes, however its fragment turns the model
        rest, self._to_model = part.rest * placed, safe_inverse(placed)
        self._pivot = LMatrix4.translate_mat(rest.get_row3(3))
        self._about_pivot = rest * LMatrix4.translate_mat(-rest.get_row3(3))
        # A part that a hand may follow moves before the pose modifiers run; one that follows a hand, after them.
        self._leads = not any(key.socket for key in keys)
        self._began = self._seconds = 0.0
        self._task = Task("motion", self._follow, TICK_SORT)
        mount.on_remove(self.stop)

    def play(self, seconds: float) -> None:
        self._began, self._seconds = now(), seconds
        if not self._leads:
            self._mount.each_frame(self._follow)
        else:
            self._task.start()

    def stop(self) -> None:
        self._mount.each_frame(self._follow, False)
        self._task.stop()
        self._part.put_back()

    def _follow(self) -> None:
        done = (now() - self._began) / self._seconds
        if done >= 1:
            return self.stop()
        after = bisect_right(self._times, done)
        first, second = self._keys[after - 1 : after + 1]
        share = (done - first.at) / (second.at - first.at)
        place = mix(self._place(first), self._place(second), ease(share))
        return self._part.move(self._about_pivot * place * self._to_model)

    def _place(self, key: MotionKey) -> LMatrix4:
        """Where a key puts the part's pivot, in the definition's axes."""
        keyed = offset(key.pos, key.hpr, ONE).get_mat()
        if key.socket is None:
            return keyed * self._pivot
        owner = self._mount.component.owner
        if (socket := self._mount.subsystem.socket_transform(owner, key.socket, owner)) is None:
            return self._pivot  # on a bench or on the ground, there is no hand
        place = keyed * socket.get_mat() * safe_inverse(self._to_model * self._part.space(owner))
        for axis in range(3):
            place.set_row(axis, place.get_row3(axis).normalized())
        return place
