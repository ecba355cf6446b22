"""All that the studio and the preview know of how the scene holds a component."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

from direct.actor.Actor import Actor
from panda3d.core import CharacterJoint, LMatrix4

from ..content import AttachmentDefinition, Fragment
from ..content.definition import walk_fragments
from ..fragments import LaserFragment
from ..fragments.common import PlacedFragment
from ..rig.nodes import Node, own_meshes, own_nodes
from ..rig.skeleton import Rig, Rigging
from ..scene import AttachmentComponent, LoadRequest, Mount


def mounts_of(component: AttachmentComponent) -> list[Mount]:
    """In the order of `walk_fragments`."""
    return component._attachment.mounts if component._attachment else []


def actors_of(component: AttachmentComponent) -> list[Actor]:
    return [mount.actor for mount in mounts_of(component) if mount.actor]


def beams_of(component: AttachmentComponent) -> list[Node]:
    """What is drawn but has no part in its size."""
    return [mount.state for mount in mounts_of(component) if isinstance(mount.fragment, LaserFragment)]


def fragment_node(component: AttachmentComponent, index: int) -> Node | None:
    """The node that has the offset of the fragment at this place in `walk_fragments`."""
    mounts = mounts_of(component)
    return mounts[index]._node if mounts else None


def has_offset(fragment: Fragment | None) -> TypeGuard[PlacedFragment]:
    """Whether its `pos`, `hpr` and `scale` move it."""
    return isinstance(fragment, PlacedFragment) and not getattr(fragment, "leader_pose", False)


def places_itself(definition: AttachmentDefinition) -> bool:
    """Whether it finds its own place on an owner, by a socket or by following the pose."""
    named = any(isinstance(fragment, PlacedFragment) and fragment.socket for fragment in definition.fragments)
    return named or any(getattr(item, "leader_pose", False) for _, item in walk_fragments(definition.fragments))


def blank(component: AttachmentComponent) -> None:
    """Draw nothing of its first model, but still what is mounted on it."""
    for mesh in own_meshes(mounts_of(component)[0]._expose()):
        mesh.node().remove_all_geoms()


def freeze(component: AttachmentComponent) -> None:
    """Keep it as last requested, out of the reach of `AttachmentSubsystem.refresh`."""
    component._latest = None


def files_outside_packs(request: LoadRequest) -> set[str]:
    return {file for handle in request._handles.values() if handle.asset.root is None for file in handle.files}


def sockets_of(component: AttachmentComponent) -> Iterator[Node]:
    """The named nodes of its models that are no joints and have no meshes."""
    for model in component._models:
        names = set(model.names()) - {name for rig in model.rigs for name in rig.skeleton.names}
        yield from (node for node in own_nodes(model.root) if node.name in names and not own_meshes(node))


def characters_of(component: AttachmentComponent) -> list[Node]:
    """The Characters of its models. A garment's is its leader's."""
    return [rig.character for model in component._models for rig in model.rigs]


@dataclass(frozen=True)
class Joint:
    name: str
    parent: int | None
    rest: LMatrix4
    """In its Character's space."""
    node: CharacterJoint


def joints_of(character: Node) -> list[Joint]:
    rig = Rig(character, Rigging())
    skeleton = rig.skeleton
    return [Joint(*each) for each in zip(skeleton.names, skeleton.parents, skeleton.rest, rig.joints, strict=True)]
