"""The rules and the searches against a plain restatement of them, on seeded catalogs."""

import operator
from functools import cache
from random import Random

import pytest

from attachment_runtime import AttachmentError
from attachment_runtime.weapons import (
    WeaponBuild,
    candidates,
    complete_build,
    compute_stats,
    explain_stats,
    optimize,
    random_build,
    resolve_build,
    validate_build,
)
from tests.support.rule_model import STATS, every_build, exact_stats, is_usable, small_catalog

SEEDS = range(60)
COMPARE = {"<=": operator.le, ">=": operator.ge, "<": operator.lt, ">": operator.gt, "==": operator.eq}


@cache
def world(seed):
    """A catalog small enough to enumerate, with all of its builds and the usable ones."""
    for attempt in range(100):
        catalog = small_catalog(seed * 100 + attempt)
        if len(builds := every_build(catalog)) <= 1500:
            break
    return catalog, builds, [parts for parts in builds if is_usable(parts, catalog)]


def test_the_catalogs_exercise_both_outcomes_and_every_rule():
    codes = set()
    for seed in SEEDS:
        catalog, builds, _ = world(seed)
        for parts in builds[::7]:
            codes.update(problem.code for problem in validate_build(WeaponBuild("Gun", parts), catalog).problems)
    assert codes == {"conflict", "blocked", "requirement", "missing_required"}
    assert len(SEEDS) / 2 < sum(len(world(seed)[2]) > 3 for seed in SEEDS) < len(SEEDS)


def test_validation_and_stats_agree_with_the_model():
    for seed in SEEDS:
        catalog, builds, usable = world(seed)
        random = Random(seed)
        for parts in random.sample(builds, min(40, len(builds))) + usable[:20]:
            build = WeaponBuild("Gun", parts)
            assert validate_build(build, catalog).usable == is_usable(parts, catalog), (seed, parts)
            stats = compute_stats(build, catalog)
            assert stats == pytest.approx(exact_stats(parts, catalog), abs=1e-9), (seed, parts)
            shuffled = WeaponBuild("Gun")
            for path in random.sample(list(parts), len(parts)):
                shuffled = shuffled.with_part(path, parts[path])
            assert shuffled == build and compute_stats(shuffled, catalog) == stats
            assert {name: item.value for name, item in explain_stats(build, catalog).items()} == stats


def test_random_edits_are_never_usable_against_a_rule_and_always_survive_saving():
    for seed in SEEDS:
        catalog, _, usable = world(seed)
        random = Random(seed)
        build = WeaponBuild("Gun", random.choice(usable or [{}]))
        names = [item.id for item in catalog if item.kind == "part"] + ["Uninstalled"]
        for _ in range(30):
            path = random.choice([slot.path for slot in resolve_build(build, catalog).slots] + ["top/side"])
            match random.randrange(5):
                case 0 | 1:
                    build = build.without_part(path)
                case 2 if path in build.parts:
                    build = build.with_position(path, random.uniform(-0.04, 0.06))
                case _:
                    build = build.with_part(path, random.choice(names), random.choice([catalog, None]))
            assert not build.validated and not build.usable
            build = validate_build(build, catalog).build
            assert build.usable == is_usable(build.parts, catalog, build.positions), (seed, build)
            loaded = WeaponBuild.from_json(build.to_json())
            assert loaded == build and loaded.guid == build.guid and not loaded.usable
            assert WeaponBuild.from_share_code(build.to_share_code()) == build


def test_a_candidate_predicts_the_build_that_fitting_it_gives():
    for seed in SEEDS:
        catalog, _, usable = world(seed)
        for parts in Random(seed).sample(usable, min(2, len(usable))):
            build = WeaponBuild("Gun", parts)
            before = compute_stats(build, catalog)
            for slot in resolve_build(build, catalog).slots:
                for candidate in candidates(build, slot.path, catalog, everything=True):
                    after = candidate.build
                    broken = {p for p in validate_build(after, catalog).problems if p.code != "missing_required"}
                    assert set(candidate.problems) == broken, (seed, after)
                    assert candidate.stats == compute_stats(after, catalog)
                    assert candidate.changes == {s: v - before[s] for s, v in candidate.stats.items() if v != before[s]}
                    assert parts.keys() - after.parts.keys() <= set(candidate.dropped)


def test_a_random_build_is_usable_whenever_any_is():
    for seed in SEEDS:
        catalog, _, usable = world(seed)
        if not usable:
            with pytest.raises(AttachmentError, match="cannot be completed"):
                random_build("Gun", catalog, 0)
            continue
        builds = [random_build("Gun", catalog, draw) for draw in range(12)]
        assert all(build.parts in usable for build in builds), seed
        assert builds[5] == random_build("Gun", catalog, 5)
        assert len(usable) < 10 or len(set(builds)) > 2


def test_completing_succeeds_exactly_when_some_usable_build_holds_those_parts():
    for seed in SEEDS:
        catalog, builds, usable = world(seed)
        for parts in [{}, *Random(seed).sample(builds, min(10, len(builds)))]:
            build = WeaponBuild("Gun", parts).without_part("front").without_part("top/side")
            if any(build.parts.items() <= whole.items() for whole in usable):
                completed = complete_build(build, catalog)
                assert completed.parts in usable and build.parts.items() <= completed.parts.items(), seed
                assert completed.guid == build.guid
            else:
                with pytest.raises(AttachmentError, match="cannot be completed"):
                    complete_build(build, catalog)


def test_optimize_equals_brute_force():
    answered = 0
    for seed in (*SEEDS, 589, 929):  # the last two have a strict limit within rounding of a stat's lowest value
        catalog, builds, usable = world(seed)
        random = Random(seed)
        table = [(parts, compute_stats(WeaponBuild("Gun", parts), catalog)) for parts in usable]
        names = [item.id for item in catalog if item.kind == "part"]
        for _ in range(10):
            weights = {
                stat: random.choice([-2, -1, -0.3, 0.5, 1, 3]) for stat in random.sample(STATS, random.randint(1, 3))
            }
            edge = random.choice(table)[1] if table else dict.fromkeys(STATS, 0)
            limits = [
                (stat, random.choice(list(COMPARE)), edge[stat]) for stat in random.sample(STATS, random.randint(0, 2))
            ]
            pins = dict([pin for pin in random.choice(usable or builds).items() if random.random() < 0.12])
            anywhere = [name for name in names if random.random() < 0.03]
            banned = [name for name in names if random.random() < 0.06]
            scores = {
                WeaponBuild("Gun", parts): sum(weight * stats[stat] for stat, weight in weights.items())
                for parts, stats in table
                if all(COMPARE[sign](stats[stat], value) for stat, sign, value in limits)
                and pins.items() <= parts.items()
                and set(anywhere) <= set(parts.values())
                and not set(banned) & set(parts.values())
            }
            pinned = [f"{path}={name}" for path, name in pins.items()] + anywhere
            request = (weights, [f"{stat} {sign} {value!r}" for stat, sign, value in limits], pinned, banned, 60)
            if not scores:
                with pytest.raises(AttachmentError, match=r"No (valid )?build|cannot be completed|pinned and banned"):
                    optimize("Gun", catalog, *request)
                continue
            best = optimize("Gun", catalog, *request)
            assert best.proven and best.build in scores, (seed, request)
            assert best.score == pytest.approx(max(scores.values()), abs=1e-7), (seed, request)
            assert best.score == pytest.approx(scores[best.build])
            answered += 1
    assert answered > 3 * len(SEEDS)


def test_replacing_without_a_catalog_keeps_the_same_children_or_is_not_usable():
    outcomes = set()
    for seed in SEEDS:
        catalog, _, usable = world(seed)
        for parts in usable[::5][:20]:
            build = WeaponBuild("Gun", parts)
            for path in {path.rpartition("/")[0] for path in parts} - {""}:
                for candidate in candidates(build, path, catalog):
                    blind = build.with_part(path, candidate.part.id)
                    outcomes.add(bool(candidate.dropped))
                    if validate_build(blind, catalog).usable:
                        assert blind.parts.items() <= candidate.build.parts.items(), (seed, parts, path)
                    if candidate.dropped:
                        assert not validate_build(blind, catalog).usable, (seed, parts, path)
    assert outcomes == {True, False}
