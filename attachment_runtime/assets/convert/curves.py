"""Samples glTF animation channels at a fixed rate."""

from dataclasses import dataclass

import numpy as np

from .. import limits
from .document import Array, Document, damaged, pick
from .schema import Animation
from .transforms import unit

FRAME_RATE = 30
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}


@dataclass
class Clip:
    name: str
    frames: int
    tracks: dict[tuple[int, str], Array]
    """By node and property: a row for each frame, or a single row if it never changes."""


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
    times = np.arange(int(np.ceil(duration * FRAME_RATE - 0.01)) + 1) / FRAME_RATE
    tracks = {}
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
        values = values.reshape(rows, -1)
        if curve.interpolation != "CUBICSPLINE" and (values == values[0]).all():
            tracks[node, path] = values[:1]
        else:
            document.spend(len(times) * values.shape[1])
            tracks[node, path] = _sample(keys[curve.input], values, curve.interpolation, times, path == "rotation")
    # Panda3D loops from the last frame to the first, so a cycle that ends where it began would stutter.
    cycle = len(times) > 1 and all(same(track[0], track[-1], path) for (_, path), track in tracks.items())
    frames = len(times) - cycle
    return Clip(name, frames, {target: track[:frames] for target, track in tracks.items()})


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
