"""The reference-counted cache. Everything here runs on the main thread, and none of it waits but `wait`."""

import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from panda3d.core import (
    AsyncTask,
    AudioLoadRequest,
    Filename,
    Loader,
    LoaderOptions,
    ModelLoadRequest,
    NodePath,
    Texture,
    get_model_path,
)

from ..content.assets import Asset, SoundFile, TextureFile
from ..content.disk import cache_folder
from ..core.problems import Problem
from ..core.signals import log
from ..core.steps import Job, Steps, sleep_briefly
from ..geometry.levels import Level, decode
from .colors import ColorKeeper, SceneColors
from .conventions import MISSING_TAG, WARNINGS_TAG
from .fetcher import Fetcher
from .limits import LoadError
from .mesh_info import MeshInfo, ModelInfo, describe_meshes
from .order import ConversionOrder, ConversionResult, Kind
from .sharing import Shared, SharedMaterials
from .skinning import limit_gpu_skinning
from .sound import Sound
from .sources import panda_filename
from .tasks import Task

if TYPE_CHECKING:
    from direct.showbase.ShowBase import ShowBase

_UPLOAD_BYTES_PER_FRAME = 2**20
LINGER_SECONDS = 60
_KINDS: dict[type[Asset], Kind] = {SoundFile: "sound", TextureFile: "texture"}


class AssetHandle:
    """One asset, loading or loaded. Once `done`, it has a `value` or an `error`."""

    def __init__(self, asset: Asset) -> None:
        self.asset = asset
        self.key = asset, type(asset), asset.root
        """Requests with equal keys share a handle."""
        self.users = 0
        self.done = False
        self.value: Any = None
        """A model's template, which is to be copied and never changed; a Texture; or a Sound."""
        self.error: str | None = None
        self.warning: Problem | None = None
        self.derived: dict[Any, Any] = {}
        """Things computed from the value, dropped with it."""
        self.files: set[str] = {str(asset)}
        """The source files that it was made from."""
        self.entry = ""
        """The converted file that a model was read from."""


class AssetCache:
    """Loads each asset once, however many use it, and frees it with the last release."""

    def __init__(self, base: "ShowBase", folder: Path | None = None) -> None:
        self.folder = Path(folder or cache_folder()).absolute()
        self.loads = 0
        self._color_keeper = ColorKeeper(base)
        self.colors = SceneColors(self._color_keeper)
        """Converts a linear colour for the scene, and says when loaded colours have been rewritten."""
        self._base = base
        self._meshes: WeakSet[MeshInfo] = WeakSet()
        self.colors.on_changed.connect(partial(_accept_edits, self._meshes))
        self._fetcher = Fetcher()
        self._looks = SharedMaterials()
        self._current: dict[object, AssetHandle] = {}
        self._held: dict[AssetHandle, set[Shared]] = {}
        """Each handle in use, with the shared materials and textures that it keeps."""
        self._loading: dict[AssetHandle, Job[Any]] = {}
        self._lingering: dict[str, tuple[NodePath, Task]] = {}
        self._upload_budget = 0

    def __len__(self) -> int:
        return len(self._held)

    @property
    def references(self) -> int:
        """How many acquires have not been released."""
        return sum(handle.users for handle in self._held)

    def acquire(self, asset: Asset) -> AssetHandle:
        """The handle of an asset, which starts loading if nobody holds it yet. Pass it to `release` when done."""
        handle = self._current.get((asset, type(asset), asset.root))
        if handle is None:
            handle = AssetHandle(asset)
            self._current[handle.key], self._held[handle] = handle, set()
            self.loads += 1
            self._loading[handle] = Job(self._load(handle))
            self._loading[handle].step()
        handle.users += 1
        return handle

    def release(self, handle: AssetHandle) -> None:
        """Undo one `acquire`. The last release frees the asset, or cancels its load."""
        if handle in self._held:
            handle.users -= 1
            if not handle.users:
                self._free(handle)

    def linger(self, handle: AssetHandle) -> None:
        """Keep a model's data for a while after its last release, so that loading the same content again shares it.

        This is for models that are handed to the game, whose copies hold no handle.
        """
        if (entry := handle.entry) in self._lingering:
            self._stop_lingering(entry)
        timer = Task("linger", partial(self._stop_lingering, entry))
        timer.start(LINGER_SECONDS, once=True)
        self._lingering[entry] = handle.value, timer

    def has_levels(self, mesh: MeshInfo) -> bool:
        """Whether a mesh's levels of detail have arrived. The first call sends for them."""
        if (model := mesh.model).levels is None:
            model.job = model.job or Job(_read_levels(model.entry, self.fetch("levels", model.entry)))
            if not model.job.advance():
                model.levels = model.job.result
        return model.levels is not None

    def fetch(self, kind: Kind, path: str) -> Steps[ConversionResult]:
        """Steps that have the worker process one of the library's own files, such as a converted model."""
        return self._fetcher.fetch(ConversionOrder(kind, path, None, str(self.folder)))

    def poll(self) -> None:
        """Moves every load on as far as it goes without waiting."""
        self._upload_budget = _UPLOAD_BYTES_PER_FRAME
        for handle, job in list(self._loading.items()):
            try:
                if job.advance():
                    continue
                handle.value = job.result
            except Exception as error:  # a LoadError, or one of Panda3D's assertions: the game goes on
                handle.error = str(Problem(str(error), str(handle.asset)))
            handle.done = True
            del self._loading[handle]

    def wait(self) -> None:
        """Blocks until one more handle is done, if any is loading."""
        loading = len(self._loading)
        while loading:
            self.poll()
            if len(self._loading) < loading:
                return
            self._fetcher.wait()

    def forget(self, files: Iterable[str | os.PathLike[str]]) -> set[Asset]:
        """Makes later acquires load afresh what was made from these files. Handles already held stay valid."""
        changed = {spell(file) for file in files for spell in (os.path.abspath, os.path.realpath)}
        # A handle that is still loading does not know all its files yet.
        stale = [key for key, handle in self._current.items() if changed & handle.files or not handle.done]
        return {self._current.pop(key).asset for key in stale} if changed else set()

    def destroy(self) -> None:
        """Free every asset, and end the worker processes."""
        for handle in list(self._held):
            self._free(handle)
        for entry in list(self._lingering):
            self._stop_lingering(entry)
        self._color_keeper.destroy()
        self._fetcher.close()
        self._fetcher = Fetcher()

    def _stop_lingering(self, entry: str) -> None:
        self._lingering.pop(entry)[1].stop()

    def _free(self, handle: AssetHandle) -> None:
        if self._current.get(handle.key) is handle:
            del self._current[handle.key]
        if job := self._loading.pop(handle, None):
            job.steps.close()
        del self._held[handle]
        handle.derived.clear()
        handle.value = None

    def _load(self, handle: AssetHandle) -> Steps[Any]:
        """Get the converted file, read it on Panda3D's loader thread, and share its materials with other models."""
        asset = handle.asset
        kind = _KINDS.get(type(asset), "model")
        for _ in range(2):  # another process may trim the entry between our finding and our reading it
            entry = yield from self._fetch(handle, kind)
            if kind == "sound":
                return (yield from self._read_sound(entry))
            if (model := (yield from self._read_model(entry))) is not None:
                model.name, handle.entry = asset.name, entry.get_fullpath()
                cause = model.get_tag(WARNINGS_TAG)
                if missing := model.get_tag(MISSING_TAG).splitlines():
                    cause = f"it is drawn without {', '.join(missing)}. Put what is missing beside it. {cause}".strip()
                if cause:
                    handle.warning = Problem(cause, str(asset), severity="warning")
                    log.warning("%s", handle.warning)
                looks = self._held[handle] = self._looks.adopt(model)
                limit_gpu_skinning(model)
                yield from self._color_keeper.adopt(model)
                describe_meshes(model, ModelInfo(entry.to_os_specific(), looks, self._meshes))
                textures = list(model.find_all_textures())
                yield from self._upload(textures)
                return textures[0] if kind == "texture" else model
        raise LoadError(f"Panda3D cannot read its converted copy, {entry.to_os_specific()}.")

    def _fetch(self, handle: AssetHandle, kind: Kind) -> Steps[Filename]:
        root = handle.asset.root
        search_path = [] if root else [folder.to_os_specific() for folder in get_model_path().directories]
        software = self._base.pipe is not None and self._base.pipe.interface_name == "TinyPanda"
        srgb = software and bool(self._base.win) and self._base.win.get_fb_properties().srgb_color
        order = ConversionOrder(
            kind, str(handle.asset), root, str(self.folder), search_path=search_path, software=software, srgb=srgb
        )
        outcome = yield from self._fetcher.fetch(order)
        handle.files |= outcome.files
        if outcome.error is not None:
            raise LoadError(outcome.error)
        return panda_filename(outcome.entry)

    def _read_model(self, entry: Filename) -> Steps[NodePath | None]:
        if lingering := self._lingering.get(entry.get_fullpath()):
            return lingering[0]
        options = LoaderOptions(LoaderOptions.LF_no_cache)  # Panda3D's own caches go by name and date
        request = ModelLoadRequest("asset", entry, options, Loader.get_global_ptr())
        yield from _on_loader_thread(request)
        return None if request.get_model() is None else NodePath(request.get_model())

    def _upload(self, textures: list[Texture]) -> Steps[None]:
        """Upload a few textures in each frame, so that the frame that first shows the model has none to upload."""
        if not self._base.win:
            return
        uploaded = self._base.win.get_gsg().get_prepared_objects()
        for texture in textures:
            while self._upload_budget <= 0:
                yield sleep_briefly
            if not texture.is_prepared(uploaded):
                texture.prepare(uploaded)
                self._upload_budget -= texture.get_ram_image_size()
        if self._upload_budget <= 0:
            yield sleep_briefly

    def _read_sound(self, entry: Filename) -> Steps[Sound]:
        manager = self._base.sfxManagerList[0]
        request = AudioLoadRequest(manager, entry.get_fullpath(), False)
        yield from _on_loader_thread(request)
        return Sound(manager, entry, request.get_sound())


def _accept_edits(meshes: Iterable[MeshInfo]) -> None:
    for mesh in meshes:
        mesh.accept_edits()


def _on_loader_thread(request: AsyncTask) -> Steps[None]:
    loader = Loader.get_global_ptr()
    chain = loader.get_task_manager().find_task_chain(loader.get_task_chain())
    loader.load_async(request)
    chain.poll()  # does the work here if the game has turned the loader's thread off
    while not request.done():
        yield sleep_briefly


def _read_levels(entry: str, fetching: Steps[ConversionResult]) -> Steps[list[list[Level]]]:
    """A model whose levels of detail cannot be made has none."""
    outcome = yield from fetching
    try:
        return decode(Path(outcome.entry).read_bytes())
    except (OSError, ValueError) as error:
        log.warning("%s is drawn without levels of detail: %s", entry, outcome.error or error)
        return []
