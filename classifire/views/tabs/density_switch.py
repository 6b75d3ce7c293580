"""The box that switches one density off and on."""

from PySide6.QtWidgets import QCheckBox

from classifire.views.kit.controls import tip
from classifire.workspace.session import Session
from classifire.workspace.training.switching import switch_density
from llmm_core.classifier.classifier import Classifier
from llmm_core.task.names import DensityKey

_HELP = "Untick this to ignore the patches of this density. The saved model ignores them too."


def density_switch(session: Session, key: DensityKey, figure: str) -> QCheckBox:
    """With the density's `figure` as its text, which it has only while it is on."""
    result, training = session.workspace.result, session.training
    model = result.predictor if result and not training.step else None
    on = not (isinstance(model, Classifier) and key in model.switches.off)
    box = QCheckBox(figure if on else "off")
    box.setAccessibleName(f"Density {key.density + 1} counts")
    box.setToolTip(tip(_HELP))
    box.setChecked(on)
    # A step of the training is not kept, and a detector's search scores all densities at once.
    box.setEnabled(isinstance(model, Classifier) and not training.running)
    box.clicked.connect(lambda on: switch_density(session.workspace, key, on))
    return box
