"""What a view model, and a body's support hand, add to a frame."""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Row, cpu_seconds, tiny_base

PACK = Path(__file__).parents[1] / "models"


def run() -> Iterator[Row]:
    os.environ["GALLIUM_NOOP"] = "1"  # Mesa draws nothing, which leaves the processor's share of a frame
    from direct.actor.Actor import Actor

    from attachment_runtime import AttachmentSubsystem, Catalog, WeaponScene, WeaponSubsystem, default_build
    from tests.support.clock import fixed_clock

    base, catalog = tiny_base(), Catalog.load(PACK)
    attachments, weapons = AttachmentSubsystem(base, catalog), WeaponSubsystem(catalog)
    scene, me = WeaponScene(attachments, weapons), weapons.add_player("Falcon")
    body = Actor(attachments.load_model(PACK / "character/character.glb"))
    body.reparent_to(base.render)
    body.loop("ready_rifle")
    base.camera.set_pos(0, -4, 1)
    scene.embody(me.character, body, "grip")
    rifle = me.give(default_build("Carbine", catalog)).value
    me.wear("Garment.Top", "FieldJacket")
    weapons.update(1)
    first_person = scene.first_person(me.character)

    def frame(support: bool, first: bool) -> float:
        scene.support(me.character, support)
        first_person.enabled = first
        attachments.wait_until_loaded()
        with fixed_clock(60):
            cpu_seconds(base.task_mgr.step, 60)
            seconds = cpu_seconds(base.task_mgr.step, calls=20)
        gap = (
            attachments.socket_transform(body, "grip_l").get_pos() - scene.view(rifle).locate("support_hand").get_pos()
        )
        assert (gap.length() < 0.005) == support and bool(first_person.locate("muzzle")) == first
        return seconds * 1e6

    plain, held, both = frame(False, False), frame(True, False), frame(True, True)
    yield Row("A frame with one armed character", plain, "µs")
    yield Row("Added by its support hand", held - plain, "µs", note="with the check of its reach")
    yield Row("Added by its view model", both - held, "µs", note="posing, skinning and drawing")
