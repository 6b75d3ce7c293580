"""Sorting a folder without labels through the real window, with the keys and the mouse."""

import shutil
import threading
from collections import Counter

import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from classifire.views.sorting.tiles import Standing
from classifire.workspace.documents.recovery import unsaved_work
from classifire.workspace.jobs import watched
from classifire.workspace.sorting.board import Way
from llmm_core.classifier.overrides import changed
from llmm_core.features.backbones import weights
from llmm_core.labelling import pile
from llmm_core.registry import preset
from tests.helpers import rows_of

Key, Held = Qt.Key, Qt.KeyboardModifier


def shuffled_into(folder, files):
    """Under names that tell nothing. Gives the true class of each copy."""
    folder.mkdir()
    order = np.random.default_rng(0).permutation(len(files))
    return {
        shutil.copy(files[old], folder / f"{new:03}{files[old].suffix}"): files[old].parent.name
        for new, old in enumerate(order)
    }


class Sorting:
    """A user who knows the truth. Every click, key and typed name counts as one action."""

    def __init__(self, user, truth, settings):
        self.user, self.truth, self.actions = user, truth, 0
        self.folder = next(iter(truth)).parent
        user.session.documents.preferred = lambda _: settings
        user.drop(self.folder)
        self.tab = user.window.view("Sort")
        self.grid = self.tab.grid

    def press(self, key, held=Held.NoModifier):
        QTest.keyClick(self.user.window.focusWidget(), key, held)
        self._count()

    def type(self, name):
        for letter in name:
            QTest.keyClick(self.user.window.focusWidget(), letter)
        self.press(Key.Key_Return)

    def click(self, tile, held=Held.NoModifier):
        self.grid.scrollTo(index := self.grid.index_of(tile.source))
        place = self.grid.visualRect(index).center()
        QTest.mouseClick(self.grid.viewport(), Qt.MouseButton.LeftButton, held, place)
        self._count()

    def go(self, way):
        self.user.click(self.tab.ways.buttons[way])
        self._count()

    def answer(self):
        name, names = self.truth[self.grid.current.source], self.tab.bar.names
        self.press(str(names.index(name) + 1)) if name in names else self.type(name)

    def name_each_class(self):
        for tile in {self.truth[tile.source]: tile for tile in self.grid.tiles[::-1]}.values():
            self.click(tile)
            self.answer()

    def confirm_page(self):
        for tile in self.grid.sure_on_page():
            shown = self.grid.caption(tile)
            if shown.standing is Standing.SURE and shown.text != self.truth[tile.source]:
                self.click(tile)
                self.answer()
        self.press(Key.Key_Return)

    def table(self, path):
        self.user.answer(path)
        self.user.click(self.tab.status.save)
        self._count()
        return {path.parent / row["file"]: row for row in rows_of(path)}

    @property
    def given(self):
        catalogue = self.user.workspace.catalogue
        return {s.source: s.label for _, s in catalogue.entries} if catalogue else {}

    def _count(self):
        self.actions += 1
        self.user.wait()
        # The pictures of a page are asked for when it is drawn.
        self.grid.viewport().repaint()
        self.user.wait()


@pytest.fixture
def truth(shapes, tmp_path):
    return shuffled_into(tmp_path / "pile", sorted(shapes.glob("*/*/*.png")))


@pytest.fixture
def gratings(tmp_path):
    """Two classes that nothing can confuse."""
    (folder := tmp_path / "gratings").mkdir()
    random, truth = np.random.default_rng(0), {}
    for number in range(50):
        wave = 128 + 90 * np.sin(np.arange(64) * 0.6 + number) + random.normal(0, 4, (64, 64))
        cv2.imwrite(str(file := folder / f"{number}.png"), np.uint8(wave.T if number % 2 else wave))
        truth[file] = "flat" if number % 2 else "upright"
    return truth


@pytest.fixture
def sorting(user, truth, quick):
    return Sorting(user, truth, quick)


def test_400_photos_of_five_scenes_take_at_most_100_actions(
    user, public_data, published_weights, tmp_path
):
    scenes = sorted((public_data / "scenes15" / "train").iterdir())[:5]
    files = [file for scene in scenes for file in sorted(scene.iterdir())[:80]]
    sorting = Sorting(user, truth := shuffled_into(tmp_path / "pile", files), preset("deep"))
    sorting.go(Way.QUESTIONS)
    sorter = user.session.sorter
    while sorting.actions < 60 and not (
        sorter.learned.estimate and sorter.learned.estimate.can_stop
    ):
        sorting.answer()
    sorting.go(Way.SURE)
    while sorting.actions < 90 and sorting.grid.sure_on_page():
        sorting.confirm_page()
    table = sorting.table(tmp_path / "sorted.csv")
    wrong = sum(table[file]["label"] != name for file, name in truth.items())
    print(f"{sorting.actions} actions, {len(sorting.given)} labels, {wrong} wrong")
    assert len(truth) == 400 and sorting.actions <= 100 and wrong < 0.05 * len(truth)


def test_a_pile_is_sorted_exported_and_trained_on(sorting, user, truth, tmp_path):
    assert user.window.tab == "Sort" and user.workspace.catalogue is None
    assert Counter(tile.source for tile in sorting.grid.tiles) == Counter(list(truth))
    groups = [Counter(truth[t.source] for t in tiles) for tiles in sorting.grid.groups.values()]
    assert sum(max(group.values()) for group in groups) > 0.8 * len(truth)
    sorting.go(Way.QUESTIONS)
    for _ in range(20):
        sorting.answer()
    assert len(sorting.given) == 20 and not user.workspace.project.results
    shown = {tile.source: sorting.grid.caption(tile) for tile in sorting.grid.tiles}
    assert all((own.standing is Standing.GIVEN) == (f in sorting.given) for f, own in shown.items())
    table = sorting.table(tmp_path / "table.csv")
    assert {file for file, row in table.items() if row["source"] == "given"} == set(sorting.given)
    assert sum(table[file]["label"] != name for file, name in truth.items()) <= 3
    user.answer(tmp_path / "sorted")
    user.click(sorting.tab.status.sort)
    copies = {file.name: file.parent.name for file in tmp_path.glob("sorted/*/*")}
    assert copies == {file.name: row["label"] for file, row in table.items()}
    user.do("Train")
    assert user.workspace.result.predictor.classes == ("crosses", "rings", "stripes")
    assert len(user.workspace.result.catalogue.entries) == 20


def test_a_run_is_named_and_every_step_can_be_undone(sorting, user):
    grid, tiles, states = sorting.grid, sorting.grid.tiles, [{}]
    sorting.click(tiles[1])
    sorting.click(tiles[11], Held.ShiftModifier)
    sorting.type("zebra")
    assert list(sorting.given.items()) == [(tile.source, "zebra") for tile in tiles[1:12]]
    assert grid.current is tiles[12] and grid.tiles == tiles
    states.append(sorting.given)
    sorting.click(tiles[12])
    for act in (lambda: sorting.type("antt"), lambda: sorting.press("1")):
        act()
        states.append(sorting.given)
    assert [sorting.given[tile.source] for tile in tiles[12:14]] == ["antt", "zebra"]
    sorting.click(tiles[12])
    sorting.press(Key.Key_Delete)
    assert sorting.tab.bar.names == ("zebra",)
    last = sorting.given
    for state in reversed(states):
        user.do("Undo")
        assert sorting.given == state
    for _ in states:
        user.do("Redo")
    assert sorting.given == last


def test_naming_a_selection_keeps_the_corrections_in_it(sorting, truth):
    odd = sorting.grid.tiles[3]
    sorting.click(odd)
    sorting.type("odd")
    for _ in range(2):
        sorting.press("a", Held.ControlModifier)
    sorting.type("usual")
    assert sorting.given == dict.fromkeys(truth, "usual") | {odd.source: "odd"}
    sorting.click(odd)
    sorting.type("US")
    assert sorting.given[odd.source] == "usual"


def test_enter_confirms_only_the_sure_suggestions_that_can_be_seen(user, gratings, quick):
    sorting = Sorting(user, gratings, quick)
    user.session.sorter.label(dict(list(gratings.items())[:20]))
    for _ in range(3):
        sorting.press("+")
    sorting.go(Way.SURE)
    grid, before = sorting.grid, sorting.given
    view = grid.viewport().rect()
    seen = [t for t in grid.tiles if view.contains(grid.visualRect(grid.index_of(t.source)))]
    assert 1 < len(seen) < len(grid.tiles)
    sorting.click(seen[-1])
    sorting.type(other := min({"flat", "upright"} - {gratings[seen[-1].source]}))
    shown = {tile.source: grid.caption(tile) for tile in seen}
    sorting.press(Key.Key_Return)
    kept = {f: own.text for f, own in shown.items() if own.standing is not Standing.UNSURE}
    assert sorting.given == before | kept and kept[seen[-1].source] == other and len(kept) > 1
    assert grid.current not in seen and grid.current in grid.page()


def test_more_like_an_image_and_like_a_patch(sorting, user, truth):
    ring = next(tile for tile in sorting.grid.tiles if truth[tile.source] == "rings")
    sorting.click(ring)
    user.click(sorting.tab.alike)
    learned = user.session.sorter.learned
    points = learned.pile.points[[learned.rows[tile.source] for tile in sorting.grid.tiles]]
    assert sorting.grid.tiles[0] is ring and len(points) == len(truth)
    assert (np.diff(points @ points[0]) < 1e-6).all()
    sorting.click(ring)
    user.click(sorting.tab.preview.photo)
    first = sorting.grid.tiles[0]
    assert first is ring and sorting.grid.caption(first).spot == pytest.approx((0.5, 0.5), abs=0.1)


def test_the_reason_is_that_of_the_suggestion_on_the_tile(sorting):
    sorting.name_each_class()
    tile = next(tile for tile in sorting.grid.tiles if tile.source not in sorting.given)
    sorting.click(tile)
    preview = sorting.tab.preview
    assert preview.file == tile.source and preview.reason.label == sorting.grid.caption(tile).text
    assert preview.reason.label in preview.words.text()


@pytest.mark.parametrize("end", ["saved", "moved", "crashed"])
def test_a_project_comes_back_with_every_answer(sorting, user, truth, tmp_path, end):
    user.session.sorter.label(dict(list(truth.items())[:30]))
    sorting.go(Way.QUESTIONS)
    for _ in range(8):
        sorting.answer()

    def state():
        sorter = user.session.sorter
        suggested = {file.name: sorter.learned.suggestion(file) for file in sorter.images}
        given = {file.name: name for file, name in sorting.given.items()}
        labels = {name: own and own.label for name, own in suggested.items()}
        return given, labels, sorting.tab.bar.names, sorter.learned.checks

    before = state()
    assert before[3]
    if end == "crashed":
        user.session.documents.autosave()
        user.wait()
        kept = shutil.copy(user.session.documents._autosave.path, tmp_path / "kept")
        user.do("Synthetic example")
        shutil.copy(kept, unsaved_work()[0].path)
        user.session.documents.recover(unsaved_work()[0])
        user.wait()
    else:
        user.do("Save project", path := sorting.folder / "p.classifire")
        user.do("Synthetic example")
        if end == "moved":
            path = sorting.folder.rename(tmp_path / "elsewhere") / path.name
        user.drop(path)
    assert user.window.tab == "Sort" and state() == before


def test_an_unreadable_file_is_left_out_and_dropped_images_join(user, truth, quick, shapes):
    (next(iter(truth)).parent / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    sorting = Sorting(user, truth, quick)
    assert "broken.png" in user.notice and len(sorting.grid.tiles) == len(truth)
    sorting.name_each_class()
    user.drop(shapes / "test" / "rings")
    assert len(sorting.grid.tiles) == len(truth) - 3 + 5 and len(sorting.given) == 3
    assert sorting.tab.status.count.text() == f"3 of {len(truth) + 5} labelled"


def test_the_first_groups_can_be_used_while_the_rest_is_described(
    user, truth, quick, monkeypatch, qtbot
):
    describe, may_go_on = pile.describe_pile, threading.Event()

    def slowly(*arguments):
        def hold(progress):
            if arrived:
                may_go_on.wait(60)
            arrived.extend([progress] * isinstance(progress, pile.PileSoFar))

        arrived = []
        return watched(describe(*arguments), hold)

    monkeypatch.setattr(pile, "describe_pile", slowly)
    user.session.documents.preferred = lambda _: quick
    user.session.documents.open(next(iter(truth)).parent)
    tab = user.window.view("Sort")
    qtbot.waitUntil(lambda: tab.board.arrangement.described > 0, timeout=60_000)
    tiles = tab.grid.tiles
    assert tab.board.arrangement.described < len(tiles) == len(truth)
    tab.grid.visit(tiles[0].source)
    tab.bar.named.emit("first")
    assert not tab.status.save.isEnabled()
    may_go_on.set()
    user.wait()
    assert tab.grid.tiles == tiles and tab.status.save.isEnabled()
    user.click(tab.renew)
    assert tab.board.arrangement.described == len(truth) == len(tab.grid.tiles) + 1


def test_a_folder_does_not_join_the_example(user, truth, quick):
    user.do("Synthetic example")
    user.do("Sort")
    assert {tile.source for tile in Sorting(user, truth, quick).grid.tiles} == truth.keys()
    assert user.workspace.catalogue is None


def test_other_features_keep_the_answers(sorting, user, quick):
    sorting.name_each_class()
    given, points = sorting.given, user.session.sorter.learned.pile.points
    user.workspace.edit("other features", settings=changed(quick, {"image.size": 48}))
    user.wait()
    assert sorting.given == given and user.session.sorter.learned.suggesting
    assert not np.array_equal(points, user.session.sorter.learned.pile.points)


def test_no_network_is_downloaded_unasked(user, truth, monkeypatch, tmp_path):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path / "none"))
    monkeypatch.setattr(weights, "fetch", lambda *_: pytest.fail("it was not asked"))
    sorting = Sorting(user, truth, preset("deep"))
    assert "Download" in sorting.tab.status.go_on.text() and sorting.tab.status.go_on.isVisible()
    # Images can be labelled before they have been looked at.
    sorting.click(sorting.grid.tiles[0])
    sorting.type("first")
    assert list(sorting.given.values()) == ["first"]


def test_a_click_on_a_heading_selects_its_group_and_then_the_next(sorting):
    first, second = list(sorting.grid.groups.values())[:2]
    QTest.mouseClick(sorting.grid.viewport(), Qt.MouseButton.LeftButton, pos=QPoint(30, 12))
    sorting.type("one")
    assert list(sorting.given) == [tile.source for tile in first]
    assert sorting.grid.selected() == second


def test_a_pile_can_go_to_another_task(sorting, user, truth):
    for title, made in sorting.tab.status.offers.items():
        user.do("Sort")
        user.click(made)
        assert len(set(sorting.given.values())) == 1 and sorting.given.keys() == truth.keys(), title
        assert user.window.tab == "Image" and user.workspace.settings.task.kind != "classifier"
        while user.workspace.undo.canUndo():
            user.do("Undo")
        assert not sorting.given
