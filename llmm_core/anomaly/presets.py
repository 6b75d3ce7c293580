"""The presets that find defects."""

from llmm_core.anomaly.task import AnomalyDetection
from llmm_core.features.descriptors import ColourMoments, DenseSift, Dinov2Layers
from llmm_core.features.detectors import TilePoints
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.features.tiling import CELL
from llmm_core.task.contract import Preset, Upgrade
from llmm_core.task.settings import Settings
from llmm_core.training.settings import TrainingSettings

WITHOUT_NETWORK = (
    FeatureType(
        points=(TilePoints(),), sizes=(CELL, 2 * CELL), descriptor=DenseSift(), dimensions=None
    ),
    FeatureType(points=(TilePoints(),), sizes=(CELL,), descriptor=ColourMoments(), dimensions=None),
)


def _anomaly() -> Settings:
    tokens = FeatureType(
        points=(TilePoints(),), sizes=(CELL,), descriptor=Dinov2Layers(), dimensions=None
    )
    return Settings(
        task=AnomalyDetection(),
        image=ImageSettings(scaling="area", size=28 * CELL),
        features=(tokens,),
        training=TrainingSettings(mirror=False),
    )


def _anomaly_sift() -> Settings:
    return _anomaly().model_copy(update={"features": WITHOUT_NETWORK})


PRESETS = {
    "anomaly": Preset(
        "Finds defects with a pretrained network. It needs only images of good parts.", _anomaly
    ),
    "anomaly-sift": Preset(
        "Finds clearly visible defects. It needs only images of good parts, and no download.",
        _anomaly_sift,
        Upgrade("anomaly", "finds faint defects far better", 0.02),
    ),
}
