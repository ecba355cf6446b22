"""Opens and closes the screen, turns keys into commands, and keeps the picture in step with the selection."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from direct.showbase.DirectObject import DirectObject
from panda3d.core import ClockObject, GraphicsBuffer
from platformdirs import user_data_path

from attachment_runtime import AttachmentError, AttachmentSubsystem, WeaponNetComponent
from attachment_runtime.studio import theme
from attachment_runtime.studio.icons import Icons
from attachment_runtime.studio.stage import Stage
from attachment_runtime.studio.theme import Color
from attachment_runtime.weapons import Build

from .actions import Actions
from .bench import Bench, WeaponBench
from .exhibits import Mannequin, WeaponExhibit
from .page import BAR, Page
from .popups import Item
from .selection import Selection
from .showroom import Showroom
from .wardrobe import WardrobeBench

if TYPE_CHECKING:
    from direct.actor.Actor import Actor
    from direct.showbase.ShowBase import ShowBase

HELD_KEYS = {
    "arrow_up": "previous_slot",
    "arrow_down": "next_slot",
    "arrow_left": "previous_part",
    "arrow_right": "next_part",
    "[": "slide_back",
    "]": "slide_forward",
    "a": "turn_left",
    "d": "turn_right",
    "w": "tilt_up",
    "s": "tilt_down",
    "page_up": "zoom_in",
    "page_down": "zoom_out",
}
KEYS = HELD_KEYS | {key.lower(): command for command, key in BAR.items()}
KEYS |= {"escape": "close", "tab": "other_tab", "q": "previous_weapon", "e": "next_weapon"}
KEYS |= {"enter": "fit", "space": "fit", "delete": "remove", "backspace": "remove"}
KEYS |= {"control-z": "undo", "control-c": "copy", "control-v": "paste", "control-s": "save"}
SLIDE_STEP = 0.005


class Gunsmith:
    """Edits the player's weapons and outfit through their requests, so it works alike alone and on a server."""

    def __init__(
        self,
        base: ShowBase,
        attachments: AttachmentSubsystem,
        player: WeaponNetComponent,
        *,
        mannequin: Callable[[], Actor],
        on_close: Callable[[], object] = lambda: None,
        saves: Path | None = None,
    ) -> None:
        self.is_open = False
        self._base, self._attachments, self._player = base, attachments, player
        self._mannequin, self._on_close = mannequin, on_close
        self._weapons = WeaponBench(player, attachments.catalog)
        self._wardrobe = WardrobeBench(player, attachments.catalog)
        self._listener = DirectObject()
        self._showroom: Showroom | None = None
        self.selection = Selection(self._wardrobe)
        self.stage = Stage(attachments)
        self.icons = Icons(attachments)
        self.actions = Actions(self, saves or user_data_path("attachment-demo") / "builds")
        self.page = self._make_page()  # Now, to spare the frame that first opens it.

    @property
    def bench(self) -> Bench:
        return self.selection.bench

    @property
    def busy(self) -> bool:
        """Whether a model, an icon or a command is still on its way."""
        staged = self._showroom is not None and self._showroom.ready
        return self.is_open and (self.selection.changed or not staged or self.icons.busy or self.actions.busy)

    def open(self, tab: str = "weapon") -> None:
        if not self.is_open:
            self.is_open = True
            self._pause_world()
            self._stop_hearing = self._player.on_refused.connect(lambda result: self.say(result.reason, theme.BAD))
            for key, command in KEYS.items():
                self._listener.accept(key, self.run, [command])
            for key, command in HELD_KEYS.items():
                self._listener.accept(f"{key}-repeat", self.run, [command])
            self._listener.add_task(self._update, "gunsmith", sort=30)
            self._lay_out()
        self._show_tab(tab)

    def close(self) -> None:
        if self.is_open:
            self._shut()
            self._on_close()

    def destroy(self) -> None:
        if self.is_open:
            self._shut()
        self.page.canvas.destroy()
        self.icons.destroy()
        self.actions.destroy()

    def run(self, command: str) -> None:
        """Carry out what a key or a button stands for. An open menu takes the keys that it knows."""
        self._follow()
        menu = self.page.menu
        in_menu = {"close": menu.close, "fit": menu.choose}
        in_menu |= {"previous_slot": partial(menu.step, -1), "next_slot": partial(menu.step, 1)}
        if action := (in_menu if menu.items else self._commands()).get(command):
            self._attempt(action)

    def adopt(self, build: Build) -> None:
        """Apply a whole build, on the tab that it belongs to."""
        outfit = self._wardrobe.as_outfit(build)
        if outfit is None and not self._weapons.carried:
            raise AttachmentError("You carry no weapon.")
        bench: Bench = self._weapons if outfit is None else self._wardrobe
        bench.apply(outfit or build)
        self._show_tab(bench.name)

    def say(self, text: str, color: Color = theme.GOOD) -> None:
        self.page.toast.say(text, color)

    def ask(self, title: str, items: Sequence[Item]) -> None:
        guarded = [item._replace(command=item.command and partial(self._attempt, item.command)) for item in items]
        self.page.menu.open(title, guarded)

    def _commands(self) -> dict[str, Callable[[], object]]:
        selection, camera = self.selection, self.stage.camera
        pairs: dict[tuple[str, str], Callable[[int], object]] = {
            ("previous_slot", "next_slot"): selection.step_slot,
            ("previous_part", "next_part"): selection.step_part,
            ("previous_weapon", "next_weapon"): self.bench.step,
            ("slide_back", "slide_forward"): self._slide,
            ("turn_left", "turn_right"): lambda by: camera.turn(by * 12, 0),
            ("tilt_up", "tilt_down"): lambda by: camera.turn(0, by * 8),
            ("zoom_in", "zoom_out"): camera.dolly,
        }
        return {
            **{
                name: partial(step, by)
                for names, step in pairs.items()
                for name, by in zip(names, (-1, 1), strict=True)
            },
            **{name: getattr(self.actions, name) for name in BAR},
            "weapon": partial(self._show_tab, "weapon"),
            "wardrobe": partial(self._show_tab, "wardrobe"),
            "other_tab": partial(self._show_tab, "wardrobe" if self.bench is self._weapons else "weapon"),
            "fit": selection.commit,
            "remove": selection.empty,
            "close": self.close,
        }

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except AttachmentError as error:
            self.say(error.problems[0].message, theme.BAD)

    def _slide(self, by: int) -> None:
        if self.selection.rail:
            self.selection.slide(self.selection.position + by * SLIDE_STEP)
            self.selection.commit()

    def _pause_world(self) -> None:
        """Stop drawing what the screen covers: the window's 3D regions, and buffers such as shadow maps."""
        window, flat = self._base.win, self._base.cam2d.node().get_display_region(0).sort
        buffers: list[Any] = [each for each in self._base.graphics_engine.windows if isinstance(each, GraphicsBuffer)]
        regions: list[Any] = [region for region in window.active_display_regions if region.sort < flat]
        self._paused = [each for each in (*buffers, *regions) if each.active and each != window]
        for paused in self._paused:
            paused.active = False

    def _shut(self) -> None:
        self.is_open = False
        for paused in self._paused:
            paused.active = True
        self.icons.keep_waiting_for(set())
        self._stop_hearing()
        self._listener.ignore_all()
        self._listener.remove_all_tasks()
        self.actions.forget()
        self._clear_stage()
        self.page.hide()

    def _make_page(self) -> Page:
        page = Page(self._base, self.stage, self.selection, self.icons, self.run)
        page.hide()
        return page

    def _lay_out(self) -> None:
        if self.page.size != tuple(self._base.win.size):
            self.page.hide()
            self.page.canvas.destroy()
            self.page = self._make_page()
        self.page.show()
        self.selection.changed = True

    def _show_tab(self, tab: str) -> None:
        bench = self._weapons if tab == "weapon" and self._weapons.carried else self._wardrobe
        if bench.name != tab:
            self.say("You carry no weapon.", theme.BAD)
        if bench is not self.bench:
            self.selection.turn_to(bench)

    def _follow(self) -> None:
        if not self._weapons.carried:
            self._show_tab("wardrobe")
        self.selection.follow()

    def _clear_stage(self) -> None:
        if self._showroom:
            self._showroom.exhibit.destroy()
        self._showroom = None

    def _set_stage(self) -> Showroom:
        build, scene = self.selection.build, self.stage.scene
        if self._showroom is None or self._showroom.root != build.root:
            self._clear_stage()
            exhibit = (
                WeaponExhibit(self._attachments, scene, build)
                if self.bench is self._weapons
                else Mannequin(self._attachments, scene, self._mannequin, build)
            )
            self._showroom = Showroom(self.stage.camera, exhibit, build.root)
        return self._showroom

    def _update(self, task: Any) -> Any:
        if self.page.size != tuple(self._base.win.size):
            self._lay_out()
        self._attempt(self.actions.update)
        self._follow()
        page, selection, seconds = self.page, self.selection, ClockObject.get_global_clock().dt
        page.canvas.update()
        self._set_stage().update(selection, page.viewport, page.markers, seconds)
        page.toast.update(seconds)
        if selection.changed:
            several = self.bench is self._weapons and len(self._weapons.carried) > 1
            page.set_header(self.bench.name, selection.title, several, self.bench.can_undo)
            page.stats.refresh(selection)
        if selection.changed or self.icons.changed:
            page.tray.refresh()
        selection.changed = self.icons.changed = False
        return task.cont
