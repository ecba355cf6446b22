"""Samples glTF animation channels at even times, and tells a cycle from a motion that plays once."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...geometry.arrays import Array, unit
from .. import limits
from ..conventions import CYCLE, ROUND_TRIP
from .document import Document, damaged, pick
from .schema import Animation

FRAME_RATE = 30
_FIRST_FRAME = 1 / 23
"""Blender counts frames from 1, which puts a first key this late at most."""
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}


@dataclass
class Clip:
    """One animation, sampled at even times. `mark` is CYCLE or ROUND_TRIP if it ends as it began."""

    name: str
    frames: int
    rate: float
    tracks: dict[tuple[int, str], Array]
    """By node and property: a row for each frame, or a single row if it never changes."""
    mark: str | None


class _Curve(NamedTuple):
    keys: Array
    values: Array
    interpolation: str


def sample_clips(document: Document) -> list[Clip]:
    clips: dict[str, Clip] = {}
    for index, animation in enumerate(document.gltf.animations):
        name = animation.name or f"anim{index}"
        name = f"{name}#{index}" if name in clips else name
        clips[name] = _sample_clip(document, animation, name)
    return list(clips.values())


def _sample_clip(document: Document, animation: Animation, name: str) -> Clip:
    keys = {index: document.accessor(index, 1)[:, 0] for index in {curve.input for curve in animation.samplers}}
    if any(len(times) == 0 or (times[1:] < times[:-1]).any() for times in keys.values()):
        raise damaged(f'the key times of the animation "{name}" are missing or out of order')
    duration = max([0.0, *(float(times[-1]) for times in keys.values())])
    limits.check(duration * FRAME_RATE, limits.FRAMES, f'frames in the animation "{name}"')
    curves: dict[tuple[int, str], _Curve] = {}
    for channel in animation.channels:
        node, path = channel.target.node, channel.target.path
        if node is None or path not in _WIDTHS:
            continue
        pick(document.gltf.nodes, node, "node")
        curve = pick(animation.samplers, channel.sampler, "animation sampler")
        values = document.accessor(curve.output, _WIDTHS[path]).astype(float)
        rows = len(keys[curve.input]) * (3 if curve.interpolation == "CUBICSPLINE" else 1)
        if not len(values) or (len(values) % rows if path == "weights" else len(values) != rows):
            raise damaged(f'the animation "{name}" has {len(values)} values for {rows} keys')
        curves[node, path] = _Curve(keys[curve.input], values.reshape(rows, -1), curve.interpolation)
    moving = {
        target: curve
        for target, curve in curves.items()
        if curve.interpolation == "CUBICSPLINE" or (curve.values != curve.values[0]).any()
    }
    start = min((float(curve.keys[0]) for curve in moving.values()), default=0.0)
    start = start if start <= _FIRST_FRAME and start < duration else 0.0

    def sampled(times: Array) -> dict[tuple[int, str], Array]:
        tracks = {target: curve.values[:1] for target, curve in curves.items()}
        for target, curve in moving.items():
            document.spend(len(times) * curve.values.shape[1])
            tracks[target] = _sample(*curve, times, target[1] == "rotation")
        return tracks

    frames = int(np.ceil(duration * FRAME_RATE - 0.01)) + 1
    if not moving or frames == 1:
        return Clip(name, max(frames - 1, 1), FRAME_RATE, sampled(np.zeros(1)), CYCLE if frames > 1 else None)
    step = min(1 / FRAME_RATE, (duration - start) / 2)
    ends = sampled(np.array([start, start + step, duration - step, duration]))
    first, second, penultimate, last = np.hstack([_unflipped(ends[target], target[1]) for target in moving])
    leaving, arriving = second - first, last - penultimate
    closed = abs(last - first).max() < max(1e-5, 0.05 * abs(arriving).max())
    if closed:
        # Panda3D goes from the last frame to the first in a loop, and otherwise stays on it. So a cycle must leave
        # out its last key, and a round trip must have it. A cycle runs through its seam, or turns there gently.
        gentle = np.linalg.norm(arriving) < 0.2 * np.linalg.norm(_reach(moving))
        is_mechanism = document.gltf.meshes and not document.gltf.skins
        is_cycle = leaving @ arriving > 0 or (gentle and (not is_mechanism or _alike(leaving, -arriving)))
    elif is_cycle := bool(start) and any(_alike((first - last) * step / start, move) for move in (leaving, arriving)):
        duration += start  # its last key leads on to its first
        for target, (times, values, interpolation) in moving.items():
            values = np.vstack([values, values[: len(values) // len(times)]])
            moving[target] = _Curve(np.append(times, duration), values, interpolation)
    if is_cycle:
        exact = (duration - start) * FRAME_RATE
        frames = max(round(exact), 2)
        rate = FRAME_RATE if abs(exact - frames) < 0.01 else frames / (duration - start)
        return Clip(name, frames, rate, sampled(start + np.arange(frames) / rate), CYCLE if closed else None)
    if not closed:
        return Clip(name, frames, FRAME_RATE, sampled(np.arange(frames) / FRAME_RATE), None)
    frames = int(np.ceil((duration - start) * FRAME_RATE - 0.01)) + 1
    return Clip(name, frames, FRAME_RATE, sampled(start + np.arange(frames) / FRAME_RATE), ROUND_TRIP)


def _alike(a: Array, b: Array) -> bool:
    """Whether two movements differ by at most half of the larger."""
    return bool(np.linalg.norm(a - b) <= 0.5 * max(np.linalg.norm(a), np.linalg.norm(b)))


def _unflipped(rows: Array, path: str) -> Array:
    """Quaternions with their signs chosen to be near the first. Other values are returned as they are."""
    return rows * np.copysign(1, rows @ rows[0])[:, None] if path == "rotation" else rows


def _reach(curves: dict[tuple[int, str], _Curve]) -> Array:
    """The range of each animated value."""
    points = {
        target: curve.values[1::3] if curve.interpolation == "CUBICSPLINE" else curve.values
        for target, curve in curves.items()
    }
    return np.hstack([np.ptp(_unflipped(values, path), axis=0) for (_, path), values in points.items()])


def same(a: Array, b: Array, path: str) -> bool:
    """A quaternion and its negative are one rotation."""
    return bool(abs(a - b).max() < 1e-5 or (path == "rotation" and abs(a + b).max() < 1e-5))


def _sample(keys: Array, values: Array, interpolation: str, times: Array, is_rotation: bool) -> Array:
    # Key times are 32-bit, so a key that is meant to be on a frame may lie just after it.
    before = np.maximum(np.searchsorted(keys, times * (1 + 1e-6) + 1e-6, side="right") - 1, 0)
    after = np.minimum(before + 1, len(keys) - 1)
    span = (keys[after] - keys[before]).astype(float)[:, None]
    t = np.clip((times - keys[before])[:, None] / np.where(span > 0, span, np.inf), 0, 1)
    result: Array
    if interpolation == "STEP":
        result = values[before]
    elif interpolation == "CUBICSPLINE":
        incoming, points, outgoing = values[0::3], values[1::3], values[2::3]
        result = points[before] + (3 - 2 * t) * t * t * (points[after] - points[before])
        result += span * t * (1 - t) * ((1 - t) * outgoing[before] - t * incoming[after])
    elif is_rotation:
        a, b = values[before], values[after]
        cosine = (a * b).sum(1, keepdims=True)
        angle = np.maximum(np.arccos(np.minimum(abs(cosine), 1)), 1e-6)
        result = unit(np.sin((1 - t) * angle) * a + np.copysign(np.sin(t * angle), cosine) * b)
    else:
        result = values[before] * (1 - t) + values[after] * t
    return result
