"""Naming the densities of the run in use."""

from PySide6.QtCore import QObject, Signal

from classifire.workspace.project.workspace import Workspace
from classifire.workspace.tasks.support import Tasks
from llmm_core.errors import InputError
from llmm_core.task.names import DensityKey, DensityNames, renamed


class Naming(QObject):
    changed = Signal()

    def __init__(self, workspace: Workspace, tasks: Tasks) -> None:
        super().__init__()
        self._workspace, self._tasks = workspace, tasks
        self._known = workspace.project.density_names
        workspace.changed.connect(self._follow)

    @property
    def names(self) -> DensityNames | None:
        """None while they are those that the model came with."""
        result = self._workspace.result
        return self._workspace.project.density_names.get(result.number) if result else None

    def rename(self, key: DensityKey, name: str) -> None:
        """It can be undone."""
        project, result = self._workspace.project, self._workspace.result
        if result is None:
            return
        patches = self._tasks.of(result.settings).patch_model(project.named_model(result))
        if patches is None:
            return
        try:
            names = renamed(patches.density_names, key, name)
        except InputError as error:
            self._workspace.complain(str(error))
            return
        if names != patches.density_names:
            by_run = {**project.density_names, result.number: names}
            self._workspace.edit("name a density", density_names=by_run)

    def _follow(self) -> None:
        old, self._known = self._known, self._workspace.project.density_names
        if old != self._known:
            self.changed.emit()
