"""Red dots, scopes, lasers and blades, checked in what is drawn and against plain geometry."""

import numpy as np
import pytest
from panda3d.core import CardMaker, CollisionNode, CollisionSphere, DirectionalLight, Texture

from attachment_runtime import AttachmentEvent, LaserFragment, ReticleFragment
from attachment_runtime.fragments import BladeFragment, ScopeFragment
from attachment_runtime.fragments.blade_effect import Blade
from tests.support.gear import define, mount
from tests.support.gltf_builder import GREEN, RED, png
from tests.support.offscreen import centre, colored, project, screenshot, step

AIM, LOWER = (AttachmentEvent("Event.Aim", values={"Value.Active": active}) for active in (1, 0))


def card(base, half, color, *pos):
    maker = CardMaker("card")
    maker.set_frame(-half, half, -half, half)
    node = base.render.attach_new_node(maker.generate())
    node.set_color(*color, 1)
    node.set_pos(*pos)
    return node


def ball(parent, name, *sphere):
    node = parent.attach_new_node(CollisionNode(name))
    node.node().add_solid(CollisionSphere(*sphere))
    return node


@pytest.mark.parametrize("textured", [True, False])
def test_a_red_dot_stays_on_the_point_of_aim(base, attachments, owner, tmp_path, textured):
    (tmp_path / "dot.png").write_bytes(png(RED))
    base.camera.set_pos(0, 0, 0)
    mark = {"texture": tmp_path / "dot.png"} if textured else {"color": (1, 0, 0)}
    sight = mount(attachments, owner, define(ReticleFragment(**mark, size=0.004, window=0.06)))
    sight.send(AIM)
    for pos, hpr in ((0.02, 0.2, 0), (0, 0, 0)), ((0, 0.2, -0.01), (3, 2, 20)), ((-0.01, 0.3, 0.01), (-2, 0, 0)):
        owner.set_pos_hpr(pos, hpr)
        target = base.render.get_relative_point(owner, (0, 500, 0))
        assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, target), abs=1)
    owner.set_pos_hpr((0.05, 0.3, 0), (0, 0, 0))
    assert not colored(screenshot(base), 0).any()  # the eye is beside the glass
    sight.send(LOWER)
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, owner.get_pos()), abs=1)
    assert not base.task_mgr.hasTaskNamed("attachment-frame")


@pytest.mark.parametrize("pixels", [256, 384, 300])
def test_a_scope_magnifies_in_its_lens_only_while_aiming(base, attachments, owner, pixels):
    base.camera.set_pos(0, 0, 0)
    owner.set_pos(0, 0.15, 0)
    card(base, 0.5, RED, 0.5, 40, 0.5), card(base, 1, GREEN, 12, 40, 0)
    plain, windows = screenshot(base), len(base.graphics_engine.windows)
    scope = mount(attachments, owner, define(ScopeFragment(size=0.06, levels=[2, 4], pixels=pixels)))
    scope.send(AttachmentEvent("Event.Aim", values={"Value.Level": 1}))
    image = screenshot(base, 2)
    assert colored(image, 0).sum() == pytest.approx(16 * (256 / (80 * np.tan(np.radians(20)))) ** 2, rel=0.1)
    assert centre(colored(image, 0)) == pytest.approx(project(base, (2, 40, 2)), abs=1)
    assert (colored(image, 1) == colored(plain, 1)).all()
    scope.send(LOWER)
    assert (screenshot(base) == plain).all()
    scope.destroy()
    step(base, 2)
    assert len(base.graphics_engine.windows) == windows


def test_a_laser_ends_in_a_dot_on_what_it_hits(base, attachments, owner):
    base.camera.set_pos(0, -5, 0)
    owner.set_pos_hpr((-1, 0, 0), (-45, 0, 0))
    ball(owner, "own", 0, 0.3, 0, 0.1)
    wall, hidden = card(base, 3, GREEN, 0, 1.5, 0), card(base, 3, GREEN, 0, 0.5, 0)
    hidden.hide()
    laser = mount(attachments, owner, define(LaserFragment(color=RED, width=0.001, dot=0.2)))
    for y in 1.5, 2:
        wall.set_y(y)
        assert centre(colored(screenshot(base, 10), 0)) == pytest.approx(project(base, (y - 1, y, 0)), abs=2)
    line = base.render.find("laser beam/laser")
    assert base.render.get_relative_point(line, (0, 1, 0)).almost_equal((1, 2, 0), 1e-3)
    assert owner.get_tight_bounds() is None  # so no copy of the carrier, such as a flattened shadow, has it
    attachments.raycast = lambda start, end: ((0, 1, 0), (0, -1, 0))
    assert centre(colored(screenshot(base, 10), 0)) == pytest.approx(project(base, (0, 1, 0)), abs=2)
    laser.visible = False
    assert not colored(screenshot(base), 0).any()
    laser.visible = True
    step(base)
    laser.destroy()
    step(base)
    assert not base.render.find("laser beam")


def test_a_laser_leaves_a_shadow_map_alone(base, opengl, attachments, owner):
    sun = base.render.attach_new_node(DirectionalLight("sun"))
    sun.set_pos_hpr((0.5, 1, 5), (0, -90, 0))
    sun.node().get_lens().set_film_size(4)
    sun.node().get_lens().set_near_far(1, 10)
    sun.node().active = True
    buffer = base.win.make_texture_buffer("depth", 32, 32)
    buffer.add_render_texture(depth := Texture(), buffer.RTM_copy_ram, buffer.RTP_depth)
    buffer.make_display_region().camera = sun
    mount(attachments, owner, define(LaserFragment(width=1)))
    step(base, 2)
    empty = len(set(np.frombuffer(depth.get_ram_image(), np.uint32)))
    card(base, 1, RED, 0.5, 1, 2).set_p(90)
    base.render.set_two_sided(True)
    step(base, 2)
    base.graphics_engine.remove_window(buffer)
    assert empty == 1 < len(set(np.frombuffer(depth.get_ram_image(), np.uint32)))


def test_a_blade_hits_what_it_crossed_between_two_frames(base, attachments, actor):
    sword = mount(attachments, actor, define(BladeFragment(tag="Edge", pos=(0, 0.2, 0), tip=(0, 1, 0))), pos=(0, 0, 1))
    blade, on_arc = sword.spawned("Edge", Blade), (-0.81, 0.81, 1)
    ball(base.render, "struck", *on_arc, 0.03), ball(base.render, "missed", 0.8, 0.8, 1, 0.1)
    ball(actor, "own", 0, 0.5, 1, 0.2)
    assert len(blade.sweep().positions) == 1 and not blade.sweep().hits(base.render)
    step(base)
    actor.set_h(90)
    for sweep in blade.sweep(), blade.sweep():
        assert [entry.into_node.name for entry in sweep.hits(base.render)] == ["struck"]
        assert sweep.touches(on_arc, 0.03) and not sweep.touches((-0.95, 0.95, 1), 0.1)
    step(base)
    actor.set_x(100)
    assert len(blade.sweep().positions) == 1
