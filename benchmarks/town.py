"""A town of real characters against plain Panda3D. Some rows only: `python -m benchmarks.town [ROW ...]`.

Each side has a process of its own, and they take turns. They are timed on Mesa's no-op driver, which leaves the
processor's share of a frame, after proving on llvmpipe that they animate and show the same picture.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import click
import numpy as np
from PIL import Image

from benchmarks.harness import Row
from benchmarks.support.town_kits import ASSETS, Kit, Place, close_up, knights, mannequins, quaternius, square
from benchmarks.support.town_stage import FRAME_RATE, SKY, Remote

SWAPS = 10
OVERLAP = 0.97


@dataclass
class Benchmark:
    size: int = 400
    prove: bool = True
    pictures: Path | None = None

    def cpu(self) -> Iterator[Row]:
        yield self._speed("The town, skinned by Panda3D", knights(), 4)

    def shader(self) -> Iterator[Row]:
        yield self._speed("The town, skinned by a shader", knights(), 1, shader=True)

    def llvmpipe(self) -> Iterator[Row]:
        yield self._speed("The town on llvmpipe", knights(), 1.5, drawn=True)

    def close(self) -> Iterator[Row]:
        for name, shader in (("Panda3D", False), ("a shader", True)):
            yield self._speed(f"Twenty close up, skinned by {name}", knights(), 1, close_up(knights()), shader=shader)

    def mannequins(self) -> Iterator[Row]:
        for name, shader in (("Panda3D", False), ("a shader", True)):
            yield self._speed(f"A town of mannequins, skinned by {name}", mannequins(), None, shader=shader)

    def swaps(self) -> Iterator[Row]:
        with tempfile.TemporaryDirectory() as folder:
            kit = quaternius(Path(folder))
            places, name = square(kit, self.size), "A Quaternius town, ten swaps a second"
            proof = self._proof(name, "MergeBundles", kit, places, swaps=SWAPS)
            with _settled("MergeBundles", kit, places) as towns:
                ours, theirs = _frames(towns, 4, FRAME_RATE, SWAPS)
        note = f"mean {_ms(mean(ours), mean(theirs))}{proof}"
        yield Row(f"{name}: speed against merge_bundles", mean(theirs) / mean(ours), "x", at_least=2, note=note)
        note = f"{_ms(max(ours), median(ours))}; merge_bundles {_ms(max(theirs), median(theirs))}"
        yield Row(f"{name}: worst frame against the median", max(ours) / median(ours), "x", at_most=2, note=note)

    def unseen(self) -> Iterator[Row]:
        with _settled("Bare", knights(), square(knights(), self.size)) as towns:
            for town in towns:
                town.look_away()
                town.settle()
            ours, bare = map(median, _frames(towns, 10, 30))
        yield Row("The town out of view: cost against bare bodies", ours / bare, "x", at_most=1.5, note=_ms(ours, bare))

    def spawn(self) -> Iterator[Row]:
        kit, name, proof = knights(), "Spawning the town until what is seen is drawn", ""
        places = square(kit, self.size)
        if self.prove:
            with _pair("Idiom", kit, places, drawn=True) as towns:
                for town in towns:
                    town.spawn(False)  # standing still, since the sides take different numbers of frames
                proof = f"; overlap {self._overlap(name, *(town.picture() for town in towns)):.1%}"
        rounds = []
        for _ in range(3):
            with _pair("Idiom", kit, places) as towns:
                rounds.append([town.spawn() for town in towns])
        (ours, frames), (idiom, _) = np.median(rounds, axis=0).tolist()
        note = f"{_ms(ours, idiom)}, over {frames:.0f} frames against 1{proof}"
        yield Row(f"{name}: speed against the idiom", idiom / ours, "x", at_least=2, note=note)

    def memory(self) -> Iterator[Row]:
        ours, idiom = (_footprint(side, self.size)[0] for side in ("Ours", "Idiom"))
        note = f"{ours:.0f} KB against {idiom:.0f}, resident"
        yield Row("Memory a character in the town, against the idiom", ours / idiom, "x", at_most=0.7, note=note)

    def linear(self) -> Iterator[Row]:
        few, many = (_footprint("Ours", size) for size in (self.size, 10 * self.size))
        works = ("Memory", "KB"), ("Spawning", "ms"), ("A frame", "ms")
        for (work, unit), small, large in zip(works, few, many, strict=True):
            name = f"{work} for each of {10 * self.size:,} characters, against each of {self.size:,}"
            yield Row(name, large / small, "x", at_most=1.2, note=f"{large:.4g} {unit} against {small:.4g}")

    def _speed(
        self, name: str, kit: Kit, target: float | None, places: list[Place] | None = None, **options: bool
    ) -> Row:
        places = places or square(kit, self.size)
        proof = self._proof(name, "Expert", kit, places, shader=options.get("shader", False))
        with _settled("Expert", kit, places, **options) as towns:
            ours, expert = map(median, _frames(towns, 5, 4 if options.get("drawn") else 12))
        note = _ms(ours, expert) + proof
        return Row(f"{name}: speed against the expert", expert / ours, "x", at_least=target, note=note)

    def _proof(self, name: str, other: str, kit: Kit, places: list[Place], shader: bool = False, swaps: int = 0) -> str:
        if not self.prove:
            return ""
        pictures = []
        with _settled(other, kit, places, shader=shader, drawn=True) as towns:
            for town in towns:
                if swaps:
                    town.frames(6, FRAME_RATE)
                    town.settle()
                town.restart()
                town.frames(1)
                first = town.picture()
                town.frames(11)
                pictures.append((first, town.picture()))
                assert _overlap(*pictures[-1]) < OVERLAP, f"{name}: a side does not animate"
        return f"; overlap {min(self._overlap(name, *both) for both in zip(*pictures, strict=True)):.1%}"

    def _overlap(self, name: str, ours: np.ndarray, theirs: np.ndarray) -> float:
        if self.pictures:
            Image.fromarray(np.vstack([ours, theirs])).save(self.pictures / f"{name}.png")
        overlap = _overlap(ours, theirs)
        assert overlap >= OVERLAP, f"{name}: the pictures overlap by only {overlap:.1%}"
        return overlap


ROWS = ("cpu", "shader", "llvmpipe", "swaps", "close", "unseen", "spawn", "memory", "linear", "mannequins")


@contextmanager
def _pair(other: str, *arguments: Any, **options: bool) -> Iterator[tuple[Remote, Remote]]:
    with Remote("Ours", *arguments, **options) as ours, Remote(other, *arguments, **options) as theirs:
        yield ours, theirs


@contextmanager
def _settled(other: str, *arguments: Any, **options: bool) -> Iterator[tuple[Remote, Remote]]:
    with _pair(other, *arguments, **options) as towns:
        for town in towns:
            town.spawn()
            town.settle()
        yield towns


def _frames(towns: tuple[Remote, Remote], rounds: int, count: int, swaps: int = 0) -> list[list[float]]:
    times: list[list[float]] = [[] for _ in towns]
    for _ in range(rounds):
        for town, samples in zip(towns, times, strict=True):
            samples += town.frames(count, swaps)
    return times


def _footprint(side: str, size: int) -> tuple[float, float, float]:
    """For each character: kilobytes, milliseconds until what is seen is drawn, and milliseconds a frame."""
    with Remote(side, knights(), square(knights(), size)) as town:
        before = town.kilobytes()
        seconds, _ = town.spawn()
        town.settle()
        frame = median(town.frames(15))
        return (town.kilobytes() - before) / size, 1e3 * seconds / size, 1e3 * frame / size


def _overlap(a: np.ndarray, b: np.ndarray) -> float:
    """Of the pixels that either picture covers, the share that both do."""
    a, b = (a != SKY).any(axis=2), (b != SKY).any(axis=2)
    assert a.any() and b.any(), "nothing was drawn"
    return float((a & b).sum() / (a | b).sum())


def _ms(ours: float, theirs: float) -> str:
    return f"{1e3 * ours:.2f} ms against {1e3 * theirs:.2f}"


def run() -> Iterator[Row]:
    for name in ROWS if ASSETS.is_dir() else ():
        yield from getattr(Benchmark(), name)()


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option("--size", default=400, help="How many characters. The square grows with them.")
@click.option("--prove/--no-prove", default=True, help="Compare the sides' pictures first.")
@click.option("--pictures", type=click.Path(exists=True, path_type=Path), help="Save them here, ours above.")
def main(rows: tuple[str, ...], size: int, prove: bool, pictures: Path | None) -> None:
    """Run the named rows, or all of them."""
    for name in rows or ROWS:
        for row in getattr(Benchmark(size, prove, pictures), name)():
            verdict = {None: "", True: ", met", False: ", missed"}[row.met]
            click.echo(f"{row.work}: {row.value:.2f}{row.unit}{verdict} ({row.note})")


if __name__ == "__main__":
    main()
