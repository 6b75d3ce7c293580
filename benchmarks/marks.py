"""Whether marks take a model off a shortcut.

python benchmarks/marks.py [stamps] [cookies] [cracks] [PRESET…]

Every mark is painted by this script, as a user would paint it.
"""

import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from timing import data_folder, print_table

from llmm_core import open_data, train, with_marks
from llmm_core.classifier.explaining.explanation import evidence_map
from llmm_core.data.dataset import Splits
from llmm_core.data.marks.marks import Brush, covered_shares, painted, stroke

PARTS, PRESETS, SEEDS = ("stamps", "cookies", "cracks"), ("accurate", "deep"), (0, 1, 2)
#: As shares of the width and the height.
STAMP, STRIP = 0.18, 0.125
MARKED = 5
INKS = {"A": (220, 30, 30), "B": (30, 60, 220)}


def pixels_of(sample):
    with Image.open(sample.source) as image:
        return np.array(image.convert("RGB"))


def stamped(data, letters, folder):
    """With a red A, a blue B or, for a space, nothing in the top left corner of each image."""
    samples = list(data.samples)
    for row, letter in ((row, letter) for row, letter in enumerate(letters) if letter in INKS):
        pixels, stamp = pixels_of(samples[row]), np.full((64, 64, 3), INKS[letter], np.uint8)
        cv2.putText(stamp, letter, (10, 54), cv2.FONT_HERSHEY_SIMPLEX, 2, (255,) * 3, 6)
        height, width = (int(STAMP * side) for side in pixels.shape[:2])
        pixels[:height, :width] = cv2.resize(stamp, (width, height))
        file = folder / f"{samples[row].source.stem}-{letter}.png"
        Image.fromarray(pixels).save(file, compress_level=1)
        samples[row] = replace(samples[row], source=file)
    return replace(data, samples=tuple(samples))


def scribble(sample, right, bottom):
    """A brush goes to and fro over the top left of an image, and a little beyond."""
    turns = np.linspace(0, bottom, 8)
    points = [(x, y) for y in turns for x in (0, right)]
    return stroke(points, 0.025, *pixels_of(sample).shape[1::-1])


def on_some(data, brush, mask_of, seed, classes=None):
    """Marks on a few images, which the classes give in turn."""
    order = np.random.default_rng(seed).permutation(len(data))
    names = classes or data.classes
    by_class = [[at for at in order if data.samples[at].label == name] for name in names]
    chosen = [at for turn in zip(*by_class, strict=False) for at in turn][:MARKED]
    samples = (
        replace(each, marks=painted(None, brush, mask_of(each))) if at in chosen else each
        for at, each in enumerate(data.samples)
    )
    return replace(data, samples=tuple(samples))


def on_all(data, mask_of):
    return replace(data, shared_marks=painted(None, Brush.IGNORE, mask_of(data.samples[0])))


def share_on(explanation, mask):
    """Of all evidence for or against the verdict, what lies on a mask of the image."""
    picture = explanation.observation.picture
    size = picture.width, picture.height
    spread = evidence_map(explanation.places, np.abs(explanation.evidence()[0]), *size)
    # All patches of an image may be silent.
    return (spread * cv2.resize(mask.astype(np.float32), size)).sum() / max(spread.sum(), 1e-9)


def percent(values, digits=0):
    return f"{100 * np.mean(values):.{digits}f} %"


def stamp_figures(preset, data_for):
    """The test error of each seed, and the evidence in the corner of some test images."""
    corner = np.zeros((100, 100), bool)
    corner[: round(100 * STAMP), : round(100 * STAMP)] = True
    errors, shares = [], []
    for seed in SEEDS:
        data, steps = data_for(seed), []
        model = train(data, preset, {"seed": seed}, watch=steps.append)
        errors.append(steps[-1].errors["test"])
        shares += [share_on(model.explain(file), corner) for file in data.test.files[seed::30]]
    each = ", ".join(f"{100 * error:.1f}" for error in errors)
    return f"{percent(errors, 1)} ({each})", percent(shares)


def stamp_ways(clean, letters, folder):
    """The training images get the letter of their class, and the test images one at random."""
    by_class = stamped(clean.train, [letters[at] for at in clean.train.truth()[:, 0]], folder)
    at_random = np.random.default_rng(0).choice(list(letters), len(clean.test))
    test = stamped(clean.test, at_random.tolist(), folder)
    classes = [name for name, own in zip(by_class.classes, letters, strict=True) if own in INKS]

    def mask_of(sample):
        return scribble(sample, STAMP, STAMP)

    return {
        "No marks": lambda seed: Splits(by_class, test=test),
        f"“Ignore this” on {MARKED} images": lambda seed: Splits(
            on_some(by_class, Brush.IGNORE, mask_of, seed, classes), test=test
        ),
        "“Ignore this” on all images": lambda seed: Splits(on_all(by_class, mask_of), test=test),
    }


def print_stamps(presets, folder):
    clean = open_data(data_folder() / "ants-bees")
    ways = {("None", "No marks"): lambda seed: clean}
    for stamps, letters in (("A on ants, B on bees", "AB"), ("A on bees only", " A")):
        ways |= {(stamps, name): way for name, way in stamp_ways(clean, letters, folder).items()}
    rows = [
        [*names, *(figure for preset in presets for figure in stamp_figures(preset, way))]
        for names, way in ways.items()
    ]
    header = [text for name in presets for text in (f"`{name}`: error", "Evidence in the corner")]
    print_table(["Stamps", "Marks", *header], rows)


def cookie_in(pixels):
    """It is the only orange thing. Its chips and cracks belong to it."""
    orange = (pixels[..., 0].astype(int) - pixels[..., 2] > 50).astype(np.uint8)
    return cv2.morphologyEx(orange, cv2.MORPH_CLOSE, np.ones((41, 41), np.uint8)) > 0


def print_cookies(presets):
    """Every third image is held out. Each is judged again with a strip of the other class."""
    cookies = open_data(data_folder() / "cookies").train
    held = cookies.subset(range(0, len(cookies), 3))
    rest = cookies.subset(at for at in range(len(cookies)) if at % 3)

    def strip_of(sample):
        return scribble(sample, 1, STRIP)

    ways = {
        "No marks": rest,
        f"“Ignore this” on {MARKED} images": on_some(rest, Brush.IGNORE, strip_of, 0),
        "“Ignore this” on all images": on_all(rest, strip_of),
        f"“Look here” on {MARKED} images": on_some(
            rest, Brush.LOOK, lambda sample: cookie_in(pixels_of(sample)), 0
        ),
    }
    rows = []
    for preset, (name, data) in ((preset, way) for preset in presets for way in ways.items()):
        model, figures = train(data, preset), []
        for sample in held.samples:
            pixels = pixels_of(sample)
            strip = np.indices(pixels.shape[:2])[0] < STRIP * len(pixels)
            other = next(each for each in held.samples if each.label != sample.label)
            swapped = model.predict(np.where(strip[..., None], pixels_of(other), pixels))
            explanation = model.explain(pixels)
            verdict, rival = explanation.verdict, other.label
            leads = [each.scores[sample.label] - each.scores[rival] for each in (verdict, swapped)]
            with_rim = cv2.dilate(cookie_in(pixels).astype(np.uint8), np.ones((31, 31))) > 0
            places = (share_on(explanation, mask) for mask in (strip, with_rim))
            figures.append([*places, *np.less(leads, 0), leads[0] - leads[1]])
        *shares, fall = np.transpose(figures)
        rows.append([f"`{preset}`", name, *map(percent, shares), f"{fall.mean():.1f}"])
    header = "Evidence on the strip", "on the cookie or its rim", "Error", "with the other strip"
    print_table(["`cookies`", "Marks", *header, "Log odds lost to it"], rows)


def print_cracks(presets):
    """The published masks serve as "look here"."""
    data = with_marks(open_data(data_folder() / "cracks"), data_folder() / "cracks-masks")
    cracked, rows = [each for each in data.train.samples if each.marks], []
    for preset, count in ((p, n) for p in presets for n in (0, MARKED, len(cracked))):
        kept = cracked[:count]
        samples = (
            each if each in kept else replace(each, marks=None) for each in data.train.samples
        )
        model, shares = train(replace(data.train, samples=tuple(samples)), preset), []
        for sample in (each for each in data.test.samples if each.marks):
            explanation = model.explain(sample.source)
            picture, evidence = explanation.observation.picture, explanation.evidence(sample.label)
            crack = sample.marks.mask(Brush.LOOK, picture.width, picture.height)
            touching, speaking = covered_shares(crack, explanation.places) > 0, evidence[0].clip(0)
            shares.append(speaking[touching].sum() / max(speaking.sum(), 1e-9))
        auc = model.evaluate(data.test).as_json()["auc"]
        rows.append([f"`{preset}`", count, percent(shares), f"{auc:.3f}"])
    print_table(["`cracks`", "Images with marks", "Evidence that touches the crack", "AUC"], rows)


def main(*words):
    warnings.simplefilter("ignore")
    parts = [word for word in words if word in PARTS] or PARTS
    presets = [word for word in words if word not in PARTS] or PRESETS
    if "stamps" in parts:
        with tempfile.TemporaryDirectory() as folder:
            print_stamps(presets, Path(folder))
    if "cookies" in parts:
        print_cookies(presets)
    if "cracks" in parts:
        print_cracks(presets)


if __name__ == "__main__":
    main(*sys.argv[1:])
