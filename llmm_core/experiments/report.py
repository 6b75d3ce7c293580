"""The results as one HTML file that needs nothing else: no script, font or linked picture."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np

from llmm_core.atomic import replacing
from llmm_core.data.images.source import short_name
from llmm_core.experiments.charts import as_svg
from llmm_core.experiments.mistakes import mistake_cards
from llmm_core.experiments.runs import library_versions
from llmm_core.progress import Work
from llmm_core.settings_text import as_toml
from llmm_core.task.evaluation import Confusion, Evaluation, Table
from llmm_core.task.predictor import Predictor
from llmm_core.task.settings import Settings

#: What the figures under each name are.
MEANINGS = {
    "test": "These images played no part in training or in any choice.",
    "validation": "Each image was scored by a model that had not learned from it, but the "
    "scores were calibrated on these images, so the figures are a little optimistic.",
    "cross-validation": (
        "Each image was scored by a model that had not learned from it, from its duplicates or "
        "from its group."
    ),
    "evaluation": "The figures hold for new images only if the model did not learn from these.",
}
_MOST_CLASSES_IN_MATRIX = 30
_MOST_LISTED = 200


def write_report(
    path: Path,
    evaluations: Mapping[str, Evaluation],
    subject: Predictor | Settings,
    warnings: Sequence[str] = (),
) -> Work[None]:
    """`evaluations` are named as in `MEANINGS`. Evidence needs the predictor as the `subject`."""
    settings = subject if isinstance(subject, Settings) else subject.settings
    body = ["<h1>ClassiFIRE report</h1>", _notes(warnings)]
    if evaluations.keys() <= {"validation"}:
        known = "these are validation figures" if evaluations else "nothing was measured"
        body.append(_notes([f"There were no test images, so {known}."]))
    for at, name in enumerate(sorted(evaluations, key=lambda name: name == "validation")):
        body.append(_section(name, evaluations[name], settings.validation.unsure_below))
        if not at:
            predictor = subject if isinstance(subject, Predictor) else None
            body.append((yield from mistake_cards(evaluations[name], predictor, settings.image)))
    body += [_left_out(evaluations.values()), _method(settings)]
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    page = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>ClassiFIRE report</title><style>{style}</style></head>"
        f"<body>{''.join(body)}</body></html>"
    )
    with replacing(path) as file:
        file.write(page.encode(errors="backslashreplace"))


def _section(name: str, evaluation: Evaluation, unsure_below: float) -> str:
    origin = evaluation.data.origin
    about = (f"From {origin.name or origin}. " if origin else "") + MEANINGS.get(name, "")
    tiles = (f"<div><b>{escape(v)}</b>{escape(k)}</div>" for k, v in evaluation.tiles.items())
    tables = [*map(_table, evaluation.tables()), _confusion(evaluation.confusion)]
    return (
        f"<h2>{escape(name.capitalize())}</h2>"
        f'<p class="headline">{escape(evaluation.headline)}</p>'
        f'<p class="quiet">{escape(about)}</p>{_notes(evaluation.notes)}'
        f'<div class="tiles">{"".join(tiles)}</div>'
        f'<div class="row">{"".join(map(as_svg, evaluation.charts(unsure_below)))}</div>'
        f'<div class="row">{"".join(tables)}</div>'
    )


def _notes(notes: Iterable[str]) -> str:
    return "".join(f'<p class="note">{escape(note)}</p>' for note in notes)


def _table(table: Table) -> str:
    lines = []
    for at, row in enumerate(table.rows):
        tag = "td" if at else "th"
        lines.append(f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>")
    return f"<div><h3>{escape(table.title)}</h3><table>{''.join(lines)}</table></div>"


def _confusion(confusion: Confusion | None) -> str:
    if confusion is None:
        return ""
    names, counts = confusion
    if len(names) > _MOST_CLASSES_IN_MATRIX:
        wrong = counts - np.diag(counts.diagonal())
        worst = zip(*np.divmod(np.argsort(-wrong, None)[:20], len(names)), strict=True)
        rows = [[names[a], names[b], str(wrong[a, b])] for a, b in worst if wrong[a, b]]
        return _table(Table("The commonest confusions", [["Class", "Taken for", "Images"], *rows]))
    lines = ["<th></th>" + "".join(f"<th><span>{escape(name)}</span></th>" for name in names)]
    for truth, row in enumerate(counts):
        cells = (
            f'<td style="background:rgb({"0 114 178" if said == truth else "213 94 0"}'
            f'/{0.6 * (count / max(1, row.sum())) ** 0.5:.2f})">{count or ""}</td>'
            for said, count in enumerate(row)
        )
        lines.append(f"<th>{escape(names[truth])}</th>{''.join(cells)}")
    return (
        '<div><h3>Confusion matrix</h3><p class="quiet">Each row is a true class, and each '
        "column is an answer of the model.</p><table "
        f'class="matrix">{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    )


def _left_out(evaluations: Iterable[Evaluation]) -> str:
    rejected = list(dict.fromkeys(entry for each in evaluations for entry in each.data.rejected))
    if not rejected:
        return ""
    items = "".join(
        f"<li>{escape(f'{short_name(entry.source)}: {entry.reason}')}</li>"
        for entry in rejected[:_MOST_LISTED]
    )
    return f"<h2>Left out: {len(rejected):,}</h2><ul>{items}</ul>"


def _method(settings: Settings) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in library_versions().items())
    return (
        f'<h2>Method</h2><p class="quiet">Seed {settings.seed}. {escape(versions)}.</p>'
        f"<details><summary>Settings</summary><pre>{escape(as_toml(settings))}</pre></details>"
    )
