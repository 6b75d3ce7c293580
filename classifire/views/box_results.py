"""Results and Densities, with a detector: precision against recall, and average precision."""

from typing import TYPE_CHECKING, Any

import numpy as np
from PySide6.QtWidgets import QLayout

from classifire.views.controls import Segments, button, column, heading, label, row, tile
from classifire.views.legend import Key, Legend
from classifire.views.painting import signed
from classifire.views.panes import Empty, ScrollingTab
from classifire.views.plot import Plot
from classifire.views.table import Table
from classifire.views.theme import series_colour
from classifire.workspace.navigation import Tab
from classifire.workspace.project import Result
from classifire.workspace.scene import Mode
from classifire.workspace.summary import whose_figures
from llmm_core.wording import counted, decimal, percent

if TYPE_CHECKING:
    from classifire.views.window import Window

_MOST_CURVES = 8
_MEANINGS = {
    "validation": "The scores and the threshold were fitted to these, so they flatter a little.",
    "test": "The model has never seen them, and they chose nothing.",
}
_CROPS = (
    "These are held-out crops laid side by side. Whole photographs are harder: "
    "for a test figure, open test data with boxes from the File menu."
)


class BoxResultsTab(ScrollingTab):
    def __init__(self, window: "Window") -> None:
        super().__init__()
        self._workspace, self._split = window.session.workspace, "test"
        self._workspace.changed.connect(self.invalidate)

    def refresh(self) -> None:
        result = self._workspace.result
        if result is None or not result.boxes:
            self.excuse("Nothing has been measured", "This detector had no held-out objects here.")
            return
        split = self._split if self._split in result.boxes else min(result.boxes)
        classes = result.run.figures[split]["classes"]
        self.hold(self._head(result, split), (_curves(classes), 1), self._classes(classes))

    def _head(self, result: Result, split: str) -> QLayout:
        figures = result.run.figures[split]
        self.splits = Segments({name: _MEANINGS[name] for name in sorted(result.boxes)})
        self.splits.show_choice(split)
        self.splits.chosen.connect(self._choose)
        badges = [label("Out of date", "badge")] if self._workspace.outdated() else []
        tools = row(label(result.name, "title"), self.splits, *badges, None, spacing=12)
        at = f"at the threshold {signed(figures['threshold'])}"
        tiles = [
            ("Mean average precision", decimal(figures["mean_average_precision"]), "1 is perfect"),
            ("Precision", percent(figures["precision"]), at),
            ("Recall", percent(figures["recall"]), at),
        ]
        if crops := result.evaluations.get("test"):
            error = percent(crops.measures.error_rate)
            tiles.append(("Error on test crops", error, counted(len(crops.data), "crop")))
        data = result.catalogue and (
            result.catalogue.splits.validation or result.catalogue.splits.train
        )
        meaning = _CROPS if split != "test" and data and not data.has_boxes else _MEANINGS[split]
        meaning = f"{whose_figures(result, split)} {meaning}"
        amount = counted(figures["objects"], "object"), counted(figures["images"], f"{split} image")
        self.meaning = label(f"{' in '.join(amount)}. {meaning}", "muted", wrap=True)
        return column(tools, row(*((tile(*each), 1) for each in tiles)), self.meaning)

    def _classes(self, classes: dict[str, Any]) -> QLayout:
        self.table = Table("Figures for each class")
        rows = [
            [
                *(name, f"{own['objects']:,}", decimal(own["average_precision"])),
                *(f"{own['found']:,}", percent(own["precision"]), percent(own["recall"])),
            ]
            for name, own in classes.items()
        ]
        headings = "Class", "Objects", "Average precision", "Boxes", "Precision", "Recall"
        self.table.list_rows(headings, rows, most=24)
        return column(self.table)

    def _choose(self, split: str) -> None:
        self._split = split
        self.refresh()


def _curves(classes: dict[str, Any]) -> QLayout:
    plot, legend, keys = Plot("Recall", "Precision", "xy"), Legend(), []
    plot.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)
    for at, (name, own) in enumerate(list(classes.items())[:_MOST_CURVES]):
        if own["curve"] and (precision := own["curve"]["precision"]):
            ink, recall = series_colour(at), own["curve"]["recall"]
            plot.line(np.array([0, *recall]), np.array([precision[0], *precision]), ink)
            if own["precision"] is not None:
                plot.dots(np.array([own["recall"]]), np.array([own["precision"]]), ink, 10)
            keys.append(Key(ink, name))
    legend.present("Dots mark the threshold", keys)
    return column(heading("Precision against recall"), (plot, 1), legend, spacing=2)


class NoDensitiesTab(Empty):
    def __init__(self, window: "Window") -> None:
        def show_alignment() -> None:
            window.session.viewer.set_mode(Mode.ALIGNMENT)
            window.show_tab(Tab.IMAGE)

        super().__init__(
            "A detector has no gallery of densities",
            "It learns from windows, which it does not keep. A box's alignment shows them at work.",
            button("Show an alignment", show_alignment, role="primary"),
        )
