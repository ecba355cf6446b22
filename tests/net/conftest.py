import pytest

from attachment_runtime import Catalog
from tests.support.armory import Lobby, write_armory


@pytest.fixture
def pack(tmp_path):
    return write_armory(tmp_path / "armory")


@pytest.fixture
def catalog(pack):
    return Catalog.load(pack)


@pytest.fixture
def lobby(catalog):
    return Lobby(catalog)
