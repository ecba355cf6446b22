"""A player who carries every weapon, standing in front of the screen."""

import time
from pathlib import Path

from attachment_runtime.weapons import default_build

PACK = Path(__file__).parents[2] / "models"
WEAPONS = ("Carbine", "Marksman", "Viper", "Pistol")


def arm(player, catalog, weapons=WEAPONS):
    for name in weapons:
        player.give(default_build(name, catalog))
    player.wear("Garment.Top", "FieldJacket")
    player.wear("Garment.Legs", "CargoTrousers")
    return player


def settle(base, screen, frames=2):
    """Runs frames until nothing is on its way."""
    deadline = time.monotonic() + 60
    for _ in range(frames):
        base.task_mgr.step()
        while screen.busy:
            assert time.monotonic() < deadline, "the screen never settled"
            base.task_mgr.step()
