"""Whatever NodePath can do to an Actor, to all its meshes or to what is above it, batching changes nothing."""

import random
from types import SimpleNamespace

import pytest
from panda3d.core import (
    BitMask32,
    CardMaker,
    CollisionHandlerQueue,
    CollisionNode,
    CollisionRay,
    CollisionTraverser,
    ColorAttrib,
    DirectionalLight,
    Fog,
    GeomNode,
    GeomVertexRewriter,
    Material,
    NodePath,
    Plane,
    PlaneNode,
    RenderState,
    Shader,
    ShaderAttrib,
    Texture,
    TransparencyAttrib,
)

from attachment_runtime import AttachmentSubsystem
from tests.support.gear import draw_calls, mount, settle, spawn, static, triangles
from tests.support.gltf_builder import Gltf, png
from tests.support.offscreen import colored, screenshot, step

OURS, THEIRS = BitMask32.bit(3), BitMask32.bit(4)
MASKS = [GeomNode.get_default_collide_mask(), OURS, BitMask32(0)]


def plain_texture(*color):
    texture = Texture()
    texture.setup_2d_texture(1, 1, Texture.T_unsigned_byte, Texture.F_rgb)
    texture.set_ram_image(bytes(color))
    return texture


def glowing(*color):
    material = Material()
    material.emission = (*color, 1)
    return material


def calls(rng, props):
    """Methods of NodePath, with arguments. Without a depth test the picture is left to chance, so that is not here."""
    shade = [rng.uniform(0.3, 1) for _ in range(3)]
    return [
        ("set_color", *shade, 1),
        ("set_color_scale", *shade, 1),
        ("set_alpha_scale", 0.5),
        ("set_transparency", TransparencyAttrib.M_alpha),
        ("set_material", props.material, 1),
        ("set_texture", props.texture, 1),
        ("replace_material", props.own_material, props.material),
        ("replace_texture", props.own_texture, props.texture),
        ("set_light", props.sun),
        ("set_fog", props.fog),
        ("set_clip_plane", props.plane),
        ("set_two_sided", True),
        ("set_bin", "fixed", 1),
        ("set_render_mode_wireframe",),
        ("set_tag", "team", "red"),
        ("set_z", rng.uniform(-0.2, 0.2)),
        ("set_h", rng.uniform(-40, 40)),
        ("set_scale", rng.uniform(0.8, 1.1)),
        ("set_collide_mask", rng.choice(MASKS)),
        ("set_collide_mask", rng.choice(MASKS)),
        ("hide", rng.choice([OURS, THEIRS])),
        ("show_through", OURS),
        ("set_state", RenderState.make_empty()),
        *[(name,) for name in ("hide", "show", "show", "show", "set_light_off", "set_texture_off", "set_compass")],
        *[(f"clear_{name}",) for name in ("color", "color_scale", "transparency", "render_mode", "effects", "bin")],
        *[
            (name,)
            for name in (
                "flatten_light",
                "flatten_strong",
                "apply_texture_colors",
                "premunge_scene",
                "stash",
                "unstash",
            )
        ],
    ]


class Side:
    def __init__(self, attachments, models, crate, stage=None):
        self.attachments = attachments
        self.stage = stage or attachments.base.render.attach_new_node("stage")
        self.above = self.stage.attach_new_node("above")
        self.actor = spawn(attachments, models / "body.glb")
        self.actor.reparent_to(self.above)
        self.actor.pose("Wave", 10)
        self.jacket = mount(attachments, self.actor, "Jacket")
        self.rifle = mount(attachments, self.actor, "Rifle", socket="hand", pos=(0.2, 0, 0))
        self.optic = mount(attachments, self.rifle, "Red", socket="rail")
        self.crate = mount(attachments, self.actor, crate, socket="hips", pos=(-0.5, 0, 0))
        self.kept = self.meshes()

    def meshes(self):
        return sorted(self.actor.find_all_matches("**/+GeomNode;+s"), key=lambda mesh: mesh.name)

    def targets(self, which):
        if which == "meshes":
            self.kept = self.meshes()
        return {
            "actor": lambda: [self.actor],
            "above": lambda: [self.above],
            "meshes": lambda: self.kept,
            "the same meshes": lambda: self.kept,
            "one mesh": lambda: [self.actor.find("**/Receiver;+s")],
            "rifle": lambda: [self.rifle.node],
            "jacket": lambda: [self.jacket.node],
        }[which]()

    def picture(self, other):
        other.stage.stash()
        image = screenshot(self.attachments.base)
        other.stage.unstash()
        return image

    def hits(self, mask):
        """What a grid of rays goes into."""
        rays, queue, traverser = CollisionNode("rays"), CollisionHandlerQueue(), CollisionTraverser()
        for x in range(-8, 16):
            for z in range(8, 26):
                rays.add_solid(CollisionRay(x / 10 + 0.013, -5, z / 10 + 0.017, 0, 1, 0))
        rays.from_collide_mask, rays.into_collide_mask = mask, 0
        traverser.add_collider(path := self.stage.attach_new_node(rays), queue)
        traverser.traverse(self.above)
        path.remove_node()
        owners = {self.jacket: "jacket", self.rifle: "rifle", self.optic: "optic", self.crate: "crate", None: ""}
        return sorted((entry.into_node.name, owners[self.attachments.component_of(entry)]) for entry in queue.entries)


@pytest.fixture
def crate(tmp_path):
    return static("Crate", Gltf().box("Crate", 0.3, texture=png((1, 0, 1))).write(tmp_path / "crate.glb"))


@pytest.fixture
def sides(base, attachments, models, crate):
    base.camNode.set_camera_mask(OURS)
    plain = AttachmentSubsystem(base, attachments.catalog, batching=False, detail=0)
    yield [Side(which, models, crate) for which in (attachments, plain)]
    plain.destroy()
    base.camNode.set_camera_mask(BitMask32.lower_on(31))
    base.camNode.set_tag_state_key("")
    base.camNode.clear_tag_states()
    base.camNode.set_initial_state(RenderState.make_empty())


def differing_pixels(first, second):
    return (abs(first - second).max(axis=2) > 8).sum()


@pytest.mark.parametrize("seed", range(50))
def test_the_picture_and_the_collisions_are_the_same(base, sides, seed):
    batched, plain = sides
    sun, fog = NodePath(DirectionalLight("sun")), Fog("fog")
    sun.set_hpr(20, -30, 0)
    fog.set_exp_density(0.1)
    shared = {"sun": sun, "fog": fog, "plane": NodePath(PlaneNode("cut", Plane((1, 0, 0), (0.1, 0, 0))))}
    shared |= {"material": glowing(0, 0.5, 0.5), "texture": plain_texture(0, 255, 255)}
    if seed % 3 == 0:
        base.camNode.set_tag_state_key("team")
        base.camNode.set_tag_state("red", RenderState.make(ColorAttrib.make_flat((1, 0.5, 0, 1)), 5))
    for side in sides:
        side.above.set_light(sun) if seed % 2 else None
        own = {"own_material": side.actor.find_all_materials()[0], "own_texture": side.actor.find_all_textures()[0]}
        side.props = SimpleNamespace(**shared, **own)
    settle(batched.attachments)
    assert draw_calls(base) == 2 + 7
    done = []
    for turn in range(5):
        for side in sides:
            rng = random.Random(f"{seed} {turn}")
            which = rng.choice(["actor", "above", "meshes", "the same meshes", "one mesh", "rifle", "jacket"])
            method, *arguments = rng.choice(calls(rng, side.props))
            if method == "premunge_scene":
                arguments = [base.win.gsg]
            for target in side.targets(which):
                if not (method in ("stash", "unstash") and (not target.has_parent() or which in ("rifle", "jacket"))):
                    getattr(NodePath, method)(target, *arguments)
            if rng.random() < 0.2:
                side.optic.swap(rng.choice(["Red", "Green"]))
                side.attachments.wait_until_loaded()
        done.append((which, method))
        step(base, rng.choice([0, 0, 1, 2, 4, 12]))
        expected = plain.picture(batched)
        assert differing_pixels(batched.picture(plain), expected) <= 12, done  # rounding, along edges
        for mask in MASKS[:2]:
            assert batched.hits(mask) == plain.hits(mask), done


def test_an_edit_shows_in_the_very_next_draw(base, sides):
    batched, plain = sides
    plain.stage.stash()
    settle(batched.attachments)
    assert draw_calls(base) == 2 and colored(screenshot(base), 0).any()
    batched.rifle.node.find("**/Cube").hide()
    base.graphics_engine.render_frame()  # with no task run in between
    assert not colored(screenshot(base, frames=0), 0).any()
    settle(batched.attachments)
    assert draw_calls(base) == 2 and not colored(screenshot(base), 0).any()


def test_a_hit_leads_to_its_component_and_masks_last_through_a_swap(sides):
    side = sides[0]
    settle(side.attachments)
    everything = {("Body", ""), ("Hair", ""), ("Sleeve", "jacket"), ("Receiver", "rifle"), ("Cube", "optic")}
    assert everything <= set(side.hits(MASKS[0]))
    side.actor.set_collide_mask(0)
    assert side.hits(MASKS[0]) == []
    side.jacket.node.set_collide_mask(OURS)
    side.optic.swap("Green")
    settle(side.attachments)
    assert set(side.hits(OURS)) == {("Sleeve", "jacket")}


def test_a_copy_of_a_batched_actor_keeps_its_own_pose(base, sides):
    batched, plain = sides
    settle(batched.attachments)
    for side in sides:
        side.actor.copy_to(side.above).set_x(-0.8)
        side.actor.pose("Wave", 29)
    assert differing_pixels(batched.picture(plain), plain.picture(batched)) <= 12
    batched.optic.swap("Green")
    settle(batched.attachments)
    step(base, 3)
    assert not base.task_mgr.hasTaskNamed("attachment-tick")


def character(side):
    return side.actor.find("**/+Character")


def mesh(side, name="Receiver"):
    return side.actor.find(f"**/{name}")


def follower(side):
    return next(top for top in character(side).children if top.is_ancestor_of(side.rifle.node))


def markers(side):
    return character(side).find_all_matches("+CallbackNode")


def card(parent):
    maker = CardMaker("card")
    maker.set_frame(-0.4, 0.4, -0.4, 0.4)
    parent.attach_new_node(maker.generate()).set_two_sided(True)


def enlarge(data):
    vertex = GeomVertexRewriter(data, "vertex")
    while not vertex.is_at_end():
        vertex.set_data3(vertex.get_data3() * 2)


YELLOW = RenderState.make(ColorAttrib.make_flat((1, 1, 0, 1)), 1)
EDITS = {
    "a geom's state": lambda side: mesh(side).node().set_geom_state(0, YELLOW),
    "an effect on a mesh": lambda side: mesh(side).set_billboard_point_eye(),
    "an effect above a mesh": lambda side: mesh(side).get_parent().set_compass(),
    "a geom removed": lambda side: mesh(side).node().remove_geom(0),
    "a geom that was kept": lambda side: side.geom.clear_primitives(),
    "triangles that were kept": lambda side: side.geom.modify_primitive(0).clear_vertices(),
    "vertices that were kept": lambda side: enlarge(side.vertices),
    "a mesh in an empty socket": lambda side: card(side.actor.find("**/grip")),
    "a mesh on the character": lambda side: card(character(side)),
    "a mesh on a joint": lambda side: card(follower(side)),
    "a joint's state": lambda side: follower(side).set_state(YELLOW),
    "a joint's effect": lambda side: follower(side).show_bounds(),
    "a joint hidden": lambda side: follower(side).hide(),
    "a joint detached": lambda side: follower(side).detach_node(),
    "a morph target": lambda side: side.slider.set_x(2),
}


@pytest.mark.parametrize("count", [1, 12, 50])
def test_in_a_crowd_every_edit_shows_in_the_next_frame(base, attachments, models, crate, count):
    plain = AttachmentSubsystem(base, attachments.catalog, batching=False, detail=0)
    crowds = []
    for which in attachments, plain:
        stage = base.render.attach_new_node("stage")
        crowds.append([Side(which, models, crate, stage) for _ in range(count)])
        for number, side in enumerate(crowds[-1][1:]):
            side.above.set_pos(number % 7 - 3, 14, number // 7 / 2 - 1)
    for name, edit in list(EDITS.items())[: None if count == 12 else 3]:
        for crowd in crowds:
            crowd[0].actor.cleanup()
            side = crowd[0] = Side(crowd[0].attachments, models, crate, crowd[0].stage)
            side.geom = mesh(side, "Cube").node().modify_geom(0)
            side.vertices = mesh(side, "Crate").node().modify_geom(0).modify_vertex_data()
            side.slider = side.actor.control_joint(None, "modelRoot", "Fat")
        batched, exact = (crowd[0] for crowd in crowds)
        exact.stage.stash()
        settle(attachments)
        assert draw_calls(base) == 2 * count, name
        exact.stage.unstash()
        before = exact.picture(batched)
        edit(batched), edit(exact)
        picture, expected = batched.picture(exact), exact.picture(batched)
        assert differing_pixels(picture, expected) <= 12, name
        assert differing_pixels(before, expected) > 12, name
    assert batched.hits(MASKS[0]) == exact.hits(MASKS[0])
    plain.destroy()


def test_a_joint_that_is_moved_shows_though_the_bounds_stay_the_same(base, attachments, models, crate):
    fixed = AttachmentSubsystem(base, attachments.catalog, reach=50)
    side = Side(fixed, models, crate)
    settle(fixed)
    before = screenshot(base)
    follower(side).set_z(0.3)
    after = screenshot(base)
    fixed.destroy()
    assert differing_pixels(before, after) > 12


def test_searches_find_the_same_meshes_in_the_same_order(sides):
    settle(sides[0].attachments)
    assert markers(sides[0])
    for pattern in ("*/+GeomNode", "*/Hair", "*/*/+GeomNode", "*/*/*/*/+GeomNode", "**/+GeomNode;-h"):
        ours, theirs = (list(map(str, side.actor.find_all_matches(pattern))) for side in sides)
        assert ours == theirs
    ours, theirs = ([top.name for top in character(side).children if top.name] for side in sides)
    assert ours == theirs and "Hair" in ours


MEDDLING = {
    "flatten the actor": lambda side: side.actor.flatten_strong(),
    "flatten its level": lambda side: side.stage.flatten_strong(),
    "hide the last marker": lambda side: [marker.hide() for marker in list(markers(side))[-1:]],
    "remove the first marker": lambda side: [marker.remove_node() for marker in list(markers(side))[:1]],
    "hide from all cameras": lambda side: character(side).hide(BitMask32.all_on()),
    "show to all cameras": lambda side: character(side).show(BitMask32.all_on()),
}


@pytest.mark.parametrize("meddle", MEDDLING.values(), ids=MEDDLING)
def test_meddling_with_the_gate_draws_everything_once(base, sides, meddle):
    batched = sides[0]
    base.camNode.set_camera_mask(BitMask32.lower_on(31))
    settle(batched.attachments)
    assert markers(batched)
    for side in sides:
        card(side.stage)  # which is culled after the gate
        side.stage.find("card").set_pos(-0.8, 0, 1.5)
        side.stage.find("card").hide(BitMask32.bit(30))  # and shows only if the camera has its mask back
        meddle(side)
    for _ in range(2):
        seen = []
        for other in sides[::-1]:
            other.stage.stash()
            seen.append((triangles(base), screenshot(base)))
            other.stage.unstash()
        assert seen[0][0] == seen[1][0] and differing_pixels(seen[0][1], seen[1][1]) <= 12
        for side in sides:
            side.optic.swap("Green")
            settle(side.attachments)


@pytest.mark.parametrize("where", ["above", "rifle", "camera"])
def test_a_shader_that_works_in_object_space_sees_the_same_vertices(base, sides, where):
    if not base.win.gsg.supports_glsl:
        pytest.skip("this renderer has no shaders")
    vertex = "uniform mat4 p3d_ModelViewProjectionMatrix; attribute vec4 p3d_Vertex; varying vec3 at;"
    vertex += "void main() { at = p3d_Vertex.xyz; gl_Position = p3d_ModelViewProjectionMatrix * p3d_Vertex; }"
    fragment = "varying vec3 at; void main() { gl_FragColor = vec4(0.5 + 0.5 * sin(at * 9.0), 1); }"
    shader = Shader.make(Shader.SL_GLSL, *(f"#version 120\n{text}" for text in (vertex, fragment)))
    batched, plain = sides
    settle(batched.attachments)
    if where == "camera":
        base.camNode.set_initial_state(RenderState.make(ShaderAttrib.make(shader)))
    else:
        for side in sides:
            side.targets(where)[0].set_shader(shader)
    for _ in range(2):
        assert differing_pixels(batched.picture(plain), plain.picture(batched)) <= 12
        settle(batched.attachments)
    assert draw_calls(base) < 2 * 7
