"""Converts a real game's parts and factory presets, kept in ../shared/oracle, into a pack and builds."""

import json
from pathlib import Path

from attachment_runtime.weapons import WeaponBuild

ORACLE = Path(__file__).parents[3] / "shared" / "oracle"

MANIFEST = """
[stats.ergonomics]
[stats.recoil]
better = "lower"
[stats.weight]
better = "lower"
"""


def write_oracle_pack(folder, manifest=MANIFEST):
    folder = Path(folder)
    (folder / "pack.toml").write_text(manifest)
    for name, item in json.loads((ORACLE / "items.json").read_bytes()).items():
        (folder / f"{name}.toml").write_text(_definition(item), encoding="utf-8")
    return folder


def oracle_presets():
    """Each preset, with its build."""
    presets = json.loads((ORACLE / "presets.json").read_bytes())
    return [(preset, WeaponBuild(preset["weapon"], preset["parts"])) for preset in presets]


def _definition(item):
    lines = [
        f'kind = "{item["kind"]}"',
        f"name = {json.dumps(item['name'], ensure_ascii=False)}",
        f"conflicts_parts = {json.dumps(item['conflicts'])}",
    ]
    if item["kind"] == "weapon":
        lines += ["[stats]", *(f"{stat} = {item[stat]}" for stat in ("ergonomics", "recoil", "weight"))]
    else:
        changes = (
            ("ergonomics", "add", "ergonomics"),
            ("weight", "add", "weight"),
            ("recoil", "percent", "recoil_percent"),
        )
        for stat, operation, key in changes:
            if item[key]:
                lines += ["[[modifiers]]", f'stat = "{stat}"', f"{operation} = {item[key]}"]
    for slot in item["slots"]:
        lines += ["[[slots]]", f'name = "{slot["name"]}"', f"required = {json.dumps(slot['required'])}"]
        lines.append(f"accepts_parts = {json.dumps(slot['allowed'])}")
    return "\n".join(lines)
