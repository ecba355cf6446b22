"""Records which body definition and file a character came from, in tags that its copies keep."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable

from ..assets.conventions import ROLES_TAG
from ..content.kinds import BodyDefinition
from ..core.names import find_name
from ..core.problems import AttachmentError, suggest
from .humanoid import read_roles
from .nodes import Node
from .sockets import Sockets

_BODY_TAG, _FILE_TAG = "attachment-body", "attachment-file"


def set_body(model: Sockets, body: BodyDefinition) -> bool:
    """Give a model a body's name and its `joints`, and say whether that changed anything."""
    names = {name: name for rig in model.rigs for name in rig.skeleton.names}
    for role, name in body.joints.items():
        if find_name(names, name) is None:
            fault = f'{model.label} has no joint "{name}" to be its {role}.' + suggest(name, names, "Its joints")
            raise AttachmentError(body.problem(fault, "joints", role))
    changed = False
    for character in (rig.character for rig in model.rigs):
        tags = {_BODY_TAG: body.id}
        if body.joints:
            before = read_roles(character.get_tag(ROLES_TAG))
            kept = {role: name for role, name in before.items() if name not in body.joints.values()}
            tags[ROLES_TAG] = json.dumps(kept | body.joints, sort_keys=True)
        for key, value in tags.items():
            changed |= character.get_tag(key) != value
            character.set_tag(key, value)
    return changed


def set_file(model: Node, path: str) -> None:
    """Note which file a model was loaded from. Of a model, an Actor keeps only the Characters."""
    for character in model.find_all_matches("**/+Character"):
        character.set_tag(_FILE_TAG, file_key(path))


def file_of(model: Node) -> str:
    """The `file_key` that `set_file` recorded, or else an empty string."""
    return character.get_tag(_FILE_TAG) if (character := model.find("**/+Character")) else ""


def file_key(path: str) -> str:
    """A string that is the same for every path to one file."""
    return os.fsencode(os.path.normcase(os.path.realpath(path))).hex()


def body_of(models: Iterable[Sockets]) -> str:
    """The name of the body definition of the first model that has one, or else an empty string."""
    return next(filter(None, (rig.character.get_tag(_BODY_TAG) for model in models for rig in model.rigs)), "")
