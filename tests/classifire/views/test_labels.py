"""Labels that change after training, and images that do."""

import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from classifire.workspace.project.flags import flags_of
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.verdict import probabilities


@pytest.fixture(params=["classes", "tags"])
def trained(request, user, photos, quick):
    """With the class or tag "rings"."""
    rows = [
        f"{f.parent.name}/{f.name},{int('rings' in f.parts)},{int('stripes' not in f.parts)}"
        for f in sorted(photos.glob("*/*"))
    ]
    (table := photos / "t.csv").write_text("\n".join(["file,rings,any", *rows]))
    user.open(table if request.param == "tags" else photos, quick)
    user.do("Train")
    return user


def mistakes(user):
    return {file for file, flag in flags_of(user.workspace).items() if flag.wrong}


@pytest.mark.parametrize("merge", [False, True])
def test_a_renamed_class_makes_no_mistakes_and_does_not_come_back(trained, shapes, merge):
    before, catalogue = mistakes(trained), trained.workspace.catalogue
    name = catalogue.classes[0 if catalogue.labelling == "classes" else 1] if merge else "hoops: é"
    trained.answer(name)
    trained.pick(trained.window.images.class_menu("rings"), "Rename…")
    assert mistakes(trained) <= before
    trained.viewer.show(catalogue.by_label["rings"][0].source)
    trained.do("Alignment")
    assert trained.stage.verdict.detail.text().startswith("Right")
    trained.drop(shapes / "test/rings")
    tab = trained.window.view("Classify")
    tab.grid.selectAll()
    tab.grid.selectAll()
    trained.click(tab.accept)
    now = trained.workspace.catalogue
    assert len(now.entries) == len(catalogue.entries) + 5 and "rings" not in now.classes


def test_an_accepted_verdict_never_replaces_a_label(trained):
    file = trained.workspace.catalogue.by_label["rings"][-1].source
    other = next(name for name in trained.workspace.catalogue.classes if name != "rings")
    trained.workspace.edit_data("", lambda data: data.labelled({file}, "rings", False))
    trained.workspace.edit_data("", lambda data: data.labelled({file}, other))
    catalogue = trained.workspace.catalogue
    trained.drop(file)
    tab = trained.window.view("Classify")
    trained.click(tab.accept)
    assert trained.workspace.catalogue is catalogue and "keep it" in trained.notice
    trained.pick(tab.bar.menu(), "Label as", "rings")
    assert "rings" in trained.workspace.catalogue.by_file[file].sample.labels


def test_runs_give_the_figure_that_results_puts_first(trained):
    trained.do("Runs")
    measures = trained.workspace.result.evaluations["validation"].measures
    cell = trained.window.view("Runs").table.model().index(0, 2).data()
    tags = measures.labelling == "tags"
    assert cell.startswith(f"mean AUC {measures.mean_auc:.3f}" if tags else "error")


def test_runs_give_the_balanced_error_when_a_class_is_rare(user, shapes, quick):
    user.open(shapes, quick)
    most = set(sorted((shapes / "test/rings").iterdir())[1:])
    user.workspace.edit_data("", lambda data: data.without(most))
    user.do("Train")
    user.do("Runs")
    assert user.window.view("Runs").table.model().index(0, 3).data().startswith("balanced error")


def test_a_mistake_leads_to_the_evidence_that_its_card_shows(trained, photos):
    tested = set(photos.glob("*/1?.png"))
    trained.workspace.edit_data("", lambda data: data.moved(tested, "test"))
    trained.do("Train")
    test = trained.workspace.result.evaluations["test"]
    odds = probabilities(test.scores, test.data.labelling)[:, test.classes.index("rings")]
    file = test.data.files[odds.argmax()]
    wrong = "stripes" if test.data.labelling == "classes" else "rings"
    trained.workspace.edit_data("", lambda data: data.labelled({file}, wrong, False))
    trained.do("Train")
    trained.do("Results")
    cards = trained.window.view("Results").mistakes.cards
    next(card for card in cards if card.accessibleName() == file.name).click()
    trained.wait()
    assert trained.viewer.label == trained.panel.judgement.label == "rings"


@pytest.mark.parametrize("command", ["Extract", "Train"])
def test_an_image_that_training_cannot_use_is_named(user, photos, baseline, command):
    Image.new("L", (20_000, 8)).save(photos / "rings" / "strip.png")
    user.open(photos, changed(baseline, {"image.size": 225, "steps": 1}))
    user.window.notices.dismiss()
    user.do(command)
    assert user.notice.startswith("strip.png") and "left out" in user.notice


@pytest.mark.parametrize("key", [Qt.Key.Key_Delete, Qt.Key.Key_Backspace])
def test_both_keys_for_deleting_remove_an_image(user, photos, key):
    user.drop(photos)
    first, grid = user.viewer.file, user.window.images.grid
    user.window.activateWindow()
    grid.setFocus()
    user.qtbot.waitUntil(grid.hasFocus)
    QTest.keyClick(grid, key)
    assert first not in user.workspace.catalogue.by_file and first.exists()


def test_only_headings_are_low_rows_however_the_list_changes(user, photos, shapes):
    grid = user.window.images.grid

    def check():
        heights = [grid.rowHeight(at) for at in range(grid.model().rowCount())]
        assert heights.count(heights[0]) == len(grid.groups) and len(set(heights)) == 2

    for folder in (photos, shapes):
        user.drop(folder)
        check()
    for width in (1500, 1280):
        for words in ("1", "", "rings", ""):
            user.window.images.search.setText(words)
            check()
        user.window._columns.setSizes([width // 5, 700, 290])
        user.wait()
        check()
