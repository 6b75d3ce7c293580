"""Offering to keep the detail of pictures that a model would see much smaller."""

from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from classifire.views.shell.notice_bar import NoticeBar
from classifire.workspace.project.workspace import Notice
from classifire.workspace.session import Session
from classifire.workspace.viewing.detail import shrinking

if TYPE_CHECKING:
    from classifire.views.detail.chooser import DetailChooser


class DetailOffer:
    """It is made once for a project without a model, as soon as nothing else is being said."""

    def __init__(self, host: QWidget, session: Session, notices: NoticeBar) -> None:
        self._host, self._session, self._notices = host, session, notices
        self._notice: Notice | None = None
        self.chooser: DetailChooser | None = None
        session.workspace.opened.connect(self._reset)
        session.documents.checked.connect(self._offer)
        notices.closed.connect(self._offer)
        session.navigation.detail_wanted.connect(self._choose)

    def _reset(self) -> None:
        self._notice = None
        if self.chooser:
            self.chooser.close()

    def _offer(self) -> None:
        workspace, report = self._session.workspace, self._session.documents.report
        if self._notice or self._notices.notice or workspace.result or not report:
            return
        # A search for boxes keeps the detail that its objects need.
        factor = shrinking(report.splits.train, workspace.settings.image)
        if factor and not report.splits.train.has_boxes:
            text = (
                f"The model will see these pictures {factor:.0f} times smaller. "
                "That is fine for large objects, but small details such as cracks are lost."
            )
            self._notice = Notice(text, "question", (("Keep detail…", self._choose),))
            self._notices.present(self._notice)

    def _choose(self) -> None:
        from classifire.views.detail.chooser import DetailChooser

        if self._notices.notice is self._notice:
            self._notices.dismiss()
        self.chooser = self.chooser or DetailChooser(self._host, self._session)
        self.chooser.show()
        self.chooser.raise_()
