"""A character's outfit in play: its rules, its stats, and what a change costs an observer."""

import pytest

from attachment_runtime import Catalog, Outfit, WeaponSubsystem
from attachment_runtime.weapons import WeaponBuild
from tests.support.multiplayer import RIFLE, Lobby, heard

HUMAN = """kind = "body"
stats = { armor = 1 }
slots = [
  { name = "torso", accepts = ["Garment.Torso"] },
  { name = "legs", accepts = ["Garment.Legs"] },
  { name = "shield", accepts = ["Garment.Shield"] },
]"""
GEAR = {
    "Robe.toml": """tags = ["Garment.Torso"]
blocks_slots = ["legs"]
blocks = ["Garment.Legs"]
slots = [{ name = "clasp", accepts = ["Gem"] }]
modifiers = [{ stat = "armor", add = 4 }]""",
    "Ruby.toml": 'tags = ["Gem"]\nfragments = [{ type = "stat", stat = "armor", add = 2 }]',
    "Trousers.toml": 'tags = ["Garment.Legs"]',
    "Buckler.toml": 'tags = ["Garment.Shield"]',
    "Claymore.toml": 'kind = "weapon"\nblocks_slots = ["shield"]\nblocks = ["Garment.Shield"]',
    "pack.toml": "[stats.armor]",
}
CLAYMORE = WeaponBuild("Claymore")


@pytest.fixture
def dressed(write_pack):
    return Lobby(Catalog.load(write_pack({**GEAR, "Human.toml": HUMAN})), delay=(0, 0))


@pytest.mark.parametrize(("has_body", "armor"), [(True, 7), (False, 6)])
def test_an_outfit_keeps_its_rules_and_has_stats_on_every_machine(write_pack, has_body, armor):
    lobby = Lobby(Catalog.load(write_pack({**GEAR, "Human.toml": HUMAN} if has_body else GEAR)))
    me, bob = lobby.join().me, lobby.join()
    results = [me.wear("Garment.Torso", "Robe"), me.wear("Garment.Torso/clasp", "Ruby")]
    results += me.wear("Garment.Legs", "Trousers"), me.wear("Garment", "Trousers")
    lobby.settle()
    assert [result.code for result in results] == ["", "", "invalid_build", "invalid_build"]
    for side in (lobby, bob):
        character = side.weapons.characters[me.id]
        assert (character.stats["armor"], character.outfit["Garment.Torso"]) == (armor, "Robe")
    me.wear("garment.torso", None)
    lobby.settle()
    assert not me.character.outfit
    lobby.assert_in_step()


def test_what_is_in_hand_counts_against_the_outfit(dressed):
    me = dressed.weapons.add_player()
    assert me.wear("shield", "Buckler").ok
    sword = me.give(CLAYMORE).value
    assert me.character.active is None and "blocks the shield slot" in me.switch(sword).reason
    assert me.wear("shield", None).ok and me.switch(sword).ok and me.wear("shield", "Buckler").code == "invalid_build"


@pytest.mark.parametrize("order", [1, -1])
def test_a_wide_tag_strips_only_the_garments_own_place(catalog, order):
    me = WeaponSubsystem(catalog).add_player()
    for slot, garment in [("Garment.Body", "Coat"), ("Garment.Head", "Cap"), ("Garment", "Helmet")][::order]:
        assert me.wear(slot, garment).ok
    assert me.character.outfit == {"Garment.Body": "Coat", "Garment.Head": "Helmet" if order == 1 else "Cap"}


def test_a_dye_or_a_garment_costs_an_observer_at_most_48_bytes(dressed):
    me, bob = dressed.join().me, dressed.join()
    seen = bob.weapons.characters[me.id]
    changes = heard(seen.on_outfit_build_changed)
    for change in (
        lambda: me.wear("torso", "Robe"),
        lambda: me.set_color("torso", "MI_Peasant_Cloth_A", (0.123456, 0.5, 8)),
        lambda: me.set_color("torso", "MI_Peasant_Cloth_A", (0.1, 0.2, 0.3, 0.4)),
        lambda: me.set_morph("", "Heavy", 0.654321),
        lambda: me.wear("torso/clasp", "Ruby"),
        lambda: me.set_color("torso", "MI_Peasant_Cloth_A", None),
        lambda: me.wear("torso", None),
    ):
        bob.received.clear()
        result = change()
        dressed.settle()
        assert result.ok and 0 < sum(map(len, bob.received)) <= 48 and changes.pop() == me.character.outfit_build
    assert not changes


def test_a_dragged_dye_is_merged_and_a_late_joiner_sees_looks_and_data(lobby):
    ann = lobby.join(RIFLE)
    rifle, asked = ann.me.character.active, []
    lobby.weapons.veto = lambda player, request: asked.append(request)
    for frame in range(301):
        ann.me.set_color("", "Metal", (frame / 300, 0, 0), weapon=rifle)
        lobby.tick(dt=1 / 300)
    lobby.weapons.players[ann.me.id].set_data("", {"level": [1, 2]})
    bob = lobby.join()
    assert len(asked) < 25 and bob.weapons.actors[rifle.guid].build.looks[""].colors == {"Metal": (1, 0, 0)}
    assert bob.weapons.characters[ann.me.id].outfit_build.data == {"": {"level": [1, 2]}}


def test_a_whole_outfit_is_paid_for_and_only_the_server_picks_the_body(write_pack):
    lobby = Lobby(Catalog.load(write_pack({**GEAR, "Human.toml": HUMAN, "Ogre.toml": HUMAN})), free=False)
    me = lobby.join().me
    player, robed = lobby.weapons.players[me.id], Outfit("Human", {"torso": "Robe", "torso/clasp": "Ruby"})
    player.inventory.add("Robe")
    results = [me.set_outfit(robed), me.set_outfit(Outfit("Ogre")), me.set_outfit(robed.without_part("torso/clasp"))]
    lobby.settle()
    assert [result.code for result in results] == ["not_allowed", "not_allowed", ""]
    assert player.set_outfit(Outfit("Ogre")).ok and player.inventory == {"Robe": 1}


def body_in(**defaults):
    slots = (f'{{ name = "{slot}", accepts = ["Garment"], default = "{name}" }}' for slot, name in defaults.items())
    return f'kind = "body"\nslots = [{", ".join(slots)}]'


@pytest.fixture
def classes(write_pack):
    garments = {f"{name}.toml": 'tags = ["Garment"]' for name in ("Hood", "Tunic", "Helm", "Mail", "Crown")}
    bodies = {"Archer.toml": body_in(hat="Hood", torso="Tunic"), "Knight.toml": body_in(hat="Helm", torso="Mail")}
    return Lobby(Catalog.load(write_pack(garments | bodies)), free=False)


ARCHER = Outfit("Archer", {"hat": "Hood", "torso": "Tunic"})
KNIGHT = Outfit("Knight", {"hat": "Helm", "torso": "Mail"})


@pytest.mark.parametrize("first", [KNIGHT, Outfit("Knight"), Outfit("Archer", {"hat": "Crown"})])
def test_a_player_who_is_dressed_on_joining_has_an_empty_bag(classes, first):
    me = classes.join().me
    player = classes.weapons.players[me.id]
    for outfit in (first, *((ARCHER, KNIGHT) if first.root == "Knight" else (KNIGHT, ARCHER)) * 2):
        assert player.set_outfit(outfit).ok
        classes.settle()
        assert me.character.outfit_build == outfit and not player.inventory and not me.inventory


def test_changing_bodies_makes_and_loses_nothing_that_a_player_owns(classes):
    me = classes.join().me
    player = classes.weapons.players[me.id]
    player.inventory.add("Helm")
    classes.settle()
    me.wear("hat", "Helm")  # and so the hood is theirs too
    classes.settle()
    for _ in range(3):
        assert player.set_outfit(KNIGHT).ok and player.inventory == {"Hood": 1}
        assert player.set_outfit(ARCHER).ok and player.inventory == {"Helm": 1}
    assert player.set_outfit(Outfit("Knight")).ok and player.inventory == {"Helm": 1, "Hood": 1}
    classes.settle()
    classes.assert_in_step()


def test_a_loadout_remembers_which_garments_came_with_the_body(classes):
    first, second, third = (classes.weapons.add_player(local=False) for _ in range(3))
    first.inventory.add("Crown")
    assert first.set_outfit(KNIGHT.with_part("hat", "Crown")).ok
    second.restore_loadout(saved := first.loadout())
    assert second.set_outfit(ARCHER).ok and second.inventory == {"Crown": 1}
    del saved["issued"]  # as earlier releases wrote it
    third.restore_loadout(saved)
    assert third.set_outfit(ARCHER).ok and third.inventory == {"Crown": 1, "Mail": 1}
