import cv2
import numpy as np
import pytest
from scipy import ndimage
from sklearn.datasets import load_sample_image

from llmm_core.features.descriptors import Sift
from llmm_core.features.detectors import DogPoints, SiftPoints
from llmm_core.features.detectors.blob_kernels import extrema, main_directions, refined
from llmm_core.features.picture import Picture
from llmm_core.features.scale_space import ScaleSpace

GREY = cv2.resize(load_sample_image("china.jpg")[..., 1], (320, 224), interpolation=cv2.INTER_AREA)


def spot(x, y, sigma):
    rows, columns = np.indices((128, 160))
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2))


@pytest.mark.parametrize(("detector", "reach"), [(DogPoints(), 1.1), (SiftPoints(), 0.2)])
def test_bright_and_dark_spots_are_found_at_their_size_strongest_first(detector, reach):
    pixels = np.rint(128 + 120 * spot(40, 60, 3) - 80 * spot(110, 70, 6)).astype(np.uint8)
    found = detector.find(Picture(pixels), 11)[:, :3]
    bright, dark = found[np.sort(np.unique(found, axis=0, return_index=True)[1])[:2]]
    np.testing.assert_allclose([bright[:2], dark[:2]], [(40, 60), (110, 70)], atol=reach)
    # A difference is named after the narrower of its two blurs.
    sigmas = np.array([bright[2], dark[2]]) / detector.side_in_sigmas * 2 ** (1 / 6)
    np.testing.assert_allclose(sigmas, (3, 6), rtol=0.13)


def test_extrema_are_those_of_a_maximum_filter():
    levels = ScaleSpace(GREY).levels(0)
    d = np.diff(levels, axis=0)
    peaks = (d == ndimage.maximum_filter(d, 3)) & (d >= 2)
    pits = (d == ndimage.minimum_filter(d, 3)) & (d <= -2)
    expected = np.argwhere((peaks | pits)[1:-1, 5:-5, 5:-5]) + np.array([1, 5, 5])
    found = extrema(levels, 2.0)
    assert len(found) > 50
    np.testing.assert_array_equal(found[:, 2::-1], expected)
    np.testing.assert_array_equal(found[:, 3], abs(d[*expected.T]))


@pytest.mark.parametrize(("narrow", "kept"), [(2, True), (30, False)])
def test_refining_finds_the_peak_of_a_quadratic_unless_it_is_a_ridge(narrow, kept):
    peak = np.array([2.2, 10.3, 11.8])
    curvature = np.array([[1, 0.1, 0.2], [0.1, 1, 0.3], [0.2, 0.3, narrow]])
    offsets = np.moveaxis(np.indices((5, 24, 24)), 0, -1) - peak
    d = 50 - np.einsum("...i,ij,...j", offsets, curvature, offsets) / 10
    levels = np.cumsum([0 * d[0], *d], axis=0).astype(np.float32)
    found = refined(levels, np.float32([[11, 10, 2, 0], [12, 10, 2, 0]]), 1.0, 10.0)
    np.testing.assert_allclose(found, np.array([[*peak[::-1], 50]])[: int(kept)], atol=1e-2)


def test_directions_are_the_peaks_of_a_plain_histogram():
    levels = ScaleSpace(GREY).levels(0)
    blobs = extrema(levels, 8.0)
    found = main_directions(levels, blobs, np.full(len(blobs), 2, np.float32))
    agreeing = []
    for (x, y, level, _), directions in zip(blobs.astype(int), found, strict=True):
        down, across = np.gradient(levels[level])
        rows, columns = np.indices(down.shape)
        weights = np.hypot(across, down) * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 18)
        bins = np.rint(np.degrees(np.arctan2(down, across)) / 10).astype(int) % 36
        raw = np.bincount(bins.ravel(), weights.ravel(), 36)
        smooth = ndimage.convolve1d(raw, [1, 4, 6, 4, 1], mode="wrap")
        peaks = smooth == ndimage.maximum_filter1d(smooth, 3, mode="wrap")
        agreeing.append(((peaks & (smooth >= 0.8 * smooth.max())) == ~np.isnan(directions)).all())
    assert np.mean(agreeing) > 0.95


def test_sift_points_and_descriptors_agree_with_opencv():
    picture = Picture(GREY)
    found = SiftPoints().find(picture, 11)
    keypoints, described = cv2.SIFT_create().detectAndCompute(GREY, None)
    # OpenCV's points lie a quarter pixel too far on, its size is 2σ, and its gradient points right.
    theirs = np.array(
        [(k.pt[0] - 0.25, k.pt[1] - 0.25, 6 * k.size, k.angle + 90) for k in keypoints]
    )
    gaps = abs(found[:, None] - theirs)
    gaps[..., 3] = abs((gaps[..., 3] + 180) % 360 - 180)
    close = (gaps < (0.5, 0.5, 2, 5)).all(2)
    matched = close.any(1)
    # OpenCV loses peaks that lie between two samples, so its points are sought among ours.
    strongest = np.argsort([-k.response for k in keypoints])[:150]
    assert close.any(0)[strongest].mean() > 0.85
    quarter_turned = found[matched] - np.float32([0, 0, 0, 90])
    ours = Sift().describe(picture, quarter_turned, 11) / 512
    anticlockwise = described[close.argmax(1)[matched]].reshape(-1, 16, 8) / 512
    cosines = (ours * anticlockwise[..., -np.arange(8)].reshape(-1, 128)).sum(1)
    assert np.median(cosines) > 0.99


@pytest.mark.parametrize("mirror", [False, True])
def test_sift_follows_a_turned_or_mirrored_picture(mirror):
    pictures = Picture(GREY), Picture(np.fliplr(GREY) if mirror else np.rot90(GREY))
    first, second = (Sift().describe(p, SiftPoints().find(p, 11), 11) / 512 for p in pictures)
    if mirror:
        first = first[:, Sift().mirror_order(11)]
    assert np.mean((first @ second.T).max(1) > 0.99) > 0.95


@pytest.mark.parametrize("octave", [-1, 0, 1, 2])
def test_levels_do_not_depend_on_what_was_asked_before(octave):
    used = ScaleSpace(GREY)
    used.levels(octave, 2), used.levels(3, 1), used.levels(-1)
    np.testing.assert_array_equal(used.levels(octave), ScaleSpace(GREY).levels(octave))
