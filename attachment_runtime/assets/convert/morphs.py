"""Gives each morph target its sliders."""

import numpy as np

from ...geometry.arrays import Array
from .. import limits
from .curves import Clip
from .document import damaged, pick
from .tree import NodeTree


class Morphs:
    """Targets of one name share a slider, so that a game moves a whole face with one.

    In glTF each node has its own weights. Where a node's differ from those of the first with that name, it gets a
    second slider for the difference.
    """

    def __init__(self, tree: NodeTree, clips: list[Clip]) -> None:
        self.defaults: dict[str, float] = {}
        self.sliders: dict[int, list[list[str]]] = {}
        """For each node, the sliders of each of its targets."""
        self.tracks: dict[str, dict[str, Array]] = {clip.name: {} for clip in clips}
        """For each clip, the values of the sliders that it keys."""
        for index in tree.order:
            targets = _targets(tree, index)
            keyed = {
                clip.name: clip.tracks[index, "weights"]
                for clip in clips
                if targets and (index, "weights") in clip.tracks
            }
            for clip, track in keyed.items():
                if track.shape[1] != len(targets):
                    raise damaged(f'the animation "{clip}" has other morph targets than "{tree.name(index)}"')
            self.sliders[index] = [
                self._add(name, index, weight, {clip: track[:, number] for clip, track in keyed.items()})
                for number, (name, weight) in enumerate(targets.items())
            ]
            limits.check(len(self.defaults), limits.MORPH_TARGETS, "morph targets")

    def _add(self, name: str, node: int, weight: float, keyed: dict[str, Array]) -> list[str]:
        sliders = [name]
        if name in self.defaults:
            shared = self.defaults[name]
            keyed = {
                clip: keyed.get(clip, weight) - tracks.get(name, np.array([shared]))
                for clip, tracks in self.tracks.items()
                if clip in keyed or name in tracks
            }
            weight -= shared
            if abs(weight) < 1e-6 and all(abs(values).max() < 1e-6 for values in keyed.values()):
                return sliders
            sliders.append(f"{name}#node{node}")
        self.defaults[sliders[-1]] = weight
        for clip, values in keyed.items():
            self.tracks[clip][sliders[-1]] = values
        return sliders


def _targets(tree: NodeTree, index: int) -> dict[str, float]:
    """The names and default weights of a node's morph targets, in the file's order."""
    node = tree.nodes[index]
    if node.mesh is None:
        return {}
    mesh = pick(tree.document.gltf.meshes, node.mesh, "mesh")
    count = max((len(primitive.targets) for primitive in mesh.primitives), default=0)
    limits.check(count, limits.MORPH_TARGETS, "morph targets")
    extras = [each.extras for each in (mesh, *mesh.primitives) if isinstance(each.extras, dict)]  # VRM 0.x: the latter
    names: list[object] = next(
        (each["targetNames"] for each in extras if isinstance(each.get("targetNames"), list)), []
    )
    weights = (node.weights or mesh.weights) + [0.0] * count
    targets: dict[str, float] = {}
    for number in range(count):
        name = str(names[number]) if number < len(names) and names[number] else f"{tree.name(index)}.{number}"
        targets[f"{name}#{number}" if name in targets else name] = weights[number]
    return targets
