"""A co-op server: it hands out gear, scatters loot, and keeps each player's loadout from one visit to the next.

Run it with a folder for the saves, and join it with coop_client.py.
"""

import sys
from math import dist
from pathlib import Path

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.net import host
from attachment_runtime.weapons import Item, default_build
from attachment_runtime.weapons.play.requests import PickUp

saves = Path(sys.argv[1])
weapons = WeaponSubsystem(Catalog.load("models"))
server = host(weapons, port=int(sys.argv[2]) if len(sys.argv) > 2 else 7777)


def welcome(player):
    if player.identity and (saves / f"{player.identity}.json").exists():
        player.restore_loadout(saves / f"{player.identity}.json")
    else:
        player.give(default_build("Carbine", weapons.catalog))
        player.inventory.add("Ammo.Carbine", 60)
    player.share(health=100)


def see_off(player, reason):
    if player.identity:
        player.save_loadout(saves / f"{player.identity}.json")


def out_of_reach(player, request):
    if isinstance(request, PickUp):
        thing = weapons.loot.get(request.weapon) or weapons.actors.get(request.weapon)
        if thing and thing.place and dist(player.character.shared.get("pos", (0, 0, 0)), thing.place[0]) > 2:
            return "That is too far away."
    return None


weapons.veto, weapons.server_keys = out_of_reach, {"health"}
server.on_joined.connect(welcome)
server.on_left.connect(see_off)
weapons.spawn(Item("Scope4x").with_data("", {"durability": 80}), pos=(1, 0, 0))
weapons.spawn("Helmet", pos=(0, 1, 0))
weapons.spawn("Pistol", pos=(30, 0, 0))
print(f"Listening on port {server.port}", flush=True)
server.run()
