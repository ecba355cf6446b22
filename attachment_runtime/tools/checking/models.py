"""The checks that need files. Definitions are really mounted, so that `check` and a game cannot disagree."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from panda3d.core import NodePath

from ...builds.rules.index import ROOTS, union
from ...builds.rules.reach import Reachability
from ...content import AttachmentDefinition, AttachmentError, Fragment, ModelFile, Problem, WeaponMaster, WeaponPart
from ...content.definition import walk_fragments
from ...content.kinds import BodyDefinition
from ...content.toml_file import Location
from ...core.names import find_name
from ...core.problems import suggest
from ...core.tags import fold
from ...fragments.common import MeshFragment
from ...rig.nodes import material_names, own_meshes
from ...scene import AttachmentComponent, AttachmentSubsystem
from ...scene.attachment import WEAPON_KINDS
from ...scene.placing import WEAPON_FOLLOWS_OWNER
from ...studio.exhibit import as_body, model_definition
from ...views.build_view import has_model
from ...views.standalone import rewritten, with_fragments, without_owner
from ..engine import load_in_turn
from ..terminal import progress
from .isolate import isolated, only_model

_MAX_TRIALS = 200
"""Attempts to find further faults in one definition."""


def check_models(attachments: AttachmentSubsystem, rig: str | None = None) -> list[Problem]:
    return list(_ModelChecker(attachments).run(rig))


def _checkable(fragment: Fragment) -> Fragment | None:
    return fragment.for_check()


def _has_unknown_models(definition: AttachmentDefinition) -> bool:
    """Whether a definition has a game's own fragment that may bring models, which the check cannot mount."""
    fragments = (fragment for _, fragment in walk_fragments(definition.fragments))
    custom = (fragment for fragment in fragments if fragment.for_check() is None)
    return any(item.children or any(isinstance(ref, ModelFile) for ref in item.soft_refs()) for item in custom)


def _models_of(component: AttachmentComponent) -> list[NodePath]:
    return [mount.node for mount in component.mounts if mount.fragment.provides in ("model", "skeleton") and mount.node]


def _fragment_checks(definition: AttachmentDefinition, component: AttachmentComponent) -> Iterator[Problem]:
    """The problems that each mounted fragment finds with its own `check` method."""
    for (location, fragment), mount in zip(walk_fragments(definition.fragments), component.mounts, strict=True):
        for found in fragment.check(mount):
            yield replace(definition.problem(found.message, *location, "model"), severity=found.severity)


def _names_in(value: object, *location: str | int) -> Iterator[tuple[Location, str]]:
    """Each name in a key's value, which may be one name, a list or a table, with its place in the file."""
    if isinstance(value, str):
        yield location, value
    elif isinstance(value, Mapping | tuple):
        for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _names_in(item, *location, key)


def _action_clips(body: BodyDefinition, component: AttachmentComponent) -> Iterator[Problem]:
    """Report `[actions]` that name an animation which the body lacks. With no model, the game's Actor has them."""
    clips = [clip for mount in component.mounts if mount.actor for clip in mount.actor.get_anim_names()]
    for location, name in _names_in(body.actions, "actions"):
        if name not in clips and _models_of(component):
            yield body.problem(f'its model has no animation "{name}".' + suggest(name, clips, "It has"), *location)


class _ModelChecker:
    """Mounts each definition, on its own or on the given rig, and checks what it names against its models."""

    def __init__(self, attachments: AttachmentSubsystem) -> None:
        self.attachments, self.catalog = attachments, attachments.catalog
        self.reach = self.catalog.derived(Reachability)
        bodies = [item for item in self.catalog if item.kind == "body"]
        self.bodies = [body.id for body in bodies]
        self.unseen_bodies = union(self.reach.roots[body.id] for body in bodies if not has_model(body))
        """The mask of bodies that have no model, because the game supplies the character."""
        self.alone = self.component(NodePath("check"))
        self.on_rig: AttachmentComponent | None = None
        self.rig_name = ""
        self.meshes: defaultdict[str, set[str]] = defaultdict(set)
        """By definition, the names by which its meshes can be hidden. The rig's are under the empty name."""
        self.unknown: set[str] = set()
        """Definitions whose meshes could not all be seen."""
        self.dependent: dict[str, AttachmentDefinition] = {}
        """The parts that refer to a socket or joints of their parent, and so are checked again on each parent."""
        self.hide_fragments = [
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
        """Mount a definition and wait for it. Returns its problems, if it failed."""
        request = component.swap(definition)
        self.attachments.wait_until_loaded()
        return request.error.problems if request.error else ()

    def every_fault(self, component: AttachmentComponent, definition: AttachmentDefinition) -> list[Problem]:
        """Mount a definition. If that fails, mount each thing that it names alone, to find all its problems at once."""
        if faults := list(self.mount(component, definition)):
            for fragments, _ in zip(isolated(definition.fragments), range(_MAX_TRIALS), strict=False):
                faults += self.mount(component, with_fragments(definition, fragments))
        return list({(fault.message, fault.line): fault for fault in faults}.values())

    def run(self, rig: str | None) -> Iterator[Problem]:
        if rig is not None:
            wearer = self.component(NodePath("check"))
            yield from (faults := self.mount(wearer, as_body(model_definition(rig), self.catalog)))
            if not faults:
                self.on_rig, self.rig_name = self.component(wearer), os.path.basename(rig)
                self.note_meshes("", wearer)
        definitions = sorted(self.catalog, key=lambda definition: definition.soft_refs)  # a shared model loads once
        files = load_in_turn(self.attachments, [each.soft_refs for each in definitions])
        for definition, loaded in progress(zip(definitions, files, strict=True), len(definitions), "Checking models"):
            yield from (handle.warning for handle in loaded if handle.warning)
            yield from self.definition(definition)
        yield from self.parts_on_holders()
        yield from self.hidden_meshes()

    def definition(self, definition: AttachmentDefinition) -> Iterator[Problem]:
        """Every check on one definition that needs no other's models."""
        yield from self.adjustments(definition)
        checkable = rewritten(definition, _checkable)
        if checkable is not definition and checkable.soft_refs != definition.soft_refs:
            preload = self.attachments.preload(definition)
            self.attachments.wait_until_loaded()
            yield from (problem for error in preload.errors for problem in error.problems)
            preload.release()
        component = self.on_rig if self.on_rig and self.is_worn(definition) else self.alone
        mounted = without_owner(checkable) if component is self.alone else checkable
        yield from (faults := self.every_fault(component, mounted))
        if faults:  # its slots can still be checked against the models that do load
            mounted = rewritten(mounted, only_model)
        has_custom_models = checkable is not definition and _has_unknown_models(definition)
        if has_custom_models or (faults and self.mount(component, mounted)):
            self.unknown.add(definition.id)
            return
        if self.hide_fragments:
            self.note_meshes(definition.id, component)
        yield from _fragment_checks(mounted, component)
        if isinstance(definition, WeaponMaster) or (isinstance(definition, WeaponPart) and definition.replaces_mesh):
            alone = dict(walk_fragments(without_owner(definition).fragments))
            for location, fragment in walk_fragments(definition.fragments):
                if fragment.placement() == "pose" != alone[location].placement():
                    yield definition.problem(WEAPON_FOLLOWS_OWNER, *location, "leader_pose")
        yield from self.slots(definition, component)
        yield from self.dyes(definition, component)
        if isinstance(definition, BodyDefinition):
            yield from self.hands_and_holsters(definition, component)
            yield from () if faults else _action_clips(definition, component)  # a faulty body has lost its clips
        is_part = definition.kind not in ROOTS and self.reach.holders(definition.id)
        if is_part and not faults and mounted.fragments != checkable.fragments:
            self.dependent[definition.id] = checkable

    def adjustments(self, definition: AttachmentDefinition) -> Iterator[Problem]:
        """Warn of a mesh's `bodies` entries that name no body. It may be in a pack that is not being checked."""
        for location, fragment in walk_fragments(definition.fragments):
            for name in fragment.bodies if isinstance(fragment, MeshFragment) else ():
                if (body := self.catalog.get(name)) is None or body.kind != "body":
                    message = f'there is no body "{name}".' + suggest(name, self.bodies, "Bodies")
                    yield replace(definition.problem(message, *location, "bodies", name), severity="warning")

    def is_worn(self, definition: AttachmentDefinition) -> bool:
        """Whether it goes straight on a character, as far as `--rig` is concerned."""
        return definition.kind == "attachment" and definition.id not in self.only_nested

    @cached_property
    def only_nested(self) -> set[str]:
        """The definitions that fit a slot of a weapon or of another item, and no slot of a body."""
        on_bodies: set[str] = set()
        elsewhere: set[str] = set()
        for is_body, slot in {(item.kind == "body", slot) for item in self.catalog for slot in item.slots}:
            (on_bodies if is_body else elsewhere).update(self.reach.accepted(slot))
        return elsewhere - on_bodies

    def dyes(self, definition: AttachmentDefinition, component: AttachmentComponent) -> Iterator[Problem]:
        """Warn of `dyes` for materials that the models lack. With slots, they may be meant for the parts beneath."""
        if definition.dyes and not definition.slots and (models := _models_of(component)):
            names = {name for model in models for mesh in own_meshes(model) for name in material_names(mesh) if name}
            for name in definition.dyes if names else ():
                if fold(name) not in map(fold, names):
                    message = f'its models have no material "{name}".' + suggest(name, names, "Materials")
                    yield replace(definition.problem(message, "dyes", name), severity="warning")

    def missing_socket(self, socket: str | None, component: AttachmentComponent) -> str | None:
        probe = self.attachments.add_component(component)
        try:
            probe.move(component, socket)
        except AttachmentError as error:
            return error.problems[0].message
        finally:
            probe.destroy()
        return None

    def hands_and_holsters(self, body: BodyDefinition, component: AttachmentComponent) -> Iterator[Problem]:
        """Report sockets for weapons that are missing from a body's model, or from the rig if it has none."""
        wearer = component if _models_of(component) else self.on_rig and self.on_rig.parent
        for location, name in _names_in({"hand": body.hand, "off_hand": body.off_hand, "holsters": body.holsters}):
            added = find_name(body.sockets, name)
            if wearer and (fault := self.missing_socket(added.on if added else name, wearer)):
                yield body.problem(fault, *location)

    def slots(self, definition: AttachmentDefinition, component: AttachmentComponent) -> Iterator[Problem]:
        """Report slots whose sockets are missing, from the definition's own models or from a kit that replaces them."""
        has_models = bool(definition.slots and _models_of(component))
        for number, slot in enumerate(definition.slots):
            added = find_name(definition.sockets, slot.socket or "")
            if definition.kind == "body" and (self.on_rig or not has_models):  # the rig, or a game's, is the body
                wearer = self.on_rig and self.on_rig.parent
                fault = self.missing_socket(added.on if added else slot.socket, wearer) if wearer else None
            elif has_models or added:
                fault = self.missing_socket(slot.socket, component)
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
                    if not only_itself and (fault := self.missing_socket(slot.socket, component)):
                        why = f'It stands in for {weapon}, whose slot "{slot.name}" needs that socket.'
                        yield definition.problem(f"{fault} {why}", "replaces_mesh")

    def parts_on_holders(self) -> Iterator[Problem]:
        """Mount each `dependent` part on every definition that has a slot for it."""
        for holder in self.reach.definitions.values() if self.dependent else ():
            accepted = {part for slot in holder.slots for part in self.reach.accepted(slot) if part in self.dependent}
            if not accepted or holder.id in self.unknown or self.reach.roots.get(holder.id, 0) & self.unseen_bodies:
                continue
            if not self.mount(self.alone, without_owner(rewritten(holder, _checkable))):
                held = self.component(self.alone)
                for part in sorted(accepted):
                    faults = self.every_fault(held, self.dependent[part])
                    for fault in faults or (
                        _fragment_checks(self.dependent[part], held) if holder.kind == "body" else ()
                    ):
                        yield replace(fault, message=f"on {holder.id}, {fault.message}")
                held.destroy()

    def note_meshes(self, name: str, component: AttachmentComponent) -> None:
        for model in _models_of(component):
            for mesh in own_meshes(model):
                self.meshes[name].update(node.name for node in mesh.ancestors if model.is_ancestor_of(node))
                self.meshes[name].update(material_names(mesh))

    def hidden_meshes(self) -> Iterator[Problem]:
        """Report meshes that a fragment hides and that do not exist.

        A part can hide meshes anywhere in its build, and a weapon those of its carrier too. The rig stands for any
        body.
        """
        in_builds: defaultdict[str, int] = defaultdict(int)
        worn: set[str] = set()
        for owner, names in self.meshes.items():
            for name in names:
                in_builds[fold(name)] |= self.reach.holders(owner)
            if not owner or self.catalog[owner].kind == "attachment":
                worn.update(map(fold, names))
        bodies = union(self.reach.roots[body] for body in self.bodies)
        unsure = self.unseen_bodies | union(map(self.reach.holders, self.unknown))
        for definition, location, fragment in self.hide_fragments:
            builds = self.reach.holders(definition.id)
            on_wearer = definition.kind not in WEAPON_KINDS and (self.is_worn(definition) or not builds & ~bodies)
            for name in fragment.hidden_meshes():
                having, cure = in_builds[fold(name)], "Or set optional = true."
                lacking = self.weapons_in(builds & ~having & ~unsure)
                if definition.kind == "weapon":
                    lacking = [] if fold(name) in worn or having & bodies else lacking
                    cure = "If it is its carrier's, give --rig, or set optional = true."
                elif self.on_rig and on_wearer:
                    own = definition.kind == "body" and having & builds
                    lacking = [] if fold(name) in worn or own else [""]
                for owner in lacking:
                    fault = f'{owner or self.rig_name} has no mesh "{name}" to hide.'
                    hint = suggest(name, filter(None, self.meshes[owner]), "Its meshes")
                    yield definition.problem(f"{fault}{hint} {cure}", *location, "meshes")

    def weapons_in(self, bits: int) -> list[str]:
        """The ids of the weapons and bodies in a mask."""
        return [weapon for weapon, bit in self.reach.roots.items() if bits & bit] if bits else []
