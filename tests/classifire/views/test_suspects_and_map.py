"""The two views of Sort that look at all images, through the real window."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from scipy.spatial import ConvexHull

from classifire.views.sorting.pile_map import inside
from classifire.views.sorting.tiles import Standing
from classifire.workspace.tasks.request import Tab


def opened(user, title):
    user.session.navigation.show(Tab.SORT)
    user.wait()
    tab = user.window.view("Sort")
    user.click(tab.ways.buttons[title])
    return tab, tab._panes[title]


@pytest.fixture
def misplaced(user, photos, quick):
    """An open project in which two rings are called stripes."""
    moves = ((photos / "rings" / f"{n}.png", photos / "stripes" / f"r{n}.png") for n in (0, 1))
    files = {shutil.move(*move) for move in moves}
    user.open(photos, quick)
    return files


def test_suspects_are_accepted_or_kept_with_one_key(user, misplaced, tmp_path):
    _, pane = opened(user, "Suspects")
    first, second = pane.grid.tiles[:2]
    assert {first.source, second.source} == misplaced and pane.grid.current is first
    assert (pane.preview.reason.label, pane.preview.reason.rival) == ("rings", "stripes")
    assert [name for _, name in pane.neighbours.shown].count("rings") >= 2
    user.press(Qt.Key.Key_Return)
    user.press("k")
    assert [pane.review.label_of(tile.source) for tile in (first, second)] == ["rings", "stripes"]
    assert pane.grid.caption(second).standing is Standing.GIVEN
    assert pane.grid.tiles[:3] == [first, second, pane.grid.current]

    user.do("Undo")
    assert pane.grid.caption(second).standing is Standing.UNSURE
    user.do("Undo")
    assert pane.review.label_of(first.source) == "stripes" and not user.workspace.project.pile.kept
    user.do("Redo")
    user.do("Redo")

    user.do("Save", tmp_path / "kept.classifire")
    user.drop(tmp_path / "kept.classifire")
    _, pane = opened(user, "Suspects")
    assert {tile.source for tile in pane.grid.groups["Kept by you"]} == misplaced
    assert pane.grid.current.source not in misplaced


def test_a_number_gives_a_suspect_a_third_class(user, misplaced):
    _, pane = opened(user, "Suspects")
    file = pane.grid.current.source
    user.press("1")
    assert pane.review.label_of(file) == "crosses"
    user.click(pane.again)
    assert [tile.source for tile in pane.grid.groups["Kept by you"]] == [file]


def test_a_loop_on_the_map_selects_images_to_name(user, photos, quick):
    (photos / "unsorted").mkdir()
    shutil.move(photos / "rings", photos / "unsorted")
    user.open(photos, quick)
    tab, pane = opened(user, "Map")
    dots, samples = pane.dots, user.session.sorter.learned.pile.samples
    assert dots.given.sum() == 30 and set(dots.keys) == {0, 1}
    around = np.vstack(dots.on_screen[~dots.given, None] + [[-7, -7], [-7, 7], [7, -7], [7, 7]])
    corners = around[ConvexHull(around).vertices].tolist()
    user.drag(dots, *(QPointF(*corner) for corner in corners))
    chosen = {tile.source for tile in tab.grid.selected()}
    assert {own.source for own in samples if "rings" in own.file.parts} <= chosen
    assert len(chosen) < 30
    for letter in "hoops":
        QTest.keyClick(user.window.focusWidget(), letter)
    user.press(Qt.Key.Key_Return)
    user.click(tab.ways.buttons["Map"])
    assert dots.given.all() and (dots.keys == 2).sum() == 15


def test_inside_a_loop_of_either_direction_with_a_bay():
    corners = np.array([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)])
    points = np.array([(0.5, 2), (1.5, 2), (2.5, 2), (1.5, 0.5), (4, 1), (-1, 1)])
    for loop in (corners, corners[::-1], np.tile(corners, (2, 1))):
        assert inside(points, loop).tolist() == [True, False, True, True, False, False]
