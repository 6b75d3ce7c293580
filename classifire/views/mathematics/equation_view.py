"""One patch, followed from the picture through the equation to the verdict."""

import numpy as np
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy

from classifire.views.kit.controls import Choice, button, column, holding, label, row
from classifire.views.kit.painting import PhotoCache
from classifire.views.kit.panes import Empty, Lazy, stack
from classifire.views.kit.staging import backstage, cue
from classifire.views.mathematics.equation_sheet import EquationSheet, PatchStrip
from classifire.views.mathematics.lighting import lighting
from classifire.views.mathematics.terms import TITLES, EquationTerm, Operation, formula, meaning
from classifire.views.mathematics.worksheet import worksheet
from classifire.views.viewer.canvas import Camera, ImageCanvas
from classifire.views.viewer.fold_note import FoldNote
from classifire.views.viewer.keys import sentence_case
from classifire.views.viewer.overlays import Dots, Overlay, erased_marks
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode
from classifire.workspace.viewing.following import Followed, Follower
from llmm_core.classifier.explaining.legend import part_titles
from llmm_core.inspection.glyphs import Glyph, Look

_IN_COLOUR = Operation.PIXELS, Operation.DESCRIPTOR, Operation.VECTOR, Operation.OWN
_HINT = (
    "Point at any term to see its place in the picture, and click it to keep it lit. "
    "Click another patch to follow that one."
)


class EquationView(Lazy):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._viewer = session, session.viewer
        self._follower = Follower(session.viewer, session.new_lane())
        self._photos = PhotoCache()
        self.followed: Followed | None = None
        self.canvas, self.strip, self.sheet = ImageCanvas(Camera()), PatchStrip(), EquationSheet()
        self.meaning, self._fold_note = label(role="muted", wrap=True), FoldNote(session.viewer)
        self._hint = backstage(label(_HINT, "muted", wrap=True))
        self._words = holding(column(self.meaning, self._hint, None, spacing=0))
        self._words.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        #: The term that stays lit while none is pointed at.
        self._kept: EquationTerm | None = None
        self.terms = cue(Choice("The term that stays lit", 10), "term")
        self.classes = Choice("The class that is followed", 11)
        self.parts = cue(Choice("The part of the model that is followed", 17), "followed part")
        self.tools = holding(row(self.terms, self.classes, self.parts))
        self._train = button("Train", session.training.train, role="primary")
        self.empty = Empty("", "", self._train)
        left = column((self.canvas, 5), (self.strip, 3), spacing=6)
        body = row((left, 1), (self.sheet, 2), spacing=12)
        page = column((body, 1), self._words, margins=(12, 2, 10, 2), spacing=4)
        self._page = holding(column(self._fold_note, (page, 1), spacing=0), "panel")
        self._pages = stack(self.empty, self._page)
        self.setLayout(column(self._pages))
        self.canvas.margin = 0
        self.canvas.picked.connect(lambda picked: self._viewer.select(-1, picked))
        self.canvas.rubbed.connect(self._viewer.eraser.erase)
        self.canvas.undone.connect(self._viewer.eraser.undo)
        self.classes.chosen.connect(self._viewer.set_label)
        self.parts.chosen.connect(self._follower.choose_part)
        for each in (self.strip, self.sheet):
            each.spotted.connect(self.light)
            each.clicked.connect(lambda spot: self._keep(None if spot == self._kept else spot))
        self.terms.chosen.connect(lambda stage: self._keep(stage and EquationTerm(stage)))
        self._viewer.patch_changed.connect(self.invalidate)
        self._viewer.file_changed.connect(self.canvas.camera.look)

    def refresh(self) -> None:
        viewer, scene = self._viewer, self._viewer.scene
        self._words.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 2)
        shows_patches = viewer.mode in (Mode.ALIGNMENT, Mode.EVIDENCE)
        # A task's own tool stays until it has found something to explain.
        waits = viewer.task and viewer.mode is viewer.task.tool and not (scene and scene.close_up)
        if not (shows_patches or waits) and viewer.can_show(Mode.EVIDENCE):
            viewer.set_mode(Mode.EVIDENCE)
        elif not self._follower.follow(self._present):
            self._excuse()

    def light(self, spot: EquationTerm | None) -> None:
        if (followed := self.followed) is None:
            return
        spots = [*self.strip.items(), *self.sheet.items()]
        # A density that was lit may be gone from this step.
        known = {*spots, *(EquationTerm(each.stage) for each in spots)}
        kept = self._kept if self._kept in known else None
        spot = spot if spot in known else kept
        stages = {each.stage: TITLES[each.stage] for each in spots}
        self.terms.offer({None: "No term"} | stages, kept and kept.stage)
        for each in (self.strip, self.sheet):
            each.light(spot)
        self.meaning.setText(meaning(followed, spot) if spot else "")
        self.meaning.setVisible(spot is not None)
        self._hint.setVisible(spot is None)
        panel, judgement = followed.panel, followed.panel.judgement
        assert judgement is not None
        layers = [each for each in panel.layers if each.feature == followed.feature]
        rows = np.concatenate([each.rows for each in layers])
        rows = rows[~judgement.erased[rows]]
        overlays = lighting(followed, spot) if spot else list[Overlay]()
        if not (spot or any(each.pitch for each in layers)):
            overlays.append(Dots(panel.places[rows], QColor("white"), 2.5))
        overlays += erased_marks(panel, judgement)
        in_colour = spot is None or spot.stage in _IN_COLOUR
        photo = self._photos.coloured if in_colour else self._photos.grey
        self.canvas.selected, self.canvas.can_undo = followed.row, bool(self._viewer.eraser.erased)
        self.canvas.present(photo, panel, overlays, rows[np.argsort(-judgement.evidence[rows])])

    def _keep(self, spot: EquationTerm | None) -> None:
        self._kept = spot
        self.light(None)

    def _excuse(self) -> None:
        viewer, self.followed = self._viewer, None
        why = "Press Train. Then you can follow one patch from its pixels to the verdict."
        if viewer.task:
            chooses = "Choose a box under Image first. " * bool(viewer.task.tool)
            needs = "This needs an image, and a model that adds up the scores of patches."
            why = viewer.problem or chooses + needs
        self.empty.say("No patch to follow", why)
        self._train.setVisible(bool(self._session.workspace.catalogue and not viewer.task))
        self._pages.setCurrentWidget(self.empty)
        for choice in (self.terms, self.classes, self.parts):
            choice.hide()

    def _present(self, followed: Followed) -> None:
        if not (self._viewer.scene and self._viewer.scene.panels[-1].judgement):
            return
        self.followed, derivation, photo = followed, followed.derivation, followed.scene.photo
        classifier, patch_stages = derivation.explanation.classifier, followed.patch_stages
        self._photos.take(photo)
        self.classes.offer({name: name for name in classifier.classes}, derivation.label)
        titles = map(sentence_case, part_titles(classifier))
        self.parts.offer(dict(enumerate(titles)), derivation.part)
        self.classes.show()
        self.terms.show()
        self.parts.setVisible(self.parts.count() > 1)
        side, vector = round(float(followed.panel.places[followed.row, 2])), followed.vector
        bars = Glyph(Look.BARS, vector / (np.abs(vector).max() or 1))
        made = "PCA: x" if followed.projection.pca else "x"
        self.strip.present(
            [
                (patch_stages.close_up, "Pixels", f"{side} × {side}"),
                (
                    patch_stages.descriptor,
                    "Descriptor",
                    f"{followed.projection.feature.length} numbers",
                ),
                (bars, made, f"{len(vector)} numbers"),
            ]
        )
        self.sheet.present(formula(derivation), followed.names, worksheet(followed))
        self._fold_note.present(followed.scene)
        self._pages.setCurrentWidget(self._page)
        self.light(self.sheet.pointed or self.strip.pointed)
