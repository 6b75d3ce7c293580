import shutil
import time
from pathlib import Path

import pytest

from classifire.__main__ import main
from llmm_core import InputError, train
from llmm_core.batches import arrivals, watching
from llmm_core.batches.watching import watch_batch
from llmm_core.data.frames import VideoFrame
from llmm_core.detection.batch import BoxFinder
from tests.helpers import rows_of

KINDS = ["rings"] * 10 + ["stripes"] * 10 + ["crosses"] * 10


@pytest.fixture(scope="module")
def model(shapes, quick):
    return train(shapes, quick).with_unsure_below(0)


@pytest.fixture(autouse=True)
def folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(arrivals, "SETTLING", 0.02)
    monkeypatch.setattr(watching, "_LEAST_REST", 0.01)
    monkeypatch.setattr(watching, "_NAP", 0.01)
    model.save("model.llmm")
    Path("in").mkdir()


@pytest.fixture
def put(shapes):
    return lambda kind, name: shutil.copyfile(shapes / "test" / kind / "0.png", f"in/{name}")


def rows(*columns):
    found = [row | {"name": Path(row["file"]).name} for row in rows_of("out.csv")]
    return [tuple(row[name] for name in columns) for row in found]


def rest(work):
    """Go on until nothing has come for a good many looks."""
    idle = 0
    while idle < 12:
        idle = idle + 1 if next(work).stage == "Waiting for images" else 0


def test_a_video_gets_a_row_for_each_interval(model, write_video, put):
    clip = write_video(Path("in/clip.avi"), KINDS, rate=10)
    put("rings", "a.png")
    assert main(["predict", "model.llmm", "in", "--out", "out.csv"]) == 0
    assert rows("name") == [("a.png",)] and "time" not in Path("out.csv").read_text()

    assert (
        main(
            [
                "predict",
                "model.llmm",
                "in",
                "--every",
                "0.5",
                "--out",
                "out.csv",
                "--force",
                "--sort-into",
                "to",
            ]
        )
        == 0
    )
    times = [at / 2 for at in range(6)]
    labels = [model.predict(VideoFrame.of(clip, at)).label for at in times]
    frames = [("clip.avi", f"{at:.3f}", label) for at, label in zip(times, labels, strict=True)]
    assert rows("name", "time", "label") == [("a.png", "", "rings"), *frames]
    assert labels[0] == "rings" and labels[2] == "stripes"
    copy = next(Path("to").glob("*/clip 00001.000 s.png"))
    assert model.predict(copy).scores == model.predict(VideoFrame.of(clip, 1)).scores

    assert main(["predict", "model.llmm", "in/clip.avi", "--out", "out.csv", "--force"]) == 0
    assert rows("time") == [("0.000",), ("1.000",), ("2.000",)]


@pytest.mark.parametrize("share", [0.2, 0.45, 0.8, 1])
def test_a_table_of_videos_is_resumed_from_any_point(write_video, put, share):
    put("rings", "a.png")
    for name in "bc":
        write_video(Path(f"in/{name}.avi"), KINDS, rate=10)
    command, table = (
        ["predict", "model.llmm", "in", "--every", "1", "--out", "out.csv", "--resume"],
        Path("out.csv"),
    )
    assert main(command) == 0
    whole = table.read_bytes()
    table.write_bytes(whole[: int(share * len(whole))])
    assert main(command) == 0 and table.read_bytes() == whole


def test_detect_takes_a_video(detector, write_video):
    detector.save("finder.llmm")
    clip = write_video(Path("clip.avi"), KINDS[:12], rate=10)
    assert main(["detect", "finder.llmm", "clip.avi", "--all", "--out", "out.csv"]) == 0
    finder = BoxFinder.like(detector)
    boxes = [(at, box) for at in (0, 1) for box in finder.predict(VideoFrame.of(clip, at)).boxes]
    assert boxes and rows("time", "score") == [(f"{at}.000", f"{b.score:.4f}") for at, b in boxes]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("bad.mp4", "not a video"),
        ("bad.mp4 --every=-1", "0 seconds or more"),
        ("bad.mp4 --every nan", "0 seconds or more"),
        ("bad.mp4 --watch", "is not a folder"),
        ("in --watch --out bad.mp4", "cannot be resumed"),
    ],
)
def test_bad_input_is_named(capsys, words, cause):
    Path("bad.mp4").write_text("notes\nand more\n")
    assert main(f"predict model.llmm {words}".split()) == 1
    assert cause in capsys.readouterr().err and Path("bad.mp4").read_text().startswith("notes")


def test_a_file_gets_its_row_once_it_is_whole(model, put, shapes, monkeypatch):
    work = watch_batch(model, [Path("in")], Path("out.csv"), sort_into=Path("in/sorted"))
    picture = (shapes / "test/stripes/0.png").read_bytes()
    Path("in/slow.png").write_bytes(picture[:2000])
    Path("in/never.png").write_bytes(b"")
    put("rings", "a.png")
    rest(work)
    assert rows("name") == [("a.png",)]
    Path("in/slow.png").write_bytes(picture)
    rest(work)
    assert rows("name", "label") == [("a.png", "rings"), ("slow.png", "stripes")]
    monkeypatch.setattr(arrivals, "PATIENCE", 0)
    rest(work)
    assert rows("name", "status")[2][1].startswith("unreadable")
    put("rings", "never.png")
    put("crosses", "a.png")
    rest(work)
    expected = [("slow.png", "stripes"), ("a.png", "crosses"), ("never.png", "rings")]
    assert rows("name", "label") == expected and len(list(Path("in/sorted").glob("*/*"))) == 4


@pytest.mark.parametrize("doubt", [0, 120])
@pytest.mark.parametrize("kind", ["classifier", "detector"])
def test_a_restart_loses_and_doubles_nothing(request, model, put, monkeypatch, kind, doubt):
    predictor = model if kind == "classifier" else BoxFinder.like(request.getfixturevalue(kind))
    monkeypatch.setattr(watching, "_DOUBT", doubt)
    table = Path("out.csv")
    for name in "abc":
        put("rings", f"{name}.png")
    rest(watch_batch(predictor, [Path("in")], table))
    table.write_bytes(table.read_bytes()[:-9])
    Path("in/a.png").rename("a.png")
    time.sleep(0.02)
    put("crosses", "b.png")
    put("stripes", "d.png")
    rest(watch_batch(predictor, [Path("in")], table))
    files = {"a": "a.png"} | {name: f"in/{name}.png" for name in "bcd"}
    expected = [
        (f"{name}.png", row[1])
        for name, file in files.items()
        for row in predictor.table.rows(predictor.predict(file))
    ]
    assert sorted(rows("name", "label")) == sorted(expected) != []


def test_another_model_does_not_continue_a_watched_table(model, put, shapes, quick, monkeypatch):
    monkeypatch.setattr(watching, "_DOUBT", 0)
    put("rings", "a.png")
    rest(watch_batch(model, [Path("in")], Path("out.csv")))
    other = train(shapes, quick, {"steps": 1, "fisher_densities": 0})
    with pytest.raises(InputError, match="another model"):
        rest(watch_batch(other, [Path("in")], Path("out.csv")))


def test_the_command_watches_until_it_is_interrupted(put, monkeypatch, capsys):
    naps, sleep = [], time.sleep

    def nap(seconds):
        naps.append(sleep(seconds))
        if len(naps) in (1, 10):
            put("rings", f"{len(naps)}.png")
        if len(naps) > 30:
            raise KeyboardInterrupt

    monkeypatch.setattr(watching.time, "sleep", nap)
    assert main(["predict", "model.llmm", "in", "--watch"]) == 130
    out, err = capsys.readouterr()
    assert [Path(line.split(",")[0]).name for line in out.splitlines()] == [
        "file",
        "1.png",
        "10.png",
    ]
    assert "Watching in" in err
