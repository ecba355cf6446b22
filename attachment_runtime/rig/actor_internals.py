"""The two places where the library depends on something about an Actor that Panda3D does not document.

Panda3D offers no other way to do either. tests/rig/test_actor_internals.py fails if a new version changes them.
"""

from __future__ import annotations

import inspect
from typing import Any

from direct.actor.Actor import Actor
from panda3d.core import AnimControl, NodePath

from .clips import fit_clip


class AnimatedModel(NodePath):
    """A loaded file with animations. Given to an Actor as an animation, it fits itself to that Actor's skeleton."""

    def copy_to(self, *args: Any, **kwargs: Any) -> AnimatedModel:
        return AnimatedModel(super().copy_to(*args, **kwargs))

    def find(self, path: str) -> Any:
        # Panda3D shrinks to nothing each joint that an animation lacks, and binds in C++ with no hook. This search
        # is all that an Actor asks of the file, so only the caller can tell whose rest pose is wanted.
        caller = getattr(inspect.currentframe(), "f_back", None)
        if caller and caller.f_code is Actor.loadAnims.__code__:
            actor, part, lod, name = (caller.f_locals[key] for key in ("self", "partName", "lName", "animName"))
            parts = actor.get_part_bundle_dict()
            if body := (parts.get(lod) or next(iter(parts.values()), {})).get(part):
                return fit_clip(body.partBundleNP, body.getBundle(), self, name)
        return super().find(path)


def play_mode(control: AnimControl) -> str:
    """How a playing animation was started: "play", "loop" or "pingpong". Only its printed form tells that."""
    return str(control).rpartition(": ")[2].partition(",")[0]
