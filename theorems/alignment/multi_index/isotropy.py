"""The rows stay nearly isotropic (Assumptions 5, 7 and 12, Theorem 2, Lemma 10 and Footnote 1).

S is the covariance of the rows, and S′ is S less its mean eigenvalue. A bound that holds with high
probability bounds the median, which is what the simulations read.
"""

from typing import Any

from theorems.alignment.multi_index.dynamics import row_runs as runs
from theorems.alignment.multi_index.model import p
from verify import Claim
from verify.math import (
    And,
    Held,
    Integer,
    Max,
    Rational,
    bigO,
    littleo,
    measured,
    oo,
    quantity,
    sqrt,
    symbols,
)

OPTIMIZERS = ("sgd", "muon")
RANDOM_ROWS = f"m = p random unit rows, tanh, B = 4 and T = {runs.HORIZON}"
dimensions = {p: [8, 12, 16, 48, 144]}


def initial(*, heavy: bool) -> Held:
    return measured(r"\|S'_0\|_F", measure=runs.InitialAnisotropy(heavy), of=(p,))


def largest(optimizer: str, eta: Any) -> Held:
    name = rf"\max_t\|S'_t\|_F^{{\mathrm{{{optimizer}}}}}"
    return measured(name, measure=runs.AnisotropyOnTheHorizon(optimizer), of=(p, eta))


def largest_change(optimizer: str, eta: Held) -> Held:
    name = rf"\max_t\|S'_t - S'_0\|_F^{{\mathrm{{{optimizer}}}}}"
    return measured(name, measure=runs.AnisotropyOnTheHorizon(optimizer, change=True), of=(p, eta))


invariant_rows_are_isotropic = Claim(
    "alignment/assumption-5.example",
    title="Independent rotation-invariant rows of covariance I/p have ‖S′₀‖_F = O_P(p^(−1/2))",
    source="Assumption 5",
    note="The rows are taken to have bounded length, as Assumption 8 requires. Some such bound is needed.",
    special_case="m = p, and unit rows",
    show=bigO(initial(heavy=False), 1 / sqrt(p), p, oo),
    ladders=dimensions,
)

long_rows_are_not_isotropic = Claim(
    "alignment/assumption-5.example.long-rows",
    title="Without Assumption 8, a few long rows can carry the covariance and keep ‖S′₀‖_F above 1/4",
    source="Assumption 5",
    special_case="m = p, and a row has length √(p/4) with probability 4/p and is 0 otherwise",
    note="About four rows are long, and each adds an eigenvalue near 1/4.",
    forall={p: Integer.at_least(24)},
    show=initial(heavy=True) > Rational(1, 4),
    at=[{p: 24}, {p: 192}],
)

after_a_step = measured(
    r"\|S'_1\|_F", measure=runs.anisotropy_after_a_step_from_a_long_mean, of=(p, 8 / sqrt(p))
)

isotropy_persists = Claim(
    "alignment/assumption-7.persistence",
    title="Under the other assumptions, ‖S′ₜ‖_F stays O(p^(−1/2)) on a fixed horizon",
    source="Assumption 7 and the opening of Section 4.4",
    note="None of Assumptions 1 to 11 makes the row mean short. If it has order 1, the residual has order "
    "√m, and one SGD step of the size that Assumption 6 allows gives ‖S′‖_F order 1, while the row norms "
    "stay bounded. What is missing is the bound on E e⁴ that Lemma 5 supposes. The shorter steps of "
    "Theorem 2 do not do this.",
    cites=["alignment/theorem-2"],
    special_case="the unit rows (e₁ + eⱼ)/√2, tanh, and one SGD step with B = 4 and η = 8p^(−1/2)",
    show=bigO(after_a_step, 1 / sqrt(p), p, oo),
    ladders={p: [4, 16, 64, 256]},
    expect="rejected",
    finding="missing hypothesis",
)

isotropy_persists_with_a_bounded_residual = Claim(
    "alignment/assumption-7.persistence.repaired",
    title="The same, if the residual has a bounded fourth moment",
    source="Assumption 7 and the opening of Section 4.4",
    special_case=f"{RANDOM_ROWS}, with η = p^(−1/2)",
    show=And(*(bigO(largest(optimizer, 1 / sqrt(p)), 1 / sqrt(p), p, oo) for optimizer in OPTIMIZERS)),
    ladders=dimensions,
)

# The 2n rows ±e₁, …, ±eₙ in dimension 2n: S has n eigenvalues 1/n and n eigenvalues 0.
n = symbols("n")
opposite_rows = quantity(
    r"\|S'_0\|_F",
    sqrt(n * (1 / n - 1 / (2 * n)) ** 2 + n * (1 / (2 * n)) ** 2),
    measure=runs.opposite_rows_anisotropy,
    of=(n,),
)

anisotropy_is_of_order_one_over_p = Claim(
    "alignment/theorem-2",
    title="From ‖S′₀‖_F = O_P(p^(−1/2)), short steps keep max ‖S′ₜ‖_F below C′/p",
    source="Theorem 2",
    note="The maximum includes t = 0, where the hypothesis allows p^(−1/2). The rows ±e₁, …, ±eₙ in "
    "dimension p = 2n have ‖S′₀‖_F = p^(−1/2) exactly, and the paper's own random rows have that order. The "
    "proof bounds only the change in S′, and ends on another bound, ‖m⁻¹ Σ ŵⱼŵⱼᵀ − I/p‖_op ≤ C/p. Two "
    "statements may have been run together when the text was extracted.",
    cites=[
        f"alignment/{id}"
        for id in (
            "equation-2",
            "equation-3",
            "lemma-6",
            "lemma-7.frobenius",
            "lemma-7.mean-step",
            "lemma-8",
            "lemma-9",
            "theorem-2.sandwich-step",
        )
    ],
    special_case="t = 0, and the unit rows ±e₁, …, ±eₙ with m = p = 2n",
    show=bigO(opposite_rows, 1 / (2 * n), n, oo, integer=True),
    ladders={n: [2, 8, 32, 128]},
    expect="refuted",
    finding="typo",
    consequence="The exponent should be −1/2, which is all that Assumption 7 takes from the theorem.",
)

anisotropy_changes_by_one_over_p = Claim(
    "alignment/theorem-2.repaired",
    title="Short steps change S′ by O(1/p), and so keep it O(p^(−1/2))",
    source="Theorem 2",
    special_case=f"{RANDOM_ROWS}, with η = 1/p",
    show=And(
        *(
            bigO(largest_change(optimizer, 1 / p), 1 / p, p, oo)
            & bigO(largest(optimizer, 1 / p), 1 / sqrt(p), p, oo)
            for optimizer in OPTIMIZERS
        )
    ),
    ladders=dimensions,
)

lemma_10 = Claim.unstated(
    "alignment/lemma-10",
    title="A lemma that is cited but does not appear",
    source="Lemma 10",
    reason="The numbering jumps from Lemma 9 to Lemma 11. Lemma 10 is cited three times, and its statement "
    "may have been lost when the text was extracted.",
)

# With every row equal to e₁, the second moment has the eigenvalues 1 and 0.
equal_rows = quantity(
    r"\|\hat M - I/p\|_{\mathrm{op}}", Max(1 - 1 / p, 1 / p), measure=runs.equal_rows_defect, of=(p,)
)

isotropic_rows_meet_the_agop_condition = Claim(
    "alignment/assumption-12.at-initialization",
    title="An initialisation that meets Assumption 5 meets the AGOP condition",
    source="Text before Assumption 12",
    note="Assumption 5 concerns the centred rows, and says nothing of their mean. Equal rows have S′₀ = 0. "
    "If the sentence means only the example of independent rows, it is not affected.",
    special_case="m = p, and every row equal to e₁",
    show=bigO(equal_rows, 1 / p, p, oo, integer=True),
    ladders={p: [4, 16, 64, 256]},
    expect="refuted",
    finding="missing hypothesis",
)

muon_steps_are_shorter = Claim(
    "alignment/footnote-1",
    title="Section 6's step size p^(−1/2) is smaller than Theorem 2's 1/p",
    source="Footnote 1",
    note="This reads the footnote's 'rate' as the step size, to which it is attached. If it means the "
    "exponent of decay, it is right.",
    show=littleo(1 / sqrt(p), 1 / p, p, oo),
    expect="refuted",
    finding="wording",
)

muon_steps_are_longer = Claim(
    "alignment/footnote-1.repaired",
    title="Section 6 allows longer steps than Theorem 2 covers",
    source="Footnote 1",
    forall={p: Integer.at_least(2)},
    show=(1 / p < 1 / sqrt(p)) & littleo(1 / p, 1 / sqrt(p), p, oo),
    expect="proved",
)
