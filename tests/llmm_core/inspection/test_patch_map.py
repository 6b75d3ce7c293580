from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from llmm_core.inspection.patch_map import NOBODY, Scatter, map_patches
from llmm_core.inspection.plane import GRID, Plane, borders, grid_places
from llmm_core.models.gaussians import Gaussians, to_mixture

DIMENSIONS = 5


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def classes(random):
    """With variances of their own, and with two and three densities."""
    return [
        Gaussians(
            random.normal(size=(count, DIMENSIONS)),
            random.uniform(0.3, 2, (count, DIMENSIONS)),
            random.uniform(1, 3, count),
            np.zeros((count, 2)),
        )
        for count in (2, 3)
    ]


@pytest.fixture
def scatter(random):
    vectors = (random.normal(size=(300, DIMENSIONS)) @ random.normal(size=(5, 5))).astype("f4")
    plane = Plane.through(vectors, random.normal(size=(DIMENSIONS, 2)))
    return Scatter(plane, vectors, np.arange(300) % 2, (0, 1))


def joint(gaussians, vectors):
    """(vectors, densities)"""
    each = zip(gaussians.means, gaussians.variances, gaussians.weights, strict=True)
    return np.column_stack([w * multivariate_normal(m, v).pdf(vectors) for m, v, w in each])


def test_a_place_stands_for_a_vector_that_lies_there(scatter, random):
    places = random.random((9, 2))
    assert np.allclose(scatter.plane.place(scatter.plane.lift(places)), places, atol=1e-5)


def test_an_ellipse_is_the_spread_of_its_gaussians_samples(scatter, classes, random):
    ellipse = map_patches(scatter, to_mixture(classes), None, [classes]).ellipses[-1]
    own = classes[1]
    places = scatter.plane.place(random.normal(own.means[2], own.variances[2] ** 0.5, (10**5, 5)))
    assert np.allclose(ellipse.trail[-1], places.mean(0), atol=2e-3)
    assert np.allclose(ellipse.outline @ ellipse.outline.T, np.cov(places.T), rtol=0.03, atol=1e-4)


def test_the_ground_and_its_borders_are_those_of_scipys_densities(scatter, classes):
    def log_odds(vectors):
        return np.subtract(*(np.log(joint(own, vectors).sum(1)) for own in classes[::-1]))

    shown, lift = map_patches(scatter, to_mixture(classes)), scatter.plane.lift
    assert (shown.ground.ravel() == (log_odds(lift(grid_places())) > 0)).mean() > 0.999
    assert len(shown.borders) > 50 and np.abs(log_odds(lift(shown.borders[:, 0]))).max() < 0.1
    agreed = (log_odds(scatter.vectors) > 0) == (log_odds(lift(shown.dots)) > 0)
    assert shown.faithfulness == pytest.approx(agreed.mean(), abs=0.02)


def test_dots_take_the_density_that_fits_them_in_all_dimensions(scatter, classes):
    shown, own = map_patches(scatter, to_mixture(classes), 1), scatter.sides == 1
    assert np.array_equal(shown.groups[own], joint(classes[1], scatter.vectors[own]).argmax(1))
    assert (shown.groups[~own] == NOBODY).all()


def test_ground_on_which_all_are_silent_is_nobodys(scatter, classes):
    mixture = replace(to_mixture(classes), soft=False, silent=True)
    mixture = replace(mixture, alphas=mixture.alphas + 9)
    loudest = np.nanmax(mixture.density_scores(scatter.plane.lift(grid_places())), (1, 2))
    silent = map_patches(scatter, mixture).ground.ravel() == NOBODY
    assert 0 < silent.mean() < 1 and (silent == (loudest < 0)).mean() > 0.999


def test_a_straight_border_is_found_exactly_and_whole():
    x, y = grid_places().T.reshape(2, *GRID)
    segments = borders(np.dstack([0.3 + 0.4 * x, y]))
    assert np.allclose(segments[..., 1], 0.3 + 0.4 * segments[..., 0])
    assert np.linalg.norm(np.diff(segments, axis=1), axis=2).sum() == pytest.approx(1.16**0.5)
