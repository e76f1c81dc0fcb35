"""How far a large spike lowers the kernel when G > 0: the definitions of Theorem 5, and Step 1 of its proof.

λ⋆ is meant as the last zero of G below λ₀. A step that would collapse the spike takes the kernel to at most
λ_coll, the supremum of `after_collapse`. Where a step holds whatever G is, its value is the variable g.
"""

from typing import Any

from theorems.spikes.model import (
    all_drawn,
    data,
    data_1_19,
    eta,
    lam,
    lam0,
    m,
    mu,
    n,
    next_kernel,
    realisable,
    s,
    s_i,
    setting,
    striped,
)
from theorems.spikes.model.collapse import (
    after_collapse,
    any_drift,
    collapses,
    g,
    one_input,
    state,
    subcritical,
    zeta,
)
from verify import Claim
from verify.math import And, Eq, Held, Implies, Integer, Rational, Real, dec, root, symbols

z, j = symbols("z j")
inflationary = [all_drawn, data.inflationary()]

# The infimum in (5.1) is at most any zero z of G.
past_a_zero = {**setting, z: Real.below(lam0), zeta: Real.left_open(z, lam0)}
_is_a_zero = Eq(data.drift(z), 0)

first_zero_starts_the_range = Claim(
    "spikes/eq-5.1",
    title="G is positive from the infimum of its zeros up to λ₀",
    source="(5.1)",
    forall=past_a_zero,
    assume=[*inflationary, _is_a_zero],
    show=data.drift(zeta) > 0,
    starts=[{**one_input.point(), eta: 1, lam0: 3, z: 0, zeta: dec("1.5")}],
    expect="refuted",
    finding="typo",
    note="G(0) = 0 for every dataset, so the infimum is never positive. Excluding 0 does not help when G "
    "has several zeros. The supremum is meant.",
)

_last_zero = root(striped.drift(z, 1), (z, dec("1.01"), Rational(4, 3)))

last_zero_starts_the_range = Claim(
    "spikes/eq-5.1.repaired",
    title="G changes sign at the last of its zeros below λ₀, and is positive from there on",
    source="(5.1)",
    special_case="s² = (1, 3), p = (0.17, 0.83) and η = 1, where G has three positive zeros",
    forall={zeta: Real.open(1, Rational(4, 3))},
    show=And(
        Implies(zeta > _last_zero, striped.drift(zeta, 1) > 0),
        Implies(zeta < _last_zero, striped.drift(zeta, 1) < 0),
    ),
    prove=False,
)


_index = {j: Integer.closed(0, m - 1)}

collapse_level_from_the_first_zero = Claim(
    "spikes/theorem-5.a",
    title="λ_coll is below λ₀, with λ⋆ as printed",
    source="Theorem 5, (5.2), (5.5)",
    special_case="only that each member of the set in (5.2) is",
    cites=["spikes/eq-5.1"],
    forall={**past_a_zero, **_index},
    assume=[*inflationary, _is_a_zero, eta * zeta * s[j] ** 2 > 1],
    show=after_collapse(zeta, s[j] ** 2, data.drift(zeta) / 2) < lam0,
    starts=[{**data_1_19.point(), eta: 1, lam0: dec("2.2"), z: 0, zeta: dec("1.0001"), j: 1}],
    expect="refuted",
    finding="wording",
    cause="spikes/eq-5.1",
    note="This is inherited from (5.1), and reads λ⋆ by that formula, not by the words after it. The range "
    "then includes poles of G, where the set is unbounded. The theorem also needs λ₀ below the maximal "
    "curvature, which the paper assumes in Section 1.2 but does not repeat here.",
)

collapse_level_from_the_last_zero = Claim(
    "spikes/theorem-5.a.repaired",
    title="Within (1.6), and with λ⋆ the last zero of G, each member of the set in (5.2) is below λ₀",
    source="Theorem 5, (5.2), (5.5)",
    special_case="each member; the supremum is attained, and q₋ and δ are positive, by compactness",
    cites=["spikes/eq-5.1"],
    forall={eta: Real.above(0), s_i: Real, lam0: Real, zeta: Real.at_most(lam0), g: Real.at_least(0)},
    assume=[eta * lam0 * s_i**2 < 4, eta * zeta * s_i**2 > 1, (zeta < lam0) | (g > 0)],
    show=after_collapse(zeta, s_i**2, g / 2) < lam0,
)


# Collapsing steps of networks that are narrow enough to be built.
_narrow: list[dict[Held, Any]] = [
    {n: 4, mu: 2, lam: 3, eta: 1, s_i: 1, g: 1},
    {n: 9, mu: -3, lam: dec("2.5"), eta: dec("0.5"), s_i: dec("-1.5"), g: dec("0.4")},
]

collapse_with_the_whole_drift = Claim(
    "spikes/eq-5.10.bound",
    title="A collapsing step lowers the kernel in proportion to 1 − exp(−G)",
    source="(5.10), second line",
    cites=["spikes/eq-1.12.kernel"],
    forall={**setting, **state, **_index},
    assume=[
        *inflationary,
        lam <= lam0,
        data.drift(lam) > 0,
        realisable(),
        collapses(s[j] ** 2, data.drift(lam)),
    ],
    show=next_kernel(mu, lam, s[j] ** 2) <= after_collapse(lam, s[j] ** 2, data.drift(lam)),
    starts=[{**one_input.point(), eta: 1, lam0: 3, lam: dec("2.78"), mu: -706, n: 10**6, j: 0}],
    expect="refuted",
    finding="typo",
    note="The set (5.8) supplies exp(−G/2), as in (5.2). The conclusion is not affected.",
)

collapse_with_half_the_drift = Claim(
    "spikes/eq-5.10.bound.repaired",
    title="A collapsing step lowers the kernel in proportion to 1 − exp(−G/2)",
    source="(5.10), second line",
    cites=["spikes/eq-1.12.kernel"],
    forall=any_drift,
    assume=[subcritical, collapses(s_i**2, g)],
    show=next_kernel(mu, lam, s_i**2) <= after_collapse(lam, s_i**2, g / 2),
    at=_narrow,
    expect="proved",
)

lam_coll = symbols("lambda_coll")

collapse_flattens = Claim(
    "spikes/eq-5.10.conclusion",
    title="A collapsing step takes the kernel to at most λ_coll",
    source="(5.10), last line; (5.11)",
    note="All that is used of λ_coll is that it bounds the set in (5.2) at the present kernel. (5.11) "
    "follows unless the kernel lands exactly on λ_coll, since (2.7) is strict.",
    cites=["spikes/eq-5.10.bound"],
    forall={**any_drift, lam_coll: Real},
    assume=[
        subcritical,
        collapses(s_i**2, g),
        Implies(eta * lam * s_i**2 > 1, after_collapse(lam, s_i**2, g / 2) <= lam_coll),
    ],
    show=next_kernel(mu, lam, s_i**2) <= lam_coll,
    at=[{**point, lam_coll: point[lam] - dec("0.1")} for point in _narrow],
    expect="proved",
)
