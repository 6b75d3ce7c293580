"""What happens in a step of the training, and what a map's lines mean."""

from enum import StrEnum

from classifire.workspace.training.history import RETURN
from llmm_core.training.step import BEST, SPLIT, Step

_EVENTS = {
    "one Gaussian": "Each class begins as one Gaussian: the mean and the spread of its patches.",
    "LLMM": "The Gaussians are rewritten as log-linear densities, which have no ellipses.",
    "Fisher": "A Fisher part is added beside the densities. The map does not show it.",
    "calibrated": "This is the trained model.",
    "split": "Each density is split in two.",
    BEST: "This step made the fewest errors on the validation images.",
    RETURN: "Training returns to the step that was best on the validation images.",
}


class Colouring(StrEnum):
    CLASSES = "classes"
    DENSITIES = "densities"


GROUPINGS = {
    Colouring.CLASSES: "Colour each place by the class that a patch there supports.",
    Colouring.DENSITIES: "Colour each place by the density of one class that fits it best.",
}


def narration(step: Step | None) -> str:
    if step is None:
        return _EVENTS["calibrated"]
    if step.note == SPLIT:
        return "Each Gaussian is split. The two halves begin almost on top of each other."
    if step.note:
        return f"{step.note}: patches go to their nearest Gaussian, which moves to their mean."
    if step.event in _EVENTS:
        return _EVENTS[step.event]
    if step.gaussians or step.event:
        return "These Gaussians fit each class." if step.gaussians else "Training starts here."
    return f"Training for the decision, step {step.done:,}: the boundaries move to correct errors."


def line_key(has_earlier: bool) -> str:
    dotted = " The dotted line is the Gaussians' boundary." * has_earlier
    return f"Thick lines separate classes, and thin lines densities.{dotted}"
