"""Whether a client may join."""

from hmac import compare_digest

from ..weapons.play.turn import Refused
from ..weapons.play.values import name_fault
from .messages import VERSION, Hello, PackHashes, decode_hello, decode_opening


def read_hello(data: bytes, password: str | None, rules: PackHashes) -> Hello:
    """Raises `Refused`. The password comes before the packs, whose names a stranger has no business learning."""
    version, rest = decode_opening(data)
    if version != VERSION:
        raise Refused("version", f"The server speaks protocol {VERSION} and you speak {version}. Use the same release.")
    hello: Hello = decode_hello(rest)
    if password and not compare_digest(hello.password.encode(), password.encode()):
        raise Refused("password", "The password is wrong." if hello.password else "This server needs a password.")
    if fault := name_fault(hello.name):
        raise Refused("name", fault)
    if difference := rules_difference(rules, hello.rules):
        raise Refused("rules", difference)
    return hello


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
