"""The damped polar direction (GGᵀ + εI)^(−½) G and its filter (Appendices F.2 and G.2)."""

from theorems.lens.dynamics.filters import real_damping
from theorems.lens.lemmas.roots import M, R, unique_root
from theorems.lens.model import d, m, sizes
from theorems.lens.model.filters import damped_filter, epsilon
from theorems.lens.model.frames import diagonal, frame, orthonormal
from verify import Claim
from verify.math import (
    PSD,
    And,
    Eq,
    ForAll,
    Held,
    Integer,
    Limit,
    Matrices,
    Matrix,
    Min,
    Real,
    Symmetric,
    Vectors,
    bigO,
    diag,
    eye,
    hold,
    inv,
    matrix,
    oo,
    opnorm,
    quantity,
    sqrt,
    sqrtm,
    symbols,
    vector,
)

i, r, x, sigma = symbols("i r x sigma")
U, V, s, G = matrix("U", d, r), matrix("V", m, r), vector("s", r), matrix("G", d, m)
modes = Integer.closed(0, r - 1)
thin = U @ diag(s) @ V.T


def whitening(G: Held) -> Held:
    return inv(sqrtm(G @ G.T + epsilon * eye(d)))


damped = quantity(r"Q_\epsilon", whitening(thin) @ thin, measure=real_damping, of=(thin, epsilon))

S, C, F = (matrix(name, r, r) for name in "SCF")
frames = {
    **sizes,
    r: Integer.closed(1, Min(d, m)),
    U: Matrices(d, r),
    V: Matrices(m, r),
    epsilon: Real.above(0),
}


def damping_through_a_root() -> Claim:
    """The root of GGᵀ + εI acts as C on the span of U, and as √ε beside it."""
    G, root = U @ S @ V.T, U @ C @ U.T + sqrt(epsilon) * (eye(d) - U @ U.T)
    return Claim(
        "lens/eq-25.lemma",
        forall={**frames, S: Symmetric(r), C: PSD(r), F: Matrices(r, r)},
        assume=[orthonormal(U, r), orthonormal(V, r), Eq(C @ C, S @ S + epsilon * eye(r)), Eq(C @ F, S)],
        show=Eq(whitening(G) @ G, U @ F @ V.T),
        uses=[(unique_root(), {M: G @ G.T + epsilon * eye(d), R: root})],
    )


roots, images = diagonal(lambda i: sqrt(s[i] ** 2 + epsilon), r), diagonal(lambda i: damped_filter(s[i]), r)

damping_shrinks_each_mode = Claim(
    "lens/eq-25",
    title="Damping keeps the singular vectors, and takes each singular value into (0, 1)",
    source="Equations 24 and 25",
    forall={**frames, s: Vectors(r)},
    uses=[(damping_through_a_root(), {S: diag(s), C: roots, F: images})],
    assume=[orthonormal(U, r), orthonormal(V, r), ForAll(i, modes, s[i] > 0)],
    show=And(
        Eq(damped, U @ images @ V.T),
        ForAll(i, modes, (damped_filter(s[i]) > 0) & (damped_filter(s[i]) < 1)),
    ),
    at=[
        {d: 2, m: 3, r: 2, U: frame([1, 2], 2), V: frame([1, 1, 2], 2), s: Matrix([3, 1])},
        {d: 4, m: 3, r: 2, U: frame([1, 2, 2, 1], 2), V: frame([2, 1, 3], 2), s: Matrix([2, 2])},
    ],
    expect="proved",
)

gradients = {**sizes, G: Matrices(d, m), epsilon: Real.above(0)}
amplification = opnorm(whitening(G))

whitening_norm_as_printed = Claim(
    "lens/appendix-f2.whitening-norm",
    title="The damped whitening operator has norm 1/√ε",
    source="Appendix F.2",
    forall=gradients,
    show=Eq(amplification, 1 / sqrt(epsilon)),
    starts=[{d: 1, m: 1, G: Matrix([[3]]), epsilon: 16}],
    expect="refuted",
    finding="typo",
    note="The sign should be ≤, which is all that the text needs. The norm is smaller in full row rank.",
)

whitening_is_bounded = Claim(
    "lens/appendix-f2.whitening-norm.repaired",
    title="The damped whitening operator has norm at most 1/√ε",
    source="Appendix F.2",
    forall=gradients,
    show=amplification <= 1 / sqrt(epsilon),
    expect="proved",
)

multiplier = hold(1) / sqrt(x**2 + epsilon)

damping_bounds_the_multiplier = Claim(
    "lens/appendix-g2.filters",
    title="The polar multiplier is unbounded at 0; the damped one peaks there, and its filter is linear",
    source="Appendix G.2",
    forall={epsilon: Real.above(0), x: Real.at_least(0)},
    show=And(
        Eq(Limit(1 / sigma, sigma, 0, "+"), oo),
        multiplier <= 1 / sqrt(epsilon),
        Eq(multiplier.subs(x, 0), 1 / sqrt(epsilon)),
        bigO(damped_filter(sigma) - sigma / sqrt(epsilon), sigma**3, sigma, 0),
    ),
    cites=["lens/eq-2", "lens/eq-25"],
    expect="proved",
)
