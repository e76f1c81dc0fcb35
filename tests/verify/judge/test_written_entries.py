"""An operator that is written out in entries keeps the value that the evaluator gives it."""

from fractions import Fraction
from random import Random

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.language.rewrite import core
from verify.language.tree import le, node, num
from verify.symbolic.entries.entries import Expansion

ANY_SHAPE = ["rank", "nuclear", "opnorm", "cond", "fro", "svals", "polar", "transpose", "sign"]
SQUARE = ["det", "trace", "inv", "diag"]
SYMMETRIC = ["eigvals", "eigmin", "eigmax", "sqrtm", "spectral_radius"]
WRITTEN = [
    *((op, shape, "general") for op in ANY_SHAPE for shape in [(1, 3), (2, 2)]),
    *((op, shape, "general") for op in ("rank", "nuclear", "svals", "cond") for shape in [(2, 3), (3, 2)]),
    *((op, (3, 2), "diagonal") for op in [*ANY_SHAPE, "pinv"]),
    *((op, (3, 3), "general") for op in SQUARE),
    *((op, (2, 2), "gram") for op in [*SYMMETRIC, Fraction(-1, 2), Fraction(3, 2)]),
    *((op, (3, 3), "diagonal") for op in [*SQUARE, *SYMMETRIC, "expm", -2]),
    *((op, (2, 2), "general") for op in ("spectral_radius", 0, 3, -2)),
]


def matrix(rng, shape, kind):
    cells = [(i, j) for i in range(shape[0]) for j in range(shape[1])]
    entries = (rng.choice([-2, -1, 0, 1, 2, 3, 5]) * (kind != "diagonal" or i == j) for i, j in cells)
    a = node("array", *entries, value=shape)
    return a @ a.T if kind == "gram" else a


@pytest.mark.parametrize(("op", "shape", "kind"), WRITTEN)
def test_a_formula_has_the_value_of_its_operator(op, shape, kind):
    rng, compared = Random(0), 0
    for _ in range(8):
        a = matrix(rng, shape, kind)
        e = node(op, a) if isinstance(op, str) else a ** num(op)
        written = core(Expansion().written(e))
        assert not any(part.shape for part in (written.args if e.shape else [written]))
        assert e.op not in written.ops or op == "sign"
        if decide(node("defined", e)) is Outcome.TRUE:
            gap = node("dot", written - e, written - e) if e.shape else (written - e) ** 2
            outcome = decide(le(gap, Fraction(1, 10**12)), precisions=(128,))
            assert outcome in (Outcome.TRUE, Outcome.UNKNOWN)
            compared += outcome is Outcome.TRUE
    assert compared
