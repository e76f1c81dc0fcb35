"""The students, teachers and matrices of Section 4.5, on the structure of the AGOP."""

from theorems.alignment.multi_index.dynamics import agop_runs as runs
from theorems.alignment.multi_index.model import (
    p,
    r,
)
from verify.math import (
    Functions,
    Held,
    Lambda,
    Rational,
    Real,
    erf,
    function,
    matrix,
    measured,
    symbols,
    tanh,
)

z, spread, ratio = symbols("z c lambda")
phi, link = function("phi"), function("sigma")

RANDOM_ROWS = "m = p random rows with lengths in [1 − c, 1 + c], and φ = tanh or erf"
students = {phi: Functions(), spread: Real.right_open(0, 1)}
some_students: list[dict[Held, Held | int]] = [
    {phi: Lambda(z, tanh(z)), spread: Rational(1, 3)},
    {phi: Lambda(z, erf(z)), spread: 0},
]
dimensions = {p: [20, 26, 32, 96, 288]}
A_star = measured("A_*", measure=runs.link_moment, of=(link, ratio), shape=(2, 2))
A = matrix("A", r, r)
