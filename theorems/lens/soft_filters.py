"""Newton–Schulz and the damped polar factor as filters on the singular values (Section 4.3).

The gradient has the thin singular value decomposition U diag(s) Vᵀ.
"""

from theorems.lens.lemmas.filters import (
    both_orthonormal,
    damping_is_a_filter,
    filter_starts_linear,
    iteration_is_a_filter,
)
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
from theorems.lens.model.frames import frame
from verify import Claim
from verify.math import (
    And,
    Eq,
    ForAll,
    Functions,
    Held,
    Integer,
    Matrix,
    Rational,
    Real,
    bigO,
    function,
    recur,
    symbols,
)

i, k, n, sigma = symbols("i k n sigma")
tall = {d: 3, m: 2, r: 2, U: frame([2, 1, 3], 2), V: frame([1, 2], 2)}
wide = {d: 2, m: 3, r: 2, U: frame([1, 2], 2), V: frame([1, 1, 2], 2)}

softened_steps_are_filters = Claim(
    "lens/section-4.3.filter",
    title="Newton–Schulz and damping keep the singular vectors, and the first is linear in a small σ",
    source="Section 4.3",
    forall={**thin_svd, **schemes, epsilon: Real.above(0)},
    assume=[*both_orthonormal, ForAll(i, modes, s[i] >= 0)],
    show=And(
        Eq(newton_schulz(thin), filtered(phi)),
        Eq(damped, filtered(damped_filter)),
        bigO(phi(sigma) - slope * sigma, sigma**3, sigma, 0, "+"),
    ),
    cites=["lens/eq-25", "lens/proposition-27", "lens/proposition-28.expansion"],
    uses=[iteration_is_a_filter(), damping_is_a_filter(), filter_starts_linear()],
    note="Newton–Schulz is equation 26, with any real coefficients in each step and any number of steps. "
    "What the section says of any polynomial iteration is lens/section-4.3.any-degree.",
    at=[
        {**scheme, **tall, q: 2, s: Matrix([Rational(9, 10), Rational(1, 3)])},
        {**scheme, **wide, q: 3, s: Matrix([Rational(1, 2), 0])},
    ],
    expect="proved",
)

h = function("h", 2)
polynomials = {**thin_svd, h: Functions(2), n: Integer.at_least(0)}


def coefficient(t: Held, j: Held | int) -> Held:
    return h(Matrix([t, j]))


def matrix_step(Z: Held, t: Held) -> Held:
    """Σⱼ h(t, j) (ZZᵀ)ⁿ⁻ʲ Z, by Horner's rule."""
    return recur(lambda Y, j: coefficient(t, j + 1) * Z + Z @ Z.T @ Y, coefficient(t, 0) * Z, n, name="Y")


def scalar_step(x: Held, t: Held) -> Held:
    return recur(lambda y, j: coefficient(t, j + 1) * x + x**2 * y, coefficient(t, 0) * x, n, name="y")


def one_step() -> Claim:
    return Claim(
        "lens/section-4.3.step",
        forall={**polynomials, k: Real},
        assume=both_orthonormal,
        show=Eq(matrix_step(thin, k), filtered(lambda x: scalar_step(x, k))),
    )


polynomial_steps_are_filters = Claim(
    "lens/section-4.3.any-degree",
    title="Any finite iteration Z ↦ pₜ(ZZᵀ) Z keeps the singular vectors, and filters each singular value",
    source="Section 4.3",
    forall={**polynomials, q: Integer.at_least(0)},
    assume=both_orthonormal,
    show=Eq(recur(matrix_step, thin, q, name="Z"), filtered(lambda x: recur(scalar_step, x, q))),
    uses=[(one_step(), {s: ..., k: ...})],
    note="The polynomial pₜ of step t has any real coefficients h(t, j), and any degree up to n.",
    expect="proved",
)
