"""A pack with no body gets a generated one, which every rule treats as any other."""

import json
from pathlib import Path

import pytest

from attachment_runtime import Catalog, Outfit, WeaponSubsystem
from attachment_runtime.weapons import candidates, compute_stats, random_build, rule_hashes, validate_build

SAVED = Path(__file__).parents[1] / "data/0.2.0/no-body"
EXPECTED = json.loads((SAVED / "expected.json").read_text())


@pytest.fixture
def catalog():
    return Catalog.load(SAVED / "pack")


@pytest.fixture
def me(catalog):
    return WeaponSubsystem(catalog).add_player()


def test_what_an_earlier_release_saved_opens_whole(catalog, me):
    assert me.set_outfit(Outfit.from_share_code(EXPECTED["share_code"])).ok
    assert me.character.outfit == EXPECTED["outfit"]
    assert me.wear("Garment", None).ok and me.character.outfit == {"Cloak": "Cloak"}
    me.restore_loadout(SAVED / "loadout.json")
    assert me.character.outfit == EXPECTED["outfit"]
    assert [list(each) for each in rule_hashes(catalog)] == EXPECTED["rule_hashes"]


def test_the_rules_take_its_outfits_with_the_games_own_catalog(catalog):
    outfit = Outfit.from_share_code(EXPECTED["share_code"])
    assert validate_build(outfit, catalog) and compute_stats(outfit, catalog) == {"armor": 2}
    assert len(candidates(outfit, "Garment.Head", catalog)) == 2
    assert validate_build(random_build(outfit.body, catalog), catalog)
    assert outfit.body not in [definition.id for definition in catalog]


def test_nested_tags_are_one_place_in_a_whole_outfit_too(me):
    outfit = me.character.outfit_build.with_part("garment", "Goggles").with_part("Garment.Head.Hard", "Helmet")
    assert me.set_outfit(outfit).reason == '"garment" and "Garment.Head.Hard" are the same place.'
