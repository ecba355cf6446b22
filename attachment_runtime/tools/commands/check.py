"""`check`: every problem in a set of packs."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from os.path import isfile

from ...content import AttachmentDefinition, Problem
from ...content.catalog import PartialCatalog
from ...content.pack import Pack, read_pack
from ...core.tags import fold
from ...weapons import check_rules
from ..terminal import plural, print_json, print_problems, say


def run(packs: Sequence[str], rig: str | None, strict: bool, as_json: bool) -> bool:
    catalog = PartialCatalog(map(read_pack, packs))
    gc.freeze()  # the catalog lasts to the end, so the collector need not scan it again and again
    found = [problem for pack in catalog.packs for problem in (*pack.problems, *_check_names(pack))]
    found += check_rules(catalog)
    if rig or any(definition.fragments for definition in catalog):
        from ..checking.models import check_models
        from ..engine import running

        with running(catalog) as attachments:
            found += check_models(attachments, rig)
    problems = sorted(dict.fromkeys(found), key=lambda problem: (problem.file or "", problem.line or 0))
    errors = sum(problem.severity == "error" for problem in problems)
    warnings = len(problems) - errors
    passed = not (errors or (strict and warnings))
    definitions = len(catalog) + sum(len(pack.broken - {"pack"}) for pack in catalog.packs)
    if as_json:
        totals = {"ok": passed, "definitions": definitions, "errors": errors, "warnings": warnings}
        print_json({**totals, "problems": [asdict(problem) for problem in problems]})
    else:
        print_problems(problems)
        verdict = f"{plural(errors, 'error')}, {plural(warnings, 'warning')}" if problems else "no problems"
        say(f"Checked {plural(definitions, 'definition')}: {verdict}.", "green" if passed else "red")
    return passed


def _check_names(pack: Pack) -> Iterator[Problem]:
    """Find names that differ only in letter case, which Linux tells apart and Windows and macOS do not."""
    if not (pack.definitions or pack.problems or pack.stats):
        yield Problem("this pack has no definitions. Each one is a .toml file.", pack.folder, severity="warning")
    names: dict[str, AttachmentDefinition] = {}
    for definition in pack.definitions.values():
        if (first := names.setdefault(fold(definition.id), definition)) is not definition:
            clash = f'the name "{definition.id}" differs only in letter case from that of {first.source}.'
            yield definition.problem(f"{clash} Names match in any case, so rename one.")
    files: dict[str, str] = {}
    for definition in pack.definitions.values():
        for asset in definition.soft_refs:
            if (other := files.setdefault(fold(asset), asset)) != asset and isfile(asset) and isfile(other):
                clash = f"{asset} differs only in letter case from {other}."
                yield definition.problem(f"{clash} Windows and macOS keep only one, so rename one.", "fragments")
