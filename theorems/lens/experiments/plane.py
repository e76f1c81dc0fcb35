"""Figure 8: the singular values (σ₁, σ₂) of a 2 × 2 iterate, under H = Q diag(1, 10000) Qᵀ."""

from typing import Any

from numerics import quadratic
from theorems.lens.experiments import plots
from verify import Claim, Plot
from verify.math import (
    PD,
    Eq,
    Held,
    Matrices,
    Matrix,
    Ne,
    Orthogonal,
    Real,
    det,
    dot,
    eigmax,
    eigmin,
    matrix,
    polar,
    quantity,
    sign,
    symbols,
)
from verify.simulate import Lab

eta = symbols("eta")
H, X, Q = matrix("H", 2, 2), matrix("X", 2, 2), matrix("Q", 2, 2)
hessian = Q @ Matrix([[1, 0], [0, 10000]]) @ Q.T


def stepped(name: str, optimizer: quadratic.Optimizer, H: Held, direction: Held) -> Held:
    def real_step(lab: Lab, H: Any, X: Any, eta: Any) -> Any:
        return quadratic.step(quadratic.Quadratic(H), X, optimizer, rate=eta).X

    return quantity(name, X - eta * direction, measure=real_step, of=(H, X, eta))


def squared_gap(A: Held) -> Held:
    """(σ₁ − σ₂)² of A, where σ₂ counts as negative once the determinant has changed its sign."""
    return dot(A, A) - 2 * sign(det(X)) * det(A)


muon_moves_diagonally = Claim(
    "lens/figure-8",
    title="A step of PolarGD keeps σ₁ − σ₂, so it moves at 45° in the plane of singular values",
    source="Figure 8",
    forall={H: PD(2), X: Matrices(2, 2), eta: Real.above(0)},
    assume=[Ne(det(X), 0)],
    show=Eq(squared_gap(stepped("X^+", quadratic.POLAR_GD, H, polar(H @ X))), squared_gap(X)),
    expect="proved",
    note="This holds for every definite 2 × 2 Hessian and step size. The caption's remark on GD is a claim "
    "of its own, and that on SignGD states nothing to check.",
    plots=[Plot("Figure 8: paths of 300 short steps, from a star to a square.", plots.plane)],
)

after_gd = stepped("X^+", quadratic.GD, hessian, hessian @ X)
flat, steep = Matrix([[1, 0]]) @ Q.T, Matrix([[0, 1]]) @ Q.T


def energy(along: Held, A: Held) -> Held:
    return dot(along @ A, along @ A)


gd_takes_the_steep_direction_first = Claim(
    "lens/figure-8.gd",
    title="A step of GD up to 1/λ_max shrinks the steep eigendirection by the greater factor",
    source="Figure 8",
    forall={Q: Orthogonal(2), X: Matrices(2, 2), eta: "real (0, 1/10000]"},
    show=energy(steep, after_gd) * energy(flat, X) <= energy(flat, after_gd) * energy(steep, X),
    prove=False,
)

has_that_spectrum = Eq(eigmin(hessian), 1) & Eq(eigmax(hessian), 10000)

gaussian_basis = Claim(
    "lens/figure-8.hessian",
    title="With Gaussian entries in Q, the Hessian has the eigenvalues 1 and 10000",
    source="Figure 8",
    forall={Q: Matrices(2, 2)},
    assume=[Ne(det(Q), 0)],
    show=has_that_spectrum,
    expect="refuted",
    finding="typo",
    note="Read as an eigendecomposition, the formula needs an orthogonal Q, which a Gaussian matrix almost "
    "never is. Presumably it was orthogonalised.",
)

orthogonal_basis = Claim(
    "lens/figure-8.hessian.repaired",
    title="With an orthogonal Q, the Hessian has the eigenvalues 1 and 10000",
    source="Figure 8",
    forall={Q: Orthogonal(2)},
    show=has_that_spectrum,
    prove=False,
)
