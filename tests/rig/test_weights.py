import numpy as np
import pytest

from attachment_runtime.geometry.weights import coarsen
from tests.support.skins import posed_skin, sets

PARENTS = [None, 0, 1, 2, 3]  # shoulder, elbow, wrist, and a finger of two joints
ORIGINS = np.array([(x, 0, 1.5) for x in (0.2, 0.5, 0.8, 0.9, 0.92)])


def arm(count=500):
    rng = np.random.default_rng(1)
    weights = rng.dirichlet((0.5,) * 4, count) * (rng.random((count, 4)) < (1, 0.8, 0.5, 0.3))
    positions = rng.uniform((0.2, -0.05, 1.45), (0.95, 0.05, 1.55), (count, 3))
    return rng.integers(5, size=(count, 4)), weights / weights.sum(axis=1, keepdims=True), positions


@pytest.mark.parametrize("tolerance", [0, 0.005, 0.04, 10])
def test_equal_sets_are_equal_rows_that_sum_to_one(tolerance):
    joints, weights = coarsen(*arm(), PARENTS, ORIGINS, tolerance)
    assert (weights.sum(axis=1) == 1).all() and (weights >= 0).all()
    assert len(np.unique(np.c_[joints, weights], axis=0)) == sets(joints, weights)
    assert all(len(set(row[used])) == used.sum() for row, used in zip(joints, weights > 0, strict=True))


@pytest.mark.parametrize("tolerance", [0.005, 0.04])
def test_two_garments_agree_along_a_seam_however_they_list_influences(tolerance):
    joints, weights, positions = arm()
    weights[:30], joints[:30] = (0.5, 0.5, 0, 0), (0, 1, 4, 4)  # a tie
    whole = coarsen(joints, weights, positions, PARENTS, ORIGINS, tolerance)
    seam = slice(None, None, -7)
    part = coarsen(joints[seam, ::-1], weights[seam, ::-1], positions[seam], PARENTS, ORIGINS, tolerance)
    assert all((a[seam] == b).all() for a, b in zip(whole, part, strict=True))


def test_a_finger_folds_into_the_hand_but_a_long_feather_on_it_does_not():
    joints, weights, positions = np.array([[4], [4]]), np.ones((2, 1)), np.array([(0.93, 0, 1.5), (1.4, 0, 1.5)])
    assert coarsen(joints, weights, positions, PARENTS, ORIGINS, 0.005)[0].tolist() == [[4], [4]]
    assert coarsen(joints, weights, positions, PARENTS, ORIGINS, 0.05)[0].tolist() == [[2], [4]]


def test_no_vertices_and_no_influences():
    assert coarsen(np.zeros((0, 4), int), np.zeros((0, 4)), np.zeros((0, 3)), PARENTS, ORIGINS, 1)[1].shape == (0, 4)
    assert not coarsen(np.full((1, 4), -1), np.zeros((1, 4)), np.zeros((1, 3)), PARENTS, ORIGINS, 1)[1].any()


@pytest.mark.parametrize(
    ("model", "clips"),
    [("kaykit/Knight.glb", "kaykit/Knight.glb"), ("quaternius/scifi_torso.glb", "quaternius/main_skeleton.glb")],
)
def test_real_clips_stay_near_the_tolerance_with_a_fraction_of_the_sets(attachments, shared, model, clips):
    skin = posed_skin(*(attachments.load_model(shared / "assets" / name) for name in (model, clips)), frames=1)
    for tolerance, share in ((0.005, 0.5), (0.02, 0.2), (0.08, 0.05)):
        coarse = coarsen(skin.joints, skin.weights, skin.positions, skin.parents, skin.origins, tolerance)
        moved = skin.movement(*coarse) / tolerance
        assert np.percentile(moved, 99) < 1.3 and 0.5 < moved.max() < 2
        assert sets(*coarse) < share * sets(skin.joints, skin.weights)
