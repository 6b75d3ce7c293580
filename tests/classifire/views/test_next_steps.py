"""The window offers a newcomer the next step, and nothing that leads nowhere."""

import shutil

import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtWidgets import QLabel, QPushButton

from classifire.views.kit.theme import colour
from classifire.workspace.project.form import sections
from llmm_core import changed, preset
from llmm_core.classifier.explaining.explanation import Explanation


def test_the_example_says_what_it_is_until_the_user_has_images_of_their_own(user, photos):
    user.session.documents.open_example(user.window.advice.welcome)
    user.wait()
    assert "built-in example" in user.notice
    user.answer(photos)
    user.click(user.window.notices.findChild(QPushButton))
    assert user.workspace.catalogue.source == photos and not user.notice
    user.session.documents.open_example(user.window.advice.welcome)
    user.wait()
    assert not user.notice


def test_next_image_leads_through_those_without_boxes(user, shapes, quick):
    user.open(shapes / "test" / "rings", quick)
    user.click(user.window.view("Sort").status.offers["Draw boxes"])
    assert not user.window.patch.isVisible()
    files = user.listed["not boxed yet"]
    user.viewer.show(files[2])
    user.wait()
    for done, file in enumerate([*files[2:], *files[:2]], 1):
        assert user.viewer.file == file
        user.boxes.canvas.placed.emit(None, QRectF(5, 5, 30, 30))
        user.wait()
        assert f"images: {done} training" in user.window.status.text()
        if done < len(files):
            user.click(user.boxes.editor.next)
    assert not user.boxes.editor.next.isVisible()
    user.do("Points")
    assert user.window.patch.isVisible()


def test_a_warning_about_the_data_goes_when_its_cause_does(user, photos, quick):
    for file in sorted((photos / "rings").iterdir())[2:]:
        file.unlink()
    user.open(photos, quick)
    assert "rings" in user.notice
    user.workspace.edit_data("remove class", lambda data: data.without_class("rings"))
    user.wait()
    assert not user.notice


def test_new_parts_can_be_added_and_called_defective(user, shapes):
    small = changed(preset("anomaly-sift"), {"image.size": 64, "centres": 32})
    user.open(shapes / "train" / "rings", small)
    user.click(user.window.view("Sort").status.offers["These are all good parts"])
    assert not user.window.toolbar.extract.isEnabled()
    user.do("Train")
    user.do("Runs")
    assert not user.window.view("Runs").plot.isVisible()
    user.do("Classify a folder", shapes / "test" / "rings")
    tab = user.window.view("Classify")
    assert tab.bar.names == ("good", "defect")
    for key, ink in enumerate(("against", "for")):
        assert tab.bar.keys.item(key).icon().pixmap(48).toImage().pixelColor(4, 24) == colour(ink)
    user.answer(shapes / "test" / "stripes")
    user.pick(tab.more, "Choose a folder…")
    assert len(tab.listed) == 10


def test_no_image_of_the_project_before_stays_in_view(user, shapes, quick, tmp_path):
    user.open(shapes, quick)
    user.do("Train")
    user.do("Save model", model := tmp_path / "model.llmm")
    user.do("Classify a folder", shapes / "test" / "rings")
    user.do("Results")
    user.drop(model)
    assert user.window.tab == "Classify" and user.viewer.file is None


def test_the_playground_is_not_shown_beside_settings_that_it_ignores(user, shapes, baseline):
    user.open(shapes, baseline)
    user.do("Mathematics")
    topics = user.window.view("Mathematics").topics.buttons
    for topic in ("playground", "map"):
        user.click(topics[topic])
        assert user.window.form.isVisible() == user.window.images.isVisible() == (topic == "map")


def test_no_name_of_a_setting_is_cut_off(user, shapes, quick):
    user.open(shapes, quick)
    for section in sections(quick):
        if not all(setting.common for setting in section.settings):
            user.window.form.unfold(section.title)
    user.wait()
    names = [each for each in user.window.form.findChildren(QLabel) if each.isVisible()]
    assert len(names) > 40
    for name in names:
        pieces = name.text().split() if name.wordWrap() else [name.text()]
        assert max(map(name.fontMetrics().horizontalAdvance, pieces)) <= name.width(), pieces
        assert name.heightForWidth(name.width()) <= name.height(), pieces


def test_the_verdict_names_the_densities_that_add_most(user, shapes, baseline):
    user.open(shapes, changed(baseline, {"densities": 16, "steps": 3}))
    user.do("Train")
    for file in user.listed["rings"][:8]:
        user.viewer.show(file)
        user.wait()
        judgement = user.panel.judgement
        sums = np.bincount(judgement.densities, judgement.evidence)
        strongest = {f"density {at + 1}" for at in np.argsort(-np.abs(sums))[:3]}
        assert strongest <= {line.text for line in user.stage.verdict.ledger.lines}


def test_an_image_without_evidence_has_no_colour_scale(user, shapes, baseline, monkeypatch):
    user.open(shapes, changed(baseline, {"steps": 1}))
    user.do("Train")
    real = Explanation.heat

    def blank(*given):
        heat = real(*given)
        return heat._replace(values=0 * heat.values)

    monkeypatch.setattr(Explanation, "heat", blank)
    user.do("Evidence")
    assert not user.stage.scale.isVisible() and not user.stage.legend.keys


def test_sorted_copies_say_how_many_were_guessed(user, shapes, quick, tmp_path):
    (pile := tmp_path / "pile").mkdir()
    for number, file in enumerate(sorted(shapes.glob("test/*/*"))):
        shutil.copy(file, pile / f"{number}.png")
    user.open(pile, quick)
    status = user.window.view("Sort").status
    user.session.sorter.label({pile / "0.png": "crosses", pile / "5.png": "rings"})
    user.wait()
    user.answer(tmp_path / "sorted")
    user.click(status.sort)
    assert "unsure about 13 images" in user.notice
