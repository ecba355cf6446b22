"""Moving, changing gear and keeping it: the parts of the demo that need no window."""

from contextlib import closing

import numpy as np
import pytest

from game.rules import loadout
from game.rules.field import ARENA, FIELD, PAD
from game.rules.saves import Saves
from game.rules.session import Session
from game.rules.shooter import RUN_SPEED, SLOWING, Pose


@pytest.fixture
def session():
    with closing(Session(seed=1)) as session:
        yield session


@pytest.fixture
def shooter(session):
    shooter = session.enter("Ann")
    loadout.arm(shooter.player, session.catalog)
    return shooter


def next_run(folder):
    session, saves = Session(), Saves(folder)
    player = session.enter("Ann").player
    saves.equip(player, session.catalog)
    return player, saves


@pytest.mark.parametrize("slots", [loadout.OPTIC, loadout.MUZZLE, loadout.GADGET])
def test_a_key_steps_through_parts_that_fit_and_comes_back(session, shooter, slots):
    assert len(shooter.character.weapons) == len(loadout.FIRST_WEAPONS)
    for weapon in (loadout.carried(shooter.character, kind) for kind in loadout.GUNS):
        path = loadout.slot_path(weapon.build, session.catalog, slots)
        seen = []
        while (part := weapon.build.part_at(path)) not in seen:
            seen.append(part)
            assert shooter.player.set_part(path, loadout.next_part(weapon.build, session.catalog, path), weapon).ok
        assert part == seen[0]
        assert len(seen) >= 2, weapon.definition.id


def test_the_range_never_runs_out_of_ammunition(session, shooter):
    gameplay = shooter.character.active.gameplay
    gameplay.set_ammo(reserve=0)
    session.update(0.01)
    assert gameplay.reserve >= gameplay.capacity


def test_shots_scatter_within_the_spread_and_less_when_aimed(session, shooter):
    def widest():
        rays = np.array([shooter.player.ray()[1] for _ in range(200)])
        angle = np.degrees(np.arccos(rays[:, 1].min())) * 2
        assert 0.9 * shooter.spread < angle < 1.01 * shooter.spread
        return angle

    from_the_hip = widest()
    shooter.player.aim(), session.update(1), shooter.update(1)
    assert widest() < from_the_hip / 3


def test_others_move_evenly_in_every_frame_though_poses_come_twenty_times_a_second(session, shooter):
    seen = []
    for _ in range(120):
        shooter.update(1 / 75, 90, run=True)
        session.update(1 / 75)
        seen.append(Pose.seen(shooter.character).x)
    assert np.diff(seen[60:]) * -75 == pytest.approx(RUN_SPEED * (1 - SLOWING * shooter.load), rel=0.05)


def test_running_stops_at_an_edge_and_at_a_wall(shooter):
    for area, start, course, end in ((PAD, (0, -5), -45, (PAD.x[1], PAD.y[1])), (ARENA, (0, 16), 0, (0, 18.65))):
        shooter.enter(area, start)
        for _ in range(600):
            shooter.update(1 / 100, course, run=True)
        assert (shooter.x, shooter.y) == pytest.approx(end, abs=0.06)


@pytest.mark.parametrize("pose", ["north", 3, (1.0,), (1e12, -1e12, 1e12, 1e12)])
def test_whatever_another_program_shares_as_a_pose_stays_on_the_range(session, shooter, pose):
    shooter.player.share(pose=pose)
    for _ in range(10):
        session.update(0.1)
    seen = Pose.seen(shooter.character)
    assert PAD.x[0] <= seen.x <= PAD.x[1]
    assert PAD.y[0] <= seen.y <= FIELD.y[1]
    assert abs(seen.pitch) <= 60


def test_the_loadout_and_the_best_times_are_there_in_the_next_run(tmp_path):
    player, saves = next_run(folder := tmp_path / "new folder")
    saves.keep_loadout(player)
    assert not folder.exists()  # nothing has changed
    assert player.set_part("optic", "Scope4x", weapon=player.character.active).ok
    assert player.wear("Garment.Back", "Cape").ok
    assert player.set_morph("", "Girth", 0.5).ok
    saves.keep_loadout(player)
    assert [saves.keep_time("Far", seconds) for seconds in (9, 10, 8)] == [True, False, True]

    player, saves = next_run(folder)
    assert [weapon.build.weapon for weapon in player.character.weapons] == list(loadout.FIRST_WEAPONS)
    assert player.character.active.build.part_at("optic") == "Scope4x"
    assert player.character.outfit["Garment.Back"] == "Cape"
    assert player.character.outfit_build.look_at("").morphs == {"Girth": 0.5}
    assert (saves.best, saves.problems) == ({"Far": 8}, [])


@pytest.mark.parametrize("name", ["loadout", "best-times"])
@pytest.mark.parametrize("content", [b"", b"\xff\x00", b'{"format": "one"}'])
def test_a_damaged_save_is_set_aside_and_named(tmp_path, name, content):
    (tmp_path / f"{name}.json").write_bytes(content)
    player, saves = next_run(tmp_path)
    assert len(player.character.weapons) == len(loadout.FIRST_WEAPONS)
    assert player.character.outfit["Garment.Head"] == "Helmet"
    (problem,) = saves.problems
    assert f"{name}.json" in problem
    assert (tmp_path / f"{name}.damaged").read_bytes() == content
    (tmp_path / f"{name}.json").write_bytes(b"again")
    next_run(tmp_path)
    assert [(tmp_path / f"{name}.damaged{n}").read_bytes() for n in ("", 1)] == [content, b"again"]


def test_a_folder_that_cannot_be_written_is_no_reason_to_stop(tmp_path):
    (tmp_path / "file").touch()
    _, saves = next_run(tmp_path / "file" / "saves")
    assert saves.keep_time("Far", 9)
    assert "Could not save" in saves.problems[0]
