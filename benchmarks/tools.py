"""The commands as users run them, each in a fresh process; then what icons and hot reload cost a running game."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from benchmarks.harness import Row, tiny_base
from tests.support.gltf_builder import Gltf

MODELS = Path(__file__).parents[1] / "models"

WEAPON = """kind = "weapon"
stats = {{ recoil = 100, weight = 3 }}
[[fragments]]
type = "static_mesh"
model = "model{model}.glb"
[[slots]]
name = "top"
socket = "rail"
accepts = ["Part.Kind{kind}"]
"""
PART = """kind = "part"
tags = ["Part.Kind{kind}"]
modifiers = [{{ stat = "recoil", percent = -{kind} }}, {{ stat = "weight", add = 0.1 }}]
[[fragments]]
type = "static_mesh"
tag = "Mesh.Item{number}"
model = "model{model}.glb"
pos = [0, {number}e-5, 0]
[[fragments.children]]
type = "static_mesh"
model = "model0.glb"
socket = "rail"
"""


def run() -> Iterable[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["ATTACHMENT_RUNTIME_CACHE"] = str(folder / "cache")
        os.environ["PYTHONPYCACHEPREFIX"] = str(folder / "bytecode")  # as once installed, nothing is compiled twice
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        large = _write_pack(folder / "large", 5000)
        yield Row("`--help`", _seconds("Commands:", "--help"), "s", at_most=0.2)
        note = "100 models; two meshes and a socket each"
        yield Row("`check`, 5,000 definitions", _seconds("no problems", "check", large), "s", at_most=2, note=note)
        for expected, *words in (
            ("0 errors|no problems", "check", MODELS),
            ("usable", "stats", "Carbine", "-p", MODELS),
            ("best build", "optimize", "Carbine", "-p", MODELS, "--minimize", "recoil"),
            ("receiver", "inspect", MODELS / "weapons/carbine.glb"),
            ("Wrote", "render", "Carbine", "-p", MODELS, "-o", folder / "a.png"),
            ("Wrote", "preview", "Carbine", "-p", MODELS, "--screenshot", folder / "a.png"),
            ("Wrote", "schema", "-o", folder / "schemas"),
        ):
            yield Row(f"`{words[0]}`, start to end", _seconds(str(expected), *words, rounds=1), "s", note="demo pack")
        yield Row("`new`, start to end", _once("Created", "new", folder / "new"), "s", note="a starter pack")
        yield from _in_a_game(large)


def _write_pack(folder: Path, count: int) -> Path:
    folder.mkdir()
    for model in range(100):
        Gltf().box("Body", 0.1 + model / 100).node("rail").write(folder / f"model{model}.glb")
    for number in range(count):
        text = WEAPON if number < 50 else PART
        (folder / f"Item{number}.toml").write_text(text.format(number=number, model=number % 100, kind=number % 50))
    return folder


def _seconds(expected: str, *words: object, rounds: int = 3) -> float:
    _once(expected, *words)  # converts the models and compiles the code
    return statistics.median(_once(expected, *words) for _ in range(rounds))


def _once(expected: str, *words: object) -> float:
    """The CPU seconds of a command and of the processes that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.check_output([sys.executable, "-m", "attachment_runtime", *map(str, words)], text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert any(option in output for option in expected.split("|")), output
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _in_a_game(large: Path) -> Iterable[Row]:
    from attachment_runtime import AttachmentSubsystem, Catalog, HotReload, PictureRenderer

    base = tiny_base()
    attachments = AttachmentSubsystem(base, Catalog.load(MODELS))
    pictures = PictureRenderer(attachments)
    pictures.render("Carbine", size=128)
    icons = [pictures.request(part, size=128) for part in attachments.catalog.tagged("Part")]
    frames = _frames_until(base, lambda: icons[-1].done)
    assert all(icon.image for icon in icons)
    note = f"{len(icons)} icons of 128 pixels in {len(frames)} frames; software rasteriser included"
    yield Row("Longest frame while drawing icons", max(frames) * 1000, "ms", note=note)
    pictures.destroy()
    attachments.destroy()

    attachments = AttachmentSubsystem(base, Catalog.load(large))
    shown = [attachments.add_component(base.render.attach_new_node(""), definition=f"Item{n}") for n in range(100, 200)]
    _frames_until(base, lambda: not base.task_mgr.hasTaskNamed("attachment-tick"))
    reloader = HotReload(attachments)
    file, start = large / "Item100.toml", time.perf_counter()
    file.write_text('name = "Saved"\n' + file.read_text())
    frames = _frames_until(base, lambda: getattr(shown[0].definition, "name", "") == "Saved")
    note = "5,000 definitions, 100 mounted"
    yield Row("Hot reload of a definition", time.perf_counter() - start, "s", at_most=1, note="wall clock")
    yield Row("Longest frame during a hot reload", max(frames) * 1000, "ms", note=note)
    start = time.perf_counter()
    Gltf().box("Saved").node("rail").write(large / "model1.glb")
    _frames_until(base, lambda: base.render.find("**/Saved"))
    note = "wall clock; starts the converter"
    yield Row("Hot reload of a model", time.perf_counter() - start, "s", at_most=1, note=note)
    reloader.destroy()
    attachments.destroy()


def _frames_until(base: Any, condition: Callable[[], object]) -> list[float]:
    """The main thread's CPU seconds in each frame, at 60 frames a second."""
    frames = []
    while not condition():
        start = time.thread_time()
        base.task_mgr.step()
        frames.append(time.thread_time() - start)
        time.sleep(max(0.0, 1 / 60 - frames[-1]))
    return frames
