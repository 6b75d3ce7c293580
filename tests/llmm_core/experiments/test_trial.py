import json
import shutil
from dataclasses import replace

import numpy as np

from llmm_core import open_data
from llmm_core.classifier.training import fit
from llmm_core.experiments.runs import Run
from llmm_core.experiments.trial import train_and_test
from llmm_core.progress import finish


def test_shuffled_test_labels_change_nothing_in_the_model(shapes, quick, tmp_path):
    from llmm_core.classifier.overrides import changed

    data = open_data(shapes)
    order = np.random.default_rng(0).permutation(len(data.test))
    labels = [data.test.samples[at].labels for at in order]
    samples = tuple(replace(s, labels=x) for s, x in zip(data.test.samples, labels, strict=True))
    choosy = changed(quick, {"patience": 2, "choose_densities": [1, 2]})
    files, errors = [], []
    for test in (data.test, replace(data.test, samples=samples), None):
        # `fit` watches the test images at every step.
        outcome = finish(fit(replace(data, test=test), choosy))[1]
        outcome.classifier.save(tmp_path / "m")
        files.append((tmp_path / "m").read_bytes())
        errors.append(outcome.step.errors.get("test"))
    finish(train_and_test(data, choosy)).classifier.save(tmp_path / "m")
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
    measures = finish(train_and_test(data, quick)).evaluations["test"].measures
    assert all(entry.recall >= 0.8 for entry in measures.per_class)
    assert measures.headline.startswith("Balanced error")


def test_two_images_a_class_train_and_prove_little(drawn, quick):
    from llmm_core import preset

    data = drawn({"a": ("rings", 2), "b": ("stripes", 2)})
    for settings, hold_out in ((preset(), False), (quick, True)):
        trial = finish(train_and_test(data, settings, hold_out=hold_out))
        assert trial.evaluations
        for evaluation in trial.evaluations.values():
            assert "prove little" in evaluation.measures.caveats[0]


def test_a_test_image_that_was_trained_on_is_named(shapes, quick, tmp_path):
    assert finish(train_and_test(open_data(shapes), quick)).warnings == ()
    shutil.copytree(shapes, tmp_path / "d")
    shutil.copy(shapes / "train/rings/3.png", tmp_path / "d/test/rings/leak.png")
    (warning,) = finish(train_and_test(open_data(tmp_path / "d"), quick)).warnings
    assert "1 of the 16 test images" in warning and "leak.png" in warning and "3.png" in warning


def test_a_run_survives_json_and_repeats(shapes, quick):
    trial = finish(train_and_test(open_data(shapes), quick))
    run = Run.of(trial.classifier.settings, trial.evaluations, 1.5)
    restored = Run.from_json(json.loads(json.dumps(run.as_json(), allow_nan=False)))
    assert restored == run and restored.versions["numpy"] == np.__version__
    again = finish(train_and_test(open_data(shapes), restored.settings))
    assert Run.of(run.settings, again.evaluations).figures == run.figures
