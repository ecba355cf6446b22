import json
from pathlib import Path

import pytest

from attachment_runtime import Catalog
from attachment_runtime.tools.checking.models import check_models
from tests.support import gear
from tests.support.gltf_builder import Gltf


@pytest.fixture
def check(attachments, pack, write_pack):
    """The model checks' findings for the pack with some more files, as (file, line, severity, message)."""

    def run(files, rig=False):
        write_pack(files)
        attachments.catalog = Catalog.load(pack)
        problems = check_models(attachments, str(pack.parent / "body.glb") if rig else None)
        return sorted({(Path(item.file).name, item.line, item.severity, item.message) for item in problems})

    return run


def places(problems):
    return [problem[:3] for problem in problems]


@pytest.mark.parametrize("rig", [False, True])
def test_a_sound_pack_passes_and_loads_each_model_once(check, attachments, rig):
    copies = {f"Copy{n}.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "red.glb"' for n in range(150)}
    assert check(copies, rig) == []
    assert attachments.assets.loads == 4 + rig


def test_every_fault_of_one_definition_is_found(check):
    problems = check(
        {
            "Bad.toml": """
                kind = "weapon"
                [[fragments]]
                type = "static_mesh"
                model = "rifle.glb"
                meshes = ["Reciever", "Iron"]
                [[fragments.children]]
                type = "static_mesh"
                model = "red.glb"
                socket = "rial"
                [[fragments]]
                type = "static_mesh"
                model = "gren.glb"
            """
        }
    )
    found = [(line, message.partition("Did you mean ")[2].partition("?")[0]) for _, line, _, message in problems]
    assert found == [(5, '"Irons"'), (5, '"Receiver"'), (9, '"rail"'), (12, '"green.glb"')]


def test_a_fault_in_a_fragment_does_not_hide_one_in_a_slot(check, pack):
    rifle = (pack / "Rifle.toml").read_text().replace('"rail"', '"rial"').replace('.glb"', '.glb"\nmeshes = ["Iron"]')
    assert places(check({"Rifle.toml": rifle})) == [("Rifle.toml", 7, "error"), ("Rifle.toml", 11, "error")]


def test_check_says_what_the_game_says(check, attachments, base):
    files = {
        "Flag.toml": '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "b.glb"\nloop = "Wav"',
        "b.glb": gear.body().glb(),
    }
    [(_, line, _, message)] = check(files)
    assert 'Did you mean "Wave"?' in message
    assert gear.failure(attachments, attachments.add_component(base.render), "Flag").endswith(f":{line}: {message}")


def test_a_slot_whose_socket_the_model_lacks(check):
    [(file, line, _, message)] = check({"rifle.glb": Gltf().box("Receiver").node("rails").glb()})
    assert (file, line) == ("Rifle.toml", 10) and 'no socket "rail". Did you mean "rails"?' in message


def test_a_conversion_kit_needs_its_weapons_sockets(check):
    kit = 'kind = "part"\ntags = ["Part.Optic"]\nreplaces_mesh = true\n'
    kit += '[[fragments]]\ntype = "static_mesh"\nmodel = "red.glb"'
    [(file, line, _, message)] = check({"Kit.toml": kit})
    assert (file, line) == ("Kit.toml", 3) and 'no socket "rail"' in message and "Rifle" in message


def test_what_a_part_names_on_its_holder(check):
    part = """
        kind = "part"
        tags = ["Part.Optic"]
        [[fragments]]
        type = "static_mesh"
        model = "red.glb"
        socket = "{}"
        [[fragments]]
        type = "hide"
        meshes = ["{}"]
    """
    problems = check({"Good.toml": part.format("RAIL", "irons"), "Bad.toml": part.format("rial", "Iron")})
    assert places(problems) == [("Bad.toml", 6, "error"), ("Bad.toml", 9, "error")]
    assert all("Rifle" in problem[3] for problem in problems)


@pytest.mark.parametrize("kind", ["weapon", "body"])
def test_what_a_weapon_or_a_body_hides_of_its_own(check, kind):
    root = """
        kind = "{}"
        [[fragments]]
        type = "static_mesh"
        model = "rifle.glb"
        [[fragments]]
        type = "hide"
        meshes = ["irons", "Iorns", "Hair"]
    """
    typo, hair = sorted(check({"Own.toml": root.format(kind)}), key=lambda problem: '"Hair"' in problem[3])
    assert typo[:3] == hair[:3] == ("Own.toml", 7, "error") and 'Did you mean "Irons"' in typo[3]
    [only] = check({}, rig=True)  # which has the hair
    assert '"Iorns"' in only[3]


def test_what_a_part_of_a_garment_hides_on_the_rig(check):
    files = {
        "Hero.toml": 'kind = "body"\nslots = [{ name = "head", accepts = ["Cap"] }]',
        "Cap.toml": 'tags = ["Cap"]\nslots = [{ name = "flap", accepts = ["Flap"] }]',
        "Flap.toml": 'tags = ["Flap"]\n[[fragments]]\ntype = "hide"\nmeshes = ["Hair", "Hare"]',
    }
    [(file, _, _, message)] = check(files, rig=True)
    assert file == "Flap.toml" and 'no mesh "Hare"' in message


def test_attachments_against_a_rig(check):
    garment = '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "{}.glb"\nleader_pose = true\n'
    files = {
        "Alien.toml": garment.format("alien"),
        "alien.glb": gear.jacket({"Tentacle": (None, (0, 0, 1))}, "Tentacle").glb(),
        "Cape.toml": garment.format("cape"),
        "cape.glb": gear.jacket({**gear.JOINTS, "cape": ("spine", (0, -0.2, 0))}, "cape").glb(),
        "Loose.toml": garment.format("loose"),
        "loose.glb": gear.jacket({**gear.JOINTS, "Hands": (None, (0, -0.2, 0))}, "Hands").glb(),
        "Cap.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "red.glb"\nsocket = "haed"',
        "Hood.toml": '[[fragments]]\ntype = "hide"\nmeshes = ["hair", "Sleeve", "Beard"]',
    }
    assert check(files) == []
    problems = check({}, rig=True)
    assert [(file, severity) for file, _, severity, _ in problems] == [
        ("Alien.toml", "error"),
        ("Cap.toml", "error"),
        ("Cape.toml", "warning"),
        ("Hood.toml", "error"),
        ("Loose.toml", "error"),
    ]
    for problem, words in zip(problems, ("shares no joint", '"head"?', '"cape"', '"Beard"', '"hand"?'), strict=True):
        assert words in problem[3]


CARRYING = """kind = "body"
hand = "{}"
off_hand = "{}"
sockets.hip = {{ on = "spine", pos = [0.2, 0, 0] }}
[holsters]
Pistol = "hip"
Weapon = ["head", "{}"]
[actions]
reload = "{}"
draw = {{ Pistol = "Wave", Weapon = "{}" }}
"""


def test_a_bodys_hands_holsters_and_actions_against_its_model(check):
    model = '[[fragments]]\ntype = "skeletal_mesh"\nmodel = "b.glb"'
    sound = CARRYING.format("HAND", "hip", "spine", "Wave", "Wave")
    assert check({"Hero.toml": sound + model, "b.glb": gear.body().glb()}) == []
    problems = check({"Hero.toml": CARRYING.format("hands", "haed", "spien", "Wav", "wave") + model})
    found = [(line, message.partition("Did you mean ")[2].partition("?")[0]) for _, line, _, message in problems]
    assert found == [(2, '"hand"'), (3, '"head"'), (7, '"spine"'), (9, '"Wave"'), (10, '"Wave"')]


def test_a_body_with_no_model_has_the_rigs_sockets_and_the_games_clips(check):
    assert check({"Hero.toml": CARRYING.format("hnad", "hip", "spine", "Own", "Own")}) == []
    assert places(check({}, rig=True)) == [("Hero.toml", 2, "error")]


def test_a_garment_with_no_joints_needs_no_rig_to_be_wrong(check):
    [(file, _, _, message)] = check({"jacket.glb": Gltf().box("Sleeve").glb()})
    assert file == "Jacket.toml" and "no joints" in message


def test_one_run_lists_every_kind_of_problem(command, pack, write_pack):
    write_pack(
        {
            "Syntax.toml": "#\nname = \n",
            "Key.toml": "#\n\ntagz = []",
            "Type.toml": '[[fragments]]\ntype = "static_mash"',
            "Stat.toml": 'kind = "part"\ntags = ["Part.Optic"]\n[[modifiers]]\nstat = "recoyl"\nadd = 1',
            "Lost.toml": 'kind = "part"',
            "more/Scope.toml": "",
            "more/hat.toml": "",
            "Cut.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "cut.glb"',
            "cut.glb": gear.rifle().glb()[:-200],
        }
    )
    report = json.loads(command("check", "pack", "--json", status=1).stdout)
    assert [(Path(item["file"]).as_posix(), item["line"]) for item in report["problems"]] == [
        ("pack/Cut.toml", 3),
        ("pack/Key.toml", 3),
        ("pack/Lost.toml", 1),
        ("pack/Stat.toml", 4),
        ("pack/Syntax.toml", 2),
        ("pack/Type.toml", 2),
        ("pack/more/Scope.toml", 1),
        ("pack/more/hat.toml", 1),
    ]
    assert (report["ok"], report["errors"], report["warnings"]) == (False, 7, 1)


def test_a_games_own_fragments_are_read_when_asked_for_but_not_applied(command, pack, write_pack):
    write_pack({"Fan.toml": '[[fragments]]\ntype = "spin"\nblade = "blade.glb"'})
    code = """
        from attachment_runtime import Fragment, ModelFile
        class Spin(Fragment, type="spin"):
            blade: ModelFile
            def apply(self, mount):
                raise RuntimeError("needs the game")
    """
    write_pack({"__init__.py": "", "mine.py": code}, "my_game")
    assert 'unknown fragment type "spin"' in command("check", "pack", status=1).stdout
    assert "Fan.toml:3: " in command("check", "pack", "--import", "my_game.mine", status=1).stdout
    write_pack({"blade.glb": gear.rifle().glb()})
    assert "no problems" in command("check", "pack", "--import", "my_game/mine.py").stdout


def test_warnings_fail_only_when_strict(invoke, write_pack):
    write_pack({"Lost.toml": 'kind = "part"'})
    assert (invoke("check", "pack").exit_code, invoke("check", "pack", "--strict").exit_code) == (0, 1)


def test_mistakes_on_the_command_line(invoke, write_pack):
    write_pack({"Empty.toml": ""})
    assert "no such folder" in (result := invoke("check", "pakc")).output and result.exit_code == 1
    assert "ModuleNotFoundError" in invoke("check", "pack", "--import", "not_a_module").stderr


def test_the_demos_pack_passes(command):
    models = Path(__file__).parents[2] / "models"
    command("check", models, "--rig", models / "character/character.glb")


def test_a_model_that_loads_without_its_texture_is_a_warning(check, pack, caplog):
    Gltf().box("Box", texture="lost.png").write(pack / "bare.glb")
    ((file, _, severity, message),) = check({"Bare.toml": '[[fragments]]\ntype = "static_mesh"\nmodel = "bare.glb"'})
    assert (file, severity) == ("bare.glb", "warning") and "lost.png" in message
