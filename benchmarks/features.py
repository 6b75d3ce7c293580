"""Each detector's and descriptor's time per image on one thread, beside a library's.

Every call starts from bare pixels, so a scale space is paid for each time.
"""

import cv2
import numpy as np
from skimage.util import view_as_windows
from timing import best_seconds, data_folder, print_table

from llmm_core.features import descriptors, detectors
from llmm_core.features.backbones import DINOV2_SMALL, weights
from llmm_core.features.picture import ImageSettings, Picture

SIDE = 11
STRONGEST = cv2.SIFT_create(200)


def keypoints(places):
    """OpenCV's descriptor covers six times a keypoint's size."""
    return [cv2.KeyPoint(x, y, size / 6, 0) for x, y, size, _ in places.tolist()]


def windows(grey, places):
    x, y = places[:, :2].astype(int).T
    return view_as_windows(np.pad(grey, SIDE // 2), SIDE)[y, x]


def rescaled(grey, places):
    squares = (cv2.getRectSubPix(grey, (int(s), int(s)), (x, y)) for x, y, s, _ in places.tolist())
    return [cv2.resize(square, (SIDE, SIDE), interpolation=cv2.INTER_AREA) for square in squares]


def histograms(grey, places):
    return [cv2.calcHist([patch], [0], None, [8], [0, 256]) for patch in windows(grey, places)]


def row(name, ours, peer_name, peer, count):
    """`ours` and `peer` take an image's number."""

    def milliseconds(call):
        return 1000 * best_seconds(lambda: [call(image) for image in range(count)], 3) / count

    time = milliseconds(ours)
    if not peer:
        return name, f"{time:.3f}", "none", "", ""
    peer_time = milliseconds(peer)
    return name, f"{time:.3f}", peer_name, f"{peer_time:.3f}", f"{peer_time / time:.1f}×"


def rows(greys):
    def finding(name, detector, peer_name="", peer=None):
        def ours(i):
            return detector.find(Picture(greys[i]), SIDE)

        return row(name, ours, peer_name, peer and (lambda i: peer(greys[i])), len(greys))

    def describing(name, descriptor, detector, side, peer_name="", peer=None, convert=np.asarray):
        places = [detector.find(Picture(grey), side) for grey in greys]
        given = list(map(convert, places))

        def ours(i):
            return descriptor.describe(Picture(greys[i]), places[i], SIDE)

        return row(name, ours, peer_name, peer and (lambda i: peer(greys[i], given[i])), len(greys))

    def whole_sift(i):
        picture = Picture(greys[i])
        return descriptors.Sift().describe(picture, points.find(picture, SIDE), SIDE)

    def opencv_sift(i):
        return STRONGEST.detectAndCompute(greys[i], None)

    points, grid, dense = detectors.SiftPoints(), detectors.GridPoints(), detectors.DensePoints()
    yield finding("Wavelet points", detectors.WaveletPoints())
    yield finding("Grid points", grid)
    yield finding("Dense points", dense)
    yield finding("Random points", detectors.RandomPoints())
    yield finding("Tiles", detectors.TilePoints())
    yield finding("Whole image", detectors.WholeImage())
    yield finding("DoG points", detectors.DogPoints(), "OpenCV SIFT points", STRONGEST.detect)
    yield finding("SIFT points", points, "OpenCV", STRONGEST.detect)
    yield row("SIFT points and descriptors", whole_sift, "OpenCV", opencv_sift, len(greys))
    sift = "OpenCV SIFT", STRONGEST.compute, keypoints
    yield describing("SIFT, 196 of 32 px", descriptors.Sift(), grid, 32, *sift)
    yield describing("SIFT, 196 of 16 px", descriptors.Sift(), grid, 16, *sift)
    yield describing("Dense SIFT, 600 of 32 px", descriptors.DenseSift(), dense, 32, *sift)
    yield describing("Colour moments, 600 of 32 px", descriptors.ColourMoments(), dense, 32)
    patches = descriptors.Patches()
    yield describing("Patches, 196", patches, grid, SIDE, "scikit-image", windows)
    yield describing("Patches, 196 from 31 px", patches, grid, 31, "OpenCV", rescaled)
    yield describing("Histograms, 196", descriptors.Histogram(), grid, SIDE, "OpenCV", histograms)
    if weights.is_installed() and weights.is_downloaded(DINOV2_SMALL):
        greys = [cv2.resize(grey, (224, 224)) for grey in greys]
        yield describing("DINOv2 at 224 px", descriptors.Dinov2(), detectors.TilePoints(), 14)


if __name__ == "__main__":
    cv2.setNumThreads(1)
    files = sorted((data_folder() / "ants-bees").rglob("*.jpg"))[::50]
    greys = [ImageSettings().open(file).grey for file in files]
    print_table(["225 px high", "ms", "Counterpart", "Its ms", "Speed-up"], rows(greys))
