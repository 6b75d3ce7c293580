"""A sweep as CSV: the varied settings, the metrics, the rank by validation, status and key."""

import csv
import io
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from llmm_core.atomic import replacing
from llmm_core.data.names import csv_text, spreadsheet_bytes, spreadsheet_text
from llmm_core.data.readers.text import read_text
from llmm_core.errors import InputError
from llmm_core.experiments.rows import SPLITS, Row, ranked
from llmm_core.settings_text import value_text

_PREFIXES = tuple(f"{split}_" for split in SPLITS)


def as_csv(rows: Sequence[Row]) -> str:
    keys = list(dict.fromkeys(key for row in rows for key in row.changes))
    names = dict.fromkeys(name for row in rows for name in row.metrics)
    columns = [name for prefix in _PREFIXES for name in names if name.startswith(prefix)]
    ranks = {row.key: rank for rank, row in enumerate(ranked(rows), 1)}
    lines = [[*map(spreadsheet_text, keys), *columns, "rank", "status", "key"]]
    for row in rows:
        values = (row.changes.get(key, "") for key in keys)
        lines.append(
            [
                *(spreadsheet_text(v) if isinstance(v, str) else value_text(v) for v in values),
                *(f"{row.metrics[n]:.10g}" if n in row.metrics else "" for n in columns),
                str(ranks.get(row.key, "")),
                row.status,
                # The letter keeps a spreadsheet from taking it for a number.
                f"k{row.key}",
            ]
        )
    return csv_text(lines)


def save_rows(path: Path, rows: Sequence[Row]) -> None:
    with replacing(path) as file:
        file.write(spreadsheet_bytes(as_csv(rows)))


def read_rows(path: Path, planned: Sequence[Row]) -> list[Row]:
    """Those of the `planned` rows that the table has finished. It must hold no others."""
    if not path.exists():
        return []
    by_key, rows = {f"k{row.key}": row for row in planned}, []
    reader = csv.reader(io.StringIO(read_text(path), newline=""))
    try:
        lines = (line for line in reader if "".join(line).strip())
        names = next(lines, [])
        if names and not {"status", "key"} <= {*names}:
            raise InputError(
                f"{path}: cannot be resumed: its first line does not name a sweep's columns, "
                "with commas between them"
            )
        columns = [name for name in names if name.startswith(_PREFIXES)]
        known = {"", "rank", "status", "key", *columns, *map(spreadsheet_text, planned[0].changes)}
        if foreign := [name for name in names if name not in known]:
            raise InputError(f"{path}: cannot be resumed: this sweep has no column {foreign[0]!r}")
        for line in lines:
            cells = dict(zip(names, line, strict=True))
            if cells["key"] not in by_key:
                raise InputError(
                    f"{path}, line {reader.line_num}: cannot be resumed: this row comes from other "
                    "data or other settings"
                )
            metrics = {name: float(cells[name] or "nan") for name in columns}
            # A row that lacks a metric is trained again.
            if metrics and all(map(math.isfinite, metrics.values())):
                rows.append(replace(by_key[cells["key"]], metrics=metrics, status=cells["status"]))
    except InputError:
        raise
    except (ValueError, csv.Error):
        raise InputError(
            f"{path}, line {reader.line_num}: cannot be resumed: the line has changed since the "
            "sweep wrote it"
        ) from None
    return rows
