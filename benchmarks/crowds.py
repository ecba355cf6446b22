"""A `Crowd` against the expert's 400 Actors in the town of `benchmarks.town`: `python -m benchmarks.crowds [ROW ...]`.

Each row first proves on llvmpipe that the crowd animates, and shows what the same people show as dressed Actors.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import hypot
from pathlib import Path
from statistics import median

import click
import numpy as np
from PIL import Image

from benchmarks.harness import Row
from benchmarks.support.town_kits import ASSETS, RIFLE, Garment, Kit, Place, Prop, knights, square
from benchmarks.support.town_stage import SKY, Remote

ROWS = ("alike", "different", "many", "filling")
PROVED = 40
"""How many of those in view are compared with Actors."""
OVERLAP, COLOUR_ERROR = 0.95, 12


def wardrobe() -> Kit:
    """Each part of the body is a knight's or a rogue's, under a choice of helmets and capes: 768 outfits."""
    kit, rogue = knights(), ASSETS / "kaykit-rogue/Rogue.glb"
    parts = [[each, Garment(rogue, each.mesh.replace("Knight", "Rogue"))] for [each] in kit.garments]
    extras = [
        [Garment(kit.body, ""), Garment(kit.body, "Knight_Helmet")],
        [Garment(kit.body, ""), Garment(kit.body, "Knight_Cape"), Garment(rogue, "Rogue_Cape")],
        [Garment(kit.body, ""), Garment(kit.body, "Round_Shield")],
    ]
    return replace(kit, garments=parts + extras)


def dyed(places: list[Place], outfits: int) -> list[Place]:
    """In the first so many outfits, each with dyes of its own."""
    return [each._replace(outfit=(*places[at % outfits].outfit, at % outfits)) for at, each in enumerate(places)]


@dataclass
class Benchmark:
    plain: Kit
    """What the expert's 400 wear."""
    varied: Kit
    pictures: Path | None = None

    def alike(self) -> Iterator[Row]:
        yield from self._speeds("400 in one outfit", self.plain, square(self.plain), (30, 4))

    def different(self) -> Iterator[Row]:
        yield from self._speeds("400 all different", self.varied, dyed(square(self.varied), 400), (15, 2))

    def many(self) -> Iterator[Row]:
        disc = [place for place in square(self.varied, 13_000) if hypot(place.x, place.y) < 342][:10_000]
        yield from self._speeds("10,000 in a hundred outfits", self.varied, dyed(disc, 100), (1,))

    def filling(self) -> Iterator[Row]:
        with Remote("InCrowd", self.varied, dyed(square(self.varied), 400)) as town:
            before = town.kilobytes()
            seconds, frames = town.spawn()
            times = town.frames(600)
            town.settle()
            town.frames(70)
            megabytes = (town.kilobytes() - before) / 1024
        yield Row("400 all different: until those in view are drawn", seconds, "s", note=f"over {frames} frames")
        note = f"median {1e3 * median(times):.1f} ms"
        yield Row("400 all different: the worst frame while the rest are baked", 1e3 * max(times), "ms", note=note)
        yield Row("400 all different: resident memory", megabytes, "MB", note="with the driver's copies")

    def _speeds(self, name: str, kit: Kit, places: list[Place], targets: tuple[float, ...]) -> Iterator[Row]:
        for shader, target in zip((False, True), targets, strict=False):
            work = f"{name}, {'under a skinning shader' if shader else 'with no shader'}"
            proof = self._proof(work, kit, places, shader)
            with (
                Remote("InCrowd", kit, places, shader=shader) as crowd,
                Remote("Expert", self.plain, square(self.plain), shader=shader) as expert,
            ):
                times: list[list[float]] = [[], []]
                for town in crowd, expert:
                    town.spawn(True, False)
                    town.settle()
                    town.frames(70)  # a whole cycle, so that every frame has been uploaded
                for _ in range(6):
                    for town, samples in zip((crowd, expert), times, strict=True):
                        samples += town.frames(15)
            ours, theirs = map(median, times)
            note = f"{1e3 * ours:.2f} ms against {1e3 * theirs:.2f}; {proof}"
            yield Row(f"{work}: speed against the expert", theirs / ours, "x", at_least=target, note=note)

    def _proof(self, work: str, kit: Kit, places: list[Place], shader: bool) -> str:
        ahead = sorted((place for place in places if abs(place.x) < 0.7 * place.y), key=lambda place: place.y)
        pictures = []
        for side in ("InCrowd", "OutOfCrowd"):
            with Remote(side, kit, ahead[:PROVED], shader=shader, drawn=True) as town:
                town.spawn(False, False)
                town.settle()
                town.restart()
                town.frames(2)
                first = town.picture()
                town.frames(10)
                pictures.append((first, town.picture()))
            assert _compare(*pictures[-1])[0] < OVERLAP, f"{work}: {side} does not animate"
        if self.pictures:
            Image.fromarray(np.vstack([pair[0] for pair in pictures])).save(self.pictures / f"{work}.png")
        overlaps, errors = zip(*(_compare(*both) for both in zip(*pictures, strict=True)), strict=True)
        proof = f"overlap {min(overlaps):.1%}, colours off by {max(errors):.1f} of 255"
        assert min(overlaps) >= OVERLAP and max(errors) <= COLOUR_ERROR, f"{work}: {proof}"
        return proof


def _compare(a: np.ndarray, b: np.ndarray) -> tuple[float, float]:
    """Of the pixels that either picture covers, the share that both do, and the mean difference there."""
    in_a, in_b = (a != SKY).any(axis=2), (b != SKY).any(axis=2)
    both = in_a & in_b
    return both.sum() / (in_a | in_b).sum(), np.abs(a[both].astype(int) - b[both]).mean()


def run() -> Iterator[Row]:
    for name in ROWS if ASSETS.is_dir() else ():
        yield from getattr(Benchmark(knights(), wardrobe()), name)()


@click.command()
@click.argument("rows", nargs=-1, type=click.Choice(ROWS))
@click.option(
    "--body",
    type=(click.Path(exists=True, path_type=Path), str, str, float),
    metavar="FILE CLIP HAND SCALE",
    help="Another body, with the joint that holds the rifle and the rifle's scale. Its outfits differ in dyes.",
)
@click.option("--pictures", type=click.Path(exists=True, path_type=Path), help="Save them here, the crowd's above.")
def main(rows: tuple[str, ...], body: tuple[Path, str, str, float] | None, pictures: Path | None) -> None:
    """Run the named rows, or all of them."""
    kits = [Kit(body[0], body[1], [], [Prop(body[2], RIFLE, body[3])])] * 2 if body else [knights(), wardrobe()]
    for name in rows or ROWS:
        for row in getattr(Benchmark(kits[0], kits[1], pictures), name)():
            verdict = {None: "", True: ", met", False: ", missed"}[row.met]
            click.echo(f"{row.work}: {row.value:.2f}{row.unit}{verdict} ({row.note})")


if __name__ == "__main__":
    main()
