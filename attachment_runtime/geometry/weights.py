"""Rounds skin weights, so that a mesh has fewer distinct sets of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .arrays import Array, squared_length

_TURN = 1.1
"""How far ordinary animation moves a point that is one unit from a joint's origin."""
_GRIDS = ((1, 1), (2, 2), (4, 2), (4, 3), (8, 2), (8, 3), (16, 2), (16, 4), (32, 4), (256, None))
"""The roundings on offer, cheapest first: into how many parts a vertex is shared, and among how many joints."""


def coarsen(
    joints: Array, weights: Array, positions: Array, parents: Sequence[int | None], origins: Array, tolerance: float
) -> tuple[Array, Array]:
    """Influences with few distinct sets, which move a vertex by about `tolerance` at most in ordinary animation.

    `joints` and `weights` have a row for each vertex. `positions` and the joints' `origins` are in the bind pose.
    Each row of the result has its joints in ascending order, then joint 0 with weight 0 in the unused places.
    A row depends on no other, so garments agree along a seam.
    """
    joints, weights = np.where(weights > 0, joints, 0).astype(np.intp), weights.clip(0).astype(np.float32)
    if not weights.size:
        return joints, weights
    weights /= weights.sum(axis=1, keepdims=True) + np.float32(1e-30)
    tree, limit = _JointTree(parents, origins), np.float32((tolerance / _TURN) ** 2)
    joints, weights = _merged(tree.folded(joints, weights, positions, limit), weights)
    if weights.shape[1] > 1:
        mixed = np.flatnonzero(weights[:, 1])
        order = np.argsort(-weights[mixed], axis=1, kind="stable")
        joints[mixed], weights[mixed] = (rows[mixed[:, None], order] for rows in (joints, weights))
        weights[mixed] = _rounded(weights[mixed], tree.levers(joints[mixed], positions[mixed]), limit)
        joints[mixed], weights[mixed] = _merged(joints[mixed], weights[mixed])
    weights[:, 0] = np.rint(weights[:, 0] * 256) / 256
    return joints, weights


class _JointTree:
    """Moving weight from one joint to another moves a vertex by the turn of each joint on the way between them, times
    its distance from that joint. The turns are taken as independent, so their squares add."""

    def __init__(self, parents: Sequence[int | None], origins: Array) -> None:
        self._origins = np.asarray(origins, np.float32)
        self._parents = np.array([joint if parent is None else parent for joint, parent in enumerate(parents)])
        each = np.arange(len(parents))
        self._beneath = np.zeros((len(parents), len(parents)), bool)
        """Whether the first joint is the second or lies beneath it."""
        above = each
        while not self._beneath[each, above].all():
            self._beneath[each, above] = True
            above = self._parents[above]

    def folded(self, joints: Array, weights: Array, positions: Array, limit: Any) -> Array:
        """With each small joint replaced by its parent wherever that is near enough."""
        lower, upper = np.nonzero(self._beneath)
        reach = np.zeros(len(self._parents), np.float32)
        np.maximum.at(reach, upper, squared_length(self._origins[lower] - self._origins[upper]))
        small = (reach <= limit) & (self._parents != np.arange(len(reach)))
        joints = joints.copy()
        vertex, place = np.nonzero(small[joints] & (weights > 0))
        # As if the joint had all that small joints have of the vertex, so that a finger's joints go together.
        shares = np.bincount(vertex, weights[vertex, place], len(joints))[vertex] ** 2
        moved = np.zeros(len(vertex))
        while len(vertex):
            joint = joints[vertex, place]
            moved += shares * squared_length(positions[vertex] - self._origins[joint])
            go = small[joint] & (moved <= limit)
            vertex, place, shares, moved = vertex[go], place[go], shares[go], moved[go]
            joints[vertex, place] = self._parents[joint[go]]
        return joints

    def levers(self, joints: Array, positions: Array) -> Array:
        """For each vertex, the matrix whose quadratic form in a change of weights is the square of its movement."""
        count = len(self._parents)
        pairs = joints[:, :, None] * count + joints[:, None, :]
        used = np.flatnonzero(np.bincount(pairs.ravel(), minlength=count * count))
        common = self._beneath[used // count] & self._beneath[used % count]
        origins = (self._origins - self._origins[0]).astype(float)
        table, number = (
            common @ np.c_[-2 * origins, np.ones(count), squared_length(origins)],
            np.zeros(count * count, np.intp),
        )
        number[used] = np.arange(len(used))
        points = positions - self._origins[0].astype(float)
        terms = np.c_[points, squared_length(points), np.ones(len(points))]
        return np.einsum("nabi,ni->nab", table.take(number[pairs], axis=0), terms)  # type: ignore[no-any-return]


def _rounded(weights: Array, levers: Array, limit: Any) -> Array:
    """The cheapest rounding of each row that is within the limit. The rows descend."""
    result, left, totals = weights.copy(), np.arange(len(weights)), weights.cumsum(axis=1)
    for parts, most in _GRIDS:
        kept = totals[:, :most]
        rounded = np.zeros_like(weights)
        rounded[:, :most] = np.rint(kept * (parts / kept[:, -1:])) / parts
        rounded[:, 1 : kept.shape[1]] -= rounded[:, : kept.shape[1] - 1].copy()
        result[left], change = rounded, rounded - weights
        far = np.flatnonzero(np.einsum("na,nab,nb->n", change, levers, change) > limit)
        left, weights, totals, levers = (rows.take(far, axis=0) for rows in (left, weights, totals, levers))
    return result


def _merged(joints: Array, weights: Array) -> tuple[Array, Array]:
    """In canonical order, with each joint once."""
    joints, weights = joints.T.copy(), weights.T.copy()
    for last in range(len(joints) - 1, 0, -1):
        for first in range(last):
            moved = weights[last] * (joints[first] == joints[last])
            weights[first] += moved
            weights[last] -= moved
    order = np.argsort(np.where(weights > 0, joints, 2**31).T, axis=1), np.arange(joints.shape[1])[:, None]
    return (joints * (weights > 0))[order], weights[order]
