"""How a client proves who it is without giving that away.

A token never leaves the client. It is the seed of an Ed25519 key, which signs a fresh X25519 exchange, and every later
message is encrypted with what that agrees on. So a recorded proof is useless, and a hostile server that passes one on
at once can neither read the connection nor add to it. No address comes into it, so routers and proxies do no harm.
"""

import hashlib
from collections.abc import Callable

from nacl.exceptions import CryptoError
from nacl.public import Box, PrivateKey, PublicKey
from nacl.secret import SecretBox
from nacl.signing import SigningKey, VerifyKey

from ..core.signals import log
from ..weapons.play.transaction import Refused
from .messages import Credentials, encode


def identity_of(token: str) -> str:
    """The `player.identity` of whoever joins with this token. It is the same on every server, and is no secret."""
    return upgraded_identity(_digest(token))


def upgraded_identity(old: str) -> str:
    """The identity of the player whom version 0.2.0 knew by these 32 hexadecimal digits."""
    return _fingerprint(bytes(_key(old).verify_key))


class Cipher:
    """One end of an encrypted connection. Messages are numbered, so none can be repeated, skipped or sent back."""

    def __init__(self, own: PrivateKey, other: bytes, *, is_server: bool) -> None:
        try:
            self._box = SecretBox(Box(own, PublicKey(other)).shared_key())
        except CryptoError:
            raise ValueError("a key that is not valid") from None
        self._sent, self._received = (0, 1) if is_server else (1, 0)  # the two ends never share a nonce

    def encrypt(self, data: bytes) -> bytes:
        self._sent += 2
        return self._box.encrypt(data, self._sent.to_bytes(24)).ciphertext

    def decrypt(self, data: bytes) -> bytes | None:
        """None unless this is the other end's next message, unchanged."""
        self._received += 2
        try:
            return self._box.decrypt(bytes(data), self._received.to_bytes(24))
        except CryptoError:
            return None


def credentials_for(server_key: bytes, token: str | None, ticket: str | None) -> tuple[Credentials, Cipher | None]:
    """What a client sends to prove its token, and its end of the encryption. With no token there is neither."""
    if not token:
        return Credentials(ticket), None
    key, own = _key(_digest(token)), PrivateKey.generate()
    signature = key.sign(_statement(server_key, client_key := bytes(own.public_key))).signature
    return Credentials(ticket, client_key, bytes(key.verify_key), signature), Cipher(own, server_key, is_server=False)


def proven_identity(credentials: Credentials, own: PrivateKey) -> tuple[str, Cipher]:
    """A client's identity and the server's end of the encryption. Refuses a proof made for another connection."""
    statement = _statement(bytes(own.public_key), credentials.exchange_key)
    try:
        VerifyKey(credentials.key).verify(statement, credentials.signature)
        return _fingerprint(credentials.key), Cipher(own, credentials.exchange_key, is_server=True)
    except (CryptoError, ValueError):
        raise Refused("token", "The proof of your token is wrong.") from None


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
    return SigningKey(hashlib.sha256(f"attachment-runtime key {digest}".encode()).digest())


def _fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()[:40]


def _statement(server_key: bytes, client_key: bytes) -> bytes:
    return encode(("attachment-runtime join", server_key, client_key))
