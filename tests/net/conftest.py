import logging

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


@pytest.fixture(autouse=True)
def nothing_raised(caplog):
    """The runtime logs what a listener or a rule raises and goes on, so a test has to look."""
    yield
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR]
