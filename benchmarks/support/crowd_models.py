"""The crowd's models: a 64-joint body, garments for five slots, and the twelve parts of a weapon."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tests.support.gltf_builder import Gltf

CHAINS, CHAIN_LENGTH = 7, 9  # and a root: 64 joints
GARMENT_SLOTS, PARTS = 5, 12
REAL = Path(__file__).parents[3] / "shared/assets/quaternius"


@dataclass(frozen=True)
class Kit:
    """Files to dress a crowd from. Each slot has its alternatives."""

    body: Path
    animation: str
    hand: str
    garments: list[list[Path]]
    parts: list[list[Path]]
    """The first is the receiver. With `rails`, it has a socket "rail<n>" for each of the others."""
    rails: bool = True


def real_kit() -> Kit:
    garments = [[REAL / f"{name}.glb"] for name in ("scifi_torso", "witch_legs")]
    parts = [[REAL / f"{name}_1.glb"] for name in ("Body_AR", "Barrel_AR", "Stock_AR", "Scope")]
    return Kit(REAL / "main_skeleton.glb", "Run", "Wrist.R", garments, parts, rails=False)


def write_kit(folder: Path, vertices: int, alternatives: int = 1) -> Kit:
    rng = np.random.default_rng(1)

    def skinned(name: str, chain: int) -> Path:
        return _tube(_rigged(), rng, vertices, chain).write(folder / f"{name}.glb")

    def part(slot: int, name: str) -> Path:
        model = _tube(Gltf(), rng, vertices, None)
        for rail in range(1, PARTS if slot == 0 else 0):
            model.node(f"rail{rail}", pos=(0, 0.05 * rail, 0.03))
        return model.write(folder / f"{name}.glb")

    options = range(alternatives)
    return Kit(
        skinned("body", 0),
        "Run",
        "j6_8",
        [[skinned(f"garment{slot}_{n}", slot + 1) for n in options] for slot in range(GARMENT_SLOTS)],
        [[part(slot, f"part{slot}_{n}") for n in options] for slot in range(PARTS)],
    )


def _rigged() -> Gltf:
    joints: dict[str, tuple] = {"root": (None, (0, 0, 1))}
    for chain in range(CHAINS):
        for link in range(CHAIN_LENGTH):
            joints[f"j{chain}_{link}"] = (f"j{chain}_{link - 1}" if link else "root", (0.02 * (chain - 3), 0, 0.1))
    swing = [(0, 0, 0), (3, 6, 0), (0, 0, 0), (-3, -6, 0), (0, 0, 0)]
    return Gltf().rig(joints).animation("Run", {name: {"hpr": swing} for name in joints})


def _tube(model: Gltf, rng: np.random.Generator, vertices: int, chain: int | None) -> Gltf:
    """Rings of vertices; on a chain of joints, each ring is shared between two of them."""
    rings, sides = (6, 6) if vertices == 36 else (vertices // 25, 25)
    along, around = (
        grid.ravel() for grid in np.meshgrid(np.arange(rings) / rings, np.arange(sides) / sides, indexing="ij")
    )
    normals = np.c_[np.cos(around * 2 * np.pi), 0 * along, np.sin(around * 2 * np.pi)]
    points = normals * rng.uniform(0.03, 0.08) + np.outer(along, (0, 0.2 if chain is None else 0.8, 0))
    corner = np.arange((rings - 1) * sides)
    beside = corner // sides * sides + (corner + 1) % sides
    triangles = np.c_[corner, corner + sides, beside, beside, corner + sides, beside + sides].reshape(-1, 1)
    if vertices == 36:  # twelve separate triangles, as in a box
        triangles = np.add.outer([0, 12, 24], [0, 6, 1, 7, 8, 2, 3, 9, 4, 10, 11, 5]).reshape(-1, 1)
    attributes, node = {"NORMAL": model.accessor(normals)}, {}
    if chain is not None:
        link, share = np.divmod(along * (CHAIN_LENGTH - 1) + 0.1, 1)
        first, unused = 1 + chain * CHAIN_LENGTH + link, 0 * link
        attributes["JOINTS_0"] = model.accessor(np.c_[first, first + 1, unused, unused], "uint16")
        attributes["WEIGHTS_0"] = model.accessor(np.c_[1 - share, share, unused, unused])
        points, node = np.add(points, (0.1 * (chain - 3), 1, 0)), {"skin": 0}
    attributes["POSITION"] = model.accessor(points)
    material = model.add("materials", {"pbrMetallicRoughness": {"baseColorFactor": [*rng.random(3), 1]}})
    primitive = {"attributes": attributes, "indices": model.accessor(triangles, "uint16"), "material": material}
    return model.node("Mesh", mesh=model.add("meshes", {"primitives": [primitive]}), **node)
