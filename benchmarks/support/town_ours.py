"""The town by this library: its documented API, with default settings."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from direct.actor.Actor import Actor
from panda3d.core import NodePath

from attachment_runtime import (
    AttachmentComponent,
    AttachmentDefinition,
    AttachmentSubsystem,
    SkeletalMeshFragment,
    StaticMeshFragment,
)
from benchmarks.support.town_baselines import Side
from benchmarks.support.town_kits import Garment, Kit, Part


class Ours(Side):
    def __init__(self, base: Any, kit: Kit) -> None:
        self.attachments = AttachmentSubsystem(base)
        super().__init__(base, kit)
        self.garments = [[_worn(garment) for garment in slot] for slot in kit.garments]
        self.props = [[_held(part, prop.scale) for part in prop.parts] for prop in kit.props]
        self.warm = self.attachments.preload(*(each for group in self.garments + self.props for each in group))
        self.attachments.wait_until_loaded()
        self.gear: dict[Actor, list[AttachmentComponent]] = {}

    def load(self, file: Path) -> NodePath:
        return self.attachments.load_model(file)

    def spawn(self, outfit: tuple[int, ...]) -> list[Actor]:
        actor, add = self.actor(self.body), self.attachments.add_component
        chosen = (slot[choice] for slot, choice in zip(self.garments, outfit, strict=True))
        gear = self.gear[actor] = [add(actor, "Slot.Garment", None, garment) for garment in chosen]
        for prop, (first, *others) in zip(self.kit.props, self.props, strict=True):
            held = add(actor, "Slot.Hand", prop.joint, first)
            gear += [held, *(add(held, "Slot.Part", None, part) for part in others)]
        return [actor]

    def swap(self, actor: Actor, slot: int, choice: int) -> None:
        self.gear[actor][slot].swap(self.garments[slot][choice])

    def is_dressed(self, actor: Actor) -> bool:
        return all(component.definition is not None for component in self.gear[actor])

    def hurrying(self) -> AbstractContextManager[object]:
        return patch.object(self.attachments._world, "frame_budget", 0.5)

    def is_busy(self) -> bool:
        return self.base.task_mgr.hasTaskNamed("attachment-tick")


def _worn(garment: Garment) -> AttachmentDefinition:
    fragment = SkeletalMeshFragment(model=garment.file, meshes=(garment.mesh,), leader_pose=True)
    return AttachmentDefinition(fragments=[fragment])


def _held(part: Part, scale: float) -> AttachmentDefinition:
    pos = tuple(scale * each for each in part.pos)
    return AttachmentDefinition(fragments=[StaticMeshFragment(model=part.file, pos=pos, scale=scale)])
