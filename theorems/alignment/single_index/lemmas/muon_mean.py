"""Muon's mean step on Gaussian inputs, for an increasing σ: the case of Proposition 1 that the paper uses."""

from theorems.alignment.single_index.model import (
    INCREASING_PAIRS,
    increasing,
    kappa,
    mean_muon_step,
    s,
    sigma,
    t,
    w,
    w_star,
    weights,
    x,
)
from verify import Claim
from verify.math import (
    Eq,
    ForAll,
    Functions,
    Held,
    Ne,
    Real,
    dot,
    norm,
    sign,
)

signs_follow_the_order = Claim(
    "alignment/proposition-1.sign-step",
    title="A strictly increasing σ keeps the sign of a difference",
    source="Proposition 1",
    expect="proved",
    forall={sigma: Functions()},
    assume=[increasing],
    show=ForAll(s, Real, ForAll(t, Real, Eq(sign(sigma(s) - sigma(t)), sign(s - t)))),
)


def linear_sign(point: Held) -> Held:
    return sign(dot(w, point) - dot(w_star, point))


mean_gaussian_step = Claim(
    "alignment/proposition-1.gaussian",
    expect="proved",
    title="For Gaussian inputs and an increasing σ, Muon's mean step is κ_p (w − w*)/|w − w*|",
    source="Proposition 1",
    family="kappa-p",
    cites=["alignment/lemma-2.mean-direction"],
    forall=weights,
    assume=[increasing, Ne(w - w_star, 0)],
    show=Eq(mean_muon_step, kappa * (w - w_star) / norm(w - w_star)),
    uses=[signs_follow_the_order],
    hints=[Eq(linear_sign(x), sign(dot(w - w_star, x)))],
    at=INCREASING_PAIRS,
)
