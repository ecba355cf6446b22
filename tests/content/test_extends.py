"""A definition that starts from another."""

from pathlib import Path

import pytest

from attachment_runtime import AttachmentError, Catalog
from attachment_runtime.weapons import check_rules

TUNIC = """kind = "part"
tags = ["Garment.Torso"]
data = { price = 3, maker = "Guild" }
slots = [{ name = "clasp", accepts = ["Garment"] }, { name = "belt", accepts_parts = ["Nothing"] }]
modifiers = [{ stat = "armor", add = 1 }, { stat = "armor", add = 5, when.count = { Garment = 2 } }]

[[fragments]]
type = "skeletal_mesh"
tag = "Mesh"
model = "tunic.glb"
leader_pose = true
"""
RED = """extends = "tunic"
data = { price = 9 }
slots = [{ name = "Clasp", required = true }, { name = "cape", accepts_parts = ["Gone"] }]
modifiers = [{ stat = "armor", percent = 10 }]

[[fragments]]
type = "skeletal_mesh"

[[fragments.children]]
type = "material"
texture = "red.png"
"""


@pytest.fixture
def packs(tmp_path):
    def write(**files_by_pack):
        for pack, files in files_by_pack.items():
            for name, text in files.items():
                (file := tmp_path / pack / f"{name}.toml").parent.mkdir(parents=True, exist_ok=True)
                file.write_text(text)
        return [tmp_path / pack for pack in files_by_pack]

    return write


def places(problems):
    return [(Path(problem.file).name, problem.line) for problem in problems]


def test_keys_are_laid_over_the_base_and_paths_stay_with_the_file_that_wrote_them(packs):
    base, mod = packs(base={"clothes/Tunic": TUNIC}, mod={"red/Red": RED, "Alias": 'extends = "Red"'})
    catalog = Catalog.load(base, mod)
    for red in (catalog["Red"], catalog["Alias"]):
        assert (red.kind, red.tags, red.data) == ("part", ("Garment.Torso",), {"price": 9, "maker": "Guild"})
        assert [(slot.name, slot.required) for slot in red.slots] == [("Clasp", True), ("belt", False), ("cape", False)]
        assert red.slots[0].accepts == ("Garment",)
        assert [(each.add, each.percent) for each in red.modifiers] == [(None, 10), (5, None)]
        [mesh] = red.fragments
        assert (Path(mesh.model), mesh.leader_pose) == (base / "clothes/tunic.glb", True)
        assert (Path(mesh.children[0].texture), mesh.model.root) == (mod / "red/red.png", str(base))
    assert not catalog["Tunic"].fragments[0].children


def test_a_fault_is_reported_in_the_file_that_wrote_it(packs):
    catalog = Catalog.load(*packs(base={"Tunic": TUNIC, "Red": RED}))
    unknown = {problem for problem in check_rules(catalog) if "unknown part" in problem.message}
    assert sorted(places(unknown)) == [("Red.toml", 3), ("Tunic.toml", 4)]
    with pytest.raises(AttachmentError, match='Did you mean "texture"') as raised:
        Catalog.load(*packs(base={"Red": RED.replace("texture", "textur")}))
    assert places(raised.value.problems) == [("Red.toml", 11)]


def test_a_later_pack_can_extend_the_definition_that_it_replaces(packs):
    catalog = Catalog.load(*packs(base={"Tunic": TUNIC}, mod={"Tunic": 'extends = "Tunic"\ndata.price = 1'}))
    assert catalog["Tunic"].data == {"price": 1, "maker": "Guild"} and len(catalog) == 1


@pytest.mark.parametrize(
    ("files", "message", "file"),
    [
        ({"A": '\nextends = "Tunik"', "Tunic": ""}, 'Did you mean "Tunic"', "A"),
        ({"A": '\nextends = "B"', "B": '\nextends = "a"', "C": 'extends = "A"'}, "cycle: A -> B -> A", "B"),
        ({"A": '\nextends = "A"'}, "extends itself", "A"),
        ({"A": '\nextends = ["B"]'}, "name of one definition", "A"),
        ({"A": 'extends = "B"', "B": "\ntags = 4"}, "expected a list", "B"),
        ({"A": '\nextend = "B"'}, 'Did you mean "extends"', "A"),
        ({"A": 'extends = "B"\nslots = [4]', "B": 'slots = [{ name = "a" }]'}, "expected a table", "A"),
        ({f"D{n}": f'\nextends = "D{n + 1}"' for n in range(2000)} | {"D2000": ""}, "more than 32", "D1967"),
    ],
)
def test_each_mistake_is_one_problem_at_its_line(packs, files, message, file):
    with pytest.raises(AttachmentError, match=message) as raised:
        Catalog.load(*packs(base=files))
    assert places(raised.value.problems) == [(f"{file}.toml", 2)]


def test_a_reload_follows_the_base(packs):
    catalog = Catalog.load(*packs(base={"Tunic": TUNIC}, mod={"Red": RED}))
    packs(base={"Tunic": TUNIC.replace("Guild", "Elves")})
    catalog.reload()
    assert catalog["Red"].data["maker"] == "Elves"


def test_a_body_adds_to_the_holsters_and_actions_of_its_base(tmp_path):
    (tmp_path / "Man.toml").write_text('kind = "body"\nholsters = { Rifle = "back" }\nactions = { draw = "Draw" }')
    (tmp_path / "Cop.toml").write_text('extends = "Man"\nholsters = { Pistol = "hip" }\nactions = { reload = "Load" }')
    cop = Catalog.load(tmp_path)["Cop"]
    assert cop.holsters == {"Rifle": "back", "Pistol": "hip"}
    assert cop.actions == {"draw": "Draw", "reload": "Load"}
