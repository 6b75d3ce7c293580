"""The terms of the equation that can be pointed at, its formula, and what each term means."""

from enum import Enum, auto
from typing import NamedTuple

from classifire.workspace.viewing.following import Followed
from llmm_core.classifier.calibration import is_fisher
from llmm_core.classifier.explaining.legend import mixture_of
from llmm_core.inspection.derivation import Derivation, Pooling
from llmm_core.wording import counted, signed

_SHOWN_NUMBERS = 4


class Stage(Enum):
    """In the order in which a patch passes them."""

    PIXELS = auto()
    DESCRIPTOR = auto()
    VECTOR = auto()
    DENSITY = auto()
    POOLED = auto()
    EMPHASIS = auto()
    VOTE = auto()
    WEIGHT = auto()
    OWN = auto()
    OTHERS = auto()
    BIAS = auto()
    SCORE = auto()
    SOFTMAX = auto()


TITLES = {
    Stage.PIXELS: "Pixels",
    Stage.DESCRIPTOR: "Descriptor",
    Stage.VECTOR: "PCA",
    Stage.DENSITY: "Densities",
    Stage.POOLED: "Maximum",
    Stage.EMPHASIS: "Emphasis",
    Stage.VOTE: "Vote",
    Stage.WEIGHT: "Weight",
    Stage.OWN: "This patch",
    Stage.OTHERS: "Other patches",
    Stage.BIAS: "Bias",
    Stage.SCORE: "Score",
    Stage.SOFTMAX: "Softmax",
}


class Spot(NamedTuple):
    """A place in the equation."""

    stage: Stage
    #: Which density, or which line of its stage. With none, all.
    number: int | None = None
    #: Which of the two classes. With none, both.
    side: int | None = None

    def covers(self, other: "Spot") -> bool:
        pairs = (self.number, other.number), (self.side, other.side)
        return self.stage is other.stage and all(
            None in pair or len({*pair}) == 1 for pair in pairs
        )


class Symbol(NamedTuple):
    text: str
    #: What is written below the line, after it.
    below: str = ""
    stage: Stage | None = None


def formula(derivation: Derivation) -> list[Symbol]:
    terms, parts = derivation.terms, derivation.explanation.classifier.model.parts
    vector, mixture = Symbol("x", "l", Stage.VECTOR), mixture_of(parts[derivation.part])
    if mixture is None:
        inner = [Symbol("g", "ci", Stage.DENSITY), Symbol("("), vector, Symbol(")")]
    else:
        inner = [Symbol("("), Symbol("α", "ci", Stage.DENSITY), Symbol(" + ")]
        inner += [Symbol("λ", "ci", Stage.DENSITY), Symbol("·"), vector]
        if mixture.order != "first":
            inner += [Symbol(" + "), vector, Symbol("·"), Symbol("Λ", "ci", Stage.DENSITY), vector]
        inner.append(Symbol(", 0)" if mixture.silent else ")"))
    pool = {
        Pooling.MAXIMUM: [Symbol(" max", "i", Stage.POOLED)],
        Pooling.LOG_SUM: [Symbol(" log Σ", "i", Stage.POOLED), Symbol(" exp", "", Stage.POOLED)],
        Pooling.SUM: [Symbol(" Σ", "i", Stage.POOLED), Symbol(" ")],
    }[terms.pooling]
    return [
        *(Symbol("p(c|X) = "), Symbol("softmax", "c", Stage.SOFTMAX), Symbol("[ ")),
        *(Symbol("b", "c", Stage.BIAS), Symbol(" + "), Symbol("t w", "", Stage.WEIGHT)),
        Symbol(" Σ", "l", Stage.OTHERS),
        *[Symbol(" e", "cl", Stage.EMPHASIS)] * (terms.emphasis is not None),
        *[Symbol(" softmax", "c", Stage.VOTE)] * bool(terms.choices),
        *pool,
        *inner,
        *[Symbol(" + …", "", Stage.OTHERS)] * (len(parts) > 1),
        Symbol(" ]"),
    ]


def meaning(followed: Followed, spot: Spot) -> str:
    derivation = followed.derivation
    if spot.stage in (Stage.PIXELS, Stage.DESCRIPTOR, Stage.VECTOR):
        return _of_patch(followed, spot.stage)
    if spot.stage in (Stage.DENSITY, Stage.POOLED):
        return _of_densities(followed, spot)
    against = derivation.rival or "its absence"
    colours = f"Orange speaks for {derivation.label}, and blue for {against}."
    terms, count = derivation.terms, len(derivation.own[0].patches)
    counts = (
        "as the patches are summed"
        if terms.weight == 1
        else f"{terms.weight * count:g} / {count:,} patches"
    )
    return {
        Stage.EMPHASIS: "The patches are pooled by a power mean, which is a soft maximum. A patch "
        "above that mean counts more than once, and one below it less. Bright ones count most.",
        Stage.VOTE: "Under the sum rule each patch has one vote, which it divides among the "
        "classes by the softmax of their scores.",
        Stage.WEIGHT: f"The calibration t = {derivation.calibration:.4g} was chosen so that the "
        f"probabilities mean what they say. A patch counts w = {terms.weight:.4g}: {counts}.",
        Stage.OWN: "What this one patch adds to each score. Only the difference matters: it is the "
        f"patch's evidence for {derivation.label} against {against}.",
        Stage.OTHERS: f"Every other patch goes the same way, and all are added up. {colours}",
        Stage.BIAS: "The starting odds, before any patch is seen. They belong to no place.",
        Stage.SCORE: f"The sum of the lines from this patch on. {colours}",
        Stage.SOFTMAX: "Each score is taken from the best one and raised to an exponential. "
        "Dividing by the sum of all classes makes probabilities.",
    }[spot.stage]


def _of_patch(followed: Followed, stage: Stage) -> str:
    projection, vector = followed.projection, followed.vector
    length, positions = projection.feature.length, projection.position_columns
    if stage is Stage.PIXELS:
        x, y, size, _ = followed.panel.places[followed.row].tolist()
        return f"The patch: a square of {size:.0f} pixels a side, cut at {x:.0f}, {y:.0f}."
    if stage is Stage.DESCRIPTOR:
        if projection.feature.descriptor.backbone:
            return f"The network describes it by {length:,} numbers, and sees its surroundings too."
        return f"The descriptor turns its pixels into {length:,} numbers."
    kept = counted(len(vector) - positions, "number")
    made = f"The PCA keeps {kept}" if projection.pca else f"There is no PCA, so all {kept} stay"
    numbers = ", ".join(signed(each) for each in vector[:_SHOWN_NUMBERS].tolist())
    more = f", and {positions} more say where it lies" * bool(positions)
    return f"{made}{more}. The model sees only these: x = ({numbers}, …)."


def _of_densities(followed: Followed, spot: Spot) -> str:
    derivation = followed.derivation
    terms, part = derivation.terms, derivation.explanation.classifier.model.parts[derivation.part]
    if spot.stage is Stage.POOLED:
        return {
            Pooling.MAXIMUM: "Each class keeps its best density for the patch. "
            "That choice is the alignment, which the picture shows for all patches.",
            Pooling.LOG_SUM: "All densities of a class count, and the best one most. "
            "The picture shows the best one for all patches.",
            Pooling.SUM: "The densities' shares are added up. "
            "The picture shows the nearest density for all patches.",
        }[terms.pooling]
    if spot.number is not None and spot.number < 0:
        if terms.alphas is None:
            return "A constant of the class, which all patches share equally."
        return "The silent density always scores 0. The lit patches go to it, and have no say."
    lit = " The lit patches fit it best." * (spot.number is not None)
    if is_fisher(part):
        return "A density that all classes share scores how the patch differs from it." + lit
    if terms.alphas is None:
        return "The patch's nearest visual word has a weight for each class." + lit
    if spot.number is None or spot.side is None:
        return "Each density scores the patch: a constant α, and its weights times the numbers x."
    at = derivation.classes[spot.side], spot.number
    alpha, score = round(float(terms.alphas[at]), 2), round(float(terms.scores[at]), 2)
    return (
        f"Density {spot.number + 1} of {followed.names[spot.side]} has α = {signed(alpha)}. Its "
        f"weights times x add {signed(score - alpha)}, which makes {signed(score)}.{lit}"
    )
