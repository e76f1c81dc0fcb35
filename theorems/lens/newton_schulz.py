"""Finitely many Newton–Schulz steps as a polynomial filter φ on the singular values (Appendix G).

Step t of the q steps has its own coefficients a(t), b(t) and c(t), which are any real numbers.
"""

from theorems.lens.lemmas.filters import iteration_is_a_filter
from theorems.lens.model import d, m, sizes
from theorems.lens.model.filters import (
    G,
    U,
    V,
    Z,
    a,
    b,
    c,
    damped_filter,
    filtered,
    modes,
    newton_schulz,
    phi,
    q,
    r,
    s,
    scheme,
    schemes,
    slope,
    t,
    thin,
    thin_svd,
)
from theorems.lens.model.frames import frame, orthonormal, with_values
from verify import Claim
from verify.math import (
    And,
    Eq,
    ForAll,
    Implies,
    Integer,
    Lambda,
    Matrices,
    Matrix,
    Ne,
    Rational,
    Vectors,
    bigO,
    littleo,
    pinv,
    rank,
    symbols,
    vector,
)

i, sigma = symbols("i sigma")
half = Rational(1, 2)

singular_vectors_are_kept = Claim(
    "lens/proposition-27",
    title="Newton–Schulz keeps the singular vectors, and applies φ to each singular value",
    source="Proposition 27",
    forall={**thin_svd, **schemes, q: Integer.at_least(0)},
    assume=[orthonormal(U, r), orthonormal(V, r), ForAll(i, modes, s[i] >= 0)],
    show=Eq(newton_schulz(thin), filtered(phi)),
    uses=[iteration_is_a_filter()],
    at=[
        {**scheme, q: 3, d: 2, m: 3, r: 2, U: frame([1, 2], 2), V: frame([1, 1, 2], 2), s: Matrix([half, 0])},
        {
            **scheme,
            q: 2,
            d: 3,
            m: 2,
            r: 2,
            U: frame([2, 1, 3], 2),
            V: frame([1, 2], 2),
            s: Matrix([half, half]),
        },
    ],
    expect="proved",
)


filter_is_linear_near_zero = Claim(
    "lens/proposition-28.expansion",
    title="Near 0 the filter is within O(σ³) of a line whose slope is the product of the a(t)",
    source="Proposition 28",
    forall=schemes,
    show=bigO(phi(sigma) - slope * sigma, sigma**3, sigma, 0),
    expect="proved",
)

mismatch = phi(sigma) - damped_filter(sigma, 1 / slope**2)

filter_matches_damping_as_printed = Claim(
    "lens/proposition-28.damping",
    title="Near 0 every such filter has the slope of damping by the inverse square of its own slope",
    source="Proposition 28",
    forall=schemes,
    assume=[Ne(slope, 0)],
    show=littleo(mismatch, sigma, sigma, 0, "+"),
    cites=["lens/proposition-28.expansion", "lens/appendix-g2.filters"],
    starts=[{q: 1, a: Lambda(t, -1), b: Lambda(t, 0), c: Lambda(t, 0)}],
    expect="refuted",
    finding="wording",
    note="This reads the coefficients as any real numbers, since equation 26 gives them no sign. Damping has "
    "a positive slope, so it cannot match a negative one, and at a slope of 0 its ε is undefined. Read as "
    "being about the schemes in use, which have a(t) > 0, the sentence is true.",
)

filter_matches_damping = Claim(
    "lens/proposition-28.damping.repaired",
    title="A filter of positive slope differs from that damping by O(σ³)",
    source="Proposition 28",
    forall=schemes,
    assume=[slope > 0],
    show=bigO(mismatch, sigma**3, sigma, 0),
    uses=[filter_is_linear_near_zero],
    expect="proved",
)

v = vector("v", m)

rank_cannot_grow = Claim(
    "lens/remark-30",
    title="Newton–Schulz leaves zero singular values at zero, so the rank cannot grow",
    source="Remark 30",
    forall={**sizes, G: Matrices(d, m), v: Vectors(m), **schemes},
    show=And(Implies(Eq(G @ v, 0), Eq(Z @ v, 0)), rank(Z) <= rank(G)),
    cites=["lens/proposition-27"],
    hints=[Eq(Z, Z @ pinv(G) @ G), rank(Z @ pinv(G) @ G) <= rank(G)],
    at=[{**scheme, q: 2, d: 3, m: 3, G: with_values([1, 1, 2], [1, half, 0], [2, 1, 3])}],
    expect="proved",
)
