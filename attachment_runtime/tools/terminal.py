"""Terminal output. Whatever a file says stays text: no markup is read, and control characters are spelled out."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

import click

from ..core.problems import Problem, printable

if TYPE_CHECKING:
    from ..content.stats import StatChange

T = TypeVar("T")


def say(text: str = "", color: str | None = None, err: bool = False) -> None:
    """Print one line. It is never wrapped, so that an editor can follow a file name and line number in it."""
    click.secho(printable(text), fg=color, err=err)


def print_problems(problems: Iterable[Problem], err: bool = False) -> None:
    for problem in problems:
        if problem.severity == "warning":
            say(str(replace(problem, message=f"warning: {problem.message}")), "yellow", err)
        else:
            say(str(problem), "red", err)


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[int] = ()) -> None:
    """Print a table, or nothing if it has no rows. Long cells wrap, and the `numeric` columns are aligned right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column, heading in enumerate(headings):
        table.add_column(heading, justify="right" if column in numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if table.row_count:
        console = Console(width=None if sys.stdout.isatty() else 120)
        with console.capture() as captured:
            console.print(table)
        click.echo("\n" + "\n".join(line.rstrip() for line in captured.get().splitlines()))


def progress(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    """The items, with a bar on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        return iter(items)
    from rich.console import Console
    from rich.progress import track

    return iter(track(items, description, total, console=Console(stderr=True), transient=True))


def spinner(description: str) -> AbstractContextManager[object]:
    """A spinner on standard error, if that is a terminal, for work of unknown length."""
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console

    return Console(stderr=True).status(description)


def plural(number: int, noun: str) -> str:
    """A number and a noun that agrees with it, such as "1 mesh" or "2 meshes"."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('sh') else 's'}"


def format_number(value: float, unit: str = "") -> str:
    """A number with no more digits than a reader wants."""
    digits = f"{value:.4g}" if 0 < abs(value) < 0.001 or abs(value) > 1e12 else f"{round(value, 3) + 0:.12g}"
    return f"{digits} {unit}".rstrip()


def describe_change(change: StatChange) -> str:
    """A stat modifier in short, such as "+4", "-10%", "×1.5" or "=30"."""
    if change.add is not None:
        return f"{change.add:+g}"
    if change.percent is not None:
        return f"{change.percent:+g}%"
    return f"={change.set:g}" if change.multiply is None else f"×{change.multiply:g}"
