"""Watching the mixture learn, on images and on a drawing."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtTest import QTest

from classifire.views.export import figure_svg
from classifire.views.kit.posing import FigureSize
from classifire.workspace.training.switching import switch_density
from llmm_core.playground.cases import CASES


def topic(user, name):
    user.do("Mathematics")
    tab = user.window.view("Mathematics")
    user.click(tab.topics.buttons[name])
    return tab.view(name)


def on(canvas, x, y):
    return QPointF(*canvas.on_screen(np.array([x, y])))


def test_the_map_follows_one_step_from_one_gaussian_to_moving_borders(user):
    user.do("Synthetic example")
    view, seen = topic(user, "map"), []
    for _ in range(26):
        user.click(user.window.toolbar.step)
        assert view.mapped.step.number == user.training.step.number
        seen.append((view.mapped.map, view.narration.text()))
    maps, words = zip(*seen, strict=True)
    assert [len(maps[at].ellipses) for at in (0, 1, 11, 12, 23)] == [3, 6, 6, 12, 0]
    assert all(np.array_equal(each.dots, maps[0].dots) for each in maps)
    for side, ellipse in enumerate(maps[0].ellipses):
        mean = maps[0].dots[maps[0].groups == side].mean(0)
        assert ellipse.trail[-1] == pytest.approx(mean, abs=0.02)
    parent, half, moved = (maps[at].ellipses[0].trail for at in (0, 1, 4))
    assert np.linalg.norm(half - parent) < 0.02 < np.linalg.norm(moved[-1] - parent)
    assert len(moved) == 4 and np.array_equal(moved[:1], half)
    assert not np.array_equal(maps[24].ground, maps[25].ground)
    assert "split" in words[1] and "EM step 3 of 10" in words[4] and "decision" in words[25]


def test_the_map_follows_the_replay_and_a_dot_leads_to_its_patch(user):
    user.do("Synthetic example")
    user.do("Train")
    view = topic(user, "map")
    user.click(view.grouping.buttons["densities"])
    user.choose(view.classes, "rings")
    final, curves = view.mapped.map, user.window.view("Mathematics").over_curves.curves
    user.drag(curves.plot.viewport(), QPointF(400, 40), QPointF(5, 40))
    assert len(view.mapped.map.ellipses) == 1 and not view.mapped.map.ground.any()
    user.click(curves.on)
    assert len(view.mapped.map.ellipses) == 2 and np.array_equal(view.mapped.map.dots, final.dots)
    user.training.replay(None)
    user.wait()
    inside = (np.abs(final.dots - 0.5) < 0.4).all(1)
    point = on(view.canvas, *final.dots[(final.groups >= 0) & inside][0])
    QTest.mouseMove(view.canvas, point.toPoint())
    user.wait()
    dot, training_patch = view.canvas.dot, view.canvas.training_patch
    user.click(view.canvas, point)
    assert user.window.tab == "Image" and user.viewer.file == training_patch.sample.source
    panel, row = user.viewer.selected()
    explanation = panel.judgement.explanation
    own = explanation.alignment[row, explanation.classes.index("rings")]
    assert final.groups[dot] == (own if training_patch.sample.label == "rings" else -1)


def test_a_density_that_is_switched_off_has_no_ground_and_no_patch_to_follow(user):
    user.do("Synthetic example")
    user.do("Train")
    equation = topic(user, "equation")
    judgement = equation.followed.panel.judgement
    density = int(judgement.densities[equation.followed.row])
    view = topic(user, "map")
    user.click(view.grouping.buttons["densities"])
    user.choose(view.classes, judgement.label)
    assert density in view.mapped.map.ground
    switch_density(user.workspace, judgement.legend(0).key(density), on=False)
    user.wait()
    assert density not in view.mapped.map.ground and view.mapped.map.has_silence
    derivation = topic(user, "equation").followed.derivation
    assert derivation.scores[0] == pytest.approx(derivation.explanation.scores.max(), abs=1e-3)
    assert len(derivation.own[0].patches) == (judgement.densities != density).sum()


def shown_errors(view):
    return [[bar.value for bar in bars.bars] for _, bars in view.errors if bars.bars]


def test_the_playground_needs_no_data_and_shows_both_lessons(user):
    view = topic(user, "playground")
    one, two = shown_errors(view)
    assert min(one) > 0.4 and two == [0, 0] and not view.bags.wrong.any()
    user.choose(view.cases, next(case for case in CASES if case.title == "Slant"))
    ((fit, decision),) = shown_errors(view)
    assert fit > 0.1 and decision == 0 and view.board.earlier is not None
    user.click(view.aims.buttons["fit"])
    assert view.bags.wrong.mean() == fit and len(view.board.map.ellipses) == 2
    user.click(view.densities.buttons[2])
    assert len(view.board.map.ellipses) == 4 and view.aims.buttons["fit"].isChecked()
    QTest.mouseMove(view.bags, QPointF(*view.bags.places()[0]).toPoint())
    model, drawing = view.playground.step.model, view.playground.drawing
    lit = model.scores(drawing.corpus(view.board.bag[None]))[0] @ (-1, 1)
    assert lit == pytest.approx(view.bags.log_odds[view.bags.pointed])


def test_a_drawing_is_learned_after_each_stroke_and_can_be_undone(user):
    view = topic(user, "playground")
    board = view.board
    user.choose(view.cases, CASES[-1])
    user.drag(board, on(board, 0.2, 0.2), on(board, 0.2, 0.8))
    assert board.map is None and "orange dots" in view.narration.text()
    user.click(view.brushes.buttons["orange"])
    user.drag(board, on(board, 0.8, 0.2), on(board, 0.8, 0.8))
    ground = board.map.ground[len(board.map.ground) // 2]
    assert (ground[:30] == 0).all() and (ground[-30:] == 1).all() and not view.bags.wrong.any()
    before = view.playground.drawing
    user.click(view.brushes.buttons["erase"])
    user.click(board, on(board, 0.8, 0.5))
    assert len(board.map.dots) == len(view.playground.drawing) < len(before)
    user.click(view.undo)
    assert view.playground.drawing is before and len(board.map.dots) == len(before)
    zigzag = [on(board, x, y) for x in np.arange(0.05, 1, 0.05) for y in (0.01, 0.99)]
    user.drag(board, *zigzag, *zigzag[::-1], on(board, 0.8, 0.99), on(board, 0.8, 0.01))
    assert board.map is None and "Draw at least" in view.narration.text()


@pytest.mark.parametrize("name", ["equation", "map", "playground"])
def test_a_figure_has_lines_and_words_that_scale(user, name):
    user.do("Synthetic example")
    user.do("One step")
    topic(user, name)
    svg = ElementTree.fromstring(
        figure_svg(user.window.view("Mathematics"), FigureSize(1920, 1080))
    )
    words = " ".join(svg.itertext())
    wanted = {"equation": "this patch", "map": "one Gaussian", "playground": "test bags"}[name]
    assert wanted in words and "Playground" not in words and "Point at" not in words
    assert name == "equation" or sum("polyline" in each.tag for each in svg.iter()) > 50
