"""An authority that listens on a port."""

from __future__ import annotations

import selectors
import socket
import ssl
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from ipaddress import ip_address, ip_network
from time import monotonic, sleep

from websockets.server import ServerProtocol
from websockets.typing import Origin

from ...weapons.play import WeaponSubsystem
from ...weapons.play.registry import simulation_of
from ..authority import Authority
from ..dedicated import FullCollections, stop_signals
from ..limits import Limits
from ..messages import TAG_BYTES, NetError
from .stream import Stream

DEFAULT_PORT = 7777
_ACCEPTS_A_TICK = 8
_READ_A_TICK = 4096
_MAX_CLOSING = 64


def _counted_as(ip: str) -> str | None:
    """The address under which limits count a client. IPv6 counts by /64, since one subscriber has all of it.

    Loopback gives None, which has no limit, for bots, tests and proxies.
    """
    address = ip_address(ip.partition("%")[0])
    address = getattr(address, "ipv4_mapped", None) or address
    if address.is_loopback:
        return None
    return str(address if address.version == 4 else ip_network((address, 64), strict=False))


class Server(Authority):
    """A websocket server, made by `host`. It reads and writes its sockets in `weapons.update`."""

    def __init__(
        self,
        weapons: WeaponSubsystem,
        listener: socket.socket,
        password: str | None,
        limits: Limits | None,
        tls: ssl.SSLContext | None,
        origins: Sequence[str],
    ) -> None:
        super().__init__(weapons, password=password, limits=limits)
        self.address: str = listener.getsockname()[0]
        """The address that it listens on."""
        self.port: int = listener.getsockname()[1]
        """The port that it listens on, which the system picked if `host` was given 0."""
        self._listener, self._tls = listener, tls
        # A browser always sends an Origin, and a game does not.
        self._origins = [None, *map(Origin, origins)]
        self._streams: dict[Stream, None] = {}
        self._checked_at = monotonic()
        self._selector = selectors.DefaultSelector()
        listener.setblocking(False)
        self._selector.register(listener, selectors.EVENT_READ)
        self._disconnects.append(simulation_of(weapons).before_update.connect(self._poll))

    def run(self, rate: float = 30.0, on_tick: Callable[[float], object] | None = None) -> None:
        """Be a dedicated server: update `rate` times a second until `close`, Ctrl-C or SIGTERM, and then close."""
        due = last = monotonic()
        with stop_signals() as stopped, FullCollections() as garbage, closing(self), suppress(KeyboardInterrupt):
            while not (self.closed or stopped()):
                dt, last = (now := monotonic()) - last, now
                self.weapons.update(dt)
                if on_tick:
                    on_tick(dt)
                garbage.collect_if_due(len(self.peers))
                due = max(due + 1 / rate, now)
                sleep(max(0.0, due - monotonic()))

    def close(self, reason: str = "The server has shut down.") -> None:
        if not self.closed:
            super().close(reason)
            self._selector.close()
            self._listener.close()
            while self._streams:
                self._streams.popitem()[0].close_socket()

    def _poll(self, dt: float) -> None:
        for key, _ in self._selector.select(0):
            if self.closed:  # by a listener
                return
            if key.data is None:
                self._accept()
            else:
                key.data.read(max(_READ_A_TICK, min(self.limits.message_bytes, int(dt * 30 * _READ_A_TICK))))
        if check := monotonic() - self._checked_at >= min(1.0, self.limits.timeout / 4):
            self._checked_at = monotonic()
        leaving = 0
        for stream in reversed(list(self._streams)):
            if check:
                stream.keep_alive()
            if stream.queued_bytes:
                stream.flush()
            if stream.queued_bytes > self.limits.queue_bytes:
                stream.drop_backlog()
                stream.on_lost(f"You fell more than {self.limits.queue_bytes} bytes behind in reading.")
            leaving += stream.closing
            if not self.closed and (stream.finished or (stream.closing and leaving > _MAX_CLOSING)):
                del self._streams[stream]
                self._selector.unregister(stream.sock)
                stream.close_socket()

    def _accept(self) -> None:
        with suppress(OSError):  # nobody else is waiting, one has already gone, or file descriptors have run out
            for _ in range(_ACCEPTS_A_TICK):
                sock, (ip, *_) = self._listener.accept()
                if self._tls:
                    sock.setblocking(False)
                    sock = self._tls.wrap_socket(sock, server_side=True, do_handshake_on_connect=False)
                protocol = ServerProtocol(origins=self._origins, max_size=self.limits.message_bytes + TAG_BYTES)
                stream = Stream(sock, protocol, self.limits.timeout)
                peer = self.connect(stream.send, stream.hang_up, _counted_as(ip))
                stream.on_message, stream.on_lost = peer.receive, peer.close
                self._streams[stream] = None
                self._selector.register(sock, selectors.EVENT_READ, stream)


def host(
    weapons: WeaponSubsystem,
    port: int = DEFAULT_PORT,
    address: str = "127.0.0.1",
    *,
    password: str | None = None,
    limits: Limits | None = None,
    tls: ssl.SSLContext | None = None,
    origins: Sequence[str] = (),
) -> Server:
    """Let others join. Port 0 picks a free one. `origins` names the web pages that may connect; by default none."""
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        listener = socket.create_server((address, port), family=family, backlog=1024)
    except (OSError, OverflowError, UnicodeError) as error:
        raise NetError(f"Cannot listen on {address}:{port}: {error}") from None
    return Server(weapons, listener, password, limits, tls, origins)
