"""All settings of a model, and the combinations that cannot work."""

from typing import Annotated, Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from llmm_core.encoding.plan import CodebookPlan, EncodingPlan
from llmm_core.features.backbones import Backbone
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
    """How the model is checked on images that it has not learned from."""

    folds: int | None = option(
        None,
        "How many of the five folds of cross-validation are run. Each fold trains a model without "
        "one fifth of the training images, and tests it on that fifth. If it is not set, enough "
        "folds are run to test about 250 images. If it is 0, there is no validation, and the "
        "probabilities are not calibrated.",
        ge=0,
        le=FOLDS,
    )
    patience: int | None = option(
        None,
        "Early stopping: training ends when the validation error has not fallen for this many "
        "steps, and the best model so far is kept. If it is not set, all steps are run.",
        ge=1,
        le=10**6,
    )
    choose_densities: tuple[Annotated[int, Field(ge=1, le=4096)], ...] = option(
        (),
        "Training tries each of these numbers of densities, and keeps the one that does best on "
        "the validation images.",
        max_length=16,
    )
    choose_regularisation: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = option(
        (),
        "Training tries each of these strengths of regularisation, and keeps the one that does "
        "best on the validation images.",
        max_length=16,
        when=_TRAINED,
    )
    choose_focus: tuple[Focus, ...] = option(
        (),
        "Training tries these values of training.focus in order, if there are enough images for "
        "them. It takes a later value only if that is clearly better on the validation images.",
        max_length=3,
        when={"model.kind": ("llmm",), "training.start": ("parts",)},
    )
    choose_signs: bool = option(
        True,
        "After training, also look for small signs: small details that only one class has, such as "
        "a scratch. If they do clearly better on the validation images, they replace the mean over "
        "all patches.",
        title="Try small signs",
        when={"model.kind": ("llmm",)},
    )
    unsure_below: float = option(
        0.7, "An answer is marked as unsure if its probability is below this value.", ge=0, le=1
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
        default_factory=lambda: task_from("classifier"),
        description=(
            "What the model learns to do: classify images ('classifier'), find objects "
            "('detection') or find defects ('anomaly')."
        ),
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
    seed: int = option(
        0,
        "The random seed. With the same seed, data and settings, training gives the same model.",
        ge=0,
        lt=2**32,
    )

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

    @property
    def backbones(self) -> list[Backbone]:
        """The pretrained networks that its features need."""
        return list(dict.fromkeys(filter(None, (f.descriptor.backbone for f in self.features))))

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
            raise ValueError(
                "gmd.pooling: a first-order LLMM needs 'class'; for another pooling, set "
                "model.order to 'diagonal' or 'full'"
            )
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
                f"{key}.sizes: this descriptor would have {feature.length:,} values for each "
                f"patch; the limit is {MOST_DESCRIPTOR_VALUES:,}"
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
