"""The character's clips and garments, as the game plays and wears them."""

import numpy as np
import pytest
from panda3d.core import Mat4, Point3

from attachment_runtime import BuildView, Catalog, Outfit
from game.rules import loadout
from game.rules.shooter import PITCH_LIMIT, direction_of
from game.view.avatar import RUN_CYCLE, WALK_CYCLE
from game.view.body import Bodies, Layer
from models.generator.motion import HOLDS
from models.generator.rig import PALMS
from tests.support.offscreen import screenshot


@pytest.fixture(scope="module")
def catalog():
    return Catalog.load(loadout.PACK)


class Figure:
    def __init__(self, attachments):
        bodies = Bodies(attachments)
        self.attachments, self.actor = attachments, bodies.make()
        self.legs, self.torso = (Layer(self.actor, bodies.clips, upper) for upper in (False, True))

    def pose(self, legs, torso, phase):
        self.legs.pose(legs, phase, dt=1)
        self.torso.pose(torso, phase, dt=1)

    def joint(self, name):
        return self.attachments.socket_transform(self.actor, name)


@pytest.fixture
def figure(attachments, catalog):
    attachments.catalog = catalog
    figure = Figure(attachments)
    yield figure
    figure.actor.cleanup()


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize("legs", ["idle", "walk_left", "run"])
def test_the_left_hand_stays_on_the_weapon(figure, hold, legs):
    for clip in ("ready", "aim"):
        for phase in np.linspace(0, 1, 17):
            figure.pose(legs, f"{clip}_{hold}", phase)
            palm = Point3((Mat4(*PALMS["l"].ravel()) * figure.joint("hand_l").get_mat()).get_row3(3))
            support = figure.joint("grip").get_mat().xform_point(HOLDS[hold].support[:3])
            assert (palm - support).length() < 0.005, (clip, phase)


@pytest.mark.parametrize("hold", HOLDS)
@pytest.mark.parametrize("legs", ["idle", "walk", "walk_back", "walk_right"])
def test_the_barrel_points_along_the_pitch_whatever_the_legs_do(figure, hold, legs):
    for phase in np.linspace(0, 1, 17):
        figure.pose(legs, f"aim_{hold}", phase)
        barrel = figure.joint("grip").get_norm_quat().get_forward()
        assert list(barrel) == pytest.approx(direction_of(0, PITCH_LIMIT * (2 * phase - 1)), abs=0.004)


@pytest.mark.parametrize(("clip", "cycle"), [("walk", WALK_CYCLE), ("run", RUN_CYCLE)])
def test_a_planted_foot_does_not_slide_at_the_games_stride(figure, clip, cycle):
    places = []
    for phase in (0.05, 0.1, 0.15, 0.2):
        figure.pose(clip, clip, phase)
        places.append(figure.joint("foot_r").get_pos().y + phase * cycle)
    assert np.ptp(places) < 0.02


def test_each_garment_shows_and_leaves_the_body_as_it_was(figure, base, catalog):
    base.camera.set_pos_hpr(2.2, 2.2, 1, 135, 0, 0)
    figure.pose("walk", "ready_rifle", 0.2)
    bare = screenshot(base)
    for tag in (slot.name for slot in catalog["Soldier"].slots):
        garments = [each.id for each in catalog.tagged(tag)]
        assert len(garments) >= 2
        slot = figure.attachments.add_component(figure.actor, tag)
        for garment in garments:
            request = slot.swap(garment)
            figure.attachments.wait_until_loaded()
            assert request.error is None
            assert (screenshot(base) != bare).any(axis=2).sum() > 60, garment
            assert figure.attachments.stats(figure.actor)["weight"] > 0
        slot.unload()
        figure.attachments.wait_until_loaded()
        assert (screenshot(base) != bare).any(axis=2).sum() < 10


def test_the_girth_slider_fills_out_the_body_and_what_it_wears(figure, base):
    base.camera.set_pos_hpr(1.6, 0, 1.2, 90, 0, 0)
    for outfit in (Outfit("Soldier"), loadout.FIRST_OUTFIT):
        view, areas = BuildView(figure.attachments, figure.actor, outfit), []
        for girth in (0, 1):
            view.show(outfit.with_morph("", "Girth", girth))
            figure.attachments.wait_until_loaded()
            areas.append(screenshot(base).any(axis=2).sum())
        view.destroy()
        assert areas[1] > 1.1 * areas[0]


def test_a_helmet_hides_the_hair(figure):
    figure.attachments.add_component(figure.actor, definition="Helmet")
    figure.attachments.wait_until_loaded()
    hair = figure.actor.find("**/hair")
    assert hair.is_empty() or hair.is_hidden()
    assert not figure.actor.find("**/face").is_hidden()
