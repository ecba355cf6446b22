"""What a game adds on the server: its hooks, values, messages, hit tests and accounts."""

import pytest

from attachment_runtime.net import messages
from attachment_runtime.weapons import WeaponBuild
from attachment_runtime.weapons.play import requests
from tests.support.multiplayer import LIT, RIFLE, TICK, Lobby, heard


def test_what_the_server_does_for_a_client_passes_no_hook(lobby):
    ann, server = lobby.join(), lobby.weapons
    server.veto, server.may_use = (lambda player, request: "No."), (lambda player, definition: False)
    asked, player = ann.me.give(RIFLE), server.players[ann.me.id]
    assert player.give(LIT).ok and player.wear("Garment.Head", "Cap").ok
    assert server.add_player("Host").give(RIFLE).code == "vetoed"
    lobby.settle()
    assert asked.code == "vetoed" and [actor.build for actor in ann.me.character.weapons] == [LIT]


def test_a_hook_sees_names_as_the_pack_writes_them(lobby):
    me, seen = lobby.join(LIT).me, []
    lobby.weapons.veto = lambda player, request: seen.append(request)
    me.set_part("LEFT \\ Light", "WeaponPart:torch", weapon=me.character.active)
    me.give(WeaponBuild("rifle", {"MAGAZINE": "box"})), me.toggle("LIGHT"), me.set_fire_mode("auto")
    me.create_build("PISTOL"), me.wear("garment.HEAD", "cap")
    lobby.settle()
    fit, give, toggle, mode, create, wear = seen
    assert (fit.path, fit.part, give.build.weapon, give.build.parts) == ("left/light", "Torch", "Rifle", RIFLE.parts)
    assert (toggle.name, mode.mode, create.weapon_id) == ("Light", "Auto", "Pistol")
    assert (wear.slot, wear.garment) == ("Garment.Head", "Cap")


def test_a_client_cannot_overwrite_or_crowd_out_a_value_of_the_servers(lobby):
    lobby.weapons.server_keys = {"health"}
    ann = lobby.join()
    player, refused = lobby.weapons.players[ann.me.id], heard(ann.me.on_refused)
    ann.me.share(**{f"key{n}": n for n in range(16)})
    lobby.settle()
    player.share(health=100)
    for _hit in range(2):
        player.share(health=player.character.shared["health"] - 10)
    lobby.settle()
    for cheat in (999, None):
        ann.me.share(health=cheat, key0=str(cheat))
        lobby.settle()
        for character in (player.character, ann.me.character):
            assert (character.shared["health"], character.shared["key0"]) == (80, str(cheat))
    assert [result.code for result in refused] == ["not_allowed"] * 2


def test_messages_go_each_way_in_order_and_only_to_whom_they_are_for(lobby):
    server = lobby.weapons
    lobby.authority.on_joined.connect(lambda player: player.tell("welcome", player.name))
    ann, bob, inboxes = lobby.dial(name="Ann"), lobby.dial(name="Bob"), []
    for side in (ann, bob):
        side.replica.on_joined.connect(lambda me: inboxes.append(heard(me.on_told)))
    host, received = server.add_player("Host"), heard(server.on_message)
    at_home = heard(host.on_told)
    lobby.settle()
    for n in range(100):
        ann.me.send("count", {"n": n})
    host.send("chat", "é"), server.tell_all("round", (1, 2.5))
    lobby.tick(30)
    assert [(player.name, kind, value) for player, kind, value in received] == [
        ("Host", "chat", "é"),
        *(("Ann", "count", {"n": n}) for n in range(100)),
    ]
    assert inboxes == [[("welcome", name), *at_home] for name in ("Ann", "Bob")] and at_home == [("round", [1, 2.5])]
    for bad in ("x" * 1024, float("nan"), object()):
        with pytest.raises(ValueError, match='message "chat"'):
            ann.me.send("chat", bad)
    bob.peer.receive(messages.encode([[0, 0.0, [requests.Send.__struct_config__.tag, ["chat", b"{no"]]]]))
    assert "could not read" in bob.peer.closed


@pytest.mark.parametrize("delay", [(0, 0), (3, 3), (2, 6)])
def test_the_server_finds_a_strafing_target_where_the_shooter_saw_it(catalog, delay):
    lobby = Lobby(catalog, delay)
    ann, bob = lobby.join(RIFLE), lobby.join()
    on_screen, target = ann.weapons.characters[bob.me.id], lobby.weapons.characters[bob.me.id]
    ann.me.ray, errors = (lambda: ((0, 0, 0), on_screen.smoothed("pose"))), []

    def judge(shot):
        errors.append([abs(target.smoothed("pose", at)[0] - shot.direction[0]) for at in (shot.seen_at, None)])

    lobby.weapons.on_shot.connect(judge)
    ann.me.set_fire_mode("Auto")
    for tick in range(150):
        bob.me.share(pose=(5 * TICK * tick, 10, 0))
        lobby.tick()
        if tick == 60:
            ann.me.pull_trigger()
    rewound, plain = (sorted(each) for each in zip(*errors, strict=True))
    assert len(errors) == 30 and rewound[-1] < (0.001 if delay[0] == delay[1] else 0.05)
    assert plain[15] > 0.1


def test_a_shooter_cannot_claim_to_have_seen_the_distant_past(lobby):
    ann, shots = lobby.join(RIFLE), heard(lobby.weapons.on_shot)
    ann.me._controller.ask(requests.Fire(None, None, None, -1000.0))
    lobby.settle()
    assert shots[0].time - shots[0].seen_at == pytest.approx(1)


def test_a_token_tells_two_anns_apart_and_a_second_login_replaces_the_first(lobby):
    order = []
    lobby.authority.on_joined.connect(lambda player: order.append(("joined", player.identity)))
    lobby.authority.on_left.connect(lambda player, reason: order.append(("left", player.identity)))
    first, *_ = [lobby.join(name="Ann", token=token) for token in ("../one", "two", None, None, "../one")]
    one, two = order[0][1], order[1][1]
    assert one != two and one.isalnum() and first.replica.closed == "You have joined again from elsewhere."
    assert order[2:] == [("joined", None), ("joined", None), ("left", one), ("joined", one)]


def test_the_game_checks_a_ticket(lobby, caplog):
    lobby.authority.identify = lambda name, ticket: {"good": "account 7", "bad": None, None: None}[ticket]
    good, bad, none, crash = (lobby.join(ticket=ticket) for ticket in ("good", "bad", None, "other"))
    assert [player.identity for player in lobby.weapons.players.values()] == ["account 7"] and good.me
    assert bad.replica.closed == crash.replica.closed == "The server does not accept your ticket."
    assert none.replica.closed == "This server needs a ticket." and "KeyError" in caplog.text
