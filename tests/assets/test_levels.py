from pathlib import Path

import numpy as np
import pytest
from direct.actor.Actor import Actor
from panda3d.core import CardMaker, DirectionalLight, LineSegs, NodePath, OrthographicLens

from attachment_runtime.assets.convert.surface import levels_of
from attachment_runtime.assets.mesh_info import MeshInfo
from attachment_runtime.core.steps import finish
from attachment_runtime.geometry.levels import decode
from attachment_runtime.geometry.packing import pack
from attachment_runtime.mesh.morphs import weights_of
from attachment_runtime.mesh.pieces import shape_of
from tests.support.gltf_builder import Gltf
from tests.support.levels import apply, at_error, surface_distances, triangles_of
from tests.support.offscreen import screenshot

SOLDIER = Path(__file__).parents[2] / "models/character/character.glb"
REAL = ["kaykit/Knight.glb", "quaternius/Worker.glb", "quaternius/Scope_1.glb", "khronos/CesiumMan.glb"]


def tube(rings=30, sides=24, start=0.0, wobble=0.01):
    """A metre long and open at both ends."""
    along, around = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, rings), np.arange(sides), indexing="ij"))
    normals = np.c_[np.cos(around * 2 * np.pi / sides), 0 * along, np.sin(around * 2 * np.pi / sides)]
    points = normals * (0.1 + wobble * np.sin(along * 4 * np.pi))[:, None] + np.outer(along + start, (0, 1, 0))
    corner = np.arange((rings - 1) * sides)
    beside = corner // sides * sides + (corner + 1) % sides
    return points, normals, np.c_[corner, corner + sides, beside, beside, corner + sides, beside + sides].reshape(-1, 3)


@pytest.fixture
def load(attachments, tmp_path):
    """A model of one mesh, from a list of triangles for each material."""

    def load(points, normals, *parts, model=None, node=(), **attributes):
        model = model or Gltf()
        attributes |= {"POSITION": model.accessor(points), "NORMAL": model.accessor(normals)}
        primitives = [
            {
                "attributes": attributes,
                "indices": model.accessor(part.reshape(-1, 1), "uint32"),
                "material": model.add("materials", {"pbrMetallicRoughness": {"roughnessFactor": 1 / (1 + number)}}),
            }
            for number, part in enumerate(parts)
        ]
        model.node("Mesh", mesh=model.add("meshes", {"primitives": primitives}), **dict(node))
        return attachments.load_model(model.write(tmp_path / "mesh.glb"))

    return load


def shown(path, level):
    apply(node := path.node().make_copy(), level)
    return triangles_of(node)


def open_edges(triangles):
    corners = [[tuple(corner) for corner in triangle] for triangle in (triangles.round(5) + 0).tolist()]
    edges = {(triangle[n - 1], triangle[n]) for triangle in corners for n in range(3)}
    return {(a, b) for a, b in edges if (b, a) not in edges}


def assert_within_error(model):
    levels = levels_of(model)
    for path, ladder in zip(model.find_all_matches("**/+GeomNode"), levels, strict=True):
        authored = triangles_of(path.node())
        for level in ladder[:-1]:
            coarse = shown(path, level)
            gaps = np.r_[surface_distances(authored, coarse, 25), surface_distances(coarse, authored, 25)]
            assert np.percentile(gaps, 95) <= level.error and gaps.max() < 1.5 * level.error
        assert not len(shown(path, ladder[-1]))
        assert np.ptp(authored.reshape(-1, 3), axis=0).max() <= ladder[-1].error


def test_the_soldier_stays_within_each_stated_error(attachments):
    assert_within_error(attachments.load_model(SOLDIER))


@pytest.mark.parametrize("name", REAL)
def test_real_models_stay_within_each_stated_error(attachments, shared, name):
    assert_within_error(attachments.load_model(shared / "assets" / name))


@pytest.mark.parametrize("name", [*REAL, "mesh2motion/mannequin.glb", "panda3d/eve.egg.pz"])
def test_a_level_whose_error_is_a_pixel_looks_the_same_with_far_fewer_triangles(base, attachments, shared, name):
    model = attachments.load_model(shared / "assets" / name)
    low, high = model.get_tight_bounds()
    pixel = 2 ** np.ceil(np.log2(max(high - low) / 100))
    coarse = at_error(model, levels_of(model), pixel)
    lens = OrthographicLens()
    lens.set_film_size(256 * pixel)
    lens.set_near_far(-100, 100)
    base.cam.node().set_lens(lens)
    base.cam.set_pos_hpr((low + high) / 2, (30, -10, 0))
    base.set_background_color(1, 0, 1)
    base.render.set_light(base.render.attach_new_node(DirectionalLight("sun")))
    pictures, counts = [], []
    for each in (model.copy_to(NodePath()), coarse):
        each.reparent_to(base.render)
        pictures.append(screenshot(base))
        counts.append(sum(len(triangles_of(path.node())) for path in each.find_all_matches("**/+GeomNode")))
        each.detach_node()
    base.cam.node().set_lens(base.camLens)
    before, after = ((picture != (255, 0, 255)).any(axis=2) for picture in pictures)
    assert (before & after).sum() > 0.88 * (before | after).sum() and 0.96 < after.sum() / before.sum() < 1.05
    # A pixel's colour is one that the authored mesh has there or next to it.
    near = np.array([np.roll(pictures[0], (x, y), (0, 1)) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    strays = np.maximum(near.min(axis=0) - pictures[1], pictures[1] - near.max(axis=0)).max(axis=2)
    assert (strays[after] > 40).mean() < 0.06
    assert counts[1] < 0.5 * counts[0]


def test_open_ends_stay_in_place_and_materials_stay_joined(load):
    points, normals, triangles = tube()
    model = load(points, normals, triangles[:500], triangles[500:])
    path, [ladder] = model.find("**/+GeomNode"), levels_of(model)
    ends = open_edges(triangles_of(path.node()))
    assert len(ends) == 48
    visible = [level for level in ladder if level.error < 0.2]
    assert all(open_edges(shown(path, level)) == ends and len(level.geoms) == 2 for level in visible)
    assert len(shown(path, visible[-1])) < 100


def test_a_painted_line_on_a_plain_surface_stays_where_it_is(load):
    points, normals, triangles = tube(wobble=0)
    red = (np.arange(len(triangles)) < 11 * 48).repeat(3)
    colours = np.c_[red, ~red, 0 * red]
    model = Gltf()
    corners = triangles.ravel()
    model = load(
        points[corners], normals[corners], np.arange(len(corners)), model=model, COLOR_0=model.accessor(colours)
    )
    [ladder] = levels_of(model)
    for level in (level for level in ladder if level.error < 0.05):
        [kept] = level.geoms
        is_red, heights = red[kept.rows], kept.positions[:, 2]
        assert (is_red[kept.triangles] == is_red[kept.triangles[:, :1]]).all()
        assert abs(heights[is_red].max() - 11 / 29) <= level.error >= abs(heights[~is_red].min() - 11 / 29)
    assert len(kept.triangles) < 150


def test_a_straight_limb_keeps_what_it_needs_to_bend(load):
    points, normals, triangles = tube(wobble=0)
    model = Gltf().rig({"upper": (None, (0, 0, 0)), "lower": ("upper", (0, 0, 0.5))})
    model.animation("Bend", {"lower": {"hpr": [(0, 70, 0), (0, 70, 0)]}})
    lower = ((points[:, 1] - 0.4) / 0.2).clip(0, 1)
    skin = {
        "JOINTS_0": model.accessor(np.tile((0, 1, 0, 0), (len(points), 1)), "uint16"),
        "WEIGHTS_0": model.accessor(np.c_[1 - lower, lower, 0 * lower, 0 * lower]),
    }
    model = load(points, normals, triangles, model=model, node={"skin": 0}, **skin)
    [ladder], actor = levels_of(model), Actor(model)
    actor.pose("Bend", 0)
    actor.update(force=True)
    path = actor.find("**/+GeomNode")
    bent = triangles_of(path.node())
    assert abs(bent[..., :2]).max() > 0.4
    for level in ladder[:-1]:
        assert surface_distances(bent, shown(path, level), 100).max() < 1.3 * level.error
    actor.cleanup()


def test_a_rivet_is_dropped(load):
    points, normals, triangles = tube()
    rivet = np.r_[points, points / 100 + (0.2, 0, 0)], np.r_[normals, normals], triangles, triangles + len(points)
    [ladder] = levels_of(load(*rivet))
    plate, rivet = next(level for level in ladder if level.error >= 0.01).geoms
    assert len(plate.triangles) and not len(rivet.triangles)


def test_a_mesh_of_nothing_but_small_parts_keeps_its_area(load):
    points, normals, triangles = tube()
    scales = points[triangles] * 0.9 + points[triangles].mean(axis=1, keepdims=True) * 0.1
    [ladder] = levels_of(load(scales.reshape(-1, 3), normals[triangles.ravel()], np.arange(triangles.size)))
    assert all(len(level.geoms[0].triangles) > 0.8 * len(triangles) for level in ladder[:-1])


@pytest.mark.parametrize("weight", [0, 0.4, 1, -3])
def test_levels_keep_what_only_a_morph_target_shows(attachments, tmp_path, weight):
    points, normals, triangles = tube(wobble=0)
    bulge = normals * 0.1 * np.exp(-(((points[:, 1:2] - 0.3) / 0.06) ** 2))
    model = Gltf().box("Tube", morphs={"Bulge": (0, 0, 0)})
    model.json["meshes"][0]["primitives"][0] |= {
        "attributes": {"POSITION": model.accessor(points), "NORMAL": model.accessor(normals)},
        "indices": model.accessor(triangles.reshape(-1, 1), "uint32"),
        "targets": [{"POSITION": model.accessor(bulge)}],
    }
    actor = Actor(attachments.load_model(model.write(tmp_path / "tube.glb")))
    node = actor.find("**/+GeomNode").node()
    (info := MeshInfo.of(node)).model.levels = levels_of(actor)
    actor.find("**/+Character").node().find_slider("Bulge").apply_freeze_scalar(weight)
    actor.update(force=True)
    assert dict(weights_of(node)).get("Bulge", 0) == pytest.approx(weight)
    assert finish(shape_of(node, info, None)) is None
    for error in (2**-7, 2**-6, 2**-5):
        [piece] = finish(finish(shape_of(node, info, None, weights_of(node))).at(error))
        authored, coarse = triangles_of(node), piece.points[piece.indices].reshape(-1, 3, 3).astype(float)
        assert max(surface_distances(authored, coarse, 100)) < 1.5 * error
        assert len(open_edges(coarse)) == 48  # no crack has opened
        assert finish(finish(shape_of(node, info, None, weights_of(node))).at(error)) == [piece]
    assert len(coarse) < 0.4 * len(authored)


def test_lines_get_no_levels_and_a_card_is_only_dropped():
    model = NodePath("model")
    lines = LineSegs()
    lines.move_to(0, 0, 0)
    lines.draw_to(1, 0, 0)
    model.attach_new_node(lines.create())
    model.attach_new_node(CardMaker("card").generate())
    found = {
        path.name: ladder for path, ladder in zip(model.find_all_matches("**/+GeomNode"), levels_of(model), strict=True)
    }
    assert found.pop("card")[-1].error == 2 and list(found.values()) == [[]]
    assert levels_of(NodePath("empty")) == []


def test_levels_come_back_from_their_bytes_and_damage_is_refused(load):
    levels = levels_of(load(*tube()))
    data = pack(levels)
    for level, read in zip(levels[0], decode(data)[0], strict=True):
        assert read.error == level.error
        for name, array in vars(level.geoms[0]).items():
            np.testing.assert_array_equal(getattr(read.geoms[0], name), array, strict=True)
    levels[0][0].geoms[0].triangles[0, 0] = 10**6
    for damaged in (data[:-5], b"\x01", pack(levels)):
        with pytest.raises(ValueError, match="damaged data"):
            decode(damaged)
