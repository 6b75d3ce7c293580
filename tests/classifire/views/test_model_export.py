"""File > Export > Model as ONNX."""

import json

import onnx
import pytest

from llmm_core import changed, preset


def test_a_deep_model_is_written(user, shapes, random_weights, tmp_path, monkeypatch):
    pytest.importorskip("onnxruntime")
    random_weights(tmp_path / "weights")
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path / "weights"))
    small = {"image.size": 56, "dimensions": 12, "steps": 2, "folds": 1}
    user.open(shapes / "test", changed(preset("deep"), small))
    user.do("Train")
    user.do("Model as ONNX", path := tmp_path / "m.onnx")
    metadata = {each.key: each.value for each in onnx.load(path).metadata_props}
    assert json.loads(metadata["classes"]) == ["crosses", "rings", "stripes"]
    assert user.notice == f"Wrote {path}."


def test_another_model_is_refused_with_the_reason(user, shapes, baseline, tmp_path):
    user.open(shapes / "test", baseline)
    user.do("Train")
    user.do("Model as ONNX", path := tmp_path / "m.onnx")
    assert "preset 'deep'" in user.notice and not path.exists()
