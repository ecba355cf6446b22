"""The first use of a large model in a running game, and its load in a later run."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from panda3d.core import BamCache, Filename, ModelPool

from attachment_runtime import AttachmentDefinition, AttachmentSubsystem, Catalog, StaticMeshFragment
from benchmarks.harness import Row, tiny_base
from tests.support.gltf_oracle import Oracle, distance, drawn_vertices

KNIGHT = Path(__file__).parents[2] / "shared/assets/kaykit/Knight.glb"
ROUNDS = 5


def run() -> Iterable[Row]:
    if not KNIGHT.exists():
        return
    base = tiny_base()
    base.camera.set_pos(0, -8, 1)
    with tempfile.TemporaryDirectory() as folder:
        rounds = []
        for number in range(ROUNDS + 1):
            os.environ["ATTACHMENT_RUNTIME_CACHE"] = f"{folder}/{number}"
            rounds.append(_first_use(base))
        # In the first round, the driver also compiles a pipeline for a kind of mesh that it has never drawn.
        cold, *warm = rounds
        stall, worst, seconds = (statistics.median(figures) for figures in zip(*warm, strict=True))
        note = (
            f"wall time over a steady frame of the same scene; the whole frame takes {worst * 1e3:.1f} ms; "
            f"shown after {seconds:.1f} s; {cold[0] * 1e3:.0f} ms if the driver has drawn no such mesh yet"
        )
        yield Row("First use of Knight.glb, worst stall", stall * 1e3, "ms", at_most=4, note=note)
        yield _later_run(base)


def _frame(base: Any, work: Callable[[], object] = lambda: None) -> float:
    """The wall time of one frame of a 60 Hz loop, which counts waiting for the GIL as CPU time would not."""
    start = time.perf_counter()
    work()
    base.task_mgr.step()
    spent = time.perf_counter() - start
    time.sleep(max(0, 1 / 60 - spent))
    return spent


def _first_use(base: Any) -> tuple[float, float, float]:
    """The worst stall, the worst frame, and the time until the model is on screen."""
    attachments = AttachmentSubsystem(base, Catalog())
    knight = AttachmentDefinition(id="Knight", fragments=(StaticMeshFragment(tag="Mesh", model=KNIGHT),))
    slot = attachments.add_component(base.render, tag="Slot")
    idle = statistics.median(_frame(base) for _ in range(10))
    start = time.perf_counter()
    frames = [_frame(base, lambda: slot.swap(knight))]
    while slot.definition is None:
        assert len(frames) < 3000, "Knight.glb did not load"
        frames.append(_frame(base))
    seconds = time.perf_counter() - start
    shown = [frames.pop(), *(_frame(base) for _ in range(30))]  # the first draw, and any merging after it
    assert distance(Oracle(KNIGHT).vertices(), drawn_vertices(slot.mesh("Mesh"))) < 1e-4
    attachments.destroy()
    return max(max(frames) - idle, max(shown) - statistics.median(shown)), max(frames + shown), seconds


def _later_run(base: Any) -> Row:
    """CPU time of all threads, since ours reads on other threads than the caller's."""

    def ours() -> Any:
        attachments = AttachmentSubsystem(base, Catalog())
        model = attachments.load_model(KNIGHT)
        attachments.destroy()
        return model

    def panda() -> Any:
        ModelPool.release_all_models()  # as in a later run, which has only the cache on disk
        return base.loader.load_model(Filename.from_os_specific(str(KNIGHT)))

    folder, cache = tempfile.TemporaryDirectory(), BamCache.get_global_ptr()
    cache.root, cache.active = Filename.from_os_specific(folder.name), True
    models = ours(), panda()
    assert distance(*map(drawn_vertices, models)) < 1e-3
    assert len({len(model.find_all_matches("**/+AnimBundleNode")) for model in models}) == 1
    samples: dict[Callable[[], Any], list[float]] = {ours: [], panda: []}
    for _ in range(ROUNDS):
        for side, times in samples.items():
            start = time.process_time()
            model = side()
            times.append(time.process_time() - start)
            del model
    cache.flush_index()
    cache.active = False
    folder.cleanup()
    mine, theirs = (statistics.median(times) for times in samples.values())
    note = f"{mine * 1e3:.0f} ms against {theirs * 1e3:.0f} ms, with the file and the cache entry hashed"
    return Row("Knight.glb in a later run, against Panda3D's own cache", theirs / mine, "x", note=note)
