"""What one attachment does to the meshes, lights and view that it shares with others."""

import pytest
from panda3d.core import PerspectiveLens

from attachment_runtime import (
    AttachmentEvent,
    HideFragment,
    LightFragment,
    MaterialFragment,
    StaticMeshFragment,
    ZoomFragment,
)
from tests.support.gear import define, is_lit, mount, static
from tests.support.gltf_builder import RED, Gltf, png
from tests.support.offscreen import colored, project, run_until, screenshot


def pixel(base, point):
    column, row = project(base, point).astype(int)
    return screenshot(base)[row, column]


def test_nested_meshes_are_tinted_once(base, attachments, owner, tmp_path):
    model = Gltf().box("Receiver", 0.3).box("Bolt", 0.3, parent="Receiver", pos=(0.6, 0, 0)).write(tmp_path / "m.glb")
    mount(attachments, owner, static("Gun", model, children=[MaterialFragment(color=(0.5, 0.5, 0.5))]))
    assert pixel(base, (1.1, 0, 1.6)) == pytest.approx(pixel(base, (0.5, 0, 1.6)), abs=3)


@pytest.mark.parametrize("key", ["color", "texture"])
def test_paint_does_not_run_onto_a_part_on_an_empty_under_the_mesh(base, attachments, owner, tmp_path, key):
    model = Gltf().box("Receiver", 0.3).node("rail", "Receiver", pos=(0.6, 0, 0)).write(tmp_path / "m.glb")
    (tmp_path / "red.png").write_bytes(png(RED))
    paint = MaterialFragment(**{key: {"color": RED, "texture": tmp_path / "red.png"}[key]})
    gun = mount(attachments, owner, static("Gun", model, children=[paint]))
    mount(attachments, gun, "Green", socket="rail")
    assert pixel(base, (1.1, 0, 1.6))[1] > 200


def test_a_part_that_replaces_the_mesh_it_sits_on_is_drawn(base, attachments, owner, tmp_path, models):
    tank = Gltf().box("Hull", 0.3).box("Turret", 0.2, pos=(0, 0, 0.5)).node("mount", "Turret").write(tmp_path / "t.glb")
    hull = mount(attachments, owner, static("Tank", tank))
    turret = define(StaticMeshFragment(model=models / "red.glb"), HideFragment(meshes=["Turret"]))
    mount(attachments, hull, turret, socket="mount")
    assert colored(screenshot(base), 0).any()


def test_a_hat_does_not_fail_because_it_loaded_before_the_wig(attachments, actor, tmp_path):
    attachments.add_component(
        actor, socket="head", definition=static("Wig", Gltf().box("Wig").write(tmp_path / "w.glb"))
    )
    request = attachments.add_component(actor).swap(define(HideFragment(meshes=["Wig"])))
    attachments.wait_until_loaded()
    assert request.error is None


def test_a_socket_fragment_and_its_light_leave_with_the_parents_mesh(base, attachments, owner):
    rifle = mount(attachments, owner, "Rifle")
    mount(attachments, rifle, define(LightFragment(socket="rail")))
    rifle.unload()
    attachments.wait_until_loaded()
    assert not is_lit(base)


def test_a_child_with_no_socket_waits_unseen(base, attachments, owner):
    rifle = mount(attachments, owner, "Rifle")
    mount(attachments, rifle, "Red", pos=(0, 0, 0.4))
    rifle.unload()
    attachments.wait_until_loaded()
    assert not colored(screenshot(base), 0).any()


@pytest.mark.parametrize("how", ["holstered", "no rifle"])
def test_an_optic_that_is_not_shown_does_not_zoom(attachments, owner, how):
    rifle = mount(attachments, owner, "Rifle")
    mount(attachments, rifle, define(ZoomFragment(magnification=4)), socket="rail", tag="Slot.Optic")
    attachments.broadcast(AttachmentEvent("Event.Aim", "Slot.Optic"))
    setattr(rifle, "visible", False) if how == "holstered" else rifle.unload()
    attachments.wait_until_loaded()
    assert attachments.zoom.magnification == 1


def test_zoom_gives_the_lens_back_as_it_was(attachments):
    lens, untouched = PerspectiveLens(), PerspectiveLens()
    attachments.zoom.lens = lens
    for each in (lens, untouched):
        each.set_aspect_ratio(4 / 3)  # as ShowBase does
    attachments.zoom.hold("optic", 4)
    attachments.zoom.release("optic")
    for each in (lens, untouched):
        each.set_aspect_ratio(21 / 9)  # the player goes full screen
    assert tuple(lens.get_fov()) == pytest.approx(tuple(untouched.get_fov()), abs=0.01)


def test_a_detached_owners_light_goes_out(base, attachments, owner):
    mount(attachments, owner, define(LightFragment()))
    owner.detach_node()
    run_until(base, lambda: not is_lit(base), seconds=10)
    owner.reparent_to(base.render)
    run_until(base, lambda: is_lit(base), seconds=10)
