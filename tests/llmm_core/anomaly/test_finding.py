"""Finding defects from Python and from the command line, on small drawn pictures."""

import csv
import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from classifire.__main__ import main
from classifire.examples.brackets import bracket
from llmm_core import (
    InputError,
    changed,
    cross_validate,
    finish,
    labelled_images,
    load,
    open_data,
    preset,
    train,
)
from llmm_core.anomaly import preparation, scoring
from llmm_core.archive import write_archive
from llmm_core.data.marks.marks import Brush, Marks
from llmm_core.experiments.fitting import fit
from llmm_core.task.storage import predictor_tree

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
SMALL = {"image.size": 112, "centres": 64}
BOX = np.s_[28:56, 56:84]


@pytest.fixture(scope="module")
def small():
    return changed(preset("anomaly-sift"), SMALL)


@pytest.fixture(autouse=True, scope="module")
def fewer_views():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(preparation, "_ENOUGH_CELLS", 700)
        yield


def surface(seed, flaw="", shape=(112, 112)):
    random = np.random.default_rng(seed)
    pixels = np.dstack([cv2.GaussianBlur(random.normal(128, 40, shape), (0, 0), 1.2)] * 3)
    if flaw == "stain":
        pixels[BOX] *= 1.3, 0.7, 0.6
    elif flaw == "lines":
        pixels[BOX][::7] -= 90
    elif flaw == "faint":
        pixels[BOX][:, ::7] -= 22
    return pixels.clip(0, 255).astype(np.uint8)


def surfaces(counts, first=0):
    labels = [name for name, count in counts.items() for _ in range(count)]
    return labelled_images([surface(*each) for each in enumerate(labels, first)], labels)


def marked(data, label, brush=Brush.LOOK):
    cells = np.zeros((112, 112), np.uint8)
    cells[BOX] = brush
    marks = Marks.of(cells)
    if label is None:
        return replace(data, shared_marks=marks)
    samples = (replace(own, marks=marks) if own.label == label else own for own in data.samples)
    return replace(data, samples=tuple(samples))


@pytest.fixture(scope="module")
def mvtec(tmp_path_factory):
    root, mask = tmp_path_factory.mktemp("mvtec"), np.zeros((112, 112), np.uint8)
    mask[BOX] = 255
    files = [("train", "good")] * 24 + [("test", "good")] * 6
    for seed, (split, kind) in enumerate(files + [("test", "stain"), ("test", "lines")] * 3):
        pictures = {f"{split}/{kind}/{seed}.png": surface(seed, kind)[..., ::-1]}
        pictures |= {f"ground_truth/{kind}/{seed}_mask.png": mask} if kind != "good" else {}
        for name, picture in pictures.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(root / name), picture)
    return root


@pytest.fixture(scope="module")
def fitted(mvtec, small):
    return finish(fit(open_data(mvtec), small))


def test_the_figures_are_those_of_the_predictions_and_the_masks(fitted):
    finder, test = fitted.predictor, fitted.evaluations["test"]
    found = [finder.predict(file) for file in test.data.files]
    is_defect = [sample.label != "good" for sample in test.data.samples]
    assert [each.label == "defect" for each in found] == is_defect
    np.testing.assert_allclose([each.score for each in found], test.scores, rtol=1e-5)
    masks = np.zeros((len(found), 112, 112), bool)
    masks[(is_defect, *BOX)] = True
    expected = roc_auc_score(masks.ravel(), np.ravel([each.map.pixels() for each in found]))
    assert test.metrics["pixel_auc"] == pytest.approx(expected, abs=1e-3)
    assert (test.metrics["auc"], test.metrics["pointing_rate"], test.mistakes()) == (1, 1, [])


def test_figures_on_images_of_one_kind_say_what_they_cannot_tell(fitted, mvtec):
    for folder, note in (("good", "shows a defect"), ("stain", "is labelled as good")):
        notes = fitted.predictor.evaluate(mvtec / "test" / folder).notes
        assert sum("None of these" in each for each in notes) == 1
        assert any(note in each for each in notes)


def test_a_defect_is_outlined_and_warm_and_a_good_part_stays_clear(fitted):
    bad, good = (fitted.predictor.illustrate(surface(99, flaw), "good") for flaw in ("stain", ""))
    assert bad.defects[0].box == pytest.approx((56, 28, 28, 28), abs=14)
    heat = bad.layers[0]
    assert heat.values.min() == 0 and heat.values[BOX].mean() > heat.scale / 2
    assert good.layers[0].values.max() < good.layers[0].scale / 2 and not good.defects


def test_held_out_scores_are_like_those_of_new_images(fitted):
    finder, validation = fitted.predictor, fitted.evaluations["validation"]
    new = [finder.predict(surface(seed)).score for seed in range(100, 130)]
    assert np.median(new) == pytest.approx(np.median(finder.held_out.good), rel=0.025)
    judged = validation.judges[5].predict(validation.data.files[5])
    assert judged.score == pytest.approx(validation.scores[5], rel=1e-5)
    assert "24 held-out good images" in validation.notes[0] and "49 or more" in validation.notes[0]


def test_the_nearest_good_patch_is_cut_from_the_image_that_it_names(fitted):
    finder, samples = fitted.predictor, {own.key: own for own in fitted.data.train.samples}
    grid = finder.predict(fitted.data.train.files[0]).map.grid
    for cell in range(len(grid.patches)):
        near = finder.nearest_good(grid, cell)[0]
        if samples[near.key] is fitted.data.train.samples[0]:
            frames = near.frame, grid.around(*np.argwhere(grid.watched)[cell])
            if np.allclose(*frames):
                break
    else:
        pytest.fail("no patch of a training image leads back to itself")
    row, column = 14 * np.argwhere(grid.watched)[cell]
    shown = finder.close_up(samples[near.key].source, near.frame, 70)[28:42, 28:42]
    np.testing.assert_array_equal(
        shown, cv2.imread(str(samples[near.key].file))[row:, column:][:14, :14]
    )


def test_bad_examples_and_marks_help_and_other_kinds_are_still_found(small):
    test, aucs = surfaces({"good": 30, "faint": 15}, 200), []
    with_three = surfaces({"good": 30, "faint": 3})
    for data in (surfaces({"good": 30}), marked(with_three, "faint")):
        finder = train(data, small)
        aucs.append(finder.evaluate(test).metrics["auc"])
    assert aucs[0] + 0.1 < aucs[1] > 0.9
    assert [finder.predict(surface(99, kind)).label for kind in ("stain", "lines")] == [
        "defect"
    ] * 2
    before, after = (train(surfaces({"good": 30, "lines": n}), small) for n in (0, 1))
    assert after.scorer.known and after.threshold < 1.1 * before.threshold
    strict = finder.with_limit(misses=0.01)
    assert strict.threshold < finder.held_out.bad.min() < 1.01 * strict.threshold
    assert "3 held-out defects" in strict.evaluate(test).notes[0]
    assert "63 %" in strict.evaluate(test).notes[0]
    assert strict.with_limit(false_alarms=0.02).threshold == finder.threshold


def test_what_is_ignored_in_all_images_cannot_raise_an_alarm(small, tmp_path):
    train(marked(surfaces({"good": 8}), None, Brush.IGNORE), small).save(tmp_path / "model")
    scores = [load(tmp_path / "model").predict(surface(99, kind)).score for kind in ("", "stain")]
    assert scores[0] == scores[1]


def test_a_turned_part_with_a_missing_hole_and_no_part_at_all(small, tmp_path):
    random = np.random.default_rng(0)
    parts = [bracket("good", random)[0] for _ in range(12)]
    changes = {"image.size": 252, "centres": 256}
    train(parts, small, changes, labels=["ok"] * 12).save(tmp_path / "model")
    finder, (picture, mask) = load(tmp_path / "model"), bracket("missing_hole", random)
    found = finder.predict(picture)
    y, x = np.unravel_index(found.map.pixels().argmax(), mask.shape)
    assert finder.pipeline.alignment and found.label == "defect" and mask[y, x]
    assert finder.predict(bracket("good", random)[0]).label == "ok"
    assert finder.predict(np.full((200, 300), 45, np.uint8)).label == "defect"


def test_a_part_that_is_missing_from_its_place_is_a_defect(small):
    def board(seed, with_part=True):
        pixels, (x, y) = (
            surface(seed, shape=(252, 252)),
            np.random.default_rng(seed).integers(0, 9, 2),
        )
        if with_part:
            pixels[50 + y : 190 + y, 50 + x : 190 + x] = 30, 30, 90
        return pixels

    finder = train([board(n) for n in range(6)], small, {"image.size": 252}, labels=["good"] * 6)
    assert [finder.predict(board(9, each)).label for each in (True, False)] == ["good", "defect"]


def test_a_large_picture_goes_through_tiles_within_its_region(small, monkeypatch):
    monkeypatch.setattr(scoring, "_BLOCK", 500)
    changes = {"image.detail": 12, "image.region": [0.1, 0, 1, 1]}
    finder = train(
        [surface(n, shape=(224, 560)) for n in range(3)], small, changes, labels=["good"] * 3
    )
    picture = surface(9, shape=(448, 840))
    picture[300:330, 700:730] = picture[100:130, 20:50] = 200, 60, 40
    seen = []
    (defect,) = finish(finder.judging(picture), seen.append).defects
    assert defect.box == pytest.approx((700, 300, 30, 30), abs=15)
    assert {each.stage for each in seen} == {"Looking at tiles", "Comparing with good parts"}


def test_surfaces_of_any_size_and_a_single_recording(small):
    pictures = [surface(n, shape=(90 + 20 * n, 150)) for n in range(6)]
    data = labelled_images(pictures, ["good"] * 6)
    data = replace(data, samples=tuple(replace(own, group="take") for own in data.samples))
    finder = train(data, small)
    assert len(finder.held_out.good) == 6
    assert finder.predict(surface(9, "stain", (140, 120))).label == "defect"
    assert finder.predict(surface(9, shape=(8, 900))).score > 0


def test_cross_validation_pools_its_folds(small):
    result = finish(cross_validate(surfaces({"good": 9, "stain": 3}), small, folds=3))
    assert result.pooled.metrics["auc"] == 1 and len(result.pooled.thresholds) == 12


@pytest.mark.parametrize(
    ("counts", "changes", "message"),
    [
        ({"good": 1, "stain": 2}, {}, "at least 2 different"),
        ({"left": 2, "right": 2}, {}, "which of 'left', 'right'"),
        ({"good": 2}, {"task.good": "fine"}, "no 'fine'"),
        ({"good": 2}, {"misses": 0.01}, "needs images of defects"),
    ],
)
def test_what_cannot_work_is_named(small, counts, changes, message):
    with pytest.raises(InputError, match=message):
        train(surfaces(counts), small, changes)


def test_without_the_weights_it_says_so_and_uses_sift(small, monkeypatch, tmp_path):
    monkeypatch.setenv("CLASSIFIRE_WEIGHTS", str(tmp_path))
    with pytest.warns(UserWarning, match="uses dense SIFT and colour"):
        finder = train(surfaces({"good": 4}), "anomaly", SMALL)
    assert finder.settings.features == small.features


def test_the_network_needs_only_four_good_images(published_weights):
    finder = train(surfaces({"good": 4}), "anomaly", SMALL)
    assert finder.settings.features[0].descriptor.sha256
    assert [finder.predict(surface(9, kind)).label for kind in ("", "lines")] == ["good", "defect"]


@pytest.mark.parametrize("part", ["whitening", "centres"])
def test_a_damaged_model_is_refused_when_it_is_opened(fitted, tmp_path, part):
    tree = predictor_tree(fitted.predictor)
    good = tree["scorer"]["good"]
    tree["scorer"]["good"] = good | {part: good[part][:, :-1]}
    write_archive(tmp_path / "model", "model", 2, tree)
    with pytest.raises(InputError, match="damaged"):
        load(tmp_path / "model")


def test_the_command_line(mvtec, fitted, tmp_path, monkeypatch, capsys):
    def run(line):
        assert main(line.split()) == 0
        return capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    shutil.copytree(mvtec, "parts")
    shutil.copytree(mvtec / "train" / "good", "flat")
    options = "--preset anomaly-sift --set image.size=112 --set centres=64"
    trained = json.loads(run(f"train parts {options} --out m.llmm --json --report r.html").out)
    assert (trained["task"], trained["auc"], trained["misses"]) == ("anomaly", 1, 0)
    assert json.loads(run("evaluate m.llmm parts --json").out)["pixel_auc"] == trained["pixel_auc"]
    assert "no effect" in run(f"train flat {options} --set steps=3 --out flat.llmm").err
    (tmp_path / "parts/test/broken.png").touch()
    run("predict flat.llmm parts/test --out table.csv --sort-into sorted")
    table = (tmp_path / "table.csv").read_text("utf-8-sig")
    rows = list(csv.DictReader(table.splitlines()))
    for row in (row for row in rows if row["status"] == "ok"):
        assert (row["label"] == "defect") == (float(row["area"]) > 0) == ("good" not in row["file"])
    assert len(rows) == 13 and len(list(tmp_path.glob("sorted/defect/*"))) == 6
    run("predict flat.llmm parts/test --out table.csv --resume")
    assert (tmp_path / "table.csv").read_text("utf-8-sig") == table
