"""Icons of a pack's definitions, and contact sheets: pages of many icons, each with its name."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import font_source_sans_pro
from PIL import Image, ImageDraw, ImageFont

from ..content import AttachmentDefinition, AttachmentError, Catalog, ModelFile, Problem
from ..core.problems import printable
from ..scene import AttachmentSubsystem
from ..studio.pictures import PictureRenderer
from .files import save_png
from .terminal import progress

_ICON, _LABEL, _GAP = 192, 30, 8
_PER_PAGE = 256
_PAPER, _TILE, _INK = (38, 41, 47), (148, 154, 164), (235, 237, 240)


def drawable(catalog: Catalog) -> list[AttachmentDefinition]:
    """The definitions that have a model file."""
    return [item for item in catalog if any(isinstance(ref, ModelFile) for ref in item.soft_refs)]


def draw_icons(attachments: AttachmentSubsystem, files: dict[str, Path], **options: Any) -> list[Problem]:
    """Draw each named definition into its file. One that fails is taken out of `files`, and the rest go on."""
    pictures, problems = PictureRenderer(attachments), list[Problem]()
    for name in progress(list(files), len(files), "Drawing"):
        try:
            save_png(pictures.render(name, **options), files[name])
        except AttachmentError as error:
            problems += error.problems
            del files[name]
    pictures.destroy()
    return problems


def save_contact_sheets(icons: Mapping[str, Path], folder: Path) -> list[Path]:
    """Lay out the icon files, each above its name, on as many pages as they need. Returns the pages' files."""
    font = ImageFont.truetype(font_source_sans_pro.font_files_ttf["SourceSansPro"], 17)
    names, written = list(icons), []
    width, height = _ICON + _GAP, _ICON + _LABEL + _GAP
    for number, start in enumerate(range(0, len(names), _PER_PAGE), 1):
        page = names[start : start + _PER_PAGE]
        columns = math.ceil(math.sqrt(len(page)))
        sheet = Image.new("RGB", (columns * width + _GAP, math.ceil(len(page) / columns) * height + _GAP), _PAPER)
        draw = ImageDraw.Draw(sheet)
        for index, name in enumerate(page):
            left, top = index % columns * width + _GAP, index // columns * height + _GAP
            draw.rounded_rectangle((left, top, left + _ICON, top + _ICON), 6, _TILE)
            with Image.open(icons[name]) as icon:
                icon.thumbnail((_ICON, _ICON), Image.Resampling.LANCZOS)
                sheet.paste(icon, (left + (_ICON - icon.width) // 2, top + (_ICON - icon.height) // 2), icon)
            label = printable(name)[:60]
            while font.getlength(label) > _ICON:
                label = label[:-2] + "…"
            draw.text((left + _ICON / 2, top + _ICON + _LABEL / 2), label, _INK, font, "mm")
        written.append(folder / ("contact-sheet.png" if number == 1 else f"contact-sheet-{number}.png"))
        save_png(sheet, written[-1])
    return written
