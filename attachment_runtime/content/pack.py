"""Reads one pack into definitions, collecting every problem on the way."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar
from unicodedata import normalize

from pydantic import Field, ValidationError

from ..core.problems import AttachmentError, Problem, suggest
from ..core.tags import MAX_TAG_LENGTH, fold
from .definition import AttachmentDefinition
from .explain import explain
from .kinds import BodyDefinition, WeaponMaster, WeaponPart
from .model import Model
from .pack_files import PackFiles
from .stats import StatDeclaration
from .toml_file import line_of, read_toml, salvage_toml

FORMAT = 1
KINDS: dict[str, type[AttachmentDefinition]] = {
    model.kind: model for model in (AttachmentDefinition, WeaponMaster, WeaponPart, BodyDefinition)
}

M = TypeVar("M", bound=Model)


class Manifest(Model):
    """The contents of pack.toml."""

    format: int = Field(FORMAT, strict=True, ge=1, description="The version of the pack format.")
    stats: dict[str, StatDeclaration] = Field({}, description="The stats that this pack declares.")


@dataclass
class Pack:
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

    @property
    def name(self) -> str:
        return os.path.basename(self.root)


def read_pack(folder: str | os.PathLike[str], keep: Mapping[str | None, AttachmentDefinition] = {}) -> Pack:
    """Never raises for bad input: the pack holds what was readable, and the problems with the rest.

    `keep` holds definitions, by their `source`, whose files need not be read again.
    """
    try:
        files = PackFiles(folder)
    except AttachmentError as error:
        return Pack(os.fspath(folder), os.path.realpath(folder), problems=list(error.problems))
    pack = Pack(files.folder, files.root, problems=files.problems)
    first_file: dict[str, str] = {}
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
            else:
                pack.definitions[name] = keep.get(path) or _definition(
                    data := read_toml(path), name, path, (files, file)
                )
        except AttachmentError as error:
            pack.problems += error.problems
            pack.broken.add(name)
            if data is None and (data := salvage_toml(path)) is None:
                pack.mentions = None
            elif pack.mentions is not None:
                pack.mentions.update(map(fold, (name, *_strings(data))))
    return pack


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value[:MAX_TAG_LENGTH]
    elif isinstance(value, dict | list):
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(item)


def _manifest(data: dict[str, Any], path: str) -> Manifest:
    if isinstance(version := data.get("format"), int) and version > FORMAT:
        message = f"this pack has format {version}, and this attachment-runtime reads up to {FORMAT}. Upgrade it."
        raise AttachmentError(Problem(message, path, line_of(path, ("format",))))
    return _validate(Manifest, data, path, None)


def _definition(data: dict[str, Any], name: str, path: str, context: tuple[PackFiles, str]) -> AttachmentDefinition:
    kind = str(data.pop("kind", AttachmentDefinition.kind))
    if (model := KINDS.get(fold(kind))) is None:
        message = f'unknown kind "{kind}".' + suggest(kind, KINDS, "Kinds")
        raise AttachmentError(Problem(message, path, line_of(path, ("kind",))))
    for key, value in (("id", name), ("source", path)):
        if data.setdefault(key, value) is not value:
            message = f'unknown key "{key}". A definition is named after its file.'
            raise AttachmentError(Problem(message, path, line_of(path, (key,))))
    return _validate(model, data, path, context)


def _validate(model: type[M], data: dict[str, Any], path: str, context: object) -> M:
    try:
        return model.model_validate(data, context=context)
    except ValidationError as error:
        raise AttachmentError(explain(error, model, data, path)) from None
