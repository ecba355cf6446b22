"""Carry weapons over your game's own networking. Any reliable, ordered channel of bytes will do; here, a pipe."""

from multiprocessing import Pipe

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.net import Authority, Replica

catalog = Catalog.load("models")
server_end, client_end = Pipe()

server = WeaponSubsystem(catalog)
authority = Authority(server)
peer = authority.connect(send=server_end.send_bytes)  # one for each connection; peer.close() when it ends

client = WeaponSubsystem(catalog)
replica = Replica(client, send=client_end.send_bytes, name="Falcon")


def arm(player):
    player.give("Carbine")
    player.inventory.add("Scope4x")


def fit_scope(me):
    me.set_part("optic", "Scope4x", weapon=me.character.active).on_done(print)


authority.on_joined.connect(arm)
replica.on_joined.connect(fit_scope)

for _frame in range(10):
    while server_end.poll():
        peer.receive(server_end.recv_bytes())
    server.update(1 / 30)

    while client_end.poll():
        replica.receive(client_end.recv_bytes())
    client.update(1 / 30)

for actor in server.actors.values():
    print(f"The server sees {actor.character.name} with a {actor.build.part_at('optic')}.")
