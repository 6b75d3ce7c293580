"""The toy task of the architecture page, added from outside, gets every command."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from classifire.__main__ import main


@pytest.fixture
def run(toy_task, tmp_path, monkeypatch, capsys):
    random = np.random.default_rng(0)
    for split, name, number in np.ndindex(2, 2, 10):
        folder = tmp_path / "photos" / ("train", "test")[split] / ("blue", "red")[name]
        folder.mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 150, (32, 32, 3)) + np.eye(3)[2 - 2 * name] * 100
        Image.fromarray(pixels.astype(np.uint8)).save(folder / f"{number}.png")
    monkeypatch.chdir(tmp_path)

    def command(line):
        assert main(line.split()) == 0
        return capsys.readouterr().out

    return command


def test_it_trains_saves_evaluates_and_predicts(run):
    trained = json.loads(run("train photos --preset colours --out m --report r.html --json"))
    assert (trained["task"], trained["error_rate"], trained["images"]) == ("colours", 0, 20)
    assert trained["headline"] in Path("r.html").read_text("utf-8")
    assert json.loads(run("evaluate m photos --json"))["confusion"] == [[10, 0], [0, 10]]
    assert "learned from all 20" in json.loads(run("evaluate m photos/train --json"))["warnings"][0]
    run("predict m photos/test/red --out t.csv --sort-into sorted")
    run("predict m photos/test --out t.csv --sort-into sorted --resume")
    rows = list(csv.DictReader(Path("t.csv").read_text("utf-8-sig").splitlines()))
    assert [row["label"] for row in rows] == ["red"] * 10 + ["blue"] * 10
    assert len(list(Path("sorted/blue").iterdir())) == 10


def test_it_is_measured_swept_and_tuned(run):
    assert json.loads(run("crossval photos --preset colours --json"))["error_rate"] == 0
    swept = json.loads(run("sweep photos --preset colours --vary colours.cells=8,1 --json"))
    assert len(swept["rows"]) == 2 and swept["best"]["test_error_rate"] == 0
    run("tune photos --preset colours --set cells=5 --seconds 0 --out tuned.toml")
    assert json.loads(run("settings --settings tuned.toml --json"))["task"] == {
        "kind": "colours",
        "cells": 5,
    }
    assert re.search(r"colours +A toy", run("settings --list"))
