"""Whatever can be destroyed is made and destroyed fifty times, and nothing of it is left."""

import gc
import runpy
import weakref
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
from direct.actor.Actor import Actor
from panda3d.core import CardMaker, load_prc_file_data, unload_prc_file

import attachment_runtime as ar
from attachment_runtime import net
from attachment_runtime.content.fragment import fragment_types
from attachment_runtime.studio.icons import Icons
from attachment_runtime.studio.stage import Stage
from attachment_runtime.studio.viewport import Viewport
from attachment_runtime.studio.widgets import Button, Canvas, Label, Rect
from tests.gunsmith.player import PACK
from tests.support.census import census, collect
from tests.support.clock import fixed_clock
from tests.support.gear import define, settle
from tests.support.multiplayer import Lobby
from tests.support.offscreen import run_until, screenshot, step

ROUNDS = 50
CASES, COVERED = {}, set()
OUTFIT = ar.Outfit("Soldier", {"Garment.Head": "Helmet", "Garment.Top": "FieldJacket"})


def case(*classes):
    """A case makes things of these classes, uses them, ends them, and returns those that must now be freed."""

    def register(function):
        CASES[function.__name__] = function
        COVERED.update(classes)
        return function

    return register


def show(game, frames=2):
    game.attachments.wait_until_loaded()
    for _ in range(frames):
        game.weapons.update(0.1)
        step(game.base)


def spawn(game):
    actor = Actor(game.body)
    actor.reparent_to(game.base.render)
    return actor


def arm(game, weapons=None, scene=None):
    player, actor = (weapons or game.weapons).add_player("Bo"), spawn(game)
    player.set_outfit(OUTFIT)
    player.give(game.pistol)
    (scene or game.scene).embody(player.character, actor, "grip")
    return player, actor


@case("WeaponNetComponent", "WeaponActor")
def armed_player(game):
    player, actor = arm(game)
    show(game, 4)
    assert player.fire().ok and player.reload().ok
    made = player, player.character, player.character.active, game.scene.view(player.character.active), actor
    game.weapons.remove_player(player)
    actor.delete()
    return made


@case()
def armed_player_whose_actor_goes_first(game):
    player, actor = arm(game)
    show(game, 4)
    actor.delete()
    show(game, 1)
    game.weapons.remove_player(player)
    return player, actor


@case()
def player_whose_actor_the_scene_made(game):
    player = game.weapons.add_player("Bo", body="Soldier")
    actor = game.scene.embody(player.character)
    player.give("Pistol")
    show(game, 4)
    game.weapons.remove_player(player)
    return player, actor


@case("Gear")
def whole_gear(game):
    gear = ar.Gear(game.base, PACK)
    player = gear.weapons.add_player("Bo")
    actor = gear.scene.embody(player.character)
    player.give("Pistol")
    gear.attachments.wait_until_loaded()
    step(game.base, 2)
    gear.destroy()
    return gear, gear.catalog, gear.attachments, gear.weapons, gear.scene, player, actor


@case()
def dropped_gear(game):
    things = game.weapons.spawn(game.pistol, (0, 0, 1)), game.weapons.spawn("Helmet", (0.5, 0, 1))
    show(game)
    views = [game.scene.view(thing) for thing in things]
    for thing in things:
        game.weapons.despawn(thing)
    return *things, *views


@case("Crowd")
def crowd(game):
    crowd = ar.Crowd(game.attachments)
    people = [crowd.add(OUTFIT, held=[game.pistol]) for _ in range(2)]
    for person in people:
        person.set_y(100)
        person.loop("walk")
    crowd.wait_until_loaded()
    crowd.demote(crowd.promote(people[0]))
    actor = crowd.promote(people[1])
    show(game)
    crowd.destroy()
    return crowd, actor, *people


@case("FirstPerson")
def first_person(game):
    view = game.scene.first_person(game.me.character)
    show(game)
    view.enabled = False
    view.enabled = True
    show(game)
    model = view.view(game.me.character.active)
    view.destroy()
    return view, model


@case()
def changes_to_a_player_who_stays(game):
    me, shade = game.me, (1, 0.5, 0.5)
    game.view = getattr(game, "view", None) or game.scene.first_person(me.character)
    weapon = me.give(game.pistol).value
    assert me.switch(weapon).ok and me.wear("Garment.Top", "Hoodie").ok
    assert me.set_color("", "paint", shade, weapon).ok and me.set_color("", "skin", shade).ok
    show(game, 5)
    made = game.scene.view(weapon), game.view.view(weapon)  # the weapon itself goes to a pool
    assert me.release(weapon).ok and me.set_outfit(OUTFIT).ok
    return made


@case()
def hidden_mesh_that_the_game_replaces(game):
    game.hider = getattr(game, "hider", None) or game.attachments.add_component(game.actor)
    mesh = game.actor.attach_new_node(CardMaker("Wig").generate())
    game.hider.swap(define(ar.HideFragment(meshes=["Wig"])))
    show(game, 1)
    assert mesh.is_hidden()
    mesh.remove_node()
    return ()


@case("WeaponScene", "WeaponSubsystem")
def weapon_scene(game):
    weapons = ar.WeaponSubsystem(game.catalog)
    scene = ar.WeaponScene(game.attachments, weapons)
    player, actor = arm(game, weapons, scene)
    weapons.update(1)
    show(game)
    scene.destroy()
    weapons.destroy()
    actor.delete()
    return weapons, scene, player, actor


@case("AttachmentSubsystem", "SceneColors")
def subsystem(game):
    attachments, actor = ar.AttachmentSubsystem(game.base, game.catalog), spawn(game)
    component = attachments.add_component(actor, definition="Helmet")
    attachments.wait_until_loaded()
    step(game.base, 2)
    attachments.destroy()
    actor.delete()
    return attachments, component


@case("AttachmentComponent", "Hold", "OwnerRef", "Preload", "Zoom")
def handles(game):
    attachments, actor = game.attachments, spawn(game)
    preload, tracked = attachments.preload("Cap"), attachments.track(actor)
    component = attachments.add_component(actor, socket="grip", definition="Pistol")
    hold, stop = attachments.hold(actor, "hand_l", component), attachments.add_pose_modifier(actor, id)
    attachments.set_look(actor, ar.Look(colors={"skin": (1, 0, 0)}))
    attachments.zoom.hold(component, 2)
    show(game)
    attachments.zoom.release(component)
    actor.set_y(-50)  # out of view, where a cull callback waits for it
    show(game)
    for end in (preload.release, tracked.release, partial(hold.release, 0), stop, component.destroy, actor.delete):
        end()
    return preload, tracked, component, hold, actor


@case("BuildView")
def build_view(game):
    view = ar.BuildView(game.attachments, game.actor, OUTFIT)
    show(game)
    view.destroy()
    return (view,)


@case()
def gear_that_goes_with_its_owner(game):
    actor = spawn(game)
    views = ar.BuildView(game.attachments, actor, OUTFIT), ar.BuildView(game.attachments, actor, game.pistol, "grip")
    hold = game.attachments.hold(actor, "hand_l", views[1].root)
    game.attachments.add_pose_modifier(actor, lambda pose: None)
    show(game)
    actor.delete()
    return *views, hold, actor


@case("HotReload")
def hot_reload(game):
    reloader = ar.HotReload(game.attachments)
    step(game.base)
    reloader.destroy()
    return (reloader,)


@case("PictureRenderer", "Picture")
def pictures(game):
    renderer = ar.PictureRenderer(game.attachments)
    renderer.render("Pistol", size=(16, 16))
    unfinished = renderer.request("Helmet", size=(16, 16))
    step(game.base)
    renderer.destroy()
    return renderer, unfinished


@case("Icons")
def icons(game):
    icons = Icons(game.attachments, (16, 16))
    run_until(game.base, lambda: icons.get("Pistol"))
    icons.destroy()
    return (icons,)


@case("Canvas", "Viewport")
def widgets(game):
    canvas = Canvas(game.base)
    viewport = Viewport(canvas, Rect(0, 0, 16, 16), Stage(game.attachments))
    button = Button(canvas, canvas.root, Rect(0, 0, 50, 20), canvas.clear)
    label = Label(canvas, canvas.root, (0, 20), 14).set("Text")
    viewport.open()
    viewport.update(0.1)
    step(game.base)
    canvas.destroy()
    return canvas, viewport, button, label


@case("Gunsmith")
def gunsmith(game):
    screen = ar.open_gunsmith(game.attachments, game.me)
    for key in ("arrow_down", "tab"):
        game.base.messenger.send(key)
        show(game, 1)
    screen.close()
    return (screen,)


@case("Authority", "Replica", "Peer")
def replication(game):
    lobby = Lobby(game.catalog, delay=(0, 0))
    remote = lobby.join(game.pistol)
    remote.replica.close()
    remote.peer.close()
    lobby.authority.close()
    remote.weapons.destroy()
    lobby.weapons.destroy()
    return lobby.authority, lobby.weapons, remote.replica, remote.peer, remote.weapons


@case("Server", "Client")
def sockets(game):
    server, weapons = net.host(game.weapons, port=0, address="127.0.0.1"), ar.WeaponSubsystem(game.catalog)
    client = net.connect(weapons, f"127.0.0.1:{server.port}", name="Bo")
    run_until(game.base, lambda: game.weapons.update(0.1) or weapons.update(0.1) or client.player)
    client.close()
    urlsplit.cache_clear()  # each port is new to it
    server.close()
    weapons.destroy()
    return server, client, weapons


def fragment(name, game):
    """On a character that stays, as a game would swap it in and out."""
    definition = define(FRAGMENTS[name](game))
    component = game.attachments.add_component(game.actor, definition=definition)
    game.attachments.wait_until_loaded()
    for event in ("Event.Fire", "Event.Aim", "Event.Attack"):
        component.send(ar.AttachmentEvent(event, values={"Value.Active": 1}))
    show(game)
    made = component, definition, *component.mounts
    assert component.mounts
    component.destroy()
    return made


def part(name, kind, **fields):
    """The first fragment of a kind in one of the demo's definitions."""

    def find(game):
        fragments = list(game.catalog[name].fragments)
        for each in fragments:
            fragments += each.children
        return next(each for each in fragments if isinstance(each, kind)).model_copy(update=fields)

    return find


KEYS = [{"at": 0}, {"at": 1, "pos": (0, 1, 0)}]
MOTION = ar.MotionFragment(event="Event.Fire", keys=KEYS, seconds=60)
FRAGMENTS = {
    "blade": lambda game: ar.BladeFragment(tip=(0, 0, 1)),
    "hide": part("Helmet", ar.HideFragment),
    "laser": lambda game: ar.LaserFragment(),
    "light": lambda game: ar.LightFragment(flash="Event.Fire", flash_time=60),
    "material": part("Woodland", ar.MaterialFragment),
    "motion": part("Pistol", ar.StaticMeshFragment, children=(MOTION,)),
    "reticle": lambda game: ar.ReticleFragment(window=0.03, overlay=True),
    "scope": lambda game: ar.ScopeFragment(pixels=16, magnification=4),
    "skeletal_mesh": part("FieldJacket", ar.SkeletalMeshFragment, covers=True),
    "sound": part("Pistol", ar.SoundFragment, socket=None, event="Event.Fire", loop=True),
    "springs": part("Cape", ar.SkeletalMeshFragment),
    "stat": lambda game: ar.StatFragment(stat="weight", add=1),
    "static_mesh": part("Pistol", ar.StaticMeshFragment, children=()),
    "zoom": lambda game: ar.ZoomFragment(magnification=2),
}
CASES |= {f"{name} fragment": partial(fragment, name) for name in FRAGMENTS}


@pytest.fixture(scope="module", autouse=True)
def quiet_process():
    """What other tests keep would slow the counting, and the buffers that Panda3D keeps for reuse would blur it."""
    gc.collect()
    gc.freeze()
    page = load_prc_file_data("leaks", "released-vbuffer-cache-size 0\nreleased-ibuffer-cache-size 0")
    with fixed_clock(30):
        yield
    unload_prc_file(page)
    gc.unfreeze()


@pytest.fixture
def game(base, attachments):
    """It outlasts the rounds, so that its tables and signals show whatever they keep."""
    attachments.catalog = catalog = ar.Catalog.load(PACK)
    game = SimpleNamespace(base=base, attachments=attachments, catalog=catalog, weapons=ar.WeaponSubsystem(catalog))
    game.scene, game.pistol = ar.WeaponScene(attachments, game.weapons), ar.default_build("Pistol", catalog)
    game.body = attachments.load_model(PACK / "character/character.glb")
    game.me, _ = arm(game)
    game.actor, game.warm = spawn(game), attachments.preload("Cape", "Cap", "Woodland")
    base.camera.set_pos(0, -4, 1)
    show(game, 4)
    return game


@pytest.mark.parametrize("name", CASES)
def test_nothing_is_left(game, name):
    def count_after(rounds):
        made = [weakref.ref(each) for _ in range(rounds) for each in CASES[name](game)]
        show(game, 20)  # removed owners are noticed twice a second
        settle(game.attachments)
        collect()
        screenshot(game.base, 32)  # the graphics card's share goes in the next frame, and loaded colours soon after
        assert not {type(each()).__name__ for each in made if each() is not None}
        made.clear()
        return census(game.base)

    def growth(before, after):
        # References waver by a few, where a table that grows gains one in each round.
        return Counter({key: more for key, more in (after - before).items() if key != "references" or more >= ROUNDS})

    left = growth(count_after(4), counts := count_after(ROUNDS))
    if left:  # a cache fills once, as when a level of detail arrives late, but a leak goes on
        left &= growth(counts, count_after(ROUNDS))
    assert not left, str(left)


def test_models_are_freed_while_others_keep_loading(game):
    def vertices_after(loads):
        for _ in range(loads):
            preload = game.attachments.preload("Carbine")
            show(game, 10)
            preload.release()
        return census(game.base)["panda3d GeomVertexArrayData"]

    assert vertices_after(3) == vertices_after(9)


def test_every_public_object_that_can_be_ended_and_every_fragment_has_a_case():
    public = runpy.run_path(str(Path(__file__).parents[1] / "docs/make_reference.py"))["items"]()
    ended = {item.name for item in public if item.is_class and {"destroy", "close", "release"} & set(item.all_members)}
    assert len(ended) > 15 and ended <= COVERED
    assert set(fragment_types()) == set(FRAGMENTS)
