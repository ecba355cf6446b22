import pytest

from attachment_runtime import Catalog, WeaponSubsystem
from attachment_runtime.studio.gunsmith import Gunsmith
from tests.gunsmith.driver import Driver
from tests.gunsmith.player import PACK, arm, settle


@pytest.fixture(scope="session")
def demo_catalog():
    return Catalog.load(PACK)


@pytest.fixture
def weapons(attachments):
    attachments.catalog = Catalog.load(PACK)
    return WeaponSubsystem(attachments.catalog)


@pytest.fixture
def player(weapons, attachments):
    return arm(weapons.add_player("Ann"), attachments.catalog)


@pytest.fixture
def screen(base, attachments, player, tmp_path):
    screen = Gunsmith(attachments, player, saves=tmp_path)
    screen.open()
    settle(base, screen)
    yield screen
    screen.destroy()


@pytest.fixture
def ui(base, attachments, screen):
    return Driver(base, attachments, screen)
