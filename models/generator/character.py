"""The character: a body in sections that garments can hide, its sockets and its animations."""

from collections.abc import Iterator, Sequence

import numpy as np

from .glb import Model
from .mesh import Array, Mesh, Vector
from .motion import animations
from .palette import BLACK, CHARCOAL, NAVY, SKIN, WHITE, Color, rgb, shade
from .rig import ARM, HIP_X, HOLSTERS, JOINTS, LEG, NECK, PALMS, SHOULDER_X, TRUNK, skeleton
from .shapes import Paint, box, column, extrude

HAIR = rgb("#5b3823")
LIPS = rgb("#a85f4c")

# Sections are (z, width, depth, x, y), as `column` takes them. Garments are cut from the same ones, with some ease.
TORSO = [
    (0.97, 0.322, 0.208, 0, 0),
    (1.1, 0.295, 0.195, 0, 0.004),
    (1.22, 0.33, 0.215, 0, 0.008),
    (1.34, 0.375, 0.235, 0, 0.01),
    (1.44, 0.39, 0.19, 0, -0.002),
    (1.495, 0.19, 0.135, 0, -0.01),
]
PELVIS = [(0.83, 0.2, 0.15, 0, -0.005), (0.9, 0.335, 0.215, 0, -0.008), (0.98, 0.3, 0.19, 0, 0)]
SLEEVE = [
    (0.875, 0.056, 0.066, 0, 0),
    (0.95, 0.068, 0.076, 0, 0),
    (1.06, 0.09, 0.094, 0, 0),
    (1.13, 0.084, 0.088, 0, 0),
    (1.2, 0.094, 0.102, 0, 0),
    (1.28, 0.106, 0.118, 0, 0),
    (1.41, 0.122, 0.132, 0, 0),
    (1.465, 0.075, 0.09, -0.014, 0),
]
TROUSER = [
    (0.11, 0.075, 0.085, 0, 0),
    (0.22, 0.085, 0.095, 0, -0.002),
    (0.39, 0.118, 0.132, 0, -0.01),
    (0.51, 0.112, 0.122, 0, 0.004),
    (0.62, 0.138, 0.156, 0, 0.004),
    (0.8, 0.168, 0.19, -0.002, 0),
    (0.95, 0.15, 0.18, -0.016, -0.002),
]
SKULL = [
    (1.535, 0.085, 0.08, 0, 0.055),
    (1.575, 0.158, 0.175, 0, 0.022),
    (1.64, 0.186, 0.208, 0, 0.008),
    (1.73, 0.19, 0.212, 0, 0.006),
    (1.78, 0.14, 0.16, 0, 0.002),
]
FACE_Y = 0.112


def eased(sections: Sequence[Vector], ease: float) -> list[Vector]:
    return [(z, width + 2 * ease, depth + 2 * ease, x, y) for z, width, depth, x, y in sections]


def arms(sections: Sequence[Vector], color: Paint) -> Mesh:
    return column(sections, color).moved(SHOULDER_X).bound(ARM).symmetric()


def legs(sections: Sequence[Vector], color: Paint) -> Mesh:
    return column(sections, color).moved(HIP_X).bound(LEG).symmetric()


def shoes(upper: Color, sole: Color) -> Mesh:
    shape = [(-0.062, 0.025), (0.18, 0.025), (0.172, 0.066), (0.1, 0.085), (0.045, 0.135), (-0.055, 0.135)]
    tread = box((0.112, 0.258, 0.03), sole, (0, 0.06, 0.015), bevel=0.008)
    return (extrude(shape, 0.104, upper, bevel=0.016) + tread).moved(HIP_X).bound("foot_r").symmetric()


def girth(mesh: Mesh) -> Array:
    """A morph that fills out the belly, and whatever is worn over it."""
    x, y, z = mesh.points.T
    on_trunk = np.array([set(mix) <= {"hips", "spine", "chest"} for mix in mesh.weights])
    swell = np.interp(z, (0.93, 1.1, 1.22, 1.44), (0, 1, 0.9, 0)) * on_trunk
    return np.column_stack([0.28 * x * swell, 0.085 * np.clip(y / 0.09, 0, 1) * swell, 0 * z])


def _head() -> Mesh:
    eye = (
        box((0.036, 0.006, 0.022), WHITE, (0.042, FACE_Y, 1.673))
        + box((0.017, 0.006, 0.022), BLACK, (0.039, FACE_Y + 0.002, 1.673))
        + box((0.046, 0.012, 0.012), HAIR).rotated(r=-6).moved(0.042, FACE_Y + 0.001, 1.697)
    )
    ear = box((0.02, 0.034, 0.052), shade(SKIN, 0.85), (0.098, 0.002, 1.655), bevel=0.007)
    sideburn = box((0.008, 0.026, 0.07), HAIR, (0.093, 0.036, 1.69))
    nose = column([(1.622, 0.036, 0.046, 0, FACE_Y), (1.68, 0.016, 0.008, 0, FACE_Y)], shade(SKIN, 0.88))
    mouth = box((0.05, 0.008, 0.008), LIPS, (0, FACE_Y - 0.003, 1.594))
    nape = column([(1.6, 0.13, 0.07, 0, -0.056), (1.65, 0.19, 0.1, 0, -0.056), (1.725, 0.197, 0.11, 0, -0.052)], HAIR)
    face = column(SKULL, SKIN, 0.2) + (eye + ear + sideburn).symmetric() + nose + mouth + nape
    neck = column([(1.46, 0.112, 0.112, 0, -0.006), (1.52, 0.098, 0.102), (1.59, 0.1, 0.105)], shade(SKIN, 0.85))
    return face.bound("head") + neck.bound(NECK)


def _hair() -> Mesh:
    crown = [(1.715, 0.204, 0.2, 0, -0.012), (1.765, 0.212, 0.236, 0, 0.002), (1.81, 0.15, 0.18, 0, 0.004)]
    hair = column(crown, HAIR, 0.22)
    for x, height, tone in ((-0.056, 0.0, 1.15), (0, 0.016, 1.4), (0.056, 0.006, 1.2)):
        lock = [(-0.04, 1.79), (0.11, 1.735), (0.142, 1.775 + height), (0.125, 1.815 + height), (0.03, 1.822 + height)]
        hair += extrude(lock, 0.062, shade(HAIR, tone), bevel=0.012, x=x)
    return hair.bound("head")


def _hands() -> Mesh:
    """Half-closed, in fingerless gloves, around the palm frames of the rig."""
    glove = box((0.036, 0.084, 0.092), CHARCOAL, (0.012, 0, -0.045), bevel=0.011)
    cuff = column([(-0.012, 0.06, 0.074), (0.016, 0.066, 0.076)], BLACK)
    finger = box((0.062, 0.019, 0.022), SKIN, (-0.004, -0.03, -0.1), bevel=0.005)
    fingertip = box((0.017, 0.018, 0.034), SKIN, (-0.034, -0.03, -0.088))
    thumb = box((0.022, 0.024, 0.062), SKIN, bevel=0.006).rotated(r=32).moved(-0.022, 0.036, -0.046)
    hand = glove + cuff + (finger + fingertip).repeated(4, (0, 0.02, 0)) + thumb
    return hand.moved(*JOINTS["hand_r"][1]).bound("hand_r").symmetric()


def files() -> Iterator[tuple[str, Model]]:
    model = skeleton()
    x, y, z = PALMS["r"][3, :3] + JOINTS["hand_r"][1]
    model.joint("grip", (x, y, z), (0, -90, 0), "hand_r").joint("grip_l", (-x, y, z), (0, -90, 0), "hand_l")
    for name, (joint, position, hpr) in HOLSTERS.items():
        model.joint(name, position, hpr, joint)
    model.mesh("face", _head()).mesh("hair", _hair()).mesh("hands", _hands())
    model.mesh(
        "torso", column(TORSO, WHITE).bound(TRUNK) + arms(eased(SLEEVE[5:], 0.005), WHITE), morphs={"Girth": girth}
    )
    model.mesh("arms", arms(SLEEVE[:6], SKIN))
    shorts = column(PELVIS, NAVY).bound(TRUNK) + legs(eased(TROUSER[4:], 0.004), NAVY)
    model.mesh("legs", shorts + legs(TROUSER[:5], [WHITE, SKIN, SKIN, SKIN]) + shoes(CHARCOAL, WHITE))
    for name, frames in animations():
        model.animation(name, frames)
    yield "character/character.glb", model
