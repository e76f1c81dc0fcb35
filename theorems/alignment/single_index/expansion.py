"""Lemma 1 on the real steps, and Remark 1. The lemma itself is proved in `lemmas.first_order`."""

from functools import partial

from theorems.alignment.single_index.dynamics import steps
from theorems.alignment.single_index.lemmas.first_order import (
    d,
    directions,
    moved,
    pair,
    rho_next,
)
from theorems.alignment.single_index.model import (
    INCREASING_PAIRS,
    STEP_SIZES,
    eta,
    p,
    sigma,
    standing,
    w,
    w_star,
    weights,
)
from verify import Claim
from verify.math import (
    And,
    Held,
    Matrix,
    Ne,
    Vectors,
    bigO,
    dot,
    measured,
    norm,
)


def remainder(optimizer: str) -> Held:
    name = rf"\hat R_{{\mathrm{{{optimizer}}}}}"
    return measured(name, measure=partial(steps.remainder, optimizer), of=(sigma, w, w_star, eta))


real_steps_have_that_remainder = Claim(
    "alignment/lemma-1.sampled",
    title="For SGD, Muon and sign-SGD, the mean remainder is of order η² exactly",
    source="Lemma 1",
    family="drift",
    special_case="at one pair of weights; the coefficient of η² can vanish, as Muon's does at ρ = 0",
    forall=weights,
    assume=standing,
    show=And(
        *(
            bigO(rest, eta**2, eta, 0, "+") & bigO(eta**2, rest, eta, 0, "+")
            for rest in map(remainder, ("sgd", "muon", "sign"))
        )
    ),
    at=INCREASING_PAIRS[1:],
    ladders={eta: STEP_SIZES},
)

u = w / norm(w)
any_length = {**pair, w: Vectors(p), d: Vectors(p)}


def expands_with(rate: Held) -> Held:
    """Remark 1's two expansions, with ``rate`` where it prints η."""
    turn = moved / norm(moved) - (u - rate * (d - dot(u, d) * u))
    gain = rho_next - dot(u, w_star) + rate * (dot(d, w_star) - dot(u, w_star) * dot(d, u))
    return bigO(dot(turn, turn), eta**4, eta, 0, "+") & bigO(gain, eta**2, eta, 0, "+")


expansion_ignores_the_length = Claim(
    "alignment/remark-1.expansion",
    title="The same expansion holds for weights of any length",
    source="Remark 1",
    expect="refuted",
    finding="typo",
    cites=["alignment/lemma-1"],
    note="A step turns a longer vector less. The first-order terms lack a factor 1/|w|, so they are right "
    "only for unit weights, which is the assumption that the remark sets out to drop. Lemma 1 stands.",
    forall=any_length,
    assume=[Ne(w, 0)],
    show=expands_with(eta),
    starts=[{p: 2, w: Matrix([2, 0]), w_star: Matrix([0, 1]), d: Matrix([0, 1])}],
)

expansion_scales_with_the_length = Claim(
    "alignment/remark-1.expansion.repaired",
    expect="proved",
    title="For weights of any length, the expansion holds with η/|w| for η",
    source="Remark 1",
    cites=["alignment/lemma-1"],
    forall=any_length,
    assume=[Ne(w, 0)],
    show=expands_with(eta / norm(w)),
    at=[{**point, w: 3 * point[w]} for point in directions],
    ladders={eta: STEP_SIZES},
)
