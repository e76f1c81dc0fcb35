"""Rigorous spectral functions of rational and ball matrices, at flint's current precision.

For exact input (an `fmpq_mat`, or balls of radius zero) a result is exact whenever the rational roots of
the characteristic polynomial give it. Otherwise it is a ball that holds the true value for every matrix
in the input that meets the function's hypotheses. `None` means undecided; more precision may decide it.

>>> singular_values(fmpq_mat([[9, 12], [12, 16]]))
[25, 0]
"""

from collections.abc import Sequence
from itertools import pairwise

from flint import arb, arb_mat, ctx, fmpq, fmpq_mat, fmpq_poly

from numerics.rigorous.eigenbasis import eigenbasis, frobenius_bound, orthogonality_defect, widen

Matrix = fmpq_mat | arb_mat
Scalar = fmpq | arb

_GUARD_BITS = 24
_MAX_EXTRA_BITS = 8192  # also the largest binary exponent that is turned into a rational
_MAX_EXACT_POWER = 1024
_MAX_NEWTON_STEPS = 30


def rank(A: Matrix) -> int | None:
    """The rank. A ball that holds a rank-deficient matrix also holds others, so it gives `None`."""
    A = _exact_if_possible(A)
    if isinstance(A, fmpq_mat):
        return A.rank()
    values = singular_values(A)
    return len(values) if values is not None and all(value > 0 for value in values) else None


def eigenvalues(S: Matrix) -> list[Scalar] | None:
    """The eigenvalues in ascending order. The true matrix must be symmetric."""
    S = _exact_if_possible(S)
    if isinstance(S, fmpq_mat):
        return _exact_eigenvalues(S)
    if not _is_finite(S):
        return None
    with ctx.workprec(ctx.prec + _GUARD_BITS):
        basis = eigenbasis(S)
        return None if basis is None else list(basis.eigenvalues())


def singular_values(A: Matrix) -> list[Scalar] | None:
    """The min(m, n) singular values in descending order."""
    A = _exact_if_possible(A)
    if A.nrows() < A.ncols():
        A = A.transpose()
    if isinstance(A, fmpq_mat):
        squares = _exact_eigenvalues(A.transpose() * A)
        return None if squares is None else [_square_root(square) for square in reversed(squares)]
    if not _is_finite(A):
        return None
    # Squaring costs half the digits of a small value, so only the exact midpoint is squared, with twice as
    # many. Singular values move by at most the norm of a perturbation (Weyl), which covers the radii.
    centre = A.mid()
    with ctx.workprec(2 * ctx.prec + _GUARD_BITS):
        basis = eigenbasis(centre.transpose() * centre)
        if basis is None:
            return None
        slack = arb(0, frobenius_bound(A - centre))
        return [(_square_root(x) + slack).nonnegative_part() for x in reversed(basis.eigenvalues())]


def is_psd(S: Matrix) -> bool | None:
    """Whether no eigenvalue is negative; always decided for exact input. S must be symmetric."""
    S = _exact_if_possible(S)
    if isinstance(S, fmpq_mat):
        return _roots_below(S.charpoly(), fmpq(0)) == 0
    values = eigenvalues(S)
    if values is None:
        return None
    if all(value >= 0 for value in values):
        return True
    return False if values[0] < 0 else None


def psd_power(S: Matrix, exponent: Scalar) -> Matrix | None:
    """S to a real power. S must be positive semidefinite, and definite unless the exponent is positive."""
    S = _exact_if_possible(S)
    if isinstance(exponent, fmpq) and exponent.q == 1 and 0 <= exponent <= _MAX_EXACT_POWER:
        return _finite_or_none(S ** int(exponent.p))
    if isinstance(S, fmpq_mat):
        return _power_on_range(S, exponent)
    with ctx.workprec(ctx.prec + _GUARD_BITS):
        return _ball_power(S, arb(exponent))


def logm(S: Matrix) -> Matrix | None:
    """The symmetric logarithm. S must be positive definite."""
    S = _exact_if_possible(S)
    if isinstance(S, fmpq_mat) and _identity(S.nrows()) == S:
        return S - S
    if not _is_finite(S):
        return None
    with ctx.workprec(_precision_for(S)):
        basis = eigenbasis(arb_mat(S))
        if basis is None or not (low := basis.eigenvalues()[0].lower()) > 0:
            return None
        # Both spectra lie above `low`, where the slope of log is at most 1/low.
        return basis.apply([value.log() for value in basis.values], basis.distance / low)


def expm(A: Matrix) -> Matrix | None:
    """The exponential of a square matrix; exact for a nilpotent one, whose series ends."""
    A = _exact_if_possible(A)
    n = A.nrows()
    if isinstance(A, fmpq_mat) and fmpq_mat(n, n) == A**n:
        total = term = _identity(n)
        for k in range(1, n):
            term = term * A / k
            total = total + term
        return total
    if not _is_finite(A):
        return None
    with ctx.workprec(ctx.prec + _GUARD_BITS):
        return _finite_or_none(arb_mat(A).exp())  # Arb bounds the tail of the series itself


def pinv(A: Matrix) -> Matrix | None:
    """The Moore–Penrose inverse. It jumps where the rank drops, so a ball must have full rank."""
    A = _exact_if_possible(A)
    if A.nrows() < A.ncols():
        return _transposed(pinv(A.transpose()))
    if isinstance(A, fmpq_mat):
        # Adding the kernel's projector makes AᵀA invertible and leaves it unchanged on the range of Aᵀ.
        gram = A.transpose() * A
        return (gram + _projector(gram, fmpq(0))).solve(A.transpose())
    if not _is_finite(A):
        return None
    with ctx.workprec(2 * ctx.prec):
        try:  # Arb solves only after proving that every matrix in the ball is invertible.
            inverse = A.inv() if A.nrows() == A.ncols() else (A.transpose() * A).solve(A.transpose())
        except ZeroDivisionError:
            return None
    return _finite_or_none(inverse)


def polar(A: Matrix) -> Matrix | None:
    """Σ uᵢvᵢᵀ over the positive singular values. It jumps where the rank drops, as `pinv` does."""
    A = _exact_if_possible(A)
    if A.nrows() < A.ncols():
        return _transposed(polar(A.transpose()))
    square = A.nrows() == A.ncols()
    if isinstance(A, arb_mat):
        if not _is_finite(A):
            return None
        if square and (factor := _perturbed_polar(A)) is not None:
            return factor
        with ctx.workprec(2 * ctx.prec):
            return _times(A, _ball_power(A.transpose() * A, arb(fmpq(-1, 2))))
    if square and A.transpose() == A and is_psd(A):
        return _identity(A.nrows()) - _projector(A, fmpq(0))
    gram = A.transpose() * A
    if square and not gram.charpoly().roots() and (factor := _newton_polar(A)) is not None:
        return factor
    with ctx.workprec(_precision_for(gram)):
        return _times(A, _power_on_range(gram, fmpq(-1, 2)))


def truncated_polar(A: Matrix, s: int) -> Matrix | None:
    """Σ uᵢvᵢᵀ over the s largest singular values; `None` unless σ_s > σ_(s+1), zero after the last."""
    A = _exact_if_possible(A)
    if A.nrows() < A.ncols():
        return _transposed(truncated_polar(A.transpose(), s))
    n = A.ncols()
    if not 0 <= s <= n or not _is_finite(A):
        return None
    if s == 0:
        return fmpq_mat(A.nrows(), n)
    if rank(A) == s:
        return polar(A)
    if s == n:
        return None
    with ctx.workprec(2 * ctx.prec):
        gram = A.transpose() * A
    if isinstance(gram, fmpq_mat):
        squares = _exact_eigenvalues(gram)
        if squares is None or not squares[n - s] - squares[n - s - 1] > 0:
            return None
        if (exact := _exact_power(gram, squares[n - s :], fmpq(-1, 2))) is not None:
            return _times(A, exact)
    with ctx.workprec(ctx.prec + _precision_for(gram)):
        basis = eigenbasis(arb_mat(gram), nonnegative=True)
        if basis is None:
            return None
        low = basis.eigenvalues()[n - s].lower()
        gap = low - basis.eigenvalues()[n - s - 1].upper()
        if not gap > 0:
            return None
        # The answer is A f(AᵀA), with f = x^(−1/2) above the gap and 0 below. Its slope is at most
        # low^(−1/2)/gap across the gap, and low^(−3/2)/2 above it, which is less as gap ≤ low.
        images = [arb(0)] * (n - s) + [value.rsqrt() for value in basis.values[n - s :]]
        return _times(A, basis.apply(images, low.rsqrt() / gap * basis.distance))


def _perturbed_polar(A: arb_mat) -> arb_mat | None:
    """The polar factor of a square ball, from that of its midpoint, since iterating would inflate the radii.

    For invertible A and B, ‖polar(A) − polar(B)‖_F ≤ 2‖A − B‖_F / (σ_min(A) + σ_min(B)) (R.-C. Li, 1995).
    """
    centre = A.mid()
    if (factor := _newton_polar(centre)) is None:
        return None
    with ctx.workprec(ctx.prec + 2 * _GUARD_BITS):  # the precision at which the midpoint was just inverted
        radius, smallest = frobenius_bound(A - centre), 1 / frobenius_bound(centre.inv())
        return widen(factor, 2 * radius / (2 * smallest - radius)) if smallest > radius else None


def _newton_polar(A: Matrix) -> arb_mat | None:
    """The polar factor of a square matrix, or `None` if it is not clearly invertible.

    For any γ > 0, X → (γX + X⁻ᵀ/γ)/2 keeps the singular vectors and sends each σ > 0 to a positive number.
    So each ball holds a matrix with the polar factor of A, at the distance that its defect bounds.
    """
    wanted = arb(2) ** -ctx.prec
    with ctx.workprec(ctx.prec + 2 * _GUARD_BITS):
        X, n, near = arb_mat(A), A.nrows(), False
        for _ in range(_MAX_NEWTON_STEPS):
            try:
                Y = X.inv().transpose()
            except ZeroDivisionError:
                return None
            if not near:
                sizes = [(Z.transpose() * Z).trace().mid() for Z in (X, Y)]
                scale = (sizes[1] / sizes[0]).root(4).mid()
                if not scale > 0:
                    return None
                near = bool(sizes[0] * sizes[1] < n * n + 1)
                X = (X * scale + Y / scale) / 2
                continue
            X = (X + Y) / 2
            # Stop once the midpoint has converged as far as the precision or the radii allow.
            residual = (X.mid().transpose() * X.mid()).trace() - n
            if residual.mid() <= wanted + 4 * n * X[0, 0].rad() + 4 * n * X.trace().rad():
                return widen(X, orthogonality_defect(X))
    return None


def _ball_power(S: arb_mat, p: arb) -> arb_mat | None:
    basis = eigenbasis(S, nonnegative=True) if _is_finite(S) and p.is_finite() else None
    if basis is None:
        return None
    # The spectra of S and of its approximation T both lie in [low, high], and neither is negative.
    low, high, distance = basis.eigenvalues()[0].lower(), basis.eigenvalues()[-1].upper(), basis.distance
    errors = []
    if low > 0:  # The slope p·x^(p−1) is monotone, so its size is largest at an end.
        errors.append(abs(p) * (low ** (p - 1)).max(high ** (p - 1)) * distance)
    if p > 0 and distance > 0:
        # For p ≤ 1, ‖Sᵖ − Tᵖ‖ ≤ ‖S − T‖ᵖ (Bhatia, Matrix Analysis, Theorem X.1.1).
        # For p ≥ 1, the slope on [0, high] is largest at high.
        concave, convex = distance**p, p * high ** (p - 1) * distance
        errors.append(concave if p <= 1 else convex if p >= 1 else concave.max(convex))
    bounds = [error.upper() for error in errors if error.is_finite()]
    if not bounds:
        return None
    return basis.apply([value**p if value > 0 else arb(0) for value in basis.values], min(bounds))


def _power_on_range(S: fmpq_mat, exponent: Scalar) -> Matrix | None:
    """Σ λᵖ P_λ over the non-zero eigenvalues of a positive semidefinite matrix."""
    n = S.nrows()
    roots = S.charpoly().roots()
    if sum(count for _, count in roots) == n:
        exact = _exact_power(S, [root for root, _ in roots if root != 0], exponent)
        if exact is not None:
            return exact
    # Moving the zero eigenvalues up to the trace, and taking their share off afterwards, avoids the
    # singularity at 0. The trace is positive, since the zero matrix was answered above.
    kernel, trace = _projector(S, fmpq(0)), sum((S[i, i] for i in range(n)), fmpq(0))
    lifted = S + kernel * trace
    if isinstance(exponent, fmpq) and exponent.q == 1 and -_MAX_EXACT_POWER <= exponent < 0:
        return lifted.inv() ** int(-exponent.p) - kernel * trace ** int(exponent.p)
    with ctx.workprec(_precision_for(lifted)):
        power = _ball_power(arb_mat(lifted), arb(exponent))
        if power is None:
            return None
        return _finite_or_none(power - arb_mat(kernel) * arb(trace) ** arb(exponent))


def _exact_power(S: fmpq_mat, roots: Sequence[Scalar], exponent: Scalar) -> fmpq_mat | None:
    """Σ λᵖ P_λ over the distinct given eigenvalues, if each λ and λᵖ is rational."""
    images = {}
    for root in roots:
        if not isinstance(root, fmpq) or (image := _rational_power(root, exponent)) is None:
            return None
        images[root] = image
    return sum((_projector(S, root) * image for root, image in images.items()), S - S)


def _projector(S: fmpq_mat, value: fmpq) -> fmpq_mat:
    """The orthogonal projector on the kernel of S − value·I: N (NᵀN)⁻¹ Nᵀ for a basis N of it."""
    n = S.nrows()
    columns, nullity = (S - _identity(n) * value).numer_denom()[0].nullspace()
    if nullity == 0:
        return fmpq_mat(n, n)
    N = fmpq_mat(n, nullity, [columns[i, j] for i in range(n) for j in range(nullity)])
    return N * (N.transpose() * N).solve(N.transpose())


def _exact_eigenvalues(S: fmpq_mat) -> list[Scalar] | None:
    polynomial = S.charpoly()
    roots = polynomial.roots()
    if sum(count for _, count in roots) == S.nrows():
        return [root for root, count in sorted(roots) for _ in range(count)]
    with ctx.workprec(_precision_for(S)):
        basis = eigenbasis(arb_mat(S))
        if basis is None:
            return None
        values: list[Scalar] = list(basis.eigenvalues())
    for root, count in roots:
        start = _roots_below(polynomial, root)
        values[start : start + count] = [root] * count
    return values


def _roots_below(polynomial: fmpq_poly, point: fmpq) -> int:
    """Descartes' rule for p(point − x), which is exact when every root is real."""
    signs = [c > 0 for c in polynomial(fmpq_poly([point, -1])).coeffs() if c != 0]
    return sum(a != b for a, b in pairwise(signs))


def _precision_for(S: Matrix) -> int:
    """A working precision that leaves the smallest non-zero eigenvalue of an exact S its full digits."""
    extra = 0
    if isinstance(S, fmpq_mat) and len(c := S.charpoly().coeffs()) > 2:
        c = c[next(i for i, x in enumerate(c) if x != 0) :]
        if len(c) > 2:
            # Σλ² · Σλ⁻² by Newton's identities; it is at least the squared condition number.
            spread = (c[-2] ** 2 - 2 * c[-3]) * (c[1] ** 2 - 2 * c[0] * c[2]) / c[0] ** 2
            extra = max(0, spread.p.bit_length() - spread.q.bit_length()) // 2
    return ctx.prec + _GUARD_BITS + min(extra, _MAX_EXTRA_BITS)


def _rational_power(base: fmpq, exponent: Scalar) -> fmpq | None:
    if base == 1:
        return base
    if base < 0 or not isinstance(exponent, fmpq) or max(abs(exponent.p), exponent.q) > _MAX_EXACT_POWER:
        return None
    degree = int(exponent.q)
    root = fmpq(base.p.root(degree), base.q.root(degree))
    return root ** int(exponent.p) if root**degree == base else None


def _square_root(x: Scalar) -> Scalar:
    """The root of a number known not to be negative."""
    if isinstance(x, fmpq) and (root := _rational_power(x, fmpq(1, 2))) is not None:
        return root
    ball = arb(x)
    return ball.sqrt() if ball > 0 else arb(0).union(ball.abs_upper().sqrt()).nonnegative_part()


def _exact_if_possible(A: Matrix) -> Matrix:
    if isinstance(A, fmpq_mat) or not all(x.is_exact() and x.is_finite() for x in A.entries()):
        return A
    parts = [x.man_exp() for x in A.entries()]
    if any(abs(exponent) > _MAX_EXTRA_BITS for _, exponent in parts):
        return A
    return fmpq_mat(A.nrows(), A.ncols(), [mantissa * fmpq(2) ** int(e) for mantissa, e in parts])


def _identity(n: int) -> fmpq_mat:
    return fmpq_mat(n, n, [int(i == j) for i in range(n) for j in range(n)])


def _is_finite(A: Matrix) -> bool:
    return isinstance(A, fmpq_mat) or all(x.is_finite() for x in A.entries())


def _finite_or_none(A: Matrix) -> Matrix | None:
    return A if _is_finite(A) else None


def _transposed(A: Matrix | None) -> Matrix | None:
    return None if A is None else A.transpose()


def _times(A: Matrix, B: Matrix | None) -> Matrix | None:
    if B is None:
        return None
    if isinstance(A, fmpq_mat) and isinstance(B, fmpq_mat):
        return A * B
    return _finite_or_none(arb_mat(A) * arb_mat(B))
