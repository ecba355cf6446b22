"""How a client proves who it is without giving that away.

A token never leaves the client. It is the seed of an Ed25519 key, which signs the server's fresh nonce and the address
that the client dialled. The nonce makes a recorded proof useless. The address does the same for one that a hostile
server passes on at once, since it names that server.
"""

from __future__ import annotations

import hashlib
import logging
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING

from ..core.problems import quoted
from ..weapons.play.transaction import Refused
from .messages import Credentials, encode

if TYPE_CHECKING:
    from nacl.signing import SigningKey

log = logging.getLogger("attachment_runtime")


def identity_of(token: str) -> str:
    """The `player.identity` of whoever joins with this token. It is the same on every server, and is no secret."""
    return upgraded_identity(_digest(token))


def upgraded_identity(old: str) -> str:
    """The identity of the player whom version 0.2.0 knew by these 32 hexadecimal digits."""
    return _fingerprint(bytes(_key(old).verify_key))


def credentials_for(nonce: bytes, dialled: tuple[str, ...], token: str | None, ticket: str | None) -> Credentials:
    if not token:
        return Credentials(ticket)
    key = _key(_digest(token))
    return Credentials(ticket, dialled, bytes(key.verify_key), key.sign(_statement(nonce, dialled)).signature)


def proven_identity(credentials: Credentials, nonce: bytes, own_names: Collection[str]) -> str | None:
    """None for a client without a token. Raises `Refused` unless the proof was made just now, and for this server."""
    if not credentials.key:
        return None
    from nacl.exceptions import CryptoError
    from nacl.signing import VerifyKey

    try:
        VerifyKey(credentials.key).verify(_statement(nonce, dialled := credentials.dialled), credentials.signature)
    except CryptoError:
        raise Refused("token", "The proof of your token is wrong.") from None
    if (dialled or own_names) and not any(name in own_names for name in dialled):
        name = quoted(dialled[0]) if dialled else "no name"
        raise Refused("token", f"You asked for a server by {name}, which is not among this server's `names`.")
    return _fingerprint(credentials.key)


def account_of(name: str, ticket: str | None, identify: Callable[[str, str | None], str | None]) -> str:
    """The identity that the game's own hook gives."""
    try:
        identity = identify(name, ticket)
    except Exception:
        log.exception("identify raised for %r", name)
        identity = None
    if identity is None or isinstance(identity, bool) or identity == "":
        raise Refused("ticket", "The server does not accept your ticket." if ticket else "This server needs a ticket.")
    return str(identity)


def _digest(token: str) -> str:
    """Version 0.2.0 named saves by this. The key follows from it, so that those saves can be matched to players."""
    return hashlib.sha256(token.encode(errors="surrogatepass")).hexdigest()[:32]


def _key(digest: str) -> SigningKey:
    from nacl.signing import SigningKey  # a game without tokens never loads it

    return SigningKey(hashlib.sha256(f"attachment-runtime key {digest}".encode()).digest())


def _fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:40]


def _statement(nonce: bytes, dialled: tuple[str, ...]) -> bytes:
    return encode(("attachment-runtime join", nonce, dialled))
