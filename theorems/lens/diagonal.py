"""The three line-search steps when H is diagonal (Appendix B.1).

H has the diagonal λ ≥ 0 and may be singular. The paper's eᵢ is row i of X.
"""

from theorems.lens import model
from theorems.lens.lemmas import exact_step
from theorems.lens.model import GD, PolarGD, SignGD, X, curvature, d, m, sizes
from verify import Claim
from verify.math import (
    Abs,
    And,
    Eq,
    ForAll,
    Held,
    Iff,
    Implies,
    Integer,
    Matrices,
    Matrix,
    Ne,
    Real,
    Sum,
    Vectors,
    diag,
    dot,
    indicator,
    is_psd,
    matrix,
    nuclear,
    pinv,
    rank,
    sign,
    symbols,
    trace,
    vector,
)

c, i, j = symbols("c i j")
lam, x, S = vector("lambda", d), vector("x", d), matrix("S", d, m)
rows, columns = Integer.closed(0, d - 1), Integer.closed(0, m - 1)
H = diag(lam)
G = H @ X
gd, sign_gd, polar_gd = GD(H, X), SignGD(H, X), PolarGD(H, X)

setting = {**sizes, lam: Vectors(d), X: Matrices(d, m)}
hypotheses = [is_psd(H), Ne(G, 0)]
here = {model.H: H}
points = [
    {d: 2, m: 3, lam: Matrix([3, 1])},
    {d: 3, m: 2, lam: Matrix([1, 2, 7])},
    {d: 3, m: 3, lam: Matrix([5, 0, 2]), X: Matrix([[1, 0, -2], [3, 1, 1], [0, 4, 1]])},
]


def over_rows(term: Held) -> Held:
    return Sum(term, (i, 0, d - 1))


def over_columns(term: Held) -> Held:
    return Sum(term, (j, 0, m - 1))


def moment(power: int) -> Held:
    return over_rows(lam[i] ** power * over_columns(X[i, j] ** 2))


as_moments = [Eq(moment(2), dot(G, G)), Eq(moment(3), curvature(H, G))]

gd_step_from_moments = Claim(
    "lens/eq-7",
    title="The GD step is a ratio of two spectral moments, and scales each row",
    source="Equation 7",
    family="exactness",
    forall=setting,
    assume=hypotheses,
    show=And(
        Eq(gd.size, moment(2) / moment(3)),
        Eq(gd.decrease, moment(2) ** 2 / (2 * moment(3))),
        ForAll(i, rows, ForAll(j, columns, Eq(gd.next[i, j], (1 - gd.size * lam[i]) * X[i, j]))),
    ),
    uses=[(exact_step.gd_step, here)],
    hints=as_moments,
    at=points,
    expect="proved",
)

gain = over_rows(lam[i] * over_columns(Abs(X[i, j])))
weighted_count = over_rows(lam[i] * over_columns(indicator(Ne(X[i, j], 0))))

sign_gd_step_from_counts = Claim(
    "lens/eq-8",
    title="The SignGD step is a weighted ℓ₁ norm over a weighted count of entries",
    source="Equation 8",
    family="exactness",
    forall=setting,
    assume=hypotheses,
    show=Eq(sign_gd.size, gain / weighted_count) & Eq(sign_gd.decrease, gain**2 / (2 * weighted_count)),
    uses=[(exact_step.sign_gd_step, here)],
    hints=[Eq(gain, dot(G, sign(G))), Eq(weighted_count, curvature(H, sign(G)))],
    at=points,
    expect="proved",
)

from_vertex = SignGD(H, c * S, "cS")
vertices = {**sizes, lam: Vectors(d), S: Matrices(d, m), c: Real.above(0)}
sign_pattern = [is_psd(H), Eq(sign(S), S), Ne(H @ S, 0)]
vertex_is_solved = And(
    ForAll(i, rows, ForAll(j, columns, Implies(Ne(S[i, j], 0), Eq(sign(H @ S)[i, j], S[i, j])))),
    Eq(from_vertex.size, c),
    Eq(from_vertex.next, 0),
)
vertex_points = [
    {d: 2, m: 3, lam: Matrix([3, 1]), S: Matrix([[1, 0, -1], [-1, 1, 1]])},
    {d: 3, m: 1, lam: Matrix([2, 0, 7]), S: Matrix([[1], [0], [-1]])},
]

vertex_regime_as_printed = Claim(
    "lens/appendix-b1.vertex",
    title="With a nonnegative diagonal H, SignGD is exact from every multiple of a sign pattern",
    source="Appendix B.1, vertex regime",
    family="exactness",
    forall=vertices,
    assume=sign_pattern,
    # The same conjunction, with the step first, so that the real one is taken at a counterexample too.
    show=Eq(from_vertex.next, 0) & vertex_is_solved,
    cites=["lens/eq-8"],
    starts=[{d: 2, m: 1, lam: Matrix([1, 0]), S: Matrix([[1], [1]]), c: 1}],
    at=vertex_points,
    expect="refuted",
    finding="wording",
    note="A row with λᵢ = 0 has no gradient, so its signs are lost and it never moves. The loss still "
    "reaches 0, but X does not reach X*.",
)

vertex_regime = Claim(
    "lens/appendix-b1.vertex.repaired",
    title="SignGD is exact from a multiple of a sign pattern that lies on rows of positive curvature",
    source="Appendix B.1, vertex regime",
    family="exactness",
    forall=vertices,
    assume=[*sign_pattern, ForAll(i, rows, ForAll(j, columns, Implies(Ne(S[i, j], 0), lam[i] > 0)))],
    show=vertex_is_solved,
    hints=[Eq(sign(H @ S), S)],
    at=vertex_points,
    expect="proved",
)

# For the thin SVD of G, U Uᵀ is the projector G G⁺, so its diagonal holds the squared row norms of U.
projector = G @ pinv(G)
w = projector[i, i]
sampled_curvature = over_rows(lam[i] * w)
as_trace = Eq(sampled_curvature, trace(H @ G @ pinv(G)))

polar_curvature_samples_the_spectrum = Claim(
    "lens/eq-9",
    title="The curvature along the polar factor weighs each λᵢ by between 0 and 1",
    source="Equation 9",
    family="exactness",
    forall=setting,
    assume=[is_psd(H)],
    show=And(
        Eq(curvature(H, polar_gd.direction), sampled_curvature),
        Eq(over_rows(w), rank(G)),
        ForAll(i, rows, (w >= 0) & (w <= 1)),
    ),
    hints=[as_trace, Eq(over_rows(w), trace(projector))],
    at=points,
    expect="proved",
)

polar_gd_step_from_weights = Claim(
    "lens/eq-10",
    title="The PolarGD step is the nuclear norm of G over the sampled curvature, which is tr H in full rank",
    source="Equations 10 and 11",
    family="exactness",
    forall=setting,
    assume=hypotheses,
    show=And(
        Eq(polar_gd.size, nuclear(G) / sampled_curvature),
        Eq(polar_gd.decrease, nuclear(G) ** 2 / (2 * sampled_curvature)),
        Implies(
            Eq(rank(G), d),
            Eq(polar_gd.size, nuclear(G) / trace(H))
            & Eq(polar_gd.decrease, nuclear(G) ** 2 / (2 * trace(H))),
        ),
    ),
    cites=["lens/eq-9"],
    uses=[(exact_step.polar_gd_step, here)],
    hints=[as_trace],
    at=points,
    expect="proved",
)

local_winner = Claim(
    "lens/eq-12",
    title="When PolarGD gains more than GD in one step",
    source="Equation 12",
    family="exactness",
    forall=setting,
    assume=hypotheses,
    show=Iff(
        polar_gd.decrease > gd.decrease, nuclear(G) ** 2 * moment(3) > moment(2) ** 2 * sampled_curvature
    ),
    cites=["lens/eq-7", "lens/eq-9", "lens/eq-10"],
    uses=[(exact_step.gd_step, here), (exact_step.polar_gd_step, here)],
    hints=[as_trace, *as_moments],
    at=points,
    expect="proved",
)

polar_is_sign_on_diagonals = Claim(
    "lens/appendix-b1.diagonal-iterates",
    title="At a diagonal X, PolarGD and SignGD have the same direction",
    source="Appendix B.1.1",
    family="exactness",
    forall={d: sizes[d], lam: Vectors(d), x: Vectors(d)},
    assume=[is_psd(H)],
    show=Eq(PolarGD(H, diag(x)).direction, SignGD(H, diag(x)).direction),
    at=[{d: 2, lam: Matrix([3, 1])}, {d: 4, lam: Matrix([1, 0, 2, 5]), x: Matrix([-2, 3, 1, 0])}],
    expect="proved",
)
