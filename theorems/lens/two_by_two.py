"""GD against PolarGD, which the paper here calls Muon, when X is 2 × 2 (equations 43 to 52).

H = diag(λ₁, λ₂) with 0 < λ₁ ≤ λ₂. The rows of G have squared lengths r₁ and r₂, and inner product c.
"""

from theorems.lens.lemmas import steps as lemmas
from theorems.lens.model import GD, PolarGD, curvature, loss
from verify import Claim
from verify.math import (
    And,
    Eq,
    Held,
    Iff,
    Implies,
    Matrix,
    Ne,
    Real,
    det,
    fro,
    inv,
    nuclear,
    rank,
    sqrt,
    svals,
    symbols,
    trace,
)

lam1, lam2, x11, x12, x21, x22 = symbols("lambda_1 lambda_2 x_11 x_12 x_21 x_22")
H, X = Matrix([[lam1, 0], [0, lam2]]), Matrix([[x11, x12], [x21, x22]])
G = H @ X
r1, r2 = (lam1 * x11) ** 2 + (lam1 * x12) ** 2, (lam2 * x21) ** 2 + (lam2 * x22) ** 2
c = lam1 * x11 * lam2 * x21 + lam1 * x12 * lam2 * x22
a, K = r1 + r2, lam1 * r1 + lam2 * r2
gram = r1 * r2 - c**2  # det GGᵀ
area = sqrt(gram)  # of the parallelogram that the rows span
sums = lemmas.Sums(a, K, N=a + 2 * area, tau=lam1 + lam2)
gd, muon = GD(H, X), PolarGD(H, X)

curvatures = {lam1: Real.above(0), lam2: Real.at_least(lam1)}
setting = {**curvatures, **dict.fromkeys((x11, x12, x21, x22), Real)}
moving, full_rank = Ne(G, 0), Eq(rank(G), 2)


def point(eigenvalues: tuple[int, int], top: tuple[int, int], bottom: tuple[int, int]) -> dict[Held, int]:
    """H by its eigenvalues, and X by its rows."""
    return dict(zip((lam1, lam2, x11, x12, x21, x22), (*eigenvalues, *top, *bottom), strict=True))


# Both signs of the determinant, and then equal singular values of G.
regular = [point((1, 4), (1, 2), (3, 4)), point((2, 3), (2, -1), (1, 1)), point((1, 2), (6, 8), (-4, 3))]
singular = [point((1, 4), (1, 2), (3, 6)), point((2, 5), (0, 0), (1, -3))]

nuclear_norm_from_rows = Claim(
    "lens/eq-43",
    title="The nuclear norm of a 2 × 2 gradient, from its rows",
    source="Equation 43",
    forall=setting,
    show=And(Eq(fro(G) ** 2, a), Eq(det(G @ G.T), gram), Eq(nuclear(G) ** 2, a + 2 * area)),
    expect="proved",
)

gd_curvature_from_rows = Claim(
    "lens/eq-44",
    title="The curvature along the gradient is K",
    source="Equation 44",
    forall=setting,
    show=Eq(curvature(H, G), K),
    expect="proved",
)

loss_from_rows = Claim(
    "lens/eq-45",
    title="The loss, from the rows of the gradient",
    source="Equation 45",
    forall=setting,
    show=Eq(loss(H, X), trace(G.T @ inv(H) @ G) / 2) & Eq(loss(H, X), (r1 / lam1 + r2 / lam2) / 2),
    expect="proved",
)

gd_step_from_rows = Claim(
    "lens/eq-46",
    title="The step size and the decrease of GD in the 2 × 2 case",
    source="Equation 46",
    forall=setting,
    assume=[moving],
    show=And(
        Eq(gd.size, a / K),
        Eq(gd.decrease, fro(G) ** 4 / (2 * curvature(H, G))),
        Eq(gd.decrease, a**2 / (2 * K)),
    ),
    cites=["lens/eq-44"],
    at=[*regular, *singular],
    expect="proved",
)


from_rows = [nuclear_norm_from_rows, gd_curvature_from_rows]

muon_step_from_rows = Claim(
    "lens/eq-49",
    title="The curvature, step size and decrease of PolarGD at a 2 × 2 gradient of full rank",
    source="Equations 47 to 49",
    forall=setting,
    assume=[full_rank],
    show=And(
        Eq(curvature(H, muon.direction), lam1 + lam2),
        Eq(muon.size, nuclear(G) / (lam1 + lam2)),
        Eq(muon.decrease, nuclear(G) ** 2 / (2 * (lam1 + lam2))),
        Eq(muon.decrease, (a + 2 * area) / (2 * (lam1 + lam2))),
    ),
    cites=["lens/eq-43"],
    uses=[*from_rows, lemmas.full_rank_step(H, X, sums)],
    at=regular,
    expect="proved",
)

methods_agree_at_rank_one = Claim(
    "lens/eq-50",
    title="At a gradient of rank one, PolarGD and GD take the same step",
    source="Equation 50",
    forall=setting,
    assume=[Eq(rank(G), 1)],
    show=lemmas.same_step(H, X),
    uses=[lemmas.rank_one_step(H, X)],
    at=singular,
    expect="proved",
)

# Which method gains more: from the rows, and then from their shape alone.
muon_wins = muon.decrease > gd.decrease
by_rows = (a + 2 * area) * K > a**2 * (lam1 + lam2)

winner_from_rows = Claim(
    "lens/eq-51",
    title="When PolarGD gains more than GD in the 2 × 2 case",
    source="Equation 51",
    forall=setting,
    assume=[moving],
    show=Iff(full_rank, gram > 0) & Iff(muon_wins, full_rank & by_rows),
    cites=["lens/eq-46", "lens/eq-49", "lens/eq-50"],
    uses=[
        *from_rows,
        lemmas.two_by_two_spectrum(G, sums, gram),
        lemmas.decreases(H, X, sums),
        lemmas.winner(sums, rank(G), gd.decrease, muon.decrease),
    ],
    at=[*regular, *singular],
    expect="proved",
)

alpha, rho = r1 / a, c / sqrt(r1 * r2)
share, correlation = symbols("alpha rho")


def spread(alpha: Held, rho: Held) -> Held:
    return sqrt(alpha * (1 - alpha)) * sqrt(1 - rho**2)


def favours_muon(alpha: Held, rho: Held) -> Held:
    return (lam1 * alpha + lam2 * (1 - alpha)) * (1 + 2 * spread(alpha, rho)) > lam1 + lam2


by_shape = favours_muon(alpha, rho)

winner_from_shape = Claim(
    "lens/eq-52",
    title="The same condition, from the share α of the first row and the correlation ρ of the two",
    source="Equation 52",
    forall=setting,
    assume=[r1 * r2 > 0],
    show=And(alpha >= 0, alpha <= 1, rho**2 <= 1, Eq(area, a * spread(alpha, rho)), Iff(by_rows, by_shape)),
    cites=["lens/eq-51"],
    expect="proved",
)

# The three items after equation 52.
isotropic = Eq(lam1, lam2)
isotropic_points = [point((2, 2), (1, 2), (3, 4)), point((3, 3), (3, 4), (-4, 3))]

gd_wins_when_isotropic = Claim(
    "lens/eq-52.isotropic",
    title="With λ₁ = λ₂, PolarGD never gains more than GD",
    source="Second item after equation 52",
    forall={**setting, share: Real.closed(0, 1), correlation: Real.closed(-1, 1)},
    assume=[isotropic, moving],
    show=~favours_muon(share, correlation) & (gd.decrease >= muon.decrease),
    cites=["lens/eq-52", "lens/eq-50"],
    uses=[lemmas.isotropic_steps(H, X, lam1)],
    hints=[2 * sqrt(share * (1 - share)) <= 1, sqrt(1 - correlation**2) <= 1],
    at=[*isotropic_points, point((1, 1), (1, 2), (2, 4))],
    expect="proved",
)

tie, equal_values = Eq(gd.decrease, muon.decrease), Eq(svals(G)[0], svals(G)[1])

ties_as_printed = Claim(
    "lens/eq-52.isotropic-equality",
    title="With λ₁ = λ₂, the two methods tie only if the singular values of G are equal",
    source="Second item after equation 52",
    forall=setting,
    assume=[isotropic, moving],
    show=Implies(tie, equal_values),
    cites=["lens/eq-52"],
    starts=[point((1, 1), (1, 0), (0, 0))],
    at=isotropic_points,
    expect="refuted",
    finding="wording",
    note="This reads the item as being about every G ≠ 0, with a singular value of 0 counted. The methods "
    "also tie at rank one, as the item before says. Read as being about full rank, or about the positive "
    "singular values only, it is true.",
)

ties_in_full_rank = Claim(
    "lens/eq-52.isotropic-equality.repaired",
    title="With λ₁ = λ₂ and full rank, the methods tie exactly if the singular values of G are equal",
    source="Second item after equation 52",
    forall=setting,
    assume=[isotropic, full_rank],
    show=Iff(tie, equal_values),
    uses=[
        *from_rows,
        lemmas.full_rank_step(H, X, sums),
        lemmas.two_by_two_spectrum(G, sums, gram),
        lemmas.decreases(H, X, sums),
        lemmas.isotropic_tie(sums, lam1, svals(G), gd.decrease, muon.decrease),
    ],
    at=isotropic_points,
    expect="proved",
)

muon_can_win = Claim(
    "lens/eq-52.region",
    title="With λ₁ < λ₂, PolarGD gains more than GD somewhere: at X = I, for one",
    source="Third item after equation 52",
    forall={lam1: Real.above(0), lam2: Real.above(lam1)},
    show=And(full_rank, by_shape, muon_wins).subs({x11: 1, x12: 0, x21: 0, x22: 1}),
    cites=["lens/eq-52"],
    at=[{lam1: 1, lam2: 4}, {lam1: 100, lam2: 101}],
    expect="proved",
)
