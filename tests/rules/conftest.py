import pytest

from attachment_runtime import Catalog
from tests.support.rules_pack import RULES_PACK


@pytest.fixture
def catalog(write_pack):
    return Catalog.load(write_pack(RULES_PACK))
