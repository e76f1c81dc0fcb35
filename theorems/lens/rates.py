"""From the progress of each step to a rate (Appendices E.3 and E.4)."""

from typing import Any

from theorems.lens.model import (
    GD,
    G,
    H,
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
)
from theorems.lens.model.active import kappa
from verify import Claim
from verify.math import (
    PD,
    And,
    Eq,
    ForAll,
    Functions,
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
    diag,
    dot,
    eigmax,
    eigmin,
    exp,
    fro,
    function,
    matrix,
    outer,
    recur,
    symbols,
    vector,
)

c, f0, k, q, t, T, x, y = symbols("c f_0 k q t T x y")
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

one_more_factor = Claim(
    "lens/eq-16.factor",
    title="A factor 1 − q adds at least q to the exponent of a bound",
    source="A lemma for equation 16",
    forall={x: Real, y: Real, q: Real.at_most(1)},
    assume=[y <= exp(-x)],
    show=y * (1 - q) <= exp(-(x + q)),
    hints=[1 - q <= exp(-q), Eq(exp(-(x + q)), exp(-x) * exp(-q))],
    expect="proved",
)

remaining, accumulated = Product(1 - p(k), (k, 0, T - 1)), Sum(p(k), (k, 0, T - 1))
last_loss = recur(lambda f, k: (1 - p(k)) * f, f0, T, name="f")
steady = [Lambda(k, Rational(1, 2))]

product_below_exponential = Claim(
    "lens/eq-16.exponential",
    title="The product of the factors 1 − pₖ is at most exp(−Σ pₖ)",
    source="Equation 16",
    forall={T: Integer.at_least(0), p: Functions()},
    assume=[ForAll(k, Integer.at_least(0), p(k) <= 1)],
    show=remaining <= exp(-accumulated),
    uses=[(one_more_factor, {x: accumulated, y: remaining, q: p(T)})],
    functions=steady,
    expect="proved",
)

bounded_progress: dict[str, Any] = {
    "forall": {T: Integer.at_least(0), f0: Real.above(0), c: Real.closed(0, 1), p: Functions()},
    "assume": [ForAll(k, Integer.at_least(0), (c <= p(k)) & (p(k) <= 1))],
    "functions": steady,
}

geometric_rate = Claim(
    "lens/eq-16.geometric",
    title="The loss is a product of factors 1 − pₖ, which is at most (1 − c)ᵀ if each pₖ is at least c",
    source="Equation 16",
    **bounded_progress,
    show=Eq(last_loss, f0 * remaining) & (f0 * remaining <= f0 * (1 - c) ** T),
    expect="proved",
)

progress_compounds = Claim(
    "lens/eq-16",
    title="The progress of the steps compounds, and a lower bound c on it gives a geometric rate",
    source="Equation 16",
    **bounded_progress,
    show=And(
        Eq(last_loss, f0 * remaining),
        f0 * remaining <= f0 * exp(-accumulated),
        f0 * remaining <= f0 * (1 - c) ** T,
    ),
    cites=["lens/appendix-e3.line-search"],
    note="The losses of any run obey this recursion, by lens/appendix-e3.line-search. The rate is geometric "
    "if the bound is one positive number for the whole run.",
    uses=[geometric_rate, product_below_exponential],
    expect="proved",
)

low, high = eigmin(H), eigmax(H)
contraction = ((kappa - 1) / (kappa + 1)) ** 2

u, v, w = vector("u", d), vector("v", d), vector("w", m)
units = {u: Unit(d), v: Unit(d), w: Unit(m)}
slowest = outer(u / low + v / high, w)
is_attained = Implies(
    And(Eq(H @ u, low * u), Eq(H @ v, high * v), Eq(dot(u, v), 0)),
    Eq(GD(H, slowest, "X_s").loss, contraction * loss(H, slowest)),
)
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
    forall={**sizes, H: PD(d), **units},
    show=is_attained,
    starts=extremes,
    at=extremes,
    expect="proved",
)

gd_contracts = Claim(
    "lens/eq-17",
    title="A GD step multiplies the loss by at most ((κ − 1)/(κ + 1))², and that factor is attained",
    source="Equation 17",
    forall={**definite, **units},
    assume=[not_stationary],
    show=And(
        Eq(gd.decrease, fro(G) ** 4 / (2 * curvature(H, G))),
        gd.loss <= contraction * loss(H, X),
        gd.progress >= 4 * kappa / (kappa + 1) ** 2,
        Eq(1 - contraction, 4 * kappa / (kappa + 1) ** 2),
        is_attained,
    ),
    cites=["lens/appendix-e3.line-search"],
    hints=[curvature(H, G) + low * high * curvature(H, X) <= (low + high) * dot(G, G)],
    uses=[contraction_is_sharp],
    starts=extremes,
    at=[*all_points, *extremes],
    expect="proved",
)
