"""Two runs or two moments side by side, and sweeps that are set up without typing a key."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.stats import binomtest

from classifire.workspace.comparing.changed_patches import MOST_MARKS
from classifire.workspace.project.form import Control
from llmm_core import open_data
from llmm_core.classifier.overrides import changed
from llmm_core.registry import preset


def compare_view(user):
    user.do("Runs")
    runs = user.window.view("Runs")
    user.click(runs.kinds.buttons["compare"])
    user.wait()
    return runs.compare


def train_twice(user, data, settings, changes):
    user.open(data, changed(settings, changes))
    user.do("Train")
    user.workspace.update(settings=settings)
    user.do("Train")
    return user.workspace.project.results


def wrong_files(predictor, data):
    return {s.source for s in data.samples if predictor.predict(s.source).labels != s.labels}


def panels(view):
    return [side.pane.canvas.panel for side in view.sides]


def test_two_runs_show_what_was_fixed_and_broken(user, shapes, baseline):
    results = train_twice(user, shapes, baseline, {"dimensions": 1, "steps": 1})
    view, test = compare_view(user), open_data(shapes).test
    before, after = (wrong_files(each.predictor, test) for each in results)
    fixed, broken = before - after, after - before
    assert fixed and {pair.sample.source for pair in view.listed} == fixed
    assert f"Run 2 fixes {len(fixed)} and breaks {len(broken)} of 15 test" in view.headline.text()
    expected = binomtest(len(fixed), len(fixed | broken)).pvalue
    assert view.comparer.score.comparison.p_value == pytest.approx(expected)
    assert "Steps is 25 instead of 1." in view.differences.text()
    assert [side.verdict.text().endswith("(wrong)") for side in view.sides] == [True, False]

    user.click(view.piles.buttons["all"])
    QTest.keyClick(view.strip, Qt.Key.Key_Right)
    user.wait()
    sample = view.listed[1].sample
    old, new = (each.predictor.explain(sample.source).evidence(sample.label)[0] for each in results)
    flipped, changes = (old > 0) != (new > 0), view.comparer.side_by_side.changes
    assert f"{flipped.sum()} of {len(new)} patches changed sides" in view.caption.text()
    assert len(changes.boxes) == min(MOST_MARKS, flipped.sum()) > 0
    centres = (panels(view)[1].places[:, :2] + 0.5) / 64
    assert all(flipped[np.abs(centres - box[:2]).sum(1).argmin()] for box in changes.boxes)

    user.choose(view.sides[0].runs, 2)
    assert (
        "same model twice" in view.differences.text() and "none was fixed" in view.headline.text()
    )
    user.workspace.remove_results(results[1:])
    user.wait()
    assert [side.title.text() for side in view.sides] == ["Run 1, Gaussian start", "Run 1"]


def test_two_moments_of_one_run(user, shapes, baseline):
    user.open(shapes, baseline)
    user.do("Train")
    view, result = compare_view(user), user.workspace.result
    pairs, test = view.comparer.score.comparison.pairs, open_data(shapes).test
    assert {p.sample.source for p in pairs if p.mistakes[0]} == wrong_files(result.baseline, test)
    user.click(view.modes.buttons["alignment"])
    old, new = (panel.judgement.densities for panel in panels(view))
    assert f"{(old != new).sum()} of {len(new)} patches went to another" in view.caption.text()

    file = view.comparer.pair.sample.source
    QTest.keyClick(view.sides[0].moments, Qt.Key.Key_Home)
    user.wait()
    step = user.training.history.steps()[0]
    assert view.sides[0].title.text() == f"Run 1, step {step.number}"
    assert view.comparer.pair.sample.source == file
    pairs = view.comparer.score.comparison.pairs
    assert {p.sample.source for p in pairs if p.mistakes[0]} == wrong_files(step.predictor(), test)


def test_without_test_images_the_fold_models_are_shown(user, photos, baseline, tmp_path):
    results = train_twice(user, photos, baseline, {"count": 20})
    view = compare_view(user)
    assert "validation images" in view.headline.text() and "fold models" in view.notes.text()
    assert "squares changed sides" in view.caption.text()
    for result, panel in zip(results, panels(view), strict=True):
        evaluation = result.evaluations["validation"]
        row = evaluation.data.sources.index(view.comparer.pair.sample.source)
        assert panel.judgement.explanation.scores == pytest.approx(evaluation.scores[row], abs=1e-2)

    user.do("Save project", tmp_path / "work.classifire")
    user.drop(tmp_path / "work.classifire")
    assert "Fold models are not saved" in compare_view(user).notes.text()
    QTest.keyClick(view.sides[0].moments, Qt.Key.Key_Home)
    user.wait()
    assert "Move some images to Test" in view.headline.text() and len(view.listed) == 45
    assert all(panel.judgement for panel in panels(view))


def test_the_list_chooses_the_runs_and_label_edits_are_named(user, shapes, toy_task):
    user.open(shapes, preset("colours"))
    user.do("Train")
    file = user.workspace.catalogue.first_file
    user.workspace.edit_data("label", lambda data: data.labelled({file}, "rings"))
    user.do("Train")
    user.do("Train")
    user.do("Runs")
    runs = user.window.view("Runs")
    runs.table.selectAll()
    view = compare_view(user)
    assert [side.title.text() for side in view.sides] == ["Run 1", "Run 3"]
    assert "1 image was labelled differently." in view.differences.text()
    assert all(panel.prediction.labels for panel in panels(view))


def test_detectors_are_compared_by_their_boxes(user, scenes, quick_detector, detector, tmp_path):
    detector.save(tmp_path / "finder.llmm")
    user.drop(tmp_path / "finder.llmm")
    user.do("Measure on a table", scenes / "test.csv")
    view = compare_view(user)
    assert "Of 5 test images, none was fixed" in view.headline.text()
    assert all(panel.prediction.layers for panel in panels(view))


def test_a_sweep_is_set_up_with_the_settings_own_controls(user, shapes, baseline):
    user.open(shapes, changed(baseline, {"steps": 2}))
    user.window.form.fields["features.0.points.0.count"].actions()[0].trigger()
    user.wait()
    sweep, plan = user.window.view("Runs").sweep, user.session.sweeps.plan
    assert sweep.isVisible() and plan.values == {"features.0.points.0.count": [30, 60, 120]}
    fields = sweep.editor.fields["features.0.points.0.count"]
    QTest.keyClick(fields[0].slider, Qt.Key.Key_Home)
    fields[2].text.selectAll()
    QTest.keyClicks(fields[2].text, "-4\r")
    assert sweep.editor.problem.isVisible() and fields[2].text.text() == "120"
    plan.remove_value("features.0.points.0.count", 2)
    sweep.editor.menu.aboutToShow.emit()
    user.pick(sweep.editor.menu, "Training", "Balance")
    assert sweep.start.text() == "Sweep: 4 trainings"
    user.click(sweep.start)
    tried = {
        (row.settings.features[0].points[0].count, row.settings.training.balance)
        for row in user.workspace.project.sweep
    }
    assert tried == {(10, True), (10, False), (60, True), (60, False)}
    assert "Balance: o" in sweep.table.model().index(0, 0).data()


@pytest.mark.parametrize("name", ["accurate", "detector"])
def test_every_setting_can_be_varied(user, name):
    user.workspace.update(settings=preset(name))
    plan = user.session.sweeps.plan
    for key in plan.settings:
        plan.vary(key)
        plan.add_value(key)
        own = {changed(preset(name), {key: value}) for value in plan.values[key]}
        assert len(own) > 1 or plan.settings[key].control not in (Control.SLIDER, Control.SWITCH)
        plan.remove(key)
