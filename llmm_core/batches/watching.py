"""A batch that never ends: it follows folders, and predicts each file that arrives."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from llmm_core.batches.arrivals import PATIENCE, Arrivals, last_change
from llmm_core.batches.resuming import Earlier, file_key, read_earlier
from llmm_core.batches.running import Batch, batch_table
from llmm_core.batches.sorted_folders import SortedFolders
from llmm_core.batches.writing import open_table
from llmm_core.progress import Progress, Work
from llmm_core.task.predictor import Predictor

_LEAST_REST, _NAP = 0.4, 0.1
#: Between two looks it rests this many times as long as a look takes.
_REST_FACTOR = 4
#: A file that changed less than this many seconds before the table did may have an outdated row.
_DOUBT = 2 * PATIENCE


def watch_batch(
    predictor: Predictor,
    folders: Sequence[Path],
    table: Path | TextIO | None = None,
    *,
    sort_into: Path | None = None,
    every: float | None = None,
) -> Work[None]:
    """`run_batch` on what the `folders` hold and on all that comes, until it is closed.

    A `table` that is a path is continued. A file that is replaced has its rows replaced there.
    """
    copies = SortedFolders(sort_into, predictor.classes, folders) if sort_into else None
    arrivals = Arrivals(folders, lambda file: bool(copies and copies.hold(file)), every is not None)
    form, saved = batch_table(predictor, every), table if isinstance(table, Path) else None
    earlier, written = Earlier(), 0.0
    if saved and saved.exists():
        written = saved.stat().st_mtime - _DOUBT
        earlier = read_earlier(saved, predictor, form, lambda file: _is_older(file, written))
    if table is not None:
        with open_table(table, form.header, earlier.length):
            pass
    # The keys of the files that have come since it began. One that comes again has changed.
    come: set[int] = set()
    for files in _rounds(arrivals):
        if not files:
            yield Progress("Waiting for images", len(come), 0)
            continue
        keys = set(map(file_key, files))
        doubtful = {file_key(f) for f in files if f in earlier and not _is_older(f, written)}
        unfinished = (doubtful | (keys & earlier.unfinished)) - come
        known = Earlier(_length(table), earlier.keys, frozenset(unfinished), frozenset(keys & come))
        yield from Batch(predictor, copies, known, every).run(files, table)
        come |= keys


def _length(table: Path | TextIO | None) -> int:
    """Of a stream, any length but 0, since it has its header. A table that was taken away has 0."""
    if not isinstance(table, Path):
        return 1
    return table.stat().st_size if table.exists() else 0


def _rounds(arrivals: Arrivals) -> Iterator[list[Path]]:
    """With an empty one every moment while it rests, so that it can be cancelled."""
    while True:
        begun = time.monotonic()
        files = arrivals.look()
        due = time.monotonic() + max(_LEAST_REST, _REST_FACTOR * (time.monotonic() - begun))
        yield files
        while time.monotonic() < due:
            time.sleep(_NAP)
            yield []


def _is_older(file: Path, moment: float) -> bool:
    """A file that has gone is not."""
    with suppress(OSError):
        return last_change(file) < moment
    return False
