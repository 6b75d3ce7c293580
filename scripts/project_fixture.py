"""Write the small projects that every later release must open.

    python scripts/project_fixture.py

It makes tests/fixtures/project-FORMAT. Run it when the project format gets a new number, and
leave the folders of formats that have been released as they are.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QCoreApplication, QEventLoop

from classifire.workspace.documents.opening import open_any
from classifire.workspace.documents.project_file import FORMAT, save_project
from classifire.workspace.project.image_watch import ImageWatch
from classifire.workspace.project.project import Project
from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.support import Tasks
from classifire.workspace.training.training import Training
from llmm_core.archive import read_archive, write_archive
from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed
from llmm_core.detection.findings import detect
from llmm_core.encoding.store import FeatureStore
from llmm_core.progress import finish
from llmm_core.registry import preset
from llmm_core.task.settings import Settings

FOLDER = Path(__file__).parents[1] / "tests" / "fixtures" / f"project-{FORMAT}"
SMALL = {
    "image.size": 32,
    "features.sizes": [12],
    "features.dimensions": 4,
    "densities": 2,
    "fisher_densities": 2,
    "steps": 5,
    "patch_share": 1,
}
SMALL_DETECTOR = {
    "image.size": 24,
    "features.dimensions": 6,
    "densities": 4,
    "batch": 64,
    "steps": 4,
    "rounds": 1,
    "folds": 2,
}


def draw_stripes() -> None:
    random = np.random.default_rng(0)
    for name in ("across", "down"):
        (FOLDER / "images" / name).mkdir(parents=True)
        for number in range(5):
            rows = np.repeat(random.integers(0, 256, (16, 1), np.uint8), 2, 0).repeat(32, 1)
            file = FOLDER / "images" / name / f"{number}.png"
            cv2.imwrite(str(file), rows if name == "across" else rows.T)


def draw_scenes() -> None:
    """A red ring and a blue square in each, with their boxes in a table."""
    random, lines = np.random.default_rng(0), ["file,label,x,y,width,height"]
    (FOLDER / "scenes").mkdir()
    for name in (f"{number}.png" for number in range(10)):
        picture = np.full((64, 112, 3), random.integers(70, 130), np.uint8)
        for half, label in enumerate(random.permutation(["ring", "square"]).tolist()):
            side = int(random.integers(22, 30))
            x, y = random.integers(2, (54 - side, 62 - side)).tolist()
            x += 56 * half
            if label == "ring":
                cv2.circle(picture, (x + side // 2, y + side // 2), side // 2 - 2, (60, 60, 240), 3)
            else:
                cv2.rectangle(
                    picture, (x + 2, y + 2), (x + side - 2, y + side - 2), (250, 90, 60), 3
                )
            lines.append(f"{name},{label},{x},{y},{side},{side}")
        cv2.imwrite(str(FOLDER / "scenes" / name), picture)
    (FOLDER / "scenes" / "boxes.csv").write_text("\n".join(lines) + "\n")


def opened(data: Path, name: str, settings: Settings) -> Workspace:
    workspace = Workspace()
    workspace.store = FeatureStore(Cache(gigabytes=0))
    project = finish(open_any(data, workspace.cache)).project
    workspace.begin(replace(project, name=name, settings=settings))
    return workspace


def train(workspace: Workspace) -> None:
    training, loop = Training(workspace, ImageWatch(workspace), Tasks()), QEventLoop()
    workspace.jobs.changed.connect(lambda: workspace.jobs.busy or loop.quit())
    training.train()
    loop.exec()
    assert workspace.result is not None


def save(project: Project) -> None:
    save_project(project, path := FOLDER / f"{project.name}.classifire")
    # Where it was saved is nobody else's business.
    write_archive(
        path, "project", FORMAT, read_archive(path, "project", FORMAT, dict) | {"folder": ""}
    )


def write_stripes() -> None:
    draw_stripes()
    workspace = opened(FOLDER / "images", "stripes", changed(preset(), SMALL))
    workspace.edit_data("rename", lambda data: data.renamed("down", "upright"))
    tested = set(FOLDER.glob("images/*/4.png"))
    workspace.edit_data("test", lambda data: data.moved(tested, "test"))
    train(workspace)
    workspace.update(new_images=tuple(sorted(tested)), reviewed=frozenset({min(tested)}))
    save(workspace.project)


def write_scenes() -> None:
    """With what its detector finds in each image, and its figures, in `scenes.json`."""
    draw_scenes()
    settings = changed(preset("detector"), SMALL_DETECTOR)
    workspace = opened(FOLDER / "scenes" / "boxes.csv", "scenes", settings)
    train(workspace)
    save(workspace.project)
    assert workspace.result is not None
    files = sorted((FOLDER / "scenes").glob("*.png"))
    found = {}
    for file in files:
        strong = detect(workspace.result.predictor, file, 0)
        found[file.name] = [[b.label, b.score, b.x, b.y, b.width, b.height] for b in strong]
    precisions = {
        name: b.mean_average_precision for name, b in workspace.result.evaluations.items()
    }
    expected = {"found": found, "mean_average_precision": precisions}
    (FOLDER / "scenes.json").write_text(json.dumps(expected) + "\n")


def main() -> None:
    _application = QCoreApplication([])
    shutil.rmtree(FOLDER, ignore_errors=True)
    write_stripes()
    write_scenes()


if __name__ == "__main__":
    main()
