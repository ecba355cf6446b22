"""What the rules make of bodies."""

from attachment_runtime.content import AttachmentDefinition, BodyDefinition, Catalog
from attachment_runtime.content.generated_body import GENERATED_BODY
from attachment_runtime.weapons import default_build, resolve_build, rule_hashes


def test_the_generated_body_has_no_slot_for_a_tag_that_is_no_path():
    catalog = Catalog([AttachmentDefinition(id="Cap", tags=["Garment.Hat/Cap", "Odd\\One"])])
    slots = resolve_build(default_build(GENERATED_BODY, catalog), catalog).slots
    assert [state.path for state in slots] == ["Garment"]


def test_where_a_body_carries_weapons_is_no_rule():
    armed = BodyDefinition(id="Man", hand="R", off_hand="L", holsters={"Rifle": "back"}, actions={"draw": "Draw"})
    assert rule_hashes(Catalog([armed])) == rule_hashes(Catalog([BodyDefinition(id="Man")]))
