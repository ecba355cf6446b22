"""Many icons on one page, each with its name."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

import font_source_sans_pro
from PIL import Image, ImageDraw, ImageFont

from ..core.problems import printable

_ICON, _LABEL, _GAP = 192, 30, 8
_PER_PAGE = 256
_PAPER, _TILE, _INK = (38, 41, 47), (148, 154, 164), (235, 237, 240)


def contact_sheets(icons: Mapping[str, Path]) -> Iterator[Image.Image]:
    """Pages of the icon files, by name."""
    font = ImageFont.truetype(font_source_sans_pro.font_files_ttf["SourceSansPro"], 17)
    names = list(icons)
    width, height = _ICON + _GAP, _ICON + _LABEL + _GAP
    for start in range(0, len(names), _PER_PAGE):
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
        yield sheet
