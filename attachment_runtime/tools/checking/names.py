"""Finds names that differ only in letter case, which Linux tells apart and Windows and macOS do not."""

from collections.abc import Iterator
from os.path import isfile

from ...content import AttachmentDefinition, Problem
from ...content.pack import Pack
from ...core.tags import fold


def check_names(pack: Pack) -> Iterator[Problem]:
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
