"""The alignment after a short step d in any direction: Lemma 1."""

from theorems.alignment.single_index.dynamics import steps
from theorems.alignment.single_index.lemmas.bounds import products, within
from theorems.alignment.single_index.model import (
    PAIRS,
    eta,
    first_order_gain,
    p,
    rho,
    w,
    w_star,
)
from verify import Claim
from verify.math import (
    Eq,
    Integer,
    Matrix,
    Ne,
    Rational,
    Real,
    Unit,
    Vectors,
    dot,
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
    """The error is c (1 − n − a) + (c − q) a, and each of these factors is bounded in turn."""
    root = Claim(
        "alignment/lemma-1.root",
        forall={a: Real, r: Real.at_least(0)},
        assume=[a**2 <= r**2],
        show=within(a, r),
    )
    lengths, law_of_cosines = {r: Real.at_least(0), n: Real.above(0), a: Real}, Eq(n**2, 1 - 2 * a + r**2)
    length = Claim(
        "alignment/lemma-1.length",
        forall=lengths,
        assume=[law_of_cosines, within(a, r)],
        show=within(1 - n, r) & within(1 - n - a, r**2 / 2),
    )
    product, cosines = products(), {b: Real, c: Real, q: Real}
    factors = [within(a, r), within(b, r), within(c, 1), within(1 - n, r), within(1 - n - a, r**2 / 2)]
    show = abs(c - q + b - q * a) <= Rational(5, 2) * r**2
    error = Claim(
        "alignment/lemma-1.factors",
        forall={**lengths, **cosines},
        assume=[*factors, Eq(c * n, q - b)],
        show=show,
        uses=[
            (product, {"x": c, "X": 1, "y": 1 - n, "Y": r}),
            (product, {"x": c - q, "X": 2 * r, "y": a, "Y": r}),
            (product, {"x": c, "X": 1, "y": 1 - n - a, "Y": r**2 / 2}),
        ],
    )
    return Claim(
        "alignment/lemma-1.scalars",
        forall={**lengths, **cosines},
        assume=[law_of_cosines, a**2 <= r**2, b**2 <= r**2, c**2 <= 1, Eq(c * n, q - b)],
        show=show,
        uses=[root, (root, {a: b}), (root, {a: c, r: 1}), length, error],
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
