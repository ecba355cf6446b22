import pytest

from attachment_runtime import ModelFile
from attachment_runtime.assets import AssetCache
from attachment_runtime.rig.actor_internals import AnimatedModel


@pytest.fixture(scope="package")
def shared_cache(showbase):
    """One worker for the tests that do not disturb it."""
    cache = AssetCache(showbase)
    yield cache
    cache.destroy()


@pytest.fixture
def fetch(base, shared_cache):
    """Loads a file afresh and returns its handle, done."""
    handles = []

    def fetch(path, root=None, kind=ModelFile):
        shared_cache.forget([path])
        handles.append(shared_cache.acquire(kind.at(path, root and str(root))))
        while not handles[-1].done:
            shared_cache.wait()
        return handles[-1]

    yield fetch
    for handle in handles:
        shared_cache.release(handle)


@pytest.fixture
def load(base, fetch):
    """A copy of a model, under `render`."""

    def load(path, root=None):
        handle = fetch(path, root)
        assert handle.error is None
        return AnimatedModel(handle.value.copy_to(base.render))

    return load


@pytest.fixture
def new_cache(base, tmp_path):
    """Makes caches that share an empty folder, as the runs of one game do."""
    caches = []

    def make():
        caches.append(AssetCache(base, tmp_path / "cache"))
        return caches[-1]

    yield make
    for cache in caches:
        cache.destroy()
