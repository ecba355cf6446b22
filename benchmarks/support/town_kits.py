"""Other people's characters and gear, and where they stand."""

import json
import random
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, product
from math import hypot, sqrt
from pathlib import Path
from typing import Any, NamedTuple

ASSETS = Path(__file__).parents[3] / "shared/assets"
DYES = 8


class Garment(NamedTuple):
    file: Path
    mesh: str


class Part(NamedTuple):
    file: Path
    pos: tuple[float, float, float] = (0, 0, 0)


class Prop(NamedTuple):
    joint: str
    parts: tuple[Part, ...]
    """The first carries the others."""
    scale: float = 1


@dataclass(frozen=True)
class Kit:
    body: Path
    clip: str
    garments: list[list[Garment]]
    """The alternatives for each slot. With no slots the body keeps its own meshes, and otherwise none."""
    props: list[Prop]
    lead_in: float = 0
    """The frames before the clip's first key, which panda3d-gltf plays and our converter leaves out of a cycle."""


class Place(NamedTuple):
    x: float
    y: float
    heading: float
    frame: int
    outfit: tuple[int, ...]


RIFLE = tuple(
    Part(ASSETS / f"quaternius/{name}_1.glb", pos)
    for name, pos in (
        ("Body_AR", (0, 0, 0)),
        ("Barrel_AR", (0.7, 0, 0)),
        ("Stock_AR", (-0.5, 0, 0)),
        ("Scope", (0, 0, 0.12)),
    )
)


def knights() -> Kit:
    file, meshes = ASSETS / "kaykit/Knight.glb", ("Head", "Body", "ArmLeft", "ArmRight", "LegLeft", "LegRight")
    garments = [[Garment(file, f"Knight_{mesh}")] for mesh in meshes]
    return Kit(file, "Walking_A", garments, [Prop("handslot.r", RIFLE, 0.6)])


def quaternius(folder: Path) -> Kit:
    """Only three of the set's garments fit its skeleton as they are, so each is written to `folder` in eight dyes."""
    slots = (("scifi_torso", "SciFi_Body.001"), ("witch_legs", "Witch_Legs.001"), ("witch_legs", "Witch_Feet.001"))
    garments = [[Garment(_dyed(name, dye, folder), mesh) for dye in range(DYES)] for name, mesh in slots]
    with _edited("main_skeleton", body := folder / "body.glb") as document:
        # panda3d-gltf would take the root joint's offset for the armature's too.
        del next(node for node in document["nodes"] if node["name"] == "Root")["translation"]
    return Kit(body, "Walk", garments, [Prop("Wrist.R", RIFLE, 0.4)])


def mannequins() -> Kit:
    items = (("hand_r", "sword"), ("hand_l", "shield"))
    props = [Prop(joint, (Part(ASSETS / f"raylib/greenman_{item}.glb"),), 0.5) for joint, item in items]
    return Kit(ASSETS / "mesh2motion/mannequin.glb", "New Custom", [], props, lead_in=30 / 24)


def square(kit: Kit, count: int = 400) -> list[Place]:
    """At random round the origin, 400 to a square of 120 m."""
    rng, half, spots = random.Random(1), 60 * sqrt(count / 400), []
    while len(spots) < count:
        if hypot(*(spot := (rng.uniform(-half, half), rng.uniform(-half, half)))) > 3:
            spots.append(spot)
    return _peopled(kit, spots)


def close_up(kit: Kit) -> list[Place]:
    """Twenty, all in view from 3.5 to 6.5 m."""
    return _peopled(kit, [((across - 2) * 0.27 * away, away) for away in (3.5, 4.5, 5.5, 6.5) for across in range(5)])


def _peopled(kit: Kit, spots: list[tuple[float, float]]) -> list[Place]:
    """No two share an outfit until the kit runs out of them."""
    rng, outfits = random.Random(2), list(product(*(range(len(slot)) for slot in kit.garments)))
    rng.shuffle(outfits)
    return [Place(*spot, rng.uniform(0, 360), rng.randrange(24), outfit) for spot, outfit in zip(spots, cycle(outfits))]


def _dyed(name: str, dye: int, folder: Path) -> Path:
    rng, path = random.Random(dye), folder / f"{name}_{dye}.glb"
    with _edited(name, path) as document:
        for material in document["materials"]:
            material["pbrMetallicRoughness"]["baseColorFactor"] = [rng.random(), rng.random(), rng.random(), 1]
    return path


@contextmanager
def _edited(name: str, copy: Path) -> Iterator[Any]:
    data = (ASSETS / f"quaternius/{name}.glb").read_bytes()
    end = 20 + struct.unpack_from("<I", data, 12)[0]
    yield (document := json.loads(data[20:end]))
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = struct.pack("<4sIII4s", b"glTF", 2, 20 + len(text) + len(data) - end, len(text), b"JSON")
    copy.write_bytes(header + text + data[end:])
