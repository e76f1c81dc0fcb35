"""The exact step along any direction D (Remark 7), and the facts about it that other proofs use."""

from typing import Any

from theorems.lens.model import (
    GD,
    G,
    H,
    PolarGD,
    SignGD,
    Step,
    X,
    all_points,
    along,
    curvature,
    d,
    loss,
    m,
    not_stationary,
    semidefinite,
)
from verify import Claim
from verify.math import (
    PSD,
    And,
    Eq,
    Held,
    Implies,
    Matrices,
    Max,
    Ne,
    Real,
    dot,
    matrix,
    nuclear,
    pinv,
    rank,
    sign,
    symbols,
    trace,
)

a, t = symbols("a t")
D, L, gradient = matrix("D", d, m), matrix("L", d, d), matrix("G", d, m)
ray, longer = along(H, X, D), along(H, X, a * D, "aD")


def model_size(D: Held) -> Held:
    """γ_L of equation 56, for any gradient."""
    return Max(dot(gradient, D), 0) / curvature(L, D)


def certified_decrease(D: Held) -> Held:
    """The decrease that equation 57 promises."""
    return Max(dot(gradient, D), 0) ** 2 / (2 * curvature(L, D))


only_the_ray_matters = Claim(
    "lens/remark-7",
    title="Lengthening the direction changes neither the update nor the decrease, exact or model-based",
    source="Remark 7",
    forall={**semidefinite, D: Matrices(d, m), a: Real.above(0), L: PSD(d), gradient: Matrices(d, m)},
    assume=[curvature(H, D) > 0, curvature(L, D) > 0],
    show=And(
        Eq(longer.size, ray.size / a),
        Eq(longer.next, ray.next),
        Eq(longer.decrease, ray.decrease),
        Eq(model_size(a * D), model_size(D) / a),
        Eq(certified_decrease(a * D), certified_decrease(D)),
    ),
    at=all_points,
    expect="proved",
)

step_size_minimises_the_loss = Claim(
    "lens/remark-7.minimiser",
    title="The step size of the model gives the least loss on its line",
    source="Remark 7",
    forall={**semidefinite, D: Matrices(d, m), t: Real},
    assume=[curvature(H, D) > 0],
    show=ray.loss <= loss(H, X - t * D),
    at=all_points,
    expect="proved",
)

slope_needs_curvature = Claim(
    "lens/remark-7.curvature",
    title="The loss curves along any direction in which it slopes, so the step size is defined",
    source="Remark 7",
    forall={**semidefinite, D: Matrices(d, m)},
    show=Implies(Ne(dot(G, D), 0), curvature(H, D) > 0),
    hints=[dot(G, D) ** 2 <= curvature(H, X) * curvature(H, D)],
    expect="proved",
)

sign_gd_can_step = Claim(
    "lens/remark-7.sign-curvature",
    title="Wherever there is a gradient, the loss curves along its sign",
    source="Remark 7",
    forall=semidefinite,
    show=Implies(not_stationary, Ne(curvature(H, sign(G)), 0)),
    uses=[(slope_needs_curvature, {D: sign(G)})],
    hints=[Implies(not_stationary, dot(G, sign(G)) > 0)],
    expect="proved",
)

steps_go_forward = Claim(
    "lens/remark-7.forward",
    title="All three step sizes are positive, so a search over γ ≥ 0 finds them too",
    source="Remark 7",
    forall=semidefinite,
    assume=[not_stationary],
    show=And(GD(H, X).size > 0, SignGD(H, X).size > 0, PolarGD(H, X).size > 0),
    uses=[(slope_needs_curvature, {D: sign(G)})],
    hints=[dot(G, sign(G)) > 0, curvature(H, sign(G)) > 0],
    at=all_points,
    expect="proved",
)


def closed_form(step: Step, slope: Held, bend: Held) -> Held:
    """The step and its decrease, from the loss's slope and curvature along the direction."""
    return And(bend > 0, Eq(step.size, slope / bend), Eq(step.decrease, slope**2 / (2 * bend)))


def closed_form_claim(name: str, method: str, show: Held, **help: Any) -> Claim:
    return Claim(
        f"lens/remark-7.{name}",
        title=f"The step size and the decrease of {method}, for any H",
        source="Remark 7 and Appendix B.1",
        forall=semidefinite,
        assume=[not_stationary],
        show=show,
        at=all_points,
        expect="proved",
        **help,
    )


gd_step = closed_form_claim("gd", "GD", closed_form(GD(H, X), dot(G, G), curvature(H, G)))
sign_gd_step = closed_form_claim(
    "sign",
    "SignGD",
    closed_form(SignGD(H, X), dot(G, sign(G)), curvature(H, sign(G))),
    uses=[(slope_needs_curvature, {D: sign(G)})],
    hints=[dot(G, sign(G)) > 0, curvature(H, sign(G)) > 0],
)
polar_gd_step = closed_form_claim(
    "polar",
    "PolarGD",
    closed_form(PolarGD(H, X), nuclear(G), trace(H @ G @ pinv(G)))
    & Implies(Eq(rank(G), d), Eq(trace(H @ G @ pinv(G)), trace(H))),
)
