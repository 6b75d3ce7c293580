"""A row for each density of a class, the principal components, and its alignment on many images."""

from dataclasses import replace
from enum import StrEnum
from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from classifire.views.kit.bars import Bar, Bars
from classifire.views.kit.controls import (
    Choice,
    Elided,
    Segments,
    button,
    column,
    heading,
    holding,
    row,
    tip,
)
from classifire.views.kit.legend import LegendBar
from classifire.views.kit.panes import ScrollingTab
from classifire.views.kit.staging import backstage, cue
from classifire.views.kit.theme import colour
from classifire.views.tabs.density_switch import density_switch
from classifire.views.viewer.constellation import Constellation
from classifire.views.viewer.gallery import Gallery
from classifire.views.viewer.keys import density_keys, sentence_case
from classifire.views.viewer.sheet import ContactSheet
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import predictor_of
from classifire.workspace.viewing.navigation import Topic
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.explaining.legend import Legend as Densities
from llmm_core.classifier.explaining.legend import legend_of, part_titles
from llmm_core.data.images.source import Source
from llmm_core.inspection.bank import TrainingPatch
from llmm_core.inspection.densities import DensityOverview, DensityProfile
from llmm_core.inspection.glyphs import Glyph, Look
from llmm_core.inspection.sheet import AlignedImage
from llmm_core.task.names import LONGEST_NAME
from llmm_core.wording import counted, percent, signed

_SHOWN_CLASSES = 3
#: Dark in both themes, or yellow would not show on it.
_NOWHERE = QColor(24, 26, 32)
_HEADINGS = {
    "Density": "A density is one kind of patch that the class has learned. You can name it or "
    "switch it off. The number is the log odds that it adds to an image of the class.",
    "Typical patches": "These training patches fit the density. Click one to see its image.",
    "Most telling": "These patches of the density give the most evidence for the class.",
    "Where": "This map shows where its patches lie in the images of the class.",
    "Patches": "The bars show what fraction of each class's patches is aligned to it.",
}


class Shown(StrEnum):
    EACH = "each density"
    MANY = "many images"


_VIEWS = {
    Shown.EACH: "Show example patches for each density.",
    Shown.MANY: "Show the alignment on many images of the class.",
}


class DensitiesTab(ScrollingTab):
    def __init__(self, session: Session) -> None:
        train = button("Train", session.training.train, role="primary")
        super().__init__(train)
        self._session = session
        self.overview: DensityOverview | None = None
        self.galleries: dict[int, Gallery] = {}
        self.names: dict[int, QLineEdit] = {}
        self.sheet: ContactSheet | None = None
        self.constellation: Constellation | None = None
        self._wanted: int | None = None
        self._shown, self.views = Shown.EACH, cue(Segments(_VIEWS), "densities")
        self.classes, self.parts = Choice("The class", 12), Choice("The part of the model", 17)
        self._count, self._train = Elided(role="muted"), train
        tools = row(self.views, self.classes, self.parts, (self._count, 1), margins=(14, 8, 14, 4))
        self._layout.insertWidget(0, backstage(holding(tools)))
        self.views.chosen.connect(self._choose_view)
        self.classes.chosen.connect(self._choose_class)
        self.parts.chosen.connect(self._choose_part)
        session.viewer.naming.changed.connect(self._follow_names)
        session.training.changed.connect(self.invalidate)
        session.training.model_changed.connect(self._follow_model)
        session.viewer.file_changed.connect(self.invalidate)
        session.navigation.density_opened.connect(self.reveal)

    def reveal(self, density: int) -> None:
        """Scroll to a density of the class and the part that the image shows."""
        self._wanted, self._shown = density, Shown.EACH
        self.refresh()

    def _classifier(self) -> Classifier | None:
        training, names = self._session.training, self._session.viewer.naming.names
        model = training.models()[0]
        classifier = training.task.patch_model(predictor_of(model)) if model else None
        if classifier and names is not None and not training.step:
            return classifier.with_density_names(names)
        return classifier

    def refresh(self) -> None:
        viewer, classifier = self._session.viewer, self._classifier()
        scene = viewer.scene
        for control in (self.views, self.classes, self.parts, self._count):
            control.setVisible(classifier is not None)
        if classifier is None:
            self._excuse("Press Train to see the kinds of patch that each class has learned.")
            return
        judgement = scene and scene.panels[-1].judgement
        name = self._session.viewer.label or (judgement.label if judgement else self.classes.value)
        self.classes.offer({each: each for each in classifier.classes}, name)
        part = judgement.part if judgement and viewer.part is None else viewer.part
        self.parts.offer(dict(enumerate(map(sentence_case, part_titles(classifier)))), part)
        self.parts.setVisible(self.parts.count() > 1)
        self.views.show_choice(self._shown)
        self._count.setText("Gathering patches…")
        self._train.hide()
        self.empty.say("Gathering patches…")
        inspector = self._session.inspector
        wanted = classifier, self.classes.value, self.parts.value
        if self._shown is Shown.EACH:
            inspector.chart(*wanted, self._present, self._excuse)
        else:
            present = partial(self._present_sheet, legend_of(classifier, wanted[2], wanted[1]))
            inspector.draw_sheet(*wanted, present, self._excuse)

    def _choose_view(self, shown: Shown) -> None:
        self._shown = shown
        self.invalidate()

    def _choose_part(self, part: int) -> None:
        self._session.viewer.set_part(part)
        self.invalidate()

    def _follow_names(self) -> None:
        """While the colours stay, so do the rows, and with them the keyboard's place."""
        classifier = self._classifier()
        if self.overview and classifier and self.isVisible():
            legend = legend_of(classifier, self.overview.legend.part, self.classes.value)
            if legend.inks == self.overview.legend.inks:
                self.overview = replace(self.overview, legend=legend)
                for density, field in self.names.items():
                    field.setText(legend.names.get(density, ""))
                return
        self.invalidate()

    def _present_sheet(self, densities: Densities, aligned_images: list[AlignedImage]) -> None:
        self.overview, self.sheet, key = None, ContactSheet(aligned_images), LegendBar()
        name = self.classes.value
        keys = [each._replace(density=None) for each in density_keys(densities)]
        key.present(f"{name}: {densities.title}" if self.parts.count() > 1 else name, keys)
        self._count.setText(counted(len(aligned_images), "training image"))
        self.sheet.opened.connect(lambda sample: self._open(sample.source, name))
        self.hold(column(key, self.sheet, spacing=6), None)

    def _open(self, file: Source, name: str) -> None:
        self._pin_part()
        self._session.viewer.show_alignment(file, name)

    def _visit(self, training_patch: TrainingPatch) -> None:
        self._pin_part()
        self._session.viewer.visit(training_patch)

    def _open_map(self) -> None:
        self._session.navigation.show_topic(Topic.MAP)

    def _pin_part(self) -> None:
        """The image that is opened must show the densities that were clicked on."""
        if self.parts.count() > 1:
            self._session.viewer.part = self.parts.value

    def _name_field(self, densities: Densities, density: int) -> QLineEdit:
        field = QLineEdit(densities.names.get(density, ""), maxLength=LONGEST_NAME)
        field.setPlaceholderText(f"Density {density + 1}")
        field.setAccessibleName(f"The name of density {density + 1}")
        field.setFixedWidth(6 * self.fontMetrics().height())
        # A step of the training is not kept, and neither would its names be.
        field.setEnabled(self._session.training.step is None)
        field.setToolTip(tip("Type a name, such as head. The model keeps it."))

        def rename() -> None:
            if field.isModified():
                field.setModified(False)
                self._session.viewer.naming.rename(densities.key(density), field.text())

        field.editingFinished.connect(rename)
        self.names[density] = field
        return field

    def _choose_class(self, name: str) -> None:
        self._session.viewer.set_label(name)
        self.invalidate()

    def _follow_model(self) -> None:
        """Not at every step of a running training, which it would slow down."""
        jobs = self._session.workspace.jobs
        if not (self.isVisible() and jobs.busy and not jobs.paused):
            self.invalidate()

    def _excuse(self, why: str) -> None:
        self.overview = None
        self._count.setText("")
        self._train.setVisible(self._session.workspace.catalogue is not None)
        self.excuse("No densities to show", why)

    def _present(self, found: tuple[DensityOverview, list[Glyph]]) -> None:
        self.overview, components = found
        profiles, count = self.overview.profiles, self.overview.legend.count
        self.galleries, self.names = {}, {}
        some = f"{len(profiles)} of " * (len(profiles) < count)
        self._count.setText(some + counted(count, "density", "densities"))
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(8)
        for at, (title, help) in enumerate(_HEADINGS.items()):
            grid.addWidget(made := heading(title), 0, at)
            made.setToolTip(tip(help))
        for at, profile in enumerate(profiles, 1):
            self._add_row(grid, at, profile)
        for at, share in enumerate((0, 8, 8, 2, 6)):
            grid.setColumnStretch(at, share)
        # As rows of bars, components show nothing.
        components = [glyph for glyph in components if glyph.look is not Look.BARS]
        pca = column(heading("Principal components"), Gallery(10).present(components))
        to_map = button("Map of the patches", self._open_map)
        above = []
        if self.overview.mean_object is not None:
            self.constellation = Constellation(self.overview, self.overview.mean_object)
            self.constellation.opened.connect(self._visit)
            above = [heading("Where the parts lie in the object"), self.constellation]
        self.hold(*above, grid, *[pca] * bool(components), row(to_map, None), None)
        if wanted := self.galleries.get(self._wanted if self._wanted is not None else -1):
            QTimer.singleShot(0, wanted, lambda: self.page.ensureWidgetVisible(wanted))
            wanted.setFocus()
        self._wanted = None

    def _add_row(self, grid: QGridLayout, at: int, profile: DensityProfile) -> None:
        assert self.overview is not None
        densities = self.overview.legend
        ink, swatch = QColor(*densities.ink(profile.density).rgb), QWidget()
        swatch.setFixedWidth(6)
        swatch.setStyleSheet(f"background: {ink.name()}; border-radius: 3px")
        words = (
            self._name_field(densities, profile.density),
            density_switch(self._session, densities.key(profile.density), signed(profile.evidence)),
        )
        grid.addLayout(row(swatch, column(None, *words, None, spacing=2)), at, 0)
        self.galleries[profile.density] = gallery = Gallery(3).training_patch(profile.typical)
        telling = Gallery(3).training_patch(profile.telling)
        for each in (gallery, telling):
            each.opened.connect(self._visit)
        ends = np.array([_NOWHERE.getRgb(), ink.getRgb()])[:, :3]
        where = ends[0] + profile.where[..., None] * (ends[1] - ends[0])
        own, usage = self.classes.value, profile.usage
        ranked = sorted(usage, key=lambda name: (name != own, -usage[name]))[:_SHOWN_CLASSES]
        bars = [
            Bar(n, usage[n], percent(usage[n], 0), ink if n == own else colour("faint"))
            for n in ranked
        ]
        shares = Bars(bars, max(max(each.usage.values()) for each in self.overview.profiles))
        place = Gallery(1).present([Glyph(Look.PIXELS, where.astype(np.uint8))])
        for across, part in enumerate((gallery, telling, place, shares), 1):
            part.setMinimumWidth(30)
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
            grid.addWidget(part, at, across, Qt.AlignmentFlag.AlignVCenter)
