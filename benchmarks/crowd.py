"""Frames of a dressed crowd, against what an expert writes by hand."""

import gc
import multiprocessing
import random
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from math import inf
from pathlib import Path

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import ClockObject, Shader, ShaderAttrib

from attachment_runtime import AttachmentSubsystem
from benchmarks.harness import Row, interleaved, tiny_base
from benchmarks.support.crowd_models import Kit, write_kit
from benchmarks.support.crowd_sides import Bare, HandTuned, Idiom, Runtime
from tests.support.gltf_oracle import distance, drawn_vertices
from tests.support.offscreen import screenshot

FRAME_RATE = 60
REAL = Path(__file__).parents[2] / "shared/assets/quaternius"
SKINNING = """#version 120
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[100];
attribute vec4 p3d_Vertex, p3d_Color, transform_weight, transform_index;
void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; ++i) skin += p3d_TransformTable[int(transform_index[i])] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * skin * p3d_Vertex;
    gl_FrontColor = p3d_Color;
}"""


class Stage:
    """The same crowd by each of several sides, of which one at a time is in the scene."""

    def __init__(
        self, kit: Kit, sides: Iterable[type[Bare]], size: int = 100, varied: bool = False, reach: float = inf
    ) -> None:
        self.base = tiny_base()
        self.base.camera.set_y(-60)
        self.clock = ClockObject.get_global_clock()
        self.clock.mode, self.clock.dt = ClockObject.M_non_real_time, 1 / FRAME_RATE
        self.attachments = AttachmentSubsystem(self.base, reach=reach)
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


def uniform_crowd(name: str, kit: Kit, targets: dict[type[Bare], float], size: int = 100) -> Iterator[Row]:
    stage = Stage(kit, [*targets, Runtime], size)
    ms = stage.milliseconds()
    stage.destroy()
    for kind, label in ((Idiom, "the idiom"), (HandTuned, "hand-tuned")):
        if kind in ms:
            note = f"{ms[Runtime]:.1f} ms against {ms[kind]:.1f}"
            yield Row(f"{name}: speed against {label}", ms[kind] / ms[Runtime], "x", at_least=targets[kind], note=note)
    if Bare in ms:
        note = f"bare bodies take {ms[Bare]:.1f} ms"
        yield Row(f"{name}: cost against bare bodies", ms[Runtime] / ms[Bare], "x", at_most=targets[Bare], note=note)


def unseen_crowd(kit: Kit) -> Iterator[Row]:
    for name, reach in (("by default", inf), ("with a reach", 3)):
        stage = Stage(kit, [HandTuned, Runtime], reach=reach)
        stage.base.camera.set_h(180)
        ms = stage.milliseconds()
        stage.base.camera.set_h(0)
        stage.destroy()
        note = f"hand-tuned takes {ms[HandTuned]:.2f} ms, culling by the rest pose"
        yield Row(f"100 characters behind the camera, {name}", ms[Runtime], "ms", note=note)


def swapping_crowd(kit: Kit) -> Iterator[Row]:
    stage = Stage(kit, [HandTuned, Runtime], varied=True)
    rng, times = random.Random(2), {HandTuned: [], Runtime: []}
    for _ in range(6):
        swaps = {}
        for frame in range(0, FRAME_RATE, FRAME_RATE // 10):  # ten of the hundred each second
            number, slot = rng.randrange(100), rng.randrange(len(stage.slots))
            loadout = stage.loadouts[number]
            loadout[slot] = (loadout[slot] + 1) % len(stage.slots[slot])
            swaps[frame] = number, list(loadout), slot

        def swap(side: Bare, frame: int, swaps=swaps) -> None:
            if frame in swaps:
                number, loadout, slot = swaps[frame]
                side.swap(side.actors[number], loadout, slot)

        for kind, side in stage.sides.items():
            times[kind] += stage.frames(kind, FRAME_RATE + 10, partial(swap, side))  # the last merge is ours to pay for
    stage.check()
    stage.destroy()
    ours, theirs = (1000 * statistics.mean(times[kind]) for kind in (Runtime, HandTuned))
    name = "100 different, swapping"
    yield Row(
        f"{name}: speed against hand-tuned", theirs / ours, "x", at_least=2, note=f"{ours:.1f} ms against {theirs:.1f}"
    )
    yield Row(
        f"{name}: worst frame against the median",
        max(times[Runtime]) / statistics.median(times[Runtime]),
        "x",
        at_most=2,
    )


def dressing(kit: Kit) -> Iterator[Row]:
    stage = Stage(kit, [Idiom, Runtime], size=1)
    undressed = {kind: [side.spawn() for _ in range(100)] for kind, side in stage.sides.items()}

    def dress(kind: type[Bare]) -> None:
        stage.sides[kind].dress(undressed[kind].pop(), stage.loadouts[0])

    seconds = interleaved({kind.__name__: partial(dress, kind) for kind in stage.sides}, rounds=20, calls=5)
    stage.destroy()
    note = f"{seconds['Runtime'] * 1e6:.0f} µs against {seconds['Idiom'] * 1e6:.0f}"
    yield Row(
        "Dressing a character: speed against the idiom",
        seconds["Idiom"] / seconds["Runtime"],
        "x",
        at_least=5,
        note=note,
    )


def footprint(kit: Kit, kind: type[Bare], size: int) -> tuple[float, float]:
    """Kilobytes and microseconds a frame for each character, in a process of its own. The kernel counts the pages."""

    def resident() -> int:
        gc.collect()
        return int(Path("/proc/self/status").read_text().partition("VmRSS:")[2].split()[0])

    stage = Stage(kit, [kind], size=1)
    side = stage.sides[kind]
    stage.frames(kind, 1)
    before = resident()
    for _ in range(size - 1):
        side.dress(side.spawn(), stage.loadouts[0])
    side.settle()
    seconds = statistics.median(stage.frames(kind, 7))
    return (resident() - before) / (size - 1), seconds * 1e6 / size


def large_crowd(kit: Kit) -> Iterator[Row]:
    cases = [(Runtime, 100), (Runtime, 1000), (Idiom, 1000), (Bare, 100), (Bare, 1000)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        small, large, idiom, bare_small, bare = (fresh.submit(footprint, kit, *case).result() for case in cases)
    note = f"{large[1]:.0f} µs against {small[1]:.0f}; bare bodies {bare[1]:.0f} against {bare_small[1]:.0f}"
    yield Row("1,000 characters: time each, against 100", large[1] / small[1], "x", at_most=1.25, note=note)
    yield Row("1,000 characters: memory each, against 100", large[0] / small[0], "x", at_most=1.25)
    note = f"{large[0]:.0f} KB against {idiom[0]:.0f}; a bare body takes {bare[0]:.0f}"
    yield Row("1,000 characters: memory against the idiom", large[0] / idiom[0], "x", at_most=0.5, note=note)


def with_skinning_shader(rows: Iterator[Row]) -> Iterator[Row]:
    """Every side gets GPU skinning, switched on as simplepbr does it."""
    base = tiny_base()
    if base.win.gsg.supports_glsl:
        shader = Shader.make(Shader.SL_GLSL, SKINNING, "#version 120\nvoid main() { gl_FragColor = gl_Color; }")
        base.render.set_attrib(ShaderAttrib.make(shader).set_flag(ShaderAttrib.F_hardware_skinning, True))
        yield from rows
        base.render.clear_attrib(ShaderAttrib)


def real_kit() -> Kit:
    garments = [[REAL / f"{name}.glb"] for name in ("scifi_torso", "witch_legs")]
    parts = [[REAL / f"{name}_1.glb"] for name in ("Body_AR", "Barrel_AR", "Stock_AR", "Scope")]
    return Kit(REAL / "main_skeleton.glb", "Run", "Wrist.R", garments, parts, rails=False)


def run() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as folder:
        light, heavy = write_kit(Path(folder, "light"), 36, 3), write_kit(Path(folder, "heavy"), 1000)
        yield from uniform_crowd("100 characters, light meshes", light, {Idiom: 5, HandTuned: 2.5, Bare: 1.5})
        yield from swapping_crowd(light)
        yield from unseen_crowd(light)
        yield from uniform_crowd("100 characters, 1,000 vertices a mesh", heavy, {Idiom: 1, HandTuned: 1})
        for name, kit in (("light meshes", light), ("1,000 vertices", heavy)):
            yield from with_skinning_shader(uniform_crowd(f"100 characters, {name}, GPU skinning", kit, {HandTuned: 1}))
        if REAL.is_dir():
            yield from uniform_crowd("100 Quaternius characters", real_kit(), {Idiom: 1, HandTuned: 1})
        yield from dressing(light)
        if Path("/proc/self/status").exists():
            yield from large_crowd(light)
