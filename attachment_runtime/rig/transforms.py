"""Matrices and node transforms that stay usable when something is tiny, flat or animated."""

from itertools import takewhile

from panda3d.core import Character, CharacterJointEffect, LMatrix4, LVecBase3, LVector3, TransformState, look_at

from .nodes import FOLLOWS_JOINT, Node


def inverse(matrix: LMatrix4) -> LMatrix4 | None:
    """The inverse of an affine matrix, or None if it has none.

    Panda3D calls a matrix singular below a fixed determinant, which an armature in centimetres comes close to.
    """
    size = matrix.get_row3(0).length()
    result = LMatrix4()
    if size > 0.1 and result.invert_affine_from(matrix):
        return result
    if size > 0 and result.invert_affine_from(LMatrix4.scale_mat(1 / size) * matrix):
        return result * LMatrix4.scale_mat(1 / size)
    return None


def safe_inverse(matrix: LMatrix4) -> LMatrix4:
    """The inverse, or the identity for a matrix that is scaled to nothing."""
    return inverse(matrix) or LMatrix4.ident_mat()


def axis_scales(matrix: LMatrix4) -> list[float]:
    """How much a matrix stretches each of the three axes."""
    return [matrix.get_row3(axis).length() for axis in range(3)]


def max_scale(matrix: LMatrix4) -> float:
    """How much a matrix enlarges a bounding sphere."""
    return max(axis_scales(matrix))


def look_along(origin: LVecBase3, forward: LVecBase3, up: LVecBase3) -> LMatrix4:
    """An unscaled transform at `origin`, with +Y along `forward` and +Z as near to `up` as that allows."""
    look_at(matrix := LMatrix4(), LVector3(forward), LVector3(up))
    matrix.set_row(3, origin)
    return matrix


def unscaled(matrix: LMatrix4) -> LMatrix4:
    """The position and rotation of a matrix, without its scale or shear."""
    return look_along(matrix.get_row3(3), matrix.get_row3(1), matrix.get_row3(2))


def posed_transform(node: Node, relative_to: Node | None = None) -> TransformState:
    """A node's transform in the current pose of every character above it, whether or not those were drawn."""
    if relative_to is not None:
        between = posed_transform(relative_to).invert_compose(posed_transform(node))
        return _below_common_ancestor(node, relative_to) if between.is_invalid() else between
    path = list(node.ancestors)
    posed: list[Character] = []
    animated = 0
    for depth, ancestor in enumerate(path, 1):
        effect = ancestor.get_effect(FOLLOWS_JOINT)
        if isinstance(effect, CharacterJointEffect) and (character := effect.get_character()):
            animated = depth
            if character not in posed:
                posed.append(character)
                character.force_update()
    # Asking Panda3D across a joint would use up the character's one update of this frame, and so freeze its pose.
    transform = path[animated].get_net_transform() if animated < len(path) else TransformState.make_identity()
    for ancestor in reversed(path[:animated]):
        transform = transform.compose(ancestor.get_transform())
    return transform


def relative_mat(node: Node, other: Node) -> LMatrix4:
    """As `node.get_mat(other)`, which raises if a game has scaled something above them to nothing along an axis."""
    between = node.get_transform(other)
    return LMatrix4((_below_common_ancestor(node, other) if between.is_invalid() else between).get_mat())


def _below_common_ancestor(node: Node, other: Node) -> TransformState:
    """A node's transform in another's space, whatever is above both. If that space is itself flat, the identity."""
    top, ends = node.get_common_ancestor(other), []
    for end in other, node:
        transform = TransformState.make_identity()
        for step in takewhile(lambda step: step != top, end.ancestors):
            transform = step.get_transform().compose(transform)
        ends.append(transform)
    return TransformState.make_identity() if ends[0].is_singular() else ends[0].invert_compose(ends[1])
