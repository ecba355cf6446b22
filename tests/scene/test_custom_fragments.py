"""A game's own fragment types."""

import pytest
from panda3d.core import CardMaker, NodePath
from pydantic import BaseModel

from attachment_runtime import AttachmentEvent, Fragment, ModelFile, StaticMeshFragment, TextureFile
from tests.support.gear import define, mount, settle, static
from tests.support.gltf_builder import matrix
from tests.support.gltf_oracle import Oracle
from tests.support.offscreen import centre, colored, project, run_until, screenshot, step


def red_card():
    maker = CardMaker("card")
    maker.set_frame(-0.1, 0.1, -0.1, 0.1)
    card = NodePath(maker.generate())
    card.set_color(1, 0, 0, 1)
    card.set_two_sided(True)
    return card


@pytest.mark.parametrize("when", ["apply", "event"])
def test_what_a_custom_fragment_attaches_follows_the_hand(base, attachments, actor, models, when):
    class Flash(Fragment):
        model: ModelFile

        def apply(self, mount):
            mount.show_model(self.model)
            if when == "apply":
                mount.attach(red_card(), pos=(0, -0.3, 0))

        def on_event(self, mount, event):
            if when == "event":
                mount.attach(red_card(), pos=(0, -0.3, 0))

    mount(attachments, actor, "Jacket")
    mount(attachments, actor, define(Flash(model=models / "blue.glb")), socket="hand")
    settle(attachments)
    attachments.broadcast(AttachmentEvent("Event.Fire"))
    actor.pose("Wave", 25)
    expected = (matrix((0, -0.3, 0)) @ Oracle(models / "body.glb").pose("Wave", 25)["hand"])[3, :3]
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, expected), abs=4)


def test_restyling_from_an_event_reaches_a_batched_mesh(base, attachments, owner, models):
    class Heat(Fragment):
        def on_event(self, mount, event):
            mount.restyle((), (0, 0, 0, 1), None)

    gun = mount(attachments, owner, static("Gun", models / "red.glb", children=[Heat()]))
    mount(attachments, gun, "Green", pos=(0.5, 0, 0))
    settle(attachments)
    attachments.broadcast(AttachmentEvent("Event.Fire"))
    assert not colored(screenshot(base), 0).any()


def test_hiding_from_an_event_takes_effect(base, attachments, actor):
    class Hood(Fragment):
        def on_event(self, mount, event):
            mount.hide(["Hair"])

    mount(attachments, actor, define(Hood()))
    settle(attachments)
    attachments.broadcast(AttachmentEvent("Event.Hood"))
    assert not colored(screenshot(base), 2).any()


def test_a_timer_that_raises_does_not_end_the_game(base, attachments, owner, caplog):
    class Late(Fragment):
        def apply(self, mount):
            mount.after(0, lambda: 1 / 0)

    mount(attachments, owner, define(Late()))
    step(base, 3)
    assert "ZeroDivisionError" in caplog.text


class Stage(BaseModel):
    model: ModelFile


def test_files_in_nested_tables_are_soft_references(models):
    class Stages(Fragment):
        stages: tuple[Stage, ...] = ()
        by_surface: dict[str, list[ModelFile]]

    fragment = Stages(stages=[{"model": models / "red.glb"}], by_surface={"wood": [models / "blue.glb"]})
    assert len(list(fragment.soft_refs())) == 2


def test_a_default_file_is_a_soft_reference():
    class Sticker(Fragment):
        texture: TextureFile = "models/parts/optics/chevron.png"

    assert list(Sticker().soft_refs())


def test_a_copied_definition_loads_its_own_files(attachments, owner, models):
    slot = mount(attachments, owner, "Red")
    request = slot.swap(slot.definition.model_copy(update={"fragments": attachments.catalog["Green"].fragments}))
    attachments.wait_until_loaded()
    assert request.error is None


def test_a_subclass_of_a_built_in_is_removed_before_its_successor(attachments, owner, models):
    class Armed(StaticMeshFragment):
        def apply(self, mount):
            super().apply(mount)
            mount.owner.set_tag("armed", "yes")

        def remove(self, mount):
            mount.owner.clear_tag("armed")

    slot = mount(attachments, owner, define(Armed(model=models / "red.glb")))
    slot.swap(define(Armed(model=models / "green.glb")))
    attachments.wait_until_loaded()
    assert owner.has_tag("armed")


def test_a_fragment_names_further_files_prepares_in_steps_and_hears_the_instigator(base, attachments, owner, models):
    log = []

    class Slow(Fragment):
        def soft_refs(self):
            yield ModelFile.at(models / "red.glb")

        def prepare(self, preparation):
            for number in range(3):
                log.append(number)
                yield

        def apply(self, mount):
            mount.show_model(ModelFile.at(models / "red.glb"))

        def on_event(self, mount, event):
            log.append(event.instigator)

    component = attachments.add_component(owner, definition=define(Slow()))
    run_until(base, lambda: component.definition)
    attachments.broadcast(AttachmentEvent("Event.Hit", instigator="turret"))
    assert log == [0, 1, 2, "turret"]
    assert colored(screenshot(base), 0).any()
