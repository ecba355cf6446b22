"""Frames of a fixed length."""

from contextlib import contextmanager

from panda3d.core import ClockObject


@contextmanager
def fixed_clock(rate):
    """Also a decorator."""
    clock = ClockObject.get_global_clock()
    mode, clock.mode = clock.mode, ClockObject.M_non_real_time
    clock.dt = 1 / rate
    try:
        yield clock
    finally:
        clock.mode = mode
        clock.real_time = max(clock.real_time, clock.frame_time)  # time must not run backwards for later tests
