"""First person. Arrows look, mouse buttons fire and aim, R reloads, X changes sight, 1 to 3 draw, V changes view."""

from pathlib import Path

from direct.showbase.ShowBase import ShowBase
from panda3d.core import AmbientLight, DirectionalLight

from attachment_runtime import Gear

PACK = Path(__file__).parents[1] / "models"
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

gear = Gear(base, PACK)
attachments, weapons, scene = gear.attachments, gear.weapons, gear.scene
attachments.load_model(PACK / "range/range.glb").reparent_to(base.render)

me = weapons.add_player("Falcon", body="Soldier")
body = scene.embody(me.character)
body.loop("ready_rifle")
first_person = scene.first_person(me.character)

me.wear("Garment.Top", "FieldJacket")
me.wear("Garment.Legs", "CargoTrousers")
for key, name in enumerate(("Carbine", "Pistol", "Machete"), 1):
    base.accept(str(key), me.switch, [me.give(name).value])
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
    return task.cont


base.task_mgr.add(update)
base.run()
