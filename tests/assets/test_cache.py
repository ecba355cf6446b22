"""Sharing in memory, the cache on disk, and the worker's life."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from panda3d.core import ModelPool, TexturePool

from attachment_runtime import ModelFile
from attachment_runtime.assets import fetcher, limits, worker
from attachment_runtime.assets.order import ConversionOrder
from attachment_runtime.assets.sources import Sources
from attachment_runtime.assets.store import Store
from tests.support.gltf_builder import BLUE, GREEN, RED, Gltf, png
from tests.support.gltf_oracle import drawn_vertices

posix = pytest.mark.skipif(sys.platform != "linux", reason="uses signals and /proc")


def finish(cache, path):
    handle = cache.acquire(ModelFile.at(path))
    while not handle.done:
        cache.wait()
    return handle


def worker_of(cache):
    return cache._fetcher._workers[0]._process


def colour_of(handle):
    return tuple(byte // 255 for byte in bytes(handle.value.find_all_textures()[0].get_ram_image_as("RGB"))[:3])


def box(folder, size=1, **looks):
    return Gltf().box("Box", size, **looks).write(folder / f"box{size}.glb")


def test_many_users_load_once_and_the_last_frees(base, new_cache, tmp_path):
    cache, path = new_cache(), box(tmp_path, texture=png())
    pooled = len(TexturePool.find_all_textures())
    handles = [finish(cache, path) for _ in range(100)]
    assert (cache.loads, len(cache), cache.references) == (1, 1, 100)
    for handle in handles[1:]:
        cache.release(handle)
    assert handles[0].value.find("Box")
    cache.release(handles[0])
    base.task_mgr.step()
    assert (len(cache), cache.references, handles[0].value, cache._looks._objects) == (0, 0, None, {})
    assert len(TexturePool.find_all_textures()) == pooled
    assert not any(ModelPool.has_model(entry) for entry in cache.folder.iterdir())


def test_releasing_mid_load_leaves_nothing(new_cache, tmp_path):
    cache = new_cache()
    cache.release(cache.acquire(ModelFile.at(box(tmp_path))))
    cache.wait()
    assert (len(cache), cache.references) == (0, 0)
    assert finish(cache, box(tmp_path)).error is None


def test_a_failure_is_not_remembered(new_cache, tmp_path):
    cache = new_cache()
    handle = finish(cache, tmp_path / "box1.glb")
    assert "no such file" in handle.error
    cache.release(handle)
    assert finish(cache, box(tmp_path)).error is None


def test_a_later_run_needs_no_worker_wherever_the_file_is(new_cache, tmp_path):
    finish(new_cache(), box(tmp_path))
    later = new_cache()
    assert finish(later, box(tmp_path / "moved")).error is None
    assert worker_of(later) is None


def test_a_change_shows_even_if_size_and_date_are_the_same(new_cache, tmp_path):
    cache, skin = new_cache(), tmp_path / "skin.png"
    for size, colour in (1, RED), (1, GREEN), (2, GREEN), (1, RED):
        path = Gltf().box("Box", texture="skin.png").write(tmp_path / "box.gltf")
        (tmp_path / "box.bin").write_bytes(Gltf().box("Box", size).binary)
        skin.write_bytes(png(colour).ljust(200, b"\0"))
        for file in tmp_path.glob("*.*"):
            os.utime(file, (1, 1))
        handle = finish(cache, path)
        assert (colour_of(handle), drawn_vertices(handle.value).max()) == (colour, size / 2)
        cache.release(handle)


def test_forgetting_a_texture_loads_its_models_afresh(new_cache, tmp_path):
    cache, skin = new_cache(), tmp_path / "skin.png"
    skin.write_bytes(png(RED))
    path = box(tmp_path, texture="skin.png")
    old, _ = finish(cache, path), finish(cache, box(tmp_path, 2))
    skin.write_bytes(png(BLUE))
    assert cache.forget([str(skin)]) == {str(path)}
    assert (colour_of(old), colour_of(finish(cache, path))) == (RED, BLUE)


def test_damaged_entries_and_records_are_rebuilt(new_cache, tmp_path):
    cache, path = new_cache(), box(tmp_path)
    cache.release(finish(cache, path))
    for pattern in "*.bam", "*.json":
        for damage in (lambda data: data[:50], lambda data: data[:-30] + b"\x7f" * 30, lambda data: b""):
            (file,) = cache.folder.glob(pattern)
            file.write_bytes(damage(file.read_bytes()))
            handle = finish(cache, path)
            assert drawn_vertices(handle.value).max() == 0.5
            cache.release(handle)


def test_the_store_drops_what_was_used_longest_ago_and_only_its_own_files(tmp_path):
    folder = tmp_path / "cache"
    folder.mkdir()
    foreign, abandoned = folder / "notes.json", folder / f".{'0' * 32}.part"
    for file in foreign, abandoned:
        file.write_bytes(bytes(5000))
        os.utime(file, (1, 1))

    def store(number):
        (path := tmp_path / f"{number}.glb").write_text(str(number))
        return Store(ConversionOrder("model", str(path), None, str(folder), capacity=3500), Sources(str(path), None))

    for number in range(10):
        store(number).add(bytes([number]) * 1000, ".bam")
        time.sleep(0.02)  # past the file system's tick
        assert store(0).find()
    assert [number for number in range(10) if store(number).find()] == [0, 8, 9]
    assert (foreign.exists(), abandoned.exists()) == (True, False)


def test_two_workers_share_one_folder(new_cache, tmp_path):
    caches, paths = [new_cache(), new_cache()], [box(tmp_path, size) for size in range(1, 16)]
    handles = [[cache.acquire(ModelFile.at(path)) for path in paths] for cache in caches]
    for cache, own in zip(caches, handles, strict=True):
        while not all(handle.done for handle in own):
            cache.wait()
        assert [drawn_vertices(handle.value).max() * 2 for handle in own] == list(range(1, 16))


def test_an_unwritable_cache_says_what_to_do(new_cache, tmp_path):
    (tmp_path / "cache").write_text("a file in the folder's place")
    assert "Set ATTACHMENT_RUNTIME_CACHE" in finish(new_cache(), box(tmp_path)).error


KILLED_WRITER = """
import os, sys
from attachment_runtime.assets.order import ConversionOrder
from attachment_runtime.assets.worker_program import fulfil

def die_with_half_written(draft, target):
    os.truncate(draft, draft.stat().st_size // 2)
    os._exit(9)

os.replace = die_with_half_written
fulfil(ConversionOrder("model", sys.argv[1], None, sys.argv[2]))
"""


def test_a_kill_mid_write_leaves_no_entry(new_cache, tmp_path):
    cache, path = new_cache(), box(tmp_path)
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, path, cache.folder], timeout=60).returncode == 9
    assert [file.suffix for file in cache.folder.iterdir()] == [".part"]
    assert drawn_vertices(finish(cache, path).value).max() == 0.5


@posix
@pytest.mark.parametrize("fault", ["crashed", "took over"])
def test_a_crash_or_hang_fails_one_file_only(new_cache, tmp_path, monkeypatch, fault):
    cache = new_cache()
    finish(cache, box(tmp_path))
    process = worker_of(cache)
    assert os.getpriority(os.PRIO_PROCESS, process.pid) > os.getpriority(os.PRIO_PROCESS, 0) or os.nice(0) == 19
    with monkeypatch.context() as patch:
        process.send_signal(signal.SIGSTOP)
        if fault == "took over":
            patch.setattr(limits, "WORKER_SECONDS", 0.2)
        else:  # it dies just as it is handed the order
            flush = process.stdin.flush
            patch.setattr(process.stdin, "flush", lambda: (flush(), process.kill()))
        assert fault in finish(cache, box(tmp_path, 2)).error
    assert finish(cache, box(tmp_path, 3)).error is None


@posix
def test_a_hung_conversion_does_not_hold_up_the_rest(new_cache, tmp_path, monkeypatch):
    cache = new_cache()
    finish(cache, box(tmp_path))
    worker_of(cache).send_signal(signal.SIGSTOP)
    monkeypatch.setattr(fetcher, "_PATIENCE_SECONDS", 0.05)
    stuck = cache.acquire(ModelFile.at(box(tmp_path, 2)))
    assert (finish(cache, box(tmp_path, 3)).error, stuck.done) == (None, False)


def test_a_worker_that_cannot_start_does_not_blame_the_file(new_cache, tmp_path, monkeypatch):
    cache, start = new_cache(), worker._START
    monkeypatch.setattr(worker, "_START", "raise SystemExit(1)")
    assert "could not start" in finish(cache, box(tmp_path)).error
    monkeypatch.setattr(worker, "_START", "print('a greeting', end='', flush=True)" + start)
    assert finish(cache, box(tmp_path, 2)).error is None


GAME_WITH_NO_MAIN_GUARD = """
import os, sys
print("the script ran", flush=True)
from direct.showbase.ShowBase import ShowBase
from panda3d.core import load_prc_file_data
from attachment_runtime import AttachmentSubsystem, Catalog

load_prc_file_data("", "window-type none\\naudio-library-name null\\nloader-num-threads 0")
attachments = AttachmentSubsystem(ShowBase(), Catalog())
name = attachments.load_model(sys.argv[1]).find("Box").name
print(name, attachments.assets._fetcher._workers[0]._process.pid, flush=True)
"""


@posix
def test_the_worker_never_runs_the_games_script_and_dies_with_it(tmp_path):
    (tmp_path / "game.py").write_text(GAME_WITH_NO_MAIN_GUARD + "os.kill(os.getpid(), 9)")
    for name in "resource", "gltf":  # the worker imports these, and the game does not
        (tmp_path / f"{name}.py").write_text("raise SystemExit('the script ran')")
    command = [sys.executable, tmp_path / "game.py", box(tmp_path)]
    environment = {**os.environ, "ATTACHMENT_RUNTIME_CACHE": str(tmp_path / "cache"), "PYTHONPATH": str(tmp_path)}
    output = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    assert (output.stdout + output.stderr).count("the script ran") == 1
    name, pid = output.stdout.split()[-2:]
    assert name == "Box"
    deadline = time.monotonic() + 30
    while Path(f"/proc/{pid}/fd/2").exists():  # a process that has ended has no files, even before it is reaped
        assert time.monotonic() < deadline
        time.sleep(0.01)


@posix
def test_a_game_with_no_usable_home_loads_and_leaves_nothing(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    home = box(tmp_path)  # a file, so that even root can make no folder in it
    environment = {**os.environ, "HOME": str(home), "TMPDIR": str(temporary)}
    environment |= {"ATTACHMENT_RUNTIME_CACHE": "", "XDG_CACHE_HOME": ""}
    command = [sys.executable, "-c", GAME_WITH_NO_MAIN_GUARD, box(tmp_path)]
    output = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    assert (output.returncode, output.stdout.split()[-2], list(temporary.iterdir())) == (0, "Box", [])
