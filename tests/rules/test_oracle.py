"""A real game's parts, against the stats that others computed for its factory presets."""

import pytest

from attachment_runtime import Catalog
from attachment_runtime.weapons import (
    WeaponBuild,
    check_rules,
    complete_build,
    compute_stats,
    optimize,
    random_build,
    reachable_parts,
    validate_build,
)
from tests.support.oracle import oracle_presets, write_oracle_pack


@pytest.fixture(scope="module")
def oracle(shared, tmp_path_factory):
    return Catalog.load(write_oracle_pack(tmp_path_factory.mktemp("oracle")))


def test_every_preset_validates_and_gives_the_published_stats(oracle):
    presets = oracle_presets()
    assert len(presets) == 166
    for preset, build in presets:
        assert validate_build(build, oracle).problems == (), preset["name"]
        stats = compute_stats(build, oracle)
        assert all(abs(stats[stat] - preset[stat]) < 1 for stat in ("ergonomics", "recoil")), preset["name"]
        assert WeaponBuild.from_share_code(build.to_share_code()) == build


def test_the_pack_checks_clean_and_every_weapon_can_be_built(oracle):
    assert check_rules(oracle) == []
    for seed, weapon in enumerate(item.id for item in oracle if item.kind == "weapon"):
        assert validate_build(random_build(weapon, oracle, seed), oracle).usable
        assert validate_build(complete_build(WeaponBuild(weapon), oracle), oracle).usable


def test_the_largest_weapon_is_optimized_with_proof(oracle):
    weapon = max((item.id for item in oracle if item.kind == "weapon"), key=lambda w: len(reachable_parts(w, oracle)))
    best = optimize(weapon, oracle, {"ergonomics": 1, "recoil": -1}, ["weight <= 4"], time_limit=120)
    assert best.proven and validate_build(best.build, oracle).usable and best.stats["weight"] <= 4
    assert best.score == pytest.approx(81.48)
