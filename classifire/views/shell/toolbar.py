"""The way through: open, choose a preset, extract, train, classify. The next step stands out."""

from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QToolBar, QToolButton, QWidget

from classifire.views.kit.controls import (
    Choice,
    button,
    icon_button,
    label,
    set_role,
    tip,
)
from classifire.views.kit.theme import icon
from classifire.views.shell.menus import Menus
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Tab
from classifire.workspace.tasks.support import Offer
from llmm_core.registry import preset, presets


class Toolbar(QToolBar):
    def __init__(
        self, session: Session, menus: Menus, choose_preset: Callable[[str], object]
    ) -> None:
        super().__init__("Toolbar", movable=False)
        self.setObjectName("toolbar")
        self.toggleViewAction().setVisible(False)
        self._session, self._choose_preset = session, choose_preset
        self._presets = {preset(name): name for name in presets()}
        self._worded: list[QToolButton] = []
        self._buttons: dict[QAction, QToolButton | QPushButton] = {}
        self._tool(menus.open_folder, "open", "Open a folder of images, sorted or not", "Open")
        self._tool(menus.save, "save", "Save the labels, settings and runs in one file", "Save")
        self.addSeparator()
        self._caption = self.addWidget(label("Preset ", "muted"))
        self.preset = Choice("A preset is a ready-made choice of all settings", 16)
        self.preset.chosen.connect(self._choose)
        self.addWidget(self.preset)
        #: Another task that the data would suit.
        self._offer: Offer | None = None
        self.offer = button("", lambda: self._choose(self._offer and self._offer.preset))
        self._offering = self.addWidget(self.offer)
        self._presenting = False
        self.addSeparator()
        self.extract = self._stage(
            menus.extract,
            "1  Extract",
            "Cut patches from the images and compute their descriptors (F4).",
        )
        self._backstage = [a for a in self.actions() if a not in (self._offering, self._caption)]
        self.train = self._stage(
            menus.train,
            "2  Train",
            "Train a model on the labelled images. It extracts first if necessary (F5).",
        )
        self.classify = button(
            "3  Classify",
            lambda: session.navigation.show(Tab.CLASSIFY),
            "Use the model on new images.",
        )
        self._backstage.append(self.addWidget(self.classify))
        self.addSeparator()
        self.play = self._tool(menus.play, "play", "Start, pause or continue training (F6)")
        self.step = self._tool(menus.step, "step", "Train one step at a time (F7)")
        self.stop = self._tool(menus.stop, "stop", "Stop, and keep the model as it is (F8)")
        self.further = self._tool(menus.further, "add", "Continue training this model", "Further")
        spacer = QWidget()
        spacer.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self.addWidget(spacer)
        self._present = self._tool(
            menus.presentation, "present", "Fill the screen with the picture (F11)", "Present"
        )
        workspace = self._session.workspace
        for signal in (workspace.changed, workspace.jobs.changed, self._session.training.changed):
            signal.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        workspace, training = self._session.workspace, self._session.training
        for action, made in self._buttons.items():
            made.setEnabled(action.isEnabled())
        self.classify.setEnabled(workspace.result is not None)
        self.extract.setText("✓  Extracted" if training.extracted else "1  Extract")
        fresh = workspace.result is not None and not workspace.outdated()
        set_role(self.train, "" if fresh else "primary")
        set_role(self.classify, "primary" if fresh else "")
        self.play.setIcon(
            icon("pause" if training.running and not workspace.jobs.paused else "play")
        )
        catalogue, tasks = workspace.catalogue, self._session.tasks
        others = (task for task in tasks if task is not tasks.of(workspace.settings))
        offers = [task.offer(catalogue) for task in others] if catalogue else []
        self._offer = next(filter(None, offers), None)
        self.offer.setToolTip(tip(self._offer.help if self._offer else ""))
        self._offering.setVisible(bool(self._offer) and not self._presenting)
        chosen = self._presets.get(workspace.settings)
        options: dict[str | None, str] = {name: name for name in self._presets.values()}
        self.preset.offer(options if chosen else options | {None: "custom"}, chosen)
        for at, name in enumerate(self._presets.values()):
            self.preset.setItemData(at, tip(presets()[name].purpose), Qt.ItemDataRole.ToolTipRole)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit()
        super().resizeEvent(event)

    def _fit(self) -> None:
        """Where there is no room for all, words go before any button does."""
        styles = Qt.ToolButtonStyle
        for roomy in (True, False):
            style = styles.ToolButtonTextBesideIcon if roomy else styles.ToolButtonIconOnly
            for made in self._worded:
                made.setToolButtonStyle(style)
            self._caption.setVisible(roomy and not self._presenting)
            self.offer.setText(self._offer.title + " instead" * roomy if self._offer else "")
            self.preset.setMaximumWidth((20 if roomy else 8) * self.fontMetrics().height())
            if self.sizeHint().width() <= self.width():
                return

    def present(self, presenting: bool) -> None:
        """An audience needs only the controls of training, and the way out."""
        for action in self._backstage:
            action.setVisible(not presenting)
        self._present.setText("Leave" if presenting else "Present")
        self._presenting = presenting
        # Once the type has its new size.
        QTimer.singleShot(0, self, self.refresh)

    def _choose(self, name: str | None) -> None:
        if name:
            self._choose_preset(name)
        self.refresh()

    def _tool(self, action: QAction, picture: str, help: str, text: str = "") -> QToolButton:
        made = icon_button(picture, action.trigger, help)
        made.setIconSize(QSize(18, 18))
        if text:
            made.setText(text)
            self._worded.append(made)
        self._buttons[action] = made
        self.addWidget(made)
        return made

    def _stage(self, action: QAction, text: str, help: str) -> QPushButton:
        self._buttons[action] = made = button(text, action.trigger, help)
        made.setMinimumWidth(made.fontMetrics().horizontalAdvance("✓  Extracted") + 26)
        self.addWidget(made)
        return made
