"""Turns keys and gamepads into the screen's commands."""

from collections.abc import Callable
from typing import Any

from direct.showbase.DirectObject import DirectObject
from direct.showbase.ShowBase import ShowBase
from panda3d.core import ClockObject, InputDevice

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
KEYS = HELD_KEYS | {"escape": "close", "tab": "other_tab", "q": "previous_build", "e": "next_build", "l": "looks"}
KEYS |= {"enter": "fit", "space": "fit", "delete": "remove", "backspace": "remove"}
KEYS |= {"z": "undo", "r": "randomise", "o": "optimise", "f5": "save", "f9": "load", "c": "copy", "v": "paste"}
_SHORTCUTS = {"z": "undo", "c": "copy", "v": "paste", "s": "save"}
KEYS |= {f"{modifier}-{key}": command for modifier in ("control", "meta") for key, command in _SHORTCUTS.items()}
KEYS |= {f"{key}-repeat": command for key, command in HELD_KEYS.items()}

HELD_BUTTONS = {
    "dpad_up": "previous_slot",
    "dpad_down": "next_slot",
    "dpad_left": "previous_part",
    "dpad_right": "next_part",
    "ltrigger": "slide_back",
    "rtrigger": "slide_forward",
    "lstick": "zoom_out",
    "rstick": "zoom_in",
}
BUTTONS = HELD_BUTTONS | {"face_a": "fit", "face_b": "close", "face_x": "remove", "face_y": "looks"}
BUTTONS |= {"lshoulder": "previous_build", "rshoulder": "next_build", "back": "other_tab", "start": "menu"}
_AXIS: Any = InputDevice.Axis
_GAMEPAD: Any = InputDevice.DeviceClass.gamepad
# What an axis does when it is pushed most of the way, down and up.
_AXES = {
    _AXIS.left_x: ("previous_part", "next_part"),
    _AXIS.left_y: ("next_slot", "previous_slot"),
    _AXIS.left_trigger: ("", "slide_back"),
    _AXIS.right_trigger: ("", "slide_forward"),
}
_PUSHED, _DEAD_ZONE, _DEGREES_A_SECOND = 0.6, 0.2, 180
_FIRST_REPEAT, _REPEAT = 0.4, 0.12


class Controls:
    """Calls `run` with the name of a command for each key or button, and `turn` for the right stick, until `stop`.

    It listens to gamepads under the game's own event prefixes, and attaches any that the game has not attached.
    """

    def __init__(self, base: ShowBase, run: Callable[[str], object], turn: Callable[[float, float], object]) -> None:
        self.gamepad = False
        """Whether the last command came from one."""
        self._base, self._run, self._turn = base, run, turn
        self._listener = DirectObject()
        self._attached: list[InputDevice] = []
        self._last: tuple[object, str] = None, ""
        self._buttons: set[str] = set()
        self._held: dict[str, float] = {}  # commands, each with the seconds until it repeats
        for key, command in KEYS.items():
            self._listener.accept(key, self._do, [command, False])
        self._find_gamepads()

    def update(self, seconds: float) -> None:
        """Read the sticks and triggers, and repeat the commands that are held. Call it in each frame."""
        if self._gamepads != list(self._base.devices.get_devices(_GAMEPAD)):
            self._find_gamepads()  # after the frame's events, so that the game may attach a new one first
        pushed = set(self._buttons)
        for pad in self._gamepads:
            for axis, commands in _AXES.items():
                if abs(value := pad.find_axis(axis).value) > _PUSHED:
                    pushed.add(commands[value > 0])
            right, up = (pad.find_axis(axis).value for axis in (_AXIS.right_x, _AXIS.right_y))
            if max(abs(right), abs(up)) > _DEAD_ZONE:
                self._turn(right * seconds * _DEGREES_A_SECOND, -up * seconds * _DEGREES_A_SECOND)
        before, self._held = self._held, {}
        for command in filter(None, pushed):
            self._held[command] = wait = before.get(command, 0) - seconds
            if wait <= 0:
                self._held[command] = _REPEAT if command in before else _FIRST_REPEAT
                self._do(command, True)

    def stop(self) -> None:
        self._listener.ignore_all()
        while self._attached:
            self._base.detach_input_device(self._attached.pop())

    def _find_gamepads(self) -> None:
        base = self._base
        self._gamepads = list(base.devices.get_devices(_GAMEPAD))
        self._buttons.clear()
        nodes: Any = base.dataRoot.find_all_matches("**/+InputDeviceNode")
        for pad in [pad for pad in self._gamepads if not any(node.node().device == pad for node in nodes)]:
            base.attach_input_device(pad, prefix="gunsmith")
            self._attached.append(pad)
        throwers: Any = base.deviceButtonThrowers
        for prefix in {"", "gamepad-", *(thrower.node().prefix for thrower in throwers)}:
            for button, command in BUTTONS.items():
                self._listener.accept(prefix + button, self._press, [prefix, button])
                self._listener.accept(f"{prefix}{button}-up", self._release, [command])

    def _press(self, prefix: str, button: str) -> None:
        command, moment = BUTTONS[button], (button, ClockObject.get_global_clock().frame_count)
        (last, last_prefix), self._last = self._last, (moment, prefix)
        if moment == last and prefix != last_prefix:  # with `watch=True`, a press comes both bare and prefixed
            return
        if button in HELD_BUTTONS:
            self._buttons.add(command)
            if command in self._held:  # a trigger is an axis too
                return
            self._held[command] = _FIRST_REPEAT
        self._do(command, True)

    def _release(self, command: str) -> None:
        self._buttons.discard(command)
        self._held.pop(command, None)

    def _do(self, command: str, gamepad: bool) -> None:
        self.gamepad = gamepad
        self._run(command)
