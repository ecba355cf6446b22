"""The websocket transport on loopback, with server and clients stepped in one process."""

import select
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, closing
from shutil import which

import pytest
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from attachment_runtime import WeaponSubsystem
from attachment_runtime.net import Limits, NetError, connect, host, identity_of
from attachment_runtime.net.websocket.server import _counted_as
from tests.support.multiplayer import RIFLE, heard


class Loopback:
    def __init__(self, catalog, stack):
        self.catalog, self.stack, self.running = catalog, stack, []

    def host(self, **options):
        self.server = self._run(host(WeaponSubsystem(self.catalog), 0, **options))
        self.server.weapons.may_use = lambda player, definition: True
        return self.server

    def join(self, name="127.0.0.1", **options):
        client = self._run(connect(WeaponSubsystem(self.catalog), f"{name}:{self.server.port}", **options))
        self.until(lambda: client.player or client.closed)
        return client

    def raw(self, origin=None):
        """A bare websocket that has sent its opening request, and the response."""
        sock = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.server.port), 5))
        protocol = ClientProtocol(parse_uri("ws://127.0.0.1"), origin=origin)
        protocol.send_request(protocol.connect())
        sock.sendall(b"".join(protocol.data_to_send()))
        return sock, self.answer(sock)

    def answer(self, sock):
        for _ in range(20):
            self.server.weapons.update(0)
        return sock.recv(65536)

    def until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            for side in self.running:
                side.weapons.update(1 / 60)
            time.sleep(0.001)

    def _run(self, side):
        self.running.append(self.stack.enter_context(closing(side)))
        return side


@pytest.fixture
def net(catalog):
    with ExitStack() as stack:
        yield Loopback(catalog, stack)


def test_a_host_and_a_client_see_each_other_until_one_leaves(net):
    server = net.host(password="open")
    me, left = server.weapons.add_player("Host"), heard(server.on_left)
    rifle = me.give(RIFLE).value
    assert server.address == "127.0.0.1" and net.join(password="shut").closed == "The password is wrong."
    client = net.join(name="localhost", password="open")
    given = client.player.give(RIFLE)
    net.until(lambda: given.done)
    assert set(client.weapons.actors) == set(server.weapons.actors) == {rifle.guid, given.value.guid}
    client.close()
    net.until(lambda: left)
    assert list(server.weapons.actors) == [rifle.guid]

    client = net.join(password="open")
    server.close()
    net.until(lambda: client.closed)
    assert client.closed == "The server has shut down." and me.aim().ok


def test_failing_to_host_or_join_says_why(net, catalog):
    server = net.host()
    with pytest.raises(NetError, match=f"Cannot listen on 127.0.0.1:{server.port}.*(in use|10048)"):
        host(WeaponSubsystem(catalog), server.port)
    with pytest.raises(NetError, match=r"no answer in 0.1 seconds"):
        connect(WeaponSubsystem(catalog), f"127.0.0.1:{server.port}").wait(0.1)
    with socket.socket() as unused:  # bound, so the port is ours, but not listening
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(NetError, match=r"Cannot connect to 127.0.0.1:\d+.*refused"):
            connect(WeaponSubsystem(catalog), f"127.0.0.1:{unused.getsockname()[1]}").wait()
    for address in ("", "localhost:port", "localhost:99999", "http://localhost"):
        with pytest.raises(NetError, match="is not an address"):
            connect(WeaponSubsystem(catalog), address)


def test_something_that_is_not_our_server(net, catalog):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        client = connect(WeaponSubsystem(catalog), f"127.0.0.1:{listener.getsockname()[1]}")
        with listener.accept()[0] as sock:
            sock.sendall(b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
            with pytest.raises(NetError, match=r"Cannot join.*404"):
                client.wait()


def test_a_web_page_is_refused_unless_it_is_named(net):
    net.host(origins=["https://game.example"])
    assert net.raw("https://evil.example")[1].startswith(b"HTTP/1.1 403")
    assert net.raw("https://game.example")[1].startswith(b"HTTP/1.1 101")
    net.host()
    assert net.raw("https://game.example")[1].startswith(b"HTTP/1.1 403")


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"\x82\xff" + (2**40).to_bytes(8) + bytes(4), b"exceeds limit of 32784 bytes"),
        (Frame(Opcode.PONG, b"").serialize(mask=True) * 500, b"More than 64 pings"),
        (Frame(Opcode.TEXT, b"hello").serialize(mask=True), b"could not read your message"),
        (b"\xff" * 100, b"invalid opcode"),
    ],
    ids=["huge", "chatter", "text", "noise"],
)
def test_a_bad_connection_is_told_why_and_the_others_play_on(net, data, reason):
    net.host()
    client, (sock, _) = net.join(), net.raw()
    sock.sendall(data)
    assert reason in net.answer(sock)
    given = client.player.give(RIFLE)
    net.until(lambda: given.ok)


def test_a_slow_reader_is_dropped_without_blocking_anyone(net):
    server = net.host(limits=Limits(queue_bytes=100_000))
    bots, left = [server.weapons.add_player() for _ in range(8)], heard(server.on_left)
    slow, quick = net.join(), net.join()
    net.running.remove(slow)

    def chatter():
        for bot in bots:
            bot.share(**{f"key{n}": f"{server.weapons.time:0250}" for n in range(16)})
        return left

    net.until(chatter)
    net.running.append(slow)
    net.until(lambda: slow.closed)
    assert slow.closed == "You fell more than 100000 bytes behind in reading." and quick.closed is None


def test_silence_ends_a_connection_but_idling_does_not(net):
    server = net.host(limits=Limits(timeout=1.0))
    client, left, until = net.join(timeout=1.0), heard(server.on_left), time.monotonic() + 1.5
    net.until(lambda: time.monotonic() > until)
    assert client.closed is None
    net.running[:] = [client]
    net.until(lambda: client.closed)
    assert client.closed == "The other side has not answered for 1 seconds."

    net.running[:] = [server]
    net.running.remove(frozen := net.join())
    net.until(lambda: len(left) == 2)
    assert left[1][0].id == frozen.player.id and "has not answered" in left[1][1]


@pytest.mark.skipif(not which("openssl"), reason="needs openssl to make a certificate")
def test_tls(net, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -days 2"
    options = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *options], check=True, capture_output=True, timeout=30)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    server = net.host(tls=context)
    assert "certificate verify failed" in net.join(tls=True).closed
    assert net.join().closed.startswith("Cannot join")
    client = net.join(tls=ssl.create_default_context(cafile=certificate))
    results = [client.player.import_build(RIFLE.with_part(f"x{n}" * 80, "y" * 250)) for n in range(40)]
    net.until(lambda: results[-1].ok)
    assert server.weapons.players[client.player.id].working_build == client.player.working_build


def test_the_limit_per_address_spares_loopback(net, monkeypatch):
    net.host(limits=Limits(per_address=1))
    assert net.join().player and net.join().player
    monkeypatch.setattr("attachment_runtime.net.websocket.server._counted_as", lambda ip: ip)
    assert net.join().player and net.join().closed == "The server takes 1 players from one address."


def test_addresses_are_counted_by_subscriber():
    assert _counted_as("127.0.0.1") is _counted_as("::1") is _counted_as("::ffff:127.0.0.1") is None
    assert _counted_as("192.0.2.1") == _counted_as("::ffff:192.0.2.1") != _counted_as("192.0.2.2")
    assert _counted_as("2001:db8::1") == _counted_as("2001:db8::2") != _counted_as("2001:db8:0:1::1")


def test_a_token_passes_through_a_port_mapping(net, catalog):
    with socket.create_server(("127.0.0.1", 0)) as relay:
        server = net.host()
        direct = net.join(token="secret")
        relayed = net._run(connect(WeaponSubsystem(catalog), f"localhost:{relay.getsockname()[1]}", token="secret"))
        with relay.accept()[0] as near, socket.create_connection(("127.0.0.1", server.port)) as far:

            def forward():
                for source in select.select([near, far], [], [], 0)[0]:
                    (far if source is near else near).sendall(source.recv(65536))
                return relayed.player or relayed.closed

            net.until(forward)
    assert [player.identity for player in server.weapons.players.values()] == [identity_of("secret")]
    assert relayed.player
    net.until(lambda: direct.closed == "You have joined again from elsewhere.")
