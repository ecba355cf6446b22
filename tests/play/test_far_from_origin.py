"""Ten kilometres out, a float is only good to a millimetre, which just before the eye is several pixels."""

import numpy as np
import pytest
from panda3d.core import CardMaker, Shader

from tests.play.test_first_person import PACK, clock, game, pack  # noqa: F401
from tests.support.offscreen import colored, screenshot
from tests.test_manual import run

PLACES = [(2000, 2000, 0), (-10_000, 10_000, 300)]


def glances(base, place):
    """What the player sees while turning and shuffling on the spot."""
    for number in range(8):
        base.camera.set_pos_hpr(tuple(np.add(place, 0.0137 * number)), (31 + 7.3 * number, 1.7 * number, 0))
        yield screenshot(base, 2)


@pytest.mark.parametrize(
    "parts", [{"optic": "RedDot"}, {"optic": "SniperScope"}, {"optic": "RedDot", "handguard_left": "Laser"}], ids=str
)
def test_an_aimed_weapon_looks_as_it_does_at_the_origin(game, base, parts):  # noqa: F811
    game.give("Carbine", **parts)
    game.scene.first_person(game.me.character).sway = 0
    game.me.wear("Garment.Top", "FieldJacket"), game.me.toggle("Laser"), game.me.aim(), game.play(1.5)
    home = next(glances(base, (0, 0, 1.6)))
    assert home.any(axis=2).mean() > 0.02
    assert bool(base.render.find("laser beam")) == ("handguard_left" in parts)
    for place in PLACES:
        assert max((abs(image - home).max(axis=2) > 30).sum() for image in glances(base, place)) < 12


def test_a_lasers_dot_lies_on_its_wall(game, base):  # noqa: F811
    game.give("Carbine", handguard_left="Laser")
    game.scene.first_person(game.me.character).sway = 0
    game.me.toggle("Laser"), game.play()
    maker = CardMaker("wall")
    maker.set_frame(-9, 9, -9, 9)
    wall = base.camera.attach_new_node(maker.generate())
    wall.set_pos_hpr((0, 6, 0), (20, 0, 0))
    try:
        for _ in glances(base, PLACES[-1]):
            dot, image = base.render.find("laser beam/laser dot"), screenshot(base, 10)
            assert base.render.get_relative_vector(wall, (0, 1, 0)).almost_equal(dot.get_quat().get_forward(), 0.01)
            assert -0.02 < dot.get_y(wall) < -0.002 and colored(image, 0).any()
    finally:
        wall.remove_node()


def test_a_shader_knows_where_in_the_world_the_view_model_is(game, base, opengl):  # noqa: F811
    vertex = """#version 120
        uniform mat4 p3d_ModelViewProjectionMatrix, p3d_ModelMatrix, p3d_ViewMatrix;
        uniform vec3 eye;
        void main() {
            gl_Position = p3d_ModelViewProjectionMatrix * gl_Vertex;
            vec3 vertex = (p3d_ModelMatrix * gl_Vertex).xyz - eye, camera = (p3d_ViewMatrix * vec4(eye, 1)).xyz;
            gl_FrontColor = length(vertex) < 2.0 && length(camera) < 0.1 ? vec4(0, 1, 0, 1) : vec4(1, 0, 0, 1);
        }"""
    base.render.set_shader(
        Shader.make(Shader.SL_GLSL, vertex, "#version 120\nvoid main() { gl_FragColor = gl_Color; }")
    )
    base.render.set_shader_input("eye", PLACES[0])
    game.give("Carbine"), game.scene.first_person(game.me.character), game.play()
    image = next(glances(base, PLACES[0]))
    assert colored(image, 1).sum() > 1000 and not colored(image, 0).any()


def test_the_worlds_shadows_fall_on_the_view_model(opengl, tmp_path):
    source = (PACK.parent / "examples/first_person.py").read_text().replace("Path(__file__).parents[1]", "Path()")
    (tmp_path / "pbr.py").write_text(source.replace("base.run()", UNDER_A_ROOF))
    run(tmp_path / "pbr.py")


UNDER_A_ROOF = """
import simplepbr
from panda3d.core import CardMaker
from tests.support.offscreen import screenshot

attachments.wait_until_loaded(), weapons.update(1), screenshot(base)
simplepbr.init(max_lights=1, msaa_samples=0)
first_person.sway, sun.node().color = 0, (3, 3, 3, 1)
sun.node().set_shadow_caster(True, 256, 256), sun.node().set_camera_mask(0b10), body.hide(0b10)
sun.node().get_lens().set_film_size(8), sun.node().get_lens().set_near_far(1, 30)
maker = CardMaker("roof")
maker.set_frame(-3, 3, -3, 3)
roof = sun.attach_new_node(maker.generate())
roof.set_y(3), roof.set_two_sided(True), roof.hide(0b10)
sun.set_pos(10_000, 10_000, 9), sun.set_hpr(0, -90, 0)
body.set_pos_hpr((10_000, 10_000, 0), (70, 0, 0))
lit = screenshot(base, 3)
roof.show(0b10)
assert (screenshot(base, 2) < lit - 10).any(axis=2).sum() > 1000
"""
