"""Write the small models that every later release must open, with the answers that they give.

    python scripts/model_fixtures.py [NAME ...]

It makes tests/fixtures/model-FORMAT from drawn images. Run it when the model format gets a new
number, and leave the files of formats that have been released as they are.
"""

import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from llmm_core import Cache, detect, train
from llmm_core.task.storage import FORMAT

FIXTURES = Path(__file__).parents[1] / "tests" / "fixtures"
FOLDER = FIXTURES / f"model-{FORMAT}"
STRIPES = FIXTURES / "project-1" / "images"
SMALL = {"image.size": 48, "features.dimensions": 4, "densities": 2}
#: The preset, its changes, and the table of drawn scenes to learn from, if not the stripes.
MODELS = {
    "accurate": ("accurate", {"fisher_densities": 2, "steps": 5}, None),
    "second-order": ("thesis-caltech", {"order": "full", "regularisation": 0, "steps": 5}, None),
    "words": (
        "thesis-baseline",
        {"model.kind": "words", "points": "random", "descriptor": "histogram"},
        None,
    ),
    "sum-rule": ("thesis-baseline", {"model.kind": "sum-rule", "points": "grid"}, None),
    "deep": ("deep", {"image.size": 84, "steps": 30}, "tags.csv"),
    "tags": ("accurate", {"image.size": 80, "fisher_densities": 2, "steps": 10}, "tags.csv"),
    "detector": ("detector", {"image.size": 30, "densities": 4, "rounds": 1}, "boxes.csv"),
}


def draw_scene(path: Path, labels: list[str], random: np.random.Generator) -> list[str]:
    """Draws a ring on the left, a cross on the right, or both. Returns their rows of a table."""
    picture, rows = np.full((72, 128, 3), random.integers(70, 130), np.uint8), []
    for label in labels:
        side = int(random.integers(28, 38))
        x, y = random.integers(2, (62 - side, 70 - side)).tolist()
        if label == "ring":
            middle = x + side // 2, y + side // 2
            cv2.circle(picture, middle, side // 2 - 3, (60, 60, 240), 3, cv2.LINE_AA)
        else:
            x += 64
            for top, bottom in ((y, y + side), (y + side, y)):
                cv2.line(picture, (x, top), (x + side, bottom), (250, 90, 60), 3, cv2.LINE_AA)
        rows.append(f"{path.name},{label},{x},{y},{side},{side}")
    cv2.imwrite(str(path), picture)
    return rows


def draw_scenes(folder: Path) -> None:
    random = np.random.default_rng(0)
    tags, boxes = ["file,label"], ["file,label,x,y,width,height"]
    for number, labels in enumerate([["ring", "cross"], ["ring"], ["cross"]] * 6):
        boxes += draw_scene(folder / f"{number}.png", labels, random)
        tags.append(f"{number}.png,{';'.join(labels)}")
    (folder / "tags.csv").write_text("\n".join(tags))
    (folder / "boxes.csv").write_text("\n".join(boxes))
    draw_scene(FOLDER / "scene.png", ["ring", "cross"], random)


def write(names: list[str], scenes: Path) -> None:
    FOLDER.mkdir(exist_ok=True)
    draw_scenes(scenes)
    (FOLDER / "image.png").write_bytes((STRIPES / "across" / "0.png").read_bytes())
    record = FOLDER / "scores.json"
    answers = json.loads(record.read_text()) if record.exists() else {}
    for name in names:
        preset, changes, table = MODELS[name]
        data = scenes / table if table else STRIPES
        model = train(data, preset, SMALL | changes, cache=Cache(gigabytes=0))
        model.save(FOLDER / f"{name}.llmm")
        image = FOLDER / ("scene.png" if table else "image.png")
        if preset == "detector":
            answers[name] = [asdict(box) for box in detect(model, image)]
        else:
            answers[name] = model.predict(image).scores
    record.write_text(json.dumps(answers, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(sys.argv[1:] or list(MODELS), Path(scratch))
