"""Whether a client may join. It proves that it knows the password by signing a number that is used only once."""

import hashlib
import hmac
import secrets
import unicodedata
from collections import Counter

from ..weapons.play.transaction import Refused
from ..weapons.play.values import name_problem
from .messages import VERSION, Challenge, Hello, PackHashes, decode_hello, decode_proof, decode_version


def read_hello(data: bytes) -> Hello:
    """Decode a client's first packet. Refuses another version of the protocol."""
    version, rest = decode_version(data)
    if version != VERSION:
        raise Refused("version", f"The server speaks protocol {VERSION} and you speak {version}. Use the same release.")
    return decode_hello(rest)


def check_hello(hello: Hello, rules: PackHashes) -> None:
    """Refuse a client whose name is not allowed, or whose packs have other rules."""
    if fault := name_problem(hello.name):
        raise Refused("name", fault)
    if difference := rules_difference(rules, hello.rules):
        raise Refused("rules", difference)


def prove(password: str | None, challenge: Challenge) -> bytes:
    """A client's answer to a challenge; empty if it has no password."""
    return hmac.digest(_key(password, challenge.salt), challenge.nonce, "sha256") if password else b""


class PasswordCheck:
    """The server's side of the password check. An address may give `tries` wrong answers a minute."""

    def __init__(self, password: str, tries: int) -> None:
        self._salt, self._tries = secrets.token_bytes(16), tries
        self._key = _key(password, self._salt)
        self._minute = 0.0
        self._wrong: Counter[str | None] = Counter()  # in that minute, by address

    def challenge(self) -> Challenge:
        return Challenge(self._salt, secrets.token_bytes(32))

    def verify(self, challenge: Challenge, data: bytes, address: str | None, now: float) -> None:
        if self._minute != now // 60:
            self._minute = now // 60
            self._wrong.clear()
        if address is not None and self._wrong[address] >= self._tries:
            raise Refused("password", "Too many wrong passwords have come from your address. Try again in a minute.")
        if not hmac.compare_digest(proof := decode_proof(data), hmac.digest(self._key, challenge.nonce, "sha256")):
            self._wrong[address] += 1
            raise Refused("password", "The password is wrong." if proof else "This server needs a password.")


def _key(password: str, salt: bytes) -> bytes:
    """Derive a key from a password. It is as slow as a frame allows, to slow guessing against a recorded handshake."""
    text = unicodedata.normalize("NFC", password).encode(errors="surrogatepass")
    return hashlib.scrypt(text, salt=salt, n=2**12, r=8, p=1, dklen=32)


def rules_difference(server: PackHashes, client: PackHashes) -> str | None:
    """Sentences that name the packs at fault. Only contents count, so a pack's folder may have any name."""
    served, brought = [digest for _, digest in server], [digest for _, digest in client]
    if served == brought:
        return None
    common = set(served) & set(brought)
    only_server, only_client = ([name for name, digest in side if digest not in common] for side in (server, client))
    faults = [
        f'Your pack "{name}" has other rules than the server\'s.'
        if name in only_client
        else f'You lack the server\'s pack "{name}".'
        for name in only_server
    ]
    faults += [f'The server lacks your pack "{name}".' for name in only_client if name not in only_server]
    return " ".join(faults) or f"Load the packs in the server's order: {', '.join(name for name, _ in server)}."
