"""What is being customised, with no screen: its build, the choices for a slot, edits and their undoing."""

from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic

from typing_extensions import TypeVar

from attachment_runtime import AttachmentError, Catalog, WeaponActor, WeaponNetComponent
from attachment_runtime.weapons import (
    Build,
    Candidate,
    SlotState,
    WeaponBuild,
    candidates,
    complete_build,
    optimize,
    preview,
    validate_build,
)

from .stat_scale import stat_ranges

B = TypeVar("B", bound=Build, default=Any)

UNDO_STEPS = 100
SEARCH_SECONDS = 4


@dataclass(frozen=True)
class Goal:
    """Something to optimise for. Weights are for stats measured as shares of their bars."""

    title: str
    description: str
    weights: Mapping[str, float]
    limits: Sequence[str] = ()

    def best(self, root: str, rules: Catalog) -> tuple[Build, bool]:
        """The best build, and whether it is proven so. It may take seconds, and is safe in a thread."""
        ranges = stat_ranges(root, rules)
        weights = {stat: weight / ranges[stat].span for stat, weight in self.weights.items() if stat in ranges}
        optimum = optimize(root, rules, weights=weights, limits=self.limits, time_limit=SEARCH_SECONDS)
        return optimum.build, optimum.proven


class Bench(ABC, Generic[B]):
    """The player's state is the only copy: an edit is a request, and a refused one simply goes back."""

    name: str
    goals: Sequence[Goal]

    def __init__(self, player: WeaponNetComponent, catalog: Catalog) -> None:
        self.player, self.catalog = player, catalog
        self._histories: defaultdict[Hashable, deque[B]] = defaultdict(lambda: deque(maxlen=UNDO_STEPS))

    @property
    @abstractmethod
    def build(self) -> B:
        """What the player has now."""

    @property
    def can_undo(self) -> bool:
        build = self.build
        return any(earlier != build for earlier in self._history)

    def choices(self, slot: SlotState) -> list[Candidate]:
        build, rules = self.build, self.catalog
        empty = [] if slot.slot.required and not slot.blocked_by else [preview(build, slot.path, None, rules)]
        return empty + candidates(build, slot.path, rules)

    def choose(self, choice: Candidate) -> None:
        if not choice.fits:
            raise AttachmentError(choice.problems[0].message)
        self.apply(complete_build(choice.build, self.catalog))

    def empty(self, slot: SlotState) -> None:
        self.apply(self.build.without_part(slot.path))

    def apply(self, build: B) -> None:
        """Raises AttachmentError, changing nothing, unless the build is usable."""
        report = validate_build(build, self.catalog)
        if not report.usable:
            raise AttachmentError(report.problems[0].message)
        self._turn_to(build)
        if build != self.build:
            self._history.append(self.build)
            self._request(build)

    def step(self, by: int) -> None:
        """Go to the next thing of this kind, if there are several."""

    def undo(self) -> None:
        if not self.can_undo:
            raise AttachmentError("There is nothing to undo.")
        while (earlier := self._history.pop()) == self.build:  # Edits that the server refused.
            pass
        self._request(earlier)

    @property
    def _history(self) -> deque[B]:
        return self._histories[None]

    def _turn_to(self, build: B) -> None:
        """Pick the thing that this build is for."""

    @abstractmethod
    def _request(self, build: B) -> None: ...


class WeaponBench(Bench[WeaponBuild]):
    """The weapon in the player's hands."""

    name = "weapon"
    goals = (
        Goal(
            "All-round",
            "A little of everything",
            {"recoil": -1, "spread": -1, "aim_time": -1, "capacity": 0.3, "weight": -0.5},
        ),
        Goal(
            "Control",
            "The least recoil, at 5 kg or less",
            {"recoil": -1, "spread": -0.1, "weight": -0.02},
            ["weight <= 5"],
        ),
        Goal("Precision", "The tightest groups, far away", {"spread": -1, "zoom": 0.2, "damage": 0.2, "weight": -0.01}),
        Goal("Speed", "Quick to aim and to reload", {"aim_time": -1, "reload_time": -0.5, "weight": -0.3}),
        Goal("Stealth", "As quiet as it gets", {"loudness": -1, "spread": -0.1, "recoil": -0.1, "weight": -0.05}),
        Goal(
            "Firepower",
            "The most rounds, and the hardest",
            {"capacity": 1, "damage": 1, "recoil": -0.1, "weight": -0.01},
        ),
    )

    @property
    def carried(self) -> Sequence[WeaponActor]:
        return [actor for actor in self.player.character.weapons if actor.build and actor.build.weapon in self.catalog]

    @property
    def actor(self) -> WeaponActor:
        carried = self.carried
        return next((actor for actor in carried if actor is self.player.character.active), carried[0])

    @property
    def build(self) -> WeaponBuild:
        assert self.actor.build is not None
        return self.actor.build

    def step(self, by: int) -> None:
        self.player.switch(self.carried[(self.carried.index(self.actor) + by) % len(self.carried)])

    @property
    def _history(self) -> deque[WeaponBuild]:
        return self._histories[self.actor.guid]

    def _turn_to(self, build: WeaponBuild) -> None:
        """A build for another carried weapon goes to that one. If none is carried, it replaces the one in hand."""
        wanted = self.catalog[build.weapon].id
        actors: Iterable[WeaponActor] = (self.actor, *self.carried)
        owner = next((actor for actor in actors if actor.definition and actor.definition.id == wanted), self.actor)
        if owner is not self.actor:
            self.player.switch(owner)

    def _request(self, build: WeaponBuild) -> None:
        self.player.rebuild(self.actor, build)
