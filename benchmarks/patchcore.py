"""PatchCore (Roth et al., CVPR 2022) in PyTorch, as the peer of `anomaly.py`.

WideResNet-50 on 224 pixels, layers 2 and 3 pooled over 3 × 3, a greedy coreset of 10 % on a random
projection to 128 values, and the largest distance to the nearest patch in it. A picture that is not
square is scaled to a square, since a crop would cut defects off.

    python benchmarks/patchcore.py FOLDER WEIGHTS      prints the AUC on FOLDER/test
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from torch.nn import functional

from llmm_core.measures.roc import auc

BLOCKS = {"layer1": 3, "layer2": 4, "layer3": 6}
MEAN, SPREAD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
BATCH, CORESET, PROJECTED = 8, 0.1, 128


class WideResNet:
    """Up to its third layer, with each batch normalisation folded into its convolution."""

    def __init__(self, weights):
        self._weights, self._folded = weights, {}

    def _convolve(self, x, name, norm, stride=1):
        if name not in self._folded:
            parts = "running_mean", "running_var", "weight", "bias"
            mean, variance, gain, shift = (self._weights[f"{norm}.{part}"] for part in parts)
            gain = gain / (variance + 1e-5).sqrt()
            kernel = self._weights[f"{name}.weight"] * gain[:, None, None, None]
            self._folded[name] = kernel.to(memory_format=torch.channels_last), shift - mean * gain
        kernel, bias = self._folded[name]
        return functional.conv2d(x, kernel, bias, stride, kernel.shape[-1] // 2)

    def _block(self, x, name, stride):
        y = self._convolve(x, f"{name}.conv1", f"{name}.bn1").relu_()
        y = self._convolve(y, f"{name}.conv2", f"{name}.bn2", stride).relu_()
        if f"{name}.downsample.0.weight" in self._weights:
            x = self._convolve(x, f"{name}.downsample.0", f"{name}.downsample.1", stride)
        return self._convolve(y, f"{name}.conv3", f"{name}.bn3").add_(x).relu_()

    def patches(self, images):
        """(images, 784, 1024): as in the authors' code, both layers are pooled to one length."""
        x = functional.max_pool2d(self._convolve(images, "conv1", "bn1", 2).relu_(), 3, 2, 1)
        layers = []
        for layer, blocks in BLOCKS.items():
            for block in range(blocks):
                x = self._block(x, f"{layer}.{block}", 2 if block == 0 and layers else 1)
            layers.append(x)
        second, third = (functional.avg_pool2d(each, 3, 1, 1) for each in layers[1:])
        third = functional.interpolate(third, second.shape[2:], mode="bilinear")
        second, third = (each.flatten(2).transpose(1, 2) for each in (second, third))
        return torch.cat([second, third.unflatten(2, (-1, 2)).mean(3)], 2)


def pixels(file):
    image = Image.open(file).convert("RGB")
    if image.width == image.height:
        image = image.resize((256, 256), Image.Resampling.BILINEAR).crop((16, 16, 240, 240))
    image = image.resize((224, 224), Image.Resampling.BILINEAR)
    return (torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255 - MEAN) / SPREAD


def batches(network, files):
    with ThreadPoolExecutor() as pool:
        for start in range(0, len(files), BATCH):
            images = torch.stack(list(pool.map(pixels, files[start : start + BATCH])))
            yield network.patches(images.to(memory_format=torch.channels_last))


def coreset(patches):
    """Each next patch is the one farthest from all that are chosen."""
    points = patches @ torch.randn(patches.shape[1], PROJECTED)
    squares, nearest = points.square().sum(1), torch.full((len(points),), torch.inf)
    chosen = [0]
    while len(chosen) < CORESET * len(points):
        last = chosen[-1]
        distances = torch.addmv(squares, points, points[last], alpha=-2).add_(squares[last])
        chosen.append(int(torch.minimum(nearest, distances, out=nearest).argmax()))
    return patches[chosen]


@torch.inference_mode()
def main(folder, weights):
    torch.manual_seed(0)
    network = WideResNet(load_file(weights))
    good, test = sorted(folder.glob("train/good/*")), sorted(folder.glob("test/*/*"))
    bank = coreset(torch.cat([batch.flatten(0, 1) for batch in batches(network, good)]))
    squares, scores = bank.square().sum(1), []
    for batch in batches(network, test):
        for patches in batch:
            nearest = torch.addmm(squares, patches, bank.T, alpha=-2).amin(1)
            scores.append(float((nearest + patches.square().sum(1)).max()))
    print(auc(np.array(scores), np.array([file.parent.name != "good" for file in test])))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
