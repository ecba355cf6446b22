"""The server trusts nothing that a client sends, and a client survives whatever a server sends."""

import random

import msgspec
import pytest

from attachment_runtime.net import Limits
from attachment_runtime.net.messages import Ask, encode
from attachment_runtime.weapons import WeaponBuild, validate_build
from attachment_runtime.weapons.play.registry import simulation_of
from attachment_runtime.weapons.play.requests import Aim, Fire, Give, ValidateBuild
from attachment_runtime.weapons.play.values import build_data_of
from tests.support.multiplayer import LIT, PISTOL, RIFLE, Lobby, act_at_random, heard

ODD = [
    None,
    True,
    0,
    -1,
    2**64 - 1,
    1e300,
    float("nan"),
    float("inf"),
    "",
    "/",
    "a//b",
    "\0",
    "x" * 300,
    b"\xff",
    [],
    {},
]


def records_of(lobby, player):
    return dict(simulation_of(lobby.weapons).state.owned(player.id))


def mutated(value, chance, plausible):
    """A decoded packet with one thing in it replaced, added or left out."""
    if isinstance(value, list) and value and chance.random() < 0.93:
        at, how = chance.randrange(len(value)), chance.random()
        middle = [mutated(value[at], chance, plausible)] if how < 0.9 else [value[at]] * chance.choice([0, 2])
        return [*value[:at], *middle, *value[at + 1 :]]
    if isinstance(value, dict) and value and chance.random() < 0.9:
        key = chance.choice(list(value))
        return {**value, chance.choice([key, key, 3, "a/b"]): mutated(value[key], chance, plausible)}
    if isinstance(value, int) and chance.random() < 0.7:
        return chance.randrange(62)
    return chance.choice(plausible if isinstance(value, str) and chance.random() < 0.8 else ODD)


def fuzzed(packet, chance, plausible):
    if chance.random() < 0.8:
        return encode(mutated(msgspec.msgpack.decode(packet), chance, plausible))
    at = chance.randrange(len(packet))
    return chance.choice([packet[:at], packet[:at] + chance.randbytes(2) + packet[at + 2 :], b"\x91" * 20_000])


def test_another_players_weapon_is_refused(lobby):
    ann, eve = lobby.join(LIT), lobby.join(RIFLE)
    before, me = records_of(lobby, ann.me), eve.me
    theirs = eve.weapons.actors[ann.me.character.active.guid]
    attempts = [
        me.set_part("optic", "Dot", weapon=theirs),
        me.rebuild(theirs, PISTOL),
        me.toggle("Light", weapon=theirs),
        me.equip(theirs, me.character.active.build_id),
        *(verb(theirs) for verb in (me.fire, me.reload, me.switch, me.unequip, me.release, me.drop)),
    ]
    others = [
        me.pick_up(theirs),
        me.equip(me.character.active, theirs.build_id),
        me._controller.ask(Give(theirs.guid, build_data_of(PISTOL))),
        me._controller.ask(Give("0" * 32, build_data_of(PISTOL, theirs.build_id))),
    ]
    me.import_build(PISTOL.with_guid(theirs.build_id)), me.validate_build()
    lobby.settle()
    assert {result.code for result in attempts} == {"not_yours"}
    assert [result.code for result in others] == ["not_dropped", "unregistered", "in_use", "in_use"]
    assert records_of(lobby, ann.me) == before
    lobby.assert_in_step()


@pytest.mark.parametrize("speed", [3, 1000])
def test_a_fast_clock_buys_no_higher_rate_of_fire(lobby, speed):
    eve, shots = lobby.join(RIFLE), heard(lobby.weapons.on_shot)
    lobby.tick(300)
    lobby.remotes.clear()
    start = lobby.weapons.time - 5
    for tick in range(30):
        eve.peer.receive(encode([Ask(start + (3 * tick + n) * speed / 30, Fire(None, None, None)) for n in range(3)]))
        lobby.tick()
    assert 0 < len(shots) <= (1 + Limits.lag + 0.3) * 700 / 60 + 1


def test_past_the_request_rate_a_client_is_refused_then_dropped_and_nobody_else_is(lobby):
    ann, eve = lobby.join(RIFLE), lobby.join(RIFLE)
    results, others = [eve.me.aim(n % 2) for n in range(300)], ann.me.fire()
    lobby.tick(7)
    assert others.ok and not results[100].done, "a burst is spread over ticks"
    lobby.tick(60)
    assert results[200].ok and results[-1].reason == "You may make 120 requests a second."
    lobby.assert_in_step()
    for n in range(1000):
        eve.me.aim(n % 2)
    lobby.settle()
    assert eve.replica.closed == "You kept making more than 120 requests a second." and ann.replica.closed is None


def test_the_limits_on_size(lobby):
    ann = lobby.join()
    assert (
        ann.me.import_build(WeaponBuild("Rifle", {f"{n}" + "x" * 200: "y" * 200 for n in range(100)})).code
        == "too_large"
    )
    assert ann.me.import_build(WeaponBuild("Rifle", {f"slot{n}": "Dot" for n in range(129)})).code == "too_many_parts"
    ann.me.import_build(WeaponBuild("Rifle", {f"slot{n}": "Dot" for n in range(128)}))
    one_more = ann.me.set_part("optic", "Dot")
    lobby.tick(60)
    assert one_more.code == "too_many_parts"
    deep = ann.me.import_build(WeaponBuild("Rifle", {f"{n}" + "/a" * 10: "Dot" for n in range(100)}))
    lobby.settle()
    assert deep.code == "too_large"
    ann.me.create_build("Rifle")
    grown = [ann.me.set_part(f"{n}/" + "/".join(["x" * 60] * 16), "Dot") for n in range(20)]
    lobby.tick(120)
    assert grown[0].ok and grown[-1].code == "too_large"
    ann.peer.receive(bytes(32769))
    lobby.settle()
    assert ann.replica.closed == "A message may have 32768 bytes, and yours had 32769."


def test_the_limits_on_connections(catalog):
    lobby = Lobby(catalog, limits=Limits(players=2, timeout=3))
    idle = [lobby.authority.connect(lambda data: None) for _ in range(100)]
    ann, bob, cat = lobby.join(), lobby.join(), lobby.join()
    assert ann.me and bob.me and cat.replica.closed == "The server is full: it takes 2 players."
    assert idle[0].closed.startswith("Too many connections") and idle[-1].closed is None
    lobby.tick(90)
    assert idle[-1].closed == "Joining took more than 3 seconds."


def test_a_transport_that_raises_loses_only_its_own_client(lobby):
    ann, bob = lobby.join(RIFLE), lobby.join(RIFLE)
    ann.down = None
    lobby.remotes.remove(ann)
    bob.me.aim()
    lobby.settle()
    assert ann.peer.closed.startswith("Sending failed") and len(bob.weapons.characters) == 1
    lobby.assert_in_step()


def test_a_client_whose_transport_raises_says_so(lobby):
    ann = lobby.join(RIFLE)
    ann.up, shot = None, ann.me.fire()
    lobby.tick()
    assert ann.replica.closed.startswith("Sending failed") and shot.code == "disconnected"


def test_a_join_listener_can_turn_a_player_away(lobby):
    lobby.authority.on_joined.connect(lambda player: lobby.authority.peers[player.id].close("You are banned."))
    assert lobby.join().replica.closed == "You are banned." and not simulation_of(lobby.weapons).state.records


@pytest.fixture
def recording(catalog):
    """A lobby after random play, and the packets that one client sent and received."""
    lobby, chance, sent = Lobby(catalog, delay=(1, 1)), random.Random(0), []
    players = [lobby.dial(), lobby.dial()]
    for _ in range(200):
        sent += [data for _, data in players[0].up]
        for remote in players:
            if remote.me:
                act_at_random(remote.weapons, remote.me, chance)
        lobby.tick()
    return sent, players[0].received


def test_fuzzed_requests_stop_nothing_and_touch_nobody_else(lobby, catalog, recording):
    sent, chance = recording[0], random.Random(1)
    victim, eve, reasons = lobby.join(LIT, PISTOL), None, set()
    victim.me.create_build("Rifle")
    lobby.settle()
    before, hello, served = records_of(lobby, victim.me), sent[0], []
    lobby.weapons.veto = lambda player, request: served.append(type(request))
    for _ in range(6000):
        plausible = [*lobby.weapons.actors, *lobby.weapons.builds, "Scope", "Rifle", "left/light", "Garment"]
        if eve is None or eve.closed:
            reasons.add(eve and eve.closed)
            eve = lobby.authority.connect(lambda data: None)
            eve.receive(hello if chance.random() < 0.9 else fuzzed(hello, chance, plausible))
            eve.receive(encode([Ask(0, Give(f"{chance.getrandbits(128):032x}", build_data_of(LIT.with_guid())))]))
        eve.receive(fuzzed(chance.choice(sent[1:]), chance, plausible))
        lobby.tick()
        assert records_of(lobby, victim.me) == before
        assert all(
            validate_build(actor.build, catalog).usable for actor in lobby.weapons.actors.values() if actor.build
        )
    lobby.settle()
    lobby.assert_in_step()
    assert victim.replica.closed is None and len(set(served)) >= 22 and len(reasons) > 100


def test_a_client_survives_a_server_that_sends_nonsense(catalog, recording):
    received, chance, endings = recording[1], random.Random(2), []
    received = [  # without the answers, since these clients asked nothing
        encode([[message for message in batch if message[0] != 6] for batch in msgspec.msgpack.decode(packet)])
        for packet in received[:40]
    ]
    for _ in range(600):
        lobby = Lobby(catalog)
        client, broken = lobby.dial(), chance.randrange(len(received))
        for index, packet in enumerate(received[: broken + 4]):
            client.replica.receive(
                fuzzed(packet, chance, ["0" * 32, "Rifle", "\x1b[2J"]) if index == broken else packet
            )
        if client.replica.closed is None and client.me:
            client.me.give(RIFLE), client.me.pull_trigger(), client.me._controller.ask(Aim(True))
            client.weapons.update(0.1)
        elif client.replica.closed is not None:
            assert client.replica.closed.isprintable() and not client.weapons.actors and not client.weapons.characters
        endings.append(client.replica.closed)
    assert endings.count(None) > 20
    assert sum("makes no sense" in ending for ending in endings if ending) > 200


def test_requests_on_a_large_build_are_spread_over_ticks_and_count_for_more(lobby):
    ann, eve = lobby.join(LIT), lobby.join()
    eve.me.import_build(WeaponBuild("Rifle", {f"slot{n}": "Dot" for n in range(127)}))
    lobby.tick(60)
    lobby.remotes.remove(eve)
    served, slides = [], []
    lobby.weapons.veto = lambda player, request: served.append(lobby.ticks) if player.id == eve.me.id else None
    ann.me.set_part("optic", "Dot", weapon=ann.me.character.active)
    for tick in range(240):
        eve.peer.receive(encode([Ask(0, ValidateBuild())] * 3))
        slides += [ann.me.set_position("optic", (tick + n) / 5000, weapon=ann.me.character.active) for n in range(3)]
        lobby.tick()
    lobby.settle()
    assert 10 < len(served) == len(set(served)) < 120
    assert all(slide.ok for slide in slides), "as many requests on an ordinary build are fine"


def test_one_address_cannot_take_every_place(catalog):
    lobby = Lobby(catalog, limits=Limits(players=8, per_address=2))
    first, _, third = (lobby.join(address="a") for _ in range(3))
    assert third.replica.closed == "The server takes 2 players from one address."
    other = lobby.dial(address="b")
    idle = [lobby.authority.connect(lambda data: None, address="c") for _ in range(200)]
    lobby.settle()
    assert other.me and sum(peer.closed is None for peer in idle) == 2
    first.peer.close()
    assert lobby.join(address="a").me and all(lobby.join().me for _ in range(3))


def test_an_address_cannot_guess_passwords_for_ever(catalog):
    lobby = Lobby(catalog, password="swordfish", limits=Limits(wrong_passwords=3))
    for address in ("a", None):
        for guess in "xyz":
            assert lobby.join(address=address, password=guess).replica.closed == "The password is wrong."
    assert "Too many wrong passwords" in lobby.join(address="a", password="swordfish").replica.closed
    assert lobby.join(address="b", password="swordfish").me and lobby.join(password="swordfish").me
    lobby.authority.weapons.update(60)
    assert lobby.join(address="a", password="swordfish").me
