"""Figure 8: the singular values (σ₁, σ₂) of a 2 × 2 iterate, under H = Q diag(1, 10000) Qᵀ."""

from typing import Any

from numerics import quadratic
from theorems.lens.dynamics import plots
from verify import Claim, Plot
from verify.math import (
    PD,
    Eq,
    Held,
    Matrices,
    Matrix,
    Ne,
    Rational,
    Real,
    Vectors,
    det,
    dot,
    matrix,
    polar,
    quantity,
    sign,
    symbols,
    trace,
    vector,
)
from verify.simulate import Lab

eta, curvature = symbols("eta lambda")
H, X, Q, a = matrix("H", 2, 2), matrix("X", 2, 2), matrix("Q", 2, 2), vector("a", 2)


def stepped(name: str, optimizer: quadratic.Optimizer, direction: Held) -> Held:
    def real_step(lab: Lab, H: Any, X: Any, eta: Any) -> Any:
        return quadratic.step(quadratic.Quadratic(H), X, optimizer, rate=eta).X

    return quantity(name, X - eta * direction, measure=real_step, of=(H, X, eta))


def squared_gap(A: Held) -> Held:
    """(σ₁ − σ₂)² of A, where σ₂ counts as negative once the determinant has changed its sign."""
    return dot(A, A) - 2 * sign(det(X)) * det(A)


after_polar = stepped(r"X^+_{\mathrm{Pol}}", quadratic.POLAR_GD, polar(H @ X))
after_gd = stepped(r"X^+_{\mathrm{GD}}", quadratic.GD, H @ X)

muon_moves_diagonally = Claim(
    "lens/figure-8",
    title="In 2 × 2, a step of PolarGD keeps σ₁ − σ₂, with σ₂ counted as negative if the determinant changes "
    "its sign, and one of GD scales each eigendirection by 1 − ηλ",
    source="Figure 8",
    forall={H: PD(2), X: Matrices(2, 2), eta: Real.above(0), a: Vectors(2), curvature: Real},
    assume=[Ne(det(X), 0), Eq(H @ a, curvature * a)],
    show=Eq(squared_gap(after_polar), squared_gap(X)) & Eq(after_gd.T @ a, (1 - eta * curvature) * (X.T @ a)),
    starts=[
        {
            H: Matrix([[2, 1], [1, 2]]),
            X: Matrix([[1, 2], [0, 3]]),
            eta: Rational(1, 4),
            a: Matrix([1, 1]),
            curvature: 3,
        }
    ],
    expect="proved",
    note="So PolarGD moves at 45° in the plane of singular values until σ₂ reaches 0, where the path is "
    "reflected. GD with η ≤ 1/λ_max shrinks the steep direction first. The caption's remark on SignGD states "
    "nothing to check.",
    plots=[Plot("Figure 8: paths of 300 short steps, from a star to a square.", plots.plane)],
)

hessian = Q @ Matrix([[1, 0], [0, 10000]]) @ Q.T

gaussian_basis = Claim(
    "lens/figure-8.hessian",
    title="For almost every Gaussian Q, the Hessian is definite, with determinant 10000 (det Q)²",
    source="Figure 8",
    forall={Q: Matrices(2, 2)},
    assume=[Ne(det(Q), 0)],
    show=(trace(hessian) > 0) & (det(hessian) > 0) & Eq(det(hessian), 10000 * det(Q) ** 2),
    expect="proved",
    note="The formula looks like an eigendecomposition, but the eigenvalues of H are not 1 and 10000 unless "
    "Q was orthogonalised. The caption does not say that they are, and its conclusions hold either way.",
    auxiliary=True,
)
