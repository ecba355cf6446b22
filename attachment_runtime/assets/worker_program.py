"""The worker's own end, which converts one file after another. `build_apps` freezes this script into a program."""

import contextlib
import faulthandler
import os
import queue
import sys
import threading

import msgspec

from attachment_runtime.assets import limits
from attachment_runtime.assets.limits import LoadError
from attachment_runtime.assets.order import READY, ConversionOrder, ConversionResult
from attachment_runtime.assets.sources import Sources
from attachment_runtime.assets.store import Store


def fulfil(order: ConversionOrder) -> ConversionResult:
    """Convert one file and store the result. Any failure comes back as a sentence for the user."""
    from attachment_runtime.assets.convert import convert  # only once `serve` has set its limits

    sources = Sources(order.path, order.root)
    try:
        data, suffix = convert(order, sources)
        if not Sources(order.path, order.root).match(sources.digests):  # saved again meanwhile
            return fulfil(order)
    except LoadError as failure:
        cause = str(failure)
    except MemoryError:
        cause = "too large: converting it ran out of memory."
    except Exception as error:
        cause = f"the file is damaged ({type(error).__name__}: {error}). Export it again."
    else:
        try:
            return ConversionResult(str(Store(order, sources).add(data, suffix)), files=sources.files)
        except OSError as error:
            cure = "Set ATTACHMENT_RUNTIME_CACHE to another."
            cause = f"cannot write to the cache {order.cache}: {error.strerror}. {cure}"
    return ConversionResult(error=cause, files=sources.files)


def serve() -> None:
    """One line of JSON in, one out, until the game closes the pipe or dies."""
    if sys.platform != "win32":
        import resource

        os.nice(5)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with contextlib.suppress(ValueError, OSError):  # a stricter cap is already in force
            resource.setrlimit(resource.RLIMIT_AS, (limits.WORKER_BYTES, limits.WORKER_BYTES))
    from attachment_runtime.assets import convert  # noqa: F401  (now, while a broken installation can still say what is wrong)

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
    replies.write(READY)
    replies.flush()
    while True:
        order = msgspec.json.decode(orders.get(), type=ConversionOrder)
        # This watchdog needs no GIL, so it also ends an orphan that is stuck in C++.
        faulthandler.dump_traceback_later(limits.WORKER_SECONDS + 5, exit=True, file=nowhere)
        outcome = fulfil(order)
        faulthandler.cancel_dump_traceback_later()
        replies.write(msgspec.json.encode(outcome) + b"\n")
        replies.flush()


if __name__ == "__main__":
    serve()
