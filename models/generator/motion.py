"""The character's animations. The legs play a gait; the upper body plays a gait too, or one of a hold's clips."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from math import cos, pi, sin

import numpy as np

from .glb import Pose
from .mesh import Array, Vector, matrix
from .rig import HIP_X, HOLSTERS, SIDES, Puppet

PITCH_LIMIT = 60  # An aim clip sweeps from this far down to this far up: a game picks the frame.
Placement = tuple[float, float, float, float, float, float]  # x, y, z, heading, pitch, roll


@dataclass(frozen=True)
class Gait:
    cycle: float  # Metres covered by two steps.
    contact: float  # The share of the cycle that a foot spends on the ground.
    lift: float
    crouch: float
    lean: float
    heading: float = 0  # Of travel.
    hips: float = 0  # Their heading, which follows a sidestep most of the way.


@dataclass(frozen=True)
class Hold:
    """How a kind of weapon is carried. Placements of the left palm are relative to the weapon."""

    support: Placement
    magazine: Placement
    ready: Placement
    aimed: Placement
    twist: float  # Of the chest, while aiming.
    holster: str


GAITS = {
    "walk": Gait(1.3, 0.55, 0.09, 0.045, -3),
    "walk_back": Gait(1.3, 0.55, 0.07, 0.06, 0, heading=180),
    "walk_left": Gait(1.3, 0.55, 0.08, 0.055, 0, heading=90, hips=50),
    "walk_right": Gait(1.3, 0.55, 0.08, 0.055, 0, heading=-90, hips=-65),
    "run": Gait(3.0, 0.27, 0.3, 0.06, -12),
}
HOLDS = {
    "rifle": Hold(
        support=(0, 0.27, 0.045, 35, 0, -115),
        magazine=(-0.005, 0.12, -0.07, -30, 80, 0),
        ready=(0.15, 0.23, 1.19, 32, -17, -8),
        aimed=(0.115, 0.29, 1.43, 0, 0, 0),
        twist=-36,
        holster="holster_back_r",
    ),
    "pistol": Hold(
        support=(-0.012, 0.012, -0.018, -20, 80, 0),
        magazine=(-0.01, -0.01, -0.1, 0, 80, -30),
        ready=(0.04, 0.33, 1.17, 6, -32, 0),
        aimed=(0.04, 0.56, 1.51, 0, 0, 0),
        twist=-10,
        holster="holster_hip_r",
    ),
}
HANGING: Placement = (-0.23, 0.05, 0.83, 0, 12, 0)
POUCH: Placement = (-0.15, 0.15, 1.02, 0, 30, 0)
GRAB = 0.4  # The share of a draw at which the hand is at the holster, as `embody` expects by default.
GUARD: Placement = (0.24, 0.33, 1.1, 10, -25, 0)
SLASH = {0: GUARD, 0.25: (0.4, 0.1, 1.55, -30, 40, 35), 0.45: (0.15, 0.52, 1.32, 5, -50, 35)}
SLASH |= {0.65: (-0.12, 0.38, 1.08, 65, -65, 30), 1: GUARD}


def animations() -> Iterator[tuple[str, list[Pose]]]:
    yield "idle", _clip(_idle, 90)
    for name, gait in GAITS.items():
        yield name, _clip(partial(_stride, gait), 20 if name == "run" else 24)
    for name, hold in HOLDS.items():
        yield f"ready_{name}", _clip(partial(_ready, hold), 60)
        yield f"aim_{name}", _clip(partial(_aim, hold), 24)
        yield f"reload_{name}", _clip(partial(_reload, hold), 48)
        draw = _clip(partial(_draw, hold), 20)
        yield f"draw_{name}", draw
        yield f"holster_{name}", draw[::-1]
    yield "ready_blade", _clip(partial(_slash, {0: GUARD, 0.5: (*GUARD[:4], GUARD[4] + 2, GUARD[5]), 1: GUARD}), 60)
    yield "attack_blade", _clip(partial(_slash, SLASH), 20)


def _clip(pose_at: Callable[[float], Puppet], frames: int) -> list[Pose]:
    return [pose_at(frame / frames).pose() for frame in range(frames + 1)]


def _frame(placement: Vector) -> Array:
    return matrix(placement[:3], placement[3:])


def _eased(time: float, keys: dict[float, Array]) -> Array:
    """The frame at a time, easing from key to key."""
    position = float(np.interp(time, list(keys), range(len(keys))))
    index = min(int(position), len(keys) - 2)
    share = (1 - cos(pi * (position - index))) / 2
    before, after = list(keys.values())[index : index + 2]
    mixed = before * (1 - share) + after * share
    left, _, right = np.linalg.svd(mixed[:3, :3])  # The nearest true rotation.
    mixed[:3, :3] = left @ right
    return mixed


def _standing(breath: float = 0) -> Puppet:
    puppet = Puppet()
    puppet.turn("hips", (-14, 0, 0), shift=(0, 0, -0.016 + 0.003 * breath))
    puppet.turn("waist", (0, 0, 0))
    puppet.place_foot("l", matrix((-0.13, 0.09, 0.1), (4, 0, 0)))
    puppet.place_foot("r", matrix((0.15, -0.08, 0.1), (-28, 0, 0)))
    return puppet


def _swing_arms(puppet: Puppet, swing: float, bend: float) -> None:
    for side, sign in SIDES.items():
        puppet.turn(f"arm_{side}", (0, -sign * swing - bend / 5, -sign * 8))
        for joint in ("forearm", "hand"):
            puppet.turn(f"{joint}_{side}", (sign * 10, -sign * swing + bend, -sign * 3))


def _idle(time: float) -> Puppet:
    breath = sin(2 * pi * time)
    puppet = _standing(breath)
    puppet.turn("chest", (-6, 1 + breath, 0))
    puppet.turn("head", (3 * sin(2 * pi * time + 1), 0, 0))
    _swing_arms(puppet, 0, 14 + breath)
    return puppet


def _stride(gait: Gait, time: float) -> Puppet:
    puppet, swing = Puppet(), cos(2 * pi * time)
    running = gait.contact < 0.5
    bounce = cos(4 * pi * (time - gait.contact / 2)) * (-0.03 if running else 0.018)
    puppet.turn("hips", (gait.hips + 7 * swing, gait.lean, 0), shift=(0, 0, bounce - gait.crouch))
    puppet.turn("waist", (0, gait.lean if running else 0, 0))
    puppet.turn("chest", (-8 * swing, gait.lean, 0))
    puppet.turn("head", (0, gait.lean / 3, 0))
    _swing_arms(puppet, swing * (42 if running else 20), 80 if running else 18)
    reach = gait.cycle * gait.contact / 2
    forwards = cos(np.radians(gait.heading - gait.hips))
    for side, sign in SIDES.items():
        phase = (time + (sign < 0) / 2) % 1
        if phase < gait.contact:
            ahead, height = 1 - 2 * phase / gait.contact, 0.0
        else:
            flight = (phase - gait.contact) / (1 - gait.contact)
            ahead, height = -cos(pi * flight) - running * 0.5 * sin(2 * pi * flight), sin(pi * flight**0.75)
        heel = max(0.0, -ahead * forwards) ** 2  # The trailing foot rolls onto its toes.
        tilt = 14 * max(0.0, ahead * forwards) ** 2 - 32 * heel - 90 * gait.lift * height
        ankle = matrix((sign * HIP_X, 0, 0.1 + gait.lift * height + 0.075 * heel), (-5 * sign, tilt, 0))
        ankle = ankle @ matrix(hpr=(gait.hips, 0, 0))
        ankle[3, :3] += matrix(hpr=(gait.heading, 0, 0))[1, :3] * (ahead * reach - running * 0.07)
        puppet.place_foot(side, ankle)
    return puppet


def _torso(twist: float, lean: float = 0, look: Vector = (0, -4, 0)) -> Puppet:
    puppet = _standing()
    puppet.turn("spine", (twist / 2, 0, 0), lean=lean / 2 - 2)
    puppet.turn("chest", (twist, 0, 0), lean=lean - 3)
    puppet.turn("neck", (twist / 2, 0, look[2]), lean=lean + look[1] / 2 - 6)
    puppet.turn("head", look)
    return puppet


def _grasp(puppet: Puppet, weapon: Array, left_palm: Array) -> Puppet:
    puppet.place_hand("r", weapon, (0.8, -0.45, -0.7))
    puppet.place_hand("l", left_palm, (-0.5, -0.15, -1))
    return puppet


def _ready(hold: Hold, time: float) -> Puppet:
    breath = sin(2 * pi * time)
    weapon = matrix(hpr=(0, breath, 0)) @ _frame(hold.ready)
    return _grasp(_torso(hold.twist * 0.7, breath * 0.6), weapon, _frame(hold.support) @ weapon)


def _aim(hold: Hold, time: float) -> Puppet:
    pitch = PITCH_LIMIT * (2 * time - 1)
    cheek = -hold.twist / 3
    level, puppet = (_torso(hold.twist, angle / 2 - 6, (0, angle * 0.9 - 6, cheek)) for angle in (0, pitch))
    pivot = matrix((0, 0.02, 1.46))  # The weapon swings about the shoulders, wherever the lean has taken them.
    before, after = (matrix(posed.carried("chest", pivot)[3, :3].tolist()) for posed in (level, puppet))
    weapon = _frame(hold.aimed) @ np.linalg.inv(before) @ matrix(hpr=(0, pitch, 0)) @ after
    return _grasp(puppet, weapon, _frame(hold.support) @ weapon)


def _reload(hold: Hold, time: float) -> Puppet:
    ready, raised = _frame(hold.ready), _frame((0.12, 0.27, 1.24, 22, 24, 24))
    jolted = matrix((0, 0, 0.025), (0, 4, 0)) @ raised
    weapon = _eased(time, {0: ready, 0.18: raised, 0.7: raised, 0.76: jolted, 1: ready})
    support, seated = _frame(hold.support) @ weapon, _frame(hold.magazine) @ weapon
    below, pouch = _frame(hold.magazine) @ matrix((0, 0, -0.1)) @ weapon, _frame(POUCH)
    palm = _eased(
        time, {0: support, 0.16: seated, 0.26: below, 0.4: pouch, 0.48: pouch, 0.64: below, 0.74: seated, 1: support}
    )
    glance = sin(pi * time)
    return _grasp(_torso(hold.twist * 0.7, 0, (0, -4 - 16 * glance, 0)), weapon, palm)


def _draw(hold: Hold, time: float) -> Puppet:
    puppet = _torso(float(np.interp(time, (0, GRAB, 1), (-6, -24, hold.twist * 0.7))))
    joint, position, hpr = HOLSTERS[hold.holster]
    stowed, ready = puppet.carried(joint, matrix(position, hpr)), _frame(hold.ready)
    clear, empty = _frame((0.36, -0.08, 1.12, -30, -75, 0)), _frame((0.24, 0.05, 0.83, 0, -78, 0))
    weapon = _eased(time, {0: empty, GRAB: stowed, 0.65: clear, 1: ready})
    hanging = _frame(HANGING)
    return _grasp(puppet, weapon, _eased(time, {0: hanging, 0.6: hanging, 1: _frame(hold.support) @ weapon}))


def _slash(keys: Mapping[float, Placement], time: float) -> Puppet:
    blade = _eased(time, {moment: _frame(placement) for moment, placement in keys.items()})
    return _grasp(_torso(15 - 90 * blade[3, 0]), blade, _frame(HANGING))
