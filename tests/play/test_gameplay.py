"""Triggers, rounds, transitions and shared values."""

import asyncio
import itertools
import random

import numpy as np
import pytest

from attachment_runtime.weapons.play.registry import simulation_of
from tests.support.multiplayer import LIT, PISTOL, RIFLE, heard, play


@pytest.mark.parametrize("fps", [2, 7, 30, 144, 1000])
def test_the_rate_of_fire_ignores_the_frame_rate(weapons, me, rifle, fps):
    shots, start = heard(weapons.on_shot), weapons.time
    me.set_fire_mode("auto")
    me.pull_trigger()
    play(weapons, 2, 1 / fps)
    assert [shot.time - start for shot in shots] == pytest.approx([n * 60 / 700 for n in range(24)])


@pytest.mark.parametrize("fps", [2, 60])
def test_a_held_trigger_fires_on_when_the_reload_ends(weapons, me, rifle, fps):
    me.set_fire_mode("Auto")
    me.fire()
    shots, start = heard(weapons.on_shot), weapons.time
    me.reload()
    me.pull_trigger()
    play(weapons, 1.5, 1 / fps)
    assert [shot.time - start for shot in shots] == pytest.approx([1 + n * 60 / 700 for n in range(1, 6)])


@pytest.mark.parametrize(("mode", "tapped", "held"), [("Semi", 1, 1), ("Burst", 3, 3), ("Auto", 1, 12)])
def test_fire_modes(weapons, me, rifle, mode, tapped, held):
    me.set_fire_mode(mode)
    me.pull_trigger()
    me.release_trigger()
    play(weapons, 1)
    assert 30 - rifle.gameplay.magazine == tapped
    for _ in range(30):
        me.pull_trigger()  # as a game that polls the mouse does
        weapons.update(1 / 30)
    assert 30 - rifle.gameplay.magazine == tapped + held


def test_modes_cycle_and_come_from_capabilities(me, rifle):
    modes = [me.set_fire_mode().ok and rifle.gameplay.fire_mode for _ in range(3)]
    assert modes == ["Burst", "Auto", "Semi"]
    pistol = me.give(PISTOL).value
    assert me.set_fire_mode("Auto", pistol).reason == 'This weapon has no "Auto". It has: Semi.'


def test_firing_dry_and_reloading(weapons, me, rifle):
    gameplay, empty = rifle.gameplay, heard(rifle.gameplay.on_empty)
    assert me.reload().code == "full"
    gameplay.set_ammo(magazine=2, reserve=5)
    me.set_fire_mode("Auto")
    me.pull_trigger()
    assert me.fire().code == "not_ready"
    play(weapons, 1)
    assert len(empty) == 1 and me.fire().code == "empty"
    me.reload()
    play(weapons, 0.5)
    assert gameplay.reload_progress == pytest.approx(0.5) and me.fire().code == "reloading"
    play(weapons, 0.5)
    assert (gameplay.magazine, gameplay.reserve, gameplay.reloading) == (5, 0, False)
    assert me.reload().code == "no_reserve"


def test_no_sequence_of_swaps_and_interruptions_makes_or_loses_rounds(weapons, me, rifle):
    pistol, shots, chance = me.give(PISTOL).value, heard(rifle.gameplay.on_shot), random.Random(1)
    actions = [
        lambda: me.set_part("magazine", chance.choice(["Box", "Stubby"]), weapon=rifle),
        lambda: me.switch(chance.choice([rifle, rifle, pistol, None])),
        me.reload,
        me.pull_trigger,
        me.release_trigger,
        me.set_fire_mode,
    ]
    for _ in range(600):
        chance.choice(actions)()
        weapons.update(chance.random() / 3)
        assert rifle.gameplay.magazine + rifle.gameplay.reserve + len(shots) == 90
        assert rifle.gameplay.magazine <= rifle.gameplay.capacity
    assert len(shots) > 30


def test_a_shot_carries_the_games_ray(weapons, me, rifle):
    shots = heard(weapons.on_shot)
    me.ray = lambda: (np.float32([1, 2, 3]), [0, 1, 0])
    me.pull_trigger()
    assert [(s.weapon, s.character, s.origin, s.direction) for s in shots] == [
        (rifle, me.character, (1, 2, 3), (0, 1, 0))
    ]


def test_gameplay_speaks_to_parts_in_attachment_events(weapons, me, rifle):
    me.rebuild(rifle, LIT.with_part("optic", "Scope"))
    events = heard(rifle.gameplay.on_event)
    for action in (lambda: me.toggle("light"), me.aim, me.set_zoom_level, me.fire, me.reload, lambda: me.switch(None)):
        assert action().ok
    assert [(event.tag, event.value("Value.Active", -1), event.value("Value.Level")) for event in events] == [
        ("Event.Toggle.Light", 1, 0),
        ("Event.Aim", 1, 0),
        ("Event.Aim", 1, 1),
        ("Event.Fire", -1, 0),
        ("Event.Reload", -1, 0),
        ("Event.Aim", 0, 1),
        ("Event.ReloadCancelled", -1, 0),
    ]
    assert me.toggle("Laser", weapon=rifle).code == me.set_zoom_level(2, rifle).code == "no_capability"


def test_a_switch_holsters_then_draws(weapons, me, rifle):
    pistol, character = me.give(PISTOL).value, me.character
    phases = []
    character.on_transition.connect(lambda phase: phases.append((phase, character.in_hand)))
    me.switch(pistol)
    assert character.active is pistol and me.fire(rifle).code == "not_active"
    play(weapons, 0.29, 0.01)
    assert me.fire().code == "not_ready"
    play(weapons, 0.02, 0.01)
    assert phases == [("holstering", rifle), ("drawing", pistol), ("ready", pistol)] and me.fire().ok


def test_transitions_can_be_interrupted_at_any_moment(weapons, me, rifle):
    pistol, character, chance = me.give(PISTOL).value, me.character, random.Random(2)
    for _ in range(2000):
        before = character.raised
        if chance.random() < 0.08:
            me.switch(chance.choice([rifle, pistol, None]))
        weapons.update(0.0101)
        assert abs(character.raised - before) <= 0.102, "the hands jumped"
        if character.active:
            assert (character.phase == "ready") == (weapons.time >= me._controller.private.action("main_hand").ends)
    me.switch(rifle)
    play(weapons, 0.5)
    me.switch(pistol)
    me.unequip(rifle)
    assert (character.phase, character.in_hand) == ("drawing", pistol)


def test_idle_weapons_take_no_time(weapons, me, rifle):
    me.fire(), me.reload(), me.share(pose=(1, 2)), me.switch(me.give(RIFLE).value)
    play(weapons, 2)
    assert not simulation_of(weapons)._ticking


def test_shared_values_are_sent_twenty_times_a_second_and_played_back_smoothly(weapons, me):
    sent, seen = heard(me.character.on_shared), []
    for frame in range(240):
        me.share(pose=(frame / 120, 0), team="red")
        weapons.update(1 / 120)
        seen.append(me.character.smoothed("pose")[0])
    assert len(sent) == pytest.approx(41, abs=1) and me.character.shared["team"] == "red"
    assert [b - a for a, b in itertools.pairwise(seen[40:])] == pytest.approx([1 / 120] * 199, rel=0.02)
    me.share(pose=None)
    play(weapons, 0.2)
    assert me.character.shared == {"team": "red"} and me.character.smoothed("pose") is None
    for wrong in ((float("nan"),), "\x01red\x01", "x" * 257, (0,) * 17, {"a": 1}):
        with pytest.raises(ValueError, match="Bad argument in Share"):
            me.share(value=wrong)


def test_a_result_can_be_awaited(me):
    async def task():
        return await me.give(RIFLE)

    assert asyncio.run(task()).ok


@pytest.mark.parametrize(
    "change", [lambda me, rifle: me.set_fire_mode("Semi"), lambda me, rifle: me.rebuild(rifle, PISTOL)]
)
def test_automatic_fire_ends_when_the_weapon_stops_being_automatic(weapons, me, rifle, change):
    me.set_fire_mode("Auto"), me.pull_trigger()
    assert change(me, rifle).ok
    shots = heard(weapons.on_shot)
    play(weapons, 0.5)
    assert not shots


def test_a_trigger_pulled_in_the_holster_does_not_stick(weapons, me, rifle):
    pistol, shots = me.give(PISTOL).value, heard(weapons.on_shot)
    pistol.gameplay.pull_trigger()
    me.switch(pistol)
    play(weapons, 1)
    assert not shots
    me.pull_trigger()
    assert len(shots) == 1


def first_shot_after(weapons, me, *actions):
    """The seconds from some requests to the first shot that they allow."""
    shots, start = heard(weapons.on_shot), weapons.time
    assert all(action().ok for action in actions)
    me.pull_trigger()
    play(weapons, 3)
    return pytest.approx(shots[0].time - start)


def test_letting_go_of_a_weapon_saves_holstering_only_if_it_stays_on_the_ground(weapons, me, rifle):
    pistol = me.give(PISTOL).value
    assert first_shot_after(weapons, me, lambda: me.drop(rifle), lambda: me.switch(pistol)) == 0.1
    me.pick_up(rifle)
    actions = lambda: me.drop(pistol), lambda: me.switch(rifle), lambda: me.pick_up(pistol)
    assert first_shot_after(weapons, me, *actions) == 0.1 + 0.2


def test_equipping_another_loaded_build_in_hand_takes_as_long_as_a_switch(weapons, me, rifle):
    pistol = me.give(PISTOL).value
    spare = pistol.build_id
    me.unequip(pistol)
    assert first_shot_after(weapons, me, lambda: me.equip(rifle, spare)) == 0.2 + 0.1


def test_quick_parts_lent_for_the_start_of_a_draw_or_a_reload_save_no_time(weapons, me, rifle):
    me.rebuild(rifle, PISTOL), me.switch(None)
    play(weapons, 1)
    assert first_shot_after(weapons, me, lambda: me.switch(rifle), lambda: me.rebuild(rifle, RIFLE)) == 0.2
    me.release_trigger()
    assert first_shot_after(weapons, me, me.reload, lambda: me.rebuild(rifle, PISTOL)) == 2


def test_a_build_with_no_rounds_of_its_own_takes_over_those_on_the_actor_and_gives_them_back(me, rifle):
    first = rifle.build_id
    me.fire(), me.create_build("Pistol"), me.validate_build(), me.equip(rifle)
    assert (rifle.gameplay.magazine, rifle.gameplay.reserve) == (7, 82)
    assert me.equip(rifle, first).ok and (rifle.gameplay.magazine, rifle.gameplay.reserve) == (7, 82)
    pistol = me.equip(me.acquire().value).value
    assert (pistol.gameplay.magazine, pistol.gameplay.reserve) == (7, 28)


def test_each_signal_tells_of_its_own_change(weapons, me, rifle):
    character, told = me.character, []
    for owner, names in ((character, "weapons_changed outfit_changed"), (rifle, "build_changed moved")):
        for name in names.split():
            getattr(owner, f"on_{name}").connect(lambda *_, name=name: told.append(name))
    outfit, changes = heard(character.on_outfit_changed), heard(character.on_changed)
    me.aim(), me.fire(), me.set_fire_mode()
    assert not told and changes == [()]
    me.wear("Garment.Head", "Cap"), me.wear("Garment.Head", None), me.set_part("optic", "Dot", weapon=rifle)
    me.drop(rifle)
    assert told == ["outfit_changed", "outfit_changed", "build_changed", "moved", "weapons_changed"]
    assert outfit == [("Garment.Head", "Cap"), ("Garment.Head", None)]
