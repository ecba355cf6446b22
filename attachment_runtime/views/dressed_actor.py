"""Real Actors for a crowd: to read its costumes and clips from, and to stand in for a person who leaves it."""

from __future__ import annotations

from contextlib import ExitStack
from math import log2
from typing import Any, NamedTuple

import numpy as np
from direct.actor.Actor import Actor

from ..builds.build import Build, Outfit
from ..core.steps import Steps
from ..mesh.baking import Poses, sample_poses
from ..scene.subsystem import AttachmentSubsystem
from .body_model import body_definition, load_body
from .build_view import BuildView
from .socket import Socket, on_character


class Equipment(NamedTuple):
    """What a person wears and holds."""

    outfit: Outfit
    held: tuple[Build, ...]


class DressedActor:
    """An Actor of an outfit's body, which is bare until `dress`. Making it blocks while the body's files load."""

    def __init__(self, attachments: AttachmentSubsystem, outfit: Outfit) -> None:
        self._attachments, self.actor = attachments, Actor()
        self.views: list[BuildView[Any]] = []
        with ExitStack() as undo:
            undo.callback(self.actor.cleanup)
            undo.push(load_body(attachments, outfit, self.actor))
            undo.callback((tracked := attachments.track(self.actor)).release)
            self._undo = undo.pop_all()
        rig = tracked.rig
        assert rig is not None
        self.rig, body = rig, body_definition(outfit, attachments.catalog)
        roles = [role if rig.role_socket(role) else None for role in ("role:right_hand", "role:left_hand")]
        names = filter(None, (body.hand or roles[0], body.off_hand or roles[1]))
        self.hands = [name if isinstance(name, Socket) else on_character(Socket(name), body) for name in names]

    def dress(self, equipment: Equipment) -> None:
        builds = equipment.outfit, *equipment.held
        while len(self.views) > len(builds):
            self.views.pop().destroy()
        for index, (build, at) in enumerate(zip(builds, (Socket(), *self.hands), strict=False)):
            if index < len(self.views):
                self.views[index].show(build)
            else:
                view = BuildView(self._attachments, self.actor, build, at.name, pos=at.pos, hpr=at.hpr, scale=at.scale)
                self.views.append(view)

    def remove(self) -> None:
        while self.views:
            self.views.pop().destroy()
        self._undo.close()
        self.actor.remove_node()


class CrowdBody:
    """A body's clips, each of which is recorded once for all who have that body."""

    def __init__(self, attachments: AttachmentSubsystem, outfit: Outfit) -> None:
        self.outfit = outfit
        """The first that was seen. A body with no model borrows its skeleton from a garment in it."""
        self.model = DressedActor(attachments, outfit)
        self.actor, skeleton = self.model.actor, self.model.rig.skeleton
        self.clips: list[str] = self.actor.get_anim_names()
        self.first_clip: str | None = self.actor.get_current_anim()
        to_actor = np.array(self.model.rig.character.get_mat(self.actor))
        span = np.ptp((np.array(skeleton.shown_rest) @ to_actor)[:, 3, :3], axis=0).max()
        self.size: float = 2.0 ** round(log2(span or 1))
        """Roughly its height."""
        rest = [bind * joint for bind, joint in zip(skeleton.inverse_bind, skeleton.rest, strict=True)]
        self._poses: dict[str | None, Poses] = {None: np.array([rest], np.float32)}

    def poses(self, clip: str | None) -> Steps[Poses]:
        """Those of a clip, or with None the rest pose."""
        if clip is not None and clip not in self._poses:
            control: Any = self.actor.get_anim_control(clip)
            self._poses[clip] = yield from sample_poses(self.model.rig, control.pose, control.get_num_frames())
        return self._poses[clip]
