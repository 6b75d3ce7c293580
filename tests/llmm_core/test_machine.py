"""The files are as Linux's cgroup-v1 and cgroup-v2 manuals describe them."""

import psutil
import pytest

from llmm_core import machine
from llmm_core.classifier.feasibility import memory_limit

GB = 10**9
ALL = 64, 256 * GB
CASES = {
    "no control groups": (None, {}, ALL),
    "v2, no limit": ("0::/", {"cpu.max": "max 100000", "memory.max": "max"}, ALL),
    "v2, a container": ("0::/", {"cpu.max": "250000 100000", "memory.max": 2 * GB}, (3, 2 * GB)),
    "v2, a job whose parent is stricter": (
        "0::/job/step",
        {
            "job/cpu.max": "50000 100000",
            "job/memory.max": 3 * GB,
            "job/step/cpu.max": "400000 100000",
            "job/step/memory.max": "max",
            "other/memory.max": GB,
        },
        (1, 3 * GB),
    ),
    "v1, no limit": (
        "4:memory:/\n2:cpu,cpuacct:/",
        {
            "cpu/cpu.cfs_quota_us": -1,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 9223372036854771712,
        },
        ALL,
    ),
    "v1, a container that sees its group as the top": (
        "9:name=systemd:/docker/a\n4:memory:/docker/a\n2:cpu,cpuacct:/docker/a\n0::/",
        {
            "cpu/cpu.cfs_quota_us": 400000,
            "cpu/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": 5 * GB,
        },
        (4, 5 * GB),
    ),
}


@pytest.mark.parametrize(("memberships", "files", "expected"), CASES.values(), ids=CASES)
def test_cores_and_memory_stay_within_the_control_groups(
    monkeypatch, tmp_path, memberships, files, expected
):
    for name, contents in (files | ({"own": memberships} if memberships else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{contents}\n")
    memory = psutil.virtual_memory()._replace(total=ALL[1])
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(ALL[0]), raising=False)
    monkeypatch.setattr("os.cpu_count", lambda: ALL[0])
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    assert (machine.usable_cores(), memory_limit()) == expected
