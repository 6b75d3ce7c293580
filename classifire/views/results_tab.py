"""How the model in use fares, and on which images that was measured."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from llmm_core.experiments.wording import MEANINGS, class_table
from llmm_core.inspection.outcomes import confused_files, unsure_files
from PySide6.QtWidgets import QLayout

from classifire.views.confusion import Confusion
from classifire.views.controls import Item, Segments, button, column, heading, label, row, tile
from classifire.views.mistakes import Mistakes
from classifire.views.panes import ScrollingTab
from classifire.views.result_plots import Threshold, reliability_plot, roc_plot
from classifire.views.table import Table
from classifire.workspace.project import Result
from classifire.workspace.summary import whose_figures
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.measures.summary import Measures
from llmm_core.wording import decimal, percent

if TYPE_CHECKING:
    from classifire.views.window import Window

_MOST_BESIDE = 8


class ResultsTab(ScrollingTab):
    def __init__(self, window: "Window") -> None:
        train = button("Train", window.session.training.train, role="primary")
        super().__init__(train)
        self._window, self._session, self._train = window, window.session, train
        self._split, self._workspace = "test", window.session.workspace
        self._outdated = label()
        self._workspace.results_changed.connect(self.invalidate)
        self._workspace.changed.connect(self._mark_outdated)

    def refresh(self) -> None:
        result = self._workspace.result
        self._train.setVisible(self._workspace.catalogue is not None)
        if result is None or result.headline_split is None:
            self.excuse(
                "Nothing has been measured",
                "This model had no test or validation images here."
                if result
                else "Train, and the error, the confusions and the worst mistakes show here.",
            )
            return
        split = self._split if self._split in result.evaluations else result.headline_split
        evaluation = result.evaluations[split]
        show_pile = partial(self._show_unsure, evaluation)
        self.threshold = Threshold(self._workspace, evaluation, show_pile)
        parts: list[Item] = [
            self._head(result, split),
            self._classes(evaluation),
            *self._mistakes(result, split),
            row((roc_plot(evaluation), 1), (reliability_plot(evaluation), 1), spacing=24),
            self.threshold,
        ]
        self.hold(*parts, None)
        self._mark_outdated()

    def _head(self, result: Result, split: str) -> QLayout:
        self.splits = Segments({name: MEANINGS[name] for name in sorted(result.evaluations)})
        self.splits.show_choice(split)
        self.splits.chosen.connect(self._choose)
        self._outdated = label("Out of date", "badge")
        report = button("Export report…", self._window.commands.export_report)
        tools = row(
            label(result.name, "title"), self.splits, self._outdated, None, report, spacing=12
        )
        measures = result.evaluations[split].measures
        tiles = row(*((tile(*figure), 1) for figure in _figures(measures, split)))
        meaning = f"{whose_figures(result, split)} {MEANINGS[split]}"
        self.meaning = label(f"{measures.images:,} {split} images. {meaning}", "muted", wrap=True)
        caveats = [label(text, "badge", wrap=True) for text in measures.caveats]
        return column(tools, tiles, self.meaning, *caveats)

    def _classes(self, evaluation: Evaluation) -> QLayout:
        measures, self.table = evaluation.measures, Table("Figures for each class")
        headings, *rows = class_table(measures)
        self.table.list_rows([*headings[:-1], "AP"], rows, most=24)
        title = "Each tag" if measures.confusion is None else "Each class"
        listed = column(heading(title), self.table, None)
        if measures.confusion is None:
            return listed
        self.confusion = Confusion(measures.confusion, evaluation.classes)
        self.confusion.opened.connect(partial(self._show_cell, evaluation))
        hint = label(
            "Rows are the truth and columns the answers. Click a cell.", "caption", wrap=True
        )
        matrix = column(heading("Confusions"), self.confusion, hint, None)
        if len(rows) > _MOST_BESIDE or self.width() < 48 * self.fontMetrics().height():
            return column(matrix, listed, spacing=22)
        return row((matrix, 4), (listed, 6), spacing=12)

    def _mistakes(self, result: Result, split: str) -> list[QLayout]:
        evaluation = result.evaluations[split]
        if not evaluation.wrong.any():
            return []
        # A validation image was scored by a twin, and this model has learned from it.
        explainer = result.classifier if split == "test" else None
        self.mistakes = Mistakes(evaluation, explainer, self._session.inspector.far)
        self.mistakes.opened.connect(self._show_evidence)
        return [column(heading("Worst mistakes"), self.mistakes)]

    def _choose(self, split: str) -> None:
        self._split = split
        self.refresh()

    def _mark_outdated(self) -> None:
        if self._outdated.parent():
            self._outdated.setVisible(bool(self._workspace.outdated()))

    def _show_cell(self, evaluation: Evaluation, truth: int, answer: int) -> None:
        title = f"{evaluation.classes[truth]} taken for {evaluation.classes[answer]}"
        self._list(title, confused_files(evaluation, truth, answer))

    def _show_unsure(self, evaluation: Evaluation, below: float) -> None:
        self._list(f"Below {percent(below, 0)}", unsure_files(evaluation, below))

    def _list(self, title: str, files: set[Path]) -> None:
        self._window.images.show_only(title, files)
        self._show_evidence(min(files))

    def _show_evidence(self, file: Path, name: str | None = None) -> None:
        self._session.viewer.account_for(file, name)


def _figures(measures: Measures, split: str) -> list[tuple[str, str, str]]:
    """Each tile's name, figure and note. The first is the one to go by."""
    low, high = measures.error_interval
    interval = f"95 % interval {percent(low)} to {percent(high)}"
    plain = f"{split.capitalize()} error", percent(measures.error_rate), interval
    balanced = "Balanced error", percent(measures.balanced_error), "every class counts the same"
    if measures.labelling == "tags":
        return [
            ("Mean AUC", decimal(measures.mean_auc), "1 is perfect, 0.5 is chance"),
            ("Mean average precision", decimal(measures.mean_average_precision), "over the tags"),
            balanced,
        ]
    figures = [balanced, plain] if measures.imbalanced else [plain, balanced]
    if measures.eer is not None:
        figures.append(("Equal error rate", percent(measures.eer), f"AUC {decimal(measures.auc)}"))
    return figures
