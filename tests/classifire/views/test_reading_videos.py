"""A video under Classify is read once, and whatever happens meanwhile, no frame is lost."""

import threading

import pytest

from classifire.views.browser.thumbnails import Thumbnails
from classifire.workspace.predicting import predictions
from llmm_core.data.frames import VideoFrame, with_frames
from llmm_core.data.video import Video

EVERY = 0.25


@pytest.fixture
def clip(write_video, tmp_path):
    return write_video(tmp_path / "clip.avi", ["rings", "stripes", "crosses"] * 40, rate=10)


@pytest.fixture
def image(shapes):
    return shapes / "test" / "rings" / "0.png"


@pytest.fixture
def stop_at(trained, monkeypatch):
    """A function that adds videos, holds their job at that many rows, and gives its gate."""
    filling, gate, listed = predictions._filling, threading.Event(), trained.session.predictions

    def stop_at(count, *videos):
        def held(listing, files, rows, ended):
            monkeypatch.setattr(predictions, "_filling", filling)
            for progress in filling(listing, files, rows, ended):
                yield progress
                if len(rows) == count:
                    reached.set()
                    gate.wait()

        reached = threading.Event()
        monkeypatch.setattr(predictions, "_filling", held)
        trained.do("Classify")
        listed.add(videos, EVERY)
        trained.qtbot.waitUntil(reached.is_set, timeout=60_000)
        return gate

    yield stop_at
    gate.set()


def calls(monkeypatch, method):
    made, original = [], getattr(Video, method)
    monkeypatch.setattr(Video, method, lambda *given: made.append(1) or original(*given))
    return made


def verdicts(user):
    listed = user.session.predictions
    return [(row.file, listed.listing.unpacked(row).scores) for row in listed.rows]


def expected(user, *files, every=EVERY):
    """As the command line makes them."""
    results = user.workspace.result.predictor.predict_files(with_frames(files, every))
    return [(result.file, result.scores) for result in results]


def test_each_frame_is_decoded_once(trained, clip, monkeypatch):
    grabs = calls(monkeypatch, "_grab")
    trained.session.predictions.add([clip], EVERY)
    trained.wait()
    assert 118 <= len(grabs) <= 121
    assert verdicts(trained) == expected(trained, clip) and trained.session.predictions.complete
    assert all(row.bare.file.pixels is None for row in trained.session.predictions.rows)


def test_progress_has_a_total_and_cancel_keeps_the_rows(trained, clip, image, shapes, stop_at):
    listed = trained.session.predictions
    gate = stop_at(5, clip)
    assert (listed.jobs.progress.done, listed.jobs.progress.total) == (5, 48)
    listed.jobs.cancel()
    gate.set()
    assert trained.window.view("Classify").summary.text().startswith("Stopped at 5 images")
    # The second comes while the first is being judged.
    listed.join([image])
    listed.join([other := shapes / "test" / "rings" / "1.png"])
    trained.wait()
    assert verdicts(trained)[:5] == expected(trained, clip)[:5] and not listed.complete
    assert {row.file for row in listed.rows[5:]} == {image, other}


@pytest.mark.parametrize("place", ["first frame", "middle", "damage", "second video"])
def test_videos_go_on_after_an_image_that_arrives(trained, clip, image, stop_at, place):
    damaged = clip.with_stem("damaged")
    damaged.write_bytes(clip.read_bytes()[: clip.stat().st_size // 2])
    first = expected(trained, damaged)
    count = {"first frame": 1, "middle": 19, "damage": len(first), "second video": 40}[place]
    gate = stop_at(count, damaged, clip)
    trained.session.predictions.join([image], announce=False)
    gate.set()
    trained.wait()
    whole = first + expected(trained, clip)
    assert not first[-1][1] and trained.session.predictions.complete
    assert verdicts(trained) == whole[:count] + expected(trained, image) + whole[count:]


@pytest.mark.parametrize("event", ["another model", "saved and opened"])
def test_a_half_read_video_is_begun_again_whole(trained, clip, tmp_path, stop_at, event):
    gate = stop_at(5, clip)
    trained.session.documents.save(tmp_path / "p.classifire")
    trained.session.predictions.jobs.cancel()
    gate.set()
    trained.wait()
    if event == "another model":
        trained.workspace.set("seed", 1)
        trained.do("Train")
    else:
        trained.drop(tmp_path / "p.classifire")
    trained.do("Classify")
    assert verdicts(trained) == expected(trained, clip)


def test_a_video_that_is_added_again_has_its_frames_replaced(trained, clip, stop_at):
    told = []
    trained.workspace.noticed.connect(lambda notice: told.append(notice.text))
    gate = stop_at(5, clip)
    trained.session.predictions.add([clip, clip], EVERY)
    trained.qtbot.waitUntil(lambda: not trained.session.predictions.finding.busy)
    gate.set()
    trained.wait()
    assert verdicts(trained) == expected(trained, clip) and not told
    trained.drop(clip)
    assert verdicts(trained) == expected(trained, clip, every=1)
    assert told == ["clip.avi was in the list already. Its frames are replaced."]


def test_thumbnails_share_the_opening_of_their_video(trained, clip, image, monkeypatch):
    frames = [VideoFrame.of(clip, seconds) for seconds in (0.5, 3.0, 0.0, 99.0, 9.0)]
    thumbnails, openings = Thumbnails(trained.session), calls(monkeypatch, "__init__")
    for file in (image, *frames):
        thumbnails.get(file)
    trained.wait()
    # The frame past the end opens it again, to learn why it cannot be read.
    assert len(openings) == 2
    assert [thumbnails.get(frame).isNull() for frame in frames] == [False] * 3 + [True, False]
    assert thumbnails.get(frames[0]).pixelColor(9, 9).getRgb()[:3] == tuple(
        frames[0].contents()[9, 9]
    )
