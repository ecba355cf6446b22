"""Ties the preview's parts to a window, its keys and its mouse."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from panda3d.core import AntialiasAttrib, LPoint3

from ...assets.tasks import Task
from ...content import AttachmentError
from ...studio import theme
from ...studio.stage import decode_textures
from ...studio.widgets import Canvas
from ..terminal import format_number, print_problems, say
from .nudges import OffsetKey
from .overlay import SceneOverlay
from .panels import Panels
from .player import ClipPlayer
from .session import PreviewSession

_DRAW_SORT = 49  # after the subsystem's tick, before the frame is drawn
_NUDGE_KEYS = (("arrow_left", "arrow_right"), ("arrow_down", "arrow_up"), ("page_down", "page_up"))
"""For each axis, the key that lowers it and the key that raises it."""


class PreviewWindow:
    """Draws a `PreviewSession` every frame, and handles the keys and the mouse."""

    def __init__(self, session: PreviewSession, animation: str | None = None, playing: bool = True) -> None:
        self._session = session
        self._base: Any = session.attachments.base
        base, stage = self._base, session.stage
        base.set_background_color(*theme.linear(theme.rgb("4b525e")))
        stage.root.set_antialias(AntialiasAttrib.M_multisample)
        self._region = base.camNode.get_display_region(0)
        self._region.camera = stage.camera.node
        self._player, self._camera = ClipPlayer(playing), stage.camera
        self._camera.margin, self._camera.zoom_range = (0.2, 0.2), (0.04, 200)
        self._overlay = SceneOverlay(stage.root, Canvas(base))
        self._panels = Panels(Canvas(base), session, self._player)
        self._mode: OffsetKey = "pos"
        self._notice, self._leaving = "", False
        self._size = (0, 0)
        self._drag: Callable[[float, float], None] | None = None
        self._pointer = (0.0, 0.0)
        self._follow_exhibit()
        if animation is not None:
            self._player.choose(session.exhibit.find_animation(animation)[1])
        self._camera.cut_to(*session.exhibit.direction())
        self._frame()
        session.on_staged.connect(self._rebuilt)
        self._bind()
        Task("preview", self._tick, _DRAW_SORT).start()

    def _bind(self) -> None:
        session, player = self._session, self._player
        once: dict[str, Callable[[], object]] = {
            "escape": self._leave,
            "f": self._frame,
            "k": partial(self._toggle, "sockets"),
            "b": partial(self._toggle, "skeleton"),
            "j": partial(self._toggle, "joint names"),
            "g": partial(self._set_mode, "pos"),
            "r": partial(self._set_mode, "hpr"),
            "s": partial(self._set_mode, "scale"),
            "space": self._panels.toggle_playing,
            "backspace": session.revert,
            "control-s": self._save,
            "meta-s": self._save,
        }
        repeating: dict[str, Callable[[], object]] = {
            "tab": partial(self._select_next, 1),
            "shift-tab": partial(self._select_next, -1),
            "]": partial(player.cycle, 1),
            "[": partial(player.cycle, -1),
            ".": lambda: player.seek(player.frame + 1),
            ",": lambda: player.seek(player.frame - 1),
        }
        for axis, keys in enumerate(_NUDGE_KEYS):
            for key, way in zip(keys, (-1, 1), strict=True):
                repeating[key] = partial(self._nudge, axis, way)
                repeating[f"shift-{key}"] = partial(self._nudge, axis, 10 * way)
        for key, action in (once | repeating | {f"{key}-repeat": action for key, action in repeating.items()}).items():
            self._base.accept(key, self._pressed, [action])
        for button in ("mouse1", "mouse2", "mouse3"):
            self._base.accept(button, self._start_drag, [button == "mouse1"])
            self._base.accept(f"{button}-up", self._release)
        self._base.accept("wheel_up", self._wheel, [-1])
        self._base.accept("wheel_down", self._wheel, [1])

    def _pressed(self, action: Callable[[], object]) -> None:
        self._leaving = self._leaving and action == self._leave
        self._notice = ""
        action()
        self._panels.changed = True

    def _follow_exhibit(self) -> None:
        exhibit = self._session.exhibit
        if not self._session.stage.colors.encoded:
            decode_textures(exhibit.root)
        self._overlay.follow(exhibit, [node for each in self._session.entries if each.marker and (node := each.node)])
        self._player.follow(exhibit)
        self._panels.changed = True

    def _rebuilt(self) -> None:
        self._follow_exhibit()
        if error := self._session.error:
            print_problems(error.problems, err=True)
        else:
            say("Reloaded.")

    def _frame(self) -> None:
        """Aim the camera at the whole model, and lay the grid under it."""
        camera = self._camera
        camera.bounds, camera.zoom = self._session.exhibit.bounds(self._session.stage.scene) or camera.bounds, 1
        cell = self._overlay.lay_grid(camera.radius, camera.bounds[0].z)
        self._notice = f"Each square is {format_number(cell)} m."

    def _toggle(self, name: str) -> None:
        self._overlay.shows[name] = not self._overlay.shows[name]

    def _set_mode(self, mode: OffsetKey) -> None:
        self._mode = mode

    def _select_next(self, way: int) -> None:
        session, count = self._session, len(self._session.entries)
        order = [(session.selected + way * step) % count for step in range(1, count + 1)]
        session.selected = next((number for number in order if session.entries[number].movable), order[0])

    def _nudge(self, axis: int, steps: int) -> None:
        """Change the selection's offset. A step is a degree, a percent, or about a hundredth of the model's size."""
        length = 10.0 ** math.floor(math.log10(self._camera.radius / 50))
        self._session.nudge(self._mode, axis, steps * {"pos": length, "hpr": 1.0, "scale": 0.01}[self._mode])

    def _save(self) -> None:
        try:
            files = self._session.save()
            self._notice = f"Saved {', '.join(files)}" if files else "There is nothing to save."
            say(self._notice)
        except AttachmentError as error:
            self._notice = str(error)
            print_problems(error.problems, err=True)

    def _leave(self) -> None:
        if self._session.unsaved and not self._leaving:
            self._notice, self._leaving = "A nudge is not saved. Ctrl+S saves it; Esc again quits without it.", True
        else:
            self._base.task_mgr.stop()

    def _mouse(self) -> tuple[float, float]:
        pointer = self._base.win.get_pointer(0)
        return pointer.x, pointer.y

    def _start_drag(self, primary: bool) -> None:
        self._pointer = self._mouse()
        if _contains(self._panels.view, *self._pointer):
            move, step = (self._camera.turn, 0.4) if primary else (self._camera.pan, 1 / self._panels.view[3])
            self._drag = lambda x, y: move(x * step, y * step)
        elif _contains(self._panels.track, *self._pointer):
            self._drag = self._scrub
            self._panels.changed = True

    def _release(self) -> None:
        self._follow_drag()
        self._drag = None

    def _follow_drag(self) -> None:
        if self._drag is not None:
            (x, y), self._pointer = self._pointer, self._mouse()
            self._drag(self._pointer[0] - x, self._pointer[1] - y)

    def _scrub(self, *_: float) -> None:
        left, _top, right, _bottom = self._panels.track
        self._player.seek((self._pointer[0] - left) / max(1, right - left) * self._player.last_frame)

    def _wheel(self, way: int) -> None:
        if _contains(self._panels.view, *self._mouse()):
            self._camera.dolly(way)
        else:
            self._panels.scroll(*self._mouse(), way)

    def _tick(self) -> None:
        self._session.update()
        self._follow_drag()
        self._player.advance(self._base.clock.dt)
        width, height = size = max(self._base.win.get_x_size(), 16), max(self._base.win.get_y_size(), 16)
        if self._panels.changed or size != self._size:
            self._size = size
            self._panels.draw(width, height, self._mode, self._notice)
            left, _, right, bottom = self._panels.view
            self._region.set_dimensions(left / width, right / width, 1 - bottom / height, 1)
            self._camera.aspect = (right - left) / bottom
        self._camera.update()
        self._panels.move_scrubber()
        entry = self._session.entry
        self._overlay.draw(entry.node if entry.movable else None, self._camera.distance / 70, self._project)

    def _project(self, point: LPoint3) -> tuple[float, float] | None:
        """The pixel at which a point is drawn, or None if it is out of view."""
        across, down = self._camera.project(point)
        left, _, right, bottom = self._panels.view
        return (left + across * (right - left), down * bottom) if 0 <= across <= 1 and 0 <= down <= 1 else None


def _contains(rectangle: tuple[int, int, int, int], x: float, y: float) -> bool:
    left, top, right, bottom = rectangle
    return left <= x < right and top <= y < bottom
