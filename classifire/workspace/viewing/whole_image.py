"""One model's verdict on a whole image with its reasons, for a view that has no task's tool."""

from collections.abc import Sequence
from dataclasses import replace

from classifire.workspace.tasks.request import Mode, Request, predictor_of
from classifire.workspace.tasks.support import TaskSupport
from classifire.workspace.viewing.scene import ImageScene, SceneMaker
from llmm_core.task.layers import Heat, Layer, painted
from llmm_core.threads import single_blas


@single_blas
def whole_scene(
    scene_maker: SceneMaker, request: Request, task: TaskSupport, truth: Sequence[Layer] = ()
) -> ImageScene:
    """Of a request with one model. `Mode.POINTS` asks for the verdict with the plain photo.

    The `truth`, such as the given boxes, is drawn with answers of its own kind.
    """
    title, model = request.models[-1]
    predictor = predictor_of(model)
    if task.patch_model(predictor) is predictor and request.mode is not Mode.POINTS:
        return scene_maker.scene(replace(request, models=((title, predictor),)), task)
    # A detector's model of patches judges windows, and other tasks may have none.
    predictor = predictor.with_unsure_below(request.settings.validation.unsure_below)
    if request.mode is Mode.POINTS:
        prediction, mode = predictor.predict(request.file), Mode.POINTS
    else:
        prediction, mode = predictor.illustrate(request.file), Mode.EVIDENCE
    layers = prediction.layers
    if request.mode is Mode.ALIGNMENT and prediction.regions:
        marks = (layer for layer in layers if not isinstance(layer, Heat))
        layers, mode = [prediction.regions, *marks], Mode.ALIGNMENT
    bare = scene_maker.bare(replace(request, settings=predictor.settings))
    photo = bare.photo if mode is Mode.POINTS else painted(bare.photo, [*layers, *truth])
    panel = replace(bare.panels[0], title=title, prediction=prediction)
    return ImageScene(request.file, mode, photo, (panel,))
