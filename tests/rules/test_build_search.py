"""Completing, drawing and optimizing builds: what they prefer, and what they say when they cannot."""

import pytest

from attachment_runtime import AttachmentError, Catalog, WeaponMaster, WeaponPart
from attachment_runtime.builds.search.best_first import OutOfTime
from attachment_runtime.weapons import (
    WeaponBuild,
    complete_build,
    default_build,
    optimize,
    random_build,
    validate_build,
)


def risers(*slots):
    """A rail that accepts rails, each of which is an improvement."""
    rails = [{"name": name, "accepts": ["Rail"], "default": "Riser"} for name in slots]
    riser = WeaponPart(id="Riser", tags=["Rail"], slots=rails, modifiers=[{"stat": "height", "add": 1}])
    return Catalog([WeaponMaster(id="Gun", stats={"height": 0}, slots=rails[:1]), riser])


def test_completing_prefers_defaults_and_adds_only_what_is_needed(catalog):
    assert complete_build(WeaponBuild("Carbine"), catalog).parts == {"grip": "Grip", "handguard": "Plain"}
    quiet = complete_build(WeaponBuild("Carbine", {"Muzzle": "Suppressor", "stock": "Thumbhole"}), catalog)
    assert quiet.parts == {"handguard": "Quad", "Muzzle": "Suppressor", "stock": "Thumbhole"}


def test_completing_says_why_it_cannot(catalog):
    with pytest.raises(AttachmentError, match='"Gone" is not installed'):
        complete_build(WeaponBuild("Carbine", {"top": "Gone"}), catalog)
    catalog.add(WeaponPart(id="Grip", conflicts=["Part.Optic"]), WeaponPart(id="Thumbhole"))
    with pytest.raises(AttachmentError, match=r"its grip slot\. Grip cannot be used with RedDot"):
        complete_build(WeaponBuild("Carbine", {"top": "RedDot"}), catalog)


def test_random_builds_vary_and_honour_bans_and_fill(catalog):
    builds = [random_build(None, catalog, seed, banned=["Launcher"]) for seed in range(100)]
    used = {name for build in builds for name in build.parts.values()}
    assert used == {item.id for item in catalog} - {"Carbine", "Launcher"}
    assert all(
        random_build("Carbine", catalog, seed, fill=0).parts.keys() == {"grip", "handguard"} for seed in range(9)
    )


def test_optimize_leaves_off_parts_that_earn_nothing(catalog):
    best = optimize("carbine", catalog, {"Recoil": -1}, "weight<=3", pinned={"handguard/left/mount": "Light"})
    assert (best.score, best.proven) == (-90, True)
    assert sorted(best.build.parts.values()) == ["Foregrip", "Light", "Quad", "Rail", "Thumbhole"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": {"recoyl": 1}}, 'Did you mean "recoil"'),
        ({"weights": {"recoil": float("nan")}}, "ordinary number"),
        ({"limits": ["weight about 4"]}, "is not a limit"),
        ({"limits": ["weight <= 1"]}, "it stays between 2.6 and"),
        ({"pinned": ["top=Grip"]}, "Grip does not fit the top slot"),
        ({"pinned": ["Scope4x", "Launcher"]}, "with these pinned parts"),
        ({"pinned": ["Grip"], "banned": ["grip"]}, "both pinned and banned"),
        ({"banned": ["Scope4"]}, 'Did you mean "Scope4x"'),
        ({"time_limit": 1e-9}, "Allow more time"),
    ],
)
def test_optimize_says_why_it_has_no_answer(catalog, arguments, message):
    with pytest.raises(AttachmentError, match=message):
        optimize("Carbine", catalog, **{"weights": {"recoil": -1}, **arguments})


def test_rails_that_accept_rails_end_at_the_limits_of_a_build():
    catalog = risers("a")
    assert default_build("Gun", catalog).parts == {"a": "Riser"}
    best = optimize("Gun", catalog, {"height": 1}, time_limit=60)
    assert (best.score, best.proven) == (64, True)
    branching = risers("a", "b")
    assert validate_build(random_build("Gun", branching, 0, fill=1), branching).usable


def test_a_search_that_is_cut_short_says_so(monkeypatch):
    ticks = iter(range(10**9))
    monkeypatch.setattr("attachment_runtime.builds.search.optimize.monotonic", lambda: next(ticks))
    best = optimize("Gun", catalog := risers("a", "b"), {"height": 1}, time_limit=1500)
    assert not best.proven and best.score > 64 and validate_build(best.build, catalog).usable


def test_a_search_too_large_for_memory_is_refused(monkeypatch):
    parts = [WeaponPart(id=f"P{n}", tags=["Part"], conflicts_parts=[f"P{n + 1}"]) for n in range(50)]
    catalog = Catalog([WeaponMaster(id="Gun", slots=[{"name": "a", "accepts": ["Part"], "required": True}]), *parts])
    monkeypatch.setattr("attachment_runtime.builds.search.space.MAX_SIZE", 2000)
    for search in (
        lambda: optimize("Gun", catalog, {}),
        lambda: random_build("Gun", catalog),
        lambda: complete_build(WeaponBuild("Gun"), catalog),
    ):
        with pytest.raises(AttachmentError, match="Gun has too many parts"):
            search()
    assert optimize("Gun", catalog, {}, banned=[part.id for part in parts[5:]]).proven


def weighed(base, *parts, slots=("a", "b")):
    """A gun whose slots take any of the parts, which are given as (weight, their own slots)."""
    definitions = [WeaponMaster(id="Gun", stats={"weight": base, "fun": 0}, slots=rail_slots(slots))]
    for number, (weight, own) in enumerate(parts):
        changes = [{"stat": "weight", "add": weight}, {"stat": "fun", "add": 1 + number}]
        definitions.append(WeaponPart(id=f"P{number}", tags=["Rail"], slots=rail_slots(own), modifiers=changes))
    return Catalog(definitions)


def rail_slots(names):
    return [{"name": name, "accepts": ["Rail"]} for name in names]


def test_risers_on_risers_are_stacked_up_to_the_limit():
    best = optimize("Gun", weighed(1, (0.25, "ab"), slots="a"), {"fun": 1}, ["weight <= 2"], time_limit=60)
    assert (best.score, best.proven) == (4, True)


def test_the_smallest_build_serves_when_time_runs_out_before_any_other(monkeypatch):
    def never_done(*_):
        raise OutOfTime

    monkeypatch.setattr("attachment_runtime.builds.search.optimize.goals", never_done)
    best = optimize("Gun", weighed(1, (0.25, "ab")), {"fun": 1}, ["weight <= 2"], pinned={"b": "P0"})
    assert (dict(best.build.parts), best.proven) == ({"b": "P0"}, False)


@pytest.mark.parametrize(
    ("second", "limit", "fun"),
    [(0.2, "<= 0.3", 3), (0.2, "== 0.3", 3), (0.2, "< 0.3", 2), (0.7, "< 0.8", 2), (0.7, "== 0.8", 3)],
)
def test_a_limit_is_met_as_it_would_be_on_paper(second, limit, fun):
    best = optimize("Gun", weighed(0, (0.1, ""), (second, "")), {"fun": 1}, [f"weight {limit}"])
    assert (best.score, best.proven) == (fun, True)
