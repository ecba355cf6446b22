"""Garments that remove the triangles beneath them. Skin is red, the outer garment green, and one between blue."""

import gc
from dataclasses import replace

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import Quat, Vec3

from attachment_runtime import AttachmentDefinition, AttachmentSubsystem, Catalog, HideFragment, Look
from attachment_runtime import SkeletalMeshFragment as Skeletal
from attachment_runtime.assets.worker import Worker
from attachment_runtime.mesh.cutting import Cut, UncutMesh
from tests.support.gear import drawn, garment, mount, settle, spawn, triangles
from tests.support.gltf_builder import BLUE, GREEN, RED
from tests.support.offscreen import colored, run_until, screenshot, step
from tests.support.tailor import limb, surface_of

WHOLE = len(limb().triangles)


def tube(radius, low=0.3, high=1.5):
    """It bends over a longer stretch than the limb, which therefore comes through at the knee."""
    cloth = limb(radius).where(lambda x, y, z: (z > low - 0.01) & (z < high + 0.01))
    return replace(cloth, weights=cloth.blurred(cloth.weights, 40))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("covering")
    surfaces = {"leg": (limb(), RED), "sock": (tube(0.102, 0.15, 1.2), BLUE), "trousers": (tube(0.104), GREEN)}
    surfaces["shorts"] = tube(0.104, 0.9), GREEN
    return {name: surface.write(folder / f"{name}.glb", color) for name, (surface, color) in surfaces.items()}


@pytest.fixture
def leg(base, attachments, files):
    base.camera.set_pos(0, -3, 0.9)
    return spawn(attachments, files["leg"])


@pytest.fixture
def trousers(files):
    return garment("Trousers", files["trousers"], covers=True)


def left(root, name="leg"):
    geoms = root.find(f"**/{name};+s").node().get_geoms()
    return sum(part.get_num_faces() for geom in geoms for part in geom.get_primitives())


def bend(actor, degrees):
    actor.control_joint(None, "modelRoot", "Knee").set_r(degrees)


def warnings(component):
    return [problem.message for each in component.mounts for problem in each.fragment.check(each)]


class Comparison:
    """Pictures of the same views, with a garment that covers and with one that does not."""

    def __init__(self, attachments, actor, cloth, bare, views):
        def pictures():
            found = []
            for view in views:
                view()
                settle(attachments)
                found.append(screenshot(attachments.base))
            return np.hstack(found)

        body = actor.find("**/+GeomNode")
        worn = mount(attachments, actor, garment("Plain", cloth, covers=False))
        self.before = pictures()
        # What should show is the garment, both sides of it, and the parts of the body that it does not reach.
        body.hide()
        worn.mesh("Mesh").set_two_sided(True)
        ends = mount(attachments, actor, garment("Bare", bare))
        self.ideal = pictures()
        ends.destroy()
        body.show()
        worn.swap(garment("Covering", cloth, covers=True))
        attachments.wait_until_loaded()
        self.after = pictures()

    def skin(self, image):
        return (colored(image, 0) & ~grown(colored(self.ideal, 0))).sum()

    @property
    def holes(self):
        """Background where the body was. Outlines may move by a pixel with the level of detail."""
        return (~self.after.any(axis=2) & ~grown(~(self.before.any(axis=2) & self.ideal.any(axis=2)))).sum()


def grown(mask):
    return np.any([np.roll(mask, (x, y), (0, 1)) for x in (-1, 0, 1) for y in (-1, 0, 1)], axis=0)


def test_a_tight_suit_on_the_mannequin_shows_no_skin_and_no_hole(attachments, shared, tmp_path):
    def dressed(x, y, z):
        return (abs(x) < 0.64) & (z > 0.25) & (z < 1.58)

    path = shared / "assets/mesh2motion/mannequin.glb"
    body, actor, camera = surface_of(path), spawn(attachments, path), attachments.base.camera
    suit = body.wrapped(0.025).grown(-0.004).where(dressed).write(tmp_path / "suit.glb", GREEN)
    bare = replace(body, triangles=body.triangles[~dressed(*body.points.T)[body.triangles].all(axis=1)])
    actor.set_texture_off(1)
    actor.find("**/+GeomNode").set_color((*RED, 1), 1)
    turns = {"spine_01": 25, "spine_02": 25, "spine_03": 25, "neck_01": 35, "head": 35}
    limbs = {"upperarm": 90, "lowerarm": 100, "hand": 70, "thigh": 90, "calf": 100, "foot": 50}
    turns |= {f"{name}_{side}": degrees for name, degrees in limbs.items() for side in "lr"}
    joints = [(node := actor.control_joint(None, "modelRoot", name), node.get_quat(), turns[name]) for name in turns]

    def pose(number):
        random, turn = np.random.default_rng(number), Quat()
        for node, rest, degrees in joints:
            turn.set_from_axis_angle(degrees, Vec3(*random.normal(size=3)).normalized())
            node.set_quat(turn * rest)
        camera.set_pos(2.8 * np.sin(2.4 * number), 2.8 * np.cos(2.4 * number), 1 + np.sin(number))
        camera.look_at(0, 0, 1)

    views = [lambda number=number: pose(number) for number in range(12)]
    seen = Comparison(attachments, actor, suit, bare.write(tmp_path / "bare.glb", RED), views)
    assert seen.skin(seen.before) > 1000
    assert seen.skin(seen.after) < 0.05 * seen.skin(seen.before)
    assert seen.holes == 0


@pytest.mark.parametrize("cut", ["tight", "loose", "stiff", "slit", "another rig"])
def test_no_look_into_a_cuff_finds_a_hole(base, attachments, leg, tmp_path, cut):
    cloth = tube(0.16 if cut == "loose" else 0.104)
    if cut == "stiff":  # the shin swings out of it, as out of a skirt
        cloth = replace(tube(0.13), weights=np.tile([1.0, 0], (len(cloth.points), 1)))
    elif cut == "slit":
        cloth.triangles = cloth.triangles[np.ptp(cloth.triangles % 24, axis=1) == 1]
        cloth.points[::24, 1] -= 0.022
    elif cut == "another rig":
        cloth = replace(
            cloth, points=np.add(cloth.points, (3, 0, 0)), joints={**cloth.joints, "Hip": (None, (3, 0, 0))}
        )

    def look(degrees, *position):
        bend(leg, degrees)
        base.camera.set_pos(*position)
        base.camera.look_at(0, 0, 0.9)

    places = [(0, -3, 0.9), (0.3, -0.6, 0.6), (0.3, -0.3, 2.4), (-0.3, 0.3, -0.6), (-2, 0, 0.2), (0, -12, 0.9)]
    views = [
        lambda view=(degrees, *place): look(*view) for degrees in (0, 40 if cut == "slit" else 100) for place in places
    ]
    bare = limb().where(lambda x, y, z: (z < 0.31) | (z > 1.49) | ((cut == "stiff") & (z > 0.7)))
    files = cloth.write(tmp_path / "cloth.glb", GREEN), bare.write(tmp_path / "bare.glb", RED)
    seen = Comparison(attachments, leg, *files, views)
    assert left(leg) < 0.9 * WHOLE
    assert seen.holes < 10  # straight up a cuff, the limb's very outline may end a pixel early
    if cut in ("tight", "another rig"):
        assert seen.skin(seen.after) < 0.05 * seen.skin(seen.before)


def test_taking_it_off_restores_the_body_and_no_neighbour_is_touched(base, attachments, leg, files, trousers):
    neighbour = spawn(attachments, files["leg"], x=0.5)
    for owner in leg, neighbour:
        attachments.add_component(owner)
    settle(attachments)
    picture, count = screenshot(base), triangles(base)
    worn = mount(attachments, leg, trousers)
    assert left(leg) < WHOLE / 2
    assert left(neighbour) == left(spawn(attachments, files["leg"], y=-10)) == WHOLE
    settle(attachments)
    worn.unload()
    assert (colored(screenshot(base), 0) != colored(picture, 0)).mean() < 0.002  # at once, though not yet batched
    settle(attachments)
    assert left(leg) == WHOLE and triangles(base) == count < 2 * WHOLE
    assert (screenshot(base) == picture).all()


def test_a_swap_waits_for_its_pair_and_shows_no_hole(base, attachments, leg, trousers, tmp_path):
    shorts = garment("Shorts", tube(0.1041, 0.9).write(tmp_path / "new.glb", GREEN), covers=True)
    outline = ~grown(~screenshot(base).any(axis=2))
    worn = mount(attachments, leg, trousers)
    settle(attachments)
    request, states = worn.swap(shorts), set()
    hat = attachments.add_component(spawn(attachments, tmp_path / "new.glb", y=-10), definition="Red")

    def watch():
        states.add((worn.definition.id, left(leg), hat.loading))
        assert screenshot(base).any(axis=2)[outline].all()
        return request.done and not base.task_mgr.hasTaskNamed("attachment-tick")

    while not watch():
        pass
    (_, long), (_, short) = sorted({state[:2] for state in states}, reverse=True)
    assert long < short < WHOLE
    assert ("Trousers", long, False) in states  # waiting held up nobody else


@pytest.mark.parametrize("sock_covers", [True, False])
@pytest.mark.parametrize("order", [1, -1])
def test_the_outer_garment_cuts_the_inner_and_never_the_reverse(attachments, leg, files, trousers, sock_covers, order):
    sock = garment("Sock", files["sock"], covers=sock_covers)
    worn = {each.id: mount(attachments, leg, each) for each in [sock, trousers][::order]}
    assert left(leg, "trousers") == len(tube(1).triangles)
    assert left(leg, "sock") < len(tube(1, 0.15, 1.2).triangles) / 3
    worn["Trousers"].destroy()
    step(attachments.base)
    assert left(leg, "sock") == len(tube(1, 0.15, 1.2).triangles)
    assert (left(leg) < WHOLE) == sock_covers


def test_a_plain_garment_over_one_that_covers_stays_whole(attachments, leg, files):
    mount(attachments, leg, garment("Sock", files["sock"], covers=True))
    mount(attachments, leg, garment("Trousers", files["trousers"]))
    assert left(leg, "trousers") == len(tube(1).triangles)


def test_a_body_that_is_a_garment_or_a_fragment_is_cut(base, attachments, files, trousers):
    skeleton = spawn(attachments, files["sock"])
    mount(attachments, skeleton, trousers)
    mount(attachments, skeleton, garment("Leg", files["leg"]))
    holder = base.render.attach_new_node("holder")
    mount(
        attachments,
        mount(attachments, holder, AttachmentDefinition(fragments=[Skeletal(model=files["leg"])])),
        trousers,
    )
    assert left(skeleton) == left(holder) < WHOLE / 2


def test_an_actor_that_the_game_loaded_itself_is_cut(base, attachments, files, trousers, tmp_path):
    attachments.load_model(files["leg"]).write_bam_file(path := tmp_path / "leg.bam")
    actor = Actor(base.loader.load_model(path, noCache=True))
    worn = mount(attachments, actor, trousers)
    assert left(actor) < WHOLE / 2
    worn.unload()
    step(base)
    assert left(actor) == WHOLE


def test_each_of_an_actors_own_levels_is_cut(base, attachments, files, trousers):
    actor = Actor()
    actor.setLODNode()
    for name, far, near in ("10", 10, 0), ("5", 100, 10):
        actor.addLOD(name, far, near)
        actor.loadModel(attachments.load_model(files["leg"]), lodName=name)
    mount(attachments, actor, trousers)
    assert left(actor.getLOD("10")) == left(actor.getLOD("5")) < WHOLE / 2


@pytest.mark.parametrize("way", ["visible", "node", "hide", "material", "see-through"])
def test_what_cannot_be_seen_covers_nothing(base, attachments, leg, trousers, way):
    worn, other = mount(attachments, leg, trousers), attachments.add_component(leg)
    settle(attachments)
    cut = left(leg)
    for hidden in True, False:
        if way == "visible":
            worn.visible = not hidden
        elif way == "node":
            worn.node.hide() if hidden else worn.node.show()
        elif way == "see-through":
            worn.set_look(Look(colors={"trousers": (0, 0, 1, 0.5 if hidden else 1)}))
        else:
            hide = HideFragment(meshes=["trousers" if way == "hide" else "material:trousers"])
            other.swap(AttachmentDefinition(fragments=[hide]) if hidden else None)
            attachments.wait_until_loaded()
        step(base)
        assert left(leg) == (WHOLE if hidden else cut)


@pytest.mark.parametrize("found_by", ["mesh", "node", "its child", "a search"])
@pytest.mark.parametrize("way", ["hide", "stash", "detach", "fade"])
def test_the_skin_follows_what_the_game_does_to_a_garments_nodes(base, attachments, leg, trousers, found_by, way):
    worn = mount(attachments, leg, trousers)
    settle(attachments)
    cut = left(leg)
    node = leg.find("**/trousers") if found_by == "a search" else worn.mesh("Mesh")
    node = node.find("**/trousers") if found_by == "its child" else worn.node if found_by == "node" else node
    parent = node.get_parent()
    away, back = {
        "hide": (node.hide, node.show),
        "stash": (node.stash, node.unstash),
        "detach": (node.detach_node, lambda: node.reparent_to(parent)),
        "fade": (lambda: node.set_transparency(True), node.clear_transparency),
    }[way]
    for _ in range(2):
        away()
        step(base)
        assert left(leg) == WHOLE
        back()
        step(base)
        assert left(leg) == cut


def test_a_hidden_garment_in_a_crowd_bares_its_own_wearer_in_that_frame(base, attachments, files, trousers):
    base.camera.set_pos(0, -3, 0.9)
    crowd = [spawn(attachments, files["leg"], x=50 * x) for x in range(40)]
    worn = [mount(attachments, each, trousers) for each in crowd]
    settle(attachments)
    for _ in range(3):
        worn[0].mesh("Mesh").show()
        settle(attachments)
        ends = colored(screenshot(base), 0).sum()
        worn[0].mesh("Mesh").hide()
        assert colored(screenshot(base), 0).sum() > 2 * ends
    crowd[1].find("**/trousers").hide()
    step(base)
    assert [left(each) == WHOLE for each in crowd] == [True, True] + [False] * 38


def test_a_dye_reaches_a_cut_body_and_outlasts_the_garment(base, attachments, leg, trousers):
    worn = mount(attachments, leg, trousers)
    attachments.set_look(leg, Look(colors={"leg": BLUE}))
    settle(attachments)
    ends = colored(screenshot(base), 2).sum()
    worn.unload()
    assert colored(screenshot(base), 2).sum() > 2 * ends > 200


def test_a_pair_is_worked_out_once(base, attachments, files, trousers, tmp_path, monkeypatch):
    orders, convert = [], Worker.convert
    monkeypatch.setattr(Worker, "convert", lambda self, order: orders.append(order.kind) or convert(self, order))
    base.camera.set_pos(0, -8, 0.9)
    for game in range(2):
        subsystem = AttachmentSubsystem(base, Catalog(), cache_folder=tmp_path)
        crowd = [spawn(subsystem, files["leg"], x=x / 4) for x in range(4)]
        bend(crowd[0], 37 * game)
        crowd[0].update(force=True)
        requests = [subsystem.add_component(actor).swap(trousers) for actor in crowd]
        run_until(base, lambda requests=requests: all(request.done for request in requests))
        assert {left(actor) for actor in crowd} == {left(crowd[0])} != {WHOLE}
        settle(subsystem)
        assert len({geom.get_primitive(0).get_modified().seq for geom in drawn(base)}) == 1  # they share one batch
        subsystem.destroy()
        for actor in crowd:
            actor.detach_node()
    assert orders.count("cover") == 1


def test_nothing_of_a_mesh_is_kept_once_the_garment_is_off(attachments, leg, trousers):
    worn = mount(attachments, leg, trousers)
    for definition in None, trousers, None:
        worn.swap(definition)
        settle(attachments)
    gc.collect()
    assert not any(type(each) in (UncutMesh, Cut) for each in gc.get_objects())


def test_a_pair_that_fails_leaves_the_body_whole(attachments, leg, tmp_path, monkeypatch, caplog):
    file = tube(0.1042).write(tmp_path / "new.glb", GREEN)
    worn = mount(attachments, leg, garment("Plain", file))
    settle(attachments)
    monkeypatch.setattr(Worker, "convert", lambda self, order: 1 / 0)
    worn.swap(garment("Covering", file, covers=True))
    run_until(attachments.base, lambda: not worn.loading)
    assert worn.definition.id == "Covering" and left(leg) == WHOLE
    assert 'new.glb removes nothing from "leg"' in caplog.text and warnings(worn)[0] in caplog.text


def test_check_says_what_still_shows(attachments, leg, trousers, tmp_path):
    def faults(name, cloth, color=GREEN):
        worn.swap(garment(name, cloth.write(tmp_path / f"{name}.glb", color), covers=True))
        attachments.wait_until_loaded()
        return " ".join(warnings(worn))

    worn, cloth = mount(attachments, leg, trousers), tube(0.104)
    assert warnings(worn) == []
    pinched = cloth.grown(-0.06 * (abs(cloth.points[:, 2] - 1.3) < 0.1))
    assert '"leg" still pokes through pinched.glb at "Knee"' in faults("pinched", pinched)
    stiff = replace(cloth, weights=np.tile([1.0, 0], (len(cloth.points), 1)))
    assert '"leg" stays under stiff.glb at "Knee"' in faults("stiff", stiff)
    assert "lace.glb covers nothing" in faults("lace", cloth, (*GREEN, 0.5))
    assert left(leg) == WHOLE


def test_only_a_garment_covers(files):
    with pytest.raises(ValueError, match="add leader_pose = true"):
        Skeletal(model=files["leg"], covers=True)
