"""`new`: a starter pack, or a definition for a model."""

import os
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import tomlkit
from pydantic import ValidationError

from ...content import AttachmentError, Problem
from ...content.explain import explain
from ...content.pack import KINDS
from ...content.pack_files import PackFiles
from ...core.problems import printable
from ...core.tags import fold
from ..files import create_all, safe_name
from ..inputs import is_model, stem
from ..schemas import SCHEMAS, pack_scaffold
from ..terminal import print_json, say

if TYPE_CHECKING:
    from ..model_facts import ModelFacts

_LISTED = 12
_OFFSET = ("pos = [0, 0, 0]  # right, forward, up", "hpr = [0, 0, 0]  # heading, pitch, roll", "scale = 1")


def run(target: Path, as_json: bool, **options: Any) -> bool:
    if is_model(target):
        created = _definition(target, **options)
    elif target.is_file() or any(value not in (None, ()) for value in options.values()):
        raise AttachmentError(Problem("a definition needs a model, such as a .glb file.", str(target)))
    else:
        starter = files("attachment_runtime.tools") / "starter"
        created = {target / file.name: file.read_bytes() for file in starter.iterdir()}
        _refuse_taken_names(target, [path.stem for path in created if path.suffix == ".toml"])
        created |= pack_scaffold(target, True)
    create_all(created)
    if as_json:
        print_json({"created": [str(path) for path in created]})
    else:
        for path in created:
            say(f"Created {path}")
    return True


def _definition(model: Path, pack: Path | None, name: str | None, **options: Any) -> dict[Path, bytes]:
    """The files to create for a model: its definition, copies of its files if it is outside the pack, and schemas."""
    from ..model_facts import read_model

    facts = read_model(str(model))
    pack = pack or _pack_around(model)
    words = re.split(r"[\W_]+", stem(model.name))
    name = name or "".join(word[:1].upper() + word[1:] for word in words) or "Attachment"
    if name != safe_name(name) or fold(name) == "pack":
        raise AttachmentError(f'"{name}" cannot name a definition\'s file. Choose another, with --name.')
    taken = _refuse_taken_names(pack, [name])
    sources = list(dict.fromkeys(Path(os.path.realpath(file)) for file in facts.files if os.path.isfile(file)))
    real, root = model.resolve(), pack.resolve()
    created: dict[Path, bytes] = {}
    if all(source.is_relative_to(root) for source in sources):
        copy = pack / real.relative_to(root)
    else:  # with its buffers and textures, as they lie around it
        top = Path(os.path.commonpath([source.parent for source in sources]))
        copy = pack / real.relative_to(top)
        for source in sources:
            destination, data = pack / source.relative_to(top), source.read_bytes()
            if not (destination.is_file() and destination.read_bytes() == data):
                created[destination] = data
    schema = Path(os.path.relpath(pack / SCHEMAS, copy.parent), "definition.schema.json").as_posix()
    text = f"#:schema ./{quote(schema)}\n" + _toml(name, copy.name, facts, **options)
    return created | pack_scaffold(pack, "pack" in taken) | {copy.parent / f"{name}.toml": text.encode()}


def _pack_around(model: Path) -> Path:
    folder = next((above for above in model.resolve().parents if (above / "pack.toml").is_file()), None)
    if folder is None:
        raise AttachmentError(Problem("it is in no pack. Say which to use or make, with --pack FOLDER.", str(model)))
    return Path(os.path.relpath(folder)) if folder.is_relative_to(Path.cwd()) else folder


def _refuse_taken_names(pack: Path, names: Sequence[str]) -> dict[str, str]:
    """Raise if the pack has a TOML file with one of these names. Returns its TOML files by case-folded name."""
    taken = {fold(Path(file).stem): file for file in PackFiles(pack).toml_files} if pack.is_dir() else {}
    if clashes := [str(pack / taken[fold(name)]) for name in names if fold(name) in taken]:
        raise AttachmentError(Problem("this file already exists, and was left as it is.", file) for file in clashes)
    return taken


def _toml(
    name: str,
    model: str,
    facts: "ModelFacts",
    kind: str | None,
    tags: Sequence[str],
    socket: str | None,
    leader_pose: bool | None,
) -> str:
    """The text of a new definition for a model, checked as a pack would check it."""
    skinned = any(mesh["skinned"] for mesh in facts.meshes)
    if leader_pose is None:
        leader_pose = skinned and not facts.animations and socket is None and kind in (None, "attachment")
    if leader_pose and not facts.joints:
        raise AttachmentError(f"{model} has no joints, so it cannot follow a pose. Export it with its armature.")
    is_skeletal = leader_pose or bool((facts.animations or kind == "body") and facts.joints)
    fragment = {"type": "skeletal_mesh" if is_skeletal else "static_mesh", "tag": "Mesh." + re.sub(r"\W", "_", name)}
    document = _given(kind=kind, name=name, tags=list(tags))
    document["fragments"] = [fragment | _given(model=model, socket=socket, leader_pose=leader_pose)]
    text = tomlkit.dumps(document)
    data = dict(document)
    definition = KINDS[data.pop("kind", "attachment")]
    try:
        definition.model_validate(data)
    except ValidationError as error:
        raise AttachmentError(Problem(problem.message) for problem in explain(error, definition, data, "")) from None
    return "\n".join([text.rstrip(), *map(printable, _hints(facts, kind, leader_pose, is_skeletal)), ""])


def _given(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}


def _hints(facts: "ModelFacts", kind: str | None, leader_pose: bool, is_skeletal: bool) -> list[str]:
    """The offset, then commented lines that suit this model, ready to switch on."""
    lines = [] if leader_pose else [*_OFFSET]
    if is_skeletal and not leader_pose and facts.animations:
        names = [clip["name"] for clip in facts.animations]
        lines += [f"# loop = {tomlkit.item(names[0]).as_string()}", f"# Its animations: {_listed(names)}"]
    if kind == "body":
        lines += ["", "# [[slots]]", '# name = "torso"', '# accepts = ["Garment.Torso"]']
    elif sockets := [socket.name for socket in facts.sockets if socket.kind == "node"]:
        first = tomlkit.item(sockets[0]).as_string()
        lines += ["", f"# Its sockets: {_listed(sockets)}"]
        if kind in ("weapon", "part"):
            lines += ["# [[slots]]", '# name = "optic"', f"# socket = {first}", '# accepts = ["Part.Optic"]']
        else:
            lines += ["# [[fragments.children]]", '# type = "static_mesh"', '# model = "other.glb"']
            lines += [f"# socket = {first}"]
    return lines


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:_LISTED]) + (", ..." if names[_LISTED:] else "")
