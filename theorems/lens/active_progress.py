"""The PolarGD step at any rank, where tr(HP) takes the place of tr H (Appendices E.6.2 and E.8)."""

from theorems.lens.model import GD, G, H, Sigma, X, curvature, d, definite, loss, not_stationary
from theorems.lens.model.active import P, Q, kappa, points, step
from verify import Claim
from verify.math import And, Eq, Iff, Implies, Real, eigmax, eigmin, fro, nuclear, rank, symbols, trace

gamma = symbols("gamma")
gd, p = GD(H, X), step.progress
active_curvature = trace(H @ P)
its_range = [active_curvature > 0, active_curvature <= rank(G) * eigmax(H)]

line_search_at_any_rank = Claim(
    "lens/proposition-19",
    title="The loss along the polar factor, and the step size, decrease and progress, at any rank",
    source="Proposition 19",
    forall={**definite, gamma: Real.at_least(0)},
    assume=[not_stationary],
    show=And(
        Eq(loss(H, X - gamma * Q), loss(H, X) - gamma * nuclear(G) + gamma**2 / 2 * active_curvature),
        Eq(step.size, nuclear(G) / active_curvature),
        Eq(step.loss, loss(H, X) - nuclear(G) ** 2 / (2 * active_curvature)),
        Eq(step.loss / loss(H, X), 1 - nuclear(G) ** 2 / (active_curvature * trace(H @ Sigma))),
    ),
    cites=["lens/lemma-14"],
    at=points,
    expect="proved",
)

progress_from_the_rank = Claim(
    "lens/corollary-20",
    title="At rank r the progress is at least 1/(rκ)",
    source="Corollary 20",
    forall=definite,
    assume=[not_stationary],
    show=(p >= eigmin(H) / active_curvature) & (eigmin(H) / active_curvature >= 1 / (rank(G) * kappa)),
    cites=["lens/proposition-19"],
    hints=its_range,
    at=points,
    expect="proved",
)

low_rank_cuts_both_ways = Claim(
    "lens/remark-21",
    title="Low rank lowers the curvature that PolarGD pays, and at rank one PolarGD is GD",
    source="Remark 21",
    forall=definite,
    assume=[not_stationary],
    show=And(
        eigmin(H) / trace(H) >= 1 / (d * kappa),
        eigmin(H) / active_curvature >= 1 / (rank(G) * kappa),
        active_curvature <= trace(H),
        Implies(Eq(rank(G), 1), Eq(gd.direction, nuclear(G) * Q)),
    ),
    cites=["lens/corollary-20"],
    hints=its_range,
    at=points,
    expect="proved",
)

local_winner_at_any_rank = Claim(
    "lens/appendix-e8.comparison",
    title="When PolarGD gains more than GD in one step, at any rank",
    source="Appendix E.8",
    forall=definite,
    assume=[not_stationary],
    show=Iff(
        step.decrease > gd.decrease, curvature(H, G) / active_curvature > (fro(G) ** 2 / nuclear(G)) ** 2
    ),
    cites=["lens/proposition-19"],
    at=points,
    expect="proved",
)
