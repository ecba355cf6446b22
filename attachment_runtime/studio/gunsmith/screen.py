"""The gunsmith screen: opens and closes it, runs its commands, and updates its panels in each frame."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

from panda3d.core import ClockObject, GraphicsBuffer

from ...assets.tasks import Task
from ...builds.build import Build, Outfit
from ...content import AttachmentError
from ...core.frozen import EMPTY
from ...core.problems import suggest
from ...core.signals import Signal
from ...rig.nodes import Node
from ...scene import AttachmentSubsystem
from ...views.build_view import has_model
from ...weapons import resolve_build
from ...weapons.play import WeaponNetComponent
from ..icons import Icons
from ..stage import Stage
from ..theme import BAD, GOOD, Color, Theme
from .actions import Actions
from .controls import Controls
from .editing.editor import KINDS, BuildEditor
from .editing.selection import Selection
from .editing.stats import Goal, stat_goals
from .editing.stores import BuildStore, ListStore, PlayerStore
from .editing.texts import Replacements, Texts
from .panels.page import BAR, Page
from .panels.popups import MenuItem
from .presenter import ModelPresenter
from .turntable import Turntable

_NOTHING = {"weapon": "You carry no weapon.", "wardrobe": "There is no outfit to change."}


class Gunsmith:
    """A full-window screen on which a player fits parts, tries on garments and changes looks.

    `subject` is a player, whose requests it makes, or one or more plain builds, for which it emits `on_changed`.
    `inventory` counts all that the owner of plain builds has; a player has their own. `mannequin` makes a character
    to dress instead of the body's model. `saves` is a folder for saved builds. `texts` replaces wordings, `goals` the
    optimiser's, and `without` names buttons to leave out.
    """

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        subject: WeaponNetComponent | Build | Sequence[Build],
        *,
        inventory: Mapping[str, int] | None = None,
        mannequin: Callable[[], Node] | None = None,
        saves: str | os.PathLike[str] | None = None,
        theme: Theme | None = None,
        texts: Replacements = EMPTY,
        goals: Sequence[Goal] = (),
        without: Collection[str] = (),
    ) -> None:
        self.is_open = False
        """Whether the screen is showing."""
        self._destroyed = False
        self.on_changed: Signal[[Build]] = Signal()
        """With a plain build, as it is after an edit. A player's changes are announced by the player's own signals."""
        self.on_closed: Signal[[]] = Signal()
        """The player, or `close`, has closed the screen."""
        self._attachments, self._base, self._mannequin = attachments, attachments.base, mannequin
        self._text = Texts(texts)
        for name in set(without) - {*BAR, "looks"}:
            raise AttachmentError(f'The screen has no button "{name}".' + suggest(name, [*BAR, "looks"], "It has"))
        self._without = {*without, *(() if saves else ("save", "load"))}
        self._refusals = subject.on_refused if isinstance(subject, WeaponNetComponent) else Signal()
        self._store = store = self._store_for(subject, inventory)
        self._editors = {tab: BuildEditor(tab, store, attachments.catalog, self._text, self._can_show) for tab in KINDS}
        if not self._tabs:
            raise AttachmentError(
                "There is nothing to customise: it takes a weapon, or an outfit whose body has a model. "
                "For a body with none, pass `mannequin`."
            )
        editors = [self._editors[tab] for tab in self._tabs]
        if not any(stat_goals(build.root, each.catalog) for each in editors for build in each.builds.values()):
            self._without.add("optimise")
        self._presenter: ModelPresenter | None = None
        self._selection = Selection(self._editors[self._tabs[0]])
        self._stage, self._icons = Stage(attachments), Icons(attachments)
        self._actions = Actions(self._selection, self.adopt, self.say, self._show_menu, saves, goals)
        self._make_page = partial(Page, self._base, theme, self._stage, self._selection, self._icons, self._run)
        self._page = self._make_page(self._without)  # now, to spare the frame that first opens it
        self._disconnect_destroyed = attachments.on_destroyed.connect(self.destroy)

    @property
    def builds(self) -> list[Build]:
        """The subject's builds as they are now: plain ones in the order given, or a player's weapons and outfit."""
        return list(self._store.builds().values())

    @property
    def busy(self) -> bool:
        """Whether a model, an icon or a command is still on its way."""
        staged = self._presenter is not None and not self._presenter.loading
        return self.is_open and (self._selection.changed or not staged or self._icons.busy or self._actions.busy)

    def open(self, tab: str | None = None) -> None:
        """Show the screen, on the tab "weapon" or "wardrobe". By default that is the first that has a build."""
        if self._destroyed:
            raise AttachmentError("This screen has been destroyed. Make another.")
        if tab is not None and tab not in KINDS:
            raise AttachmentError(f'The screen has no tab "{tab}".' + suggest(tab, KINDS, "Its tabs"))
        if not self.is_open and self._tabs:
            self.is_open = True
            self._pause_world()
            self._disconnect_refusals = self._refusals.connect(lambda result: self.say(self._text(result.reason), BAD))
            self._controls = Controls(self._base, self._run, self._stage.camera.turn)
            self._controls.gamepad = self._page.gamepad
            self._task = Task("gunsmith", self._update, sort=30)
            self._task.start()
            self._editors["weapon"].switch_to(None)
            self._lay_out()
            self._show_tab(self._tabs[0])
        if tab and self.is_open:
            self._attempt(partial(self._show_tab, tab))

    def close(self) -> None:
        """Hide the screen, and draw the game again. It can be opened again, and keeps what can be undone."""
        if self.is_open:
            self._hide()
            self.on_closed.emit()

    def destroy(self) -> None:
        """Free the screen for good. Destroying the `AttachmentSubsystem` does that too."""
        if self.is_open:
            self._hide()
        if not self._destroyed:
            self._destroyed = True
            self._disconnect_destroyed()
            self._page.canvas.destroy()
            self._icons.destroy()
            self._actions.destroy()

    def _run(self, command: str) -> None:
        """Carry out what a key or a button stands for. An open menu takes the commands that it knows."""
        if self._sync():
            menu = self._page.menu
            in_menu = {"close": menu.close, "menu": menu.close, "fit": menu.choose}
            in_menu |= {"previous_slot": partial(menu.step, -1), "next_slot": partial(menu.step, 1)}
            if command not in self._without and (action := (in_menu if menu.items else self._commands()).get(command)):
                self._attempt(action)

    def adopt(self, build: Build) -> None:
        """Apply a whole build, on the tab that it belongs to. Raises an `AttachmentError` if it is refused."""
        wardrobe = self._editors["wardrobe"]
        if build.root == "Outfit" and "Outfit" not in self._attachments.catalog and wardrobe.builds:
            build = Outfit(wardrobe.build.root, build.parts)  # as release 0.1.0 saved them
        editor = wardrobe if build.kind == "body" else self._editors["weapon"]
        if editor.builds:
            editor.adopt(build)
        self._show_tab(editor.tab)

    def say(self, text: str, color: Color = GOOD) -> None:
        """Show a message for a few seconds."""
        self._page.toast.say(text, color)

    def _show_menu(self, title: str, items: Sequence[MenuItem]) -> None:
        """Show a menu. An error in one of its commands becomes a message to the player."""
        guarded = [item._replace(command=item.command and partial(self._attempt, item.command)) for item in items]
        self._page.menu.open(title, guarded)

    @property
    def _tabs(self) -> list[str]:
        """The tabs that have a build to edit."""
        return [tab for tab, editor in self._editors.items() if editor.builds]

    def _store_for(self, subject: Any, inventory: Mapping[str, int] | None) -> BuildStore:
        catalog = self._attachments.catalog
        if isinstance(subject, WeaponNetComponent):
            if inventory is not None:
                raise AttachmentError("`inventory` is for plain builds. For a player, set `player.inventory.enforced`.")
            return PlayerStore(subject, catalog)
        builds = list(subject) if isinstance(subject, Sequence) else [subject]
        for build in builds:
            if not isinstance(build, Build):
                raise AttachmentError(f"The screen edits a player or builds, not {subject!r}.")
            resolve_build(build, catalog)  # raises for a root that is not installed
        return ListStore(builds, inventory, catalog, self.on_changed)

    def _can_show(self, build: Build) -> bool:
        """Whether there is a model for a build: an outfit needs its body's, or the game's mannequin."""
        root = self._attachments.catalog.get(build.root)
        return root is not None and (build.kind == "weapon" or self._mannequin is not None or has_model(root))

    def _commands(self) -> dict[str, Callable[[], object]]:
        """What each command that a key or a button can send does, by its name."""
        selection, editor, actions, camera = self._selection, self._selection.editor, self._actions, self._stage.camera
        pairs: dict[tuple[str, str], Callable[[int], object]] = {
            ("previous_slot", "next_slot"): selection.step_row,
            ("previous_part", "next_part"): selection.step_choice,
            ("previous_build", "next_build"): editor.step,
            ("slide_back", "slide_forward"): selection.nudge,
            ("turn_left", "turn_right"): lambda by: camera.turn(by * 12, 0),
            ("tilt_up", "tilt_down"): lambda by: camera.turn(0, by * 8),
            ("zoom_in", "zoom_out"): camera.dolly,
        }
        bar = {"undo": editor.undo, "randomise": editor.randomise, "optimise": actions.optimise}
        bar |= {"save": actions.save, "load": actions.load, "copy": actions.copy, "paste": actions.paste}
        menu = [MenuItem(self._text(BAR[name]), "", partial(self._run, name)) for name in self._page.bar]
        return {
            **{name: partial(step, 2 * far - 1) for names, step in pairs.items() for far, name in enumerate(names)},
            **bar,
            **{tab: partial(self._show_tab, tab) for tab in KINDS},
            "other_tab": partial(self._show_tab, next(tab for tab in KINDS if tab != editor.tab)),
            "menu": partial(self._show_menu, self._text("More"), menu),
            "looks": selection.toggle_looks,
            "fit": selection.commit,
            "remove": selection.remove,
            "close": self.close,
        }

    def _attempt(self, action: Callable[[], object]) -> None:
        """Run a command, and show its error to the player instead of raising it."""
        try:
            action()
        except AttachmentError as error:
            self.say(self._text(error.problems[0].message), BAD)

    def _pause_world(self) -> None:
        """Stop drawing what the screen covers: the window's 3D regions, and buffers such as shadow maps."""
        window, flat = self._base.win, self._base.cam2d.node().get_display_region(0).sort
        buffers: list[Any] = [each for each in self._base.graphics_engine.windows if isinstance(each, GraphicsBuffer)]
        regions: list[Any] = [region for region in window.active_display_regions if region.sort < flat]
        self._paused = [each for each in (*buffers, *regions) if each.active and each != window]
        for paused in self._paused:
            paused.active = False

    def _hide(self) -> None:
        self.is_open = False
        for paused in self._paused:
            paused.active = True
        self._icons.keep_waiting_for(set())
        self._disconnect_refusals()
        self._controls.stop()
        self._task.stop()
        self._actions.forget()
        self._clear_stage()
        self._page.hide()

    def _lay_out(self) -> None:
        """Show the widgets, making them again if the window's size has changed."""
        if self._page.size != tuple(self._base.win.size):
            self._page.hide()
            self._page.canvas.destroy()
            self._page = self._make_page(self._without)
        self._page.show()
        self._selection.changed = True

    def _show_tab(self, tab: str) -> None:
        if not (editor := self._editors[tab]).builds:
            raise AttachmentError(_NOTHING[tab])
        if editor is not self._selection.editor:
            self._selection.switch_to(editor)

    def _sync(self) -> bool:
        """Catch up with builds that were changed or lost, closing if none is left. Returns whether it is still open."""
        if not (tabs := self._tabs):
            self.close()
        elif self._selection.editor.tab not in tabs:
            self._show_tab(tabs[0])
        else:
            self._selection.sync()
        return self.is_open

    def _clear_stage(self) -> None:
        if self._presenter:
            self._presenter.model.destroy()
        self._presenter = None

    def _current_presenter(self) -> ModelPresenter:
        """The presenter of the selected build. Another weapon or body gets a new one."""
        build = self._selection.build
        if self._presenter is None or self._presenter.model.view.build.root != build.root:
            self._clear_stage()
            model = Turntable(self._attachments, self._stage.scene, build, self._mannequin)
            self._presenter = ModelPresenter(self._stage.camera, model)
        return self._presenter

    def _update(self) -> None:
        seconds = ClockObject.get_global_clock().dt
        self._controls.update(seconds)
        if self._actions.busy and self._sync():
            self._attempt(self._actions.update)
        if not self._sync():
            return
        if self._page.size != tuple(self._base.win.size):
            self._lay_out()
        page, selection = self._page, self._selection
        page.canvas.update()
        self._current_presenter().update(selection, page.viewport, page.markers, seconds)
        page.toast.update(seconds)
        if selection.changed or page.gamepad != self._controls.gamepad:
            page.refresh(self._tabs, self._controls.gamepad)
        if selection.changed or self._icons.changed:
            page.tray.refresh()
        selection.changed = self._icons.changed = False


def open_gunsmith(
    attachments: AttachmentSubsystem,
    subject: WeaponNetComponent | Build | Sequence[Build],
    tab: str | None = None,
    **options: Any,
) -> Gunsmith:
    """Open the gunsmith and wardrobe for a player, or for plain builds. It frees itself when it is closed.

    `tab` is "weapon" or "wardrobe", and the options are those of `Gunsmith`.
    """
    screen = Gunsmith(attachments, subject, **options)
    screen.on_closed.connect(screen.destroy)
    try:
        screen.open(tab)
    except AttachmentError:
        screen.destroy()
        raise
    return screen
