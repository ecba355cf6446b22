"""Swapping, idling and events."""

import tempfile
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

from attachment_runtime import AttachmentComponent, AttachmentEvent, AttachmentSubsystem, BuildView, Catalog
from attachment_runtime.weapons import random_build
from benchmarks.harness import Row, cpu_seconds, interleaved, tiny_base
from game.rules import loadout
from tests.support.gear import mount, settle, spawn, write_gear
from tests.support.offscreen import step


def _swap(component: AttachmentComponent, names: Iterator[str]) -> None:
    request = component.swap(name := next(names))
    component.subsystem.wait_until_loaded()
    assert request.applied and component.definition.id == name


def swaps(attachments: AttachmentSubsystem, folder: Path) -> Iterable[Row]:
    warm = attachments.preload("Red", "Green", "Jacket")
    actor = spawn(attachments, folder / "body.glb")
    rifle = mount(attachments, actor, "Rifle", socket="hand")
    optic, torso = mount(attachments, rifle, "Red", socket="rail"), mount(attachments, actor, "Jacket")
    optics = cycle(["Green", "Red"])

    yield Row(
        "One warm swap of an optic", cpu_seconds(partial(_swap, optic, optics), calls=200) * 1e6, "µs", at_most=500
    )
    seconds = cpu_seconds(partial(_swap, torso, cycle(["Jacket"])), calls=200)
    yield Row("One warm swap of a light garment", seconds * 1e6, "µs", at_most=500)
    warm.release()
    actor.cleanup()


def demo_swaps(base) -> Iterable[Row]:
    """Real gear does more than show a mesh: these hide others, and the optics bring a reticle and a zoom."""
    attachments = AttachmentSubsystem(base, Catalog.load(loadout.PACK))
    actor = spawn(attachments, loadout.PACK / "character/character.glb")
    slots = {"Head": "Helmet", "Top": "Hoodie", "Vest": "ChestRig", "Legs": "Jeans", "Back": "Backpack"}
    worn = {slot: attachments.add_component(actor, f"Garment.{slot}", definition=name) for slot, name in slots.items()}
    build = random_build("Carbine", attachments.catalog, seed=1).with_part("optic", "RedDot", attachments.catalog)
    optic = BuildView(attachments, actor, build, socket="grip").component("optic")
    tops = [top.id for top in attachments.catalog.tagged("Garment.Top")]
    for work, component, names in (("optic", optic, ["Scope4x", "RedDot"]), ("top", worn["Top"], tops)):
        attachments.preload(*names)
        attachments.wait_until_loaded()
        seconds = cpu_seconds(partial(_swap, component, cycle(names)), calls=100)
        yield Row(f"One warm swap of the demo's {work}, fully dressed", seconds * 1e6, "µs", at_most=500)
    attachments.destroy()
    actor.cleanup()


def idle(attachments: AttachmentSubsystem) -> Iterable[Row]:
    base = attachments.base
    owners = [base.render.attach_new_node("owner") for _ in range(1000)]
    for owner in owners:
        attachments.add_component(owner, definition="Red")
    settle(attachments)
    step(base, 30)  # after a load, the scene's colours are watched for a while
    assert len(base.render.find_all_matches("**/Cube")) == 1000
    every_frame = [
        task for task in base.task_mgr.getTasks() if task.name.startswith("attachment") and not task.has_delay()
    ]
    sweep = cpu_seconds(attachments._world._sweep, calls=20)
    note = f"twice a second, {sweep * 1e6:.0f} µs go to looking for removed owners"
    yield Row("1,000 idle attachments: tasks in each frame", len(every_frame), "", at_most=0, note=note)
    for owner in owners:
        owner.remove_node()


def events(base) -> Iterable[Row]:
    sides, heard = {}, []
    for count in (10, 10_000):
        attachments = AttachmentSubsystem(base)
        for number in range(count):
            attachments.add_component(base.render.attach_new_node("owner"), f"Slot.N{number}").on_event.connect(
                heard.append
            )
        sides[str(count)] = partial(attachments.broadcast, AttachmentEvent("Event.Aim", "Slot.N7"))
    seconds = interleaved(sides, rounds=15, calls=2000)
    assert len(heard) == 2 * 15 * 2000
    note = f"{seconds['10000'] * 1e6:.1f} µs against {seconds['10'] * 1e6:.1f}"
    yield Row(
        "An event to one slot of 10,000, against of 10", seconds["10000"] / seconds["10"], "x", at_most=1.1, note=note
    )


def run() -> Iterable[Row]:
    base = tiny_base()
    with tempfile.TemporaryDirectory() as folder:
        attachments = AttachmentSubsystem(base, write_gear(Path(folder)))
        yield from swaps(attachments, Path(folder))
        yield from idle(attachments)
        attachments.destroy()
    yield from demo_swaps(base)
    yield from events(base)
