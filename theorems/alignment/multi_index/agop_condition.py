"""What gives the AGOP condition, and what it gives (Theorem 2's proof, Assumption 12 and Lemma 16).

Ŵ holds the unit rows. None of these bounds needs them to be of unit length, so Ŵ ranges over all matrices.
"""

from theorems.alignment.multi_index.model import (
    U,
    isotropy_defect,
    m,
    orthonormal,
    p,
    sizes,
    subspace,
    trace_centred,
)
from verify import Claim
from verify.math import (
    Eq,
    Held,
    Integer,
    Matrices,
    Real,
    Symmetric,
    Unit,
    Vectors,
    dot,
    eye,
    is_psd,
    matrix,
    norm,
    opnorm,
    outer,
    symbols,
    trace,
    vector,
)

low, high, t = symbols("c_minus c_plus t")
A, D, S = matrix("W_hat", m, p), matrix("D", m, m), matrix("S", p, p)
symmetric = {p: sizes[p], t: Real, S: Symmetric(p)}


def within(S: Held, t: Held) -> Held:
    return is_psd(t * eye(p) - S) & is_psd(t * eye(p) + S)


def norm_from_bounds(matrix: Held, bound: Held) -> tuple[Claim, dict[Held, Held]]:
    lemma = Claim(
        "a norm from two-sided bounds", forall=symmetric, assume=[within(S, t)], show=opnorm(S) <= t
    )
    return lemma, {S: matrix, t: bound}


def bounds_from_norm(matrix: Held) -> tuple[Claim, dict[Held, Held]]:
    lemma = Claim(
        "two-sided bounds from a norm", forall=symmetric, assume=[opnorm(S) <= t], show=within(S, t)
    )
    return lemma, {S: matrix}


moment, unit_moment = A.T @ D @ A / m, A.T @ A / m
lower, middle, upper = (M - eye(p) / p for M in (moment / high**2, unit_moment, moment / low**2))
rows = {**sizes, A: Matrices(m, p), D: Symmetric(m), low: Real.above(0), high: Real.above(low)}
bounded_norms = [is_psd(D - low**2 * eye(m)), is_psd(high**2 * eye(m) - D)]
Y = matrix("Y", p, p)


def dominated(side: int, bound: Held) -> tuple[Claim, dict[Held, Held]]:
    top = t * eye(p)
    order = [is_psd(side * (S - Y)), is_psd(top - side * S)]
    lemma = Claim(
        "a one-sided bound passes along the semidefinite order",
        forall={**symmetric, Y: Symmetric(p)},
        assume=order,
        show=is_psd(top - side * Y),
    )
    return lemma, {S: bound, Y: middle}


sandwich_bounds_the_defect = Claim(
    "alignment/theorem-2.sandwich-step",
    title="M̂ is no farther from I/p than the farther of M/c₊² and M/c₋²",
    source="Proof of Theorem 2",
    note="M and M̂ are the second moments of the rows and of the unit rows. D holds the squared row norms, "
    "and t is any bound on the two distances.",
    forall={**rows, t: Real},
    assume=[*bounded_norms, opnorm(lower) <= t, opnorm(upper) <= t],
    show=opnorm(middle) <= t,
    uses=[
        Claim(
            "the sandwich",
            forall=rows,
            assume=bounded_norms,
            show=is_psd(middle - lower) & is_psd(upper - middle),
        ),
        bounds_from_norm(lower),
        dominated(-1, lower),
        bounds_from_norm(upper),
        dominated(1, upper),
        norm_from_bounds(middle, t),
    ],
    expect="proved",
)

beta, u = vector("beta", m), vector("u", p)
image = vector("y", m)
bound, C_ag = symbols("C C_ag")
agop = {**sizes, A: Matrices(m, p), C_ag: Real.above(0), bound: Real.above(0), beta: Vectors(m)}
bounded_under_agop = [isotropy_defect(unit_moment) <= C_ag / p, norm(beta) ** 2 <= m * bound**2]
combination, limit = A.T @ beta, bound**2 * m**2 * (1 + C_ag) / p

spectral_bound = Claim(
    "alignment/lemma-16.length",
    title="Under the AGOP condition, Σ βⱼŵⱼ has length at most C m √((1 + C_ag)/p)",
    source="Proof of Lemma 16",
    forall=agop,
    assume=bounded_under_agop,
    show=norm(combination) ** 2 <= limit,
    uses=[
        (
            Claim(
                "a quadratic form near a multiple of the identity",
                forall={**symmetric, u: Vectors(p)},
                show=dot(u, S @ u) <= (opnorm(S - t * eye(p)) + t) * dot(u, u),
            ),
            {S: unit_moment, t: 1 / p, u: combination},
        ),
        (
            Claim(
                "Cauchy–Schwarz",
                forall={m: sizes[m], beta: Vectors(m), image: Vectors(m)},
                show=dot(beta, image) ** 2 <= dot(beta, beta) * dot(image, image),
            ),
            {image: A @ combination},
        ),
    ],
    expect="proved",
    auxiliary=True,
)

combinations_of_rows_are_short = Claim(
    "alignment/lemma-16",
    title="Under the AGOP condition, every part of Σ βⱼŵⱼ has length at most C m √((1 + C_ag)/p)",
    source="Lemma 16",
    note="The constant in O(m/√p) is explicit here, and of |βⱼ| ≤ C only the mean square is needed.",
    forall={**agop, **subspace, u: Unit(p)},
    assume=[orthonormal, *bounded_under_agop],
    show=(dot(u, combination) ** 2 <= limit)
    & (norm(combination - dot(u, combination) * u) ** 2 <= limit)
    & (norm(U.T @ combination) ** 2 <= limit),
    uses=[spectral_bound],
    expect="proved",
)

row_mean_is_short = Claim(
    "alignment/theorem-4.mean-norm.repaired",
    title="Under the AGOP condition the row mean has length at most c₊ √((1 + C_ag)/p)",
    source="Proofs of Theorems 4 and 5",
    note="β holds the row norms and C is c₊. No admissible family keeps ‖w̄‖ above a constant, so the "
    "factor 1/‖w̄‖ has to be carried along, and it is at least of order √p.",
    forall=agop,
    assume=bounded_under_agop,
    show=norm(combination / m) ** 2 <= bound**2 * (1 + C_ag) / p,
    uses=[spectral_bound],
    expect="proved",
)

spread, offset = symbols("a b")
mean = vector("w", p)

small_mean_gives_agop = Claim(
    "alignment/assumption-12.at-initialization.repaired",
    title="Unit rows meet the AGOP condition if ‖S′‖_op and ‖w̄‖² are both of order 1/p",
    source="Text before Assumption 12",
    note="The second moment of unit rows is S + w̄w̄ᵀ, and its trace is 1.",
    forall={p: Integer.at_least(1), S: Symmetric(p), mean: Vectors(p), spread: Real, offset: Real},
    assume=[
        Eq(trace(S) + norm(mean) ** 2, 1),
        opnorm(trace_centred(S)) <= spread / p,
        norm(mean) ** 2 <= offset / p,
    ],
    show=isotropy_defect(S + outer(mean, mean)) <= (spread + offset) / p,
    uses=[
        (
            Claim(
                "a rank-one term less its mean eigenvalue",
                forall={**symmetric, mean: Vectors(p)},
                assume=[opnorm(S) <= t],
                show=within(S + outer(mean, mean) - norm(mean) ** 2 / p * eye(p), t + norm(mean) ** 2),
            ),
            {S: trace_centred(S), t: spread / p},
        ),
        norm_from_bounds(S + outer(mean, mean) - eye(p) / p, spread / p + norm(mean) ** 2),
    ],
    expect="proved",
)
