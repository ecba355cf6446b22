"""Mouse look: a hidden pointer that is put back in the middle of the window before it can leave."""

from direct.showbase.ShowBase import ShowBase
from panda3d.core import GraphicsWindow, WindowProperties


class Mouse:
    """Captures the pointer, and reports how far it has moved."""

    def __init__(self, base: ShowBase) -> None:
        self.captured = False
        self._window = base.win if isinstance(base.win, GraphicsWindow) else None
        self._last: tuple[float, float] | None = None

    def capture(self, captured: bool) -> None:
        self.captured, self._last = captured, None
        if self._window:
            mode = WindowProperties.M_confined if captured else WindowProperties.M_absolute
            self._window.request_properties(WindowProperties(cursor_hidden=captured, mouse_mode=mode))

    def moved(self) -> tuple[float, float]:
        """Pixels to the right and down since the last call."""
        window = self._window
        if not (window and self.captured and window.get_pointer(0).in_window):
            self._last = None
            return 0, 0
        x, y = window.get_pointer(0).x, window.get_pointer(0).y
        last_x, last_y = self._last or (x, y)
        middle = window.get_x_size() // 2, window.get_y_size() // 2
        strayed = max(abs(x - middle[0]), abs(y - middle[1])) > min(middle) / 4
        self._last = middle if strayed and window.move_pointer(0, *middle) else (x, y)
        return x - last_x, y - last_y
