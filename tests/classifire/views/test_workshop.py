"""The workshop: folders in, sorted copies out, and no work lost on the way."""

import shutil

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from classifire.workspace.documents.recovery import unsaved_work
from llmm_core import load
from llmm_core.registry import preset
from tests.helpers import files_in, rows_of


def test_a_dropped_folder_is_checked(user, photos):
    (photos / "rings" / "broken.png").write_bytes(b"no picture")
    shutil.copy(photos / "rings" / "0.png", photos / "stripes" / "copy.png")
    user.drop(photos)
    assert user.workspace.settings == preset("accurate")
    assert "46 training" in user.window.status.text() and "different labels" in user.notice
    user.choose(user.window.images.filter, "rejected")
    user.wait()
    assert "broken.png: not an image" in user.stage.problem.text.text()
    user.do("Check")
    duplicates = user.window.view("Check").tables["Duplicates"]
    duplicates.activated.emit(duplicates.model().index(0, 0))
    assert user.listed == {
        "rings": [photos / "rings/0.png"],
        "stripes": [photos / "stripes/copy.png"],
    }


def test_a_confusion_leads_to_a_wrong_label_which_is_fixed(user, shapes, quick, tmp_path):
    data = shutil.copytree(shapes, tmp_path / "data set")
    stray = (data / "test/stripes/0.png").rename(data / "test/rings/stray.png")
    before = files_in(data)
    user.open(data, quick)
    user.do("Train")
    user.do("Results")
    results = user.window.view("Results")
    assert "no part in training" in results.meaning.text()
    assert not results.mistakes.cards[0].icon().isNull()
    user.click(results.confusion, results.confusion.cell(1, 2).center())
    assert user.listed == {"rings": [stray]} and user.window.tab == "Image"
    assert user.stage.verdict.title.text().startswith("stripes")
    user.pick(user.window.images.image_menu(), "Label as", "stripes")
    assert user.listed == {"stripes": [stray]} and user.workspace.outdated()
    user.choose(user.window.images.filter, "wrong")
    assert "stripes" not in user.listed or stray not in user.listed["stripes"]
    user.do("Undo")
    assert stray in user.listed["rings"] and not user.workspace.outdated()
    assert files_in(data) == before


def test_classes_are_added_filled_renamed_and_merged(user, photos, shapes, quick):
    user.open(photos, quick)
    images, name = user.window.images, "<b>R&D</b>"
    user.do("Add class", name)
    grid = images.grid
    heading = grid.viewport().mapTo(user.window, grid.visualRect(grid.model().index(0, 0)).center())
    user.drop(*sorted((shapes / "test/rings").iterdir())[:2], at=QPointF(heading))
    assert len(user.listed[name]) == 2
    assert "&lt;b&gt;" in grid.model().index(0, 0).data(Qt.ItemDataRole.ToolTipRole)
    user.do("Train")
    for tab in user.window.TABS:
        user.do(tab)
    texts = [each for each in user.window.findChildren(QLabel) if name in each.text()]
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in texts)
    user.answer("  ")
    user.pick(images.class_menu(name), "Rename…")
    assert "needs a name" in user.notice
    user.pick(images.class_menu(name), "Merge into", "rings")
    assert {key: len(files) for key, files in user.listed.items()} == {
        "crosses": 15,
        "rings": 17,
        "stripes": 15,
    }
    images.search.setText("STRIP")
    assert list(user.listed) == ["stripes"]


def test_a_pasted_image_gets_a_reason_and_a_label_only_when_accepted(trained, shapes):
    file, images = shapes / "test/rings/0.png", len(trained.workspace.catalogue.entries)
    QApplication.clipboard().setImage(QImage(str(file)))
    trained.do("Paste image")
    expected = trained.workspace.result.predictor.predict(file)
    assert trained.window.tab == "Classify" and trained.viewer.scene.mode == "evidence"
    assert trained.panel.judgement.explanation.verdict.scores == expected.scores
    assert len(trained.workspace.catalogue.entries) == images
    trained.click(trained.window.view("Classify").accept)
    assert trained.workspace.catalogue.by_file[trained.viewer.file].sample.label == expected.label


def test_a_folder_becomes_a_table_and_sorted_copies(trained, shapes, tmp_path):
    new = shutil.copytree(shapes / "test", tmp_path / "new")
    (new / "empty.jpg").touch()
    before = files_in(new)
    trained.do("Results")
    trained.window.view("Results").threshold.slider.setValue(85)
    trained.do("Classify")
    trained.drop(new)
    tab = trained.window.view("Classify")
    trained.answer(tmp_path / "verdicts.csv")
    trained.click(tab.save)
    trained.answer(tmp_path / "sorted")
    trained.click(tab.sort)
    rows = {row["file"]: row for row in rows_of(tmp_path / "verdicts.csv")}
    assert rows.pop(str(new / "empty.jpg"))["status"] == "unreadable: the file is empty"
    classifier = trained.workspace.result.predictor.with_unsure_below(0.85)
    verdicts = [classifier.predict(name) for name in rows]
    assert [(v.label, v.status) for v in verdicts] == [
        (r["label"], r["status"]) for r in rows.values()
    ]
    piles = sorted(file.parent.name for file in files_in(tmp_path / "sorted"))
    assert piles == sorted(v.label if v.status == "ok" else v.status for v in verdicts)
    trained.choose(tab.pile, "unsure")
    assert len(tab.listed) == piles.count("unsure") and files_in(new) == before
    assert not trained.workspace.outdated()


def test_a_saved_model_opens_on_its_own(trained, photos, shapes, tmp_path):
    file = shapes / "test/crosses/1.png"
    expected = trained.workspace.result.predictor.predict(file).scores
    trained.do("Save model", tmp_path / "shapes.llmm")
    trained.do("Report as HTML", tmp_path / "report.html")
    assert "crosses" in (tmp_path / "report.html").read_text("utf-8")
    shutil.rmtree(photos)
    trained.drop(tmp_path / "shapes.llmm")
    assert trained.window.tab == "Classify" and trained.workspace.catalogue is None
    assert trained.viewer.scene is None and not trained.listed
    trained.drop(file)
    assert trained.panel.judgement.explanation.verdict.scores == expected
    assert load(tmp_path / "shapes.llmm").predict(file).scores == expected
    trained.viewer.select(0, 0)
    for tab in trained.window.TABS:
        trained.do(tab)
    assert trained.window.patch.report.patch_stages.reconstruction


@pytest.mark.parametrize("name", ["empty", "bad.llmm", "bad.classifire", "gone"])
def test_what_cannot_be_opened_gets_one_line_and_costs_nothing(user, photos, tmp_path, name):
    user.drop(photos)
    project, path = user.workspace.project, tmp_path / name
    if name != "gone":
        path.write_bytes(b"PK nonsense") if path.suffix else path.mkdir()
    user.drop(path)
    assert name in user.notice and "\n" not in user.notice and user.workspace.project is project


@pytest.mark.parametrize("text", [None, "words"])
def test_pasting_what_is_no_image_says_so(user, text):
    QApplication.clipboard().setText(text) if text else QApplication.clipboard().clear()
    user.do("Paste image")
    assert "no image" in user.notice


def test_one_class_cannot_be_trained_and_says_so(user, photos, quick, tmp_path):
    shutil.copytree(photos / "rings", tmp_path / "one" / "train" / "rings")
    user.open(tmp_path / "one", quick)
    user.do("Train")
    assert "two or more" in user.notice and user.window.toolbar.train.isEnabled()


def test_tags_are_measured_explained_and_edited(user, photos, quick):
    rows = [
        f"{f.parent.name}/{f.name},{int('rings' in f.parts)},{int('stripes' not in f.parts)}"
        for f in sorted(photos.glob("*/*"))
    ]
    (photos / "tags.csv").write_text("\n".join(["file,round,compact", *rows]))
    user.open(photos / "tags.csv", quick)
    assert {name: len(files) for name, files in user.listed.items()} == {
        "round": 15,
        "compact": 30,
        "(no tag)": 15,
    }
    user.do("Train")
    user.do("Evidence")
    judgement = user.panel.judgement
    odds = judgement.explanation.verdict.scores[judgement.label]
    assert judgement.evidence.sum() + judgement.bias == pytest.approx(odds, abs=1e-3)
    user.do("Densities")
    assert user.window.view("Densities").overview.profiles
    user.do("Results")
    model, tag = (
        user.window.view("Results").tables[0].model(),
        user.workspace.result.evaluations["validation"].measures.per_class[0],
    )
    assert [model.index(0, at).data() for at in (0, 4, 5)] == [
        "round",
        f"{tag.auc:.3f}",
        f"{tag.average_precision:.3f}",
    ]
    user.pick(user.window.images.image_menu(), "Tags", "round")
    assert user.workspace.catalogue.by_file[user.viewer.file].sample.labels == ("compact",)


def test_a_project_moves_with_its_images_and_finds_them_when_they_move_alone(trained, tmp_path):
    scores = trained.workspace.result.evaluations["validation"].scores
    assert trained.window.isWindowModified()
    trained.do("Save project", tmp_path / "work" / "shapes.classifire")
    assert not trained.window.isWindowModified() and not unsaved_work()
    moved = (tmp_path / "work").rename(tmp_path / "moved")
    trained.drop(moved / "shapes.classifire")
    assert trained.viewer.file.is_relative_to(moved) and trained.panel.judgement
    assert np.array_equal(trained.workspace.result.evaluations["validation"].scores, scores)
    assert not trained.workspace.outdated() and not trained.window.isWindowModified()
    (tmp_path / "heap").mkdir()
    for number, file in enumerate(moved.glob("photos/*/*")):
        file.rename(tmp_path / "heap" / f"{number}.png")
    trained.drop(moved / "shapes.classifire")
    assert "cannot find 45 images" in trained.notice
    trained.do("Locate images", tmp_path / "heap")
    assert "all 45" in trained.notice and not trained.workspace.outdated()
    trained.do("Train")
    assert np.array_equal(trained.workspace.result.evaluations["validation"].scores, scores)


def test_opening_another_project_leaves_nothing_but_loses_nothing(trained, shapes):
    trained.drop(shapes / "test/rings/0.png")
    trained.do("Synthetic example")
    session = trained.session
    assert not (
        trained.workspace.project.results or session.predictions.rows or trained.training.history
    )
    assert trained.training.extracted is None and not trained.workspace.undo.canUndo()
    assert not trained.window.image_tab.curves.isVisible() and trained.panel.judgement is None
    trained.window.advice.offer_recovery()
    dict(trained.window.notices.notice.actions)["Restore"]()
    trained.wait()
    assert trained.workspace.project.name == "photos" and trained.workspace.result.number == 1
    assert not unsaved_work(), "it is in use again"


def test_the_keyboard_walks_the_images(user, photos, quick):
    user.open(photos, quick)
    first, grid = user.viewer.file, user.window.images.grid
    QTest.keyClick(grid, Qt.Key.Key_Right)
    second = user.viewer.file
    assert second != first
    user.do("Previous image")
    assert user.viewer.scene.file == first
