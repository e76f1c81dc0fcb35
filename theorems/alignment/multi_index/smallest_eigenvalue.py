"""The lower bound on M over the batch span (Lemma 24).

K is CᵀC, and Σ_c is E c cᵀ for one column c. The least singular value counts zeros, as part (i) needs. The
constant a stands for c_g R²/(2C_g) in the lemma's probability. Part (iv) is in `slopes_kernel`.
"""

from theorems.alignment.multi_index import batch_runs as runs
from theorems.alignment.multi_index import linear_family as linear
from theorems.alignment.multi_index.batch_span import some_batch_has_full_rank
from theorems.alignment.multi_index.model import B, C, M, X, batch, m, p
from verify import Claim
from verify.math import (
    Exists,
    Held,
    Integer,
    Limit,
    Rational,
    Real,
    Symmetric,
    eigmin,
    exp,
    is_psd,
    log,
    matrix,
    measured,
    oo,
    pinv,
    polar,
    sqrt,
    symbols,
)

floor = eigmin(C.T @ C) * eigmin(X.T @ X) / B**2
Y = matrix("Y", B, B)
congruences = {p: batch[p], B: batch[B], X: batch[X], Y: Symmetric(B)}


def congruence(outer: Held, inner: Held) -> tuple[Claim, dict[Held, Held]]:
    bound = is_psd(X @ Y @ X.T - eigmin(Y) * (X @ X.T))
    return Claim("a congruence keeps a lower bound", forall=congruences, show=bound), {X: outer, Y: inner}


gradient_is_bounded_below_on_the_span = Claim(
    "alignment/lemma-24.i",
    title="M ⪰ λΠ with λ = s_min(K) s_min(X)²/B²",
    source="Lemma 24(i)",
    forall=batch,
    show=is_psd(M - floor * (X @ pinv(X))),
    uses=[congruence(X, C.T @ C), congruence(polar(X), X.T @ X)],
    expect="proved",
)

epsilon, delta, a = symbols("epsilon delta a")
level = sqrt(p) - sqrt(B) - epsilon * sqrt(p)

batches_are_not_flat = Claim(
    "alignment/lemma-24.ii",
    title="s_min(X) ≥ √p − √B − ε√p, except with probability 2 exp(−c ε² p)",
    source="Lemma 24(ii)",
    note="The constant is the classical c = 1/2 of Gaussian concentration.",
    forall={p: Integer.at_least(2), B: Integer.closed(1, p - 1), epsilon: Real.open(0, 1 - sqrt(B / p))},
    show=measured(r"\mathbb P", measure=runs.smallest_singular_value_below, of=(p, B, level))
    <= 2 * exp(-(epsilon**2) * p / 2),
    at=[{p: 64, B: B_, epsilon: Rational(k, 8)} for B_ in (1, 8) for k in (2, 3)],
)


def stated_probability(width: Held | int) -> Held:
    """Without the term of part (ii), which vanishes as p grows."""
    return 1 - delta - B * exp(-(epsilon**2) * B * a / (width * log(2 * B / delta)))


tolerances = {epsilon: Real.open(0, 1), delta: Real.open(0, 1)}
positive_when_wide = Exists(a, Real.above(0), Limit(stated_probability(m), m, oo).subs(B, 2) > 0)
valid_when_narrow = some_batch_has_full_rank | Exists(
    a, Real.above(0), Limit(stated_probability(1), B, oo) <= 0
)

gram_matrix_is_bounded_below = Claim(
    "alignment/lemma-24.iii",
    title="With a high probability, which the lemma states, s_min(K) ≥ B(1 − ε) s_min(Σ_c)",
    source="Lemma 24(iii)",
    note="Both readings fail. In the paper's regime m ≍ p the stated probability is negative, so it is not "
    "high and nothing is bounded. It is positive only for B ≫ m, where K is singular and the event is "
    "impossible. Chernoff's bound concerns CCᵀ and not K. No repair is known.",
    special_case="either B = 2 and m → ∞, where the probability is to be positive; or m = 1 and p ≫ B → ∞, "
    "where some batch is to meet the bound if the probability stays positive",
    forall=tolerances,
    show=positive_when_wide | valid_when_narrow,
    starts=[{epsilon: Rational(1, 2), delta: Rational(1, 2)}],
    expect="refuted",
    finding="result",
)

probability_is_negative_for_wide_networks = Claim(
    "alignment/lemma-24.iii.wide-networks",
    title="At a fixed batch size, the stated probability is negative for every large width",
    source="Lemma 24",
    forall={**tolerances, a: Real.above(0), B: Integer.at_least(1)},
    show=Limit(stated_probability(m), m, oo) < 0,
    expect="proved",
)

scale_is_bounded_below = Claim(
    "alignment/lemma-24.conclusion",
    title="With high probability, λ ≥ c_g (1 − ε_B)(1 − √(B/p) − ε_X)² pR²/(mB)",
    source="Lemma 24, heading and last display",
    note="The bound is positive, but a linear student has λ = 0 for every batch of two or more. This takes "
    "'high probability' from the lemma's heading. The displayed probability is negative for m ≍ p, so read "
    "alone it asserts nothing. No repair is known.",
    cites=[f"alignment/lemma-24.{part}" for part in ("i", "ii", "iii", "iv")],
    special_case=f"{linear.DESCRIPTION}, B = 2, and only that some batch has λ > 0",
    show=some_batch_has_full_rank,
    expect="refuted",
    finding="result",
)
