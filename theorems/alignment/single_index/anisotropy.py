"""Muon's mean step for inputs N(0, Σ) that are far from isotropic: Remark 2.

The step is m = E[sign(a·x) x/|x|]. Three covariances are used: a projection, one spike λ above the
identity with a along it, and diag(λ, 1) with a = (1, 1).
"""

from theorems.alignment.single_index.dynamics import steps
from theorems.alignment.single_index.model import kappa, p, t
from verify import Claim
from verify.math import (
    Eq,
    Held,
    Integer,
    Integral,
    Matrix,
    Rational,
    Real,
    asymptotic,
    atan,
    bigO,
    cos,
    littleo,
    measured,
    oo,
    pi,
    quantity,
    sin,
    sqrt,
    symbols,
)

k, c, lam, alpha = symbols("k c lambda alpha")
DIMENSIONS = {p: [4**n for n in range(3, 9)]}


def spiked_step(spike: Held) -> Held:
    return measured("m_1", measure=steps.mean_spiked_step, of=(spike, p))


def printed_step(spike: Held, trace: Held) -> Held:
    """The remark's leading term along a, an eigenvector of Σ with the eigenvalue ``spike``."""
    return sqrt(2 / pi) / sqrt(trace) * spike / sqrt(spike)


formula_holds_in_low_intrinsic_dimension = Claim(
    "alignment/remark-2.a-formula",
    title="For anisotropic inputs, the mean step is √(2/π) Σa/√(tr Σ · aᵀΣa) to leading order",
    source="Remark 2(A)",
    expect="refuted",
    finding="missing hypothesis",
    cites=["alignment/lemma-2.mean-direction"],
    special_case="Σ projects onto k fixed coordinates that span a, so the step has length κ_k for every p",
    note="The formula replaces |x| by √(tr Σ). That fails when a few directions carry the variance, "
    "and those are the cases to which the remark applies it.",
    forall={k: Integer.at_least(2)},
    show=Eq(kappa.subs(p, k), printed_step(Rational(1), k)),
    starts=[{k: 2}],
)

formula_holds_for_a_large_spike = Claim(
    "alignment/remark-2.a-formula.spike",
    title="The formula holds when one eigenvalue is comparable to the trace",
    source="Remark 2(A)",
    expect="rejected",
    note="With half of the trace in the spike, the step tends to 0.523 and the formula to 0.564.",
    forall={c: Real.above(0)},
    show=Eq(
        measured(r"m_\infty", measure=steps.mean_spiked_step, of=(c * 10**9, 10**9)), printed_step(c, c + 1)
    ),
    at=[{c: 1}],
)

formula_holds_if_no_direction_dominates = Claim(
    "alignment/remark-2.a-formula.repaired",
    title="The formula holds if the largest eigenvalue is negligible beside the trace",
    source="Remark 2(A)",
    special_case="one spike p^α with α < 1 above the identity, and a along it",
    note="The step then tends to 0, so the formula never describes a step of constant size.",
    forall={alpha: Real.right_open(0, 1)},
    show=asymptotic(spiked_step(p**alpha), printed_step(p**alpha, p**alpha + p - 1), p, oo, integer=True),
    at=[{alpha: Rational(1, 2)}, {alpha: Rational(2, 3)}],
    ladders=DIMENSIONS,
)

a_large_spike_keeps_the_step_large = Claim(
    "alignment/remark-2.spiked-order",
    title="With an eigenvalue comparable to the trace, the mean step stays of order 1",
    source="Remark 2(A), 2(B)",
    special_case="one spike cp above the identity, and a along it",
    forall={c: Real.above(0)},
    show=bigO(1, spiked_step(c * p), p, oo, integer=True),
    at=[{c: Rational(1, 4)}, {c: 1}, {c: 20}],
    ladders=DIMENSIONS,
)

# x is a multiple of (√λ cos t, sin t) with t uniform, and a·x > 0 on half of a turn.
middle, length = atan(1 / sqrt(lam)), sqrt(lam * cos(t) ** 2 + sin(t) ** 2)
half_turn = (t, middle - pi / 2, middle + pi / 2)
planar_step = quantity(
    "m",
    Matrix([Integral(sqrt(lam) * cos(t) / length, half_turn), Integral(sin(t) / length, half_turn)]) / pi,
    measure=steps.mean_elliptical_step,
    of=(Matrix([lam, 1]), Matrix([1, 1])),
)

mean_step_is_a_principal_direction = Claim(
    "alignment/remark-2.b-direction",
    title="For anisotropic inputs, the mean step is parallel to a principal direction",
    source="Remark 2(B)",
    expect="refuted",
    finding="wording",
    cites=["alignment/lemma-2.mean-direction"],
    special_case="Σ = diag(λ, 1) with λ ≥ 100, and a = (1, 1)",
    note="The wording is informal. Read exactly it fails, since the step keeps a part along each axis. "
    "It holds if a is itself a principal direction, and here also as a limit of growing anisotropy.",
    forall={lam: Real.at_least(100)},
    show=Eq(planar_step[0], 0) | Eq(planar_step[1], 0),
    starts=[{lam: 100}],
)

sampled_planar_step = measured(
    r"\hat m", measure=steps.mean_elliptical_step, of=(Matrix([lam, 1]), Matrix([1, 1])), shape=(2,)
)

mean_step_turns_to_the_leading_direction = Claim(
    "alignment/remark-2.b-direction.repaired",
    title="As the anisotropy grows, the mean step turns towards the leading direction",
    source="Remark 2(B)",
    special_case="Σ = diag(λ, 1) and a = (1, 1)",
    show=littleo(sampled_planar_step[1], sampled_planar_step[0], lam, oo),
    ladders={lam: [4**n for n in range(1, 7)]},
)
