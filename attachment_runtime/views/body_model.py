"""Loads a body's own model into an Actor, for `embody` with no node."""

from __future__ import annotations

from contextlib import ExitStack

from direct.actor.Actor import Actor

from ..builds.build import Outfit
from ..content import AttachmentDefinition, AttachmentError, BodyDefinition, Catalog
from ..content.stats import StatChange
from ..core.names import find_name
from ..core.problems import suggest
from ..fragments import SkeletalMeshFragment
from ..rig.body import set_body
from ..rig.clips import play_looped
from ..rig.nodes import Node, offset, own_meshes
from ..rig.prototypes import prototype
from ..rig.skeleton import SkeletonCache
from ..rig.sockets import Sockets
from ..scene.subsystem import AttachmentSubsystem

_PLACED = "attachment-body"
"""The node that has the model's offset and scale, so that the Actor's own transform is left to the game."""


def body_definition(outfit: Outfit, catalog: Catalog) -> BodyDefinition:
    """An outfit's body, or an empty one if the packs have none of that name."""
    return body if isinstance(body := catalog.get(outfit.root), BodyDefinition) else BodyDefinition()


def load_body(attachments: AttachmentSubsystem, outfit: Outfit, actor: Actor) -> ExitStack:
    """Replace an Actor's model and clips with those of an outfit's body, blocking. Close the result to free the files.

    A body with no model of its own borrows a skeleton from a garment in `outfit`. On an error the Actor is unchanged.
    """
    body = body_definition(outfit, attachments.catalog)
    candidates = filter(None, (body, *map(attachments.catalog.get, outfit.parts.values())))
    skinned = ((each, mesh) for each in candidates for mesh in each.fragments if isinstance(mesh, SkeletalMeshFragment))
    source, mesh = next(skinned, (body, None))
    if mesh is None:
        raise AttachmentError(
            "The character has no skeletal_mesh to make an Actor of. Give its body one, or pass a node to embody."
        )
    with ExitStack() as held:
        handles = {file: attachments.assets.acquire(file) for file in {mesh.model, *mesh.animations.values()}}
        for handle in handles.values():
            held.callback(attachments.assets.release, handle)
        for handle in handles.values():
            while not handle.done:
                attachments.assets.wait()
            if handle.error is not None:
                raise AttachmentError(handle.error)
        original = prototype(handles[mesh.model], mesh.meshes, animated=True)
        model = original.copy_to(Node())
        if not (character := model.find("**/+Character")):
            raise AttachmentError(source.problem(f"{mesh.model.name} has no joints or animations.", "fragments"))
        for borrowed in own_meshes(model) if source is not body else ():
            borrowed.node().remove_all_geoms()
        set_body(Sockets(model, mesh.model.name, SkeletonCache()), body)
        clips = {name: original.clip(model, handles[file], name) for name, file in mesh.animations.items()}
        names = {name: name for name in (*original.own_clips, *clips)}
        if mesh.loop and original.own_clips and not find_name(names, mesh.loop):
            fault = f'{mesh.model.name} has no animation "{mesh.loop}".' + suggest(mesh.loop, names, "Its animations")
            raise AttachmentError(source.problem(fault, "fragments"))

        if placed := actor.find(_PLACED):
            placed.remove_node()
            actor.clearPythonData()
        actor.load_model(model, copy=False, autoBindAnims=not original.own_clips)  # binding dozens stalls a frame
        actor.load_anims({**original.own_clips, **clips})
        placed = actor.attach_new_node(_PLACED)
        placed.set_transform(offset(mesh.pos, mesh.hpr, mesh.scale))
        character.reparent_to(placed)
        if mesh.loop:
            play_looped(actor, find_name(names, mesh.loop) or mesh.loop)
        if source is body and (rest := _other_fragments(body, mesh)).fragments:
            held.callback(attachments.add_component(actor, definition=rest).destroy)
        return held.pop_all()


def _other_fragments(body: BodyDefinition, mesh: SkeletalMeshFragment) -> AttachmentDefinition:
    """What hangs on the body's mesh, and its further models. The outfit's view applies the rest, and counts stats."""
    models = (each for each in body.fragments if each is not mesh and each.provides in ("model", "skeleton"))
    fragments = tuple(each for each in (*mesh.children, *models) if not isinstance(each, StatChange))
    return AttachmentDefinition(id=body.id, fragments=fragments, sockets=body.sockets)
