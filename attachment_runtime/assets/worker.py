"""The process that converts assets, so that neither its use of the GIL nor its crash reaches the game."""

import contextlib
import os
import subprocess
import sys
import threading
from pathlib import Path

import msgspec

from . import limits
from .order import READY, ConversionOrder, ConversionResult

FROZEN_PROGRAM = "attachment-worker"
_START = f"""
import importlib.machinery, importlib.util, site, sys
home, *folders = sys.argv[1:]
sys.path += folders  # after the standard library
site.main()
spec = importlib.machinery.PathFinder.find_spec("attachment_runtime", [home])
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])
importlib.import_module("{__package__}.worker_program").serve()
"""


class Worker:
    """The game's handle on one worker process, which it starts on demand and again after a crash."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._closed = False

    def convert(self, order: ConversionOrder) -> ConversionResult:
        """Send one order and block until it is answered. A crash or a timeout comes back as the result's `error`."""
        with self._lock:
            if self._closed:
                return ConversionResult(error="loading was cancelled.")
            process, ready = self._process, True
            if process is None or process.poll() is not None:
                self._stop()
                process = self._process = self._start()
                ready = False
        assert process.stdin and process.stdout
        deadline = threading.Timer(limits.WORKER_SECONDS, process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            ready = ready or any(line.endswith(READY) for line in process.stdout)
            process.stdin.write(msgspec.json.encode(order) + b"\n")
            process.stdin.flush()
            return msgspec.json.decode(process.stdout.readline(), type=ConversionResult)
        except (OSError, ValueError):
            with self._lock:
                self._stop()
            deadline.join(0.05)
            if deadline.finished.is_set():
                cause = f"converting it took over {limits.WORKER_SECONDS:g} seconds, and was stopped."
            elif not ready:
                cause = "the converter could not start. Its own error is on standard error."
            else:
                cause = f"the converter crashed (exit code {process.returncode}), so the file is probably damaged. "
                cause += "Export it again."
            return ConversionResult(error=cause)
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
        environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
        environment.pop("PYTHONPATH", None)  # it would come before the standard library
        return subprocess.Popen(
            _command(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            creationflags=flags,
            start_new_session=True,  # Ctrl+C is for the game
        )

    def _stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            with contextlib.suppress(OSError), self._process:  # closes the pipes and reaps it
                self._process = None


def _command() -> list[str]:
    """The worker's command line. It never runs the game's own script, which would open a second window, and the game's
    folder comes last on its path, so that a `resource.py` or `gltf.py` there shadows nothing.
    """
    if not getattr(sys, "frozen", False):
        own = {os.getcwd(), os.path.dirname(os.path.realpath(sys.argv[0])) if sys.argv else ""}
        folders = sorted(map(os.path.realpath, sys.path), key=own.__contains__)
        return [sys.executable, "-S", "-P", "-c", _START, str(Path(__file__).parents[2]), *folders]
    game = Path(sys.executable)
    program = game.with_name(FROZEN_PROGRAM + (".exe" if sys.platform == "win32" else ""))
    if game.parent.match("*.app/Contents/MacOS"):  # in a bundle it lies with the libraries that it links
        program = game.parents[1] / "Frameworks" / FROZEN_PROGRAM
    if not program.is_file():
        raise FileNotFoundError(f"this frozen game lacks {program.name}. Build it with `with_attachment_runtime`")
    return [str(program)]
