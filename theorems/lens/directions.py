"""What the directions and the quadratic stand for (Sections 2 and 3).

The polar factor and the sign are steepest for the spectral and the entrywise norm. With one-hot inputs Z,
one row for each of n tokens, the squared loss of a linear model is a quadratic with H = ZᵀZ/n.
"""

from theorems.lens.model import G, H, PolarGD, SignGD, X, all_points, d, m, semidefinite
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    ForAll,
    Held,
    Implies,
    Integer,
    Matrices,
    Matrix,
    Real,
    Sum,
    dot,
    matrix,
    nuclear,
    opnorm,
    symbols,
)

alpha, n, i, j, k = symbols("alpha n i j k")
D, Z = matrix("D", d, m), matrix("Z", n, d)
Q, S = PolarGD(H, X).direction, SignGD(H, X).direction


def below(size: Held) -> Held:
    return Integer.closed(0, size - 1)


def in_the_cube(A: Held) -> Held:
    return ForAll(i, below(d), ForAll(j, below(m), Abs(A[i, j]) <= 1))


directions_are_steepest = Claim(
    "lens/section-2.lmo",
    title="The polar factor and the sign maximise ⟨G, D⟩ over the spectral and the entrywise unit ball",
    source="Section 2",
    forall={**semidefinite, D: Matrices(d, m)},
    show=And(
        opnorm(Q) <= 1,
        Eq(dot(G, Q), nuclear(G)),
        Implies(opnorm(D) <= 1, dot(G, D) <= dot(G, Q)),
        in_the_cube(S),
        Implies(in_the_cube(D), dot(G, D) <= dot(G, S)),
    ),
    at=all_points,
    expect="proved",
)

corpus = {
    n: Integer.at_least(1),
    d: Integer.at_least(1),
    Z: Matrices(n, d),
    alpha: Real.above(0),
    k: below(d),
}
one_hot = [
    ForAll(i, below(n), ForAll(j, below(d), Eq(Z[i, j], 0) | Eq(Z[i, j], 1))),
    ForAll(i, below(n), Eq(Sum(Z[i, j], (j, 0, d - 1)), 1)),
]
hessian = Z.T @ Z / n


def count(token: Held | int) -> Held:
    return Sum(Z[i, token], (i, 0, n - 1))


def tokens(*counts: int) -> dict[Held, object]:
    rows = [[int(a == b) for b in range(len(counts))] for a, times in enumerate(counts) for _ in range(times)]
    return {n: sum(counts), d: len(counts), Z: Matrix(rows), k: len(counts) - 1}


# Indices count from 0, so token k has the rank k + 1.
zipf = ForAll(j, below(d), Eq(count(j), (j + 1) ** -alpha * count(0)))
corpora = [{**tokens(2, 1), alpha: 1}, {**tokens(4, 1), alpha: 2}, {**tokens(6, 3, 2), alpha: 1}]

zipf_curvature_as_printed = Claim(
    "lens/section-3.zipf-hessian",
    title="Under Zipf's law the curvature of a token grows as the power α of its rank",
    source="Section 3; caption of Figure 3",
    forall=corpus,
    assume=[*one_hot, zipf],
    show=Eq(hessian[k, k], (k + 1) ** alpha * hessian[0, 0]),
    starts=corpora,
    expect="refuted",
    finding="typo",
    note="The exponent lacks its minus sign, even allowing for a common factor. The curvature of a token is "
    "its frequency, as Appendix A.3 has it, and nothing else depends on the slip.",
)


def counts_tokens() -> Claim:
    """An entry that is 0 or 1 equals its square."""
    squares = Sum(Z[i, k] ** 2, (i, 0, n - 1))
    return Claim(
        "lens/section-3.zipf-hessian.count",
        forall={x: corpus[x] for x in (n, d, Z, k)},
        assume=one_hot[:1],
        show=Eq(hessian[k, k], count(k) / n),
        hints=[ForAll(i, below(n), Eq(Z[i, k] ** 2, Z[i, k])), Eq(squares, count(k))],
    )


zipf_curvature = Claim(
    "lens/section-3.zipf-hessian.repaired",
    title="Under Zipf's law the curvature of a token falls as the power −α of its rank",
    source="Section 3; caption of Figure 3",
    forall=corpus,
    assume=[*one_hot, zipf],
    show=Eq(hessian[k, k], (k + 1) ** -alpha * hessian[0, 0]),
    starts=corpora,
    uses=[counts_tokens(), (counts_tokens(), {k: 0})],
    hints=[Eq(count(k), (k + 1) ** -alpha * count(0))],
    expect="proved",
)
