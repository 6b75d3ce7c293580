"""What a detector has through the contract of a task alone."""

import numpy as np
import pytest

from llmm_core import Cache, Step, changed, cross_validate, find, finish, open_data, sweep, tune
from llmm_core.detection.crops import window_crops
from llmm_core.experiments.fitting import fit
from llmm_core.experiments.report import write_report
from llmm_core.inspection.bank import gather_banks
from llmm_core.inspection.densities import describe_densities
from llmm_core.training.step import Steering


@pytest.fixture(scope="module")
def data(scenes):
    return open_data(scenes / "train.csv", find_test=True)


@pytest.fixture(scope="module")
def brief(quick_detector):
    return changed(quick_detector, {"rounds": 0})


def test_cross_validation_searches_every_image_once(data, brief):
    result = finish(cross_validate(data, brief, 2))
    assert sorted(result.pooled.data.files) == sorted(data.train.files)
    assert result.pooled.measures().objects == 24 and result.pooled.mean_average_precision > 0.7


def test_a_sweep_ranks_by_average_precision_and_resumes(data, brief, tmp_path):
    vary, table = {"steps": [0, 4]}, tmp_path / "t.csv"
    assert finish(sweep(data, brief, vary, table=table)).best.changes == {"steps": 4}
    written = table.read_text()
    again = finish(sweep(data, brief, vary, table=table, resume=True))
    assert again.best.run is None and table.read_text() == written
    assert again.best.metrics["test_mean_average_precision"] > 0.7


def test_tuning_gives_a_detector(data, brief, scenes):
    result = finish(tune(data, brief, 0))
    assert "mean average precision" in result.best.rank.text
    assert find(result.fit.predictor, scenes / "test-0.png").boxes


def test_a_report_shows_the_missed_objects(data, detector, tmp_path):
    strict = detector.with_settings(changed(detector.settings, {"detection.threshold": 500}))
    evaluation = strict.evaluate(data)
    finish(write_report(tmp_path / "r.html", {"test": evaluation}, strict))
    page = (tmp_path / "r.html").read_text("utf-8")
    assert evaluation.headline in page and "Precision and recall" in page
    assert page.count("2 objects missed, 0 wrong boxes") == 5 and page.count("<img") == 15


def test_any_step_can_be_replayed_or_kept(data, quick_detector, scenes):
    steering, steps = Steering(), []

    def watch(progress):
        if isinstance(progress, Step):
            steps.append(progress)
            if progress.number == 2:
                steering.stop.set()

    stopped = finish(fit(data, quick_detector, steering=steering), watch)
    assert [step.number for step in steps] == [0, 1, 2, 3]
    replayed = steps[2].predictor()
    assert replayed.windows.model is stopped.predictor.windows.model
    assert {box.label for box in find(replayed, scenes / "test-0.png").boxes} == {"cross", "ring"}


def test_densities_are_described_by_crops_of_the_objects(data, detector, brief):
    scanned = finish(fit(data, brief)).data.train
    crops = finish(window_crops(detector, scanned, Cache()))
    said = [detector.windows.predict(source).label for source in crops.sources]
    assert (
        np.mean([label == crop.label for label, crop in zip(said, crops.samples, strict=True)])
        > 0.9
    )
    assert set(said) == set(detector.classes)
    bank = finish(gather_banks(detector.windows.pipeline, crops, Cache()))[0]
    assert finish(describe_densities(bank, detector.windows, "ring", 0)).profiles
