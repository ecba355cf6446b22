"""Weapons as plain data: builds, the rules that judge them, and their stats."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..builds.build import Build, Outfit, WeaponBuild
from ..builds.rules.candidates import Candidate, candidates, preview
from ..builds.rules.checks import check_rules
from ..builds.rules.hashes import rule_hashes
from ..builds.rules.reach import reachable_parts
from ..builds.rules.relations import BuildProblem
from ..builds.rules.resolve import PartRecord, ResolvedBuild, SlotState, resolve_build
from ..builds.rules.stats import Contribution, StatBreakdown, compute_stats, explain_stats
from ..builds.rules.validation import BuildReport, validate_build
from ..builds.search.generate import complete_build, default_build, random_build
from ..builds.search.optimize import Optimum, optimize
from ..content import Modifier, Slot, WeaponMaster, WeaponPart

__all__ = [
    "Build",
    "BuildProblem",
    "BuildReport",
    "Candidate",
    "Contribution",
    "Modifier",
    "Optimum",
    "Outfit",
    "PartRecord",
    "ResolvedBuild",
    "Slot",
    "SlotState",
    "StatBreakdown",
    "WeaponBuild",
    "WeaponMaster",
    "WeaponPart",
    "candidates",
    "check_rules",
    "complete_build",
    "compute_stats",
    "default_build",
    "explain_stats",
    "optimize",
    "preview",
    "random_build",
    "reachable_parts",
    "resolve_build",
    "rule_hashes",
    "validate_build",
]

if TYPE_CHECKING:
    from .play import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The classes of `play` load on first use, so that a command which needs only rules starts sooner."""
        if name[:1].isupper() and name in (play := import_module(".play", __name__)).__all__:
            return getattr(play, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
