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
from llmm_core.batches.resuming import Earlier, FileRows, entries, file_key, read_earlier
from llmm_core.batches.sorted_folders import SortedFolders
from llmm_core.batches.timed_table import TimedTable
from llmm_core.batches.writing import as_bytes, open_table
from llmm_core.data.frames import USUAL_INTERVAL, check_interval, with_frames
from llmm_core.data.images.finding import batch_images, is_video
from llmm_core.data.names import csv_text
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work
from llmm_core.task.prediction import Prediction, PredictionTable, Row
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
    every: float | None = None,
) -> Work[Counter[str]]:
    """Predict the image files at and below `paths`, yielding `Predicted` for each.

    A `table` that is a path is replaced or, with `resume`, continued. Returns how many files were
    "ok", "unsure", "unfamiliar", "unreadable" and, being done already, "earlier". If a folder went
    away meanwhile, the rest is finished before `InputError` is raised.

    Of a video, a frame is predicted `every` so many seconds. Without that, videos in folders are
    passed over, and a video that is named gives a frame a second.
    """
    in_folders = every is not None
    every = USUAL_INTERVAL if every is None and any(map(is_video, paths)) else every
    form = batch_table(predictor, every)
    copies = SortedFolders(sort_into, predictor.classes, paths) if sort_into else None
    saved = table if isinstance(table, Path) else None
    earlier = read_earlier(saved, predictor, form) if resume and saved else Earlier()
    if sort_into and len(earlier.keys) > len(earlier.unfinished) and not sort_into.is_dir():
        raise InputError(
            f"{sort_into}: has no copies of the images that {table} lists already. "
            "To sort all images, run without --resume."
        )
    files = batch_images(paths, saved, lambda f: bool(copies and copies.hold(f)), in_folders)
    batch = Batch(predictor, copies, earlier, every)
    yield from batch.run(files, table)
    if batch.away:
        remedy = "; when it is back, resume the table" if saved else ""
        raise InputError(
            f"{min(batch.away)}: went away during the run, so "
            f"{counted(batch.away.total(), 'image')} could not be read{remedy}"
        )
    return batch.counts


def batch_table(predictor: Predictor, every: float | None) -> PredictionTable:
    if every is None:
        return predictor.table
    check_interval(every)
    return TimedTable.of(predictor.table)


class Batch:
    def __init__(
        self,
        predictor: Predictor,
        copies: SortedFolders | None,
        earlier: Earlier,
        every: float | None,
    ) -> None:
        self._predictor, self._table = predictor, batch_table(predictor, every)
        self._copies, self._earlier, self._every = copies, earlier, every
        self._dropped = set(earlier.stale)
        self._has_videos = False
        #: The keys of the files whose rows are to be made again.
        self._retried: set[int] = set()
        self._total = 0
        self.counts: Counter[str] = Counter()
        #: How many files were missed in each folder that went away.
        self.away: Counter[Path] = Counter()

    def run(self, files: Iterable[Path], table: Path | TextIO | None) -> Work[None]:
        # The files are listed once, so that one which goes away is missed, and not passed over.
        with SpooledTemporaryFile(_LISTING_IN_MEMORY, "w+") as waiting:
            yield from self._take(files, waiting)
            if self._copies:
                self._copies.begin()
            mending = self._earlier.unfinished or self._dropped
            if isinstance(table, Path) and self._earlier.length and mending:
                yield from self._retry(table)
            waiting.seek(0)
            yield from self._append((Path(json.loads(line)) for line in waiting), table)

    def _take(self, files: Iterable[Path], waiting: IO[str]) -> Work[None]:
        """Divide `files` into those that are done, those to try again, and new ones."""
        for file in files:
            if self._every is not None and is_video(file):
                self._has_videos = True
                # An unfinished video is begun again.
                self._dropped |= {file_key(file)} & self._earlier.unfinished
            if file not in self._earlier or file_key(file) in self._dropped:
                print(json.dumps(str(file)), file=waiting)
            elif (key := file_key(file)) in self._earlier.unfinished:
                self._retried.add(key)
            else:
                self.counts["earlier"] += 1
            self._total += 1
            if self._total % 1000 == 0:
                yield Progress("Finding images", self._total, 0)

    def _retry(self, table: Path) -> Work[None]:
        """Mend the rows of unfinished files in a copy, which then takes the table's place."""
        with replacing(table) as draft, table.open("rb") as old, table.open("rb") as ahead:
            files = (entry.file for entry in entries(ahead) if self._is_retried(entry))
            predictions = self._predictor.predicting_files(files)
            for entry in entries(old):
                rows = entry.rows
                if file_key(entry.file) in self._dropped:
                    continue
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

    def _append(self, files: Iterable[Path], table: Path | TextIO | None) -> Work[None]:
        """Each file's rows leave the program at once, so that a kill can tear only the last."""
        pictures = files if self._every is None else with_frames(files, self._every)
        with ExitStack() as stack:
            stream: TextIO | None = None

            def write(rows: Sequence[Row]) -> None:
                nonlocal stream
                if table is not None:
                    opening = table, self._table.header, self._earlier.length
                    stream = stream or stack.enter_context(open_table(*opening))
                    stream.write(csv_text(rows))
                    stream.flush()

            if self._earlier.length:
                write([])
            for prediction in self._predictor.predicting_files(pictures):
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
        if self._copies:
            self._copies.add(prediction)
        file = prediction.file
        if isinstance(file, Path) and not prediction.readable and not _has_files(file.parent):
            self.away[file.parent] += 1
        self.counts[prediction.status.partition(":")[0]] += 1
        # How many frames the videos will give is not known.
        done, total = self.counts.total(), 0 if self._has_videos else self._total
        return Predicted(
            "Looking at the images", done, total, prediction, self._table.rows(prediction)
        )


def _has_files(folder: Path) -> bool:
    """A drive that is unplugged may leave an empty folder behind."""
    try:
        with os.scandir(folder) as names:
            return any(names)
    except OSError:
        return False
