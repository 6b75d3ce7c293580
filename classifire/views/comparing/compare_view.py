"""Two models on the same image, what differs between them, and what was fixed and broken."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from classifire.views.browser.thumbnails import Thumbnails
from classifire.views.comparing.side import Side
from classifire.views.comparing.strip import Strip
from classifire.views.kit.controls import Elided, Segments, button, column, holding, label, row, tip
from classifire.views.kit.panes import Lazy
from classifire.views.kit.staging import backstage, cue
from classifire.views.viewer.canvas import Camera
from classifire.workspace.comparing.changed_patches import NO_CHANGES
from classifire.workspace.comparing.comparer import Comparer
from classifire.workspace.comparing.contenders import what_differs
from classifire.workspace.project.project import Result
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode
from llmm_core.data.images.source import short_name
from llmm_core.experiments.comparing import Pair

#: Each with its tooltip, and the images that belong to it.
_PILES: dict[str, tuple[str, Callable[[Pair], bool]]] = {
    "fixed": ("The left model is wrong, and the other is correct.", lambda pair: pair.gain > 0),
    "broken": ("The left model is correct, and the other is wrong.", lambda pair: pair.gain < 0),
    "both wrong": ("Both models are wrong.", lambda pair: all(pair.mistakes)),
    "all": ("List every image that is compared.", lambda _: True),
}
_MODES = {
    Mode.EVIDENCE: "Show the evidence for and against the image's class.",
    Mode.ALIGNMENT: "Colour the evidence for the image's class by density.",
}
_MOST_SENTENCES = 3
_FOLD_MODELS = (
    "There are no test images, so the verdicts come from fold models that had not seen the image."
)
_NOT_SAVED = "Fold models are not saved, so the pictures show the final models."


class CompareView(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._workspace, self._tasks = session.workspace, session.tasks
        lanes = session.new_lane(), session.new_lane()
        self.comparer = comparer = Comparer(
            session.workspace, session.training, session.tasks, lanes
        )
        #: Those of the chosen pile.
        self.listed: list[Pair] = []
        #: Those that the list was made for. While only their moments change, the image stays.
        self._runs: list[Result] = []
        self._pile, self._zoom = "fixed", Camera()
        self.sides = [Side(comparer, side, self._zoom) for side in (0, 1)]
        self.headline = label(role="strong", wrap=True)
        self.differences, self.notes = label(wrap=True), backstage(Elided(role="caption"))
        self.caption = Elided(role="caption")
        self.piles = cue(Segments({name: pile[0] for name, pile in _PILES.items()}), "compare pile")
        self.modes, self.strip = cue(Segments(_MODES), "compare mode"), Strip(Thumbnails(session))
        self.marks = button("Changes", self._show_pictures, "Frame the patches that changed most.")
        cue(self.marks, "compare marks").setCheckable(True)
        self.marks.setChecked(True)
        self._lay_out()
        self.modes.show_choice(comparer.mode)
        self.modes.chosen.connect(comparer.set_mode)
        self.piles.chosen.connect(self._choose_pile)
        self.strip.visited.connect(self._visit)
        comparer.changed.connect(self._show_score)
        comparer.drawn.connect(self._show_pictures)
        self._workspace.results_changed.connect(self.invalidate)

    def _lay_out(self) -> None:
        words = column(
            self.headline, self.differences, self.notes, margins=(14, 0, 14, 6), spacing=2
        )
        pictures = row(*((side, 1) for side in self.sides), spacing=4)
        self._figure = holding(
            column(words, (pictures, 1), row(self.caption, margins=(14, 0, 14, 2)), spacing=0),
            "panel",
        )
        tools = row(self.piles, None, self.modes, self.marks, spacing=6)
        chooser = backstage(holding(column(tools, self.strip, margins=(10, 2, 10, 2), spacing=2)))
        self.setLayout(column((self._figure, 1), chooser, spacing=0))

    def figure(self) -> QWidget:
        return self._figure

    def refresh(self) -> None:
        self.comparer.keep_up()
        self._show_score()

    def _show_score(self) -> None:
        comparer, score = self.comparer, self.comparer.score
        if not comparer.contenders:
            return
        for side in self.sides:
            side.offer(self._workspace.project.results)
        tasks = (self._tasks.of(each.result.settings) for each in comparer.contenders)
        self.modes.setVisible(any(Mode.ALIGNMENT in task.modes for task in tasks))
        sentences = what_differs(*comparer.contenders)
        more = len(sentences) - _MOST_SENTENCES
        shown = (
            [*sentences[:_MOST_SENTENCES], f"And {more} more differences."]
            if more > 1
            else sentences
        )
        self.differences.setText(" ".join(shown))
        self.differences.setToolTip(tip("\n".join(sentences)))
        self.headline.setText(comparer.score_problem or "Measuring…")
        if score:
            name = comparer.contenders[1].title
            self.headline.setText(score.comparison.summary(name, f"{score.split} image"))
        if score or comparer.score_problem:
            self._show_notes()
            runs = [each.result for each in comparer.contenders]
            self._list(keep_image=runs == self._runs)
            self._runs = runs

    def _show_notes(self) -> None:
        score, notes = self.comparer.score, list[str]()
        if score and score.by_fold_models:
            notes = [_FOLD_MODELS, *[_NOT_SAVED] * score.judges_lost]
        self.notes.setText(" ".join([*notes, *(score.comparison.notes if score else ())]))
        self.notes.setVisible(bool(self.notes.text()))

    def _pairs(self) -> list[Pair]:
        """Without a score, the two can still be looked at on any labelled image."""
        if self.comparer.score:
            return list(self.comparer.score.comparison.pairs)
        catalogue = self._workspace.catalogue
        return [Pair(entry.sample) for entry in catalogue.entries] if catalogue else []

    def _choose_pile(self, name: str) -> None:
        self._pile = name
        self._list(keep_image=False)

    def _list(self, keep_image: bool) -> None:
        """With `keep_image` the image in view stays, in whichever pile it now is."""
        pairs, shown = self._pairs(), self.comparer.pair
        piles = {name: list(filter(belongs, pairs)) for name, (_, belongs) in _PILES.items()}
        for name, made in self.piles.buttons.items():
            made.setText(f"{name.capitalize()}  {len(piles[name]):,}")
            made.setEnabled(bool(piles[name]))
        file = shown.sample.source if shown and keep_image else None
        order = [name for name in (self._pile, *_PILES) if piles[name]] or ["all"]
        holders = (n for n in order if any(each.sample.source == file for each in piles[n]))
        name = next(holders, order[0])
        self.piles.show_choice(name)
        self.listed = piles[name]
        files = [each.sample.source for each in self.listed]
        self.strip.present(files, files.index(file) if file in files else 0)
        if not files:
            self.comparer.show(None)

    def _visit(self, at: int) -> None:
        shown = self.comparer.pair
        if shown is None or shown.sample.source != self.listed[at].sample.source:
            self._zoom.look()
        self.comparer.show(self.listed[at])

    def _show_pictures(self) -> None:
        pictures = self.comparer.side_by_side
        if pictures is None:
            self.caption.setText(self.comparer.picture_problem)
            for side in self.sides:
                side.clear()
            return
        changes = pictures.changes if self.marks.isChecked() else NO_CHANGES
        score = self.comparer.score
        mistakes = (None, None) if score and score.judges_lost else pictures.pair.mistakes
        for side, scene, mistake in zip(self.sides, pictures.scenes, mistakes, strict=True):
            side.present(scene, changes, mistake)
        sample = pictures.pair.sample
        truth = ", ".join(sample.labels) or "with no tag"
        self.caption.setText(f"{short_name(sample.source)} is labelled {truth}. {changes.sentence}")
