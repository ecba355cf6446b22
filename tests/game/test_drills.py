"""The drills, run with no window by one simulated player with each of four builds."""

from statistics import mean

import pytest

from game.rules import loadout
from game.rules.bots import Bot
from game.rules.drills import CLOSE, COURSES, DARK, FAR, PRACTICE, QUIET, STANDS_AGAIN, TIME_LIMIT, Drill
from game.rules.session import Session
from game.rules.shooter import direction_of, heading_of

STEP = 1 / 30
MADE_FOR = {
    CLOSE: ("Viper", {"under": "AngledGrip", "right": "Laser"}),
    FAR: ("Marksman", {}),
    DARK: ("Carbine", {"optic": "Scope4x", "barrel/muzzle": "MuzzleBrake", "handguard/left": "RingMount"}),
    QUIET: ("Carbine", {"optic": "Scope4x", "barrel/muzzle": "Suppressor"}),
}


def start(course, weapon, parts, seed=0):
    session = Session(seed=seed)
    shooter = session.enter("Ann")
    shooter.player.set_outfit(loadout.FIRST_OUTFIT)
    assert shooter.player.give(loadout.weapon_build(weapon, parts, session.catalog)).ok
    shooter.player.toggle("Light", True)
    shooter.enter(course.area)
    session.update(1)
    drill = Drill(course, shooter)
    session.weapons.on_shot.connect(drill.judge)
    session.weapons.on_attack.connect(drill.judge)
    return session, shooter, drill


def score(course, weapon, parts, seed):
    """Runs to the nearest target until one stands, and then stops to shoot."""
    session, shooter, drill = start(course, weapon, parts, seed)
    bot = Bot(shooter, tremor=0.8)
    while not drill.over:
        target = next((each for each in drill.left if each.standing), drill.left[0])
        chest = target.x, target.y, 1.15 * course.size
        if target.standing:
            bot.shoot_at(STEP, chest, 0.25 * course.size)
            shooter.update(STEP)
        else:
            shooter.player.aim(False)
            shooter.turn(shooter.bearing(*chest)[0] / 4, 0)
            shooter.update(STEP, heading_of(target.x - shooter.x, target.y - shooter.y), run=True)
        session.update(STEP)
        drill.update(STEP)
    return drill.score


@pytest.mark.parametrize("course", COURSES, ids=lambda course: course.title)
def test_each_drill_is_won_by_the_build_that_is_made_for_it(course):
    scores = {made_for: mean(score(course, *build, seed) for seed in (1, 2)) for made_for, build in MADE_FOR.items()}
    own = scores.pop(course)
    assert own < 0.9 * min(scores.values())
    assert course.medal(own) == "Gold"


def fire_at(shooter, x, y, z):
    left, up = shooter.bearing(x, y, z)
    assert shooter.player.fire(
        origin=shooter.eye, direction=direction_of(shooter.heading + left, up + shooter.pose.pitch)
    )


def test_misses_and_noise_cost_time_only_where_the_course_says():
    for course, cost in ((CLOSE, 0), (FAR, 1), (QUIET, 0.06 * (158 - 135))):
        _, shooter, drill = start(course, "Carbine", {})
        fire_at(shooter, 0, 20, 30)
        assert (drill.shots, drill.hits, drill.penalty) == (1, 0, pytest.approx(cost))


def test_a_drill_that_is_not_finished_ends_at_its_limit():
    _, _, drill = start(FAR, "Pistol", {})
    for _ in range(100):
        drill.update(1)
    assert (drill.over, drill.clock, len(drill.left)) == (True, TIME_LIMIT, FAR.targets)


def test_a_practice_target_stands_up_again():
    _, shooter, drill = start(PRACTICE, "Pistol", {})
    drill.update(STEP)
    target = drill.left[0]
    fire_at(shooter, target.x, target.y, 1)
    drill.update(STANDS_AGAIN - 0.1)
    assert not target.standing
    drill.update(0.2)
    assert target.standing


def test_a_blade_fells_only_what_is_within_reach_and_makes_no_noise():
    session, shooter, drill = start(QUIET, "Machete", {})
    drill.update(STEP)
    target = drill.left[0]
    for distance, standing in ((3, True), (1.5, False)):
        shooter.enter(QUIET.area, (target.x, target.y - distance))
        shooter.turn(0, -15)
        assert shooter.player.attack().ok
        session.update(1)
        assert target.standing == standing
    assert drill.penalty == 0
