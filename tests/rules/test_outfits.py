"""Outfits, looks, data and rails, as the manual tells them."""

import json
import pickle

import pytest

from attachment_runtime import AttachmentError, Build, Catalog, Look, Outfit, WeaponMaster, WeaponPart
from attachment_runtime.weapons import (
    WeaponBuild,
    candidates,
    check_rules,
    complete_build,
    compute_stats,
    default_build,
    preview,
    resolve_build,
    rule_hashes,
    validate_build,
)

PACK = {
    "Human.toml": """
        kind = "body"
        stats = { armor = 1 }
        joints = { hips = "Pelvis" }
        slots = [
            { name = "torso", accepts = ["Garment.Torso"] },
            { name = "legs", accepts = ["Garment.Legs"] },
            { name = "shield", accepts = ["Shield"] },
        ]
    """,
    "Robe.toml": """
        tags = ["Garment.Torso"]
        blocks_slots = ["legs"]
        data = { price = 3 }
        slots = [{ name = "clasp", accepts = ["Gem"], default = "Ruby" }]
        modifiers = [{ stat = "armor", add = 4 }]
    """,
    "Tunic.toml": """
        tags = ["Garment.Torso"]
        accepts_textures = ["Pattern"]
        dyes = { Cloth = [[1, 0, 0]], Trim = "any" }
    """,
    "Trousers.toml": 'tags = ["Garment.Legs"]\nfragments = [{ type = "stat", stat = "speed", add = 2 }]',
    "Ruby.toml": 'tags = ["Gem"]\nmodifiers = [{ stat = "armor", percent = 100 }]',
    "Buckler.toml": 'tags = ["Shield"]\nmodifiers = [{ stat = "armor", add = 2, when.all = ["Sword"] }]',
    "Claymore.toml": 'kind = "weapon"\ntags = ["Sword"]\nblocks_slots = ["shield"]',
    "Plaid.toml": 'tags = ["Pattern.Plaid"]\nfragments = [{ type = "material", texture = "a.png" }]',
    "Camo.toml": 'fragments = [{ type = "material", texture = "a.png" }]',
}
SAVED = {
    "body": "Human",
    "parts": {"torso": "Robe", "torso/clasp": "Ruby"},
    "looks": {
        "": {"colors": {"Skin": [0.4, 0.2, 0.1]}, "morphs": {"Heavy": 0.6}},
        "torso": {"colors": {"Cloth": [1, 0, 0]}},
    },
    "data": {"torso": {"durability": 80, "marks": ["é", None, {"deep": 0.5}]}},
}


@pytest.fixture
def catalog(write_pack):
    return Catalog.load(write_pack(PACK))


def faults(build, catalog, **options):
    return [(each.code, each.path, each.other) for each in validate_build(build, catalog, **options).problems]


def test_an_outfit_has_rules_and_stats_with_no_scene(catalog):
    outfit = Outfit("Human").with_part("torso", "Robe", catalog)
    assert [problem.message[:20] for problem in check_rules(catalog)] == ['unknown stat "speed"']
    assert catalog["Robe"].data == {"price": 3}
    assert compute_stats(outfit, catalog) == {"armor": 10}
    assert faults(outfit.with_part("legs", "Trousers"), catalog) == [("blocked", "legs", "torso")]
    assert compute_stats(Outfit("Human", {"legs": "Trousers"}), catalog) == {"armor": 1, "speed": 2}
    assert faults(Outfit("Claymore"), catalog) == [("unknown_body", "", None)]
    assert faults(WeaponBuild("Human"), catalog) == [("unknown_weapon", "", None)]


def test_a_two_handed_sword_blocks_the_shield(catalog):
    outfit, held = Outfit("Human", {"shield": "Buckler"}), [WeaponBuild("Claymore")]
    assert (faults(outfit, catalog), faults(outfit, catalog, held=held)) == ([], [("blocked", "shield", "/hand1")])
    assert [choice.fits for choice in candidates(Outfit("Human"), "shield", catalog, held=held)] == [False]
    assert resolve_build(outfit, catalog, held=held).slots[-1].blocked_by == "/hand1"
    assert compute_stats(outfit, catalog, held=held)["armor"] == 3


def test_candidates_and_their_defaults_keep_to_an_inventory(catalog):
    bare = Outfit("Human")
    [robe] = candidates(bare, "torso", catalog, inventory={"robe": 1, "Tunic": 0, "Gone": 2})
    assert robe.build.parts == {"torso": "Robe"} and robe.stats["armor"] == 5
    assert preview(bare, "torso", "Robe", catalog, inventory={"Robe": 1, "Ruby": 1}).build.part_at("torso/clasp")
    assert [each.part.id for each in candidates(robe.build, "torso", catalog, inventory={})] == ["Robe"]
    assert preview(bare, "torso", "Tunic", catalog, inventory={}).problems[0].code == "not_owned"
    with pytest.raises(AttachmentError, match="whole number"):
        candidates(bare, "torso", catalog, inventory={"Robe": -1})


@pytest.mark.parametrize("kind", ["body", "weapon"])
def test_looks_and_data_come_through_every_form(kind, tmp_path):
    saved = {kind if key == "body" else key: value for key, value in SAVED.items()}
    build = Build.from_json(json.dumps(saved))
    build.save(tmp_path / "b.json")
    assert build.to_dict().items() >= saved.items() and build.kind == kind
    code = f"look: {build.to_share_code()}!"
    for copy in (Build.load(tmp_path / "b.json"), Build.from_share_code(code), pickle.loads(pickle.dumps(build))):
        assert (copy, hash(copy), type(copy)) == (build, hash(build), type(build))
    assert build != build.with_data("torso", {"durability": 79}) != build.with_morph("", "Heavy", 0)
    with pytest.raises(AttachmentError, match="This is a"):
        (WeaponBuild if kind == "body" else Outfit).from_share_code(code)
    with pytest.raises(TypeError):
        build.data["torso"]["marks"].append(1)


def test_a_look_is_inherited_and_goes_with_its_part():
    outfit = Outfit.from_dict(SAVED).with_color("Torso/Clasp", "skin", (0, 0, 1)).with_texture("", "Cloth", "Plaid")
    assert outfit.look_at("torso") == Look(
        {"Skin": (0.4, 0.2, 0.1), "Cloth": (1, 0, 0)}, {"Cloth": "Plaid"}, {"Heavy": 0.6}
    )
    assert outfit.look_at("torso/clasp").colors == {"skin": (0, 0, 1), "Cloth": (1, 0, 0)}
    assert outfit.with_texture("torso", "*", "Camo").look_at("torso").textures == {"*": "Camo"}
    assert outfit.with_part("torso", "Robe") == outfit
    assert (set(outfit.with_part("torso", "Tunic").looks), outfit.without_part("torso").data) == (
        {"", "torso/clasp"},
        {},
    )


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"looks": {"legs": {"morphs": {"A": 1}}}}, "holds no part"),
        ({"looks": {"": {"colours": {}}}}, 'Did you mean "colors"'),
        ({"looks": {"": {"colors": {"Skin": [255, 0, 0]}}}}, "1 is full"),
        ({"looks": {"": {"colors": {"Skin": "red"}}}}, "red, green, blue"),
        ({"looks": {"": {"morphs": {"A": float("nan")}}}}, "must be a number"),
        ({"looks": {"": {"morphs": {str(n): 0 for n in range(257)}}}}, "at most 256"),
        ({"looks": {"": {"textures": {"*": 4}}}}, "must be a name"),
        ({"data": {"": {"text": "x" * 4096}}}, "4,096 bytes"),
        ({"data": {"": {"n": 2**64}}}, "too large"),
        ({"data": {"": {"n": "\ud800"}}}, "The data of"),
        ({"data": {"": [1]}}, "expected a table"),
        ({"weapon": "Claymore"}, "not both"),
    ],
)
def test_bad_looks_and_data_are_refused_with_the_cause(fields, message):
    with pytest.raises(AttachmentError, match=message):
        Build.from_dict({"body": "Human", **fields})


@pytest.mark.parametrize(
    ("path", "look", "allowed"),
    [
        ("torso", Look({"cloth": (0.999, 0, 0), "Trim": (0, 1, 0)}, {"*": "Plaid"}), True),
        ("torso", Look({"Cloth": (0, 1, 0)}), False),
        ("torso", Look({"Cloth": (1, 0, 0, 0)}), False),
        ("torso", Look({"Skin": (0, 1, 0)}), False),
        ("", Look({"Skin": (0, 1, 0)}), True),
        ("", Look({"Cloth": (0, 1, 0)}), False),
        ("", Look({"*": (0, 1, 0)}), False),
        ("", Look(textures={"*": "Camo"}), False),
    ],
)
def test_a_pack_limits_looks(catalog, path, look, allowed):
    outfit = Outfit("Human", {"torso": "Tunic"}, looks={path: look})
    assert faults(outfit, catalog) == ([] if allowed else [("look", "torso", None)])
    if not path:
        assert preview(outfit.without_part("torso"), "torso", "Tunic", catalog).fits == allowed


@pytest.mark.parametrize(("name", "message"), [("Gone", "not installed"), ("Ruby", "no material fragment")])
def test_a_texture_is_a_definition_that_has_one(catalog, name, message):
    [problem] = validate_build(Outfit("Human").with_texture("", "*", name), catalog).problems
    assert message in problem.message


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("footprint = [1, 0]", "lower end first"),
        ("sockets.a.poss = [0, 0, 0]", 'Did you mean "pos"'),
        ("sockets = { a = {}, A = {} }", "two sockets"),
        ('slots = [{ name = "a", scale = 0 }]', "cannot be zero"),
        ("dyes.Cloth = [1, 0, 0]", "a list of colours"),
        (f'data.text = "{"x" * 70000}"', "65,536 bytes"),
        ('joints.hips = "Pelvis"', 'unknown key "joints"'),
    ],
    ids=range(7),
)
def test_a_bad_key_is_one_problem_at_its_line(write_pack, line, message):
    with pytest.raises(AttachmentError, match=message) as raised:
        Catalog.load(write_pack({"A.toml": f'name = "A"\n{line}'}))
    assert [problem.line for problem in raised.value.problems] == [2]


def railed(offset=0.0):
    slot = {"socket": "top", "rail": [-0.03, 0.05], "accepts_parts": ["Optic"], "default": "Optic"}
    slots = [{"name": "a", **slot}, {"name": "b", **slot}, {"name": "c", "pos": [0, offset, 0], **slot}]
    return Catalog([WeaponMaster(id="Gun", slots=slots), WeaponPart(id="Optic", footprint=[-0.025, 0.025])])


def test_parts_share_a_rail_by_their_footprints():
    catalog, stacked = railed(), WeaponBuild("Gun", {"a": "Optic", "b": "Optic"})
    assert faults(stacked, catalog) == [("overlap", "b", "a")]
    assert stacked.without_part("b").with_part("b", "Optic", catalog).positions == {"b": 0.05}
    for build in (complete_build(stacked, catalog), default_build("Gun", catalog)):
        assert len(build.parts) == 2 and faults(build, catalog) == []
        assert preview(build, "c", "Optic", catalog).problems[0].code == "overlap"
    crowded = WeaponBuild("Gun", {"a": "Optic"}, {"a": 0.01}).with_part("b", "Optic", catalog)
    assert faults(crowded, catalog) == []
    assert len(default_build("Gun", railed(0.1)).parts) == 3 and rule_hashes(railed(0.1)) != rule_hashes(catalog)
