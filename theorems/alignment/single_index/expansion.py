"""The alignment after a short step in any direction: Lemma 1 and Remark 1."""

from functools import partial

from theorems.alignment.single_index import steps
from theorems.alignment.single_index.model import (
    INCREASING_PAIRS,
    PAIRS,
    STEP_SIZES,
    eta,
    first_order_gain,
    p,
    rho,
    sigma,
    standing,
    w,
    w_star,
    weights,
)
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Integer,
    Matrix,
    Ne,
    Rational,
    Real,
    Unit,
    Vectors,
    bigO,
    dot,
    measured,
    norm,
    quantity,
    symbols,
    vector,
)

d = vector("d", p)
pair = {p: Integer.at_least(1), w: Unit(p), w_star: Unit(p)}
moved = w - eta * d
rho_next = quantity(
    r"\rho_{t+1}", dot(moved, w_star) / norm(moved), measure=steps.next_alignment, of=(w, w_star, d, eta)
)
error = rho_next - rho - eta * first_order_gain(d)
remainder_is_quadratic = abs(error) <= Rational(5, 2) * eta**2 * dot(d, d)
any_step = {d: Vectors(p), eta: Real.above(0)}
directions = [{**PAIRS[0], d: Matrix([1, -2])}, {**PAIRS[1], d: Matrix([1, 0, 3, -1, 2])}]

# With h = ηd: r is |h|, n the new length, c the new cosine, and a, b, q are w·h, w*·h and ρ.
a, b, c, n, q, r = symbols("a b c n q r")
in_scalars = {
    r: eta * norm(d),
    n: norm(moved),
    a: eta * dot(w, d),
    b: eta * dot(d, w_star),
    c: rho_next,
    q: rho,
}


def scalar_bound() -> Claim:
    return Claim(
        "alignment/lemma-1.scalars",
        forall={r: Real.at_least(0), n: Real.above(0), a: Real, b: Real, c: Real, q: Real},
        assume=[Eq(n**2, 1 - 2 * a + r**2), a**2 <= r**2, b**2 <= r**2, c**2 <= 1, Eq(c * n, q - b)],
        show=abs(c - q + b - q * a) <= Rational(5, 2) * r**2,
        hints=[
            abs(1 - n) <= r,
            abs(c * (1 - n)) <= r,
            abs(b) <= r,
            Eq(c - q, c * (1 - n) - b),
            abs(c - q) <= 2 * r,
            abs(1 - n - a) <= r**2 / 2,
            abs((c - q) * a) <= 2 * r**2,
            abs(c * (1 - n - a)) <= r**2 / 2,
        ],
    )


drift_to_first_order = Claim(
    "alignment/lemma-1",
    title="The change in alignment to first order in the step size",
    source="Lemma 1",
    family="drift",
    expect="proved",
    note="The O(η²) is proved with an explicit constant, for every step Δw = d at once. Averaging gives the "
    "lemma for every random step with E|Δw|² finite, a condition that the paper leaves tacit.",
    forall={**pair, **any_step},
    assume=[Ne(moved, 0)],
    show=remainder_is_quadratic,
    uses=[(scalar_bound(), in_scalars)],
    at=[{**point, eta: Rational(1, 10)} for point in directions],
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
