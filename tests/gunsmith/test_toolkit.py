"""The shapes are sound, the writer's files load as they were meant, and the committed files are up to date."""

import io
import json
import struct
from collections import Counter

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import Filename, TransformState
from PIL import Image

from models.generator import shapes
from models.generator.__main__ import generate
from models.generator.glb import Model
from models.generator.palette import RED

NOTCHED = [(0, 0), (2, 0), (2, 2), (1, 0.5), (0, 2)]
SOLIDS = {
    "box": (shapes.box((1, 2, 3), RED, (5, 0, 0)), 6),
    "bevelled box": (shapes.box((1, 1, 1), RED, bevel=0.1), 1 - 12 * 0.8 * 0.005 - 8 * 0.001 * 5 / 6),
    "concave profile": (shapes.extrude(NOTCHED, 2, RED), 5),
    "clockwise profile": (shapes.extrude(NOTCHED[::-1], 2, RED), 5),
    "downward column": (shapes.column([(1, 2, 2), (0, 2, 2)], RED, 0.25), 3.5),
    "beam": (shapes.beam([(0, 2, 2), (3, 2, 2, 1)], RED, 0), 12),
    "cone": (shapes.lathe([(0, 1), (3, 0)], RED, 4), 2),
    "tube": (shapes.tube([(0, 2), (1, 2)], 1, RED, 4), 6),
    "mirrored rod": (shapes.rod((1, 1, 1), (3, 3, 2), 1, RED, 4).mirrored(), 6),
}


@pytest.mark.parametrize("name", SOLIDS)
def test_solids_are_closed_and_face_outwards(name):
    mesh, volume = SOLIDS[name]
    triangles = mesh.points.reshape(-1, 3, 3)
    assert np.linalg.det(triangles).sum() / 6 == pytest.approx(volume, rel=1e-4)
    winding = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    assert ((winding * mesh.normals[::3]).sum(axis=1) > 0).all()
    corners = [[tuple(corner) for corner in triangle] for triangle in triangles.round(5)]
    edges = Counter((triangle[n - 1], triangle[n]) for triangle in corners for n in range(3))
    assert all(edges[end, start] == count for (start, end), count in edges.items())


def test_a_skinned_model_loads_in_panda_axes(base, tmp_path):
    model = Model().joint("root").joint("arm_l", (0, 0, 1), (90, 0, 0), "root").joint("arm_r", parent="root")
    model.mesh("limb", shapes.box((1, 2, 3), RED, (1, 0, 0)).bound("arm_r").mirrored())
    model.empty("socket", (1, 2, 3), (30, 20, 10))
    model.animation("bend", [{"arm_l": TransformState.make_pos_hpr((0, 0, 1), (90, p, 0))} for p in (0, 20, 40)])
    (tmp_path / "limb.glb").write_bytes(bytes(model))
    loaded = base.loader.load_model(Filename.from_os_specific(str(tmp_path / "limb.glb")))
    socket, actor = loaded.find("**/socket"), Actor(loaded)

    assert [*socket.get_pos(loaded), *socket.get_hpr(loaded)] == pytest.approx([1, 2, 3, 30, 20, 10], abs=1e-3)
    assert np.array(actor.get_tight_bounds()) == pytest.approx(np.array([[-1.5, -1, -1.5], [-0.5, 1, 1.5]]), abs=1e-3)
    joint = actor.expose_joint(None, "modelRoot", "arm_l")
    actor.pose("bend", 1)
    actor.update(force=True)
    assert list(joint.get_hpr(actor)) == pytest.approx([90, 20, 0], abs=0.01)
    actor.cleanup()


def test_half_bound_meshes_and_repeated_names_are_refused():
    cube = shapes.box((1, 1, 1), RED)
    with pytest.raises(ValueError, match="Only some pieces"):
        Model().joint("root").mesh("body", cube.bound("root") + cube)
    with pytest.raises(ValueError, match='already has a node called "body"'):
        Model(body=cube).empty("body")


def outline(path, data):
    """What must agree on every machine: compressors and the last bit of a sine need not."""
    if path.suffix == ".png":
        return np.array(Image.open(io.BytesIO(data)), float)
    if path.suffix == ".wav":
        return np.frombuffer(data, "<i2").astype(float)
    document = json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])
    extents = [axis for accessor in document["accessors"] for axis in accessor.get("min", []) + accessor.get("max", [])]
    places = [axis for node in document["nodes"] for axis in node.get("translation", [])]
    indices = [accessor["count"] for accessor in document["accessors"] if accessor["type"] == "SCALAR"]
    return np.array(extents + places + indices) * 10_000


@pytest.mark.parametrize("recipe", ["arsenal", "reticles", "sounds"])
def test_committed_files_are_what_the_generator_makes(recipe):
    files = dict(generate(recipe))
    assert files == dict(generate(recipe))
    for path, content in files.items():
        np.testing.assert_allclose(outline(path, path.read_bytes()), outline(path, content), atol=2, err_msg=str(path))
