"""`suggest` and `suspects`, on the command line and in Python."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from classifire.__main__ import main
from llmm_core import InputError, open_data, suggest, suspects
from llmm_core.settings_text import as_toml
from tests.helpers import rows_of


@pytest.fixture
def truth(shapes, quick, tmp_path, monkeypatch):
    """The true class of each of the 60 images in the folder `pile`, by its name."""
    monkeypatch.chdir(tmp_path)
    Path("quick.toml").write_text(as_toml(quick))
    Path("pile").mkdir()
    files = enumerate(sorted(shapes.rglob("*.png")))
    return {Path(shutil.copy(file, f"pile/{at}.png")).name: file.parent.name for at, file in files}


def run(*words):
    assert main([*map(str, words), "--out", "out.csv", "--force", "--settings", "quick.toml"]) == 0
    return rows_of("out.csv")


def write(path, rows):
    with Path(path).open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def name(row):
    return Path(row["file"]).name


def test_answering_what_is_asked_sorts_the_folder(truth, capsys):
    rows = run("suggest", "pile")
    assert list(rows[0]) == ["file", "label", "source", "confidence", "ask"] and len(rows) == 60
    assert not any(row["label"] or row["confidence"] for row in rows)
    assert sorted(int(row["ask"]) for row in rows if row["ask"]) == list(range(1, 51))
    answers = []
    for _ in range(4):
        answers += [(r["file"], truth[name(r)]) for r in rows if 0 < int(r["ask"] or 0) <= 10]
        capsys.readouterr()
        labels = write("answers.csv", [("file", "label"), *answers])
        rows = run("suggest", "pile", "--labels", labels, "--json")
    told = json.loads(capsys.readouterr().out)
    assert sum(row["source"] == "given" and not row["ask"] for row in rows) == 40
    assert sum(row["label"] != truth[name(row)] for row in rows) <= told["estimate"]["high"] < 8
    assert not told["warnings"] and sum(told["suggested"].values()) == len(told["ask"]) == 20
    assert run("suggest", "pile", "--labels", shutil.copy("out.csv", "again.csv")) == rows


@pytest.mark.parametrize("table", ["answers.csv", "pile/answers.csv", "else/where/answers.csv"])
@pytest.mark.parametrize("start", ["", "pile/", "{}/pile/"])
def test_names_may_start_from_several_folders(truth, tmp_path, capsys, table, start):
    Path(table).parent.mkdir(parents=True, exist_ok=True)
    answers = [("0.png", "rings"), ("6.png", "rings"), ("0.png", "crosses"), ("7.png", "")]
    write(table, [("file", "label"), *((start.format(tmp_path) + f, c) for f, c in answers)])
    rows = run("suggest", "pile", "--labels", table)
    given = {name(row): row["label"] for row in rows if row["source"] == "given"}
    assert given == {"0.png": "crosses", "6.png": "rings"} and len(rows) == 60
    assert start or "Warning" not in capsys.readouterr().err


def test_a_table_of_other_images_teaches_and_an_empty_one_does_not(truth, shapes, capsys):
    known = [(sample.file, sample.label) for sample in open_data(shapes).train.samples]
    rows = run("suggest", "pile", "--labels", write("other.csv", [("file", "label"), *known]))
    assert len(rows) == 60 and np.mean([row["label"] == truth[name(row)] for row in rows]) > 0.9
    assert "45 images outside pile" in capsys.readouterr().err
    rows = run("suggest", "pile", "--labels", write("none.csv", [("file", "label")]))
    assert not any(row["label"] for row in rows)


def test_a_partly_sorted_folder_with_odd_names_and_a_broken_file(truth, capsys):
    for file, folder in (("0.png", "=1+1"), ("6.png", "NA")):
        Path("pile", folder).mkdir()
        shutil.move(f"pile/{file}", f"pile/{folder}")
    Path("pile/broken.png").touch()
    rows = {name(row): row for row in run("suggest", "pile")}
    assert len(rows) == 61 and [rows[n]["label"] for n in ("0.png", "6.png")] == ["'=1+1", "'NA"]
    assert not (rows["broken.png"]["label"] or rows["broken.png"]["ask"])
    assert "broken.png: the file is empty" in capsys.readouterr().err
    assert open_data("out.csv").train.classes == ("=1+1", "NA")


def test_suspects(truth, capsys):
    labels = truth | {"0.png": "stripes", "40.png": "crosses"}
    write("pile/labels.csv", [("file", "label"), *labels.items()])
    rows = run("suspects", "pile", "--json")
    assert list(rows[0]) == ["file", "label", "suggested", "score"] and len(rows) == 60
    assert {name(r): r["suggested"] for r in rows[:2]} == {"0.png": "crosses", "40.png": "rings"}
    scores = [float(row["score"]) for row in rows]
    assert scores == sorted(scores, reverse=True)
    assert len(json.loads(capsys.readouterr().out)["suspects"]) == sum(s > 0.5 for s in scores)


def test_suspects_of_tags_are_the_missing_and_the_added_ones(truth, quick):
    right = {"crosses": "lines;small", "rings": "small", "stripes": "lines"}
    tags = {file: right[kind] for file, kind in truth.items()}
    slips = {"0.png": "small", "40.png": "lines;small"}
    write("pile/labels.csv", [("file", "label"), *(tags | slips).items()])
    rows = run("suspects", "pile")
    assert {name(row): row["label"] for row in rows[:2]} == slips and len(rows) == 60
    assert rows[0]["suggested"] == tags[name(rows[0])]
    reason = suspects("pile", quick).reason("pile/40.png")
    assert (reason.label, reason.rival) == ("no lines", "lines") and reason.lead > 0
    files, lists = (
        [f"pile/{file}" for file in truth],
        [row.split(";") for row in (tags | slips).values()],
    )
    lists[7] += ["rare"]
    ranked = suspects(files, quick, labels=lists)
    assert {row.file.name for row in ranked[:2]} == slips.keys() and ranked[2].score < 0.5
    with pytest.raises(InputError, match="has tags"):
        suggest(files, quick, labels=lists)


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("suspects pile --out o.csv", "two or more classes"),
        ("suggest tags.csv --out o.csv", "has tags"),
        ("suggest gone --out o.csv", "no such file or folder"),
        ("suggest pile --labels gone.csv --out o.csv", "gone.csv: no such file"),
        ("suggest pile --labels lost.csv --out o.csv", "no such file"),
        ("suggest pile --labels tags.csv --out tags.csv --force", "is an input"),
        ("suggest pile --out tags.csv", "exists already"),
        ("train pile --out o.csv", "60 images but no labels"),
    ],
)
def test_one_clear_line(truth, capsys, command, cause):
    write("tags.csv", [("file", "label"), ("pile/0.png", "a;b"), ("pile/1.png", "a")])
    write("lost.csv", [("file", "label"), ("x.png", "a"), ("y.png", "b")])
    assert main(command.split()) == 1
    assert cause in capsys.readouterr().err and not Path("o.csv").exists()


def test_arrays_in_python(truth, quick):
    images, labels = [np.asarray(Image.open(f"pile/{n}")) for n in truth], list(truth.values())
    table = suggest(images, quick, labels=[None if at % 3 else n for at, n in enumerate(labels)])
    assert np.mean([row.label == own for row, own in zip(table, labels, strict=True)]) > 0.9
    assert table.reason(table[1].file).label == table[1].label
    for bad, cause in ((["a"], "1 for 60"), ({"x.png": "a"}, "not among"), ("a.csv", "a folder")):
        with pytest.raises(InputError, match=cause):
            suggest(images, quick, labels=bad)
