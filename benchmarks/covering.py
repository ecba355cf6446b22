"""Working out what a garment covers: how long the first swap waits, and what frames pay meanwhile.

Frames are in processor time, with the body out of view so that drawing does not drown the result.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from direct.actor.Actor import Actor

from attachment_runtime import AttachmentSubsystem
from benchmarks.harness import Row, tiny_base
from tests.support.gear import garment
from tests.support.gltf_builder import GREEN, RED
from tests.support.tailor import limb


def run() -> Iterator[Row]:
    for rings, sides in (130, 64), (410, 203):
        with tempfile.TemporaryDirectory() as name:
            folder, skin = Path(name), limb(0.2, rings, sides)
            cloth = skin.grown(0.004).where(lambda x, y, z: (z > 0.3) & (z < 1.5))
            files = skin.write(folder / "skin.glb", RED), cloth.write(folder / "cloth.glb", GREEN)
            for cache in "cold", "warm":
                seconds, worst, plain = put_on(*files, folder / "cache")
                work = f"Cover a body of {len(skin.triangles):,} triangles, {cache} cache"
                yield Row(work, seconds, "s", note="by the clock")
                yield Row(f"{work}: worst frame", 1000 * worst, "ms", note=f"{1000 * plain:.1f} ms without `covers`")


def put_on(body: Path, cloth: Path, cache: Path) -> tuple[float, float, float]:
    """The garment is worn plain at first, so that loading it and making levels of detail are not counted."""
    base: Any = tiny_base()
    attachments = AttachmentSubsystem(base, cache_folder=cache)
    actor = Actor(attachments.load_model(body))
    actor.reparent_to(base.render)
    actor.set_y(-10)
    worn = attachments.add_component(actor)

    def frames(covers: bool) -> list[tuple[float, float, bool]]:
        request, found = worn.swap(garment("Cloth", cloth, covers=covers)), []
        while base.task_mgr.hasTaskNamed("attachment-tick"):
            start = time.thread_time()
            base.task_mgr.step()
            found.append((time.thread_time() - start, time.perf_counter(), request.applied))
            time.sleep(0.004)
        return found

    def triangles() -> int:
        return sum(geom.get_primitive(0).get_num_faces() for geom in actor.find("**/skin").node().get_geoms())

    frames(covers=False)
    plain = max(frames(covers=False))[0]
    whole, start = triangles(), time.perf_counter()
    found = frames(covers=True)
    assert triangles() < whole / 2
    attachments.destroy()
    actor.detach_node()
    return next(at for _, at, applied in found if applied) - start, max(found)[0], plain
