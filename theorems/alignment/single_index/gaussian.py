"""Gaussian integration by parts: Stein's identity (Lemmas 3 and 14) and Price's (Assumption 4).

Stein's identity is stated entry by entry, so one real function stands for each component of a field.
"""

from theorems.alignment.single_index.dynamics import integrals
from theorems.alignment.single_index.model import p, prime, s, t, x, z
from verify import Claim
from verify.math import (
    E,
    Eq,
    ForAll,
    Functions,
    Held,
    Integer,
    Integral,
    Lambda,
    Limit,
    Matrix,
    Rational,
    Real,
    Unit,
    Vectors,
    cos,
    defined,
    diff,
    dot,
    exp,
    eye,
    function,
    measured,
    oo,
    pi,
    quantity,
    sqrt,
    symbols,
    tanh,
    vector,
)

i, r, q, M = symbols("i r q M")
F, f, g, y = function("F", p), function("f"), function("g"), vector("y", p)


def partial_i(point: Held) -> Held:
    return diff(F(point + t * eye(p)[i, :]), t, at=0)


fields = {p: Integer.at_least(1), i: Integer.closed(0, p - 1), F: Functions(p)}
integrable = [defined(E(abs(F(x)))), defined(E(abs(partial_i(x))))]
stein = Eq(E(x[i] * F(x)), E(partial_i(x)))

stein_for_a_function = Claim(
    "alignment/lemma-3",
    title="Stein's identity: E[x g(x)] = E[∇g(x)]",
    source="Lemma 3",
    note="“Suitable integrability” is read as the existence of both means. This is a classical fact. The "
    "proofs of other claims take it on trust, so it is tested here and not proved from itself.",
    forall=fields,
    assume=[ForAll(y, Vectors(p), defined(partial_i(y))), defined(E(x[i] * F(x))), defined(E(partial_i(x)))],
    show=stein,
    prove=False,
)

stein_for_a_field = Claim(
    "alignment/lemma-14",
    title="Stein's identity for each component of an integrable field",
    source="Lemma 14",
    cites=["alignment/lemma-14.parts-step"],
    note="Only the derivative in the direction at hand is assumed, which the lemma's hypotheses provide. "
    "This is a classical fact. The proofs of other claims take it on trust, so it is tested here and not "
    "proved from itself.",
    forall=fields,
    assume=[ForAll(y, Vectors(p), defined(partial_i(y))), *integrable],
    show=stein,
    prove=False,
)

density = exp(-(t**2) / 2) / sqrt(2 * pi)
line = (t, -oo, oo)
weighted = Integral(f(t) * -diff(density, t), line)
boundary = Limit(f(t) * density, t, oo) - Limit(f(t) * density, t, -oo)
by_parts = Integral(prime(f, t) * density, line)
smooth = [
    ForAll(s, Real, defined(prime(f, s))),
    defined(Integral(abs(f(t)) * density, line)),
    defined(Integral(abs(prime(f, t)) * density, line)),
]

parts_with_the_printed_signs = Claim(
    "alignment/lemma-14.parts-step",
    title="Integration by parts against the Gaussian density, with the printed signs",
    source="Proof of Lemma 14",
    expect="refuted",
    finding="typo",
    note="The right side has the wrong sign: f(t) = t gives 1 = −1. The next display is right.",
    forall={f: Functions()},
    assume=smooth,
    show=Eq(weighted, boundary - by_parts),
    starts=[{f: Lambda(z, z)}],
)

parts_with_the_signs_reversed = Claim(
    "alignment/lemma-14.parts-step.repaired",
    title="Integration by parts against the Gaussian density, with the right side negated",
    source="Proof of Lemma 14",
    forall={f: Functions()},
    assume=smooth,
    show=Eq(weighted, by_parts - boundary),
    starts=[{f: Lambda(z, z)}],
    prove=False,
)


def kernel(correlation: Held) -> Held:
    return measured(r"\kappa", measure=integrals.value_kernel, of=(g, correlation))


kernel_slope = measured(r"\kappa'", measure=integrals.kernel_derivative, of=(g, r))
slope_kernel = measured(r"E[g'(Z_1) g'(Z_2)]", measure=integrals.slope_kernel, of=(g, r))

a, b, c, G = vector("a", p), vector("b", p), vector("c", p), symbols("G")
axes = {p: Integer.at_least(1), g: Functions(), a: Unit(p), b: Unit(p), c: Unit(p)}
steep = E(prime(g, dot(a, x)) ** 2)


def kappa(axis: Held) -> Held:
    """E g(Z₁) g(Z₂), where Z₁ = a·x and Z₂ = axis·x have the correlation a·axis."""
    mean = E(g(dot(a, x)) * g(dot(axis, x)))
    return quantity(r"\kappa", mean, measure=integrals.value_kernel, of=(g, dot(a, axis)))


change, distance = abs(kappa(b) - kappa(c)), abs(dot(a, b) - dot(a, c))


def mean_square() -> Claim:
    given = [ForAll(s, Real, abs(f(s)) <= M)]
    square = Claim(
        "alignment/assumption-4.square",
        forall={f: Functions(), M: Real, t: Real},
        assume=given,
        show=abs(f(t) ** 2) <= M**2,
        hints=[abs(f(t)) <= M],
    )
    return Claim(
        "alignment/assumption-4.mean-square",
        forall={p: axes[p], a: axes[a], f: Functions(), M: Real},
        assume=given,
        show=abs(E(f(dot(a, x)) ** 2)) <= M**2,
        uses=[(square, {t: ...})],
    )


def mean_value() -> Claim:
    return Claim(
        "alignment/assumption-4.mean-value",
        forall=axes,
        assume=[ForAll(s, Real, defined(prime(g, s))), defined(E(g(dot(a, x)) ** 2)), defined(steep)],
        show=change <= distance * steep,
    )


kernel_is_lipschitz = Claim(
    "alignment/assumption-4.price.lipschitz",
    title="By Price's theorem, |κ(ρ) − κ(ρ′)| ≤ ‖g′‖∞² |ρ − ρ′|",
    source="Assumption 4",
    expect="proved",
    note="The correlations ρ = a·b and ρ′ = a·c are any in [−1, 1], and g need not be even. The paper cites "
    "Price's identity, and this proof takes it on trust. It is tested in alignment/assumption-4.price.",
    forall={**axes, G: Real, M: Real},
    assume=[ForAll(s, Real, abs(g(s)) <= G), ForAll(s, Real, abs(prime(g, s)) <= M)],
    show=change <= M**2 * distance,
    uses=[(mean_square(), {f: g, M: G}), (mean_square(), {f: Lambda(t, prime(g, t))}), mean_value()],
    at=[
        {p: 2, g: Lambda(z, cos(z)), G: 1, M: 1, a: Matrix([1, 0]), b: Matrix([3, 4]) / 5, c: Matrix([0, 1])}
    ],
)

price = Claim(
    "alignment/assumption-4.price",
    title="Price's identity, and the Lipschitz bound that it gives the kernel",
    source="Assumption 4",
    note="The identity is a classical fact, so it is tested here and not proved from itself.",
    forall={g: Functions(), M: Real.above(0), r: Real.open(-1, 1), q: Real.closed(-1, 1)},
    assume=[ForAll(s, Real, Eq(g(-s), g(s))), ForAll(s, Real, abs(prime(g, s)) <= M)],
    show=Eq(kernel_slope, slope_kernel) & (abs(kernel(r) - kernel(q)) <= M**2 * abs(r - q)),
    at=[
        {g: Lambda(z, 1 - tanh(z) ** 2), M: Rational(77, 100), r: Rational(1, 2), q: 1},
        {g: Lambda(z, cos(z)), M: 1, r: Rational(-9, 10), q: 0},
        {g: Lambda(z, cos(3 * z)), M: 3, r: Rational(99, 100), q: 1},
        # This g′ is nearly a square wave, so the kernel's slope reaches two thirds of the bound.
        {g: Lambda(z, cos(2 * z) / 10 + cos(6 * z) / 180), M: Rational(7, 40), r: Rational(99, 100), q: 1},
    ],
)
