"""Offering the better preset, which needs a download, and remembering the answer."""

from functools import partial

from PySide6.QtCore import QSettings

from classifire.views.shell.notice_bar import NoticeBar
from classifire.workspace.documents.opening import EXAMPLE_NAME
from classifire.workspace.project.workspace import Notice
from classifire.workspace.session import Session
from classifire.workspace.viewing.detail import with_view_of
from llmm_core.experiments.upgrades import pitch, upgrade_of
from llmm_core.registry import preset, presets
from llmm_core.task.contract import Upgrade
from llmm_core.task.settings import Settings


class UpgradeOffer:
    """It is made at the first training on the user's own images, which goes on meanwhile.

    After that, new data opens with whichever of the two presets was trained with last.
    """

    def __init__(self, session: Session, notices: NoticeBar, memory: QSettings) -> None:
        self._session, self._notices, self._memory = session, notices, memory
        self._workspace = session.workspace
        self._waiting: Notice | None = None
        session.documents.preferred = self._preferred
        self._workspace.opened.connect(self._withdraw)
        session.training.began.connect(self._follow_training)
        notices.closed.connect(self._repeat)

    def _answer(self, upgrade: Upgrade) -> bool | None:
        key = _key(upgrade)
        return bool(self._memory.value(key, type=bool)) if self._memory.contains(key) else None

    def _preferred(self, usual: Settings) -> Settings:
        upgrade = upgrade_of(usual)
        return preset(upgrade.preset) if upgrade and self._answer(upgrade) else usual

    def _withdraw(self) -> None:
        self._waiting = None

    def _follow_training(self) -> None:
        project = self._workspace.project
        if project.name == EXAMPLE_NAME:
            return
        for known in filter(None, (each.upgrade for each in presets().values())):
            if project.settings == preset(known.preset):
                self._remember(known, True)
        if not (upgrade := upgrade_of(project.settings)):
            return
        if self._answer(upgrade) is not None:
            self._remember(upgrade, False)
            return
        actions = (
            (f"Train with {upgrade.preset}", partial(self._accept, upgrade)),
            ("No, thanks", partial(self._remember, upgrade, False)),
        )
        self._waiting = Notice(pitch(upgrade), "question", actions)
        self._notices.present(self._waiting)

    def _repeat(self, closed: Notice) -> None:
        """A warning may have taken its place before the user saw it."""
        if closed is self._waiting:
            self._waiting = None
        elif self._waiting:
            self._notices.present(self._waiting)

    def _remember(self, upgrade: Upgrade, wanted: bool) -> None:
        self._waiting = None
        self._memory.setValue(_key(upgrade), wanted)

    def _accept(self, upgrade: Upgrade) -> None:
        settings = with_view_of(preset(upgrade.preset), self._workspace.settings)
        self._workspace.edit(f"choose {upgrade.preset}", settings=settings)
        self._session.training.train()


def _key(upgrade: Upgrade) -> str:
    return f"upgrades/{upgrade.preset}"
