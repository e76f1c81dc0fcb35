"""How fast a large spike lowers the kernel when G > 0: Theorem 5, Remark 5.1 and (5.26).

Paths start at |μ₀| = M, so that τ_M = 0. The refutations use the one input of `coupling`. The simulations
use s = (1, 2.7), p = (0.2, 0.8), η = 1/2 and λ₀ = 1, where one input halves |μ|, and λ⁺ = 0.97.
"""

from theorems.spikes.dynamics import network_runs
from theorems.spikes.model import Data, eta, lam, lam0, mu, n, next_kernel, s, setting
from theorems.spikes.model.collapse import ONE_INPUT, after_collapse, lam_plus, zeta
from theorems.spikes.model.steps import a_minus, j, narrow_spikes, sampled
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Exists,
    ForAll,
    Held,
    Matrix,
    Real,
    bigO,
    dec,
    exp,
    hold,
    log,
    measured,
    oo,
    sqrt,
    symbols,
)

k, c, C, N, x, alpha, target = symbols("k c C N x alpha lambda_plus")

EXAMPLE = "s = (1, 2.7), p = (0.2, 0.8), η = 1/2, λ₀ = 1 and λ⁺ = 0.97"
_inputs, _weights, _eta = [1, dec("2.7")], [dec("0.2"), dec("0.8")], dec("0.5")
example, _target = Data.of(_inputs, _weights), dec("0.97")
_width = 10**8
_level = sqrt(_width / (_eta * log(_width / _eta))) / 10
_setup = (Matrix(_inputs), Matrix(_weights), _eta, _width, Matrix([_level]), Matrix([1]))

example_is_admissible = Claim(
    "spikes/theorem-5.b.example",
    title="In the simulated example G is positive from λ⁺ to λ₀, and λ⁺ is above λ_coll",
    source="Theorem 5, (5.2)",
    note="Below λ⁺ a member of the set in (5.2) is at most its own kernel, so only this range matters.",
    forall={zeta: Real.closed(_target, 1)},
    show=And(
        example.inflationary(zeta, _eta),
        _eta * zeta < 1,
        after_collapse(zeta, dec("2.7") ** 2, example.drift(zeta, _eta) / 2, _eta) < _target,
    ),
    expect="proved",
    auxiliary=True,
)

prefactor_as_printed = Claim(
    "spikes/theorem-5.b",
    title="The constant C of (5.3) serves every target λ",
    source="Theorem 5, (5.3)",
    special_case="s = 1, η = 1, λ₀ = 3, n = 10⁸, a start at |μ₀| = M and k = 0, where the probability is 1",
    cites=[
        "spikes/theorem-3.concentration",
        "spikes/eq-5.10.conclusion",
        "spikes/eq-5.17",
        "spikes/eq-5.18",
        "spikes/eq-5.26",
    ],
    show=Exists(C, Real.above(0), ForAll(lam, Real.open(2, 3), C * (3 - lam) * log(hold(10**8)) >= 1)),
    expect="refuted",
    finding="wording",
    note="Add λ to the list of what C depends on; α already depends on it. The bound C(λ₀ − λ) log(n/η) "
    "e^(−αk) vanishes as λ nears λ₀, while a path that starts at |μ₀| = M has not moved at k = 0, so the "
    "probability is 1. The formula is that comparison. For a fixed λ the proof is not affected.",
)

stays_sharp = measured(
    r"P(\tau_{\lambda^+} > k)", measure=network_runs.chance_of_staying_sharp, of=(*_setup, 1 - _target, k)
)

delay_has_an_exponential_tail = Claim(
    "spikes/theorem-5.b.repaired",
    title="If (λ₀ − λ) log(n/η) ≥ 1, or C may depend on λ, the delay has the exponential tail (5.3)",
    source="Theorem 5, (5.3)",
    special_case=f"the decay in k, for {EXAMPLE}",
    note="spikes/theorem-1.a.reduction follows the growth of the delay with n.",
    cites=prefactor_as_printed.cites,
    show=bigO(k, log(stays_sharp), k, oo),
    ladders={k: [4, 8, 24, 64]},
)

falls_back = measured(
    r"P(\tau_\downarrow < \tau_{\lambda^+})",
    measure=network_runs.chance_of_falling_back,
    of=(*_setup, _level / hold(10) ** k, 1 - _target),
)

spike_rarely_fades = Claim(
    "spikes/theorem-5.c",
    title="|μ| falls back to M₋ before the kernel passes λ⁺ with probability at most (M₋/M)^ϑ",
    source="Theorem 5, (5.6)",
    special_case=f"the decay along M₋ = M/10ᵏ, for {EXAMPLE}",
    cites=["spikes/eq-5.10.conclusion", "spikes/eq-5.17", "spikes/eq-5.18", "spikes/eq-5.26"],
    show=bigO(k, log(falls_back), k, oo),
    ladders={k: [2, 4, 12, 32]},
)

_tail = {lam0: Real.above(0), lam: Real.open(0, lam0), N: Real.at_least(exp(1)), x: Real}
_tail |= {C: Real.above(0), alpha: Real.above(0)}


def is_tight_after(time: Held) -> Held:
    """x steps after this time, the bound (5.3) depends on neither N = n/η nor λ."""
    return Eq(C * (lam0 - lam) * log(N) * exp(-alpha * (time + x)), C * exp(-alpha * x))


duration_as_printed = Claim(
    "spikes/remark-5.1",
    title="By (5.3) the reduction takes the time log((λ − λ₀) log(n/η)) + O_P(1)",
    source="Remark 5.1",
    cites=["spikes/theorem-5.b"],
    forall=_tail,
    show=is_tight_after(log((lam - lam0) * log(N))),
    expect="ill-defined",
    finding="typo",
    note="λ − λ₀ is negative, so the logarithm is undefined. (5.3) also puts the factor 1/α before it; "
    "Theorem 1(a) claims only the order. N is n/η.",
)

duration_repaired = Claim(
    "spikes/remark-5.1.repaired",
    title="By (5.3) the reduction takes at most the time log((λ₀ − λ) log(n/η))/α + O_P(1)",
    source="Remark 5.1",
    cites=["spikes/theorem-5.b"],
    forall=_tail,
    show=is_tight_after(log((lam0 - lam) * log(N)) / alpha),
    expect="proved",
)

_moderate = c * sqrt(_width / log(hold(_width)))

flat_after_a_moderate_spike = Claim(
    "spikes/eq-5.26",
    title="The kernel passes λ⁺ at most one step after |μ| reaches M",
    source="(5.26)",
    special_case=f"{ONE_INPUT}, with n = 10⁸ and a start at μ₀ = M, for any c that (A.4) allows",
    cites=["spikes/eq-5.10.conclusion", "spikes/eq-1.13"],
    show=Exists(c, Real.left_open(0, 1), next_kernel(_moderate, 3, hold(1), 1, _width) < lam_plus),
    expect="refuted",
    finding="typo",
    note="At M a step lowers the kernel only by order 1/log(n/η). The threshold M⁺ of (5.12) is meant, as "
    "(5.13) and (5.27) show.",
)

lam_star = symbols("lambda_star")

flat_after_a_large_spike = Claim(
    "spikes/eq-5.26.repaired",
    title="The kernel passes λ⁺ at most one step after |μ| reaches M⁺",
    source="(5.26)",
    note="The part about τ_coll is spikes/eq-5.10.conclusion.",
    cites=["spikes/eq-5.10.conclusion", "spikes/eq-1.13"],
    forall={**setting, **sampled, lam_star: Real.below(lam0), target: Real.above(lam_star)},
    assume=[a_minus > 0, Abs(mu) >= sqrt(n * (lam0 - lam_star) / (eta * a_minus))],
    show=next_kernel(mu, lam, s[j] ** 2) < target,
    hints=[
        a_minus * eta * mu**2 / n <= lam - next_kernel(mu, lam, s[j] ** 2),
        a_minus * eta * mu**2 / n >= lam0 - lam_star,
    ],
    at=[{**point, lam_star: point[lam0] - dec("0.2"), target: point[lam]} for point in narrow_spikes],
    expect="proved",
)
