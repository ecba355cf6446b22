"""Validation, stats, candidates and the optimizer on a real game's parts; loading and checking large packs."""

import json
import math
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from attachment_runtime import Catalog
from attachment_runtime.weapons import (
    WeaponBuild,
    candidates,
    check_rules,
    compute_stats,
    optimize,
    reachable_parts,
    resolve_build,
    validate_build,
)
from tests.support.oracle import ORACLE, oracle_presets, write_oracle_pack

from .harness import Row, cpu_seconds, interleaved

PART = """
kind = "part"
name = "Part {n}"
tags = ["Part.Kind{kind}.Model{n}"]
conflicts_parts = ["Part{rival}"]

[[fragments]]
type = "static_mesh"
tag = "Mesh.Part"
model = "part.glb"

[[slots]]
name = "rail"
accepts = ["Part.Kind{next_kind}"]

[[modifiers]]
stat = "ergonomics"
add = {kind}

[[modifiers]]
stat = "recoil"
percent = -2
"""
WEAPON = """
kind = "weapon"
stats = { ergonomics = 50, recoil = 120 }
slots = [{ name = "top", accepts = ["Part.Kind0"] }]
"""


def run() -> Iterator[Row]:
    if ORACLE.is_dir():
        with tempfile.TemporaryDirectory() as folder:
            catalog = Catalog.load(write_oracle_pack(folder))
        yield from _judging(catalog)
        yield from _optimizing(catalog)
    yield from _large_packs()


def _bare_loop(items: dict[str, Any], weapon: str, parts: dict[str, str]) -> tuple[bool, dict[str, float]]:
    """What a game would write for this one data set: no tags, no filters, no reasons."""
    ergonomics, weight, percent = items[weapon]["ergonomics"], items[weapon]["weight"], 0.0
    usable, present = True, set(parts.values())
    for path, name in (("", weapon), *parts.items()):
        item = items[name]
        for slot in item["slots"]:
            fitted = parts.get(f"{path}/{slot['name']}" if path else slot["name"])
            usable &= fitted in slot["allowed"] if fitted else not slot["required"]
        usable &= present.isdisjoint(item["conflicts"])
        if path:
            ergonomics += item["ergonomics"]
            weight += item["weight"]
            percent += item["recoil_percent"]
    return usable, {"ergonomics": ergonomics, "recoil": items[weapon]["recoil"] * (1 + percent / 100), "weight": weight}


def _judging(catalog: Catalog) -> Iterator[Row]:
    items = json.loads((ORACLE / "items.json").read_bytes())
    for item in items.values():
        item["conflicts"] = set(item["conflicts"])
        for slot in item["slots"]:
            slot["allowed"] = set(slot["allowed"])
    preset, build = max(oracle_presets(), key=lambda pair: len(pair[1].parts))

    def judge(build: WeaponBuild = build) -> tuple[bool, dict[str, float]]:
        return validate_build(build, catalog).usable, compute_stats(build, catalog)

    bare = partial(_bare_loop, items, preset["weapon"], preset["parts"])
    assert judge()[0] and bare()[0] and all(math.isclose(judge()[1][stat], value) for stat, value in bare()[1].items())
    times = interleaved({"ours": judge, "bare": bare}, calls=300)
    note = f"a bare loop over dictionaries takes {times['bare'] * 1e6:.0f} µs; no result is remembered"
    yield Row(f"Validation plus stats, {len(build.parts)} parts", times["ours"] * 1e6, "µs", at_most=25, note=note)
    text = build.to_json()
    yield Row("The same, read from JSON", cpu_seconds(lambda: judge(WeaponBuild.from_json(text)), calls=50) * 1e6, "µs")

    asks = [partial(candidates, build, slot.path, catalog) for slot in resolve_build(build, catalog).slots]
    seconds, count = max((cpu_seconds(ask, rounds=5), len(ask())) for ask in asks)
    yield Row(
        "Every candidate for a slot, with stat changes", seconds * 1e3, "ms", 2, note=f"slowest slot: {count} parts"
    )


def _optimizing(catalog: Catalog) -> Iterator[Row]:
    weapons = [item.id for item in catalog if item.kind == "weapon"]
    weapon = max(weapons, key=lambda name: len(reachable_parts(name, catalog)))
    solve = partial(optimize, weapon, catalog, {"ergonomics": 1, "recoil": -1}, ["weight <= 4"], time_limit=60)
    best = solve()
    assert best.proven and validate_build(best.build, catalog).usable and best.stats["weight"] <= 4
    note = f"{len(reachable_parts(weapon, catalog))} parts to choose from; proven best"
    yield Row("Optimize the largest weapon under a weight limit", cpu_seconds(solve, rounds=3), "s", 2, note=note)


def _large_packs() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Rifle.toml").write_text(WEAPON)
        Path(folder, "part.glb").touch()

        def add_parts(numbers: range) -> None:
            for n in numbers:
                text = PART.format(n=n, kind=n % 9, next_kind=(n + 1) % 9, rival=max(n - 1, 1))
                Path(folder, f"Part{n}.toml").write_text(text)

        add_parts(range(1, 5000))
        small = cpu_seconds(partial(Catalog.load, folder), rounds=3)
        yield Row("Load a pack of 5,000 definitions", small, "s", at_most=0.5)
        catalog = Catalog.load(folder)
        assert len(catalog) == 5000
        yield Row("Check its rules", cpu_seconds(partial(check_rules, catalog), rounds=1), "s", at_most=1)
        assert not check_rules(catalog)
        add_parts(range(5000, 50000))
        large = cpu_seconds(partial(Catalog.load, folder), rounds=3)
        yield Row("Load 50,000: time a definition, against 5,000", large / small / 10, "x", 1.25, note=f"{large:.1f} s")
