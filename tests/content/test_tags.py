import pytest
from pydantic import ValidationError

from attachment_runtime import Catalog
from attachment_runtime.core.signals import Signal
from attachment_runtime.core.tags import TagFilter, matches
from attachment_runtime.weapons import WeaponBuild, WeaponMaster, WeaponPart, validate_build


@pytest.mark.parametrize(
    ("tag", "query", "expected"),
    [
        ("Part.Optic.Magnified", "Part.Optic", True),
        ("Part.Optic", "part.OPTIC", True),
        ("Part.Optical", "Part.Optic", False),
        ("Part", "Part.Optic", False),
        ("Teil.Gro\u0308ße", "teil.GRÖSSE", True),
    ],
)
def test_a_tag_matches_itself_and_its_ancestors(tag, query, expected):
    assert matches(tag, query) is expected


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, True),
        ({"all": ["weapon", "Part.Stock"]}, True),
        ({"all": ["Weapon", "Part.Optic"]}, False),
        ({"any": ["Part.Optic", "Part.Stock"]}, True),
        ({"any": ["Part.Optic"]}, False),
        ({"all": ["Weapon"], "none": ["Part.Stock.Folded"]}, False),
    ],
)
def test_filters(fields, expected):
    gun = WeaponMaster(id="Gun", tags=["Weapon.Rifle", "Part.Stock.Folded"], slots=[{"name": "a", "accepts": ["X"]}])
    catalog = Catalog([gun, WeaponPart(id="Picky", tags=["X"], requires=fields)])
    assert validate_build(WeaponBuild("Gun", {"a": "Picky"}), catalog).usable is expected


@pytest.mark.parametrize("tag", ["", "Part..Optic", "Part.", "Part. Optic"])
def test_malformed_tags_are_refused(tag):
    with pytest.raises(ValidationError, match="not a tag"):
        TagFilter(all=[tag])


def test_a_raising_listener_is_logged_and_the_rest_run(caplog):
    signal, heard = Signal(), []
    signal.connect(lambda value: 1 / 0)
    stop = signal.connect(heard.append)
    signal.emit(1)
    stop()
    signal.emit(2)
    assert heard == [1]
    assert "ZeroDivisionError" in caplog.text
