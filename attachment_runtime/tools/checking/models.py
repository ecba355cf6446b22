"""The checks that need files. Definitions are really mounted, so that `check` and a game cannot disagree."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from panda3d.core import NodePath

from ...builds.rules.index import RuleIndex
from ...builds.rules.reach import Reach
from ...content import AttachmentDefinition, AttachmentError, Fragment, ModelFile, Problem, WeaponMaster, WeaponPart
from ...content.definition import walk_fragments
from ...core.problems import suggest
from ...core.tags import fold
from ...rig.nodes import own_meshes
from ...scene import AttachmentComponent, AttachmentSubsystem
from ...scene.mount import WEAPON_FOLLOWS_OWNER
from ...studio.exhibit import model_definition
from ...studio.standalone import inert, rewritten, with_fragments, without_owner
from ..terminal import progress
from .isolate import isolated, only_model

_READ_AHEAD = 64
"""Definitions whose files are held at once, which bounds the memory that a large pack takes."""
_MAX_TRIALS = 200
"""Attempts to find further faults in one definition."""


def check_models(attachments: AttachmentSubsystem, rig: str | None = None) -> list[Problem]:
    return list(_Checker(attachments).run(rig))


def _checkable(fragment: Fragment) -> Fragment | None:
    return fragment.for_check()


def _no_hiding(fragment: Fragment) -> Fragment:
    return inert(*fragment.children) if fragment.hidden_meshes() else fragment


def _has_unknown_models(definition: AttachmentDefinition) -> bool:
    fragments = (fragment for _, fragment in walk_fragments(definition.fragments))
    custom = (fragment for fragment in fragments if fragment.for_check() is None)
    return any(item.children or any(isinstance(ref, ModelFile) for ref in item.soft_refs()) for item in custom)


def _models_of(component: AttachmentComponent) -> list[NodePath]:
    return [mount.node for mount in component.mounts if mount.fragment.provides in ("model", "skeleton") and mount.node]


class _Checker:
    def __init__(self, attachments: AttachmentSubsystem) -> None:
        self.attachments, self.catalog = attachments, attachments.catalog
        self.reach = Reach(self.catalog.derived(RuleIndex))
        self.alone = self.component(NodePath("check"))
        self.on_rig: AttachmentComponent | None = None
        self.rig_name = ""
        self.meshes: defaultdict[str, set[str]] = defaultdict(set)
        """By definition, the names by which its meshes can be hidden. The rig's are under the empty name."""
        self.unknown: set[str] = set()
        """Definitions whose meshes could not all be seen."""
        self.dependent: dict[str, AttachmentDefinition] = {}
        """Parts that name something on whatever holds them."""
        self.hiders = [
            (definition, location, fragment)
            for definition in self.catalog
            for location, fragment in walk_fragments(definition.fragments)
            if fragment.hidden_meshes()
        ]

    def component(self, owner: NodePath | AttachmentComponent, socket: str | None = None) -> AttachmentComponent:
        component = self.attachments.add_component(owner, socket=socket)
        component.on_failed.connect(lambda *_: None)  # instead of logging: `mount` returns the problems
        return component

    def mount(self, component: AttachmentComponent, definition: AttachmentDefinition) -> Sequence[Problem]:
        request = component.swap(definition)
        self.attachments.wait_until_loaded()
        return request.error.problems if request.error else ()

    def every_fault(self, component: AttachmentComponent, definition: AttachmentDefinition) -> list[Problem]:
        if faults := list(self.mount(component, definition)):
            for fragments, _ in zip(isolated(definition.fragments), range(_MAX_TRIALS), strict=False):
                faults += self.mount(component, with_fragments(definition, fragments))
        return list({(fault.message, fault.line): fault for fault in faults}.values())

    def run(self, rig: str | None) -> Iterator[Problem]:
        if rig is not None:
            wearer = self.component(NodePath("check"))
            yield from (faults := self.mount(wearer, model_definition(rig)))
            if not faults:
                self.on_rig, self.rig_name = self.component(wearer), os.path.basename(rig)
                self.note_meshes("", wearer)
        definitions = sorted(self.catalog, key=lambda definition: definition.soft_refs)
        for definition in progress(self.loaded(definitions), len(definitions), "Checking models"):
            yield from self.definition(definition)
        yield from self.parts_on_holders()
        yield from self.hidden_meshes()

    def loaded(self, definitions: Sequence[AttachmentDefinition]) -> Iterator[AttachmentDefinition]:
        """Each definition, with its files held. Sorted as they are, those that share a model load it once."""
        assets, held = self.attachments.assets, []
        for start in range(0, len(definitions) + 1, _READ_AHEAD):
            batch = definitions[start : start + _READ_AHEAD]
            held, earlier = [assets.acquire(ref) for item in batch for ref in item.soft_refs], held
            for handle in earlier:
                assets.release(handle)
            yield from batch
        for handle in held:
            assets.release(handle)

    def definition(self, definition: AttachmentDefinition) -> Iterator[Problem]:
        checkable = rewritten(definition, _checkable)
        if checkable is not definition and checkable.soft_refs != definition.soft_refs:
            preload = self.attachments.preload(definition)
            self.attachments.wait_until_loaded()
            yield from chain.from_iterable(error.problems for error in preload.errors)
            preload.release()
        component = self.on_rig if self.on_rig and not isinstance(definition, WeaponMaster | WeaponPart) else self.alone
        mounted = without_owner(checkable) if component is self.alone else checkable
        yield from (faults := self.every_fault(component, mounted))
        if faults:  # its slots can still be checked against the models that do load
            mounted = rewritten(mounted, only_model)
        if (checkable is not definition and _has_unknown_models(definition)) or (
            faults and self.mount(component, mounted)
        ):
            self.unknown.add(definition.id)
            return
        if self.hiders:
            self.note_meshes(definition.id, component)
        for (location, fragment), mount in zip(walk_fragments(mounted.fragments), component.mounts, strict=True):
            for found in fragment.check(mount):
                yield replace(definition.problem(found.message, *location, "model"), severity=found.severity)
        if isinstance(definition, WeaponMaster):
            for index, fragment in enumerate(definition.fragments):
                if fragment.placement() == "pose":
                    yield definition.problem(WEAPON_FOLLOWS_OWNER, "fragments", index, "leader_pose")
        if isinstance(definition, WeaponMaster | WeaponPart):
            yield from self.slots(definition)
        if isinstance(definition, WeaponPart) and not faults and mounted is not checkable:
            unhiding = rewritten(rewritten(definition, _no_hiding), _checkable)
            if mounted.fragments != unhiding.fragments:
                self.dependent[definition.id] = unhiding

    def missing_socket(self, socket: str | None) -> str | None:
        try:
            if socket is not None:
                self.attachments.socket_transform(self.alone, socket)
        except AttachmentError as error:
            return error.problems[0].message
        return None

    def slots(self, definition: AttachmentDefinition) -> Iterator[Problem]:
        has_models = bool(_models_of(self.alone))
        for number, slot in enumerate(definition.slots):
            if has_models:
                fault = self.missing_socket(slot.socket)
            elif slot.socket and any(self.catalog[part].fragments for part in self.reach.accepted(slot)):
                fault = f'there is no model to have the socket "{slot.socket}". Add a mesh, or remove the socket.'
            else:
                fault = None
            if fault:
                yield definition.problem(fault, "slots", number, "socket")
        if isinstance(definition, WeaponPart) and definition.replaces_mesh:
            for weapon in self.weapons_in(self.reach.holders(definition.id)):
                for slot in self.reach.definitions[weapon].slots:
                    only_itself = set(self.reach.accepted(slot)) <= {definition.id}
                    if not only_itself and (fault := self.missing_socket(slot.socket)):
                        why = f'It stands in for {weapon}, whose slot "{slot.name}" needs that socket.'
                        yield definition.problem(f"{fault} {why}", "replaces_mesh")

    def parts_on_holders(self) -> Iterator[Problem]:
        for holder in self.reach.definitions.values() if self.dependent else ():
            accepted = {part for slot in holder.slots for part in self.reach.accepted(slot) if part in self.dependent}
            if not accepted or holder.id in self.unknown:
                continue
            if not self.mount(self.alone, without_owner(rewritten(holder, _checkable))):
                held = self.component(self.alone)
                for part in sorted(accepted):
                    for fault in self.every_fault(held, self.dependent[part]):
                        yield replace(fault, message=f"on {holder.id}, {fault.message}")
                held.destroy()

    def note_meshes(self, name: str, component: AttachmentComponent) -> None:
        for model in _models_of(component):
            for mesh in own_meshes(model):
                self.meshes[name].update(node.name for node in mesh.ancestors if model.is_ancestor_of(node))

    def hidden_meshes(self) -> Iterator[Problem]:
        """A part reaches the meshes of its whole weapon, and a garment those of the rig and of other attachments."""
        on_weapons: defaultdict[str, int] = defaultdict(int)
        worn: set[str] = set()
        for owner, names in self.meshes.items():
            if owner in self.reach.definitions:
                for name in names:
                    on_weapons[fold(name)] |= self.reach.holders(owner)
            else:
                worn.update(map(fold, names))
        unsure = 0
        for name in self.unknown:
            unsure |= self.reach.holders(name)
        for definition, location, fragment in self.hiders:
            for name in fragment.hidden_meshes():
                if isinstance(definition, WeaponPart):
                    lacking = self.weapons_in(self.reach.holders(definition.id) & ~on_weapons[fold(name)] & ~unsure)
                else:
                    is_worn = self.on_rig is not None and not isinstance(definition, WeaponMaster | WeaponPart)
                    lacking = [""] if is_worn and fold(name) not in worn else []
                for owner in lacking:
                    fault = f'{owner or self.rig_name} has no mesh "{name}" to hide.'
                    hint = suggest(name, filter(None, self.meshes[owner]), "Its meshes")
                    yield definition.problem(f"{fault}{hint} Or set optional = true.", *location, "meshes")

    def weapons_in(self, bits: int) -> list[str]:
        return [weapon for weapon, bit in self.reach.weapons.items() if bits & bit] if bits else []
