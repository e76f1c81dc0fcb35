"""The loss is bounded through the spectra of X and H alone (Appendix H.1).

The printed bound is true, and twice the sharp one.
"""

from theorems.lens.model import H, Sigma, X, d, loss, m, semidefinite, sizes
from verify import Claim
from verify.math import Eq, ForAll, Integer, Min, Real, Sum, Vectors, dot, eigvals, svals, symbols, vector

i, n, r, y = symbols("i n r y")
# Singular values descend and eigenvalues ascend, so this pairs the largest with the largest.
pair = svals(X)[i] ** 2 * eigvals(H)[d - 1 - i]
paired = Sum(pair, (i, 0, Min(d, m) - 1))


def spectra_pair_up() -> Claim:
    """The singular values of H are its eigenvalues, and those of XXᵀ are the squares of X's and then 0."""
    u, v = vector("u", d), vector("v", d)
    vectors = {d: sizes[d], r: Integer.closed(1, d), u: Vectors(d), v: Vectors(d)}
    tail, start = ForAll(i, Integer.closed(r, d - 1), Eq(u[i] * v[i], 0)), Sum(u[i] * v[i], (i, 0, r - 1))
    zeros_drop_out = Claim(
        "lens/eq-53.zeros",
        forall={**vectors, n: Integer.closed(r, d)},
        assume=[tail],
        show=Eq(Sum(u[i] * v[i], (i, 0, n - 1)), start),
    )
    shortened = Claim(
        "lens/eq-53.shortened",
        forall={**vectors, y: Real},
        assume=[tail, Eq(start, y)],
        show=Eq(dot(u, v), y),
        uses=[(zeros_drop_out, {n: d})],
    )
    term = svals(H)[i] * svals(Sigma)[i]
    head = Claim("lens/eq-53.head", forall=semidefinite, show=Eq(Sum(term, (i, 0, Min(d, m) - 1)), paired))
    return Claim(
        "lens/eq-53.pairs",
        forall=semidefinite,
        show=Eq(dot(svals(H), svals(Sigma)), paired),
        uses=[head, (shortened, {r: Min(d, m), y: paired, u: svals(H), v: svals(Sigma)})],
    )


von_neumann = dot(H, Sigma) <= dot(svals(H), svals(Sigma))

loss_is_below_half_the_paired_spectra = Claim(
    "lens/eq-53.sharp",
    title="The loss is at most half the sum of σᵢ(X)² λᵢ(H), both in decreasing order",
    source="Equation 53",
    forall=semidefinite,
    show=loss(H, X) <= paired / 2,
    uses=[spectra_pair_up()],
    hints=[von_neumann],
    expect="proved",
)

loss_is_below_the_paired_spectra = Claim(
    "lens/eq-53",
    title="The loss is at most the sum of σᵢ(X)² λᵢ(H), both in decreasing order",
    source="Equation 53",
    forall=semidefinite,
    show=loss(H, X) <= paired,
    uses=[loss_is_below_half_the_paired_spectra],
    note="True, but the factor ½ of the loss is missing on the right, so the bound is loose by 2.",
    expect="proved",
)
