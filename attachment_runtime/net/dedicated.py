"""What a dedicated server takes over from its process while it runs: stop signals and full garbage collections."""

import gc
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic

_STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")]
_NEVER = 2**31 - 1
_BLOCKS_A_PLAYER = 500
"""About twice what an armed one takes, so that a server filling up is not mistaken for garbage."""


@contextmanager
def stop_signals() -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether to stop, so that no tick and no save is cut short.

    A signal that the game handles or ignores is left alone. A second Ctrl-C interrupts, in case the game hangs.
    """
    received: set[int] = set()

    def note(number: int, frame: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.add(number)

    with ExitStack() as undo:
        for number in _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                undo.callback(signal.signal, number, signal.signal(number, note))
        yield lambda: bool(received)


class FullCollections:
    """Collects Python's oldest generation only when that is worth a pause, or when nobody would feel one.

    Python does it whenever enough objects have grown old. Records do that all the time, and are then freed by their
    reference counts, so it would scan the whole heap every few seconds to find nothing. Young cycles are collected
    as usual.
    """

    def __enter__(self) -> "FullCollections":
        self._thresholds = young, middle, _ = gc.get_threshold()
        gc.set_threshold(young, middle, _NEVER)
        self._blocks, self._checked_at = sys.getallocatedblocks(), monotonic()
        return self

    def __exit__(self, *error: object) -> None:
        gc.set_threshold(*self._thresholds)

    def collect_if_due(self, players: int) -> None:
        if gc.isenabled() and monotonic() - self._checked_at >= 1:  # counting the blocks takes a while too
            self._checked_at = monotonic()
            limit = 2 * self._blocks + _BLOCKS_A_PLAYER * players if players else 1.02 * self._blocks
            if sys.getallocatedblocks() >= limit:
                gc.collect()
                self._blocks = sys.getallocatedblocks()
