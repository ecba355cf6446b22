import pytest

from attachment_runtime import AttachmentError, Catalog
from attachment_runtime.content.definition import walk_fragments
from attachment_runtime.tools.preview.nudges import Nudge

NESTED = """# A hat.
[[fragments]]
type = 'static_mesh'   # the felt
model = "a.glb"
pos = [
  1.50,  # right
  0,
  0,     # up
]

# Its feather.
[[fragments.children]]
type = "static_mesh"
model = "b.glb"
scale = 2 # large

[[fragments]]
type = "laser"
"""
INLINE = 'fragments = [{ type = "laser" }, ' + (
    '{ type = "static_mesh", model = "a.glb", children = [{ type = "laser" }] }]  # all'
)


@pytest.fixture
def nudge(write_pack):
    def make(text, number):
        folder = write_pack({"Hat.toml": text.encode()})
        definition = Catalog.load(folder)["Hat"]
        return Nudge(definition.source, *list(walk_fragments(definition.fragments))[number]), folder / "Hat.toml"

    return make


@pytest.mark.parametrize("saved_as", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
@pytest.mark.parametrize(
    ("number", "step", "old", "new"),
    [
        (0, ("pos", 2, 0.1), "0,     # up", "0.3,     # up"),
        (1, ("scale", 0, 1), "2 # large", "16 # large"),
        (2, ("hpr", 0, -5), '"laser"\n', '"laser"\nhpr = [-15, 0, 0]\n'),
    ],
)
def test_saving_changes_the_value_and_no_other_byte(nudge, saved_as, number, step, old, new):
    edit, file = nudge(saved_as(NESTED), number)
    for _ in range(3):
        edit.step(*step)
    edit.save()
    assert file.read_bytes() == saved_as(NESTED.replace(old, new)).encode()


@pytest.mark.parametrize("text", [NESTED, INLINE, NESTED.rstrip(), NESTED.replace("\n", "\r\n", 3)])
@pytest.mark.parametrize("number", range(3))
def test_a_new_key_goes_to_its_own_fragment(nudge, text, number):
    edit, file = nudge(text, number)
    edit.step("hpr", 1, 90)
    edit.save()
    turns = [fragment.hpr[1] for _, fragment in walk_fragments(Catalog.load(file.parent)["Hat"].fragments)]
    assert turns == [90 * (other == number) for other in range(3)]
    assert file.read_text().count("#") == text.count("#")


def test_edits_made_elsewhere_in_the_file_are_kept(nudge):
    edit, file = nudge(NESTED, 2)
    edit.step("pos", 0, 1)
    file.write_text(later := 'name = "Hat"\n' + NESTED)
    edit.save()
    assert file.read_text() == later + "pos = [1, 0, 0]\n"


@pytest.mark.parametrize("later", ["", NESTED + "[", NESTED.replace("1.50", "2"), NESTED.replace("a.glb", "c.glb")])
def test_a_file_that_has_moved_on_is_left_alone(nudge, later):
    edit, file = nudge(NESTED, 0)
    edit.step("pos", 0, 1)
    file.write_text(later)
    with pytest.raises(AttachmentError, match="not saved"):
        edit.save()
    assert file.read_text() == later
