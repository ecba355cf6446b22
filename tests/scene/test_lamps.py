"""What is put off or remembered to keep many lamps cheap is right by the time that a frame is drawn."""

import pytest
from panda3d.core import Camera, LightAttrib, NodePath

from attachment_runtime import LightFragment, MaterialFragment
from attachment_runtime.scene.mount_point import MountPoint
from tests.support.gear import define, mount
from tests.support.offscreen import step


def shining(top):
    return sum(light.name == "light" for light in (top.get_attrib(LightAttrib) or LightAttrib.make()).on_lights)


def test_lamps_that_are_added_one_by_one_all_shine(base, attachments, owner):
    for _ in range(70):
        mount(attachments, owner, define(LightFragment()))
    step(base)
    assert shining(base.render) == 70


def test_a_scene_is_lit_while_it_has_a_camera(base, attachments):
    scene = NodePath("menu")
    mount(attachments, scene, define(LightFragment()))
    assert shining(scene) == 0
    camera = scene.attach_new_node(Camera("menu"))
    step(base)
    assert shining(scene) == 1
    camera.remove_node()
    step(base)
    assert shining(scene) == 0


@pytest.mark.parametrize("worn", ["Red", "Jacket", define(MaterialFragment(color=(1, 0, 0)))])
def test_a_wait_for_one_lamp_does_not_visit_the_others(attachments, actor, monkeypatch, worn):
    mount(attachments, actor, worn)
    lamps = {mount(attachments, actor, define(LightFragment())) for _ in range(50)}
    visited = set()

    def spy(point, name):
        visited.add(object.__getattribute__(point, "handle"))
        return object.__getattribute__(point, name)

    monkeypatch.setattr(MountPoint, "__getattribute__", spy)
    latest = mount(attachments, actor, define(LightFragment()))
    assert latest in visited and visited.isdisjoint(lamps)
