"""docs/reference.md is what the docstrings say, and they say it of every public member."""

import runpy

import pytest

from tests.test_manual import ROOT


@pytest.fixture(scope="module")
def reference():
    return runpy.run_path(ROOT / "docs/make_reference.py")


def test_every_public_member_has_a_docstring_and_every_attribute_a_type(reference):
    assert reference["undescribed"]() == []


def test_the_page_is_up_to_date(reference):
    is_current = reference["PAGE"].read_text("utf-8") == reference["page"]()  # too long for pytest to diff
    assert is_current, "run `uv run python docs/make_reference.py`"
