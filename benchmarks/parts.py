"""Whether the alignment is an object's parts, and the reason for the verdict.

    python benchmarks/parts.py [PRESET] [PICTURE.png]

It trains on msrc's tags and measures on its test images. The masks are only measured against.
The picture shows one class's alignment in each row.
"""

import csv
import sys
from typing import NamedTuple

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score
from timing import data_folder, print_table

from llmm_core import open_data, train
from llmm_core.classifier.explaining.explanation import evidence_map

THINGS = (
    "cow", "sheep", "aeroplane", "face", "car", "bicycle", "flower",
    "sign", "bird", "chair", "cat", "dog", "boat",
)  # fmt: skip
SHOWN = "cow", "car", "aeroplane", "bicycle", "bird", "face", "dog"
COLOURS = np.array([[0, 159, 230], [233, 180, 86], [115, 158, 0], [66, 228, 240], [167, 121, 204]])
IMAGES_A_ROW = 8


class Case(NamedTuple):
    """One object in one image."""

    area: float
    evidence_on_object: float
    strongest_on_object: bool
    same_as_neighbour: float
    common_densities: int
    log_odds: float
    from_patches: float
    with_patches_erased: float
    with_pixels_erased: float


def coherence(explanation, label):
    """Of the strongest fifth of the patches, leaving out the silent ones:

    the share whose nearest neighbour has the same density, and how many densities hold a tenth.
    Where several neighbours are equally near, each counts for its part.
    """
    at = explanation.classes.index(label)
    evidence, _ = explanation.evidence(label)
    strongest = np.argsort(-evidence)[: len(evidence) // 5]
    strongest = strongest[~explanation.silent[strongest, at]]
    if len(strongest) < 2:
        return 0.0, len(strongest)
    densities, centres = explanation.alignment[strongest, at], explanation.places[strongest, :2]
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    np.fill_diagonal(distances, np.inf)
    nearest = np.isclose(distances, distances.min(1, keepdims=True))
    same = (nearest & (densities[:, None] == densities)).sum(1) / nearest.sum(1)
    return same.mean(), (np.bincount(densities) >= len(densities) / 10).sum()


def measure(classifier, explanation, label, mask):
    """`mask` is true on the object, at the size of the original image."""
    picture, places = explanation.observation.picture, explanation.places
    size = picture.width, picture.height
    inside = cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA)
    evidence, bias = explanation.evidence(label)
    local = np.where(explanation.observation.whole, 0, evidence)
    positive = evidence_map(places, local.clip(0), *size)
    covered = np.array([(evidence_map(p[None], np.ones(1), *size) * inside).sum() for p in places])
    painted = picture.pixels.copy()
    painted[inside > 0] = painted.mean((0, 1))
    return Case(
        inside.mean(),
        (positive * inside).sum() / max(positive.sum(), 1e-9),
        local.max() > 0 and covered[local.argmax()] > 0.5,
        *coherence(explanation, label),
        evidence.sum() + bias,
        local.sum(),
        classifier.predict(explanation.observation.without(covered > 0.01)).scores[label],
        classifier.predict(painted).scores[label],
    )


def tinted(explanation, label):
    """The grey picture, with each density in a colour that is as strong as its evidence."""
    picture, at = explanation.observation.picture, explanation.classes.index(label)
    evidence = explanation.evidence(label)[0].clip(0)
    colours = explanation.alignment[:, at] % len(COLOURS)
    maps = [
        evidence_map(explanation.places, evidence * (colours == n), picture.width, picture.height)
        for n in range(len(COLOURS))
    ]
    smooth = np.dstack([cv2.GaussianBlur(each.clip(0), (0, 0), 5) for each in maps])
    strength = smooth.sum(2, keepdims=True)
    cover = 0.65 * np.sqrt(strength / max(strength.max(), 1e-9))
    mixed = picture.grey[..., None] * (1 - cover) + COLOURS[smooth.argmax(2)] * cover
    return cv2.resize(mixed.astype(np.uint8), (192, 160), interpolation=cv2.INTER_AREA)


def objects(preset, picture_file):
    folder = data_folder() / "msrc"
    classifier = train(open_data(folder / "train.csv").train, preset)
    with (folder / "test.csv").open() as table:
        rows = list(csv.DictReader(table))
    names, cases, scores = list(rows[0])[1:], [], []
    shown = {name: [] for name in SHOWN}
    for row in rows:
        file = folder / row["file"]
        explanation = classifier.explain(file)
        scores.append([explanation.verdict.scores[name] for name in names])
        mask = cv2.imread(str(folder / "masks" / f"{file.stem}.png"), cv2.IMREAD_GRAYSCALE)
        for name in (thing for thing in THINGS if row[thing] == "1"):
            cases.append(measure(classifier, explanation, name, mask == names.index(name) + 1))
            if name in shown and len(shown[name]) < IMAGES_A_ROW:
                shown[name].append(tinted(explanation, name))
    if picture_file:
        cv2.imwrite(picture_file, np.vstack([np.hstack(row) for row in shown.values()]))
    truth = [[int(row[name]) for name in names] for row in rows]
    mean = Case(*np.mean(cases, 0))
    varied = np.mean([case.common_densities >= 3 for case in cases])
    figures = [
        ("Mean AUC of all tags", f"{roc_auc_score(truth, scores):.3f}", "0.99"),
        ("The object's share of the image", f"{mean.area:.0%}", ""),
        ("Positive evidence on the object", f"{mean.evidence_on_object:.0%}", "75%"),
        ("Strongest patch on the object", f"{mean.strongest_on_object:.0%}", "85%"),
        ("Same density as the nearest strong patch", f"{mean.same_as_neighbour:.0%}", "70%"),
        ("Densities that hold a tenth of the strong patches", f"{mean.common_densities:.1f}", "3"),
        ("Objects with at least three such densities", f"{varied:.0%}", ""),
        ("Log odds", f"{mean.log_odds:+.1f}", ""),
        ("Of these, from the patches", f"{mean.from_patches:+.1f}", "80%"),
        ("Log odds without the object's patches", f"{mean.with_patches_erased:+.1f}", ""),
        ("Log odds with the object painted over", f"{mean.with_pixels_erased:+.1f}", ""),
    ]
    print_table([f"`{preset}` on {len(cases)} objects of msrc", "Mean", "Goal"], figures)


def classes(preset):
    """Classes compete, so the bias can be small. A tag needs one, to be absent by default."""
    rows = []
    for name in ("ants-bees", "steel-defects", "scenes15"):
        data = open_data(data_folder() / name)
        classifier, figures = train(data.train, preset), []
        for source in data.test.sources[:: max(1, len(data.test) // 100)]:
            explanation = classifier.explain(source)
            evidence, bias = explanation.evidence()
            local = evidence[~explanation.observation.whole].sum()
            rest = abs(evidence.sum() - local) + abs(bias)
            label = explanation.classes[explanation.scores.argmax()]
            figures.append((abs(local), rest, *coherence(explanation, label)))
        local, rest, same, common = np.mean(figures, 0)
        focus = classifier.settings.training.focus
        rows.append([name, focus, f"{local / (local + rest):.0%}", f"{same:.0%}", f"{common:.1f}"])
    header = "Focus", "Log odds from the patches", "Same as neighbour", "Densities with a tenth"
    print_table([f"`{preset}`", *header], rows)


def main(preset="deep", picture_file=None):
    objects(preset, picture_file)
    classes(preset)


if __name__ == "__main__":
    main(*sys.argv[1:])
