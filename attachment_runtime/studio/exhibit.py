"""Loads definitions and builds onto a stage, alone or on a character, for pictures and the preview tool."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import ClassVar

from direct.actor.Actor import Actor
from panda3d.core import NodePath

from ..content import AttachmentDefinition, AttachmentError, Catalog, Fragment, ModelFile, Problem
from ..content.definition import walk_fragments
from ..content.fragment import Provides
from ..content.kinds import RootDefinition
from ..core.names import find_name
from ..core.problems import suggest
from ..fragments.common import BuiltInFragment
from ..rig.nodes import Node
from ..rig.skeleton import Rig, SkeletonCache
from ..scene import AttachmentComponent, AttachmentSubsystem, LoadRequest, Mount
from ..scene.attachment import WEAPON_KINDS
from ..scene.requests import Preload
from ..views.assembler import Assembler, Parent
from ..views.build_view import has_model
from ..views.socket import Socket
from ..views.standalone import rewritten, without_owner
from ..weapons import Build, ResolvedBuild, default_build, resolve_build
from ..weapons.play.item import Item
from .orbit import Bounds
from .stage import Stage

Subject = str | AttachmentDefinition | Build
"""The name of a weapon or a body stands for its default build. An `Item` is a build too."""

MIN_SIZE, MAX_REACH = 1e-6, 1e9
"""Far beyond any real model in any unit, and well within what Panda3D can square in single precision."""

_FRONT, _SIDE, _MODELLED_FRONT = (30, 12), (70, 15), (210, 12)
"""Azimuths and elevations. The last is for a weapon that lies as it was downloaded, such as a sword or a shield."""
_FLAT_RATIO = 2
"""A model this many times wider one way than the other counts as flat, and is shown from its broad side."""
_LEFT_JOINT = re.compile(r"left|[._ -]l$|^l[._ -]|[._ -]l[._ -]", re.IGNORECASE)


class ModelFragment(BuiltInFragment):
    """Shows a model that no pack defines, such as a rig: as an Actor if it has joints."""

    provides: ClassVar[Provides] = "skeleton"

    model: ModelFile
    animations: dict[str, ModelFile] = {}  # noqa: RUF012

    def apply(self, mount: Mount) -> None:
        if mount.asset(self.model).find("**/+Character"):
            mount.show_actor(self.model, animations=self.animations)
        else:
            mount.show_model(self.model)


class _ModelDefinition(AttachmentDefinition):
    """A definition made for a model file that no pack defines."""

    def problem(self, message: str, *location: str | int) -> Problem:
        """A problem with no file or line, since there is no TOML file. The message names the model."""
        return Problem(message)


def model_definition(model: str | os.PathLike[str], clips: Sequence[str] = ()) -> AttachmentDefinition:
    """A definition that shows a model file. Each of the `clips` files is an animation, named after the file."""
    animations = {os.path.basename(clip).partition(".")[0]: ModelFile.at(clip) for clip in clips}
    fragment = ModelFragment(model=ModelFile.at(model), animations=animations)
    return _ModelDefinition(id=fragment.model.name, fragments=(fragment,))


def as_body(
    rig: AttachmentDefinition, catalog: Catalog, body: AttachmentDefinition | None = None
) -> AttachmentDefinition:
    """A rig's definition with the name and `joints` of a body, so that garments made for that body fit it.

    By default the body is the one that shows the same file, or else the catalog's only body without a model.
    """
    bodies = [item for item in catalog if item.kind == "body"]
    own = [item for item in bodies if rig.soft_refs[0] in item.soft_refs]
    unseen = [item for item in bodies if not has_model(item)]
    body = body or next(iter(own or unseen * (len(unseen) == 1)), None)
    return body.model_copy(update={"fragments": rig.fragments, "sockets": {}}) if body else rig


@dataclass(frozen=True)
class Shown:
    """One component of an exhibit."""

    component: AttachmentComponent
    definition: AttachmentDefinition
    """The definition as written, before the exhibit changed any fragment."""
    request: LoadRequest
    path: str = ""
    """Its slot, if it is a part of a build."""


class Exhibit:
    """The subjects of one picture or preview, mounted on a stage.

    They go on `rig`, a character model, if one is given, at `socket` unless they name their own. `rewrite` may change
    or drop each fragment first. Loading starts at once. An unknown subject raises, and leaves nothing behind.
    """

    def __init__(
        self,
        attachments: AttachmentSubsystem,
        stage: Stage,
        subjects: Sequence[Subject],
        rig: AttachmentDefinition | None = None,
        socket: str | None = None,
        rewrite: Callable[[Fragment], Fragment | None] = lambda fragment: fragment,
    ) -> None:
        self._attachments, self._rewrite = attachments, rewrite
        self.subjects = [look_up(subject, attachments.catalog) for subject in subjects]
        builds = {each: resolve_build(each, attachments.catalog) for each in self.subjects if isinstance(each, Build)}
        self._roots = [builds[each].root if isinstance(each, Build) else each for each in self.subjects]
        self.root: Node = stage.scene.attach_new_node("exhibit")
        self.shown: list[Shown] = []
        outfit = next((build for build in builds if build.kind == "body"), None)
        rig = rig and as_body(rig, attachments.catalog, builds[outfit].body if outfit else None)
        self._wearer: AttachmentComponent | None = None
        self._wearer = self.rig = None if rig is None else self._show_root(rig, None)
        for subject in sorted(self.subjects, key=lambda each: each is not outfit):  # the others go on the outfit's body
            if isinstance(subject, Build):
                self._show_build(subject, builds[subject], socket)
            else:
                self._show_root(subject, socket)
        self._textures = preload_textures(attachments, *builds)

    @property
    def done(self) -> bool:
        """Whether everything has loaded or failed."""
        return self._textures.done and all(item.request.done for item in self.shown)

    @property
    def title(self) -> str:
        """The names of the subjects, for messages."""
        return " and ".join(item.definition.id for item in self.shown if not item.path)

    @property
    def actors(self) -> list[Actor]:
        """The rig, then every mesh that plays animations of its own."""
        return [mount.actor for mount in self._mounts() if mount.actor]

    def rigs(self) -> list[Rig]:
        """The skeletons that are on show."""
        return [Rig(character, SkeletonCache()) for character in self._characters()]

    def raise_errors(self) -> None:
        """Raise the errors of loading, leaving out those of parts whose parent failed too."""
        failed = {item.component: item.request.error for item in self.shown if item.request.error}
        if causes := [error for component, error in failed.items() if component.parent not in failed]:
            raise AttachmentError(dict.fromkeys(problem for error in causes for problem in error.problems))
        self.check_size(self.root.get_tight_bounds())

    def check_size(self, box: Bounds | None) -> None:
        """Raise if no camera could be fitted to the box. It may be turned any way, hence the slack."""
        if box is not None and not MIN_SIZE / 2 < (size := max(box[1] - box[0])) < 4 * MAX_REACH:
            cause = f"is {size:.3g} units across, and cannot be drawn. Check its model and scale."
            raise AttachmentError(f"{self.title} {cause}")

    def find_animation(self, name: str) -> tuple[Actor, str]:
        """The Actor that has an animation, and its name as spelt there. Raises if none has it."""
        clips = {clip: (actor, clip) for actor in reversed(self.actors) for clip in actor.get_anim_names()}
        if (found := find_name(clips, name)) is None:
            raise AttachmentError(f'There is no animation "{name}".' + suggest(name, clips, "Animations"))
        return found

    def bounds(self, space: Node) -> Bounds | None:
        """The box, in a node's axes, around the visible meshes as they are posed. Laser beams do not count."""
        update_poses(self.root)
        beams = [mount.node for mount in self._mounts() if mount.fragment.provides == "effect" and mount.node]
        meshes = (mesh for mesh in self.root.find_all_matches("**/+GeomNode") if not mesh.is_hidden())
        return mesh_bounds((mesh for mesh in meshes if not any(beam.is_ancestor_of(mesh) for beam in beams)), space)

    def direction(self, view: tuple[float, float] | None = None) -> tuple[float, float]:
        """The camera's heading and pitch for an azimuth and elevation.

        By default it is the front, or for weapons and their parts the side, unless that would show them edge on.
        """
        is_weapon = self.rig is None and all(root.kind in WEAPON_KINDS for root in self._roots)
        if view is None:
            view = _SIDE if is_weapon else _FRONT
            if not self._characters() and (box := self.bounds(self.root)):
                width, depth, _ = box[1] - box[0]
                if width > _FLAT_RATIO * depth:
                    view = _MODELLED_FRONT if is_weapon else _FRONT
                elif depth > _FLAT_RATIO * width:
                    view = _SIDE
        # Weapons point along +Y. With no skeleton to say otherwise, anything else faces -Y, which is glTF's front.
        front = front_of(self.root) if is_weapon or self._characters() else 180.0
        return 180 - view[0] - front, -view[1]

    def destroy(self) -> None:
        self.root.detach_node()
        self._textures.release()
        for item in self.shown:
            item.component.destroy()

    def _mounts(self) -> list[Mount]:
        return [mount for item in self.shown for mount in item.component.mounts]

    def _characters(self) -> list[Node]:
        return list(self.root.find_all_matches("**/+Character"))

    def _show_root(self, definition: AttachmentDefinition, socket: str | None) -> AttachmentComponent:
        component = self._add(self._wearer or self.root, Socket(None if _places_itself(definition) else socket))
        self._load(component, definition)
        return component

    def _show_build(self, build: Build, resolved: ResolvedBuild, socket: str | None) -> None:
        """An outfit dresses the rig, or else its own body. With neither, its garments stand in their rest pose."""
        on_owner = build.kind == "body" and (self._wearer is not None or not has_model(resolved.body))
        root = self._wearer if on_owner else self._show_root(resolved.body, socket)
        if build.kind == "body":
            self._wearer = root
        assembler = Assembler(
            root,
            lambda parent, tag, place: self._add(parent, place),  # untagged, so that the game's events pass it by
            lambda part, definition: self._load(part.component, definition, part.path),
        )
        for error in assembler.assemble(resolved, (root or self.root) if on_owner else None).values():
            raise error
        assembler.apply_looks(build, resolved)

    def _add(self, parent: Parent, place: Socket) -> AttachmentComponent:
        socket = None if parent is self.root else place.name  # a bare node has no sockets
        component = self._attachments.add_component(parent, "", socket, pos=place.pos, hpr=place.hpr, scale=place.scale)
        component.on_failed.connect(lambda *_: None)  # instead of logging: see `raise_errors`
        return component

    def _load(self, component: AttachmentComponent, definition: AttachmentDefinition, path: str = "") -> None:
        mounted = rewritten(definition, self._rewrite)
        request = component.swap(mounted if component.parent else without_owner(mounted))
        self.shown.append(Shown(component, definition, request, path))


def preload_textures(attachments: AttachmentSubsystem, *builds: Build) -> Preload:
    """Start loading the textures of the builds' looks. A component does not wait for these, so a picture must."""
    names = {name for build in builds for look in build.looks.values() for name in look.textures.values()}
    return attachments.preload(*filter(attachments.catalog.get, names))


def update_poses(root: Node) -> None:
    """Pose every character below a node now, so that its meshes can be measured before they are drawn."""
    characters: Iterable[Node] = root.find_all_matches("**/+Character")
    for character in characters:
        character.node().force_update()


def mesh_bounds(meshes: Iterable[Node], space: Node) -> Bounds | None:
    """The box, in a node's axes, around meshes as they are posed."""
    copies: Node = NodePath("")
    for mesh in meshes:
        copy = copies.attach_new_node(mesh.node().make_copy())  # without its children, which may be hidden
        copy.set_mat(mesh.get_mat(space))
    return copies.get_tight_bounds()


def front_of(root: Node) -> float:
    """The heading that a character faces: 0 for +Y, or 180 if its left joints say -Y, as in most exported files."""
    for character in root.find_all_matches("**/+Character"):
        to_root, skeleton = character.get_mat(root), Rig(character, SkeletonCache()).skeleton
        across = list(zip(skeleton.names, ((rest * to_root).get_row3(3).x for rest in skeleton.rest), strict=True))
        if left := [x for name, x in across if _LEFT_JOINT.search(name)]:
            return 180.0 if fmean(left) > fmean(x for _, x in across) else 0.0
    return 0.0


def _places_itself(definition: AttachmentDefinition) -> bool:
    """Whether it finds its own place on an owner, by a socket or by following the pose."""
    named = any(fragment.placement() == "socket" for fragment in definition.fragments)
    return named or any(fragment.placement() == "pose" for _, fragment in walk_fragments(definition.fragments))


def look_up(subject: Subject, catalog: Catalog) -> AttachmentDefinition | Build:
    """What to show for a subject: for the name of a weapon or a body, its default build."""
    if isinstance(subject, Item):
        return subject.as_build(catalog)
    if not isinstance(subject, str):
        return subject
    definition = catalog[subject]
    return default_build(definition.id, catalog) if isinstance(definition, RootDefinition) else definition
