"""Minibatch against full-batch descent, Sections 1.3.2 to 1.3.4.

Full-batch descent on the weighted loss is SGD on one input whose square is the mean s̄² = Σ pᵢ sᵢ².
"""

from theorems.spikes.dynamics import figures, simulators
from theorems.spikes.lemmas.mean_square import implying, least, mean, top
from theorems.spikes.model import (
    Data,
    all_drawn,
    any_data,
    data,
    data_1_25,
    data_1_27,
    eta,
    factor,
    lam,
    lam0,
    m,
    mu,
    n,
    next_kernel,
    next_prediction,
    p,
    realisable,
    s,
    setting,
)
from theorems.spikes.model.network import a, kernel, output, prediction, w, weights
from verify import Claim, Plot
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Iff,
    Integer,
    Rational,
    Real,
    Sum,
    dec,
    log,
    quantity,
    rounds_to,
    sqrt,
    symbols,
)

i = symbols("i")
trains = data.max_square > 0
all_alike = Eq(data.least(lambda square: square), data.max_square)
sample_loss = output(w, a, s[i]) ** 2 / 2

loss_as_printed = Claim(
    "spikes/section-1.3.2.loss",
    title="The sum of the samples' losses is μ² s̄²",
    source="Section 1.3.2, the display before (1.21)",
    forall={**any_data, **weights},
    assume=[all_drawn],
    show=Eq(Sum(sample_loss, (i, 0, m - 1)), prediction(w, a) ** 2 * data.mean_square),
    expect="refuted",
    finding="typo",
    note="The left side lacks the weights pᵢ and the right side the factor 1/2. (1.21) is right for the "
    "corrected loss.",
)

weighted_loss = Claim(
    "spikes/section-1.3.2.loss.repaired",
    title="The weighted mean of the samples' losses is μ² s̄²/2",
    source="Section 1.3.2, the display before (1.21)",
    forall={**any_data, **weights},
    show=Eq(Sum(p[i] * sample_loss, (i, 0, m - 1)), prediction(w, a) ** 2 * data.mean_square / 2),
    expect="proved",
)

# The full-batch step is the mean of the steps (1.11).
_size = eta / sqrt(n) * prediction(w, a) * data.mean_square
after_a_batch = quantity(
    r"\mu'_{\mathrm{FB}}",
    prediction(w - _size * a, a - _size * w),
    measure=simulators.batch_stepped_prediction,
    of=(w, a, s, p, eta),
)

full_batch_threshold = Claim(
    "spikes/eq-1.21",
    title="Full-batch descent amplifies a small prediction exactly when λ > 2/(η s̄²)",
    source="(1.21)",
    note="The step is that of (1.12) with s̄² for s², whose factor at small μ is |1 − ηλs̄²|.",
    cites=["spikes/eq-1.12.prediction"],
    forall={**any_data, **weights, eta: Real.above(0), lam: Real.at_least(0)},
    assume=[data.mean_square > 0],
    show=And(
        Eq(after_a_batch, next_prediction(prediction(w, a), kernel(w, a), data.mean_square)),
        Iff(factor(data.mean_square, lam) > 1, lam > data.full_batch_critical()),
    ),
    expect="proved",
)

_sgd, _full = 2 / (eta * top), 2 / (eta * mean)
minibatch_threshold_is_lower = Claim(
    "spikes/eq-1.22",
    title="The minibatch critical curvature is at most the full-batch one, and equal only if all |sᵢ| agree",
    source="(1.22)",
    cites=["spikes/eq-1.21"],
    forall={**any_data, eta: Real.above(0)},
    assume=[all_drawn, trains],
    show=And(
        data.critical() <= data.full_batch_critical(),
        Iff(Eq(data.critical(), data.full_batch_critical()), all_alike),
    ),
    uses=implying("spikes/eq-1.22", And(_sgd <= _full, Iff(Eq(_sgd, _full), Eq(least, top))), top > 0),
    expect="proved",
)

both_thresholds_are_lower = Claim(
    "spikes/figure-1",
    title="Both minibatch curvatures lie strictly below their full-batch counterparts",
    source="Figure 1",
    note="“In general” is read as in Section 1.3.2: unless all |sᵢ| agree.",
    cites=["spikes/eq-1.21"],
    forall={**any_data, eta: Real.above(0)},
    assume=[all_drawn, ~all_alike],
    show=And(data.critical() < data.full_batch_critical(), data.maximal() < 4 / (eta * data.mean_square)),
    uses=implying(
        "spikes/figure-1",
        And(_sgd < _full, 4 / (eta * top) < 4 / (eta * mean)),
        ~Eq(least, top),
        mean > 0,
        mean < top,
    ),
    plots=[
        Plot("The phases along λ, for SGD and for full-batch descent.", figures.phases),
        Plot("Paths of the nonlinear recursion in each phase, for the dataset (1.19).", figures.paths),
    ],
    expect="proved",
)

_mu_next, _lam_next = (step(mu, lam, data.mean_square) for step in (next_prediction, next_kernel))
full_batch_cannot_spike = Claim(
    "spikes/section-1.3.2.window.full-batch",
    title="Below its critical curvature full-batch descent never raises |μ|",
    source="Section 1.3.2, after (1.22)",
    cites=["spikes/eq-1.21"],
    forall={**setting, n: Integer.at_least(1), mu: Real, lam: Real.closed(0, lam0)},
    assume=[lam0 < data.full_batch_critical(), realisable()],
    show=And(Abs(_mu_next) <= Abs(mu), _lam_next <= lam0, realisable(_mu_next, _lam_next)),
    expect="proved",
)

threshold_as_a_logarithm = Claim(
    "spikes/eq-1.23",
    title="λ is above the full-batch critical curvature exactly when log |1 − ηλs̄²| > 0",
    source="(1.23)",
    note="Where the factor vanishes its logarithm is −∞, as in (1.7).",
    cites=["spikes/eq-1.21"],
    forall=setting,
    assume=[data.mean_square > 0],
    show=Iff(
        lam0 > data.full_batch_critical(),
        And(factor(data.mean_square) > 0, log(factor(data.mean_square)) > 0),
    ),
    expect="proved",
)

# The examples of Sections 1.3.3 and 1.3.4, as (λ₀, η).
only_sgd_spikes, only_full_batch_spikes = (Rational(4, 3), dec("0.3")), (1, dec("0.1"))


def full_batch_drift(example: Data, *parameters: Held | int) -> Held:
    return log(factor(example.mean_square, *parameters))


neither_implies_the_other = Claim(
    "spikes/eq-1.24",
    title="Either of full-batch catapults and inflationary SGD can occur without the other",
    source="(1.23), (1.24)",
    cites=[f"spikes/example-1.3.{k}.{part}" for k in (3, 4) for part in ("critical", "drift")],
    show=And(
        data_1_25.inflationary(*only_sgd_spikes),
        full_batch_drift(data_1_25, *only_sgd_spikes) < 0,
        data_1_27.deflationary(*only_full_batch_spikes),
        full_batch_drift(data_1_27, *only_full_batch_spikes) > 0,
    ),
    expect="proved",
)

_first, _second = data_1_25.full_batch_critical(dec("0.3")), data_1_27.full_batch_critical(dec("0.1"))
printed_values = [
    Claim(
        "spikes/example-1.3.3.critical",
        title="In the first example full-batch descent converges",
        source="(1.25)",
        cites=["spikes/eq-1.21"],
        show=And(Eq(_first, Rational(100, 63)), _first > Rational(4, 3)),
        expect="proved",
    ),
    Claim(
        "spikes/example-1.3.3.drift",
        title="In the first example SGD is inflationary, with G near 0.076",
        source="(1.26)",
        show=And(
            Eq(
                data_1_25.drift(*only_sgd_spikes), dec("0.6") * log(dec("0.6")) + dec("0.4") * log(dec("2.6"))
            ),
            rounds_to(data_1_25.drift(*only_sgd_spikes), "0.076"),
            data_1_25.inflationary(*only_sgd_spikes),
        ),
        expect="proved",
    ),
    Claim(
        "spikes/example-1.3.4.critical",
        title="In the second example full-batch descent catapults",
        source="(1.28)",
        cites=["spikes/eq-1.21"],
        show=And(rounds_to(_second, "0.89"), Rational(1, 2) < _second, _second < 1),
        expect="proved",
    ),
    Claim(
        "spikes/example-1.3.4.drift",
        title="In the second example SGD is deflationary, with G near −0.18",
        source="(1.29)",
        show=And(
            rounds_to(data_1_27.drift(*only_full_batch_spikes), "-0.18"),
            data_1_27.deflationary(*only_full_batch_spikes),
        ),
        expect="proved",
    ),
]
