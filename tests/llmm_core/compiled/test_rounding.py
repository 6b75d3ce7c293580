import os
import subprocess
import sys


def test_fresh_kernels_and_cached_ones_train_and_score_alike_to_the_bit(tmp_path, shapes):
    script = """
import sys
from llmm_core import Cache, train
model = train(sys.argv[1], changes={"steps": 2, "folds": 1}, cache=Cache(gigabytes=0))
print([verdict.scores for verdict in model.predict_files(sys.argv[2])])
"""
    command = [sys.executable, "-c", script, shapes / "train", shapes / "test"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    fresh, cached = (subprocess.check_output(command, env=environment) for _ in range(2))
    assert b"rings" in fresh and fresh == cached
