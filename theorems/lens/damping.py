"""The damped polar direction (GGᵀ + εI)^(−½) G and its filter (Appendices F.2 and G.2)."""

from theorems.lens.lemmas.filters import damping_is_a_filter
from theorems.lens.model import d, m, sizes
from theorems.lens.model.filters import (
    U,
    V,
    damped,
    damped_filter,
    epsilon,
    filtered,
    modes,
    r,
    s,
    thin_svd,
    whitening,
)
from theorems.lens.model.frames import frame, orthonormal
from verify import Claim
from verify.math import (
    And,
    Eq,
    ForAll,
    Limit,
    Matrices,
    Matrix,
    Real,
    bigO,
    hold,
    matrix,
    oo,
    opnorm,
    sqrt,
    symbols,
)

i, x, sigma = symbols("i x sigma")
G = matrix("G", d, m)

damping_shrinks_each_mode = Claim(
    "lens/eq-25",
    title="Damping keeps the singular vectors, and takes each singular value into (0, 1)",
    source="Equations 24 and 25",
    forall={**thin_svd, epsilon: Real.above(0)},
    uses=[damping_is_a_filter()],
    assume=[orthonormal(U, r), orthonormal(V, r), ForAll(i, modes, s[i] > 0)],
    show=And(
        Eq(damped, filtered(damped_filter)),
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
