"""Random use, failures included, against a simple model; and long use, against leaks."""

import gc
import os
import sys
import tracemalloc

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test
from panda3d.core import GeomCacheManager, RenderState, TransformState

from attachment_runtime import AttachmentEvent, AttachmentSubsystem, Fragment, HideFragment
from tests.support.gear import outline, settle, spawn, static
from tests.support.offscreen import run_until, screenshot, step

MESHES = {"Red": ["Cube"], "Rifle": ["Irons", "Receiver"], "Jacket": ["Sleeve"], "Hat": ["Cube"], None: []}
FAILING = ["Missing", "Unknown", "Faulty"]
SOAK = int(os.environ.get("SOAK", 1))
"""SOAK=50 gives 100,000 swaps and 10,000 spawns."""


class Faulty(Fragment):
    def apply(self, mount):
        raise RuntimeError("faulty")


def raising_listener(*arguments):
    raise RuntimeError("listener")


def task_names(base):
    return sorted(task.name for task in base.task_mgr.getAllTasks())


def test_the_scene_always_matches_a_simple_model(base, attachments, models, caplog):
    catalog = attachments.catalog
    catalog.add(
        static("Hat", models / "blue.glb", socket="head", children=[HideFragment(meshes=["Hair"])]),
        static("Faulty", models / "green.glb", children=[HideFragment(meshes=["Body"]), Faulty()]),
    )
    body = attachments.load_model(models / "body.glb")
    picks = st.integers(0, 1000)

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.before, self.tasks = outline(base.render), task_names(base)
            self.subsystem = AttachmentSubsystem(base, catalog)
            self.owners = {}  # by id, since copies of a NodePath hash alike only until one is emptied
            self.shown, self.asked, self.heard = {}, {}, []

        def pick(self, number):
            return list(self.shown)[number % len(self.shown)]

        def forget(self, component):
            del self.shown[component]
            self.asked.pop(component, None)

        @rule(number=picks, socket=st.sampled_from([None, "hand", "grip"]), tag=st.sampled_from(["A", "A.B", "C"]))
        def add(self, number, socket, tag):
            if number % 3 not in self.owners:
                self.owners[number % 3] = body.copy_to(base.render)
            component = self.subsystem.add_component(self.owners[number % 3], tag, socket)
            for signal in (component.on_loaded, component.on_failed, component.on_event):
                signal.connect(raising_listener)
            component.on_event.connect(lambda event: self.heard.append(component))
            self.shown[component] = None

        @precondition(lambda self: self.shown)
        @rule(number=picks, name=st.sampled_from([*MESHES, *FAILING]), from_handler=st.booleans())
        def swap(self, number, name, from_handler):
            component = self.pick(number)

            def ask(event=None):
                self.asked[component] = name, component.swap(name) if name else component.unload()

            if from_handler:
                component.on_event.connect(ask)
                component.send(AttachmentEvent("Event.Swap"))
                component.on_event.disconnect(ask)
            else:
                ask()

        @precondition(lambda self: self.shown)
        @rule(number=picks, whole_owner=st.booleans())
        def destroy(self, number, whole_owner):
            component = self.pick(number)
            if whole_owner:
                owner = component.owner
                for other in [other for other in self.shown if other.owner is owner]:
                    self.forget(other)
                self.owners = {key: other for key, other in self.owners.items() if other is not owner}
                owner.remove_node()
            else:
                component.destroy()
                self.forget(component)
                self.run(0)

        @rule()
        def reload(self):
            self.run(0)
            self.subsystem.refresh([str(models / "red.glb"), str(models / "jacket.glb")])

        @rule(target_tag=st.sampled_from(["A", "A.B", "C"]))
        def broadcast(self, target_tag):
            self.heard.clear()
            self.subsystem.broadcast(AttachmentEvent("Event.Ping", target_tag))
            assert self.heard == [component for component in self.shown if component.tag.startswith(target_tag)]

        @rule(frames=st.sampled_from([0, 1, 12]))
        def run(self, frames):
            step(base, frames) if frames else self.subsystem.wait_until_loaded()
            for component, (name, request) in list(self.asked.items()):
                assert request.done or frames
                if request.done:
                    assert request.applied == (name not in FAILING)
                    self.shown[component] = name if request.applied else self.shown[component]
                    del self.asked[component]

        @invariant()
        def matches(self):
            assert self.subsystem.components() == list(self.shown)
            for component, name in self.shown.items():
                assert (component.definition and component.definition.id) == name
            for owner in self.owners.values():
                worn = [name for component, name in self.shown.items() if component.owner is owner]
                expected = ["Body", *["Hair"] * ("Hat" not in worn), *(mesh for name in worn for mesh in MESHES[name])]
                meshes = [mesh for mesh in owner.find_all_matches("**/+GeomNode") if not mesh.is_hidden()]
                assert sorted(mesh.name for mesh in meshes) == sorted(expected)

        def teardown(self):
            for component in self.subsystem.components():
                component.destroy()
            settle(self.subsystem)
            assert (len(self.subsystem.assets), self.subsystem.assets.references) == (0, 0)
            for owner in self.owners.values():
                assert outline(owner) == outline(body)
                owner.remove_node()
            self.subsystem.destroy()
            assert outline(base.render) == self.before
            run_until(base, lambda: "asset" not in task_names(base))  # Panda3D finishes a read that it has begun
            assert task_names(base) == self.tasks

    warm = attachments.preload(*filter(None, MESHES), "Faulty")  # so that no example needs a converter of its own
    settle(attachments)
    warm.release()
    run_state_machine_as_test(Machine, settings=settings(max_examples=20, stateful_step_count=40))
    assert {str(record.exc_info[1]) for record in caplog.records if record.exc_info} == {"listener"}


def memory():
    """Bytes held by Python, and the pages of the whole process, which include Panda3D's."""
    GeomCacheManager.get_global_ptr().flush()
    for kind in (TransformState, RenderState):
        kind.clear_cache()
        kind.garbage_collect()
    sys._clear_type_cache()  # it fills up with the names of attributes that NumPy looks up
    gc.collect()
    with open("/proc/self/statm") as file:
        return tracemalloc.get_traced_memory()[0], int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


@pytest.mark.skipif(not os.path.exists("/proc/self/statm"), reason="reads the process's size from /proc")
def test_memory_stays_flat_over_swaps_and_spawns(base, attachments, models):
    warm = attachments.preload("Red", "Rifle", "Jacket")
    actor, body = spawn(attachments, models / "body.glb"), attachments.load_model(models / "body.glb")
    slot = attachments.add_component(actor, socket="hand")

    def use(rounds):
        for number in range(rounds):
            owner = body.copy_to(base.render)
            rifle = attachments.add_component(owner, "Slot.Hand", "hand", "Rifle")
            attachments.add_component(rifle, "Slot.Optic", "rail", "Red")
            attachments.add_component(owner, "Slot.Torso", definition="Jacket")
            for name in ("Jacket", "Rifle") * 5:
                slot.swap(name)
                attachments.wait_until_loaded()
            if number % 20 == 0:
                step(base, 8)  # long enough to be batched
                screenshot(base)  # llvmpipe hoards frames that nobody reads
            owner.remove_node()
            assert len(attachments.components()) == 1
        settle(attachments)
        return memory()

    tracemalloc.start()
    try:
        (python_before, process_before), (python_after, process_after) = use(100), use(200 * SOAK)
    finally:
        tracemalloc.stop()
    warm.release()
    print(f"Python grew by {python_after - python_before} bytes, the process by {process_after - process_before}")
    assert python_after - python_before < 30_000
    assert process_after - process_before < 4_000_000
