"""Replicates a WeaponSubsystem. `Authority` and `Replica` speak in bytes; `host` and `connect` add websockets."""

from .authority import Authority
from .limits import Limits
from .messages import NetError
from .peer import Peer
from .replica import Replica
from .websocket.client import Client, connect
from .websocket.server import Server, host

__all__ = ["Authority", "Client", "Limits", "NetError", "Peer", "Replica", "Server", "connect", "host"]
