"""What 'predict' and 'detect' share: checking, running and reporting a batch."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from classifire.cli.console import file_output, warn
from classifire.cli.errors import UsageError
from classifire.cli.options import Force, Resume, Table, expanded
from classifire.cli.outputs import check_outputs, check_resumable
from classifire.cli.progress import run
from llmm_core.errors import InputError
from llmm_core.progress import Progress

if TYPE_CHECKING:
    from llmm_core.task.predictor import Predictor

_FAILURES_HELD_BACK = 100


@Parameter(name="*")
@dataclass(frozen=True)
class BatchOptions:
    out: Table = None
    sort_into: Annotated[
        Path | None,
        Parameter(help="Copy the images into a folder for each label, inside this one."),
    ] = None
    resume: Resume = False
    every: Annotated[
        float | None,
        Parameter(
            help="Take a frame of each video every so many seconds. 0 takes all frames. "
            "Videos inside folders are read only with this option."
        ),
    ] = None
    watch: Annotated[
        bool,
        Parameter(
            help="Keep running, and take each new file that comes into the folders, until you "
            "press Ctrl+C. New rows are added to --out."
        ),
    ] = False
    force: Force = False

    @property
    def writes_files(self) -> bool:
        """Otherwise the printed table is all that there is to say."""
        return bool(self.out or self.sort_into)

    def checked_sources(self, command: str, model: Path, paths: Sequence[Path]) -> list[Path]:
        """What `paths` stand for, once it is sure that `out` can be written."""
        if not paths:
            raise UsageError(
                f"{command} needs a model file, and after it an image, a video or a folder."
            )
        check_resumable(self.out, self.resume)
        sources, continued = expanded(paths), self.resume or self.watch
        check_outputs(self.out, force=self.force or continued, inputs=(model, *sources))
        return sources

    def run(
        self, predictor: "Predictor", sources: Sequence[Path]
    ) -> tuple[Counter[str], Counter[str]]:
        """Names the unreadable files. Returns the files by status, and the new rows by label."""
        from llmm_core.batches.running import Predicted, run_batch
        from llmm_core.data.names import cell_text

        # The first failures wait, so that a batch with nothing readable ends in a single line.
        failures: list[str] = []
        labels: Counter[str] = Counter()

        def note(progress: Progress) -> None:
            if isinstance(progress, Predicted):
                prediction = progress.prediction
                labels.update(cell_text(row[1]) for row in progress.rows)
                if prediction.readable or len(failures) > _FAILURES_HELD_BACK:
                    while failures:
                        warn(failures.pop(0))
                if not prediction.readable:
                    failures.append(f"{prediction.file}: {prediction.status}")

        table = self.out or file_output()
        work = run_batch(
            predictor,
            sources,
            table,
            sort_into=self.sort_into,
            resume=self.resume,
            every=self.every,
        )
        # On a terminal, the rows themselves show the progress.
        counts = run(work, note, quiet=not self.out and sys.stdout.isatty())
        if (total := counts.total()) == counts["unreadable"]:
            more = f"; none of the {total:,} images can be read" if total > 1 else ""
            raise InputError(failures[0] + more)
        for failure in failures:
            warn(failure)
        return counts, labels

    def run_until_interrupted(self, predictor: "Predictor", folders: Sequence[Path]) -> None:
        from llmm_core.batches.running import Predicted
        from llmm_core.batches.watching import watch_batch

        def tell(progress: Progress) -> None:
            if isinstance(progress, Predicted) and not progress.prediction.readable:
                warn(f"{progress.prediction.file}: {progress.prediction.status}")

        table = self.out or file_output()
        work = watch_batch(predictor, folders, table, sort_into=self.sort_into, every=self.every)
        next(work)
        warn(f"Watching {', '.join(map(str, folders))}. Press Ctrl+C to stop.")
        run(work, tell, quiet=True)


DEFAULT_BATCH = BatchOptions()
