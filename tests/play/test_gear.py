"""The short way in: `Gear`, and `embody` with no node."""

import shutil

import pytest
from direct.actor.Actor import Actor

from attachment_runtime import AttachmentError, Gear, Outfit
from attachment_runtime.net import connect, host
from tests.gunsmith.player import PACK
from tests.support.offscreen import colored, run_until, screenshot, step

MESH = '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "character.glb"\n'
BODIES = {
    "Plain.toml": f'kind = "body"\n{MESH}',
    "Giant.toml": f'kind = "body"\n{MESH}scale = 2\nchildren = [{{ type = "material", color = [1, 0, 0] }}]',
    "Ghost.toml": 'kind = "body"\nslots = [{ name = "top", accepts = ["Garment.Top"], default = "Suit" }]',
    "Suit.toml": f'tags = ["Garment.Top"]\n{MESH}leader_pose = true',
    "Nobody.toml": 'kind = "body"',
    "Waiter.toml": f'kind = "body"\nhand = "tray"\nsockets.tray = {{ pos = [0, 1, 2] }}\n{MESH}',
    "Typo.toml": f'kind = "body"\nhand = "gripp"\n{MESH}',
    "Clumsy.toml": f'kind = "body"\nactions.draw = "draw_rifel"\n{MESH}',
}


@pytest.fixture
def start(base, write_pack):
    bodies, made = write_pack(BODIES), []
    shutil.copy(PACK / "character/character.glb", bodies)
    base.camera.set_pos(0, -8, 1)
    yield lambda: made.append(Gear(base, PACK, bodies)) or made[-1]
    for gear in made:
        gear.destroy()


@pytest.fixture
def gear(start):
    return start()


def settle(gear):
    gear.weapons.update(1)
    gear.attachments.wait_until_loaded()
    step(gear.attachments.base)


def is_on(gear, weapon, actor, socket):
    place = gear.attachments.socket_transform(actor, socket).get_pos()
    return gear.scene.view(weapon).root.node.get_pos(actor.get_top()).almost_equal(place, 1e-3)


def test_frames_alone_draw_and_fire_a_weapon_until_destroy(base, gear):
    me = gear.weapons.add_player(body="Soldier")
    actor = gear.scene.embody(me.character)
    assert isinstance(actor, Actor) and actor.get_parent() == base.render and actor.get_current_anim() == "idle"
    rifle = me.give("Carbine").value
    me.pull_trigger()
    run_until(base, lambda: rifle.gameplay.magazine < rifle.gameplay.capacity)
    gear.destroy()
    time = gear.weapons.time
    step(base, 2)
    assert actor.is_empty() and not gear.weapons.players and gear.weapons.time == time


@pytest.mark.parametrize("own_actor", [False, True])
def test_hands_holsters_and_clips_come_from_the_body(base, gear, own_actor):
    me = gear.weapons.add_player(body="Soldier")
    node = Actor(gear.attachments.load_model(PACK / "character/character.glb")) if own_actor else None
    actor = gear.scene.embody(me.character, node)
    actor.reparent_to(base.render)
    actor.pose("idle", 0)
    rifle, pistol = me.give("Carbine").value, me.give("Pistol").value
    settle(gear)
    assert is_on(gear, rifle, actor, "grip") and is_on(gear, pistol, actor, "holster_hip_r")
    assert me.fire().ok and me.reload().ok
    gear.weapons.update(rifle.stats["reload_time"] / 2)
    assert actor.get_current_frame("reload_rifle") == pytest.approx(actor.get_num_frames("reload_rifle") / 2, abs=2)
    gear.weapons.remove_player(me)
    assert actor.is_empty() != own_actor


@pytest.mark.parametrize("body", ["Plain", "Ghost"])
def test_a_humanoid_needs_no_hand_written(gear, body):
    me = gear.weapons.add_player(body=body)
    actor, pistol = gear.scene.embody(me.character), me.give("Pistol").value
    settle(gear)
    assert is_on(gear, pistol, actor, "role:right_hand")


def test_a_body_of_garments_alone_shows_them(base, gear):
    me = gear.weapons.add_player(body="Ghost")
    gear.scene.embody(me.character)
    settle(gear)
    assert screenshot(base).any()
    me.wear("top", None)
    settle(gear)
    assert not screenshot(base).any()


def test_a_hand_may_be_a_written_socket_and_the_actor_outlasts_another_embody(base, gear):
    me = gear.weapons.add_player(body="Waiter")
    actor, pistol = gear.scene.embody(me.character), me.give("Pistol").value
    settle(gear)
    assert gear.scene.view(pistol).root.node.get_pos(actor).almost_equal((0, 1, 2))
    assert gear.scene.embody(me.character, actor, "grip") is actor
    settle(gear)
    assert is_on(gear, pistol, actor, "grip")
    gear.scene.disembody(me.character)
    assert actor.is_empty()


@pytest.mark.parametrize("end", [Actor.cleanup, Actor.delete, Actor.remove_node])
def test_the_game_may_end_the_actor_first(gear, end):
    me = gear.weapons.add_player(body="Soldier")
    me.give("Pistol")
    actor = gear.scene.embody(me.character)
    settle(gear)
    end(actor)
    assert me.set_outfit(Outfit("Giant")).ok
    run_until(gear.attachments.base, lambda: not gear.attachments.assets.references)
    gear.weapons.remove_player(me)


def test_the_same_actor_follows_a_change_of_body(base, gear):
    me = gear.weapons.add_player(body="Soldier")
    actor, rifle = gear.scene.embody(me.character), me.give("Carbine").value
    rider = actor.attach_new_node("name tag")
    me.wear("Garment.Top", "Hoodie")
    settle(gear)
    height = gear.attachments.socket_transform(actor, "head").get_pos().z
    assert me.set_outfit(Outfit("Giant")).ok
    settle(gear)
    assert gear.attachments.socket_transform(actor, "head").get_pos().z == pytest.approx(2 * height, rel=0.05)
    assert is_on(gear, rifle, actor, "role:right_hand") and rider.get_parent() == actor
    assert len(actor.find_all_matches("**/+Character")) == 1 and colored(screenshot(base), 0).sum() > 500
    actor.loop("walk")
    assert actor.get_current_anim() == "walk"


def test_a_faulty_body_is_reported_and_the_former_can_come_back(gear, caplog):
    me = gear.weapons.add_player(body="Giant")
    actor, pistol = gear.scene.embody(me.character), me.give("Pistol").value
    settle(gear)
    height = gear.attachments.socket_transform(actor, "head").get_pos().z
    assert me.set_outfit(Outfit("Typo")).ok and "gripp" in caplog.text
    caplog.clear()
    assert me.set_outfit(Outfit("Giant")).ok
    settle(gear)
    assert actor.get_tight_bounds()[1].z > height and is_on(gear, pistol, actor, "role:right_hand")


@pytest.mark.parametrize("enabled", [True, False])
def test_first_person_goes_on_after_a_change_of_body(base, gear, enabled):
    me = gear.weapons.add_player(body="Soldier")
    actor, rifle = gear.scene.embody(me.character), me.give("Carbine").value
    actor.set_y(-20)  # behind the camera
    view = gear.scene.first_person(me.character)
    settle(gear)
    view.enabled = enabled
    assert me.set_outfit(Outfit("Giant")).ok and view.enabled == enabled
    view.enabled = True
    settle(gear)
    step(base, 8)
    assert view.locate("muzzle") and gear.scene.view(rifle).muted
    assert colored(screenshot(base), 0).sum() > 100  # the Giant's red arms
    gear.scene.disembody(me.character)
    assert not view.enabled


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("Soldir", 'no body "Soldir". Did you mean "Soldier"'),
        ("Carbine", 'no body "Carbine"'),
        ("Nobody", "no skeletal_mesh"),
        ("Typo", 'Typo.toml.*"gripp".*Did you mean "grip"'),
        ("Clumsy", 'Clumsy.toml.*Did you mean "draw_rifle"'),
    ],
)
def test_an_error_names_its_cause_and_leaves_nothing(base, gear, body, error):
    with pytest.raises(AttachmentError, match=error):
        gear.scene.embody(gear.weapons.add_player(body=body).character)
    assert list(base.render.children) == [base.camera] and not gear.attachments.assets.references


def test_a_client_shows_the_bodies_that_the_host_chose(base, start):
    here, there, actors = start(), start(), {}
    server = host(here.weapons, port=0)
    server.on_joined.connect(lambda player: player.set_outfit(Outfit("Giant")))
    here.weapons.add_player("Ann", body="Plain")
    there.weapons.on_character_added.connect(lambda each: actors.update({each.name: there.scene.embody(each)}))
    connect(there.weapons, f"127.0.0.1:{server.port}", name="Bo")

    def height(name):
        return there.attachments.socket_transform(actors[name], "head").get_pos().z

    run_until(base, lambda: len(actors) == 2 and height("Bo") > 1.9 * height("Ann"))
    here.destroy()
    run_until(base, lambda: all(actor.is_empty() for actor in actors.values()))
