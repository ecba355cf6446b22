"""Replicates a WeaponSubsystem. `Authority` and `Replica` speak in bytes; `host` and `connect` add websockets."""

from .authority import Authority as Authority
from .identity import identity_of as identity_of
from .identity import upgraded_identity as upgraded_identity
from .limits import Limits as Limits
from .messages import NetError as NetError
from .peer import Peer as Peer
from .replica import Replica as Replica
from .saves import Saves as Saves
from .websocket.client import Client as Client
from .websocket.client import connect as connect
from .websocket.server import Server as Server
from .websocket.server import host as host
