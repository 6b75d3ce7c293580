import codecs
import csv
import io
import os
import shutil
import stat
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pytest

from llmm_core import InputError, train
from llmm_core.batches.running import Predicted, run_batch
from llmm_core.classifier.verdict import Verdict
from llmm_core.progress import finish
from llmm_core.task.prediction import PredictionTable
from tests.helpers import files_in, rows_of


@pytest.fixture(scope="module")
def model(shapes, quick):
    """It doubts nothing, so that every copy goes to its class."""
    model = train(shapes, quick).with_unsure_below(0)
    return replace(model, familiarity=replace(model.familiarity, limit=1e3, profile_limits=()))


@pytest.fixture
def photos(shapes, tmp_path):
    """Equal names in two folders, names that CSV must quote, and a file that is no image."""
    folder = tmp_path / "photos"
    for place, source in {
        "a/1.png": "rings/0.png",
        "b/1.png": "rings/1.png",
        "c/1.png": "rings/1.png",
        "é, ü.png": "stripes/0.png",
        "=SUM(A1).png": "crosses/0.png",
    }.items():
        (folder / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(shapes / "test" / source, folder / place)
    (folder / "broken.jpg").write_bytes(b"nothing")
    return folder


def test_every_file_has_a_row_with_the_librarys_verdict(model, photos, tmp_path):
    seen = []
    counts = finish(run_batch(model, [photos], tmp_path / "t.csv"), seen.append)
    rows = rows_of(tmp_path / "t.csv")
    assert list(rows[0]) == ["file", "label", "status", "p_crosses", "p_rings", "p_stripes"]
    assert (counts.total(), counts["unreadable"], len(rows)) == (6, 1, 6)
    assert [(p.done, p.total) for p in seen if isinstance(p, Predicted)][-1] == (6, 6)
    for row in rows:
        if row["file"].endswith("broken.jpg"):
            assert row["status"].startswith("unreadable: ") and row["label"] == row["p_rings"] == ""
        else:
            verdict = model.predict(row["file"])
            assert row["label"] == verdict.label
            assert float(row["p_rings"]) == pytest.approx(verdict.probabilities["rings"])


def test_names_stay_text_in_the_table_and_as_folders(model, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(photos)
    odd, table = replace(model, classes=("=1+1", "../x", "Unsure")), io.StringIO()
    finish(run_batch(odd, [Path()], table, sort_into=tmp_path / "out"))
    cells = [cell for row in csv.reader(io.StringIO(table.getvalue())) for cell in row]
    assert {"'=SUM(A1).png", "'=1+1"} <= {*cells} and not any(c.startswith("=") for c in cells)
    assert {p.name for p in tmp_path.iterdir()} == {"photos", "out"}
    assert "Unsure (class)" in {p.name for p in (tmp_path / "out").iterdir()}
    assert all(len(place.parts) == 2 for place in files_in(tmp_path / "out"))


def test_a_table_cut_at_any_byte_resumes_to_the_whole(model, photos, tmp_path):
    try:
        shutil.copy(photos / "a/1.png", photos / 'line\nbreak "x".png')
    except OSError:
        pytest.skip("this system has no such names")
    table = tmp_path / "t.csv"
    finish(run_batch(model, [photos], table))
    whole = table.read_bytes()
    ends = {at + by for at, byte in enumerate(whole) if byte in b'\n"\xc3' for by in (0, 1)}
    for cut in sorted(ends | {*range(0, len(whole), 61)}):
        table.write_bytes(whole[:cut])
        counts = finish(run_batch(model, [photos], table, resume=True))
        assert table.read_bytes() == whole, cut
    assert counts == {"earlier": 6, "unreadable": 1}


def test_resuming_knows_files_however_they_are_named(model, photos, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    finish(run_batch(model, [Path("photos/b")], Path("t.csv")))
    assert finish(run_batch(model, [photos], Path("t.csv"), resume=True))["earlier"] == 1
    assert len(rows_of(Path("t.csv"))) == 6


@pytest.mark.parametrize(
    "foreign",
    [
        None,
        b"my,own\r\n1,2\r\n",
        b"notes",
        b"\xff\xfe\n",
        b"file,label,status,p_crosses,p_rings,p_stripes\nTotal,,,1,2,3\n",
    ],
)
def test_resuming_refuses_and_keeps_another_table(model, shapes, quick, photos, tmp_path, foreign):
    table = tmp_path / "t.csv"
    if foreign:
        table.write_bytes(foreign)
    else:
        finish(run_batch(train(shapes, quick, {"seed": 1}), [photos / "a"], table))
    before = table.read_bytes()
    with pytest.raises(InputError, match=r"t\.csv.*: (cannot be resumed|is not a row)"):
        finish(run_batch(model, [photos], table, resume=True))
    assert table.read_bytes() == before


def test_sorting_copies_and_overwrites_nothing(model, photos):
    out = photos / "sorted"
    (out / "rings").mkdir(parents=True)
    (out / "rings/1.png").write_bytes(b"mine")
    before = files_in(photos)
    assert finish(run_batch(model, [photos], sort_into=out)).total() == 6
    after = files_in(photos)
    assert before.items() <= after.items()
    images = [data for p, data in before.items() if p.suffix == ".png" and data != b"mine"]
    assert sorted(after[place] for place in after.keys() - before.keys()) == sorted(images)
    assert finish(run_batch(model, [photos], sort_into=out)).total() == 6
    assert files_in(photos) == after


def test_copies_keep_their_time_but_not_their_locks(model, photos, tmp_path):
    original = photos / "é, ü.png"
    os.utime(original, (10**9, 10**9))
    original.chmod(stat.S_IREAD)
    for _ in range(2):
        finish(run_batch(model, [original], sort_into=tmp_path / "out"))
    (copy,) = (tmp_path / "out").glob("*/*")
    assert copy.stat().st_mtime == 10**9 and copy.stat().st_mode & stat.S_IWRITE


def test_resuming_does_not_pass_off_a_part_of_the_copies_as_all(model, photos, tmp_path):
    table = tmp_path / "t.csv"
    finish(run_batch(model, [photos / "a"], table))
    with pytest.raises(InputError, match="has no copies"):
        finish(run_batch(model, [photos], table, sort_into=tmp_path / "out", resume=True))


def test_doubtful_images_get_their_own_piles(model, photos, tmp_path):
    for pile, limit in (("unsure", 1e9), ("unfamiliar", 1e-9)):
        wary = replace(
            model.with_unsure_below(1),
            familiarity=replace(model.familiarity, limit=limit, profile_limits=()),
        )
        finish(run_batch(wary, [photos], sort_into=tmp_path / pile))
        assert [place.parts[0] for place in files_in(tmp_path / pile)] == [pile] * 5


def test_outputs_never_mix_with_the_originals(model, photos, shapes):
    before = files_in(photos)
    with pytest.raises(InputError, match="would mix"):
        finish(run_batch(model, [photos], sort_into=photos))
    with pytest.raises(InputError, match="would mix"):
        finish(run_batch(model, [shapes / "test/rings"], sort_into=shapes / "test"))
    with pytest.raises(InputError, match="one of the images"):
        finish(run_batch(model, [photos], photos / "a/1.png"))
    assert files_in(photos) == before


def test_memory_does_not_grow_with_the_files(tmp_path):
    class Instant:
        classes = ("a", "b")
        table = PredictionTable(classes)

        def predicting_files(self, files):
            return (Verdict(("a",), "ok", {"a": 1, "b": 0}, {"a": 0}, file=f) for f in files)

    (tmp_path / "in").mkdir()
    # These keep the names interned. Python would else rebuild its table of them now and then.
    files = [tmp_path / "in" / f"{number}.png" for number in range(50)]
    for file in files:
        file.touch()
    peaks = []
    for repeats in (2, 40, 120):
        tracemalloc.start()
        finish(run_batch(Instant(), [tmp_path / "in"] * repeats, tmp_path / "t.csv"))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert len(rows_of(tmp_path / "t.csv")) == 6000 and peaks[2] < peaks[1] + 100_000


def without(folder, model, photos, table, **options):
    """A run during which `folder` is away."""
    work, away = run_batch(model, [photos], table, **options), table.with_name("away")
    with pytest.MonkeyPatch.context() as patch:
        predicting_files = type(model).predicting_files
        patch.setattr(
            type(model),
            "predicting_files",
            lambda *given: folder.rename(away) and predicting_files(*given),
        )
        with pytest.raises(InputError, match="went away"):
            finish(work)
    away.rename(folder)


@pytest.mark.parametrize("folder", ["", "b"])
def test_files_that_were_away_are_made_up_for(model, photos, tmp_path, folder):
    whole, table = tmp_path / "whole.csv", tmp_path / "t.csv"
    finish(run_batch(model, [photos], whole, sort_into=tmp_path / "all"))
    without(photos / folder, model, photos, table, sort_into=tmp_path / "out")
    assert len(rows_of(table)) == 6
    finish(run_batch(model, [photos], table, sort_into=tmp_path / "out", resume=True))
    assert [row["label"] for row in rows_of(table)] == [row["label"] for row in rows_of(whole)]
    assert [row["file"] for row in rows_of(table)] == [row["file"] for row in rows_of(whole)]
    assert sorted(files_in(tmp_path / "out").values()) == sorted(
        files_in(tmp_path / "all").values()
    )


def test_a_retry_that_is_cut_short_loses_and_doubles_nothing(model, photos, tmp_path):
    table, out = tmp_path / "t.csv", tmp_path / "out"
    without(photos, model, photos, table)
    before = table.read_bytes()
    work = run_batch(model, [photos], table, sort_into=out, resume=True)
    for _ in range(4):
        next(work)
        assert table.read_bytes() == before
    work.close()
    counts = finish(run_batch(model, [photos], table, sort_into=out, resume=True))
    assert (counts.total(), counts["unreadable"], len(rows_of(table))) == (6, 1, 6)
    assert len(files_in(out)) == 5


def test_the_row_of_a_file_that_is_still_away_stays(model, photos, tmp_path):
    table = tmp_path / "t.csv"
    finish(run_batch(model, [photos], table))
    before = table.read_bytes()
    (photos / "broken.jpg").unlink()
    finish(run_batch(model, [photos], table, resume=True))
    assert table.read_bytes() == before


def test_a_table_that_was_rounded_otherwise_is_continued(model, photos, tmp_path):
    table = tmp_path / "t.csv"
    calibration = replace(model.calibration, factors=model.calibration.factors * 1.01)
    finish(run_batch(replace(model, calibration=calibration), [photos / "a"], table))
    before = table.read_bytes()
    assert finish(run_batch(model, [photos], table, resume=True))["earlier"] == 1
    assert table.read_bytes().removeprefix(codecs.BOM_UTF8).startswith(before)
    assert len(rows_of(table)) == 6
