"""The student: change a setting, see what it does, and repeat it on the command line."""

import csv
import json
import shlex

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from classifire.__main__ import main
from classifire.views import commands
from llmm_core import load
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.presets import PRESETS
from llmm_core.features.descriptors import Patches
from llmm_core.registry import preset


@pytest.fixture
def student(user, photos, baseline):
    user.open(photos, baseline)
    return user


def slide(user, key, *ticks):
    slider = user.window.form.fields[key].slider
    slider.setSliderDown(True)
    for tick in ticks:
        slider.setValue(tick)
    slider.setSliderDown(False)
    user.wait()


def test_the_overlay_follows_the_sliders_and_a_drag_is_one_undo(student, baseline):
    slide(student, "features.0.sizes", 0, 40, 80)
    slide(student, "features.0.points.0.count", 10, 20)
    feature = student.workspace.settings.features[0]
    assert feature.sizes == (23,) and set(student.panel.places[:, 2]) == {23}
    assert len(student.panel.places) == feature.points[0].count == 28
    assert feature.dimensions == 12, "the PCA shrinks for 3×3 patches, but only while they last"
    student.do("Undo")
    student.do("Undo")
    assert student.workspace.settings == baseline and len(student.panel.places) == 60


def test_a_bad_value_is_explained_in_place_and_changes_nothing(student, baseline):
    student.type("model.densities", "many")
    assert student.window.form.problem.isVisible()
    assert "model.densities" in student.window.form.problem.text()
    assert student.workspace.settings == baseline
    assert student.window.form.fields["model.densities"].text.text() == "4"


@pytest.mark.parametrize("name", PRESETS)
def test_every_setting_of_a_preset_has_a_control_that_gives_it_back(user, name):
    form, settings = user.window.form, preset(name)
    user.workspace.update(settings=settings)
    for title in list(form._folds):
        form.unfold(title)
    for key, field in form.fields.items():
        assert field.toolTip()
        # Naming one of these puts an end to choosing it.
        if hasattr(field, "text") and key not in ("model.densities", "training.regularisation"):
            field.text.setModified(True)
            field.text.editingFinished.emit()
    assert user.workspace.settings == settings and not form.problem.isVisible()


def test_a_patch_shows_its_pixels_its_reconstruction_and_its_like(student):
    student.click(student.canvas, student.patch_point(0))
    patch = student.window.patch
    x, y = student.panel.places[patch.report.row, :2].astype(int)
    pixels = np.pad(student.panel.picture.grey, 4)[y : y + 9, x : x + 9]
    assert np.array_equal(patch.stages.glyphs[1].values, pixels) and len(patch.stages.glyphs) == 2
    student.click(student.window.toolbar.extract)
    assert np.corrcoef(patch.stages.glyphs[2].values.ravel(), pixels.ravel())[0, 1] > 0.7
    assert (
        len({each.sample.source for each in patch.alike.training_patches} - {student.viewer.file})
        == 6
    )
    student.do("Train")
    QTest.keyClick(student.canvas, Qt.Key.Key_Right)
    student.wait()
    aligned = student.panel.judgement.densities[patch.report.row]
    assert patch.densities.bars[0].name == f"Density {aligned + 1}"


def test_only_what_changed_is_computed_again(student, monkeypatch):
    student.do("Train")
    first, prepared = student.workspace.result, student.training.extracted
    student.type("model.densities", "2")
    assert student.stage.verdict.outdated.isVisible()
    assert student.panel.judgement.classifier.model is first.predictor.model
    student.do("Train")
    assert student.training.extracted is prepared and not student.stage.verdict.outdated.isVisible()
    student.pick(student.window.form.new_feature, "SIFT at SIFT points")
    student.choose(student.window.form.fields["model.positions"].choice, "place")
    student.viewer.show(None)
    student.wait()
    monkeypatch.setattr(Patches, "describe", lambda *_: pytest.fail("the pixels were cut again"))
    student.do("Train")
    assert [p.dimensions for p in student.training.extracted.projections] == [14, 42]


@pytest.mark.parametrize("change", ["none", "label", "seed", "validation"])
def test_the_copied_command_gives_the_same_model(student, tmp_path, monkeypatch, capsys, change):
    files = student.workspace.catalogue.splits.train.files
    if change == "label":
        student.workspace.edit_data("", lambda data: data.labelled(files[:3], "=a b"))
    elif change == "validation":
        student.workspace.edit_data("", lambda data: data.moved(files[::4], "validation"))
    elif change == "seed":
        student.workspace.set("seed", 3)
    student.do("Train")
    student.do("Copy as command")
    monkeypatch.chdir(tmp_path)
    words = shlex.split(QApplication.clipboard().text())
    assert "--hold-out" not in words
    assert main([*words[1:], "--json"]) == 0
    result, told = student.workspace.result, json.loads(capsys.readouterr().out)
    validation = result.evaluations["validation"]
    assert told["validation"]["error_rate"] == validation.measures.error_rate
    scores = [
        each.evaluate(validation.data).scores for each in (load("model.llmm"), result.predictor)
    ]
    assert np.allclose(*scores, atol=1e-4)


def test_runs_are_compared_restored_and_removed(student, baseline):
    student.do("Train")
    student.type("model.densities", "2")
    student.do("Train")
    student.do("Runs")
    runs = student.window.view("Runs")
    assert runs.table.model().index(0, 1).data() == "densities 2"
    assert [key.text for key in runs.legend.keys] == ["Run 1", "Run 2"]
    runs.table.selectRow(1)
    assert "Seed 0" in runs.details.text() and np.__version__ in runs.details.text()
    student.click(runs.restore)
    assert student.workspace.settings == baseline and student.workspace.result.number == 1
    runs.table.selectRow(0)
    student.click(runs.remove)
    assert len(student.workspace.project.results) == 1
    student.do("Undo")
    assert [result.number for result in student.workspace.project.results] == [1, 2]


def test_a_sweep_is_plotted_exported_and_used(student, tmp_path):
    student.do("Runs")
    runs = student.window.view("Runs")
    student.click(runs.kinds.buttons["sweep"])
    student.session.sweeps.plan.set_values("model.densities", [1, 2])
    student.click(runs.sweep.start)
    student.answer(tmp_path / "sweep.csv")
    student.window.commands.export_sweep()
    student.wait()
    with (tmp_path / "sweep.csv").open() as file:
        assert [row["model.densities"] for row in csv.DictReader(file)] == ["1", "2"]
    runs.sweep.table.selectRow(1)
    student.click(runs.sweep.use)
    assert student.workspace.settings.model.densities == 2
    student.session.sweeps.tune(0.01)
    student.wait()
    assert "best on the validation" in student.notice and student.workspace.result.evaluations


def test_deep_says_how_to_get_it_when_its_runtime_is_missing(student, baseline, monkeypatch):
    monkeypatch.setattr(commands.weights, "is_installed", lambda: False)
    student.choose(student.window.toolbar.preset, "deep")
    assert "pip install" in student.notice and student.workspace.settings == baseline
    assert student.window.toolbar.preset.currentText() == "custom"


@pytest.mark.parametrize("kind", ["gmd", "tied", "sum-rule", "words"])
def test_every_kind_of_model_can_be_inspected(user, photos, baseline, kind):
    user.open(
        photos, changed(baseline, {"model.kind": kind, "descriptor": "histogram", "dimensions": 4})
    )
    user.do("Train")
    user.click(user.canvas, user.patch_point(0))
    assert len(user.window.patch.classes.bars) == 2
    user.do("Densities")
    assert user.window.view("Densities").overview.profiles


def test_a_switch_that_training_may_set_is_a_choice_of_three(user):
    user.window.form.unfold("Feature type 2")
    choice = user.window.form.fields["features.1.descriptor.skip_grey"].choice
    for value, text in ((True, "Yes"), (False, "No"), (None, "Automatic")):
        user.choose(choice, value)
        assert user.workspace.settings.features[1].descriptor.skip_grey is value
        assert choice.currentText() == text
