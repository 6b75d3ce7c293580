import os
import subprocess
import sys

import pytest

KERNELS = """
from llmm_core.compiled import kernel

@kernel
def twice(x):
    return 2 * x
"""
SCRIPT = """
import numpy as np
from toy_kernels import twice
for value in {values}:
    result = twice(value)
    assert result == value + value and isinstance(result, float) == isinstance(value, float)
print(sum(twice.stats.cache_hits.values()))
"""


@pytest.fixture
def start(tmp_path):
    (tmp_path / "toy_kernels.py").write_text(KERNELS)

    def start(before="", values="[21]", folder=tmp_path / "cache"):
        command = [sys.executable, "-B", "-c", before + SCRIPT.format(values=values)]
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)

    return start


def hits(process):
    output, _ = process.communicate()
    assert process.returncode == 0
    return int(output)


def test_an_empty_or_damaged_entry_is_compiled_again_and_mended(start, tmp_path):
    assert hits(start(values="[21, 0.5]")) == 0
    empty, damaged = tmp_path.glob("cache/*/*/*")
    empty.write_bytes(b"")
    contents = bytearray(damaged.read_bytes())
    contents[len(contents) // 2] ^= 1
    damaged.write_bytes(contents)
    assert [hits(start(values="[21, 0.5]")) for _ in range(2)] == [0, 2]


def test_an_edited_kernel_is_compiled_again(start, tmp_path):
    hits(start())
    (tmp_path / "toy_kernels.py").write_text(KERNELS.replace("2 * x", "x + x"))
    assert hits(start()) == 0


def test_processes_that_compile_at_once_lose_and_confuse_nothing(start):
    for process in [start(values="[21, 0.5]"), start(values="[0.5, 21, 1j]")]:
        hits(process)
    assert hits(start(values="[1j, 0.5, 21]")) == 3


def test_with_nowhere_to_write_kernels_compile_in_memory(start, tmp_path):
    assert hits(start(folder=tmp_path / "toy_kernels.py" / "cache")) == 0


@pytest.mark.parametrize(
    "change",
    [
        "del numba.core.compiler.CompileResult._rebuild",
        "del numba.core.compiler.CompileResult._reduce",
        "numba.core.compiler.CompileResult._reduce = lambda self: (1, 2, 3)",
        "numba.core.dispatcher.NullCache.__setattr__ = lambda self, name, _: self.missing",
    ],
)
def test_kernels_work_when_numbas_private_parts_change(start, change):
    before = f"import numba.core.compiler, numba.core.dispatcher; {change}"
    assert [hits(start(before)) for _ in range(2)] == [0, 0]
