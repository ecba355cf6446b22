"""Turns values that arrive some twenty times a second, unevenly, into a smooth movement."""

from collections import deque
from math import inf

SHARE_INTERVAL = 0.05
DELAY = 0.12
"""How far playback stays behind the sender: over two intervals, so that one late sample does not show."""
MAX_REWIND = 1.0
"""How long before a shot its shooter may claim to have seen the others."""

_PAUSE = 0.3
_CLOCK_EASING = 0.05

Numbers = tuple[float, ...]


def smoothed_lag(lag: float | None, measured: float) -> float:
    """Update an estimate of lag with a measurement. Jitter is smoothed out, and a large change is taken at once."""
    return measured if lag is None or abs(measured - lag) > _PAUSE else lag + _CLOCK_EASING * (measured - lag)


class Playback:
    """The delayed clock on which other players are shown. All share it, so one time says what a player saw."""

    def __init__(self) -> None:
        self.lag: float | None = None
        """On a client, its uptime less the server's time in the values that arrive."""
        self.newest = -inf
        """On a client, the latest time of any value. The screen can show nothing later."""
        self._heard_at = self._shown = -inf

    def hear(self, sent: float, uptime: float) -> None:
        """Update the estimate of lag with a value that has just arrived."""
        if uptime != self._heard_at:  # a crowd eases it no faster than one player does
            self._heard_at, self.lag = uptime, smoothed_lag(self.lag, uptime - sent)

    def show(self, now: float) -> float:
        """The time at which to show other players now. It is remembered for `seen`."""
        self._shown = now - DELAY
        return self._shown

    def seen(self, now: float) -> float:
        """The moment that is on the screen: the one that the game last asked for, if it has asked lately."""
        shown = self._shown if 0 <= now - DELAY - self._shown < _PAUSE else now - DELAY
        return shown if self.lag is None else min(shown, self.newest)


class Interpolator:
    """The recent samples of one shared tuple of numbers, for linear interpolation between them."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, Numbers]] = deque(maxlen=round(2 * MAX_REWIND / SHARE_INTERVAL))

    def add(self, sent: float, value: Numbers) -> None:
        samples = self._samples
        while samples and (samples[-1][0] >= sent or len(samples[-1][1]) != len(value)):
            samples.pop()
        if samples and sent - samples[-1][0] > _PAUSE:  # it stood still until just now
            samples.append((sent - SHARE_INTERVAL, samples[-1][1]))
        samples.append((sent, value))

    def at(self, shown: float) -> Numbers:
        end, later = self._samples[-1]
        if shown < end:
            for start, earlier in reversed(self._samples):
                if start <= shown:
                    share = (shown - start) / (end - start)
                    return tuple(a + (b - a) * share for a, b in zip(earlier, later, strict=True))
                end, later = start, earlier
        return later
