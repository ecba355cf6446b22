"""A skinned model: a garment that follows the owner, or a model with animations of its own."""

from collections.abc import Iterator
from typing import ClassVar, Self

from pydantic import Field, model_validator

from ..content import AttachmentError, AttachmentEvent, Fragment, ModelFile, Problem
from ..content.fragment import Placement, Provides
from ..core.names import find_name
from ..core.problems import suggest
from ..core.tags import Tag
from .common import MeshFragment, Mount, Preparation, adjusted_for_body, cancels, duration
from .springs import SpringsFragment


class SkeletalMeshFragment(MeshFragment, type="skeletal_mesh"):
    """Shows a skinned model, which either follows the owner's pose or plays its own animations."""

    provides: ClassVar[Provides] = "skeleton"
    naming_keys: ClassVar[tuple[str, ...]] = ("socket", "meshes", "loop", "play_on")

    leader_pose: bool = Field(False, description="Follow the owner's joints and morph targets, by name or by role.")
    covers: bool = Field(False, description="Remove the triangles that it covers from the body and garments beneath.")
    animations: dict[str, ModelFile] = Field({}, description="Further animations, each from a file of its own.")
    loop: str | None = Field(None, description="The animation to loop while mounted.")
    play_on: dict[Tag, str] = Field(
        {}, description="For each event tag, the animation that it plays once, for as long as the action lasts."
    )

    @model_validator(mode="after")
    def _follows_or_plays(self) -> Self:
        if self.leader_pose:
            own = ("animations", "loop", "play_on", "socket", "pos", "hpr", "scale")
            used = [key for key in own if getattr(self, key) != type(self).model_fields[key].default]
            if used := used + [key for each in self.bodies.values() for key in own if getattr(each, key, None)]:
                raise ValueError(f"with leader_pose the owner's joints place and move the mesh, so remove {used[0]}")
        elif self.covers:
            raise ValueError("only a garment can cover the body, so add leader_pose = true or remove covers")
        return self

    def prepare(self, preparation: Preparation) -> Iterator[None]:
        model = adjusted_for_body(self, preparation).model
        if self.leader_pose:
            yield from preparation.garment(model, self.meshes, self.covers, self._swinging)
        else:
            yield from preparation.model(model, self.meshes, animated=True)
            yield from preparation.clips(model, self.meshes, self.animations, self.loop)

    def apply(self, mount: Mount) -> None:
        mesh = adjusted_for_body(self, mount)
        if self.leader_pose:
            mount.state = mount.wear_model(mesh.model, self.meshes, self.covers, self._swinging)
        else:
            self._show_actor(mesh, mount)
        if not any(isinstance(child, SpringsFragment) for child in self.children):
            mount.swing()  # as the model's file says

    def on_event(self, mount: Mount, event: AttachmentEvent) -> None:
        for tag, animation in self.play_on.items():
            if cancels(event, tag):
                self._cancel(mount, mount.state[animation])
            elif event.matches(tag):
                self._play_once(mount, mount.state[animation], duration(event))

    def check(self, mount: Mount) -> Iterator[Problem]:
        return iter(mount.garment_problems(mount.state) if self.leader_pose else ())

    def placement(self) -> Placement:
        return "pose" if self.leader_pose else super().placement()

    def without_owner(self, on_owner: bool, has_leader: bool) -> Fragment | None:
        if self.leader_pose and not has_leader:
            return self.changed(leader_pose=False, covers=False)
        return super().without_owner(on_owner, has_leader)

    @property
    def _swinging(self) -> list[str]:
        return [name for child in self.children if isinstance(child, SpringsFragment) for name in child.joints]

    def _show_actor(self, mesh: Self, mount: Mount) -> None:
        actor = mount.show_actor(mesh.model, mesh.meshes, mesh.animations, mesh.socket, mesh.pos, mesh.hpr, mesh.scale)
        available = {name: name for name in actor.get_anim_names()}
        mount.state = names = {}
        for wanted in filter(None, (self.loop, *self.play_on.values())):
            if (name := find_name(available, wanted)) is None:
                fault = f'{mesh.model.name} has no animation "{wanted}".'
                raise AttachmentError(fault + suggest(wanted, available, "Its animations"))
            names[wanted] = name
        if self.loop:
            self._loop(mount)

    def _play_once(self, mount: Mount, animation: str, seconds: float | None) -> None:
        from ..assets.conventions import CYCLE
        from ..rig.clips import play_once

        actor = mount.actor
        assert actor is not None
        for control in actor.get_anim_controls(animation):
            last = control.get_num_frames() - (control.get_anim().get_child_named(CYCLE) is None)
            natural = last / control.get_anim().get_base_frame_rate()
            control.set_play_rate(natural / seconds if seconds and natural else 1.0)
        play_once(actor, animation)
        if self.loop:
            mount.after(seconds or actor.get_duration(animation) or 0.0, lambda: self._loop(mount))

    def _cancel(self, mount: Mount, animation: str) -> None:
        if mount.actor and any(control.is_playing() for control in mount.actor.get_anim_controls(animation)):
            if self.loop:
                mount.after(0, lambda: None)  # in place of the timer that would start the loop once more
                self._loop(mount)
            else:
                mount.actor.pose(animation, 0)

    def _loop(self, mount: Mount) -> None:
        from ..rig.clips import play_looped

        assert mount.actor is not None
        mount.actor.set_play_rate(1.0, mount.state[self.loop])
        play_looped(mount.actor, mount.state[self.loop])
