"""What a remote player may gain, where it goes, and that nothing is made or lost on the way."""

import json
import random
from collections import Counter

import pytest

from attachment_runtime import AttachmentError, Catalog, WeaponSubsystem
from attachment_runtime.weapons import Item, Loot, WeaponBuild, candidates
from attachment_runtime.weapons.play import requests
from attachment_runtime.weapons.play.values import build_data_of
from tests.support.multiplayer import LIT, PISTOL, RIFLE, Lobby, act_at_random, heard

WORN_RAIL = Item("Rail", {"light": "Torch"}, data={"light": {"charge": 3}}).with_color("", "Metal", (1, 0, 0))


@pytest.fixture
def lobby(catalog):
    return Lobby(catalog, delay=(1, 1), free=False)


def join(lobby, *things, **options):
    """The client's player and the server's, who has been given the builds and has the rest in the inventory."""
    me = lobby.join(**options).me
    player = lobby.weapons.players[me.id]
    for thing in things:
        assert (player.give if isinstance(thing, WeaponBuild) else player.inventory.add)(thing).ok
    lobby.settle()
    return me, player


def codes(lobby, *results):
    lobby.settle()
    lobby.assert_in_step()
    return [result.code for result in results]


def test_by_default_a_client_gains_nothing_that_it_was_not_given(lobby):
    me, _ = join(lobby, RIFLE)
    rifle, scoped = me.character.active, RIFLE.with_part("optic", "Scope")
    me.import_build(RIFLE.with_guid())
    tries = me.give(PISTOL), me.validate_build(), me.set_part("optic", "Dot", weapon=rifle), me.rebuild(rifle, scoped)
    tries += me.rebuild(rifle, PISTOL), me.wear("Garment.Head", "Cap"), me.set_data("", {"gold": 9}, weapon=rifle)
    assert rifle.build == RIFLE, "the client knows better than to show it"
    assert set(codes(lobby, *tries)) == {"not_allowed"}
    lobby.weapons.may_use = lambda player, definition: True
    assert codes(lobby, me.give(PISTOL), me.rebuild(rifle, scoped)) == ["", ""] and not me.inventory


def test_one_scope_cannot_be_on_two_rifles(lobby):
    me, _ = join(lobby, RIFLE, RIFLE, "Scope")
    (first, second), changes = me.character.weapons, heard(me.inventory.on_changed)
    offered = candidates(first.build, "optic", lobby.catalog, inventory=me.inventory)
    assert [each.part.id for each in offered if each.fits] == ["Scope"]
    fits = [me.set_part("optic", "scope", weapon=rifle) for rifle in (first, second)]
    assert codes(lobby, *fits) == ["", "not_allowed"] and me.inventory["Scope"] == 0 and len(changes) == 1
    moves = me.set_part("optic", None, weapon=first), me.set_part("optic", "Scope", weapon=second)
    assert codes(lobby, *moves) == ["", ""]


def test_an_item_keeps_its_parts_looks_and_data_wherever_it_goes(lobby):
    (me, _), (other, _) = join(lobby, RIFLE, "Rail", WORN_RAIL), join(lobby)
    rifle = me.character.active
    me.set_part("left", WORN_RAIL, weapon=rifle)
    lobby.settle()
    assert rifle.build.data == {"left/light": {"charge": 3}} and rifle.build.looks["left"] == WORN_RAIL.looks[""]
    moved = RIFLE.with_part("right", "Rail").with_part("right/light", "Torch")
    assert codes(lobby, me.rebuild(rifle, moved), me.set_part("right", None, weapon=rifle)) == ["", ""]
    assert me.inventory.stacks == {Item("Rail"): 1, WORN_RAIL: 1} and me.inventory == {"Rail": 2, "Torch": 1}
    assert codes(lobby, dropped := me.drop(WORN_RAIL, (1, 2, 3))) == [""] and dropped.value.place[0] == (1, 2, 3)
    assert codes(lobby, other.pick_up(dropped.value), me.pick_up(dropped.value)) == ["not_found", ""]
    assert me.inventory.stacks[WORN_RAIL] == 1 and not other.inventory


def test_a_client_cannot_write_data_even_by_a_forged_request(lobby):
    me, player = join(lobby, RIFLE.with_data("", {"wear": 9}))
    rifle = me.character.active
    forged = build_data_of(RIFLE.with_data("", {"wear": 0}).with_data("magazine", {"gold": 1}))
    assert codes(lobby, me._controller.ask(requests.Rebuild(rifle.guid, forged))) == [""]
    assert rifle.build.data == {"": {"wear": 9}}
    me.fetch_build(rifle.build_id), lobby.settle()
    player.set_data("", {"wear": 10}, weapon=player.character.active)
    assert codes(lobby, me.validate_build()) == [""] and rifle.build.data == {"": {"wear": 10}}


def test_a_weapon_from_the_inventory_is_empty_and_loads_from_it(lobby):
    me, player = join(lobby, "Rifle")
    player.inventory.add("Ammo.Rifle", 40)
    lobby.settle()
    rifle = me.give(me.inventory.find("Rifle")).value
    assert (rifle.gameplay.magazine, rifle.gameplay.reserve, rifle.gameplay.ammo) == (0, 40, "Ammo.Rifle")
    me.reload()
    lobby.tick(60)
    assert codes(lobby, me.fire()) == [""] and me.inventory == {"Ammo.Rifle": 10}
    assert codes(lobby, me.release(rifle)) == [""] and me.inventory == {"Ammo.Rifle": 39, "Rifle": 1, "Box": 1}


def test_a_single_players_inventory_is_used_once_it_is_filled_and_binds_when_told_to(catalog):
    me = WeaponSubsystem(catalog).add_player()
    me.wear("Garment.Head", "Cap"), me.wear("Garment.Head", None)
    assert not me.inventory
    me.inventory.add("Helmet", 2)
    assert me.wear("Garment.Head", "Helmet").ok and me.inventory == {"Helmet": 1}
    me.inventory.enforced = True
    assert me.wear("Garment.Head", "Cap").reason == "You have no Cap."
    assert me.inventory.remove("Helmet", 2).code == "not_found" and me.inventory.remove("helmet").ok
    with pytest.raises(AttachmentError, match='Did you mean "Helmet"'):
        me.inventory.add("Helmt")
    results = [me.inventory.add(Item("Cap", data={"": {"serial": n}})) for n in range(257)]
    assert results[-2].ok and results[-1].code == me.wear("Garment.Head", None).code == "inventory_full"


def test_what_was_dropped_outlasts_its_dropper_until_the_world_is_full(lobby):
    (me, player), (other, _), server = join(lobby, LIT, "Cap"), join(lobby), lobby.weapons
    me.fire(), me.drop("Cap"), me.drop(rifle := me.character.active)
    assert codes(lobby, me.release(rifle)) == ["not_yours"]
    server.remove_player(player)
    server.max_loot = 4
    pistol, rounds = server.spawn("Pistol", (0, 5, 0)), server.spawn("Ammo.Pistol", count=12)
    lobby.settle()
    assert sorted(loot.item.name for loot in lobby.remotes[1].weapons.loot.values()) == ["Ammo.Pistol", "Cap"]
    assert codes(lobby, *map(other.pick_up, (rifle, pistol, rounds))) == ["", "", ""]
    assert [(each.gameplay.magazine, each.gameplay.reserve) for each in other.character.weapons] == [(29, 60), (7, 40)]
    gone, coats = heard(server.on_loot_removed), [server.spawn("Coat") for _ in range(4)]
    server.despawn(coats[0])
    assert [loot.item.name for loot in gone] == ["Cap", "Coat"] and isinstance(coats[0], Loot)


def test_a_loadout_comes_back_whole_even_after_a_time_without_its_pack(lobby, pack, tmp_path):
    me, player = join(lobby, PISTOL, LIT.with_data("left", {"n": 1}), RIFLE, RIFLE, "Helmet", WORN_RAIL, "Torch")
    pistol, lit, spare, dropped = me.character.weapons
    me.fire(), me.wear("Garment.Head", "Helmet"), me.wear("Garment.Head/pin", "Torch"), me.set_morph("", "Heavy", 0.5)
    me.unequip(spare), me.drop(dropped), me.switch(lit), me.switch(pistol, off_hand=True), me.toggle("Light")
    lobby.authority.on_left.connect(lambda player, reason: player.save_loadout(tmp_path / "ann.json"))
    lobby.settle()
    before = player.loadout()
    lobby.remotes[0].peer.close()
    assert json.loads((tmp_path / "ann.json").read_text()) == before == player.loadout()
    assert [weapon["magazine"] for weapon in before["weapons"]] == [6, 30, 30]
    for name in ("Torch", "Pistol", "Helmet"):
        (pack / f"{name}.toml").unlink()
    poorer = Lobby(Catalog.load(pack), free=False)
    me, player = join(poorer)
    player.restore_loadout(tmp_path / "ann.json")
    assert codes(poorer, me.wear("Garment.Body", None)) == [""] and not me.character.active.build.usable
    me, player = join(lobby, "Coat")
    player.restore_loadout(poorer.weapons.players[1].loadout())
    assert codes(lobby) == [] and me.character.active.gameplay.toggles == {"Light": True}
    after = me.loadout()
    assert after["weapons"][0].pop("reserve") == 34, "a weapon that was not installed had no magazine"
    before["weapons"][0] = {"build": before["weapons"][0]["build"]}
    assert before.pop("off_hand") == 0 and after == before


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1, "weapons": [{"build"', "not a loadout"),
        ('{"format": 2, "pets": []}', "format 2"),
        ('{"format": 1, "inventory": [{"item": "Ammo.Rifle", "count": 1000000000000000}]}', "<= 999999999999999"),
        (r'{"format": 1, "a\ud800": 1}', "lone surrogate"),
        (r'{"format": 1, "inventory": [{"item": "Cap", "data": {"": {"a": "\udc00"}}}]}', r"surrogate.*inventory\[0\]"),
        ('{"format": 1, "weapons": [{"build": {}, "magazine": 30, "reserve": 999999999999990}]}', "at most.*rounds"),
        ('{"format": 1, "inventory": [{"item": "Cap", "count": -1}]}', r"inventory\[0\].count"),
        ('{"format": 1, "weapons": [{"build": {"weapon": "Rifle"}}, {"build": {}}]}', '"weapon" is missing'),
    ],
)
def test_a_bad_loadout_is_named_and_changes_nothing(lobby, tmp_path, text, cause):
    _, player = join(lobby, RIFLE, "Cap")
    before = player.loadout()
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(AttachmentError, match=f"bad.json.*{cause}"):
        player.restore_loadout(tmp_path / "bad.json")
    assert player.loadout() == before


def tally(loadout):
    """Each instance by its name and serial number, and rounds by their kind. It reads only the saved format."""
    counts = Counter()
    for entry in (*loadout.get("weapons", ()), *loadout.get("inventory", ()), {"build": loadout.get("outfit", {})}):
        build = entry.get("build", entry)
        names = {"": build.get("weapon") or build.get("item"), **build.get("parts", {})}
        for path, name in names.items():
            counts[name, build.get("data", {}).get(path, {}).get("serial")] += entry.get("count", 1) * bool(name)
        counts[f"Ammo.{names['']}", None] += entry.get("magazine", 0) + entry.get("reserve", 0)
    return +counts


@pytest.mark.parametrize("seed", range(5))
def test_no_sequence_of_requests_disconnects_and_restores_makes_or_loses_an_item(catalog, seed):
    chance, lobby = random.Random(seed), Lobby(catalog, delay=(0, 3), seed=seed, free=False)
    server, saves, serials, fired, results = lobby.weapons, {}, iter(range(1000)), Counter(), []

    def welcome(player):
        if player.identity in saves:
            player.restore_loadout(json.loads(saves.pop(player.identity)))
            return
        for build in (LIT, PISTOL):
            player.give(build.replace(data={path: {"serial": next(serials)} for path in ("", *build.parts)}))
        for name in ("Scope", "Dot", "Stubby", "Cap", "Helmet", "Coat", "Torch"):
            player.inventory.add(Item(name, data={"": {"serial": next(serials)}}))
        for name, count in (("Rifle", 1), ("Rail", 2), ("Ammo.Rifle", 50)):
            player.inventory.add(name, count)

    def everything():
        lying = [
            {"build": actor.build.to_dict(), "magazine": actor.gameplay.magazine, "reserve": actor.gameplay.reserve}
            for actor in server.actors.values()
            if actor.place
        ]
        lying += [{**loot.item.to_dict(), "count": loot.count} for loot in server.loot.values()]
        loadouts = [*(player.loadout() for player in server.players.values()), *map(json.loads, saves.values())]
        return sum(map(tally, [*loadouts, {"inventory": lying}]), +fired)

    lobby.authority.on_joined.connect(welcome)
    lobby.authority.on_left.connect(lambda player, why: saves.update({player.identity: json.dumps(player.loadout())}))
    server.on_shot.connect(lambda shot: fired.update([(shot.weapon.gameplay.ammo, None)]))
    for token in "abc":
        lobby.join(token=token)
    start = everything()
    for tick in range(400):
        lobby.remotes = [remote for remote in lobby.remotes if remote.replica.closed is None]
        if chance.random() < 0.04:
            lobby.dial(token=chance.choice("abc"))  # perhaps while that player is still there
        elif lobby.remotes and chance.random() < 0.01:
            chance.choice(lobby.remotes).peer.close()
        results += [act_at_random(each.weapons, each.me, chance) for each in lobby.remotes * 2 if each.me]
        lobby.tick()
        assert tick % 10 or everything() == start
    for remote in lobby.remotes:
        remote.me and remote.me.release_trigger()
    lobby.tick(90)
    lobby.assert_in_step()
    done = {type(result.request).__name__ for result in results if result and result.ok}
    assert everything() == start and done >= {"SetPart", "Wear", "Drop", "DropItem", "PickUp", "Give", "Release"}
