"""A crowd's people look and move as Actors do, with no Python in a frame and within their memory budget."""

import gc
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import (
    AmbientLight,
    CardMaker,
    CollisionHandlerQueue,
    CollisionNode,
    CollisionRay,
    CollisionTraverser,
    DirectionalLight,
    GeomNode,
    NodePath,
    Shader,
    ShaderAttrib,
)

import attachment_runtime as ar
from game.rules.loadout import random_gear
from tests.support.clock import fixed_clock
from tests.support.offscreen import run_until, screenshot, step

PACK = Path(__file__).parents[2] / "models"
OUTFIT = ar.Outfit("Soldier", {"Garment.Head": "Helmet", "Garment.Top": "FieldJacket"})
VERTEX = """#version 120
uniform mat4 p3d_ModelViewProjectionMatrix, p3d_TransformTable[100];
attribute vec4 p3d_Vertex, p3d_Color, transform_weight, transform_index;
varying vec4 color;
void main() {
    mat4 skin = mat4(0);
    for (int i = 0; i < 4; ++i) skin += p3d_TransformTable[int(transform_index[i])] * transform_weight[i];
    gl_Position = p3d_ModelViewProjectionMatrix * (skin * p3d_Vertex);
    color = p3d_Color;
}"""
FRAGMENT = "#version 120\nvarying vec4 color;\nvoid main() { gl_FragColor = color; }"


@pytest.fixture
def attachments(base):
    subsystem = ar.AttachmentSubsystem(base, ar.Catalog.load(PACK), batching=False, detail=0)
    base.set_background_color(1, 0, 1, 1)
    base.camera.set_pos(0, -3.2, 0.95)
    for light in (AmbientLight("sky"), DirectionalLight("sun")):
        light.color = (0.5, 0.5, 0.5, 1)
        base.render.set_light(base.render.attach_new_node(light))
    with fixed_clock(30):
        yield subsystem
    subsystem.destroy()


@pytest.fixture
def crowd(attachments):
    return ar.Crowd(attachments, attachments.base.render, detail=0)


def covered(picture):
    return (picture != (255, 0, 255)).any(axis=2)


def difference(a, b):
    """The share of the pixels that either picture covers in which they clearly differ."""
    assert covered(a).sum() > 100 and covered(b).sum() > 100
    return (np.abs(a - b).max(axis=2) > 12).sum() / (covered(a) | covered(b)).sum()


def picture_of_actor(attachments, outfit, gun, clip, frame, y=0):
    """Made without any of the crowd's code."""
    actor = Actor(attachments.load_model(PACK / "character/character.glb"))
    actor.reparent_to(attachments.base.render)
    actor.set_pos_hpr(0, y, 0, 140, 0, 0)
    actor.pose(clip, frame)
    ar.BuildView(attachments, actor, outfit)
    ar.BuildView(attachments, actor, gun, "grip").muted = True
    attachments.wait_until_loaded()
    picture = screenshot(attachments.base, 2)
    actor.delete()
    return picture


def picture_of_person(base, crowd, outfit, gun, clip, frame, y=0):
    person = crowd.add(outfit, held=[gun])
    person.set_pos_hpr(0, y, 0, 140, 0, 0)
    person.pose(clip, frame)
    run_until(base, lambda: crowd.loaded)
    picture = screenshot(base)
    person.remove_node()
    return picture


@pytest.mark.parametrize("shaded", [False, True])
def test_a_person_looks_like_an_actor_in_any_gear_and_pose(base, attachments, crowd, shaded, request):
    if shaded:
        request.getfixturevalue("opengl")
        shader = ShaderAttrib.make(Shader.make(Shader.SL_GLSL, VERTEX, FRAGMENT))
        base.render.set_attrib(shader.set_flag(ShaderAttrib.F_hardware_skinning, True))
    random, before = Random(1), None
    for clip, frame in ("walk", 3), ("walk", 15), ("reload_rifle", 12):
        outfit, gun = random_gear(attachments.catalog, random)
        outfit = outfit.with_color("Garment.Top", "*", [random.random() for _ in range(3)])
        theirs = picture_of_actor(attachments, outfit, gun, clip, frame)
        assert difference(picture_of_person(base, crowd, outfit, gun, clip, frame), theirs) < 0.02
        assert before is None or difference(before, theirs) > 0.2
        before = theirs


def test_a_far_person_is_simpler_and_fills_the_same_outline(base, attachments):
    crowd = ar.Crowd(attachments)
    gun = ar.default_build("Carbine", attachments.catalog)
    theirs = covered(picture_of_actor(attachments, OUTFIT, gun, "walk", 3, y=9))
    ours = covered(picture_of_person(base, crowd, OUTFIT, gun, "walk", 3, y=9))
    assert (ours & theirs).sum() / (ours | theirs).sum() > 0.9
    crowd.add(OUTFIT).set_y(200)
    crowd.wait_until_loaded()
    far = crowd.memory
    base.camera.set_y(197)
    run_until(base, lambda: crowd.memory > 3 * far)  # the camera's coming near is enough to have it baked


def test_clips_run_as_an_actors_do_and_promotion_makes_no_jump(base, crowd):
    person = crowd.add(OUTFIT, held=["Carbine"])
    person.set_h(120)
    person.set_color_scale(1, 0.6, 0.6, 1)
    label = person.attach_new_node("label")
    person.set_play_rate(0.7, "walk")
    person.loop("walk")
    crowd.wait_until_loaded()
    first = screenshot(base)
    assert difference(first, screenshot(base, 12)) > 0.1

    def now():
        base.clock.dt = 1e-9
        picture = screenshot(base)
        base.clock.dt = 1 / 30
        return picture

    before, actor = now(), crowd.promote(person)
    assert difference(before, now()) < 0.01 and label.get_parent() == actor
    step(base, 31)
    assert actor.get_current_anim() == "walk" and actor.get_play_rate("walk") == 0.7
    assert (person.get_current_frame() - actor.get_current_frame()) % actor.get_num_frames("walk") <= 1
    actor.set_x(0.3)
    actor.play("reload_rifle")
    step(base, 7)
    before, last = now(), actor.get_num_frames("reload_rifle") - 1
    assert crowd.demote(actor) is person and label.get_parent() == person
    assert difference(before, now()) < 0.01
    crowd.wait_until_loaded()
    assert actor.is_empty() and difference(before, now()) < 0.01 and person.get_current_anim() == "reload_rifle"
    step(base, last + 5)
    assert person.get_current_anim() is None and person.get_current_frame() == last
    before = now()
    assert difference(before, crowd.promote(person) and now()) < 0.01


def test_a_promoted_person_can_be_embodied_and_fight(base, attachments, crowd):
    weapons = ar.WeaponSubsystem(attachments.catalog)
    scene, guard = ar.WeaponScene(attachments, weapons), weapons.add_player("Guard", body="Soldier")
    actor = crowd.promote(person := crowd.add(OUTFIT, held=["Pistol"]), dressed=False)
    guard.set_outfit(person.outfit)
    guard.give(person.held[0])
    scene.embody(guard.character, actor)
    weapons.update(2)
    attachments.wait_until_loaded()
    assert guard.fire().ok and scene.garment(guard.character, "Garment.Head").definition.id == "Helmet"
    crowd.demote(actor)
    crowd.wait_until_loaded()
    assert covered(screenshot(base, 2)).sum() > 1000 and not attachments.components()


def test_new_clothes_replace_the_old_at_once_when_they_are_ready(base, crowd):
    person = crowd.add(OUTFIT)
    person.pose("idle", 0)
    crowd.wait_until_loaded()
    old = screenshot(base)
    person.outfit, person.held = OUTFIT.with_color("Garment.Top", "*", (1, 0, 0)), ["Carbine"]
    while difference(old, new := screenshot(base)) == 0:
        assert not crowd.loaded
    crowd.wait_until_loaded()
    assert difference(old, new) > 0.1 and difference(new, screenshot(base)) == 0


def test_a_ray_picks_the_person_that_it_hits(base, crowd):
    people = [crowd.add(OUTFIT) for _ in range(3)]
    for x, person in enumerate(people):
        person.set_x(2 * x)
    crowd.wait_until_loaded()
    ray = base.render.attach_new_node(CollisionNode("ray"))
    ray.node().add_solid(CollisionRay((0, -5, 1.2), (0, 1, 0)))
    ray.node().from_collide_mask = GeomNode.get_default_collide_mask()
    (traverser := CollisionTraverser()).add_collider(ray, hits := CollisionHandlerQueue())
    for x, expected in (2, [people[1]]), (3, []), (4, [people[2]]):
        ray.set_x(x)
        traverser.traverse(base.render)
        assert list({crowd.person_of(hit) for hit in hits.entries}) == expected


def test_a_person_casts_an_actors_shadow(base, opengl, attachments, crowd):
    sun = base.render.attach_new_node(DirectionalLight("caster"))
    sun.set_pos_hpr(0, -4, 1, 0, 0, 0)
    sun.node().get_lens().set_film_size(3, 3)
    sun.node().get_lens().set_near_far(1, 10)
    sun.node().set_shadow_caster(True, 256, 256)
    base.render.set_light_off()
    base.render.set_light(sun)
    fragment = """#version 120
        uniform struct { sampler2DShadow shadowMap; mat4 shadowViewMatrix; } p3d_LightSource[1];
        varying vec4 at;
        void main() { gl_FragColor = vec4(1, 0, 1, 1) * shadow2DProj(p3d_LightSource[0].shadowMap,
            p3d_LightSource[0].shadowViewMatrix * at).r; }"""
    vertex = """#version 120
        varying vec4 at;
        void main() { at = gl_ModelViewMatrix * gl_Vertex; gl_Position = ftransform(); }"""
    (card := CardMaker("wall")).set_frame(-1.4, 1.4, -0.4, 2.4)
    wall = base.render.attach_new_node(card.generate())
    wall.set_y(2)
    wall.set_shader(Shader.make(Shader.SL_GLSL, vertex, fragment))
    base.camLens.set_near(4.5)  # so that only the wall is seen
    gun = ar.default_build("Carbine", attachments.catalog)
    theirs = picture_of_actor(attachments, OUTFIT, gun, "walk", 3)
    assert 0.02 < covered(theirs).mean() < 0.4
    assert difference(picture_of_person(base, crowd, OUTFIT, gun, "walk", 3), theirs) < 0.02
    base.render.clear_light()
    sun.node().set_shadow_caster(False)


def test_no_python_runs_for_a_person_in_a_frame(base, attachments):
    crowd = ar.Crowd(attachments)
    for number in range(60):
        crowd.add(OUTFIT).set_pos(number % 3 - 1, number, 0)
    run_until(base, lambda: crowd.loaded)
    step(base, 3)
    calls = []
    sys.setprofile(lambda frame, event, _: calls.append(frame.f_code) if event == "call" else None)
    base.graphics_engine.render_frame()
    sys.setprofile(None)
    assert crowd.loaded and not calls


@pytest.mark.parametrize("budget", [1.5, 12])
def test_the_budget_holds_when_all_differ_and_play_ten_clips(base, attachments, budget):
    crowd, random = ar.Crowd(attachments, budget=budget), Random(2)
    people = [crowd.add(outfit, [gun]) for outfit, gun in (random_gear(attachments.catalog, random) for _ in range(6))]
    clips = sorted(crowd.promote(people[0]).get_anim_names())[:10]
    people.pop(0).remove_node()
    assert len(clips) == 10
    for turn in range(10):
        for number, person in enumerate(people):
            person.set_pos(number * 0.5 - 1, number, 0)
            person.loop(clips[(turn + number) % 10])
        crowd.wait_until_loaded()
        assert 0 < crowd.memory <= budget
    for person in people:
        person.hide()
    for person in people:
        person.show()
        assert covered(screenshot(base)).sum() > 300
        person.remove_node()
    crowd.wait_until_loaded()
    assert crowd.memory == 0


@pytest.mark.parametrize("covers", [False, True])
def test_dyes_share_their_vertices(attachments, crowd, covers):
    jacket = attachments.catalog["FieldJacket"]
    meshes = tuple(each.changed(covers=covers) for each in jacket.fragments if each.type_name == "skeletal_mesh")
    others = (each for each in attachments.catalog if each is not jacket)
    attachments.catalog = ar.Catalog([*others, jacket.model_copy(update={"fragments": meshes})])
    crowd.add(OUTFIT.with_color("Garment.Top", "*", (1, 0, 0)))
    crowd.wait_until_loaded()
    one = crowd.memory
    gc.collect()
    crowd.add(OUTFIT.with_color("Garment.Top", "*", (0, 1, 0)))
    crowd.wait_until_loaded()
    assert one < crowd.memory < 1.3 * one


def test_mistakes_are_refused_and_change_nothing(attachments, crowd):
    person = crowd.add("Soldier")
    for mistake, message in [
        (lambda: person.loop("wlak"), 'no animation "wlak".*walk'),
        (lambda: crowd.add("Carbine"), "not a body"),
        (lambda: crowd.add("Nobody"), "Nobody"),
        (lambda: crowd.add(OUTFIT, held="Pistol"), "a list"),
        (lambda: crowd.add(OUTFIT, held=["Pistol"] * 3), "can hold 2"),
        (lambda: crowd.add(OUTFIT, held=["Helmet"]), 'Helmet is a part.*slot.*kind = "weapon"'),
        (lambda: crowd.add(OUTFIT, held=["Pistl"]), "Pistl.*Pistol"),
        (lambda: crowd.add(OUTFIT, held=[OUTFIT]), "is a body"),
        (lambda: crowd.demote(person), "not an Actor"),
        (lambda: crowd.promote(NodePath("stranger")), "nobody"),
    ]:
        with pytest.raises(ar.AttachmentError, match=message):
            mistake()
    assert crowd.people == [person] and person.get_current_anim() == "idle"
    person.removeNode()
    with pytest.raises(ar.AttachmentError, match="removed"):
        person.loop("walk")
    assert crowd.loaded and not crowd.people


@pytest.mark.parametrize("embodied", [False, True])
def test_a_node_put_under_the_actor_comes_back_with_the_person(base, attachments, crowd, embodied):
    person = crowd.add(OUTFIT, held=["Carbine"])
    actor = crowd.promote(person, dressed=not embodied)
    if embodied:
        weapons = ar.WeaponSubsystem(attachments.catalog)
        (guard := weapons.add_player("Guard", body="Soldier")).give("Carbine")
        ar.WeaponScene(attachments, weapons).embody(guard.character, actor)
        attachments.wait_until_loaded()
    actor.attach_new_node("health bar")
    step(base, 3)
    crowd.demote(actor)
    crowd.wait_until_loaded()
    assert [child.name for child in person.children] == ["figure", "health bar"]


def test_an_actors_other_calls_work_on_a_person(base, crowd):
    person = crowd.add(OUTFIT)
    assert {"idle", "walk"} < set(person.getAnimNames())
    person.setPlayRate(2, "walk")
    person.pingpong("walk", fromFrame=2, toFrame=8)
    frames = {step(base, 1) or person.getCurrentFrame() for _ in range(30)}
    assert len(frames) > 2 and frames <= set(range(2, 9))
    person.stop("idle")
    assert person.getCurrentAnim() == "walk" and person.getNumFrames("walk") > 8
    person.stop("walk")
    assert person.getCurrentAnim() is None


def test_a_person_has_their_looks_morph_weights(base, attachments, crowd):
    gun, stout = ar.default_build("Pistol", attachments.catalog), OUTFIT.with_morph("", "Girth", 1)
    theirs = picture_of_actor(attachments, stout, gun, "walk", 3)
    assert difference(picture_of_person(base, crowd, OUTFIT, gun, "walk", 3), theirs) > 0.05
    assert difference(picture_of_person(base, crowd, stout, gun, "walk", 3), theirs) < 0.02
