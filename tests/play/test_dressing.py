"""What an embodied character is seen to wear, and the stats that its node has."""

from pathlib import Path

import pytest
from direct.actor.Actor import Actor

from attachment_runtime import AttachmentError, BuildView, Catalog, Outfit, WeaponScene, WeaponSubsystem
from attachment_runtime.weapons import WeaponBuild, compute_stats
from tests.support import gear

MODELS = Path(__file__).parents[2] / "models"
DESERT = {"Garment.Head": "BushHat", "Garment.Vest": "ChestRig", "Garment.Legs": "DesertTrousers"}


def body(name, hat):
    return f"""kind = "body"
    fragments = [{{ type = "skeletal_mesh", tag = "Mesh", model = "{name}.glb" }}]
    slots = [
      {{ name = "tail", socket = "tail", accepts = ["Gear"] }},
      {{ name = "hat", socket = "head", accepts = ["Gear"], default = "{hat}" }},
      {{ name = "badge", accepts = ["Gear"] }},
    ]"""


@pytest.fixture
def pack(write_pack, attachments):
    piece = """tags = ["Gear"]
    fragments = [{ type = "stat", stat = "armor", add = 1 }]
    slots = [{ name = "pin", accepts = ["Gear"] }]"""
    files = {f"{name}.toml": piece for name in ("Cap", "Helm", "Bow")}
    files["Sword.toml"] = 'kind = "weapon"\nfragments = [{ type = "stat", stat = "armor", add = 100 }]'
    folder = write_pack(files | {"Archer.toml": body("archer", "Cap"), "Knight.toml": body("knight", "Helm")})
    for name in ("archer", "knight"):
        gear.body().write(folder / f"{name}.glb")
    attachments.catalog = Catalog.load(folder)
    return folder


@pytest.fixture
def embodied(base, attachments):
    def embody(model):
        actor = model if isinstance(model, Actor) else Actor(attachments.load_model(model))
        if not actor.has_parent():
            actor.reparent_to(base.render)
        weapons = WeaponSubsystem(attachments.catalog)
        me, scene = weapons.add_player(), WeaponScene(attachments, weapons)
        scene.embody(me.character, actor)
        return me, scene, actor

    return embody


def worn(attachments, actor):
    attachments.wait_until_loaded()
    return sorted(each.definition.id for each in attachments.components(within=actor) if each.tag != "Slot.Body")


def test_a_garment_with_no_socket_is_an_error_and_the_rest_stays_whole(attachments, pack, embodied, caplog):
    me, scene, actor = embodied(pack / "archer.glb")
    for slot, garment in [("tail", "Bow"), ("tail/pin", "Helm"), ("badge", "Helm")]:
        assert me.wear(slot, garment).ok
    view = scene.outfit(me.character)
    assert worn(attachments, actor) == ["Cap", "Helm"] and view.loaded and list(view.errors) == ["tail"]
    (record,) = caplog.records
    assert 'Bow cannot be shown in the slot "tail"' in record.getMessage()
    me.wear("tail", None)
    assert worn(attachments, actor) == ["Cap", "Helm"] and not view.errors
    me.wear("hat", None), me.wear("badge", None)
    assert worn(attachments, actor) == []


def test_a_view_that_refuses_a_build_is_as_it_was(attachments, pack):
    actor = Actor(attachments.load_model(pack / "archer.glb"))
    view = BuildView(attachments, actor, outfit := Outfit("Archer", {"hat": "Cap"}))
    for build in (Outfit("Nobody"), WeaponBuild("Sword")):
        with pytest.raises(AttachmentError):
            view.show(build)
        assert view.build is outfit and worn(attachments, actor) == ["Cap"]
    view.destroy()
    with pytest.raises(AttachmentError, match="destroyed"):
        view.show(Outfit("Archer", {"badge": "Bow"}))
    assert view.build is outfit and worn(attachments, actor) == []


@pytest.mark.parametrize("own_actor", [True, False])
def test_a_second_body_wears_its_own_parts(base, attachments, pack, embodied, own_actor):
    model = pack / "knight.glb"
    if not own_actor:
        view = BuildView(attachments, base.render.attach_new_node("stand"), Outfit("Knight"))
        attachments.wait_until_loaded()
        model = view.root.skeletal_mesh("Mesh")
    me, _, actor = embodied(model)
    assert worn(attachments, actor) == ["Helm"]
    me.wear("badge", "Bow")
    assert worn(attachments, actor) == ["Bow", "Helm"]
    me.wear("hat", None)
    assert worn(attachments, actor) == ["Bow"]
    me.set_outfit(Outfit("Knight", {"hat": "Cap"}))
    assert worn(attachments, actor) == ["Cap"]


def test_a_second_body_is_known_by_its_meshes_when_loaded_from_a_copy(attachments, pack, embodied):
    (pack / "Knight.toml").write_text(body("knight", "Helm").replace('.glb"', '.glb", meshes = ["Hair"]'))
    attachments.catalog.reload()
    assert worn(attachments, embodied(gear.body().write(pack.parent / "download.glb"))[2]) == ["Helm"]
    assert worn(attachments, embodied(pack / "archer.glb")[2]) == ["Cap"]


def test_the_desert_set_has_one_armour(attachments, embodied):
    attachments.catalog = catalog = Catalog.load(MODELS)
    me, scene, actor = embodied(MODELS / "character/character.glb")
    me.set_outfit(outfit := Outfit("Soldier", DESERT))
    attachments.wait_until_loaded()
    assert attachments.stats(actor) == me.character.stats and me.character.stats["armor"] == 24
    attachments.add_component(actor, definition="Helmet")
    attachments.wait_until_loaded()
    assert attachments.stats(actor, {"armor": 100})["armor"] == 149
    scene.disembody(me.character)
    assert attachments.stats(actor)["armor"] == 25
    BuildView(attachments, other := Actor(attachments.load_model(MODELS / "character/character.glb")), outfit)
    attachments.wait_until_loaded()
    assert attachments.stats(other) == compute_stats(outfit, catalog)


def test_only_the_weapon_in_hand_counts_for_the_node_too(attachments, pack, embodied):
    me, _, actor = embodied(pack / "archer.glb")
    me.give(WeaponBuild("Sword")), me.give(WeaponBuild("Sword"))
    attachments.wait_until_loaded()
    assert attachments.stats(actor) == me.character.stats == {"armor": 101}
