"""What a character's gear costs outside its frames: putting it on, changing it once merged, and memory."""

import gc
import multiprocessing
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from panda3d.core import ScissorAttrib

from attachment_runtime import AttachmentDefinition
from benchmarks.harness import Row, interleaved
from benchmarks.support.crowd_models import REAL, Kit, real_kit, write_kit
from benchmarks.support.crowd_sides import Bare, HandTuned, Idiom, Runtime
from benchmarks.support.crowd_stage import Stage

STATUS = Path("/proc/self/status")
WAVE = 10


def dressing(name: str, kit: Kit) -> Iterator[Row]:
    stage = Stage(kit, [Idiom, HandTuned, Runtime], size=1)
    undressed = {kind: [side.spawn() for _ in range(200)] for kind, side in stage.sides.items()}
    nothing = AttachmentDefinition()

    def dress(kind: type[Bare]) -> None:
        stage.sides[kind].dress(undressed[kind].pop(), stage.loadouts[0])

    def keep_books() -> None:
        actor = undressed[Runtime].pop()
        for _ in stage.slots:
            stage.attachments.add_component(actor, "Slot.Empty", definition=nothing)
        stage.attachments.wait_until_loaded()

    work = {kind.__name__: partial(dress, kind) for kind in stage.sides} | {"books": keep_books}
    micros = {side: seconds * 1e6 for side, seconds in interleaved(work, rounds=20, calls=5).items()}
    stage.destroy()
    for side, label, target in (("Idiom", "the idiom", 5), ("HandTuned", "hand-tuned", None)):
        note = f"{micros['Runtime']:.0f} µs against {micros[side]:.0f}"
        ratio = micros[side] / micros["Runtime"]
        yield Row(f"Dressing, {name}: speed against {label}", ratio, "x", at_least=target, note=note)
    yield Row(f"Dressing, {name}: as many components that show nothing", micros["books"], "µs")


def swapping_once_merged(name: str, kit: Kit) -> Iterator[Row]:
    """Each swap follows a drawn frame, which leaves the processor's caches cold."""
    stage = Stage(kit, [Runtime], size=1)
    side, times = stage.sides[Runtime], []
    side.root.reparent_to(stage.base.render)
    part, options = side.gear[side.actors[0]][-1], side.definitions[-1]
    for turn in range(1, 61):
        side.settle()
        start = time.thread_time()
        request = part.swap(options[turn % len(options)])
        stage.attachments.wait_until_loaded()
        times.append(time.thread_time() - start)
        assert request.applied
    stage.destroy()
    yield Row(f"One swap on a batched character, {name}", median(times) * 1e6, "µs", at_most=100, note="caches cold")


def footprint(kit: Kit, kind: type[Bare], size: int) -> tuple[float, float]:
    """Kilobytes and microseconds a frame for each character, in a process of its own. The kernel counts the pages.

    Characters arrive in waves and are drawn from their first frame, as in a game. No pixel is filled while memory is
    counted, since a software rasteriser's queue of triangles can outweigh the characters.
    """

    def resident() -> int:
        gc.collect()
        return int(STATUS.read_text().partition("VmRSS:")[2].split()[0])

    def arrive() -> None:
        wave = [side.spawn() for _ in range(WAVE)]
        for actor in wave:
            side.dress(actor, stage.loadouts[0])
            actor.reparent_to(render)
        stage.base.task_mgr.step()
        side.settle()
        stage.base.task_mgr.step()
        for actor in wave:
            actor.reparent_to(side.root)

    stage = Stage(kit, [kind], size=1)
    side, render = stage.sides[kind], stage.base.render
    render.set_attrib(ScissorAttrib.make(0, 0, 0, 0))
    for _ in range(5):  # the driver makes its own pools
        arrive()
    before = resident()
    for _ in range(size // WAVE):
        arrive()
    kilobytes = (resident() - before) / size
    render.clear_attrib(ScissorAttrib)
    return kilobytes, median(stage.frames(kind, 7)) * 1e6 / len(side.actors)


def footprints(kit: Kit, *cases: tuple[type[Bare], int]) -> list[tuple[float, float]]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh:
        return [fresh.submit(footprint, kit, *case).result() for case in cases]


def growth(kit: Kit, large: tuple[float, float]) -> Iterator[Row]:
    """`large` is our footprint among 1,000."""
    small, bare_small, bare = footprints(kit, (Runtime, 100), (Bare, 100), (Bare, 1000))
    note = f"{large[1]:.0f} µs against {small[1]:.0f}; bare bodies {bare[1]:.0f} against {bare_small[1]:.0f}"
    yield Row("1,000 characters: time each, against 100", large[1] / small[1], "x", at_most=1.25, note=note)
    note = f"{large[0]:.0f} KB against {small[0]:.0f}; a bare body takes {bare[0]:.0f}"
    yield Row("1,000 characters: memory each, against 100", large[0] / small[0], "x", at_most=1.25, note=note)


def memory(name: str, kit: Kit, size: int) -> Iterator[Row]:
    ours, idiom = footprints(kit, (Runtime, size), (Idiom, size))
    note = f"{ours[0]:.0f} KB against {idiom[0]:.0f}"
    yield Row(f"Memory a character, {name}: against the idiom", ours[0] / idiom[0], "x", at_most=0.5, note=note)
    if size == 1000:
        yield from growth(kit, ours)


def run() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as folder:
        light = write_kit(Path(folder), 36, 3)
        crowds = [("light meshes", light, 1000)] + [("Quaternius", real_kit(), 100)] * REAL.is_dir()
        for name, kit, size in crowds:
            yield from dressing(name, kit)
            yield from swapping_once_merged(name, kit)
            if STATUS.exists():
                yield from memory(name, kit, size)
