"""A guard on the cost of each character, with meshes so light that little else counts. `town` has the real ones."""

import random
import statistics
import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from panda3d.core import Shader, ShaderAttrib

from benchmarks.harness import Row, tiny_base
from benchmarks.support.crowd_models import Kit, write_kit
from benchmarks.support.crowd_sides import Bare, HandTuned, Idiom, Runtime
from benchmarks.support.crowd_stage import FRAME_RATE, Stage

SKINNING = """#version 120
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[100];
attribute vec4 p3d_Vertex, p3d_Color, transform_weight, transform_index;
void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; ++i) skin += p3d_TransformTable[int(transform_index[i])] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * skin * p3d_Vertex;
    gl_FrontColor = p3d_Color;
}"""


def uniform_crowd(name: str, kit: Kit, targets: dict[type[Bare], float | None], size: int = 100) -> Iterator[Row]:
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
        f"{name}: speed against hand-tuned", theirs / ours, "x", at_least=1, note=f"{ours:.1f} ms against {theirs:.1f}"
    )
    yield Row(
        f"{name}: worst frame against the median",
        max(times[Runtime]) / statistics.median(times[Runtime]),
        "x",
        at_most=2,
    )


def with_skinning_shader(rows: Iterator[Row]) -> Iterator[Row]:
    """Every side gets GPU skinning, switched on as simplepbr does it."""
    base = tiny_base()
    if base.win.gsg.supports_glsl:
        shader = Shader.make(Shader.SL_GLSL, SKINNING, "#version 120\nvoid main() { gl_FragColor = gl_Color; }")
        base.render.set_attrib(ShaderAttrib.make(shader).set_flag(ShaderAttrib.F_hardware_skinning, True))
        yield from rows
        base.render.clear_attrib(ShaderAttrib)


def run() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as folder:
        light = write_kit(Path(folder), 36, 3)
        yield from uniform_crowd("100 characters, light meshes", light, {Idiom: 3, HandTuned: 1, Bare: None})
        yield from swapping_crowd(light)
        yield from with_skinning_shader(uniform_crowd("The same, GPU skinning", light, {HandTuned: 1}))
