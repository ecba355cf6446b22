"""Reads a model's meshes into the arrays that simplification works on."""

from typing import Any

import numpy as np
from panda3d import core
from panda3d.core import Geom, GeomVertexData, NodePath, RenderState
from PIL import Image

from ...geometry.arrays import Array, diameters
from ...geometry.levels import Level
from ...geometry.simplify import simplify
from ...geometry.surface import Surface
from ..columns import count_faces, triangles_of

_TRIANGLES = 1_200_000
"""Nodes past this many in one model get no levels, so that the worker stays within its time."""
_BEND = 45
"""Degrees by which each joint turns in the trial poses, of which there is one for each axis."""
_MORPH_GROUPS = 8
"""A mesh's morph targets are dealt into this many groups at most, and each group is one more trial pose."""
_TEXELS = 256
_COLUMNS: list[tuple[str, int, Any]] = [
    ("vertex", 3, Geom.C_point),
    ("normal", 3, Geom.C_normal),
    ("color", 4, Geom.C_color),
    ("texcoord", 2, Geom.C_texcoord),
    ("transform_blend", 1, Geom.C_index),
]


def levels_of(model: NodePath) -> list[list[Level]]:
    """For each of `model.find_all_matches("**/+GeomNode")`, its levels from the finest to the one that is empty.

    A mesh with lines or points has none.
    """
    reader, budget = SurfaceReader(model), _TRIANGLES
    paths, chosen = model.find_all_matches("**/+GeomNode"), []
    for number, path in enumerate(paths):
        if (size := count_faces(path.node())) <= budget and reader.add(path):
            budget -= size
            chosen.append(number)
    made = dict(zip(chosen, simplify(reader.surface(), reader.starts, reader.nodes), strict=True)) if chosen else {}
    return [made.get(number, []) for number in range(len(paths))]


class SurfaceReader:
    """Gathers nodes into one Surface, since NumPy does many small meshes faster together than apart."""

    def __init__(self, model: NodePath) -> None:
        self._joints: dict[int, Array] = {}
        for character in [model, *model.find_all_matches("**/+Character")]:
            if isinstance(node := character.node(), core.Character):
                for bundle in node.get_bundles():
                    self._bend(bundle, np.tile(np.eye(4), (4, 1, 1)))
        self._textures: dict[core.Texture | None, int] = {None: 0}
        self._poses: list[Array] = []
        self._geoms: list[dict[str, Array]] = []
        self.starts = [0]
        """The first row of each Geom."""
        self.nodes: list[tuple[Array, float, range]] = []
        """The centre, the scale and the Geoms of each node."""

    def add(self, path: NodePath) -> bool:
        """False for a node that cannot be simplified."""
        node: Any = path.node()
        geoms = [geom.decompose() for geom in node.get_geoms()]
        if not geoms or not all(map(_is_plain, geoms)):
            return False
        read = [_columns(geom) for geom in geoms]
        used = np.vstack([_reach(each) for each in read])
        if not len(used) or not (abs(used) < 1e15).all():
            return False
        if not (size := diameters(np.zeros(len(used), int), used, 1)[0]):
            return False
        centre, scale = (used.min(axis=0) + used.max(axis=0)) / 2, float(2 ** np.ceil(np.log2(size)))
        blends: dict[tuple[tuple[int, float], ...], int] = {}
        for geom, state, each in zip(geoms, node.get_geom_states(), read, strict=True):
            count, mixes = len(each["points"]), _mixes(geom.get_vertex_data())
            numbers = np.array([blends.setdefault(mix, len(self._poses) + len(blends)) for mix in mixes])
            each["blend"] = numbers.take(each["blend"], mode="clip")
            each["points"] = (each["points"] - centre) / np.float32(scale)
            each["shifts"] /= np.float32(scale)
            each["triangles"] += self.starts[-1]
            texture, unread = self._texture(path.get_net_state().compose(state))
            same = {"node": len(self.nodes), "geom": len(self._geoms), "texture": texture, "unread": unread}
            self._geoms.append(each | {name: np.full(count, value) for name, value in same.items()})
            self.starts.append(self.starts[-1] + count)
        still, to_node = np.tile(np.eye(4), (4, 1, 1)), np.diag([scale, scale, scale, 1])
        to_node[3, :3] = centre
        for mix in blends:
            matrices = sum(self._joints.get(joint, still) * weight for joint, weight in mix) if mix else still
            self._poses.append(np.hstack(list((to_node @ matrices @ np.linalg.inv(to_node))[..., :3])))
        self.nodes.append((centre, scale, range(len(self._geoms) - len(geoms), len(self._geoms))))
        return True

    def surface(self) -> Surface:
        columns = {name: np.concatenate([each[name] for each in self._geoms]) for name in self._geoms[0]}
        moving = columns["shifts"].any(axis=(0, 2))
        columns["shifts"] = columns["shifts"][:, moving].reshape(len(columns["points"]), -1)
        texels = np.stack([_texels(texture) for texture in self._textures])
        return Surface(**columns, poses=np.array(self._poses, np.float32), texels=texels)

    def _bend(self, part: Any, above: Array) -> None:
        if part.is_character_joint():
            net, skinning = core.LMatrix4(), core.LMatrix4()
            part.get_net_transform(net)
            core.JointVertexTransform(part).get_matrix(skinning)
            origin = (np.array(net)[3] @ np.linalg.pinv(np.array(skinning)))[:3]
            turns = np.array(
                [core.LMatrix4.ident_mat(), *(core.LMatrix4.rotate_mat(_BEND, tuple(axis)) for axis in np.eye(3))],
                float,
            )
            turns[:, 3, :3] = origin - origin @ turns[:, :3, :3]
            above = self._joints[part.this] = turns @ above
        for child in part.get_children():
            self._bend(child, above)

    def _texture(self, state: RenderState) -> tuple[int, bool]:
        attrib: Any = state.get_attrib(core.TextureAttrib)
        stages = list(attrib.get_on_stages()) if attrib else []
        textures = [attrib.get_on_texture(stage) for stage in stages]
        textures = [texture for texture in textures if texture.get_x_size() * texture.get_y_size() != 1]
        if len(textures) == 1 and _is_readable(textures[0]) and not state.has_attrib(core.TexMatrixAttrib):
            return self._textures.setdefault(textures[0], len(self._textures)), False
        return 0, bool(textures)


def _is_plain(geom: Geom) -> bool:
    layout = geom.get_vertex_data().get_format()
    triangles = all(isinstance(primitive, core.GeomTriangles) for primitive in geom.get_primitives())
    return triangles and layout.has_column("vertex")


def _is_readable(texture: core.Texture) -> bool:
    flat = texture.get_texture_type() == core.Texture.TT_2d_texture
    return flat and texture.get_component_width() == 1 and bool(texture.get_uncompressed_ram_image())


def _columns(geom: Geom) -> dict[str, Array]:
    layout, source = core.GeomVertexArrayFormat(), geom.get_vertex_data().get_format()
    targets = [delta.name for delta in source.get_morph_deltas() if delta.name.startswith("vertex.")]
    for name, width, contents in _COLUMNS + [(target, 3, Geom.C_other) for target in targets]:
        layout.add_column(core.InternalName.make(name), width, Geom.NT_float32, contents)
    data = geom.get_vertex_data().convert_to(core.GeomVertexFormat.register_format(layout))
    rows = np.frombuffer(data.get_array_handle(0).get_data(), np.float32).reshape(-1, layout.stride // 4)
    looks = np.nan_to_num(rows[:, 3:13]).clip(-1e6, 1e6)
    shifts = np.zeros((len(rows), _MORPH_GROUPS, 3), np.float32)
    for number, target in enumerate(targets):
        start = layout.get_column(target).get_start() // 4
        shifts[:, number % _MORPH_GROUPS] += rows[:, start : start + 3]
    return {
        "shifts": shifts,
        "triangles": triangles_of(geom).astype(int).reshape(-1, 3),
        "points": rows[:, :3],
        "normals": looks[:, :3],
        "colours": np.sqrt(looks[:, 3:7].clip(0, 1)),  # nearer to how linear colours look
        "uvs": looks[:, 7:9],
        "blend": looks[:, 9].astype(int),
    }


def _reach(columns: dict[str, Array]) -> Array:
    """The points that a geom's triangles use, at rest and wherever morph targets move them."""
    points, shifts = (columns[name][np.unique(columns["triangles"])] for name in ("points", "shifts"))
    return np.vstack([points, (points[:, None] + shifts)[shifts.any(axis=2)]])


def _mixes(data: GeomVertexData) -> list[tuple[tuple[int, float], ...]]:
    """Each blend as pairs of a joint's identity and its weight."""
    table = data.get_transform_blend_table()
    mixes = []
    for blend in table.get_blends() if table else ():
        joints: list[Any] = [
            each.get_joint() if isinstance(each, core.JointVertexTransform) else each for each in blend.transforms
        ]
        mixes.append(tuple(sorted((joint.this, round(blend.get_weight(n), 5)) for n, joint in enumerate(joints))))
    return mixes or [()]


def _texels(texture: core.Texture | None) -> Array:
    if texture is None:
        return np.full((_TEXELS, _TEXELS, 4), 255, np.uint8)
    image = Image.frombytes(
        "RGBA", (texture.get_x_size(), texture.get_y_size()), bytes(texture.get_ram_image_as("RGBA"))
    )
    return np.dstack([np.array(band.resize((_TEXELS, _TEXELS), Image.Resampling.BOX)) for band in image.split()])
