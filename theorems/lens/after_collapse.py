"""With two rows, PolarGD is GD at its worst rate from the second step on (Corollary 37).

The rate is proved by induction along the run, so the lemmas allow for a run that has reached X*.
"""

from typing import Any

from theorems.lens.lemmas.traceless import its_square_is_scalar
from theorems.lens.model import GD, loss, m
from theorems.lens.model.runs import polar_gd_iterate, polar_gd_next
from theorems.lens.model.two_rows import H, R, X, covariance, dense, full_rank, scale, setting, step
from verify import Claim
from verify.math import PD, And, Eq, Held, Integer, Matrix, Ne, Real, dot, eigmax, eigmin, eye, symbols, trace

c, k = symbols("c k")
low, high = eigmin(H), eigmax(H)
rho, kappa = (high - low) / (high + low), high / low
G, updated = H @ X, polar_gd_next(H, X)
now, later = polar_gd_iterate("X_k", H, X, k), polar_gd_iterate("X_{k+1}", H, X, k + 1)

starts = [
    {m: 2, H: dense, X: Matrix([[1, -3], [1, 2]])},
    {m: 3, H: dense, X: Matrix([[1, 5, 8], [3, 0, -6]])},
]
scaled = [{**starts[0], c: 5}, {**starts[1], c: 15}]
runs = [{m: 2, k: 1}, {m: 3, k: 2}, {m: 2, k: 4, H: dense}]


def isotropic(Y: Held) -> Held:
    return Eq(covariance(Y), scale(Y) ** 2 * eye(2))


def lemma(name: str, title: str, **parts: Any) -> Claim:
    source = "Proof of Corollary 37"
    id = f"lens/corollary-37.rate.{name}"
    return Claim(id, title=title, source=source, auxiliary=True, expect="proved", **parts)


cayley_hamilton = lemma(
    "eigenvalues",
    "A definite 2 × 2 matrix satisfies the quadratic equation of its two eigenvalues",
    forall={H: PD(2)},
    show=Eq(trace(H), low + high) & Eq(H @ H, (low + high) * H - low * high * eye(2)),
)

at_scale = {
    "forall": {**setting, c: Real.at_least(0)},
    "assume": [Eq(covariance(X), c**2 * eye(2))],
    "starts": scaled,
}

scale_is_c = lemma(
    "scale",
    "If GGᵀ = c²I, then R = cI and c is the scale of G",
    **at_scale,
    show=And(Eq(scale(X), c), isotropic(X), Eq(R(X), scale(X) * eye(2))),
)

covariance_shrinks = lemma(
    "covariance",
    "If GGᵀ = c²I, a PolarGD step multiplies it and the loss by ρ²",
    **at_scale,
    show=Eq(covariance(updated), (rho * c) ** 2 * eye(2)) & Eq(loss(H, updated), rho**2 * loss(H, X)),
    uses=[cayley_hamilton],
    hints=[Eq(dot(G, G), 2 * c**2), (Eq(G, 0) & Eq(c, 0)) | (Ne(G, 0) & (c > 0))],
)

isotropy_persists = lemma(
    "step",
    "A PolarGD step keeps the gradient isotropic, and multiplies its scale by ρ",
    forall=setting,
    assume=[isotropic(X)],
    show=And(
        isotropic(updated),
        Eq(R(X), scale(X) * eye(2)),
        Eq(scale(updated), rho * scale(X)),
        Eq(loss(H, updated), rho**2 * loss(H, X)),
    ),
    uses=[
        (covariance_shrinks, {c: scale(X)}),
        (scale_is_c, {c: scale(X)}),
        (scale_is_c, {X: updated, c: rho * scale(X)}),
    ],
    starts=starts,
)

isotropy_begins = lemma(
    "start",
    "The gradient is isotropic after the first step of a run",
    forall=setting,
    assume=[full_rank],
    show=isotropic(updated),
    uses=[its_square_is_scalar],
    hints=[Ne(G, 0)],
)

always_isotropic = lemma(
    "invariant",
    "The gradient is isotropic after every step of a run",
    forall={**setting, k: Integer.at_least(1)},
    assume=[full_rank],
    show=isotropic(now),
    uses=[isotropy_begins, (isotropy_persists, {X: now})],
    at=runs[:1],
)

exact_rate = Claim(
    "lens/corollary-37.rate",
    title="After the first step, R shrinks by exactly ρ = (κ − 1)/(κ + 1) and the loss by ρ²",
    source="Corollary 37, equations 41 and 42",
    forall={**setting, k: Integer.at_least(1)},
    assume=[full_rank],
    show=And(
        Eq(R(now), scale(now) * eye(2)),
        Eq(scale(later), rho * scale(now)),
        Eq(rho, (kappa - 1) / (kappa + 1)),
        Eq(loss(H, later), rho**2 * loss(H, now)),
    ),
    cites=["lens/proposition-36", "lens/proposition-31.eq-30", "lens/proposition-31.eq-31"],
    uses=[always_isotropic, (isotropy_persists, {X: now})],
    note="The paper's step size is 0/0 once the run is at X*. Here the run then stays there.",
    at=runs,
    expect="proved",
)

same_ray_as_gd = Claim(
    "lens/corollary-37.ray",
    title="Wherever R is a positive multiple of the identity, PolarGD and GD have the same ray",
    source="Corollary 37",
    forall={**setting, c: Real.above(0)},
    assume=[Eq(R(X), c * eye(2))],
    show=Eq(GD(H, X).direction, c * step.direction) & Eq(step.next, GD(H, X).next),
    cites=["lens/corollary-37.rate"],
    note="X stands for any iterate with cₖ > 0.",
    starts=scaled,
    at=scaled,
    expect="proved",
)
