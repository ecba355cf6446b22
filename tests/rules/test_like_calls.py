"""Calls that are alike take the same kinds of argument."""

from pathlib import Path

import pytest

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.weapons import Item, compute_stats, default_build, preview, validate_build


@pytest.fixture(scope="module")
def demo():
    return Catalog.load(Path(__file__).parents[2] / "models")


def test_none_removes_even_what_is_not_there(demo):
    bare = default_build("Carbine", demo)
    fitted = bare.with_part("optic", "RedDot")
    assert fitted.with_part("OPTIC", None) == fitted.with_part("optic", None, demo) == bare != fitted
    assert bare.with_part("optic", None) == bare.with_color("optic", "Metal", None) == bare


def test_a_definition_serves_as_its_name(demo):
    weapons, dot, cap = WeaponSubsystem(demo), demo["RedDot"], demo["Cap"]
    me, bare = weapons.add_player(), default_build("Carbine", demo)
    rifle = me.give("Carbine").value
    assert rifle.build == bare and me.set_part("optic", dot, rifle).ok and me.wear("Garment.Head", cap).ok
    assert rifle.build == bare.with_part("optic", dot, demo) == preview(bare, "optic", dot, demo).build
    assert me.inventory.add(cap, 3).ok and me.inventory.remove(cap).ok and me.drop(cap).ok
    assert me.inventory == {"Cap": 1} and weapons.spawn(cap).item == Item("Cap")


def test_a_build_and_its_item_serve_alike(demo):
    me, build = WeaponSubsystem(demo).add_player(), default_build("Carbine", demo)
    me.inventory.add(build)
    item = me.inventory.find("Carbine")
    assert compute_stats(item, demo) == compute_stats(build, demo) and validate_build(item, demo).usable
    assert me.drop(build).ok and not me.inventory
