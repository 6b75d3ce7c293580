"""Training further from a saved model."""

from dataclasses import replace

import numpy as np
import pytest

from llmm_core import changed, finish, labelled_images, open_data, train
from llmm_core.data.dataset import Splits
from llmm_core.experiments.fitting import fit

KINDS = ("crosses", "rings", "stripes")


@pytest.fixture(scope="module")
def noisy(draw_shape):
    """Makes so many images a class, which are hard enough for a few to teach little."""
    random = np.random.default_rng(3)

    def make(count):
        pictures = (
            draw_shape(k, random) + random.normal(0, 60, (64, 64, 3)) for k in KINDS * count
        )
        return labelled_images([each.clip(0, 255).astype("u1") for each in pictures], KINDS * count)

    return make


@pytest.fixture(scope="module")
def old(noisy):
    return noisy(60)


@pytest.fixture(scope="module")
def start(old, quick):
    return train(old, quick)


@pytest.mark.parametrize("keys", [True, False], ids=["format 2", "format 1"])
def test_a_few_new_images_keep_what_the_model_knew(noisy, old, start, quick, keys):
    few, test = noisy(3), noisy(80)
    further = train(few, start=start if keys else replace(start, learned=frozenset()))
    before, after, alone = (each.evaluate(test) for each in (start, further, train(few, quick)))
    assert alone.measures.error_rate > before.measures.error_rate + 0.1
    assert after.measures.error_rate < before.measures.error_rate + 0.03
    assert after.log_loss < before.log_loss + 0.05
    assert all(verdict.learned for verdict in further.predict_files(old.joined(few).sources))


def test_many_new_images_teach_a_model_that_knew_few(noisy, old, quick):
    start, test = train(noisy(3), quick), noisy(80)
    before, after = (each.evaluate(test).measures for each in (start, train(old, start=start)))
    assert after.error_rate < before.error_rate - 0.1


def test_no_figure_is_of_images_that_the_start_learned_from(noisy, old, start):
    new = noisy(5)
    data = Splits(
        new.joined(old.subset(range(15))), test=noisy(4).joined(old.subset(range(20, 26)))
    )
    fitted = finish(fit(data, changed(start.settings, {"folds": 5}), start=start))
    assert set(fitted.evaluations["validation"].data.sources) == set(new.sources)
    tested = fitted.evaluations["test"]
    assert (len(tested.data), len(tested.as_given.data)) == (12, 18)


def test_three_scenes_a_class_do_not_spoil_a_model(public_data):
    scenes = open_data(public_data / "scenes15").train
    old, few, test = (
        scenes.subset(100 * at + row for at in range(15) for row in range(*span))
        for span in ((0, 20), (20, 23), (23, 43))
    )
    start = train(old)
    before, after = (each.evaluate(test).measures for each in (start, train(few, start=start)))
    assert after.error_rate < before.error_rate + 0.02
