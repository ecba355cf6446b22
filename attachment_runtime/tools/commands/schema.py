"""`schema`: JSON Schemas for editors."""

from pathlib import Path

from ...weapons.builds.storage import write_atomically
from ..schemas import schema_files, schemas
from ..terminal import print_json, say


def run(output: Path, as_json: bool) -> bool:
    if as_json:
        print_json(schemas())
        return True
    for name, data in schema_files().items():
        write_atomically(output / name, data)
        say(f"Wrote {output / name}")
    return True
