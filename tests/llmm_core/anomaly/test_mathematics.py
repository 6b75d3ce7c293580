"""The parts of finding defects, against independent answers."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from classifire.examples.brackets import bracket
from llmm_core import finish
from llmm_core.anomaly import bad_examples, frames
from llmm_core.anomaly.alignment import Alignment, Silhouette
from llmm_core.anomaly.findings import ScoreMap
from llmm_core.anomaly.grids import Grid
from llmm_core.anomaly.mixture import GoodMixture, clustering, nearest, whitening_for
from llmm_core.anomaly.places import Places, PlaceStatistics
from llmm_core.anomaly.threshold import (
    highest_rate,
    threshold_for_false_alarms,
    threshold_for_misses,
)


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_the_distance_is_mahalanobis_to_the_nearest_allowed_centre(random):
    residuals = random.normal(size=(500, 6)) @ random.normal(size=(6, 6))
    covariance = residuals.T @ residuals / 500
    covariance += 0.3 * np.trace(covariance) / 6 * np.eye(6)
    means, patches = random.normal(size=(11, 6)), random.integers(-9, 9, (1500, 6), np.int8)
    whitening = whitening_for(residuals, 0.3)
    mixture = GoodMixture(means[0], whitening, (means - means[0]) @ whitening)
    expected = cdist(patches, means, "mahalanobis", VI=np.linalg.inv(covariance)) ** 2
    np.testing.assert_allclose(mixture.nearest(patches).distances, expected.min(1), rtol=1e-4)
    allowed = (random.random(expected.shape) < 0.3) | (np.arange(11) == 9)
    found = mixture.nearest(patches, np.packbits(allowed, axis=1))
    np.testing.assert_array_equal(found.centres, np.where(allowed, expected, np.inf).argmin(1))


def test_rare_patches_get_a_centre_which_their_own_fold_model_lacks(random):
    patches, folds = random.normal(size=(3000, 8)).astype("f4"), np.arange(3000) % 3
    patches[[3, 6]] += 30
    clusters = finish(clustering(patches, folds, 16, random))
    whole, without = (
        clusters.fitted(fold).mixture.nearest(patches).distances for fold in (None, 0)
    )
    assert whole[3] < whole.max() and without[3] > 50 * whole.max()
    share = clusters.fitted(1)
    own = patches[share.rows[share.centres == 2]].mean(0)
    np.testing.assert_allclose(share.mixture.centres[2], share.mixture.whitened(own), atol=1e-4)
    assert 1 not in folds[share.rows] and set(share.typical) <= set(share.rows)


def test_identical_patches_are_no_obstacle(random):
    patches = np.ones((40, 4), np.uint8)
    mixture = finish(clustering(patches, np.arange(40) % 2, 16, random)).fitted().mixture
    assert mixture.nearest(patches).distances.max() == 0
    assert len(nearest(patches[:0], mixture.centres).distances) == 0


def test_a_known_defect_has_fishers_direction(random, monkeypatch):
    monkeypatch.setattr(bad_examples, "_SHRINKAGE", 1e-9)
    good = random.normal(size=(400, 5)) @ random.normal(size=(5, 5))
    shift = random.normal(size=5)
    known = bad_examples.Background.of(good).against((good.mean(0) + shift)[None])
    lda = LinearDiscriminantAnalysis().fit(np.r_[good, good + shift], np.arange(800) >= 400)
    assert cdist(known.weights.T, lda.coef_, "cosine") < 1e-4
    values = good @ known.weights + known.offsets
    assert (values.mean(), values.std()) == pytest.approx((0, 1), abs=1e-3)


def test_centres_are_allowed_near_where_they_occur():
    bits = Places(1, 7).occurring(np.array([0, 2]), np.array([9, 1]), 1)
    allowed = [np.flatnonzero(row).tolist() for row in np.unpackbits(bits[0], axis=1)[:, :10]]
    assert allowed == [[9], [1, 9], [1], [1], *[list(range(10))] * 3]


def test_places_are_evened_out(random):
    lattice, places = Places(1, 40), np.tile(np.arange(40), 300)
    values = np.where(places < 20, random.normal(10, 1, 12000), random.normal(30, 4, 12000))
    assert lattice.explained(places, values) == pytest.approx(100 / 108.5, abs=0.01)
    assert lattice.explained(places[:80], random.normal(size=80)) < 0.3
    grid = Grid(np.empty(0), np.ones((1, 40), bool), frames.WHOLE, np.ones(2))
    usual = PlaceStatistics.of(lattice, places, values)
    calm, lively = np.array([usual.evened(grid, row) for row in values.reshape(-1, 40)]).T[[3, 36]]
    assert calm.mean() == pytest.approx(lively.mean(), abs=0.5) and lively.std() < 2 * calm.std()


@pytest.mark.parametrize("count", [4, 20, 49, 300])
def test_the_asked_rate_holds_for_new_scores(random, count):
    samples = np.exp(random.normal(0, 0.2, (1500, count)))
    chance_below = stats.lognorm(0.2).cdf
    alarms = 1 - chance_below([threshold_for_false_alarms(each, 0.02) for each in samples]).mean()
    assert 0.012 < alarms < 0.023
    misses = chance_below([threshold_for_misses(each, 0.05) for each in samples]).mean()
    assert misses == pytest.approx(max(1, (count + 1) // 20) / (count + 1), rel=0.1)


@pytest.mark.parametrize(("errors", "trials"), [(0, 3), (2, 160), (5, 5)])
def test_what_few_examples_prove(errors, trials):
    exact = stats.binomtest(errors, trials, alternative="less").proportion_ci()
    assert highest_rate(errors, trials) == pytest.approx(exact.high)


def test_outline_and_area_are_in_pixels_of_the_original():
    cells = np.full((20, 20), 0.5, np.float32)
    cells[2:6, 10:18], cells[15, 3] = 5, 1.25
    right_half = frames.window(0.5, 0, 0.5, 1)
    grid = Grid(np.empty(0), np.ones((20, 20), bool), right_half, np.array([800, 400]))
    scores = ScoreMap(grid, cells.ravel())
    strong, faint = scores.defects(1.2)
    assert strong.box == pytest.approx((600, 40, 160, 80), abs=2)
    assert strong.area == pytest.approx(160 * 80, rel=0.03)
    assert faint.score == pytest.approx(1.25) and faint.area > 0 and min(faint.box[2:]) > 0
    assert not scores.defects(5) and not scores.pixels()[:, :399].any()
    assert scores.pixels()[80, 680] == 5


def test_parts_are_turned_only_if_they_lie_at_many_angles(random):
    pictures = [bracket("good", random)[0] for _ in range(5)]
    alignment = Alignment.of([Silhouette.of(each) for each in pictures[:4]])
    views = [frames.cut(p, alignment.frame(Silhouette.of(p)), (60, 40)).ravel() for p in pictures]
    assert np.corrcoef(views).min() > 0.93
    held = [Silhouette.of(bracket("good", random, 1 + 0.02 * at)[0]) for at in range(3)]
    surfaces = [Silhouette.of(random.integers(0, 255, (50, 50), np.uint8)) for _ in range(3)]
    assert Alignment.of(held) is None and Alignment.of(surfaces) is None
