"""Beside the grid of Sort: how far the pile is sorted, when to stop, and the ways on from it."""

from functools import partial

from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy

from classifire.views.commands import Commands
from classifire.views.kit import dialogs
from classifire.views.kit.controls import button, column, holding, label, row, rule, set_role
from classifire.workspace.project.pile import PileOffer
from classifire.workspace.session import Session
from classifire.workspace.sorting.export import copying_by_class, writing_suggestions
from classifire.workspace.tasks.request import Tab
from classifire.workspace.tasks.support import TaskSupport
from llmm_core.experiments.upgrades import upgrade_of
from llmm_core.progress import Work
from llmm_core.registry import preset


class PileStatus(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._workspace, self._sorter = session, session.workspace, session.sorter
        self.count, self.advice = label(role="strong"), label(role="muted", wrap=True)
        self.advice.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Minimum)
        self._bar = QProgressBar(textVisible=False)
        self.save = button(
            "Save CSV…",
            self._save_table,
            "Save a table with the label or the suggestion of every image.",
        )
        self.sort = button(
            "Sort copies…",
            self._copy,
            "Copy every image into a folder for its class, by its label or else by its suggestion.",
        )
        self._exports = holding(row(self.save, self.sort, None, spacing=6))
        self.go_on = button("", self._sorter.describe)
        self.upgrade = button("", self._upgrade, role="link")
        #: By their titles, the tasks that take the pile as it is.
        self.offers = {
            offer.title: button(offer.title, partial(self._hand_over, task, offer), offer.help)
            for task in session.tasks
            if (offer := task.pile_offer)
        }
        self._instead = holding(column(*self.offers.values(), spacing=4))
        parts = self.count, self._bar, self.advice, self.go_on, self._exports, self._instead
        self.setLayout(column(rule(), *parts, self.upgrade, spacing=6))

    def refresh(self) -> None:
        sorter, catalogue = self._sorter, self._workspace.catalogue
        learned, given = sorter.learned, len(catalogue.by_file) if catalogue else 0
        total = len(sorter.images) - (len(learned.pile.rejected) if learned else 0)
        self.count.setText(f"{given:,} of {max(given, total):,} labelled")
        self._bar.setRange(0, max(1, given, total))
        self._bar.setValue(given)
        self.advice.setText(self._advice(given >= total))
        can_stop = learned and sorter.whole and learned.estimate and learned.estimate.can_stop
        set_role(self.advice, "strong" if can_stop else "muted")
        self._exports.setVisible(catalogue is not None)
        self._exports.setEnabled(sorter.whole)
        self._instead.setVisible(catalogue is None)
        stopped = not (sorter.described or sorter.jobs.busy)
        self.go_on.setVisible(stopped)
        network = sorter.missing_weights if stopped else None
        megabytes = network and round(network.file_bytes / 1e6)
        self.go_on.setText(f"Download the network ({megabytes} MB)" if network else "Go on looking")
        upgrade = upgrade_of(self._workspace.settings)
        self.upgrade.setVisible(upgrade is not None)
        self.upgrade.setText(f"For better suggestions, use {upgrade.preset}" if upgrade else "")

    def _advice(self, finished: bool) -> str:
        sorter = self._sorter
        if sorter.problem:
            return sorter.problem
        if not (sorter.described or sorter.jobs.busy):
            return (
                "Some images have not been analysed yet, so they have no group and no suggestion."
            )
        if finished:
            return "Every image has its label. Press Sort copies, or train a model."
        if not (sorter.learned and sorter.learned.suggesting):
            other_jobs = " Or choose another job:" * (self._workspace.catalogue is None)
            return f"Label images of two classes to get suggestions.{other_jobs}"
        if not sorter.whole:
            return "More suggestions appear while the images are analysed."
        return sorter.learned.advice

    def _upgrade(self) -> None:
        if upgrade := upgrade_of(self._workspace.settings):
            self._workspace.edit(f"choose {upgrade.preset}", settings=preset(upgrade.preset))

    def _hand_over(self, task: TaskSupport, offer: PileOffer) -> None:
        session = self._session

        def go() -> None:
            session.navigation.show(Tab.IMAGE)
            if session.tasks.of(self._workspace.settings) is not task:
                Commands(session).choose_preset(offer.preset)
            if task.tool:
                session.navigation.edit_with(task.tool)

        self._sorter.jobs.cancel()
        self._sorter.label(dict.fromkeys(self._sorter.images, offer.label), then=go)

    def _save_table(self) -> None:
        name = f"{self._workspace.project.name} sorted.csv"
        path = dialogs.ask_target(self, "Save the labels and suggestions", name, "Tables")
        if path and (learned := self._sorter.learned):
            self._export(writing_suggestions(path, learned, self._workspace.project))

    def _copy(self) -> None:
        folder = dialogs.ask_folder(self, "Choose a folder for the sorted copies")
        if folder and (learned := self._sorter.learned):
            self._export(copying_by_class(folder, learned, self._workspace.project))

    def _export(self, work: Work[str]) -> None:
        self._workspace.exports.enqueue("Exporting", work, self._workspace.tell)
