"""Write the small project that every later release must open.

    python scripts/project_fixture.py

It makes tests/fixtures/project-FORMAT. Run it when the project format gets a new number, and
leave the folders of formats that have been released as they are.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from PySide6.QtCore import QCoreApplication

from classifire.workspace.opening import open_any
from classifire.workspace.project_file import FORMAT, save_project
from classifire.workspace.training import Training
from classifire.workspace.workspace import Workspace
from llmm_core.archive import read_archive, write_archive
from llmm_core.cache import Cache
from llmm_core.classifier.overrides import changed
from llmm_core.classifier.presets import preset
from llmm_core.progress import finish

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


def draw_stripes() -> None:
    random = np.random.default_rng(0)
    for name in ("across", "down"):
        (FOLDER / "images" / name).mkdir(parents=True)
        for number in range(5):
            rows = np.repeat(random.integers(0, 256, (16, 1), np.uint8), 2, 0).repeat(32, 1)
            file = FOLDER / "images" / name / f"{number}.png"
            cv2.imwrite(str(file), rows if name == "across" else rows.T)


def main() -> None:
    application = QCoreApplication([])
    shutil.rmtree(FOLDER, ignore_errors=True)
    draw_stripes()
    workspace = Workspace()
    workspace.cache, training = Cache(gigabytes=0), Training(workspace)
    project = finish(open_any(FOLDER / "images", workspace.cache)).project
    workspace.begin(replace(project, name="stripes", settings=changed(preset(), SMALL)))
    workspace.edit_data("rename", lambda data: data.renamed("down", "upright"))
    workspace.jobs.changed.connect(lambda: workspace.jobs.busy or application.quit())
    training.train()
    application.exec()
    assert workspace.result is not None
    save_project(workspace.project, path := FOLDER / "stripes.classifire")
    # Where it was saved is nobody else's business.
    write_archive(
        path, "project", FORMAT, read_archive(path, "project", FORMAT, dict) | {"folder": ""}
    )


if __name__ == "__main__":
    main()
