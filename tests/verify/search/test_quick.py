"""The short cuts give the very balls of the judge's arithmetic, for the same steps."""

from itertools import product

import numpy as np
import pytest
from flint import arb, ctx, fmpq

from verify.estimate.quick import Quick
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import Undecided, Undefined
from verify.language.tree import walk
from verify.notation.text.claimfile import statement

FORMULAS = [
    "x*y - x/(y - 1) + abs(-x) < x^2 + y^3",
    "x^0 + x^(-2) != y^(1/2) + x^y + y^64 + y^65",
    "exp(x) + sin(x) + cos(y) <= tanh(y) + erf(x) + atan(x)",
    "x == x or x < oo or -oo < 1/y or x != y",
    "[x, y, 3][y] == [[1, x], [y, 4]][x, y]",
    "[x, sqrt(2) - sqrt(2), 0*sqrt(2)] == [y, 1, 0]*x^50",
    "is_psd([[x, y], [y, x]] @ [[x, y], [y, x]]) and [[x, 1], [1, y]] == [[x, 1], [1, y]].T",
    "Sum(x^k/(k - y), (k, 0, 4)) <= Piecewise((1/x, x > 0), (y, True))",
]
VALUES = [fmpq(0), fmpq(1), fmpq(-2), fmpq(3, 7), fmpq(10**90 + 1, 3), arb(1, 1e-9), arb(0, 1e-9)]


def spelt(value):
    if isinstance(value, np.ndarray):
        return value.shape, [spelt(x) for x in value.flat]
    return (value.mid().man_exp(), value.rad().man_exp()) if isinstance(value, arb) else repr(value)


def account(arithmetic, e, x, y):
    try:
        with ctx.workprec(128):
            found = spelt(arithmetic.value(e, Scope({"x": x, "y": y})))
    except (Undecided, Undefined) as error:
        found = type(error)
    return found, arithmetic.steps


@pytest.mark.parametrize("show", FORMULAS)
def test_values_failures_and_steps_are_those_of_the_judge(show):
    claim = statement(show, forall={"x": "real", "y": "real"}).core().conclusion
    for e, x, y, steps in product(walk(claim), VALUES, VALUES, (4, 1000)):
        assert account(Quick(steps=steps), e, x, y) == account(AnalyticArithmetic(steps=steps), e, x, y)
