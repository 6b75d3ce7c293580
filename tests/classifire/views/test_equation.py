"""The figures on the screen add up, and they are those that decide."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from scipy.special import logsumexp, softmax

from classifire.views.mathematics.lighting import lit_patches
from classifire.views.mathematics.terms import EquationTerm, Operation
from classifire.views.viewer.overlays import Wash
from llmm_core.classifier.overrides import changed
from llmm_core.registry import preset
from llmm_core.wording import chance

SMALL = {"image.size": 64, "features.dimensions": 8, "steps": 4, "folds": 1}
UNTUNED = {"choose_densities": [], "choose_regularisation": []}
CHANGES = {
    "second order": {"order": "full"},
    "sum": {"criterion": "sum", "densities": 8},
    "soft maximum": {"silent": True, "power": 8, "gain": 10},
    **{kind: {"model.kind": kind} for kind in ("gmd", "tied", "sum-rule", "words")},
}


def number(text):
    return float(text.replace("−", "-").strip("×≤ "))


def figures(line):
    return np.array([number(cell.figure) for cell in line.cells])


def equation(user):
    user.do("Mathematics")
    return user.window.view("Mathematics").view("equation")


def check_sheet(view):
    """Work the sheet by hand, from its texts alone."""
    derivation, lines = view.followed.derivation, view.sheet.lines
    explanation, verdict = derivation.explanation, derivation.explanation.verdict

    def of(*stages):
        return [line for line in lines if line.spot.stage in stages]

    (pooled,), own, (score,) = of(Operation.POOLED), of(Operation.OWN), of(Operation.SCORE)
    pool = {"the maximum": max, "their sum": sum, "log Σ exp of these": logsumexp}[pooled.title]
    for side in (0, 1):
        cells = [line.cells[side] for line in of(Operation.DENSITY) if line.cells[side].figure]
        worked = pool([number(cell.figure) for cell in cells])
        assert worked == pytest.approx(
            figures(pooled)[side], abs=0.011 if pool is logsumexp else 1e-9
        )
        for cell in (cell for cell in cells if cell.working):
            assert sum(map(number, cell.working.split()[:2])) == pytest.approx(number(cell.figure))
    said = figures((of(Operation.VOTE) or [pooled])[0])
    factor = np.prod([figures(line) for line in of(Operation.EMPHASIS, Operation.WEIGHT)], 0)
    slack = 0.006 * factor.max() + 0.6 * 10.0 ** -len(own[0].last.split(".")[1])
    assert said * factor == pytest.approx(figures(own[0]), rel=2e-3, abs=slack)
    addends = of(Operation.OWN, Operation.OTHERS, Operation.BIAS)
    assert sum(map(figures, addends)) == pytest.approx(figures(score), abs=1e-9)
    for line in (pooled, *addends, score):
        assert number(line.last) == pytest.approx(np.subtract(*figures(line)), abs=1e-9)

    evidence, bias = explanation.evidence(derivation.label)
    row = explanation.rows(derivation.part)[derivation.patch]
    shares = sum(addend.scores for addend in derivation.own) @ (1, -1)
    assert shares == pytest.approx(evidence[row], rel=2e-3, abs=1e-4)
    assert derivation.scores @ (1, -1) == pytest.approx(evidence.sum() + bias, rel=1e-3, abs=1e-3)
    probability = softmax([*figures(score), *derivation.remaining])[0]
    assert probability == pytest.approx(verdict.probabilities[derivation.label], abs=0.005)
    assert lines[-1].cells[0].figure == chance(verdict.probabilities[derivation.label])


def check_all_parts(user):
    view = equation(user)
    for part in range(view.parts.count()):
        user.choose(view.parts, part)
        assert view.followed.derivation.part == part
        check_sheet(view)
        for spot in view.sheet.items():
            view.light(spot)
            assert view.meaning.text() and isinstance(view.canvas.overlays[0], Wash)
        view.light(None)
    user.click(user.window.view("Mathematics").topics.buttons["map"])
    assert len(user.window.view("Mathematics").view("map").mapped.map.dots) > 100


@pytest.mark.parametrize("name", CHANGES)
def test_it_is_true_for_every_kind_of_model(user, photos, baseline, name):
    user.open(photos, changed(baseline, {"steps": 4} | CHANGES[name]))
    user.do("Train")
    check_all_parts(user)


@pytest.mark.parametrize("name", ["accurate", "deep", "thesis-caltech", "thesis-pascal-baseline"])
def test_it_is_true_for_the_presets(user, photos, quick, name):
    settings = changed(quick, {"fisher_densities": 8}) if name == "accurate" else preset(name)
    if name == "deep":
        # Its model and its training, on features that need no network.
        settings = changed(
            settings.with_features(quick.image, quick.features), {"choose_focus": []}
        )
    user.open(photos, changed(settings, SMALL | UNTUNED))
    user.do("Train")
    check_all_parts(user)


@pytest.mark.parametrize("silent", [False, True])
def test_a_tag_stands_against_its_absence(user, photos, quick, silent):
    rows = [
        f"{f.parent.name}/{f.name},{int('rings' in f.parts)},{int('stripes' not in f.parts)}"
        for f in sorted(photos.glob("*/*"))
    ]
    (table := photos / "t.csv").write_text("\n".join(["file,rings,any", *rows]))
    user.open(table, changed(quick, {"silent": silent}))
    user.do("Train")
    user.choose(equation(user).classes, "rings")
    assert equation(user).sheet.names == ("rings", "no rings")
    check_all_parts(user)


def test_the_window_of_a_found_box_is_followed(user, scenes, quick_detector):
    user.open(scenes / "train.csv", quick_detector)
    user.do("Train")
    check_all_parts(user)


def test_the_patch_panels_two_figures_meet_in_the_equation(example):
    example.click(example.canvas, example.patch_point(5))
    panel = example.window.patch
    example.click(panel.follow)
    view = example.window.view("Mathematics").view("equation")
    lines = {line.title: line for line in view.sheet.lines}
    assert view.isVisible() and view.followed.row == panel.report.row
    best, share = panel.densities.bars[0].text, panel.classes.bars[0].text
    assert figures(lines["the maximum"])[0] == pytest.approx(number(best), abs=0.006)
    assert number(lines["this patch"].last) == pytest.approx(number(share), abs=0.011)


def test_pointing_at_a_term_lights_its_patches(example):
    view = equation(example)
    judgement, boxes = view.followed.panel.judgement, dict(view.sheet.boxes())
    density = int(judgement.densities[view.followed.row])
    plain = view.canvas.grab().toImage()
    everyone = set(range(len(judgement.densities)))
    for spot, rows in {
        EquationTerm(Operation.DENSITY, density, 0): set(
            np.flatnonzero(judgement.densities == density)
        ),
        EquationTerm(Operation.OWN, 0): {view.followed.row},
        EquationTerm(Operation.OTHERS, 0): everyone - {view.followed.row},
        EquationTerm(Operation.BIAS): set(),
    }.items():
        QTest.mouseMove(view.sheet, boxes[spot].center().toPoint())
        assert view.sheet.lit == spot and set(lit_patches(view.followed, spot)) == rows
        assert view.canvas.grab().toImage() != plain
    QTest.keyClick(view.sheet, Qt.Key.Key_Right)
    assert view.sheet.lit.stage is Operation.SCORE
    example.click(view.sheet, boxes[EquationTerm(Operation.BIAS)].center())
    QTest.mouseMove(view.canvas)
    assert view.sheet.lit == EquationTerm(Operation.BIAS) and view.terms.currentText() == "Bias"
    example.choose(view.terms, None)
    assert view.sheet.lit is None and not any(isinstance(o, Wash) for o in view.canvas.overlays)


def test_one_patch_is_followed_through_the_replay_and_past_erased_ones(example):
    view = equation(example)
    row, counts = view.followed.row, []
    for step in (0, 3, 15, 24, None):
        example.training.replay(step)
        example.wait()
        check_sheet(view)
        counts.append(sum(line.spot.stage is Operation.DENSITY for line in view.sheet.lines))
        assert view.followed.row == row
    assert counts == [1, 2, 4, 4, 4]
    example.viewer.select(-1, 30)
    example.wait()
    vector = view.followed.vector
    example.viewer.eraser.erase(range(10))
    example.wait()
    check_sheet(view)
    assert view.followed.row == 30 and np.array_equal(view.followed.vector, vector)


@pytest.mark.parametrize("mode", ["Points", "Boxes", "Alignment"])
def test_it_opens_from_any_overlay(example, mode):
    example.do(mode)
    assert equation(example).sheet.isVisible()


def test_without_a_model_it_says_what_to_do(user):
    user.do("Synthetic example")
    view = equation(user)
    assert view.empty.isVisible() and "Train" in view.empty.text.text()
    user.do("One step")
    assert view.sheet.isVisible()
    check_sheet(view)
