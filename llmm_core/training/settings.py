"""How a log-linear model is started and trained."""

from typing import Literal

from llmm_core.options import option
from llmm_core.training.focus import Focus
from llmm_core.training.objective_settings import ObjectiveSettings
from llmm_core.training.optimisers import Optimiser, RProp


class TrainingSettings(ObjectiveSettings):
    """How the model is trained to tell the classes apart (thesis, sections 3.8 to 3.11)."""

    optimiser: Optimiser = option(
        RProp(), "The method that improves the model's parameters at each step.", common=True
    )
    steps: int = option(
        1500,
        "The number of training steps. Each step goes through the training images once.",
        common=True,
        ge=0,
        le=10**6,
    )
    start: Literal["gmd", "parts", "regions", "splitting", "zero", "random", "signs"] = option(
        "gmd",
        "The model that training starts from. 'gmd' is the Gaussian mixture. 'parts' first finds "
        "the parts of each class's object. 'regions' has one density for each region of the image, "
        "and needs model.positions. 'splitting' begins with one density, and then trains and "
        "splits in turn (thesis, section 3.10). 'zero' and 'random' set the parameters to 0 or to "
        "random values. 'signs' replaces training by a search for small details that only one "
        "class has, such as a scratch.",
    )
    focus: Focus = option(
        "object",
        "What the densities should describe. Choose 'object' for the parts of an object that "
        "stands out from its background, 'regions' for the regions of a whole scene or texture, "
        "and 'kinds' for a class that holds several kinds of image.",
        when={"start": ("parts",)},
    )
    start_scale: float | None = option(
        None,
        "The parameters that come from the Gaussian mixture are multiplied by this number before "
        "training. A smaller number makes the first model less confident. If it is not set, they "
        "are reduced only if the first model is too confident in its wrong answers.",
        gt=0,
        le=100,
        when={"start": ("gmd",)},
    )
    steps_between_splits: int = option(
        10,
        "The number of training steps before each split of the densities.",
        ge=1,
        le=10**6,
        when={"start": ("splitting",)},
    )
    split_epsilon: float = option(
        0.01,
        "How far the two halves of a split density move apart.",
        ge=0,
        le=100,
        when={"start": ("splitting",)},
    )
    falsify_every: int | None = option(
        None,
        "Train only on the images that the model gets most wrong, and choose them again after this "
        "many steps (falsifying training; thesis, section 3.11). If it is not set, all images are "
        "used.",
        ge=1,
        le=10**6,
    )
    falsify_share: float = option(
        0.5, "The fraction of the images that falsifying training uses.", gt=0, le=1
    )
