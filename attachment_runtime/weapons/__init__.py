"""Weapons as plain data: builds, the rules that judge them, and their stats."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..builds.build import Build as Build
from ..builds.build import Outfit as Outfit
from ..builds.build import WeaponBuild as WeaponBuild
from ..builds.rules.candidates import Candidate as Candidate
from ..builds.rules.candidates import candidates as candidates
from ..builds.rules.candidates import preview as preview
from ..builds.rules.checks import check_rules as check_rules
from ..builds.rules.hashes import rule_hashes as rule_hashes
from ..builds.rules.reach import reachable_parts as reachable_parts
from ..builds.rules.relations import BuildProblem as BuildProblem
from ..builds.rules.resolve import PartRecord as PartRecord
from ..builds.rules.resolve import ResolvedBuild as ResolvedBuild
from ..builds.rules.resolve import SlotState as SlotState
from ..builds.rules.resolve import resolve_build as resolve_build
from ..builds.rules.stats import Contribution as Contribution
from ..builds.rules.stats import StatBreakdown as StatBreakdown
from ..builds.rules.stats import compute_stats as compute_stats
from ..builds.rules.stats import explain_stats as explain_stats
from ..builds.rules.validation import BuildReport as BuildReport
from ..builds.rules.validation import validate_build as validate_build
from ..builds.search.generate import complete_build as complete_build
from ..builds.search.generate import default_build as default_build
from ..builds.search.generate import random_build as random_build
from ..builds.search.optimize import Optimum as Optimum
from ..builds.search.optimize import optimize as optimize
from ..content import Modifier as Modifier
from ..content import Slot as Slot
from ..content import WeaponMaster as WeaponMaster
from ..content import WeaponPart as WeaponPart

if TYPE_CHECKING:
    from .play import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """The classes of `play` load on first use, so that a command which needs only rules starts sooner."""
        if name[:1].isupper() and hasattr(play := import_module(".play", __name__), name):
            return getattr(play, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
