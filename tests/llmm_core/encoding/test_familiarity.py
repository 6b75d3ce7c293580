import numpy as np
import pytest
from scipy.spatial.distance import cdist

from llmm_core import load, train
from llmm_core.encoding.outliers import ProfileLimit
from llmm_core.encoding.profiles import PatchLikelihood
from llmm_core.progress import finish


def test_a_profile_divides_the_distance_to_the_best_density():
    random = np.random.default_rng(0)
    vectors = (random.normal(size=(900, 3)) + 6 * random.integers(2, size=(900, 3))).astype("f4")
    likelihood = finish(PatchLikelihood.fit(vectors[:800].copy(), 32, random))
    gaussians, new = likelihood.words.gaussians, vectors[800:]
    distances = cdist(new, gaussians.means, "seuclidean", V=gaussians.variances[0])
    profile = np.exp(likelihood.profile(new)) - 0.02
    assert np.square(profile[:3]).sum() == pytest.approx(np.square(distances.min(1)).mean(), 1e-4)
    assert profile[3] == pytest.approx(np.sort(distances.min(1))[25], 1e-4)


@pytest.mark.parametrize("directions", [False, True])
def test_the_limit_keeps_its_false_alarms_and_grows_with_new_images(directions):
    random = np.random.default_rng(1)
    known, alike, other = (random.normal(at, 1, (400, 10)).astype("f4") for at in (0, 0, 3))
    limit = ProfileLimit.fit(0, known, np.arange(400) % 5, directions, 1)

    def unfamiliar(limit, profiles, odd=False):
        return np.mean([limit.novelty(each, odd) > 1 for each in profiles])

    assert 0.01 < unfamiliar(limit, alike) < 0.08 < unfamiliar(limit, alike, odd=True) < 0.5
    assert unfamiliar(limit, other) > 0.99
    assert unfamiliar(limit.extended(other[:200]), other[200:]) < 0.08


def test_a_saved_model_finds_the_same_images_unfamiliar(shapes, quick, tmp_path):
    model = train(shapes, quick)
    model.save(tmp_path / "model")
    noise = np.random.default_rng(2).integers(256, size=(64, 64, 3), dtype=np.uint8)
    assert model.familiarity.profile_limits and model.predict(noise).status == "unfamiliar"
    for image in (noise, noise[..., 0], shapes / "test" / "rings" / "1.png"):
        assert load(tmp_path / "model").predict(image).novelty == model.predict(image).novelty
