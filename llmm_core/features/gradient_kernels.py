"""The direction of a gradient, in a form that compiles to vector instructions."""

import numpy as np

from llmm_core.compiled import inlined

_ZERO, _QUARTER, _HALF, _ONE = np.array([0, 0.25, 0.5, 1], np.float32)
#: arctan(t) in turns is t·(a + b·t² + c·t⁴) on [0, 1], to within 0.04 degrees.
_A, _B, _C = (np.array([0.995354, -0.288679, 0.079331]) / (2 * np.pi)).astype(np.float32)
_TINY = np.float32(1e-20)


@inlined
def turns(across: float, down: float) -> float:
    """The angle clockwise from the right, from 0 to 1 inclusive."""
    x, y = abs(across), abs(down)
    t = min(x, y) / (max(x, y) + _TINY)
    angle = t * (_A + t * t * (_B + t * t * _C))
    angle = _QUARTER - angle if y > x else angle
    angle = _HALF - angle if across < _ZERO else angle
    return _ONE - angle if down < _ZERO else angle
