"""How far `hide` reaches from a weapon, from a body, and from a part of a garment."""

import pytest

from attachment_runtime import (
    AttachmentDefinition,
    BodyDefinition,
    BuildView,
    Catalog,
    HideFragment,
    Outfit,
    StaticMeshFragment,
    WeaponMaster,
    WeaponPart,
)
from attachment_runtime.views.standalone import without_owner
from tests.support.gear import define, failure, mount
from tests.support.gltf_builder import Gltf


def hiding(kind, model, *names, **fields):
    return kind(id="Hider", fragments=[HideFragment(meshes=names), StaticMeshFragment(model=model, **fields)])


def hidden(root):
    return sorted(mesh.name for mesh in root.find_all_matches("**/+GeomNode") if mesh.is_hidden())


@pytest.mark.parametrize("kind", [WeaponMaster, BodyDefinition])
@pytest.mark.parametrize("rewrite", [lambda definition: definition, without_owner], ids=["carried", "dropped"])
def test_a_root_hides_its_own_mesh_and_no_namesake(attachments, actor, models, caplog, kind, rewrite):
    other = mount(attachments, actor, "Rifle", socket="head")
    rifle = mount(attachments, actor, rewrite(hiding(kind, models / "rifle.glb", "irons")), socket="hand")
    part = mount(attachments, rifle, "Rifle", socket="rail")
    assert hidden(rifle.node) == ["Irons"] and not hidden(other.node) + hidden(part.node)
    assert not caplog.records


def test_a_weapon_still_hides_its_carriers_meshes_and_its_parts(attachments, actor, models, caplog):
    rifle = attachments.add_component(actor, socket="hand")
    rifle.swap(hiding(WeaponMaster, models / "rifle.glb", "Irons", "Hair", "Cube"))
    mount(attachments, rifle, "Red", socket="rail")
    assert hidden(actor) == ["Cube", "Hair", "Irons"] and not caplog.records
    rifle.destroy()
    attachments.wait_until_loaded()
    assert not hidden(actor)


def test_a_weapon_that_replaces_its_twin_never_hides_itself(attachments, actor, owner, tmp_path, caplog):
    twin = hiding(WeaponMaster, Gltf().box("Hair").write(tmp_path / "twin.glb"), "Hair")
    held, benched = mount(attachments, actor, twin), mount(attachments, owner, twin)
    assert hidden(actor) == ["Hair"] and not hidden(held.node) + hidden(benched.node)


def test_a_weapon_reports_once_a_name_that_nothing_has(attachments, actor, models, caplog):
    rifle = mount(attachments, actor, hiding(WeaponMaster, models / "rifle.glb", "Iorns"))
    mount(attachments, rifle, "Red", socket="rail")
    [record] = caplog.records
    assert 'rifle.glb has no mesh "Iorns". Did you mean "Irons"?' in record.getMessage()


def test_a_part_of_a_garment_hides_on_the_wearer(attachments, actor):
    mount(attachments, actor, "Jacket")
    cap = mount(attachments, actor, "Red", socket="head")
    flap = mount(attachments, cap, define(HideFragment(meshes=["Hair", "Sleeve"])))
    assert hidden(actor) == ["Hair", "Sleeve"]
    assert 'Did you mean "Hair"' in failure(attachments, flap, define(HideFragment(meshes=["Hare"])))
    cap.visible = False
    attachments.wait_until_loaded()
    assert hidden(actor) == ["Cube"]


def test_a_part_of_an_outfit_reaches_its_rigid_pieces_but_no_weapon(attachments, actor, models):
    def piece(name, *fragments, slots=()):
        slots = [{"name": slot, "accepts": [slot]} for slot in slots]
        return {"id": name, "tags": [name], "fragments": fragments, "slots": slots}

    cube = StaticMeshFragment(model=models / "red.glb")
    pieces = piece("Wig", cube), piece("Cap", slots=["Flap"]), piece("Flap", HideFragment(meshes=["Cube", "Hair"]))
    hero = BodyDefinition(**piece("Hero", slots=["Wig", "Cap"]))
    attachments.catalog = Catalog([hero, *(AttachmentDefinition(**each) for each in pieces)])
    weapon = mount(attachments, actor, WeaponMaster(id="Brick", fragments=[cube]))
    view = BuildView(attachments, actor, Outfit("Hero", {"Cap": "Cap", "Cap/Flap": "Flap", "Wig": "Wig"}))
    attachments.wait_until_loaded()
    assert not view.errors and hidden(actor) == ["Cube", "Hair"] and not hidden(weapon.node)


def test_a_weapons_part_never_reaches_the_carrier(attachments, actor):
    optic = WeaponPart(id="Optic", fragments=[HideFragment(meshes=["Hair"])])
    rail = attachments.add_component(mount(attachments, actor, "Rifle"), socket="rail")
    assert 'rifle.glb has no mesh "Hair"' in failure(attachments, rail, optic)
