"""What all benchmarks share: the data, the clock and the table."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def data_folder() -> Path:
    if not os.environ.get("CLASSIFIRE_DATA"):
        sys.exit("Set CLASSIFIRE_DATA to the folder of public image sets: see docs/performance.md")
    return Path(os.environ["CLASSIFIRE_DATA"]).resolve()


def timed(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_seconds(call: Callable[[], object], repeats: int = 7) -> float:
    """The least wall time of `repeats` calls, after one to warm up."""
    call()
    return min(timed(call) for _ in range(repeats))


def run_timed(
    arguments: Sequence[object], environment: Mapping[str, str] | None = None
) -> tuple[float, str]:
    """The wall time and the output of a whole Python process."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, **(environment or {})},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def from_window(*arguments: object) -> Any:
    """The JSON that a script prints, in a process that is set up as the window's own is."""
    libraries = {"OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    return json.loads(run_timed(arguments, libraries)[1])


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Ready for the manual."""
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(markdown_table(header, rows), flush=True)
