"""Drawn scenes of many small objects, most of which touch another, like nuclei in a microscope."""

import cv2
import numpy as np

SIDE = 256
#: By class: its share of the objects, its least and greatest radius, and its colour.
KINDS = {"round": (0.8, 8, 15, (150, 110, 170)), "spotted": (0.2, 9, 15, (135, 110, 175))}
#: Two centres are at least this share of their radii's sum apart, so objects overlap.
NEAREST = 0.65


def draw_crowd(random, attempts):
    """RGB pixels, and each object's label, x, y, width and height."""
    picture = np.full((SIDE, SIDE, 3), random.integers(200, 235), np.uint8)
    placed, boxes = np.empty((0, 3)), []
    for label in random.choice(list(KINDS), attempts, p=[kind[0] for kind in KINDS.values()]):
        _, least, most, colour = KINDS[label]
        radius = random.uniform(least, most)
        middle = random.uniform(radius, SIDE - radius, 2)
        if (np.hypot(*(placed[:, :2] - middle).T) < NEAREST * (placed[:, 2] + radius)).any():
            continue
        placed = np.vstack([placed, (*middle, radius)])
        axes = np.rint(radius * np.exp(random.uniform(0, 0.3) * np.array([1, -1]))).astype(int)
        centre, angle = middle.astype(int).tolist(), int(random.integers(180))
        outline = cv2.ellipse2Poly(centre, axes.tolist(), angle, 0, 360, 10)
        ink = np.add(colour, random.normal(0, 12)).tolist()
        cv2.fillConvexPoly(picture, outline, ink, cv2.LINE_AA)
        for spot in random.normal(middle, radius / 3, (3 * (label == "spotted"), 2)):
            cv2.circle(picture, spot.astype(int).tolist(), 1, (90, 70, 130), -1, cv2.LINE_AA)
        boxes.append((label, *cv2.boundingRect(outline)))
    noisy = cv2.GaussianBlur(picture, (0, 0), 0.8) + random.normal(0, 14, picture.shape)
    return noisy.clip(0, 255).astype(np.uint8), boxes


def write_crowds(folder, train=15, test=6):
    """The path of a table of scenes with a few dozen to over a hundred objects each."""
    random, lines = np.random.default_rng(0), ["file,label,x,y,width,height,split"]
    for number, split in enumerate(["train"] * train + ["test"] * test):
        picture, boxes = draw_crowd(random, int(40 * 8 ** random.random()))
        cv2.imwrite(str(folder / f"{number}.png"), picture[..., ::-1])
        lines += [",".join(map(str, (f"{number}.png", *box, split))) for box in boxes]
    (folder / "boxes.csv").write_text("\n".join(lines))
    return folder / "boxes.csv"
