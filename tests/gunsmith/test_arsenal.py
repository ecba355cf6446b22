"""The demo's weapons: their rules, and what they show when assembled."""

import numpy as np
import pytest

from attachment_runtime import AttachmentEvent, BuildView, WeaponPart
from attachment_runtime.weapons import (
    check_rules,
    default_build,
    preview,
    random_build,
    reachable_parts,
    resolve_build,
    validate_build,
)
from tests.gunsmith.player import WEAPONS
from tests.support.offscreen import screenshot


def fitted(catalog, weapon, parts):
    build = default_build(weapon, catalog)
    for path, part in parts.items():
        build = build.with_part(path, part, catalog)
    return build


@pytest.fixture
def assemble(base, attachments, demo_catalog):
    attachments.catalog = demo_catalog

    def assemble(build):
        view = BuildView(attachments, base.render, build)
        attachments.wait_until_loaded()
        assert not view.errors
        return view

    return assemble


def test_the_rules_are_sound_and_every_part_has_a_weapon(demo_catalog):
    assert check_rules(demo_catalog) == []
    parts = {definition.id for definition in demo_catalog if isinstance(definition, WeaponPart)}
    assert len(parts) > 30
    assert parts == {part.id for weapon in WEAPONS for part in reachable_parts(weapon, demo_catalog)}
    assert all(validate_build(default_build(weapon, demo_catalog), demo_catalog).usable for weapon in WEAPONS)


@pytest.mark.parametrize(
    ("parts", "path", "part", "code"),
    [
        ({"barrel": "HeavyBarrel"}, "barrel/muzzle", "Suppressor", "conflict"),
        ({"handguard/left": "Laser"}, "handguard/right", "Laser", "conflict"),
        ({"magazine": "DrumMagazine"}, "handguard/under", "VerticalGrip", "blocked"),
        ({}, "handguard/under", "Bipod", "requirement"),
        ({}, "magazine", "BeltBox", "requirement"),
        ({"kit": "SupportKit"}, "optic", "SniperScope", "requirement"),
    ],
)
def test_rules_that_players_run_into(demo_catalog, parts, path, part, code):
    problems = preview(fitted(demo_catalog, "Carbine", parts), path, part, demo_catalog).problems
    assert [problem.code for problem in problems] == [code]


def test_every_part_mounts_and_every_slot_has_its_socket(assemble, demo_catalog):
    unseen = {definition.id for definition in demo_catalog if isinstance(definition, WeaponPart)}
    for seed in range(2000):
        build = random_build(None, demo_catalog, seed)
        if unseen & set(build.parts.values()):
            unseen -= set(build.parts.values())
            view = assemble(build)
            assert all(view.slot_transform(slot.path) for slot in resolve_build(build, demo_catalog).slots)
            assert sum(bool(view.socket_transform("muzzle", path)) for path in view.components) == 1
            view.destroy()
        if not unseen:
            break
    assert not unseen


@pytest.mark.parametrize(
    ("weapon", "optic"),
    [("Carbine", name) for name in ("RedDot", "Holographic", "Scope4x", "VariableScope", "SniperScope")]
    + [("Marksman", "MiniDot"), ("Viper", "Scope4x"), ("Pistol", "MiniDot")],
)
def test_nothing_stands_in_an_optics_line_of_sight(base, assemble, demo_catalog, weapon, optic):
    view = assemble(fitted(demo_catalog, weapon, {"optic": optic}))
    view.component("optic").mesh("Decal.Reticle").hide()
    base.set_background_color(1, 0, 1, 1)
    base.camera.set_transform(view.socket_transform("eye", "optic"))
    base.camLens.set_near(0.01)
    base.camLens.set_fov(3, 3)
    image = screenshot(base)
    assert (image[..., 0] > image[..., 1] + 100).all()


def test_a_shot_flashes_unless_it_is_suppressed(base, assemble, demo_catalog):
    def pixels_lit(muzzle):
        view = assemble(fitted(demo_catalog, "Carbine", {"barrel/muzzle": muzzle}))
        base.camera.set_pos_hpr((1, 0.7, 0.085), (90, 0, 0))
        before = screenshot(base).sum(axis=2)
        view.send(AttachmentEvent(tag="Event.Fire"))
        base.graphics_engine.render_frame()
        base.graphics_engine.render_frame()
        after = np.frombuffer(base.win.get_screenshot().get_ram_image_as("RGB"), np.uint8).reshape(*before.shape, 3)
        view.destroy()
        return ((before == 0) & (after[::-1].sum(axis=2) > 100)).sum()

    assert pixels_lit("MuzzleBrake") > 300
    assert pixels_lit("Suppressor") == 0
