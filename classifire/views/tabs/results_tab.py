"""How the model in use fares, and on which images that was measured."""

from functools import partial

from PySide6.QtWidgets import QLayout

from classifire.views.commands import Commands
from classifire.views.kit.confusion import ConfusionMatrix
from classifire.views.kit.controls import Item, Segments, button, column, heading, label, row, tile
from classifire.views.kit.panes import ScrollingTab
from classifire.views.kit.table import TableView
from classifire.views.tabs.mistakes import Mistakes
from classifire.views.tabs.result_plots import Threshold, chart_view
from classifire.workspace.project.project import Result
from classifire.workspace.project.summary import whose_figures
from classifire.workspace.session import Session
from llmm_core.data.images.source import Source
from llmm_core.data.unlabelled import partly_labelled_warnings
from llmm_core.experiments.report import MEANINGS
from llmm_core.task.evaluation import Evaluation
from llmm_core.wording import percent

_MOST_BESIDE = 8
_MATRIX_HINT = "Rows are true classes, and columns are verdicts. Click a cell to see its images."


class ResultsTab(ScrollingTab):
    def __init__(self, session: Session) -> None:
        self._commands = commands = Commands(session)
        train = button("Train", session.training.train, role="primary")
        measure = button("Measure on a folder…", commands.measure_on_folder)
        super().__init__(train, measure)
        self._session, self._workspace = session, session.workspace
        self._split, self._outdated, self._train, self.measure = "test", label(), train, measure
        self._workspace.results_changed.connect(self.invalidate)
        self._workspace.changed.connect(self._mark_outdated)

    def refresh(self) -> None:
        result = self._workspace.result
        self._train.setVisible(self._workspace.catalogue is not None)
        self.measure.setVisible(result is not None)
        if result is None or result.headline_split is None:
            self.excuse(
                "Nothing has been measured",
                "To see how good this model is, measure it on labelled images."
                if result
                else "Press Train to see the model's error rate and its worst mistakes.",
            )
            return
        split = self._split if self._split in result.evaluations else result.headline_split
        evaluation = result.evaluations[split]
        parts: list[Item] = [self._head(result, split), *self.own_parts(evaluation)]
        parts.append(self._tables(evaluation))
        if mistakes := evaluation.mistakes():
            # The model in use has learned from the images that its fold models judged.
            explainer = None if result.by_fold_models(split) else result.predictor
            reading = result.predictor.settings.image
            self.mistakes = Mistakes(
                evaluation, mistakes, explainer, reading, self._session.inspector.far
            )
            hint = label("Click an image to see its evidence at full size.", "caption")
            self.mistakes.opened.connect(self._session.viewer.account_for)
            parts.append(column(heading("Worst mistakes"), self.mistakes, hint))
        charts = evaluation.charts(self._workspace.unsure_below)
        plain = [(chart_view(chart), 1) for chart in charts if not chart.by_threshold]
        parts += [row(*plain[at : at + 2], spacing=24) for at in range(0, len(plain), 2)]
        for chart in (chart for chart in charts if chart.by_threshold):
            show_pile = partial(self._show_unsure, evaluation)
            self.threshold = Threshold(self._workspace, evaluation, chart, show_pile)
            parts.append(self.threshold)
        self.hold(*parts, None)
        self._mark_outdated()

    def own_parts(self, evaluation: Evaluation) -> list[Item]:
        """What a task's own tab shows under the figures."""
        return []

    def _head(self, result: Result, split: str) -> QLayout:
        self.splits = Segments({name: MEANINGS[name] for name in sorted(result.evaluations)})
        self.splits.show_choice(split)
        self.splits.chosen.connect(self._choose)
        self._outdated = label("Out of date", "badge")
        report = button("Export report…", self._commands.export_report)
        tools = row(
            label(result.name, "title"), self.splits, self._outdated, None, report, spacing=12
        )
        evaluation = result.evaluations[split]
        tiles = row(*((tile(*each), 1) for each in evaluation.highlights))
        method = f"{whose_figures(result, split)} {MEANINGS[split]}"
        self.findings = label(" ".join([evaluation.headline, *evaluation.notes]), wrap=True)
        self.meaning = label(method, "caption", wrap=True)
        warnings, pile = [*result.warnings], self._workspace.project.pile
        if (known := result.catalogue) and pile.is_being_sorted(known):
            warnings += partly_labelled_warnings(len(known.by_file), pile.count_unlabelled(known))
        self.warnings = [label(text, "badge", wrap=True) for text in dict.fromkeys(warnings)]
        return column(tools, tiles, self.findings, self.meaning, *self.warnings)

    def _tables(self, evaluation: Evaluation) -> QLayout:
        self.tables, listed = list[TableView](), column()
        for title, (headings, *rows) in evaluation.tables():
            self.tables.append(table := TableView(title))
            table.list_rows(headings, rows, most=24)
            listed.addLayout(column(heading(title), table, None))
        if evaluation.confusion is None:
            return listed
        names, counts = evaluation.confusion
        self.confusion = ConfusionMatrix(counts, names)
        self.confusion.opened.connect(lambda a, b: self._show_cell(evaluation, names[a], names[b]))
        hint = label(_MATRIX_HINT, "caption", wrap=True)
        matrix = column(heading("Confusions"), self.confusion, hint, None)
        if len(names) > _MOST_BESIDE or self.width() < 54 * self.fontMetrics().height():
            return column(matrix, listed, spacing=22)
        return row((matrix, 4), (listed, 7), spacing=12)

    def _choose(self, split: str) -> None:
        self._split = split
        self.refresh()

    def _mark_outdated(self) -> None:
        if self._outdated.parent():
            self._outdated.setVisible(bool(self._workspace.outdated()))

    def _show_cell(self, evaluation: Evaluation, truth: str, said: str) -> None:
        pairs = zip(evaluation.data.samples, evaluation.answers, strict=False)
        files = [s.source for s, answer in pairs if (s.label, answer.labels) == (truth, (said,))]
        self._list(f"{truth} taken for {said}", files)

    def _show_unsure(self, evaluation: Evaluation, below: float) -> None:
        pairs = zip(evaluation.data.sources, evaluation.answers, strict=True)
        self._list(f"Below {percent(below, 0)}", [f for f, own in pairs if own.confidence < below])

    def _list(self, title: str, files: list[Source]) -> None:
        if files:
            self._session.navigation.picked.emit(title, set(files))
            self._session.viewer.account_for(files[0])
