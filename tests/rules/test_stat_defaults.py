"""A weapon that relies on a stat's default has it everywhere: in play, in stats, in the gunsmith and the optimiser."""

import random
from itertools import product

import pytest

from attachment_runtime import AttachmentError, Catalog, WeaponSubsystem
from attachment_runtime.content import Modifier, Slot, StatDeclaration, WeaponMaster, WeaponPart
from attachment_runtime.studio.gunsmith.editing.stats import stat_ranges
from attachment_runtime.weapons import WeaponBuild, compute_stats, explain_stats, optimize, preview
from attachment_runtime.weapons.play.handling import handling_of

MANUAL = {
    "fire_rate": 600,
    "capacity": 30,
    "reserve": 120,
    "burst": 3,
    "reload_time": 2,
    "empty_reload_time": 2,
    "chamber": 0,
    "attack_time": 0.5,
    "draw_time": 0.3,
    "aim_time": 0.2,
    "volume": 1,
    "loudness": 160,
}
BARE, FITTED = WeaponBuild("Gun"), WeaponBuild("Gun", {"a": "Part"})


def armoury(*modifiers, declared=(), **gun):
    part = WeaponPart(id="Part", modifiers=modifiers)
    gun = WeaponMaster(id="Gun", slots=[Slot(name="a", accepts_parts=["Part"])], **gun)
    return Catalog([gun, part], {name: StatDeclaration() for name in declared})


def test_declaring_a_stat_changes_nothing_in_play():
    catalog = armoury(declared=[*MANUAL, "recoil", "weight"])
    assert compute_stats(BARE, catalog) == {**MANUAL, "recoil": 0, "weight": 0}
    declared, plain = (handling_of(BARE, each) for each in (catalog, armoury()))
    assert all(getattr(declared, name) == getattr(plain, name) for name in plain.__slots__ if name != "stats")
    assert WeaponSubsystem(catalog).add_player().give(BARE).value.gameplay.magazine == 30


@pytest.mark.parametrize("declared", [False, True])
@pytest.mark.parametrize("stat", MANUAL)
def test_a_part_adds_to_the_default(stat, declared):
    catalog, default = armoury(Modifier(stat=stat.upper(), add=10), declared=[stat] * declared), MANUAL[stat]
    assert [compute_stats(build, catalog)[stat] for build in (BARE, FITTED)] == [default, default + 10]
    assert explain_stats(FITTED, catalog)[stat].base == default
    assert preview(BARE, "a", "Part", catalog).changes[stat] == pytest.approx(10)
    assert optimize("Gun", catalog, {stat: 1}).score == default + 10
    assert optimize("Gun", catalog, {stat: 1}, [f"{stat} <= {default}"]).build == BARE
    (bar,) = stat_ranges("Gun", catalog).values()
    assert bar.share(default) < bar.share(default + 10) < 1


def test_a_derived_default_follows_its_source():
    catalog = armoury(Modifier(stat="capacity", add=10), Modifier(stat="reserve", add=5))
    gameplay = WeaponSubsystem(catalog).add_player().give(FITTED).value.gameplay
    assert (gameplay.magazine, gameplay.reserve, explain_stats(FITTED, catalog)["reserve"].base) == (40, 165, 160)


def test_a_base_of_the_weapons_own_wins_and_a_blade_has_no_rounds():
    assert compute_stats(FITTED, armoury(Modifier(stat="capacity", add=10), stats={"Capacity": 0}))["capacity"] == 10
    blade = armoury(declared=["capacity", "reserve"], capabilities=["Melee"])
    assert compute_stats(BARE, blade) == {"capacity": 0, "reserve": 0}


def test_first_person_moves_a_weapon_with_no_base_as_a_typical_one():
    catalog = armoury(Modifier(stat="recoil", percent=-20), declared=["recoil", "weight"])
    assert (handling_of(FITTED, catalog).recoil, handling_of(FITTED, catalog).weight) == (40, 3)


@pytest.mark.parametrize("seed", range(60))
def test_the_optimiser_agrees_with_trying_every_build(seed):
    chance = random.Random(seed)
    pairs = [("capacity", "reserve"), ("reload_time", "empty_reload_time"), ("loudness", "volume")]
    stats = [stat for pair in chance.sample(pairs, chance.choice([1, 1, 2])) for stat in pair]

    def modifier():
        operation = chance.choice(["add", "add", "percent", "percent", "multiply", "set"])
        amount = {"percent": chance.randint(-30, 30), "multiply": chance.choice([0.9, 1.1])}
        return Modifier(stat=chance.choice(stats), **{operation: amount.get(operation, chance.randint(-9, 9))})

    slots = {slot: [f"{slot}{number}" for number in range(3)] for slot in "abc"}
    parts = [WeaponPart(id=name, modifiers=[modifier(), modifier()]) for names in slots.values() for name in names]
    gun = WeaponMaster(id="Gun", slots=[Slot(name=slot, accepts_parts=names) for slot, names in slots.items()])
    catalog = Catalog([gun, *parts], {stat: StatDeclaration(integer=stat == "capacity") for stat in stats})
    every = [
        compute_stats(WeaponBuild("Gun", {name[0]: name for name in names if name}), catalog)
        for names in product(*([None, *names] for names in slots.values()))
    ]
    weights = {stat: chance.choice([-3, -1, 0, 1, 2]) for stat in stats}
    limited = chance.choice(stats)
    most = chance.choice(every)[limited] + 1e-6
    best = max(sum(weights[stat] * each[stat] for stat in stats) for each in every if each[limited] <= most)
    found = optimize("Gun", catalog, weights, [f"{limited} <= {most}"], time_limit=60)
    assert found.proven and found.score == pytest.approx(best)
    with pytest.raises(AttachmentError, match="No "):
        optimize("Gun", catalog, weights, [f"{limited} > {max(each[limited] for each in every) + 1}"], time_limit=60)


def test_a_source_with_too_many_values_to_try_still_gives_a_good_build():
    chance, slots = random.Random(1), {slot: [f"{slot}{number}" for number in range(6)] for slot in "abcde"}
    gun = WeaponMaster(id="Gun", slots=[Slot(name=slot, accepts_parts=names) for slot, names in slots.items()])
    parts = [
        WeaponPart(
            id=name,
            modifiers=[
                Modifier(stat="reload_time", multiply=chance.uniform(0.8, 1.2)),
                Modifier(stat="weight", add=chance.random()),
            ],
        )
        for names in slots.values()
        for name in names
    ]
    catalog = Catalog([gun, *parts], {"weight": StatDeclaration(), "empty_reload_time": StatDeclaration()})
    best, found = (
        optimize("Gun", catalog, {stat: -1}, ["weight <= 1.2"], time_limit=60)
        for stat in ("reload_time", "empty_reload_time")
    )
    assert not found.proven and found.score == pytest.approx(best.score, rel=0.05)
