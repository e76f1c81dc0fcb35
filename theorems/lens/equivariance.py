"""GD and PolarGD do not depend on the choice of orthonormal bases, and SignGD does (Appendix B.3).

P acts on the rows and R on the columns. The problem with H at X = P Y Rᵀ is compared with the one with
Pᵀ H P at Y.
"""

from theorems.lens.lemmas.permutations import sign_commutes, signed_permutation
from theorems.lens.model import GD, H, Method, PolarGD, SignGD, X, d, loss, m, sizes
from verify import Claim
from verify.math import (
    PSD,
    And,
    Eq,
    Held,
    Implies,
    Matrices,
    Matrix,
    Ne,
    Orthogonal,
    Real,
    Vectors,
    diag,
    eye,
    is_psd,
    matrix,
    polar,
    sign,
    symbols,
    vector,
)

eta = symbols("eta")
P, R = matrix("P", d, d), matrix("R", m, m)
G, Y, lam = matrix("G", d, m), matrix("Y", d, m), vector("lambda", d)
bases = {**sizes, P: Orthogonal(d), R: Orthogonal(m)}
setting = {**bases, H: PSD(d), Y: Matrices(d, m)}
points = [{d: 2, m: 3}, {d: 3, m: 2}, {d: 3, m: 3, H: Matrix([[2, 1, 1], [1, 1, 0], [1, 0, 1]])}]


def turned(A: Held) -> Held:
    return P @ A @ R.T


def directions_correspond(method: Method) -> Held:
    return Eq(method(H, turned(Y)).direction, turned(method(P.T @ H @ P, Y, "Y").direction))


def steps_correspond(method: Method) -> Held:
    here, there = method(H, turned(Y)), method(P.T @ H @ P, Y, "Y")
    return Eq(here.size, there.size) & Eq(here.decrease, there.decrease) & Eq(here.next, turned(there.next))


# With H = I the gradient is the point itself, so the direction of PolarGD there is its polar factor.
polar_is_equivariant = Claim(
    "lens/lemma-8",
    title="The polar factor commutes with rotations on either side",
    source="Lemma 8",
    family="exactness",
    forall={**bases, G: Matrices(d, m)},
    show=Eq(PolarGD(eye(d), turned(G), r"PGR^\top").direction, turned(polar(G))),
    at=[{d: 2, m: 3}, {d: 3, m: 2}, {d: 2, m: 2, G: Matrix([[1, 2], [2, 4]])}],
    expect="proved",
)

gd_direction_is_equivariant = Claim(
    "lens/proposition-9.i",
    title="The direction of GD turns with the bases",
    source="Proposition 9(i)",
    family="exactness",
    forall=setting,
    show=directions_correspond(GD),
    at=points,
    expect="proved",
)

polar_gd_direction_is_equivariant = Claim(
    "lens/proposition-9.ii",
    title="The direction of PolarGD turns with the bases",
    source="Proposition 9(ii)",
    family="exactness",
    forall=setting,
    show=directions_correspond(PolarGD),
    cites=["lens/lemma-8"],
    at=points,
    expect="proved",
)

line_search_is_invariant = Claim(
    "lens/proposition-9.iii",
    title="GD and PolarGD have the same step size and decrease in both bases, and their iterates correspond",
    source="Proposition 9(iii)",
    family="exactness",
    forall=setting,
    assume=[Ne(H @ turned(Y), 0)],
    show=steps_correspond(GD) & steps_correspond(PolarGD),
    cites=["lens/proposition-9.i", "lens/proposition-9.ii"],
    at=points,
    expect="proved",
)


def same_in_the_new_basis(method: Method, Lambda: Held) -> Held:
    """For a step of any size η, and for line search, on P Λ Pᵀ and on Λ."""
    hessian = P @ Lambda @ P.T
    here, there = method(hessian, X), method(Lambda, P.T @ X, r"P^\top X")
    moved, moved_there = X - eta * here.direction, P.T @ X - eta * there.direction
    return And(
        Eq(P.T @ moved, moved_there),
        Eq(loss(hessian, moved), loss(Lambda, moved_there)),
        Implies(Ne(hessian @ X, 0), Eq(here.size, there.size) & Eq(here.decrease, there.decrease)),
    )


one_sided = {**sizes, P: Orthogonal(d), X: Matrices(d, m), eta: Real}
any_basis = [
    Claim(
        f"lens/corollary-10.{name}",
        title=f"{method.optimizer.name} has the same losses in any orthonormal basis",
        source="Corollary 10",
        family="exactness",
        forall={**one_sided, H: PSD(d)},
        show=same_in_the_new_basis(method, H),
        at=points,
        expect="proved",
    )
    for name, method in (("gd", GD), ("polar", PolarGD))
]

diagonalising_loses_nothing = Claim(
    "lens/corollary-10",
    title="In the eigenbasis of H, GD and PolarGD have the same losses for any step size",
    source="Corollary 10",
    family="exactness",
    forall={**one_sided, lam: Vectors(d)},
    assume=[is_psd(diag(lam))],
    show=same_in_the_new_basis(GD, diag(lam)) & same_in_the_new_basis(PolarGD, diag(lam)),
    cites=["lens/proposition-9.i", "lens/proposition-9.ii", "lens/proposition-9.iii"],
    uses=[(claim, {H: diag(lam)}) for claim in any_basis],
    at=[{d: 2, m: 3, lam: Matrix([3, 1])}, {d: 3, m: 2, lam: Matrix([2, 0, 7])}],
    expect="proved",
)

swap = Matrix([[0, -1, 0], [0, 0, 1], [1, 0, 0]])

sign_needs_a_signed_permutation = Claim(
    "lens/remark-11",
    title="The sign commutes with signed permutations, and with no other orthogonal matrix",
    source="Remark 11",
    forall={**sizes, P: Orthogonal(d), G: Matrices(d, m)},
    show=Implies(signed_permutation(P), Eq(SignGD(eye(d), P @ G, "PG").direction, P @ sign(G)))
    & Implies(Eq(sign(P @ eye(d)), P @ sign(eye(d))), signed_permutation(P)),
    uses=[(sign_commutes(), {G: ...})],
    at=[
        {d: 3, m: 2, P: swap},
        {d: 2, m: 3, P: Matrix([[0, 1], [-1, 0]]), G: Matrix([[1, 0, -2], [3, -1, 0]])},
    ],
    expect="proved",
)
