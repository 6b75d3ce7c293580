from dataclasses import replace

import numpy as np
import pytest

from llmm_core import Cache, finish, open_data
from llmm_core.data.audit import duplicates
from llmm_core.data.audit.scan import scan
from llmm_core.encoding import pipeline
from llmm_core.encoding.store import FeatureStore
from llmm_core.experiments.fitting import fit


def test_a_label_edit_recomputes_no_feature_pca_or_search(shapes, quick):
    store = FeatureStore(Cache(gigabytes=0))
    data = finish(fit(open_data(shapes), quick, store=store)).data
    first, *others = data.train.samples
    samples = (replace(first, labels=("stripes",)), *others)
    edited = replace(data, train=replace(data.train, samples=samples))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(duplicates, "find_copies", None)
        patch.setattr(pipeline, "fit_pipeline", None)
        patch.setattr(pipeline.Pipeline, "encode", None)
        again = finish(fit(edited, quick, store=store))
    anew = finish(fit(edited, quick))
    assert np.array_equal(again.predictor.model.parameters(), anew.predictor.model.parameters())
    assert np.array_equal(again.evaluations["test"].scores, anew.evaluations["test"].scores)


def test_other_training_images_get_a_pca_of_their_own(shapes, quick):
    store = FeatureStore()
    data = finish(fit(open_data(shapes), quick, store=store)).data
    fewer = replace(data, train=data.train.subset(range(5, 45)))
    again, anew = (finish(fit(fewer, quick, store=own)).predictor for own in (store, None))
    assert np.array_equal(again.model.parameters(), anew.model.parameters())


def test_a_later_run_finds_the_search_in_the_cache(shapes, tmp_path, monkeypatch):
    data = finish(scan(open_data(shapes).train, Cache(tmp_path)))
    twice = data.joined(data.subset([4]))
    FeatureStore(Cache(tmp_path)).copies(twice)
    monkeypatch.setattr(duplicates, "find_copies", None)
    assert FeatureStore(Cache(tmp_path)).copies(twice).groups == [[4, 45]]
