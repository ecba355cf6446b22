"""`check`: every problem in a set of packs."""

import gc
from collections.abc import Sequence
from dataclasses import asdict

from ...content.catalog import PartialCatalog
from ...content.pack import read_pack
from ...weapons import check_rules
from ..checking.names import check_names
from ..terminal import plural, print_json, print_problems, say


def run(packs: Sequence[str], rig: str | None, strict: bool, as_json: bool) -> bool:
    catalog = PartialCatalog(map(read_pack, packs))
    gc.freeze()  # the catalog lasts to the end, so the collector need not scan it again and again
    found = [problem for pack in catalog.packs for problem in (*pack.problems, *check_names(pack))]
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
