"""The library's timers outlast what a game does to Panda3D's clock."""

from attachment_runtime.assets.tasks import Task
from tests.support.clock import fixed_clock
from tests.support.offscreen import step


def test_a_timer_that_has_long_run_alone_goes_on_after_a_reset(base):
    calls = []
    timer, other = Task("timer", lambda: calls.append(1)), Task("other", list)
    with fixed_clock(1) as clock:
        seconds, frames = clock.frame_time, clock.frame_count
        clock.reset()
        timer.start(8)
        step(base, 20)
        clock.reset()
        step(base, 3)
        calls.clear()
        other.start()
        step(base, 12)
        timer.stop(), other.stop()
        clock.frame_count, clock.frame_time = frames + 35, seconds + 35  # for later tests
    assert calls
