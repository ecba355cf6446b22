"""Rewrites the pack's generated files. The same code always gives the same bytes."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

import click

PACK = Path(__file__).parents[1]
# Each is a module here whose files() yields (path in the pack, a Model or bytes).
RECIPES = ["arsenal", "reticles", "camouflage", "sounds", "character", "garments", "firing_range"]


def generate(recipe: str) -> Iterator[tuple[Path, bytes]]:
    for path, content in import_module(f"{__package__}.{recipe}").files():
        yield PACK / path, bytes(content)


@click.command(help=__doc__)
@click.argument("recipes", nargs=-1, type=click.Choice(RECIPES))
def main(recipes: tuple[str, ...]) -> None:
    for recipe in recipes or RECIPES:
        for path, content in generate(recipe):
            if not path.exists() or path.read_bytes() != content:
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
                click.echo(f"wrote {path.relative_to(PACK)}")


if __name__ == "__main__":
    main()
