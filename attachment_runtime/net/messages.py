"""What client and server say to each other, in MessagePack. The channel must be reliable and ordered.

A client's first packet is [version, Hello]. It then answers a `Challenge`, if the server sends one, with the proof of
the password, and an `Identify` with its `Credentials`. Each later packet is a list of messages. A server's packet is a
list of batches of messages, so that a batch for many clients is encoded once. The shape of the first packet and of
`Goodbye` never change: that is how different versions tell each other so. After the proof of a token, packets are
encrypted.
"""

from typing import Annotated, Any

from msgspec import Meta, MsgspecError, Raw
from msgspec.msgpack import Decoder, Encoder

from ..weapons.play.requests import AnyRequest
from ..weapons.play.values import Count, Guid, Message, Note, Real, Text, Vector

VERSION = 4
MAX_REQUESTS_IN_PACKET = 64
MAX_REASON = 1000
MAX_TICKET = 4096
TAG_BYTES = 16
"""What encryption adds to a message."""
CLOCK_LEAD = 0.25
"""How far a client's clock may be ahead of the server's, in seconds."""

PackHashes = Annotated[tuple[tuple[Text, Text], ...], Meta(max_length=1024)]
Reason = Annotated[str, Meta(max_length=MAX_REASON)]
Digest = Annotated[bytes, Meta(max_length=32)]
Fields = dict[Count, Raw]


class NetError(ConnectionError):
    """Hosting or joining failed. The message says why."""


class Hello(Message, frozen=True):
    """A client's first message: the player's name, and the hashes of its packs' rules."""

    name: str
    rules: PackHashes
    has_credentials: bool = False


class Credentials(Message, frozen=True):
    """A client's ticket. The other fields prove that it holds a token, and are empty without one."""

    ticket: Annotated[str, Meta(max_length=MAX_TICKET)] | None
    exchange_key: Digest = b""
    key: Digest = b""
    signature: Annotated[bytes, Meta(max_length=64)] = b""


class Ask(Message, frozen=True, tag=0):
    """A request, with the time on the server's clock at which the client made it."""

    at: Real
    request: AnyRequest


class RulesChanged(Message, frozen=True, tag=1):
    """The client has reloaded its packs, which now have these hashes."""

    rules: PackHashes


class Goodbye(Message, frozen=True, tag=0):
    """The server is closing the connection."""

    reason: Reason


class Welcome(Message, frozen=True, tag=1):
    """The client's player id, the server's time, and the limits that the client must keep to."""

    player: Count
    time: Real
    message_bytes: Count
    request_rate: float
    request_burst: float


class PutRecord(Message, frozen=True, tag=2):
    """A record that is new to this client, and the short handle by which later messages name it."""

    handle: Count
    kind: Count
    key: Count | Guid
    fields: Fields


class PatchRecord(Message, frozen=True, tag=3):
    """The fields of a record that have changed, by their number."""

    handle: Count
    fields: Fields


class RemoveRecord(Message, frozen=True, tag=4):
    """A record is gone, or the client may no longer see it."""

    handle: Count


class ShotFired(Message, frozen=True, tag=5):
    """The weapon with this handle fired, or began a melee attack."""

    handle: Count
    asker: Count
    """The client that asked for it, and so may have shown it already; 0 for none."""
    time: Real
    origin: Vector | None
    direction: Vector | None
    melee: bool


class Answers(Message, frozen=True, tag=6):
    """Settles the client's oldest `count` requests. Its packet holds their effects."""

    time: Real
    clock_lead: Real
    """How far the times in its requests have been found ahead of the server's clock, in all."""
    count: Count
    refusals: dict[Count, tuple[Text, Reason]]


class Challenge(Message, frozen=True, tag=7):
    """Asks the client to prove that it knows the password."""

    salt: Digest
    nonce: Digest


class GameMessage(Message, frozen=True, tag=8):
    """One of the game's own messages, from `tell`."""

    note: Note


class Identify(Message, frozen=True, tag=9):
    """Asks for the client's credentials, once its password and its packs have passed."""

    exchange_key: Digest


HandshakeMessage = Challenge | Identify | Welcome | Goodbye
ServerMessage = HandshakeMessage | PutRecord | PatchRecord | RemoveRecord | ShotFired | Answers | GameMessage


def sendable(reason: str) -> str:
    """A reason cut to length, with any lone surrogate escaped: a file's name may hold one, and UTF-8 cannot."""
    return reason.encode(errors="backslashreplace").decode()[:MAX_REASON]


UNREADABLE = (MsgspecError, ValueError, RecursionError)
"""What decoding may raise: the last two for bad UTF-8 and for endless nesting."""

encode = Encoder().encode
decode_version: Any = Decoder(tuple[Count, Raw]).decode
decode_hello = Decoder(Hello).decode
decode_credentials: Any = Decoder(Credentials).decode
decode_proof: Any = Decoder(Digest).decode
decode_from_client: Any = Decoder(
    Annotated[list[Ask | RulesChanged], Meta(min_length=1, max_length=MAX_REQUESTS_IN_PACKET)]
).decode
decode_from_server: Any = Decoder(list[list[ServerMessage]]).decode
