"""Says which model is in view, for an image that a fold model got wrong or was unsure of."""

from PySide6.QtWidgets import QFrame

from classifire.views.kit.controls import button, label, row
from classifire.workspace.viewing.scene import ImageScene
from classifire.workspace.viewing.viewer import Viewer


class FoldNote(QFrame):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.setObjectName("foldNote")
        self.text = label(wrap=True)
        self.text.setMinimumWidth(1)
        self.final = button("Final model", lambda: viewer.set_final_model(True))
        self.fold = button("Fold model", lambda: viewer.set_final_model(False))
        self.setLayout(row((self.text, 1), self.final, self.fold, margins=(14, 4, 10, 4)))

    def present(self, scene: ImageScene) -> None:
        fold = scene.fold
        self.setVisible(fold is not None)
        if fold is None:
            return
        self.final.setVisible(scene.shows_fold_model)
        self.fold.setVisible(fold.predictor is not None and not scene.shows_fold_model)
        if scene.shows_fold_model:
            text = f"{fold.name} is shown, which had not learned from this image. "
            text += "Results counts this verdict."
        else:
            text = f"The final model is shown, which learned from this image. {fold.name} had not, "
            text += f"and {fold.said}."
        if fold.predictor is None:
            text += " Fold models are not saved. Train again to see its evidence."
        self.text.setText(text)
