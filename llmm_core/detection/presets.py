"""The presets that find objects."""

from llmm_core.detection.task import ObjectDetection
from llmm_core.features.backbones import DINOV2_REGISTERS
from llmm_core.features.descriptors import ColourMoments, DenseSift, Dinov2
from llmm_core.features.detectors import DensePoints
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.models.settings import GmdSettings, ModelSettings
from llmm_core.task.contract import Preset, Upgrade
from llmm_core.task.settings import Settings
from llmm_core.training.optimisers import Adam
from llmm_core.training.settings import TrainingSettings


def _detector() -> Settings:
    """Patches of 12 pixels are pooled every 1.5, so they fall on a stride of 3 exactly."""
    return Settings(
        task=ObjectDetection(stride=3),
        image=ImageSettings(scaling="area", size=48),
        features=(
            FeatureType(
                points=(DensePoints(spacing=3.5),),
                sizes=(12,),
                descriptor=DenseSift(),
                dimensions=30,
                whiten=True,
            ),
            FeatureType(
                points=(DensePoints(spacing=7),),
                sizes=(12,),
                descriptor=ColourMoments(),
                dimensions=14,
                whiten=True,
            ),
        ),
        model=ModelSettings(densities=24, positions="place", gain=100),
        gmd=GmdSettings(iterations=3, patches_per_density=150),
        training=TrainingSettings(
            optimiser=Adam(rate=0.01, batch=128),
            steps=8,
            start_scale=0.015,
            patch_share=0.2,
            smoothing=0.01,
            mirror=None,
        ),
    )


def _deep_detector() -> Settings:
    """A patch is a place at which the image's tokens are sampled: about 7 × 7 to a window."""
    tokens = FeatureType(
        points=(DensePoints(spacing=9),),
        sizes=(6,),
        descriptor=Dinov2(network=DINOV2_REGISTERS.name),
        dimensions=30,
        whiten=True,
    )
    training = TrainingSettings(
        optimiser=Adam(rate=0.003, batch=128),
        steps=8,
        regularisation=0.3,
        patch_share=0.5,
        smoothing=0.01,
        mirror=None,
    )
    task = ObjectDetection(stride=3, rounds=1)
    return _detector().model_copy(
        update={"task": task, "features": (tokens,), "training": training}
    )


PRESETS = {
    "detector": Preset(
        "Finds objects and draws boxes around them. It learns from images with boxes, or from "
        "crops of objects.",
        _detector,
        Upgrade("deep-detector", "finds everyday objects in varied poses far better", 0.3),
    ),
    "deep-detector": Preset(
        "Finds everyday objects in any pose, with a pretrained network.", _deep_detector
    ),
}
