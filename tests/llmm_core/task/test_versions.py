import pytest

from llmm_core import InputError, load, train
from llmm_core.features.descriptors import DenseSift
from llmm_core.registry import preset, presets
from llmm_core.task.storage import algorithm_versions


def test_released_algorithms_keep_their_versions():
    """Saved models need them. One that gives other values must come as a new kind beside it."""
    versions = {n: v for name in presets() for n, v in algorithm_versions(preset(name)).items()}
    raised = {name: version for name, version in versions.items() if version != 1}
    assert raised == {"descriptor dense-sift": 4, "descriptor colour-moments": 4}


def test_a_model_is_never_run_on_other_descriptors(shapes, quick, tmp_path, monkeypatch):
    classifier = train(shapes, quick)
    with monkeypatch.context() as later:
        later.setattr(DenseSift, "version", 5)
        classifier.save(tmp_path / "m")
    with pytest.raises(InputError, match="version 5 of 'descriptor dense-sift'"):
        load(tmp_path / "m")
