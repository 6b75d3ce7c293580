"""The image in view, over the curves of the training."""

from collections.abc import Callable

from classifire.views.kit.controls import button
from classifire.views.kit.panes import Empty
from classifire.views.viewer.over_curves import OverCurves
from classifire.views.viewer.stage import ImageStage
from classifire.workspace.session import Session
from classifire.workspace.tasks.request import Mode


class ImageTab(OverCurves):
    def __init__(self, session: Session, open_folder: Callable[[], object]) -> None:
        empty = Empty(
            "",
            "",
            button("Open a folder", open_folder, role="primary"),
            button("Open the example", session.documents.open_example),
        )
        stage = ImageStage(session, empty)
        super().__init__(stage, session.training)
        self._session, self._empty, self.stage = session, empty, stage
        session.viewer.changed.connect(self.show_curves)
        session.documents.jobs.changed.connect(self._explain_emptiness)
        self._explain_emptiness()

    def wants_curves(self) -> bool:
        """Points depend on no model, and four detectors need the room."""
        viewer = self._session.viewer
        return not (viewer.mode is Mode.POINTS and viewer.comparing) and super().wants_curves()

    def _explain_emptiness(self) -> None:
        opening = self._session.documents.jobs.busy
        if opening or self._session.workspace.catalogue:
            self._empty.say("Opening…" if opening else "Choose an image")
        elif self._session.workspace.project.pile.files:
            self._empty.say("No image has a label yet", "Give them their labels under Sort.")
        else:
            self._empty.say(
                "Drop a folder of images here",
                "They can be unsorted, or in one subfolder for each class. You can also drop a "
                "table of labels, a project or a model.",
            )
