import warnings

import numpy as np
import pytest

from llmm_core import open_data, train
from llmm_core.features.backbones import weights


@pytest.mark.parametrize(
    ("hard", "installed", "changes", "told"),
    [
        (True, True, {}, 1),
        (False, True, {}, 0),
        (True, False, {}, 0),
        (True, True, {"steps": 2}, 0),
    ],
)
def test_a_script_hears_of_deep_where_it_would_help(
    shapes, monkeypatch, hard, installed, changes, told
):
    monkeypatch.setattr(weights, "is_installed", lambda: installed)
    data = open_data(shapes).train.subset(range(15, 45))
    labels = [sample.label for sample in data.samples]
    labels = np.random.default_rng(0).permutation(labels) if hard else labels
    with warnings.catch_warnings(record=True, action="always") as caught:
        train(data.files, changes=changes, labels=labels)
    assert sum("'deep'" in str(each.message) for each in caught) == told
