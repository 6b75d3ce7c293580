"""All that the user would miss: the data, the settings, and every run with its model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.curve import Curve
from classifire.workspace.project.pile import KeptPile
from llmm_core.data.images.source import Source
from llmm_core.experiments.rows import Row
from llmm_core.experiments.runs import Run
from llmm_core.registry import preset
from llmm_core.task.evaluation import Evaluation
from llmm_core.task.names import DensityNames
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings

SUFFIX = ".classifire"
#: Among a result's evaluations, that on data which it was given later.
MEASURED = "evaluation"


@dataclass(frozen=True, eq=False)
class Result:
    """A run with its model. A model that was opened on its own has no data."""

    number: int
    run: Run
    #: As they were asked for. The predictor has them as they were filled in.
    settings: Settings
    predictor: Predictor
    catalogue: Catalogue | None = None
    evaluations: dict[str, Evaluation] = field(default_factory=dict)
    curve: Curve = field(default_factory=Curve)
    #: The Gaussian start, if there was one.
    baseline: Predictor | None = None
    #: Why the settings alone would not repeat it, such as "stopped early".
    remark: str = ""
    #: What makes its figures look better than they are, and other doubts about the data.
    warnings: tuple[str, ...] = ()
    #: If it is another run's model with densities switched off, that run's number.
    origin: int | None = None

    @property
    def name(self) -> str:
        return f"Run {self.number}" if self.catalogue or self.evaluations else "Opened model"

    def by_fold_models(self, split: str) -> bool:
        """Whether other models gave these figures, since this one learned from their images."""
        return split == "validation" and not (self.catalogue and self.catalogue.splits.validation)

    @property
    def headline_split(self) -> str | None:
        """The most honest figures that it has."""
        return next(
            (name for name in (MEASURED, "test", "validation") if name in self.evaluations), None
        )


@dataclass(frozen=True, eq=False)
class Project:
    name: str = ""
    catalogue: Catalogue | None = None
    settings: Settings = field(default_factory=preset)
    results: tuple[Result, ...] = ()
    #: The result whose model is in use.
    current: Result | None = None
    #: The rows of the last sweep or tuning.
    sweep: tuple[Row, ...] = ()
    #: The list under Classify.
    new_images: tuple[Source, ...] = ()
    #: Images whose verdict the user has accepted or corrected. The catalogue has their labels.
    reviewed: frozenset[Source] = frozenset()
    #: By a run's number, the names that its densities were given since its model was made or read.
    density_names: Mapping[int, DensityNames] = field(default_factory=dict)
    #: The images that came without labels, and how far Sort has got with them.
    pile: KeptPile = field(default_factory=KeptPile)
    #: The folder that is watched for new images, or that was when the project was closed.
    watched: Path | None = None

    def named_model(self, result: Result) -> Predictor:
        """A run's model as it is saved."""
        names = self.density_names.get(result.number)
        return result.predictor if names is None else result.predictor.with_density_names(names)
