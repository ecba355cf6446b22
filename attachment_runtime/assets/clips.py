"""Animations from files of their own."""

from __future__ import annotations

from typing import Any

from panda3d.core import (
    AnimBundleNode,
    AnimChannelMatrixXfmTable,
    AnimGroup,
    CharacterJoint,
    CPTA_float,
    NodePath,
    PTA_float,
    TransformState,
)

from ..core.problems import AttachmentError

_TABLES = "ijkabchprxyz"  # scale, shear, rotation, position


def clip_for(model: NodePath[Any], file: NodePath[Any], name: str) -> NodePath[Any]:
    """The file's animation, holding still the joints that it lacks: Panda3D would shrink them to nothing."""
    found: Any = file.find("**/+AnimBundleNode")
    if not found:
        raise AttachmentError(f'The file of the animation "{name}" holds no animation.', "animations")
    character: Any = model.find("**/+Character")
    clip = found.node().get_bundle().copy_bundle()
    _fill_in(character.node().get_bundle(0), clip)
    clip.sort_descendants()
    return NodePath(AnimBundleNode(name, clip))


def _fill_in(part: Any, channel: AnimGroup) -> None:
    for child in part.get_children():
        below = channel.get_child_named(child.name)
        if below is None and isinstance(child, CharacterJoint):
            rest = TransformState.make_mat(child.get_default_value())
            below = AnimChannelMatrixXfmTable(channel, child.name)
            for table, value in zip(_TABLES, (*rest.scale, *rest.shear, *rest.hpr, *rest.pos), strict=True):
                values = PTA_float()
                values.push_back(value)
                below.set_table(table, CPTA_float(values))
        if below is not None:
            _fill_in(child, below)
