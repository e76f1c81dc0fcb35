"""The proof of Proposition 29: in an eigenbasis of GGᵀ, the polynomial P acts on each eigenvalue alone."""

from theorems.lens.model import d, m, sizes
from theorems.lens.model.amplification import (
    P,
    alpha,
    bounds,
    ceiling,
    is_bounded,
    is_finite,
    s,
    scaled_value,
    setting,
)
from theorems.lens.model.filters import G, a, b, c, phi, q, schemes, slope
from theorems.lens.model.frames import diagonal
from verify import Claim
from verify.math import (
    Abs,
    Eq,
    Exists,
    Held,
    Implies,
    Integer,
    Matrices,
    Max,
    Ne,
    Orthogonal,
    Piecewise,
    Real,
    Symmetric,
    Vectors,
    diag,
    eigmax,
    eigvals,
    is_psd,
    matrix,
    opnorm,
    recur,
    sqrt,
    symbols,
    tabulate,
    true,
    vector,
)

i, x, y, C, F, K, A1, A3, A5 = symbols("i x y C F K A1 A3 A5")
Q, S, lam, w = matrix("Q", d, d), matrix("S", d, d), vector("lambda", d), vector("w", d)
modes = Integer.closed(0, d - 1)
scaled = {**schemes, alpha: Real.above(0)}


def p(x: Held) -> Held:
    """The polynomial P at a number."""
    return recur(lambda y, t: a(t) * y + b(t) * x * y**3 + c(t) * x**2 * y**5, 1 / alpha, q)


def p_is_the_multiplier() -> Claim:
    """φ(s) is α s p(α²s²), and its slope at 0 is α p(0)."""
    any_length = {**scaled, q: Integer.at_least(0), x: Real}
    away = Claim(
        "lens/proposition-29.filter",
        forall={**any_length, s: Real},
        assume=[Eq(x, (alpha * s) ** 2)],
        show=Eq(phi(s), alpha * s * p(x)),
    )
    at_zero = Claim(
        "lens/proposition-29.slope", forall=any_length, show=Implies(Eq(x, 0), Eq(slope, alpha * p(x)))
    )
    ratio = Piecewise((F / s, Ne(s, 0)), (K, true))
    quotient = Claim(
        "lens/proposition-29.quotient",
        forall={alpha: scaled[alpha], **dict.fromkeys((s, x, y, F, K), Real)},
        assume=[Eq(y, Abs(x)), Eq(F, alpha * s * x), Ne(s, 0) | Eq(K, alpha * x)],
        show=y <= Abs(ratio) / alpha,
        hints=[Eq(ratio, alpha * x)],
    )
    value = sqrt(x) / alpha
    return Claim(
        "lens/proposition-29.multiplier",
        forall={**scaled, C: Real.closed(0, alpha), x: Real.closed(0, C**2), y: Real},
        assume=[Eq(y, Abs(p(x)))],
        show=bounds(value, y),
        uses=[(away, {s: value}), at_zero, (quotient, {s: value, x: p(x), F: phi(value), K: slope})],
    )


def norm_is_a_multiplier() -> Claim:
    gram, values = G @ G.T, eigvals(G @ G.T)
    basis = {**sizes, G: Matrices(d, m), Q: Orthogonal(d), lam: Vectors(d)}
    spectral_theorem = Claim(
        "lens/proposition-29.eigenbasis",
        forall={d: sizes[d], S: Symmetric(d)},
        show=Exists(Q, Orthogonal(d), Eq(S, Q @ diag(eigvals(S)) @ Q.T)),
    )
    diagonalised = Eq(gram, Q @ diag(lam) @ Q.T)
    in_range = Claim(
        "lens/proposition-29.range",
        forall={**basis, i: modes},
        assume=[diagonalised],
        show=(lam[i] >= 0) & (lam[i] <= opnorm(G) ** 2),
        hints=[Eq(diag(lam), Q.T @ gram @ Q), is_psd(diag(lam)), Eq(eigmax(diag(lam)), opnorm(G) ** 2)],
    )
    acts = Claim(
        "lens/proposition-29.diagonal",
        forall={**basis, **scaled, q: Integer.at_least(0)},
        assume=[diagonalised],
        show=Eq(P, Q @ diagonal(lambda i: p(lam[i]), d) @ Q.T),
    )
    attained = Claim(
        "lens/proposition-29.attained",
        forall={d: sizes[d], w: Vectors(d)},
        show=Exists(i, modes, Eq(Max(w), w[i])),
    )
    largest = Claim(
        "lens/proposition-29.largest",
        forall={d: sizes[d], S: Matrices(d, d), Q: Orthogonal(d), w: Vectors(d)},
        assume=[Eq(S, Q @ diag(w) @ Q.T)],
        show=Exists(i, modes, Eq(opnorm(S), Abs(w[i]))),
        uses=[(attained, {w: diag(Abs(diag(w)))})],
        hints=[Eq(opnorm(S), opnorm(diag(w)))],
    )
    images, by_eigenvalues = tabulate(lambda i: p(values[i]), d), Eq(gram, Q @ diag(values) @ Q.T)
    entry = Claim(
        "lens/proposition-29.entry",
        forall={d: sizes[d], lam: Vectors(d), i: modes, y: Real, **scaled},
        assume=[Eq(y, Abs(tabulate(lambda i: p(lam[i]), d)[i]))],
        show=Eq(y, Abs(p(lam[i]))),
    )
    at_a_mode = Claim(
        "lens/proposition-29.mode",
        forall={**setting, Q: Orthogonal(d), i: modes, y: Real},
        assume=[opnorm(G) <= alpha, by_eigenvalues, Eq(y, Abs(images[i]))],
        show=Exists(i, modes, bounds(scaled_value, y)),
        uses=[
            (in_range, {lam: values}),
            (entry, {lam: values}),
            (p_is_the_multiplier(), {x: values[i], C: opnorm(G)}),
        ],
    )
    in_a_basis = Claim(
        "lens/proposition-29.in-a-basis",
        forall={**setting, Q: Orthogonal(d)},
        assume=[opnorm(G) <= alpha, by_eigenvalues],
        show=is_bounded,
        uses=[(acts, {lam: values}), (largest, {S: P, w: images}), (at_a_mode, {i: ..., y: opnorm(P)})],
    )
    return Claim(
        "lens/proposition-29.norm",
        forall=setting,
        assume=[opnorm(G) <= alpha],
        show=is_bounded,
        uses=[(spectral_theorem, {S: gram}), (in_a_basis, {Q: ...})],
    )


def multipliers_are_finite() -> Claim:
    """The triangle inequality in each step."""
    small = {s: Real.left_open(0, 1), y: Real, C: Real}

    def term(k: int) -> Claim:
        power = Claim(
            f"lens/proposition-29.power-{k}",
            forall={**small, y: Real.closed(0, C * s)},
            show=y**k <= C**k * s,
            hints=[C >= 0, y <= C, y ** (k - 1) <= C ** (k - 1)] * (k > 1),
        )
        return Claim(
            f"lens/proposition-29.term-{k}",
            forall={**small, x: Real},
            assume=[Abs(y) <= C * s],
            show=Abs(x * y**k) <= Abs(x) * C**k * s,
            uses=[(power, {y: Abs(y)})],
            hints=[Eq(Abs(x * y**k), Abs(x) * Abs(y) ** k)],
        )

    triangle = Claim(
        "lens/proposition-29.triangle",
        forall=dict.fromkeys((A1, A3, A5), Real),
        show=Abs(A1 + A3 + A5) <= Abs(A1) + Abs(A3) + Abs(A5),
    )
    terms = {1: A1, 3: A3, 5: A5}
    step = Claim(
        "lens/proposition-29.step",
        forall={**small, **dict.fromkeys(terms.values(), Real)},
        assume=[Abs(y) <= C * s],
        show=Abs(A1 * y + A3 * y**3 + A5 * y**5) <= (Abs(A1) * C + Abs(A3) * C**3 + Abs(A5) * C**5) * s,
        uses=[
            (triangle, {A: A * y**k for k, A in terms.items()}),
            *((term(k), {x: A}) for k, A in terms.items()),
        ],
    )
    return Claim(
        "lens/proposition-29.finite",
        forall={**schemes, q: Integer.at_least(0), s: small[s]},
        show=is_finite,
        uses=[(step, {y: phi(s), C: ceiling, A1: a(q), A3: b(q), A5: c(q)})],
    )
