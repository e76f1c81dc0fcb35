"""The Cramér exponent ϑ: the root that defines it, its martingale, and its invariance.

With bᵢ = |1 − ηλsᵢ²|, the moment t ↦ Σ pᵢ bᵢᵗ is convex and is 1 at t = 0. It starts downward when G < 0,
and grows without bound under (1.6). The claims cover datasets of every size, and factors that vanish,
where G = −∞. Source: (1.7), (1.8), Sections 1.3.5 and 1.4, and the opening of Section 4.
"""

from theorems.spikes.lemmas.roots import implying, moment, root
from theorems.spikes.model import all_drawn, data, data_1_30, eta, factor, lam0, m, p, s, setting
from verify import Claim
from verify.math import And, Eq, Iff, Implies, Rational, Real, dec, symbols

t, z, c = symbols("t z c")
theta = data.exponent()
deflationary = [all_drawn, data.deflationary()]
examples = [
    {**data_1_30.point(), eta: 1, lam0: dec("2.6")},
    {m: 2, s: [1, 2], p: [dec("0.5"), dec("0.5")], eta: dec("0.25"), lam0: 3},
    {m: 2, s: [1, dec("1.5")], p: [dec("0.1"), dec("0.9")], eta: dec("0.5"), lam0: 2},
]
# The factors are 1/4 and 2, so ϑ = 1, and a search can put t exactly on the root.
_rational_root = {m: 2, s: [1, 2], p: [Rational(4, 7), Rational(3, 7)], eta: dec("0.25"), lam0: 3}

supremum_is_the_positive_root = Claim(
    "spikes/eq-1.7-1.8",
    title="When G < 0, the moment equation has one positive root, and it is the supremum (1.8)",
    source="(1.7), (1.8), (4.1)",
    family="cramer",
    note="ϑ stands for the only positive root, so the claim includes that there is exactly one.",
    forall={**setting, t: Real.at_least(0)},
    assume=deflationary,
    show=And(theta > 0, Iff(data.moment(t) <= 1, t <= theta)),
    uses=implying("spikes/eq-1.7-1.8", And(root > 0, Iff(moment <= 1, t <= root))),
    at=examples,
    expect="proved",
)

only_nonnegative_root = Claim(
    "spikes/example-1.3.5.root",
    title="ϑ is the only nonnegative root of the moment equation",
    source="Section 1.3.5",
    cites=["spikes/eq-1.7-1.8"],
    forall={**setting, t: Real.at_least(0)},
    assume=deflationary,
    show=Implies(Eq(data.moment(t), 1), Eq(t, theta)),
    starts=[{**examples[0], t: 0}],
    expect="refuted",
    finding="typo",
    note="Zero is a root for every dataset. Sections 1.1 and 4 say “positive”, which is right.",
)

only_positive_root = Claim(
    "spikes/example-1.3.5.root.repaired",
    title="ϑ is the only positive root of the moment equation",
    source="Section 1.3.5",
    cites=["spikes/eq-1.7-1.8"],
    forall={**setting, t: Real.above(0)},
    assume=deflationary,
    show=Iff(Eq(data.moment(t), 1), Eq(t, theta)),
    uses=implying("spikes/example-1.3.5.root", Iff(Eq(moment, 1), Eq(t, root)), t > 0),
    starts=[{**_rational_root, t: 1}],
    at=examples,
    expect="proved",
)

power_is_a_martingale = Claim(
    "spikes/section-4.martingale",
    title="In the linearised model |μ| to the power ϑ is a martingale",
    source="Section 4, the display after (4.1)",
    family="cramer",
    note="z is the product so far, and the next input is independent of it. The display has μ₀, "
    "which is read as |μ₀|.",
    cites=["spikes/eq-1.7-1.8"],
    forall={**setting, z: Real.at_least(0)},
    assume=deflationary,
    show=And(z**theta >= 0, Eq(data.mean(lambda square: (factor(square) * z) ** theta), z**theta)),
    at=examples,
    expect="proved",
)

mean_square_instability = Claim(
    "spikes/footnote-1",
    title="The linearised model is unstable in mean square exactly when ϑ ≤ 2",
    source="Footnote 1",
    family="cramer",
    note="The edge of stochastic stability is read as Σ pᵢ bᵢ² ≥ 1. The footnote is about "
    "Proposition 4.2, so (1.6) holds and G < 0.",
    cites=["spikes/eq-1.7-1.8"],
    forall=setting,
    assume=deflationary,
    show=Iff(data.moment(2) >= 1, theta <= 2),
    uses=implying("spikes/footnote-1", Iff(moment >= 1, root <= t), t > 0, power=2),
    at=examples,
    expect="proved",
)

only_the_product_matters = Claim(
    "spikes/section-1.4.scaling",
    title="G and ϑ depend on η and λ only through their product",
    source="Section 1.4",
    note="The moments agree at every power, so their supremum (1.8) does too, finite or not.",
    forall={**setting, c: Real.above(0), t: Real.at_least(0)},
    show=And(
        Eq(data.moment(t, lam0 / c, c * eta), data.moment(t)),
        Implies(data.least(factor) > 0, Eq(data.drift(lam0 / c, c * eta), data.drift())),
    ),
    at=examples[:2],
    expect="proved",
)

infinite_below_the_catapult_phase = Claim(
    "spikes/abstract.monotone-phase",
    title="Up to the critical curvature no moment exceeds 1, so the supremum (1.8) is infinite",
    source="Abstract; Section 1.2, case (c)",
    note="G can be negative here too, so the abstract's finite ϑ belongs to the catapult phase alone.",
    forall={**setting, t: Real.above(0)},
    assume=[eta * lam0 * data.max_square <= 2],
    show=data.moment(t) <= 1,
    expect="proved",
)
