"""`inspect`: what a model offers a definition."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from ..model_facts import SocketFacts, read_model
from ..terminal import format_number, plural, print_json, print_table, say

_POSITION = ("Right", "Forward", "Up")
_MAX_INDENT = 24


def run(model: str, as_json: bool) -> bool:
    facts = read_model(model)
    if as_json:
        print_json(asdict(facts))
        return True
    nodes, joints = ([socket for socket in facts.sockets if socket.kind == kind] for kind in ("node", "joint"))
    say(model)
    say("Size: {} wide, {} long, {} high".format(*map(format_number, facts.size)))
    say("Bounds: right {}, forward {}, up {}".format(*_ranges(facts.bounds)))
    counts = {"triangle": facts.triangles, "mesh": len(facts.meshes), "joint": len(joints)}
    counts |= {"animation": len(facts.animations), "morph target": len(facts.morph_targets)}
    say(", ".join(plural(number, noun) for noun, number in counts.items()))
    rows = ((node.name, node.parent or "", *_position(node)) for node in nodes)
    print_table(("Socket", "On", *_POSITION), rows, numeric=(2, 3, 4))
    roles = {joint["name"]: joint["role"] or "" for joint in facts.joints}
    print_table(("Joint (each is a socket)", *_POSITION, "Role"), _tree(joints, roles), numeric=(1, 2, 3))
    meshes = (
        (mesh["name"], f"{mesh['triangles']:,}", "skinned" if mesh["skinned"] else "", ", ".join(mesh["materials"]))
        for mesh in facts.meshes
    )
    print_table(("Mesh (each is a socket)", "Triangles", "", "Materials"), meshes, numeric=(1,))
    boxes = ((mesh["name"], *_ranges(mesh["bounds"])) for mesh in facts.meshes if facts.meshes[1:])
    print_table(("Bounds of", *_POSITION), boxes, numeric=(1, 2, 3))
    clips = ((clip["name"], str(clip["frames"]), format_number(clip["fps"])) for clip in facts.animations)
    print_table(("Animation", "Frames", "A second"), clips, numeric=(1, 2))
    print_table(("Morph target",), ((name,) for name in facts.morph_targets))
    return True


def _position(socket: SocketFacts) -> list[str]:
    return [f"{round(value, 3) + 0:.3f}" for value in socket.position]


def _ranges(bounds: Sequence[Sequence[float]]) -> list[str]:
    return [f"{round(low, 3) + 0:.3f} to {round(high, 3) + 0:.3f}" for low, high in zip(*bounds, strict=True)]


def _tree(joints: Sequence[SocketFacts], roles: dict[str, str]) -> Iterator[Sequence[str]]:
    """The table rows of a skeleton, depth first, with each joint's name indented by its depth."""
    children: dict[str | None, list[SocketFacts]] = {}
    for joint in joints:
        children.setdefault(joint.parent, []).append(joint)
    waiting = [(joint, 0) for joint in reversed(children.pop(None, []))]
    while waiting:
        joint, depth = waiting.pop()
        yield " " * min(depth, _MAX_INDENT) + joint.name, *_position(joint), roles[joint.name]
        waiting += [(child, depth + 1) for child in reversed(children.pop(joint.name, []))]
