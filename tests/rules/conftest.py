import pytest

from attachment_runtime import Catalog
from tests.support.armoury import ARMOURY


@pytest.fixture
def catalog(write_pack):
    return Catalog.load(write_pack(ARMOURY))
