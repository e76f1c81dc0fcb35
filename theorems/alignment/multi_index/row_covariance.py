"""The algebra of the rows' covariance S (the proof of Theorem 2, and Lemma 16).

H is any step. Its rows less their mean form H̃, and those of W form Δ.
"""

from theorems.alignment.multi_index import steps
from theorems.alignment.multi_index.model import (
    U,
    W,
    isotropy_defect,
    m,
    ones,
    orthonormal,
    p,
    row_mean,
    sizes,
    subspace,
    trace_centred,
    weights,
)
from verify import Claim
from verify.math import (
    Eq,
    Held,
    Integer,
    Matrices,
    Max,
    Real,
    Symmetric,
    Unit,
    Vectors,
    dot,
    eye,
    fro,
    is_psd,
    matrix,
    norm,
    opnorm,
    outer,
    quantity,
    sqrt,
    symbols,
    trace,
    vector,
)

H = matrix("H", m, p)


def centred(W: Held) -> Held:
    return W - outer(ones, row_mean(W))


def covariance(W: Held) -> Held:
    return centred(W).T @ centred(W) / m


Delta, H_tilde, w_bar, S = centred(W), centred(H), row_mean(W), covariance(W)
change = quantity("S_{t+1} - S_t", covariance(W + H) - S, measure=steps.covariance_change, of=(W, H))

covariance_update = Claim(
    "alignment/equation-2",
    title="The change in the rows' covariance over one step, and the split of their second moment",
    source="Eq. (2) and the decomposition after Eq. (8)",
    forall={**weights, H: Matrices(m, p)},
    show=Eq(change, (Delta.T @ H_tilde + H_tilde.T @ Delta) / m + H_tilde.T @ H_tilde / m)
    & Eq(
        W.T @ W / m - (trace(S) + norm(w_bar) ** 2) / p * eye(p),
        trace_centred(S) + outer(w_bar, w_bar) - norm(w_bar) ** 2 / p * eye(p),
    ),
    expect="proved",
)

h = fro(H) + sqrt(m) * norm(row_mean(H))
N, V, t = matrix("N", m, p), matrix("V", m, p), symbols("t")

covariance_moves_little = Claim(
    "alignment/equation-3",
    title="The change in the rows' covariance is bounded by the size of the step",
    source="Eq. (3)",
    cites=["alignment/equation-2"],
    forall={**weights, H: Matrices(m, p)},
    show=fro(change) <= 2 / m * opnorm(Delta) * h + h**2 / m,
    uses=[
        Claim(
            "centring a step shortens it",
            forall={**sizes, H: Matrices(m, p)},
            show=fro(H_tilde) <= h,
            hints=[Eq(dot(ones, ones), m), fro(H_tilde) <= fro(H)],
        ),
        (
            Claim(
                "the change in a Gram matrix",
                forall={**sizes, N: Matrices(m, p), V: Matrices(m, p)},
                show=fro(N.T @ V + V.T @ N + V.T @ V) <= 2 * opnorm(N) * fro(V) + fro(V) ** 2,
            ),
            {N: Delta, V: H_tilde},
        ),
    ],
    hints=[Eq(m * fro(change), fro(Delta.T @ H_tilde + H_tilde.T @ Delta + H_tilde.T @ H_tilde))],
    expect="proved",
)

low, high = symbols("c_minus c_plus")
moment, unit_moment = matrix("M", p, p), matrix("M_hat", p, p)
lower, middle, upper = (matrix(name, p, p) for name in "ABC")
farther = Max(isotropy_defect(moment / high**2), isotropy_defect(moment / low**2))

sandwich_bounds_the_defect = Claim(
    "alignment/theorem-2.sandwich-step",
    title="A matrix between two others is no farther from I/p than the farther of them",
    source="Proof of Theorem 2",
    note="M and M̂ are the second moments of the rows and of the unit rows. The hypotheses are the "
    "proof's sandwich, which row norms in [c₋, c₊] give term by term.",
    forall={
        p: Integer.at_least(1),
        low: Real.above(0),
        high: Real.above(low),
        moment: Symmetric(p),
        unit_moment: Symmetric(p),
    },
    assume=[is_psd(unit_moment - moment / high**2), is_psd(moment / low**2 - unit_moment)],
    show=isotropy_defect(unit_moment) <= farther,
    uses=[
        (
            Claim(
                "a norm between two others",
                forall={p: sizes[p], t: Real, **dict.fromkeys((lower, middle, upper), Symmetric(p))},
                assume=[
                    is_psd(middle - lower),
                    is_psd(upper - middle),
                    opnorm(lower) <= t,
                    opnorm(upper) <= t,
                ],
                show=opnorm(middle) <= t,
                hints=[is_psd(t * eye(p) - middle), is_psd(t * eye(p) + middle)],
            ),
            {
                lower: moment / high**2 - eye(p) / p,
                middle: unit_moment - eye(p) / p,
                upper: moment / low**2 - eye(p) / p,
                t: farther,
            },
        )
    ],
    expect="proved",
)

A, beta, u = matrix("W_hat", m, p), vector("beta", m), vector("u", p)
image = vector("y", m)
bound, C_ag = symbols("C C_ag")
agop = {**sizes, A: Matrices(m, p), C_ag: Real.above(0), bound: Real.above(0), beta: Vectors(m)}
bounded_under_agop = [isotropy_defect(A.T @ A / m) <= C_ag / p, norm(beta) ** 2 <= m * bound**2]
combination, limit = A.T @ beta, bound**2 * m**2 * (1 + C_ag) / p

second_moment = A.T @ A / m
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
                forall={p: sizes[p], t: Real, middle: Symmetric(p), u: Vectors(p)},
                show=dot(u, middle @ u) <= (opnorm(middle - t * eye(p)) + t) * dot(u, u),
            ),
            {middle: second_moment, t: 1 / p, u: combination},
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
sigma, mean = matrix("S", p, p), vector("w", p)

small_mean_gives_agop = Claim(
    "alignment/assumption-12.at-initialization.repaired",
    title="Unit rows meet the AGOP condition if ‖S′‖_op and ‖w̄‖² are both of order 1/p",
    source="Text before Assumption 12",
    note="The second moment of unit rows is S + w̄w̄ᵀ, and its trace is 1.",
    forall={p: Integer.at_least(1), sigma: Symmetric(p), mean: Vectors(p), spread: Real, offset: Real},
    assume=[
        Eq(trace(sigma) + norm(mean) ** 2, 1),
        opnorm(trace_centred(sigma)) <= spread / p,
        norm(mean) ** 2 <= offset / p,
    ],
    show=isotropy_defect(sigma + outer(mean, mean)) <= (spread + offset) / p,
)
