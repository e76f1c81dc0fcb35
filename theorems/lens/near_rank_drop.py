"""A family on which PolarGD meets its pessimistic bound while GD is nearly exact (Appendix E.2).

H has the eigenvalue μ along a unit vector u and L elsewhere, and X has 1 and ε there. The paper's diagonal
matrices are the case where u is the first axis.
"""

from theorems.lens.model import GD, PolarGD, d
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Integer,
    Limit,
    Matrix,
    Rational,
    Real,
    Unit,
    diag,
    eigmin,
    eye,
    outer,
    pinv,
    rank,
    symbols,
    trace,
    vector,
)

mu, L, eps = symbols("mu L epsilon")
u = vector("u", d)
n, kappa = d - 1, L / mu


def split(along: Held | int, across: Held | int) -> Held:
    return along * outer(u, u) + across * (eye(d) - outer(u, u))


def vanishing(formula: Held) -> Held:
    return Limit(formula, eps, 0, "+")


H, X = split(mu, L), split(1, eps)
hessians = {d: Integer.at_least(2), u: Unit(d), mu: Real.above(0), L: Real.above(mu)}
family = {**hessians, eps: Real.above(0)}
axes = [{d: 2, u: Matrix([1, 0])}, {d: 4, u: Matrix([1, 0, 0, 0])}, {d: 3, u: Matrix([1, 2, 2]) / 3}]
points = [*axes, {d: 3, u: Matrix([1, 0, 0]), mu: 1, L: 100, eps: Rational(1, 10**6)}]

polar_progress = (mu + n * L * eps) ** 2 / ((mu + n * L) * (mu + n * L * eps**2))
worst = 1 / (1 + n * kappa)

polar_gd_meets_its_bound = Claim(
    "lens/appendix-e2.polar",
    title="Near a rank drop the progress of PolarGD tends to its lower bound",
    source="Appendix E.2",
    forall=family,
    show=And(
        Eq(PolarGD(H, X).progress, polar_progress),
        Eq(vanishing(polar_progress), worst),
        Eq(worst, eigmin(H) / trace(H)),
        (1 / (kappa * d) <= worst) & (worst <= 1 / (kappa * n)),
    ),
    cites=["lens/proposition-4"],
    note="The approximation 1/(κd) holds to within the factor d/(d − 1).",
    at=points,
    expect="proved",
)

gd_progress = (mu**2 + n * L**2 * eps**2) ** 2 / ((mu**3 + n * L**3 * eps**2) * (mu + n * L * eps**2))

gd_is_nearly_exact = Claim(
    "lens/appendix-e2.gd",
    title="On the same family the progress of GD tends to 1",
    source="Appendix E.2",
    forall=family,
    show=Eq(GD(H, X).progress, gd_progress) & Eq(vanishing(gd_progress), 1),
    at=points,
    expect="proved",
)

small = diag(mu, L)
second_in_the_plane = PolarGD(small, PolarGD(small, diag(1, eps)).next, "X_1")

every_step_is_as_slow = Claim(
    "lens/appendix-e2.per-step",
    title="As ε vanishes, the second PolarGD step also removes the fraction 1/(1 + (d − 1)κ)",
    source="Appendix E.2, comparison with GD",
    forall={mu: Real.above(0), L: Real.above(mu)},
    show=Eq(vanishing(second_in_the_plane.progress), 1 / (1 + kappa)),
    special_case="the second step, for d = 2",
    cites=["lens/appendix-e2.polar"],
    starts=[{mu: 1, L: 100}],
    expect="refuted",
    finding="wording",
    note="This reads “per step” as every step of the run. As ε vanishes the fraction is right for the first "
    "step, which may be all that is meant. The second removes two to four times as much, so the order "
    "stands.",
)

first = PolarGD(H, X)

first_step_is_slowest = Claim(
    "lens/appendix-e2.per-step.repaired",
    title="The fraction is 1/(1 + N) in the first step and 4N/(1 + N)² in the second, for N = (d − 1)κ",
    source="Appendix E.2, comparison with GD",
    forall={**hessians, eps: Real.open(0, 1)},
    show=And(
        Eq(first.progress, polar_progress),
        Eq(vanishing(polar_progress), worst),
        Eq(PolarGD(H, first.next, "X_1").progress, 4 * n * kappa * worst**2),
    ),
    cites=["lens/appendix-e2.polar"],
    at=points,
    expect="proved",
)

limit_point = split(1, 0)
gradient, at_the_drop = H @ limit_point, PolarGD(H, limit_point, "X_0")

progress_jumps_at_the_drop = Claim(
    "lens/appendix-e2.rank-one",
    title="At ε = 0 PolarGD is GD and lands in one step, so its progress jumps",
    source="Appendix E.2, interpretation",
    forall=hessians,
    show=And(
        Eq(rank(gradient), 1),
        Eq(trace(H @ gradient @ pinv(gradient)), mu),
        Eq(gradient, mu * at_the_drop.direction),
        at_the_drop.lands,
        vanishing(polar_progress) < at_the_drop.progress,
    ),
    cites=["lens/appendix-e2.polar", "lens/proposition-19"],
    at=axes,
    expect="proved",
)
