import pytest

from llmm_core import Settings, train
from llmm_core.classifier.overrides import changed


@pytest.fixture(scope="session")
def classifier(shapes, quick):
    return train(shapes, quick)


@pytest.fixture(scope="session")
def small_baseline():
    """The thesis's baseline, cut down for `shapes`."""
    changes = {"image.size": 64, "count": 60, "sizes": 7, "dimensions": 10, "densities": 2}
    return changed(Settings(), changes | {"steps": 60, "largest_step": 0.1, "folds": 1})
