"""Levels of detail, on a real character: they save work, and do not show."""

import numpy as np
import pytest

from attachment_runtime import AttachmentSubsystem
from tests.support.gear import garment, mount, settle, spawn, triangles
from tests.support.gltf_oracle import drawn_vertices
from tests.support.offscreen import screenshot, step

PARTS = [f"Knight_{part}" for part in ("Head", "Body", "ArmLeft", "ArmRight", "LegLeft", "LegRight")]
TRIANGLES, BLENDS = 4690, 1340


@pytest.fixture
def knight(shared, base):
    file = shared / "assets/kaykit/Knight.glb"
    base.camera.set_pos(0, -3, 1.2)

    def make(attachments, garments=True, **place):
        actor = spawn(attachments, file, **place)
        for mesh in actor.find_all_matches("**/+GeomNode"):
            if garments or mesh.name not in PARTS:
                mesh.detach_node()
        actor.pose("Running_A", 5)
        for part in PARTS * garments:
            mount(attachments, actor, garment(part, file, meshes=[part]))
        attachments.add_component(actor)
        return actor

    return make


def blends(geoms):
    return sum(geom.get_vertex_data().get_transform_blend_table().get_num_blends() for geom in geoms)


def bound(actor):
    return blends(geom for mesh in actor.find_all_matches("**/+GeomNode") for geom in mesh.node().get_geoms())


@pytest.mark.parametrize("garments", [True, False])
def test_far_is_light_and_near_or_zoomed_is_exact(base, attachments, knight, garments):
    actor = knight(attachments, garments)
    step(base, 40)  # until its 76 clips have been measured it has no size, and so is drawn exactly
    for y, fov, exact in (0, 10, True), (30, 40, False), (30, 1, True), (30, 40, False), (-1, 40, True):
        actor.set_y(y)
        base.camLens.set_fov(fov, fov)
        step(base)
        settle(attachments)
        if exact:
            assert triangles(base) == TRIANGLES
        else:
            assert 0 < triangles(base) < TRIANGLES / 4


def test_detail_scales_it_or_turns_it_off(base, knight):
    counts = []
    for detail in (0, 0.25, 4):
        attachments = AttachmentSubsystem(base, detail=detail)
        actor = knight(attachments, y=20)
        settle(attachments)
        counts.append(triangles(base))
        attachments.destroy()
        actor.cleanup()
    assert TRIANGLES == counts[0] > counts[1] > counts[2] > 0


def test_a_walk_towards_a_character_never_moves_its_outline_far_or_opens_a_seam(base, attachments, knight):
    plain = AttachmentSubsystem(base, detail=0, batching=False)
    pair = knight(attachments), knight(plain)
    for y in (40, 24, 14, 8, 4, 1):
        covered = []
        for actor, other in pair, pair[::-1]:
            other.stash()
            actor.unstash()
            actor.set_y(y)
            step(base)
            settle(attachments)
            covered.append(screenshot(base).any(axis=2))
        ours, exact = covered
        around = np.array([np.roll(exact, (down, right), (0, 1)) for down in range(-2, 3) for right in range(-2, 3)])
        assert exact.any() and not (around.all(axis=0) & ~ours).any() and not (ours & ~around.any(axis=0)).any()
    plain.destroy()


def test_what_collides_in_a_distant_crowd_is_exact(base, attachments, knight):
    alone = knight(attachments, y=60)
    for _ in range(40):
        attachments.add_component(base.render.attach_new_node("bystander"))
    actor = knight(attachments, y=60)
    settle(attachments)
    assert bound(actor) == BLENDS and np.allclose(drawn_vertices(actor), drawn_vertices(alone), atol=1e-5)


@pytest.mark.parametrize("axis", ["sx", "sy"])
def test_a_character_that_is_squashed_along_one_axis_keeps_its_detail(base, attachments, knight, axis):
    actor, counts = knight(attachments, y=1.5), []
    for scale in (1, 0.02):
        getattr(actor, f"set_{axis}")(scale)
        settle(attachments)
        counts.append(triangles(base))
    assert counts[0] == counts[1]
