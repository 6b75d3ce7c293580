"""All settings of a model, and the combinations that cannot work."""

from typing import Annotated, Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from llmm_core.encoding.plan import CodebookPlan, EncodingPlan
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.models.settings import GmdSettings, ModelSettings
from llmm_core.options import Options, option
from llmm_core.task.contract import Task
from llmm_core.training.focus import Focus
from llmm_core.training.settings import TrainingSettings

FOLDS = 5
MOST_DESCRIPTOR_VALUES = 4096
_TRAINED = {"model.kind": ("llmm", "words")}


class ValidationSettings(Options):
    """How training images are held out, and what is decided on them."""

    folds: int | None = option(
        None,
        "The number of folds of cross-validation that are run. Each holds out a fifth of the "
        "training images. If it is not set, enough folds are run to hold out 250 images. If it is "
        "0, there is no validation, and the probabilities are not calibrated.",
        ge=0,
        le=FOLDS,
    )
    patience: int | None = option(
        None,
        "Stop after this many steps without a lower validation error, and go back to the best.",
        ge=1,
        le=10**6,
    )
    choose_densities: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = option(
        (), "Try these numbers of densities and keep the best.", max_length=16
    )
    choose_regularisation: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = option(
        (), "Try these regularisation weights and keep the best.", max_length=16, when=_TRAINED
    )
    choose_focus: tuple[Focus, ...] = option(
        (),
        "Try each focus for which there are enough images. A later one must be clearly better.",
        max_length=3,
        when={"model.kind": ("llmm",), "training.start": ("parts",)},
    )
    choose_signs: bool = option(
        True,
        "Where a model takes the mean over the patches, let small signs decide instead if that is "
        "clearly better.",
        title="Try small signs",
        when={"model.kind": ("llmm",)},
    )
    unsure_below: float = option(
        0.7, "A verdict with a lower probability is marked unsure.", ge=0, le=1
    )


def task_kinds() -> dict[str, type[Task]]:
    """The members of the union `Settings.task`, by their tags."""
    # The one import that points upwards: a union has to know its members.
    from llmm_core.registry import TASKS

    return {task.model_fields["kind"].default: task for task in TASKS}


def task_from(tree: Any) -> Task:
    """From a task's kind alone, or from its kind and settings."""
    if isinstance(tree, Task):
        return tree
    kinds, tree = task_kinds(), tree if isinstance(tree, dict) else {"kind": tree}
    if not isinstance(kind := tree.get("kind"), str) or kind not in kinds:
        raise ValueError(f"should be one of {', '.join(map(repr, kinds))}")
    return kinds[kind].model_validate(tree)


class Settings(Options):
    """All that decides a model. It is frozen: `changed` gives an altered copy.

    Parameters:
        task, image, features, model, gmd, training, validation, seed: The groups of the settings
            reference. Their defaults are the thesis's baseline, and `preset` has better ones.

    >>> Settings(seed=3).training.steps
    1500
    """

    task: SerializeAsAny[Task] = Field(
        default_factory=lambda: task_from("classifier"), description="What is learned."
    )
    image: ImageSettings = ImageSettings()
    features: tuple[FeatureType, ...] = option(
        (FeatureType(),), "The kinds of patch that the model looks at.", min_length=1, max_length=8
    )
    model: ModelSettings = ModelSettings()
    gmd: GmdSettings = GmdSettings()
    training: TrainingSettings = option(
        TrainingSettings(), "How the model is trained.", when=_TRAINED
    )
    validation: ValidationSettings = ValidationSettings()
    seed: int = option(0, "Decides every random choice.", ge=0, lt=2**32)

    @field_validator("task", mode="before")
    @classmethod
    def _read_task(cls, given: Any) -> Task:
        return task_from(given)

    @property
    def encoding(self) -> EncodingPlan:
        """All that the encoded images depend on."""
        model, symmetric = self.model, self.training.mirror is not False
        codebook = None
        if model.kind in ("words", "tied"):
            mirrored = symmetric and model.kind == "words"
            codebook = CodebookPlan("words", model.densities, mirrored, self.gmd)
        elif model.kind == "llmm" and model.fisher_densities:
            codebook = CodebookPlan("fisher", model.fisher_densities, symmetric, GmdSettings())
        return EncodingPlan(
            self.image, self.features, model.positions, symmetric, codebook, self.seed
        )

    def with_features(self, image: ImageSettings, features: tuple[FeatureType, ...]) -> Self:
        """As a model records them: with white levels and the hashes of weights filled in."""
        return self.model_copy(update={"image": image, "features": features})

    def with_mirror(self, mirror: bool | None) -> Self:
        training = self.training.model_copy(update={"mirror": mirror})
        return self.model_copy(update={"training": training})

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        for index, feature in enumerate(self.features):
            self._check_feature(f"features.{index}", feature)
        converts = self.model.kind == "llmm" and self.training.start == "gmd"
        if converts and self.model.order == "first" and self.gmd.pooling != "class":
            raise ValueError("gmd.pooling: a first-order LLMM needs 'class'; or raise model.order")
        by_regions = self.model.kind == "llmm" and self.training.start == "regions"
        if by_regions and self.model.positions == "none":
            raise ValueError("model.positions: training.start = 'regions' needs positions")
        if self.validation.folds == 0:
            for name in ("patience", "choose_densities", "choose_regularisation"):
                if getattr(self.validation, name):
                    raise ValueError(f"validation.{name}: needs validation.folds above 0")
        return self

    def _check_feature(self, key: str, feature: FeatureType) -> None:
        if self.image.scaling != "none" and max(feature.sizes) > self.image.size:
            raise ValueError(
                f"{key}.sizes: a patch of {max(feature.sizes)} pixels is larger than the image "
                f"(image.size is {self.image.size})"
            )
        if feature.length > MOST_DESCRIPTOR_VALUES:
            raise ValueError(
                f"{key}.sizes: this descriptor would have {feature.length:,} values a patch; "
                f"the limit is {MOST_DESCRIPTOR_VALUES:,}"
            )
        if feature.dimensions is None:
            if feature.whiten or self.training.mirror is not False:
                needs = f"{key}.whiten" if feature.whiten else "training.mirror"
                raise ValueError(f"{key}.dimensions: {needs} needs a PCA")
        elif feature.dimensions > feature.length:
            raise ValueError(
                f"{key}.dimensions: {feature.dimensions} is more than the "
                f"{feature.length} values that a patch has"
            )
