"""Varying settings, by hand or for a time, and the outcome with its intervals."""

from collections.abc import Callable, Sequence

import numpy as np
from PySide6.QtWidgets import QLineEdit

from classifire.views.controls import Choice, button, column, label, row, tip
from classifire.views.legend import Key, Legend
from classifire.views.panes import Lazy
from classifire.views.plot import Plot
from classifire.views.table import Table
from classifire.views.theme import colour
from classifire.workspace.session import Session
from llmm_core.experiments.rows import SPLITS, Row, best_row
from llmm_core.settings_text import value_text
from llmm_core.wording import decimal, percent

_BUDGETS = {30: "30 seconds", 120: "2 minutes", 600: "10 minutes", 3600: "an hour"}
_HOW = (
    "Write a setting and its values, such as densities=2,4,8. Divide several settings with "
    "semicolons. A setting's name is in its tooltip. A cancelled sweep can be resumed."
)


class SweepView(Lazy):
    def __init__(self, session: Session, export: Callable[[], object]) -> None:
        super().__init__()
        self._workspace, sweeps = session.workspace, session.sweeps
        self.vary = QLineEdit("densities=2,4,8,16")
        self.vary.setToolTip(tip(_HOW))
        self.vary.setAccessibleName("Vary")
        self.start = button("Sweep", lambda: sweeps.sweep(self.vary.text()), _HOW, "primary")
        self.budget = Choice("How long to search", 9)
        self.budget.offer(_BUDGETS, 120)
        self.tune = button(
            "Tune for me",
            lambda: sweeps.tune(self.budget.value),
            "Search the few settings that matter, judged on validation images, and then train.",
        )
        self.table, self.plot, self.legend = Table("Sweep"), Plot("", "Error", "y"), Legend()
        self.use = button("Use these settings", self._use, "Of the chosen row, or else the best.")
        self._export = button("Export CSV…", export)
        self._note = label(role="caption", wrap=True)
        tools = row(label("Vary", "muted"), (self.vary, 1), self.start, self.tune, self.budget)
        key = row((self.legend, 1), self.use, self._export)
        parts = tools, self._note, (self.table, 2), key, (self.plot, 3)
        self.setLayout(column(*parts, margins=(14, 0, 14, 8)))
        self.vary.returnPressed.connect(self.start.click)
        self._workspace.results_changed.connect(self.invalidate)
        self._workspace.jobs.changed.connect(self._enable)

    def refresh(self) -> None:
        rows = self._workspace.project.sweep
        best = best_row(rows)
        tags = any("validation_mean_auc" in each.figures for each in rows)
        judge = "mean AUC" if tags else "balanced error"
        self._note.setText(
            f"★ has the best {judge} on validation images. Test figures choose nothing."
            if rows
            else _HOW
        )
        cells = [
            [
                f"{at}  {_changes(each)}{' ★' * (each is best)}",
                decimal(each.figures.get("validation_mean_auc"))
                if tags
                else percent(each.figures.get("validation_balanced_error")),
                *(_error(each, split) for split in SPLITS),
            ]
            for at, each in enumerate(rows, 1)
        ]
        headings = "Settings", judge[0].upper() + judge[1:], "Validation error", "Test error"
        self.table.list_rows(headings, cells)
        self._draw(rows)
        self._enable()

    def _enable(self) -> None:
        workspace = self._workspace
        for made in (self.start, self.tune):
            made.setEnabled(workspace.catalogue is not None and not workspace.jobs.busy)
        for made in (self.use, self._export):
            made.setEnabled(bool(workspace.project.sweep))

    def _draw(self, rows: Sequence[Row]) -> None:
        self.plot.clear()
        keys = []
        for split, shift in zip(SPLITS, (-0.06, 0.06), strict=True):
            names = [f"{split}_error_{name}" for name in ("rate", "low", "high")]
            known = [at for at, each in enumerate(rows) if names[0] in each.figures]
            if known:
                x = np.array(known) + shift
                rate, low, high = np.array([[rows[at].figures[n] for n in names] for at in known]).T
                self.plot.whiskers(x, low, high, colour(split, 0.6))
                self.plot.dots(x, rate, colour(split), 9)
                keys.append(Key(colour(split), split))
        self.legend.present("With 95 % intervals" if keys else "", keys)
        one_key = len({tuple(each.changes) for each in rows}) == 1
        texts = [
            ", ".join(map(value_text, each.changes.values())) if one_key else str(at)
            for at, each in enumerate(rows, 1)
        ]
        self.plot.axes["bottom"].setTicks([list(enumerate(texts))])
        self.plot.setXRange(-0.5, max(1, len(rows)) - 0.5, padding=0)

    def _use(self) -> None:
        rows, chosen = self._workspace.project.sweep, self.table.selected_rows()
        if found := rows[chosen[0]] if chosen else best_row(rows):
            self._workspace.edit("use swept settings", settings=found.settings)
            self._workspace.tell(f"Now using {_changes(found)}. Press Train.")


def _changes(tried: Row) -> str:
    texts = (f"{key}={value_text(value)}" for key, value in tried.changes.items())
    return ", ".join(texts) or "the settings as given"


def _error(tried: Row, split: str) -> str:
    if tried.status != "ok":
        return tried.status if split == SPLITS[0] else ""
    return percent(tried.figures.get(f"{split}_error_rate"))
