"""An estimate of the least constant with which a bound holds, by bisection on its semidefinite program."""

from __future__ import annotations

from fractions import Fraction
from random import Random

from verify.judge.constants import with_constant
from verify.language.logic import normal
from verify.language.statement import Statement
from verify.language.tree import num
from verify.search.classes.programs import LEAST_MARGIN
from verify.search.classes.settings import Settings
from verify.search.classes.worst import Programs

_ALLOWED = 400
_OCTAVES = 24


def least_constant(bound: Statement) -> float | None:
    """None if there is no program, or if the constant seems to be infinite or not positive."""
    settings = Settings(bound, Random(0))
    programs, numbers = Programs(settings), settings.drawn({}, usual=True)

    def fails(octaves: float) -> bool:
        claim = with_constant(bound, num(Fraction(2**octaves))).core().conclusion
        found = (p.solve() for p in programs.of(numbers or {}, normal(claim, negated=True), _ALLOWED))
        return any(solution is not None and solution[0] > LEAST_MARGIN / 10 for solution in found)

    low, high = -float(_OCTAVES), float(_OCTAVES) / 2
    if numbers is None or not fails(low) or fails(high):
        return None
    while high - low > 1e-6:
        middle = (low + high) / 2
        low, high = (middle, high) if fails(middle) else (low, middle)
    return 2**high
