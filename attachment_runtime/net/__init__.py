"""Replicates a WeaponSubsystem. `Authority` and `Replica` speak in bytes; `host` and `connect` add websockets."""

from .authority import Authority
from .identity import identity_of, upgraded_identity
from .limits import Limits
from .messages import NetError
from .peer import Peer
from .replica import Replica
from .saves import Saves
from .websocket.client import Client, connect
from .websocket.server import Server, host

__all__ = [
    "Authority",
    "Client",
    "Limits",
    "NetError",
    "Peer",
    "Replica",
    "Saves",
    "Server",
    "connect",
    "host",
    "identity_of",
    "upgraded_identity",
]
