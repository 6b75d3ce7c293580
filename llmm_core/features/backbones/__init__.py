"""Pretrained networks on onnxruntime, for the optional extra `deep`. Importing this loads neither.

Another network of DINOv2's family is one more record here.
"""

from llmm_core.features.backbones.backbone import Backbone

DINOV2_SMALL = Backbone(
    name="dinov2-small",
    title="DINOv2",
    repository="facebook/dinov2-small",
    revision="ed25f3a31f01632728cabb09d1542f84ab7b0056",
    sha256="ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    file_bytes=88_249_960,
    stride=14,
    width=384,
    heads=6,
)

BACKBONES = {backbone.name: backbone for backbone in (DINOV2_SMALL,)}

__all__ = ["BACKBONES", "DINOV2_SMALL", "Backbone"]
