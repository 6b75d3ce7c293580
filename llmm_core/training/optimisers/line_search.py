"""Optimisers that never lower the criterion: gradient ascent (algorithm 1) and L-BFGS.

Both need a function without jumps in its slope, so they alternate (section 3.5): they hold the
numerator's alignment for a round of steps, then realign and forget their history.

Algorithm 1 as printed only ever shrinks its step and never ends. Here a step may grow again, and
the search ends when no step improves the criterion. L-BFGS is written out because SciPy's cannot
pause between its steps.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar, Literal

import numpy as np

from llmm_core.options import option
from llmm_core.training.optimisers.base import BaseOptimiser

if TYPE_CHECKING:
    from llmm_core.training.objective import Objective, Point

_MOST_HALVINGS = 30
_SUFFICIENT_GAIN = 1e-4


class _LineSearch(BaseOptimiser):
    memory: ClassVar[int]

    realign_every: int = option(
        20,
        "After this many steps, each patch is assigned again to the best density of its true "
        "class.",
        ge=1,
        le=100_000,
    )

    def climb(
        self, objective: "Objective", theta: np.ndarray, steps: int, random: np.random.Generator
    ) -> Iterator["Point"]:
        point, stride = objective.at(theta), 1.0
        while steps:
            objective.hold_alignment(point)
            revision, steps_before = objective.revision, steps
            value, gradient = objective.value(point), objective.gradient(point)
            history: deque[tuple[np.ndarray, np.ndarray]] = deque(maxlen=self.memory)
            while steps and steps_before - steps < self.realign_every:
                # Scaled first: the squares of a separated model's gradient would vanish.
                unit = gradient / max(np.abs(gradient).max(), np.finfo(float).tiny)
                plain = unit * (stride / max(1, float(np.linalg.norm(unit))))
                move = _quasi_newton(gradient, history) if history else plain
                found = _backtrack(objective, point, value, gradient, move)
                if found is None:
                    break
                moved = found[0].theta - point.theta
                stride = 2 * float(np.linalg.norm(moved))
                point, value = found
                steps -= 1
                yield point
                if objective.revision != revision:
                    break
                earlier, gradient = gradient, objective.gradient(point)
                change = earlier - gradient
                if moved @ change > 1e-10 * stride * np.linalg.norm(change) > 0:
                    history.append((moved, change))
            if steps == steps_before:
                return


class GradientAscent(_LineSearch):
    """Gradient ascent. It halves the length of a step until the step improves the model."""

    kind: Literal["ascent"] = "ascent"
    memory: ClassVar[int] = 0


class Lbfgs(_LineSearch):
    """L-BFGS, a quasi-Newton method. It uses the last steps to choose a better direction."""

    kind: Literal["lbfgs"] = "lbfgs"
    memory: ClassVar[int] = 10


def _backtrack(
    objective: "Objective", point: "Point", value: float, gradient: np.ndarray, move: np.ndarray
) -> "tuple[Point, float] | None":
    """The first of move, move/2, … that gains a fair part of what the slope promises."""
    for _ in range(_MOST_HALVINGS if move.any() else 0):
        trial = objective.at(point.theta + move)
        reached = objective.value(trial)
        if reached > value + _SUFFICIENT_GAIN * max(0, gradient @ (trial.theta - point.theta)):
            return trial, reached
        move = move / 2
    return None


def _quasi_newton(
    gradient: np.ndarray, history: Sequence[tuple[np.ndarray, np.ndarray]]
) -> np.ndarray:
    """H⁻¹ · gradient by the two-loop recursion, from pairs of a move and the gradient's fall."""
    direction, amounts = gradient.copy(), []
    for moved, change in reversed(history):
        amounts.append(moved @ direction / (moved @ change))
        direction -= amounts[-1] * change
    moved, change = history[-1]
    direction *= moved @ change / (change @ change)
    for moved, change in history:
        direction += (amounts.pop() - change @ direction / (moved @ change)) * moved
    return direction
