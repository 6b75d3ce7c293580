"""Searching any number of files, into the table `file,label,score,x,y,width,height`."""

import codecs
import csv
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

from llmm_core.atomic import replacing
from llmm_core.classifier.classifier import Classifier
from llmm_core.data.dataset import Rejected
from llmm_core.data.files import batch_images
from llmm_core.data.names import spreadsheet_text
from llmm_core.detection.findings import Detection, detect_files
from llmm_core.errors import InputError
from llmm_core.progress import Progress, Work

HEADER = ("file", "label", "score", "x", "y", "width", "height")


@dataclass
class Tally:
    #: Those that were searched.
    images: int = 0
    #: By class.
    boxes: Counter[str] = field(default_factory=Counter)
    unreadable: list[Rejected] = field(default_factory=list)


def detect_batch(
    classifier: Classifier, paths: Sequence[Path], table: Path | TextIO, threshold: float | None
) -> Work[Tally]:
    """Write the boxes that reach `threshold`, or with none all, of the images at and below `paths`.

    A `table` that is a path is replaced only when all are done.
    """
    files, tally = list(batch_images(paths, table if isinstance(table, Path) else None)), Tally()
    with ExitStack() as stack:
        if isinstance(table, Path):
            draft = stack.enter_context(replacing(table))
            writer = csv.writer(codecs.getwriter("utf-8")(draft, "backslashreplace"))
        else:
            writer = csv.writer(table)
        results = zip(files, detect_files(classifier, files, threshold), strict=True)
        for done, (file, found) in enumerate(results, 1):
            if isinstance(found, Rejected):
                tally.unreadable.append(found)
            else:
                if not tally.images:
                    writer.writerow(HEADER)
                writer.writerows(table_row(file, box) for box in found)
                tally.images += 1
                tally.boxes.update(box.label for box in found)
            yield Progress("Searching", done, len(files))
        if not tally.images:
            more = f"; none of the {len(files):,} images can be read" if len(files) > 1 else ""
            raise InputError(f"{tally.unreadable[0]}{more}")
    return tally


def table_row(file: Path, box: Detection) -> list[object]:
    place = (round(value) for value in (box.x, box.y, box.width, box.height))
    return [spreadsheet_text(str(file)), spreadsheet_text(box.label), f"{box.score:.4f}", *place]
