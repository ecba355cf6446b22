"""Mistakes in the rules of a set of packs, which no single file shows."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from ...content import AttachmentDefinition, Catalog, Problem, Slot
from ...content.toml_file import Location
from ...core.problems import suggest
from ...core.tags import TagFilter, expand, fold, lineage
from ..build import bare_build
from .assembly import blocker_of, walk_slots
from .fitting import default_assembly
from .index import PARTS, ROOTS, RuleIndex, union
from .reach import Reachability

_HINTS = 40
"""Finding the nearest name is slow, so only this many different unknown names get one."""

Problems = Iterator[Problem]


def check_rules(catalog: Catalog) -> list[Problem]:
    """Find the mistakes in a catalog's rules, as `attachment-runtime check` does.

    An error is a rule that cannot work. A warning is one that does nothing until another pack joins in.
    """
    return list(_RuleChecker(catalog).run())


def _warning(problem: Problem) -> Problem:
    return replace(problem, severity="warning")


class _RuleChecker:
    """Checks every definition's rules against the whole catalog. Sets of weapons are masks, as in `Reachability`."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.index = index = catalog.derived(RuleIndex)
        self.broken = {fold(name) for pack in catalog.packs for name in pack.broken}
        # What a file that failed to load mentions is not missing, only out of reach for now.
        self.anything_in_doubt = any(pack.mentions is None for pack in catalog.packs)
        named = {word for pack in catalog.packs for word in pack.mentions or ()}
        self.mentioned = expand(named)
        assumed = [
            item.id
            for item in index.definitions
            if self.anything_in_doubt or (named and not named.isdisjoint({fold(item.id), *expand(item.tags)}))
        ]
        self.reach = reach = Reachability(catalog, assumed)
        self.tags: set[str] = set()
        self.carriers: defaultdict[str, int] = defaultdict(int)
        """For each case-folded tag, the weapons whose builds can have it."""
        self.own: defaultdict[str, int] = defaultdict(int)
        """For each case-folded tag, the weapons that have it themselves."""
        self.convertible = 0
        """The weapons that can take a kit which replaces their tags."""
        self.bodies = bodies = union(reach.roots[name] for name in index.names("body"))
        for item in index.definitions:
            holders = reach.holders(item.id)
            replacements = getattr(item, "replaces_tags", None)
            self.convertible |= holders if replacements is not None else 0
            self.tags.update(tags := (*item.tags, *(replacements or ())))
            for tag in expand(tags):
                self.carriers[tag] |= holders | bodies if holders & ~bodies else holders  # a body sees what it holds
                self.own[tag] |= reach.roots.get(item.id, 0)
        slots = [slot for item in index.definitions for slot in item.slots]
        self.slot_names = {slot.name for slot in slots}
        self.slot_tags = {slot.tag for slot in slots if slot.tag}
        self.folded_slot_names = set(map(fold, self.slot_names))
        self.folded_slot_tags = expand(self.slot_tags)
        self.hints: dict[tuple[str, str], str] = {}

    def run(self) -> Problems:
        for definition in self.catalog:
            for location, change in definition.stat_fragments.items():
                yield from map(_warning, self.stat(definition, change.stat, location))
        for item in self.index.definitions:
            for number, modifier in enumerate(item.modifiers):
                yield from self.stat(item, modifier.stat, ("modifiers", number))
                if modifier.when:
                    yield from self.filter(item, modifier.when, ("modifiers", number, "when"))
                    yield from self.tag_warnings(item, modifier.when.count, "modifiers", number, "when")
            for wanted in self.unknown_tags(item.accepts_textures or ()):
                if wanted not in self.catalog:
                    yield _warning(item.problem(f'no definition has the name or tag "{wanted}".', "accepts_textures"))
            if item.requires:
                yield from self.filter(item, item.requires, ("requires",))
            for number, slot in enumerate(item.slots):
                yield from self.slot(item, slot, ("slots", number))
            yield from self.relations(item)
            if item.kind in ROOTS:
                yield from self.default_parts(item)
            elif item.kind == "part" or (item.modifiers and self.bodies):  # others need no slot
                yield from self.placement(item)
        for item, number in self.reach.endless_slots():
            message = f'nothing can fill the required slot "{item.slots[number].name}": each of its parts requires'
            yield item.problem(f"{message} another, without end.", "slots", number, "required")
        yield from self.default_cycles()

    def in_doubt(self, *names: str) -> bool:
        """Whether a file that failed to load may provide one of these names, so that it is not reported as missing."""
        return self.anything_in_doubt or not self.mentioned.isdisjoint(map(fold, names))

    def hint(self, name: str, valid: Iterable[str], label: str) -> str:
        if (name, label) not in self.hints and len(self.hints) < _HINTS:
            self.hints[name, label] = suggest(name, valid, label)
        return self.hints.get((name, label), "")

    def stat(self, item: AttachmentDefinition, name: str, location: Location) -> Problems:
        """Report a stat that nothing declares."""
        if fold(name) not in self.index.known_stats and not self.in_doubt(name):
            hint = self.hint(name, (self.index.stats[key].name for key in self.index.known_stats), "Stats")
            message = f'unknown stat "{name}": no pack.toml declares it and no weapon or body has it.{hint}'
            yield item.problem(message, *location, "stat")

    def names(
        self, item: AttachmentDefinition, names: Iterable[str], kinds: tuple[str, ...], *at: str | int
    ) -> Problems:
        """Report each name that is not a definition of one of these kinds."""
        for name in names:
            if ((found := self.catalog.get(name)) and found.kind in kinds) or fold(name) in self.broken:
                continue
            if found is not None:
                yield item.problem(f'"{name}" has kind = "{found.kind}", so it is no weapon part or attachment.', *at)
            else:
                valid = self.index.names(*kinds)
                label = "Parts" if kinds == PARTS else "Parts and weapons"
                yield item.problem(f'unknown part "{name}".' + self.hint(name, valid, label), *at)

    def unknown_tags(self, tags: Iterable[str]) -> list[str]:
        return [tag for tag in tags if fold(tag) not in self.carriers and not self.in_doubt(tag)]

    def no_such_tag(self, tag: str) -> str:
        return f'no weapon or part has the tag "{tag}".' + self.hint(tag, self.tags, "Tags")

    def tag_warnings(self, item: AttachmentDefinition, tags: Iterable[str], *at: str | int) -> Problems:
        return (_warning(item.problem(self.no_such_tag(tag), *at)) for tag in self.unknown_tags(tags))

    def filter(self, item: AttachmentDefinition, tags: TagFilter, location: Location) -> Problems:
        """Report a tag filter that can never hold, or else warn of its unknown tags."""
        if reason := self.why_impossible(item, tags, with_itself=location[-1] == "when"):
            yield item.problem(f"nothing can satisfy this tag filter: {reason}", *location)
        else:
            yield from self.tag_warnings(item, tags.any + tags.none, *location)

    def why_impossible(self, item: AttachmentDefinition, tags: TagFilter, with_itself: bool) -> str:
        """Why no build can satisfy a filter, or "" if one can. `with_itself` counts the part's own tags."""
        forbidden = set(map(fold, tags.none))
        if with_itself and item.kind in PARTS and (own := forbidden & expand(item.tags)):
            return f'it rules out "{next(tag for tag in tags.none if fold(tag) in own)}", which this part has itself.'
        weapons = self.reach.holders(item.id)
        for choice in filter(None, (*((tag,) for tag in tags.all), tags.any)):
            if not (allowed := [tag for tag in choice if forbidden.isdisjoint(lineage(tag))]):
                return f'it both asks for "{choice[0]}" and rules it out.'
            if self.unknown_tags(allowed) == allowed:
                return self.no_such_tag(allowed[0])
            if not self.in_doubt(*allowed):
                weapons &= union(self.carriers.get(fold(tag), 0) for tag in allowed)
        if self.reach.holders(item.id) and not weapons & ~self.always_tagged(tags.none, item):
            return "it fails on every weapon that this can be on."
        return ""

    def always_tagged(self, tags: Iterable[str], item: AttachmentDefinition) -> int:
        """The weapons that have one of these tags, whatever else is fitted."""
        weapons = union(self.own.get(fold(tag), 0) for tag in tags)
        return weapons & ~self.convertible if item.kind in PARTS else 0

    def relations(self, item: AttachmentDefinition) -> Problems:
        """Report unknown names and tags in a definition's conflicts, requirements and blocks."""
        yield from self.names(item, item.conflicts_parts, PARTS + ROOTS, "conflicts_parts")
        yield from self.names(item, item.requires_parts, PARTS + ROOTS, "requires_parts")
        yield from self.tag_warnings(item, item.conflicts, "conflicts")
        for key, names, known, valid, what in (
            ("blocks", item.blocks, self.folded_slot_tags, self.slot_tags, "tag"),
            ("blocks_slots", item.blocks_slots, self.folded_slot_names, self.slot_names, "name"),
        ):
            for name in names:
                if fold(name) not in known and not self.in_doubt(name):
                    hint = self.hint(name, valid, f"Slot {what}s")
                    yield _warning(item.problem(f'no slot has the {what} "{name}".{hint}', key))

    def slot(self, item: AttachmentDefinition, slot: Slot, at: Location) -> Problems:
        """Report a slot that accepts unknown parts, cannot be filled though required, or refuses its own default."""
        yield from self.names(item, slot.accepts_parts, PARTS, *at, "accepts_parts")
        unmatched = [tag for tag in slot.accepts if fold(tag) not in self.index.parts_by_tag and not self.in_doubt(tag)]
        faults = [f'no part has the tag "{tag}".' + self.hint(tag, self.tags, "Tags") for tag in unmatched]
        in_doubt = self.in_doubt(*slot.accepts, *slot.accepts_parts)
        if (
            slot.required
            and not in_doubt
            and not any(self.compatible(item, name) for name in self.reach.accepted(slot))
        ):
            accepts_some = any(self.reach.accepted(slot))
            reason = f"every part that it accepts conflicts with {item.id}." if accepts_some else "it accepts no part."
            message = f'nothing can fill the required slot "{slot.name}": {faults[0] if faults else reason}'
            yield item.problem(message, *at, "required")
        else:
            yield from (_warning(item.problem(fault, *at, "accepts")) for fault in faults)
        if slot.default is not None:
            yield from self.names(item, [slot.default], PARTS, *at, "default")
            if self.index.part(slot.default) and not self.index.default(self.index.slot(slot)):
                message = f'the slot "{slot.name}" does not accept its own default, "{slot.default}".'
                yield item.problem(message, *at, "default")

    def compatible(self, item: AttachmentDefinition, name: str) -> bool:
        """Whether the part `name` can be fitted to `item` without a conflict between the two."""
        owner, part = self.index.compiled(item), self.index.compiled(self.reach.definitions[name])
        fixed_tags = 0 if self.convertible & self.reach.holders(item.id) else owner.weapon_tags
        return not (part.excludes & (owner.offers | fixed_tags) or owner.excludes & part.offers)

    def placement(self, part: AttachmentDefinition) -> Problems:
        """Warn of a part that fits no weapon or body."""
        refused = union(self.reach.roots.get(self.index.id_of(name), 0) for name in part.conflicts_parts)
        if not (weapons := self.reach.holders(part.id)):
            message = "no slot on a weapon or a body, or on a part that fits one, accepts its name or its tags."
            if part.tags:
                accepted = (tag for item in self.index.definitions for slot in item.slots for tag in slot.accepts)
                message += self.hint(part.tags[0], accepted, "Accepted tags")
            yield _warning(part.problem(f'"{part.id}" fits nowhere: {message}', "tags"))
        elif not weapons & ~refused & ~self.always_tagged(part.conflicts, part):
            message = f'"{part.id}" fits nowhere: it conflicts with every weapon that has a slot for it.'
            yield _warning(part.problem(message, "conflicts" if part.conflicts else "conflicts_parts"))

    def default_parts(self, weapon: AttachmentDefinition) -> Problems:
        """Warn of each default part that is left off the default build because it breaks a rule."""
        if not any(slot.default for slot in weapon.slots):
            return
        assembly = default_assembly(build := bare_build(weapon), self.index)
        for path, slot in walk_slots(build, assembly):
            if path not in assembly and self.index.default(slot) and blocker_of(assembly, path, slot) is None:
                message = f'the default "{slot.slot.default}" in "{path}" is left off: it breaks a rule there.'
                number = [own.name for own in weapon.slots].index(path.partition("/")[0])
                yield _warning(weapon.problem(message, "slots", number, "default"))

    def default_cycles(self) -> Problems:
        """Report default parts that lead back to themselves, found by a depth-first search."""

        def defaults(item: AttachmentDefinition) -> Iterator[tuple[int, str]]:
            return ((n, self.index.id_of(slot.default)) for n, slot in enumerate(item.slots) if slot.default)

        items, seen = self.reach.definitions, set()
        for start, item in items.items():
            trail = {} if start in seen else {start: defaults(item)}
            seen.add(start)
            while trail:
                owner = next(reversed(trail))
                number, name = next(trail[owner], (0, ""))
                if not name:
                    del trail[owner]
                elif name in trail:
                    cycle = [*list(trail)[list(trail).index(name) :][:20], name]
                    message = f"default parts form a cycle: {' -> '.join(cycle)}."
                    yield items[owner].problem(message, "slots", number, "default")
                elif name in items and name not in seen:
                    seen.add(name)
                    trail[name] = defaults(items[name])
