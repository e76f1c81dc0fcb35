"""The angle after one SGD step of size p^(−1/2) on the linear family, which stays large as p grows.

The input has the coordinates x₁ along the teacher, x₂ across it towards w̄, and y in the other p − 2
directions. Scaled by √p, the row mean moves from (cos θ, sin θ, 0) by −η e x, where e is the residual.
"""

from typing import Any

from theorems.alignment.multi_index.model import p, theta
from theorems.alignment.multi_index.model.linear_family import K, a_teacher
from verify import Claim
from verify.math import (
    E,
    Eq,
    Gaussian,
    Held,
    Integer,
    Ne,
    Normal,
    Rational,
    Real,
    Vectors,
    acos,
    cos,
    dot,
    sin,
    sqrt,
    symbols,
    vector,
)

x1, x2, a, b, r = symbols("x_1 x_2 a b r")
y = vector("y", p - 2)
laws = (x1, Normal(0, 1)), (x2, Normal(0, 1)), (y, Gaussian(p - 2))


def moved(K: Any, theta: Any) -> dict[Held, Held]:
    """The new row mean: a along the teacher, b across it, and r the squared length of the rest."""
    pull = ((cos(theta) - K) * x1 + sin(theta) * x2) / sqrt(p)
    return {a: cos(theta) - pull * x1, b: sin(theta) - pull * x2, r: pull**2 * dot(y, y)}


def angle(a: Held, b: Held, r: Held) -> Held:
    return acos(abs(a) / sqrt(a**2 + b**2 + r))


def minorant(a: Held, b: Held, r: Held) -> Held:
    """A polynomial below sin² of the angle, from the tangent of 1/N at N = 4."""
    return (b**2 + r) * (8 - (a**2 + b**2 + r)) / 16


def mean_angle(K: Any, theta: Any) -> Held:
    return E(angle(*moved(K, theta).values()), *laws)


def stays_large() -> Claim:
    q = symbols("q")
    arccosine = Claim(
        "alignment/theorem-4.arccosine",
        forall={q: Real.closed(0, 1)},
        show=(acos(q) >= 1 - q**2) & (abs(acos(q)) <= 2),
    )
    new, square = moved(a_teacher[K], a_teacher[theta]), a**2 + b**2 + r
    cosine = abs(a) / sqrt(square)

    def bracketed(*mean: Held) -> Held:
        return (abs(angle(*mean)) <= 2) & (angle(*mean) >= minorant(*mean))

    in_numbers = Claim(
        "alignment/theorem-4.scalars",
        forall={a: Real, b: Real, r: Real.at_least(0)},
        assume=[square > 0],
        show=bracketed(a, b, r),
        uses=[(arccosine, {q: cosine})],
        hints=[Eq(1 - cosine**2, (b**2 + r) / square), 1 - cosine**2 >= minorant(a, b, r)],
    )
    c, s, h, e = symbols("c s h e")
    misses = Claim(
        "alignment/theorem-4.misses-the-origin",
        forall={**dict.fromkeys((x1, x2, c, s, e), Real), h: Real.above(0)},
        assume=[c > 0],
        show=(c - e * x1) ** 2 + (s - e * x2) ** 2 + e**2 * h > 0,
    )
    wide = {p: Integer.at_least(1000)}
    t = a_teacher[theta]
    each = Claim(
        "alignment/theorem-4.each-input",
        forall={**wide, x1: Real, x2: Real, y: Vectors(p - 2)},
        assume=[Ne(y, 0)],
        show=bracketed(*new.values()),
        uses=[
            (
                misses,
                {
                    c: cos(t),
                    s: sin(t),
                    h: dot(y, y),
                    e: ((cos(t) - a_teacher[K]) * x1 + sin(t) * x2) / sqrt(p),
                },
            ),
            (in_numbers, new),
        ],
    )
    mean, below = E(angle(*new.values()), *laws), E(minorant(*new.values()), *laws)
    anywhere = [(each, {x1: ..., x2: ..., y: ...})]
    exists = Claim("alignment/theorem-4.mean-exists", forall=wide, show=abs(mean) <= 2, uses=anywhere)
    above = Claim("alignment/theorem-4.above", forall=wide, show=below <= mean, uses=[exists, *anywhere])
    moments = Claim("alignment/theorem-4.moments", forall=wide, show=below >= Rational(1, 5))
    between = Claim(
        "alignment/theorem-4.between",
        forall={a: Real, b: Real},
        assume=[a >= Rational(1, 5), a <= b],
        show=b >= Rational(1, 5),
    )
    return Claim(
        "alignment/theorem-4.stays-large",
        forall=wide,
        show=mean >= Rational(1, 5),
        uses=[above, moments, (between, {a: below, b: mean})],
    )
