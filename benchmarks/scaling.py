"""How cost grows with the number of lamps under one node, and of things that lie on the ground."""

import gc
import os
import time
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from pathlib import Path
from typing import Any

from benchmarks.harness import Row, tiny_base

PACK = Path(__file__).parents[1] / "models"
_FRAMES = 120
"""Two seconds of the game's clock, so that what runs only now and then is counted."""


def run() -> Iterator[Row]:
    os.environ["GALLIUM_NOOP"] = "1"  # Mesa draws nothing, which leaves the processor's share of a frame
    from attachment_runtime import AttachmentSubsystem, Catalog
    from tests.support.clock import fixed_clock

    base, catalog = tiny_base(), Catalog.load(PACK)
    for things, story, few in ("lamps", _lamps, 100), ("loot items", _loot, 256):
        seconds: dict[str, dict[int, float]] = {}
        for count in few, few, 10 * few:  # the first warms the caches
            attachments = AttachmentSubsystem(base, catalog)
            with fixed_clock(60):
                for work, action in story(attachments, count):
                    gc.collect()
                    start = time.thread_time()
                    action()
                    seconds.setdefault(work, {})[count] = time.thread_time() - start
            attachments.destroy()
        for work, taken in seconds.items():
            note = f"{taken[10 * few] * 1e3:.0f} ms against {taken[few] * 1e3:.1f} ms"
            yield Row(f"{10 * few:,} {things} against {few}: {work}", taken[10 * few] / taken[few], "×", note=note)


def _play(attachments: Any, frames: int = 1) -> None:
    attachments.wait_until_loaded()
    for _ in range(frames):
        attachments.base.task_mgr.step()


def _lamps(attachments: Any, count: int) -> Iterator[tuple[str, Callable[[], object]]]:
    from panda3d.core import LightAttrib

    from attachment_runtime import AttachmentEvent, LightFragment
    from tests.support.gear import define

    render, lamp, lamps = attachments.base.render, define(LightFragment()), []
    street = render.attach_new_node("street")

    def shining() -> int:
        return sum(light.name == "light" for light in (render.get_attrib(LightAttrib) or LightAttrib.make()).on_lights)

    def add() -> None:
        lamps.extend(attachments.add_component(street, definition=lamp, pos=(x, 9, 0)) for x in range(count))
        _play(attachments)

    def add_in_turn(posts: bool) -> None:
        for x in range(count):
            owner = street.attach_new_node("post") if posts else street
            lamps[x] = attachments.add_component(owner, definition=lamp, pos=(x, 9, 0))
            attachments.wait_until_loaded()
        _play(attachments)

    def add_out_of_sight() -> None:
        street.detach_node()
        lamps[:] = (attachments.add_component(street, definition=lamp) for _ in range(count))
        _play(attachments)

    def switch() -> None:
        for each in lamps:
            each.send(AttachmentEvent("Event.Toggle.Light"))
        _play(attachments)

    def remove() -> None:
        for each in lamps:
            each.destroy()
        _play(attachments)

    yield "adding", add
    assert shining() == count
    _play(attachments, _FRAMES)
    yield f"{_FRAMES} idle frames", lambda: _play(attachments, _FRAMES)
    yield "switching off", switch
    assert shining() == 0
    yield "switching on", switch
    assert shining() == count
    yield "removing", remove
    assert shining() == 0
    for posts, owners in (False, "one owner"), (True, "an owner each"):
        yield f"adding to {owners}, with a wait for each", partial(add_in_turn, posts)
        assert shining() == count
        remove()
    street.children.detach()
    yield "adding to a detached node", add_out_of_sight
    assert shining() == 0 and all(each.mounts for each in lamps)
    street.remove_node()


def _loot(attachments: Any, count: int) -> Iterator[tuple[str, Callable[[], object]]]:
    from attachment_runtime import WeaponScene, WeaponSubsystem
    from tests.support.gear import settle

    weapons = WeaponSubsystem(attachments.catalog, max_loot=count)
    scene = WeaponScene(attachments, weapons)

    def add() -> None:
        for number in range(count):  # out of view, where Panda3D's own cost is least
            weapons.spawn(("RedDot", "FieldJacket")[number % 2], pos=(number % 50, -9 - number // 50, 0))
        _play(attachments)

    def idle() -> None:
        for _ in range(_FRAMES):
            weapons.update(1 / 60)
            attachments.base.task_mgr.step()

    def remove() -> None:
        for loot in list(weapons.loot.values()):
            weapons.despawn(loot)
        _play(attachments)

    yield "spawning", add
    assert sum(scene.view(loot).loaded for loot in weapons.loot.values()) == count
    attachments.frame_budget = inf
    yield "batching", lambda: settle(attachments)
    idle()
    yield f"{_FRAMES} idle frames", idle
    yield "removing", remove
    assert not attachments.components()
    scene.destroy()
