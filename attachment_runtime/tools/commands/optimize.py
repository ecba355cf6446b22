"""`optimize`: the best valid build of a weapon or a body."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...content import AttachmentError, Catalog
from ...core.tags import fold
from ...weapons import optimize
from ..files import require_ending
from ..terminal import format_number, print_json, say, spinner
from .stats import build_summary, print_build


def run(weapon: str, packs: Sequence[str], output: Path | None, as_json: bool, **options: Any) -> bool:
    weights = _weights(options.pop("maximize"), options.pop("minimize"))
    if output is not None:
        require_ending(output, ".json")
    catalog = Catalog.load(*packs)
    with spinner("Searching"):
        best = optimize(weapon, catalog, weights, **options)
    if output is not None:
        best.build.save(output)
    code = best.build.to_share_code()
    if as_json:
        found = {"proven": best.proven, "score": best.score, "build": best.build.to_dict(), "share_code": code}
        print_json(found | build_summary(best.build, catalog))
        return True
    if best.proven:
        say(f"{best.build.root}: the best build scores {format_number(best.score)}.", "green")
    else:
        say(
            f"{best.build.root}: score {format_number(best.score)}, not proven best. Try a higher --time-limit.",
            "yellow",
        )
    print_build(best.build, catalog)
    say()
    say(f"Share code: {code}")
    if output is not None:
        say(f"Wrote {output}")
    return True


def _weights(maximize: Sequence[str], minimize: Sequence[str]) -> dict[str, float]:
    """Parse the STAT[=WEIGHT] options into one table, with negative weights for the stats to minimise."""
    weights: dict[str, float] = {}
    for sign, goals in ((1, maximize), (-1, minimize)):
        for goal in goals:
            stat, given, number = (part.strip() for part in goal.partition("="))
            try:
                weight = float(number) if given else 1.0
            except ValueError:
                weight = math.nan
            if not 0 < weight < math.inf:
                raise AttachmentError(f'In "{goal}", the weight must be a number above 0, as in {stat}=0.5.')
            if fold(stat) in map(fold, weights):
                raise AttachmentError(f'The stat "{stat}" is given twice. Keep one.')
            weights[stat] = sign * weight
    if not weights:
        raise AttachmentError("Say what is best, with --maximize STAT or --minimize STAT.")
    return weights
