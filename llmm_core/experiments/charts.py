"""Small plots as inline SVG, in a unit square. The page's style sheet colours their frames."""

from html import escape

import numpy as np

from llmm_core.task.evaluation import Chart, Line

#: Okabe and Ito's colours, which all kinds of colour vision tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_LEFT, _TOP, _SIDE = 50, 10, 240


def as_svg(chart: Chart) -> str:
    """Lines beyond the colours are grey and unnamed."""
    title, axes, lines, note, diagonal, top = chart[:6]
    marks = [_frame(*axes, top)]
    if diagonal:
        marks.append(f'<path class="ideal" d="M{_LEFT} {_TOP + _SIDE}l{_SIDE} -{_SIDE}"/>')
    drawn = [_line(line, at, top) for at, line in enumerate(lines)]
    legend = "".join(
        f'<span><i style="background:{colour}"></i>{escape(line.name)}</span>'
        for line, colour in zip(lines, COLOURS, strict=False)
        if len(lines) > 1
    )
    return (
        f'<figure><h3>{escape(title)}</h3><svg viewBox="0 0 306 294" role="img" '
        f'aria-label="{escape(title)}">{"".join([*marks, *reversed(drawn)])}</svg>'
        f'<figcaption>{escape(note)}<p class="legend">{legend}</p></figcaption></figure>'
    )


def _frame(across: str, up: str, top: float) -> str:
    parts, bottom = [], _TOP + _SIDE
    for share in np.linspace(0, 1, 6):
        x, y = round(_LEFT + share * _SIDE), round(bottom - share * _SIDE)
        parts += [
            f'<path class="grid" d="M{x} {_TOP}v{_SIDE}M{_LEFT} {y}h{_SIDE}"/>',
            f'<text x="{x}" y="{bottom + 16}">{share:.2g}</text>',
            f'<text class="end" x="{_LEFT - 6}" y="{y + 4}">{share * top:.2g}</text>',
        ]
    return (
        f'{"".join(parts)}<text x="{_LEFT + _SIDE // 2}" y="{bottom + 36}">{escape(across)}</text>'
        f'<text transform="translate(12 {_TOP + _SIDE // 2}) rotate(-90)">{escape(up)}</text>'
    )


def _line(line: Line, number: int, top: float) -> str:
    points = np.stack([_LEFT + line.x * _SIDE, _TOP + (1 - line.y / top) * _SIDE], 1).round()
    colour, width = (COLOURS[number], 2) if number < len(COLOURS) else ("#9996", 1)
    discs = ""
    if line.weights is not None:
        discs = "".join(
            f'<circle cx="{x:g}" cy="{y:g}" r="{2 + 6 * weight**0.5:.1f}" fill="{colour}"/>'
            for (x, y), weight in zip(points, line.weights, strict=True)
        )
    if line.dot:
        x, y = _LEFT + line.dot[0] * _SIDE, _TOP + (1 - line.dot[1] / top) * _SIDE
        discs += f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>'
    # Many images give many points on the same pixel.
    moved = np.append(True, (points[1:] != points[:-1]).any(1))
    path = " ".join(f"{x:g},{y:g}" for x, y in points[moved].tolist())
    return (
        f'<g><title>{escape(line.name)}</title><polyline points="{path}" fill="none" '
        f'stroke="{colour}" stroke-width="{width}"/>{discs}</g>'
    )
