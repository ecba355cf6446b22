"""Judges a body that plays a clip, by measures that need no eye. They read what Panda3D draws."""

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import Thread

from attachment_runtime.assets.columns import read_column
from attachment_runtime.geometry.arrays import length, unit
from tests.support.humanoids import rig_of

LIMBS = [
    (f"{side}_{start}", f"{side}_{end}")
    for side in ("left", "right")
    for start, end in (
        ("upper_arm", "lower_arm"),
        ("lower_arm", "hand"),
        ("upper_leg", "lower_leg"),
        ("lower_leg", "foot"),
    )
]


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
    tall, before = np.ptp(rest[:, 2]), length(rest[edges[:, 0]] - rest[edges[:, 1]])
    size = np.ptp(_mesh(actor)[0], axis=0).max()
    turn, found, soles, starts = np.linalg.inv(_axes(theirs, source)) @ _axes(ours, actor), {}, [], []
    if not 0.5 < tall / size < 2:
        found["size"] = f"is bound {tall / size:.3g} times as tall as it is drawn"
    for frame in np.linspace(0, actor.get_num_frames(clip) - 1, 5).astype(int).tolist():
        here, there = _places(actor, ours, clip, frame), _places(source, theirs, clip, frame)
        points = _mesh(actor)[0]
        soles.append(points[:, 2].min())
        starts.append(
            [length(next(iter(at.values()))[:2] - first) for at, first in ((here, _home(ours, actor)), (there, 0))]
        )
        if not 0.7 < (ratio := np.ptp(points[:, 2]) / tall) < 1.3:
            found["height"] = f"is {ratio:.3g} times its height"
        if (lean := _angle(_trunk(here), (0, 0, 1)) - _angle(_trunk(there), (0, 0, 1))) > 20:
            found["lean"] = f"leans {lean:.0f} degrees more than its source"
        after = length(points[edges[:, 0]] - points[edges[:, 1]])
        if (stretch := (after - 2 * before).max() / tall) > 0.15:
            found["tear"] = f"has an edge stretched by {stretch:.2f} of its height"
        for start, end in LIMBS:
            if {start, end} <= here.keys() & there.keys():
                if (off := _angle(here[end] - here[start], (there[end] - there[start]) @ turn)) > 10:
                    found[start] = f"points its {start} {off:.0f} degrees off"
            elif "upper" in start and start not in here:
                found[start] = f"has no {start}"
    if abs(gap := (min(soles) - rest[:, 2].min()) / tall) > 0.08:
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
    to_actor = rig.character.get_mat(actor)
    return {role: np.array((rig.net(joint) * to_actor).get_row3(3)) for role, joint in rig.humanoid.joints.items()}


def _trunk(at):
    def middle(part):
        return np.mean(
            [place for role, place in at.items() if role.endswith(part)] or [next(iter(at.values()))], axis=0
        )

    return at.get("head", middle("upper_arm")) - middle("upper_leg")


def _angle(a, b):
    return np.degrees(np.arccos(np.clip(unit(np.array(a, float)) @ unit(np.array(b, float)), -1, 1)))


def _mesh(actor, posed=True):
    """The skinned vertices, as drawn or as bound, and for the latter their edges."""
    points, edges = [], []
    meshes = [(path, geom) for path in actor.find_all_matches("**/+GeomNode") for geom in path.node().get_geoms()]
    for path, geom in [pair for pair in meshes if pair[1].get_vertex_data().get_transform_blend_table()] or meshes:
        data, matrix = geom.get_vertex_data(), np.array(path.get_mat(actor))
        if posed:
            data = data.animate_vertices(True, Thread.get_current_thread())
        for primitive in () if posed else geom.decompose().get_primitives():
            if primitive.get_num_vertices_per_primitive() == 3:
                corners = np.array(primitive.get_vertex_list()).reshape(-1, 3) + sum(map(len, points))
                edges += [corners[:, :2], corners[:, 1:]]
        points.append(read_column(data, "vertex")[:, :3] @ matrix[:3, :3] + matrix[3, :3])
    return np.vstack(points), None if posed else np.vstack(edges)
