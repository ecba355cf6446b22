import pytest

from attachment_runtime import Catalog, WeaponSubsystem
from tests.support.multiplayer import RIFLE, play, write_weapon_pack


@pytest.fixture
def catalog(tmp_path):
    return Catalog.load(write_weapon_pack(tmp_path / "armory"))


@pytest.fixture
def weapons(catalog):
    return WeaponSubsystem(catalog)


@pytest.fixture
def me(weapons):
    return weapons.add_player("Ann")


@pytest.fixture
def rifle(weapons, me):
    """Drawn and ready."""
    actor = me.give(RIFLE).value
    play(weapons, 0.3)
    return actor
