"""The view model, and a body's hands, on the demo's pack and on other people's models."""

import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import (
    CardMaker,
    CollisionHandlerQueue,
    CollisionNode,
    CollisionRay,
    CollisionTraverser,
    GeomNode,
    LightAttrib,
)

from attachment_runtime import AttachmentError, BuildView, Catalog, Look, WeaponScene, WeaponSubsystem, default_build
from attachment_runtime.assets.columns import read_column
from attachment_runtime.fragments import LaserFragment
from tests.support.clock import fixed_clock
from tests.support.gear import define, garment, settle
from tests.support.gltf_builder import Gltf, matrix
from tests.support.gltf_oracle import Oracle
from tests.support.multiplayer import heard
from tests.support.offscreen import colored, project, screenshot, step
from tests.test_manual import run

PACK = Path(__file__).parents[2] / "models"
HOLSTERS = {"Weapon.Pistol": "holster_hip_r", "Weapon.Blade": "holster_blade", "Weapon": "holster_back_r"}
RIFLE = """
kind = "weapon"
fragments = [{ type = "static_mesh", model = "Body_AR_1.glb", scale = 0.4, hpr = [90, 0, 0], pos = [0, 0.12, 0.09] }]
slots = [{ name = "under", pos = [0, 0.12, 0.014], accepts = ["Part.Under"], default = "VerticalGrip" }]
"""


class Game(SimpleNamespace):
    def give(self, name, **parts):
        build = default_build(name, self.catalog)
        for path, part in parts.items():
            build = build.with_part(path.replace("_", "/"), part, self.catalog)
        return self.me.give(build).value

    def play(self, seconds=0.7):
        for _ in range(round(seconds * 20)):
            self.weapons.update(0.05)
            self.attachments.wait_until_loaded()
            step(self.attachments.base)

    def at(self, socket, relative_to=None):
        return np.array(self.attachments.socket_transform(self.body, socket, relative_to).get_pos())


@pytest.fixture(scope="module")
def pack():
    return Catalog.load(PACK)


def start(attachments, catalog, model):
    attachments.catalog, weapons = catalog, WeaponSubsystem(catalog)
    body = Actor(attachments.load_model(model))
    body.reparent_to(attachments.base.render)
    attachments.base.camera.set_z(1.65)
    attachments.base.camLens.set_fov(70, 70)
    me, scene = weapons.add_player("Ann"), WeaponScene(attachments, weapons)
    return Game(attachments=attachments, catalog=catalog, weapons=weapons, body=body, me=me, scene=scene)


@pytest.fixture(autouse=True)
def clock():
    with fixed_clock(20):
        yield


@pytest.fixture
def game(attachments, pack):
    game = start(attachments, pack, PACK / "character/character.glb")
    game.body.pose("ready_rifle", 0)
    game.scene.embody(game.me.character, game.body, "grip", HOLSTERS)
    return game


@pytest.fixture
def seen(game, base):
    """The body seen from outside, since a hand that nobody sees is not moved."""
    base.camera.set_pos(0, -3, 1)
    return game


def orange(image):
    return (image[..., 0] > image[..., 1] + 60) & (image[..., 1] > image[..., 2] + 40)


def arm_vertices(base, mesh="+GeomNode"):
    root = base.render.find("first-person/view model/arms")
    geoms = (geom for found in root.find_all_matches(mesh) for geom in found.node().get_geoms())
    return np.vstack(
        [
            read_column(g.get_animated_vertex_data(True), "vertex")[list(g.get_primitive(0).get_vertex_list())]
            for g in geoms
        ]
    )


def test_a_view_models_laser_passes_through_the_unseen_body_and_its_gear(game, base):
    wall = CardMaker("wall")
    wall.set_frame(-5, 5, -5, 5)
    base.render.attach_new_node(wall.generate()).set_y(8)
    game.body.attach_new_node(wall.generate()).set_y(1.5)
    first_person, pistol = game.scene.first_person(game.me.character), game.give("Pistol")
    game.play()
    game.attachments.add_component(first_person.view(pistol).root, definition=define(LaserFragment()))
    game.play()
    assert base.render.find("laser beam/laser dot").get_y(base.render) == pytest.approx(8, abs=0.01)


def test_a_build_answers_for_its_parts(attachments, pack, base):
    attachments.catalog = pack
    view = BuildView(attachments, base.render, default_build("Carbine", pack))
    assert view.locate("muzzle") is None
    for grip, path, place in (
        (None, "handguard", (0, 0.255, 0.065)),
        ("VerticalGrip", "handguard/under", (0, 0.342, 0.002)),
    ):
        view.show(view.build.with_part("handguard/under", grip, pack) if grip else view.build)
        attachments.wait_until_loaded()
        assert view.provider("Support_Hand") is view.component(path)
        assert tuple(view.locate("support_hand").get_pos()) == pytest.approx(place, abs=1e-4)
    assert view.provider("muzzle") is view.component("barrel/muzzle") and view.provider("eye") is view.root


@pytest.mark.parametrize("first_person", [True, False])
def test_an_aim_that_begins_before_the_weapon_is_out_still_zooms(game, first_person):
    game.scene.embody(game.me.character, game.body, "grip")  # with no holsters, what is put away is hidden
    game.scene.first_person(game.me.character).enabled = first_person
    game.give("Pistol")
    rifle = game.give("Carbine", optic="Scope4x")
    game.play()
    game.me.switch(rifle), game.me.aim(), game.play(1.2)
    assert game.attachments.zoom.magnification == pytest.approx(4)


def test_a_turn_swings_the_muzzle_about_the_grip_unless_aimed(game):
    first_person, rifle = game.scene.first_person(game.me.character), game.give("Carbine")
    game.play()
    root, camera = first_person.view(rifle).root.node, game.attachments.base.cam
    place, heading = root.get_pos(camera), root.get_h(camera)
    first_person.turn = 40, 0, 0
    game.play(0.1)
    assert root.get_pos(camera).almost_equal(place, 0.002)
    assert root.get_h(camera) == pytest.approx(heading + 40, abs=0.5)
    game.me.aim(), game.play()
    assert root.get_h(camera) == pytest.approx(0, abs=0.5)


def test_the_free_hand_takes_the_fitted_grip_and_the_magazine(seen):
    game, rifle = seen, seen.give("Carbine")
    root = game.scene.view(rifle).root.node
    game.play()
    assert game.at("grip_l", root) == pytest.approx((0, 0.255, 0.065), abs=0.005)
    game.me.set_part("handguard/under", "VerticalGrip", weapon=rifle), game.play(0.3)
    assert game.at("grip_l", root) == pytest.approx((0, 0.342, 0.002), abs=0.005)

    game.me.fire(), game.me.reload(), game.play(0.65)
    pulled = game.scene.view(rifle).locate("reload_hand", root).get_pos()
    assert pulled.z < -0.11 and game.at("grip_l", root) == pytest.approx(tuple(pulled), abs=0.005)
    game.me.cancel_reload(), game.play(0.3)
    assert game.at("grip_l", root) == pytest.approx((0, 0.342, 0.002), abs=0.005)

    game.scene.support(game.me.character, False), game.play(0.3)
    animated = Oracle(PACK / "character/character.glb").pose("ready_rifle", 0)["hand_l"]
    assert game.at("hand_l") == pytest.approx(np.array(animated)[3, :3], abs=0.001)


@pytest.mark.parametrize(("name", "holster"), [("Pistol", "holster_hip_r"), ("Carbine", "holster_back_r")])
@pytest.mark.parametrize("grab", [0.4, 0.7])
def test_a_weapon_waits_in_its_holster_for_the_hand(seen, name, holster, grab):
    game = seen
    game.scene.embody(game.me.character, game.body, "grip", HOLSTERS, grab=grab)
    weapon, path = game.give(name), []
    while game.me.character.phase != "ready":
        game.weapons.update(0.003)
        root = game.scene.view(weapon).root
        assert root.socket == ("grip" if game.me.character.raised > grab else holster)
        path.append(tuple(root.transform().get_pos()))
    assert path[0] == pytest.approx(game.at(holster), abs=1e-4) and path[-1] == pytest.approx(game.at("grip"), abs=1e-4)
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).max() < 0.04, "the hand was there to take it"


def test_the_free_hand_leaves_a_weapon_that_hangs_out_of_reach(seen):
    seen.body.pose("idle", 0)
    animated = seen.at("hand_l"), seen.at("hand_r")
    seen.give("Carbine"), seen.play(1)
    assert np.array([seen.at("hand_l"), seen.at("hand_r")]) == pytest.approx(np.array(animated), abs=1e-3)


def test_clips_last_as_long_as_their_action_and_end_with_it(game):
    clips = {"reload_animation": {"Weapon.Pistol": "reload_pistol", "": "reload_rifle"}}
    game.scene.embody(game.me.character, game.body, "grip", attack_animation="attack_blade", **clips)
    game.body.loop("idle")
    pistol, blade = game.give("Pistol"), game.give("Machete")
    events = heard(game.attachments.on_event)
    game.play(0.4), game.me.fire(), game.me.reload(), game.play(0.7)
    assert game.body.get_current_frame("reload_pistol") == pytest.approx(24, abs=1)
    game.me.cancel_reload()
    assert game.body.get_current_anim() == "idle"
    game.me.switch(blade), game.play(), game.me.attack(), game.play(0.25)
    assert game.body.get_current_frame("attack_blade") == pytest.approx(19 * 0.25 / 0.55, abs=1)
    game.me.switch(pistol), game.play(0.1)
    assert blade.gameplay.magazine is None and game.body.get_current_anim() == "idle"
    assert [(event.tag, round(event.value("Value.Duration"), 2)) for event in events] == [
        ("Event.Fire", 0.14),
        ("Event.Reload", 1.4),
        ("Event.ReloadCancelled", 0),
        ("Event.Attack", 0.55),
        ("Event.AttackCancelled", 0),
    ]


def test_aiming_brings_each_sight_to_the_camera(game, base):
    rifle = game.give("Carbine", optic="Holographic", backup="CantedDot")
    first = game.scene.first_person(game.me.character)
    base.camera.set_pos_hpr((3, 4, 1.6), (40, 10, 0))
    first.sway = 0
    game.me.aim()
    slid = rifle.build.positions.get("backup", 0)
    cant = 0.018 * 0.5**0.5
    for eye in matrix((0, 0.05 - 0.25, 0.16)), matrix((0.026 + cant, 0.14 + slid - 0.3, 0.122 + cant), (0, 0, 45)):
        game.play()
        placed = np.array(first.view(rifle).root.transform(base.cam).get_mat())
        assert first.aim == 1 and placed == pytest.approx(np.linalg.inv(eye), abs=1e-3)
        game.me.set_sight()
    game.play(0.3)
    assert 0.02 < screenshot(base)[:128].any(axis=2).mean() < 0.15, "the sight is seen, and leaves the view open"


def test_the_arms_wear_the_outfit_and_no_wall_hides_them(game, base):
    game.give("Pistol")
    first = game.scene.first_person(game.me.character)
    game.me.wear("Garment.Top", "FieldJacket"), game.me.aim(), game.play()
    palm = first.view(game.me.character.active).root.transform(base.cam).get_pos()
    assert np.linalg.norm(arm_vertices(base) - palm, axis=1).min() < 0.03
    jacket = screenshot(base)
    game.me.wear("Garment.Top", "Hoodie"), game.play(0.4)
    hoodie = screenshot(base)
    assert orange(hoodie).sum() > orange(jacket).sum() + 1500
    game.me.set_color("Garment.Top", "palette", (0.4, 1, 0.4)), game.play(0.4)
    dyed = screenshot(base)
    assert orange(dyed).sum() < orange(hoodie).sum() - 1500

    wall = base.render.attach_new_node(CardMaker("wall").generate())
    wall.set_pos_hpr_scale((-1, 0.12, 1), (0, 0, 0), 2), wall.set_color(0, 0, 1)
    walled, drawn = screenshot(base), dyed.any(axis=2)
    assert (walled[drawn] == dyed[drawn]).all() and colored(walled, 2)[~drawn].all()


def test_only_its_own_camera_misses_the_body_and_switching_off_leaves_no_trace(game, base):
    game.give("Carbine", optic="RedDot"), game.me.switch(None)
    base.camera.set_pos(0, -3, 1)
    game.play(0.3)

    def settled():
        step(base)
        settle(game.attachments)  # levels of detail arrive when the worker has made them
        return screenshot(base)

    before, regions = settled(), base.win.get_num_display_regions()
    tasks, components = len(base.task_mgr.getAllTasks()), len(game.attachments.components())
    first = game.scene.first_person(game.me.character)
    game.play(0.2)
    assert before.any() and not screenshot(base).any()
    mirror = base.make_camera(base.win, sort=5, lens=base.camLens)
    mirrored = settled()
    base.win.remove_display_region(mirror.node().get_display_region(0)), base.camList.remove(mirror)
    mirror.remove_node()
    assert (mirrored == before).all()
    first.enabled = False
    game.play(0.3)
    assert (settled() == before).all() and base.win.get_num_display_regions() == regions
    assert len(base.task_mgr.getAllTasks()) <= tasks and len(game.attachments.components()) == components


def test_there_is_one_light_one_sound_one_event_and_one_zoom(game, base):
    rifle = game.give("Carbine", optic="Scope4x", handguard_left="Flashlight")
    game.me.toggle("Light"), game.me.aim(), game.play()

    def emitters():
        lamps = [light for light in base.render.get_attrib(LightAttrib).on_lights if light.name == "light"]
        kinds = [mount.fragment.type_name for each in game.attachments.components() for mount in each.mounts]
        return len(lamps), kinds.count("sound"), round(game.attachments.zoom.magnification, 3)

    alone, first = emitters(), game.scene.first_person(game.me.character)
    for first.enabled in True, False, True:
        game.play(0.4)
        assert emitters() == alone and alone[::2] == (1, 4)
    events = heard(game.attachments.on_event)
    game.me.fire(), game.me.aim(False), game.play(0.4)
    assert [event.tag for event in events] == ["Event.Fire", "Event.Aim"] and emitters()[2] == 1
    assert first.view(rifle).build is rifle.build


def test_kick_and_sway_follow_the_stats(game, base):
    first, kicks, sways = game.scene.first_person(game.me.character), {}, {}
    for name in "Pistol", "Marksman":
        game.me.switch(weapon := game.give(name)), game.play(1.5)
        root = first.view(weapon).root
        rest = root.transform(base.cam)
        game.me.fire(), step(base)
        kicks[name] = (rest.get_pos().y - root.transform(base.cam).get_pos().y) / weapon.stats["recoil"]
        game.play(0.5)
        for _ in range(10):
            base.camera.set_h(base.camera, 3), step(base)
        sways[name] = rest.get_hpr().x - root.transform(base.cam).get_hpr().x
    assert kicks["Pistol"] == pytest.approx(kicks["Marksman"], rel=0.02) and kicks["Pistol"] > 1e-4
    assert sways["Marksman"] > 1.5 * sways["Pistol"] > 0


def test_the_muzzle_is_located_where_it_is_drawn_and_rays_pass_through(game, base):
    rifle, first = game.give("Carbine"), game.scene.first_person(game.me.character, fov=40)
    game.play()
    mark = first.view(rifle).provider("muzzle").node.attach_new_node(CardMaker("mark").generate())
    mark.set_transform(first.view(rifle).locate("muzzle", mark.get_parent()))
    mark.set_scale(0.01), mark.set_color(1, 0, 1), mark.set_depth_test(False), mark.set_bin("fixed", 0)
    image = screenshot(base)
    rows, columns = np.nonzero((image == (255, 0, 255)).all(axis=2))
    assert (columns.min(), rows.max()) == pytest.approx(project(base, first.locate("muzzle").get_pos()), abs=2)
    seen, real = (game.attachments.socket_transform(each, "muzzle", base.cam) for each in (first, first.view(rifle)))
    assert seen.get_pos().y == pytest.approx(real.get_pos().y) and seen.get_hpr().almost_equal(real.get_hpr(), 0.01)
    mark.remove_node()

    ray, hits, traverser = CollisionNode("ray"), CollisionHandlerQueue(), CollisionTraverser()
    ray.add_solid(CollisionRay((0, 0, 0), first.view(rifle).locate("optic", base.cam).get_pos().normalized()))
    ray.from_collide_mask = GeomNode.get_default_collide_mask()
    traverser.add_collider(caster := base.cam.attach_new_node(ray), hits)
    traverser.traverse(base.render.find("first-person"))
    caster.remove_node()
    assert not hits.entries


def test_mistakes_are_refused_and_a_removed_level_takes_the_view_model_along(game, base):
    character = game.me.character
    with pytest.raises(ValueError, match="between 0 and 180"):
        game.scene.first_person(character, fov=0)
    with pytest.raises(AttachmentError, match=r"such as base\.cam"):
        game.scene.first_person(character, camera=base.camera)
    with pytest.raises(AttachmentError, match="Call embody first"):
        game.scene.first_person(game.weapons.add_player("Bob").character)
    game.body.reparent_to(level := base.render.attach_new_node("level"))
    game.give("Carbine")
    first = game.scene.first_person(character)
    game.play()
    level.remove_node()
    del level, game.body
    game.play(1.2)
    assert not first.enabled and not game.attachments.components() and not base.render.find("first-person")


@pytest.mark.parametrize("model", ["quaternius/Worker", "kaykit/Knight", "mesh2motion/mannequin", "khronos/Fox"])
def test_a_socketless_rifle_on_downloaded_bodies(attachments, base, shared, write_pack, model):
    folder = write_pack({"Rifle.toml": RIFLE})
    shutil.copy(shared / "assets/quaternius/Body_AR_1.glb", folder)
    game = start(
        attachments, Catalog.load(PACK, folder), next((shared / "assets").glob(f"{model.replace('/', '/**/')}.glb"))
    )
    humanoid = "Fox" not in model
    game.scene.embody(game.me.character, game.body, "role:right_hand" if humanoid else None)
    for prop in (*game.body.find_all_matches("**/*Shield"), *game.body.find_all_matches("**/*Sword*")):
        prop.hide()
    rifle, first = game.give("Rifle"), game.scene.first_person(game.me.character)
    game.play()
    for grip in ((0, 0, 0), (0, 0.12, -0.034)) if humanoid else ():
        place = first.view(rifle).root.transform(base.cam).get_mat().xform_point(grip)
        assert np.linalg.norm(arm_vertices(base) - place, axis=1).min() < 0.04
    game.me.aim(), game.play(0.3)
    drawn = screenshot(base).any(axis=2)
    assert not drawn[:126].any() and drawn[150:, 128].all(), "it is sighted over its top"


@pytest.mark.parametrize(
    ("model", "clip", "name", "grip"),
    [
        ("kaykit/Knight", "2H_Melee_Idle", "Sword", (0, 0, -0.2)),
        ("kaykit/Knight", "2H_Ranged_Aiming", "Rifle", (0, 0.12, -0.034)),
        ("quaternius/main_skeleton", "Idle_Gun_Pointing", "Rifle", (0, 0.12, -0.034)),
    ],
)
def test_downloaded_bodies_hold_with_both_hands(attachments, base, shared, write_pack, model, clip, name, grip):
    sword = 'kind = "weapon"\ncapabilities = ["Melee"]\nsockets.support_hand.pos = [0, 0, -0.2]'
    folder = write_pack({"Rifle.toml": RIFLE, "Sword.toml": sword})
    shutil.copy(shared / "assets/quaternius/Body_AR_1.glb", folder)
    game = start(attachments, Catalog.load(PACK, folder), shared / f"assets/{model}.glb")
    game.body.pose(clip, 5), base.camera.set_y(-4)
    game.scene.embody(game.me.character, game.body, "role:right_hand")
    game.give(name), game.play()
    right, left = (attachments.socket_transform(game.body, f"role:{side}_hand") for side in ("right", "left"))
    assert np.array(right.invert_compose(left).get_pos()) == pytest.approx(grip, abs=0.005)


def test_a_sleeve_from_another_rig_ends_at_the_wrist(attachments, base, shared, pack):
    game = start(attachments, pack, shared / "assets/mesh2motion/mannequin.glb")
    attachments.add_component(game.body, definition=garment("Jacket", PACK / "garments/field_jacket.glb"))
    game.scene.embody(game.me.character, game.body, "role:right_hand")
    blade, first = game.give("Machete"), game.scene.first_person(game.me.character)
    game.play(1.5)
    reach = np.linalg.norm(
        arm_vertices(base, "field_jacket") - first.view(blade).root.transform(base.cam).get_pos(), axis=1
    )
    assert 0.04 < reach.min() < 0.14 and reach.max() < 1.3  # the other arm is lowered


def test_the_arms_keep_a_sleeves_morph_targets_and_carry_a_watch(attachments, base, pack, tmp_path):
    game = start(attachments, pack, PACK / "character/character.glb")
    cuff = Gltf().rig({"hand_r": (None, (0, 0, 0))}).box("Cuff", 0.05, weights="hand_r", morphs={"Up": (0, 0, 0.1)})
    worn = attachments.add_component(game.body, definition=garment("Cuff", cuff.write(tmp_path / "cuff.glb")))
    watch = game.body.expose_joint(None, "modelRoot", "hand_r").attach_new_node(CardMaker("watch").generate())
    game.scene.embody(game.me.character, game.body, "grip")
    game.scene.first_person(game.me.character), game.give("Pistol"), game.play()
    arms, before = base.render.find("first-person/view model/arms"), arm_vertices(base, "Cuff")
    assert tuple(arms.find(f"**/{watch.name}").get_pos(arms)) == pytest.approx(before.mean(axis=0), abs=0.01)
    worn.set_look(Look(morphs={"Up": 1})), game.play()
    assert np.linalg.norm(arm_vertices(base, "Cuff") - before, axis=1) == pytest.approx(0.1, abs=0.01)


def test_the_example_is_short_and_runs():
    example = PACK.parent / "examples/first_person.py"
    assert len(example.read_text().splitlines()) < 80 and "drew" in run(example)


def test_the_view_model_follows_simplepbr_into_its_buffer_and_the_body_casts_a_shadow(opengl, tmp_path):
    source = (PACK.parent / "examples/first_person.py").read_text().replace("Path(__file__).parents[1]", "Path()")
    (tmp_path / "pbr.py").write_text(source.replace("base.run()", WITH_SHADOWS))
    run(tmp_path / "pbr.py")


WITH_SHADOWS = """
import simplepbr
from tests.support.offscreen import screenshot

def changed_by(change):
    before = screenshot(base, 2)
    change()
    return (abs(screenshot(base, 2) - before).max(axis=2) > 10).sum()

attachments.wait_until_loaded(), weapons.update(1), screenshot(base)
simplepbr.init(max_lights=1, msaa_samples=0)
sun.node().color = (3, 3, 3, 1)
sun.set_pos(-3, -5, 7), sun.node().set_shadow_caster(True, 256, 256)
sun.node().get_lens().set_film_size(8), sun.node().get_lens().set_near_far(1, 30)
base.camera.set_p(-50)
first_person.sway = 0
assert changed_by(lambda: setattr(first_person, "offset", (0, 0, -5))) > 2000
sun.node().set_camera_mask(0b10)
assert changed_by(lambda: body.hide(0b10)) > 2000
"""
