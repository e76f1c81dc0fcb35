"""Newton–Schulz and the damped polar factor as filters on the singular values (Section 4.3).

The gradient is U diag(s) Vᵀ, where U and V are the first r columns of orthogonal matrices P and R.
Step t of the q steps has its own coefficients a[t], b[t] and c[t].
"""

from typing import Any

from theorems.lens.dynamics.filters import real_damping, real_iteration
from theorems.lens.model import d, m, sizes
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Integer,
    Matrix,
    Min,
    Orthogonal,
    Product,
    Rational,
    Real,
    Vectors,
    bigO,
    diag,
    eye,
    inv,
    is_psd,
    matrix,
    quantity,
    recur,
    sqrt,
    sqrtm,
    symbols,
    tabulate,
    vector,
)

q, r, t, sigma, epsilon = symbols("q r t sigma epsilon")
P, R, s = matrix("P", d, d), matrix("R", m, m), vector("s", r)
U, V = tabulate(lambda i, j: P[i, j], d, r), tabulate(lambda i, j: R[i, j], m, r)
a, b, c = (vector(name, q) for name in "abc")
G = U @ diag(s) @ V.T


def phi(x: Held) -> Held:
    return recur(lambda y, t: a[t] * y + b[t] * y**3 + c[t] * y**5, x, q)


def filtered(image: Any) -> Held:
    return U @ diag(tabulate(lambda i: image(s[i]), r)) @ V.T


iteration = recur(lambda Z, t: a[t] * Z + b[t] * Z @ Z.T @ Z + c[t] * Z @ Z.T @ Z @ Z.T @ Z, G, q, name="Z")
newton_schulz = quantity("Z_q", iteration, measure=real_iteration, of=(G, a, b, c))
damped = quantity(
    r"Q_\epsilon", inv(sqrtm(G @ G.T + epsilon * eye(d))) @ G, measure=real_damping, of=(G, epsilon)
)

softened_steps_are_filters = Claim(
    "lens/section-4.3.filter",
    title="Newton–Schulz and damping keep the singular vectors, and the first is linear in a small σ",
    source="Section 4.3",
    special_case="iterations whose steps are odd polynomials of degree at most 5",
    forall={
        **sizes,
        r: Integer.closed(1, Min(d, m)),
        q: Integer.at_least(1),
        P: Orthogonal(d),
        R: Orthogonal(m),
        s: Vectors(r),
        **dict.fromkeys((a, b, c), Vectors(q)),
        epsilon: Real.above(0),
    },
    assume=[is_psd(diag(s))],
    show=And(
        Eq(newton_schulz, filtered(phi)),
        Eq(damped, filtered(lambda x: x / sqrt(x**2 + epsilon))),
        bigO(phi(sigma) - Product(a[t], (t, 0, q - 1)) * sigma, sigma**3, sigma, 0, "+"),
    ),
    cites=["lens/eq-25", "lens/proposition-27", "lens/proposition-28.expansion"],
    prove=False,
    at=[
        {d: 3, m: 2, r: 2, q: 2, s: Matrix([Rational(9, 10), Rational(1, 3)])},
        {d: 2, m: 3, r: 2, q: 3, s: Matrix([Rational(1, 2), 0])},
    ],
)
