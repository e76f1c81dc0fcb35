"""Spikes of a w-biased ReLU network when both sides have G < 0. Source: Theorems 2(b) and 7(b).

As in `relu_inflationary`, the network itself is trained. Rates are followed along powers 10ᵏ.
"""

from theorems.spikes import network_runs, relu_simulators
from theorems.spikes.model import eta
from theorems.spikes.relu_inflationary import (
    MIXED,
    Signed,
    k,
    lam_minus,
    lam_plus,
    minus,
    mixed,
    moving,
    mu_minus,
    mu_plus,
    plus,
    scale,
    started,
)
from theorems.spikes.relu_model import gradient, relu
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Matrix,
    Max,
    Real,
    asymptotic,
    bigO,
    dec,
    exp,
    iterate,
    log,
    measured,
    oo,
    quantity,
    sqrt,
    symbols,
    total,
)

N, c, beta, theta_minus, theta_plus = symbols("N c beta theta_minus theta_plus")
hypotheses = [moving, plus.deflationary(lam_plus), minus.deflationary(lam_minus)]
exponents = (plus.exponent(lam_plus), minus.exponent(lam_minus))
_start = {eta: dec("0.5"), lam_plus: dec("2.8"), lam_minus: dec("2.8"), mu_plus: 1, mu_minus: -2}
_CITES = ["spikes/theorem-4", "spikes/proposition-6.2", "spikes/section-6.decoupling"]

_threshold = scale / log(scale) / 10**4
loss_reaches = measured(
    r"P(\tau_L < \infty)",
    measure=network_runs.chance_of_total_loss,
    of=(*mixed.setup(eta * scale), _threshold),
)
_laws = (t / 2 * log(x**2 / _threshold) for t, x in zip(exponents, (mu_plus, mu_minus), strict=True))

likelier_side_decides = Claim(
    "spikes/theorem-2.b.probability",
    title="The total loss reaches L with the larger of the two probabilities (μ₀²/L)^(ϑ/2 + o(1))",
    source="Theorem 2(b), first part",
    special_case=f"the largest threshold along n/η = 10ᵏ, for {MIXED}",
    cites=["spikes/theorem-7.b.lower", "spikes/theorem-7.b.upper"],
    forall=started,
    assume=hypotheses,
    show=asymptotic(log(loss_reaches), Max(*_laws), k, oo),
    at=[_start, {**_start, lam_plus: dec("2.6"), lam_minus: 3}],
    ladders={k: [8, 9, 27, 81]},
)


def _step(state: Held) -> Held:
    """SGD with η = 1 on the input 1, for two neurons with the weights (w₀, w₁, a₀, a₁)."""
    size = total(state[2 + r] * relu(state[r]) for r in (0, 1)) / 2
    slopes = [gradient(state[r], state[2 + r], 1) for r in (0, 1)]
    return Matrix([state[2 * layer + r] - size * slopes[r][layer] for layer in (0, 1) for r in (0, 1)])


def _kernel(state: Held, side: int) -> Held:
    return total(g**2 for r in (0, 1) for g in gradient(state[r], state[2 + r], side)) / 2


_w, _a, _STEPS = [dec("2.8"), -1], [dec("0.0055"), dec("0.01")], 7
_first = Matrix([*_w, *_a])
_last = quantity(
    r"\Theta",
    iterate(_step, _first, _STEPS),
    measure=relu_simulators.trained,
    of=(Matrix(_w), Matrix(_a), 1, 1, _STEPS),
)
_rare_spikes = Signed(("1", "0.5", "-1"), ("0.1", "0.6", "0.3"))

spike_hands_over_curvature = Claim(
    "spikes/theorem-2.b.transfer",
    title="With both sides deflationary, a spike can lower one kernel by order 1/η and raise the other",
    source="Theorem 2(b), last sentence",
    note="An example: s = (1, 1/2, −1) with p = (0.1, 0.6, 0.3), η = 1, two neurons and a run of the input "
    "1. Copies of the neurons give it at larger widths, and dividing the weights by √η at any step size.",
    cites=["spikes/eq-6.5.kernel", "spikes/eq-6.8.kernel"],
    show=And(
        *(Abs(outer) <= Abs(inner) for inner, outer in zip(_w, _a, strict=True)),
        _rare_spikes.side(1).deflationary(_kernel(_first, 1), 1),
        _rare_spikes.side(-1).drift(_kernel(_first, -1), 1) < 0,
        _kernel(_first, -1) < _rare_spikes.side(-1).maximal(1),
        _kernel(_last, 1) < _kernel(_first, 1) - 1,
        _kernel(_last, -1) > _kernel(_first, -1) + 1,
    ),
    expect="proved",
)

# The level is fixed. μ₀⁺ shrinks, and the width grows so fast that a large spike of μ⁻ is rarer still.
_LEVEL, _small, _ratio = 100, mu_plus / scale, 10**8 * scale**6
spikes = measured(
    r"P(\tau_M^+ < \infty)",
    measure=network_runs.chance_of_positive_spike,
    of=(*mixed.setup(eta * _ratio, _small), _LEVEL),
)
_RAY = f"M = 100, with μ₀⁺ of order 10⁻ᵏ and n of order 10⁶ᵏ, for {MIXED}"
_above, _below = Max(*exponents) < theta_plus, And(*(theta_minus < t for t in exponents))
_decades = {k: [2, 4, 12, 32]}
_lower_start = {**_start, lam_minus: dec("3.1"), theta_plus: dec("1.96")}

lower_bound_from_the_other_side = Claim(
    "spikes/theorem-7.b.lower",
    title="μ⁺ reaches M with probability at least of order (|μ₀⁻|/M)^ϑ₊",
    source="Theorem 7(b), (6.12), left",
    special_case=_RAY,
    cites=_CITES,
    forall={**started, theta_plus: Real},
    assume=[*hypotheses, _above],
    show=bigO((Abs(mu_minus) / _LEVEL) ** theta_plus, spikes, k, oo),
    at=[_lower_start],
    ladders=_decades,
    expect="rejected",
    finding="typo",
    note="The bound has μ₀⁻ where μ₀⁺ is meant. Short of a large spike, μ⁻ has no effect on μ⁺. C is read as "
    "not depending on the start, as in Theorem 4; otherwise it absorbs the difference.",
)

lower_bound_from_its_own_side = Claim(
    "spikes/theorem-7.b.lower.repaired",
    title="μ⁺ reaches M with probability at least of order (|μ₀⁺|/M)^ϑ₊",
    source="Theorem 7(b), (6.12), left",
    special_case=_RAY,
    cites=_CITES,
    forall={**started, theta_plus: Real},
    assume=[*hypotheses, _above],
    show=bigO((Abs(_small) / _LEVEL) ** theta_plus, spikes, k, oo),
    at=[_lower_start],
    ladders=_decades,
)

# N is n/η, and this is the largest level that (6.15) allows.
_largest = c * sqrt(N) / log(N) ** (1 / beta)
_constants = {**dict.fromkeys((c, theta_minus), Real.above(0)), N: Real.at_least(exp(1)), mu_minus: Real}
_second_term = (_largest / Abs(mu_minus)) ** theta_minus

upper_bound_as_printed = Claim(
    "spikes/theorem-7.b.upper",
    title="The upper bound of (6.12) holds as printed, because its second term is at least 1",
    source="Theorem 7(b), (6.12), right",
    special_case="C = 1 and β ≥ 2, which the theorem may choose, with ϑ₋ > 0 and n/η ≥ e as for Theorem 4",
    note="So it says nothing about the probability. spikes/theorem-7.b.upper.proof has the slip, and beside "
    "it the bound that is meant. N is n/η.",
    cites=[*_CITES, "spikes/theorem-7.b.upper.proof"],
    forall={**_constants, beta: Real.at_least(2)},
    assume=[Abs(mu_minus) > 0, Abs(mu_minus) <= c * sqrt(N / log(N) ** beta)],
    show=_second_term >= 1,
    prove=False,
)

second_term_from_the_proof = Claim(
    "spikes/theorem-7.b.upper.proof",
    title="The second term of (6.12) is the bound (6.16) on a spike of μ⁻ at the largest level",
    source="The proof of Theorem 7(b), after (6.17)",
    cites=_CITES,
    forall={**_constants, beta: Real.above(0)},
    assume=[Abs(mu_minus) > 0, Abs(mu_minus) <= _largest],
    show=Eq(_second_term, (Abs(mu_minus) / _largest) ** theta_minus),
    starts=[{c: 1, beta: 1, theta_minus: 1, N: 10**6, mu_minus: 1}],
    expect="refuted",
    finding="typo",
    note="The exponent in (6.12) lacks its minus sign, which leaves that bound true but empty. By (6.16) its "
    "first term should also have μ₀⁺ and ϑ₋.",
)

_escape = (Abs(mu_minus) / (sqrt(_ratio / log(_ratio)) / 100)) ** theta_minus

upper_bound_repaired = Claim(
    "spikes/theorem-7.b.upper.proof.repaired",
    title="μ⁺ reaches M with probability at most of order (|μ₀⁺|/M)^ϑ₋ + (|μ₀⁻|/M⁻)^ϑ₋",
    source="Theorem 7(b), (6.12), right",
    special_case=f"{_RAY}; the first term dominates there",
    cites=_CITES,
    forall={**started, theta_minus: Real.above(0)},
    assume=[*hypotheses, _below],
    show=bigO(spikes, (Abs(_small) / _LEVEL) ** theta_minus + _escape, k, oo),
    at=[{**_start, theta_minus: dec("1.92")}],
    ladders=_decades,
)
