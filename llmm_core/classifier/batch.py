"""Classifying any number of files in constant memory, into a table and into folders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TextIO

from llmm_core.classifier.batch_table import Finished, RowWriter, finished_rows, open_table
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.piles import Piles
from llmm_core.classifier.verdict import Verdict
from llmm_core.data.files import batch_images
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work


@dataclass(frozen=True)
class Classified(Progress):
    """One more file has its row and its copies."""

    verdict: Verdict


def classify_batch(
    classifier: Classifier,
    paths: Sequence[Path],
    table: Path | TextIO | None = None,
    *,
    sort_into: Path | None = None,
    resume: bool = False,
) -> Work[Counter[str]]:
    """Classify the image files at and below `paths`, yielding `Classified` for each.

    A `table` that is a path is replaced or, with `resume`, continued. Returns how many files were
    "ok", "unsure", "unfamiliar", "unreadable" and, being in the table already, "earlier".
    """
    piles = Piles(sort_into, classifier.classes, paths) if sort_into else None
    saved = table if isinstance(table, Path) else None
    files = partial(batch_images, paths, saved, lambda file: bool(piles and piles.hold(file)))
    for total, _ in enumerate(files(), 1):
        if total % 1000 == 0:
            yield Progress("Finding images", total, 0)
    earlier = finished_rows(saved, classifier) if resume and saved else Finished()
    if sort_into and len(earlier.keys) and not sort_into.is_dir():
        raise InputError(
            f"{sort_into}: has no copies of the images that are in {table} already; "
            "to sort them all, do not resume"
        )
    counts: Counter[str] = Counter()

    def waiting() -> Iterator[Path]:
        for file in files():
            if file in earlier:
                counts["earlier"] += 1
            else:
                yield file

    if piles:
        piles.begin()
    with ExitStack() as stack:
        if isinstance(table, Path):
            stream: TextIO | None = stack.enter_context(open_table(table, earlier.length))
        else:
            stream = table
        writer = stream and RowWriter(stream, classifier.classes, with_header=not earlier.length)
        for verdict in classifier.predict_files(waiting()):
            # The copy comes first, so that a row is proof of both.
            if piles:
                piles.add(verdict)
            if writer:
                writer.write(verdict)
            counts[verdict.status.partition(":")[0]] += 1
            yield Classified("Classifying", counts.total(), total, verdict)
    return counts
