import numpy as np
import pytest

from llmm_core.data.frames import VideoFrame, with_frames, with_pixels
from llmm_core.data.images.source import UnreadableImageError, contents_of
from llmm_core.data.video import Video


def all_frames(file):
    with Video(file) as video:
        return list(video.frames())


@pytest.mark.parametrize("suffix", [".avi", ".mp4"])
@pytest.mark.parametrize(("every", "step"), [(0, 1), (0.3, 3), (1, 10), (5, 50), (1000, 200)])
def test_frames_come_at_their_times(write_video, tmp_path, suffix, every, step):
    file = write_video(tmp_path / f"é clip{suffix}", ["rings"] * 120, rate=10)
    frames = list(with_frames([file], every))
    assert [frame.seconds for frame in frames] == [at / 10 for at in range(0, 120, step)]
    np.testing.assert_array_equal([frame.contents() for frame in frames], all_frames(file)[::step])


def test_a_frame_is_found_again_by_its_time_in_a_real_video(public_data):
    file, known = public_data / "bottles.mp4", {}
    for at, frame in enumerate(with_frames([file], 0)):
        if at in (0, 1, 333, 700, 1180):
            known[VideoFrame.of(file, frame.seconds)] = frame.pixels
    order = [list(known)[at] for at in (3, 0, 1, 4, 2)]
    for bare, loaded in zip(order, with_pixels(order), strict=True):
        np.testing.assert_array_equal(bare.contents(), known[bare])
        np.testing.assert_array_equal(loaded.pixels, known[bare])


@pytest.mark.parametrize(("kept", "reason"), [(0, "not a video"), (0.5, "breaks off")])
def test_a_damaged_video_ends_in_a_frame_that_says_so(write_video, tmp_path, kept, reason):
    file = write_video(tmp_path / "clip.avi", ["rings"] * 120, rate=10)
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    *whole, last = with_frames([file], 1)
    assert bool(whole) == bool(kept) and all(frame.contents().ndim == 3 for frame in whole)
    with pytest.raises(UnreadableImageError, match=reason):
        last.contents()


@pytest.mark.parametrize("name", ["clip.mp4", "CLIP.AVI"])
def test_a_video_in_the_place_of_an_image_is_called_a_video(write_video, tmp_path, name):
    with pytest.raises(UnreadableImageError, match="a video, not an image"):
        contents_of(write_video(tmp_path / name, ["rings"] * 2, rate=10))
