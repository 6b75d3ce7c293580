"""Every run with what differed in its settings, and their curves over each other."""

from PySide6.QtWidgets import QWidget

from classifire.views.commands import Commands
from classifire.views.comparing.compare_view import CompareView
from classifire.views.kit.controls import Elided, Segments, button, column, holding, row
from classifire.views.kit.legend import Key, LegendBar
from classifire.views.kit.panes import Empty, Lazy, stack
from classifire.views.kit.plot import Percent, Plot
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.table import TableView
from classifire.views.kit.theme import series_colour
from classifire.views.tabs.sweep_view import SweepView
from classifire.workspace.project.project import MEASURED, Result
from classifire.workspace.project.summary import what_changed
from classifire.workspace.session import Session
from classifire.workspace.viewing.navigation import RunsPage

_MOST_CURVES = 8
_PAGES = {
    RunsPage.RUNS: "List every training so far.",
    RunsPage.COMPARE: "Show two runs, or two steps of one run, side by side.",
    RunsPage.SWEEP: "Try several values of some settings.",
}


class RunsTab(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._workspace = workspace = session.workspace
        self._results: list[Result] = []
        self._curve = "validation"
        self.sweep = SweepView(session, Commands(session).export_sweep)
        self.compare, self._navigation = CompareView(session), session.navigation
        self.kinds = cue(Segments(_PAGES), "runs page")
        self.table = TableView("Runs", words=(0, 1), stretched=1)
        self.plot, self.legend = Plot("Step", "Error", Percent.Y), LegendBar()
        self.details = Elided(role="caption")
        self.restore = button(
            "Restore", self._restore, "Go back to the model, settings and labels of this run."
        )
        self.remove = button("Remove", self._remove, "Remove the selected runs. You can undo this.")
        self.curves = Segments(
            {name: f"The {name} error" for name in ("train", "validation", "test")}
        )
        key = row((self.legend, 1), self.curves)
        runs = column((self.table, 2), self.details, key, (self.plot, 3), margins=(14, 0, 14, 8))
        train = button("Train", session.training.train, role="primary")
        empty = Empty(
            "No runs yet",
            "Each training is a run. Here you can compare runs and go back to one.",
            train,
        )
        self._empty, self._list = empty, holding(runs)
        self._pages = stack(empty, self._list, self.compare, self.sweep)
        tools = row(self.kinds, None, self.restore, self.remove, margins=(14, 8, 14, 6))
        self.setLayout(column(backstage(holding(tools)), (self._pages, 1), spacing=0))
        self.kinds.chosen.connect(self._turn_to)
        session.navigation.changed.connect(self._show_page)
        self.curves.chosen.connect(self._choose_curve)
        self.table.selectionModel().selectionChanged.connect(self._show_chosen)
        self.table.activated.connect(self._restore)
        workspace.results_changed.connect(self.invalidate)

    def refresh(self) -> None:
        results, current = self._workspace.project.results, self._workspace.result
        self._show_page()
        self._results = list(reversed(results))
        rows = [
            [
                f"{result.name}{' ●' * (result is current)}",
                what_changed(result, earlier),
                *(_figure(result, "validation"), _figure(result, "test", MEASURED)),
                f"{result.run.seconds:.1f} s",
            ]
            for earlier, result in zip((None, *results), results, strict=False)
        ]
        headings = "Run", "Changed since the run before", "Validation", "Test", "Time"
        self.table.list_rows(headings, rows[::-1])
        self._show_chosen()

    def figure(self) -> QWidget:
        page = self._pages.currentWidget()
        return self.compare.figure() if page is self.compare else page or self

    def _turn_to(self, page: RunsPage) -> None:
        """Compare begins with the chosen runs. A single one is held against its own start."""
        if page is RunsPage.COMPARE and self._list.isVisible() and (chosen := self._chosen()):
            self.compare.comparer.choose_runs(chosen[-1], chosen[0])
        self._navigation.show_runs(page)

    def _show_page(self) -> None:
        page = self._navigation.runs_page
        self.kinds.show_choice(page)
        shown: QWidget = self.compare if page is RunsPage.COMPARE else self._list
        shown = shown if self._workspace.project.results else self._empty
        self._pages.setCurrentWidget(self.sweep if page is RunsPage.SWEEP else shown)
        for made in (self.restore, self.remove):
            made.setVisible(self._pages.currentWidget() is self._list)

    def _chosen(self) -> list[Result]:
        return [self._results[at] for at in self.table.selected_rows()]

    def _show_chosen(self) -> None:
        chosen = self._chosen()
        self.restore.setEnabled(len(chosen) == 1)
        self.remove.setEnabled(bool(chosen))
        self.details.setText("Select one or two runs, and click Compare. The run in use has a ●.")
        if len(chosen) == 1:
            run = chosen[0].run
            versions = ", ".join(f"{name} {number}" for name, number in run.versions.items())
            self.details.setText(f"Seed {run.seed}; ended {run.finished}; {versions}")
        for name, choice in self.curves.buttons.items():
            choice.setVisible(any(len(each.curve.measured(name)[0]) for each in self._results))
        if self.curves.buttons[self._curve].isHidden():
            self._curve = "validation"
        self.curves.show_choice(self._curve)
        self.plot.clear()
        keys, highest = [], 0.05
        for result in reversed((chosen or self._results)[:_MOST_CURVES]):
            steps, errors = result.curve.measured(self._curve)
            if len(steps):
                ink = series_colour(result.number - 1)
                self.plot.line(steps, errors, ink, 1.8)
                highest = max(highest, errors.max())
                keys.append(Key(ink, result.name))
        self.plot.setYRange(0, highest)
        for part in (self.plot, self.legend, self.curves):
            part.setVisible(not all(made.isHidden() for made in self.curves.buttons.values()))
        self.legend.present("", keys)

    def _choose_curve(self, name: str) -> None:
        self._curve = name
        self._show_chosen()

    def _restore(self) -> None:
        if chosen := self._chosen():
            self._workspace.restore(chosen[0])

    def _remove(self) -> None:
        self._workspace.remove_results(self._chosen())


def _figure(result: Result, *splits: str) -> str:
    return next((result.evaluations[s].brief for s in splits if s in result.evaluations), "–")
