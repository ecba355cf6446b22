"""The process that converts assets, so that neither its use of the GIL nor its crash reaches the game."""

import contextlib
import faulthandler
import os
import queue
import subprocess
import sys
import threading
from pathlib import Path

import msgspec

from . import limits
from .limits import Refusal
from .order import Order, Outcome
from .sources import Sources
from .store import Store

FROZEN_PROGRAM = "attachment-worker"
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Worker:
    """The game's end. It starts the process on demand, and again after a crash. `convert` blocks."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def convert(self, order: Order) -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome(error="loading was cancelled.")
            if self._process is None or self._process.poll() is not None:
                self._stop()
                self._process = self._start()
            process = self._process
        assert process.stdin and process.stdout
        deadline = threading.Timer(limits.WORKER_SECONDS, process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            process.stdin.write(msgspec.json.encode(order) + b"\n")
            process.stdin.flush()
            return msgspec.json.decode(process.stdout.readline(), type=Outcome)
        except (OSError, ValueError):
            with self._lock:
                self._stop()
            deadline.join(0.05)
            if deadline.finished.is_set():
                return Outcome(error=f"converting it took over {limits.WORKER_SECONDS:g} seconds, and was stopped.")
            return Outcome(
                error=f"the converter crashed (exit code {process.returncode}), so the file is probably damaged. "
                "Export it again."
            )
        finally:
            deadline.cancel()

    def close(self) -> None:
        with self._lock:
            self._closed = True
            self._stop()

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
        return subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
            creationflags=flags,
            start_new_session=True,  # Ctrl+C is for the game
        )

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with contextlib.suppress(OSError), self._process:  # closes the pipes and reaps it
                self._process = None


def _command() -> list[str]:
    """Never the game's own script, which would open a second window."""
    if not getattr(sys, "frozen", False):
        return [sys.executable, "-c", _START, *(os.path.abspath(folder) for folder in sys.path)]
    game = Path(sys.executable)
    program = game.with_name(FROZEN_PROGRAM + (".exe" if sys.platform == "win32" else ""))
    if not program.is_file():
        raise FileNotFoundError(f"this frozen game lacks {program.name}. Build it with `with_attachment_runtime`")
    return [str(program)]


def fulfil(order: Order) -> Outcome:
    from .convert import convert  # NumPy and Pillow stay out of the game's process

    sources = Sources(order.path, order.root)
    try:
        data, suffix = convert(order, sources)
        if not Sources(order.path, order.root).match(sources.digests):  # saved again meanwhile
            return fulfil(order)
    except Refusal as refusal:
        return Outcome(error=str(refusal), files=sources.files)
    except MemoryError:
        return Outcome(error="too large: converting it ran out of memory.", files=sources.files)
    except Exception as error:
        cause = f"the file is damaged ({type(error).__name__}: {error}). Export it again."
        return Outcome(error=cause, files=sources.files)
    try:
        entry = Store(order, sources).add(data, suffix)
    except OSError as error:
        cause = f"cannot write to the cache {order.cache}: {error.strerror}. Set ATTACHMENT_RUNTIME_CACHE to another."
        return Outcome(error=cause, files=sources.files)
    return Outcome(str(entry), files=sources.files)


def serve() -> None:
    """The worker's end: one line of JSON in, one out, until the game closes the pipe or dies."""
    if sys.platform != "win32":
        import resource

        os.nice(5)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError, OSError):  # a stricter cap is already in force
            resource.setrlimit(resource.RLIMIT_AS, (limits.WORKER_BYTES, limits.WORKER_BYTES))
    from . import convert  # noqa: F401  (now, while a broken installation can still say what is wrong)

    # The pipes move to descriptors of their own, where nothing that a library prints can reach them.
    requests, replies = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    nowhere = os.open(os.devnull, os.O_RDWR)
    for standard in range(3):  # a damaged file makes Panda3D print pages, and some of its own bytes
        os.dup2(nowhere, standard)
    orders: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in requests:
            orders.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        order = msgspec.json.decode(orders.get(), type=Order)
        # This watchdog needs no GIL, so it also ends an orphan that is stuck in C++.
        faulthandler.dump_traceback_later(limits.WORKER_SECONDS + 5, exit=True, file=nowhere)
        outcome = fulfil(order)
        faulthandler.cancel_dump_traceback_later()
        replies.write(msgspec.json.encode(outcome) + b"\n")
        replies.flush()
