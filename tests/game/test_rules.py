"""The parts of the demo that need no window."""

from contextlib import closing

import numpy as np
import pytest

from game.rules import loadout
from game.rules.session import Session
from game.rules.walker import PAD_X, PAD_Y, RUN_SPEED, Walker


@pytest.fixture
def session():
    with closing(Session(print)) as session:
        session.enter("Ann")
        yield session


@pytest.mark.parametrize("slots", [loadout.OPTIC, loadout.MUZZLE, loadout.GADGET])
def test_a_key_steps_through_parts_that_fit_and_comes_back(session, slots):
    assert len(session.me.character.weapons) == len(loadout.FIRST_WEAPONS)
    for weapon in session.me.character.weapons:
        path = loadout.slot_path(weapon.build, session.catalog, slots)
        seen = []
        while (part := weapon.build.part_at(path)) not in seen:
            seen.append(part)
            assert session.me.set_part(path, loadout.next_part(weapon.build, session.catalog, path), weapon=weapon).ok
        assert part == seen[0]
        assert len(seen) >= 2, weapon.definition.id


def test_bots_move_aim_fire_and_change_gear_with_no_refusal(session):
    session.add_bots(1)
    bot, shots, refusals, seen = session.bots[0].player, [], [], []
    session.weapons.on_shot.connect(shots.append)
    bot.on_refused.connect(lambda result: refusals.append(result.reason))
    for _ in range(900):
        session.update(1 / 20)
        character = bot.character
        optics = tuple(weapon.build.part_at("optic") for weapon in character.weapons)
        seen.append(
            (character.shared["pose"][:2], character.aiming, optics, tuple(character.outfit.items()), character.active)
        )
    assert all(len(set(states)) > 1 for states in zip(*seen, strict=True))
    assert shots
    assert refusals == []


def test_the_range_never_runs_out_of_ammunition(session):
    gameplay = session.me.character.active.gameplay
    gameplay.set_ammo(reserve=0)
    session.update(0.01)
    assert gameplay.reserve >= gameplay.capacity


def test_others_move_evenly_in_every_frame_though_poses_come_twenty_times_a_second(session):
    walker, seen = Walker(-9, -5), []
    for _ in range(120):
        walker.step(1 / 75, -90, RUN_SPEED)
        walker.publish(session.me)
        session.update(1 / 75)
        seen.append(Walker.seen(session.me.character).x)
    assert np.diff(seen[60:]) * 75 == pytest.approx(RUN_SPEED, rel=0.05)


def test_running_stops_at_the_edge_of_the_pad():
    walker = Walker(0, -5)
    for _ in range(300):
        walker.step(1 / 30, -45, RUN_SPEED)
    assert (walker.x, walker.y) == (PAD_X[1], PAD_Y[1])
    assert walker.heading == pytest.approx(-45)


@pytest.mark.parametrize("pose", ["north", 3, (1.0,), (1e12, -1e12, 1e12, 1e12)])
def test_whatever_another_program_shares_as_a_pose_stays_on_the_pad(session, pose):
    session.me.share(pose=pose)
    for _ in range(10):
        session.update(0.1)
    seen = Walker.seen(session.me.character)
    assert PAD_X[0] <= seen.x <= PAD_X[1]
    assert PAD_Y[0] <= seen.y <= PAD_Y[1]
    assert abs(seen.pitch) <= 60
