"""`import`: a download becomes a pack, and a second run keeps what the user did to it."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from direct.actor.Actor import Actor
from PIL import Image

from attachment_runtime import AttachmentError, BuildView, Catalog, WeaponSubsystem, default_build
from attachment_runtime.core.tags import fold
from attachment_runtime.tools.commands.import_folder import add_to_pack
from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf, png
from tests.support.humanoids import Figure

MESHES = {
    "Face": ["head"],
    "Coat": ["chest", "left_upper_arm"],
    "Trousers": ["left_upper_leg", "right_lower_leg"],
    "BootL": ["left_foot"],
    "BootR": ["right_foot"],
}


def hero(meshes=MESHES):
    """With joints turned anyhow, in centimetres, as exporters leave them."""
    figure = Figure("mixamo", "mixamorig:", heading=180, units=0.01, seed=1)
    gltf, names = figure.gltf(), figure.names
    for mesh, roles in meshes.items():
        at = figure.places[roles[0]]
        gltf.box(mesh, 0.2, at=at, weights={names[role]: 1 / len(roles) for role in roles})
    if meshes is MESHES:
        gltf.box("Topper", 20, parent=names["head"], pos=(3, 10, 20), hpr=(10, 20, 30))
        gltf.box("Cutlass", 10, parent=names["right_hand"], pos=(5, 0, 0), scale=(1, 2, 3))
    return gltf.animation("Idle", figure.tracks(figure.world, figure.posed({"head": (40, 0, 0), "spine": (0, 20, 0)})))


@pytest.fixture
def download(tmp_path):
    folder = tmp_path / "My Heroes"
    hero().write(folder / "glTF/hero.glb")
    Gltf().box("Blade", texture="../skin.png").write(folder / "glTF/short sword.gltf")
    (folder / "skin.png").write_bytes(png())
    (folder / "OBJ").mkdir()
    (folder / "OBJ/short sword.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    (folder / "License.txt").write_text("CC0")
    return folder


def imported(command, folder, status=0):
    return json.loads(command("import", folder, "-o", "gear", "--json", status=status).stdout)


def test_a_character_is_split_and_goes_together_as_it_was(command, download, tmp_path, attachments, base):
    report = imported(command, download)
    assert {each["name"]: each["guess"] for each in report["added"]} == {
        "Hero": "body",
        "HeroCoat": "Garment.Torso.Hero",
        "HeroTrousers": "Garment.Legs.Hero",
        "HeroFeet": "Garment.Feet.Hero",
        "HeroTopper": "Prop.Hat.Hero",
        "HeroCutlass": "Prop.RightHand.Hero",
        "ShortSword": "Item.Weapon",
    }
    assert Image.open(tmp_path / report["sheets"][0]).width > 500
    assert (tmp_path / "gear/models/My Heroes/License.txt").read_text() == "CC0"
    whole = attachments.load_model(download / "glTF/hero.glb")
    shutil.rmtree(download)
    command("check", "gear", "--strict")

    attachments.catalog = catalog = Catalog.load(tmp_path / "gear")
    root = base.render.attach_new_node("hero")
    view = BuildView(attachments, root, default_build("Hero", catalog))
    attachments.wait_until_loaded()
    actors = Actor(whole), view.root.skeletal_mesh("Mesh")
    for actor in actors:
        actor.pose("Idle", 20)
        actor.update(force=True)
    assert len(root.find_all_matches("**/+Character")) == 1  # the props bring none of their own
    for mesh in [*MESHES, "Topper", "Cutlass"]:
        was, now = (top.find(f"**/{mesh}").get_tight_bounds(top) for top in (actors[0], root))
        assert np.array(now) == pytest.approx(np.array(was), abs=1e-3), mesh


def test_another_run_adds_what_is_new_and_keeps_every_edit(command, download, tmp_path):
    imported(command, download)
    pack = tmp_path / "gear"
    body = pack / "bodies/Hero.toml"
    body.write_text(body.read_text().replace('name = "Hero"', 'name = "Ada"  # ours').replace('"hat"', '"crown"'))
    (pack / "props/ShortSword.toml").rename(pack / "props/Gladius.toml")
    (pack / "models/My Heroes/skin.png").write_bytes(png((1, 0, 0)))

    def files():
        return {path: path.read_bytes() for path in pack.rglob("*.*") if "contact-sheet" not in path.name}

    before = files()
    assert imported(command, download)["added"] == [] and files() == before

    hero({"Mitten": ["left_hand"]}).write(download / "mittens.glb")
    Gltf().box("Disc").write(download / "shield.glb")
    (download / "skin.png").write_bytes(png((0, 1, 0)))
    (download / "cut.glb").write_bytes(hero().glb()[:-200])
    report = imported(command, download, status=1)
    assert {each["name"] for each in report["added"]} == {"Mittens", "Shield"}
    assert [word in " ".join(report["problems"]) for word in ("cut short", "was edited")] == [True, True]
    assert {path.name for path, data in before.items() if path.read_bytes() != data} == {"Hero.toml", "imported.json"}
    slots = {slot.name: slot.accepts for slot in Catalog.load(pack)["Hero"].slots}
    assert "# ours" in body.read_text() and "hat" not in slots
    assert slots["hands"] == ("Garment.Hands.Hero",) and "Item.Shield" in slots["left_hand"]


def test_nothing_is_written_for_a_folder_with_no_good_model(command, tmp_path):
    (tmp_path / "secret.png").write_bytes(png())
    Gltf().box("Box", texture="../secret.png").write(tmp_path / "download/a.glb")
    assert "leads outside" in command("import", "download", "-o", "gear", status=1).stderr
    assert not (tmp_path / "gear").exists()


@pytest.fixture
def add(attachments, tmp_path):
    """Imports in this process, with no contact sheet. Returns the new names."""

    def run(folder, pack="gear"):
        new, _, run.problems = add_to_pack(attachments, tmp_path / folder, tmp_path / pack)
        return sorted(draft.name for draft in new)

    return run


def kit(folder, color, *names):
    for name in names:
        Gltf().box(name, texture="colormap.png").write(folder / f"{name}.glb")
    (folder / "colormap.png").write_bytes(png(color))
    return folder


def contents(folder):
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def colormap(pack, name):
    return Path(Catalog.load(pack)[name].fragments[0].model).with_name("colormap.png").read_bytes()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("blaster-kit/OBJ format", "castle-kit/OBJ format"),
        ("a/Kit", "b/kit"),
        ("a/caf\u00e9", "b/cafe\u0301"),
        ("a/kit_", "b/kit_ "),
        ("unzipped", "unzipped"),
    ],
)
def test_two_kits_are_never_taken_for_one(add, tmp_path, first, second):
    pack = tmp_path / "gear"
    assert add(kit(tmp_path / first, RED, "crate", "barrel")) == ["Barrel", "Crate"]
    shutil.rmtree(tmp_path / first)
    assert add(kit(tmp_path / second, BLUE, "crate", "tower")) == ["Crate_2", "Tower"]
    assert (colormap(pack, "Crate"), colormap(pack, "Crate_2")) == (png(RED), png(BLUE))
    assert len({fold(home.name) for home in (pack / "models").iterdir()}) == 2
    assert add(second) == []
    shutil.rmtree(tmp_path / second)
    assert add(kit(tmp_path / first, GREEN, "crate", "barrel")) == [] and not add.problems
    assert (colormap(pack, "Crate"), colormap(pack, "Crate_2")) == (png(GREEN), png(BLUE))


def test_a_kit_that_was_moved_is_known_and_followed(add, tmp_path):
    add(kit(tmp_path / "Downloads/kit", RED, "crate"))
    (tmp_path / "Downloads/kit").rename(tmp_path / "art")
    assert add("art") == []
    assert add(kit(tmp_path / "art", BLUE, "crate")) == [] and colormap(tmp_path / "gear", "Crate") == png(BLUE)


def test_the_packs_own_models_are_never_overwritten(add, tmp_path):
    add(kit(tmp_path / "gear/models/kit", RED, "crate"))
    assert add(kit(tmp_path / "kit", BLUE, "crate")) == ["Crate_2"]
    copies = kit(next((tmp_path / "gear/models").glob("* kit")), GREEN, "crate")
    assert add(copies) == add("kit") == []
    assert [colormap(tmp_path / "gear", name) for name in ("Crate", "Crate_2")] == [png(RED), png(GREEN)]


def test_only_formats_of_one_model_are_taken_for_one(add, tmp_path):
    for folder in "castle_glb", "space/GLB format":
        kit(tmp_path / "all" / folder, RED, "crate")
    for folder in "castle_obj", "farm_obj", "space/OBJ (Unity)":
        (tmp_path / "all" / folder).mkdir()
        (tmp_path / "all" / folder / "Crate.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    add("all")
    homes = {Path(each.fragments[0].model).parent.name for each in Catalog.load(tmp_path / "gear")}
    assert homes == {"castle_glb", "farm_obj", "GLB format"}


def test_clips_and_rigs_of_one_name_stay_apart(add, tmp_path):
    hero().write(tmp_path / "all/hero.glb")
    for folder in "rifle", "sword":
        hero({}).write(tmp_path / "all" / folder / "Walk.glb")
    other = Figure("unreal")
    other.gltf().box("Mitten", 0.2, weights=other.names["left_hand"]).write(tmp_path / "all/other/HERO.glb")
    add("all")
    clips = Catalog.load(tmp_path / "gear")["Hero"].fragments[0].animations
    assert [Path(clips[f"{folder}/Walk"]).parent.name for folder in ("rifle", "sword")] == ["rifle", "sword"]
    assert len(set(map(fold, json.loads((tmp_path / "gear/imported.json").read_text())["rigs"].values()))) == 2


@pytest.mark.parametrize("color", [RED, GREEN])
def test_a_pack_of_version_0_2_knows_its_source(add, tmp_path, color):
    pack = shutil.copytree(Path(__file__).parents[1] / "data/0.2.0/imported", tmp_path / "gear")
    source = shutil.copytree(pack / "models/GLB format", tmp_path / "blaster-kit/GLB format")
    (source / "colormap.png").write_bytes(png(color))
    assert add(kit(tmp_path / "castle-kit/GLB format", BLUE, "crate", "tower")) == ["Crate_2", "Tower"]
    assert add(source) == [] and not add.problems
    assert (colormap(pack, "Crate"), colormap(pack, "Crate_2")) == (png(color), png(BLUE))


def test_a_run_that_is_killed_at_any_point_is_made_whole_by_the_next(add, download, tmp_path, monkeypatch):
    replace, pack, remains = os.replace, tmp_path / "gear", []

    def copy_and_replace(draft, file):
        if Path(file).is_relative_to(pack):
            remains.append(shutil.copytree(pack, tmp_path / f"killed {len(remains)}"))
        replace(draft, file)

    monkeypatch.setattr(os, "replace", copy_and_replace)
    hero({"Mitten": ["left_hand"]}).write(tmp_path / "more/My Heroes/mittens.glb")
    for source in download, "more/My Heroes":  # the second extends a body
        done = len(remains)
        add(source)
        assert len(remains) > done + 5
        for killed in remains[done:]:
            add(source, killed)
            assert contents(killed) == contents(pack) and not add.problems, killed


def test_a_ledger_writes_nothing_outside_its_pack(add, download, tmp_path):
    (tmp_path / "gear").mkdir()
    (tmp_path / "gear/imported.json").write_text('{"unwritten": {"../stray.toml": ""}}')
    with pytest.raises(AttachmentError, match=r"imported\.json.*stray"):
        add(download)
    assert not (tmp_path / "stray.toml").exists()


def test_a_model_of_no_usable_size_is_named_and_left_out(command, tmp_path):
    folder = kit(tmp_path / "kit", RED, "crate")
    for name, z in {"far": "1e25", "nan": "nan", "infinite": "inf"}.items():
        (folder / f"{name} gun.obj").write_text(f"v 0 0 0\nv 1 0 0\nv 0 1 {z}\nf 1 2 3\n")
    for name, size in {"point": 0, "speck": 1e-25}.items():
        Gltf().box("Box", size).write(folder / f"{name}.glb")
    hero().box("Spike", 1e25, weights="mixamorig:Head").write(folder / "hero.glb")
    report = imported(command, folder, status=1)
    assert [each["name"] for each in report["added"]] == ["Crate"] and report["sheets"]
    good = {"crate.glb", "colormap.png"}
    assert set(contents(tmp_path / "gear/models/kit")) == good
    for name in set(contents(folder)) - good:
        assert sum(name in problem for problem in report["problems"]) == 1, name


def test_the_first_half_of_the_tutorial(shared, tmp_path):
    shutil.copytree(shared / "assets/kaykit", tmp_path / "download")
    page = (Path(__file__).parents[2] / "docs/tutorial.md").read_text("utf-8")
    steps = "".join(re.findall(r"```shell\n(.*?)```", page, re.DOTALL))
    steps = steps.replace("attachment-runtime", f"'{sys.executable}' -m attachment_runtime")
    result = subprocess.run(["bash", "-ec", steps], cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0 and "0 errors, 1 warning" in result.stdout, result.stdout + result.stderr
    assert "without mage_texture.png" in result.stdout  # the download lacks it
    squire, helmet = (np.array(Image.open(tmp_path / name)).reshape(-1, 4) for name in ("squire.png", "helmet.png"))
    assert helmet[helmet[:, 3] == 255, :3].mean() < 0.6 * squire[squire[:, 3] == 255, :3].mean()
    weapons = WeaponSubsystem(Catalog.load(tmp_path / "wardrobe"))
    me = weapons.add_player(body="Knight")
    assert me.wear("hat", "BlackHelmet").ok and me.give("Sword").ok
    weapons.update(1)
    assert me.attack().ok


def test_a_real_gun_is_put_together_for_a_body_with_borrowed_clips(command, shared, tmp_path):
    imported(command, shared / "assets/quaternius")
    catalog = Catalog.load(tmp_path / "gear")
    armed = default_build("Witch", catalog).with_part("right_hand", "BodyAR1", catalog)
    assert (armed.parts["torso"], armed.parts["right_hand/barrel"]) == ("WitchBody", "BarrelAR1")
    assert catalog["Witch"].fragments[0].animations["Run"].name == "main_skeleton.glb"


@pytest.mark.parametrize(("folder", "gun", "heading"), [("quaternius", "BodyAR1", 90), ("kenney", "Blaster", 180)])
def test_a_real_gun_is_also_a_weapon_that_points_ahead(command, shared, tmp_path, attachments, folder, gun, heading):
    imported(command, shared / "assets" / folder)
    attachments.catalog = catalog = Catalog.load(tmp_path / "gear")
    build = default_build(f"{gun}Weapon", catalog)
    assert WeaponSubsystem(catalog).add_player().give(build).value.gameplay.sights == ("optic",) * (gun == "BodyAR1")
    view = BuildView(attachments, attachments.base.render, build)
    attachments.wait_until_loaded()
    low, high = view.root.node.get_tight_bounds()
    assert catalog[build.root].fragments[0].hpr[0] == heading
    assert low.y < 0 < high.y == pytest.approx(view.locate("muzzle").get_pos().y, abs=0.005)
    assert high.x - low.x < 0.3 < high.y - low.y < 1


def test_imports_at_once_into_one_pack_lose_nothing(command, tmp_path):
    kits = [tmp_path / name / "GLB format" for name in ("blasters", "castles")]
    for size, kit in enumerate(kits, 1):
        Gltf().box("Crate", size).write(kit / "crate.glb")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda kit: imported(command, kit), kits))
    ledger = json.loads((tmp_path / "gear/imported.json").read_text())
    assert len(ledger["definitions"]) == len(list(tmp_path.glob("gear/models/*/crate.glb"))) == 2
