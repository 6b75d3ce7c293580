"""What the window shows is what was measured, and is of the model that it names."""

import re
import shutil
from fnmatch import fnmatchcase

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QLabel

from classifire.views.kit import dialogs
from classifire.views.kit.legend import LegendBar
from classifire.views.kit.theme import colour
from classifire.views.sorting.tiles import class_ink
from llmm_core.classifier.evaluation import LabelEvaluation
from llmm_core.classifier.overrides import changed
from llmm_core.data.dataset import Dataset


def train_with_a_stray(user, photos, quick, labelling="classes"):
    """A picture of rings is labelled as stripes, so its fold model gets it wrong."""
    stray = (photos / "rings" / "0.png").rename(photos / "stripes" / "stray.png")
    rows = [
        f"{f.parent.name}/{f.name},{int('rings' in f.parts)},{int('stripes' in f.parts)}"
        for f in sorted(photos.glob("*/*"))
    ]
    (table := photos / "t.csv").write_text("\n".join(["file,a,b", *rows]))
    if labelling == "classes":
        table.unlink()
    user.open(table if labelling == "tags" else photos, changed(quick, {"folds": 5}))
    if user.workspace.catalogue.splits.test:
        user.do("Use the test images for training")
    user.do("Train")
    return stray


def click_mistake(user, file):
    user.do("Results")
    cards = user.window.view("Results").mistakes.cards
    next(card for card in cards if card.accessibleName() == file.name).click()
    user.wait()


def measured_scores(user, file):
    validation = user.workspace.result.evaluations["validation"]
    return validation.scores[validation.data.files.index(file)]


@pytest.mark.parametrize("labelling", ["classes", "tags"])
def test_a_mistake_shows_the_model_that_made_it(user, photos, quick, labelling):
    stray = train_with_a_stray(user, photos, quick, labelling)
    measured, note = measured_scores(user, stray), user.stage.fold_note
    final = user.workspace.result.predictor.explain(stray).scores
    assert final != pytest.approx(measured, abs=0.05)
    click_mistake(user, stray)
    assert user.panel.judgement.explanation.scores == pytest.approx(measured, abs=0.01)
    assert note.isVisible() and re.match(r"Fold model \d of 5 is shown", note.text.text())

    user.click(note.final)
    assert user.panel.judgement.explanation.scores == pytest.approx(final)
    assert note.text.text().startswith("The final model is shown")

    # Whatever else was in view, the click leads back to the mistake.
    user.training.replay(1)
    user.viewer.set_comparing(True)
    user.wait()
    user.viewer.eraser.erase(range(50))
    click_mistake(user, stray)
    assert user.panel.judgement.explanation.scores == pytest.approx(measured, abs=0.01)


def test_every_image_that_the_list_marks_shows_the_marked_verdict(user, photos, quick):
    train_with_a_stray(user, photos, quick)
    validation = user.workspace.result.evaluations["validation"]
    assert validation.wrong.any()
    for row in np.flatnonzero(validation.wrong):
        user.viewer.show(validation.data.files[row])
        user.wait()
        said = validation.classes[validation.scores[row].argmax()]
        assert user.stage.verdict.title.text().startswith(said)


def test_classify_shows_the_final_model_also_for_a_training_image(user, photos, quick):
    stray = train_with_a_stray(user, photos, quick)
    click_mistake(user, stray)
    user.do("Classify images", [stray])
    assert user.viewer.file == stray
    assert user.panel.judgement.classifier.model is user.workspace.result.predictor.model


@pytest.mark.parametrize("evidence", ["for", "against"])
def test_the_first_classes_do_not_look_like_evidence(qapp, evidence):
    for key in range(3):
        assert abs((class_ink(key).hue() - colour(evidence).hue() + 180) % 360 - 180) > 30
    assert len({class_ink(key).name() for key in range(8)}) == 8


def test_a_reopened_project_says_whose_picture_it_shows(user, photos, quick, tmp_path):
    stray = train_with_a_stray(user, photos, quick)
    user.do("Save project", tmp_path / "p.classifire")
    user.do("Synthetic example")
    user.drop(tmp_path / "p.classifire")
    click_mistake(user, stray)
    note, final = user.stage.fold_note, user.workspace.result.predictor
    assert user.panel.judgement.classifier.model is final.model
    assert note.isVisible() and not note.fold.isVisible()
    assert re.match(r"The final model is shown.* and said rings \(", note.text.text())


@pytest.mark.parametrize("how", ["erase", "choose"])
def test_the_card_gives_the_odds_of_the_class_that_it_names(user, shapes, baseline, how):
    user.open(shapes, baseline)
    user.do("Train")
    user.do("Evidence")
    if how == "choose":
        user.choose(user.stage.classes, user.panel.judgement.rival)
    else:
        user.viewer.eraser.erase(np.flatnonzero(user.panel.judgement.evidence > 0).tolist())
        user.wait()
    card, verdict = user.stage.verdict, user.panel.judgement.explanation.verdict
    loser = user.panel.judgement.label
    assert verdict.label != loser and card.title.text().startswith(verdict.label)
    assert card.reason.text().startswith(f"For {verdict.label} against {loser}")
    *shares, odds = (float(line.detail.replace("−", "-")) for line in card.ledger.lines)
    assert odds == pytest.approx(verdict.scores[verdict.label] - verdict.scores[loser], abs=0.051)
    assert odds == pytest.approx(sum(shares))
    inks = {bar.name: bar.ink for bar in card.bars.bars}
    assert {key.text: key.ink for key in user.stage.legend.keys} == {
        f"for {name}": inks[name] for name in (loser, verdict.label)
    }
    assert inks[verdict.label] == colour("against")


def test_results_name_the_positive_class_and_show_one_error_in_3000(user, photos, quick):
    shutil.rmtree(photos / "crosses")
    (photos / "rings").rename(photos / "bad")
    (photos / "stripes").rename(photos / "good")
    user.open(photos, quick)
    user.do("Train")
    result = user.workspace.result
    samples = result.catalogue.splits.train.samples
    many = Dataset((samples[0], samples[-1]) * 1500, ("bad", "good"), "classes")
    scores = 5 * np.eye(2)[many.truth()[:, 0]]
    scores[0] = scores[0, ::-1]
    result.evaluations["test"] = LabelEvaluation(many, many.classes, scores)
    user.do("Results")
    results = user.window.view("Results")
    texts = [each.text() for each in results.findChildren(QLabel)]
    assert {"0.03 %", "95 % interval 0.01 % to 0.2 %"} <= set(texts) and "0.0 %" not in texts
    assert [key.text for each in results.findChildren(LegendBar) for key in each.keys] == ["bad"]


def test_file_dialogs_list_either_case_and_offer_all_files(user, monkeypatch):
    asked = []

    def answer(*_, filter, **__):
        asked.append(filter.split(";;"))
        return "", ""

    monkeypatch.setattr(QFileDialog, "getOpenFileName", answer)
    monkeypatch.setattr(QFileDialog, "getOpenFileNames", answer)
    monkeypatch.setattr(QFileDialog, "exec", lambda box: asked.append(box.nameFilters()))
    dialogs.ask_images(user.window)
    user.window.commands.open_file()
    user.window.commands.export_settings()
    for (kinds, everything), suffix in zip(asked, ("jpg", "csv", "toml"), strict=True):
        patterns = re.findall(r"\*\.\w+", kinds)
        for name in (f"a.{suffix}", f"A.{suffix.upper()}"):
            assert any(fnmatchcase(name, pattern) for pattern in patterns)
        assert everything == "All files (*)"
