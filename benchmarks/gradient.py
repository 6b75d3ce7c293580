"""One full-batch gradient, beside plain NumPy, PyTorch and the bare matrix product.

The parameters are small, so no posterior is saturated and no image can be skipped. Each row
checks that all three give the same gradient. Needs PyTorch.
"""

from dataclasses import replace

import numba
import numpy as np
import torch
from timing import best_seconds, print_table

from llmm_core.features.bags import Bags
from llmm_core.models.corpus import Corpus
from llmm_core.models.mixture import Mixture
from llmm_core.models.model import Model
from llmm_core.threads import map_threads
from llmm_core.training.objective import Objective
from llmm_core.training.settings import TrainingSettings

PATCHES, DIMENSIONS = 200, 40
SHAPES = [(800, 2, 4), (2595, 2, 32), (800, 2, 256), (1500, 15, 16)]
VARIANTS = [
    (order, criterion)
    for order in ("first", "diagonal", "full")
    for criterion in ("max", "max-numerator", "sum")
]


def peer_scores(library, x, linear, quadratic):
    """(patches, densities) g, with Λ as a user would hold it: a vector or a matrix a density."""
    scores = x @ linear.T
    if quadratic is None:
        return scores
    appearance = x[:, :-1]
    if quadratic.ndim == 2:
        return scores + (appearance * appearance) @ quadratic.T
    halves = (appearance @ quadratic.reshape(-1, DIMENSIONS).T).reshape(len(x), -1, DIMENSIONS)
    return scores + library.einsum("lkd,ld->lk", halves, appearance)


def with_numpy(x, y, linear, quadratic, classes, criterion):
    s = peer_scores(np, x, linear, quadratic).reshape(len(y), PATCHES, classes, -1)
    best = s.argmax(-1)[..., None]
    top = np.take_along_axis(s, best, -1)
    total = top.sum((1, 3))
    if criterion != "max":
        s = np.exp(s - top)
        sums = s.sum(-1, keepdims=True)
        total += np.log(sums).sum((1, 3))
    p = np.exp(total - total.max(1, keepdims=True))
    p = (p / p.sum(1, keepdims=True))[:, None, :, None]
    true = np.eye(classes, dtype=np.float32)[y][:, None, :, None]
    if criterion == "max":
        s[:] = 0
        np.put_along_axis(s, best, true - p, -1)
    elif criterion == "sum":
        s *= (true - p) / sums
    else:
        s *= -p / sums
        np.put_along_axis(s, best, np.take_along_axis(s, best, -1) + true, -1)
    s, appearance = s.reshape(len(x), -1), x[:, :-1]
    if quadratic is not None and quadratic.ndim == 2:
        return s.T @ x, s.T @ (appearance * appearance)
    if quadratic is not None:
        return s.T @ x, [(appearance * column[:, None]).T @ appearance for column in s.T]
    return (s.T @ x,)


def with_torch(x, y, linear, quadratic, classes, criterion):
    linear = torch.from_numpy(linear).requires_grad_()
    quadratic = None if quadratic is None else torch.from_numpy(quadratic).requires_grad_()
    s = peer_scores(torch, torch.from_numpy(x), linear, quadratic).view(
        len(y), PATCHES, classes, -1
    )
    below = (s.max(-1).values if criterion == "max" else s.logsumexp(-1)).sum(1)
    above = s.max(-1).values.sum(1) if criterion == "max-numerator" else below
    (above[np.arange(len(y)), y] - below.logsumexp(1)).sum().backward()
    return (linear.grad.numpy(),)


@numba.njit(nogil=True)
def product_only(x, weights):
    scores = np.empty((len(weights), PATCHES), np.float32)
    for start in range(0, len(x), PATCHES):
        np.dot(weights, x[start : start + PATCHES].T, scores)


def measure(images, classes, densities, order="first", criterion="max"):
    """Seconds for ClassiFIRE, NumPy, PyTorch and the product."""
    random = np.random.default_rng(0)
    x = random.standard_normal((images * PATCHES, DIMENSIONS + 1), np.float32)
    x[:, -1] = 1
    y = random.integers(classes, size=images)
    linear = random.standard_normal((classes * densities, DIMENSIONS + 1), np.float32) / 100
    shape = {"diagonal": (DIMENSIONS,), "full": (DIMENSIONS, DIMENSIONS)}.get(order)
    quadratic = shape and np.zeros((len(linear), *shape), np.float32)
    bags = Bags.of(np.split(x[:, :-1], images), DIMENSIONS)
    mixture = Mixture.zeros(0, classes, densities, bags)
    mixture = mixture.with_parameters(np.concatenate([linear[:, :-1], linear[:, -1]], None))
    mixture = replace(mixture.raised(order, bags), soft=criterion == "sum")
    model = Model(np.zeros(classes), (mixture,))
    corpus = Corpus((bags,), y[:, None], classes)
    objective, theta = (
        Objective(model, corpus, TrainingSettings(criterion=criterion)),
        model.parameters(),
    )

    def ours():
        return objective.gradient(objective.at(theta))

    found = (
        model.with_parameters(ours()).parts[0].weights[..., :DIMENSIONS].reshape(len(linear), -1)
    )
    seconds = [best_seconds(ours, 15)]
    product = best_seconds(lambda: map_threads(lambda h: product_only(h, linear), halves(x)), 15)
    for peer in (with_numpy, with_torch):
        expected = peer(x, y, linear, quadratic, classes, criterion)[0][:, :-1]
        assert np.abs(found - expected).max() < 1e-2 * np.abs(expected).max()
        seconds.append(
            best_seconds(lambda p=peer: p(x, y, linear, quadratic, classes, criterion), 4)
        )
    return *seconds, product


def halves(x):
    return np.split(x, [len(x) // PATCHES // 2 * PATCHES])


def cells(ours, plain, autograd):
    times = (f"{1000 * seconds:.1f}" for seconds in (ours, plain, autograd))
    return *times, f"{min(plain, autograd) / ours:.1f}×"


def main():
    header = ["ClassiFIRE, ms", "NumPy", "PyTorch", "Faster by"]
    rows = []
    for shape in SHAPES:
        *seconds, product = measure(*shape)
        rows.append([" × ".join(map(str, shape)), *cells(*seconds), f"{seconds[0] / product:.2f}×"])
    print_table(["Images × classes × densities", *header, "Of the bare product"], rows)
    rows = [[*variant, *cells(*measure(800, 2, 8, *variant)[:3])] for variant in VARIANTS]
    print_table(["Order", "Criterion", *header], rows)


if __name__ == "__main__":
    main()
