"""The project's boxes, as a data set for other programs."""

from itertools import count
from pathlib import Path

from classifire.workspace.project.annotation import with_fitting_boxes
from classifire.workspace.project.catalogue import Catalogue
from classifire.workspace.project.own_files import with_file
from classifire.workspace.project.sample_edits import each_sample
from llmm_core.data.names import folder_names
from llmm_core.data.writers.boxes import BoxLayout, export_boxes
from llmm_core.progress import Work
from llmm_core.wording import counted


def exporting_boxes(catalogue: Catalogue, name: str, parent: Path, layout: BoxLayout) -> Work[str]:
    """Into a new folder inside `parent`. Returns what the user is told."""
    [base] = folder_names([f"{name} {layout.title}".strip()]).values()
    names = (f"{base} ({copy})" if copy > 1 else base for copy in count(1))
    folder = next(parent / own for own in names if not (parent / own).exists())
    splits = each_sample(catalogue.splits, with_file)
    left_out = yield from export_boxes(with_fitting_boxes(splits), folder, layout)
    reason = f" Left out: {counted(left_out, 'image')} with objects that have no box yet."
    return f"Wrote {folder}.{reason * bool(left_out)}"
