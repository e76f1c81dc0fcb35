"""The span of a batch, and M = GᵀG on it (Lemmas 21 and 22, and the conditioning in Theorem 5).

Π projects on the span of the batch. The *sandwich* is κ₋λΠ ⪯ M ⪯ κ₊λΠ, with λ = pR²/(mB) in Theorem 5.
"""

from typing import Any

from theorems.alignment.multi_index.dynamics import batch_runs, linear_runs, sine_runs
from theorems.alignment.multi_index.model import (
    B,
    C,
    G,
    X,
    batch,
    inverse_root,
    m,
    p,
    theta,
)
from theorems.alignment.multi_index.model import linear_family as linear
from theorems.alignment.multi_index.model import sine_family as sine
from theorems.alignment.multi_index.model import two_samples as pair
from theorems.alignment.multi_index.model.linear_family import K
from verify import Claim, Plot
from verify.math import (
    PSD,
    And,
    Eq,
    Exists,
    Held,
    Integer,
    Matrix,
    Rational,
    Real,
    Symmetric,
    Unit,
    Vectors,
    bigO,
    dot,
    exp,
    eye,
    is_psd,
    log,
    matrix,
    measured,
    norm,
    oo,
    pinv,
    rank,
    sqrt,
    sqrtm,
    symbols,
    trace,
    vector,
)
from verify.simulate import Approximate, Lab, draw_scaling

low, high, scale, epsilon = symbols("kappa_minus kappa_plus lambda epsilon")
M, Pi, a = matrix("M", p, p), matrix("Pi", p, p), vector("a", p)
rayleigh, outside = dot(a, inverse_root(M) @ a), eye(p) - Pi

sandwich_bounds_the_inverse_root = Claim(
    "alignment/lemma-21",
    title="Under the sandwich, aᵀM^(−1/2)a lies between ‖Πa‖²/√(κ₊λ) and ‖Πa‖²/√(κ₋λ)",
    source="Lemma 21",
    forall={
        p: Integer.at_least(1),
        M: PSD(p),
        Pi: Symmetric(p),
        a: Unit(p),
        scale: Real.above(0),
        low: Real.above(0),
        high: Real.at_least(low),
    },
    assume=[Eq(Pi @ Pi, Pi), is_psd(M - low * scale * Pi), is_psd(high * scale * Pi - M)],
    show=(norm(Pi @ a) ** 2 / sqrt(high * scale) <= rayleigh)
    & (rayleigh <= norm(Pi @ a) ** 2 / sqrt(low * scale)),
    hints=[
        trace(outside @ M @ outside) <= 0,
        Eq(outside @ M, 0),
        Eq(M @ pinv(M), Pi),
        low * scale * norm(inverse_root(M) @ a) ** 2 <= norm(Pi @ a) ** 2,
        rayleigh**2 <= norm(Pi @ a) ** 2 * norm(inverse_root(M) @ a) ** 2,
        dot(a, sqrtm(M) @ a) ** 2 <= high * scale * norm(Pi @ a) ** 4,
        norm(Pi @ a) ** 4 <= dot(a, sqrtm(M) @ a) * rayleigh,
    ],
    expect="proved",
    starts=[
        {
            p: 3,
            M: Matrix([[3, 1, 0], [1, 2, 0], [0, 0, 0]]),
            Pi: Matrix([[1, 0, 0], [0, 1, 0], [0, 0, 0]]),
            a: Matrix([2, 1, 2]) / 3,
            scale: 1,
            low: 1,
            high: 4,
        },
        # Both bounds are attained, with Πa shorter than a.
        {
            p: 2,
            M: Matrix([[36, 0], [0, 0]]),
            Pi: Matrix([[1, 0], [0, 0]]),
            a: Matrix([3, 4]) / 5,
            scale: 9,
            low: 4,
            high: 4,
        },
    ],
)


def concentration(name: str, side: int) -> Held:
    """The tail is that of the Beta law, whose exponent is at least a multiple of ε²B."""
    seen = measured(rf"\mathbb P_{{{name}}}", measure=batch_runs.OverlapTail(side), of=(p, B, epsilon))
    log_tail = measured(rf"\log I_{{{name}}}", measure=batch_runs.LogBetaTail(side), of=(p, B, epsilon))
    return Eq(seen, exp(log_tail)) & bigO(epsilon**2 * B, log(2) - log_tail.subs(p, 8 * B), B, oo)


overlap_concentrates = Claim(
    "alignment/lemma-22",
    title="‖Πa‖² is within a factor 1 ± ε of B/p, except with probability 2 exp(−cε²B) on each side",
    source="Lemma 22",
    note="B ≤ p is tacit, and follows from Assumption 9. Once (1 − ε)B > p the event is impossible.",
    special_case="even p and B; the exponent is followed along p = 8B",
    forall={p: Integer.at_least(2), B: Integer.closed(1, p), epsilon: Real.open(0, 1)},
    show=And(concentration("-", -1), concentration("+", 1)),
    at=[{p: 12, B: 2, epsilon: Rational(3, 4)}, {p: 12, B: 4, epsilon: Rational(1, 3)}],
    ladders={B: [4**k for k in range(4, 9)]},
)


batches_are_well_conditioned = Claim(
    "alignment/theorem-5.batch-conditioning",
    title="Some batch of two gives M the rank 2 that the sandwich's lower bound needs",
    source="Theorem 5",
    note="The sandwich κ₋λΠ ⪯ M ⪯ κ₊λΠ, with λ = pR²/(mB), is to hold with probability 1 − o(1). It is not "
    "proved, and is read as a hypothesis. Its lower bound gives M the rank B of Π. For a linear student all "
    "rows of C are equal, so M has rank at most 1 on every batch, in every dimension "
    "(alignment/lemma-24.conclusion.singular). For other students the upper bound fails, as λ is too small "
    "by the factor m (alignment/theorem-5.batch-conditioning.scale).",
    cites=["alignment/lemma-24.conclusion"],
    special_case=f"{pair.DESCRIPTION}, and only the rank of M",
    show=Exists(pair.X, pair.batches, rank(pair.M) >= 2),
    expect="refuted",
    finding="empty",
    starts=[pair.a_network],
    forall=pair.networks,
    consequence="Theorem 5 and Corollary 3 rest on a condition that cannot hold while the residual stays "
    "away from 0, so they say nothing about such networks.",
)

top = measured(r"\lambda_{\max}(M)", measure=sine_runs.top_eigenvalue, of=(p, B))
R = sine.R.subs(K, 1)


def draw_the_top_eigenvalue(figure: Any, lab: Lab) -> None:
    def printed(p: int) -> Approximate:
        return Approximate(sine_runs.Population("residual")(lab, p).value ** 2 / 4, 0)

    curves = {"largest eigenvalue of M": lambda p: sine_runs.top_eigenvalue(lab, p, 4), "printed λ": printed}
    draw_scaling(figure, [8, 16, 64, 256], curves, x="dimension p", y="eigenvalue")


top_eigenvalue_has_the_printed_scale = Claim(
    "alignment/theorem-5.batch-conditioning.scale",
    title="The largest eigenvalue of M is O(pR²/(mB)) with probability 1 − o(1)",
    source="Theorem 5",
    note="The median is m times larger, so the sandwich's upper bound fails at least half the time. The "
    "proof of Corollary 3 itself uses the scale pR²/B.",
    special_case=sine.DESCRIPTION,
    forall={B: Integer.at_least(1)},
    show=bigO(top, p * R**2 / (p * B), p, oo),
    at=[{B: 4}],
    ladders={p: [8, 16, 64, 256]},
    plots=[Plot(f"The median over batches of 4, with {sine.DESCRIPTION}.", draw_the_top_eigenvalue)],
    expect="rejected",
    finding="empty",
    cause="alignment/theorem-5.batch-conditioning",
)

y = vector("y", p)
share, residual = symbols("q R")

typical_batches_break_the_sandwich = Claim(
    "alignment/theorem-5.batch-conditioning.typical-batch",
    title="If m > 2κ₊B/q, a batch with ‖CXᵀy‖² ≥ qR² for some ‖y‖² ≤ 2/p breaks the sandwich's upper bound",
    source="Theorem 5",
    note="Take y with Xᵀy the first axis, so that CXᵀy is the first column of C. Under Assumption 9, "
    "‖y‖² is near 1/p and m/B is unbounded. If R stays away from 0, that column carries a fixed share q of "
    "R² with a fixed probability, so the sandwich cannot have probability 1 − o(1). These probabilities are "
    "argued and not checked; the inequality for such a batch is checked.",
    forall={**batch, y: Vectors(p), **dict.fromkeys((share, residual, high), Real.above(0))},
    assume=[norm(C @ X.T @ y) ** 2 >= share * residual**2, norm(y) ** 2 <= 2 / p, m > 2 * high * B / share],
    show=norm(G @ y) ** 2 > high * p * residual**2 / (m * B) * norm(y) ** 2,
    expect="proved",
    auxiliary=True,
)

linear_top = measured(r"\lambda_{\max}(M)", measure=linear_runs.top_eigenvalue, of=(p, K, theta))

top_eigenvalue_is_larger = Claim(
    "alignment/theorem-5.batch-conditioning.repaired",
    title="The median of the largest eigenvalue of M has the order pR²/B",
    source="Theorem 5",
    note="At fixed B the residuals fluctuate, so no sandwich with fixed constants has probability near 1.",
    special_case=f"{linear.DESCRIPTION}, with B = 1",
    forall=linear.teachers,
    show=bigO(linear_top, p * linear.R**2, p, oo) & bigO(p * linear.R**2, linear_top, p, oo),
    at=[linear.a_teacher],
)
