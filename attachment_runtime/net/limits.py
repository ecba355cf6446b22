"""What one client may cost a server."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Limits:
    """What a server allows its clients: `host(weapons, limits=Limits(players=8))`."""

    players: int = 64
    """Remote players at once. As many again may be in the middle of joining, and at least 64."""
    per_address: int = 16
    """Players from one address, and as many again in the middle of joining. Loopback is not counted."""
    wrong_passwords: int = 20
    """From one address in a minute. It is then refused for the rest of that minute, whatever password it gives."""
    message_bytes: int = 32 * 1024
    """The largest message from a client."""
    request_rate: float = 120.0
    """Requests a second. A long one or one about a large build counts as several, and a shot as none."""
    request_burst: float = 240.0
    """Requests that may come at once. The rest are refused, and at three times as many the client is dropped."""
    queue_bytes: int = 4 * 1024 * 1024
    """What may wait for a client that does not read."""
    timeout: float = 20.0
    """The seconds that joining may take, that a connection may be silent, and that rules may differ after a reload."""
    lag: float = 1.0
    """How far in the past a request may say that it was made, in seconds."""
