"""Puts the sides of a crowd benchmark in one scene, proves that they agree, and times their frames."""

import random
import statistics
import time
from collections.abc import Iterable

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import ClockObject

from attachment_runtime import AttachmentSubsystem
from benchmarks.harness import tiny_base
from benchmarks.support.crowd_models import Kit
from benchmarks.support.crowd_sides import Bare
from tests.support.gltf_oracle import distance, drawn_vertices
from tests.support.offscreen import screenshot

FRAME_RATE = 60


class Stage:
    """The same crowd by each of several sides, of which one at a time is in the scene."""

    def __init__(self, kit: Kit, sides: Iterable[type[Bare]], size: int = 100, varied: bool = False) -> None:
        self.base = tiny_base()
        self.base.camera.set_y(-60)
        self.clock = ClockObject.get_global_clock()
        self.clock.mode, self.clock.dt = ClockObject.M_non_real_time, 1 / FRAME_RATE
        self.attachments = AttachmentSubsystem(self.base)
        rng, self.slots = random.Random(1), kit.garments + kit.parts
        self.loadouts = [[rng.randrange(len(slot)) * varied for slot in self.slots] for _ in range(size)]
        self.sides = {kind: kind(self.attachments, kit) for kind in sides}
        for side in self.sides.values():
            for loadout in self.loadouts:
                side.dress(side.spawn(), loadout)
            side.settle()
        self.check()

    def check(self) -> None:
        """Every dressed side shows the same vertices, in a pose that differs from another."""
        dressed = [side for kind, side in self.sides.items() if kind is not Bare]
        for number in (0, len(self.loadouts) - 1) if dressed else ():
            poses = []
            for frame in (3, 11):
                for side in dressed:
                    side.pose(side.actors[number], frame)
                first, *others = (drawn_vertices(side.actors[number]) for side in dressed)
                assert all(distance(first, other) < 2e-3 for other in others), "the sides differ"
                poses.append(first)
            assert distance(*poses) > 0.01, "the crowd does not animate"
            first, *others = (self._picture(side, side.actors[number]) for side in dressed)
            assert first.any() and all((first != other).mean() < 0.01 for other in others), "the pictures differ"
            for side in dressed:
                side.loop(side.actors[number])

    def _picture(self, side: Bare, actor: Actor) -> np.ndarray:
        """Which pixels one character covers, seen from close by."""
        actor.reparent_to(self.base.render)
        self.base.cam.set_pos(actor, 0, -2.4, 1.2)
        image = screenshot(self.base)
        self.base.cam.clear_transform()
        actor.reparent_to(side.root)
        return (image != image[0, 0]).any(axis=2)

    def frames(self, kind: type[Bare], count: int, before_each=lambda frame: None) -> list[float]:
        """The CPU seconds of each frame, after some in which the side's data comes back into the caches."""
        self.sides[kind].root.reparent_to(self.base.render)
        times = []
        for frame in range(-2, count):
            start = time.thread_time()
            if frame >= 0:
                before_each(frame)
            self.base.task_mgr.step()
            times.append(time.thread_time() - start)
        self.sides[kind].root.detach_node()
        return times[2:]

    def milliseconds(self, rounds: int = 5, count: int = 6) -> dict[type[Bare], float]:
        times = {kind: [] for kind in self.sides}
        for _ in range(rounds):
            for kind in self.sides:
                times[kind] += self.frames(kind, count)
        return {kind: 1000 * statistics.median(samples) for kind, samples in times.items()}

    def destroy(self) -> None:
        for side in self.sides.values():
            side.destroy()
        self.attachments.destroy()
