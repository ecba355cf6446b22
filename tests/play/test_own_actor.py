"""A game's own Actor, loaded from the same file as a body that shows only some of it."""

import pytest
from direct.actor.Actor import Actor

from attachment_runtime import BuildView, Catalog, WeaponScene, WeaponSubsystem, default_build

BODY = """
kind = "body"
fragments = [{ type = "skeletal_mesh", model = "Worker.glb", meshes = ["Worker_Head"] }]
slots = [{ name = "torso", accepts = ["Torso"], default = "Vest" }]
"""
VEST = """
tags = ["Torso"]
fragments = [{ type = "skeletal_mesh", model = "Worker.glb", meshes = ["Worker_Body"], leader_pose = true }]
"""


@pytest.mark.parametrize("name", ["Worker", "Witch"])
def test_only_the_bodys_own_file_loses_the_clothes_that_it_came_in(attachments, base, shared, tmp_path, name):
    folder = shared / "assets/quaternius"
    (tmp_path / "Worker.glb").write_bytes((folder / "Worker.glb").read_bytes())
    (tmp_path / "Man.toml").write_text(BODY)
    (tmp_path / "Vest.toml").write_text(VEST)
    attachments.catalog = Catalog.load(tmp_path)
    actor = Actor(attachments.load_model(folder / f"{name}.glb"))
    actor.reparent_to(base.render)

    def shown():
        attachments.wait_until_loaded()
        return sorted(mesh.name for mesh in actor.find_all_matches("**/+GeomNode") if not mesh.is_hidden())

    whole = shown()
    view = BuildView(attachments, actor, default_build("Man", attachments.catalog))
    own = ["Worker_Head"] if name == "Worker" else whole
    assert shown() == sorted([*own, "Worker_Body"])
    view.show(view.build.without_part("torso"))
    assert shown() == own
    view.destroy()
    assert shown() == whole

    weapons = WeaponSubsystem(attachments.catalog)
    player = weapons.add_player()
    WeaponScene(attachments, weapons).embody(player.character, actor, hand="role:right_hand")
    assert player.wear("torso", None).ok and shown() == own
