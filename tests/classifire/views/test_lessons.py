"""Every lesson, through the real window, with what its text claims checked against the run.

Each bound leaves room for another processor, whose rounding leads a training elsewhere.
"""

import numpy as np
import pytest
from PIL import Image

from classifire.examples.spoiled import STAMP
from classifire.examples.synthetic import landscapes, scene
from classifire.views.kit.staging import cued
from classifire.views.teaching import cues
from classifire.workspace.documents.project_file import load_project
from classifire.workspace.documents.recovery import unsaved_work
from classifire.workspace.teaching.built_in import steps_of, titles
from classifire.workspace.teaching.lesson import moments
from llmm_core.data.marks.marks import Brush
from llmm_core.training.step import SPLIT
from llmm_core.wording import percent

TESTED = set()


class Audience:
    """It sits through one lesson in the presentation, and every step must be what it names."""

    def __init__(self, user, title):
        self.user, self.card, self._steps = user, user.window.lesson, list(steps_of(title))
        self._entry = title
        user.do("Presentation")

    def hears(self, *phrases):
        """Go to the next step, whose text must have these words."""
        user, step = self.user, self._steps.pop(0)
        user.do(self._entry)
        user.qtbot.waitUntil(lambda: step.controls.items() <= cues.states(user.window).items())
        user.wait()
        self._entry, text = "Go on", self.text
        assert all(phrase in text for phrase in phrases), text
        assert not {"{", "…"} & set(text) and not user.notice.startswith("This is a fault")
        assert (user.window.tab, user.viewer.file.name) == (step.tab, step.image)
        assert (len(user.viewer.scene.panels) > 1) == step.compare
        assert not (step.train and user.workspace.outdated())
        assert step.controls.items() <= cues.states(user.window).items()
        if step.tab == "Image":
            assert str(user.viewer.scene.mode) == step.mode
        shown = {name for name, widget in cued(user.window) if not widget.visibleRegion().isEmpty()}
        assert {*step.keep} <= shown | self.card.fields.keys() | self._panes_in_view()

    def _panes_in_view(self):
        return {
            name for name, pane in cues.in_view(self.user.window).items() if pane.height() > 200
        }

    def leaves(self):
        assert not self._steps and self.card.next.text() == "Finish"
        self.user.do("Go on")
        assert not self.card.isVisible()

    @property
    def text(self):
        return self.card.text.text().replace("\u00a0", " ")

    @property
    def verdict(self):
        return self.user.panel.judgement.explanation.verdict.label

    def error(self, split, moment=None):
        """Of the model in view or at a moment. The text must give this figure."""
        training, result = self.user.training, self.user.workspace.result
        if moment:
            error = training.history.nearest(moments(result.curve)[moment]).errors[split]
        elif training.step or split == "train":
            error = (training.step or training.history.last).errors[split]
        else:
            error = result.evaluations[split].measures.error_rate
        assert percent(error).replace("\u00a0", " ") in self.text
        return error

    def rubs_out(self, rows):
        assert self.user.stage.eraser.isChecked()
        self.user.drag(self.user.canvas, *map(self.user.patch_point, rows))


@pytest.fixture
def attend(user, monkeypatch):
    monkeypatch.setattr(user.window, "setWindowState", lambda _: None)
    return lambda title: Audience(user, title)


@pytest.fixture(scope="module")
def cover_of():
    """A function that gives the pixels of an example image's object, by the file's name."""
    backdrops = landscapes()

    def cover(file):
        kind, split, number = file.stem.split("-")
        return scene(kind, split, int(number), backdrops)[1] > 0

    return cover


def lesson(title):
    TESTED.add(title)
    return pytest.mark.parametrize("title", [title])


def at_patches(pixels, places):
    x, y = places[:, :2].round().astype(int).T
    return pixels[y, x]


def patches_of(panel):
    """(patches, side, side) grey values."""
    half = int(panel.places[0, 2]) // 2
    grey = np.pad(panel.picture.grey.astype(float), half, "edge")
    corners = panel.places[:, :2].round().astype(int)
    return np.array([grey[y : y + 2 * half + 1, x : x + 2 * half + 1] for x, y in corners])


def share_of(evidence, rows):
    """Of all that speaks for the class."""
    return evidence[rows].clip(0).sum() / evidence.clip(0).sum()


def on_stamp(panel, rim=8):
    (left, top, right, bottom), (x, y) = STAMP, panel.places[:, :2].T
    return (left - rim <= x) & (x <= right + rim) & (top - rim <= y) & (y <= bottom + rim)


@lesson("Points and patches")
def test_points_and_patches(attend, user, title, cover_of):
    user.do("Synthetic example")
    user.do("Train")
    audience = attend(title)
    audience.hears("where the image changes sharply", "Many lie on the object, and many on")
    contrast, everywhere = patches_of(user.panel).std((1, 2)).mean(), user.panel.picture.grey
    assert contrast > 1.5 * everywhere[:225, :300].reshape(15, 15, 20, 15).std((1, 3)).mean()
    assert 0.2 < at_patches(cover_of(user.viewer.file), user.panel.places).mean() < 0.8

    audience.hears("corners and edges", "blobs of any size", "do not depend on the image")
    panels = user.viewer.scene.panels
    assert [each.title for each in panels] == ["wavelet", "dog", "grid", "random"]
    assert [len(set(each.places[:, 2])) > 3 for each in panels] == [False, True, False, False]
    wavelet, grid, random = (patches_of(panels[at]).std((1, 2)).mean() for at in (0, 2, 3))
    assert wavelet > 1.5 * max(grid, random)
    assert user.canvas.frame().height() > 220

    audience.hears("A larger patch", "Drag the sliders")
    assert user.panel.places[:, 2].tolist() == [31] * 80
    audience.card.fields["features.0.points.0.count"].slider.setValue(0)
    user.wait()
    assert len(user.panel.places) == 10

    audience.hears("225 pixels", "40 numbers", "drop the noise")
    patch_stages, feature = (
        user.window.patch.report.patch_stages,
        user.workspace.settings.features[0],
    )
    assert not user.window.patch.stages.visibleRegion().isEmpty()
    assert (feature.length, feature.dimensions) == (225, 40)
    whole, kept = (
        np.float64(g.values).squeeze()
        for g in (patch_stages.descriptor, patch_stages.reconstruction)
    )
    assert np.corrcoef(whole.ravel(), kept.ravel())[0, 1] > 0.9
    assert np.abs(np.diff(kept, 2)).mean() < np.abs(np.diff(whole, 2)).mean()
    audience.leaves()


@lesson("Why a mixture")
def test_why_a_mixture(attend, user, title):
    def shown():
        view = playground.view()
        return view.step.errors["test"], view.step.model.parts[0].alphas.shape[1], view.step

    def called_second(step):
        """By class, the share of its patches that lie on the second class's side of the line."""
        drawing = playground.drawing
        bags = np.arange(len(drawing.points))[:, None]
        second = step.model.scores(drawing.corpus(bags)) @ (-1, 1) > 0
        return [second[drawing.sides == side].mean() for side in (0, 1)]

    audience = attend(title)
    audience.hears("only two numbers", "one density for each class", "can only guess")
    view = user.window.view("Mathematics").view("playground")
    playground = view.playground
    assert playground.drawing.points.shape[1] == 2 and shown()[0] > 0.35 and shown()[1] == 1

    audience.hears("two densities for each class", "almost every bag")
    assert shown()[0] < 0.04 and shown()[1] == 2

    audience.hears("one Gaussian", "of that class alone", "cuts through both")
    error, densities, fitted = shown()
    drawing = playground.drawing
    for side, gaussian in enumerate(fitted.gaussians[0]):
        middle = drawing.points[drawing.sides == side].mean(0)
        assert gaussian.means[0] == pytest.approx(middle, abs=0.3)
    assert densities == 1 and error > 0.05 and all(0.2 < x < 0.8 for x in called_second(fitted))

    audience.hears("that boundary", "separates the classes", "learns again")
    error, densities, last = shown()
    assert densities == 1 and error < 0.03 and np.diff(called_second(last)) > 0.6
    user.drag(view.board, *(view.board.rect().center().toPointF(),) * 2)
    assert len(playground.trial.drawing.points) > len(drawing.points)
    audience.leaves()


@lesson("From Gaussians to log-linear")
def test_from_gaussians_to_log_linear(attend, user, title, cover_of):
    audience = attend(title)
    audience.hears("one Gaussian for each class", "one colour")
    assert not user.panel.judgement.densities.any()
    one = audience.error("test")

    audience.hears("split in two", "dark patches from bright ones")
    densities, brightness = user.panel.judgement.densities, patches_of(user.panel).mean((1, 2))
    assert set(densities) == {0, 1} and abs(np.corrcoef(densities, brightness)[0, 1]) > 0.6

    audience.hears("each ellipse a Gaussian", "splits", "moves each half")
    view, spreads = user.window.view("Mathematics").view("map"), {}
    assert len(view.mapped.map.ellipses) == 2 and len(view.mapped.map.dots) > 500
    user.click(user.window.view("Mathematics").over_curves.curves.play)
    assert user.training.playing
    for note in (SPLIT, "EM step 10 of 10"):
        step = [each for each in user.training.history.steps() if each.note == note][-1]
        user.training.replay(step.number)
        user.wait()
        assert len(view.mapped.map.ellipses) == 4
        means = step.gaussians[0][0].means
        spreads[note] = np.sort(np.linalg.norm(means - means[:, None], axis=2))[:, 1].min()
    assert spreads["EM step 10 of 10"] > 1.5 * spreads[SPLIT]

    audience.hears("four densities")
    assert user.training.step.gaussians and len(set(user.panel.judgement.densities)) == 4
    gmd, shares = audience.error("test"), user.panel.judgement.evidence
    assert gmd < one - 0.1

    audience.hears("the test error rises", "adds up all densities", "only the best one")
    before = user.training.history.baseline.model
    assert audience.error("test") > audience.error("test", "GMD") + 0.03
    assert before.parts[0].soft and not user.training.step.model.parts[0].soft
    # The start is the same model times a number below 1, which cannot reorder the scores.
    scaled, unscaled = user.training.step.model.parameters(), before.parameters()
    scale = scaled @ unscaled / (unscaled @ unscaled)

    audience.hears("the same model in another form")
    assert user.training.step.event == "LLMM" and audience.error("test") == gmd
    assert user.panel.judgement.evidence == pytest.approx(shares, abs=1e-3)

    audience.hears("scaled down", "changes no verdict", "lowers the test error")
    assert 0 < scale < 0.6 and scaled == pytest.approx(scale * unscaled, rel=1e-3, abs=1e-5)
    assert audience.error("test") < gmd - 0.04
    curves = user.window.image_tab.curves
    user.drag(curves.plot.viewport(), *(curves.plot.rect().center().toPointF(),) * 2)
    assert user.training.replayed

    audience.hears("misled by the clouds, and says face", "same number of densities")
    judgements = [panel.judgement for panel in user.viewer.scene.panels]
    assert [each.explanation.verdict.label for each in judgements] == ["face", "bicycle"]
    assert {(each.label, each.rival) for each in judgements} == {("bicycle", "face")}
    assert {each.regions.legend.count for each in judgements} == {4}
    places = user.panel.places
    clouds = (places[:, 1] < 80) & ~at_patches(cover_of(user.viewer.file), places)
    old, new = (-each.evidence[clouds].sum() / abs(each.evidence).sum() for each in judgements)
    assert judgements[0].evidence[~clouds].sum() + judgements[0].bias > 0 and new < 0.7 * old

    audience.hears("Its best density gives its score", "are added up", "softmax", "Point at a term")
    view = user.window.view("Mathematics").view("equation")
    judgement, row = view.followed.panel.judgement, view.followed.row
    mixture, verdict = judgement.classifier.model.parts[0], judgement.explanation.verdict
    best = (mixture.weights @ view.followed.vector + mixture.alphas).max(1)
    assert np.corrcoef(judgement.scores[row], best)[0, 1] > 0.9999
    sums = np.exp(judgement.scores.sum(0) + judgement.explanation.bias)
    assert sums / sums.sum() == pytest.approx(list(verdict.probabilities.values()), abs=1e-3)
    plain = view.canvas.grab().toImage()
    user.qtbot.mouseMove(view.strip, view.strip.rect().center())
    assert view.canvas.grab().toImage() != plain

    audience.hears("add up exactly to the log odds", "until the verdict changes")
    judgement = user.panel.judgement
    scores = judgement.explanation.verdict.scores
    odds = scores["bicycle"] - scores[judgement.rival]
    assert judgement.evidence.sum() + judgement.bias == pytest.approx(odds, abs=1e-3)
    audience.rubs_out(np.flatnonzero(judgement.evidence > 0))
    assert audience.verdict != "bicycle"
    audience.leaves()


def middles(panel, rows):
    """By density, what its patches among `rows` say for the class, and the middle of that."""
    judgement, found = panel.judgement, {}
    for density in np.unique(judgement.densities):
        weights = judgement.evidence.clip(0) * rows * (judgement.densities == density)
        if weights.sum():
            found[density] = weights.sum(), weights @ panel.places[:, :2] / weights.sum()
    return found


@lesson("Parts")
def test_parts(attend, user, title, cover_of):
    audience = attend(title)
    audience.hears("larger", "never where the face is", "lies on the face")
    assert user.panel.places[0, 2] == 31 and not user.workspace.catalogue.has_boxes
    on_face = at_patches(cover_of(user.viewer.file), user.panel.places)
    assert share_of(user.panel.judgement.evidence, on_face) > max(0.6, on_face.mean())

    audience.hears("the left side, one the right side and one the top")
    aligned_images = user.window.view("Densities").sheet.aligned_images
    assert {aligned_image.sample.label for aligned_image in aligned_images} == {"face"}
    say, places = np.zeros(8), [[] for _ in range(8)]
    for aligned_image in aligned_images[::2]:
        user.viewer.show(aligned_image.sample.source)
        user.wait()
        own = middles(
            user.panel, at_patches(cover_of(aligned_image.sample.source), user.panel.places)
        )
        centre = sum(weight * at for weight, at in own.values()) / sum(w for w, _ in own.values())
        for density, (weight, at) in own.items():
            say[density] += weight
            places[density].append(at - centre)
    strongest = [np.array(places[density]) for density in np.argsort(-say)[:4]]
    for way in ((-1, 0), (1, 0), (0, -1)):
        assert max(np.mean(offsets @ way > 3) for offsets in strongest) > 0.7

    audience.hears("Four densities cover each wheel", "Both wheels get the same colours")
    assert user.workspace.settings.model.positions == "none"
    columns = np.flatnonzero(cover_of(user.viewer.file).any(0))
    left = user.panel.places[:, 0] < columns.mean()
    halves = [middles(user.panel, side) for side in (left, ~left)]
    first, second = (sorted(each, key=lambda at: -each[at][0])[:4] for each in halves)
    assert {*first} == {*second}
    for half, four in zip(halves, (first, second), strict=True):
        shares = np.array([half[at][0] for at in four]) / sum(say for say, _ in half.values())
        assert shares.sum() > 0.8 and shares.min() > 0.07

    audience.hears("Each row is one density", "then use that name")
    tab = user.window.view("Densities")
    assert len(tab.galleries) == 8 and all(each.training_patches for each in tab.galleries.values())
    user.qtbot.keyClicks(tab.names[first[0]], "rim\r")
    user.wait()
    assert "rim" in str(user.panel.judgement.account)
    audience.leaves()


@lesson("Overfitting")
def test_overfitting(attend, user, title):
    audience = attend(title)
    audience.hears("Three in ten", "this aeroplane is one of them", "still calls it an aeroplane")
    catalogue = user.workspace.catalogue

    def wrong(role):
        return np.mean(
            [not s.source.name.startswith(s.label) for s in catalogue.parts[role].samples]
        )

    assert [wrong(role) for role in ("train", "validation", "test")] == [0.3, 0, 0]
    assert catalogue.by_file[user.viewer.file].sample.label == "bicycle"
    early = audience.error("test")
    assert audience.verdict == "aeroplane" and audience.error("train") > early + 0.05

    audience.hears("by heart", "calls this a bicycle", "has risen")
    late = audience.error("test")
    assert audience.verdict == "bicycle" and audience.error("train") < 0.05 and late > early + 0.03

    audience.hears("After 40 steps", "goes back to the best model")
    named = moments(user.workspace.result.curve)
    assert named["back to the best"] - named["best on validation"] == 41
    assert audience.error("test") < late - 0.03

    audience.hears("only with early stopping", "many others")
    comparer = user.window.view("Runs").compare.comparer
    assert [each.result.settings.validation.patience for each in comparer.contenders] == [None, 40]
    assert len(comparer.score.comparison.fixed) > 6
    assert [mistake is None for mistake in comparer.pair.mistakes] == [False, True]
    assert user.workspace.catalogue.by_file[comparer.pair.sample.source].role == "test"
    audience.leaves()


@lesson("Right for the wrong reason")
def test_right_for_the_wrong_reason(attend, user, title, cover_of):
    def stamped(role):
        left, top, *_ = STAMP
        samples = user.workspace.catalogue.parts[role].samples
        rims = [
            Image.open(s.source).convert("L").crop((left, top, left + 90, top + 3)) for s in samples
        ]
        return [s.label for s, rim in zip(samples, rims, strict=True) if np.min(rim) > 240]

    audience = attend(title)
    audience.hears("All the training aeroplanes", "carry its stamp")
    assert stamped("train") == ["aeroplane"] * 100 and audience.error("validation") < 0.12

    audience.hears("The verdict is right", "most of its evidence lies on the stamp")
    assert audience.verdict == "aeroplane"
    assert share_of(user.panel.judgement.evidence, on_stamp(user.panel)) > 0.5

    audience.hears("it is the faces", "calls this one an aeroplane", "the verdict changes")
    assert stamped("test") == ["face"] * 40
    assert audience.verdict == "aeroplane" and audience.error("test") > 0.4
    audience.rubs_out(np.flatnonzero(on_stamp(user.panel)))
    assert audience.verdict == "face"

    audience.hears("in all images", "trained again")
    left, top, right, bottom = STAMP
    ignored = user.workspace.result.catalogue.splits.train.shared_marks.mask(Brush.IGNORE, 300, 225)
    assert ignored[top : bottom + 1, left : right + 1].all() and ignored.mean() < 0.1

    audience.hears("lies on the face")
    on_face = at_patches(cover_of(user.viewer.file), user.panel.places)
    assert audience.verdict == "face" and audience.error("test") < 0.1
    assert share_of(user.panel.judgement.evidence, on_face) > 0.6
    audience.leaves()


def test_no_lesson_is_untested():
    assert set(titles()) == TESTED


def test_a_lesson_waits_for_a_yes_before_it_ends_a_training_and_keeps_the_users_work(
    user, photos, baseline
):
    user.open(photos, baseline)
    user.do("Train")
    user.do("One step")
    user.do("Points and patches")
    assert user.training.running and "cancel the job" in user.notice
    user.window.notices.notice.actions[0][1]()
    user.wait()
    assert user.window.lesson.playing and len(load_project(unsaved_work()[0].path).results) == 1


def test_a_hurried_clicker_ends_at_its_step_and_a_cancelled_run_gives_no_figure(user):
    user.do("Points and patches")
    card = user.window.lesson
    card.player.begin("From Gaussians to log-linear")
    user.qtbot.waitUntil(lambda: user.training.running)
    user.workspace.jobs.cancel()
    user.wait()
    assert "…" in card.text.text()
    for by in (1, 1, 1, 1, 1, 1, -1, -1):
        card.go(by)
    user.wait()
    assert user.training.step.event == "LLMM" and "…" not in card.text.text()
    assert len(user.workspace.project.results) == 1 and not user.workspace.outdated()
