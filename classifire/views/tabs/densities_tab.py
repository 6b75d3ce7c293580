"""A row for each density of a class, a map of its patches, and the PCA's components."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QLayout, QSizePolicy, QWidget

from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.controls import Choice, button, column, heading, label, row, tip
from classifire.views.kit.painting import signed
from classifire.views.kit.panes import ScrollingTab
from classifire.views.kit.plot import Plot
from classifire.views.kit.theme import colour, faded, tone_colour
from classifire.views.viewer.gallery import Gallery
from classifire.workspace.project.form import spoken
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import predictor_of
from llmm_core.inspection.densities import Atlas, Profile
from llmm_core.inspection.glyphs import Glyph, Look
from llmm_core.wording import percent

_SHOWN_CLASSES = 3
_HEADINGS = {
    "Density": "Under its number: the log odds that its patches add to an image of the class.",
    "Typical patches": "Real patches aligned to it, with their surroundings. Click to go there.",
    "Most telling": "Those of its patches that speak most for the class.",
    "Where": "Where in the class's images its patches lie.",
    "Share of patches": "How many of the patches in each class's images are aligned to it.",
}


class DensitiesTab(ScrollingTab):
    def __init__(self, session: Session) -> None:
        train = button("Train", session.training.train, role="primary")
        super().__init__(train)
        self._session = session
        self.atlas: Atlas | None = None
        self.galleries: dict[int, Gallery] = {}
        self._wanted: int | None = None
        self.classes, self.features = Choice("The class", 14), Choice("The feature type", 16)
        self._count, self._train = label(role="muted"), train
        tools = row(self.classes, self.features, self._count, None, margins=(14, 8, 14, 4))
        self._layout.insertLayout(0, tools)
        self.classes.chosen.connect(self._choose_class)
        self.features.chosen.connect(self.invalidate)
        session.training.changed.connect(self.invalidate)
        session.training.model_changed.connect(self._follow_model)
        session.viewer.file_changed.connect(self.invalidate)
        session.navigation.density_opened.connect(self.reveal)

    def reveal(self, density: int) -> None:
        """Scroll to a density of the class and feature type that the image shows."""
        viewer, self._wanted = self._session.viewer, density
        if viewer.scene and (layers := viewer.layers(viewer.scene.panels[-1])):
            self.features.setCurrentIndex(layers[0].feature)
        self.refresh()

    def refresh(self) -> None:
        training, scene = self._session.training, self._session.viewer.scene
        model = training.models()[0]
        classifier = training.task.patch_model(predictor_of(model)) if model else None
        for control in (self.classes, self.features, self._count):
            control.setVisible(classifier is not None)
        if classifier is None:
            self._excuse("Train, and each kind of patch that a class has learned shows here.")
            return
        reading = scene and scene.panels[-1].reading
        name = self._session.viewer.label or (reading.label if reading else self.classes.value)
        self.classes.offer({each: each for each in classifier.classes}, name)
        kinds = enumerate(feature.descriptor.kind for feature in classifier.settings.features)
        self.features.offer({at: f"{at + 1}: {spoken(k)}" for at, k in kinds}, self.features.value)
        self.features.setVisible(self.features.count() > 1)
        self._count.setText("Gathering patches…")
        self._train.hide()
        self.empty.say("Gathering patches…")
        inspector = self._session.inspector
        inspector.chart(
            classifier, self.classes.value, self.features.value, self._present, self._excuse
        )

    def _choose_class(self, name: str) -> None:
        self._session.viewer.set_label(name)
        self.invalidate()

    def _follow_model(self) -> None:
        """Not at every step of a running training, which it would slow down."""
        jobs = self._session.workspace.jobs
        if not (self.isVisible() and jobs.busy and not jobs.paused):
            self.invalidate()

    def _excuse(self, why: str) -> None:
        self.atlas = None
        self._count.setText("")
        self._train.setVisible(self._session.workspace.catalogue is not None)
        self.excuse("No densities to show", why)

    def _present(self, found: tuple[Atlas, list[Glyph]]) -> None:
        self.atlas, components = found
        profiles, self.galleries = self.atlas.profiles, {}
        some = f"{len(profiles)} of " * (len(profiles) < self.atlas.densities)
        self._count.setText(f"{some}{self.atlas.densities} densities, the most telling first")
        grid = QGridLayout()
        grid.setHorizontalSpacing(14)
        grid.setVerticalSpacing(8)
        for at, (title, help) in enumerate(_HEADINGS.items()):
            grid.addWidget(made := heading(title), 0, at)
            made.setToolTip(tip(help))
        for at, profile in enumerate(profiles, 1):
            self._add_row(grid, at, profile)
        for at, share in enumerate((0, 4, 4, 1, 4)):
            grid.setColumnStretch(at, share)
        pca = column(heading("Principal components"), Gallery(5).present(components), None)
        below = row((self._map(self.atlas), 3), *[(pca, 2)] * bool(components), spacing=24)
        self.hold(grid, below, None)
        if wanted := self.galleries.get(self._wanted if self._wanted is not None else -1):
            QTimer.singleShot(0, wanted, lambda: self.page.ensureWidgetVisible(wanted))
            wanted.setFocus()
        self._wanted = None

    def _add_row(self, grid: QGridLayout, at: int, profile: Profile) -> None:
        ink, swatch = tone_colour(profile.tone), QWidget()
        swatch.setFixedWidth(6)
        swatch.setStyleSheet(f"background: {ink.name()}; border-radius: 3px")
        words = label(str(profile.density + 1), "title"), label(signed(profile.evidence), "caption")
        grid.addLayout(row(swatch, column(None, *words, None, spacing=0)), at, 0)
        self.galleries[profile.density] = gallery = Gallery(4).exhibit(profile.typical)
        telling = Gallery(4).exhibit(profile.telling)
        for each in (gallery, telling):
            each.opened.connect(self._session.viewer.visit)
        ends = np.array([colour("stage").getRgb(), ink.getRgb()])[:, :3]
        where = ends[0] + profile.where[..., None] * (ends[1] - ends[0])
        own, usage = self.classes.value, profile.usage
        ranked = sorted(usage, key=lambda name: (name != own, -usage[name]))[:_SHOWN_CLASSES]
        bars = [
            Bar(n, usage[n], percent(usage[n], 0), ink if n == own else colour("faint"))
            for n in ranked
        ]
        assert self.atlas is not None
        shares = Bars(bars, max(max(each.usage.values()) for each in self.atlas.profiles))
        place = Gallery(1).present([Glyph(Look.PIXELS, where.astype(np.uint8))])
        for across, part in enumerate((gallery, telling, place, shares), 1):
            part.setMinimumWidth(30)
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(part, at, across, Qt.AlignmentFlag.AlignVCenter)

    def _map(self, atlas: Atlas) -> QLayout:
        plot = Plot()
        for side in ("left", "bottom"):
            plot.hideAxis(side)
        for tone in np.unique(atlas.tones).tolist():
            x, y = atlas.points[atlas.tones == tone].T
            plot.dots(x, y, faded(tone_colour(tone), 0.75), 4)
        note = label("Each dot is a patch, in the plane that parts the densities best.", "caption")
        note.setWordWrap(True)
        return column(heading("Map of the patches"), (plot, 1), note)
