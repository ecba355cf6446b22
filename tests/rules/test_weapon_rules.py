"""Each rule, stat and question, on a pack small enough to work out by eye."""

import pytest

from attachment_runtime import AttachmentError, Catalog, WeaponMaster, WeaponPart
from attachment_runtime.content import StatDeclaration
from attachment_runtime.weapons import (
    WeaponBuild,
    candidates,
    compute_stats,
    default_build,
    explain_stats,
    preview,
    resolve_build,
    rule_hashes,
    validate_build,
)
from tests.support.rules_pack import RULES_PACK, part

BASIC = WeaponBuild("Carbine", {"handguard": "Quad", "grip": "Grip"})


def problems(build, catalog):
    return [(problem.code, problem.path) for problem in validate_build(build, catalog).problems]


def test_every_problem_is_reported_with_its_slot(catalog):
    parts = {"top": "Grip", "muzzle": "Suppressor", "sock": "Thumbhole", "stock": "Bulpup", "handguard/left": "Light"}
    report = validate_build(WeaponBuild("Carbine", parts, {"muzzle": 0.01}), catalog)
    assert not report.usable
    assert [(problem.code, problem.path, str(problem)) for problem in report.problems] == [
        ("missing_required", "grip", "Carbine needs a part in its grip slot."),
        ("missing_required", "handguard", "Carbine needs a part in its handguard slot."),
        ("no_parent", "handguard/left", 'There is no part in "handguard" to hold "handguard/left".'),
        ("requirement", "muzzle", "Suppressor needs a part tagged Part.Threaded, such as Quad."),
        ("position", "muzzle", "Suppressor cannot slide: the muzzle slot has no rail."),
        (
            "unknown_slot",
            "sock",
            'Carbine has no slot "sock". Did you mean "stock"? Its slots: grip, handguard, muzzle, stock, top.',
        ),
        (
            "unknown_part",
            "stock",
            'The part "Bulpup" is not installed. Did you mean "Bullpup"? Parts for this slot: Bullpup, Thumbhole.',
        ),
        ("not_accepted", "top", "Grip does not fit the top slot of Carbine."),
    ]


def test_a_weapon_is_no_part_and_a_part_no_weapon(catalog):
    assert problems(WeaponBuild("Grip"), catalog) == [("unknown_weapon", "")]
    assert compute_stats(WeaponBuild("Grip"), catalog) == {}
    assert problems(BASIC.with_part("top", "Carbine"), catalog) == [("unknown_part", "top")]


def test_only_validation_sets_the_flags_and_any_change_clears_them(catalog):
    checked = validate_build(BASIC, catalog).build
    assert checked.validated and checked.usable and checked.guid == BASIC.guid and not BASIC.validated
    for changed in (checked.with_part("grip", "Grip"), checked.without_part("top"), checked.with_position("grip", 0)):
        assert not changed.validated and not changed.usable
    refused = validate_build(checked.without_part("grip"), catalog).build
    assert refused.validated and not refused.usable


def test_a_conflict_declared_on_one_side_refuses_from_both(catalog):
    scoped, armed = BASIC.with_part("top", "Scope4x"), BASIC.with_part("handguard/under", "Launcher")
    for refused in (preview(scoped, "handguard/under", "Launcher", catalog), preview(armed, "top", "Scope4x", catalog)):
        assert [problem.message for problem in refused.problems] == ["4x scope cannot be used with Launcher."]


def test_a_blocked_slot_stays_empty_and_is_not_required(catalog):
    build = BASIC.with_part("stock", "Thumbhole")
    assert problems(build, catalog) == [("blocked", "grip")]
    assert problems(build.without_part("grip"), catalog) == []
    assert {slot.path: slot.blocked_by for slot in resolve_build(build, catalog).slots if slot.blocked_by} == {
        "grip": "stock"
    }


def test_a_kit_replaces_the_mesh_and_the_tags_that_others_see(catalog):
    build = BASIC.with_part("top", "RedDot")
    converted = build.with_part("stock", "Bullpup").with_part("stock/cheek", "Light")
    assert problems(converted, catalog) == []
    assert [compute_stats(each, catalog)["ergonomics"] for each in (build, converted)] == [52, 50]
    resolved = resolve_build(converted, catalog)
    assert resolved.body.id == "Bullpup" and "Weapon.Bullpup" in resolved.tags and "Weapon.Rifle" not in resolved.tags
    assert [(record.shown, record.mount_on) for record in resolved.parts[-2:]] == [(False, ""), (True, "")]


def test_the_same_rail_twice_holds_two_lights(catalog):
    parts = {f"handguard/{side}/mount": "Light" for side in ("left", "right")}  # listed before what enables them
    build = WeaponBuild("Carbine", parts | {"handguard/left": "Rail", "handguard/right": "Rail", **BASIC.parts})
    assert problems(build, catalog) == []
    assert compute_stats(build, catalog)["weight"] == pytest.approx(2.8)
    lights = [(r.path, r.parent, r.socket) for r in build.records(catalog) if r.part == "Light"]
    assert lights == [("handguard/left/mount", "Rail", "end"), ("handguard/right/mount", "Rail", "end")]
    assert resolve_build(build, catalog).capabilities == ("FireMode.Semi", "Toggle.Light")
    assert resolve_build(build, catalog).can("toggle") and not resolve_build(BASIC, catalog).can("toggle")
    assert build.without_part("handguard").parts == {"grip": "Grip"}


def test_a_part_slides_within_its_rail(catalog):
    build = BASIC.with_part("top", "RedDot").with_position("top", 0.03004)
    record = build.records(catalog)[0]
    assert (record.socket, record.slot_tag, record.pos) == ("rail_top", "Slot.Optic", (0, 0.03, 0))
    assert problems(build.with_position("top", 0.05), catalog) == []
    assert problems(build.with_position("top", 0.0501), catalog) == [("position", "top")]
    assert build.with_part("top", "Scope4x", catalog).positions == {"top": 0.03}
    assert build.without_part("top").positions == build.with_position("top", None).positions == {}


def test_replacing_keeps_the_children_that_still_fit(catalog):
    build = BASIC.with_part("handguard/left", "Light").with_part("handguard/right", "Rail")
    build = build.with_part("handguard/right/mount", "Light")
    plain = build.with_part("handguard", "Plain", catalog)
    assert plain.parts == {"grip": "Grip", "handguard": "Plain", "handguard/left": "Light"}
    assert preview(build, "handguard", "Plain", catalog).dropped == ("handguard/right", "handguard/right/mount")
    assert plain.with_part("handguard", "Quad", catalog).part_at("handguard/under") == "Foregrip"
    assert problems(build.with_part("handguard", "Plain"), catalog) == [("unknown_slot", "handguard/right")]


def test_an_uninstalled_part_is_reported_and_kept(catalog):
    build = BASIC.with_part("handguard/left", "ModRail").with_part("handguard/left/mount", "Light")
    assert problems(build, catalog) == [("unknown_part", "handguard/left")]
    edited = validate_build(build, catalog).build.with_part("handguard", "Plain", catalog)
    saved = WeaponBuild.from_json(edited.to_json())
    assert (saved.part_at("handguard/left"), saved.part_at("handguard/left/mount")) == ("ModRail", "Light")
    assert problems(saved.with_part("handguard/left", "Light", catalog), catalog) == []


def test_candidates_say_what_changes_and_why_not(catalog):
    build = BASIC.with_part("handguard/under", "Launcher").with_part("muzzle", "Suppressor")
    found = {each.part.id: (each.fits, each.changes) for each in candidates(build, "TOP", catalog)}
    assert found == {"RedDot": (True, {"ergonomics": 2}), "Scope4x": (False, {"ergonomics": -4, "weight": 0.5})}
    assert len(candidates(build, "top", catalog, everything=True)) == len(catalog) - 1
    assert [problem.path for problem in preview(build, "handguard", "Plain", catalog).problems] == ["muzzle"]
    assert preview(build, "grip", None, catalog).fits
    with pytest.raises(AttachmentError, match=r'no slot "tip"\. Did you mean "top"'):
        candidates(build, "tip", catalog)


def test_a_stat_is_explained_by_its_parts(catalog):
    build = default_build("Carbine", catalog).with_part("handguard", "Quad", catalog).with_part("stock", "Thumbhole")
    recoil = explain_stats(build, catalog)["recoil"]
    assert (recoil.base, recoil.value) == (120, 90)
    assert [(each.path, each.modifier.percent) for each in recoil.contributions] == [
        ("handguard/under", -10),
        ("stock", -15),
    ]
    converted = build.with_part("stock", "Bullpup").with_part("top", "RedDot")
    assert [each.applied for each in explain_stats(converted, catalog)["ergonomics"].contributions] == [False]


@pytest.mark.parametrize(
    ("changes", "declared", "expected"),
    [
        ([{"add": 10}, {"percent": 20}, {"percent": 30}, {"multiply": 2}], {}, 180),
        ([{"percent": -150}], {}, 0),
        ([{"set": 7}, {"set": 3, "priority": 1}, {"set": 2, "priority": 1}, {"add": 5}], {}, 3),
        ([{"set": 0}], {}, 0),
        ([{"set": 500}], {"max": 100}, 100),
        ([{"percent": 15}], {"integer": True}, 58),
        ([{"add": -52.5}], {"integer": True}, -3),
        ([{"add": 1e15}, {"add": 0.01}, {"add": -1e15}], {}, 50.01),
        ([{"multiply": 1e15}] * 30, {"max": 9}, 9),
    ],
)
def test_the_formula(changes, declared, expected):
    weapon = WeaponMaster(id="Gun", stats={"x": 50}, modifiers=[{"stat": "X", **change} for change in changes])
    catalog = Catalog([weapon], {"x": StatDeclaration(**declared)})
    assert compute_stats(WeaponBuild("Gun"), catalog) == {"x": expected}


def test_letter_case_is_ignored_and_an_exact_match_wins(write_pack):
    catalog = Catalog.load(write_pack(RULES_PACK | {"twin/reddot.toml": part("PART.optic")}))
    build = WeaponBuild("carbine", {"HandGuard": "quad", "HANDGUARD\\Left": "LIGHT", "Grip": "grip"})
    assert problems(build, catalog) == []
    assert build.with_part("handguard/left", "Rail").parts["HandGuard/Left"] == "Rail"
    stats = [compute_stats(build.with_part("top", name), catalog)["Ergonomics"] for name in ("RedDot", "reddot")]
    assert stats == [52, 50]


def test_another_pack_adds_a_part_by_tag_and_rules_follow_changes(write_pack):
    mod = write_pack({}, "mod")
    catalog = Catalog.load(write_pack(RULES_PACK), mod)
    build = BASIC.with_part("top", "Thermal")
    assert problems(build, catalog) == [("unknown_part", "top")]
    write_pack({"Thermal.toml": part("Part.Optic.Thermal")}, "mod")
    catalog.reload()
    assert problems(build, catalog) == []
    catalog.add(WeaponPart(id="Thermal", tags=["Part.Optical"]))
    assert problems(build, catalog) == [("not_accepted", "top")]


def test_hashes_cover_rules_and_not_looks(write_pack):
    def hashes(name, file="Grip.toml", old="", new=""):
        return dict(
            rule_hashes(Catalog.load(write_pack(RULES_PACK | {file: RULES_PACK[file].replace(old, new)}, name)))
        )[name]

    original = hashes("a")
    assert hashes("b", "Carbine.toml", "rail_top", "other_socket") == original
    assert hashes("c", "Scope4x.toml", "4x scope", "Zielfernrohr") == original
    assert hashes("d", "Scope4x.toml", "-4", "-4.0") == original
    assert hashes("e", "Scope4x.toml", "-4", "-5") != original
    assert hashes("f", "Carbine.toml", "Semi", "Auto") != original
    assert hashes("g", "pack.toml", "100", "90") != original
    assert [name for name, _ in rule_hashes(Catalog([WeaponPart(id="X")]))] == ["(added in Python)"]


@pytest.mark.parametrize(
    ("slots", "message"),
    [
        ('{ name = "a" }, { name = "A" }', 'two slots are named "A"'),
        ('{ name = "a/b" }', "has no slash"),
        ('{ name = "a", rail = [0.1, 0] }', "lower end first"),
    ],
)
def test_a_bad_slot_is_refused_with_its_line(write_pack, slots, message):
    with pytest.raises(AttachmentError, match=f"Bad.toml:3: .*{message}"):
        Catalog.load(write_pack({"Bad.toml": part("Part", f"slots = [{slots}]")}))


def test_a_build_of_nothing_but_conflicts_gets_a_bounded_report():
    slots = [{"name": f"s{n}", "accepts": ["Loner"]} for n in range(256)]
    catalog = Catalog([WeaponMaster(id="Gun", slots=slots), WeaponPart(id="P", tags=["Loner"], conflicts=["Loner"])])
    assert problems(WeaponBuild("Gun", {"s0": "P"}), catalog) == []
    assert problems(WeaponBuild("Gun", {"s0": "P", "s1": "P"}), catalog) == [("conflict", "s0")]
    assert len(problems(WeaponBuild("Gun", {slot["name"]: "P" for slot in slots}), catalog)) == 1024
