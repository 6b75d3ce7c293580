"""A trained model of any task: all that it takes to judge a new image."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from llmm_core.data.images.decoding import ImageLike, size_of
from llmm_core.data.images.finding import find_images
from llmm_core.data.images.source import (
    Contents,
    Source,
    UnreadableImageError,
    content_key,
    contents_of,
)
from llmm_core.data.images.unfiled import as_source
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work, finish
from llmm_core.task.names import DensityNames
from llmm_core.task.prediction import UNREADABLE, Prediction, PredictionTable
from llmm_core.task.settings import Settings
from llmm_core.threads import single_blas, stream_threads
from llmm_core.wording import counted

if TYPE_CHECKING:
    from llmm_core.data.dataset import Dataset, Splits
    from llmm_core.task.evaluation import Evaluation
    from llmm_core.task.exporting import Exporter


class NoExplanationError(InputError):
    """The model's task has no `Explanation`."""


@dataclass(frozen=True, eq=False)
class Predictor(ABC):
    """An image is a path, a file's bytes, a Pillow image, or an array of grey or RGB pixels."""

    classes: tuple[str, ...]
    #: With what training filled in or chose.
    settings: Settings = field(repr=False)
    _: KW_ONLY
    #: The figures on the validation images, by the names that `classifire train --json` prints.
    validation: Mapping[str, Any] = field(default_factory=dict, repr=False)
    #: The content keys of the images that it learned from.
    learned: frozenset[str] = field(default=frozenset(), repr=False)

    @abstractmethod
    def judge(self, contents: Contents) -> Prediction:
        """Raises `UnreadableImageError`."""

    def judging(self, contents: Contents) -> Work[Prediction]:
        """`judge` as long work. A task that looks at tiles reports them here."""
        yield from ()
        return self.judge(contents)

    @abstractmethod
    def tree(self) -> dict[str, Any]:
        """What `Task.load` needs, as JSON values and arrays."""

    @property
    def task(self) -> str:
        """What it does, as the command line's JSON names it."""
        return self.settings.task.kind

    @property
    def purpose(self) -> str:
        """What it has learned, to follow the word "Learned"."""
        return counted(len(self.classes), "class", "classes")

    @property
    def table(self) -> PredictionTable:
        """The table that a batch of its predictions fills."""
        return PredictionTable(self.classes)

    def predict(self, image: ImageLike) -> Prediction:
        """Judge one image. Raises `InputError` if it cannot be read."""
        with reading(image) as contents, single_blas:
            return self.judge(contents)

    def explain(self, image: ImageLike) -> Any:
        """The `Explanation` of one image, for a task whose scores are sums over patches."""
        raise NoExplanationError(
            "this model's score is not a sum over patches; 'illustrate' gives its map instead"
        )

    def explaining(self, image: ImageLike) -> Work[Any]:
        """`explain` as long work."""
        yield from ()
        return self.explain(image)

    def illustrate(self, image: ImageLike, label: str | None = None) -> Prediction:
        """`predict`, with all the layers that show why, for `label` or for its own answer."""
        return self.predict(image)

    def illustrating(self, image: ImageLike, label: str | None = None) -> Work[Prediction]:
        """`illustrate` as long work."""
        yield from ()
        return self.illustrate(image, label)

    def predict_files(self, files: Iterable[ImageLike] | Path | str) -> Iterator[Prediction]:
        """A prediction for each image, readable or not, in order, on all cores, in constant memory.

        A single path is searched with its subfolders.
        """
        images = find_images([files]) if isinstance(files, Path | str) else files
        return (each for each in self.predicting_files(images) if isinstance(each, Prediction))

    def predicting_files(self, images: Iterable[ImageLike]) -> Iterator[Prediction | Progress]:
        """`predict_files`, with the progress within large pictures, which take their turns."""
        for result in stream_threads(self._predict_unless_large, map(as_source, images)):
            if isinstance(result, Prediction):
                yield result
            else:
                yield (yield from self._predicting_large(result))

    def finds_large(self, contents: Contents) -> bool:
        """Whether to judge this picture alone, with progress. Raises `UnreadableImageError`."""
        image = self.settings.image
        return image.tiled and image.is_large(*size_of(contents, image))

    def evaluate(self, data: Dataset | Splits | Path | str) -> Evaluation:
        """Measure it on labelled images: on the test images if there are any."""
        from llmm_core.task.measuring import evaluating

        return finish(evaluating(self, data))

    def save(self, path: Path | str) -> None:
        """Write one file, atomically. `load` opens it."""
        from llmm_core.task.storage import save

        save(self, Path(path))

    def export(self, path: Path | str) -> None:
        """Write one ONNX file for other programs, or raise `InputError` with the reason why not."""
        self.exporter().write(Path(path))

    def exporter(self) -> Exporter:
        """Raises `InputError` if an ONNX file would not give this model's answers."""
        from llmm_core.task.exporting import refusal

        raise refusal(f"the steps of a {self.task} model cannot be written as an ONNX file")

    def with_settings(self, settings: Settings) -> Self:
        """The same model under settings that need no training, such as another threshold."""
        return replace(self, settings=settings)

    def with_density_names(self, names: DensityNames) -> Self:
        """The same model with these names in the place of its own, if it has densities."""
        return self

    def with_unsure_below(self, probability: float) -> Self:
        validation = self.settings.validation.model_copy(update={"unsure_below": probability})
        return self.with_settings(self.settings.model_copy(update={"validation": validation}))

    def _predict_unless_large(self, source: Source) -> Prediction | Source:
        try:
            contents = contents_of(source)
            if self.finds_large(contents):
                return source
            return self._filed(self.judge(contents), source, contents)
        except UnreadableImageError as error:
            return _unreadable(source, error)

    def _predicting_large(self, source: Source) -> Work[Prediction]:
        try:
            contents = contents_of(source)
            return self._filed((yield from self.judging(contents)), source, contents)
        except UnreadableImageError as error:
            return _unreadable(source, error)

    def _filed(self, prediction: Prediction, source: Source, contents: Contents) -> Prediction:
        learned = prediction.learned or content_key(contents) in self.learned
        return replace(prediction, file=source, learned=learned)


def _unreadable(source: Source, error: UnreadableImageError) -> Prediction:
    return Prediction((), f"{UNREADABLE}{error}", file=source)


def next_prediction(results: Iterator[Prediction | Progress]) -> Work[Prediction]:
    """The next answer of `Predictor.predicting_files`, with the progress on the way to it."""
    while isinstance(result := next(results), Progress):
        yield result
    return result


@contextmanager
def reading(image: ImageLike) -> Iterator[Contents]:
    """The contents of `image`. If they turn out to be unreadable, the `InputError` names it."""
    source = as_source(image)
    try:
        yield contents_of(source)
    except UnreadableImageError as error:
        raise InputError(f"{source}: {error}") from error
