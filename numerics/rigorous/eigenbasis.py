"""Rigorous eigenvalues and functions of a symmetric ball matrix, by Weyl's inequality.

Jacobi rotations propose eigenvectors V and eigenvalues d. Nothing about that proposal is trusted: ball
arithmetic bounds how far V is from an orthogonal Q, and how far the true matrix is from Q diag(d) Qᵀ.
No eigenvalue has to be separated from its neighbours, so repeated ones cost nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from flint import arb, arb_mat, ctx

_MAX_SWEEPS = 40


def frobenius_bound(A: arb_mat) -> arb:
    """An exact upper bound on the Frobenius norm, and so the operator norm, of every matrix in A."""
    total = arb(0)
    for entry in A.entries():
        size = entry.abs_upper()
        total += size * size
    return total.upper().sqrt().upper()


def orthogonality_defect(V: arb_mat) -> arb:
    """An upper bound on ‖VᵀV − I‖_F, and so on ‖V − polar(V)‖_F, since |σ − 1| ≤ |σ² − 1| for σ ≥ 0."""
    return frobenius_bound(V.transpose() * V - _diagonal([arb(1)] * V.ncols()))


def widen(A: arb_mat, distance: arb) -> arb_mat | None:
    """All matrices within `distance` of A in the operator or Frobenius norm, which bound each entry."""
    slack = arb(0, distance.abs_upper())
    entries = [entry + slack for entry in A.entries()]
    return arb_mat(A.nrows(), A.ncols(), entries) if all(x.is_finite() for x in entries) else None


@dataclass(frozen=True)
class Eigenbasis:
    """The guarantee ‖S − T‖_F ≤ `distance`, for T = Q diag(`values`) Qᵀ with Q orthogonal.

    `values` are exact and ascending, and ‖`vectors` − Q‖_F ≤ `defect`.
    """

    values: list[arb]
    vectors: arb_mat
    defect: arb
    distance: arb

    def eigenvalues(self) -> list[arb]:
        """Weyl's inequality: the k-th eigenvalues of S and T differ by at most ‖S − T‖."""
        return [value + arb(0, self.distance) for value in self.values]

    def apply(self, images: Sequence[arb], error: arb) -> arb_mat | None:
        """Enclose f(S), given f at `values` and a bound `error` on ‖f(S) − f(T)‖.

        If |f(x) − f(y)| ≤ L|x − y| for every eigenvalue x of S and y of T, then L·`distance` is such a
        bound: between the two eigenbases, the entries of f(S) − f(T) are those of S − T times these slopes.
        """
        product, skew = _recompose(self.vectors, self.defect, images)
        return widen(product, skew + error)


def eigenbasis(S: arb_mat, *, nonnegative: bool = False) -> Eigenbasis | None:
    """Diagonalise every symmetric matrix in S approximately; `nonnegative` keeps T positive semidefinite."""
    values, vectors = _jacobi(((S + S.transpose()) / 2).mid())
    if nonnegative:
        values = [value if value > 0 else arb(0) for value in values]
    defect = orthogonality_defect(vectors)
    product, skew = _recompose(vectors, defect, values)
    distance = (frobenius_bound(S - product) + skew).upper()
    return Eigenbasis(values, vectors, defect, distance) if distance.is_finite() else None


def _recompose(V: arb_mat, defect: arb, values: Sequence[arb]) -> tuple[arb_mat, arb]:
    """V D Vᵀ, and a bound on its Frobenius distance from Q D Qᵀ.

    The difference is (V − Q) D Vᵀ + Q D (V − Q)ᵀ, and ‖V‖ ≤ 1 + defect.
    """
    D = _diagonal(values)
    return V * D * V.transpose(), frobenius_bound(D) * defect * (2 + defect)


def _diagonal(values: Sequence[arb]) -> arb_mat:
    D = arb_mat(len(values), len(values))
    for i, value in enumerate(values):
        D[i, i] = value
    return D


def _jacobi(A: arb_mat) -> tuple[list[arb], arb_mat]:
    """Approximate ascending eigenvalues and their eigenvectors, as exact midpoints."""
    n = A.nrows()
    ones = [arb(1)] * n
    V = _diagonal(ones)
    negligible = (frobenius_bound(A) / 2 ** (ctx.prec - 2)).mid()
    for _ in range(_MAX_SWEEPS):
        settled = True
        # The pairs with one value of p + q modulo n are disjoint, so one product rotates them all.
        for total in range(n):
            pairs = [(p, q) for p in range(n) if p < (q := (total - p) % n) and abs(A[p, q]) > negligible]
            if not pairs:
                continue
            settled = False
            J = _diagonal(ones)
            for p, q in pairs:
                gap, twice = (A[q, q] - A[p, p]).mid(), 2 * A[p, q]
                radius = (gap * gap + twice * twice).sqrt()
                tangent = twice / (gap + radius if gap >= 0 else gap - radius)
                cosine = (1 + tangent * tangent).rsqrt()
                J[p, p] = J[q, q] = cosine.mid()
                J[p, q] = (tangent * cosine).mid()
                J[q, p] = -J[p, q]
            A, V = (J.transpose() * A * J).mid(), (V * J).mid()
            for p, q in pairs:
                A[p, q] = A[q, p] = 0
        if settled:
            break
    order = sorted(range(n), key=lambda i: A[i, i])
    return [A[i, i] for i in order], arb_mat(n, n, [V[i, j] for i in range(n) for j in order])
