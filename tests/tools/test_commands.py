import json
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from PIL import Image

from attachment_runtime import AttachmentError
from attachment_runtime.tools.cli import main
from attachment_runtime.tools.files import create_all, safe_name
from attachment_runtime.weapons import WeaponBuild
from tests.support import gear
from tests.support.gltf_builder import GREEN, Gltf, png
from tests.support.offscreen import colored


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_help_loads_nothing_heavy():
    code = "import sys, attachment_runtime.tools.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"panda3d", "pydantic", "numpy", "rich"} & set(loaded)


def test_every_option_has_help_and_is_documented():
    page = (Path(__file__).parents[2] / "docs/tools.md").read_text("utf-8")
    for command in main.commands.values():
        for option in (param for param in command.params if param.param_type_name == "option"):
            assert option.help and option.opts[0] in page, (command.name, option.opts)


def test_stats_of_a_file_a_share_code_and_a_weapon(invoke, pack):
    build = WeaponBuild("Rifle", {"top": "Scope"})
    build.save("my build.json")
    for argument in ("my build.json", build.to_share_code(), "rifle"):
        result = invoke("stats", argument, "--pack", pack, "--json")
        assert json.loads(result.stdout) == {"usable": True, "problems": [], "stats": {"recoil": 90, "weight": 3.5}}
        assert result.exit_code == 0
    table = [line.split() for line in invoke("stats", "Rifle", "-p", pack).output.splitlines()]
    assert ["recoil", "100", "90", "Scope", "-10%"] in table


@pytest.mark.parametrize(
    ("text", "code"),
    [('{"weapon": "Rifle"}', "missing_required"), ('{"weapon": "Rifel"}', "unknown_weapon"), ("{", "unreadable")],
)
def test_stats_of_an_unusable_build(invoke, pack, text, code):
    Path("b.json").write_text(text)
    result = invoke("stats", "b.json", "--pack", pack, "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["usable"], report["problems"][0]["code"]) == (1, False, code)


def test_a_packs_text_stays_text_in_the_terminal(invoke, write_pack):
    write_pack({"Gun.toml": 'kind = "weapon"\nstats = { "[/bold]\\u001b[2J:smile:" = 1 }'})
    write_pack({"Bad.toml": '"\\u001b]0;title\\u0007" = 1'}, "bad")
    assert r"[/bold]\x1b[2J:smile:" in invoke("stats", "Gun", "-p", "pack").output
    assert r"\x1b]0;title\x07" in invoke("check", "bad").output


def test_optimize(invoke, pack):
    def best(*options):
        return json.loads(invoke("optimize", "Rifle", "-p", pack, "--minimize", "recoil", "--json", *options).stdout)

    assert (found := best("-o", "best.json"))["proven"] and found["stats"]["recoil"] == 70
    assert WeaponBuild.load("best.json").parts == {"top": "Heavy"}
    for options in (
        ("--limit", "weight <= 4"),
        ("--ban", "Heavy"),
        ("--pin", "top=Scope"),
        ("--minimize", "weight=20"),
    ):
        assert best(*options)["build"]["parts"] == {"top": "Scope"}
    assert "the best build scores -70" in invoke("optimize", "Rifle", "-p", pack, "--minimize", "recoil").output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("optimize Rifle", "--maximize"),
        ("optimize Rifle --minimize recoyl", '"recoil"'),
        ("optimize Rifle --minimize recoil=nan", "above 0"),
        ("optimize Rifle --minimize recoil --maximize Recoil", "twice"),
        ("optimize Rifle --minimize recoil --limit weight<1", "weight"),
        ("optimize Rifle --minimize recoil -o pack/Rifle.toml", ".json"),
        ("stats Scope", "not a weapon"),
        ("stats absent.json", "absent.json"),
        ("render Scoep -o a.png", 'Did you mean "Scope"?'),
        ("render Scope -o pack/Scope.toml", ".png"),
        ("render Scope -o a.png --size big", "800x400"),
        ("render Scope -o a.png --socket head", "--rig"),
        ("preview", "Say what to show"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(invoke, pack, words, message):
    before = files_in(pack.parent)
    result = invoke(*words.split(), "--pack", pack)
    assert result.exit_code == 1 and message in result.stderr
    assert files_in(pack.parent) == before


def test_inspect(command, pack):
    facts = json.loads(command("inspect", "body.glb", "--json").stdout)
    assert {joint["name"]: joint["parent"] for joint in facts["joints"]} == {k: v[0] for k, v in gear.JOINTS.items()}
    sockets = {socket["name"]: socket for socket in facts["sockets"]}
    assert (sockets["grip"]["kind"], sockets["grip"]["parent"]) == ("node", "hand")
    assert sockets["head"]["position"] == pytest.approx([0, 0, 1.9])
    assert {clip["name"] for clip in facts["animations"]} == {"Wave", "Grow", "Reach"}
    assert (facts["morph_targets"], facts["triangles"]) == (["Fat"], 24)
    assert facts["size"] == pytest.approx([0.3, 0.3, 1.05])
    assert ["rail", "0.000", "0.000", "0.400"] in map(
        str.split, command("inspect", "pack/rifle.glb").stdout.splitlines()
    )
    assert "rifle.glb" in command("inspect", "pack/rifel.glb", status=1).stderr


def test_the_starter_pack_passes_and_is_drawn_without_opengl(invoke, command, tmp_path):
    assert invoke("new", "my pack").exit_code == 0
    command("check", "my pack", "--strict")
    result = command(
        "render", "Blaster", "-p", "my pack", "-o", "a.png", "--size", "64x32", __EGL_VENDOR_LIBRARY_DIRS="none"
    )
    image = np.asarray(Image.open("a.png")).astype(int)
    assert image.shape == (32, 64, 4) and colored(image[..., :3], 0).any() and not result.stderr
    before = files_in(tmp_path)
    assert "already exists" in invoke("new", "my pack").stderr and files_in(tmp_path) == before


def test_new_brings_a_models_files_along_and_replaces_nothing(command, tmp_path):
    (tmp_path / "art/maps").mkdir(parents=True)
    (tmp_path / "art/maps/felt.png").write_bytes(png(GREEN))
    Gltf().box("Hat", texture="maps/felt.png").node('a"\nb = 1').write(tmp_path / "art/top hat.gltf")
    gear.jacket().write(tmp_path / "jacket.glb")
    gear.body().write(tmp_path / "body.glb")
    command("new", "art/top hat.gltf", "--pack", "gear", "--socket", "head", "--tag", "Garment.Head")
    command("new", "jacket.glb", "--pack", "gear")
    command("check", "gear", "--rig", "body.glb", "--strict")
    assert tomllib.loads((tmp_path / "gear/Jacket.toml").read_text())["fragments"][0]["leader_pose"]
    wiring = (tmp_path / "gear/TopHat.toml").read_text().splitlines()[0]
    assert (tmp_path / "gear" / wiring.removeprefix("#:schema ")).is_file()
    gear.rifle().write(tmp_path / "jacket.glb")
    before = files_in(tmp_path)
    for options in (("--name", "TOPHAT"), ("--name", "Other"), ("--name", "../Out")):
        command("new", "jacket.glb", "--pack", "gear", *options, status=1)
    assert files_in(tmp_path) == before


def test_files_are_created_all_or_none(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(AttachmentError, match="cannot create"):
        create_all({tmp_path / "new/a.toml": b"a", tmp_path / "file/b.toml": b"b"})
    assert list(tmp_path.iterdir()) == [tmp_path / "file"]


@pytest.mark.parametrize(
    ("name", "safe"), [("Épée 2", "Épée 2"), ("../a\x1b:b", "_a__b"), ("nul", "_nul"), ("..", "_")]
)
def test_safe_names(name, safe):
    assert safe_name(name) == safe


def test_schemas_accept_real_files_and_refuse_mistakes(invoke):
    assert invoke("schema", "-o", "out").exit_code == 0
    schemas = {path.name.partition(".")[0]: json.loads(path.read_text()) for path in Path("out").iterdir()}
    for schema in schemas.values():
        jsonschema.Draft7Validator.check_schema(schema)
        for owner in (schema, *schema.get("definitions", {}).values()):
            assert all("description" in key for key in owner.get("properties", {}).values()), owner["title"]
    accepts = {name: jsonschema.Draft7Validator(schema).is_valid for name, schema in schemas.items()}
    for path in (Path(__file__).parents[2] / "models").rglob("*.toml"):
        assert accepts["pack" if path.stem == "pack" else "definition"](tomllib.loads(path.read_text("utf-8"))), path
    assert accepts["build"](WeaponBuild("Rifle", {"top": "Scope"}, {"top": 0.1}).to_dict())
    mesh = {"type": "static_mesh", "model": "a.glb"}
    assert accepts["definition"]({"fragments": [mesh | {"children": [mesh], "scale": 2}]})
    for wrong in ({"type": "static_mesh"}, mesh | {"pos": [1, 2]}, mesh | {"children": [mesh | {"modle": ""}]}):
        assert not accepts["definition"]({"fragments": [wrong]})
    assert not accepts["definition"]({"stats": {}})


def test_a_whole_pack_as_icons(command, pack, write_pack, tmp_path):
    write_pack({"Broken.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "no.glb"', "Rules.toml": ""})
    result = command("render", "--all", "-p", "pack", "-o", "icons", "--size", "32", status=1)
    assert "Broken.toml:3" in result.stderr
    names = {"Hat", "Heavy", "Jacket", "Rifle", "Scope", "contact-sheet"}
    assert {path.stem for path in (tmp_path / "icons").iterdir()} == names
    sheet = np.asarray(Image.open(tmp_path / "icons/contact-sheet.png")).astype(int)
    assert all(colored(sheet, channel).any() for channel in range(3))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("stats", "Rifle", "--pack", "nowhere", "--json"), '"code": "unreadable"'),
        (("check", "pack", "--rig", "bdy.glb"), 'Did you mean "body.glb"?'),
        (("inspect", "pack"), "is a folder"),
    ],
)
def test_a_wrong_path_is_a_fault_in_the_request_and_not_in_the_command_line(command, pack, arguments, words):
    result = command(*arguments, status=1)
    assert words in result.stdout + result.stderr
