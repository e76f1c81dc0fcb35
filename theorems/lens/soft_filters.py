"""Newton–Schulz and the damped polar factor as filters on the singular values (Section 4.3).

The gradient has the thin singular value decomposition U diag(s) Vᵀ.
"""

from theorems.lens.lemmas.filters import damping_is_a_filter, filter_starts_linear, iteration_is_a_filter
from theorems.lens.model import d, m
from theorems.lens.model.filters import (
    U,
    V,
    damped,
    damped_filter,
    epsilon,
    filtered,
    modes,
    newton_schulz,
    phi,
    q,
    r,
    s,
    scheme,
    schemes,
    slope,
    thin,
    thin_svd,
)
from theorems.lens.model.frames import frame, orthonormal
from verify import Claim
from verify.math import And, Eq, ForAll, Matrix, Rational, Real, bigO, symbols

i, sigma = symbols("i sigma")
tall = {d: 3, m: 2, r: 2, U: frame([2, 1, 3], 2), V: frame([1, 2], 2)}
wide = {d: 2, m: 3, r: 2, U: frame([1, 2], 2), V: frame([1, 1, 2], 2)}

softened_steps_are_filters = Claim(
    "lens/section-4.3.filter",
    title="Newton–Schulz and damping keep the singular vectors, and the first is linear in a small σ",
    source="Section 4.3",
    forall={**thin_svd, **schemes, epsilon: Real.above(0)},
    assume=[orthonormal(U, r), orthonormal(V, r), ForAll(i, modes, s[i] >= 0)],
    show=And(
        Eq(newton_schulz(thin), filtered(phi)),
        Eq(damped, filtered(damped_filter)),
        bigO(phi(sigma) - slope * sigma, sigma**3, sigma, 0, "+"),
    ),
    cites=["lens/eq-25", "lens/proposition-27", "lens/proposition-28.expansion"],
    uses=[iteration_is_a_filter(), damping_is_a_filter(), filter_starts_linear()],
    note="The section does not write out its “finite polynomial iteration”, and refers to Appendix G. It is "
    "read as equation 26 there, with any real coefficients in each step and any number of steps.",
    at=[
        {**scheme, **tall, q: 2, s: Matrix([Rational(9, 10), Rational(1, 3)])},
        {**scheme, **wide, q: 3, s: Matrix([Rational(1, 2), 0])},
    ],
    expect="proved",
)
