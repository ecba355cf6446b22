"""The character's Actor, and two layers of animation for it: the legs, and everything above the waist."""

from collections.abc import Iterable
from typing import Literal, cast

from direct.actor.Actor import Actor
from panda3d.core import AnimBundle, AnimControl, PartBundle, PartGroup, PartSubset

from attachment_runtime import AttachmentSubsystem, BodyDefinition

from ..rules.loadout import PACK
from .shapes import Node

FADE_SECONDS = 0.14
NOT_LOOPING = ("aim", "draw", "holster", "attack")  # The other clips return to their first frame after their last.


def grip_style(tags: tuple[str, ...]) -> str:
    """How a weapon with these tags is held, as the names of the "ready" and "aim" clips spell it."""
    return "blade" if "Weapon.Blade" in tags else "pistol" if "Weapon.Pistol" in tags else "rifle"


class Bodies:
    """Makes Actors that share one copy of the character's meshes and animations."""

    def __init__(self, attachments: AttachmentSubsystem) -> None:
        self._render = attachments.base.render
        self.definition = cast(BodyDefinition, attachments.catalog["Soldier"])
        self._model = attachments.load_model(PACK / "character/character.glb")
        nodes: Iterable[Node] = self._model.find_all_matches("**/+AnimBundleNode")
        self.clips: dict[str, AnimBundle] = {node.node().bundle.name: node.node().bundle for node in nodes}

    def make(self) -> Actor:
        actor = Actor(self._model)
        actor.reparent_to(self._render)
        actor.set_blend(frameBlend=True)
        return actor

    def action_clip(self, action: Literal["draw", "holster", "reload", "attack"], tags: tuple[str, ...]) -> str:
        """The clip that the body's `[actions]` name for a weapon with these tags."""
        clips = self.definition.actions[action]
        if isinstance(clips, str):
            return clips
        return next(clip for wanted, clip in clips.items() if any(f"{tag}.".startswith(f"{wanted}.") for tag in tags))


class Layer:
    """Plays one clip at a time on half of the body, fading from each to the next."""

    def __init__(self, actor: Actor, clips: dict[str, AnimBundle], upper: bool) -> None:
        self._bundle: PartBundle = actor.get_part_bundles()[0]
        self._bundle.anim_blend_flag = True
        self._clips = clips
        self._joints = PartSubset()
        (self._joints.add_include_joint if upper else self._joints.add_exclude_joint)("spine")
        self._controls: dict[str, AnimControl] = {}
        self._weights: dict[str, float] = {}

    def pose(self, clip: str, phase: float, dt: float) -> None:
        """Call each frame. `phase` runs from 0, the clip's start, to 1, its end."""
        control = self._control(clip)
        control.pose(phase * (control.get_num_frames() - clip.startswith(NOT_LOOPING)))
        if self._weights != {clip: 1}:
            fading = {name: weight - dt / FADE_SECONDS for name, weight in self._weights.items() if name != clip}
            for name, weight in fading.items():
                self._bundle.set_control_effect(self._controls[name], max(weight, 0))
            self._weights = {name: weight for name, weight in fading.items() if weight > 0}
            self._weights[clip] = 1 - sum(self._weights.values())
            self._bundle.set_control_effect(control, self._weights[clip])

    def loop(self, clip: str, phase: float) -> None:
        """Leaves a clip playing by itself, with no further calls."""
        self.pose(clip, phase, FADE_SECONDS)
        self._control(clip).loop(restart=False)

    def _control(self, clip: str) -> AnimControl:
        if clip not in self._controls:
            loosely = PartGroup.HMF_ok_part_extra | PartGroup.HMF_ok_anim_extra | PartGroup.HMF_ok_wrong_root_name
            self._controls[clip] = self._bundle.bind_anim(self._clips[clip], loosely, self._joints)
        return self._controls[clip]
