"""Visits coop_server.py, takes what is in reach and puts it on. With the same token, a later visit still has it."""

import sys
import time

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.net import connect

weapons = WeaponSubsystem(Catalog.load("models"))
client = connect(weapons, sys.argv[2] if len(sys.argv) > 2 else "127.0.0.1", name="Ann", token=sys.argv[1])
me = client.wait()


def ask(result):
    while not result.done:
        time.sleep(0.01)
        weapons.update(0.01)
    print(result)


for thing in [*weapons.loot.values(), *(actor for actor in weapons.actors.values() if actor.place)]:
    ask(me.pick_up(thing))
ask(me.set_part("optic", "Scope4x", weapon=me.character.active))
ask(me.wear("Garment.Head", "Helmet"))
print(me.character.active.build.data, me.character.outfit.get("Garment.Head"), me.character.shared)
client.close()
