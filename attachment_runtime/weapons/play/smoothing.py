"""Turns values that arrive some twenty times a second, unevenly, into a smooth movement."""

from collections import deque

SHARE_INTERVAL = 0.05
DELAY = 0.12
"""How far playback stays behind the sender: over two intervals, so that one late sample does not show."""

_PAUSE = 0.3
_CLOCK_EASING = 0.05

Numbers = tuple[float, ...]


class Interpolator:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, Numbers]] = deque(maxlen=16)
        self._lag = 0.0

    def add(self, sent: float, value: Numbers, now: float) -> None:
        samples, lag = self._samples, now - sent
        while samples and (samples[-1][0] >= sent or len(samples[-1][1]) != len(value)):
            samples.pop()
        jumped = not samples or abs(lag - self._lag) > _PAUSE
        self._lag = lag if jumped else self._lag + _CLOCK_EASING * (lag - self._lag)
        if samples and sent - samples[-1][0] > _PAUSE:  # it stood still until just now
            samples.append((sent - SHARE_INTERVAL, samples[-1][1]))
        samples.append((sent, value))

    def at(self, now: float) -> Numbers:
        shown = now - self._lag - DELAY
        end, later = self._samples[-1]
        if shown < end:
            for start, earlier in reversed(self._samples):
                if start <= shown:
                    share = (shown - start) / (end - start)
                    return tuple(a + (b - a) * share for a, b in zip(earlier, later, strict=True))
                end, later = start, earlier
        return later
