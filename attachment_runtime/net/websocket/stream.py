"""One websocket on one non-blocking socket. No call ever waits."""

import socket
import ssl
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from time import monotonic

from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import Protocol, Side, State
from websockets.server import ServerProtocol

_WOULD_BLOCK = (BlockingIOError, ssl.SSLWantReadError, ssl.SSLWantWriteError)
_SLICE = 1024
"""Parsing goes a slice at a time, so that a flood of tiny frames ends at the first slice that breaks a limit."""
_MAX_CONTROL_FRAMES = 64
"""Pings, pongs and fragments that may come between two calls of `keep_alive`."""


@lru_cache(maxsize=2)
def _unmasked(data: bytes) -> bytes:
    """A server's frame is the same for every client, and most get the same packet in a tick."""
    return Frame(Opcode.BINARY, data).serialize(mask=False)


class Stream:
    """Either end of a websocket. Set `on_message`, and `on_lost`, which is given the reason, before reading."""

    def __init__(self, sock: socket.socket, protocol: Protocol, timeout: float) -> None:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.sock, self.protocol, self.timeout = sock, protocol, timeout
        self.on_message: Callable[[bytes], None]
        self.on_lost: Callable[[str], None]
        self.queued_bytes = 0
        self.closing = False
        """It has sent its last message. It still reads, or the other side would be reset before receiving that."""
        self.finished = False
        """Nothing is left but to close the socket."""
        self._queue: deque[bytes | memoryview] = deque()
        self._fragments: list[bytes] = []
        self._control_frames = 0
        self._heard_at = monotonic()

    def read(self, most: int) -> None:
        """Read up to `most` bytes that have arrived, and pass on each whole message."""
        try:
            data = self.sock.recv(most)
            if isinstance(self.sock, ssl.SSLSocket) and (decrypted := self.sock.pending()):
                data += self.sock.recv(decrypted)  # a selector would not report these
        except _WOULD_BLOCK:
            return
        except OSError as error:
            self._break(f"The connection was lost: {error}")
            return
        if not data:
            self._break("The connection was closed by the other side.")
        elif not self.closing:
            self._heard_at = monotonic()
            for start in range(0, len(data), _SLICE):
                if not self.closing:
                    self._parse(data[start : start + _SLICE])
            self.flush()

    def send(self, data: bytes) -> None:
        if self.protocol.state is State.OPEN and not self.finished:
            if self.protocol.side is Side.SERVER:
                return self.flush(_unmasked(data))
            self.protocol.send_binary(data)
            self.flush()
        return None

    def flush(self, frame: bytes = b"") -> None:
        """Write what is waiting, and then `frame`, as far as the socket takes them."""
        queue = self._queue
        for data in (*self.protocol.data_to_send(), frame):
            if data:
                queue.append(data)
                self.queued_bytes += len(data)
        try:
            while queue:
                sent = self.sock.send(head := queue[0])
                self.queued_bytes -= sent
                if sent == len(head):
                    queue.popleft()
                else:
                    queue[0] = memoryview(head)[sent:]
        except _WOULD_BLOCK:
            pass
        except OSError:  # reading finds that out too, after any last words that have arrived
            queue.clear()
            self.queued_bytes = 0

    def drop_backlog(self) -> None:
        """Keep only the frame that is partly sent, so that what follows can still be read."""
        while len(self._queue) > 1:
            self.queued_bytes -= len(self._queue.pop())

    def keep_alive(self) -> None:
        """Ping a quiet connection, and end a silent one. Call it about once a second."""
        self._control_frames, silence = 0, monotonic() - self._heard_at
        if silence > self.timeout:
            self._break(f"The other side has not answered for {self.timeout:g} seconds.")
        elif silence > self.timeout / 4 and self.protocol.state is State.OPEN:
            self.protocol.send_ping(b"")
            self.flush()

    def hang_up(self) -> None:
        """Begin to close, after what is waiting to be sent."""
        if not self.closing:
            self.closing, self._heard_at = True, monotonic()
            if self.protocol.state is State.OPEN:
                self.protocol.send_close(CloseCode.NORMAL_CLOSURE)
            self.flush()

    def close_socket(self) -> None:
        self.closing = self.finished = True
        with suppress(OSError):
            self.sock.recv(1 << 20)  # unread input would turn the close into a reset
        self.sock.close()

    def _parse(self, data: bytes) -> None:
        protocol = self.protocol
        protocol.receive_data(data)
        for event in protocol.events_received():
            if self.closing:
                return
            if isinstance(event, Frame):
                self._take(event)
            elif isinstance(protocol, ServerProtocol) and isinstance(event, Request):
                protocol.send_response(protocol.accept(event))
        if not self.closing and (protocol.close_expected() or protocol.handshake_exc or protocol.close_rcvd):
            cause = (
                protocol.handshake_exc or protocol.parser_exc or (protocol.close_rcvd and protocol.close_rcvd.reason)
            )
            self.on_lost(f"The connection was closed: {cause}" if cause else "The other side left.")

    def _take(self, frame: Frame) -> None:
        carries_data = frame.opcode in (Opcode.BINARY, Opcode.TEXT, Opcode.CONT)
        if carries_data:
            self._fragments.append(bytes(frame.data))
        if carries_data and frame.fin:
            message, self._fragments = b"".join(self._fragments), []
            self.on_message(message)
        else:
            self._control_frames += 1
            if self._control_frames > _MAX_CONTROL_FRAMES:
                self.on_lost(f"More than {_MAX_CONTROL_FRAMES} pings or fragments came in a second.")

    def _break(self, reason: str) -> None:
        self.finished = True
        if not self.closing:
            self.on_lost(reason)
