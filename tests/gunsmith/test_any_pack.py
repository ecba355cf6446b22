"""The screen on a pack other than the demo's: plain builds, inventories, looks, gamepads, themes and texts."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import ButtonThrower, GamepadButton, InputDevice, VirtualMouse

from attachment_runtime import AttachmentError, Catalog, Outfit, WeaponSubsystem, default_build
from attachment_runtime.studio import gunsmith
from attachment_runtime.studio.gunsmith import Goal, open_gunsmith
from attachment_runtime.studio.theme import Theme
from attachment_runtime.weapons import WeaponBuild
from tests.gunsmith.driver import Driver, labels
from tests.support.gear import JOINTS, jacket
from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf, png
from tests.support.gltf_oracle import drawn_vertices
from tests.support.offscreen import colored, run_until, screenshot, step

WORN = 'fragments = [{ type = "skeletal_mesh", model = "coat.glb", leader_pose = true }]\n'
HELD = 'fragments = [{ type = "static_mesh", model = "box.glb" }]\n'
PACK = {
    "pack.toml": '[stats.armor]\n[stats.noise]\nbetter = "lower"',
    "Human.toml": """
        kind = "body"
        dyes = {}
        fragments = [{ type = "skeletal_mesh", model = "body.glb" }]
        slots = [{ name = "torso", accepts = ["Garment.Torso"] }, { name = "shield", accepts = ["Shield"] }]
    """,
    "Tunic.toml": f'tags = ["Garment.Torso"]\ndyes.Cloth = [[1, 0, 0], [0, 0, 1]]\naccepts_textures = []\n{WORN}',
    "Mail.toml": f'tags = ["Garment.Torso"]\nmodifiers = [{{ stat = "armor", add = 3 }}]\n{WORN}',
    "Plate.toml": 'extends = "Mail"\nmodifiers = [{ stat = "armor", add = 9 }, { stat = "noise", add = 5 }]',
    "Buckler.toml": f'tags = ["Shield"]\n{HELD}',
    "Sword.toml": f"""
        kind = "weapon"
        blocks_slots = ["shield"]
        slots = [{{ name = "pommel", accepts = ["Gem"] }}]
        {HELD}""",
    "Ruby.toml": 'kind = "part"\ntags = ["Gem"]',
    "Rust.toml": 'fragments = [{ type = "material", texture = "rust.png" }]',
    "rust.png": png(RED),
}


@pytest.fixture
def pack(write_pack, attachments):
    coat = jacket(morphs={"Heavy": (0, 0, 0.2)})
    coat.json["materials"][0]["name"] = "Cloth"
    body = Gltf().rig(JOINTS).box("Body", (0.3, 0.3, 1.6), (0.5, 0.5, 0.5, 1), (0, 0, 0.8), next(iter(JOINTS)))
    box = Gltf().box("Box", (0.3, 0.1, 0.6), GREEN)
    folder = write_pack(PACK | {"coat.glb": coat.glb(), "body.glb": body.glb(), "box.glb": box.glb()})
    attachments.catalog = Catalog.load(folder)
    return folder


@pytest.fixture
def show(base, attachments, pack):
    """Opens the screen, and returns its driver."""

    def show(subject, tab=None, **options):
        ui = Driver(base, attachments, open_gunsmith(attachments, subject, tab, **options))
        ui.press()
        return ui

    return show


def on_stage(ui, channel):
    return colored(ui.pixels_in(ui.layout.stage, 2), channel).sum()


def optimise(ui, title):
    ui.press("o")
    ui.choose(title)
    ui.press()


def test_a_plain_outfit_is_edited_keeps_its_data_and_leaves_nothing_behind(base, attachments, show):
    nodes = base.pixel2d.get_num_children()
    outfit = Outfit("Human", {"shield": "Buckler"}, data={"shield": {"dents": 2}})
    ui, changes = show(outfit), []
    ui.screen.on_changed.connect(changes.append)
    ui.press("arrow_right", "enter", "tab")
    assert ui.said == "You carry no weapon." and "Undo" in ui.buttons and "Save" not in ui.buttons
    ui.screen.adopt(changes[0].with_data("shield", {"dents": 0}).with_part("torso", "Plate"))
    ui.press("escape")
    assert changes == [outfit.with_part("torso", "Mail"), outfit.with_part("torso", "Plate")]
    assert ui.screen.builds == changes[-1:] and changes[-1].guid == outfit.guid and not attachments.components()
    assert not base.messenger.who_accepts("gamepad-face_a") and base.pixel2d.get_num_children() == nodes
    ui.screen.destroy()
    with pytest.raises(AttachmentError, match="destroyed"):
        ui.screen.open()


@pytest.mark.parametrize("plain", [True, False])
def test_cards_randomise_the_optimiser_and_pasted_builds_keep_to_the_inventory(attachments, show, plain):
    player, bag, refused = WeaponSubsystem(attachments.catalog).add_player(), {"tunic": 1, "Mail": 2}, []
    for name, count in bag.items():
        player.inventory.add(name, count)
    player.inventory.enforced = True
    player.on_refused.connect(refused.append)
    ui = show(Outfit("Human"), inventory=bag) if plain else show(player)
    assert list(ui.cards) == ["None", "Mail", "Tunic"] and "×2" in labels(ui.cards["Mail"])
    worn = set()
    for _ in range(60):
        ui.send("r")
        worn |= set(ui.screen.builds[0].parts.values())
    assert worn == {"Mail", "Tunic"} and not ui.said
    optimise(ui, "Armor")
    assert ui.screen.builds[0].parts == {"torso": "Mail"} and not refused
    with pytest.raises(AttachmentError, match="You have no Plate"):
        ui.screen.adopt(Outfit("Human", {"torso": "Plate"}))
    bag["Plate"] = 1
    player.inventory.add("Plate")
    ui.press("z")
    assert "Plate" in ui.cards


def test_two_plain_weapons_share_one_gem(show):
    ui = show([WeaponBuild("Sword"), WeaponBuild("Sword")], inventory={"Ruby": 1})
    ui.press("arrow_right", "enter", "e")
    assert [dict(build.parts) for build in ui.screen.builds] == [{"pommel": "Ruby"}, {}] and list(ui.cards) == ["None"]
    assert ui.detail == "You have nothing for this slot." and "Optimise" not in ui.buttons


def test_what_is_in_hand_blocks_the_wardrobe(attachments, show):
    player = WeaponSubsystem(attachments.catalog).add_player()
    player.give(WeaponBuild("Sword"))
    ui = show(player, "wardrobe")
    ui.press("arrow_down", "arrow_right")
    assert "blocks" in ui.detail and "Buckler" not in [each.definition.id for each in attachments.components()]


def test_goals_are_the_packs_stats_unless_the_game_has_its_own(show):
    ui = show(Outfit("Human", {"torso": "Plate"}))
    ui.press("o")
    assert [tuple(labels(row)) for row in ui.menu.values()][1:] == [
        ("Armor", "As high as it goes"),
        ("Noise", "As low as it goes"),
    ]
    ui.press("escape")
    optimise(ui, "Noise")
    assert ui.screen.builds[0].parts["torso"] == "Mail", "armour breaks the tie with wearing nothing"
    ui.screen.close()
    goals = [Goal("Sneak", "", {"armor": 1}, ["noise <= 1"]), Goal("Aim", "", {"spread": -1})]
    ui = show(Outfit("Human"), goals=goals)
    ui.press("o")
    assert list(ui.menu) == ["Sneak"]
    ui.press("enter")
    assert ui.screen.builds[0].parts["torso"] == "Mail"


def test_a_palette_and_a_morph_are_tried_on_set_and_undone(base, attachments, show):
    player = WeaponSubsystem(attachments.catalog).add_player()
    player.wear("torso", "Tunic")
    ui = show(player)
    ui.press("l", "arrow_up")
    assert [labels(row)[:2] for row in ui.looks] == [["HUMAN", "Heavy"], ["TUNIC", "Colour"]]
    assert on_stage(ui, 1) > 20 > on_stage(ui, 2) and ui.slider is None
    ui.press("arrow_left")
    assert on_stage(ui, 2) > 20 and not player.character.outfit_build.looks
    ui.press("enter", "arrow_down")
    thin = drawn_vertices(ui.stage.find("scene"))[:, 2].sum()
    ui.press("arrow_right", "arrow_right", "enter", "]")
    looks = {"": {"morphs": {"Heavy": 0.55}}, "torso": {"colors": {"Cloth": BLUE[:3]}}}
    assert player.character.outfit_build == Outfit("Human", {"torso": "Tunic"}, looks=looks)
    assert drawn_vertices(ui.stage.find("scene"))[:, 2].sum() > thin + 0.5
    ui.press("delete", "z", "r")
    assert player.character.outfit_build.looks[""].morphs == {"Heavy": 0.55}, "a random outfit keeps the body"


def test_a_weapon_takes_a_camouflage_and_any_colour(base, attachments, show):
    attachments.catalog.add(attachments.catalog["Sword"].model_copy(update={"dyes": {"*": "any"}}))
    ui = show(WeaponBuild("Sword"))
    ui.press("l", *["]"] * 13)
    red, green, blue = ui.screen.builds[0].looks[""].colors["*"]
    assert blue > 2 * max(red, green) and on_stage(ui, 2) > 200
    ui.press("delete", "arrow_down", "arrow_right", "enter")
    assert ui.screen.builds == [WeaponBuild("Sword").with_texture("", "*", "Rust")]
    assert on_stage(ui, 0) > 200


def test_a_pattern_is_pictured_and_goes_only_where_it_can_be_mapped(base, attachments, show, pack):
    model = Gltf().box("Blade", 0.4, GREEN).box("Hilt", 0.3, BLUE, at=(0, 0, -0.4))
    for material, name in zip(model.json["materials"], ("Steel", "Leather"), strict=True):
        material["name"] = name
    del model.json["meshes"][1]["primitives"][0]["attributes"]["TEXCOORD_0"]
    model.write(pack / "box.glb")
    ui = show(WeaponBuild("Sword"))
    ui.press("l", "arrow_up")
    assert ui.heading == "SWORD  ›  PATTERN"
    icon = ui.cards["Rust"].find_texture("picture")
    pixels = np.frombuffer(icon.get_ram_image_as("RGB"), np.uint8).reshape(1, -1, 3).astype(int)
    assert [colored(pixels, channel).any() for channel in range(3)] == [True, False, True]
    ui.press("arrow_right", "enter")
    assert ui.screen.builds[0].looks[""].textures == {"Steel": "Rust"}


def test_a_pack_with_no_body_dresses_the_games_mannequin(base, attachments, show, pack):
    (pack / "Human.toml").unlink()
    attachments.catalog = Catalog.load(pack)
    player = WeaponSubsystem(attachments.catalog).add_player()
    with pytest.raises(AttachmentError, match="pass `mannequin`"):
        show(player)
    ui = show(player, mannequin=lambda: Actor(attachments.load_model(pack / "body.glb")))
    assert [slot for slot, _, _ in ui.markers] == ["SHIELD", "TORSO"]
    optimise(ui, "Armor")
    assert player.character.outfit["Garment.Torso"] == "Plate" and on_stage(ui, 1) > 20


@pytest.fixture
def pad(base):
    """Buttons that reach the game as a device's do: through the data graph, and throwers with and without a prefix."""
    device = base.dataRoot.attach_new_node(VirtualMouse("pad"))
    device.attach_new_node(ButtonThrower("watched"))
    base.deviceButtonThrowers.append(thrower := device.attach_new_node(ButtonThrower("pad")))
    thrower.node().prefix = "player1-"

    def tap(*names):
        for button in (getattr(GamepadButton, name)() for name in names):
            device.node().press_button(button)
            device.node().release_button(button)
            step(base, 3)

    yield tap
    base.deviceButtonThrowers.remove(thrower)
    device.remove_node()


def test_a_gamepad_reaches_everything(base, show, pad):
    ui = show([WeaponBuild("Sword"), Outfit("Human")])
    pad("dpad_right", "face_a", "back", "dpad_left", "face_a")
    ui.press()
    pad("face_y", "rtrigger", "dpad_down", "dpad_right", "face_a")
    looks = {"": {"morphs": {"Heavy": 0.05}}, "torso": {"colors": {"Cloth": (1, 0, 0)}}}
    assert ui.screen.builds == [
        WeaponBuild("Sword", {"pommel": "Ruby"}),
        Outfit("Human", {"torso": "Tunic"}, looks=looks),
    ]
    pad("face_y", "face_x")
    assert not ui.screen.builds[1].parts and "Start: more    Back: other tab" in ui.texts
    pad("start", "face_a", "start", "face_b")
    assert ui.screen.builds[1].parts == {"torso": "Tunic"} and ui.screen.is_open
    pad("face_b")
    assert not ui.screen.is_open


def test_a_gamepad_that_is_plugged_in_is_attached_and_its_sticks_work(base, show, monkeypatch):
    """No machine that runs the tests has one, and Python cannot make an InputDevice, so this one is a stand-in."""
    axes, pads, attached = {}, [], []
    monkeypatch.setattr(base, "devices", SimpleNamespace(get_devices=lambda kind: pads, update=lambda: None))
    monkeypatch.setattr(base, "attach_input_device", lambda pad, prefix: attached.append(pad))
    monkeypatch.setattr(base, "detach_input_device", attached.remove)
    ui = show(Outfit("Human"))
    heading = ui.camera.get_h()
    pads.append(SimpleNamespace(find_axis=lambda axis: SimpleNamespace(value=axes.get(axis, 0.1))))
    step(base, 2)
    assert attached == pads and not ui.changes and ui.camera.get_h() == heading
    axes |= {InputDevice.Axis.left_x: 1, InputDevice.Axis.right_x: 1}
    step(base)
    assert ui.changes == {"Armor": "+3"} and ui.camera.get_h() < heading
    run_until(base, lambda: "Noise" in ui.changes)
    ui.screen.close()
    assert not attached


def test_every_word_can_be_replaced_and_the_manual_lists_the_screens_own(attachments, show, tmp_path):
    asked, seen = set(), set()
    builds = [WeaponBuild("Sword"), Outfit("Human", {"torso": "Tunic"})]
    ui = show(builds, saves=tmp_path, texts=lambda text: asked.add(text) or "§")
    for key in ("l", "tab", "l", "arrow_up", "l", "o", "enter", "f5", "enter", "f9", "enter", "z", "z", "start"):
        ui.press(key)
        seen |= ui.texts
    assert {text for text in seen if re.search("[A-Za-z]{3}", text)} == {"Esc"}
    manual = (Path(gunsmith.__file__).parents[3] / "docs/gunsmith.md").read_text("utf-8")
    packs = {*(each.id for each in attachments.catalog), "Torso", "Shield", "Pommel", "Armor", "Noise", "Heavy"}
    assert {text for text in asked - packs if f"`{text}`" not in manual} == set()
    ui.screen.close()
    assert {"{0.real}", "Looks"} <= show(builds, texts={"Done": "{0.real}"}).texts


def test_a_theme_recolours_the_screen(base, show):
    ui = show(Outfit("Human"), theme=Theme(page="#c00000", stage_edge=BLUE, stage_centre=BLUE), without=["looks"])
    assert colored(screenshot(base), 0).mean() > 0.1 and on_stage(ui, 2) > 5000
    ui.press("l")
    assert ui.heading == "TORSO" and "Looks" not in ui.texts


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda show: Theme(acent="#ffffff"), 'Did you mean "accent"'),
        (lambda show: Theme(accent=(255, 0, 0)), 'is like "#f5a033"'),
        (lambda show: Theme(font=__file__), "cannot be read as a font"),
        (lambda show: show(Outfit("Human"), without=["optimize"]), 'Did you mean "optimise"'),
        (lambda show: show(Outfit("Human"), "wardrob"), 'Did you mean "wardrobe"'),
        (lambda show: show(Outfit("Humen")), 'Did you mean "Human"'),
        (lambda show: show("Human"), "a player or builds"),
    ],
)
def test_a_mistake_is_named(base, show, mistake, message):
    with pytest.raises(AttachmentError, match=message):
        mistake(show)
    assert not base.task_mgr.hasTaskNamed("attachment-gunsmith")


def test_it_opens_on_an_imported_kaykit_pack(base, attachments, show, shared, tmp_path):
    (source := tmp_path / "download").mkdir()
    shutil.copy(shared / "assets/kaykit/Knight.glb", source)
    command = [sys.executable, "-m", "attachment_runtime", "import", source, "-o", tmp_path / "knight"]
    subprocess.run(command, check=True, capture_output=True, timeout=300)
    attachments.catalog = Catalog.load(tmp_path / "knight")
    ui = show(knight := default_build("Knight", attachments.catalog))
    assert sorted(part for _, part, _ in ui.markers) == sorted(
        attachments.catalog[name].title for name in knight.parts.values()
    )
    ui.press("arrow_up", "arrow_right", "enter", "l", "]")
    assert ui.screen.builds[0].parts != knight.parts and ui.screen.builds[0].looks
