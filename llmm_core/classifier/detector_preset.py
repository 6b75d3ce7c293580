"""The preset that finds objects."""

from llmm_core.classifier.detection_settings import DetectionSettings
from llmm_core.classifier.settings import Settings
from llmm_core.features.descriptors import ColourMoments, DenseSift
from llmm_core.features.detectors import DensePoints
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.models.settings import GmdSettings, ModelSettings
from llmm_core.training.optimisers import Adam
from llmm_core.training.settings import TrainingSettings


def detector() -> Settings:
    """Patches of 16 pixels are pooled every second pixel, so they fall on the stride exactly."""
    return Settings(
        image=ImageSettings(scaling="area", size=48),
        features=(
            FeatureType(
                points=(DensePoints(spacing=4),),
                sizes=(16,),
                descriptor=DenseSift(),
                dimensions=46,
                whiten=True,
            ),
            FeatureType(
                points=(DensePoints(spacing=8),),
                sizes=(16,),
                descriptor=ColourMoments(),
                dimensions=22,
                whiten=True,
            ),
        ),
        model=ModelSettings(densities=16, positions="place", gain=30),
        gmd=GmdSettings(iterations=3, patches_per_density=150),
        training=TrainingSettings(
            optimiser=Adam(rate=0.02, batch=128),
            steps=8,
            start_scale=0.05,
            patch_share=0.5,
            smoothing=0.01,
            mirror=True,
        ),
        detection=DetectionSettings(enabled=True),
    )
