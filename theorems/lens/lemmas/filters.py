"""Damping and Newton–Schulz act on each singular value alone, be it zero or not."""

from theorems.lens.lemmas.roots import M, R, unique_root
from theorems.lens.model import d
from theorems.lens.model.filters import (
    U,
    V,
    damped_filter,
    epsilon,
    filtered,
    frames,
    newton_schulz,
    phi,
    q,
    r,
    s,
    schemes,
    slope,
    thin,
    thin_svd,
    whitening,
)
from theorems.lens.model.frames import diagonal, orthonormal
from verify import Claim
from verify.math import PSD, Eq, Integer, Matrices, Real, Symmetric, bigO, diag, eye, matrix, sqrt, symbols

sigma = symbols("sigma")
S, C, F = (matrix(name, r, r) for name in "SCF")
both_orthonormal = [orthonormal(U, r), orthonormal(V, r)]


def damping_is_a_filter() -> Claim:
    """The root of GGᵀ + εI acts as C on the span of U, and as √ε beside it."""
    G, root = U @ S @ V.T, U @ C @ U.T + sqrt(epsilon) * (eye(d) - U @ U.T)
    through_a_root = Claim(
        "lens/eq-25.lemma",
        forall={**frames, epsilon: Real.above(0), S: Symmetric(r), C: PSD(r), F: Matrices(r, r)},
        assume=[*both_orthonormal, Eq(C @ C, S @ S + epsilon * eye(r)), Eq(C @ F, S)],
        show=Eq(whitening(G) @ G, U @ F @ V.T),
        uses=[(unique_root(), {M: G @ G.T + epsilon * eye(d), R: root})],
    )
    roots, images = (
        diagonal(lambda i: sqrt(s[i] ** 2 + epsilon), r),
        diagonal(lambda i: damped_filter(s[i]), r),
    )
    return Claim(
        "lens/eq-25.filter",
        forall={**thin_svd, epsilon: Real.above(0)},
        assume=both_orthonormal,
        show=Eq(whitening(thin) @ thin, filtered(damped_filter)),
        uses=[(through_a_root, {S: diag(s), C: roots, F: images})],
    )


def iteration_is_a_filter() -> Claim:
    return Claim(
        "lens/proposition-27.filter",
        forall={**thin_svd, **schemes, q: Integer.at_least(0)},
        assume=both_orthonormal,
        show=Eq(newton_schulz(thin), filtered(phi)),
    )


def filter_starts_linear() -> Claim:
    show = bigO(phi(sigma) - slope * sigma, sigma**3, sigma, 0, "+")
    return Claim("lens/section-4.3.expansion", forall=schemes, show=show)
