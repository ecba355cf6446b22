"""Runs the benchmarks and prints the table: `python -m benchmarks [--json] [NAME ...]`."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

import click
from rich.console import Console
from rich.progress import track
from rich.table import Table
from rich.text import Text

from benchmarks.harness import Row, rows_of

NAMES = sorted(path.stem for path in Path(__file__).parent.glob("*.py") if "\ndef run(" in path.read_text("utf-8"))


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--json", "as_json", is_flag=True, help="Print the rows as JSON.")
def main(names: tuple[str, ...], as_json: bool) -> None:
    """Run the named benchmarks, or all of them."""
    results: dict[str, list[Row]] = {}
    for name in track(names or NAMES, "Measuring", console=Console(stderr=True), transient=True, auto_refresh=False):
        # Panda3D allows one ShowBase a process, and no benchmark should inherit another's heap.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            results[name] = fresh.submit(rows_of, name).result()
    if as_json:
        rows = [{"benchmark": name, **asdict(row), "met": row.met} for name, rows in results.items() for row in rows]
        click.echo(json.dumps(rows, indent=2))
        return
    table = Table("Work", "Result", "Target", "Note")
    for rows_of_one in results.values():
        for row in rows_of_one:
            table.add_row(
                Text(row.work),
                f"{row.value:,.{0 if row.value >= 100 else 2}f} {row.unit}",
                _target(row),
                Text(row.note),
            )
        table.add_section()
    Console().print(table)


def _target(row: Row) -> str:
    if row.met is None:
        return ""
    bound = f"≥ {row.at_least:g}" if row.at_most is None else f"≤ {row.at_most:.3g}"
    return f"{bound} [green]met[/]" if row.met else f"{bound} [red]missed[/]"


if __name__ == "__main__":
    main()
