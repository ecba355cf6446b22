"""`import`: a pack from a folder of downloaded models."""

import logging
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from ...assets import AssetHandle
from ...assets.sources import digest
from ...content import AttachmentError, Catalog, ModelFile, Problem
from ...content.catalog import PartialCatalog
from ...content.disk import cache_folder
from ...content.pack import read_pack
from ...content.pack_files import MAX_PACK_FILES
from ...core.signals import log
from ...core.tags import fold
from ...scene import AttachmentSubsystem
from ..contact_sheet import draw_icons, drawable, save_contact_sheets
from ..engine import load_in_turn, running
from ..importing.draft import Draft
from ..importing.plan import plan
from ..importing.survey import Survey, survey
from ..importing.writer import PackWriter
from ..inputs import MODEL_ENDINGS, is_model, stem
from ..terminal import plural, print_json, print_problems, print_table, progress, say

_LICENCE = re.compile(r"(?i)(licen[cs]e|credits|copying).*")
_FORMAT = re.compile(r"gltf|glb|fbx|obj(?!e)|vrm")
_ABOUT_FORMAT = re.compile(
    rf"(?:{_FORMAT.pattern}|format|file|model|export)s?|binary|embedded|separate|draco|unity|unreal|engine|godot|[\W_]"
)


def run(folder: Path, output: Path, as_json: bool) -> bool:
    if not folder.is_dir():
        raise AttachmentError(Problem("no such folder. Unzip a download first; for one model, use `new`.", str(folder)))
    if output.exists() and not output.is_dir():
        raise AttachmentError(Problem("this is a file, and a pack is a folder.", str(output)))
    log.setLevel(logging.ERROR)  # the report has the warnings, once each
    with _lock(output), running(Catalog(), "offscreen") as attachments:
        new, extended, problems = add_to_pack(attachments, folder, output)
        sheets = _draw(attachments, output, problems)
    problems = list(dict.fromkeys(problems))
    rows = [(draft.name, draft.key.rpartition("#")[0], *draft.guess) for draft in new]
    if as_json:
        added = [dict(zip(("name", "model", "guess", "reason"), row, strict=True)) for row in rows]
        report = {"added": added, "extended": [draft.name for draft in extended], "sheets": sheets}
        print_json({**report, "problems": [str(problem) for problem in problems]})
    else:
        print_table(("Added", "From", "Guessed as", "Because"), [(a, Path(b).name, *rest) for a, b, *rest in rows])
        for draft in extended:
            say(f"Gave {draft.name} new slots or animations.")
        print_problems(problems, err=True)
        say(f"Added {plural(len(new), 'definition')} to {output}." + "".join(f" See {each}" for each in sheets[:1]))
    return not any(problem.severity == "error" for problem in problems)


def add_to_pack(
    attachments: AttachmentSubsystem, folder: Path, output: Path
) -> tuple[list[Draft], list[Draft], list[Problem]]:
    """Import a folder. Returns the new definitions, the bodies that gained slots or animations, and the problems."""
    top, pack = folder.resolve(), output.resolve()
    files = list(_files(top, pack))
    models = _best_formats([file for file in files if is_model(file)])
    if not models:
        raise AttachmentError(Problem(f"there is no model here: no {', '.join(MODEL_ENDINGS)} file.", str(folder)))
    writer = PackWriter(output, top, models)
    surveys: dict[str, Survey] = {}
    problems: list[Problem] = []
    for file, handle in _loaded(attachments, models, top, "Reading models"):
        try:
            found = survey(handle, writer.path_of(file))
        except AttachmentError as error:
            problems += error.problems
            continue
        problems += [handle.warning] if handle.warning else []
        used = sorted(Path(each) for each in handle.files if os.path.isfile(each))
        if all([writer.copy(each) for each in used]):  # noqa: C419  (each one is copied)
            surveys[found.path] = found
        writer.ledger.models.append(found.path)
    if not writer.ledger.models:
        raise AttachmentError(problems)
    for file in files:
        if _LICENCE.fullmatch(file.name) and not is_model(file) and file.suffix.lower() != ".toml":
            writer.copy(file)
    writer.ledger.models = sorted(set(writer.ledger.models))
    earlier = [pack / path for path in writer.ledger.models if path not in surveys and (pack / path).is_file()]
    for file, handle in _loaded(attachments, earlier, pack, "Reading the pack"):
        path = file.relative_to(pack).as_posix()
        with suppress(AttachmentError):  # drawing the pack reports those that are still in use
            surveys[path] = survey(handle, path)
    new, extended = writer.write(plan((surveys[path] for path in sorted(surveys)), writer.ledger.rigs))
    return new, extended, problems + writer.warnings


def _lock(pack: Path) -> AbstractContextManager[object]:
    """Wait until no other import is writing to the pack. Two would pick the same names and overwrite one record."""
    lock = FileLock(cache_folder() / f"import-{digest(os.fsencode(fold(str(pack.resolve()))))}.lock")
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print_problems([Problem("waiting for another import into this pack.", str(pack), severity="warning")], err=True)
        return lock.acquire()


def _files(top: Path, pack: Path) -> Iterator[Path]:
    """Every file under `top`, except those of the pack itself, hidden ones, and macOS's leftovers from unzipping."""
    seen = 0
    for folder, below, names in os.walk(top):
        if (seen := seen + len(names) + len(below)) > MAX_PACK_FILES:
            raise AttachmentError(Problem(f"a folder to import holds at most {MAX_PACK_FILES:,} files.", str(top)))
        below[:] = sorted(
            name for name in below if name[0] != "." and name != "__MACOSX" and Path(folder, name) != pack
        )
        yield from (Path(folder, name) for name in sorted(names) if name[0] != ".")


def _best_formats(models: Sequence[Path]) -> list[Path]:
    """Downloads often hold each model in several formats. Keep only the preferred one of each."""
    ranks = {model: [model.name.lower().endswith(each) for each in MODEL_ENDINGS].index(True) for model in models}
    best: dict[tuple[str, ...], int] = {}
    for model, rank in ranks.items():
        best[_identity(model)] = min(best.get(_identity(model), rank), rank)
    return [model for model, rank in ranks.items() if rank == best[_identity(model)]]


def _identity(model: Path) -> tuple[str, ...]:
    """What copies of one model in different formats share: its name and folders, less any words about the format.

    A folder called "OBJ format" counts as nothing, and "kit_fbx" as "kit".
    """
    folders = (_ABOUT_FORMAT.sub("", fold(name)) if _FORMAT.search(fold(name)) else name for name in model.parent.parts)
    return *filter(None, folders), fold(stem(model.name))


def _loaded(
    attachments: AttachmentSubsystem, files: Sequence[Path], root: Path, description: str
) -> Iterator[tuple[Path, AssetHandle]]:
    loads = load_in_turn(attachments, [[ModelFile.at(file, str(root))] for file in files])
    return progress(zip(files, (handle for [handle] in loads), strict=True), len(files), description)


def _draw(attachments: AttachmentSubsystem, pack: Path, problems: list[Problem]) -> list[str]:
    """Save contact sheets of the whole pack, the user's edits included, and return their files. Adds to `problems`."""
    attachments.catalog = catalog = PartialCatalog([read_pack(pack)])
    problems += catalog.packs[0].problems
    drawn = sorted(drawable(catalog), key=lambda item: (item.kind != "body", item.soft_refs))
    with tempfile.TemporaryDirectory() as folder:
        icons = {item.id: Path(folder, f"{number}.png") for number, item in enumerate(drawn)}
        problems += [replace(problem, severity="warning") for problem in draw_icons(attachments, icons, size=192)]
        return list(map(str, save_contact_sheets(icons, pack)))
