"""Calls that are alike take the same kinds of argument."""

from pathlib import Path

import pytest

from attachment_runtime import AttachmentError, Catalog, WeaponSubsystem
from attachment_runtime.weapons import (
    Item,
    compute_stats,
    default_build,
    optimize,
    preview,
    random_build,
    validate_build,
)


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


def test_searches_take_definitions_too(demo):
    carbine, dot = demo["Carbine"], demo["RedDot"]
    assert default_build(carbine, demo) == default_build("Carbine", demo)
    assert random_build(carbine, demo, 1, banned=dot) == random_build("Carbine", demo, 1, banned="RedDot")
    for pinned in ({"optic": dot}, [dot]):
        assert "RedDot" in optimize(carbine, demo, {"weight": -1}, pinned=pinned).build.parts.values()
    with pytest.raises(AttachmentError, match='"optic" is pinned to None'):
        optimize(carbine, demo, {"weight": -1}, pinned={"optic": None})


def test_an_empty_hand_holds_nothing(demo):
    outfit = default_build(next(each for each in demo if each.kind == "body"), demo)
    assert compute_stats(outfit, demo, held=[None]) == compute_stats(outfit, demo)
    assert validate_build(outfit, demo, held=[None]).usable


def test_a_build_and_its_item_serve_alike(demo):
    me, build = WeaponSubsystem(demo).add_player(), default_build("Carbine", demo)
    me.inventory.add(build)
    item = me.inventory.find("Carbine")
    assert compute_stats(item, demo) == compute_stats(build, demo) and validate_build(item, demo).usable
    assert me.drop(build).ok and not me.inventory
