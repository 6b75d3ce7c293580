import csv
import io
import os
import shutil
import subprocess
import sys
import time
import tomllib
import types
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from classifire.__main__ import main
from classifire.cli.commands import COMMANDS
from llmm_core import load, open_data, train
from llmm_core.progress import Progress
from llmm_core.settings_text import as_toml

PROGRAM = [sys.executable, "-m", "classifire"]


@pytest.fixture(scope="module")
def saved(shapes, quick, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    train(shapes, quick).save(folder / "model.llmm")
    (folder / "quick.toml").write_text(as_toml(quick))
    return folder


@pytest.fixture
def cli(classifire, saved, shapes, tmp_path, monkeypatch):
    """Runs a command beside `shapes`, `model.llmm` and `quick.toml`."""
    shutil.copytree(saved, tmp_path, dirs_exist_ok=True)
    shutil.copytree(shapes, tmp_path / "shapes")
    monkeypatch.chdir(tmp_path)
    return lambda line, code=0: classifire(line.replace("QUICK", "--settings quick.toml"), code)


def test_train_and_evaluate_agree_with_python(cli, shapes):
    trained = cli("train shapes --out new/m.llmm QUICK --json --report r.html").json()
    expected = load("model.llmm").evaluate(open_data(shapes)).measures.as_json()
    assert Path("new/m.llmm").read_bytes() == Path("model.llmm").read_bytes()
    assert expected.items() <= cli("evaluate new/m.llmm shapes --json").json().items()
    assert trained["images"] == trained["gmd"]["images"] == 15
    assert trained["error_rate"] == expected["error_rate"] and trained["validation"]["images"] == 9
    assert expected["headline"] in Path("r.html").read_text("utf-8")


def test_without_test_data_no_figure_passes_for_a_test_figure(cli):
    assert "error_rate" not in cli("train shapes/train --out a QUICK --json").json()
    assert "no test figure" in cli("train shapes/train --out b QUICK").out
    held = cli("train shapes/train --out c QUICK --hold-out --json").json()
    assert (held["images"], held["training_images"]) == (9, 36)


def test_two_classes_have_eer_and_a_leak_is_warned_of(cli):
    shutil.rmtree("shapes/train/rings")
    Path("shapes/train/stripes/[red]bad.png").write_bytes(b"")
    result = cli("train shapes/train --test shapes/train --out m QUICK --json")
    assert {"eer", "auc"} <= result.json().keys() & result.json()["gmd"].keys()
    assert "learned from all 30" in result.err
    assert result.err.count("[red]bad.png: the file is empty") == 1


def test_evaluating_on_training_images_is_warned_of(cli):
    result = cli("evaluate model.llmm shapes/train --json --report r.html")
    (warning,) = result.json()["warnings"]
    assert "all 45" in warning and warning in result.err
    assert warning in Path("r.html").read_text("utf-8")
    assert not cli("evaluate model.llmm shapes").err


@pytest.mark.parametrize("command", ["train --out m", "sweep --vary steps=1", "tune --seconds 0"])
def test_every_command_that_trains_warns_of_leaks(cli, command):
    shutil.copytree("shapes/train", "shapes/val")
    name, _, rest = command.partition(" ")
    result = cli(f"{name} shapes {rest} QUICK --json")
    (warning,) = cli("check shapes --json").json()["warnings"]
    assert ": 45." in warning and warning in result.json()["warnings"] and warning in result.err


def test_test_images_are_held_against_validation_images_and_groups(cli):
    for folder in [*Path("shapes").glob("*/*")]:
        for file in [*folder.iterdir()]:
            (folder / file.stem).mkdir()
            file.rename(folder / file.stem / file.name)
    shutil.move("shapes/test", "other")
    shutil.copytree("other", "shapes/val")
    told = cli("train shapes --test other --group-by-subfolder --out m QUICK").err
    assert "duplicates in more than one split make the results optimistic: 15" in told
    assert "Groups in more than one split" in told


@pytest.mark.parametrize("name", ["what?.llmm", "quick.toml"])
def test_what_windows_would_refuse_is_found_before_the_work(cli, monkeypatch, name):
    def refusing(allowed):
        def call(path, *more, **named):
            if path.name == name:
                raise PermissionError(13, "refused")
            return allowed(path, *more, **named)

        return call

    for method in ("open", "touch"):
        monkeypatch.setattr(Path, method, refusing(getattr(Path, method)))
    assert "cannot be written: refused" in cli(f"train lost --out {name} --force", 1).err


def test_patterns_need_no_shell(cli):
    Path("shapes/test").rename("[2020]")
    assert cli("predict model.llmm [2020]/r*/?.png").out.count("\n") == 6
    assert "*.jpg: no such file" in cli("predict model.llmm *.jpg", 1).err


def test_an_input_under_another_name_is_not_replaced(cli):
    """As a name in another case is on Windows and macOS."""
    os.link("model.llmm", "other.llmm")
    assert "is an input" in cli("predict model.llmm shapes --out other.llmm --force", 1).err


def test_a_setting_without_effect_is_warned_of(cli):
    assert "rounds: has no effect" in cli("settings --set rounds=3").err
    assert not cli("settings --set rounds=3 --preset detector").err


@pytest.mark.skipif(sys.platform != "linux", reason="only there can file names be held to ASCII")
def test_a_name_that_the_file_system_cannot_spell_gets_one_line(cli):
    replace(load("model.llmm"), classes=("größe", "b", "c")).save("named.llmm")
    plain = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    words = [*PROGRAM, "predict", "named.llmm", "shapes/test", "--sort-into", "sorted"]
    ended = subprocess.run(words, env=plain, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr.count("\n")) == (1, 1) and "PYTHONUTF8" in ended.stderr


def test_training_goes_on_from_a_model(cli):
    tree = cli("train shapes --out m --start model.llmm --set steps=2 --seed 3 --json").json()
    settings = load("m").settings
    assert (settings.training.steps, settings.seed, settings.image.size) == (2, 3, 64)
    assert tree["error_rate"] < 0.2 and "gmd" not in tree


def test_tags_are_recognised(cli):
    rows = [
        f"{file},{int('rings' in file.parts)},{int('stripes' not in file.parts)}"
        for file in sorted(Path("shapes").rglob("*.png"))
    ]
    Path("tags.csv").write_text("\n".join(["file,round,marks", *rows]))
    assert cli("train tags.csv --hold-out --out m QUICK --json").json()["mean_auc"] > 0.9
    assert "Mean AUC" in cli("evaluate m tags.csv --report r.html").out
    assert cli("crossval tags.csv --folds 2 QUICK --json").json()["mean_auc"] > 0.9
    assert ",marks;round," in cli("predict m shapes/test/rings").out.replace(
        "round;marks", "marks;round"
    )
    cli("predict m shapes --out said.csv")
    assert cli("evaluate m said.csv --json").json()["error_rate"] == 0
    assert "its absence" in cli("explain m shapes/test/rings/0.png --label round").out
    assert "mean AUC" in cli("sweep tags.csv --vary steps=1,2 QUICK").err


def test_predict_names_unreadable_files_and_goes_on(cli):
    Path("shapes/test/bad.jpg").write_bytes(b"no")
    result = cli("predict model.llmm shapes/test shapes/train/rings/0.png --unsure-below 1")
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert len(rows) == 17 and "ok" not in {row["status"] for row in rows}
    assert result.err.count("\n") == 1 and "bad.jpg: unreadable" in result.err
    alone = cli("predict model.llmm shapes/test/bad.jpg", 1)
    assert alone.out.count("\n") == 2 and alone.err.count("\n") == 1


def test_explain_says_and_draws_what_the_report_does(cli):
    image = "shapes/test/rings/0.png"
    why = load("model.llmm").illustrate(image)
    said = cli(f"explain model.llmm {image} --alignment parts.png").out
    assert why.reason.replace("−", "-") in " ".join(said.split())
    with Image.open("parts.png") as picture:
        assert np.ptp(np.asarray(picture), axis=2).max() > 60


def test_explain_adds_up(cli):
    tree = cli("explain model.llmm shapes/test/rings/0.png --json --out e.jpg").json()
    assert tree["scores"] == load("model.llmm").predict("shapes/test/rings/0.png").scores
    for name, score in tree["scores"].items():
        total = tree["bias"][name] + sum(patch["scores"][name] for patch in tree["patches"])
        assert total == pytest.approx(score, abs=1e-3)
    with Image.open("e.jpg") as picture:
        assert picture.format == "JPEG"


def test_explain_draws_the_defects_that_predict_lists(cli):
    changes = {"image.size": 70, "task.false_alarms": 0.2}
    train("shapes/train/rings", "anomaly-sift", changes).save("parts.llmm")
    with Image.open("shapes/test/rings/0.png") as good:
        good.paste("white", (30, 30, 60, 60))
        good.save("bad.png")
    predicted = cli("predict parts.llmm bad.png --unsure-below 0.5")
    (row,) = csv.DictReader(io.StringIO(predicted.out))
    tree = cli("explain parts.llmm bad.png --out why.png --json").json()
    assert tree["label"] == row["label"] == "defect" and tree["score"] == float(row["score"])
    with Image.open("why.png") as picture:
        assert np.ptp(np.asarray(picture), axis=2).max() > 60
    assert row["threshold"] in cli("explain parts.llmm bad.png").out
    assert "no densities" in cli("explain parts.llmm bad.png --alignment a.png", 1).err
    assert "--unsure-below has no effect" in predicted.err


def test_videos_are_named_as_such_where_images_are_wanted(cli, write_video):
    Path("clips").mkdir()
    write_video(Path("clips/a.avi"), ["rings"] * 2, 1)
    assert "add --every" in cli("predict model.llmm clips", 1).err
    assert "takes one image" in cli("explain model.llmm clips/a.avi", 1).err
    assert "is a video" in cli("suggest clips/a.avi --out o.csv", 1).err


def test_check_finds_duplicates(cli):
    shutil.copy("shapes/train/rings/0.png", "shapes/test/stripes/copy.png")
    tree = cli("check shapes --json").json()
    assert tree["images"] == 61 and len(tree["duplicates"]) == 1 and tree["rejected"] == []
    assert "across splits, different labels" in cli("check shapes").out


def test_sweep_and_tune_write_what_other_commands_read(cli):
    line = "sweep shapes --vary densities=1,2 --vary steps=1,2 QUICK"
    printed = cli(line).out
    assert cli(f"{line} --out t.csv --json").json()["best"]["status"] == "ok"
    cli(f"{line} --out t.csv --resume")
    assert Path("t.csv").read_bytes().decode() == printed and printed.count("\n") == 5
    cli("tune shapes QUICK --seconds 0 --out best.toml --model best.llmm")
    as_trained = cli("settings --settings best.toml --set skip_grey=true --set mirror=true")
    assert as_trained.out == cli("settings best.llmm").out


def test_settings_are_resolved_in_order(cli):
    tree = tomllib.loads(cli("settings QUICK --set densities=7 --set seed=1 --seed 5").out)
    assert (tree["image"]["size"], tree["model"]["densities"], tree["seed"]) == (64, 7, 5)
    assert "thesis-baseline" in cli("settings --list").out
    cli("settings QUICK --out copy.toml")
    assert Path("copy.toml").read_bytes().decode() == cli("settings QUICK").out


@pytest.mark.parametrize(
    ("line", "code", "cause"),
    [
        ("trian", 2, "Did you mean 'train'"),
        ("--json", 2, "not a command"),
        ("sort shapes", 2, "Did you mean 'suggest' or 'predict'"),
        ("train shapes", 2, "train needs --out: the model file"),
        ("train shapes --out", 2, "--out needs a value"),
        ("train my shapes --out m", 2, "does not expect 'shapes'"),
        ("evaluate model.llmm", 2, "evaluate needs DATA"),
        ("train shapes --out m.onnx", 1, "only 'classifire export'"),
        ("predict model.llmm shapes --out table.xlsx", 1, "end the name in .csv"),
        ("predict shapes model.llmm", 1, "shapes: is not a model"),
        ("explain shapes/test/rings/0.png model.llmm", 1, "0.png: is not a model"),
        ("explain model.llmm shapes", 1, "takes one image"),
        ("export lost --out m.onnx", 1, "lost: no such file"),
        ("check model.llmm", 1, "is a model"),
        ("train shapes --out m --seed x", 2, "--seed"),
        ("train shapes --out m --colour", 2, "--colour"),
        ("predict model.llmm", 2, "image"),
        ("predict model.llmm shapes --resume", 2, "--out"),
        ("crossval shapes --group-by-subfolder", 1, "no folders below class folders"),
        ("crossval shapes --folds 1", 2, "--folds"),
        ("sweep shapes", 2, "--vary"),
        ("lost.llmm", 1, "lost.llmm: no such file"),
        ("train lost --out m", 1, "lost: no such file"),
        ("train lost --out model.llmm", 1, "--force"),
        ("train lost --out shapes --force", 1, "is a folder"),
        ("train lost --out quick.toml/m", 1, "cannot be written"),
        ("train lost --out m --report m", 1, "two outputs"),
        ("train lost --out m --report M", 1, "two outputs"),
        ("settings --out quick.toml", 1, "--force"),
        ("settings --out new.toml --json", 2, "--out"),
        ("train shapes --out m --set density=3", 1, "did you mean"),
        ("train shapes --out m --preset best", 1, "no 'best'"),
        ("train shapes/train/rings --out m", 1, "rings"),
        ("evaluate quick.toml shapes", 1, "quick.toml: not a ClassiFIRE model"),
        ("predict model.llmm lost", 1, "lost: no such file"),
        ("predict model.llmm shapes --out quick.toml", 1, "--force"),
        ("predict model.llmm shapes --out model.llmm --force", 1, "is an input"),
        ("predict model.llmm shapes --sort-into quick.toml", 1, "cannot hold"),
        ("explain model.llmm quick.toml", 1, "quick.toml: not an image"),
        ("explain model.llmm lost --out e.doc", 1, ".png"),
        ("explain model.llmm lost --label cats", 1, "no class 'cats'"),
        ("sweep shapes --vary densities", 1, "key=a,b,c"),
        ("sweep shapes --vary steps=1 --out quick.toml --resume", 1, "cannot be resumed"),
    ],
)
def test_a_fault_is_one_line_and_harms_nothing(cli, line, code, cause):
    def files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    before, result = files(), cli(line, code)
    assert cause in result.err and result.err.count("\n") == 1 and result.out == ""
    assert files() == before


@pytest.mark.parametrize(("error", "code"), [(MemoryError, 1), (KeyboardInterrupt, 130)])
def test_an_abrupt_end_is_one_line(cli, monkeypatch, error, code):
    def fail(*_given):
        raise error

    monkeypatch.setattr("llmm_core.data.audit.check.scan_splits", fail)
    assert cli("check shapes", code).err.count("\n") == 1


def test_a_path_or_nothing_opens_the_window(cli, monkeypatch):
    opened = []
    monkeypatch.setitem(
        sys.modules, "classifire.views.app", types.SimpleNamespace(run=opened.append)
    )
    for line in ("", "shapes", "model.llmm"):
        cli(line)
    assert opened == [None, Path("shapes"), Path("model.llmm")]


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(cli, name):
    assert f"classifire {name}" in cli(f"{name} --help").out == cli(f"help {name}").out


def test_a_terminal_gets_a_bar_that_reads_no_markup(monkeypatch):
    from classifire.cli import progress

    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setattr(progress, "_SECONDS_BEFORE_BAR", 0)
    monkeypatch.setenv("TERM", "xterm")
    progress.run(step for step in [Progress("[/red] :x:", 1, 2)])
    assert "[/red] :x: 1/2" in terminal.getvalue()


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", {"PySide6", "numba", "sklearn", "numpy"}),
        ("predict model.llmm shapes/test/rings/0.png", {"PySide6", "sklearn", "rich", "unittest"}),
        ("train shapes --out m --settings quick.toml", {"PySide6", "sklearn", "rich", "joblib"}),
    ],
)
def test_commands_import_only_what_they_need(cli, line, unwanted):
    code = "import sys, classifire.__main__ as m; assert not m.main(); print(*sys.modules)"
    run = subprocess.run(
        [sys.executable, "-c", code, *line.split()], capture_output=True, check=True
    )
    assert not unwanted & set(run.stdout.splitlines()[-1].decode().split())


def test_a_narrow_encoding_shows_escapes_but_a_table_keeps_names(cli, monkeypatch):
    Path("shapes/train/rings").rename("shapes/train/輪")
    for line, expected in (
        ("check shapes", rb"\u8f2a"),
        ("predict model.llmm shapes", "輪".encode()),
    ):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
        assert main(line.split()) == 0
        assert expected in sys.stdout.buffer.getvalue()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows reports a closed pipe otherwise")
def test_a_closed_pipe_is_one_line():
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([*PROGRAM, "settings"], stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert run.returncode == 1 and run.stderr.count("\n") == 1 and "closed" in run.stderr


def test_predict_resumes_after_a_kill(cli):
    for copy in range(6):
        shutil.copytree("shapes/train", f"many/{copy}")
    line, table = "predict model.llmm many --out t.csv --sort-into sorted", Path("t.csv")
    with subprocess.Popen([*PROGRAM, *line.split()]) as process:
        while process.poll() is None and not (table.exists() and table.stat().st_size > 500):
            time.sleep(0.001)
        process.kill()
    assert "done earlier" in cli(f"{line} --resume").err
    assert table.read_bytes().decode() == cli("predict model.llmm many").out
    originals = {file.read_bytes() for file in Path("many").rglob("*.png")}
    assert {file.read_bytes() for file in Path("sorted").glob("*/*.png")} - {b""} == originals
