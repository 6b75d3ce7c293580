"""Varying settings, by hand or for a time, and the outcome with its intervals."""

from collections.abc import Callable, Sequence

import numpy as np

from classifire.views.kit.controls import Choice, button, column, holding, label, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.panes import Lazy
from classifire.views.kit.plot import Percent, Plot
from classifire.views.kit.staging import backstage
from classifire.views.kit.table import TableView
from classifire.views.kit.theme import colour
from classifire.views.settings.sweep_editor import SweepEditor
from classifire.workspace.project.setting_words import row_values, row_words
from classifire.workspace.session import Session
from llmm_core.experiments.rows import SPLITS, Row, ranked
from llmm_core.task.contract import Rank
from llmm_core.wording import counted, percent

_BUDGETS = {30: "30 seconds", 120: "2 minutes", 600: "10 minutes", 3600: "an hour"}
_HOW = "A sweep trains with every combination of the values above. You can cancel and resume it."


class SweepView(Lazy):
    def __init__(self, session: Session, export: Callable[[], object]) -> None:
        super().__init__()
        self._workspace, sweeps = session.workspace, session.sweeps
        self._plan, self.editor = sweeps.plan, backstage(SweepEditor(session))
        self.start = button("Sweep", sweeps.sweep, _HOW, "primary")
        self.budget = Choice("How long to search", 9)
        self.budget.offer(_BUDGETS, 120)
        self.tune = button(
            "Tune for me",
            lambda: sweeps.tune(self.budget.value),
            "Search for the settings with the lowest validation error, and then train with them.",
        )
        self.table, self.plot, self.legend = (
            TableView("Sweep"),
            Plot("", "Error", Percent.Y),
            LegendBar(),
        )
        self.use = button(
            "Use these settings",
            self._use,
            "Use the settings of the selected row, or else of the best one.",
        )
        self._export = button("Export CSV…", export)
        self._note = label(role="caption", wrap=True)
        tools = backstage(holding(row(self.editor.add, self.start, None, self.tune, self.budget)))
        key = row((self.legend, 1), self.use, self._export)
        parts = self.editor, tools, self._note, (self.table, 2), key, (self.plot, 3)
        self.setLayout(column(*parts, margins=(14, 0, 14, 8)))
        self._plan.changed.connect(self._enable)
        self._workspace.results_changed.connect(self.invalidate)
        self._workspace.jobs.changed.connect(self._enable)

    def refresh(self) -> None:
        rows = self._workspace.project.sweep
        best = next(iter(ranked(rows)), None)
        self._note.setText(
            "★ marks the best validation result. Test results play no part in that choice."
            if rows
            else _HOW
        )
        cells = [
            [f"{at}  {row_words(each)}{' ★' * (each is best)}", *(_merit(each, s) for s in SPLITS)]
            for at, each in enumerate(rows, 1)
        ]
        headings = "Settings", *map(str.capitalize, SPLITS)
        self.table.list_rows(headings, cells)
        self._draw(rows)
        self._enable()

    def _enable(self) -> None:
        workspace = self._workspace
        free, count = workspace.catalogue is not None and not workspace.jobs.busy, self._plan.count
        self.tune.setEnabled(free)
        self.start.setEnabled(free and count > 0)
        self.start.setText(f"Sweep: {counted(count, 'training')}" if count else "Sweep")
        for made in (self.use, self._export):
            made.setEnabled(bool(workspace.project.sweep))

    def _draw(self, rows: Sequence[Row]) -> None:
        self.plot.clear()
        self.plot.setVisible(bool(rows))
        keys = []
        for split, shift in zip(SPLITS, (-0.06, 0.06), strict=True):
            errors = {at: own for at, each in enumerate(rows) if (own := _error(each, split))}
            if errors:
                x, (rate, low, high) = (
                    np.array(list(errors)) + shift,
                    np.array([*errors.values()]).T,
                )
                self.plot.whiskers(x, low, high, colour(split, 0.6))
                self.plot.dots(x, rate, colour(split), 9)
                keys.append(Key(colour(split), split))
        intervals = any("validation_error_low" in each.metrics for each in rows)
        self.legend.present("With 95 % confidence intervals" * intervals, keys)
        one_key = len({tuple(each.changes) for each in rows}) == 1
        texts = [
            ", ".join(row_values(each).values()) if one_key else str(at)
            for at, each in enumerate(rows, 1)
        ]
        self.plot.axes["bottom"].setTicks([list(enumerate(texts))])
        self.plot.setXRange(-0.5, max(1, len(rows)) - 0.5, padding=0)

    def _use(self) -> None:
        rows, chosen = self._workspace.project.sweep, self.table.selected_rows()
        if found := rows[chosen[0]] if chosen else next(iter(ranked(rows)), None):
            self._workspace.edit("use swept settings", settings=found.settings)
            self._workspace.tell(f"Now using {row_words(found)}. Press Train.")


def _rank(tried: Row, split: str) -> Rank | None:
    """The figures of `split`, in the terms that the task ranks by."""
    prefix = f"{split}_"
    own = {
        n.removeprefix(prefix): value for n, value in tried.metrics.items() if n.startswith(prefix)
    }
    try:
        return tried.settings.task.rank(own)
    except KeyError:
        return None


def _merit(tried: Row, split: str) -> str:
    if tried.status != "ok":
        return tried.status if split == SPLITS[0] else ""
    return (rank.text or percent(rank.error)) if (rank := _rank(tried, split)) else "–"


def _error(tried: Row, split: str) -> list[float]:
    """With the two ends of its interval, which are the same if the task gives none."""
    names = [f"{split}_error_{name}" for name in ("rate", "low", "high")]
    if all(name in tried.metrics for name in names):
        return [tried.metrics[name] for name in names]
    return [rank.error] * 3 if (rank := _rank(tried, split)) else []
