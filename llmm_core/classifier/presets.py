"""Named settings for labelling whole images. Each is meant for any data."""

from llmm_core.data.images.scaling import USUAL_SIDE
from llmm_core.features.backbones import DINOV2_BASE, DINOV2_REGISTERS, Backbone
from llmm_core.features.descriptors import ColourMoments, DenseSift, Dinov2, Patches, Sift
from llmm_core.features.detectors import (
    DensePoints,
    DogPoints,
    GridPoints,
    RandomPoints,
    SiftPoints,
    TilePoints,
    WaveletPoints,
)
from llmm_core.features.feature_type import FeatureType
from llmm_core.features.picture import ImageSettings
from llmm_core.models.settings import GmdSettings, ModelSettings
from llmm_core.task.contract import Preset, Upgrade
from llmm_core.task.settings import Settings, ValidationSettings
from llmm_core.training.optimisers import Adam
from llmm_core.training.settings import TrainingSettings


def _accurate() -> Settings:
    return Settings(
        image=ImageSettings(scaling="area", size=USUAL_SIDE),
        features=(
            FeatureType(
                points=(DensePoints(spacing=11),),
                sizes=(12, 17, 24, 34, 48),
                descriptor=DenseSift(),
                dimensions=61,
                whiten=True,
            ),
            FeatureType(
                points=(DensePoints(spacing=11),),
                sizes=(24,),
                descriptor=ColourMoments(),
                dimensions=29,
                whiten=True,
            ),
        ),
        model=ModelSettings(densities=8, positions="place-and-size", gain=30, fisher_densities=64),
        gmd=GmdSettings(iterations=3, patches_per_density=150),
        training=TrainingSettings(
            optimiser=Adam(rate=0.01, batch=48),
            steps=16,
            start_scale=0.03,
            patch_share=0.06,
            smoothing=0.05,
            mirror=None,
            balance=True,
        ),
    )


def _constellation() -> Settings:
    usual = _accurate()
    training = {"start": "regions", "optimiser": Adam(rate=0.02, batch=48), "patch_share": 0.15}
    return usual.model_copy(
        update={
            "model": ModelSettings(densities=8, positions="object", gain=100),
            "training": usual.training.model_copy(update=training),
        }
    )


def _deep(backbone: Backbone = DINOV2_REGISTERS, rate: float = 0.004) -> Settings:
    # The network's own measure of distance is the best one: whitening would spoil it.
    descriptor = Dinov2(network=backbone.name)
    return Settings(
        image=ImageSettings(scaling="square", size=224),
        features=(
            FeatureType(points=(TilePoints(),), sizes=(14,), descriptor=descriptor, dimensions=256),
        ),
        model=ModelSettings(densities=5, gain=1, silent=True, power=2),
        gmd=GmdSettings(iterations=3, patches_per_density=200),
        training=TrainingSettings(
            optimiser=Adam(rate=rate),
            steps=16,
            start="parts",
            patch_share=0.1,
            smoothing=0.02,
            balance=True,
        ),
        validation=ValidationSettings(choose_focus=("object", "regions", "kinds")),
    )


def _deep_base() -> Settings:
    # Its tokens are twice as long as vectors, so its weights need half the rate.
    return _deep(DINOV2_BASE, rate=0.002)


def _thesis_baseline() -> Settings:
    return Settings(validation=ValidationSettings(folds=1))


def _thesis_caltech() -> Settings:
    return Settings(
        features=(
            FeatureType(points=(WaveletPoints(),), sizes=(7,)),
            FeatureType(points=(GridPoints(),), sizes=(7,)),
            FeatureType(points=(SiftPoints(),), descriptor=Sift()),
        ),
        model=ModelSettings(positions="place"),
        training=TrainingSettings(falsify_every=1, falsify_share=0.5),
        validation=ValidationSettings(
            folds=1, choose_densities=(2, 4, 8), choose_regularisation=(0, 1e-8, 1e-4)
        ),
    )


def _thesis_pascal_baseline() -> Settings:
    return Settings(
        image=ImageSettings(scaling="none"),
        features=(FeatureType(sizes=(19,), descriptor=Patches(colour=True)),),
        model=ModelSettings(densities=32),
        training=TrainingSettings(steps=2500),
        validation=ValidationSettings(folds=1),
    )


def _thesis_pascal() -> Settings:
    patches = (
        FeatureType(points=(detector,), descriptor=Patches(colour=True))
        for detector in (WaveletPoints(), DogPoints(), RandomPoints())
    )
    return _thesis_pascal_baseline().model_copy(
        update={
            "features": (*patches, FeatureType(points=(SiftPoints(),), descriptor=Sift())),
            "validation": ValidationSettings(folds=1, choose_densities=(32, 64, 128)),
        }
    )


PRESETS = {
    "accurate": Preset(
        "Classifies your own photos by their edges and colours (dense SIFT). It needs no download "
        "and no tuning.",
        _accurate,
        Upgrade("deep", "usually makes far fewer errors, and shows an object's parts", 0.03),
    ),
    "deep": Preset(
        "Classifies with a pretrained network, and learns the parts of each object. The network is "
        "downloaded once.",
        _deep,
    ),
    "deep-base": Preset(
        "Like 'deep', with a larger network. It may make fewer errors, and takes three times as "
        "long.",
        _deep_base,
    ),
    "constellation": Preset(
        "Classifies images that show one rigid object at any position and size, and learns where "
        "its parts lie.",
        _constellation,
    ),
    "thesis-baseline": Preset(
        "The baseline of the thesis: grey patches at wavelet points (section 5.1).",
        _thesis_baseline,
    ),
    "thesis-caltech": Preset(
        "The tuned settings of the thesis for the Caltech images (table 5.20).", _thesis_caltech
    ),
    "thesis-pascal-baseline": Preset(
        "The baseline of the thesis for PASCAL VOC: colour patches and 32 densities (table 5.3).",
        _thesis_pascal_baseline,
    ),
    "thesis-pascal": Preset(
        "The tuned settings of the thesis for PASCAL VOC (table 5.20).", _thesis_pascal
    ),
}
