"""The lower bound on M over the batch span (Lemma 24).

K is CᵀC, and Σ_c is E c cᵀ for one column c. The least singular value counts zeros, as part (i) needs. The
constant a stands for c_g R²/(2C_g) in the lemma's probability. Part (iv) is in `slopes_kernel`.
"""

from theorems.alignment.multi_index.dynamics import batch_runs as runs
from theorems.alignment.multi_index.model import B, C, M, X, batch, m, p
from theorems.alignment.multi_index.model import two_samples as pair
from verify import Claim
from verify.math import (
    Eq,
    Exists,
    Held,
    Integer,
    Limit,
    Rational,
    Real,
    Symmetric,
    det,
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


# Without the term of part (ii), which only lowers it.
stated_probability = 1 - delta - B * exp(-(epsilon**2) * B * a / (m * log(2 * B / delta)))
tolerances = {epsilon: Real.open(0, 1), delta: Real.open(0, 1)}

gram_matrix_is_bounded_below = Claim(
    "alignment/lemma-24.iii",
    title="s_min(K) ≥ B(1 − ε) s_min(Σ_c) has at least the stated probability, since that is negative",
    source="Lemma 24(iii)",
    note="In the paper's regime this part is true only because it says nothing. Chernoff's bound concerns "
    "the m × m matrix CCᵀ, which is singular for B < m.",
    special_case="a fixed batch size, in the limit of large width",
    forall={**tolerances, a: Real.above(0), B: Integer.at_least(1)},
    show=Limit(stated_probability, m, oo) < 0,
    finding="empty",
    consequence="For m of order p and a fixed batch size, Lemma 24 holds with a negative probability, so it "
    "gives no lower bound on M.",
)

stated_probability_is_high = Claim(
    "alignment/lemma-24.iii.probability",
    title="The probability that the lemma states is high, as its heading says",
    source="Lemma 24, heading and first display",
    note="For m ≍ p and a fixed batch size it tends to 1 − δ − B, which is negative. The term at fault comes "
    "from the Chernoff step of part (iii), which needs B ≫ m. No repair is known.",
    special_case="B = 2 and m → ∞, and only that the probability stays positive for some constants",
    forall=tolerances,
    show=Exists(a, Real.above(0), Limit(stated_probability, m, oo).subs(B, 2) > 0),
    starts=[{epsilon: Rational(1, 2), delta: Rational(1, 2)}],
    expect="refuted",
    finding="empty",
    cause="alignment/lemma-24.iii",
)

scale_is_bounded_below = Claim(
    "alignment/lemma-24.conclusion",
    title="Some batch of two has det K > 0, as the lower bound on λ needs",
    source="Lemma 24, heading and last display",
    note="The last display bounds λ = s_min(K) s_min(X)²/B² below by a positive multiple of pR²/(mB), where "
    "K = CᵀC. For a linear student all rows of C are equal, so λ = 0 on every batch, in every dimension "
    "(alignment/lemma-24.conclusion.singular). That does not contradict the lemma, whose displayed "
    "probability is negative. It shows that a better probability alone would not repair it.",
    cites=[f"alignment/lemma-24.{part}" for part in ("i", "ii", "iii", "iii.probability", "iv")],
    special_case=f"{pair.DESCRIPTION}, and only that λ can be positive",
    show=Exists(pair.X, pair.batches, det(pair.gram) > 0),
    expect="refuted",
    finding="empty",
    starts=[pair.a_network],
    forall=pair.networks,
    cause="alignment/lemma-24.iii",
)

gram_matrix_is_singular = Claim(
    "alignment/lemma-24.conclusion.singular",
    title="For a linear student with W = I, K = CᵀC is singular on every batch of two, in every dimension",
    source="A lemma for Lemma 24 and Theorem 5",
    forall={**pair.networks, pair.X: pair.batches},
    show=Eq(det(pair.gram), 0),
    expect="proved",
)
