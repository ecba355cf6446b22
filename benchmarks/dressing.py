"""What a character's gear costs outside its frames: putting it on, and changing it once merged."""

import tempfile
import time
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from attachment_runtime import AttachmentDefinition
from benchmarks.harness import Row, interleaved
from benchmarks.support.crowd_models import REAL, Kit, real_kit, write_kit
from benchmarks.support.crowd_sides import Bare, HandTuned, Idiom, Runtime
from benchmarks.support.crowd_stage import Stage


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
    for side, label in (("Idiom", "the idiom"), ("HandTuned", "hand-tuned")):
        note = f"{micros['Runtime']:.0f} µs against {micros[side]:.0f}"
        ratio = micros[side] / micros["Runtime"]
        yield Row(f"Dressing, {name}: speed against {label}", ratio, "x", note=note)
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
    yield Row(f"One swap on a batched character, {name}", median(times) * 1e6, "µs", at_most=500, note="caches cold")


def run() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as folder:
        kits = [("light meshes", write_kit(Path(folder), 36, 3))] + [("Quaternius", real_kit())] * REAL.is_dir()
        for name, kit in kits:
            yield from dressing(name, kit)
            yield from swapping_once_merged(name, kit)
