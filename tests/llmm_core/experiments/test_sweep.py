import csv
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import log_loss

from llmm_core import Cache, InputError, open_data, train
from llmm_core.classifier import training
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.verdict import probabilities
from llmm_core.experiments.bench import Tried
from llmm_core.experiments.rows import Row, ranked
from llmm_core.experiments.sweep import parse_variations, sweep
from llmm_core.progress import finish
from llmm_core.training.generative import FitGmd

VARY = {"densities": [1, 2], "steps": [1, 3]}


def test_values_are_split_outside_brackets():
    assert parse_variations(["a=1, 2.5,none", "sizes=[7],[7,11]", "a=true"]) == {
        "a": [1, 2.5, "none", True],
        "sizes": [[7], [7, 11]],
    }
    with pytest.raises(InputError, match="key=a,b,c"):
        parse_variations(["densities"])


def test_a_row_equals_training_alone(shapes, quick):
    data = open_data(shapes)
    row = finish(sweep(data, quick, VARY)).rows[2]
    alone = train(data, quick, {"densities": 2, "steps": 1}).evaluate(data)
    assert row.changes == {"densities": 2, "steps": 1} and row.run.settings.training.steps == 1
    assert row.metrics["test_error_high"] == round(alone.measures.error_interval[1], 6)
    expected = log_loss(alone.truth[:, 0], probabilities(alone.scores, "classes"))
    assert row.metrics["test_log_loss"] == pytest.approx(expected, abs=1e-4)


def test_stages_are_shared(shapes, quick, tmp_path, described, monkeypatch):
    prepared, prepare = [], training.prepare
    monkeypatch.setattr(training, "prepare", lambda *a, **k: prepared.append(1) or prepare(*a, **k))
    vary = {"steps": [1, 2, 3], "features.dimensions": [6, 8]}
    result = finish(sweep(open_data(shapes), quick, vary, cache=Cache(tmp_path)))
    assert (len(result.rows), len(prepared), len(described)) == (6, 2, 60 * len(quick.features))


def test_rows_share_their_gaussians_and_end_as_they_would_alone(shapes, quick, monkeypatch):
    data, base = open_data(shapes), changed(quick, {"patches_per_density": 50, "folds": 2})
    grown, grow, seen = [], FitGmd._grow, []
    monkeypatch.setattr(FitGmd, "_grow", lambda *given: grown.append(1) or grow(*given))
    finish(sweep(data, base, VARY | {"seed": [0, 1]}), seen.append)
    assert len(grown) == 2 * 2 * 3  # densities, seeds and learners
    for tried in (each for each in seen if isinstance(each, Tried)):
        alone, swept = train(data, tried.row.settings), tried.fit.predictor
        assert np.array_equal(swept.model.parameters(), alone.model.parameters())
        assert np.array_equal(swept.held_out[0], alone.held_out[0])


def test_test_figures_do_not_rank(quick):
    def row(validation, test):
        figures = {"validation_balanced_error": validation, "test_balanced_error": test}
        figures["validation_log_loss"] = 1
        return Row({}, quick, "", figures)

    assert ranked([row(0.2, 0.0), row(0.1, 0.9)])[0] == row(0.1, 0.9)
    assert ranked([Row({}, quick, "", {"test_balanced_error": 0.0, "test_log_loss": 0.0})]) == []


def test_a_stopped_sweep_resumes_to_the_same_table(shapes, quick, tmp_path):
    data, whole, part = open_data(shapes), tmp_path / "whole.csv", tmp_path / "part.csv"
    finish(sweep(data, quick, VARY, table=whole))
    work = sweep(data, quick, VARY, table=part)
    next(p for p in work if isinstance(p, Tried) and p.done == 3)
    work.close()
    assert len(part.read_text().splitlines()) == 4
    seen = []
    finish(sweep(data, quick, VARY, table=part, resume=True), seen.append)
    assert [p.fit is not None for p in seen if isinstance(p, Tried)] == [False] * 3 + [True]
    assert part.read_bytes() == whole.read_bytes()
    fewer = replace(data, train=data.train.subset(range(1, 45)))
    for other in ((fewer, quick), (data, quick.model_copy(update={"seed": 1}))):
        with pytest.raises(InputError, match="other data or other settings"):
            finish(sweep(*other, VARY, table=part, resume=True))
    assert part.read_bytes() == whole.read_bytes()


def test_an_edited_table_loses_nothing_and_misleads_nobody(shapes, quick, tmp_path):
    data, table = open_data(shapes), tmp_path / "t.csv"

    def resumed(contents):
        table.write_bytes(contents)
        finish(sweep(data, quick, {"steps": [1]}, table=table, resume=True))
        return table.read_bytes()

    whole = resumed(b"")
    assert resumed(b"\xef\xbb\xbf" + whole.replace(b"\r\n", b"\n \n")) == whole
    assert resumed(whole.replace(b",9,", b",,")) == whole
    for edited in (whole.replace(b"\r\n", b",my note\r\n"), whole.replace(b",", b";")):
        with pytest.raises(InputError, match="cannot be resumed"):
            resumed(edited)
        assert table.read_bytes() == edited


def test_an_impossible_row_fails_alone(shapes, quick, tmp_path, drawn):
    data = open_data(shapes)
    finish(sweep(data, quick, {"densities": [1, 4096]}, table=tmp_path / "t.csv"))
    good, bad = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (good["status"], good["rank"], bad["rank"]) == ("ok", "1", "")
    assert bad["status"].startswith("failed: model.densities")
    with pytest.raises(InputError, match="densities"):
        next(sweep(data, quick, {"densities": [1, 0]}))
    one = data.train.subset(np.arange(5))
    with pytest.raises(InputError, match="only the class"):
        finish(sweep(one, quick, VARY))
