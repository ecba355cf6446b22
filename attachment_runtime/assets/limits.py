"""How large an asset may be. Each limit is far above real use, and is listed in docs/loading.md."""

MIB = 2**20

FILE_BYTES = 256 * MIB
"""One model with its buffers and textures, also once unpacked."""
FILES = 1_000
NODES = 20_000
PRIMITIVES = 5_000
DEPTH = 200
JOINTS = 2_000
MORPH_TARGETS = 1_000
ANIMATIONS = 2_000
FRAMES = 65_000
VALUES = 200_000_000
"""Numbers read from accessors and written to vertices and clips, so that a small file cannot ask for much."""
TEXTURE_SIDE = 8_192
TEXTURE_PIXELS = 4 * TEXTURE_SIDE**2
COVER_TRIANGLES = 1_000_000
"""In a garment and one mesh that it may cover."""
WORKER_SECONDS = 120.0
WORKER_BYTES = 8_192 * MIB
CACHE_BYTES = 2_048 * MIB


class LoadError(Exception):
    """Why a file cannot be used, in a sentence that follows the file's name."""


class UnusableFileError(LoadError):
    """A file or an image is missing or cannot be decoded. A model may be able to do without it."""


def check(amount: float, limit: int, what: str) -> None:
    """Raise a `LoadError` if `amount` is over `limit`, or is NaN. `what` is the unit, such as "joints"."""
    if not amount <= limit:
        raise LoadError(f"too large: {amount:,.0f} {what}, and the limit is {limit:,}.")
