"""Bags of two-dimensional patches to draw, and the real trainer at work on them."""

from enum import StrEnum
from itertools import chain, zip_longest

import numpy as np
from PySide6.QtWidgets import QLayout, QWidget

from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.controls import (
    Choice,
    Elided,
    Segments,
    button,
    column,
    heading,
    holding,
    label,
    row,
)
from classifire.views.kit.panes import Lazy, Page
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.theme import colour, series_colour
from classifire.views.mathematics.board import BagLine, DrawingBoard, Spray
from classifire.views.mathematics.narration import line_key, narration
from classifire.views.viewer.over_curves import OverCurves
from classifire.workspace.session import Session
from classifire.workspace.training.playground import Playground
from llmm_core.playground.cases import CASES
from llmm_core.wording import counted, percent

_DENSITIES, _BAG_SIZES = (1, 2, 4, 8), (1, 2, 4, 8, 16, 32)
_BRUSHES = {
    Spray.BLUE: "Draw patches of the blue class.",
    Spray.ORANGE: "Draw patches of the orange class.",
    Spray.BOTH: "Draw clutter: patches that both classes have.",
    Spray.ERASE: "Erase patches.",
}
#: In lines of text.
_SIDE_WIDTH = 15.5


class Aim(StrEnum):
    FIT = "fit"
    DECISION = "decision"


_AIMS = {
    Aim.FIT: "Show the Gaussians (GMD), fitted to each class by maximum likelihood.",
    Aim.DECISION: "Show the log-linear mixture (LLMM) after discriminative training.",
}


class PlaygroundView(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.playground = playground = Playground(session.new_lane())
        self.board, self.bags, self.narration = DrawingBoard(playground), BagLine(), Elided()
        self.moral, self._key = label(wrap=True), label(role="caption", wrap=True)
        #: With one density, and with the chosen number if that is more.
        self.errors = [(label(role="caption"), Bars(full=0.6)) for _ in range(2)]
        self._make_controls()
        parts = self.narration, (self.board, 1), self.bags
        stage = holding(column(*parts, margins=(12, 3, 10, 2), spacing=4), "panel")
        self.over_curves = OverCurves(stage, playground)
        self._side = Page()
        self._side.hold(self._side_column())
        self.setLayout(row((self.over_curves, 1), self._side, spacing=0))
        self.bags.lifted.connect(self._lift)
        playground.model_changed.connect(self.invalidate)
        playground.drawn.connect(self.invalidate)
        playground.begin(CASES[0])

    def _make_controls(self) -> None:
        playground = self.playground
        self.cases = cue(Choice("A ready-made drawing", 12), "case")
        self.cases.chosen.connect(playground.begin)
        self.brushes = Segments(_BRUSHES)
        self.brushes.chosen.connect(lambda brush: setattr(self.board, "brush", brush))
        self.brushes.show_choice(self.board.brush)
        self.undo = button("Undo", playground.undo, "Take back the last stroke.")
        self.tools = holding(row(self.cases, self.brushes))
        helps = {
            count: f"{counted(count, 'density', 'densities')} for each class"
            for count in _DENSITIES
        }
        self.densities = cue(Segments(helps), "playground densities")
        self.densities.chosen.connect(playground.set_densities)
        self.sizes = cue(Choice("How many patches make a bag, which stands for an image", 3), "bag")
        self.sizes.chosen.connect(playground.set_bag_size)
        self.aims = cue(Segments(_AIMS), "trained for")
        self.aims.chosen.connect(lambda aim: playground.show_end(fit=aim is Aim.FIT))

    def _side_column(self) -> QLayout:
        def setting(title: str, control: QWidget) -> QWidget:
            return backstage(holding(row(label(title), None, control, spacing=4)))

        settings = column(
            setting("Densities", self.densities),
            setting("Trained for", self.aims),
            setting("Patches in a bag", self.sizes),
            setting("Last stroke", self.undo),
            spacing=4,
        )
        hint = backstage(label("Point at a bag under the board to see it.", "caption", wrap=True))
        notes = column(self._key, hint, spacing=2)
        errors = column(heading("Wrong test bags"), *chain(*self.errors), spacing=2)
        return column(self.moral, settings, errors, notes, None, margins=(4, 2, 4, 4), spacing=12)

    def refresh(self) -> None:
        playground, view = self.playground, self.playground.view()
        self._side.setFixedWidth(round(_SIDE_WIDTH * self.fontMetrics().height()))
        self.cases.offer({case: case.title for case in CASES}, playground.case)
        self.densities.show_choice(playground.densities)
        self.sizes.offer({size: str(size) for size in _BAG_SIZES}, playground.bag_size)
        self.undo.setEnabled(playground.can_undo)
        self.moral.setText(playground.moral)
        self.board.bag = None
        fit = view.step.gaussians if view else playground.shows_fit
        self._show_errors(Aim.FIT if fit else Aim.DECISION)
        if view is None:
            self.board.present(None, series_colour)
            self.narration.setText(playground.problem)
            self.bags.present(np.zeros(0), np.zeros(0, np.intp))
            return
        trial, step = view.trial, view.step
        self.board.present(view.map, series_colour, view.earlier)
        self.narration.setText(narration(step))
        self.bags.present(
            trial.log_odds(step.model)[trial.tested], trial.corpus.truth[trial.tested, 0]
        )
        self._key.setText(
            f"A dot is a patch, and {counted(playground.bag_size, 'dot')} of one class make a bag, "
            f"which stands for an image. {line_key(view.earlier is not None)}"
        )
        self._lift(self.bags.pointed)

    def _show_errors(self, shown: Aim) -> None:
        self.aims.show_choice(shown)
        trials = self.playground.trials
        for (title, bars), densities in zip_longest(self.errors, sorted(trials)):
            title.setVisible(densities is not None)
            if densities is None:
                bars.present([])
                continue
            title.setText(f"With {counted(densities, 'density', 'densities')}, trained for the")
            steps = trials[densities].fitted, trials[densities].steps[-1]
            errors = [step.errors["test"] for step in steps]
            inks = [
                colour("accent" if (densities, aim) == (max(trials), shown) else "faint")
                for aim in Aim
            ]
            bars.present(
                [
                    Bar(aim, error, percent(error, 0), ink)
                    for aim, error, ink in zip(Aim, errors, inks, strict=True)
                ]
            )

    def _lift(self, bag: int | None) -> None:
        trial = self.playground.trial
        bags = (
            trial.bags[trial.tested] if trial and trial.drawing is self.playground.drawing else ()
        )
        self.board.bag = bags[bag] if bag is not None and bag < len(bags) else None
        self.board.update()
