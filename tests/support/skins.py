"""A model's skin and the poses of real clips as plain arrays, in the model's own units."""

from dataclasses import dataclass

import numpy as np
from direct.actor.Actor import Actor
from panda3d.core import GeomVertexReader, JointVertexTransform, LMatrix4


@dataclass
class PosedSkin:
    joints: np.ndarray
    weights: np.ndarray
    positions: np.ndarray
    parents: list
    origins: np.ndarray
    poses: np.ndarray

    def movement(self, joints, weights):
        """For each pose and vertex, how far other influences put it from where the authored ones do."""
        change, rows = np.zeros((len(joints), len(self.parents))), np.arange(len(joints))[:, None]
        np.add.at(change, (rows, joints), weights)
        np.add.at(change, (rows, self.joints), -self.weights)
        points = np.c_[self.positions, np.ones(len(joints))]
        terms = (change[:, :, None] * points[:, None]).reshape(len(points), -1)
        return np.array([np.linalg.norm(terms @ pose.reshape(-1, 4)[:, :3], axis=1) for pose in self.poses])


def posed_skin(model, animated, frames=3):
    """The skinned vertices of `model`, and some frames of each clip of `animated`, whose joints have the same names."""
    actor, names, parents = Actor(animated), [], []

    def visit(part, parent):
        if part.is_character_joint():
            names.append(part.name)
            parents.append(parent)
            parent = len(names) - 1
        for child in part.children:
            visit(child, parent)

    bundle = actor.get_part_bundle("modelRoot")
    visit(bundle, None)
    own = model.find("**/+Character").node().get_bundle(0)
    unbind = np.array([_unbinding(own.find_child(name) or bundle.find_child(name)) for name in names])
    space = np.array(actor.find("**/+Character").get_mat(actor))
    rows = [row for path in model.find_all_matches("**/+GeomNode") for row in _rows(path.node(), names)]
    poses = []
    for clip in sorted(actor.get_anim_names()):
        for frame in np.linspace(0, actor.get_num_frames(clip) - 1, frames + 2)[1:-1]:
            actor.pose(clip, int(frame))
            actor.update(force=True)
            poses.append(unbind @ np.array([_net(bundle.find_child(name)) for name in names]) @ space)
    actor.cleanup()
    scale = np.linalg.norm(poses[0][0, 0, :3])
    joints, weights, positions = map(np.array, zip(*rows, strict=True))
    origins, shrink = np.linalg.inv(unbind)[:, 3, :3], np.diag([1 / scale] * 3 + [1])
    return PosedSkin(joints, weights, positions * scale, parents, origins * scale, shrink @ np.array(poses))


def sets(joints, weights):
    return len(
        {
            frozenset((j, w) for j, w in zip(*row, strict=True) if w)
            for row in zip(joints.tolist(), weights.tolist(), strict=True)
        }
    )


def _net(joint):
    joint.get_net_transform(matrix := LMatrix4())
    return np.array(matrix, float)


def _unbinding(joint):
    JointVertexTransform(joint).get_matrix(matrix := LMatrix4())
    return np.array(matrix, float) @ np.linalg.inv(_net(joint))


def _rows(node, names):
    for geom in node.get_geoms():
        data = geom.get_vertex_data()
        if table := data.get_transform_blend_table():
            vertex, index = GeomVertexReader(data, "vertex"), GeomVertexReader(data, "transform_blend")
            while not vertex.is_at_end():
                blend = table.get_blend(index.get_data1i())
                unused = [0] * (4 - len(blend.transforms))
                joints = [names.index(each.get_joint().name) for each in blend.transforms]
                weights = [blend.get_weight(n) for n in range(len(joints))]
                yield joints + unused, weights + unused, tuple(vertex.get_data3())
