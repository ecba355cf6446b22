"""Counts what is alive in the process: Python's objects, Panda3D's, and tasks, buffers, hooks and threads."""

import gc
import os
import sys
import threading
from collections import Counter

from panda3d.core import GeomCacheManager, RenderState, TransformState, TypeHandle, TypeRegistry

_IN_USE = (TypeHandle.MC_singleton, TypeHandle.MC_array, TypeHandle.MC_deleted_chain_active)


class Census(Counter):
    """Amounts by name. One does not count another."""


def collect():
    """Frees what is only garbage or cached. Each side's garbage can keep the other's alive."""
    GeomCacheManager.get_global_ptr().flush()
    for _ in range(2):
        gc.collect()
        for kind in (RenderState, TransformState):
            kind.clear_cache()
            while kind.garbage_collect():
                pass
    # The type cache fills up with the names of attributes that NumPy looks up.
    (sys._clear_internal_caches if sys.version_info >= (3, 13) else sys._clear_type_cache)()


def resident_bytes():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def census(base):
    """Panda3D keeps its own account of the bytes in use for each of its classes."""
    collect()
    objects = [each for each in gc.get_objects() if type(each) is not Census]
    counts = Census(f"python {kind.__module__}.{kind.__qualname__}" for kind in map(type, objects))
    counts["references"] = len(gc.get_referents(*objects))  # a table may grow with no new object
    for kind in TypeRegistry.ptr().typehandles:
        counts[f"panda3d {kind.name}"] = sum(map(kind.get_memory_usage, _IN_USE))
    counts.update(f"task {task.name}" for task in base.task_mgr.mgr.get_tasks())
    counts.update(f"buffer {window.name}" for window in base.graphics_engine.windows)
    counts["regions"] = base.win.get_num_display_regions()
    counts.update(f"hook {event}" for event in base.messenger.get_events() for _ in base.messenger.who_accepts(event))
    counts["threads"] = threading.active_count()
    del counts["panda3d ClockObject"]  # the times of the last second's frames
    return counts
