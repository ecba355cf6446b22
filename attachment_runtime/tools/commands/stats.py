"""`stats`: whether a build is usable, and its stats."""

from collections.abc import Sequence
from typing import Any

from ...content import AttachmentError, Catalog
from ...core.names import find_name
from ...core.tags import fold
from ...weapons import Build, compute_stats, explain_stats, validate_build
from ..inputs import read_build
from ..terminal import describe_change, format_number, print_json, print_table, say


def run(build: str, packs: Sequence[str], as_json: bool) -> bool:
    try:
        catalog = Catalog.load(*packs)
        loaded = read_build(build, catalog)
    except AttachmentError as error:
        if as_json:
            problems = [{"code": "unreadable", "path": "", "message": str(problem)} for problem in error.problems]
            print_json({"usable": False, "problems": problems, "stats": {}})
        raise
    report = validate_build(loaded, catalog)
    if as_json:
        print_json(build_summary(loaded, catalog))
    else:
        say(f"{loaded.root}: {'usable' if report.usable else 'not usable'}", "green" if report.usable else "red")
        for problem in report.problems:
            say(f"  {problem.path or loaded.kind}: {problem.message}", "red")
        print_build(loaded, catalog)
    return report.usable


def build_summary(build: Build, catalog: Catalog) -> dict[str, Any]:
    report = validate_build(build, catalog)
    problems = [{"code": item.code, "path": item.path, "message": item.message} for item in report.problems]
    return {"usable": report.usable, "problems": problems, "stats": compute_stats(build, catalog)}


def print_build(build: Build, catalog: Catalog) -> None:
    print_table(("Slot", "Part"), build.parts.items())
    rows = []
    own = set(map(fold, getattr(catalog.get(build.root), "stats", ())))
    for name, stat in explain_stats(build, catalog).items():
        if build.kind == "body" and fold(name) not in own and not stat.contributions:
            continue  # such as the recoil that the pack declares for its weapons
        declaration = find_name(catalog.stats, name)
        applied = (item for item in stat.contributions if item.applied)
        causes = ", ".join(f"{item.part.id} {describe_change(item.modifier)}" for item in applied)
        rows.append(
            (name, format_number(stat.base), format_number(stat.value), declaration.unit if declaration else "", causes)
        )
    print_table(("Stat", "Base", "Value", "", "Changed by"), rows, numeric=(1, 2))
