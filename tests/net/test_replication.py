"""What each client is told, and what the owner sees before the server has answered."""

import itertools
import random
from typing import get_args

import pytest

from attachment_runtime import Catalog, WeaponMaster
from attachment_runtime.net import messages
from attachment_runtime.weapons import WeaponBuild, candidates
from attachment_runtime.weapons.play import requests
from tests.support.multiplayer import LIT, PISTOL, RIFLE, RULES, TICK, Lobby, act_at_random, heard, write_weapon_pack
from tests.support.oracle import oracle_presets, write_oracle_pack


def test_a_late_joiner_gets_the_public_state_and_nothing_private(lobby):
    ann = lobby.join(LIT, PISTOL, name="Ann")
    ann.me.create_build("Pistol"), ann.me.wear("Garment.Head", "Cap"), ann.me.toggle("Light"), ann.me.fire()
    lobby.settle()
    bob, rifle = lobby.join(), ann.me.character.active
    seen, character = bob.weapons.actors[rifle.guid], bob.weapons.characters[ann.me.id]
    assert (seen.build, seen.build_id, seen.stats, seen.parts) == (LIT, rifle.build_id, rifle.stats, rifle.parts)
    assert (character.name, character.outfit, character.active) == ("Ann", {"Garment.Head": "Cap"}, seen)
    assert len(character.weapons) == 2 and character.phase == "ready" and seen.gameplay.toggles == {"Light": True}
    assert rifle.gameplay.magazine == 29 and seen.gameplay.magazine is None
    assert not bob.weapons.builds and list(bob.weapons.players) == [bob.me.id]
    assert ann.me.working_build.guid.encode() not in b"".join(bob.received)
    lobby.assert_in_step()


def test_a_swap_is_a_small_delta_on_the_same_actor_and_idling_is_free(lobby):
    ann, bob = lobby.join(LIT), lobby.join()
    (seen,), rifle = bob.weapons.actors.values(), ann.me.character.active
    changes = heard(seen.on_build_complete)
    bob.received.clear()
    lobby.tick(100)
    assert not bob.received
    ann.me.set_part("optic", "Scope", weapon=rifle)
    lobby.settle()
    assert sum(map(len, bob.received)) <= 24 and [stats["weight"] for stats in changes] == [3.5]
    assert list(bob.weapons.actors.values()) == [seen]


def test_no_swap_in_a_real_games_catalog_takes_more_than_48_bytes(shared, tmp_path):
    lobby = Lobby(Catalog.load(write_oracle_pack(tmp_path)), delay=(0, 0))
    builds = sorted((build for _, build in oracle_presets()), key=lambda build: -len(build.parts))[:6]
    observer, owner, dropped = lobby.join(), lobby.weapons.add_player(), []
    actor = owner.give(builds[0]).value
    for build in builds:
        for path in build.parts:
            for candidate in candidates(build, path, lobby.catalog)[:8]:
                owner.rebuild(actor, build)
                lobby.tick()
                observer.received.clear()
                if owner.set_part(path, candidate.part.id, weapon=actor).ok:
                    lobby.tick()
                    assert sum(map(len, observer.received)) <= 48
                    assert observer.weapons.actors[actor.guid].build == candidate.build
                    dropped.append(len(candidate.dropped))
    assert max(dropped) >= 3, "some swaps took other parts with them"


def test_requests_are_predicted_without_waiting_for_each_other(lobby):
    me = lobby.join().me
    validated = heard(me.on_build_validated)
    results = [me.create_build("Rifle"), me.set_part("optic", "Dot"), me.validate_build(), acquired := me.acquire()]
    results.append(me.equip(actor := acquired.value))
    assert actor.stats["weight"] == 3.25 and not any(result.done for result in results) and not validated
    changes = heard(actor.on_changed)
    lobby.settle()
    assert all(result.ok for result in results) and me.character.active is actor
    assert not changes, "a confirmed prediction is not announced again"
    assert [report.usable for report in validated] == [True]
    lobby.assert_in_step()


def test_a_refused_edit_switch_and_shot_are_rolled_back(lobby):
    me = lobby.join(RIFLE, PISTOL).me
    rifle, pistol = me.character.weapons
    lobby.weapons.veto = lambda player, request: None if isinstance(request, requests.Wear) else "Not now."
    refused = [me.set_part("optic", "Scope", weapon=rifle), me.fire(), me.switch(pistol), me.give(PISTOL)]
    kept = me.wear("Garment.Head", "Cap")
    assert (rifle.build.part_at("optic"), rifle.gameplay.magazine, me.character.active) == ("Scope", 29, pistol)
    lobby.settle()
    assert (rifle.build, rifle.gameplay.magazine, me.character.active) == (RIFLE, 30, rifle)
    assert {(result.reason, result.value) for result in refused} == {("Not now.", None)} and kept.ok
    assert me.character.phase == "ready" and len(lobby.remotes[0].weapons.actors) == 2
    lobby.assert_in_step()


@pytest.mark.parametrize("delay", [(0, 0), (1, 9)])
def test_automatic_fire_is_never_refused_for_jitter_and_each_shot_is_heard_once(catalog, delay):
    lobby = Lobby(catalog, delay)
    ann, bob = lobby.join(RIFLE), lobby.join()
    shots, refused = [heard(side.weapons.on_shot) for side in (lobby, ann, bob)], heard(ann.me.on_refused)
    ann.me.ray = lambda: ((1, 2, 3), (0, 1, 0))
    ann.me.set_fire_mode("Auto"), ann.me.pull_trigger()
    lobby.tick(30)
    ann.me.reload()
    lobby.tick(150)
    server, *clients = ([(shot.time, shot.origin, shot.weapon.guid) for shot in side] for side in shots)
    assert not refused and len(server) > 40 and clients == [server, server]


def test_the_server_can_act_for_a_client(lobby):
    ann = lobby.join()
    shots, player = heard(ann.weapons.on_shot), lobby.weapons.players[ann.me.id]
    rifle = player.give(RIFLE).value
    lobby.settle()
    rifle.gameplay.set_ammo(reserve=5), player.fire(), player.reload(), player.share(health=80)
    lobby.tick(60)
    gameplay = ann.me.character.active.gameplay
    assert len(shots) == 1 and (gameplay.magazine, gameplay.reserve) == (30, 4)
    assert ann.me.character.shared == {"health": 80}
    with pytest.raises(RuntimeError, match="Only the server"):
        gameplay.set_ammo(reserve=999)


def test_two_clients_reach_for_one_weapon(lobby):
    ann, bob, cat = lobby.join(LIT), lobby.join(), lobby.join()
    ann.me.fire(), ann.me.drop(rifle := ann.me.character.active)
    lobby.settle()
    won, lost = (side.me.pick_up(side.weapons.actors[rifle.guid]) for side in (bob, cat))
    assert bob.me.character.active and cat.me.character.active
    lobby.settle()
    assert won.ok and won.value.gameplay.magazine == 29 and lost.code == "not_dropped" and not cat.me.character.weapons
    assert ann.weapons.actors[rifle.guid] is rifle and rifle.character.id == bob.me.id
    lobby.assert_in_step()


def test_leaving_and_being_removed(lobby):
    ann, bob = lobby.join(RIFLE), lobby.join(PISTOL)
    left, open_request = heard(lobby.authority.on_left), ann.me.fire()
    lobby.weapons.remove_player(lobby.weapons.players[ann.me.id])
    lobby.settle()
    assert ann.replica.closed == "The server removed you from the game." == left[0][1]
    assert open_request.code == ann.me.fire().code == "disconnected" and not ann.weapons.actors
    assert [actor.build for actor in bob.weapons.actors.values()] == [PISTOL] and len(bob.weapons.characters) == 1
    assert ann.weapons.add_player("Alone").give(RIFLE).ok


def test_the_game_chooses_who_is_told_about_whom(lobby):
    visible = set()
    lobby.authority.sees = lambda viewer, subject: subject.name in visible
    ann, bob = lobby.join(RIFLE, name="Ann"), lobby.join()
    shots, rifle = heard(bob.weapons.on_shot), ann.me.character.active
    ann.me.fire()
    lobby.settle()
    assert not shots and b"Ann" not in b"".join(bob.received) and not bob.weapons.actors
    for change, known in ((visible.add, True), (visible.remove, False)):
        change("Ann")
        lobby.settle()
        assert (rifle.guid in bob.weapons.actors) == known
        lobby.assert_in_step()


def test_movement_is_smooth_under_jitter(catalog):
    lobby = Lobby(catalog, delay=(2, 3))
    ann, bob = lobby.join(), lobby.join()
    seen = []
    for tick in range(150):
        ann.me.share(pose=(tick * TICK, 0))
        lobby.tick()
        seen.append(bob.weapons.characters[ann.me.id].smoothed("pose"))
    speeds = [(b[0] - a[0]) / TICK for a, b in itertools.pairwise(seen[30:])]
    assert min(speeds) > 0.6 and max(speeds) < 1.4


@pytest.mark.parametrize("stalled", ["client", "server"])
def test_clocks_agree_again_after_a_stall(lobby, stalled):
    ann = lobby.join(RIFLE)
    (lobby if stalled == "client" else ann).weapons.update(30)
    ann.me.aim()
    lobby.settle()
    refused = heard(ann.me.on_refused)
    ann.me.set_fire_mode("Auto"), ann.me.pull_trigger()
    lobby.tick(100)
    assert not refused and ann.me.character.active.gameplay.magazine == 0


def test_the_handshake_names_what_differs(tmp_path, pack, monkeypatch):
    def extra(name):
        (tmp_path / name).mkdir()
        (tmp_path / name / f"{name}.toml").write_text('kind = "part"')
        return tmp_path / name

    mod, cheat, edited = extra("mod"), extra("cheat"), write_weapon_pack(tmp_path / "edited/armory")
    (edited / "Dot.toml").write_text(RULES["Dot"].replace("0.25", "0"))
    lobby = Lobby(Catalog.load(pack, mod), password="sésame")

    def answer(*packs, password="sésame", **options):
        return lobby.join(catalog=Catalog.load(*packs), password=password, **options).replica.closed

    assert answer(write_weapon_pack(tmp_path / "renamed", meshes=True), mod) is None
    assert answer(edited, mod) == 'Your pack "armory" has other rules than the server\'s.'
    assert answer(pack, cheat) == 'You lack the server\'s pack "mod". The server lacks your pack "cheat".'
    assert answer(mod, pack) == "Load the packs in the server's order: armory, mod."
    assert answer(pack, password="sesame") == "The password is wrong."
    assert answer(pack, password=None) == "This server needs a password."
    for name in ("", "x" * 65, "\x01red\x01"):
        assert answer(pack, mod, name=name) == "A name has from 1 to 64 characters, and no control characters."
    monkeypatch.setattr(messages, "VERSION", 1)
    assert answer(pack, mod) == "The server speaks protocol 4 and you speak 1. Use the same release."
    assert len(lobby.weapons.players) == 1


def test_after_a_hot_reload_a_client_follows_or_is_dropped(lobby, pack):
    ann, bob = (lobby.join(RIFLE, catalog=Catalog.load(pack)) for _ in range(2))
    (pack / "Acog.toml").write_text(RULES["Scope"].replace("0.5", "2"))  # renumbers every name
    lobby.catalog.reload()
    lobby.tick(30)
    ann.weapons.catalog.reload()
    ann.me.set_part("optic", "Acog", weapon=ann.me.character.active)
    lobby.join(LIT)
    lobby.tick(610)
    assert ann.me.character.active.stats["weight"] == 5 and ann.replica.closed is None
    assert bob.replica.closed == 'Your pack "armory" has other rules than the server\'s.'
    lobby.assert_in_step()


@pytest.mark.parametrize("seed", range(3))
def test_random_requests_joins_and_drops_end_with_every_client_equal_to_the_server(catalog, seed):
    chance, lobby = random.Random(seed), Lobby(catalog, delay=(0, 8), seed=seed)
    weapons, results = lobby.weapons, []
    weapons.veto = lambda player, request: "Unlucky." if chance.random() < 0.05 else None
    weapons.max_actors = 5
    host = weapons.add_player("Host")
    for round in range(4):
        lobby.authority.sees = (lambda a, b, round=round: (a.id + b.id + round) % 3 > 0) if (round + seed) % 2 else None
        for _ in range(150):
            lobby.remotes = [remote for remote in lobby.remotes if remote.replica.closed is None]
            if len(lobby.remotes) < 6 and chance.random() < 0.2:
                lobby.dial()
            elif lobby.remotes and chance.random() < 0.03:
                chance.choice(lobby.remotes).peer.close()
            for side, player in ((weapons, host), *((each.weapons, each.me) for each in lobby.remotes if each.me)):
                results.append(act_at_random(side, player, chance))
            lobby.tick()
        for player in (host, *(remote.me for remote in lobby.remotes if remote.me)):
            player.release_trigger()
        lobby.tick(90)
        lobby.assert_in_step()
        assert all(remote.replica.closed in (None, "The connection was closed.") for remote in lobby.remotes)
    results = [result for result in results if result]
    assert len(results) > 2000 and all(result.done for result in results)
    assert len({type(result.request) for result in results if result.ok}) >= len(get_args(requests.AnyRequest)) - 5, (
        "nearly every kind"
    )


def test_a_minigun_is_not_held_to_the_request_rate(catalog):
    catalog.add(WeaponMaster(id="Minigun", capabilities=["FireMode.Auto"], stats={"fire_rate": 9000, "capacity": 9000}))
    lobby = Lobby(catalog)
    ann, shots = lobby.join(WeaponBuild("Minigun")), heard(lobby.weapons.on_shot)
    refused, ann.me.ray = heard(ann.me.on_refused), lambda: ((1.5, 2.5, 3.5), (0.0, 1.0, 0.0))
    ann.me.pull_trigger()
    for tick in range(300):
        ann.me.share(pose=(tick, 0, 0))
        lobby.tick()
    assert not refused and len(shots) > 1450


@pytest.mark.parametrize("sees", [None, lambda viewer, subject: subject.id % 5 != 2])
def test_a_crowd_reaches_a_joiner_over_several_ticks_and_is_whole_when_it_has_joined(lobby, sees):
    lobby.authority.sees, chance = sees, random.Random(3)
    crowd = [lobby.weapons.add_player() for _ in range(100)]
    for player in crowd:
        player.give(RIFLE)
    late, known_on_joining, arrivals = lobby.dial(), [], []
    late.replica.on_joined.connect(lambda me: known_on_joining.extend(late.weapons.characters))
    added = heard(late.weapons.on_character_added)
    for _ in range(20):
        for player in chance.sample(crowd, 30):
            act_at_random(lobby.weapons, player, chance)
        lobby.weapons.remove_player(crowd.pop(chance.randrange(len(crowd))))
        lobby.tick()
        arrivals.append(len(added))
        added.clear()
    assert max(arrivals) <= 17
    assert {player.id for player in crowd if not sees or sees(None, player)} <= set(known_on_joining)
    for player in crowd:
        player.release_trigger()
    lobby.tick(90)
    assert late.replica.closed is None
    lobby.assert_in_step()


def test_destroying_a_subsystem_ends_its_side_of_the_game(lobby):
    ann, bob = lobby.join(RIFLE), lobby.join(RIFLE)
    ann.weapons.destroy()
    assert ann.replica.closed == "You left the game."
    lobby.weapons.destroy()
    lobby.settle()
    assert lobby.authority.closed and bob.replica.closed == "The server has shut down."


def test_no_build_is_still_called_usable_once_a_reload_has_broken_it(lobby, pack):
    ann = lobby.join(LIT)
    ann.me.fetch_build(ann.me.character.active.build_id)
    lobby.settle()
    assert ann.me.working_build.usable
    torch = (pack / "Torch.toml").read_text()
    (pack / "Torch.toml").unlink()
    lobby.catalog.reload()
    lobby.settle()
    for side in (ann.weapons, lobby.weapons):
        assert [build.usable for build in (*side.builds.values(), *(a.build for a in side.actors.values()))] == [0, 0]
        assert not side.players[ann.me.id].working_build.validated
    lobby.assert_in_step()
    (pack / "Torch.toml").write_text(torch)
    lobby.catalog.reload()
    lobby.settle()
    assert ann.me.character.active.build.usable
    lobby.assert_in_step()
