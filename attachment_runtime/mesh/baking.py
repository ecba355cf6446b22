"""Skins a merged mesh once for each frame of a clip, so that drawing it needs no joints."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from panda3d.core import (
    BoundingBox,
    Geom,
    GeomVertexArrayData,
    GeomVertexArrayFormat,
    GeomVertexData,
    GeomVertexFormat,
    JointVertexTransform,
    LMatrix4,
    LPoint3,
)

from ..assets.columns import column_view, read_column
from ..core.steps import Steps, slices
from ..rig.skeleton import Rig
from ..rig.skin import Influence, correction_of
from .merge import Color, Merged

Poses = NDArray[np.float32]
"""Skinning matrices, by frame and then by joint."""


def sample_poses(rig: Rig, pose: Callable[[int], object], frames: int) -> Steps[Poses]:
    """Record a clip. `pose(frame)` puts the rig's animation on a frame."""
    joints, matrix = [JointVertexTransform(joint) for joint in rig.joints], LMatrix4()
    poses = np.empty((frames, len(joints), 4, 4), np.float32)
    for frame in range(frames):
        pose(frame)
        rig.bundle.force_update()
        for index, joint in enumerate(joints):
            joint.get_matrix(matrix)
            poses[frame, index] = np.asarray(matrix)
        yield
    return poses


class BakedMesh:
    """What joints move of a mesh, as one vertex array for each frame. All colourings of the mesh share these."""

    def __init__(self, merged: Merged) -> None:
        self._merged = merged
        self._frames: list[tuple[GeomVertexArrayData, BoundingBox]] = []
        self._undyed: list[Geom] = []

    def bake(self, poses: Poses, after: LMatrix4) -> Steps[None]:
        """Skin the mesh in each pose, and then move it by `after`."""
        merged = self._merged
        assert merged.skin is not None
        source, blends = merged.template.get_vertex_data(), merged.skin.blends
        layout = baked_format(source.get_format()).get_array(0)
        numbers: dict[Influence, int] = {}
        width = max(map(len, blends))
        table = np.zeros((len(blends), width, 2), np.float32)
        for run in slices(blends):
            rows = ([(numbers.setdefault(each, len(numbers)), weight) for each, weight in blends[at]] for at in run)
            table[run.start : run.stop] = [row + [(0, 0)] * (width - len(row)) for row in rows]
            yield
        picks, weights = table[..., 0].astype(np.intp), table[:, None, :, 1]
        corrections = np.array([correction_of(each) for each in numbers], np.float32)
        joints, fixed = [each.joint or 0 for each in numbers], [each.joint is None for each in numbers]
        blend_of_row, last = read_column(source, "transform_blend")[:, 0], np.array(after, np.float32)[:, :3]
        columns = {column.get_name().get_name(): column for column in layout.get_columns()}
        rest = {name: read_column(source, name).astype(np.float32) for name in columns}
        content = bytearray(len(blend_of_row) * layout.get_stride())
        for name, values in rest.items():
            column_view(content, layout, name)[:] = values
        for pose in poses:
            moves = pose[joints]
            moves[fixed] = np.identity(4)
            matrices = (weights @ (corrections @ moves @ last).reshape(-1, 12)[picks]).reshape(-1, 4, 3)[blend_of_row]
            for name, values in rest.items():
                moved = np.einsum("vi,vij->vj", values[:, :3], matrices[:, :3])
                if name == "vertex":
                    moved += matrices[:, 3]
                    bounds = BoundingBox(LPoint3(*moved.min(axis=0)), LPoint3(*moved.max(axis=0)))
                else:
                    moved /= np.sqrt(np.einsum("vi,vi->v", moved, moved) + 1e-30)[:, None]
                column_view(content, layout, name)[:, :3] = moved
            (array := GeomVertexArrayData(layout, Geom.UH_static)).modify_handle().copy_data_from(content)
            self._frames.append((array, bounds))
            yield
        still, template = GeomVertexData(source), merged.template.make_copy()
        still.set_format(baked_format(source.get_format()))
        still.set_array(0, array)
        template.set_vertex_data(still)
        self._merged = Merged(template, None, merged.part_of_row)  # without the weights, which are no longer needed

    def geoms(self, colors: Sequence[Color]) -> Iterator[Geom]:
        """A Geom for each baked frame. `colors` has a flat colour, or None, for each part that was merged."""
        coloured = self._merged.dyed(self._merged.template, colors)
        if not any(colors):
            self._undyed = self._undyed or list(self._framed(coloured))
        return self._framed(coloured) if any(colors) else iter(self._undyed)

    def _framed(self, coloured: Geom) -> Iterator[Geom]:
        for array, bounds in self._frames:
            data, geom = GeomVertexData(coloured.get_vertex_data()), coloured.make_copy()
            data.set_array(0, array)
            geom.set_vertex_data(data)
            geom.set_bounds(bounds)
            yield geom


@cache
def baked_format(source: GeomVertexFormat) -> GeomVertexFormat:
    """No skinning columns. The first array has what differs between frames, and the second what does not."""
    moves = {"vertex", "normal"} | ({"tangent", "binormal"} if source.has_column("binormal") else set())
    moving, still, layout = GeomVertexArrayFormat(), GeomVertexArrayFormat(), GeomVertexFormat()
    for column in source.get_columns():
        name, size, contents = column.get_name(), column.get_num_components(), column.get_contents()
        if name.get_name() in moves:
            moving.add_column(name, size, Geom.NT_float32, contents)
        elif name.get_name() != "transform_blend":
            still.add_column(name, size, column.get_numeric_type(), contents)
    for array in moving, still:
        if array.get_num_columns():
            layout.add_array(array)
    return GeomVertexFormat.register_format(layout)
