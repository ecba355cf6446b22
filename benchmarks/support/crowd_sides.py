"""Four ways to show the same crowd. A loadout is one alternative for each garment slot, then for each part."""

import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from direct.actor.Actor import Actor
from panda3d.core import Filename, NodePath

from attachment_runtime import AttachmentDefinition, AttachmentSubsystem, SkeletalMeshFragment, StaticMeshFragment
from benchmarks.support.crowd_models import Kit
from tests.support.gear import settle


class Bare:
    """Bodies with no gear. Every side gets its models from the same converter, so they draw the same data."""

    def __init__(self, attachments: AttachmentSubsystem, kit: Kit) -> None:
        self.attachments, self.kit = attachments, kit
        self.root = NodePath(type(self).__name__)
        self.model = cache(attachments.load_model)
        self.actors: list[Actor] = []
        self.gear: dict[Actor, Any] = {}
        self.model(kit.body)

    def spawn(self) -> Actor:
        number = len(self.actors)
        actor = Actor(self.model(self.kit.body))
        actor.reparent_to(self.root)
        actor.set_pos(number % 10 * 2 - 9, 0, number // 10 % 10 * 2 - 10)
        actor.loop(self.kit.animation)
        self.actors.append(actor)
        return actor

    def dress(self, actor: Actor, loadout: Sequence[int]) -> None:
        pass

    def swap(self, actor: Actor, loadout: Sequence[int], slot: int) -> None:
        """`loadout` has changed at `slot`."""

    def pose(self, actor: Actor, frame: int) -> None:
        actor.pose(self.kit.animation, frame)

    def loop(self, actor: Actor) -> None:
        actor.loop(self.kit.animation)

    def settle(self) -> None:
        pass

    def destroy(self) -> None:
        for actor in self.actors:
            actor.cleanup()
        self.root.remove_node()

    def files(self, loadout: Sequence[int]) -> tuple[list[Path], tuple[Path, ...]]:
        chosen = [options[choice] for options, choice in zip(self.kit.garments + self.kit.parts, loadout, strict=True)]
        return chosen[: len(self.kit.garments)], tuple(chosen[len(self.kit.garments) :])

    def load(self, file: Path) -> NodePath:
        return self.model(file).copy_to(NodePath())

    def weapon(self, parts: tuple[Path, ...]) -> NodePath:
        receiver = self.load(parts[0])
        for rail, part in enumerate(parts[1:], 1):
            self.load(part).reparent_to(receiver.find(f"**/rail{rail}") if self.kit.rails else receiver)
        return receiver

    def hand(self, actor: Actor) -> NodePath:
        character = actor.find("**/+Character")
        node = actor.expose_joint(character.attach_new_node("hand"), "modelRoot", self.kit.hand).attach_new_node("size")
        actor.update(force=True)
        node.set_scale(actor, 1)
        return node


class Idiom(Bare):
    """As the manual teaches: an Actor for each garment, `expose_joint`, and `loader.load_model` for each part."""

    def __init__(self, attachments: AttachmentSubsystem, kit: Kit) -> None:
        super().__init__(attachments, kit)
        self.folder = tempfile.TemporaryDirectory()
        self.bam = cache(self._bam)
        clips = self.model(kit.body).find_all_matches("**/+AnimBundleNode")
        self.clip = next(clip for clip in clips if clip.node().bundle.name == kit.animation)

    def load(self, file: Path) -> NodePath:
        return self.attachments.base.loader.load_model(self.bam(file))

    def _bam(self, file: Path) -> Filename:
        path = Filename.from_os_specific(f"{self.folder.name}/{file.stem}.bam")
        self.model(file).write_bam_file(path)
        return path

    def dress(self, actor: Actor, loadout: Sequence[int]) -> None:
        garments, parts = self.files(loadout)
        self.gear[actor] = [self._garment(actor, file) for file in garments]
        self.weapon(parts).reparent_to(self.hand(actor))

    def pose(self, actor: Actor, frame: int) -> None:
        for each in (actor, *self.gear[actor]):
            super().pose(each, frame)

    def loop(self, actor: Actor) -> None:
        for each in (actor, *self.gear[actor]):
            super().loop(each)

    def _garment(self, actor: Actor, file: Path) -> Actor:
        garment = Actor(self.bam(file))
        if not garment.get_anim_names():
            garment.load_anims({self.kit.animation: self.clip})
        garment.reparent_to(actor)
        garment.loop(self.kit.animation)
        return garment


class HandTuned(Bare):
    """Garments share the body's bundle, and each distinct weapon is flattened once and instanced."""

    def __init__(self, attachments: AttachmentSubsystem, kit: Kit) -> None:
        super().__init__(attachments, kit)
        self.flat_weapon = cache(self._flat_weapon)
        self.follower = cache(self._follower)
        self.retired: list[NodePath] = []

    def dress(self, actor: Actor, loadout: Sequence[int]) -> None:
        garments, parts = self.files(loadout)
        hand = self.hand(actor)
        self.gear[actor] = [
            *(self._garment(actor, file) for file in garments),
            self.flat_weapon(parts).instance_to(hand),
        ]

    def swap(self, actor: Actor, loadout: Sequence[int], slot: int) -> None:
        garments, parts = self.files(loadout)
        gear, slot = self.gear[actor], min(slot, len(garments))
        old = gear[slot]
        gear[slot] = (
            self._garment(actor, garments[slot])
            if slot < len(garments)
            else self.flat_weapon(parts).instance_to(old.parent)
        )
        old.detach_node()
        if slot < len(garments):
            self.retired.append(old)  # freeing a merged follower would unhook the leader's joints

    def _garment(self, actor: Actor, file: Path) -> NodePath:
        follower = self.follower(file).copy_to(actor)
        leader = actor.get_part_bundle_dict()["lodRoot"]["modelRoot"].partBundleHandle
        follower.node().merge_bundles(follower.node().get_bundle_handle(0), leader)
        return follower

    def _follower(self, file: Path) -> NodePath:
        character = self.model(file).find("**/+Character").copy_to(NodePath())
        character.find_all_matches("**/+AnimBundleNode").detach()
        return character

    def _flat_weapon(self, parts: tuple[Path, ...]) -> NodePath:
        root = NodePath("weapon")
        self.weapon(parts).reparent_to(root)
        root.clear_model_nodes()
        root.flatten_strong()
        return root


class Runtime(Bare):
    """This library, with its default settings."""

    def __init__(self, attachments: AttachmentSubsystem, kit: Kit) -> None:
        super().__init__(attachments, kit)
        worn = [[SkeletalMeshFragment(model=file, leader_pose=True) for file in slot] for slot in kit.garments]
        held = [[StaticMeshFragment(model=file) for file in slot] for slot in kit.parts]
        self.definitions = [[AttachmentDefinition(fragments=[fragment]) for fragment in slot] for slot in worn + held]
        self.warm = attachments.preload(*(definition for slot in self.definitions for definition in slot))
        attachments.wait_until_loaded()

    def dress(self, actor: Actor, loadout: Sequence[int]) -> None:
        add, worn = self.attachments.add_component, len(self.kit.garments)
        chosen = [options[choice] for options, choice in zip(self.definitions, loadout, strict=True)]
        gear = self.gear[actor] = [add(actor, "Slot.Garment", None, garment) for garment in chosen[:worn]]
        gear.append(receiver := add(actor, "Slot.Hand", self.kit.hand, chosen[worn]))
        for rail, part in enumerate(chosen[worn + 1 :], 1):
            gear.append(add(receiver, "Slot.Part", f"rail{rail}" if self.kit.rails else None, part))
        self.attachments.wait_until_loaded()

    def swap(self, actor: Actor, loadout: Sequence[int], slot: int) -> None:
        self.gear[actor][slot].swap(self.definitions[slot][loadout[slot]])

    def settle(self) -> None:
        was_shown, self.attachments.frame_budget = self.root.has_parent(), 1
        self.root.reparent_to(self.attachments.base.render)  # only what is in a scene is batched
        settle(self.attachments)
        self.attachments.frame_budget = 0.002
        if not was_shown:
            self.root.detach_node()

    def destroy(self) -> None:
        super().destroy()
        self.attachments.components()
        self.warm.release()
        settle(self.attachments)
