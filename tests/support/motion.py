"""Judges a body that plays a clip, by measures that need no eye. They read what Panda3D draws."""

from itertools import pairwise

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import Thread

from attachment_runtime.assets.columns import read_column
from attachment_runtime.core.roles import ARM, LEG, SIDES
from attachment_runtime.geometry.arrays import length, unit
from attachment_runtime.rig.nodes import MOUNTED
from tests.support.humanoids import rig_of

LIMBS = [[f"{side}_{part}" for part in limb] for side in SIDES for limb in (ARM[1:], LEG[:3])]


def faults(attachments, body_file, clip_file, clip="walk", skeleton_file=None):
    """What is wrong when a body plays a clip, as a list of sentences. The clip must stay on its feet, as a walk does.

    `skeleton_file` is the body that the clip was made for, if the clip's file has no skeleton.
    """
    body, file = attachments.load_model(body_file), attachments.load_model(clip_file)
    own = attachments.load_model(skeleton_file or clip_file)
    for model in body, own:
        model.find_all_matches("**/+AnimBundleNode").detach()
    actor, source = Actor(body, {clip: file}), Actor(own, {clip: file})
    try:
        return actor_faults(actor, source, clip)
    finally:
        actor.cleanup()
        source.cleanup()


def actor_faults(actor, source, clip):
    """As `faults`, for two Actors that have the clip and are still at rest. Garments on `actor` are judged too."""
    ours, theirs = rig_of(actor), rig_of(source)
    if not ours.humanoid or not theirs.humanoid:
        return ["no roles"]
    rest, edges = _mesh(actor, posed=False)
    before, own = length(rest[edges[:, 0]] - rest[edges[:, 1]]), _is_own(actor)
    tall, size = np.ptp(rest[own, 2]), np.ptp(_mesh(actor)[0][own], axis=0).max()
    turn, found, soles, starts = np.linalg.inv(_axes(theirs, source)) @ _axes(ours, actor), {}, [], []
    if not 0.5 < tall / size < 2:
        found["size"] = f"is bound {tall / size:.3g} times as tall as it is drawn"
    for frame in np.linspace(0, actor.get_num_frames(clip) - 1, 5).astype(int).tolist():
        here, there = _places(actor, ours, clip, frame), _places(source, theirs, clip, frame)
        points = _mesh(actor)[0]
        soles.append(points[own, 2].min())
        starts.append(
            [length(next(iter(at.values()))[:2] - first) for at, first in ((here, _home(ours, actor)), (there, 0))]
        )
        if not 0.7 < (ratio := np.ptp(points[own, 2]) / tall) < 1.3:
            found["height"] = f"is {ratio:.3g} times its height"
        if (lean := _angle(_trunk(here), (0, 0, 1)) - _angle(_trunk(there), (0, 0, 1))) > 20:
            found["lean"] = f"leans {lean:.0f} degrees more than its source"
        after = length(points[edges[:, 0]] - points[edges[:, 1]])
        if (stretch := (after - 2 * before).max() / tall) > 0.15:
            found["tear"] = f"has an edge stretched by {stretch:.2f} of its height"
        low, high = points[own].min(axis=0), points[own].max(axis=0)
        if (stray := abs(points - points.clip(low, high)).max() / tall) > 0.25:
            found["stray"] = f"has a garment {stray:.2f} of its height outside it"
        for limb in LIMBS:
            if limb[0] not in here:
                found[limb[0]] = f"has no {limb[0]}"
            for start, end in pairwise(limb if limb[1] in ours.humanoid.joints else limb[::2]):
                if {start, end} <= here.keys() & there.keys():
                    off = _angle(here[end] - here[start], (there[end] - there[start]) @ turn)
                    found |= {start: f"points its {start} {off:.0f} degrees off"} if off > 10 else {}
    if abs(gap := (min(soles) - rest[own, 2].min()) / tall) > 0.1:
        found["ground"] = f"has its feet {gap:.2f} of its height above the ground"
    if starts[0][0] > 0.25 * tall and starts[0][1] < 0.25 * np.ptp([at[2] for at in there.values()]):
        found["start"] = f"starts {starts[0][0]:.2f} away"
    return list(found.values())


def _home(rig, actor):
    return (rig.humanoid.pose[next(iter(rig.humanoid.roles)), 3] @ np.array(rig.character.get_mat(actor)))[:2]


def _axes(rig, actor):
    """Its right, forward and up, to the nearest axes."""
    right = unit(rig.humanoid.axes[0] @ np.array(rig.character.get_mat(actor))[:3, :3] * (1, 1, 0)).round()
    return np.array([unit(right), np.cross((0, 0, 1), unit(right)), (0, 0, 1)])


def _places(actor, rig, clip, frame):
    actor.pose(clip, frame)
    rig.character.node().force_update()
    figure, found = rig.humanoid, {}
    for role, place in figure.places.items():  # a limb of one piece has an elbow and a hand, but no joints for them
        joint = figure.joints[role if role in figure.joints else figure.parent(role)]
        moved = rig.skeleton.inverse_bind[joint] * rig.net(joint) * rig.character.get_mat(actor)
        found[role] = (np.append(place, 1) @ np.array(moved))[:3]
    return found


def _trunk(at):
    def middle(part):
        return np.mean(
            [place for role, place in at.items() if role.endswith(part)] or [next(iter(at.values()))], axis=0
        )

    return at.get("head", middle("upper_arm")) - middle("upper_leg")


def _angle(a, b):
    return np.degrees(np.arccos(np.clip(unit(np.array(a, float)) @ unit(np.array(b, float)), -1, 1)))


def _geoms(actor):
    """The skinned ones, if there are any, each with its node."""
    geoms = [(path, geom) for path in actor.find_all_matches("**/+GeomNode") for geom in path.node().get_geoms()]
    return [pair for pair in geoms if pair[1].get_vertex_data().get_transform_blend_table()] or geoms


def _is_own(actor):
    """For each vertex, whether it is the body's and no garment's."""
    rows = ([not path.has_net_tag(MOUNTED)] * geom.get_vertex_data().get_num_rows() for path, geom in _geoms(actor))
    return np.concatenate(list(rows))


def _mesh(actor, posed=True):
    """The vertices as drawn, or else the body's as bound, with the edges between them."""
    points, edges = [], []
    for path, geom in _geoms(actor):
        data, matrix = geom.get_vertex_data(), np.array(path.get_mat(actor))
        if posed or path.has_net_tag(MOUNTED):
            data = data.animate_vertices(True, Thread.get_current_thread())
        for primitive in () if posed else geom.decompose().get_primitives():
            if primitive.get_num_vertices_per_primitive() == 3:
                corners = np.array(primitive.get_vertex_list()).reshape(-1, 3) + sum(map(len, points))
                edges += [corners[:, :2], corners[:, 1:]]
        points.append(read_column(data, "vertex")[:, :3] @ matrix[:3, :3] + matrix[3, :3])
    return np.vstack(points), None if posed else np.vstack(edges)
