"""Mistakes in a pack's rules, each with its file and line."""

from pathlib import Path

import pytest

from attachment_runtime.content.catalog import PartialCatalog
from attachment_runtime.content.pack import read_pack
from attachment_runtime.weapons import check_rules
from tests.support.rules_pack import RULES_PACK, part


@pytest.fixture
def check(write_pack):
    return lambda files: check_rules(PartialCatalog([read_pack(write_pack(RULES_PACK | files))]))


def test_a_sound_pack_has_no_problem(check):
    assert check({}) == []


@pytest.mark.parametrize(
    ("line", "severity", "message"),
    [
        ('modifiers = [{ stat = "recoyl", add = 1 }]', "error", 'Did you mean "recoil"'),
        ('fragments = [{ type = "stat", stat = "armour", add = 1 }]', "warning", 'unknown stat "armour"'),
        ('conflicts_parts = ["Luncher"]', "error", 'unknown part "Luncher". Did you mean "Launcher"'),
        ('requires_parts = ["Gone"]', "error", 'unknown part "Gone"'),
        ('slots = [{ name = "a", accepts_parts = ["Carbine"] }]', "error", "no weapon part"),
        ('slots = [{ name = "a", accepts = ["Part.Sid"] }]', "warning", 'Did you mean "Part.Side"'),
        ('slots = [{ name = "a", accepts = ["Part.Sid"], required = true }]', "error", "nothing can fill"),
        ('slots = [{ name = "a", required = true }]', "error", "it accepts no part"),
        ('slots = [{ name = "a", accepts_parts = ["New"], required = true }]', "error", "without end"),
        (
            'slots = [{ name = "a", accepts = ["Part.Side"], required = true }]\nconflicts = ["Part.Side"]',
            "error",
            "conflicts with New",
        ),
        ('slots = [{ name = "a", accepts_parts = ["Light"], default = "Grip" }]', "error", "its own default"),
        ('slots = [{ name = "a", accepts_parts = ["New"], default = "new" }]', "error", "cycle: New -> New"),
        ('requires.all = ["Weapon.Rifel"]', "error", 'Did you mean "Weapon.Rifle"'),
        ('requires = { all = ["Part.Optic.Magnified"], none = ["Part.Optic"] }', "error", "rules it out"),
        ('requires.all = ["Weapon.Pistol"]', "error", "on every weapon"),
        ('requires.any = ["Weapon.Rifle", "Weapon.Bow"]', "warning", '"Weapon.Bow"'),
        ('modifiers = [{ stat = "recoil", add = 1, when.none = ["Part.Optic"] }]', "error", "has itself"),
        ('conflicts = ["Part.Lazer"]', "warning", '"Part.Lazer"'),
        ('conflicts_parts = ["Carbine"]', "warning", "fits nowhere"),
        ('blocks = ["Slot.Grp"]', "warning", 'Did you mean "Slot.Grip"'),
        ('blocks_slots = ["stok"]', "warning", 'Did you mean "stock"'),
    ],
)
def test_each_mistake_is_one_problem_at_its_line(check, line, severity, message):
    [problem] = check(
        {"New.toml": part("Part.Optic", line), "Pistol.toml": 'kind = "weapon"\ntags = ["Weapon.Pistol"]'}
    )
    assert (Path(problem.file).name, problem.line, problem.severity) == ("New.toml", 3, severity)
    assert message in problem.message


def test_a_part_fits_nowhere_even_on_a_part_that_fits_nowhere(check):
    found = check({"A.toml": part("Part.Optik", 'slots = [{ name = "a", accepts = ["X"] }]'), "B.toml": part("X")})
    assert [problem.message[:16] for problem in found] == ['"A" fits nowhere', '"B" fits nowhere']
    assert 'Did you mean "Part.Optic"' in found[0].message


def test_a_default_that_breaks_a_rule_is_reported(check):
    [problem] = check({"Plain.toml": part("Part.Handguard", 'requires_parts = ["Grip"]')})
    assert 'the default "Plain" in "handguard" is left off' in problem.message


@pytest.mark.parametrize("file", ["Carbine.toml", "Quad.toml", "Grip.toml", "pack.toml"])
def test_an_unreadable_file_causes_no_problems_in_others(check, file):
    drum = part("Part.Side", 'modifiers = [{ stat = "capacity", add = 1 }]')
    assert check({file: RULES_PACK[file] + "\n= broken", "Drum.toml": drum}) == []


@pytest.mark.parametrize("damage", ["\n= broken", "\ntagz = []"])
def test_an_unreadable_file_hides_no_mistake_that_it_could_not_mend(check, damage):
    [problem] = check(
        {"Grip.toml": RULES_PACK["Grip.toml"] + damage, "New.toml": part("Part.Side", 'conflicts = ["X"]')}
    )
    assert 'no weapon or part has the tag "X"' in problem.message


def test_a_file_past_salvaging_causes_no_problems_in_others(check):
    assert check({"Carbine.toml": "= broken\n" * 9}) == []
