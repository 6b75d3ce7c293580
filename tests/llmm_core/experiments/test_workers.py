import os
import subprocess
import sys
import time

import numpy as np
import pytest

from llmm_core import open_data
from llmm_core.experiments.bench import Tried
from llmm_core.experiments.crossval import cross_validate
from llmm_core.experiments.sweep import sweep
from llmm_core.experiments.sweep_table import as_csv
from llmm_core.experiments.workers import Workers
from llmm_core.progress import finish

VARY = {"densities": [1, 2], "steps": [1, 2, 3], "seed": [0, 1]}


def test_processes_give_the_local_folds(shapes, quick):
    data = open_data(shapes)
    here, away = (finish(cross_validate(data, quick, 3, workers=Workers(n))) for n in (1, 2))
    np.testing.assert_array_equal(here.pooled.scores, away.pooled.scores)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes, which listen on loopback alone."""
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(
            n_workers=0, scheduler_kwargs={"dashboard": False}, **local
        ) as own,
        distributed.Client(own, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", own.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard"]
        command += ["--no-nanny", "--nthreads=1", f"--local-directory={tmp_path}"]
        workers = [
            subprocess.Popen([*command, f"--name=w{n}"], cwd=tmp_path, env=os.environ)
            for n in range(2)
        ]
        try:
            client.wait_for_workers(2, timeout=120)
            yield own, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_table(shapes, quick, cluster, monkeypatch):
    from concurrent.futures import ThreadPoolExecutor

    (own, processes), seen = cluster, []
    monkeypatch.chdir(shapes)
    data, away = open_data("."), Workers(scheduler=own.scheduler_address)
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(finish, sweep(data, quick, VARY, workers=away), seen.append)
        victim = next(w for w in own.scheduler.workers.values() if w.name == "w0")
        while not victim.processing and not result.done():
            time.sleep(0.01)
        assert sum(isinstance(progress, Tried) for progress in seen) < 12
        processes[0].kill()
        rows = result.result(timeout=300).rows
    assert len(own.scheduler.workers) == 1
    assert as_csv(rows) == as_csv(finish(sweep(data, quick, VARY)).rows)
    folds = [finish(cross_validate(data, quick, 2, workers=w)) for w in (Workers(), away)]
    np.testing.assert_array_equal(folds[0].pooled.scores, folds[1].pooled.scores)
