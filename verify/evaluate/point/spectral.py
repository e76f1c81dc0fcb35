"""Spectral functions of rational and ball matrices, at flint's current precision.

For a rational matrix a result is exact whenever the rational roots of the characteristic polynomial give it.
Otherwise it is a ball that holds the true value for every matrix in the input that meets the function's
hypotheses. A ball that is not finite says nothing, and more precision may help, as with ``Undecided``.

>>> svals(fmpq_mat([[9, 12], [12, 16]]))
[25, 0]
"""

from __future__ import annotations

from functools import reduce
from itertools import pairwise
from math import factorial
from typing import Any, TypeAlias

from flint import acb_mat, arb, arb_mat, ctx, fmpq, fmpq_mat, fmpq_poly

from verify.evaluate.point import scalars
from verify.evaluate.point.scalars import Scalar
from verify.language.errors import Undecided

Matrix: TypeAlias = fmpq_mat | arb_mat
_GUARD_BITS = 24
_MAX_EXTRA_BITS = 8192
_HALF = fmpq(1, 2)


def _diagonal(values: list[Any], kind: Any = fmpq_mat) -> Any:
    D = kind(len(values), len(values))
    for i, value in enumerate(values):
        D[i, i] = value
    return D


def _size(A: arb_mat | acb_mat) -> arb:
    """An exact upper bound on the Frobenius norm, and so the operator norm, of every matrix in A."""
    sizes = [x.abs_upper() for x in A.entries()]
    return sum(map(arb.__mul__, sizes, sizes), arb(0)).upper().sqrt().upper()


def _widened(A: arb_mat, distance: arb) -> arb_mat:
    """All matrices within a distance of A in the operator or Frobenius norm, which bound each entry."""
    slack = distance * arb(0, 1)
    return arb_mat(A.nrows(), A.ncols(), [x + slack for x in A.entries()])


class _Eigenbasis:
    """A symmetric S is within ``distance`` of T = Q diag(``centres``) Q*, in the Frobenius norm.

    Arb proposes the centres and vectors, and is not trusted. Gram and Schmidt's process in balls encloses
    a Q that is exactly unitary. No eigenvalue has to be told from its neighbours, so repeated ones are free.
    """

    def __init__(self, S: Matrix, *, nonnegative: bool = False) -> None:
        n = S.nrows()
        with ctx.workprec(_precision_for(S)):
            # Away from 0, the vectors that are proposed for a repeated eigenvalue stay independent.
            shift = 2 * _size(arb_mat(S))
            if not shift.is_finite():
                raise Undecided("a matrix is not finite")
            nearby = acb_mat(arb_mat(S + S.transpose()) / 2 + shift)
            values, vectors = nearby.eig(right=True, algorithm="approx")
            # The balls widen with each vector.
            self.bits = ctx.prec + 8 * n
        with ctx.workprec(self.bits):
            rest, pairs = _diagonal([1] * n, acb_mat), []
            for value, column in zip(values, vectors.transpose().tolist(), strict=True):
                q = rest * acb_mat(n, 1, column)
                adjoint = q.conjugate().transpose()
                scale = (adjoint * q)[0, 0].real.rsqrt()
                q *= scale
                rest -= q * (adjoint * scale)
                centre = (value.real - shift).mid()
                pairs.append((arb(0) if nonnegative and centre < 0 else centre, q.entries()))
            pairs.sort(key=lambda pair: pair[0])
            self.centres, self._rows = [c for c, _ in pairs], acb_mat([q for _, q in pairs])
            self.distance = _size(self._recomposed(self.centres) - acb_mat(S))
            if not self.distance.is_finite():
                raise Undecided("an eigenbasis")
            # Weyl's inequality: the k-th eigenvalues of S and T differ by at most ‖S − T‖.
            self.values = [centre + arb(0, self.distance) for centre in self.centres]

    def _recomposed(self, images: list[arb]) -> acb_mat:
        return self._rows.transpose() * _diagonal(images, acb_mat) * self._rows.conjugate()

    def applied(self, images: list[arb], error: arb) -> arb_mat:
        """f(S), given f at the centres and a bound on ‖f(S) − f(T)‖.

        If |f(x) − f(y)| ≤ L|x − y| for every eigenvalue x of S and y of T, then L·``distance`` is such a
        bound: between the two eigenbases, the entries of f(S) − f(T) are those of S − T times these slopes.
        """
        return _widened(self._recomposed(images).real, error)


def _precision_for(S: Matrix) -> int:
    """A working precision that leaves the smallest non-zero eigenvalue of an exact S its full digits."""
    c = S.charpoly().coeffs() if isinstance(S, fmpq_mat) else [fmpq(1)]
    c, extra = c[next(i for i, x in enumerate(c) if x != 0) :], 0
    if len(c) > 2:
        # Σλ² · Σλ⁻² by Newton's identities; it is at least the squared condition number.
        spread = (c[-2] ** 2 - 2 * c[-3]) * (c[1] ** 2 - 2 * c[0] * c[2]) / c[0] ** 2
        extra = max(0, spread.p.bit_length() - spread.q.bit_length()) // 2
    return ctx.prec + _GUARD_BITS + min(extra, _MAX_EXTRA_BITS)


def _roots_below(polynomial: fmpq_poly, point: fmpq) -> int:
    """Descartes' rule for p(point − x), which is exact when every root is real."""
    signs = [c > 0 for c in polynomial(fmpq_poly([point, -1])).coeffs() if c != 0]
    return sum(a != b for a, b in pairwise(signs))


def _rational_eigenvalues(S: Matrix) -> list[Any]:
    """In ascending order, with None in the place of each that is not seen to be rational."""
    values: list[Any] = [None] * S.nrows()
    for root, count in (polynomial := S.charpoly()).roots() if isinstance(S, fmpq_mat) else ():
        start = _roots_below(polynomial, root)
        values[start : start + count] = [root] * count
    return values


def _projector(S: Any, value: fmpq) -> fmpq_mat:
    """The orthogonal projector on the kernel of S − value·I: N (NᵀN)⁻¹ Nᵀ for a basis N of it."""
    n = S.nrows()
    columns, nullity = (S - _diagonal([value] * n)).numer_denom()[0].nullspace()
    N = fmpq_mat(n, nullity, [columns[i, j] for i in range(n) for j in range(nullity)])
    return N * (N.transpose() * N).solve(N.transpose())


def eigvals(S: Matrix) -> list[Scalar]:
    """In ascending order. The true matrix must be symmetric."""
    exact = _rational_eigenvalues(S)
    balls = _Eigenbasis(S).values if None in exact else exact
    return [ball if value is None else value for value, ball in zip(exact, balls, strict=True)]


def radius(A: Matrix) -> arb:
    """The greatest modulus of an eigenvalue of any square matrix."""
    exact: Any = isinstance(A, fmpq_mat) and A.charpoly().complex_roots()
    values = [root for root, _ in exact] if exact else acb_mat(A).eig(multiple=True, nonstop=True)
    if not all(z.is_finite() for z in values):
        raise Undecided("eigenvalues that are not told apart")
    return reduce(arb.max, map(abs, values))


def _gram(A: Matrix) -> Any:
    """Squaring costs half the digits of a small singular value, so it is done with twice as many."""
    with ctx.workprec(2 * ctx.prec):
        return A.transpose() * A


def svals(A: Matrix) -> list[Scalar]:
    """The min(m, n) singular values in descending order."""
    A = A.transpose() if A.nrows() < A.ncols() else A
    if isinstance(A, fmpq_mat):
        return [scalars.apply("sqrt", [square]) for square in reversed(eigvals(_gram(A)))]
    # Singular values move by at most the norm of a perturbation (Weyl), so only the midpoint is squared.
    with ctx.workprec(2 * ctx.prec):
        roots = [scalars.apply("sqrt", [square]) for square in reversed(eigvals(_gram(A.mid())))]
    slack = arb(0, _size(A - A.mid()))
    return [(root + slack).nonnegative_part() for root in roots]


def rank(A: Matrix) -> fmpq:
    """A ball that holds a matrix without full rank also holds others, and is undecided."""
    if isinstance(A, arb_mat) and not svals(A)[-1] > 0:
        raise Undecided("a rank")
    return fmpq(A.rank() if isinstance(A, fmpq_mat) else min(A.nrows(), A.ncols()))


def is_psd(S: Matrix) -> bool | None:
    """Whether no eigenvalue is negative; always decided for exact input. S must be symmetric."""
    if isinstance(S, fmpq_mat):
        return _roots_below(S.charpoly(), fmpq(0)) == 0
    return scalars.compare("le", fmpq(0), eigvals(S)[0])


def _power(S: Matrix, p: Scalar, skip: int) -> Matrix:
    """Σ λᵖ P_λ over all but the ``skip`` least eigenvalues of a semidefinite S, if those are set apart."""
    exact = _rational_eigenvalues(S)
    if None not in exact[skip:] and not set(exact[:skip]) & set(exact[skip:]):
        images = {value: scalars.apply("pow", [value, p]) for value in exact[skip:]}
        kind: Any = fmpq_mat if all(isinstance(image, fmpq) for image in images.values()) else arb_mat
        return sum((kind(_projector(S, value)) * image for value, image in images.items()), kind(S - S))
    basis = _Eigenbasis(S, nonnegative=True)
    with ctx.workprec(basis.bits):
        # What is kept of the spectra of S and of its approximation T lies in [low, high].
        low, high, distance = basis.values[skip].lower(), basis.values[-1].upper(), basis.distance
        gap = low - basis.values[skip - 1].upper() if skip else low
        errors = []
        if low > 0 and gap > 0:
            # The power and its slope are monotone, so each is largest at an end. Below the gap, f is 0.
            within = abs(arb(p)) * (low ** (p - 1)).max(high ** (p - 1))
            errors.append((within.max((low**p).max(high**p) / gap) if skip else within) * distance)
        if p > 0 and distance > 0 and not skip:
            # For p ≤ 1, ‖Sᵖ − Tᵖ‖ ≤ ‖S − T‖ᵖ (Bhatia, Matrix Analysis, Theorem X.1.1).
            # For p ≥ 1, the slope on [0, high] is largest at high.
            concave, convex = distance**p, high ** (p - 1) * p * distance
            errors.append(concave if p <= 1 else convex if p >= 1 else concave.max(convex))
        if not (bounds := [error.upper() for error in errors if error.is_finite()]):
            raise Undecided("a power of a matrix")
        kept = [value**p if value > 0 else arb(0) for value in basis.centres[skip:]]
        return basis.applied([arb(0)] * skip + kept, min(bounds))


def psd_power(S: Matrix, exponent: Scalar = _HALF) -> Matrix:
    """S must be positive semidefinite, and definite unless the exponent is positive."""
    return _power(S, exponent, S.nrows() - S.rank() if isinstance(S, fmpq_mat) else 0)


def logm(S: Matrix) -> Matrix:
    """The symmetric logarithm. S must be positive definite."""
    if isinstance(S, fmpq_mat) and _diagonal([1] * S.nrows()) == S:
        return S - S
    basis = _Eigenbasis(S)
    if not (low := basis.values[0].lower()) > 0:
        raise Undecided("the logarithm of a matrix")
    # Both spectra lie above `low`, where the slope of log is at most 1/low.
    return basis.applied([value.log() for value in basis.centres], basis.distance / low)


def expm(A: Matrix) -> Matrix:
    """The exponential of a square matrix; exact for a nilpotent one, whose series ends."""
    n = A.nrows()
    if isinstance(A, fmpq_mat) and fmpq_mat(n, n) == A**n:
        return sum((A**k / factorial(k) for k in range(1, n)), A**0)
    with ctx.workprec(ctx.prec + _GUARD_BITS):
        return arb_mat(A).exp()  # Arb bounds the tail of the series itself


def pinv(A: Matrix) -> Matrix:
    """The Moore–Penrose inverse. It jumps where the rank drops, so a ball must have full rank."""
    if A.nrows() < A.ncols():
        return pinv(A.transpose()).transpose()
    gram = _gram(A)
    if isinstance(A, fmpq_mat):
        # Adding the kernel's projector makes AᵀA invertible and leaves it unchanged on the range of Aᵀ.
        return (gram + _projector(gram, fmpq(0))).solve(A.transpose())
    with ctx.workprec(2 * ctx.prec):
        # Arb's result is finite only if every matrix in the ball is invertible.
        return A.inv(nonstop=True) if A.nrows() == A.ncols() else gram.solve(A.transpose(), nonstop=True)


def polar(A: Matrix) -> Matrix:
    """Σ uᵢvᵢᵀ over the positive singular values. It jumps where the rank drops, as ``pinv`` does."""
    if A.nrows() < A.ncols():
        return polar(A.transpose()).transpose()
    if isinstance(A, fmpq_mat):
        if A.transpose() == A and is_psd(A):
            return A**0 - _projector(A, fmpq(0))
        return truncated_polar(A, fmpq(A.rank()))
    with ctx.workprec(2 * ctx.prec):
        inverse = arb_mat(_power(_gram(A.mid()), -_HALF, 0))
        factor = A.mid() * inverse
    # At full rank the factor's derivative is at most 1/σ_min in the Frobenius norm, and on the way from
    # the midpoint to any matrix of the ball σ_min stays above `least`.
    spread = _size(A - A.mid())
    if not (least := 1 / _size(inverse) - spread) > 0:
        raise Undecided("a polar factor")
    return _widened(factor, spread / least)


def truncated_polar(A: Matrix, s: fmpq) -> Matrix:
    """Σ uᵢvᵢᵀ over the s largest singular values. It is undecided unless σ_s > σ_(s+1), or 0 for the last."""
    if A.nrows() < A.ncols():
        return truncated_polar(A.transpose(), s).transpose()
    if not 0 <= s <= (A.rank() if isinstance(A, fmpq_mat) else A.ncols()):
        raise Undecided("too few singular values")
    if s == 0:
        return fmpq_mat(A.nrows(), A.ncols())
    if isinstance(A, arb_mat) and s == A.ncols():
        return polar(A)
    gram = _gram(A)
    with ctx.workprec(_precision_for(gram) if isinstance(A, fmpq_mat) else 2 * ctx.prec):
        return A * _power(gram, -_HALF, A.ncols() - int(s))
