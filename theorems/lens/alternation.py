"""A 2 × 2 problem on which the better of GD and PolarGD changes at every step (Appendix C).

H = diag(κ, 1) with κ > 1, and X = diag(p, q). The winner depends only on the anisotropy s of X, through the
sign of a quartic g_κ, and each step of GD inverts s.
"""

from theorems.lens.dynamics import alternation_plots
from theorems.lens.model import GD, PolarGD
from theorems.lens.model.alternation import H, advantage, conditions, identity, ill_conditioned, kappa, skewed
from verify import Claim, Plot
from verify.math import (
    Abs,
    And,
    Eq,
    Held,
    Iff,
    Ne,
    Rational,
    Real,
    diag,
    quantity,
    sqrt,
    symbols,
)

p, q = symbols("p q")
X = quantity("X", diag(p, q))
gd, polar_gd = GD(H, X), PolarGD(H, X)

setting = {**ill_conditioned, p: Real, q: Real}
full_rank = [Ne(p, 0), Ne(q, 0)]
points = [{kappa: 10, p: 1, q: 1}, {kappa: 4, p: -1, q: 7}, {kappa: Rational(3, 2), p: 5, q: -2}]


def s(X: Held, name: str = "s") -> Held:
    return quantity(name, kappa * Abs(X[0, 0]) / Abs(X[1, 1]))


def g(s: Held, at: str = "s") -> Held:
    return quantity(rf"g_\kappa({at})", (s + 1) ** 2 * (kappa * s**2 + 1) - (kappa + 1) * (s**2 + 1) ** 2)


decreases_in_closed_form = Claim(
    "lens/eq-13",
    title="The decreases of GD and PolarGD at a diagonal point",
    source="Equation 13",
    family="g-kappa",
    forall=setting,
    assume=full_rank,
    show=Eq(gd.decrease, (kappa**2 * p**2 + q**2) ** 2 / (2 * (kappa**3 * p**2 + q**2)))
    & Eq(polar_gd.decrease, (kappa * Abs(p) + Abs(q)) ** 2 / (2 * (kappa + 1))),
    cites=["lens/eq-7", "lens/eq-10"],
    at=points,
    expect="proved",
)

sign_of_g_names_the_winner = Claim(
    "lens/eq-14",
    title="PolarGD gains more than GD just where g_κ is positive",
    source="Equation 14",
    headline="Equation 14",
    family="g-kappa",
    forall=setting,
    assume=full_rank,
    show=Iff(polar_gd.decrease > gd.decrease, g(s(X)) > 0),
    cites=["lens/eq-13"],
    at=points,
    plots=[
        Plot("g_κ, scaled to equal Δ_Pol/Δ_GD − 1. PolarGD wins above the line", alternation_plots.quartic)
    ],
    expect="proved",
)

gd_inverts_the_anisotropy = Claim(
    "lens/eq-15",
    title="A step of GD keeps X diagonal and inverts its anisotropy",
    source="Equation 15",
    family="g-kappa",
    forall=setting,
    assume=full_rank,
    show=And(Eq(gd.next[0, 1], 0), Eq(gd.next[1, 0], 0), Eq(s(gd.next, "s^+"), 1 / s(X))),
    cites=["lens/eq-7"],
    at=points,
    expect="proved",
)

after_identity, after_skewed = GD(H, identity, "I").next, GD(H, skewed, "X_0").next
at_kappa, at_inverse = g(kappa, r"\kappa"), g(1 / kappa, r"1/\kappa")

g_is_positive_at_kappa = Claim(
    "lens/appendix-c.g-at-kappa",
    title="g_κ(κ) is positive, so PolarGD wins at the identity",
    source="Appendix C",
    family="g-kappa",
    forall=ill_conditioned,
    show=And(
        Eq(at_kappa, kappa * (kappa - 1) ** 2 * (kappa + 1)), at_kappa > 0, advantage(identity, "I") > 0
    ),
    cites=["lens/eq-14"],
    at=conditions,
    expect="proved",
)

g_is_negative_at_the_inverse = Claim(
    "lens/appendix-c.g-at-inverse-kappa",
    title="g_κ(1/κ) is negative, so GD wins one step after the identity",
    source="Appendix C",
    family="g-kappa",
    forall=ill_conditioned,
    show=And(
        Eq(at_inverse, -((kappa - 1) ** 2) * (kappa + 1) * (kappa**2 + kappa + 1) / kappa**4),
        at_inverse < 0,
        advantage(after_identity, "I^+") < 0,
    ),
    cites=["lens/eq-14"],
    at=conditions,
    expect="proved",
)

from_the_identity = Eq(s(identity, "s(I)"), kappa) & Eq(s(after_identity, "s(I^+)"), 1 / kappa)
first, second = s(skewed, "s(X_0)"), s(after_skewed, "s(X_0^+)")

anisotropy_of_the_start_as_printed = Claim(
    "lens/appendix-c.start",
    title="From either printed start, the anisotropy is κ and then 1/κ",
    source="Appendix C",
    family="g-kappa",
    forall=ill_conditioned,
    show=from_the_identity & Eq(first, kappa) & Eq(second, 1 / kappa),
    cites=["lens/eq-15"],
    at=conditions,
    expect="refuted",
    finding="proof step",
    note="The argument starts from the identity, and its conclusion from diag(1, √κ). There the anisotropy "
    "is √κ, so g_κ is evaluated at the wrong two values. It has the same signs at the right ones, and the "
    "conclusion stands.",
)

anisotropy_of_the_start = Claim(
    "lens/appendix-c.start.repaired",
    title="From diag(1, √κ) the anisotropy is √κ and then 1/√κ, where g_κ also has opposite signs",
    source="Appendix C",
    family="g-kappa",
    forall=ill_conditioned,
    show=And(
        from_the_identity,
        Eq(first, sqrt(kappa)),
        Eq(second, 1 / sqrt(kappa)),
        g(sqrt(kappa), r"\sqrt\kappa") > 0,
        g(Rational(1) / sqrt(kappa), r"1/\sqrt\kappa") < 0,
    ),
    at=conditions,
    expect="proved",
)
