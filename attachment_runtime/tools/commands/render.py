"""`render`: pictures of definitions and builds."""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...content import AttachmentError, Catalog, Problem, TextureFile
from ...core.tags import fold
from ...scene import AttachmentSubsystem
from ...studio.pictures import PictureRenderer
from ...weapons import Build, validate_build
from ..contact_sheet import draw_icons, drawable, save_contact_sheets
from ..engine import running
from ..files import require_ending, safe_name, save_png
from ..inputs import read_subject
from ..terminal import plural, print_json, print_problems, say


def run(
    subjects: Sequence[str], packs: Sequence[str], output: Path, everything: bool, as_json: bool, **options: Any
) -> bool:
    if everything and (subjects or not packs):
        raise AttachmentError("--all draws every definition of a --pack, so give a pack and no names.")
    if not everything:
        if not (subjects or options["rig"]):
            raise AttachmentError("Say what to draw: a definition's name, a build's .json file, or --all.")
        require_ending(output, ".png")
    if options["view"] and not all(map(math.isfinite, options["view"])):
        raise AttachmentError("--view takes two angles, in degrees.")
    options["size"] = _pixels(options["size"] or ("256" if everything else "512"))
    options["show_rig"] = not options.pop("hide_rig")
    catalog = Catalog.load(*packs)
    wanted = [read_subject(subject, catalog) for subject in subjects]
    with running(catalog, "offscreen") as attachments:
        if everything:
            written, problems = _icons(attachments, output, options)
        else:
            _refuse_textures(catalog, [output])
            save_png(PictureRenderer(attachments).render(*wanted, **options), output)
            written, problems = [output], _faults_of_builds(wanted, catalog)
    print_problems(problems, err=True)
    if as_json:
        print_json({"files": [str(path) for path in written], "problems": [str(problem) for problem in problems]})
    else:
        say(f"Wrote {plural(len(written), 'picture')} to {output}" if everything else f"Wrote {output}")
    return not any(problem.severity == "error" for problem in problems)


def _pixels(size: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"\s*(\d{1,6})(?:\s*[xX×]\s*(\d{1,6}))?\s*", size)):
        raise AttachmentError(f'--size is pixels, such as 256 or 800x400, not "{size}".')
    return int(match[1]), int(match[2] or match[1])


def _faults_of_builds(subjects: Sequence[object], catalog: Catalog) -> list[Problem]:
    """A warning for each rule that a build breaks. An unusable build is still drawn, as far as it can be."""
    reports = [validate_build(build, catalog) for build in subjects if isinstance(build, Build)]
    return [Problem(problem.message, severity="warning") for report in reports for problem in report.problems]


def _refuse_textures(catalog: Catalog, outputs: Sequence[Path]) -> None:
    """Raise if a picture would overwrite a texture that the catalog uses."""
    textures = {fold(ref) for definition in catalog for ref in definition.soft_refs if isinstance(ref, TextureFile)}
    if used := [path for path in outputs if fold(str(path.resolve())) in textures]:
        message = "a definition uses this texture. Write somewhere else."
        raise AttachmentError(Problem(message, str(path)) for path in used)


def _icons(attachments: AttachmentSubsystem, folder: Path, options: dict[str, Any]) -> tuple[list[Path], list[Problem]]:
    """Save an icon of each definition that has a model, and contact sheets. Returns the files and the problems."""
    names = sorted((item.id for item in drawable(attachments.catalog)), key=fold)
    if not names:
        raise AttachmentError("No definition here has a model to draw.")
    files: dict[str, Path] = {}
    taken: set[str] = set()
    for name in names:
        stem = safe_name(name)
        while fold(stem) in taken or fold(stem).startswith("contact-sheet"):
            stem = f"_{stem}"
        taken.add(fold(stem))
        files[name] = folder / f"{stem}.png"
    _refuse_textures(attachments.catalog, list(files.values()))
    problems = draw_icons(attachments, files, **options)
    return [*files.values(), *save_contact_sheets(files, folder)], list(dict.fromkeys(problems))
