"""Both hands, melee, the kinds of reload and the choice of sight, as the owner and an observer hear of them."""

import pytest

from attachment_runtime import WeaponMaster, WeaponPart
from attachment_runtime.weapons import WeaponBuild
from tests.support.multiplayer import PISTOL, RIFLE, Lobby, heard

SWORD, CLAYMORE, PUMP, BOLT = map(WeaponBuild, ("Sword", "Claymore", "Pump", "Bolt"))


@pytest.fixture
def lobby(catalog):
    slots = [{"name": name, "accepts": ["Part.Optic"]} for name in ("top", "side")]
    catalog.add(
        WeaponMaster(id="Sword", capabilities=["Melee", "OffHand"], stats={"attack_time": 0.8}),
        WeaponMaster(id="Claymore", capabilities=["Melee", "TwoHanded"]),
        WeaponMaster(id="Pump", capabilities=["Reload.Shell"], stats={"capacity": 4, "reload_time": 0.5}),
        WeaponMaster(
            id="Bolt", slots=slots, stats={"capacity": 5, "chamber": 1, "reload_time": 1, "empty_reload_time": 1.5}
        ),
        WeaponPart(id="Canted", tags=["Part.Optic"], capabilities=["Sight"]),
    )
    return Lobby(catalog, delay=(1, 1))


def armed(lobby, build):
    """The owner, and the weapon on the owner's machine, the server and an observer's."""
    ann, bob = lobby.join(build), lobby.join()
    guid = ann.me.character.active.guid
    return ann.me, [side.weapons.actors[guid].gameplay for side in (ann, lobby, bob)]


def told(events):
    values = ([value for name, value in event.values.items() if name != "Value.Time"] for event in events)
    return [(event.tag.removeprefix("Event."), *each) for event, each in zip(events, values, strict=True)]


def test_a_sword_has_no_magazine_and_every_machine_hears_each_attack_once(lobby):
    me, sides = armed(lobby, SWORD)
    events, attacks = [heard(side.on_event) for side in sides], heard(lobby.weapons.on_attack)
    shots = heard(lobby.weapons.on_shot)
    results = [me.fire(), me.reload(), me.attack(origin=(1, 2, 3), direction=(0, 1, 0)), me.attack()]
    lobby.tick(12)
    assert [result.code for result in results] == ["no_capability", "no_capability", "", "not_ready"]
    assert [side.attack_progress for side in sides] == pytest.approx([0.45] * 3, abs=0.15)
    me.pull_trigger()
    lobby.tick(60)
    assert [told(each) for each in events] == [[("Attack", 0.8)] * 2] * 3 and not shots
    assert attacks[1].time - attacks[0].time == pytest.approx(0.8) and attacks[0].origin == (1, 2, 3)
    assert {(side.magazine, side.reserve, side.attack_progress) for side in sides} == {(None, None, None)}


def test_each_hand_holds_something_and_a_two_handed_weapon_takes_both(lobby):
    ann, bob = lobby.join(SWORD, PISTOL, RIFLE, CLAYMORE), lobby.join()
    me, seen = ann.me, bob.weapons.characters[ann.me.id]
    sword, pistol, rifle, claymore = me.character.weapons
    refused = me.switch(rifle, off_hand=True)
    me.switch(pistol, off_hand=True)
    early = me.fire(pistol)
    assert [hand.phase for hand in me.character.hands] == ["ready", "drawing"]
    lobby.settle()
    assert (refused.code, early.code) == ("no_capability", "not_ready")
    assert [(hand.weapon.guid, hand.raised) for hand in seen.hands] == [(sword.guid, 1), (pistol.guid, 1)]
    pistol.gameplay.pull_trigger()
    edit = me.rebuild(pistol, RIFLE)
    lobby.settle()
    assert pistol.gameplay.magazine == 6 and edit.code == "no_capability"
    me.switch(claymore)
    full = me.switch(sword, off_hand=True)
    lobby.tick(30)
    assert full.code == "hands_full" and seen.off_hand is None and seen.hands[1].phase == "empty"
    lobby.assert_in_step()


@pytest.mark.parametrize(("left", "seconds", "loaded"), [(2, 1, 6), (0, 1.5, 5)])
def test_a_round_stays_in_the_chamber_and_a_reload_from_empty_is_slower(lobby, left, seconds, loaded):
    me, sides = armed(lobby, BOLT)
    sides[1].set_ammo(left)
    lobby.settle()
    events = [heard(side.on_event) for side in sides]
    me.reload()
    lobby.tick(round(seconds * 30) - 1)
    assert sides[0].magazine == left
    lobby.settle()
    assert [told(each) for each in events] == [[("Reload", seconds, not left, 0), ("ReloadFinished",)]] * 3
    assert (sides[1].magazine, sides[1].reserve) == (loaded, 20 + left - loaded)


@pytest.mark.parametrize("how", ["cancel", "switch", "drop", "veto"])
def test_a_cancelled_reload_sends_an_event(lobby, how):
    me, sides = armed(lobby, BOLT)
    events = [heard(side.on_event) for side in sides]
    lobby.weapons.veto = lambda player, request: "No." if how == "veto" else None
    me.reload()
    lobby.settle()
    {"cancel": me.cancel_reload, "switch": lambda: me.switch(None), "drop": lambda: me.drop(sides[0].actor)}.get(
        how, lambda: None
    )()
    lobby.tick(60)
    for each in events[: 1 if how == "veto" else 3]:
        assert told(each) == [("Reload", 1, 0, 0), ("ReloadCancelled",)]
    assert sides[1].magazine == 5


def test_shells_go_in_one_at_a_time_until_it_is_full_or_fired(lobby):
    me, sides = armed(lobby, PUMP)
    sides[1].set_ammo(0)
    lobby.settle()
    events = heard(sides[2].on_event)
    me.reload()
    lobby.tick(36)
    me.pull_trigger()
    lobby.settle()
    shell, done = ("Reload", 0.5, 0, 1), ("ReloadFinished",)
    assert told(events) == [("Reload", 0.5, 1, 1), done, shell, done, shell, ("ReloadCancelled",), ("Fire", 0.1, 1)]
    assert (sides[1].magazine, sides[1].reserve) == (1, 14)
    me.reload()
    lobby.tick(90)
    assert (sides[1].magazine, sides[1].reserve, sides[2].reloading) == (4, 11, False)


def test_the_chosen_sight_is_replicated_and_has_its_own_zoom_levels(lobby):
    me, sides = armed(lobby, WeaponBuild("Bolt", {"top": "Scope", "side": "Canted"}))
    assert (sides[2].sights, sides[2].sight, sides[2].zoom_levels) == (("top", "side"), "top", 2)
    me.set_zoom_level(1), me.set_sight()
    lobby.settle()
    assert {(side.sight, side.zoom_level, side.zoom_levels) for side in sides} == {("side", 0, 1)}
    missing = me.set_sight("left")
    me.set_part("side", None, weapon=sides[0].actor)
    lobby.settle()
    assert missing.code == "no_capability" and sides[2].sight == "top"
