"""Finds an asset's converted file, off the main thread: in the store, or else by way of the worker."""

import os
import queue
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..content.disk import on_disk
from ..core.steps import Steps
from .limits import LoadError
from .order import ConversionOrder, ConversionResult
from .sources import Sources
from .store import Store
from .worker import Worker

_WORKERS = 3
_PATIENCE_SECONDS = 3.0
"""After this long, a conversion is left to itself and the next goes to another worker."""


@dataclass(eq=False)
class _PendingOrder:
    """An order on its way through the threads. Its `outcome` is None until one of them sets it."""

    order: ConversionOrder
    outcome: ConversionResult | None = None
    cancelled: bool = False


class _SerialQueue:
    """Runs a step on each fetch in turn, on a thread that does not hold up the game's exit as an executor's would."""

    def __init__(self, name: str, step: Callable[[_PendingOrder], None]) -> None:
        self._step = step
        self._queue: queue.SimpleQueue[_PendingOrder | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def put(self, fetch: _PendingOrder) -> None:
        self._queue.put(fetch)
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._queue.put(None)
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while fetch := self._queue.get():
            if not fetch.cancelled:
                self._step(fetch)


class Fetcher:
    """Gets converted files. Lookups and conversions queue apart, so a cached file never waits behind a conversion."""

    def __init__(self) -> None:
        self._progress = threading.Event()
        """Set whenever a fetch gets its outcome."""
        self._workers = [Worker() for _ in range(_WORKERS)]
        self._idle: queue.LifoQueue[Worker] = queue.LifoQueue()  # so the one that is running already is used again
        for worker in reversed(self._workers):
            self._idle.put(worker)
        self._lookups = _SerialQueue("asset lookup", lambda fetch: self._settle(fetch, self._look_up))
        self._conversions = _SerialQueue("asset conversion", lambda fetch: self._settle(fetch, self._convert))

    def fetch(self, order: ConversionOrder) -> Steps[ConversionResult]:
        """Steps that send an order off and wait for its outcome, at least once. Closing them cancels the order."""
        self._lookups.put(fetch := _PendingOrder(order))
        try:
            yield self.wait
            while fetch.outcome is None:
                yield self.wait
        finally:
            fetch.cancelled = True
        return fetch.outcome

    def wait(self) -> None:
        """Block until some order has its outcome, but only for a moment."""
        self._progress.wait(0.0005)
        self._progress.clear()

    def close(self) -> None:
        for worker in self._workers:
            worker.close()
        self._lookups.close()
        self._conversions.close()

    def _settle(self, fetch: _PendingOrder, step: Callable[[_PendingOrder], ConversionResult | None]) -> None:
        """Run a step and publish its result. None means that the step has passed the order on."""
        try:
            outcome = step(fetch)
        except Exception as error:  # whoever waits for this fetch must hear of it
            outcome = ConversionResult(error=f"cannot load it: {error}.")
        if outcome is not None:
            fetch.outcome = outcome
            self._progress.set()

    def _look_up(self, fetch: _PendingOrder) -> ConversionResult | None:
        order = fetch.order
        if order.root is None:  # a pack is on disk already
            folder, name = os.path.split(order.path)
            order.path = os.path.join(on_disk(folder, Path(order.cache)), name)
        sources = Sources(order.path, order.root)
        try:
            entry = Store(order, sources).find()
        except LoadError as failure:
            return ConversionResult(error=str(failure), files=sources.files)
        if entry is None:
            self._conversions.put(fetch)
            return None
        return ConversionResult(str(entry), files=sources.files)

    def _convert(self, fetch: _PendingOrder) -> None:
        worker = self._idle.get()

        def convert() -> None:
            self._settle(fetch, lambda fetch: worker.convert(fetch.order))
            self._idle.put(worker)

        thread = threading.Thread(target=convert, name="asset worker", daemon=True)
        thread.start()
        thread.join(_PATIENCE_SECONDS)
