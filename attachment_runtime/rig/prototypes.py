"""The part of a loaded model that a fragment shows, prepared once and copied for each mount."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

from direct.actor.Actor import Actor
from panda3d.core import GeomNode, ModelNode, ModelRoot, NodePath, NodePathCollection, PandaNode

from ..assets import AssetHandle
from ..assets.columns import edited_column
from ..assets.conventions import ROLES_TAG, SPRINGS_TAG
from ..assets.mesh_info import MeshInfo
from ..core.tags import fold
from ..geometry.levels import Level
from .clips import clip_for
from .nodes import FOLLOWS_JOINT, MOUNTED, Node, find_meshes, material_names, own_meshes, picked_material
from .skeleton import Rig, Skeleton, SkeletonCache
from .sockets import OriginalSockets


class Prototype:
    """The original that each mount copies: the named `meshes` of a model, or with none all of it.

    Its `root` has no transform. Sockets stay unless they belong to a mesh that was left out.
    """

    def __init__(self, handle: AssetHandle, meshes: Sequence[str], animated: bool, still: bool = False) -> None:
        self.label = handle.asset.name
        self.root: Node = NodePath(self.label)
        self.root.set_tag(MOUNTED, "")
        self.fits: WeakKeyDictionary[Skeleton, Any] = WeakKeyDictionary()
        """Its `Fit`s, by the skeleton or model that has worn it and then by that one's roles."""
        self.spring_joints: set[str] = set()
        """The joints that swing on some wearer."""
        self.measured: dict[str | None, object] = {}
        """By the clip that its copies start with, what `measure_ahead` gave."""
        self._spare: Node | None = None
        model = handle.value.copy_to(self.root)
        if meshes:
            self._keep_only(meshes)
        if not animated:
            self.root.find_all_matches("**/+AnimBundleNode").detach()
        if still and meshes:
            for character in self.root.find_all_matches("**/+Character"):
                _drop_unused_skeleton(character)
        if isinstance(model.node(), ModelRoot) and model.get_transform().is_identity() and model.get_state().is_empty():
            self.root.node().copy_tags(model.node())
            model.children.reparent_to(self.root)  # one node less to copy and to visit in every frame
            model.detach_node()

    def copy_ahead(self) -> None:
        """Do the work of the next `copy_to`, which for a whole character takes a millisecond."""
        self._spare = self._spare or self.root.copy_to(NodePath())

    def copy_to(self, parent: Node) -> Node:
        copy, self._spare = self._spare, None
        if copy is None:
            return self.root.copy_to(parent)
        copy.reparent_to(parent)
        return copy

    def clip(self, copy: Node, file: AssetHandle, name: str) -> Node:
        """An animation from another file, fitted once for all copies, and kept while both files are loaded."""
        clips: dict[object, Node] = file.derived.setdefault(clip_for, WeakKeyDictionary()).setdefault(self, {})
        if (key := (name, copy.find("**/+Character").get_tag(ROLES_TAG))) not in clips:
            clips[key] = clip_for(copy, file.value, name)
        return clips[key]

    def make_actor(self, copy: Node, further: Mapping[str, Node]) -> Actor:
        """An Actor of a copy. It binds each clip on its first use, since binding dozens at once stalls a frame."""
        clips: Any = {**self.own_clips, **further}
        unbound = copy.find_all_matches("**/+AnimBundleNode") if self.own_clips else NodePathCollection()
        unbound.stash()
        actor = Actor(copy, clips, copy=False)
        unbound.unstash()
        return actor

    @cached_property
    def own_clips(self) -> dict[str, Node]:
        """Its clips by name. Empty unless each has a unique one, since an Actor makes up names only as it binds."""
        nodes: list[Any] = list(self.root.find_all_matches("**/+AnimBundleNode"))
        clips = {node.node().bundle.name: node for node in nodes}
        return clips if len(clips) == len(nodes) and all(clips) else {}

    @cached_property
    def names(self) -> frozenset[str]:
        """Its node names, case-folded."""
        return frozenset(fold(node.name) for node in self.root.find_all_matches("**;+s"))

    @cached_property
    def sockets(self) -> OriginalSockets:
        """Where its sockets are, looked up once for all copies. Only for one that is `rigid`."""
        return OriginalSockets(self.root, self.label)

    @cached_property
    def rigid(self) -> bool:
        """Whether it always looks the same: no joints, levels of detail, billboards or the like."""
        nodes = [path.node() for path in self.root.find_all_matches("**")]
        plain = (PandaNode, GeomNode, ModelNode, ModelRoot)
        return all(
            type(node) in plain and node.get_effects().is_empty() and not node.draw_control_mask for node in nodes
        )

    @cached_property
    def has_springs(self) -> bool:
        """Whether its file says that some of its joints swing."""
        return bool(self.root.find(f"**/={SPRINGS_TAG}"))

    @cached_property
    def skeletons(self) -> list[tuple[Skeleton, str]]:
        """The skeleton of each of its Characters, with that one's springs tag."""
        characters = self.root.find_all_matches("**/+Character")
        return [(Rig(each, SkeletonCache()).skeleton, each.get_tag(SPRINGS_TAG)) for each in characters]

    @cached_property
    def normal_mapped(self) -> bool:
        return bool(self.root.find_all_vertex_columns("binormal*"))

    def _keep_only(self, names: Sequence[str]) -> None:
        kept: dict[Node, set[int]] = {}
        for name in names:
            material = picked_material(name)
            for mesh in find_meshes(self.root, name, self.label):
                geoms = (index for index, own in enumerate(material_names(mesh)) if material in (None, fold(own)))
                kept.setdefault(mesh, set()).update(geoms)
        needed = {ancestor for mesh in kept for ancestor in mesh.ancestors}
        for mesh in reversed(own_meshes(self.root)):
            if mesh not in needed:
                mesh.detach_node()
            elif mesh not in kept:
                mesh.node().remove_all_geoms()
            elif len(kept[mesh]) < mesh.node().get_num_geoms():
                _keep_geoms(mesh.node(), sorted(kept[mesh]))


def _keep_geoms(node: GeomNode, kept: list[int]) -> None:
    info = MeshInfo.of(node)
    for index in reversed(range(node.get_num_geoms())):
        if index not in kept:
            node.remove_geom(index)
    if info is not None:
        info.derive(node, lambda level: Level(level.error, [level.geoms[index] for index in kept]))


def mirror_tangents(model: Node) -> None:
    """Flip the handedness of a mirrored model's tangents, so that its normal maps light correctly."""
    for mesh in own_meshes(model):
        for geom in mesh.node().modify_geoms():
            layout = geom.get_vertex_data().get_format()
            if (column := layout.get_column("tangent")) and column.get_num_components() == 4:
                with edited_column(geom.modify_vertex_data(), "tangent") as tangents:
                    tangents[:, 3] *= -1


def _drop_unused_skeleton(character: Node) -> None:
    """Make a Character that skins nothing a plain node, as for a hat picked from a character's file.

    Its joints stay as empty nodes, since they may be used as sockets.
    """
    datas = (geom.get_vertex_data() for mesh in own_meshes(character) for geom in mesh.node().get_geoms())
    if any(data.get_transform_blend_table() or data.get_slider_table() for data in datas):
        return
    character.node().force_update()
    skeleton = Rig(character, SkeletonCache()).skeleton
    PandaNode(character.name).replace_node(character.node())
    for follower in character.find_all_matches("**"):
        follower.clear_effect(FOLLOWS_JOINT)
    present = {node.name for node in character.children}
    for name, rest in zip(skeleton.names, skeleton.shown_rest, strict=True):
        if name not in present:
            character.attach_new_node(name).set_mat(rest)


def prototype(handle: AssetHandle, meshes: Sequence[str], animated: bool = False, still: bool = False) -> Prototype:
    """The shared prototype of these meshes. An `animated` one keeps its clips; a `still` one is never skinned."""
    key = (Prototype, *meshes, animated, still and bool(meshes))
    found: Prototype | None = handle.derived.get(key)
    if found is None:
        found = handle.derived[key] = Prototype(handle, meshes, animated, still)
    return found
