"""Reads one pack into definitions, collecting every problem on the way."""

import os
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar
from unicodedata import normalize

from pydantic import Field, ValidationError

from ..core.problems import AttachmentError, Problem, quoted, suggest
from ..core.tags import MAX_TAG_LENGTH, fold
from .definition import AttachmentDefinition
from .explain import explain
from .extending import extended
from .kinds import BodyDefinition, WeaponMaster, WeaponPart
from .model import Model
from .pack_files import PackFiles
from .stats import StatDeclaration
from .toml_file import line_of, read_toml, salvage_toml

FORMAT = 1
MAX_EXTENDS_DEPTH = 32
_HINTS = 40
"""Finding the nearest name is slow, so only this many missing bases in a pack get one."""
KINDS: dict[str, type[AttachmentDefinition]] = {
    model.kind: model for model in (AttachmentDefinition, WeaponMaster, WeaponPart, BodyDefinition)
}

M = TypeVar("M", bound=Model)


class Manifest(Model):
    """The contents of pack.toml."""

    format: int = Field(FORMAT, strict=True, ge=1, description="The version of the pack format.")
    stats: dict[str, StatDeclaration] = Field({}, description="The stats that this pack declares.")


class ExtendingFile(NamedTuple):
    """A file that extends another. It waits until every pack is read."""

    data: dict[str, Any]
    path: str
    context: tuple[PackFiles, str]


@dataclass
class Pack:
    """What was read from one pack's folder: its definitions, its stats and its problems."""

    folder: str
    """As it was given."""
    root: str
    """Absolute, with links resolved."""
    definitions: dict[str, AttachmentDefinition] = field(default_factory=dict)
    stats: dict[str, StatDeclaration] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    broken: set[str] = field(default_factory=set)
    """The names of the definitions that could not be read."""
    mentions: set[str] | None = field(default_factory=set)
    """The keys and strings in those files, folded. None if one is past salvaging, and so might say anything."""
    variants: dict[str, ExtendingFile] = field(default_factory=dict, compare=False)
    as_read: "Pack | None" = field(default=None, compare=False)
    """This pack before `link` added its variants to it."""

    @property
    def name(self) -> str:
        return os.path.basename(self.root)


def read_pack(folder: str | os.PathLike[str], keep: Mapping[str | None, AttachmentDefinition] = {}) -> Pack:
    """Never raises for bad input: the pack holds what was readable, and the problems with the rest.

    `keep` holds definitions, by their `source`, whose files need not be read again. Definitions that extend
    others are left to `link`.
    """
    try:
        files = PackFiles(folder)
    except AttachmentError as error:
        return Pack(os.fspath(folder), os.path.realpath(folder), problems=list(error.problems))
    pack = Pack(files.folder, files.root, problems=files.problems)
    first_file: dict[str, str] = {}
    shared = _SharedEntries()
    for file in files.toml_files:
        # macOS decomposes the accents in a file's name, and a definition must be called the same on every machine.
        name, path = normalize("NFC", file.rpartition(os.sep)[2][: -len(".toml")]), files.shown(file)
        if (first := first_file.setdefault(name, path)) is not path:
            pack.problems.append(Problem(f'the name "{name}" is already taken by {first}. Rename one.', path, 1))
            continue
        data = None
        try:
            if fold(name) == "pack":
                pack.stats.update(_manifest(data := read_toml(path), path).stats)
            elif (kept := keep.get(path)) and not kept.inheritance:
                pack.definitions[name] = kept
            elif "extends" in (data := read_toml(path)):
                pack.variants[name] = ExtendingFile(data, path, (files, file))
            else:
                new = shared.reuse(data)
                pack.definitions[name] = definition = _definition(data, name, path, (files, file))
                shared.keep(new, definition)
        except AttachmentError as error:
            _mark_broken(pack, name, salvage_toml(path) if data is None else data, error.problems)
    return pack


class _SharedEntries:
    """Most slots and modifiers of a large pack repeat. Equal ones are one object: less to validate, and to collect."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, str], Model] = {}

    def reuse(self, data: dict[str, Any]) -> list[tuple[str, str, int]]:
        """Put the known entries into a file's data. Returns the others."""
        new = []
        for key in ("slots", "modifiers"):
            if isinstance(entries := data.get(key), list):
                for at, entry in enumerate(entries):
                    if known := self._known.get((key, text := repr(entry))):  # as values, 1 would equal true
                        entries[at] = known
                    else:
                        new.append((key, text, at))
        return new

    def keep(self, new: list[tuple[str, str, int]], definition: AttachmentDefinition) -> None:
        for key, text, at in new:
            self._known[key, text] = getattr(definition, key)[at]


def link(packs: Iterable[Pack]) -> list[Pack]:
    """The packs with the definitions that extend others, or with the problems that those have.

    A base is sought in the same pack and then in earlier ones, so a file can also extend the one that it replaces.
    """
    linked: list[Pack] = []
    for pack in packs:
        if pack.variants:
            read = pack.as_read or pack
            own = {name: copy(getattr(read, name)) for name in ("definitions", "problems", "broken", "mentions")}
            pack = replace(read, **own, as_read=read)
            _Linker(pack, linked).run()
        linked.append(pack)
    return linked


class _Linker:
    """Resolves the files of one pack that extend other definitions, bases first."""

    def __init__(self, pack: Pack, earlier: list[Pack]) -> None:
        self.pack, self.hints = pack, _HINTS
        self.scopes = [
            (each, {fold(name): name for name in (*each.broken, *each.variants, *each.definitions)})
            for each in (pack, *reversed(earlier))
        ]
        self.depths: dict[str, int] = {}

    def run(self) -> None:
        for name in self.pack.variants:
            chain = {name: None}  # each waits for the next
            while chain:
                last = next(reversed(chain))
                if self.is_waiting(last) and (base := self.settle(last, chain)):
                    chain[base] = None
                else:
                    del chain[last]

    def is_waiting(self, name: str) -> bool:
        return name not in self.pack.definitions and name not in self.pack.broken

    def settle(self, name: str, chain: dict[str, None]) -> str | None:
        """Add a variant or its problem to the pack, or return the variant that has to come first."""
        data, path, context = self.pack.variants[name]
        try:
            pack, base = self.find(data["extends"], name)
            if pack is self.pack and self.is_waiting(base):
                if base not in chain:
                    return base
                cycle = [*list(chain)[list(chain).index(base) :][:20], base]
                raise LookupError(f"definitions extend each other in a cycle: {' -> '.join(cycle)}.")
            if base in pack.broken:
                _mark_broken(self.pack, name, data, ())  # the base's own problem says why
                return None
            self.depths[name] = 1 + (self.depths.get(base, 0) if pack is self.pack else 0)
            if self.depths[name] > MAX_EXTENDS_DEPTH:
                raise LookupError(f"more than {MAX_EXTENDS_DEPTH} definitions extend each other in a row.")
            own = {key: value for key, value in data.items() if key != "extends"}
            self.pack.definitions[name] = _definition(own, name, path, context, pack.definitions[base])
        except LookupError as error:
            _mark_broken(self.pack, name, data, [Problem(str(error), path, line_of(path, ("extends",)))])
        except AttachmentError as error:
            _mark_broken(self.pack, name, data, error.problems)
        return None

    def find(self, base: object, name: str) -> tuple[Pack, str]:
        """The pack that has the base which the file `name` extends, and the base's exact name."""
        if not isinstance(base, str):
            raise LookupError("extends: expected the name of one definition, in quotes.")
        for pack, names in self.scopes:
            found = base if base in pack.definitions or base in pack.variants else names.get(fold(base))
            if found and not (pack is self.pack and found == name):
                return pack, found
        if fold(base) == fold(name):
            raise LookupError(f'"{name}" extends itself, a cycle: no earlier pack has a definition of that name.')
        self.hints -= 1
        known = (other for _, names in self.scopes for other in names.values() if other != name)
        hint = suggest(base, known, "Definitions") if self.hints >= 0 else ""
        raise LookupError(f"there is no definition {quoted(base)} to extend, in this pack or an earlier one.{hint}")


def _mark_broken(pack: Pack, name: str, data: dict[str, Any] | None, problems: Iterable[Problem]) -> None:
    """Note a file that could not be read, with the names that it mentions, so that `check` blames no other file."""
    pack.problems += problems
    pack.broken.add(name)
    if data is None:
        pack.mentions = None
    elif pack.mentions is not None:
        pack.mentions.update(map(fold, (name, *_strings(data))))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value[:MAX_TAG_LENGTH]
    elif isinstance(value, Model):
        yield from _strings(value.model_dump(mode="json", exclude_defaults=True))
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)


def _error_at(path: str, key: str, message: str) -> AttachmentError:
    return AttachmentError(Problem(message, path, line_of(path, (key,))))


def _manifest(data: dict[str, Any], path: str) -> Manifest:
    if isinstance(version := data.get("format"), int) and version > FORMAT:
        message = f"this pack has format {version}, and this attachment-runtime reads up to {FORMAT}. Upgrade it."
        raise _error_at(path, "format", message)
    return _validate(Manifest, data, path, None)


def _definition(
    data: dict[str, Any], name: str, path: str, context: tuple[PackFiles, str], base: AttachmentDefinition | None = None
) -> AttachmentDefinition:
    kind = str(data.pop("kind", (base or AttachmentDefinition).kind))
    if (model := KINDS.get(fold(kind))) is None:
        raise _error_at(path, "kind", f'unknown kind "{kind}".' + suggest(kind, KINDS, "Kinds"))
    for key, value in (("id", name), ("source", path)):
        if data.setdefault(key, value) is not value:
            raise _error_at(path, key, f'unknown key "{key}". A definition is named after its file.')
    if "inheritance" in data:
        raise _error_at(path, "inheritance", 'unknown key "inheritance". Did you mean "extends"?')
    return _validate(model, extended(base, data, model) if base else data, path, context)


def _validate(model: type[M], data: dict[str, Any], path: str, context: object) -> M:
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        raise AttachmentError(explain(error, model, data, path)) from None
