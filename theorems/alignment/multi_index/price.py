"""Gaussian identities behind SGD's mean step (Lemmas 17 to 20).

For the paper's odd teacher and even g, the linear term of Lemmas 18 and 19 is 0 and would test nothing.
Neither lemma assumes those parities, so they are checked on functions that lack them.
"""

from theorems.alignment.multi_index.dynamics import gaussian_runs as runs
from theorems.alignment.multi_index.model import W, m, p, row_mean, weights
from verify import Claim
from verify.math import (
    E,
    Eq,
    ForAll,
    Functions,
    Gaussian,
    Held,
    Integer,
    Lambda,
    Matrices,
    Matrix,
    Normal,
    Piecewise,
    Rational,
    Real,
    Sum,
    Unit,
    Vectors,
    bigO,
    cos,
    diff,
    dot,
    exp,
    eye,
    function,
    matrix,
    measured,
    norm,
    quantity,
    random,
    sin,
    sqrt,
    symbols,
    tabulate,
    tanh,
    vector,
)

z, rho, length = symbols("z rho l")
phi, link, g = function("phi"), function("sigma"), function("g")
rows, plane, a = matrix("W", m, 3), matrix("U", 3, 2), vector("a", 2)


def mean(name: str, field: str) -> Held:
    return measured(name, measure=runs.MeanStep(field), of=(phi, link, rows, plane), shape=(2,))


projected_step = mean(r"U^\top\bar h/\eta", "step")
slope_term = mean(r"\mathbb E[(\nabla_Z f - \nabla\sigma_*)S_0']", "slopes")
residual_term = mean(r"\mathbb E[e S_0'']", "residual")

mean_step_by_parts = Claim(
    "alignment/lemma-17",
    title="The teacher's part of SGD's mean step, after Gaussian integration by parts",
    source="Lemma 17",
    cites=["alignment/lemma-14"],
    special_case="p = 3, r = 2 and σ*(z) = σ(z₁) + σ(z₂)",
    forall={
        m: Integer.at_least(1),
        rows: Matrices(m, 3),
        plane: Matrices(3, 2),
        phi: Functions(),
        link: Functions(),
    },
    assume=[Eq(plane.T @ plane, eye(2))],
    show=Eq(projected_step, -slope_term / (m * sqrt(m)) - residual_term / (m * sqrt(m))),
    at=[
        {
            m: 2,
            rows: Matrix([[3, 1, 0], [-1, 2, 3]]) / 4,
            plane: Matrix([[2, 1], [-2, 2], [1, 2]]) / 3,
            phi: Lambda(z, student),
            link: Lambda(z, teacher),
        }
        for student, teacher in ((tanh(z), 2 * z), (sin(z), tanh(z)))
    ],
)

x, d = random("x", Gaussian(p)), vector("d", p)

linear_residuals = Claim(
    "alignment/lemma-17.linear-student",
    title="A linear residual e = d·x has E e x = d and E e² = ‖d‖², in every dimension",
    source="Lemma 17",
    note="The exact counterexamples with a linear student rest on these two means.",
    forall={p: Integer.at_least(1), d: Vectors(p)},
    show=Eq(E(dot(d, x) * x), d) & Eq(E(dot(d, x) ** 2), dot(d, d)),
    expect="proved",
)

pairing = measured("F", measure=runs.centred_pairing, of=(link, g, length, a, rho), shape=(2,))
H_star = measured("H_*", measure=runs.mean_hessian, of=(link,), shape=(2, 2))
mean_slope = measured(r"\mathbb E g'", measure=runs.mean_slope, of=(g, length))


def price_expansion(id: str, source: str, teacher: Held, weight: Held, note: str = "") -> Claim:
    return Claim(
        f"alignment/{id}",
        title="E ∇σ*(Z)(g(T) − E g) is ρ‖w‖ H* a E g′ + O(ρ²)",
        source=source,
        note=note,
        cites=["alignment/lemma-19.derivative-step"] * (id == "lemma-19"),
        special_case="r = 2 and σ*(z) = σ(z₁) + σ(z₁/2 − z₂)",
        forall={link: Functions(), g: Functions(), length: Real.above(0), a: Unit(2)},
        show=bigO(norm(pairing - rho * length * mean_slope * (H_star @ a)), rho**2, rho, 0),
        at=[{link: Lambda(z, teacher), g: Lambda(z, weight), length: Rational(4, 5), a: Matrix([3, 4]) / 5}],
        ladders={rho: [Rational(1, 3**k) for k in range(1, 5)]},
    )


price_expansions = [
    price_expansion("lemma-18", "Lemma 18", exp(z / 2), sin(z + Rational(1, 3))),
    price_expansion(
        "lemma-19", "Lemma 19", cos(z + 1), tanh(z + 1), note="It repeats Lemma 18 with one constant renamed."
    ),
]

T, xi = random("T", Normal(0, 1)), random("xi", Normal(0, 1))
Z = rho * T + sqrt(1 - rho**2) * xi
SINES = "r = 1, ‖w‖ = 1, σ* = sin and g = cos"
F = E(cos(Z) * cos(T))

derivative_is_a_product_of_means = Claim(
    "alignment/lemma-19.derivative-step",
    title="At every ρ, F′(ρ) = ‖w‖ E[∇²σ*(Z)] a E[g′(T)]",
    source="Proof of Lemma 19",
    note="Z and T are independent only at ρ = 0, which is the only value that the proof uses.",
    special_case=SINES,
    forall={rho: Real.open(-1, 1)},
    show=Eq(diff(F, rho), E(-sin(Z)) * E(-sin(T))),
    starts=[{rho: Rational(3, 5)}],
    expect="refuted",
    finding="proof step",
)

F_prime = measured("F'", measure=runs.pairing_slope, of=(Lambda(z, sin(z)), Lambda(z, cos(z)), rho))

derivative_is_one_mean = Claim(
    "alignment/lemma-19.derivative-step.repaired",
    title="At every ρ, F′(ρ) = ‖w‖ E[∇²σ*(Z) a g′(T)]",
    source="Proof of Lemma 19",
    special_case=SINES,
    forall={rho: Real.open(-1, 1)},
    show=Eq(F_prime, E(sin(Z) * sin(T))),
    at=[{rho: Rational(3, 5)}, {rho: Rational(-4, 5)}],
)

c, b, i, j, k = symbols("c b i j k")
h, y, each_row = function("h", p + 1), vector("y", 2), (k, 0, m - 1)
# A family of functions of x is one function, which takes its index as a last argument.
h_k = quantity("h_k(x)", h(tabulate(Piecewise((x[j], j < p), (k, True)), (j, p + 1))))
families = {**weights, h: Functions(p + 1), c: Real}
entries = {**families, i: Integer.closed(0, p - 1)}
equal_means = ForAll(k, Integer.closed(0, m - 1), Eq(E(h_k), c))
weighted_rows, mean_weight = E(Sum(h_k * (W[k, i] / sqrt(m)), each_row)), E(Sum(h_k * (1 / m), each_row))


def term_by_term() -> Claim:
    term = Claim(
        "alignment/lemma-20.term",
        forall={p: families[p], h: families[h], c: Real, k: Real, b: Real},
        assume=[Eq(E(h_k), c)],
        show=Eq(E(h_k * b), c * b),
    )
    return Claim(
        "alignment/lemma-20.sums",
        forall=entries,
        assume=[equal_means],
        show=Eq(weighted_rows, Sum(c * (W[k, i] / sqrt(m)), each_row))
        & Eq(mean_weight, Sum(c * (1 / m), each_row)),
        uses=[(term, {k: ..., b: ...})],
    )


def collected() -> Claim:
    return Claim(
        "alignment/lemma-20.collected",
        forall={**weights, i: entries[i], c: Real, b: Real, z: Real},
        assume=[Eq(z, Sum(c * (W[k, i] / sqrt(m)), each_row)), Eq(b, Sum(c * (1 / m), each_row))],
        show=Eq(z, sqrt(m) * b * row_mean(W)[i]),
    )


exchangeable_weights_collapse = Claim(
    "alignment/lemma-20",
    title="If the weights h_k(x) share one mean, the mean of m^(−1/2) Σ h_k(x) w_k is √m E[h̄] w̄",
    source="Lemma 20",
    expect="proved",
    note="The equation is stated entry by entry. Exchangeability is read as given W, since the paper's "
    "probabilities are over the data. Bounded, exchangeable weights have equal means, and only that is "
    "assumed. Rows in random order would not be enough. The lemma is not used.",
    forall=entries,
    assume=[equal_means],
    show=Eq(weighted_rows, sqrt(m) * mean_weight * row_mean(W)[i]),
    uses=[term_by_term(), (collected(), {z: weighted_rows, b: mean_weight})],
    starts=[
        {m: 2, p: 1, i: 0, W: Matrix([[2], [5]]), c: 3, h: Lambda(y, weight)}
        for weight in (3 * y[0] ** 2 + y[1] * y[0], 3)
    ],
)

first, second = symbols("l_1 l_2")
h1, h2 = cos(first * T), cos(second * xi)

unequal_rows_do_not_collapse = Claim(
    "alignment/lemma-20.unequal-rows",
    title="The formula does not extend to the weights g(w_k·x) on rows of different lengths",
    source="Lemma 20",
    special_case="orthogonal rows of lengths l₁ < l₂, g = cos, and the first coordinate",
    forall={first: Real.above(0), second: Real.above(first)},
    show=E(h1 * first / sqrt(2)) > sqrt(2) * E((h1 + h2) / 2) * first / 2,
    starts=[{first: 1, second: 2}],
    prove=False,
)
