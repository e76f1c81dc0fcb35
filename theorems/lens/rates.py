"""From the progress of each step to a rate (Appendices E.3 to E.5)."""

from theorems.lens.active import kappa
from theorems.lens.model import (
    GD,
    G,
    H,
    PolarGD,
    Sigma,
    X,
    all_points,
    along,
    curvature,
    d,
    definite,
    loss,
    m,
    not_stationary,
    semidefinite,
    sizes,
    wide_points,
)
from theorems.lens.runs import polar_gd_iterate
from verify import Claim
from verify.math import (
    PD,
    And,
    Eq,
    ForAll,
    Functions,
    Held,
    Implies,
    Integer,
    Lambda,
    Matrices,
    Matrix,
    Product,
    Rational,
    Real,
    Sum,
    Unit,
    cond,
    diag,
    dot,
    eigmax,
    eigmin,
    exp,
    fro,
    function,
    matrix,
    outer,
    rank,
    recur,
    symbols,
    vector,
)

c, f0, j, k, t, T, K = symbols("c f_0 j k t T K")
D, p = matrix("D", d, m), function("p")
ray, gd = along(H, X, D), GD(H, X)

line_search_along_any_direction = Claim(
    "lens/appendix-e3.line-search",
    title="The exact step along any direction, its decrease, and a progress between 0 and 1",
    source="Appendix E.3",
    forall={**semidefinite, D: Matrices(d, m), t: Real},
    assume=[curvature(H, D) > 0],
    show=And(
        loss(H, X - dot(G, D) / curvature(H, D) * D) <= loss(H, X - t * D),
        Eq(ray.size, dot(G, D) / curvature(H, D)),
        Eq(ray.decrease, dot(G, D) ** 2 / (2 * curvature(H, D))),
        Implies(
            loss(H, X) > 0,
            And(ray.progress >= 0, ray.progress <= 1, Eq(ray.loss, (1 - ray.progress) * loss(H, X))),
        ),
    ),
    at=all_points,
    expect="proved",
)

last_loss = recur(lambda f, k: (1 - p(k)) * f, f0, T, name="f")
shrinking, exponentials = (Product(factor, (k, 0, T - 1)) for factor in (1 - p(k), exp(-p(k))))
product = f0 * shrinking

progress_compounds = Claim(
    "lens/eq-16",
    title="The progress of the steps compounds, and a lower bound c on it gives a geometric rate",
    source="Equation 16",
    forall={T: Integer.at_least(0), f0: Real.above(0), c: Real.closed(0, 1), p: Functions()},
    assume=[ForAll(k, Integer.at_least(0), (c <= p(k)) & (p(k) <= 1))],
    show=And(
        Eq(last_loss, product),
        product <= f0 * exp(-Sum(p(k), (k, 0, T - 1))),
        product <= f0 * (1 - c) ** T,
    ),
    cites=["lens/appendix-e3.line-search"],
    note="The losses of any run obey this recursion, by lens/appendix-e3.line-search. The rate is geometric "
    "if the bound is one positive number for the whole run.",
    hints=[shrinking >= 0, shrinking <= exponentials, Eq(exponentials, exp(-Sum(p(k), (k, 0, T - 1))))],
    functions=[Lambda(k, Rational(1, 2))],
    expect="proved",
)

low, high = eigmin(H), eigmax(H)
contraction = ((kappa - 1) / (kappa + 1)) ** 2

gd_contracts = Claim(
    "lens/eq-17",
    title="A GD step multiplies the loss by at most ((κ − 1)/(κ + 1))²",
    source="Equation 17",
    forall=definite,
    assume=[not_stationary],
    show=And(
        Eq(gd.decrease, fro(G) ** 4 / (2 * curvature(H, G))),
        gd.loss <= contraction * loss(H, X),
        gd.progress >= 4 * kappa / (kappa + 1) ** 2,
        Eq(1 - contraction, 4 * kappa / (kappa + 1) ** 2),
    ),
    cites=["lens/appendix-e3.line-search"],
    hints=[curvature(H, G) + low * high * curvature(H, X) <= (low + high) * dot(G, G)],
    note="That the factor is sharp is lens/eq-17.sharp.",
    at=all_points,
    expect="proved",
)

u, v, w = vector("u", d), vector("v", d), vector("w", m)
slowest = outer(u / low + v / high, w)
extremes = [
    {
        d: 2,
        m: 2,
        H: Matrix([[34, 12], [12, 41]]),
        u: Matrix([4, -3]) / 5,
        v: Matrix([3, 4]) / 5,
        w: Matrix([3, 4]) / 5,
    },
    {d: 3, m: 1, H: diag(1, 4, 9), u: Matrix([1, 0, 0]), v: Matrix([0, 0, 1]), w: Matrix([1])},
]

contraction_is_sharp = Claim(
    "lens/eq-17.sharp",
    title="GD attains that factor when its gradient weighs the two extreme eigenvectors equally",
    source="Equation 17",
    forall={**sizes, H: PD(d), u: Unit(d), v: Unit(d), w: Unit(m)},
    assume=[Eq(H @ u, low * u), Eq(H @ v, high * v), Eq(dot(u, v), 0)],
    show=Eq(GD(H, slowest).loss, contraction * loss(H, slowest)),
    starts=extremes,
    at=extremes,
    expect="proved",
)


def well_conditioned(Y: Held) -> Held:
    return Eq(rank(Y), d) & (cond(Y @ Y.T) <= K)


polar_gd_contracts = Claim(
    "lens/appendix-e5.rate.step",
    title="Where κ(XXᵀ) is at most K, a PolarGD step multiplies the loss by at most 1 − 1/K",
    source="Appendix E.5",
    forall={**definite, K: Real.at_least(1)},
    assume=[well_conditioned(X)],
    show=PolarGD(H, X).loss <= (1 - 1 / K) * loss(H, X),
    cites=["lens/proposition-4.lower-covariance"],
    hints=[PolarGD(H, X).progress >= 1 / cond(Sigma)],
    at=[{**point, K: 10**4} for point in wide_points],
    expect="proved",
)

polar_gd_rate = Claim(
    "lens/appendix-e5.rate",
    title="While κ(XXᵀ) stays at most K, PolarGD converges at the rate 1 − 1/K",
    source="Appendix E.5",
    forall={**definite, K: Real.at_least(1), k: Integer.at_least(0)},
    assume=[ForAll(j, Integer.closed(0, k - 1), well_conditioned(polar_gd_iterate("X_j", H, X, j)))],
    show=loss(H, polar_gd_iterate("X_k", H, X, k)) <= (1 - 1 / K) ** k * loss(H, X),
    cites=["lens/eq-16", "lens/proposition-4.lower-covariance"],
    at=[{d: 2, m: 3, k: 4, K: 30, H: Matrix([[2, 1], [1, 3]]), X: Matrix([[1, 2, 0], [0, 1, 3]])}],
    prove=False,
)
