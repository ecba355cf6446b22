"""What replication costs: bytes on the wire, and the server's tick with real websockets on loopback."""

import random
import resource
import socket
import statistics
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, suppress
from functools import partial
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from uuid import uuid4

from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from attachment_runtime import Catalog, WeaponMaster, WeaponSubsystem
from attachment_runtime.net import Limits, connect, host
from attachment_runtime.net.messages import VERSION, Ask, Hello, encode
from attachment_runtime.weapons import WeaponBuild, candidates, default_build, random_build, resolve_build, rule_hashes
from attachment_runtime.weapons.play import requests
from attachment_runtime.weapons.play.values import BuildData, build_data_of
from benchmarks.harness import Row, cpu_seconds
from tests.support.multiplayer import TICK, Lobby

PACK = Path(__file__).parents[1] / "models"
REQUESTS_A_SECOND = 5


def run() -> Iterable[Row]:
    catalog = Catalog.load(PACK)
    yield from _payloads(catalog)
    yield from _ticks(catalog, 64, ticks=300, at_most=2)
    yield from _ticks(catalog, 640, ticks=300)
    yield from _costliest(catalog)
    yield from _local(catalog)


def _payloads(catalog: Catalog) -> Iterable[Row]:
    """Every part that fits each slot of several random builds of each weapon."""
    lobby = Lobby(catalog, delay=(0, 0))
    observer, owner, sizes = lobby.join(), lobby.weapons.add_player(), []
    actor = owner.give(default_build("Carbine", catalog)).value
    weapons = [definition.id for definition in catalog if isinstance(definition, WeaponMaster)]
    for build in (random_build(weapon, catalog, seed) for weapon in weapons for seed in range(5)):
        for slot in resolve_build(build, catalog).slots:
            for candidate in candidates(build, slot.path, catalog):
                owner.rebuild(actor, build)
                lobby.tick()
                observer.received.clear()
                if owner.set_part(slot.path, candidate.part.id, weapon=actor).ok and actor.build != build:
                    lobby.tick()
                    assert observer.weapons.actors[actor.guid].build == actor.build
                    sizes.append(sum(map(len, observer.received)))
    note = f"largest of {len(sizes)} swaps; median {statistics.median(sizes):g}"
    yield Row("One part swap, payload an observer", max(sizes), "B", at_most=48, note=note)
    sizes = []
    for garment in catalog.tagged("Garment"):
        slot = garment.tags[0]
        for change in (
            partial(owner.wear, slot, garment.id),
            partial(owner.set_color, "", "skin", (len(sizes) / 99, 0, 0)),
        ):
            lobby.tick()
            observer.received.clear()
            assert change().ok
            lobby.tick()
            assert observer.weapons.characters[owner.id].outfit_build == owner.character.outfit_build
            sizes.append(sum(map(len, observer.received)))
    yield Row(
        "One garment change or dye, payload an observer", max(sizes), "B", at_most=48, note=f"largest of {len(sizes)}"
    )
    lobby.tick()
    observer.received.clear()
    lobby.tick(300)
    yield Row("An idle weapon, payload in 10 s", sum(map(len, observer.received)), "B", at_most=0)


class _Load:
    """A client that makes real requests but throws the news away, since 640 replicas would not fit in one process."""

    def __init__(self, port: int, stack: ExitStack) -> None:
        self.sock = stack.enter_context(socket.create_connection(("127.0.0.1", port)))
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.protocol = ClientProtocol(parse_uri("ws://127.0.0.1"))
        self.protocol.send_request(self.protocol.connect())
        self.sock.sendall(b"".join(self.protocol.data_to_send()))
        self.weapon, self.made = uuid4().hex, 0

    def join(self, catalog: Catalog, now: float) -> None:
        self.protocol.receive_data(self.sock.recv(4096))
        self.sock.setblocking(False)
        self.send((VERSION, Hello("Load", rule_hashes(catalog))))
        self.send([Ask(now, requests.Give(self.weapon, build_data_of(default_build("Carbine", catalog))))])

    def ask(self, now: float) -> None:
        """Of five requests two swap a part, which costs the most; the others fire, aim and dress."""
        turn, kind = divmod(self.made, 5)
        self.made += 1
        request = (
            requests.SetPart(self.weapon, "optic", ("Scope4x", "Holographic")[turn % 2]),
            requests.Fire(None, (1, 2, 3), (0, 1, 0)),
            requests.SetPart(self.weapon, "barrel/muzzle", ("Suppressor", "MuzzleBrake")[turn % 2]),
            requests.Aim(turn % 2 == 0),
            requests.Wear("Garment.Head", ("Cap", "Helmet")[turn % 2]),
        )[kind]
        self.send([Ask(now, request)])

    def send(self, packet: object) -> None:
        self.protocol.send_binary(encode(packet))
        self.sock.sendall(b"".join(self.protocol.data_to_send()))

    def drain(self) -> int:
        with suppress(BlockingIOError):
            return len(self.sock.recv(1 << 18))
        return 0


def _crowd(port: int, clients: int, server: Connection) -> None:
    """The clients' process. It acts on the number of each tick, and at None reports what it saw."""
    _allow_files(clients)
    catalog, chance = Catalog.load(PACK), random.Random(0)
    with ExitStack() as stack:
        loads = [_Load(port, stack) for _ in range(clients)]
        for load in loads:
            load.made = chance.randrange(10)
            load.join(catalog, 0.0)
        while not server.poll(0.05):
            for load in loads:
                load.drain()
        server.recv()
        witness = WeaponSubsystem(catalog)
        stack.enter_context(closing(connect(witness, f"127.0.0.1:{port}", timeout=600)))
        joining, times, received = 0.0, [], 0
        while sum(load.drain() for load in loads) or len(witness.actors) < clients:
            joining = max(joining, cpu_seconds(lambda: witness.update(0), rounds=1))
            time.sleep(0.005)
        server.send("joined")
        while (turn := server.recv()) is not None:
            tick, now = turn
            times.append(cpu_seconds(lambda: witness.update(TICK), rounds=1))
            received += sum(load.drain() for load in loads)
            for load in loads[tick % (every := 30 // REQUESTS_A_SECOND) :: every]:
                load.ask(now)
            server.send("asked")
        time.sleep(0.05)
        witness.update(TICK)
        server.send(({guid: actor.build for guid, actor in witness.actors.items()}, joining, times, received))
        server.recv()


def _allow_files(clients: int) -> None:
    files, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(files, clients + 100), most_files))


def _ticks(catalog: Catalog, clients: int, ticks: int, at_most: float | None = None) -> Iterable[Row]:
    """The CPU time of each turn of `server.run`. The processes take turns, so that each tick has the same load."""
    _allow_files(clients)
    weapons = WeaponSubsystem(catalog)
    weapons.may_use = lambda player, definition: True
    server = host(weapons, 0, limits=Limits(players=clients + 1, timeout=600))
    refused: list[object] = []
    server.on_joined.connect(lambda player: player.on_refused.connect(refused.append))
    crowd, far_end = Pipe()
    process = get_context("spawn").Process(target=_crowd, args=(server.port, clients, far_end), daemon=True)
    process.start()
    server_times: list[float] = []
    report: list[Any] = []

    def direct() -> Iterator[None]:
        """Each `yield` lets the server make one tick."""
        while len(weapons.actors) < clients:
            assert process.is_alive()
            yield
        crowd.send("armed")
        while not crowd.poll():
            assert process.is_alive()
            yield
        crowd.recv()
        weapons.update(1.0)  # every weapon is drawn
        for tick in range(ticks):
            crowd.send((tick, weapons.time))
            crowd.recv()
            began = time.thread_time()
            yield
            server_times.append(time.thread_time() - began)
        crowd.send(None)
        report.extend(crowd.recv())
        assert not refused and len(server.peers) == clients + 1
        assert report[0] == {guid: actor.build for guid, actor in weapons.actors.items()}
        assert all(actor.gameplay.magazine < actor.gameplay.capacity for actor in weapons.actors.values())
        crowd.send(None)
        server.close()

    steps = direct()
    server.run(on_tick=lambda dt: next(steps, None))
    process.join()
    _, joining, client_times, received = report
    slowest = statistics.quantiles(server_times, n=100, method="inclusive")[-1] * 1e3
    note = f"99th percentile {slowest:.1f} ms, longest {max(server_times) * 1e3:.1f}"
    note += f"; {received / clients / (ticks * TICK) / 1e3:.1f} kB/s to each"
    yield Row(f"Server tick, {clients} clients", statistics.median(server_times) * 1e3, "ms", at_most, note=note)
    yield Row(f"A client taking in one tick of {clients}", statistics.median(client_times) * 1e3, "ms")
    yield Row(f"A client's longest frame while joining {clients} armed players", joining * 1e3, "ms")


def _costliest(catalog: Catalog) -> Iterable[Row]:
    """One client makes the dearest requests that we know of, as fast as it can without being refused for its rate."""
    wide = {f"slot{n}": "Scope4x" for n in range(127)}
    deep = {f"{n}/" + "/".join(["abcdefghijklmn"] * 7): "Scope4x" for n in range(127)}
    optics, guid = ("Scope4x", "Holographic"), uuid4().hex

    def fresh(n: int) -> requests.Request:
        return requests.ImportBuild(BuildData(guid, "Carbine", {f"{n}_{k}/a/a/a/a/a/a/a": "y" for k in range(128)}, {}))

    kinds: dict[str, tuple[dict[str, str], Callable[[_Load, int], requests.Request]]] = {
        "live swaps": ({}, lambda load, n: requests.SetPart(load.weapon, "optic", optics[n % 2])),
        "new builds": ({}, lambda load, n: requests.CreateBuild("Carbine", f"{n:032x}")),
        "edits of 127 parts": (wide, lambda load, n: requests.SetPart(None, "optic", optics[n % 2])),
        "edits of 127 long paths": (deep, lambda load, n: requests.SetPart(None, "optic", optics[n % 2])),
        "validations of 127 long paths": (deep, lambda load, n: requests.ValidateBuild()),
        "imports of 128 new paths": ({}, lambda load, n: fresh(n)),
    }
    ticks = {name: _one_client(catalog, *kind) for name, kind in kinds.items()}
    name = max(ticks, key=lambda name: statistics.mean(ticks[name]))
    slowest = max(statistics.quantiles(times, n=20)[-1] for times in ticks.values())
    note = f"{name}; the highest 95th percentile of any kind is {slowest * 1e3:.1f} ms"
    yield Row("Mean server tick with the costliest client", statistics.mean(ticks[name]) * 1e3, "ms", note=note)


def _one_client(
    catalog: Catalog, working: dict[str, str], make: Callable[[_Load, int], requests.Request]
) -> list[float]:
    weapons, times, made = WeaponSubsystem(catalog), [], 0
    weapons.may_use = lambda player, definition: True
    with ExitStack() as stack:
        server = stack.enter_context(closing(host(weapons, 0, limits=Limits(timeout=600))))
        load = _Load(server.port, stack)
        for _ in range(4):
            weapons.update(0)
        load.join(catalog, weapons.time)
        while not weapons.actors:
            weapons.update(TICK)
        (peer,) = server.peers.values()
        assert peer.player and peer.player.import_build(WeaponBuild("Carbine", working)).ok
        for _ in range(150):
            if not server._joined[peer.player.id].inbox and peer.allowance > Limits.request_burst / 2:
                load.send([Ask(weapons.time, make(load, made := made + 1)) for _ in range(4)])
            times.append(cpu_seconds(lambda: weapons.update(TICK), rounds=1))
            load.drain()
        assert peer.closed is None
    return times


def _local(catalog: Catalog) -> Iterable[Row]:
    weapons = WeaponSubsystem(catalog)
    players = [weapons.add_player() for _ in range(1000)]
    actors = [player.give(default_build("Carbine", catalog)).value for player in players]
    weapons.update(1.0)
    yield Row("Update of 1,000 idle armed characters", cpu_seconds(lambda: weapons.update(TICK), calls=100) * 1e6, "µs")

    def swap_twice() -> None:
        assert all(players[0].set_part("optic", optic, weapon=actors[0]).ok for optic in ("Scope4x", "Holographic"))

    yield Row("A live part swap on the authority", cpu_seconds(swap_twice, calls=20) / 2 * 1e6, "µs")
