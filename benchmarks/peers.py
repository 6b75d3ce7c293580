"""What a user would script instead. Prints test figures as JSON.

    python benchmarks/peers.py fisher|dino TRAIN TEST

fisher  OpenCV's SIFT on a 24×24 grid at two sizes, with positions; PCA to 64; scikit-learn's
        mixture of 64 Gaussians; improved Fisher vectors; a linear SVM.
dino    DINOv2-small at 224 pixels in PyTorch; the class token and the mean patch token; logistic
        regression. It uses bfloat16 where the processor has it, and otherwise float32.
"""

import csv
import json
import os
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np


def listed(path):
    """Files and labels of a folder of class folders or of a file,label table."""
    if path.is_dir():
        files = sorted(path.glob("*/*.jpg"))
        return files, np.array([file.parent.name for file in files])
    with path.open() as table:
        rows = list(csv.DictReader(table))
    return [path.parent / row["file"] for row in rows], np.array([row["label"] for row in rows])


def root_sift(file):
    image = cv2.imread(str(file), cv2.IMREAD_GRAYSCALE)
    size = round(225 * image.shape[1] / image.shape[0]), 225
    image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    grid = np.stack(np.meshgrid(*(np.linspace(8, side - 9, 24) for side in size)), -1).reshape(
        -1, 2
    )
    keypoints = [cv2.KeyPoint(x, y, scale, 0) for scale in (2.7, 4) for x, y in grid.tolist()]
    histograms = cv2.SIFT_create().compute(image, keypoints)[1]
    roots = np.sqrt(histograms / (histograms.sum(1, keepdims=True) + 1e-6))
    return np.hstack([roots, np.tile(grid / size - 0.5, (2, 1)) / 2], dtype=np.float32)


def fisher(train, labels, test):
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture
    from sklearn.svm import LinearSVC

    cv2.setNumThreads(1)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        bags = list(pool.map(root_sift, train + test))
    random, each = np.random.default_rng(0), 60_000 // len(train)
    sample = np.concatenate([random.choice(bag, each, replace=False) for bag in bags[: len(train)]])
    pca = PCA(64, random_state=0).fit(sample[:, :128])

    def reduced(bag):
        return np.hstack([(bag[:, :128] - pca.mean_) @ pca.components_.T, bag[:, 128:]])

    gmm = GaussianMixture(64, covariance_type="diag", max_iter=25, reg_covar=1e-5, random_state=0)
    gmm.fit(reduced(sample))
    means, variances, roots = gmm.means_, gmm.covariances_, np.sqrt(gmm.weights_)[:, None]

    def encoded(bag):
        x = reduced(bag)
        q = gmm.predict_proba(x) / len(x)
        mass, sums, squares = q.sum(0)[:, None], q.T @ x, q.T @ (x * x)
        spread = (squares - 2 * means * sums + means**2 * mass) / variances - mass
        v = (
            np.hstack([(sums - means * mass) / np.sqrt(variances), spread / 2**0.5]) / roots
        ).ravel()
        v = np.copysign(np.sqrt(np.abs(v)), v)
        return v / np.linalg.norm(v)

    vectors = np.array([encoded(bag) for bag in bags])
    return (
        LinearSVC(C=3).fit(vectors[: len(train)], labels).decision_function(vectors[len(train) :])
    )


def dino(train, labels, test):
    import torch
    from sklearn.linear_model import LogisticRegression
    from transformers import AutoModel

    def pixels(file):
        image = cv2.resize(
            cv2.imread(str(file), cv2.IMREAD_COLOR_RGB), (224, 224), interpolation=cv2.INTER_AREA
        )
        return ((image / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]).astype(np.float32)

    network, files, rows = (
        AutoModel.from_pretrained("facebook/dinov2-small").eval(),
        train + test,
        [],
    )
    # Emulated bfloat16 is several times slower than float32.
    native = torch.cpu._is_avx512_bf16_supported()
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=native):
        for start in range(0, len(files), 16):
            batch = np.stack(
                [pixels(file).transpose(2, 0, 1) for file in files[start : start + 16]]
            )
            tokens = network(torch.from_numpy(batch)).last_hidden_state.float()
            rows.append(torch.hstack([tokens[:, 0], tokens[:, 1:].mean(1)]).numpy())
    vectors = np.concatenate(rows)
    model = LogisticRegression(max_iter=300).fit(vectors[: len(train)], labels)
    return model.decision_function(vectors[len(train) :])


def main(peer, train, test):
    from sklearn.metrics import roc_curve

    warnings.simplefilter("ignore")
    (train, labels), (test, truth) = listed(Path(train)), listed(Path(test))
    scores, classes = {"fisher": fisher, "dino": dino}[peer](train, labels, test), np.unique(labels)
    answers = classes[scores.argmax(1) if scores.ndim > 1 else 1 * (scores > 0)]
    figures = {"error_rate": float(np.mean(answers != truth))}
    if scores.ndim == 1:
        alarms, hits, _ = roc_curve(truth == classes[1], scores)
        figures["eer"] = float(np.interp(1, alarms + hits, alarms))
    print(json.dumps(figures))


if __name__ == "__main__":
    main(*sys.argv[1:])
