"""The weapons and their parts, drawn in millimetres.

A weapon's origin is the centre of the firing palm. Long guns share their bore, butt, sight line and support-hand
point, so that one aiming pose fits them all. A part's origin is the point that meets its slot's socket.
"""

from collections.abc import Iterator
from typing import SupportsBytes

from . import barrels, furniture, magazines, optics, rail_gear, receivers


def files() -> Iterator[tuple[str, SupportsBytes]]:
    for folder, module in {
        "weapons": receivers,
        "parts/barrels": barrels,
        "parts/furniture": furniture,
        "parts/magazines": magazines,
        "parts/optics": optics,
        "parts/rail_gear": rail_gear,
    }.items():
        for make in module.MODELS:
            yield f"{folder}/{make.__name__}.glb", make()
