"""Addresses as people write them, and the one spelling in which both ends compare them."""

from contextlib import suppress
from ipaddress import ip_address

from websockets.exceptions import InvalidURI
from websockets.uri import WebSocketURI, parse_uri

from ..messages import NetError

DEFAULT_PORT = 7777


def parse_address(address: str, secure: bool = False, port: int = DEFAULT_PORT) -> WebSocketURI:
    """From "host", "host:port" or a ws:// or wss:// address."""
    written = address.strip()
    if "://" not in written:
        has_port = ":" in written.rpartition("]")[2]
        written = f"{'wss' if secure else 'ws'}://{written}" + ("" if has_port else f":{port}")
    try:
        return parse_uri(written)
    except (InvalidURI, ValueError):
        raise NetError(f"{address!r} is not an address. Write it as HOST:PORT, such as localhost:7777.") from None


def spelled(host: str, port: int, path: str = "") -> str:
    """The path counts, because one proxy may have several servers behind it."""
    with suppress(ValueError):
        ip = ip_address(host.partition("%")[0] if ":" in host else host)
        host = str(getattr(ip, "ipv4_mapped", None) or ip)
    return (f"[{host}]:{port}" if ":" in host else f"{host}:{port}") + path.rstrip("/")
