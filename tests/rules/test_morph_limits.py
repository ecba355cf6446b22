"""A pack says how far each morph target may go."""

import pytest

from attachment_runtime import AttachmentDefinition, BodyDefinition, Catalog, Outfit, resolve_build, validate_build
from attachment_runtime.studio.gunsmith.editing.looks import Surfaces, look_options

CATALOG = Catalog(
    [
        BodyDefinition(id="Human", morphs={"Heavy": (-1, 2)}, slots=[{"name": "torso", "accepts": ["Top"]}]),
        AttachmentDefinition(id="Shirt", tags=["Top"]),
        AttachmentDefinition(id="Corset", tags=["Top"], morphs={"heavy": (-3, 0.5)}),
    ]
)


@pytest.mark.parametrize(
    ("top", "path", "morph", "weight", "faults"),
    [
        ("Shirt", "", "Nose", 1, []),
        ("Shirt", "", "Nose", 1.01, [""]),
        ("Shirt", "torso", "Nose", -0.1, ["torso"]),
        ("Shirt", "", "HEAVY", 2, []),
        ("Shirt", "torso", "Heavy", -1, []),
        ("Shirt", "", "Heavy", 8, [""]),
        ("Corset", "", "Heavy", 1, ["torso"]),
        ("Corset", "torso", "Heavy", -3, []),
    ],
)
def test_a_weight_keeps_to_its_range(top, path, morph, weight, faults):
    report = validate_build(Outfit("Human", {"torso": top}).with_morph(path, morph, weight), CATALOG)
    assert [(each.code, each.path) for each in report.problems] == [("look", at) for at in faults]


def test_the_wardrobes_slider_spans_what_every_part_allows():
    outfit = Outfit("Human", {"torso": "Corset"})
    [option] = look_options(outfit, resolve_build(outfit, CATALOG), Surfaces(morphs=["Heavy"]), CATALOG)
    assert [option.value_in(option.with_slider_at(outfit, end)) for end in (0, 1)] == [-1, 0.5]
    assert option.position(option.with_slider_at(outfit, 0.5)) == 0.5
