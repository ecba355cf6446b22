"""Definitions for the models that belong to no character, with guns put together from their parts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .draft import Draft, draft_of, idle_loop, stem
from .guesses import Guess, tag_of_prop, words
from .survey import Survey

_CREATURE_JOINTS = 12
_Props = Sequence[tuple[Survey, Draft]]


def loose_props(models: Sequence[Survey], height: float | None) -> list[Draft]:
    """`height` is that of the characters who would hold them."""
    props = []
    for model in models:
        animated = {"type": "skeletal_mesh", **idle_loop(model.clips)} if model.clips else {}
        folder, guess = "props", tag_of_prop(stem(model.path))
        if guess.value == "Item.Other" and model.clips and len(model.joints) >= _CREATURE_JOINTS:
            folder, guess = "bodies", Guess("body", "it is animated, but no humanoid, so it has no slots")
        props.append((model, draft_of(model, "", stem(model.path), folder, guess, animated)))
    parts: dict[str, _Props] = {
        name: [pair for pair in props if pair[1].guess.value == f"Part.{name}"] for name in ("Barrel", "Stock", "Optic")
    }
    for model, draft in props:
        if draft.guess.value == "Item.Weapon.Gun" and model.top is not None:
            _assemble(model, draft, parts if _words(model) & {"body", "receiver"} else {}, height)
    return [draft for _, draft in props]


def _words(model: Survey) -> set[str]:
    return {word.lower() for word in words(stem(model.path))}


def _assemble(gun: Survey, draft: Draft, parts: dict[str, _Props], height: float | None) -> None:
    """A part starts at its origin, so the way that it reaches tells which end of the receiver it goes on."""
    axis = int(np.ptp(gun.box, axis=0)[:2].argmax())
    reach = list(gun.box[:, axis])
    muzzle = gun.box[:, axis].mean() + np.ptp(reach) / 10  # away from the grip, if the origin is clearly there
    slots: list[dict[str, Any]] = []
    own = _words(gun)
    for name, choices in parts.items():
        if choices:
            part, default = max(choices, key=lambda pair: len(_words(pair[0]) & own))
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
    if height and length > 0.75 * height:
        placed["scale"] = float(f"{0.5 * height / length:.2g}")
        draft.guess = Guess(draft.guess.value, f"{draft.guess.reason}; scaled down from {length:.2g} long")
    draft.document["fragments"][0] |= placed
    for slot in slots:
        along, up = (slot["pos"][[axis, 2]] * ((-1 if quarters > 1 else 1), 1) * placed.get("scale", 1)).round(4)
        slot |= {"pos": [float(along), 0, float(up)], **placed}
    if slots:
        draft.document["slots"] = slots
