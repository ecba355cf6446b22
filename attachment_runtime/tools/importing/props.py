"""Definitions for the models that belong to no character, with guns put together from their parts."""

import posixpath
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..inputs import stem
from ..model_facts import rounded
from .draft import Draft, draft_of, idle_loop
from .guesses import ImportGuess, tag_of_prop, words
from .survey import Survey

_CREATURE_JOINTS, _PERSON = 12, 1.8
_Props = Sequence[tuple[Survey, Draft]]


def loose_props(models: Sequence[Survey], height: float | None) -> list[Draft]:
    """Definitions for models with no humanoid skeleton. `height` is that of the characters who would hold them."""
    props = []
    for model in models:
        animated = {"type": "skeletal_mesh", **idle_loop(model.clips)} if model.clips else {}
        folder, guess = "props", tag_of_prop(stem(model.path))
        if guess.value == "Item.Other" and model.clips and len(model.joints) >= _CREATURE_JOINTS:
            folder, guess = "bodies", ImportGuess("body", "it is animated, but no humanoid, so it has no slots")
        props.append((model, draft_of(model, "", stem(model.path), folder, guess, animated)))
    parts: dict[str, _Props] = {
        name: [pair for pair in props if pair[1].guess.value == f"Part.{name}"] for name in ("Barrel", "Stock", "Optic")
    }
    weapons = [
        _assemble(model, draft, parts if _words(model) & {"body", "receiver"} else {}, height or _PERSON)
        for model, draft in props
        if draft.guess.value == "Item.Weapon.Gun" and model.top is not None
    ]
    return [draft for _, draft in props] + weapons


def _words(model: Survey) -> set[str]:
    return {word.lower() for word in words(stem(model.path))}


def _match_score(gun: Survey, part: Survey) -> tuple[int, int]:
    """How well a part suits a gun: being from the same kit counts first, then the words that their names share."""
    return len(posixpath.commonpath([gun.path, part.path]).split("/")[:2]), len(_words(gun) & _words(part))


def _assemble(gun: Survey, draft: Draft, parts: dict[str, _Props], height: float) -> Draft:
    """Turn and scale a gun's prop, give it slots for the parts, and return the same gun as a weapon.

    A part begins at its own origin, so the direction in which it extends tells which end of the receiver it goes on.
    """
    axis = int(np.ptp(gun.box, axis=0)[:2].argmax())
    reach = list(gun.box[:, axis])
    # Away from the grip if the origin is clearly there, or else to the right or to glTF's front.
    muzzle = gun.box[:, axis].mean() + np.ptp(reach) / (10, -10)[axis]
    slots: list[dict[str, Any]] = []
    for name, choices in parts.items():
        if choices:
            part, default = max(choices, key=lambda pair: _match_score(gun, pair[0]))
            pos = np.zeros(3)
            if name == "Optic":
                pos[axis], pos[2] = gun.top[:, axis].mean(), gun.top[1, 2]
            else:
                pos[axis] = gun.top[int(part.box[:, axis].mean() > 0), axis]
            muzzle = part.box[:, axis].mean() if name == "Barrel" else muzzle
            reach += list(part.box[:, axis] + pos[axis])
            slots.append({"name": name.lower(), "accepts": [f"Part.{name}"], "pos": pos, "default": default})
    length, quarters = max(reach) - min(reach), axis + 2 * int(muzzle < 0)
    placed: dict[str, Any] = {"hpr": [(0, -90, 180, 90)[quarters], 0, 0]} if quarters else {}  # the muzzle goes to +X
    if length > 0.75 * height:
        placed["scale"] = float(f"{height / max(2 * length, 7 * np.ptp(gun.box[:, 2])):.2g}")
        draft.guess = ImportGuess(draft.guess.value, f"{draft.guess.reason}; scaled down from {length:.2g} long")
    draft.document["fragments"][0] |= placed
    for slot in slots:
        along, up = (slot["pos"][[axis, 2]] * ((-1 if quarters > 1 else 1), 1) * placed.get("scale", 1)).round(4)
        slot |= {"pos": [float(along), 0, float(up)], **placed}
    if slots:
        draft.document["slots"] = slots
    forward = np.eye(3)[axis] * (-1 if quarters > 1 else 1)
    for sight, optic in parts.get("Optic", ()):
        centre = [*sight.box.mean(axis=0)[:2], [1, 2] @ sight.box[:, 2] / 3]
        lens = np.where(forward, sight.box[int(quarters > 1)], centre)
        scope = {"pos": rounded(lens, 3), "hpr": [90 * quarters - 90, 0, 0]}
        size = max(round(0.7 * float(np.ptp(sight.box[:, 1 - axis])), 3), 0.003)
        dot = {"type": "reticle", "size": round(size / 30, 4), "color": [1, 0, 0], **scope}
        dot["pos"] = rounded(lens - forward / 500, 3)
        optic.document["fragments"][0]["children"] = [{"type": "scope", "size": size, "magnification": 3, **scope}, dot]
    return _weapon(gun, draft, forward, max(np.multiply(reach, forward[axis])), height)


def _weapon(gun: Survey, prop: Draft, forward: Any, front: float, height: float) -> Draft:
    """The weapon for a gun's prop. It points along +Y from its grip, guessed to be low and a quarter from the back."""
    mesh, slots = prop.document["fragments"][0], prop.document.get("slots", [])
    scale, (low, high) = mesh.get("scale", 1), gun.box[:, 2]
    back, tip = sorted(gun.box @ forward)
    grip = scale * np.array([0, (3 * back + tip) / 4, low if slots else (3 * low + high) / 4])
    turned = {"hpr": [(mesh.get("hpr", [0])[0] + 90) % 360, 0, 0]}
    guess = ImportGuess("weapon", f"it is the gun {prop.name}, to fire and aim")
    held = {**mesh, **turned, "pos": rounded(-grip, 3)}
    weapon = draft_of(gun, "weapon", f"{prop.name} weapon", "weapons", guess, held)
    muzzle = scale * np.array([0, front, 0 if slots else (low + 2 * high) / 3]) - grip
    sockets: dict[str, Any] = {"muzzle": {"pos": rounded(muzzle, 3)}}
    if muzzle[1] > 0.22 * height:
        sockets["support_hand"] = {"pos": [0, round(0.12 * float(height), 3), 0], "hpr": [-55, 25, -90]}
    weapon.document |= {"name": prop.document["name"], "kind": "weapon", "tags": ["Weapon.Gun"], "sockets": sockets}
    if slots:
        weapon.document["slots"] = [
            {**slot, **turned, "pos": rounded([0, *slot["pos"][::2]] - grip, 3)} for slot in slots
        ]
    return weapon
