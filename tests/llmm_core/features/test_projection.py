import numpy as np
import pytest
from sklearn.decomposition import PCA

from llmm_core.features.descriptors import DenseSift, Patches
from llmm_core.features.detectors import DensePoints
from llmm_core.features.extraction import describe
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import Picture
from llmm_core.features.projection import Pca, Projection


@pytest.fixture
def picture(draw_shape):
    return Picture(draw_shape("crosses", np.random.default_rng(0), side=120))


def projected(picture, feature, positions="none", mirror=False):
    described = describe(picture, feature)
    order = feature.descriptor.mirror_order(feature.side) if mirror else None
    pca = Pca.fit(described.values, feature.descriptor.unit, order).truncated(feature.dimensions)
    projection = Projection(feature, pca, positions)
    return described, projection, projection.bags(projection.apply(*described))[0]


def test_pca_agrees_with_scikit_learn(picture):
    feature = FeatureType(points=(DensePoints(spacing=4),), sizes=(5,), dimensions=6)
    described, projection, vectors = projected(picture, feature)
    peer = PCA(6, svd_solver="full")
    expected = peer.fit_transform(described.values / 255)
    signs = np.sign((peer.components_ * projection.pca.components).sum(1))
    np.testing.assert_allclose(vectors, expected * signs, atol=1e-3)


@pytest.mark.parametrize(("whiten", "tolerance"), [(False, 1e-5), (True, 5e-3)])
def test_all_components_give_the_patches_back(picture, whiten, tolerance):
    feature = FeatureType(points=(DensePoints(),), sizes=(5,), dimensions=25, whiten=whiten)
    described, projection, vectors = projected(picture, feature, "place")
    assert np.abs(projection.back_project(vectors) - described.values / 255).mean() < tolerance


def test_whitening_gives_unit_spread(picture):
    feature = FeatureType(
        points=(DensePoints(),), descriptor=DenseSift(), dimensions=8, whiten=True
    )
    np.testing.assert_allclose(projected(picture, feature)[2].std(0), 1, atol=0.06)


@pytest.mark.parametrize("descriptor", [Patches(colour=True), DenseSift()])
def test_mirroring_a_patch_only_changes_signs(picture, descriptor):
    feature = FeatureType(
        points=(DensePoints(),), sizes=(7, 15), descriptor=descriptor, dimensions=20
    )
    described, projection, vectors = projected(picture, feature, "place-and-size", mirror=True)
    places = described.places.copy()
    places[:, 0] = picture.width - 1 - places[:, 0]
    values = described.values[:, descriptor.mirror_order(feature.side)]
    mirrored = projection.apply(values, places, picture.width, picture.height)
    np.testing.assert_allclose(mirrored, vectors * projection.mirror, atol=1e-3)


def test_positions_do_not_give_away_the_size_of_the_image():
    projection = Projection(FeatureType(dimensions=None), None, "place")
    for width, height in ((100, 40), (1000, 900)):
        places = np.float32([[width / 4 - 0.5, height - 0.5, 11, 0]])
        vectors = projection.apply(np.zeros((1, 121), np.uint8), places, width, height)
        np.testing.assert_allclose(vectors[:, -2:], [[-0.25, 0.5]])
