"""Moments of a residual e, which is any function of a standard Gaussian input x: Lemmas 5 and 9."""

from theorems.alignment.multi_index.model import W, m, p, weights
from verify import Claim
from verify.math import (
    E,
    Eq,
    ForAll,
    Functions,
    Gaussian,
    Held,
    Integer,
    Real,
    Sum,
    Vectors,
    defined,
    diff,
    dot,
    function,
    norm,
    quantity,
    random,
    sqrt,
    symbols,
    vector,
)

a, b, j, s, t, z, M = symbols("a b j s t z M")
x, e, phi = random("x", Gaussian(p)), function("e", p), function("phi")
w, u, y = (vector(name, p) for name in "wuy")

size = {p: Integer.at_least(1)}
residuals = {**size, e: Functions(p)}
fourth_moment = E(e(x) ** 4)
weighted_residual = E(e(x) ** 2 * norm(x) ** 2)


def split_moments() -> Claim:
    """The Cauchy–Schwarz inequality, before its weight t is chosen. It shows that the mean exists."""
    young = Claim(
        "alignment/lemma-5.young",
        forall={a: Real, b: Real, t: Real.above(0)},
        show=abs(a**2 * b**2) <= t / 2 * a**4 + b**4 / (2 * t),
    )
    return Claim(
        "alignment/lemma-5.split",
        forall={**residuals, t: Real.above(0)},
        assume=[defined(fourth_moment)],
        show=abs(weighted_residual) <= t / 2 * fourth_moment + E(norm(x) ** 4) / (2 * t),
        uses=[(young, {a: ..., b: ...})],
    )


def g(at: Held) -> Held:
    return diff(phi(z), z, at=at)


def row_gradient(row: Held) -> Held:
    """The population gradient in one row of the weights."""
    return E(e(x) / sqrt(m) * g(dot(row, x)) * x)


students = {**residuals, m: Integer.at_least(1), phi: Functions(), M: Real}
bounded_slope = ForAll(s, Real, abs(g(s)) <= M)
given = [bounded_slope, defined(weighted_residual)]
gradient_energy = quantity(r"\|\nabla L\|_F^2", Sum(norm(row_gradient(W[j, :])) ** 2, (j, 0, m - 1)))
share = M**2 / m * weighted_residual


def one_draw() -> Claim:
    """With the residual a and the slope b at the input y, a row's gradient is v."""
    draws = {**size, m: students[m], M: Real, a: Real, b: Real, y: Vectors(p)}
    v, energy = a / sqrt(m) * b * y, M**2 / m * (a**2 * norm(y) ** 2)
    square = Claim(
        "alignment/lemma-9.square", forall=draws, assume=[abs(b) <= M], show=norm(v) ** 2 <= energy
    )
    tangents = Claim(
        "alignment/lemma-9.tangents",
        forall={**size, u: Vectors(p), y: Vectors(p), a: Real},
        assume=[norm(y) ** 2 <= a],
        show=(norm(y) <= 1 + a) & (2 * dot(u, y) - dot(u, u) <= a),
    )
    return Claim(
        "alignment/lemma-9.draw",
        forall={**draws, u: Vectors(p)},
        assume=[abs(b) <= M],
        show=(norm(v) <= 1 + energy) & (2 * dot(u, v) - dot(u, u) <= energy),
        uses=[square, (tangents, {y: v, a: energy})],
    )


def one_row() -> Claim:
    """Jensen's inequality, by the tangent of ‖·‖² at the mean, once that is known to exist."""
    rows, gradient = {**students, w: Vectors(p)}, row_gradient(w)
    draw, each = one_draw(), {a: ..., b: ..., y: ...}
    exists = Claim(
        "alignment/lemma-9.mean-length",
        forall=rows,
        assume=given,
        show=norm(gradient) <= 1 + share,
        uses=[(draw, {**each, u: w})],
    )
    tangent = Claim(
        "alignment/lemma-9.mean-tangent",
        forall={**rows, u: Vectors(p)},
        assume=[*given, defined(gradient)],
        show=2 * dot(u, gradient) - dot(u, u) <= share,
        uses=[(draw, each)],
    )
    touching = Claim(
        "alignment/lemma-9.touching",
        forall={**size, u: Vectors(p), a: Real},
        assume=[2 * dot(u, u) - dot(u, u) <= a],
        show=norm(u) ** 2 <= a,
    )
    return Claim(
        "alignment/lemma-9.row",
        forall=rows,
        assume=given,
        show=defined(gradient) & (norm(gradient) ** 2 <= share),
        uses=[exists, (tangent, {u: gradient}), (touching, {u: gradient, a: share})],
    )


def all_rows() -> Claim:
    """Summing over the rows cancels the factor 1/m."""
    termwise = Claim(
        "alignment/lemma-9.termwise",
        forall={**students, **weights},
        assume=given,
        show=gradient_energy <= Sum(share, (j, 0, m - 1)),
        uses=[(one_row(), {w: ...})],
    )
    total = Sum(M**2 / m * a, (j, 0, m - 1))
    shares = Claim(
        "alignment/lemma-9.shares",
        forall={m: students[m], M: Real, a: Real, b: Real},
        assume=[b <= total],
        show=b <= M**2 * a,
        hints=[Eq(total, M**2 * a)],
    )
    return Claim(
        "alignment/lemma-9.rows",
        forall={**students, **weights},
        assume=given,
        show=gradient_energy <= M**2 * weighted_residual,
        uses=[termwise, (shares, {a: weighted_residual, b: gradient_energy})],
    )
