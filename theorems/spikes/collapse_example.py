"""The example of spike collapse in Section 5: one input, so the dynamics are deterministic.

The recursion (1.12) is iterated in ball arithmetic and held against a network that takes the same steps.
A printed number may be rounded or cut off; the example does both.
"""

from typing import Any

from theorems.spikes.model import Data
from theorems.spikes.model.steps import trajectory
from verify import Claim
from verify.math import Abs, And, Eq, Held, Rational, dec, printed_as

ETA, SOURCE = dec("0.01"), "Section 5, the example of spike collapse"
example = Data.of([100], [1])
critical = example.critical(ETA)


def mu(time: int) -> Held:
    return trajectory(100, ETA, 10**8, dec("0.682"), dec("0.039"), time)[0]


def lam(time: int) -> Held:
    return trajectory(100, ETA, 10**8, dec("0.682"), dec("0.039"), time)[1]


def reported(name: str, title: str, show: Held, **more: Any) -> Claim:
    cites = ["spikes/eq-1.12.prediction", "spikes/eq-1.12.kernel"]
    options = {"cites": cites, "expect": "proved", **more}
    return Claim(f"spikes/example-5.{name}", title=title, source=SOURCE, show=show, **options)


def peak(time: int) -> Held:
    return And(Abs(mu(time - 1)) < Abs(mu(time)), Abs(mu(time + 1)) < Abs(mu(time)))


_range = And(Eq(critical, Rational(1, 50)), Eq(example.maximal(ETA), Rational(1, 25)))
_cut = "The last digit is cut off, not rounded."

numbers_as_printed = [
    reported("range", "The catapult range is (1/50, 1/25)", _range, cites=[]),
    reported("mu-6", "The first spike peaks at μ(6) = 159.39", printed_as(mu(6), "159.39") & peak(6)),
    reported("lambda-6", "At that peak λ(6) = 0.0366", printed_as(lam(6), "0.0366"), note=_cut),
    reported("mu-7", "The spike collapses to μ(7) = −20.31", printed_as(mu(7), "-20.31")),
    reported(
        "lambda-7",
        "The collapse leaves λ(7) = 0.0282, above the critical curvature",
        printed_as(lam(7), "0.0282") & (lam(7) > critical),
    ),
    reported(
        "mu-10", "A second spike peaks at μ(10) = 75.10", printed_as(mu(10), "75.10") & peak(10), note=_cut
    ),
    reported("lambda-10", "At the second peak λ(10) = 0.021", printed_as(lam(10), "0.021")),
]

subcritical_at_ten = reported(
    "comparison",
    "λ(10) is below the critical curvature",
    lam(10) < critical,
    expect="refuted",
    finding="typo",
    note="The printed value 0.021 is right, and is above 1/50. The kernel passes 1/50 one step later.",
)

subcritical_at_eleven = reported(
    "comparison.repaired",
    "λ(11) = 0.0107 is below the critical curvature",
    printed_as(lam(11), "0.0107") & (lam(11) < critical),
)
