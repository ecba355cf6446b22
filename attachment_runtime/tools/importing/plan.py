"""Decides which bodies, garments, props and weapons to define for a set of measured models."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, count
from statistics import median_high
from typing import Any

from panda3d.core import TransformState

from ...core.tags import fold
from ..inputs import stem
from ..model_facts import rounded
from .draft import Draft, draft_of, idle_loop
from .guesses import HANDS, ImportGuess, is_whole, slot_of, title_case
from .props import loose_props
from .survey import MeshGroup, Survey

_SECTIONS = ("head", "torso", "arms", "hands", "legs", "feet")
_ORDER = (*_SECTIONS, "hair", "hat", "back", "waist", "accessory", *HANDS)
_LOOSE = {
    "hat": ("head", ["Item.Hat"]),
    "right_hand": ("right_hand", ["Item.Weapon", "Item.Other"]),
    "left_hand": ("left_hand", ["Item.Shield", "Item.Weapon", "Item.Other"]),
}
"""For a slot: the role that it is on, and the tags of the loose props that it takes."""


@dataclass
class _Wearable:
    """A garment or a prop that was split off a character, with its slot and the model that it came from."""

    draft: Draft
    slot: str
    source: Survey


@dataclass
class _RigFamily:
    """Files whose skeletons have mostly the same names, and so share garments, props and clips."""

    name: str
    members: list[Survey] = field(default_factory=list)
    worn: list[_Wearable] = field(default_factory=list)


def plan(models: Iterable[Survey], rigs: dict[str, str]) -> list[Draft]:
    """The definitions for these models.

    `rigs` has the name of each file's rig family, and is updated. It is kept between runs, so that tags stay the same.
    """
    props: list[Survey] = []
    families: dict[str, _RigFamily] = {}
    for model in sorted(models, key=lambda model: (model.path not in rigs, not model.roles, -len(model.joints))):
        if model.roles or (model.joints and not model.pieces):
            name = rigs[model.path] = rigs.get(model.path) or _family_of(model, families, rigs.values())
            families.setdefault(name, _RigFamily(name)).members.append(model)
        elif model.pieces:
            props.append(model)
    figures = [each for family in families.values() for each in family.members if each.roles and each.box is not None]
    drafts = loose_props(props, median_high(each.box[1, 2] for each in figures) if figures else None)
    tags = {".".join(draft.guess.value.split(".")[:2]) for draft in drafts}
    for family in families.values():
        drafts += _characters(family, tags)
    return drafts


def _joint_overlap(a: Survey, b: Survey) -> float:
    """The share of the smaller skeleton's joint names that the other also has."""
    return len(a.joints & b.joints) / min(len(a.joints), len(b.joints))


def _family_of(model: Survey, families: dict[str, _RigFamily], names: Iterable[str]) -> str:
    """The name of the first family with a similar skeleton, or else a new name that is not in `names`."""
    for name, family in families.items():
        if _joint_overlap(model, family.members[0]) >= 0.6:
            return name
    name, taken = title_case(stem(model.path)) or "Rig", set(map(fold, names))  # as tags are compared
    choices = chain([name], (f"{name}{number}" for number in count(len(families) + 1)))
    return next(each for each in choices if fold(each) not in taken)


def _characters(family: _RigFamily, loose_tags: set[str]) -> Iterator[Draft]:
    """A family's garments, props and bodies. Its files with no mesh of their own give the bodies animations."""
    bodies: dict[str, tuple[Survey, list[MeshGroup]]] = {}
    libraries, seen = [], set()
    for model in sorted(family.members, key=lambda model: (len(model.clips) == 1, model.path)):
        meshes = frozenset((piece.name, *piece.coverage.items()) for piece in model.pieces)
        if not meshes or (meshes in seen and len(model.clips) == 1):  # Mixamo can put the character in each clip
            libraries.append(model)
        elif kept := _split(model, family):
            bodies[model.path] = model, kept
        seen.add(meshes)
    bare = next((model for model in libraries if model.roles and (model.clips[1:] or not bodies)), None)
    if bare and family.worn:
        bodies[bare.path] = bare, []
    has_skin = any(_has_skin(kept) for _, kept in bodies.values())
    for worn in family.worn:
        if has_skin and worn.slot in _SECTIONS and worn.draft.folder == "garments":
            worn.draft.document["fragments"][0]["covers"] = True
        yield worn.draft
    richest = max(family.members, key=lambda model: len(model.clips))
    for model, kept in bodies.values():
        clips = _clips(model, libraries if libraries or model.clips else [richest])
        fragment: dict[str, Any] = {"type": "skeletal_mesh"}
        if len(kept) < len(model.pieces):
            fragment["meshes"] = [piece.name for piece in kept]
        fragment |= idle_loop([*model.clips, *clips]) | ({"animations": clips} if clips else {})
        keeps = ", ".join(fragment.get("meshes", ["its meshes"]))
        guess = ImportGuess("body", f"it is a humanoid, and keeps {keeps}" if kept else "it is a skeleton with no mesh")
        body = draft_of(model, "", stem(model.path), "bodies", guess, fragment)
        body.document["slots"] = list(_slots(model, kept, family, loose_tags))
        yield body


def _has_skin(kept: list[MeshGroup]) -> bool:
    """Whether the meshes that a body keeps cover it from the neck down, so that it is whole when undressed."""
    return is_whole(kept, has_head=False)


def _clips(body: Survey, libraries: list[Survey]) -> dict[str, str]:
    """The files of a body's extra animations, by clip name.

    A file with one clip gives it the file's name, since exporters give every clip the same one. Where such files share
    a name, each is also listed with its folders, so that all can be played.
    """
    named = {clip if each.clips[1:] else stem(each.path): each.path for each in libraries for clip in each.clips}
    namesakes: defaultdict[str, list[str]] = defaultdict(list)
    for each in libraries:
        if len(each.clips) == 1:
            namesakes[fold(stem(each.path))].append(each.path)
    for paths in namesakes.values():
        if paths[1:]:
            top = posixpath.commonpath(paths)
            named |= {path[len(top) :].lstrip("/").rpartition(".")[0]: path for path in paths}
    return {clip: path for clip, path in named.items() if clip not in body.clips and path != body.path}


def _split(model: Survey, family: _RigFamily) -> list[MeshGroup]:
    """Add a file's garments and props to its family. Returns the meshes that its body keeps, if it has a body."""
    guesses = {piece.name: slot_of(piece) for piece in model.pieces}
    skinned = any(piece.coverage for piece in model.pieces)
    is_character = not skinned or is_whole(model.pieces, "head" in model.roles)
    own = {"body", "head"} if skinned else set(_ORDER) - set(HANDS) | {"body"}  # else it is made of rigid limbs
    kept = [piece for piece in model.pieces if is_character and (guesses[piece.name].value in own or not piece.name)]
    if is_character and (not kept or any(not piece.name for piece in model.pieces)):
        kept = [piece for piece in model.pieces if piece.joint is None]  # `meshes` cannot pick what has no name
    has_bare_body = any(each.roles and not each.pieces and each.clips[1:] for each in family.members)
    groups: dict[tuple[str, str], list[MeshGroup]] = {}
    for piece in model.pieces:
        slot = guesses[piece.name].value
        if piece not in kept or (slot == "head" and has_bare_body):
            paired = piece.coverage and (piece.side or slot == "head")  # a left and a right boot are one garment
            groups.setdefault((slot, "" if paired or not is_character else piece.name), []).append(piece)
    for (slot, _), pieces in groups.items():
        slot, first = "torso" if slot == "body" else slot, pieces[0]
        name = first.name if is_character and not pieces[1:] else slot if len(groups) > 1 else ""
        if not title_case(name).startswith(title_case(stem(model.path))):
            name = f"{stem(model.path)} {name}"
        fragment: dict[str, Any] = {} if len(pieces) == len(model.pieces) else {"meshes": [p.name for p in pieces]}
        if first.joint is None:
            folder, kind, fragment = "garments", "Garment", {**fragment, "type": "skeletal_mesh", "leader_pose": True}
        else:
            folder, kind, fragment = "props", "Prop", {**fragment, "socket": first.joint, **_offset(first.offset)}
        guess = ImportGuess(f"{kind}.{title_case(slot)}.{family.name}", guesses[first.name].reason)
        part = min(piece.name for piece in pieces) or slot
        family.worn.append(_Wearable(draft_of(model, part, name, folder, guess, fragment), slot, model))
    return kept


def _offset(transform: TransformState) -> dict[str, list[float]]:
    """A transform as a fragment's `pos`, `hpr` and `scale`, without those that are at their defaults."""
    parts = {"pos": transform.get_pos(), "hpr": transform.get_hpr(), "scale": transform.get_scale()}
    written = {key: rounded(vector, 3 if key == "hpr" else 5) for key, vector in parts.items()}
    return {key: values for key, values in written.items() if values != [float(key == "scale")] * 3}


def _slots(body: Survey, kept: list[MeshGroup], family: _RigFamily, loose_tags: set[str]) -> Iterator[dict[str, Any]]:
    """A body's slots, with defaults that dress it as its file did.

    A skeleton with no mesh gets the garments that were made on the most similar skeleton.
    """
    for name in _ORDER:
        fitting = [worn for worn in family.worn if worn.slot == name and not (kept and name == "head")]
        role, loose = _LOOSE.get(name, ("", []))
        loose = [tag for tag in loose if tag in loose_tags and (role in body.holders or role in body.roles)]
        slot: dict[str, Any] = {"name": name, "accepts": sorted({worn.draft.guess.value for worn in fitting}) + loose}
        slot |= _prop_socket(body, role) if loose else {}
        own = [worn for worn in fitting if worn.source is body]
        if not kept and name in _SECTIONS:
            own = sorted(fitting, key=lambda worn: -_joint_overlap(worn.source, body))[:1]
        if name in HANDS:  # a file holds every choice at once
            own = sorted(own, key=lambda worn: ("shield" not in worn.draft.name.lower(), worn.draft.name))[:1]
        if slot["accepts"] and not own:
            yield slot
        for number, worn in enumerate(own, 1):
            needed = {"required": True} if number == 1 and name in _SECTIONS and not _has_skin(kept) else {}
            yield {**slot, "name": name if number == 1 else f"{name}_{number}", "default": worn.draft, **needed}


def _prop_socket(body: Survey, role: str) -> dict[str, Any]:
    """The socket and offset at which a body holds or wears props.

    A role's socket is turned as artists turn theirs, with X along the right hand.
    """
    if role in body.holders:
        return {"socket": body.holders[role]}
    if role == "head":
        skull = 0.13 * body.head if body.box is None else body.box[1, 2] - body.head
        return {"socket": "role:head", "pos": [0, 0, round(0.6 * float(skull), 3)]}
    return {"socket": f"role:{role}", "hpr": [90 if role == "right_hand" else -90, 0, 0]}
