"""The town as a `Crowd`, with default settings."""

from contextlib import AbstractContextManager
from random import Random
from typing import Any
from unittest.mock import patch

from attachment_runtime import (
    AttachmentDefinition,
    AttachmentSubsystem,
    BodyDefinition,
    Catalog,
    Crowd,
    Outfit,
    SkeletalMeshFragment,
    StaticMeshFragment,
    WeaponMaster,
)
from attachment_runtime.content.slots import Slot
from benchmarks.support.town_baselines import Side
from benchmarks.support.town_kits import Kit


class InCrowd(Side):
    """An outfit has a choice for each of the kit's slots, and then perhaps the seed of its dyes."""

    def __init__(self, base: Any, kit: Kit) -> None:
        self.base, self.kit, [prop] = base, kit, kit.props
        garments = [
            AttachmentDefinition(
                id=each.mesh, fragments=[SkeletalMeshFragment(model=each.file, meshes=(each.mesh,), leader_pose=True)]
            )
            for slot in kit.garments
            for each in slot
            if each.mesh
        ]
        slots = [
            Slot(name=f"slot{number}", accepts_parts=tuple(each.mesh for each in slot if each.mesh))
            for number, slot in enumerate(kit.garments)
        ]
        own = [] if slots else [SkeletalMeshFragment(model=kit.body)]
        parts = [
            StaticMeshFragment(model=part.file, pos=tuple(prop.scale * each for each in part.pos), scale=prop.scale)
            for part in prop.parts
        ]
        body = BodyDefinition(id="Body", hand=prop.joint, slots=slots, fragments=own)
        catalog = Catalog([*garments, body, WeaponMaster(id="Rifle", fragments=parts)])
        self.attachments = AttachmentSubsystem(base, catalog)
        self.warm = self.attachments.preload(*catalog)
        self.attachments.wait_until_loaded()
        self.crowd = Crowd(self.attachments)

    def spawn(self, outfit: tuple[int, ...]) -> list[Any]:
        chosen = (slot[choice].mesh for slot, choice in zip(self.kit.garments, outfit, strict=False))
        build = Outfit("Body", {f"slot{number}": mesh for number, mesh in enumerate(chosen) if mesh})
        for random in map(Random, outfit[len(self.kit.garments) :]):
            for path in build.parts or [""]:
                build = build.with_color(path, "*", [random.uniform(0.3, 1) for _ in range(3)])
        return [self.crowd.add(build, held=["Rifle"])]

    def is_dressed(self, actor: Any) -> bool:
        return bool(actor.find("**/+GeomNode"))

    def hurrying(self) -> AbstractContextManager[object]:
        return patch.object(self.attachments._world, "frame_budget", 0.5)

    def is_busy(self) -> bool:
        return not self.crowd.loaded or self.base.task_mgr.hasTaskNamed("attachment-tick")


class OutOfCrowd(InCrowd):
    """The same people as dressed Actors, to compare pictures with."""

    def spawn(self, outfit: tuple[int, ...]) -> list[Any]:
        [person] = super().spawn(outfit)
        actor = self.crowd.promote(person)
        actor.set_blend(frameBlend=False)
        return [actor]
