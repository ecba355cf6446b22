"""Draws the README's animation, with no display: `uv run python docs/make_animation.py`."""

from math import sin, tau
from pathlib import Path

from direct.actor.Actor import Actor
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, LPoint3, load_prc_file_data
from PIL import Image

from attachment_runtime import AttachmentSubsystem, BuildView, Catalog, WeaponScene, WeaponSubsystem
from attachment_runtime.studio.stage import Stage
from attachment_runtime.studio.viewport import Viewport
from attachment_runtime.studio.widgets import Canvas, Rect

PACK, OUTPUT = Path(__file__).parents[1] / "models", Path(__file__).parent / "images/swapping.webp"
WIDTH, HEIGHT, SPLIT, RATE, FRAMES_A_STEP = 840, 360, 300, 15, 10
STEPS = [
    # What is put on, and what is fitted, at each step.
    ({"Garment.Head": "Cap"}, {"optic": "RedDot"}),
    ({"Garment.Top": "FieldJacket"}, {"barrel/muzzle": "Suppressor"}),
    ({"Garment.Legs": "CargoTrousers"}, {"handguard/under": "VerticalGrip"}),
    ({"Garment.Vest": "PlateCarrier"}, {"optic": "Scope4x"}),
    ({"Garment.Head": "Helmet"}, {"stock": "PrecisionStock"}),
    ({"Garment.Back": "RadioPack"}, {"handguard/under": None, "magazine": "DrumMagazine"}),
    ({"Garment.Top": "FlightJacket", "Garment.Vest": "ChestRig"}, {"handguard": "WoodHandguard", "stock": "WoodStock"}),
    ({"Garment.Head": "BushHat", "Garment.Legs": "DesertTrousers"}, {"optic": "Holographic"}),
]

load_prc_file_data("", f"window-type offscreen\naudio-library-name null\nwin-size {2 * WIDTH} {2 * HEIGHT}")
load_prc_file_data("", "aux-display p3headlessgl\naux-display p3tinydisplay")
base = ShowBase()
base.clock.mode, base.clock.dt = ClockObject.M_non_real_time, 1 / RATE
catalog = Catalog.load(PACK)
attachments, weapons = AttachmentSubsystem(base, catalog, frame_budget=1), WeaponSubsystem(catalog)
scene, canvas = WeaponScene(attachments, weapons), Canvas(base, scale=2)
figure, bench = Stage(attachments), Stage(attachments)
viewports = [Viewport(canvas, Rect(0, 0, SPLIT, HEIGHT), figure)]
viewports.append(Viewport(canvas, Rect(SPLIT, 0, WIDTH - SPLIT, HEIGHT), bench))

me, body = weapons.add_player(), Actor(attachments.load_model(PACK / "character/character.glb"))
body.reparent_to(figure.scene)
body.loop("ready_rifle")
scene.embody(me.character, body, "grip")
me.wear("Garment.Top", "Hoodie")
me.wear("Garment.Legs", "Jeans")
rifle = me.give("Carbine").value
close_up = BuildView(attachments, bench.scene, rifle.build)
rifle.on_build_changed.connect(lambda change: close_up.show(change.build))
figure.camera.bounds = LPoint3(-0.3, -0.2, -0.03), LPoint3(0.3, 0.5, 1.9)
bench.camera.bounds = LPoint3(-0.03, -0.27, -0.15), LPoint3(0.03, 0.75, 0.2)
for viewport in viewports:
    viewport.open()


def draw(share: float) -> Image.Image:
    """One frame, at this share of the whole loop."""
    attachments.wait_until_loaded()
    figure.camera.cut_to(140 + 22 * sin(tau * share), -8)
    bench.camera.cut_to(100 + 14 * sin(tau * share), -10)
    weapons.update(1 / RATE)
    for viewport in viewports:
        viewport.update(1 / RATE)
    base.task_mgr.step()
    pixels = bytes(base.win.get_screenshot().get_ram_image_as("RGB"))
    return Image.frombytes("RGB", tuple(base.win.size), pixels, "raw", "RGB", 0, -1).reduce(2)  # for smooth edges


for _ in range(RATE):  # while the rifle is drawn
    draw(0)
frames = []
for garments, parts in [({}, {}), *STEPS]:
    results = [me.wear(slot, garment) for slot, garment in garments.items()]
    results += [me.set_part(path, part, weapon=rifle) for path, part in parts.items()]
    assert all(result.ok for result in results), results
    for _ in range(FRAMES_A_STEP):
        frames.append(draw(len(frames) / (len(STEPS) + 1) / FRAMES_A_STEP))
frames[0].save(OUTPUT, save_all=True, append_images=frames[1:], duration=1000 // RATE, loop=0, quality=80)
print(f"{OUTPUT}: {len(frames)} frames, {OUTPUT.stat().st_size / 1e6:.2f} MB")
