"""The results as one HTML file that needs nothing else: no script, font or linked picture."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from itertools import islice
from pathlib import Path

import numpy as np

from llmm_core.atomic import replacing
from llmm_core.classifier.classifier import Classifier
from llmm_core.classifier.evaluation import Evaluation
from llmm_core.classifier.overrides import as_toml
from llmm_core.experiments.charts import Line, chart
from llmm_core.experiments.mistakes import mistake_cards
from llmm_core.experiments.runs import library_versions
from llmm_core.experiments.wording import MEANINGS, class_table, ranking_line
from llmm_core.inspection.outcomes import at_threshold, class_rocs, sureness
from llmm_core.measures.calibration import coverage_curve, reliability
from llmm_core.measures.summary import Measures
from llmm_core.progress import Work
from llmm_core.task.settings import Settings
from llmm_core.wording import decimal, percent

_MOST_CLASSES_IN_MATRIX = 30
_MOST_CURVES = 40
_MOST_LISTED = 200


def write_report(
    path: Path,
    evaluations: Mapping[str, Evaluation],
    source: Classifier | Settings,
    warnings: Sequence[str] = (),
) -> Work[None]:
    """`evaluations` are named as in `MEANINGS`. Overlays need the classifier as the `source`."""
    settings = source if isinstance(source, Settings) else source.settings
    body = ["<h1>ClassiFIRE report</h1>", _notes(warnings)]
    if "test" not in evaluations and evaluations.keys() <= {"validation"}:
        known = "these are validation figures" if evaluations else "nothing was measured"
        body.append(_notes([f"There were no test images, so {known}."]))
    for at, name in enumerate(sorted(evaluations, key=lambda name: name == "validation")):
        body.append(_section(name, evaluations[name], settings.validation.unsure_below))
        if not at:
            # A validation image was scored by a twin, and this model has learned from it.
            explainer = source if isinstance(source, Classifier) and name != "validation" else None
            body.append((yield from mistake_cards(evaluations[name], explainer)))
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
    measures, source = evaluation.measures, evaluation.data.origin
    origin = f"From {source.name or source}. " if source else ""
    return (
        f"<h2>{escape(name.capitalize())}</h2>"
        f'<p class="headline">{escape(measures.headline)}</p>'
        f'<p class="quiet">{escape(origin + MEANINGS.get(name, ""))}</p>'
        f"{_notes(measures.caveats)}{_tiles(measures)}"
        f'<div class="row">{_ranking(evaluation)}{_trust(evaluation, unsure_below)}</div>'
        f'<div class="row"><div><h3>Each {"tag" if measures.labelling == "tags" else "class"}</h3>'
        f"{_table(class_table(measures))}</div>{_confusion(measures)}</div>"
    )


def _notes(notes: Iterable[str]) -> str:
    return "".join(f'<p class="note">{escape(note)}</p>' for note in notes)


def _table(rows: Sequence[Sequence[str]]) -> str:
    lines = (
        "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
        for at, row in enumerate(rows)
        for tag in ["td" if at else "th"]
    )
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in lines)}</table>"


def _tiles(measures: Measures) -> str:
    tiles = {
        "Balanced error": percent(measures.balanced_error),
        "Error of all tags" if measures.labelling == "tags" else "Error": percent(
            measures.error_rate
        ),
        "Its 95 % interval": " to ".join(map(percent, measures.error_interval)),
        "EER": percent(measures.eer),
        "AUC": decimal(measures.auc),
        "Mean AUC": decimal(measures.mean_auc),
        "Mean average precision": decimal(measures.mean_average_precision),
        "Calibration error": decimal(measures.ece),
    }
    shown = (f"<div><b>{v}</b>{name}</div>" for name, v in tiles.items() if v != decimal(None))
    return f'<div class="tiles">{"".join(shown)}</div>'


def _ranking(evaluation: Evaluation) -> str:
    """The ROC of each class against the rest, the weakest first."""
    measures, lines = evaluation.measures, []
    for name, curve in islice(class_rocs(evaluation).items(), _MOST_CURVES):
        lines.append(
            Line(f"{name} (AUC {decimal(curve.auc)}, EER {percent(curve.eer)})", *curve[:2])
        )
    if not lines:
        return ""
    note = ranking_line(measures) or "Each against the rest, the weakest first."
    return chart("ROC", ("False positive rate", "True positive rate"), lines, note, diagonal=True)


def _trust(evaluation: Evaluation, unsure_below: float) -> str:
    """The reliability plot, and coverage against error."""
    labelling, (sure, right) = evaluation.data.labelling, sureness(evaluation)
    bins = reliability(*sureness(evaluation, each_tag=True))
    coverage, error, _ = coverage_curve(sure, right)
    answered, wrong = at_threshold(sure, right, unsure_below)
    trade = f"With unsure below {unsure_below:g}, {percent(answered)} are answered"
    if wrong is not None:
        trade += f", and {percent(wrong)} of those are wrong"
        trade += " in some tag" * (labelling == "tags")
    return chart(
        "Reliability",
        ("Stated probability", "Share that have the tag" if labelling == "tags" else "Share right"),
        [Line("Reliability", bins.confidence, bins.accuracy, bins.counts / bins.counts.sum())],
        "On the diagonal, probabilities mean what they say. Larger discs hold more answers.",
        diagonal=True,
    ) + chart(
        "Coverage and error",
        ("Share answered, the surest first", "Error among them"),
        [Line("Error", np.append(0, coverage), np.append(error[0], error))],
        f"{trade}.",
        top=next(top for top in (0.05, 0.1, 0.25, 0.5, 1) if top >= error.max()),
    )


def _confusion(measures: Measures) -> str:
    counts, names = measures.confusion, measures.classes
    if counts is None:
        return ""
    if len(names) > _MOST_CLASSES_IN_MATRIX:
        wrong = counts - np.diag(counts.diagonal())
        worst = zip(*np.divmod(np.argsort(-wrong, None)[:20], len(names)), strict=True)
        rows = [[names[a], names[b], str(wrong[a, b])] for a, b in worst if wrong[a, b]]
        table = _table([["Class", "Taken for", "Images"], *rows])
        return f"<div><h3>The commonest confusions</h3>{table}</div>"
    lines = ["<th></th>" + "".join(f"<th><span>{escape(name)}</span></th>" for name in names)]
    for truth, row in enumerate(counts):
        cells = (
            f'<td style="background:rgb({"0 114 178" if said == truth else "213 94 0"}'
            f'/{0.6 * (count / max(1, row.sum())) ** 0.5:.2f})">{count or ""}</td>'
            for said, count in enumerate(row)
        )
        lines.append(f"<th>{escape(names[truth])}</th>{''.join(cells)}")
    return (
        '<div><h3>Confusion matrix</h3><p class="quiet">Rows are the truth, columns the answer.</p>'
        f'<table class="matrix">{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    )


def _left_out(evaluations: Iterable[Evaluation]) -> str:
    rejected = list(dict.fromkeys(entry for each in evaluations for entry in each.data.rejected))
    if not rejected:
        return ""
    items = "".join(
        f"<li>{escape(f'{Path(*entry.file.parts[-2:])}: {entry.reason}')}</li>"
        for entry in rejected[:_MOST_LISTED]
    )
    return f"<h2>Left out: {len(rejected):,}</h2><ul>{items}</ul>"


def _method(settings: Settings) -> str:
    versions = ", ".join(f"{name} {number}" for name, number in library_versions().items())
    return (
        f'<h2>Method</h2><p class="quiet">Seed {settings.seed}. {escape(versions)}.</p>'
        f"<details><summary>Settings</summary><pre>{escape(as_toml(settings))}</pre></details>"
    )
