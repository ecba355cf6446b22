"""Works out where a skin's bind pose stands. glTF does not say: a skin is drawn the same from any space."""

import numpy as np

from ...geometry.arrays import Array, length, unit
from .tree import NodeTree

_STANDING, _NEAR = 0.7, 0.1
_FROM_A_JOINT, _NO_ORIGIN = 0.6, 0.7
"""The weights of the evidence, against a mismatch of shape, which is about 1.3 for a figure that is tipped over."""


def placeholders(tree: NodeTree, skin: int, inverse_binds: Array) -> Array:
    """For each joint, whether it moves no vertex and is bound at the origin, as Sketchfab leaves such joints."""
    document = tree.document
    unused: Array = length(inverse_binds[:, 3, :3]) == 0
    users = {node.mesh for node in tree.nodes if node.skin == skin}
    meshes = [mesh for number, mesh in enumerate(document.gltf.meshes) if number in users]
    for attributes in (part.attributes for mesh in meshes for part in mesh.primitives if unused.any()):
        for key in attributes:
            if key.startswith("JOINTS_") and (other := key.replace("JOINTS", "WEIGHTS")) in attributes:
                joints, weights = document.accessor(attributes[key], 4), document.accessor(attributes[other], 4)
                unused &= ~np.isin(np.arange(len(unused)), joints[weights != 0] if len(joints) == len(weights) else [])
    return unused & (not unused.all())


def bind_space(tree: NodeTree, skin: int, joints: list[int], inverse_binds: Array, armature: int | None) -> Array:
    """The matrix from a skin's vertices to the scene. `joints` are those with a real bind matrix, topmost first.

    If the nodes rest in the bind pose, any joint tells. If they are posed, it is one of the spaces that exporters
    bind in: that in which the joints best match the nodes and stand upright.
    """
    moves = inverse_binds @ tree.world[joints]
    bound, rest = np.linalg.inv(inverse_binds)[:, 3], tree.world[joints, 3, :3]
    middle = rest.mean(axis=0)
    spread = length(rest - middle).mean()
    if len(joints) < 3 or not spread or length((bound @ moves[0])[:, :3] - rest).max() < 0.01 * spread:
        return np.array(moves[0])
    size = np.cbrt(np.median(np.linalg.det(moves)))
    mesh = next((index for index in tree.order if tree.nodes[index].skin == skin), None)
    spaces = [(0.0, tree.world_of(node).copy()) for node in (None, mesh, armature)]
    if abs(unit(moves[0, :3, :3])).max(axis=1).min() > 0.9999:  # the pose has not turned the top joint
        spaces.append((_FROM_A_JOINT, moves[0]))
    found = [(np.inf, moves[0])]
    for doubt, space in spaces:
        if (factor := size / np.cbrt(np.linalg.det(space))) <= 0:
            continue
        if rescaled := abs(factor - 1) > 0.02:
            space[:3, :3] *= factor
        places = (bound @ space)[:, :3]
        centre, low = places.mean(axis=0), places[:, 2].min()
        doubt += (length(places - centre - rest + middle).mean() - _STANDING * (centre[2] - low)) / spread
        if rescaled and abs(low) > 0.3 * spread:  # as in a quantised mesh, its origin means nothing either
            space[3, :3] += *(middle - centre)[:2], rest[:, 2].min() - low
            doubt += _NO_ORIGIN
        found.append((doubt + _NEAR * (rescaled + min(length(centre - middle) / spread, 4)), space))
    return np.array(min(found, key=lambda pair: pair[0])[1])
