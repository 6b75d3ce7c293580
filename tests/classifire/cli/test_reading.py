"""The options that choose a reading, and the tables that commands write."""

import codecs
import json
import shutil

import pytest

from classifire.__main__ import main
from llmm_core import open_data, train
from llmm_core.settings_text import as_toml
from tests.helpers import rows_of


@pytest.fixture
def farm(shapes, quick, tmp_path, monkeypatch):
    """A table with two columns that could be the labels, and one image without a row."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quick.toml").write_text(as_toml(quick))
    (tmp_path / "farm").mkdir()
    lines = ["photo,shape,site"]
    for at, sample in enumerate(open_data(shapes).train.samples):
        name = f"{at}{sample.file.suffix}"
        shutil.copy(sample.file, tmp_path / "farm" / name)
        lines += [f"{name},{sample.label},s{at % 2}"] * bool(at)
    (tmp_path / "farm" / "labels.csv").write_text("\n".join(lines))
    return len(lines) - 1


@pytest.mark.parametrize(
    "command",
    ["check", "train --out m.llmm", "crossval", "sweep --vary steps=1", "tune", "extract --out f"],
)
def test_a_command_refuses_and_names_the_option(farm, capsys, command):
    name, *more = command.split()
    assert main([name, "farm", *more]) == 1
    assert "--label-column shape" in capsys.readouterr().err
    assert main([name, "farm", *more, "--label-column", "colour"]) == 1
    assert "no column 'colour'" in capsys.readouterr().err


def test_the_choice_holds_for_training_and_measuring(farm, capsys):
    choice = ["--label-column", "shape", "--json"]
    assert main(["train", "farm", "--out", "m.llmm", "--settings", "quick.toml", *choice]) == 0
    trained = json.loads(capsys.readouterr().out)
    assert main(["evaluate", "m.llmm", "farm", *choice]) == 0
    measured = json.loads(capsys.readouterr().out)
    assert trained["training_images"] == farm
    for told in (trained, measured):
        assert any("the column 'site'" in warning for warning in told["warnings"])


def test_check_writes_what_it_read(farm, tmp_path, capsys):
    line = ["check", "farm", "--label-column", "shape", "--group-column", "site", "--out", "r.csv"]
    assert main([*line, "--json"]) == 0
    told, rows = json.loads(capsys.readouterr().out), rows_of(tmp_path / "r.csv")
    assert (told["splits"]["unlabelled"], told["reading"]["format"]) == (1, "table")
    assert list(rows[0]) == ["file", "split", "group", "label", "x", "y", "width", "height"]
    assert [row["split"] for row in rows] == ["train"] * farm + ["unlabelled"]
    assert rows[0]["group"] == "s1" and (tmp_path / rows[0]["file"]).is_file()
    assert main(line) == 1 and "--force" in capsys.readouterr().err
    assert main(["check", "r.csv", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["splits"] == told["splits"]


def test_only_a_file_that_excel_would_garble_gets_a_mark(
    shapes, quick, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    train(shapes, quick).save("m.llmm")
    image, table = open_data(shapes).train.files[0], tmp_path / "v.csv"
    (tmp_path / "new").mkdir()
    marks = []
    for name in ("a.png", "Bär.png", "c.png"):
        shutil.copy(image, tmp_path / "new" / name)
        assert main(["predict", "m.llmm", "new", "--out", "v.csv", "--resume"]) == 0
        marks.append(
            (
                table.read_bytes().startswith(codecs.BOM_UTF8),
                table.read_bytes().count(codecs.BOM_UTF8),
            )
        )
    assert marks == [(False, 0), (True, 1), (True, 1)]
    assert [row["file"][4:] for row in rows_of(table)] == ["a.png", "Bär.png", "c.png"]
    capsys.readouterr()
    assert main(["predict", "m.llmm", "new"]) == 0
    assert capsys.readouterr().out.startswith("file,")
