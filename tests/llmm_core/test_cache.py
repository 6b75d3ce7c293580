import os
import subprocess
import sys

import numpy as np
import pytest

from llmm_core.cache import Cache, stage_key


def entry(number):
    return {"values": np.full(1000, number, np.int64)}


def test_the_longest_unused_entries_go_and_other_files_stay(tmp_path):
    for number in range(10):
        Cache(tmp_path).remember(stage_key(number), lambda n=number: entry(n))
    for path in tmp_path.glob("*/*"):
        os.utime(path, (0, 0))
    (foreign := path.with_name("holiday.jpg")).write_bytes(bytes(10**6))
    cache = Cache(tmp_path, gigabytes=20_000 / 1e9)
    assert cache.remember(stage_key(3), dict)["values"][0] == 3
    cache.remember(stage_key(10), lambda: entry(10))
    cache.trim()
    assert [n for n in range(11) if Cache(tmp_path, 0).remember(stage_key(n), dict)] == [3, 10]
    assert foreign.exists()


def test_a_job_larger_than_the_cache_stops_filling_it(tmp_path):
    cache = Cache(tmp_path, gigabytes=20_000 / 1e9)
    for number in range(50):
        assert cache.remember(stage_key(number), lambda n=number: entry(n))["values"][0] == number
    assert len(list(tmp_path.glob("*/*"))) == 3


def test_two_processes_can_fill_and_trim_one_cache(tmp_path):
    script = """
import sys, numpy as np
from llmm_core.cache import Cache, stage_key
cache = Cache(sys.argv[1], 1e-4)
for n in range(300):
    found = cache.remember(stage_key(n % 20), lambda: {"values": np.full(1000, n % 20)})
    assert (found["values"] == n % 20).all()
    cache.trim()
"""
    processes = [subprocess.Popen([sys.executable, "-c", script, tmp_path]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]


def test_arrays_of_any_type_come_back_aligned_and_a_cut_entry_is_made_again(tmp_path):
    arrays = {
        "bytes": np.arange(3, dtype="u1"),
        "none": np.zeros((0, 4), "f4"),
        "turned": np.arange(6.0).reshape(2, 3).T,
        "flags": np.array([True]),
    }
    Cache(tmp_path).remember(key := stage_key(0), lambda: arrays)
    found = Cache(tmp_path).remember(key, dict)
    np.testing.assert_equal(found, arrays)
    assert all(found[n].dtype == a.dtype and found[n].flags.aligned for n, a in arrays.items())
    (path,) = tmp_path.glob("*/*")
    whole = path.read_bytes()
    for length in range(0, len(whole), 7):
        path.write_bytes(whole[:length])
        assert Cache(tmp_path).remember(key, dict) == {}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such permission bits")
def test_a_new_cache_is_closed_to_other_users(tmp_path):
    Cache(folder := tmp_path / "new" / "features").remember(stage_key(0), lambda: entry(0))
    assert not folder.stat().st_mode & 0o077
