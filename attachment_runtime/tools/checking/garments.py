"""How well a garment's joints fit a rig."""

from collections.abc import Iterator
from dataclasses import replace

from panda3d.core import JointVertexTransform

from ...content import AttachmentDefinition, Problem
from ...content.toml_file import Location
from ...core.problems import suggest
from ...rig.garment import Garment

_LISTED = 6


def check_garment(garment: Garment, definition: AttachmentDefinition, location: Location) -> Iterator[Problem]:
    """Joints that the rig lacks ride a parent, which suits a cape. If most have none to ride, nothing moves."""
    skeleton, weighted = garment.rig.skeleton, _weighted_joints(garment)
    if not (missing := [name for name in weighted if skeleton.find(name) is None]):
        return
    stranded = [name for name in missing if garment.fit.joints.get(name, (None,))[0] is None]
    names = ", ".join(f'"{name}"' for name in missing[:_LISTED]) + (" and more" if missing[_LISTED:] else "")
    fault = f"the rig lacks {len(missing)} of the {len(weighted)} joints that move {garment.label}: {names}."
    hint = suggest(missing[0], skeleton.names, "The rig's joints")
    if 2 * len(stranded) > len(weighted):
        yield definition.problem(f"{fault} Most of it would not move.{hint}", *location, "model")
    else:
        problem = definition.problem(f"{fault} Each rides its nearest parent that it has.{hint}", *location, "model")
        yield replace(problem, severity="warning")


def _weighted_joints(garment: Garment) -> list[str]:
    names: dict[str, None] = {}
    for mesh in garment.fit.meshes:
        for data, _, _ in mesh.skins:
            table = data.get_transform_blend_table()
            for blend in table.get_blends() if table else ():
                for transform in blend.get_transforms():
                    if isinstance(transform, JointVertexTransform):
                        names[transform.get_joint().name] = None
    return [name for name in names if "#bind" not in name]  # the loader's stand-ins for a joint's second bind pose
