"""Packs, saved builds and share codes from earlier releases open whole. Each folder in tests/data is one's output."""

import json
from pathlib import Path

import pytest

from attachment_runtime import Catalog
from attachment_runtime.weapons import WeaponBuild, compute_stats, rule_hashes, validate_build


def holds(new, old):
    """Whether all that the old release read is still there. Paths are compared by their ends."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old or (isinstance(old, str) and "/" in old and Path(new).as_posix().endswith(old))


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_releases_files_open_whole(release):
    folder = Path(__file__).parents[1] / "data" / release
    expected = json.loads((folder / "expected.json").read_text("utf-8"))
    catalog = Catalog.load(*(folder / name for name, _ in expected["rule_hashes"]))
    assert [list(pair) for pair in rule_hashes(catalog)] == expected["rule_hashes"]
    assert holds({each.id: each.model_dump(mode="json") for each in catalog}, expected["definitions"])
    for name, facts in expected["builds"].items():
        build = WeaponBuild.load(file := folder / "builds" / f"{name}.json")
        assert holds(build.to_dict(), json.loads(file.read_text("utf-8")) | {"format": build.to_dict()["format"]})
        assert WeaponBuild.from_share_code(facts["share_code"]) == build
        assert (validate_build(build, catalog).usable, compute_stats(build, catalog)) == (
            facts["usable"],
            facts["stats"] | {"capacity": 30},  # that release gave 0 in place of the default
        )
