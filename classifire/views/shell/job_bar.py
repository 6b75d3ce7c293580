"""A job's progress, and the way to cancel it."""

from PySide6.QtWidgets import QFrame, QProgressBar

from classifire.views.kit.controls import button, label, row
from classifire.workspace.jobs import Jobs, Lane


class JobBar(QFrame):
    def __init__(self, jobs: Jobs | Lane) -> None:
        super().__init__()
        self._jobs, self.text = jobs, label()
        self.text.setMinimumWidth(1)
        self._bar = QProgressBar(textVisible=False, maximum=1000)
        self._bar.setMaximumWidth(160)
        self.cancel = button("Cancel", jobs.cancel, "Stop this job.", "link")
        self.setLayout(row(self.text, self._bar, self.cancel, margins=(8, 0, 8, 0)))
        if isinstance(jobs, Jobs):
            jobs.changed.connect(self.refresh)
        jobs.advanced.connect(self.refresh)

    def refresh(self) -> None:
        progress = self._jobs.progress
        self.setVisible(progress is not None)
        if progress:
            count = f", {progress.done:,} of {progress.total:,}" if progress.total else "…"
            paused = isinstance(self._jobs, Jobs) and self._jobs.paused
            self.text.setText("Paused: " * paused + progress.stage + count)
            self._bar.setValue(1000 * progress.done // progress.total if progress.total else 0)
