"""A co-op server: it hands out gear, scatters loot, and keeps each player's loadout from one visit to the next.

Run it with a folder for the saves, and join it with coop_client.py. Ctrl-C or SIGTERM saves everyone and stops it.
"""

import sys
from math import dist

from attachment_runtime import AttachmentError, Catalog, WeaponSubsystem
from attachment_runtime.net import Saves, host
from attachment_runtime.weapons import Item
from attachment_runtime.weapons.play.requests import PickUp

weapons = WeaponSubsystem(Catalog.load("models"))
saves = Saves(weapons, sys.argv[1])
server = host(weapons, port=int(sys.argv[2]) if len(sys.argv) > 2 else 7777)


def welcome(player):
    try:
        returning = saves.restore(player)
    except AttachmentError as error:  # the file stays as it is, for you to mend or remove
        print(error, file=sys.stderr)
        server.peers[player.id].close("Your save cannot be read. Tell the server's owner.")
        return
    if not returning:
        player.give("Carbine")
        player.inventory.add("Ammo.Carbine", 60)
    player.share(health=100)


def out_of_reach(player, request):
    if isinstance(request, PickUp):
        thing = weapons.loot.get(request.weapon) or weapons.actors.get(request.weapon)
        if thing and thing.place and dist(player.character.shared.get("pos", (0, 0, 0)), thing.place[0]) > 2:
            return "That is too far away."
    return None


weapons.veto, weapons.server_keys = out_of_reach, {"health"}
server.on_joined.connect(welcome)
weapons.spawn(Item("Scope4x").with_data("", {"durability": 80}), pos=(1, 0, 0))
weapons.spawn("Helmet", pos=(0, 1, 0))
weapons.spawn("Pistol", pos=(30, 0, 0))
print(f"Listening on port {server.port}", flush=True)
server.run()
