import csv
import json
import shutil
from pathlib import Path

import pytest

from llmm_core import detect
from llmm_core.batches.sorted_folders import SortedFolders
from llmm_core.settings_text import as_toml


@pytest.fixture
def cli(classifire, scenes, detector, quick_detector, tmp_path, monkeypatch):
    """Runs a command beside `scenes`, `model.llmm` and `quick.toml`."""
    shutil.copytree(scenes, tmp_path / "scenes")
    detector.save(tmp_path / "model.llmm")
    (tmp_path / "quick.toml").write_text(as_toml(quick_detector))
    monkeypatch.chdir(tmp_path)
    return classifire


def test_detect_writes_what_python_finds(cli, detector):
    header, *rows = cli("detect model.llmm scenes/test-0.png").rows
    assert header == ["file", "label", "score", "x", "y", "width", "height"]
    for row, box in zip(rows, detect(detector, "scenes/test-0.png"), strict=True):
        assert row[:2] == [str(Path("scenes/test-0.png")), box.label]
        expected = box.score, box.x, box.y, box.width, box.height
        assert list(map(float, row[2:])) == pytest.approx(expected, abs=0.5)


def test_thresholds_select_from_all_boxes(cli):
    header, *rows = cli("detect model.llmm scenes --all").rows
    strong = [row for row in rows if float(row[2]) >= -2]
    assert 0 < len(strong) < len(rows)
    assert cli("detect model.llmm scenes --threshold -2").rows == [header, *strong]
    assert cli("detect model.llmm scenes --threshold 900").rows == [header]
    cli("detect model.llmm scenes --threshold 0 --all", 2)


def test_unreadable_files_are_named_and_nothing_is_lost(cli):
    Path("scenes/torn.png").write_text("torn")
    done = cli("detect model.llmm scenes --out boxes.csv")
    assert "torn.png: unreadable" in done.err and "17 images" in done.err
    table = Path("boxes.csv").read_bytes()
    assert "--force" in cli("detect model.llmm scenes --out boxes.csv", 1).err
    assert cli("detect model.llmm scenes/torn.png --out boxes.csv --force", 1).err.count("\n") == 1
    assert (
        "one of the images" in cli("detect model.llmm scenes --out scenes/torn.png --force", 1).err
    )
    assert Path("boxes.csv").read_bytes() == table


def test_train_and_evaluate_agree(cli):
    line = "train scenes/train.csv --test scenes/test.csv --settings quick.toml --out new.llmm"
    trained = json.loads(cli(f"{line} --json").out)
    measured = json.loads(cli("evaluate new.llmm scenes/test.csv --json").out)
    assert trained["classes"] == measured["classes"]
    assert measured["mean_average_precision"] > 0.95 and measured["objects"] == 10
    assert measured["classes"]["ring"]["curve"]["recall"][-1] == 1
    assert "average precision" in cli("evaluate new.llmm scenes/test.csv").out


def test_test_data_of_other_classes_is_refused_before_training(cli, shapes):
    shutil.copytree(shapes / "test", "other")
    line = "train scenes/train.csv --test other --settings quick.toml --out new.llmm"
    assert "has no class" in cli(line, 1).err and not Path("new.llmm").exists()


def test_predict_names_what_detect_finds(cli):
    boxes = cli("detect model.llmm scenes").rows[1:]
    header, *rows = cli("predict model.llmm scenes").rows
    assert header == ["file", "label", "status", "p_cross", "p_ring", "p_background"]
    for file, label, *_ in rows:
        assert set(label.split(";")) == {box[1] for box in boxes if box[0] == file}
    assert "cross;ring" in cli("explain model.llmm scenes/test-0.png --out why.png").out


def test_a_search_cut_anywhere_resumes_to_the_whole(cli):
    line = "detect model.llmm scenes/test-0.png scenes/test-1.png --out t.csv --sort-into out"
    cli(line)
    whole = Path("t.csv").read_bytes()
    ends = [at + by for at, byte in enumerate(whole) if byte == ord("\n") for by in (-4, 1)]
    for cut in ends:
        Path("t.csv").write_bytes(whole[:cut])
        cli(f"{line} --resume")
        assert Path("t.csv").read_bytes() == whole, cut
    assert sorted(path.parent.name for path in Path("out").glob("*/*")) == [
        *["cross"] * 2,
        *["ring"] * 2,
    ]


def test_a_search_of_another_detector_is_not_resumed(cli):
    cli("train scenes/train.csv --settings quick.toml --seed 1 --out other.llmm")
    cli("detect other.llmm scenes --out t.csv")
    assert "another model" in cli("detect model.llmm scenes --out t.csv --resume", 1).err


@pytest.mark.parametrize("command", ["predict", "detect"])
def test_a_folder_that_goes_away_fails_the_run_and_is_made_up_for(cli, command, monkeypatch):
    line = f"{command} model.llmm scenes --out t.csv --sort-into out"
    whole = cli(f"{command} model.llmm scenes --sort-into all").rows
    with monkeypatch.context() as patch:
        patch.setattr(SortedFolders, "begin", lambda _: Path("scenes").rename("away"))
        assert "scenes: went away" in cli(line, 1).err
    Path("away").rename("scenes")
    cli(f"{line} --resume")
    assert list(csv.reader(Path("t.csv").read_text().splitlines())) == whole
    assert len([*Path("out").glob("*/*")]) == len([*Path("all").glob("*/*")])


def test_holding_out_gives_a_test_figure(cli):
    line = "train scenes/train.csv --settings quick.toml --set rounds=0 --out new.llmm --hold-out"
    assert "Test: Mean average precision" in cli(line).out


@pytest.mark.parametrize(
    "command",
    [
        "crossval scenes --folds 2 --report r.html",
        "sweep scenes --vary densities=2,4 --out t.csv",
        "tune scenes --seconds 0 --out best.toml",
    ],
)
def test_the_commands_that_measure_take_a_detector(cli, command):
    done = cli(f"{command} --settings quick.toml --set rounds=0")
    assert "mean average precision" in (done.out + done.err).lower()
