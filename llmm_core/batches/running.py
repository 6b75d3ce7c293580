"""Predicting any number of files in constant memory, into a table and into folders."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TextIO

from llmm_core.atomic import replacing
from llmm_core.batches.piles import Piles
from llmm_core.batches.resuming import Earlier, FileRows, entries, file_key, read_earlier
from llmm_core.batches.writing import as_bytes, as_csv, open_table
from llmm_core.data.images.finding import batch_images
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work
from llmm_core.task.prediction import Prediction, Row
from llmm_core.task.predictor import Predictor, next_prediction
from llmm_core.wording import counted

_LISTING_IN_MEMORY = 1 << 15


@dataclass(frozen=True)
class Predicted(Progress):
    """One more file has its rows and its copies."""

    prediction: Prediction
    rows: Sequence[Row]


def run_batch(
    predictor: Predictor,
    paths: Sequence[Path],
    table: Path | TextIO | None = None,
    *,
    sort_into: Path | None = None,
    resume: bool = False,
) -> Work[Counter[str]]:
    """Predict the image files at and below `paths`, yielding `Predicted` for each.

    A `table` that is a path is replaced or, with `resume`, continued. Returns how many files were
    "ok", "unsure", "unfamiliar", "unreadable" and, being done already, "earlier". If a folder went
    away meanwhile, the rest is finished before `InputError` is raised.
    """
    piles = Piles(sort_into, predictor.classes, paths) if sort_into else None
    saved = table if isinstance(table, Path) else None
    earlier = read_earlier(saved, predictor) if resume and saved else Earlier()
    if sort_into and len(earlier.keys) > len(earlier.unfinished) and not sort_into.is_dir():
        raise InputError(
            f"{sort_into}: has no copies of the images that are in {table} already; "
            "to sort them all, do not resume"
        )
    # The files are listed once, so that one which goes away is missed, and not passed over.
    with SpooledTemporaryFile(_LISTING_IN_MEMORY, "w+") as waiting:
        batch = _Batch(predictor, piles, earlier, waiting)
        yield from batch.take(batch_images(paths, saved, lambda f: bool(piles and piles.hold(f))))
        if piles:
            piles.begin()
        if saved and earlier.unfinished:
            yield from batch.retry(saved)
        yield from batch.append(table)
    if batch.away:
        remedy = "; when it is back, resume the table" if saved else ""
        raise InputError(
            f"{min(batch.away)}: went away during the run, so "
            f"{counted(batch.away.total(), 'image')} could not be read{remedy}"
        )
    return batch.counts


class _Batch:
    def __init__(
        self, predictor: Predictor, piles: Piles | None, earlier: Earlier, waiting: IO[str]
    ) -> None:
        self._predictor, self._table = predictor, predictor.table
        self._piles, self._earlier = piles, earlier
        #: The files that have no rows yet, one a line.
        self._waiting = waiting
        #: The keys of the files whose rows are to be made again.
        self._retried: set[int] = set()
        self._total = 0
        self.counts: Counter[str] = Counter()
        #: How many files were missed in each folder that went away.
        self.away: Counter[Path] = Counter()

    def take(self, files: Iterable[Path]) -> Work[None]:
        """Divide `files` into those that are done, those to try again, and new ones."""
        for file in files:
            if file not in self._earlier:
                print(json.dumps(str(file)), file=self._waiting)
            elif (key := file_key(file)) in self._earlier.unfinished:
                self._retried.add(key)
            else:
                self.counts["earlier"] += 1
            self._total += 1
            if self._total % 1000 == 0:
                yield Progress("Finding images", self._total, 0)

    def retry(self, table: Path) -> Work[None]:
        """Mend the rows of unfinished files in a copy, which then takes the table's place."""
        with replacing(table) as draft, table.open("rb") as old, table.open("rb") as ahead:
            files = (entry.file for entry in entries(ahead) if self._is_retried(entry))
            predictions = self._predictor.predicting_files(files)
            for entry in entries(old):
                rows = entry.rows
                if self._is_retried(entry):
                    prediction = yield from next_prediction(predictions)
                    yield (new := self._noted(prediction))
                    if new.prediction.readable:
                        rows = [*new.rows] * (1 if self._table.several_rows else len(rows))
                elif file_key(entry.file) in self._earlier.unfinished and _has_files(entry.file):
                    # A folder that could not be opened gives way to the rows of its files.
                    continue
                draft.write(as_bytes(rows))
            length = draft.tell()
        self._earlier = replace(self._earlier, length=length)

    def append(self, table: Path | TextIO | None) -> Work[None]:
        """Each file's rows leave the program at once, so that a kill can tear only the last."""
        self._waiting.seek(0)
        files = (Path(json.loads(line)) for line in self._waiting)
        with ExitStack() as stack:
            stream: TextIO | None = None

            def write(rows: Sequence[Row]) -> None:
                nonlocal stream
                if table is not None:
                    opening = table, self._table.header, self._earlier.length
                    stream = stream or stack.enter_context(open_table(*opening))
                    stream.write(as_csv(rows))
                    stream.flush()

            if self._earlier.length:
                write([])
            for prediction in self._predictor.predicting_files(files):
                if isinstance(prediction, Progress):
                    yield prediction
                    continue
                progress = self._noted(prediction)
                # An old table stays until there is something to put in its place.
                if progress.rows or prediction.readable:
                    write(progress.rows)
                yield progress

    def _is_retried(self, entry: FileRows) -> bool:
        return file_key(entry.file) in self._retried

    def _noted(self, prediction: Prediction) -> Predicted:
        """Count it and make its copies. These come first, so that a row is proof of both."""
        if self._piles:
            self._piles.add(prediction)
        file = prediction.file
        if isinstance(file, Path) and not prediction.readable and not _has_files(file.parent):
            self.away[file.parent] += 1
        self.counts[prediction.status.partition(":")[0]] += 1
        done = self.counts.total()
        return Predicted(
            "Looking at the images", done, self._total, prediction, self._table.rows(prediction)
        )


def _has_files(folder: Path) -> bool:
    """A drive that is unplugged may leave an empty folder behind."""
    try:
        with os.scandir(folder) as names:
            return any(names)
    except OSError:
        return False
