"""`schema`: JSON Schemas for editors."""

from pathlib import Path

from ...core.files import save_file
from ..schemas import schema_files, schemas
from ..terminal import print_json, say


def run(output: Path, as_json: bool) -> bool:
    if as_json:
        print_json(schemas())
        return True
    for name, data in schema_files().items():
        save_file(output / name, data)
        say(f"Wrote {output / name}")
    return True
