"""When one line-search step lands on the minimiser (Theorem 2, proved in Appendix B.2).

Each method has its own regime: an eigenvector for GD, a vertex of the cube for SignGD, and an isotropic
row covariance for PolarGD.
"""

from theorems.lens.lemmas.exact_step import sign_gd_can_step
from theorems.lens.model import (
    GD,
    G,
    H,
    PolarGD,
    Sigma,
    SignGD,
    X,
    d,
    definite,
    m,
    semidefinite,
    sizes,
)
from theorems.lens.model.exactness import c, dense, iff_for_some_scale, isotropic_points
from verify import Claim
from verify.math import (
    PSD,
    Abs,
    Eq,
    ForAll,
    Iff,
    Implies,
    Integer,
    Matrices,
    Matrix,
    Real,
    Sum,
    Unit,
    Vectors,
    dot,
    eye,
    matrix,
    outer,
    polar,
    rank,
    sign,
    sqrt,
    symbols,
    tabulate,
    trace,
    vector,
)

alpha, i, j, k = symbols("alpha i j k")
Y, S = matrix("Y", d, m), matrix("S", d, m)
rows, columns = Integer.closed(0, d - 1), Integer.closed(0, m - 1)
positive = Real.above(0)


gd, sign_gd, polar_gd = GD(H, X), SignGD(H, X), PolarGD(H, X)
exact_everywhere = ForAll(Y, Matrices(d, m), GD(H, Y, "Y").is_exact)
scalar_hessian = Eq(H, trace(H) / d * eye(d)) & (trace(H) > 0)
isotropic_curvature = Implies(Eq(H, alpha * eye(d)), gd.is_exact) & Implies(exact_everywhere, scalar_hessian)
scalar_hessians = [{d: 2, m: 3, alpha: 3, H: 3 * eye(2)}, {d: 2, m: 2, H: dense}]

gd_always_exact_as_printed = Claim(
    "lens/theorem-2.i-every",
    title="GD is exact from every point just when H is a multiple of the identity",
    source="Theorem 2(i)",
    family="exactness",
    forall={**semidefinite, alpha: Real},
    show=isotropic_curvature,
    at=scalar_hessians,
    expect="refuted",
    finding="wording",
    note="The statement allows α = 0, where the gradient vanishes and X never moves. The proof assumes "
    "α > 0, so only a qualifier is missing. Exact means ending at X*, as in Appendix B.2.",
)

v, e = vector("v", d), vector("e", m)


def only_if() -> Claim:
    """GD is exact at v eᵀ only if v is an eigenvector, and only multiples of the identity have no others."""
    eigenvector = Eq(dot(v, v) * (H @ v), dot(v, H @ v) * v)
    curved = Eq(v, 0) | (dot(v, H @ v) > 0)
    hessians, exact = {**sizes, H: PSD(d)}, GD(H, outer(v, e)).is_exact
    rank_one = {**hessians, v: Vectors(d), e: Unit(m)}
    at_one = Claim(
        "lens/theorem-2.i-every.rank-one", forall=rank_one, assume=[exact], show=eigenvector & curved
    )
    instance = Claim(
        "lens/theorem-2.i-every.instance", forall=rank_one, assume=[exact_everywhere], show=exact
    )
    even = {e: tabulate(1 / sqrt(m), (j, m))}
    each = Claim(
        "lens/theorem-2.i-every.eigenvectors",
        forall={**hessians, v: Vectors(d)},
        assume=[exact_everywhere],
        show=eigenvector & curved,
        uses=[(instance, even), (at_one, even)],
    )
    scalar = Claim(
        "lens/theorem-2.i-every.scalar",
        forall={d: sizes[d], H: PSD(d)},
        assume=[ForAll(v, Vectors(d), eigenvector)],
        show=Eq(H, trace(H) / d * eye(d)),
    )
    every = Claim(
        "lens/theorem-2.i-every.all-vectors",
        forall=hessians,
        assume=[exact_everywhere],
        show=ForAll(v, Vectors(d), eigenvector),
        uses=[(each, {v: ...})],
    )
    positive_trace = Claim(
        "lens/theorem-2.i-every.trace",
        forall={d: sizes[d], H: PSD(d), v: Unit(d)},
        assume=[curved],
        show=trace(H) > 0,
    )
    diagonal = {v: tabulate(1 / sqrt(d), (j, d))}
    return Claim(
        "lens/theorem-2.i-every.converse",
        forall=hessians,
        assume=[exact_everywhere],
        show=scalar_hessian,
        uses=[every, scalar, (each, diagonal), (positive_trace, diagonal)],
    )


gd_always_exact = Claim(
    "lens/theorem-2.i-every.repaired",
    title="GD is exact from every point just when H is a positive multiple of the identity",
    source="Theorem 2(i)",
    family="exactness",
    forall={**semidefinite, alpha: positive},
    show=isotropic_curvature,
    uses=[(only_if(), {H: ...})],
    expect="proved",
    at=scalar_hessians,
)

gd_exact_on_scalar_hessians = Claim(
    "lens/theorem-2.i-every.if",
    title="If H is a positive multiple of the identity, GD is exact from every point",
    source="Theorem 2(i)",
    family="exactness",
    forall={**semidefinite, alpha: positive},
    assume=[Eq(H, alpha * eye(d))],
    show=gd.is_exact,
    at=scalar_hessians[:1],
    expect="proved",
)

gd_exact_in_full_rank = Claim(
    "lens/theorem-2.i-every.only-if",
    title="If GD is exact from even one X of full row rank, H is a positive multiple of the identity",
    source="Theorem 2(i)",
    family="exactness",
    forall=semidefinite,
    assume=[Eq(rank(X), d)],
    show=Implies(gd.is_exact, scalar_hessian),
    note="This gives the converse whenever m ≥ d.",
    at=[{d: 2, m: 3, H: 3 * eye(2)}, {d: 2, m: 2, H: dense}],
    expect="proved",
)

gd_exact_at_eigenvectors = Claim(
    "lens/theorem-2.i-fixed",
    title="GD is exact at X just when HX is a positive multiple of X",
    source="Theorem 2(i)",
    family="exactness",
    forall={**semidefinite, c: positive},
    show=iff_for_some_scale(gd, gd.size**-1, lambda scale: Eq(G, scale * X)),
    at=[
        {d: 2, m: 2, c: 3, H: Matrix([[2, 1], [1, 2]]), X: Matrix([[1, -2], [1, -2]])},
        {d: 2, m: 1, c: 2, H: Matrix([[1, 1], [1, 1]]), X: Matrix([[5], [5]])},
        {d: 3, m: 2},
    ],
    expect="proved",
)

signs = sign(G)
# Each product of two signs is at most 1, so the sums agree just when sign(HS) = S on the support of S.
signs_persist = Eq(dot(sign(H @ signs), signs), dot(signs, signs))

sign_gd_exact_at_vertices = Claim(
    "lens/theorem-2.ii",
    title="SignGD is exact at X just when X is a positive multiple of the sign of its gradient",
    source="Theorem 2(ii)",
    family="exactness",
    forall={**semidefinite, c: positive},
    show=iff_for_some_scale(sign_gd, sign_gd.size, lambda scale: Eq(X, scale * signs) & signs_persist),
    uses=[sign_gd_can_step],
    at=[
        {d: 2, m: 3, c: 2, H: dense, X: Matrix([[2, -2, 0], [2, 2, 0]])},
        {d: 2, m: 1, c: 1, H: dense, X: Matrix([[1], [0]])},
        {d: 3, m: 2},
    ],
    expect="proved",
)

margin = H[i, i] - (Sum(Abs(H[i, k]), (k, 0, d - 1)) - Abs(H[i, i]))
dominant = ForAll(i, rows, margin > 0)
vertex = ForAll(i, rows, ForAll(j, columns, Eq(Abs(S[i, j]), 1)))

dominance_solves_every_vertex = Claim(
    "lens/theorem-2.ii-dominance",
    title="Under strict diagonal dominance SignGD is exact from every vertex",
    source="Theorem 2(ii)",
    family="exactness",
    forall={**sizes, H: PSD(d), S: Matrices(d, m), c: positive},
    assume=[dominant, vertex],
    show=Eq(sign(H @ S), S) & SignGD(H, c * S, "cS").is_exact,
    cites=["lens/theorem-2.ii"],
    hints=[ForAll(i, rows, ForAll(j, columns, S[i, j] * (H @ S)[i, j] >= margin)), Eq(sign(H @ S), S)],
    at=[
        {d: 2, m: 3, H: dense, S: Matrix([[1, -1, -1], [1, 1, -1]])},
        {d: 3, m: 1, H: Matrix([[4, -1, 2], [-1, 3, 1], [2, 1, 5]]), S: Matrix([[1], [1], [-1]])},
    ],
    expect="proved",
)


polar_gd_exact_from_isotropy = Claim(
    "lens/theorem-2.iii.if",
    title="From a row-isotropic X, PolarGD is exact whatever H is",
    source="Theorem 2(iii)",
    family="exactness",
    forall={**definite, c: positive},
    assume=[Eq(Sigma, c * eye(d)), Eq(rank(G), d)],
    show=polar_gd.is_exact,
    cites=["lens/eq-2"],
    at=isotropic_points,
    expect="proved",
)

polar_gd_exact_just_at_isotropy = Claim(
    "lens/theorem-2.iii",
    title="In full row rank PolarGD is exact just when X is row-isotropic",
    source="Theorem 2(iii)",
    family="exactness",
    forall={**definite, c: positive},
    assume=[Eq(rank(G), d)],
    show=iff_for_some_scale(polar_gd, polar_gd.size**2, lambda scale: Eq(Sigma, scale * eye(d)))
    & Iff(Eq(Sigma, c * eye(d)), Eq(X, sqrt(c) * polar(X))),
    cites=["lens/eq-2"],
    at=[*isotropic_points, {d: 2, m: 3}, {d: 3, m: 3}],
    expect="proved",
)
