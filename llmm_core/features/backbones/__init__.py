"""Pretrained networks on onnxruntime. Importing this loads neither.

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

DINOV2_REGISTERS = Backbone(
    name="dinov2-with-registers-small",
    title="DINOv2 with registers",
    repository="facebook/dinov2-with-registers-small",
    revision="0d9846e56b43a21fa46d7f3f5070f0506a5795a9",
    sha256="78e7f952c5af83cf6da38f08ff52b062bbe00c1adf39c4c7e0361969f27abae7",
    file_bytes=88_256_200,
    stride=14,
    width=384,
    heads=6,
    antialias=True,
)

DINOV2_BASE = Backbone(
    name="dinov2-base",
    title="DINOv2 base",
    repository="facebook/dinov2-base",
    revision="f9e44c814b77203eaa57a6bdbbd535f21ede1415",
    sha256="d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
    file_bytes=346_345_912,
    stride=14,
    width=768,
    heads=12,
    outlier_tiles=True,
)

BACKBONES = {each.name: each for each in (DINOV2_SMALL, DINOV2_REGISTERS, DINOV2_BASE)}

__all__ = ["BACKBONES", "DINOV2_BASE", "DINOV2_REGISTERS", "DINOV2_SMALL", "Backbone"]
