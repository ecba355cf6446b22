"""What ordinary Panda3D code does around gear, and what must come of it."""

import math
import subprocess
import sys
import time
import wave

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import (
    AmbientLight,
    BitMask32,
    DirectionalLight,
    Filename,
    LightAttrib,
    LMatrix4,
    LODNode,
    Material,
    NodePath,
)

from attachment_runtime import (
    AttachmentEvent,
    AttachmentSubsystem,
    Fragment,
    HideFragment,
    LightFragment,
    MaterialFragment,
    SkeletalMeshFragment,
    SoundFragment,
    StaticMeshFragment,
    WeaponMaster,
    ZoomFragment,
)
from tests.support.gear import JOINTS, define, failure, garment, is_lit, jacket, mount, settle, spawn, static, triangles
from tests.support.gltf_builder import GREEN, RED, Gltf, png
from tests.support.offscreen import OFFSCREEN_CONFIG, centre, colored, project, run_until, screenshot, step


def magnification(base, fov=40):
    return math.tan(math.radians(fov / 2)) / math.tan(math.radians(base.camLens.get_hfov() / 2))


def wait(base, seconds):
    end = time.monotonic() + seconds
    run_until(base, lambda: time.monotonic() > end)


def build_level(attachments, models):
    level = attachments.base.render.attach_new_node("level")
    guard = spawn(attachments, models / "body.glb")
    guard.reparent_to(level.attach_new_node("room"))
    mount(attachments, guard, "Jacket")
    mount(attachments, mount(attachments, guard, "Rifle", socket="hand"), define(ZoomFragment(magnification=4)))
    mount(
        attachments,
        level.attach_new_node("post"),
        define(LightFragment(), StaticMeshFragment(model=models / "red.glb")),
    )
    attachments.broadcast(AttachmentEvent("Event.Aim"))
    settle(attachments)
    return level


def test_a_removed_and_forgotten_level_takes_its_gear_along(base, attachments, models):
    build_level(attachments, models).remove_node()
    assert magnification(base) == pytest.approx(4, rel=1e-3)
    run_until(base, lambda: not attachments.components(), seconds=5)
    step(base)
    assert (len(attachments.assets), is_lit(base)) == (0, False)
    assert magnification(base) == pytest.approx(1, rel=1e-3)


@pytest.mark.parametrize("held", ["the level", "a room", "the owner", "another path to the owner"])
def test_what_the_game_still_holds_keeps_its_gear(base, attachments, models, held):
    level = build_level(attachments, models)
    before = screenshot(base)
    kept = {
        "the level": lambda: NodePath(level),
        "a room": lambda: level.find("room"),
        "the owner": lambda: attachments.components()[0].owner,
        "another path to the owner": lambda: level.find("post"),
    }[held]()
    level.remove_node()
    wait(base, 1.2)
    assert len(attachments.components()) == 4
    kept.get_top().reparent_to(base.render)
    assert (screenshot(base) == before).all()
    assert all(base.render.is_ancestor_of(component.node) for component in attachments.components())


def test_detached_owners_in_a_list_keep_their_gear_and_their_keys(base, attachments, models):
    pool = [spawn(attachments, models / "body.glb"), base.render.attach_new_node("crate")]
    for index in range(2):
        mount(attachments, pool[index], "Red")
        pool[index].detach_node()
    keys = [each.get_key() for each in pool]
    wait(base, 1.2)
    assert [component.owner for component in attachments.components()] == pool
    assert attachments.components()[0].owner is pool[0]
    assert [each.get_key() for each in pool] == keys
    pool.clear()
    run_until(base, lambda: not attachments.components(), seconds=5)


def test_a_level_that_is_put_aside_keeps_its_actors(base, attachments, models):
    level = build_level(attachments, models)
    level.detach_node()
    wait(base, 1.2)
    assert "Wave" in attachments.components()[0].owner.get_anim_names()


def test_hiding_and_paint_reach_no_other_owner(base, attachments, actor, models):
    rider, bystander = spawn(attachments, models / "body.glb"), spawn(attachments, models / "body.glb")
    rider.reparent_to(actor.expose_joint(None, "modelRoot", "head"))
    cart = actor.attach_new_node("cart")
    attachments.load_model(models / "body.glb").reparent_to(cart)
    attachments.add_component(cart)
    bald = define(HideFragment(meshes=["Hair"]), MaterialFragment(color=RED))
    mount(attachments, actor, bald)
    mount(attachments, actor, bald).move(base.render)
    attachments.wait_until_loaded()
    hair = [owner.find("**/Hair") for owner in (actor, rider, bystander, cart)]
    assert [mesh.is_hidden() for mesh in hair] == [True, False, False, False]
    assert [mesh.node().get_geom_state(0) == hair[2].node().get_geom_state(0) for mesh in hair] == [False, *[True] * 3]


def test_a_riders_joints_are_not_its_mounts(attachments, actor, tmp_path):
    rider = spawn(attachments, jacket({**JOINTS, "tail": ("hips", (0, 1, 0))}).write(tmp_path / "rider.glb"))
    rider.reparent_to(actor)
    assert 'no socket "tail"' in failure(
        attachments, attachments.add_component(actor), static("A", tmp_path / "rider.glb", socket="tail")
    )


@pytest.mark.parametrize("lit", ["nothing", "the level only"])
def test_a_lamp_makes_nothing_darker(base, attachments, owner, actor, models, lit):
    painted = Material()
    painted.base_color = (0.1, 0.1, 0.1, 1)
    actor.set_material(painted, 1)
    mount(attachments, owner, "Green", pos=(1, 0, 0))
    if lit != "nothing":
        dusk = owner.attach_new_node(AmbientLight("dusk"))
        dusk.node().color = (0.3, 0.3, 0.3, 1)
        owner.set_light(dusk)
    before, state = screenshot(base), base.render.get_state()
    torch = mount(attachments, owner, define(LightFragment(pos=(1, -1, 0))))
    after = screenshot(base)
    assert (after >= before - 1).all() and (lit == "nothing" or after.sum() > before.sum())
    torch.unload()
    assert (screenshot(base) == before).all() and base.render.get_state() == state


def test_the_fill_goes_once_the_game_lights_its_scene(base, attachments, owner):
    mount(attachments, owner, define(LightFragment()))
    base.render.set_light(base.render.attach_new_node(AmbientLight("sky")))
    step(base)
    assert sorted(light.name for light in base.render.get_attrib(LightAttrib).on_lights) == ["light", "sky"]


def test_many_lamps_come_and_go_together(base, attachments, owner):
    base.render.set_light(sky := base.render.attach_new_node(AmbientLight("sky")))
    lamps = [attachments.add_component(owner, definition=define(LightFragment())) for _ in range(200)]
    attachments.wait_until_loaded()
    assert base.render.get_attrib(LightAttrib).get_num_on_lights() == 201
    for lamp in lamps:
        lamp.destroy()
    attachments.wait_until_loaded()
    assert list(base.render.get_attrib(LightAttrib).on_lights) == [sky]


@pytest.mark.parametrize("away, back", [("stash", "unstash"), ("hide", "show")])
def test_lights_and_sounds_follow_what_is_shown(base, attachments, owner, tmp_path, monkeypatch, away, back):
    class Voice:  # with no audio device, Panda3D's sounds keep no state to look at
        playing = False

        def __getattr__(self, name):
            return lambda *_: setattr(self, "playing", {"play": True, "stop": False}.get(name, self.playing))

    with wave.open(str(tmp_path / "hum.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    hum, bang = voices = [Voice(), Voice()]
    monkeypatch.setattr("attachment_runtime.assets.sound.Sound.make", lambda self: voices.pop(0))
    sounds = SoundFragment(file=tmp_path / "hum.wav", loop=True), SoundFragment(file=tmp_path / "hum.wav", event="Bang")
    lamp = mount(attachments, owner.attach_new_node("post"), define(LightFragment(), *sounds))
    for change, shown in ((away, False), (back, True)):
        getattr(owner, change)()
        step(base)
        lamp.send(AttachmentEvent("Bang"))
        assert [is_lit(base), hum.playing, bang.playing] == [shown] * 3


@pytest.mark.parametrize("name", ["Jacket", "on a socket of its own"])
def test_a_components_node_styles_whatever_it_shows(base, attachments, actor, models, name):
    worn = mount(attachments, actor, name if name == "Jacket" else static("Hat", models / "green.glb", socket="hand"))
    base.camNode.set_camera_mask(BitMask32.bit(2))
    try:
        for change, green in (
            (lambda node: node.hide(BitMask32.bit(5)), True),
            (lambda node: node.hide(BitMask32.bit(2)), False),
            (lambda node: node.show(BitMask32.bit(2)), True),
            (lambda node: node.set_color_scale(1, 0, 1, 1), False),
            (NodePath.clear_color_scale, True),
        ):
            change(worn.node)
            assert colored(screenshot(base), 1).any() == green
    finally:
        base.camNode.set_camera_mask(BitMask32.lower_on(31))


def test_the_games_field_of_view_holds_with_the_zoom_on_top(base, attachments):
    other = AttachmentSubsystem(base)
    attachments.zoom.hold("scope", 4)
    other.zoom.hold("binoculars", 2)
    base.camLens.set_fov(70, 70)
    step(base)
    assert magnification(base, 70) == pytest.approx(4, rel=1e-3)
    attachments.destroy()
    assert magnification(base, 70) == pytest.approx(2, rel=1e-3)
    other.destroy()
    assert base.camLens.get_hfov() == pytest.approx(70, rel=1e-4)


@pytest.mark.parametrize("order", [(4, 1.2), (1.2, 4)])
def test_equal_optics_zoom_equally_in_either_order(base, attachments, owner, order):
    for factor in order:
        mount(attachments, owner, define(ZoomFragment(magnification=factor)))
    attachments.broadcast(AttachmentEvent("Event.Aim"))
    assert magnification(base) == pytest.approx(4, rel=1e-3)


def test_gear_goes_with_a_body_beyond_its_last_level(base, attachments, models):
    actor = Actor()
    actor.setLODNode()
    actor.addLOD("0", 8, 0)
    actor.load_model(attachments.load_model(models / "body.glb"), lodName="0")
    actor.reparent_to(base.render)
    for name, socket in (("Jacket", None), ("Red", "hand"), ("Red", "grip"), ("Blue", None)):
        mount(attachments, actor, name, socket=socket)
    assert triangles(base) == 6 * 12
    base.camera.set_y(-20)
    assert triangles(base) == 0
    actor.setLOD("0", 50, 0)
    assert triangles(base) == 6 * 12


def test_a_garment_with_levels_draws_one(base, attachments, actor, tmp_path):
    both = jacket().box("Far", 0.2, RED, (0.8, 0, 1), "hand").write(tmp_path / "both.glb")
    model = attachments.load_model(both)
    switch = model.find("**/+Character").attach_new_node(LODNode("levels"))
    for name, limits in (("Sleeve", (8, 0)), ("Far", (100, 8))):
        model.find(f"**/{name}").reparent_to(switch)
        switch.node().add_switch(*limits)
    model.write_bam_file(Filename.from_os_specific(str(tmp_path / "coat.bam")))
    mount(attachments, actor, garment("Coat", tmp_path / "coat.bam"))
    for y, shown in ((-5, [False, True]), (-12, [True, False])):
        base.camera.set_y(y)
        assert [colored(screenshot(base), channel).any() for channel in (0, 1)] == shown


@pytest.mark.parametrize("pipeline", ["fixed function", "simplepbr"])
def test_a_texture_replaces_a_dark_base_colour(base, attachments, owner, tmp_path, shading, pipeline):
    shading(pipeline)
    (tmp_path / "white.png").write_bytes(png((1, 1, 1)))
    dark, white = (Gltf().box("Part", 0.4, (c, c, c)).write(tmp_path / f"{c}.glb") for c in (0.02, 1))
    part = mount(attachments, owner, static("White", white))
    expected = screenshot(base)
    part.swap(static("Dark", dark, children=[MaterialFragment(texture=tmp_path / "white.png")]))
    attachments.wait_until_loaded()
    assert abs(screenshot(base) - expected).max() <= 2


@pytest.mark.parametrize("meshes", [(), ("Sleeve",)])
def test_a_top_level_material_paints_a_body_made_of_garments(base, attachments, tmp_path, meshes):
    skeleton = spawn(
        attachments, Gltf().rig(JOINTS).animation("Idle", {"arm": {"scale": [1, 1]}}).write(tmp_path / "s.glb")
    )
    shirt = garment("Shirt", jacket(color=(1, 1, 1)).write(tmp_path / "shirt.glb"))
    torso = mount(attachments, skeleton, shirt)
    mount(attachments, skeleton, "Blue", socket="head")
    paint = mount(attachments, skeleton, define(MaterialFragment(color=GREEN, meshes=meshes)))
    torso.swap(shirt)
    assert [colored(screenshot(base), channel).any() for channel in (1, 2)] == [True, True]
    paint.unload()
    assert not colored(screenshot(base), 1).any()


def test_paint_keeps_a_material_that_the_game_replaced_meanwhile(attachments, actor):
    paint, gold = mount(attachments, actor, define(MaterialFragment(color=RED))), Material("gold")
    actor.replace_material(actor.find_all_materials()[0], gold)
    paint.destroy()
    attachments.wait_until_loaded()
    assert list(actor.find_all_materials()) == [gold]


def test_a_bullet_ghost_follows_its_socket(base, attachments, actor):
    bullet = pytest.importorskip("panda3d.bullet")
    world = bullet.BulletWorld()

    class Hitbox(Fragment):
        def apply(self, mount):
            ghost = bullet.BulletGhostNode("hitbox")
            ghost.add_shape(bullet.BulletSphereShape(0.1))
            mount.attach(NodePath(ghost), pos=(0, 0, 0.2))
            world.attach(ghost)

    actor.loop("Wave")
    step(base)
    hand = mount(attachments, actor, define(Hitbox(tag="Box")), socket="hand")
    for frame in (5, 25):
        actor.pose("Wave", frame)
        hand.spawned("Box").set_z(0.2)  # beneath a joint, this would never return
        step(base)
        world.do_physics(0.02)
        expected = hand.transform().get_mat().xform_point((0, 0, 0.2))
        assert hand.spawned("Box").get_pos(base.render).almost_equal(expected, 1e-3)


def test_destroying_the_showbase_ends_the_worker_and_the_threads(models, tmp_path):
    program = f"""
import os, threading
from panda3d.core import load_prc_file_data
load_prc_file_data("", {OFFSCREEN_CONFIG!r})
from direct.showbase.ShowBase import ShowBase
from attachment_runtime import AttachmentSubsystem, Catalog, HotReload
base = ShowBase()
attachments = AttachmentSubsystem(base, Catalog.load({str(models)!r}), cache_folder={str(tmp_path)!r})
HotReload(attachments)
attachments.load_model({str(models / "red.glb")!r})
workers = [worker._process for worker in attachments.assets._fetcher._workers if worker._process]
assert workers and threading.active_count() > 2
base.destroy()
for thread in threading.enumerate()[1:]:
    thread.join(2)
assert threading.active_count() == 1 and all(worker.poll() is not None for worker in workers)
"""
    subprocess.run([sys.executable, "-c", program], check=True, timeout=60)


def test_many_named_sockets_are_found_even_as_they_change(attachments, owner):
    posts = [owner.attach_new_node(f"Post{number}") for number in range(60)]
    lamps = [attachments.add_component(owner, socket=f"post{number}") for number in range(60)]
    assert all(post.is_ancestor_of(lamp.node) for post, lamp in zip(posts, lamps, strict=True))
    posts[3].detach_node()
    posts[4].name = "Post3"
    assert posts[4].is_ancestor_of(attachments.add_component(owner, socket="Post3").node)


def test_a_part_on_a_bone_of_no_size_is_hidden_and_then_its_own_size(base, attachments, tmp_path):
    model = Gltf().rig(JOINTS).animation("Show", {"hand": {"scale": [0, 1]}})
    next(node for node in model.json["nodes"] if node["name"] == "hand")["scale"] = [0, 0, 0]
    actor = spawn(attachments, model.write(tmp_path / "hidden.glb"))
    part = mount(attachments, actor, "Red", socket="hand")
    assert not colored(screenshot(base), 0).any()
    actor.pose("Show", 30)
    assert tuple(part.transform().get_scale()) == pytest.approx((1, 1, 1), abs=0.01)


@pytest.mark.parametrize("mirror", ["fragment", "component", "socket", "all three"])
def test_a_mirrored_part_is_not_inside_out(base, attachments, owner, tmp_path, mirror):
    flip = {
        key: (-1, 1, 1) if mirror in (key, "all three") else (1, 1, 1) for key in ("fragment", "component", "socket")
    }
    holder = Gltf().box("Speck", 0.001).node("rail", scale=flip["socket"]).write(tmp_path / "holder.glb")
    nested = Gltf().box("Shell", 0.5, GREEN).box("Core", 0.3, RED).write(tmp_path / "nested.glb")
    gun = mount(attachments, owner, static("Holder", holder))
    mount(attachments, gun, static("Part", nested, scale=flip["fragment"]), socket="rail", scale=flip["component"])
    for _ in range(2):
        image = screenshot(base)
        assert colored(image, 1).any() and not colored(image, 0).any()
        settle(attachments)


def test_a_weapon_may_not_follow_its_carriers_pose(attachments, actor, models):
    sword = WeaponMaster(fragments=[SkeletalMeshFragment(model=models / "jacket.glb", leader_pose=True)])
    assert "Remove leader_pose" in failure(attachments, attachments.add_component(actor, socket="hand"), sword)


def test_a_pose_modifier_comes_between_animation_and_sockets_and_only_in_view(base, attachments, actor):
    def stretch(pose):
        calls.append(pose.net("hand").get_row3(3))
        pose.set_local("hand", pose.local("hand") * LMatrix4.translate_mat(-0.5, 0, 0))

    calls, part = [], mount(attachments, actor, "Red", socket="hand")
    actor.pose("Wave", 12)
    plain = part.transform().get_pos()
    remove = attachments.add_pose_modifier(actor, stretch)
    for _ in range(8):
        image = screenshot(base)
        assert calls[-1].almost_equal(plain, 1e-4)
        assert centre(colored(image, 0)) == pytest.approx(project(base, part.transform().get_pos()), abs=2)
    assert (part.transform().get_pos() - plain).length() == pytest.approx(0.5, abs=1e-3)
    actor.set_y(-50)
    calls.clear()
    step(base, 3)
    assert not calls
    remove()
    assert part.transform(actor).get_pos().almost_equal(plain, 1e-4)


@pytest.mark.parametrize("mirror", ["fragment", "component"])
def test_a_mirrored_normal_map_is_lit_as_a_mirror_image(base, attachments, owner, tmp_path, shading, mirror):
    shading("simplepbr")
    sun = base.render.attach_new_node(DirectionalLight("sun"))
    sun.set_p(-50)
    base.render.set_light(sun)
    model = Gltf()
    grey = {"baseColorFactor": [0.4, 0.4, 0.4, 1], "metallicFactor": 0}
    model.square("Plate", {"pbrMetallicRoughness": grey, "normalTexture": model.texture(png((0.8, 0.8, 0.8)))})
    file, shades = model.write(tmp_path / "plate.glb"), []
    for scale in ({}, {"scale": (-1, 1, 1)}, {}):
        own, placed = (scale, {}) if mirror == "fragment" else ({}, scale)
        plate = mount(attachments, owner, static("Plate", file, **own), **placed)
        shades.append(screenshot(base)[128, 128, 0])
        plate.destroy()
    assert shades[0] > 0 and np.ptp(shades) <= 2
