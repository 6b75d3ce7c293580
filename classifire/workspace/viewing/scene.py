"""What is drawn for one image: its patches and, with a model, their alignment and evidence."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np

from classifire.workspace.project.flags import FoldVerdict
from classifire.workspace.tasks.request import Excerpt, Mode, Request, Tool, predictor_of
from classifire.workspace.tasks.support import TaskSupport
from classifire.workspace.viewing.detail import dimmed_outside
from classifire.workspace.viewing.judgement import Judgement
from classifire.workspace.viewing.last_result import LastResult
from llmm_core.classifier.overrides import changed
from llmm_core.data.images.source import Source, UnreadableImageError
from llmm_core.errors import InputError
from llmm_core.features.describing import Described, describe, describe_one, locating
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings, Picture
from llmm_core.inspection.glyphs import read_photo
from llmm_core.inspection.layers import LayerKey, PatchLayer, split_layers
from llmm_core.progress import Work, finish
from llmm_core.task.layers import painted
from llmm_core.task.prediction import Prediction
from llmm_core.task.settings import Settings
from llmm_core.training.step import Step

if TYPE_CHECKING:
    from llmm_core.classifier.classifier import Classifier
    from llmm_core.classifier.explaining.observation import Observation

_PHOTO_SIDE, _WINDOW_SIDE = 1600, 480


class PatchAddress(NamedTuple):
    #: Among the panels side by side. The last is the main one.
    panel: int
    feature: int
    #: Among the patches of its feature type.
    row: int


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    picture: Picture
    features: tuple[FeatureType, ...] = ()
    places: np.ndarray = field(default_factory=lambda: np.zeros((0, 4), np.float32))
    #: The index of each patch's feature type.
    owners: np.ndarray = field(default_factory=lambda: np.zeros(0, np.intp))
    judgement: Judgement | None = None
    #: What the picture shows, if that is not the whole image.
    excerpt: Excerpt | None = None
    #: In the place of a `judgement`, from a model that has no patches to show.
    prediction: Prediction | None = None

    @cached_property
    def layers(self) -> list[PatchLayer]:
        return split_layers(self.features, self.owners, self.places)

    def drawn_layers(self, mode: Mode | Tool, chosen: LayerKey | None) -> list[PatchLayer]:
        """Lattices would hide each other, so one is drawn: the `chosen`, or the middle size."""
        layers = self.layers
        if mode is Mode.EVIDENCE or not layers:
            return layers
        if self.judgement:
            return [layer for layer in layers if layer.feature == self.judgement.feature]
        if own := [layer for layer in layers if layer.key == chosen]:
            return own
        if not any(layer.pitch for layer in layers):
            return layers
        first = [layer for layer in layers if layer.feature == 0]
        return [first[(len(first) - 1) // 2]]

    def row(self, feature: int, within: int) -> int | None:
        rows = np.flatnonzero(self.owners == feature)
        return int(rows[within]) if within < len(rows) else None

    def address(self, row: int) -> tuple[int, int]:
        """A patch's feature type, and which of that type's patches it is."""
        return int(self.owners[row]), row - int(np.searchsorted(self.owners, self.owners[row]))

    def described(self, feature: int) -> Described:
        if self.judgement:
            return self.judgement.whole.described[feature]
        own = self.features[feature]
        return self.picture.derived(own, lambda: describe(self.picture, own))

    def patch(self, row: int) -> tuple[Described, int]:
        """Patches among which is this one, and its place among them."""
        feature, within = self.address(row)
        if self.judgement or self.picture.is_whole:
            return self.described(feature), within
        return describe_one(self.picture, self.features[feature], self.places[row]), 0


@dataclass(frozen=True, eq=False)
class ImageScene:
    file: Source
    mode: Mode | Tool
    #: The image at about the screen's resolution, grey or RGB.
    photo: np.ndarray
    panels: tuple[Panel, ...]
    #: For a tool: the excerpt with its evidence.
    close_up: ImageScene | None = None
    fold: FoldVerdict | None = None
    shows_fold_model: bool = False
    #: For a tool over the evidence: a mask of what marks have taught the model to leave out.
    left_out: np.ndarray | None = None

    def find(self, patch: PatchAddress) -> tuple[Panel, int] | None:
        """The patch's panel and its row there, if this scene has such a patch."""
        if patch.panel >= len(self.panels):
            return None
        panel = self.panels[patch.panel]
        row = panel.row(patch.feature, patch.row)
        return None if row is None else (panel, row)


class SceneMaker:
    """Makes scenes, on one thread. It remembers the last image, so that a replay only scores."""

    def __init__(self) -> None:
        self._photo = LastResult[np.ndarray]()
        self._picture = LastResult[Picture]()
        self._observation: Observation | None = None
        #: The model of signs that chose which patches of a large picture were kept.
        self._chooser: object = None

    def bare(self, request: Request) -> ImageScene:
        """The image alone, which needs no compiled code."""
        photo, picture = self._open(request.file, request.settings.image)
        return ImageScene(request.file, Mode.POINTS, photo, (Panel("", picture),))

    def making(self, request: Request, task: TaskSupport) -> Work[ImageScene]:
        """`scene`, with progress through the tiles of a large picture."""
        if request.models and not isinstance(request.mode, Tool) and not request.excerpt:
            model = request.models[-1][1]
            # A step's predictor takes time to make, and has the settings' own tiles.
            if request.settings.image.tiled or not isinstance(model, Step):
                predictor = predictor_of(model)
                patches = task.patch_model(predictor)
                if patches is not None and patches is predictor and patches.pipeline.image.tiled:
                    _, picture = self._open(request.file, patches.pipeline.image)
                    yield from self._observing(patches, picture)
        return self.scene(request, task)

    def scene(self, request: Request, task: TaskSupport) -> ImageScene:
        """`task` is that of the request's models."""
        fold, models = request.fold, [model for _, model in request.models]
        by_judge = bool(fold and models and models[-1] is fold.predictor)
        if models and isinstance(request.mode, Tool) and request.mode.over_evidence:
            scene = self._scene(replace(request, mode=Mode.EVIDENCE), task)
            scene = replace(scene, mode=request.mode, left_out=_left_out(scene.panels[-1]))
        else:
            scene = self._scene(request, task)
        return replace(scene, fold=fold, shows_fold_model=by_judge)

    def _scene(self, request: Request, task: TaskSupport) -> ImageScene:
        below, (file, mode) = request.settings.validation.unsure_below, (request.file, request.mode)
        models = {title: predictor_of(m).with_unsure_below(below) for title, m in request.models}
        if models and request.names is not None:
            last = request.models[-1][0]
            models[last] = models[last].with_density_names(request.names)
        main = next(reversed(models.values()), None)
        patches = task.patch_model(main) if main else None
        image = patches.pipeline.image if patches else (main or request).settings.image
        photo, picture = self._open(file, image)
        close_up = None
        if patches and request.excerpt:
            close_up = _close_up(patches, request, request.excerpt, photo, picture)
        if isinstance(mode, Tool):
            return ImageScene(file, mode, photo, (Panel("", picture),), close_up)
        if close_up:
            return close_up
        if main and not patches:
            prediction = main.illustrate(file, request.label)
            panel = Panel("", picture, prediction=prediction)
            return ImageScene(file, Mode.EVIDENCE, painted(photo, prediction.layers), (panel,))
        panels, label = list[Panel](), request.label
        for title, model in reversed(models.items()):
            if classifier := task.patch_model(model):
                panel = self._read(title, classifier, picture, replace(request, label=label))
                panels, label = [panel, *panels], panel.judgement.label if panel.judgement else None
        if panels:
            return ImageScene(file, mode, photo, tuple(panels))
        panels = [
            _points(kind, picture, (_with_detector(request.settings, kind),))
            for kind in request.detectors
        ] or [_points("", picture, request.settings.features)]
        return ImageScene(file, Mode.POINTS, photo, tuple(panels))

    def _open(self, file: Source, image: ImageSettings) -> tuple[np.ndarray, Picture]:
        try:
            read = partial(read_photo, file, _PHOTO_SIDE, image.reading)
            photo = self._photo.get((file, image.reading), read)
            picture = self._picture.get((file, image), partial(image.open, file))
        except UnreadableImageError as error:
            raise InputError(f"{file.name}: {error}") from error
        return dimmed_outside(photo, image.region), picture

    def _read(
        self, title: str, classifier: Classifier, picture: Picture, request: Request
    ) -> Panel:
        whole, features = finish(self._observing(classifier, picture)), classifier.pipeline.features
        judgement = Judgement.of(classifier, whole, request)
        return Panel(title, picture, features, whole.places, whole.features, judgement)

    def _observing(self, classifier: Classifier, picture: Picture) -> Work[Observation]:
        whole, signs = self._observation, classifier.settings.training.start == "signs"
        chooser = classifier.model if signs and not picture.is_whole else None
        if (
            whole is None
            or whole.picture is not picture
            or not whole.pipeline.describes_like(classifier.pipeline)
            or chooser is not self._chooser
        ):
            whole = yield from classifier.observing(picture)
        self._observation, self._chooser = classifier.observe(whole), chooser
        return self._observation


def _left_out(panel: Panel) -> np.ndarray | None:
    if not (panel.judgement and (pipeline := panel.judgement.classifier.pipeline).sieve):
        return None
    picture, sieve = panel.picture, pipeline.sieve
    return picture.derived(sieve, lambda: finish(sieve.left_out(picture, pipeline.features)))


def _close_up(
    patches: Classifier, request: Request, excerpt: Excerpt, photo: np.ndarray, picture: Picture
) -> ImageScene:
    whole, label = excerpt.observation, request.label or excerpt.label
    mode = Mode.EVIDENCE if isinstance(request.mode, Tool) else request.mode
    judgement = Judgement.of(patches, whole, replace(request, mode=mode, label=label))
    features = patches.pipeline.features
    panel = Panel("", whole.picture, features, whole.places, whole.features, judgement, excerpt)
    cut = _cut(photo, np.multiply(excerpt.window, photo.shape[1] / picture.original_size[0]))
    return ImageScene(request.file, mode, cut, (panel,))


def _cut(photo: np.ndarray, window: np.ndarray) -> np.ndarray:
    """The part at x, y, width and height, enlarged. It may overhang the edge."""
    zoom = _WINDOW_SIDE / window[2:].max()
    shift = (0.5 - window[:2]) * zoom - 0.5
    warp = np.array([[zoom, 0, shift[0]], [0, zoom, shift[1]]])
    size = (window[2:] * zoom).round().astype(int).tolist()
    return cv2.warpAffine(photo, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _with_detector(settings: Settings, kind: str) -> FeatureType:
    """The first feature type with another detector, which finds as many points if it can."""
    first = settings.features[0]
    if first.points[0].kind == kind:
        return first.model_copy(update={"points": first.points[:1]})
    detector = changed(settings, {"features.0.points": [kind]}).features[0].points[0]
    if hasattr(detector, "count") and hasattr(first.points[0], "count"):
        detector = detector.model_copy(update={"count": first.points[0].count})
    return first.model_copy(update={"points": (detector,), "sizes": (first.side,)})


def _points(title: str, picture: Picture, features: tuple[FeatureType, ...]) -> Panel:
    found = [finish(locating(picture, feature)) for feature in features]
    owners = np.repeat(np.arange(len(found)), [len(places) for places in found])
    return Panel(title, picture, features, np.concatenate(found), owners)
