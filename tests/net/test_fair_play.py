"""No client gains by what it asks for, and none loses by how often it asks or by what the clocks do."""

import itertools
import random
import unicodedata

import pytest

from attachment_runtime import Catalog
from attachment_runtime.net import messages
from attachment_runtime.weapons.play import requests
from attachment_runtime.weapons.play.registry import simulation_of
from attachment_runtime.weapons.play.state import Registration
from tests.support.multiplayer import LIT, PISTOL, RIFLE, RULES, TICK, Lobby, act_at_random, heard, write_weapon_pack


def no_new_weapons(player, request):
    return "No." if isinstance(request, requests.Give | requests.Acquire) else None


def swap_in_a_copy(me, actor):
    old = actor.build_id
    return [me.import_build(actor.build.with_guid()), me.validate_build(), me.equip(actor), me.forget_build(old)]


def test_a_fresh_copy_of_a_build_brings_no_rounds(lobby):
    me = lobby.join(RIFLE).me
    lobby.weapons.veto, rifle = no_new_weapons, me.character.active
    lobby.weapons.actors[rifle.guid].gameplay.set_ammo(2, 5)
    results = swap_in_a_copy(me, rifle)
    lobby.settle()
    assert all(result.ok for result in results) and (rifle.gameplay.magazine, rifle.gameplay.reserve) == (2, 5)
    lobby.assert_in_step()


@pytest.mark.parametrize("seed", range(6))
def test_no_sequence_of_requests_makes_rounds_or_skips_a_wait(catalog, seed):
    chance, lobby = random.Random(seed), Lobby(catalog, delay=(0, 0))
    eve, server = lobby.join(RIFLE, PISTOL), lobby.weapons
    me, server.veto, shots = eve.me, no_new_weapons, []
    for actor in server.actors.values():
        actor.gameplay.set_ammo(reserve=1000)

    def rounds():
        items = [record for record in simulation_of(server).state.records.values() if isinstance(record, Registration)]
        return sum(item.magazine for item in items), sum(item.reserve for item in items)

    def note(shot):
        stats, carried = shot.weapon.stats, shot.character.weapons
        if shots:
            last, last_stats = shots[-1]
            wait = 60 / last_stats.get("fire_rate", 600)
            if last.weapon is not shot.weapon:  # the quickest holstering takes 0.1 s; a weapon left lying needs none
                wait = max(wait, stats["draw_time"] + 0.1 * (last.weapon in carried))
            assert shot.time - last.time >= wait - 1e-5
        shots.append((shot, stats))

    def cheat():
        actor = chance.choice([*eve.weapons.actors.values()])
        chance.choice(
            [
                lambda: actor.build and swap_in_a_copy(me, actor),
                lambda: (me.drop(actor), me.pick_up(actor)),
                lambda: me.rebuild(actor, chance.choice([RIFLE, PISTOL])),
                lambda: me.switch(actor),
                lambda: me.switch(actor),
                lambda: me.switch(actor),
                lambda: me._controller.ask(requests.FinishReload()),
                me.reload,
                lambda: act_at_random(eve.weapons, me, chance),
            ]
        )()

    server.on_shot.connect(note)
    me.release = me.unequip = lambda actor: None  # with no way to get another actor, that would only end the game
    total, reloads = sum(rounds()), 0
    for _ in range(1500):
        loaded = rounds()[0] + len(shots)
        simulation_of(eve.weapons).time = server.time + chance.choice([0, 0, chance.uniform(-1.5, 0.5)])
        for _ in range(chance.randrange(4) if chance.random() < 0.08 else 0):
            cheat()
        if (active := me.character.active) is None:
            me.pick_up(actor := chance.choice([*eve.weapons.actors.values()])), me.switch(actor)
        elif not active.gameplay.magazine:
            me.reload()
        me.fire()
        count = len(shots)
        lobby.tick()
        assert sum(rounds()) + len(shots) == total
        if rounds()[0] + len(shots) > loaded and count:
            reloads += 1
            assert server.time + messages.CLOCK_LEAD >= shots[count - 1][0].time + 1, "a reload takes a second"
    switches = sum(a.weapon is not b.weapon for (a, _), (b, _) in itertools.pairwise(shots))
    assert eve.replica.closed is None and len(shots) > 30 and reloads and switches > 2


EVERY_FRAME = {
    "aim": lambda me, frame: me.aim(False),
    "fire": lambda me, frame: me.fire(None, (frame, 0, 0), (0, 1, 0)),
    "slide": lambda me, frame: me.set_position("optic", frame % 900 / 1e4, weapon=me.character.active),
    "everything": lambda me, frame: (
        me.aim(True),
        me.fire(),
        me.reload(),
        me.switch(me.character.active),
        me.toggle("Light", True),
        me.wear("Garment.Head", "Cap"),
        me.share(pose=(frame, 0)),
    ),
}


@pytest.mark.parametrize("vetoed", [False, True])
@pytest.mark.parametrize(("fps", "seconds"), [(144, 10), (1000, 2)])
@pytest.mark.parametrize("habit", EVERY_FRAME)
def test_asking_in_every_frame_is_never_limited(catalog, habit, fps, seconds, vetoed):
    lobby = Lobby(catalog, delay=(0, 0))
    ann = lobby.join(LIT.with_part("optic", "Dot"))
    refused, shots = heard(ann.me.on_refused), heard(lobby.weapons.on_shot)
    lobby.weapons.veto = lambda player, request: "No." if vetoed and not isinstance(request, requests.Share) else None
    results = []
    for frame in range(fps * seconds):
        results.append(EVERY_FRAME[habit](ann.me, frame))
        lobby.tick(dt=1 / fps)
    assert ann.peer.allowance > 200, "it could go on for ever"
    lobby.settle()
    assert ann.replica.closed is None and "rate_limit" not in {result.code for result in refused}
    lobby.assert_in_step()
    if habit != "everything":
        assert all(result.done for result in results)
    if habit == "fire" and not vetoed:
        assert len(shots) == min(30, 1 + seconds * 700 // 60)
    if habit == "slide" and not vetoed:
        assert ann.me.character.active.build.positions == {"optic": frame % 900 / 1e4} and not refused


def test_a_repeat_gets_the_answer_to_the_request_that_it_repeats(lobby):
    me = lobby.join(RIFLE).me
    lobby.weapons.veto = lambda player, request: "No."
    results = [me.aim() for _ in range(100)]
    lobby.settle()
    assert {result.code for result in results} == {"vetoed"} and not me.character.aiming


@pytest.mark.parametrize("delay", [(0, 0), (2, 5)])
@pytest.mark.parametrize("stalled", ["server", "client"])
def test_a_trigger_held_just_after_a_stall_fires_at_the_weapons_rate(catalog, stalled, delay):
    lobby = Lobby(catalog, delay)
    ann = lobby.join(RIFLE)
    ann.me.set_fire_mode("Auto")
    lobby.settle()
    shots, refused = heard(lobby.weapons.on_shot), heard(ann.me.on_refused)
    for _ in range(150):
        (ann if stalled == "server" else lobby).weapons.update(TICK)
    ann.me.pull_trigger()
    lobby.tick(60)
    ann.me.release_trigger()
    lobby.settle()
    assert len(shots) == pytest.approx(24, abs=0 if stalled == "server" else 3)
    assert not refused or stalled == "client"
    assert ann.weapons.time == pytest.approx(lobby.weapons.time, abs=0.25)


@pytest.mark.parametrize("how", ["leaves", "is removed", "server closes"])
def test_a_leavers_gear_reads_whole_on_every_machine(lobby, how):
    ann, bob = lobby.join(LIT, PISTOL), lobby.join()
    ann.me.fire(), ann.me.wear("Garment.Head", "Cap"), ann.me.create_build("Pistol"), ann.me.share(team="red")
    lobby.settle()
    player, saves = lobby.weapons.players[ann.me.id], []

    def gear(character):
        weapons = [(actor.build, actor.stats, actor.character, actor.gameplay.magazine) for actor in character.weapons]
        return weapons, character.active, dict(character.outfit), character.shared

    def watch(signal, read):
        before = read()
        signal.connect(lambda *_: saves.append(read() == before))

    lobby.weapons.on_actor_removed.connect(lambda actor: lobby.weapons.add_player())  # a listener that changes things
    lobby.remotes.remove(bob) if how == "server closes" else None
    for side in (lobby, ann) if how == "server closes" else (lobby, ann, bob):
        character = side.weapons.characters[player.id]
        assert [actor.build for actor in character.weapons] == [LIT, PISTOL]
        for signal in (side.weapons.on_actor_removed, side.weapons.on_character_removed):
            watch(signal, lambda character=character: gear(character))
    watch(lobby.authority.on_left, lambda: (gear(player.character), player.builds, player.working_build))
    if how == "server closes":
        bob.peer.close()  # first, so that every later signal is about Ann
        saves.clear()
        lobby.authority.close()
    else:
        ann.peer.close() if how == "leaves" else lobby.weapons.remove_player(player)
    lobby.settle()
    assert len(saves) >= 7 and all(saves[:7])
    assert not player.character.weapons and not player.builds and not simulation_of(lobby.weapons).state.removed


def test_a_pack_that_macos_decomposed_has_the_same_rules(tmp_path):
    def load(form):
        pack = write_weapon_pack(tmp_path / form)
        (pack / unicodedata.normalize(form, "Dé.toml")).write_text(RULES["Scope"])  # it sorts on either side of "Dot"
        return Catalog.load(pack)

    lobby = Lobby(load("NFC"))
    ann = lobby.join(RIFLE.with_part("optic", "Dé"), RIFLE.with_part("optic", "Dot"), catalog=load("NFD"))
    assert [actor.stats["weight"] for actor in ann.me.character.weapons] == [3.5, 3.25]
    lobby.assert_in_step()


def test_the_password_never_crosses_the_wire_and_a_recorded_handshake_is_useless(catalog):
    lobby, sent = Lobby(catalog, password="swordfish"), []
    ann = lobby.dial(password="swordfish")
    while ann.me is None:
        sent += [data for _, data in ann.up if data not in sent]
        lobby.tick()
    assert len(sent) == 2 and b"swordfish" not in b"".join(sent + ann.received)
    for authority in (lobby.authority, Lobby(catalog, password="swordfish").authority):
        replay = authority.connect(lambda data: None)
        for data in sent:
            replay.receive(data)
        assert replay.closed == "The password is wrong." and replay.player is None


def test_a_password_is_the_same_however_its_accents_were_typed_and_needless_on_an_open_server(catalog):
    assert Lobby(catalog, password="sésame").join(password=unicodedata.normalize("NFD", "sésame")).me
    assert Lobby(catalog).join(password="sésame").me
