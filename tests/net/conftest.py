import pytest

from attachment_runtime import Catalog
from tests.support.multiplayer import Lobby, write_weapon_pack


@pytest.fixture
def pack(tmp_path):
    return write_weapon_pack(tmp_path / "armory")


@pytest.fixture
def catalog(pack):
    return Catalog.load(pack)


@pytest.fixture
def lobby(catalog):
    return Lobby(catalog)
