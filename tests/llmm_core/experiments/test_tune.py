from dataclasses import replace
from pathlib import Path

import pytest

from llmm_core import InputError, open_data, train
from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Sample
from llmm_core.experiments import titles, tune
from llmm_core.progress import finish


def test_tuning_mends_poor_settings_without_the_test_images(shapes, quick):
    data = open_data(shapes)
    unusable = replace(data.test, samples=(Sample(Path("missing.png"), ("unknown",)),))
    poor = changed(quick, {"image.size": 28, "steps": 2})
    result = finish(tune.tune(replace(data, test=unusable), poor, 600))
    assert result.rows[0].settings == poor and result.best.rank < result.rows[0].rank
    assert not any(name.startswith("test") for row in result.rows for name in row.metrics)
    image = data.test.files[0]
    again = train(data, result.best.settings)
    assert again.predict(image).scores == result.fit.predictor.predict(image).scores


def test_an_attempt_is_given_up_when_the_time_is_over(shapes, quick, monkeypatch):
    class Clock:
        now = 0

        def monotonic(self):
            return self.now

    def watch(progress):
        if progress.stage.startswith("Try 3"):
            late.append(progress)
            clock.now = 11

    clock, late = Clock(), []
    monkeypatch.setattr(tune, "time", clock)
    monkeypatch.setattr(titles, "time", clock)
    assert len(finish(tune.tune(open_data(shapes), quick, 10), watch).rows) == 2
    assert len(late) == 1


def test_tuning_needs_validation_images(shapes, quick):
    with pytest.raises(InputError, match=r"validation\.folds"):
        finish(tune.tune(open_data(shapes), changed(quick, {"folds": 0}), 1))
