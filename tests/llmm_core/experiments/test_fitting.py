import json
from dataclasses import replace

import numpy as np

from llmm_core import open_data
from llmm_core.experiments.fitting import fit
from llmm_core.experiments.runs import Run
from llmm_core.progress import finish
from llmm_core.training.step import Steering


def test_shuffled_test_labels_change_nothing_in_the_model(shapes, quick, tmp_path):
    from llmm_core.classifier.overrides import changed

    data = open_data(shapes)
    order = np.random.default_rng(0).permutation(len(data.test))
    labels = [data.test.samples[at].labels for at in order]
    samples = tuple(replace(s, labels=x) for s, x in zip(data.test.samples, labels, strict=True))
    choosy = changed(quick, {"patience": 2, "choose_densities": [1, 2]})
    files, errors = [], []
    for test in (data.test, replace(data.test, samples=samples), None):
        fitted = finish(fit(replace(data, test=test), choosy, steering=Steering(test_every=1)))
        fitted.predictor.save(tmp_path / "m")
        files.append((tmp_path / "m").read_bytes())
        errors.append(fitted.step.errors.get("test"))
    finish(fit(data, choosy)).predictor.save(tmp_path / "m")
    assert errors[1] > errors[0] + 0.2
    assert files[0] == files[1] == files[2] == (tmp_path / "m").read_bytes()


def test_five_bad_parts_among_95_good_are_found(drawn, quick):
    data = drawn(
        {
            "train/good": ("rings", 95),
            "train/bad": ("crosses", 5),
            "test/good": ("rings", 40),
            "test/bad": ("crosses", 10),
        }
    )
    measures = finish(fit(data, quick)).evaluations["test"].measures
    assert all(entry.recall >= 0.8 for entry in measures.per_class)
    assert measures.headline.startswith("Balanced error")


def test_two_images_a_class_train_and_prove_little(drawn, quick):
    from llmm_core import preset

    data = drawn({"a": ("rings", 2), "b": ("stripes", 2)})
    for settings, hold_out in ((preset(), False), (quick, True)):
        trial = finish(fit(data, settings, hold_out=hold_out))
        assert trial.evaluations
        for evaluation in trial.evaluations.values():
            assert "are uncertain" in evaluation.measures.caveats[0]


def test_a_run_survives_json_and_repeats(shapes, quick):
    trial = finish(fit(open_data(shapes), quick))
    run = Run.of(trial)
    restored = Run.from_json(json.loads(json.dumps(run.as_json(), allow_nan=False)))
    assert restored == run and restored.versions["numpy"] == np.__version__
    again = finish(fit(open_data(shapes), restored.settings))
    assert Run.of(again).metrics == run.metrics
