"""Keeps one body's parts off another's model, when a game embodies a character with that."""

from __future__ import annotations

from contextlib import suppress

from ..builds.build import Outfit
from ..builds.rules.candidates import preview
from ..builds.search.generate import default_build
from ..content import AttachmentDefinition, AttachmentError, Catalog
from ..fragments.common import MeshFragment
from ..rig.body import file_key, file_of
from ..rig.nodes import MissingMeshError, Node, find_meshes
from ..scene.subsystem import AttachmentSubsystem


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
