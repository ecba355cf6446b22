import math
import wave

import pytest
from panda3d.core import AmbientLight, AudioSound, ClockObject, ColorScaleAttrib, LightAttrib

from attachment_runtime import (
    AttachmentEvent,
    Catalog,
    HideFragment,
    LaserFragment,
    LightFragment,
    MaterialFragment,
    ReticleFragment,
    SkeletalMeshFragment,
    SoundFragment,
    StatFragment,
    StaticMeshFragment,
    ZoomFragment,
)
from attachment_runtime.content import StatDeclaration
from tests.support.gear import JOINTS, define, failure, is_lit, mount, outline, static
from tests.support.gltf_builder import GREEN, RED, Gltf, png
from tests.support.gltf_oracle import distance, drawn_vertices
from tests.support.offscreen import centre, colored, project, screenshot, step


def aim(attachments, **values):
    attachments.broadcast(AttachmentEvent("Event.Aim", values={f"Value.{key}": n for key, n in values.items()}))


@pytest.fixture
def tenths():
    """Each frame lasts a tenth of a second."""
    clock = ClockObject.get_global_clock()
    clock.mode = ClockObject.M_non_real_time
    clock.dt = 0.1
    yield
    latest = clock.frame_time
    clock.mode = ClockObject.M_normal
    clock.set_real_time(latest)  # joints stand still while time is behind their last update


@pytest.fixture
def white(tmp_path):
    return Gltf().box("Block", 0.5).node("top", pos=(0, 0, 0.6)).write(tmp_path / "white.glb")


@pytest.mark.parametrize("pipeline", ["fixed function", "simplepbr"])
@pytest.mark.parametrize("key", ["color", "texture"])
def test_a_material_changes_its_parents_mesh_alone(base, attachments, owner, white, tmp_path, key, pipeline, shading):
    shading(pipeline)
    (tmp_path / "red.png").write_bytes(png(RED))
    material = MaterialFragment(**{key: RED if key == "color" else tmp_path / "red.png"})
    mount(attachments, owner, static("A", white, children=[StaticMeshFragment(model=white, socket="top"), material]))
    mount(attachments, owner, static("B", white), pos=(1, 0, 0))
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, owner.get_pos()), abs=1)


def test_paints_on_the_owner_come_off_in_any_order(attachments, actor):
    actor.find("**/Body").set_color_scale(1, 1, 0.5, 1)
    before = outline(actor)
    first, second = (mount(attachments, actor, define(MaterialFragment(color=(0.5, g, 1)))) for g in (0.5, 0.25))
    first.destroy()
    attachments.wait_until_loaded()
    scale = actor.find("**/Body").node().get_geom_state(0).get_attrib(ColorScaleAttrib).scale
    assert tuple(scale) == pytest.approx(attachments.assets.colors.from_linear((0.5, 0.25, 1)), abs=0.002)
    second.destroy()
    attachments.wait_until_loaded()
    assert outline(actor) == before


def test_hair_stays_hidden_until_the_last_hat_goes(base, attachments, actor):
    hats = [mount(attachments, actor, define(HideFragment(meshes=[name]))) for name in ("Hair", "hair")]
    for hat in hats:
        assert not colored(screenshot(base), 2).any()
        hat.unload()
    assert colored(screenshot(base), 2).any()


def test_hiding_respects_the_game_and_is_rolled_back(attachments, actor, models):
    actor.find("**/Body").hide()
    before = outline(actor)
    hat = mount(attachments, actor, define(HideFragment(meshes=["Body", "Hair"])))
    assert 'no mesh "Hare". Did you mean "Hair"?' in failure(attachments, hat, define(HideFragment(meshes=["Hare"])))
    assert actor.find("**/Hair").is_hidden()
    hat.unload()
    attachments.wait_until_loaded()
    lost = StaticMeshFragment(model=models / "red.glb", socket="tail")
    failure(attachments, hat, define(HideFragment(meshes=["Hair"]), lost))
    hat.destroy()
    attachments.wait_until_loaded()
    assert outline(actor) == before


def test_hiding_reaches_later_attachments_but_not_another_weapon(attachments, actor):
    mount(attachments, actor, define(HideFragment(meshes=["Sleeve"], optional=True)))
    assert mount(attachments, actor, "Jacket").mesh("Mesh").find("**/Sleeve").is_hidden()
    rifles = [mount(attachments, actor, "Rifle", socket=socket) for socket in ("hand", "spine")]
    mount(attachments, rifles[0], define(HideFragment(meshes=["Irons"])), socket="rail")
    rifles[0].swap("Rifle")
    attachments.wait_until_loaded()
    assert [rifle.mesh("Mesh").find("**/Irons").is_hidden() for rifle in rifles] == [True, False]


def test_hiding_follows_meshes_that_the_game_adds_or_replaces(attachments, actor):
    hat = define(HideFragment(meshes=["Hair"]))
    mount(attachments, actor, hat)
    hair = actor.find("**/Hair")
    wig = hair.copy_to(hair.parent)
    wig.show()
    hair.remove_node()
    rifle = mount(attachments, actor, "Rifle", socket="hand")
    assert wig.is_hidden()
    beard, plume = (wig.copy_to(parent) for parent in (wig.parent, rifle.mesh("Mesh")))
    beard.show()
    plume.show()
    mount(attachments, actor, hat)
    assert beard.is_hidden() and plume.is_hidden()


def test_a_part_put_on_a_hidden_mesh_is_shown_without_it(base, attachments, actor):
    def shown():
        attachments.wait_until_loaded()
        return [colored(screenshot(base), channel).any() for channel in (1, 2)]

    hat = mount(attachments, actor, define(HideFragment(meshes=["Hair"])))
    pin = mount(attachments, actor, "Green", socket="Hair", pos=(0.5, 0, 2))
    assert shown() == [True, False]
    pin.destroy()
    assert shown() == [False, False]
    hat.unload()
    assert shown() == [False, True]


def test_stats_sum_over_what_is_mounted(attachments, actor, owner):
    attachments.catalog = Catalog(stats={"armor": StatDeclaration(max=100)})
    vest = mount(
        attachments, actor, define(StatFragment(stat="Armor", add=30), StatFragment(stat="speed", percent=-20))
    )
    mount(attachments, actor, define(StatFragment(stat="armor", multiply=2)))
    assert attachments.stats(actor, {"speed": 5}) == {"armor": 60, "speed": 4}
    assert attachments.stats(actor, {"armor": 40})["armor"] == 100
    assert attachments.stats(owner) == {"armor": 0}
    vest.unload()
    attachments.wait_until_loaded()
    assert attachments.stats(actor, {"armor": 10}) == {"armor": 20}


def test_zoom_follows_aim_events_and_ends_with_its_optic(base, attachments, owner, tenths):
    def magnification():
        return math.tan(math.radians(20)) / math.tan(math.radians(base.camLens.get_hfov() / 2))

    scope = mount(attachments, owner, define(ZoomFragment(levels=(2, 6))))
    for values, expected in [({"Local": 0}, 1), ({}, 2), ({"Level": 1}, 6), ({"Zoom": 4}, 4), ({"Active": 0}, 1)]:
        aim(attachments, **values)
        assert magnification() == pytest.approx(expected, rel=1e-4)
    aim(attachments, Time=0.5)
    step(base, 3)
    assert 1.05 < magnification() < 1.95
    step(base, 5)
    assert magnification() == pytest.approx(2, rel=1e-4)
    scope.unload()
    step(base)
    assert magnification() == pytest.approx(1, rel=1e-4)


def test_a_reticle_is_a_decal_and_an_overlay_while_aiming(base, attachments, owner, tmp_path):
    (tmp_path / "dot.png").write_bytes(png(GREEN))
    optic = mount(
        attachments, owner, define(ReticleFragment(texture=tmp_path / "dot.png", size=0.2, overlay=True, pos=(1, 0, 0)))
    )
    assert centre(colored(screenshot(base), 1)) == pytest.approx(project(base, (1.5, 0, 1.6)), abs=1)
    aim(attachments)
    assert colored(screenshot(base), 1).mean() > 0.9
    optic.unload()
    assert not colored(screenshot(base), 1).any()


def test_a_laser_points_forward_and_toggles(base, attachments, owner):
    mount(attachments, owner, define(LaserFragment(color=RED, length=1, width=0.05, hpr=(-90, 0, 0))))
    assert centre(colored(screenshot(base), 0)) == pytest.approx(project(base, (1, 0, 1.6)), abs=1.5)
    for values, lit in (({}, False), ({}, True), ({"Value.Active": 1}, True)):
        attachments.broadcast(AttachmentEvent("Event.Toggle.Laser", values=values))
        assert colored(screenshot(base), 0).any() == lit


def test_a_light_lights_the_scene_and_leaves_with_its_attachment(base, attachments, owner, white):
    night = base.render.attach_new_node(AmbientLight("night"))
    night.node().color = (0.1, 0.1, 0.1, 1)
    base.render.set_light(night)
    mount(attachments, owner, static("Wall", white))
    torch = mount(attachments, owner, define(LightFragment(shape="spot", color=RED, fov=120, pos=(0, -1, 0))))
    assert colored(screenshot(base), 0).any()
    attachments.broadcast(AttachmentEvent("Event.Toggle.Light"))
    assert not colored(screenshot(base), 0).any()
    attachments.broadcast(AttachmentEvent("Event.Toggle.Light"))
    torch.unload()
    step(base)
    assert list(base.render.get_attrib(LightAttrib).on_lights) == [night]


def test_a_flash_shows_its_children_briefly(base, attachments, owner, models, tenths):
    flame = StaticMeshFragment(model=models / "red.glb")
    mount(
        attachments, owner, define(LightFragment(flash="Event.Fire", flash_time=0.25, pos=(0, -1, 0), children=[flame]))
    )
    assert owner.find("**/Cube").is_hidden()
    attachments.broadcast(AttachmentEvent("Event.Fire"))
    step(base)
    assert is_lit(base) and not owner.find("**/Cube").is_hidden()
    step(base, 4)
    assert not is_lit(base) and owner.find("**/Cube").is_hidden()


def test_a_sound_plays_on_its_event_and_stops_on_removal(attachments, owner, tmp_path, monkeypatch):
    with wave.open(str(tmp_path / "bang.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(1600))
    bang = define(SoundFragment(tag="Bang", file=tmp_path / "bang.wav", event="Event.Fire", volume=0.8, range=2.5))
    assert isinstance(mount(attachments, owner.attach_new_node("first"), bang).spawned("Bang", AudioSound), AudioSound)
    calls = []

    class Recorder:  # with no audio device, Panda3D's sounds keep no state to look at
        def __getattr__(self, name):
            return lambda *arguments: calls.append((name, *arguments))

    monkeypatch.setattr("attachment_runtime.assets.sound.Sound.make", lambda self: Recorder())
    gun = mount(attachments, owner, bang)
    gun.send(AttachmentEvent("Event.Aim"))
    gun.send(AttachmentEvent("Event.Fire", values={"Value.Volume": 0.5}))
    gun.unload()
    attachments.wait_until_loaded()
    assert calls == [("set_loop", False), ("set_volume", pytest.approx(0.2)), ("play",), ("stop",)]


def test_a_skeletal_mesh_plays_on_events_and_returns_to_its_loop(base, attachments, owner, models, tenths):
    fields = {"tag": "Doll", "model": models / "body.glb", "play_on": {"Event.Fire": "Grow"}}
    component = mount(attachments, owner, define(SkeletalMeshFragment(loop="Wave", **fields)))
    component.send(AttachmentEvent("Event.Fire"))
    assert component.skeletal_mesh("Doll").get_current_anim() == "Grow"
    step(base, 14)
    assert component.skeletal_mesh("Doll").get_current_anim() == "Wave"
    message = failure(attachments, component, define(SkeletalMeshFragment(loop="Waev", **fields)))
    assert 'body.glb has no animation "Waev". Did you mean "Wave"?' in message


def test_an_animation_file_with_fewer_joints_leaves_the_others_at_rest(attachments, owner, models, tmp_path):
    nod = (
        Gltf()
        .rig({name: JOINTS[name] for name in ("hips", "spine")})
        .animation("Nod", {"spine": {"hpr": [(0, 0, 0), (0, 9, 0)]}})
    )
    doll = SkeletalMeshFragment(
        tag="Doll", model=models / "body.glb", animations={"nod": nod.write(tmp_path / "nod.glb")}
    )
    actor = mount(attachments, owner, define(doll)).skeletal_mesh("Doll")
    at_rest = drawn_vertices(actor)
    actor.pose("nod", 0)
    assert distance(drawn_vertices(actor), at_rest) < 1e-4
    actor.pose("nod", 29)
    assert distance(drawn_vertices(actor), at_rest) > 0.05
