"""Pieces of the sentences that users read."""

from collections.abc import Sequence

_SHOWN = 5
#: No figure is given more finely than one part in 10 to this power.
_FINEST_PLACE = 7


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(names: Sequence[str]) -> str:
    """The first few of `names` in quotes, and how many more there are."""
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(map(repr, names[:_SHOWN])) + more


def percent(fraction: float | None, decimals: int = 1) -> str:
    """Only none is 0 % and only all is 100 %: a share close to either gets more decimals."""
    return "-" if fraction is None else f"{_rounded(fraction, decimals, shift=2)} %"


def decimal(figure: float | None) -> str:
    """For a figure such as the AUC, which like `percent` is never rounded to 0 or to 1."""
    return "-" if figure is None else _rounded(figure, 3)


def signed(number: float, digits: int = 2) -> str:
    return f"{number:+z.{digits}f}".replace("-", "−")


def chance(probability: float) -> str:
    """A model's probability, which is never certainty."""
    if probability > 0.99:
        return "> 99 %"
    return "< 1 %" if probability < 0.01 else percent(probability, 0)


def _rounded(fraction: float, decimals: int, shift: int = 0) -> str:
    """`fraction` · 10^`shift`, with enough decimals to tell it from a fraction of 0 or 1."""
    whole = 10**shift
    for places in range(decimals, _FINEST_PLACE - shift + 1):
        text = f"{whole * fraction:.{places}f}"
        if fraction in (0, 1) or float(text) not in (0, whole):
            return text
    finest = 10**-places
    return f"< {finest:.{places}f}" if fraction < 0.5 else f"> {whole - finest:.{places}f}"
