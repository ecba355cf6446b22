"""Edits the builds of one tab: lists the choices for a slot, checks and applies changes, and undoes them."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ....builds.build import Build, Outfit
from ....content import AttachmentError, Catalog
from ....content.generated_body import GENERATED_BODY
from ....core.tags import fold
from ....views.build_view import has_model
from ....weapons import (
    Candidate,
    Optimum,
    SlotState,
    candidates,
    complete_build,
    optimize,
    preview,
    random_build,
    validate_build,
)
from ....weapons.play.wearing import same_place
from .stats import Goal, directions, stat_ranges
from .stores import BuildStore, count_parts
from .texts import Texts

KINDS = {"weapon": "weapon", "wardrobe": "body"}
"""The kind of build on each tab."""
UNDO_STEPS = 100
SEARCH_SECONDS, TIE_SECONDS = 4, 1


class BuildEditor:
    """Edits the weapons, or the outfits, of a store, one at a time and each with its own undo history.

    Builds for which `can_show` is false are left out. The game's own `data` on a build is never changed.
    """

    def __init__(
        self, tab: str, store: BuildStore, catalog: Catalog, text: Texts, can_show: Callable[[Build], bool]
    ) -> None:
        self.tab, self.text = tab, text
        self._store, self._catalog, self._can_show = store, catalog, can_show
        self._key: Hashable = None
        self._listed_catalog: Catalog | None = None
        self._revision = catalog.revision
        self._histories: defaultdict[Hashable, deque[Build]] = defaultdict(lambda: deque(maxlen=UNDO_STEPS))

    @property
    def builds(self) -> dict[Hashable, Build]:
        builds = self._store.builds().items()
        return {key: build for key, build in builds if build.kind == KINDS[self.tab] and self._can_show(build)}

    @property
    def key(self) -> Hashable:
        """The store's key for the build being edited: the chosen one, or the one in hand, or the first."""
        builds = self.builds
        return next(key for key in (self._key, self._store.in_hand(), *builds) if key in builds)

    @property
    def build(self) -> Build:
        """The build being edited, without the game's data."""
        build = self._store.builds()[self.key]
        return build.replace(data={}) if build.data else build

    @property
    def catalog(self) -> Catalog:
        """The catalog. For the generated body, a copy in which that has only the slots worth listing."""
        if not isinstance(outfit := self.build, Outfit) or outfit.root != GENERATED_BODY:
            return self._catalog
        rules = self._listed_catalog
        if rules is None or self._revision != self._catalog.revision or not _has_slots_for(outfit, rules):
            rules = self._listed_catalog = _with_listed_slots(outfit, self._catalog)
            self._revision = self._catalog.revision
        return rules

    @property
    def held(self) -> tuple[Build, ...]:
        """The weapons in hand, when an outfit is being edited."""
        return self._store.held() if self.tab == "wardrobe" else ()

    @property
    def spare(self) -> Counter[str] | None:
        """The parts that are owned and not fitted, or None if every part is allowed."""
        return self._store.spare()

    @property
    def owned(self) -> Counter[str] | None:
        """What this build may be made of: the spare parts and its own."""
        return None if (spare := self.spare) is None else spare + count_parts(self.build, self._catalog)

    @property
    def can_undo(self) -> bool:
        build = self.build
        return any(earlier != build for earlier in self._histories[self.key])

    def choices(self, slot: SlotState) -> list[Candidate[Build]]:
        """What could go in a slot, beginning with nothing unless the slot is required."""
        build, rules, spare, held = self.build, self.catalog, self.spare, self.held
        optional = slot.blocked_by or not slot.slot.required
        empty = [preview(build, slot.path, None, rules, held=held)] if optional else []
        return empty + candidates(build, slot.path, rules, inventory=spare, held=held)

    def fit(self, build: Build) -> None:
        """Apply a build, after filling the slots that it requires."""
        spare = None if (owned := self.owned) is None else owned - count_parts(build, self._catalog)
        self.apply(complete_build(build, self.catalog, inventory=spare, held=self.held))

    def apply(self, build: Build) -> None:
        """Raises AttachmentError, changing nothing, unless the build is usable and its parts are owned."""
        if not (report := validate_build(build, self.catalog, held=self.held)).usable:
            raise AttachmentError(report.problems[0].message)
        if (owned := self.owned) is not None and (lacking := count_parts(build, self._catalog) - owned):
            raise AttachmentError(self.text("You have no {}.", self.text(self._catalog[min(lacking)].title)))
        if (build := build.replace(data={})) != self.build:
            self._histories[self.key].append(self.build)
            self._store.request(self.key, build)

    def adopt(self, build: Build) -> None:
        """Apply a build to the weapon or body that it is for. If there is none, it replaces the present one."""
        builds, root, before = self.builds, self._catalog.get(build.root), self.key
        self._key = next((key for key in (before, *builds) if self._catalog.get(builds[key].root) is root), before)
        try:
            if root is not self._catalog.get(self.build.root):
                self._require_root(build)
            self.apply(build)
        except AttachmentError:
            self._key = before
            raise
        self._store.select(self.key)

    def apply_parts(self, parts: Build) -> None:
        """Apply another build's parts, and keep the looks of what stays if the new parts allow them."""
        styled = self.build.with_parts(parts.parts, parts.positions)
        self.apply(styled if validate_build(styled, self.catalog, held=self.held) else parts)

    def randomise(self) -> None:
        self.apply_parts(random_build(self.build.root, self.catalog, inventory=self.owned, held=self.held))

    def search(self, goal: Goal) -> Callable[[], Optimum]:
        """A function that finds the best build. It may take seconds, and is safe in a thread."""
        root, rules, owned, held = self.build.root, self.catalog, self.owned, self.held
        ranges, everything = stat_ranges(root, rules), directions(root, rules)

        def best_for(weights: Mapping[str, float], limits: Sequence[str], seconds: float) -> Optimum:
            scaled = {stat: weight / ranges[stat].span for stat, weight in weights.items()}
            return optimize(root, rules, scaled, limits, time_limit=seconds, inventory=owned, held=held)

        def search() -> Optimum:
            best = best_for(goal.weights, goal.limits, SEARCH_SECONDS)
            if len(goal.weights) == 1:  # many builds tie on one stat, so the other stats choose among them
                ((stat, weight),) = goal.weights.items()
                as_good = f"{stat} {'>=' if weight > 0 else '<='} {best.stats[stat]!r}"
                with suppress(AttachmentError):  # none was found in time
                    return replace(best, build=best_for(everything, [*goal.limits, as_good], TIE_SECONDS).build)
            return best

        return search

    def step(self, by: int) -> None:
        """Go to the next build, if there are several."""
        keys = list(self.builds)
        self.switch_to(keys[(keys.index(self.key) + by) % len(keys)])

    def switch_to(self, key: Hashable) -> None:
        """Edit the build with this key, or with None the one in hand."""
        self._key = key
        self._store.select(key)

    def undo(self) -> None:
        if not self.can_undo:
            raise AttachmentError("There is nothing to undo.")
        history = self._histories[self.key]
        while (earlier := history.pop()) == self.build:  # edits that the server refused
            pass
        self.apply(earlier)
        history.pop()

    def _require_root(self, build: Build) -> None:
        """Raise unless the player owns a spare weapon or body of this build's kind, and it can be shown."""
        root, spare = self._catalog.get(build.root), self.spare
        if root and (not self._can_show(build) or (spare is not None and not spare[root.id])):
            raise AttachmentError(self.text("You have no {}.", self.text(root.title)))


def _has_slots_for(outfit: Outfit, rules: Catalog) -> bool:
    return {fold(path) for path in outfit.parts if "/" not in path} <= {fold(s.name) for s in rules[outfit.root].slots}


def _with_listed_slots(outfit: Outfit, catalog: Catalog) -> Catalog:
    """The generated body has a slot for every tag. Keep the filled ones, and one for each other garment's first tag."""
    body = catalog[outfit.root]
    places = [path for path in outfit.parts if "/" not in path]
    inner = [tag for definition in catalog for slot in definition.slots for tag in slot.accepts]
    for tag in (each.tags[0] for each in catalog if each.kind == "attachment" and each.tags and has_model(each)):
        if not any(same_place(tag, other) for other in (*places, *inner)):
            places.append(".".join(tag.split(".")[:2]))
    folded = set(map(fold, places))
    slots = [slot for slot in body.slots if fold(slot.name) in folded]
    return Catalog([*catalog, body.model_copy(update={"slots": tuple(slots)})], catalog.stats)
