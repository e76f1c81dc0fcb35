"""The shape of G and ϑ on the paper's small datasets: Figures 2 and 3, Sections 1.3.1 and 1.3.5.

G has a pole at each λ = 1/(ηsᵢ²), so it can turn downward only on the way to one. Where the paper says
that something may happen, a claim exhibits it. The step size is 1 unless it is a variable.
"""

from theorems.spikes.dynamics import figures
from theorems.spikes.model import Data, data_1_19, data_1_20, data_1_30, eta, factor, lam, striped
from verify import Claim, Plot
from verify.math import And, Eq, Exists, Held, Max, Min, Or, Real, dec, diff, hold, rounds_to, total

late_pole = Data.of([1, "0.6"], ["0.92", "0.08"])


def drifts(example: Data, *kernels: str) -> list[Held]:
    return [example.drift(dec(kernel), 1) for kernel in kernels]


def midpoint_gap(example: Data, left: str, right: str) -> Held:
    """The chord of G less G itself, halfway: never negative if G is convex, nor positive if concave."""
    return total(drifts(example, left, right)) / 2 - example.drift((dec(left) + dec(right)) / 2, 1)


def irregular(example: Data) -> Held:
    """G falls and rises, and lies on both sides of a chord, all at curvatures up to 1.9."""
    early, middle, late = drifts(example, "0.1", "0.9", "1.9")
    bends = And(midpoint_gap(example, "0.1", "1.7") > 0, midpoint_gap(example, "1.1", "1.9") < 0)
    return And(dec("1.9") <= example.maximal(1), early > middle, middle < late, bends)


def falls(example: Data) -> Held:
    """G is finite at λ and has a negative slope there."""
    finite = example.least(lambda square: factor(square, lam, 1)) > 0
    return And(finite, diff(example.drift(lam, 1), lam) < 0)


drift_is_irregular = Claim(
    "spikes/figure-2",
    title="On both two-point datasets G is neither monotone, convex nor concave",
    source="Figure 2, (1.19), (1.20)",
    show=And(irregular(data_1_19), irregular(data_1_20)),
    plots=[Plot("G for the datasets (1.19) and (1.20), and for one with three zeros.", figures.drifts)],
    expect="proved",
)

sign_changes_as_printed = Claim(
    "spikes/example-1.3.1.sign-changes",
    title="For the dataset (1.20), G changes sign more than once",
    source="Section 1.3.1",
    special_case="only that G is somewhere positive and falling, as it must be if it changes sign twice",
    show=Exists(lam, Real.open(0, 2), And(falls(data_1_20), data_1_20.drift(lam, 1) > 0)),
    expect="refuted",
    finding="proof step",
    note="For the printed data G is negative up to λ = 1 and increasing beyond, so it changes sign once, "
    "near 1.82. Only the illustration fails: other datasets do show the effect.",
)

_kernels = ("0.7", "0.87", "0.99", "1.2")
sign_changes_three_times = Claim(
    "spikes/example-1.3.1.sign-changes.repaired",
    title="For the inputs 1 and √3 with weights 0.17 and 0.83, G changes sign three times within (1.6)",
    source="Section 1.3.1",
    show=And(
        *(striped.deflationary(dec(kernel), 1) for kernel in _kernels[::2]),
        *(striped.inflationary(dec(kernel), 1) for kernel in _kernels[1::2]),
    ),
    expect="proved",
)


def falls_within_the_catapult_range(example: Data) -> Held:
    return Exists(lam, Real.open(example.critical(1), example.maximal(1)), falls(example))


reference_as_printed = Claim(
    "spikes/example-1.3.5.reference",
    title="For a dataset of Section 1.3.1, G is not monotone on the range (1.6)",
    source="Section 1.3.5, first paragraph",
    special_case="only that G falls somewhere in that range",
    cites=["spikes/example-1.3.1.sign-changes"],
    show=Or(falls_within_the_catapult_range(data_1_19), falls_within_the_catapult_range(data_1_20)),
    expect="refuted",
    finding="proof step",
    note="Neither dataset has a pole above its critical curvature, so G increases on that range for both. "
    "Only the reference fails: the dataset (1.30) is an example.",
)

printed_exponents = {"a": ("2.60", "0.380"), "b": ("3.14", "0.102"), "c": ("3.95", "0.315")}
_products = [product for product, _ in printed_exponents.values()]
_low, _middle, _high = drifts(data_1_30, *_products)

reference_repaired = Claim(
    "spikes/example-1.3.5.reference.repaired",
    title="For the dataset (1.30), G is not monotone on the range (1.6)",
    source="Section 1.3.5, first paragraph",
    show=And(*(data_1_30.catapult(dec(x), 1) for x in _products), _low < _middle, _middle > _high),
    expect="proved",
)

_before, _after = drifts(late_pole, "2.6", "2.7")
curvature_can_calm = Claim(
    "spikes/example-1.3.5.effects",
    title="A higher curvature can lower a positive G, make it negative, or raise ϑ",
    source="Section 1.3.5, items 1 to 3",
    note="The first two are shown on the inputs 1 and 0.6 with weights 0.92 and 0.08, the third on (1.30).",
    cites=["spikes/eq-1.31.b", "spikes/eq-1.31.c"],
    show=And(
        late_pole.inflationary(dec("2.6"), 1),
        late_pole.inflationary(dec("2.7"), 1),
        _after < _before,
        late_pole.deflationary(dec("2.777"), 1),
        data_1_30.deflationary(dec("3.14"), 1),
        data_1_30.deflationary(dec("3.95"), 1),
        data_1_30.exponent(dec("3.14"), 1) < data_1_30.exponent(dec("3.95"), 1),
    ),
    expect="proved",
)

exponents_as_printed = [
    Claim(
        f"spikes/eq-1.31.{part}",
        title=f"For the dataset (1.30), ϑ({product}/η) rounds to {value}",
        source="(1.30), (1.31)",
        family="cramer",
        cites=["spikes/eq-1.7-1.8"],
        forall={eta: Real.above(0)},
        show=rounds_to(data_1_30.exponent(dec(product) / eta), value),
        expect="proved",
    )
    for part, (product, value) in printed_exponents.items()
]

one_in_four = Claim(
    "spikes/section-1.1.probability-0.25",
    title="For the dataset (1.30) at width 10¹², the power law is about 0.25",
    source="Section 1.1",
    note="The paper gives no η or λ here; these are η = 1 and the curvature 3.14 of (1.31). The number is "
    "the power law alone, without the prefactor of the probability.",
    cites=["spikes/eq-1.31.b"],
    show=rounds_to(hold(10**12) ** (-data_1_30.exponent(dec("3.14"), 1) / 2), "0.25"),
    expect="proved",
)

_exponents = [data_1_30.exponent(dec(x), 1) for x in _products]

caption_as_printed = Claim(
    "spikes/figure-3",
    title="The curve max(1, ϑ) shows ϑ at the curvatures of (1.31)",
    source="Figure 3",
    show=And(*(Eq(Max(1, theta), theta) for theta in _exponents)),
    expect="refuted",
    finding="typo",
    note="The text offers the figure as a plot of ϑ, but the caption's max(1, ϑ) is 1 at all three "
    "curvatures, so min is probably meant. Only the caption and text were checked, not the image.",
)

caption_repaired = Claim(
    "spikes/figure-3.repaired",
    title="The curve min(1, ϑ) shows ϑ at the curvatures of (1.31)",
    source="Figure 3",
    show=And(*(Eq(Min(1, theta), theta) for theta in _exponents)),
    hints=[theta < 1 for theta in _exponents],
    plots=[Plot("G, min(1, ϑ) and n^(−ϑ/2) at n = 10¹², for the dataset (1.30).", figures.exponents)],
    expect="proved",
)
