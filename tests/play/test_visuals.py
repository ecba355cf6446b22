"""Build views, and the scene that follows the state."""

import time

import numpy as np
import pytest
from panda3d.core import PointLight

from attachment_runtime import AttachmentError, BuildView, Catalog, Socket, WeaponScene
from attachment_runtime.builds.rules import resolve
from attachment_runtime.weapons import Item, WeaponBuild, WeaponMaster, WeaponPart
from tests.support.gear import settle, spawn
from tests.support.multiplayer import LIT, PISTOL, RIFLE, Lobby, heard, play, write_weapon_pack
from tests.support.offscreen import centre, colored, project, screenshot

HOLSTERS = {"Weapon.Rifle": [Socket("spine", pos=(0, -0.3, 0)), Socket("spine", pos=(0, -0.6, 0))]}


@pytest.fixture
def catalog(tmp_path, attachments):
    attachments.catalog = Catalog.load(write_weapon_pack(tmp_path, meshes=True))
    return attachments.catalog


@pytest.fixture
def stand(base):
    node = base.render.attach_new_node("stand")
    node.set_y(3)
    return node


@pytest.fixture
def body(attachments, catalog, tmp_path):
    return spawn(attachments, tmp_path / "body.glb", y=6, z=-1)


@pytest.fixture
def scene(attachments, weapons, me, body):
    scene = WeaponScene(attachments, weapons)
    scene.embody(me.character, body, "hand", HOLSTERS)
    yield scene
    scene.destroy()


def shown(view):
    return {path: component.definition.id for path, component in view.components.items()}


def position(transform):
    return pytest.approx(tuple(transform.get_pos()), abs=1e-4)


def white_pixels(base):
    return (screenshot(base).min(axis=2) > 200).sum()


def test_a_part_is_drawn_where_its_slot_is(base, attachments, catalog, stand):
    view = BuildView(attachments, stand, RIFLE.with_part("optic", "Dot").with_position("optic", 0.1))
    assert not view.loaded and view.slot_transform("optic") is None
    attachments.wait_until_loaded()
    assert position(view.slot_transform("OPTIC")) == (0, 3.1, 0.4)
    assert position(view.slot_transform("right", stand)) == (0.2, 0, 0)
    assert view.socket_transform("nowhere") is None and view.slot_transform("nowhere") is None
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, (0, 3.1, 0.4)), abs=2)


def test_only_what_changed_is_remounted(attachments, catalog, stand):
    build = LIT.with_part("optic", "Dot")
    view = BuildView(attachments, stand, build)
    attachments.wait_until_loaded()
    loads, before = heard(view.on_part_loaded), view.components
    for build in (build := build.with_part("optic", "Scope"), build.with_position("optic", 0.05)):  # noqa: B020
        view.show(build)
        attachments.wait_until_loaded()
    assert loads == [before["optic"]] and view.components == before
    assert position(view.component("optic").transform()) == (0, 3.05, 0.4)
    view.show(build.without_part("left"))
    assert before["left"].destroyed and before["left/light"].destroyed and len(loads) == 1


def test_two_rails_hold_two_lights(attachments, catalog, stand):
    view = BuildView(attachments, stand, LIT.with_part("right", "Rail").with_part("right/light", "Torch"))
    attachments.wait_until_loaded()
    assert position(view.component("left/light").transform()) == (-0.2, 3.1, 0)
    assert position(view.component("right/light").transform()) == (0.2, 3.1, 0)


def test_a_kit_replaces_the_mesh_and_the_parts_move_over(attachments, catalog, stand):
    view = BuildView(attachments, stand, build := RIFLE.with_part("optic", "Dot"))
    attachments.wait_until_loaded()
    view.show(build.with_part("kit", "Kit"))
    attachments.wait_until_loaded()
    assert shown(view) == {"": "Kit", "optic": "Dot", "magazine": "Box"} and not view.errors
    assert position(view.component("optic").transform()) == (0, 3, -0.4)


def test_bad_builds_and_models(attachments, catalog, stand, tmp_path, caplog):
    with pytest.raises(AttachmentError, match='Did you mean "Rifle"'):
        BuildView(attachments, stand, WeaponBuild("Rifel"))
    (tmp_path / "Dot.glb").write_bytes(b"broken")
    view = BuildView(attachments, stand, WeaponBuild("Rifle", {"optic": "Dot", "left": "Uninstalled"}))
    attachments.wait_until_loaded()
    assert view.loaded and view.root.definition.id == "Rifle" and "Dot.glb" in str(view.errors["optic"])
    assert len(caplog.records) == 1 and "Dot.glb" in caplog.text
    view.destroy()
    attachments.wait_until_loaded()
    assert not attachments.components() and not attachments.assets.references and not catalog.on_changed


def test_build_complete_waits_for_the_meshes(attachments, scene, me):
    actor, completed = me.acquire().value, []
    actor.on_build_complete.connect(lambda stats: completed.append((stats["weight"], shown(scene.view(actor)))))
    me.import_build(RIFLE), me.validate_build(), me.equip(actor), me.set_part("optic", "Dot", weapon=actor)
    assert not completed
    attachments.wait_until_loaded()
    assert completed == [(3.25, {"": "Rifle", "optic": "Dot", "magazine": "Box"})]
    me.unequip(actor)
    attachments.wait_until_loaded()
    assert scene.view(actor) is None and not attachments.components() and not attachments.assets.references


def test_weapons_go_from_holster_to_hand_to_ground(attachments, weapons, scene, me, body, rifle):
    second, pistol = me.give(RIFLE).value, me.give(PISTOL).value
    attachments.wait_until_loaded()
    hand, root = attachments.socket_transform(body, "hand"), scene.view(rifle).root
    assert tuple(hand.get_pos()) == position(root.transform())
    assert position(scene.view(second).root.transform()) == (0, 5.4, 0.5) and not scene.view(pistol).visible

    me.switch(pistol)
    path = []
    for _ in range(35):
        weapons.update(0.01)
        path.append(tuple(root.transform().get_pos()))
    assert len(set(path)) == 2 and path.index(path[-1]) in (11, 12), "it is in the hand until 0.4 of 0.2 s is left"
    assert position(root.transform()) == (0, 5.7, 0.5) and scene.view(pistol).visible

    me.drop(rifle, (1, 2, 0))
    assert scene.view(rifle).root is root and position(root.transform()) == (1, 2, 0)


def test_the_draw_animation_follows_the_hands_and_gives_the_actor_back(weapons, scene, me, body, rifle):
    with pytest.raises(AttachmentError, match=r'no animation "Wav". Did you mean "Wave"'):
        scene.embody(me.character, body, "hand", draw_animation="Wav")
    with pytest.raises(AttachmentError, match='no socket "hnad"'):
        scene.embody(me.character, body, "hnad")
    scene.embody(me.character, body, "hand", HOLSTERS, draw_animation="Wave")
    body.loop("Grow")
    last = body.get_num_frames("Wave") - 1
    me.switch(None)
    weapons.update(0.1)
    assert body.get_current_frame("Wave") == pytest.approx(last / 2, abs=1) and body.get_current_anim() is None
    me.switch(rifle)
    weapons.update(0.05)
    assert body.get_current_frame("Wave") == pytest.approx(last * 0.75, abs=1)
    weapons.update(0.1)
    assert body.get_current_anim() == "Grow"


def test_events_reach_one_weapon_and_parts_that_come_later(base, attachments, scene, me, rifle):
    def lit(actor, path="left/light"):
        attachments.wait_until_loaded()
        return not scene.view(actor).component(path).spawned("Light", PointLight).is_hidden()

    other = me.give(LIT).value
    me.rebuild(rifle, LIT)
    assert not lit(rifle)
    me.toggle("Light")
    me.rebuild(rifle, LIT.with_part("right", "Rail").with_part("right/light", "Torch"))
    assert lit(rifle) and lit(rifle, "right/light") and not lit(other)


def test_only_my_own_aim_zooms(base, attachments, weapons, scene, me, rifle, stand):
    def magnification():
        settle(attachments)
        return np.tan(np.radians(20)) / np.tan(np.radians(base.camLens.get_hfov() / 2))

    quick = attachments.catalog["Rifle"].model_copy(update={"stats": {"aim_time": 0, "weight": 1}})
    attachments.catalog.add(quick)
    bot = weapons.add_player("Bot")
    scene.embody(bot.character, stand)
    bot.give(RIFLE.with_part("optic", "Scope")), bot.aim(), me.aim()
    assert magnification() == pytest.approx(1)
    me.set_part("optic", "Scope", weapon=rifle)
    assert magnification() == pytest.approx(4, rel=1e-3)
    me.set_zoom_level()
    assert magnification() == pytest.approx(8, rel=1e-3)
    me.drop(rifle)
    assert magnification() == pytest.approx(1)


def test_outfits_are_mounted_and_leave_with_the_player(attachments, weapons, scene, me, rifle):
    me.wear("Garment.Head", "Cap")
    hat = scene.garment(me.character, "Garment.Head")
    me.wear("Garment.Head", "Helmet")
    attachments.wait_until_loaded()
    assert hat.definition.id == "Helmet"
    weapons.remove_player(me)
    attachments.wait_until_loaded()
    assert not attachments.components() and not attachments.assets.references


def test_a_body_that_the_game_removed_does_no_harm(attachments, weapons, scene, me, body, rifle, caplog):
    me.switch(None)
    body.cleanup()
    body.remove_node()
    play(weapons, 0.5)
    assert me.wear("Garment.Head", "Cap").ok and me.set_part("optic", "Dot", weapon=rifle).ok
    attachments.wait_until_loaded()
    assert not attachments.components() and not caplog.records


def test_visuals_follow_a_reloaded_catalog(attachments, catalog, scene, me, rifle, tmp_path):
    me.set_part("optic", "Dot", weapon=rifle)
    attachments.wait_until_loaded()
    file, optic = tmp_path / "Rifle.toml", scene.view(rifle).component("optic")
    file.write_text(file.read_text().replace('socket = "rail"', 'socket = "side"'))
    catalog.reload()
    attachments.wait_until_loaded()
    assert position(scene.view(rifle).root.transform().invert_compose(optic.transform())) == (-0.2, 0, 0)


def test_a_late_joiner_sees_the_irons_hidden_and_survives_news_about_what_is_loading(
    base, attachments, catalog, stand, caplog
):
    lobby = Lobby(catalog)
    ann = lobby.join(RIFLE.with_part("optic", "Scope"), name="Ann")
    bob, rifle = lobby.dial(name="Bob"), ann.me.character.active
    scene = WeaponScene(attachments, bob.weapons)
    bob.weapons.on_character_added.connect(lambda character: scene.embody(character, stand))
    lobby.settle()
    ann.me.fire(), ann.me.aim(), ann.me.release(ann.me.give(LIT).value), ann.me.set_part("left", "Rail", weapon=rifle)
    lobby.settle()
    attachments.wait_until_loaded()
    assert colored(screenshot(base), 1).any() and not white_pixels(base)

    view = scene.view(bob.weapons.actors[rifle.guid])
    loads = heard(view.on_part_loaded)
    ann.me.set_part("optic", "Dot", weapon=rifle)
    lobby.settle()
    attachments.wait_until_loaded()
    assert loads == [view.component("optic")] and colored(screenshot(base), 0).any() and white_pixels(base)

    ann.me.set_part("optic", "Scope", weapon=rifle), ann.me.fire()
    lobby.settle()
    ann.peer.close()
    lobby.settle()
    attachments.wait_until_loaded()
    assert not attachments.components() and not attachments.assets.references and not caplog.records


def test_build_complete_still_comes_if_the_body_goes_while_the_meshes_load(scene, me):
    actor = me.give(RIFLE).value
    completed = heard(actor.on_build_complete)
    scene.disembody(me.character)
    assert completed == [actor.stats]


def test_a_build_of_rules_alone_needs_no_sockets(attachments, stand):
    gun = WeaponMaster(id="Gun", slots=[{"name": "top", "socket": "rail", "accepts_parts": ["Perk"]}])
    attachments.catalog.add(gun, WeaponPart(id="Perk"))
    view = BuildView(attachments, stand, WeaponBuild("Gun", {"top": "Perk"}))
    attachments.wait_until_loaded()
    assert (view.errors, shown(view)) == ({}, {"": "Gun", "top": "Perk"})


@pytest.mark.parametrize("start", ["loop", "play"])
@pytest.mark.parametrize("frames_before", [0, 1, 5])
def test_an_animation_started_during_a_draw_plays_afterwards(weapons, scene, me, body, rifle, start, frames_before):
    scene.embody(me.character, body, "hand", HOLSTERS, draw_animation="Wave")
    body.loop("Grow")
    me.switch(None)
    play(weapons, frames_before / 30)
    getattr(body, start)("Reach")
    play(weapons, 0.5)
    assert body.get_current_anim() == "Reach" and f": {start}," in str(body.get_anim_control("Reach"))


def test_gear_comes_back_to_a_character_that_outlives_its_level(base, attachments, weapons, scene, me, body, rifle):
    body.reparent_to(level := base.render.attach_new_node("level"))
    me.wear("Garment.Head", "Cap"), me.set_part("optic", "Dot", weapon=rifle)
    attachments.wait_until_loaded()
    before = screenshot(base)
    attachments.destroy_components(under=level)
    body.reparent_to(base.render)
    level.remove_node()
    weapons.update(0)
    attachments.wait_until_loaded()
    assert colored(before, 0).any() and (screenshot(base) == before).all()
    assert scene.garment(me.character, "Garment.Head").definition.id == "Cap"

    attachments.destroy_components(under=body)
    assert me.wear("Garment.Head", "Helmet").ok
    attachments.wait_until_loaded()
    assert scene.garment(me.character, "Garment.Head").definition.id == "Helmet" and scene.view(rifle).loaded


@pytest.mark.parametrize("nested", [False, True])
def test_weapons_lie_on_render_once_the_ground_is_gone(base, attachments, weapons, me, body, rifle, nested):
    level = base.render.attach_new_node("level")
    scene = WeaponScene(attachments, weapons, level.attach_new_node("floor") if nested else level)
    scene.embody(me.character, body, "hand")
    me.drop(pistol := me.give(PISTOL).value, (1, 5, 0))
    attachments.wait_until_loaded()
    assert level.is_ancestor_of(scene.view(pistol).root.node)
    attachments.destroy_components(under=level)
    level.remove_node()
    assert me.drop(rifle, (0, 5, 0)).ok
    weapons.update(0)
    attachments.wait_until_loaded()
    assert [scene.view(actor).root.owner.parent for actor in (rifle, pistol)] == [base.render] * 2
    assert colored(screenshot(base), 2).any()
    scene.destroy()


def test_play_goes_on_quietly_once_the_attachments_are_destroyed(attachments, weapons, scene, me, rifle):
    me.wear("Garment.Head", "Cap")
    attachments.destroy()
    play(weapons, 0.1)
    assert not attachments.components() and me.fire().ok


def test_a_change_does_only_the_work_of_that_change(attachments, weapons, scene, me, rifle, monkeypatch):
    for build in (LIT, RIFLE.with_part("optic", "Scope"), PISTOL):
        me.give(build)
    attachments.wait_until_loaded()
    resolved, placed, assemble_known, place = [], [], resolve.assemble_known, scene._place
    monkeypatch.setattr(resolve, "assemble_known", lambda *args: resolved.append(args[0]) or assemble_known(*args))
    monkeypatch.setattr(scene, "_place", lambda actor: placed.append(actor) or place(actor))
    me.wear("Garment.Head", "Cap")
    assert {build.kind for build in resolved} == {"body"}
    resolved.clear()
    me.set_color("", "Cloth", (1, 0, 0)), me.aim(), me.fire(), me.reload(), me.set_fire_mode()
    play(weapons, 1.5)
    assert not resolved and not placed
    me.switch(None)
    play(weapons, 0.5)
    assert not resolved and set(placed) == {rifle}
    me.set_part("optic", "Dot", weapon=rifle)
    assert set(resolved) == {rifle.build} and set(placed) == {rifle}


def test_two_scenes_both_hold_back_build_complete_and_either_may_go_first(attachments, weapons, scene, me, stand):
    other = WeaponScene(attachments, weapons)
    other.embody(me.character, stand)
    completed = heard(me.give(RIFLE).value.on_build_complete)
    scene.destroy()
    assert not completed
    attachments.wait_until_loaded()
    assert len(completed) == 1
    other.destroy()


def test_a_level_that_the_game_removes_and_forgets_loses_its_gear_within_a_second(
    base, attachments, weapons, me, rifle, tmp_path
):
    level = base.render.attach_new_node("level")
    scene = WeaponScene(attachments, weapons, level.attach_new_node("floor"))
    (body := spawn(attachments, tmp_path / "body.glb")).reparent_to(level)
    scene.embody(me.character, body, "hand", HOLSTERS, draw_animation="Wave")
    body.loop("Grow")
    me.wear("Garment.Head", "Cap"), me.switch(None), me.set_color("", "Cloth", (1, 0, 0))
    loot = weapons.spawn("Dot")
    attachments.wait_until_loaded()
    assert len(attachments.components(within=body)) >= 3
    level.remove_node()
    del level, body
    for _ in range(10):
        time.sleep(0.1)
        base.task_mgr.step()
    assert not attachments.components() and scene.view(rifle) is None
    weapons.update(0)
    assert scene.view(loot).root.owner.parent == base.render
    scene.destroy()
    assert not base.render.find("**/dropped")


def test_a_dropped_weapon_hides_nobodys_meshes(base, attachments, catalog, weapons, scene, me, stand, tmp_path):
    BuildView(attachments, stand, RIFLE)
    glove = WeaponMaster(id="Glove", fragments=[{"type": "hide", "meshes": ["Irons"], "optional": True}])
    catalog.add(glove)
    attachments.wait_until_loaded()
    before = white_pixels(base)
    first, second = weapons.spawn("Glove", (0, -5, 0)), weapons.spawn("Rifle", (0, 3, -0.6))
    attachments.wait_until_loaded()
    assert white_pixels(base) > before > 0 and scene.view(first).root.owner != scene.view(second).root.owner
    assert me.pick_up(first).ok and len(base.render.find_all_matches("dropped")) == 1


def test_a_weapon_made_from_a_hand_prop_goes_where_the_weapon_does(base, attachments, catalog, weapons, scene):
    mesh = catalog["Rifle"].fragments[0].changed(socket="hand", tag="Mesh", children=())
    catalog.add(WeaponMaster(id="Prop", fragments=[mesh]))
    dropped = weapons.spawn("Prop", (2, 3, 1))
    attachments.wait_until_loaded()
    assert scene.view(dropped).root.mesh("Mesh").get_pos(base.render).almost_equal((2, 3, 1), 1e-4)


def test_loot_rests_where_it_lies_with_its_parts_and_goes_when_it_is_taken(base, attachments, weapons, scene, me):
    loot, rounds = weapons.spawn(Item("Rail", {"light": "Torch"}), (1, 4, 0.5)), weapons.spawn("Ammo.Rifle", count=9)
    attachments.wait_until_loaded()
    low, high = scene.view(loot).root.mesh("Mesh").get_tight_bounds(base.render)
    assert shown(scene.view(loot)) == {"": "Rail", "light": "Torch"} and scene.view(rounds) is None
    assert ((low.x + high.x) / 2, low.z) == pytest.approx((1, 0.5), abs=1e-4)
    me.pick_up(loot)
    assert not attachments.components() and not base.render.find("dropped")


def test_an_outfits_nested_parts_and_dyes_are_shown(base, attachments, scene, me):
    me.wear("Garment.Head", "Helmet"), me.wear("Garment.Head/pin", "Torch")
    attachments.wait_until_loaded()
    helmet, torch = (scene.garment(me.character, path) for path in ("garment.head", "Garment.Head/pin"))
    assert torch.parent is helmet and helmet.parent is None and helmet.tag == "Garment.Head"
    me.wear("Garment.Head", None)
    assert not attachments.components() and scene.garment(me.character, "Garment.Head") is None


def test_the_off_hand_shows_its_weapon(attachments, weapons, scene, me, body, rifle):
    scene.embody(me.character, body, "hand", off_hand=Socket("spine", pos=(1, 0, 0)))
    pistol = me.give(PISTOL).value
    assert not scene.view(pistol).visible
    me.switch(pistol, off_hand=True)
    play(weapons, 0.2)
    assert [(scene.view(each).visible, scene.view(each).root.socket) for each in (rifle, pistol)] == [
        (True, "hand"),
        (True, "spine"),
    ]


def test_only_the_chosen_sight_zooms(base, attachments, catalog, weapons, scene, me):
    slots = [{"name": name, "accepts_parts": ["Near", "Far"]} for name in ("top", "side")]
    sights = (
        WeaponPart(id=id, fragments=[{"type": "zoom", "magnification": x}]) for id, x in (("Near", 2), ("Far", 6))
    )
    catalog.add(WeaponMaster(id="Twin", slots=slots, stats={"aim_time": 0}), *sights)
    wide = np.tan(np.radians(base.camLens.get_hfov() / 2))
    me.give(WeaponBuild("Twin", {"top": "Near", "side": "Far"})), play(weapons, 0.5), me.aim()
    for expected in (2, 6, 2):
        attachments.wait_until_loaded()
        base.task_mgr.step()
        assert wide / np.tan(np.radians(base.camLens.get_hfov() / 2)) == pytest.approx(expected, rel=1e-3)
        me.set_sight()
