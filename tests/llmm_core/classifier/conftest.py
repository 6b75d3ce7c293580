import numpy as np
import pytest

from llmm_core import Settings, labelled_images, open_data, train
from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Splits


@pytest.fixture(scope="session")
def classifier(shapes, quick):
    return train(shapes, quick)


@pytest.fixture(scope="session")
def many_shapes(shapes, draw_shape):
    """`shapes` with 180 test images, among which a few errors more or less decide nothing."""
    random, train = np.random.default_rng(5), open_data(shapes).train
    kinds = train.classes * 60
    return Splits(train, test=labelled_images([draw_shape(k, random) for k in kinds], kinds))


@pytest.fixture(scope="session")
def small_baseline():
    """The thesis's baseline, cut down for `shapes`."""
    changes = {"image.size": 64, "count": 60, "sizes": 7, "dimensions": 10, "densities": 2}
    return changed(Settings(), changes | {"steps": 60, "largest_step": 0.1, "folds": 1})
