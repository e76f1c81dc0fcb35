"""Whole runs on the 2 × 2 problem of Appendix C, from X₀ = diag(1, √κ) and from the identity.

Along GD the locally better method alternates for ever. Always taking the better step is worse in the end.
"""

from numerics import quadratic
from theorems.lens.dynamics import alternation_plots
from theorems.lens.dynamics.simulators import RunReading
from theorems.lens.model import GD, PolarGD, loss
from theorems.lens.model.alternation import H, advantage, conditions, identity, ill_conditioned, kappa, skewed
from verify import Claim, Plot
from verify.math import Eq, Held, Integer, Piecewise, Rational, Real, iterate, quantity, symbols

c, t = symbols("c t")


def gd_step(Y: Held) -> Held:
    return GD(H, Y, "Y").next


def greedy_step(Y: Held) -> Held:
    return Piecewise((PolarGD(H, Y, "Y").next, advantage(Y, "Y") > 0), (gd_step(Y), True))


def gd_iterate(name: str, steps: Held, start: Held = skewed) -> Held:
    run = iterate(gd_step, start, steps)
    return quantity(name, run, measure=RunReading((quadratic.GD,)), of=(H, start, steps))


even = gd_iterate("X_{2t}", 2 * t)
contraction = (kappa - 1) ** 2 / (2 * (kappa**2 + 1))
runs = {**ill_conditioned, t: Integer.at_least(0)}
points = [{kappa: 10, t: 0}, {kappa: 4, t: 3}, {kappa: Rational(9, 4), t: 2}]


def alternates(Y: Held, at: str) -> Held:
    """PolarGD would gain more at Y, and less one step of GD later."""
    return (advantage(Y, at) > 0) & (advantage(GD(H, Y, at).next, f"{at}^+") < 0)


gd_returns_to_its_ray = Claim(
    "lens/appendix-c.two-cycle.period",
    title="Every two steps of GD only shrink X₀ by a fixed factor",
    source="Appendix C",
    family="g-kappa",
    forall=runs,
    show=Eq(even, contraction**t * skewed),
    at=points,
    expect="proved",
)

winner_changes_on_that_ray = Claim(
    "lens/appendix-c.two-cycle.ray",
    title="At any positive multiple of X₀ PolarGD would gain more, and a step of GD later less",
    source="Appendix C",
    family="g-kappa",
    forall={**ill_conditioned, c: Real.above(0)},
    show=alternates(c * skewed, "cX_0"),
    at=conditions,
    expect="proved",
)

winner_alternates = Claim(
    "lens/appendix-c.two-cycle",
    title="Along GD from diag(1, √κ), PolarGD would gain more at every even step and less at every odd one",
    source="Appendix C",
    headline="The two-cycle of Appendix C",
    family="g-kappa",
    forall=runs,
    show=alternates(even, "X_{2t}"),
    uses=[gd_returns_to_its_ray, (winner_changes_on_that_ray, {c: contraction**t})],
    cites=[
        "lens/eq-14",
        "lens/eq-15",
        "lens/appendix-c.start",
        "lens/appendix-c.g-at-kappa",
        "lens/appendix-c.g-at-inverse-kappa",
    ],
    at=points,
    plots=[Plot("The two-cycle at κ = 10", alternation_plots.two_cycle)],
    expect="proved",
)

even_from_identity = gd_iterate("X_{2t}", 2 * t, identity)
shrinkage = kappa * (kappa - 1) ** 2 / ((kappa + 1) * (kappa**3 + 1))

gd_returns_to_the_identity = Claim(
    "lens/appendix-c.two-cycle.identity.period",
    title="Every two steps of GD only shrink the identity by a fixed factor",
    source="Appendix C",
    family="g-kappa",
    forall=runs,
    show=Eq(even_from_identity, shrinkage**t * identity),
    at=points,
    expect="proved",
)

winner_changes_at_the_identity = Claim(
    "lens/appendix-c.two-cycle.identity.ray",
    title="At any positive multiple of the identity PolarGD would gain more, and a step of GD later less",
    source="Appendix C",
    family="g-kappa",
    forall={**ill_conditioned, c: Real.above(0)},
    show=alternates(c * identity, "cI"),
    at=conditions,
    expect="proved",
)

winner_alternates_from_the_identity = Claim(
    "lens/appendix-c.two-cycle.identity",
    title="Along GD from the identity, PolarGD would gain more at every even step and less at every odd one",
    source="Appendix C",
    headline="The two-cycle of Appendix C",
    family="g-kappa",
    forall=runs,
    show=alternates(even_from_identity, "X_{2t}"),
    uses=[gd_returns_to_the_identity, (winner_changes_at_the_identity, {c: shrinkage**t})],
    cites=["lens/eq-14", "lens/eq-15", "lens/appendix-c.g-at-kappa", "lens/appendix-c.g-at-inverse-kappa"],
    note="The appendix argues from this start, and states the result for diag(1, √κ).",
    at=points,
    expect="proved",
)

greedy_iterate = quantity(
    r"X^{\mathrm{greedy}}_t",
    iterate(greedy_step, skewed, t),
    measure=RunReading((quadratic.GD, quadratic.POLAR_GD)),
    of=(H, skewed, t),
)

greedy_ends_behind = Claim(
    "lens/figure-5",
    title="At κ = 10, always taking the better step is behind plain GD at steps 3 to 30",
    source="Figure 5",
    family="g-kappa",
    special_case="steps 3 to 30, since the caption gives no horizon",
    forall={t: Integer.closed(3, 30)},
    prove=False,
    show=(loss(H, greedy_iterate) > loss(H, gd_iterate("X_t", t))).subs(kappa, 10),
    cites=["lens/appendix-c.two-cycle"],
    note="The greedy run leads for two steps. The right-hand panel is lens/appendix-c.two-cycle at κ = 10.",
    at=[{t: 3}, {t: 4}, {t: 10}],
    plots=[Plot("The loss of both runs", alternation_plots.greedy_against_gd)],
)
