"""Where everything goes, for a window of any shape. Units are pixels of a 960x540 window, from the top left."""

from dataclasses import dataclass

from ...widgets import Rect

MARGIN = 12
STAT_ROW = 27


def first_visible(first: int, focus: int | None, shown: int, total: int) -> int:
    """The first entry to show of a list, moved no more than it takes to have the focus in view."""
    if focus is not None:
        first = min(max(first, focus - shown + 1), focus)
    return max(0, min(first, total - shown))


@dataclass(frozen=True)
class Layout:
    """The area of each panel, in canvas units."""

    scale: float
    """Pixels a unit."""
    portrait: bool
    page: Rect
    header: Rect
    title: Rect
    stage: Rect
    stats: Rect
    tray: Rect
    actions: Rect

    @classmethod
    def of(cls, pixels_wide: int, pixels_high: int) -> "Layout":
        """The layout for a window of this size."""
        portrait = pixels_high > pixels_wide * 1.05
        least_width, least_height = (480, 800) if portrait else (800, 540)
        scale = max(0.1, min(pixels_wide / least_width, pixels_high / least_height))
        scale = min(scale, scale**0.72)  # A large window gives more of its room to the model.
        width, height = pixels_wide / scale, pixels_high / scale
        inner = width - 2 * MARGIN
        bar = 66 if portrait else 30
        actions = Rect(MARGIN, height - bar - 10, inner, bar)
        tray = Rect(MARGIN, actions.y - 158, inner, 152)
        if portrait:
            title = Rect(MARGIN, 50, inner, 32)
            stats = Rect(0, tray.y - 5 * STAT_ROW - 20, width, 5 * STAT_ROW + 16)
            stage = Rect(0, 88, width, stats.y - 88)
        else:
            title = Rect(width / 2 - 150, 6, 300, 32)
            side = min(270, width * 0.24)
            stage = Rect(0, 44, width - side, tray.y - 48)
            stats = Rect(stage.right, 44, side, stage.height)
        return cls(
            scale, portrait, Rect(0, 0, width, height), Rect(0, 0, width, 44), title, stage, stats, tray, actions
        )
