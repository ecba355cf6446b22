"""How much is applied in each frame, by a clock that only the tests move."""

import pytest

from attachment_runtime import Fragment
from tests.support.gear import define
from tests.support.offscreen import step

IN_VIEW, BEHIND = 10, -10


@pytest.fixture
def slow(clock):
    """Gear that takes 0.9 ms to apply, so that the third one overruns the default budget."""

    class Slow(Fragment):
        def apply(self, mount):
            clock.seconds += 0.0009

    return define(Slow())


@pytest.fixture
def spawn(base, attachments):
    def spawn(count, y):
        nodes = [base.render.attach_new_node("owner") for _ in range(count)]
        for node in nodes:
            node.set_pos(0.5, y, 1.6)
        return [attachments.add_component(node) for node in nodes]

    return spawn


@pytest.fixture
def applied_in(base, clock):
    def applied_in(frames, components):
        """How many show gear after each of some frames, given by the seconds that the game spends on them."""
        counts = []
        for seconds in frames:
            clock.seconds += seconds
            step(base)
            counts.append(sum(component.definition is not None for component in components))
        return counts

    return applied_in


def dress(components, gear):
    for component in components:
        component.swap(gear)
    return components


@pytest.mark.parametrize(("budget", "expected"), [(0, [1, 2, 3]), (0.002, [3, 6, 9]), (float("inf"), [10, 10, 10])])
def test_quick_frames_keep_to_the_budget(attachments, slow, spawn, applied_in, budget, expected):
    attachments.frame_budget = budget
    assert applied_in([0.016] * 3, dress(spawn(10, IN_VIEW), slow)) == expected


@pytest.mark.parametrize(("y", "expected"), [(IN_VIEW, [9, 18, 21]), (BEHIND, [3, 6, 9])])
def test_the_budget_grows_with_a_slow_frame_for_those_in_view(base, slow, spawn, applied_in, y, expected):
    components = spawn(30, y)
    step(base, 5)
    assert applied_in([0.1, 0.1, 0.016], dress(components, slow)) == expected


def test_a_crowd_that_stalls_a_frame_is_dressed_in_it_as_far_as_it_is_seen(slow, spawn, applied_in):
    behind, seen = dress(spawn(50, BEHIND), slow), dress(spawn(50, IN_VIEW), slow)
    assert applied_in([0.06], seen) == [50]
    assert applied_in([0.016], behind) == [1 + 3]


def test_what_was_slow_to_prepare_is_applied_in_the_next_frame(clock, spawn, applied_in):
    class Heavy(Fragment):
        def prepare(self, preparation):
            clock.seconds += 0.001
            yield

    assert applied_in([0.016] * 2, dress(spawn(1, IN_VIEW), define(Heavy()))) == [0, 1]
