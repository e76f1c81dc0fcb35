"""A cosine moves little when one of its matrices does: the estimate behind Theorem 3."""

from theorems.alignment.multi_index.model import p, r, subspace
from verify import Claim
from verify.math import (
    Eq,
    Held,
    Integer,
    Matrices,
    Real,
    Unit,
    dot,
    eye,
    fro,
    matrix,
    nuclear,
    opnorm,
    outer,
    rank,
    sqrt,
    symbols,
    trace,
    vector,
)

S, L, T, R = (matrix(name, p, p) for name in "SLTR")
s_hat = vector("s", p)
a, b, c, d, k, n, t, C, kappa = symbols("a b c d k n t C kappa_s")
size, square, positive = {p: Integer.at_least(2)}, Matrices(p, p), Real.above(0)

axial = kappa * (outer(s_hat, s_hat) - eye(p) / p)
students = {**size, S: square, s_hat: Unit(p), kappa: positive, C: Real}
nearly_axial = [opnorm(S - axial) <= C / p, fro(S) > 0]
remainder = 2 * C / (sqrt(p) * fro(S))


def frobenius_cosine(first: Held, second: Held) -> Held:
    return dot(first, second) / (fro(first) * fro(second))


def pairings() -> Claim:
    """The inequality of Cauchy and Schwarz, and the triangle inequality."""
    matrices = {**size, S: square, L: square, T: square}
    return Claim(
        "alignment/theorem-3.pairings",
        forall=matrices,
        show=(abs(dot(S, T) - dot(L, T)) <= fro(S - L) * fro(T))
        & (abs(dot(L, T)) <= fro(L) * fro(T))
        & (abs(fro(L) - fro(S)) <= fro(S - L)),
    )


def small_remainder() -> Claim:
    """‖R‖_F ≤ √p ‖R‖_op."""
    top, total = opnorm(R), nuclear(R)
    norms = Claim(
        "alignment/theorem-3.norms",
        forall={**size, R: square},
        show=(fro(R) ** 2 <= top * total) & (total <= rank(R) * top) & (rank(R) <= p),
    )
    roots = Claim(
        "alignment/theorem-3.roots",
        forall={**size, a: Real.at_least(0), b: Real.at_least(0), n: Real, k: Real, C: Real},
        assume=[a**2 <= b * n, n <= k * b, k <= p, b <= C / p],
        show=a <= C / sqrt(p),
        hints=[a**2 <= p * b**2],
    )
    return Claim(
        "alignment/theorem-3.remainder",
        forall={**size, R: square, C: Real},
        assume=[top <= C / p],
        show=fro(R) <= C / sqrt(p),
        uses=[norms, (roots, {a: fro(R), b: top, n: total, k: rank(R)})],
    )


def axial_part() -> Claim:
    return Claim(
        "alignment/theorem-3.axial",
        forall={**size, s_hat: Unit(p), kappa: positive, T: square, c: Real},
        assume=[Eq(trace(T), 0), Eq(dot(s_hat, T @ s_hat), c)],
        show=Eq(dot(axial, T), kappa * c) & Eq(fro(axial), kappa * sqrt(1 - 1 / p)),
    )


def in_numbers() -> Claim:
    """n, k, t and d are the lengths of S, L, T and S − L, and a and b are ⟨S, T⟩ and ⟨L, T⟩."""
    lengths = {a: Real, b: Real, d: Real, k: positive, n: positive, t: positive}
    close = [abs(a - b) <= d * t, abs(b) <= k * t, abs(k - n) <= d]
    perturbed = Claim(
        "alignment/theorem-3.perturbation",
        forall=lengths,
        assume=close,
        show=abs(a / (n * t) - b / (k * t)) <= 2 * d / n,
    )
    return Claim(
        "alignment/theorem-3.scalars",
        forall={**size, **lengths, k: Real, c: Real, kappa: positive, C: Real},
        assume=[*close, Eq(b, kappa * c), Eq(k, kappa * sqrt(1 - 1 / p)), d <= C / sqrt(p)],
        show=abs(a / (n * t) - c / (sqrt(1 - 1 / p) * t)) <= 2 * C / (sqrt(p) * n),
        uses=[perturbed],
        hints=[Eq(b / (k * t), c / (sqrt(1 - 1 / p) * t)), 2 * d / n <= 2 * C / (sqrt(p) * n)],
    )


def with_any_target() -> Claim:
    """Theorem 3 for any T without trace in place of the teacher's centred AGOP."""
    lengths = {n: fro(S), k: fro(axial), t: fro(T), d: fro(S - axial)}
    return Claim(
        "alignment/theorem-3.any-target",
        forall={**students, T: square, c: Real},
        assume=[*nearly_axial, Eq(trace(T), 0), fro(T) > 0, Eq(dot(s_hat, T @ s_hat), c)],
        show=abs(frobenius_cosine(S, T) - c / (sqrt(1 - 1 / p) * fro(T))) <= remainder,
        uses=[
            (pairings(), {L: axial}),
            (small_remainder(), {R: S - axial}),
            axial_part(),
            (in_numbers(), {**lengths, a: dot(S, T), b: dot(axial, T)}),
        ],
    )


ranks = {**size, r: subspace[r], k: positive}
spread = r * (1 - r / p)


def root() -> Claim:
    """The length t of an isotropic teacher of strength k."""
    return Claim(
        "alignment/theorem-3.i.length",
        forall={**ranks, t: Real.at_least(0)},
        assume=[Eq(t**2, k**2 * spread)],
        show=(t > 0) & Eq(t, k * sqrt(spread)),
        hints=[spread > 0],
    )


def cancelled() -> Claim:
    """That strength leaves the cosine."""
    return Claim(
        "alignment/theorem-3.i.scalars",
        forall={**ranks, t: positive, a: Real, c: Real, d: Real},
        assume=[Eq(t, k * sqrt(spread)), abs(a - k * c / (sqrt(1 - 1 / p) * t)) <= d],
        show=abs(a - c / (sqrt(1 - 1 / p) * sqrt(spread))) <= d,
        hints=[spread > 0, Eq(k * c / (sqrt(1 - 1 / p) * t), c / (sqrt(1 - 1 / p) * sqrt(spread)))],
    )
