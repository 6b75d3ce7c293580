"""The list under Classify: it grows, it is saved, and the user has the last word in it."""

import shutil
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from classifire.views.sorting.tiles import Standing
from classifire.workspace.predicting.ordering import Order
from tests.helpers import rows_of


@pytest.fixture(params=["classes", "tags"])
def trained(request, user, photos, quick):
    rows = [
        f"{f.parent.name}/{f.name},{int('rings' in f.parts)},{int('stripes' in f.parts)}"
        for f in sorted(photos.glob("*/*"))
    ]
    (table := photos / "t.csv").write_text("\n".join(["file,rings,stripes", *rows]))
    user.open(table if request.param == "tags" else photos, quick)
    user.do("Train")
    return user


@pytest.fixture
def new(shapes, tmp_path):
    return sorted(shutil.copytree(shapes / "test/rings", tmp_path / "new").iterdir())


def exported(user, path):
    user.answer(path)
    user.click(user.window.view("Classify").save)
    return rows_of(path)


def names(user, order=Order.ADDED):
    tab = user.window.view("Classify")
    if tab.order.value is not order:
        user.choose(tab.order, order)
    return [row.file.name for row in tab.listed]


@pytest.mark.parametrize("name", ["stripes", "=unheard of"])
def test_a_correction_is_listed_exported_sorted_and_saved(trained, new, tmp_path, name):
    said = [trained.workspace.result.predictor.predict(file) for file in new]
    trained.do("Add class", "=unheard of")
    trained.drop(*new)
    tab = trained.window.view("Classify")
    assert names(trained) == [file.name for file in new]
    tab.grid.visit(new[1])
    trained.pick(tab.bar.menu(), "Label as", name)
    shown = tab.grid.caption(tab.listed[1])
    assert (shown.text, shown.standing) == (name, Standing.GIVEN) and "Corrected" in shown.note
    assert tab.grid.selected_files() == {new[2]}
    trained.click(tab.accept)
    rows = exported(trained, tmp_path / "one.csv")
    chances = [f"p_{each}" for each in said[0].probabilities]
    assert list(rows[0]) == ["file", "label", "status", *chances, "source", "model_label"]
    assert [row["source"] for row in rows] == ["model", "corrected", "accepted", "model", "model"]
    assert [row["model_label"] for row in rows] == [verdict.label for verdict in said]
    assert (rows[1]["label"], rows[1]["status"]) == (name.replace("=", "'="), "ok")
    assert float(rows[1]["p_rings"]) == pytest.approx(said[1].probabilities["rings"])
    trained.answer(tmp_path / "sorted")
    trained.click(tab.sort)
    assert [file.parent.name for file in tmp_path.glob("sorted/*/1.png")] == [name]
    trained.do("Save project", path := tmp_path / "work" / "p.classifire")
    trained.drop(path)
    trained.do("Classify")
    assert exported(trained, tmp_path / "two.csv") == rows
    assert not trained.window.isWindowModified()


def test_a_correction_leaves_the_unsure_pile_and_follows_renaming_and_undo(trained, new, tmp_path):
    trained.workspace.set("unsure_below", 1)
    trained.drop(*new)
    tab = trained.window.view("Classify")
    trained.choose(tab.pile, "unsure")
    before = names(trained)
    tab.grid.visit(tab.listed[0].file)
    trained.pick(tab.bar.menu(), "Label as", "stripes")
    assert names(trained) == before and trained.viewer.file.name == before[1]
    assert f"{len(before) - 1} unsure" in tab.summary.text()
    trained.choose(tab.pile, "unsure")
    assert names(trained) == before[1:]
    trained.answer("bars")
    trained.pick(trained.window.images.class_menu("stripes"), "Rename…")
    assert "bars" in [row["label"] for row in exported(trained, tmp_path / "one.csv")]
    trained.do("Undo")
    trained.do("Undo")
    trained.choose(tab.pile, "unsure")
    assert names(trained) == before
    assert {row["source"] for row in exported(trained, tmp_path / "two.csv")} == {"model"}


def test_the_grid_is_sorted_and_its_keys_answer(trained, shapes, tmp_path):
    trained.do("Classify")
    trained.drop(shapes / "test")
    tab, model = trained.window.view("Classify"), trained.workspace.result.predictor
    said = {row.file: model.predict(row.file) for row in tab.listed}
    for heading, rows in tab.grid.groups.items():
        answers = {", ".join(said[row.file].labels) or "(no tag)" for row in rows}
        statuses = {f"({said[row.file].status})" for row in rows}
        assert {heading} in (answers, statuses)
    assert trained.viewer.file == tab.listed[0].file
    trained.choose(tab.order, Order.RANK)
    confidences = [said[row.file].confidence for row in tab.listed]
    assert len(confidences) == 15 and confidences == sorted(confidences)
    tab.grid.visit(first := tab.listed[0].file)
    for key in ("2", Qt.Key.Key_Return):
        tab.grid.viewport().repaint()
        trained.wait()
        QTest.keyClick(tab.grid, key)
        trained.wait()
    rows = {row["file"]: row for row in exported(trained, tmp_path / "one.csv")}
    assert tab.bar.names[1] in rows.pop(str(first))["label"]
    for file, row in rows.items():
        assert row["source"] == ("accepted" if said[Path(file)].status == "ok" else "model")


def test_a_labelled_image_that_nobody_reviewed_gets_the_models_verdict(trained, photos, tmp_path):
    trained.drop(photos / "rings/0.png")
    assert exported(trained, tmp_path / "one.csv")[0]["source"] == "model"


@pytest.mark.parametrize("kind", ["classifier", "detector"])
def test_the_list_grows_and_is_saved(user, photos, quick, detector, new, tmp_path, kind):
    if kind == "detector":
        detector.save(tmp_path / "model.llmm")
        user.drop(tmp_path / "model.llmm")
    else:
        user.open(photos, quick)
        user.do("Train")
    for file in (new[0], new[1], new[2], new[1]):
        user.drop(file)
        assert user.viewer.file == file
    added = ["0.png", "2.png", "1.png"]
    assert names(user, Order.NAME) == sorted(added) and names(user) == added
    (tmp_path / "empty").mkdir()
    user.drop(tmp_path / "empty")
    assert "no image files" in user.notice and names(user) == added
    user.do("Save project", photos.parent / "p.classifire")
    (tmp_path / "deeper").mkdir()
    moved = photos.parent.rename(tmp_path / "deeper" / "moved")
    new[2].unlink()
    user.drop(moved / "p.classifire")
    user.do("Classify")
    tab = user.window.view("Classify")
    assert names(user) == added and "1 unreadable" in tab.summary.text()
    user.session.predictions.clear()
    assert tab.empty.isVisible() and user.window.isWindowModified()
    user.drop(new[3])
    assert names(user) == ["3.png"]


def test_another_model_judges_the_whole_list(trained, new):
    trained.drop(new[0])
    trained.do("Image")
    trained.workspace.set("seed", 1)
    trained.do("Train")
    trained.drop(new[1])
    inbox, model = trained.session.predictions, trained.workspace.result.predictor
    scores = {row.file: inbox.listing.unpacked(row).scores for row in inbox.rows}
    assert scores == {file: model.predict(file).scores for file in new[:2]}
