"""First person. Arrows look, mouse buttons fire and aim, R reloads, X changes sight, 1 to 3 draw, V changes view."""

from pathlib import Path

from direct.actor.Actor import Actor
from direct.showbase.ShowBase import ShowBase
from panda3d.core import AmbientLight, DirectionalLight

from attachment_runtime import AttachmentSubsystem, Catalog, WeaponScene, WeaponSubsystem, default_build

PACK = Path(__file__).parents[1] / "models"
HOLSTERS = {"Weapon.Pistol": "holster_hip_r", "Weapon.Blade": "holster_blade", "Weapon": "holster_back_r"}
PARTS = {"optic": "Holographic", "backup": "CantedDot", "handguard/under": "VerticalGrip", "charm": "DiceCharm"}

base = ShowBase()
base.disable_mouse()
base.set_background_color(0.6, 0.75, 0.9)
base.camLens.set_min_fov(60)
base.camLens.set_near(0.1)
sky, sun = (base.render.attach_new_node(light) for light in (AmbientLight("sky"), DirectionalLight("sun")))
sky.node().color, sun.node().color = (0.5, 0.5, 0.55, 1), (0.6, 0.6, 0.5, 1)
sun.set_hpr(-30, -50, 0)
base.render.set_light(sky)
base.render.set_light(sun)

catalog = Catalog.load(PACK)
attachments, weapons = AttachmentSubsystem(base, catalog), WeaponSubsystem(catalog)
scene = WeaponScene(attachments, weapons)
attachments.load_model(PACK / "range/range.glb").reparent_to(base.render)

me = weapons.add_player("Falcon")
body = Actor(attachments.load_model(PACK / "character/character.glb"))
body.reparent_to(base.render)
body.loop("ready_rifle")
clips = {"draw_animation": {"Weapon.Pistol": "draw_pistol", "Weapon": "draw_rifle"}, "attack_animation": "attack_blade"}
scene.embody(me.character, body, "grip", HOLSTERS, reload_animation="reload_rifle", **clips)
first_person = scene.first_person(me.character)

me.wear("Garment.Top", "FieldJacket")
me.wear("Garment.Legs", "CargoTrousers")
for key, name in enumerate(("Carbine", "Pistol", "Machete"), 1):
    base.accept(str(key), me.switch, [me.give(default_build(name, catalog)).value])
for path, part in PARTS.items():
    me.set_part(path, part, weapon=me.character.active)

base.accept("mouse1", me.pull_trigger)
base.accept("mouse1-up", me.release_trigger)
base.accept("mouse3", me.aim, [True])
base.accept("mouse3-up", me.aim, [False])
base.accept("r", me.reload)
base.accept("x", me.set_sight)
base.accept("v", lambda: setattr(first_person, "enabled", not first_person.enabled))


def held(arrow):
    return bool(base.mouseWatcherNode and base.mouseWatcherNode.is_button_down(arrow))


def update(task):
    turn = 90 * base.clock.dt / attachments.zoom.magnification
    body.set_h(body.get_h() + turn * (held("left") - held("right")))
    pitch = max(-80, min(80, base.camera.get_p() + turn * (held("up") - held("down"))))
    base.camera.set_pos(body, (0, 0.1, 1.66) if first_person.enabled else (0.7, -2.5, 1.5))
    base.camera.set_hpr(body.get_h(), pitch, 0)
    weapons.update(base.clock.dt)
    return task.cont


base.task_mgr.add(update)
base.run()
