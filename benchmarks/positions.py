"""Do positions relative to the object beat positions in the image, when objects move and scale?

    python benchmarks/positions.py [FOLDER]

Caltech's objects are pasted onto its backgrounds, at any place and at 40 to 75 % of the width.
Training and test pictures are made from different photos and backgrounds. They are kept in FOLDER.

kinds         airplanes, faces and motorbikes
arrangements  motorbikes cut in four, with the pieces in order or swapped crosswise, and a piece of
              background. The first two classes have the same patches.

The last two sets are as published: objects that fill their photos, and objects in any pose.
"""

import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np
from timing import data_folder, print_table

from llmm_core import open_data, train

SIDE, GAP = 240, 3
PICTURES_A_CLASS = 200
SETS = {
    "kinds": ("airplanes", "faces", "motorbikes"),
    "arrangements": ("motorbikes", "swapped", "background"),
}
PUBLISHED = {"caltech faces": "caltech/faces-train.csv", "ants-bees": "ants-bees"}
ROWS = {
    "`constellation`": ("constellation", {}),
    "the same with positions in the image": ("constellation", {"positions": "place-and-size"}),
    "`accurate` with positions in the object": ("accurate", {"positions": "object"}),
    "`accurate`": ("accurate", {}),
    "`accurate` without positions": ("accurate", {"positions": "none"}),
}


def photos(label, split):
    task = label if label in ("airplanes", "faces") else "motorbikes"
    data = open_data(data_folder() / "caltech" / f"{task}-{split}.csv").train
    wanted = task if label == "swapped" else label
    return [each.file for each in data.samples if each.label == wanted]


def in_pieces(photo, swapped):
    """With a grey cross over the cuts, which would otherwise show whether it was swapped."""
    middle = np.array(photo.shape) // 2
    photo = photo.copy()
    for shift in (middle, -middle):
        photo[middle[0] - GAP : middle[0] + GAP] = photo[:, middle[1] - GAP : middle[1] + GAP] = 128
        photo = np.roll(photo, shift, (0, 1))
    return np.roll(photo, middle, (0, 1)) if swapped else photo


def write_set(folder, name, split):
    random = np.random.default_rng([list(SETS).index(name), split == "test"])
    backgrounds = photos("background", split)
    for label in SETS[name]:
        (folder / split / label).mkdir(parents=True, exist_ok=True)
        files = photos(label, split)
        for number in range(PICTURES_A_CLASS):
            behind = backgrounds[random.integers(len(backgrounds))]
            picture = cv2.resize(cv2.imread(str(behind), 0), (SIDE, SIDE))
            file = files[(number + PICTURES_A_CLASS * (label == "swapped")) % len(files)]
            width = round(SIDE * random.uniform(0.4, 0.75))
            size = width, width * 2 // 3
            photo = cv2.resize(cv2.imread(str(file), 0), size, interpolation=cv2.INTER_AREA)
            if name == "arrangements":
                photo = in_pieces(photo, label == "swapped")
            top, left = random.integers(SIDE - np.array(photo.shape))
            picture[top : top + len(photo), left : left + width] = photo
            cv2.imwrite(str(folder / split / label / f"{number}.png"), picture)


def error(path, preset, changes):
    data = open_data(path, find_test=True)
    # Every test picture counts, although its background may be like that of a training picture.
    classifier = train(data.train, preset, changes)
    wrong = [classifier.predict(each.file).label != each.label for each in data.test.samples]
    return f"{100 * np.mean(wrong):.1f}"


def main(folder):
    for name in SETS:
        for split in ("train", "test"):
            write_set(folder / name, name, split)
    paths = {name: folder / name for name in SETS}
    paths |= {name: data_folder() / path for name, path in PUBLISHED.items()}
    rows = [[row, *(error(path, *run) for path in paths.values())] for row, run in ROWS.items()]
    print_table(["Test error, %", *paths], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as passing:
        main(Path(sys.argv[1] if len(sys.argv) > 1 else passing))
