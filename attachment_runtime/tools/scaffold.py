"""The files that every new pack starts with."""

from pathlib import Path

from ..content.pack import FORMAT
from .schemas import schema_files

SCHEMAS = "schemas"


def pack_scaffold(pack: Path, has_settings: bool) -> dict[Path, bytes]:
    """The schemas that a pack lacks, and a pack.toml unless it `has_settings`."""
    wanted = {pack / SCHEMAS / name: data for name, data in schema_files().items()}
    if not has_settings:
        wanted[pack / "pack.toml"] = f"#:schema ./{SCHEMAS}/pack.schema.json\nformat = {FORMAT}\n".encode()
    return {path: data for path, data in wanted.items() if not path.exists()}
