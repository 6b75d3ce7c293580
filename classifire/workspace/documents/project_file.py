"""The project file. `docs/projects.md` describes it."""

from functools import partial
from pathlib import Path

from classifire.workspace.documents.project_reading import project_from
from classifire.workspace.documents.project_writing import project_tree
from classifire.workspace.project.project import Project
from llmm_core.archive import read_archive, write_archive

FORMAT = 2


def save_project(project: Project, path: Path) -> None:
    """Atomically: a crash or a full disk leaves the earlier file as it was."""
    write_archive(path, "project", FORMAT, project_tree(project, path.absolute().parent))


def load_project(path: Path) -> Project:
    """Raises `InputError` if the file is damaged or from a newer release. No image is read."""
    return read_archive(
        path, "project", FORMAT, partial(project_from, folder=path.absolute().parent)
    )
