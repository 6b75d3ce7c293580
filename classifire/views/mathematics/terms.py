"""The terms of the equation that can be pointed at, its formula, and what each term means."""

from enum import Enum, auto
from typing import NamedTuple

from classifire.workspace.viewing.following import Followed
from llmm_core.classifier.calibration import is_fisher
from llmm_core.classifier.explaining.legend import mixture_of
from llmm_core.inspection.derivation import DensityPooling, Derivation
from llmm_core.wording import counted, signed

_SHOWN_NUMBERS = 4


class Operation(Enum):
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
    Operation.PIXELS: "Pixels",
    Operation.DESCRIPTOR: "Descriptor",
    Operation.VECTOR: "PCA",
    Operation.DENSITY: "Densities",
    Operation.POOLED: "Maximum",
    Operation.EMPHASIS: "Emphasis",
    Operation.VOTE: "Vote",
    Operation.WEIGHT: "Weight",
    Operation.OWN: "This patch",
    Operation.OTHERS: "Other patches",
    Operation.BIAS: "Bias",
    Operation.SCORE: "Score",
    Operation.SOFTMAX: "Softmax",
}


class EquationTerm(NamedTuple):
    """A place in the equation."""

    stage: Operation
    #: Which density, or which line of its stage. With none, all.
    number: int | None = None
    #: Which of the two classes. With none, both.
    side: int | None = None

    def covers(self, other: "EquationTerm") -> bool:
        pairs = (self.number, other.number), (self.side, other.side)
        return self.stage is other.stage and all(
            None in pair or len({*pair}) == 1 for pair in pairs
        )


class Symbol(NamedTuple):
    text: str
    #: What is written below the line, after it.
    below: str = ""
    stage: Operation | None = None


def formula(derivation: Derivation) -> list[Symbol]:
    terms, parts = derivation.terms, derivation.explanation.classifier.model.parts
    vector, mixture = Symbol("x", "l", Operation.VECTOR), mixture_of(parts[derivation.part])
    if mixture is None:
        inner = [Symbol("g", "ci", Operation.DENSITY), Symbol("("), vector, Symbol(")")]
    else:
        inner = [Symbol("("), Symbol("α", "ci", Operation.DENSITY), Symbol(" + ")]
        inner += [Symbol("λ", "ci", Operation.DENSITY), Symbol("·"), vector]
        if mixture.order != "first":
            inner += [
                Symbol(" + "),
                vector,
                Symbol("·"),
                Symbol("Λ", "ci", Operation.DENSITY),
                vector,
            ]
        inner.append(Symbol(", 0)" if mixture.silent else ")"))
    pool = {
        DensityPooling.MAXIMUM: [Symbol(" max", "i", Operation.POOLED)],
        DensityPooling.LOG_SUM: [
            Symbol(" log Σ", "i", Operation.POOLED),
            Symbol(" exp", "", Operation.POOLED),
        ],
        DensityPooling.SUM: [Symbol(" Σ", "i", Operation.POOLED), Symbol(" ")],
    }[terms.pooling]
    return [
        *(Symbol("p(c|X) = "), Symbol("softmax", "c", Operation.SOFTMAX), Symbol("[ ")),
        *(Symbol("b", "c", Operation.BIAS), Symbol(" + "), Symbol("t w", "", Operation.WEIGHT)),
        Symbol(" Σ", "l", Operation.OTHERS),
        *[Symbol(" e", "cl", Operation.EMPHASIS)] * (terms.emphasis is not None),
        *[Symbol(" softmax", "c", Operation.VOTE)] * bool(terms.choices),
        *pool,
        *inner,
        *[Symbol(" + …", "", Operation.OTHERS)] * (len(parts) > 1),
        Symbol(" ]"),
    ]


def meaning(followed: Followed, spot: EquationTerm) -> str:
    derivation = followed.derivation
    if spot.stage in (Operation.PIXELS, Operation.DESCRIPTOR, Operation.VECTOR):
        return _of_patch(followed, spot.stage)
    if spot.stage in (Operation.DENSITY, Operation.POOLED):
        return _of_densities(followed, spot)
    against = derivation.rival or "its absence"
    colours = f"Orange is evidence for {derivation.label}, and blue for {against}."
    terms, count = derivation.terms, len(derivation.own[0].patches)
    counts = (
        "as the patches are summed"
        if terms.weight == 1
        else f"{terms.weight * count:g} / {count:,} patches"
    )
    return {
        Operation.EMPHASIS: "The patches are pooled by a power mean, which is a soft maximum. A "
        "patch above that mean counts more than once, and one below it less. Bright ones count "
        "most.",
        Operation.VOTE: "Under the sum rule each patch has one vote, which it divides among the "
        "classes by the softmax of their scores.",
        Operation.WEIGHT: f"The calibration t = {derivation.calibration:.4g} was chosen so that "
        f"the probabilities match the error rate. A patch counts w = {terms.weight:.4g}: {counts}.",
        Operation.OWN: "This one patch adds this to each score. Only the difference matters: it "
        f"is the patch's evidence for {derivation.label} against {against}.",
        Operation.OTHERS: f"Every other patch goes the same way, and all are added up. {colours}",
        Operation.BIAS: "The bias gives the starting odds. It is the same for every image.",
        Operation.SCORE: f"The score is the sum over all patches, plus the bias. {colours}",
        Operation.SOFTMAX: "The softmax subtracts the best score from each score and takes the "
        "exponential. Dividing by the sum over all classes gives the probabilities.",
    }[spot.stage]


def _of_patch(followed: Followed, stage: Operation) -> str:
    projection, vector = followed.projection, followed.vector
    length, positions = projection.feature.length, projection.position_columns
    if stage is Operation.PIXELS:
        x, y, size, _ = followed.panel.places[followed.row].tolist()
        return f"The patch is a square, {size:.0f} pixels wide, cut at {x:.0f}, {y:.0f}."
    if stage is Operation.DESCRIPTOR:
        if projection.feature.descriptor.backbone:
            return f"The network describes it by {length:,} numbers, and sees its surroundings too."
        return f"The descriptor turns its pixels into {length:,} numbers."
    kept = counted(len(vector) - positions, "number")
    made = f"The PCA keeps {kept}" if projection.pca else f"There is no PCA, so all {kept} stay"
    numbers = ", ".join(signed(each) for each in vector[:_SHOWN_NUMBERS].tolist())
    more = f", and {positions} more say where it lies" * bool(positions)
    return f"{made}{more}. The model sees only these: x = ({numbers}, …)."


def _of_densities(followed: Followed, spot: EquationTerm) -> str:
    derivation = followed.derivation
    terms, part = derivation.terms, derivation.explanation.classifier.model.parts[derivation.part]
    if spot.stage is Operation.POOLED:
        return {
            DensityPooling.MAXIMUM: "Each class keeps its best density for the patch. "
            "That choice is the alignment, which the picture shows for all patches.",
            DensityPooling.LOG_SUM: "All densities of a class count, and the best one most. "
            "The picture shows the best one for all patches.",
            DensityPooling.SUM: "The scores of the densities are added up. "
            "The picture shows the nearest density for all patches.",
        }[terms.pooling]
    if spot.number is not None and spot.number < 0:
        if terms.alphas is None:
            return "This constant of the class is divided equally among all patches."
        return "The silent density always scores 0. The lit patches go to it, and add nothing."
    lit = " The lit patches fit it best." * (spot.number is not None)
    if is_fisher(part):
        return "A density that all classes share scores how the patch differs from it." + lit
    if terms.alphas is None:
        return "The patch's nearest visual word has a weight for each class." + lit
    if spot.number is None or spot.side is None:
        return "Each density scores the patch as a constant α plus its weights times x."
    at = derivation.classes[spot.side], spot.number
    alpha, score = round(float(terms.alphas[at]), 2), round(float(terms.scores[at]), 2)
    return (
        f"Density {spot.number + 1} of {followed.names[spot.side]} has α = {signed(alpha)}. Its "
        f"weights times x add {signed(score - alpha)}, which makes {signed(score)}.{lit}"
    )
