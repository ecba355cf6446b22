"""Every downloaded humanoid, with every other's clips and garments."""

import pytest

from tests.support.gear import garment, mount, spawn
from tests.support.motion import actor_faults, faults

CLIPS = {
    "gdquest/mannequiny.glb": "run",
    "kaykit/Knight.glb": "Walking_A",
    "kaykit-rogue/Rogue.glb": "Running_A",
    "quaternius/main_skeleton.glb": "Walk",
    "quaternius-knight/KnightCharacter.glb": "Walking",
    "kenney-mini/character-soldier.glb": "walk",
    "khronos/CesiumMan.glb": "anim0",
    "panda3d/eve_walk.egg.pz": "walk",
}
BODIES = [
    *(file for file in CLIPS if "main_skeleton" not in file and "eve" not in file),
    "godette/Godette.vrm",
    "mesh2motion/mannequin.glb",
    "panda3d/eve.egg.pz",
    "quaternius/Witch.glb",
    "quaternius/Worker.glb",
]
GARMENTS = {
    "quaternius/scifi_torso.glb": [],
    "quaternius/witch_legs.glb": [],
    "kaykit/Knight.glb": ["Knight_Body", "Knight_ArmLeft", "Knight_LegRight"],
}


@pytest.mark.parametrize("body", BODIES)
def test_a_body_takes_every_clip_and_garment(attachments, shared, caplog, body):
    folder, found = shared / "assets", {}
    for file, clip in CLIPS.items():
        skeleton = folder / "panda3d/eve.egg.pz" if "eve" in file else None
        found[file] = faults(attachments, folder / body, folder / file, clip, skeleton)
    actor, source = (spawn(attachments, folder / file) for file in (body, "gdquest/mannequiny.glb"))
    for number, (file, meshes) in enumerate(GARMENTS.items()):
        mount(attachments, actor, garment(f"Garment{number}", folder / file, meshes=meshes))
    actor.load_anims({"run": attachments.load_model(folder / "gdquest/mannequiny.glb")})
    found["dressed"] = actor_faults(actor, source, "run")
    assert not (wrong := {file: each for file, each in found.items() if each}), str(wrong)
    assert not caplog.text
