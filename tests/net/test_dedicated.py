"""`server.run`: how it stops, and when it collects garbage."""

import gc
import signal
import weakref
from itertools import count
from threading import Thread

import pytest

from attachment_runtime import WeaponSubsystem
from attachment_runtime.net import dedicated, host


class Cycle:
    def __init__(self):
        self.me = self


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_signal_lets_the_tick_finish_and_then_closes(catalog, number, request):
    inherited = signal.signal(number, signal.default_int_handler)  # a shell's background job ignores SIGINT
    request.addfinalizer(lambda: signal.signal(number, inherited))
    server, finished, before = host(WeaponSubsystem(catalog), 0), [], (signal.getsignal(number), gc.get_threshold())
    server.run(on_tick=lambda dt: (signal.raise_signal(number), finished.append(dt)))
    assert server.closed and len(finished) == 1 and (signal.getsignal(number), gc.get_threshold()) == before


def test_a_games_own_handler_stays_and_a_thread_may_run_the_server(catalog):
    server, heard = host(WeaponSubsystem(catalog), 0), []
    before = signal.signal(signal.SIGTERM, lambda *_: (heard.append(1), server.close()))
    try:
        server.run(on_tick=lambda dt: signal.raise_signal(signal.SIGTERM))
    finally:
        signal.signal(signal.SIGTERM, before)
    other = host(WeaponSubsystem(catalog), 0)
    (thread := Thread(target=other.run, args=(30, lambda dt: (heard.append(2), other.close())))).start()
    thread.join()
    assert heard == [1, 2]


def test_old_cycles_are_collected_only_once_memory_has_doubled_or_nobody_plays(monkeypatch):
    blocks = 1000
    monkeypatch.setattr(dedicated, "monotonic", count().__next__)
    monkeypatch.setattr(dedicated.sys, "getallocatedblocks", lambda: blocks)
    with dedicated.FullCollections() as garbage:
        for blocks, players, freed in ((2400, 1, False), (2500, 1, True), (2500, 0, False), (2600, 0, True)):  # noqa: B007
            cycle = Cycle()
            gc.collect()  # it is now old
            cycle = weakref.ref(cycle)
            garbage.collect_if_due(players)
            assert (cycle() is None) == freed
