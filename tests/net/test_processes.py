"""A server and clients in processes of their own: on loopback, and across a slow link that loses packets."""

import os
import subprocess
import time
from contextlib import ExitStack, closing
from shutil import which

import pytest

from tests.support.multiplayer import write_weapon_pack
from tests.support.net_process import Process

SERVER, CLIENTS = "10.77.0.1", "10.77.0.2"  # they exist only in the test's own namespaces, which have no other link
LOSS = """table inet lossy { chain input { type filter hook input priority 0;
    meta l4proto tcp numgen random mod 100 < 10 counter drop; }; }"""


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(tmp_path, stack):
    pack = write_weapon_pack(tmp_path / "armory", meshes=True)
    return lambda prefix=(): stack.enter_context(closing(Process(pack, prefix)))


def play_at_random(server, clients, address, requests):
    ids = [client("join", address) for client in clients]
    for seed, client in enumerate(clients):
        client("act", seed, requests)
    for client in clients:
        client.until(lambda: False, "busy")
    for id, client in zip(ids, clients, strict=True):
        client.until(lambda id=id: server("state", id), "state", id)
        assert client("accepted") > requests / 5 and client("closed") is None


def test_client_b_renders_the_optic_that_client_a_fitted(start):
    server, a, b = start(), start(), start()
    address = f"127.0.0.1:{server('serve', '127.0.0.1')}"
    b("open_window"), a("join", address), b("join", address)
    for optic, color in (("Dot", [True, False, False]), ("Scope", [False, True, False])):
        a("fit", optic)
        b.until(lambda color=color: color, "color_on_the_rail")
    assert not server("has_panda3d")
    a.close()
    b.until(lambda: [False, False, False], "color_on_the_rail")


def test_clients_equal_the_server_and_notice_when_it_is_killed(start):
    server, clients = start(), [start(), start()]
    play_at_random(server, clients, f"127.0.0.1:{server('serve', '127.0.0.1')}", 60)
    server.close()
    clients[0].until(dict, "state", 1)
    assert clients[0]("closed").startswith("The connection was")


def run(*command, **options):
    return subprocess.run(command, check=True, capture_output=True, text=True, timeout=30, **options).stdout


def wait_for(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def bad_link(tmp_path, stack):
    """The command prefixes of two namespaces, joined by a wire with 150 ms of delay and 10% loss each way."""
    if missing := [tool for tool in ("ip", "nft", "vde_switch", "wirefilter") if not which(tool)]:
        pytest.skip(f"needs {', '.join(missing)}")
    names = [f"attachment-test-{os.getpid()}-{side}" for side in ("server", "clients")]
    near, far = (("ip", "netns", "exec", name) for name in names)
    try:
        for name in names:
            run("ip", "netns", "add", name)
            stack.callback(run, "ip", "netns", "delete", name)
        run(*near, "ip", "tuntap", "add", "near", "mode", "tap")
    except subprocess.CalledProcessError as error:
        pytest.skip(f"cannot make network namespaces: {error.stderr.strip()}")

    def background(*command):
        process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL))
        stack.callback(process.kill)

    switch = tmp_path / "switch"
    background(*near, "vde_switch", "--hub", "--tap", "near", "--sock", switch)
    wait_for((switch / "ctl").exists)
    background(*near, "wirefilter", "-v", f"{switch}:tap://far", "-d", "150")
    wait_for(lambda: "far" in run(*near, "ip", "link"))
    run(*near, "ip", "link", "set", "far", "netns", names[1])
    for inside, device, address in ((near, "near", SERVER), (far, "far", CLIENTS)):
        run(*inside, "ip", "address", "add", f"{address}/24", "dev", device)
        run(*inside, "ip", "link", "set", device, "up")
        run(*inside, "nft", "-f", "-", input=LOSS)
    return near, far


def test_clients_equal_the_server_with_loss_and_delay(bad_link, start):
    near, far = bad_link
    server, clients = start(near), [start(far), start(far)]
    play_at_random(server, clients, f"{SERVER}:{server('serve', SERVER)}", 150)
    assert clients[0]("round_trip") >= 0.3
    assert all("counter packets 0 " not in run(*inside, "nft", "list", "ruleset") for inside in bad_link)
