"""What it would cost a small training to take its measures or its solvers from a library.

    python benchmarks/libraries.py

An import is timed in a new process, after those that every training makes anyway.
"""

import numpy as np
from sklearn import metrics
from timing import best_seconds, print_table, run_timed

from llmm_core.measures import roc

ALREADY = "import time, numpy, numba, cv2, llmm_core.classifier.training"


def import_seconds(module):
    code = f"{ALREADY}; t = time.perf_counter(); import {module}; print(time.perf_counter() - t)"
    return min(float(run_timed(["-c", code])[1]) for _ in range(3))


def main():
    modules = ("sklearn.metrics", "scipy.optimize", "scipy.sparse.linalg")
    print_table(["Import", "Seconds"], ([name, f"{import_seconds(name):.2f}"] for name in modules))
    random = np.random.default_rng(0)
    positive = random.random(1000) < 0.2
    scores = random.normal(positive)
    rows = []
    for name, own, theirs in (
        ("AUC", roc.auc, metrics.roc_auc_score),
        ("Average precision", roc.average_precision, metrics.average_precision_score),
    ):
        ours = best_seconds(lambda own=own: own(scores, positive))
        peer = best_seconds(lambda theirs=theirs: theirs(positive, scores))
        rows.append([name, f"{1000 * ours:.2f}", f"{1000 * peer:.2f}", f"{peer / ours:.0f}×"])
    print_table(["1,000 scores", "ms", "scikit-learn", "Faster by"], rows)


if __name__ == "__main__":
    main()
