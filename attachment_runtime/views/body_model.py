"""A body's own model: loading it into an Actor, and recognising it in a node that the game has loaded."""

from __future__ import annotations

from contextlib import ExitStack, suppress

from direct.actor.Actor import Actor

from ..builds.build import Outfit
from ..builds.rules.candidates import preview
from ..builds.search.generate import default_build
from ..content import AttachmentDefinition, AttachmentError, BodyDefinition, Catalog
from ..content.stats import StatChange
from ..core.names import find_name
from ..core.problems import suggest
from ..fragments import SkeletalMeshFragment
from ..fragments.common import MeshFragment
from ..rig.body import file_key, file_of, set_body
from ..rig.clips import play_looped
from ..rig.nodes import MissingMeshError, Node, find_meshes, offset, own_meshes
from ..rig.prototypes import prototype
from ..rig.skeleton import SkeletonCache
from ..rig.sockets import Sockets
from ..scene.subsystem import AttachmentSubsystem
from .standalone import MODELS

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
    models = (each for each in body.fragments if each is not mesh and each.provides in MODELS)
    fragments = tuple(each for each in (*mesh.children, *models) if not isinstance(each, StatChange))
    return AttachmentDefinition(id=body.id, fragments=fragments, sockets=body.sockets)


def as_worn_by(node: Node, outfit: Outfit, attachments: AttachmentSubsystem) -> Outfit:
    """The outfit itself, unless the node is the model of another body.

    Then it is that body's default parts, with those changes to the outfit's own defaults that fit it.
    """
    catalog = attachments.catalog
    bodies, own = catalog.derived(_bodies), catalog.get(outfit.root)
    found = bodies_modelled_by(node, bodies, attachments) if len(bodies) > 1 else []
    if own is None or own.kind != "body" or not found or own.id in found:
        return outfit
    defaults: Outfit = default_build(own.id, catalog)
    shown: Outfit = default_build(found[0], catalog)
    for path in defaults.parts:
        if outfit.part_at(path) is None:
            shown = shown.without_part(path)
    for path, name in outfit.parts.items():
        with suppress(AttachmentError):  # it has no such slot
            if catalog.get(name) is not catalog.get(defaults.part_at(path) or ""):
                shown = choice.build if (choice := preview(shown, path, name, catalog)).fits else shown
    return shown.replace(looks={at: look for at, look in outfit.looks.items() if not at or shown.part_at(at)})


def _bodies(catalog: Catalog) -> list[AttachmentDefinition]:
    return [definition for definition in catalog if definition.kind == "body"]


def bodies_modelled_by(node: Node, bodies: list[AttachmentDefinition], attachments: AttachmentSubsystem) -> list[str]:
    """The names of the bodies whose model this may be, by the surest sign that there is."""
    component = attachments.component_of(node)
    if component and component.definition and any(mount.actor is node for mount in component.mounts):
        return [body.id for body in bodies if body.id == component.definition.id]
    models = {body.id: [each for each in body.fragments if isinstance(each, MeshFragment)] for body in bodies}
    file = file_of(node)
    by_file = [name for name, own in models.items() if any(file_key(each.model) == file for each in own)]
    return by_file or [name for name, own in models.items() if _has_meshes(node, own)]


def _has_meshes(node: Node, models: list[MeshFragment]) -> bool:
    with suppress(MissingMeshError):
        return bool([find_meshes(node, name, "") for model in models for name in model.meshes])
    return False
