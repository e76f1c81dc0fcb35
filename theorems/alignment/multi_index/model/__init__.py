"""The multi-index model (Section 4.1), as far as it is linear algebra.

The student has m × p weights W and computes f(x) = m^(−1/2) Σⱼ φ(wⱼ·x), with g = φ′. The teacher is
y = σ*(Uᵀx), where U is p × r with orthonormal columns, and e = f − y is the residual, of root mean square
R. A batch is the p × B matrix X, and C is m × B with entries e(x_b) g(wⱼ·x_b)/√m. Progress is the angle θ
between the row mean w̄ and the span of U.

The paper's *AGOP condition* is Assumption 12: the unit rows have a second moment within C/p of I/p.
"""

from theorems.alignment.multi_index.dynamics import steps
from verify.math import (
    Eq,
    Held,
    Integer,
    Matrices,
    Matrix,
    Rational,
    Sum,
    Vectors,
    eye,
    matrix,
    norm,
    opnorm,
    pinv,
    polar,
    quantity,
    sqrt,
    sqrtm,
    symbols,
    tabulate,
    trace,
    vector,
)

m, p, r, B, eta, theta = symbols("m p r B eta theta")
W, C, X, U = matrix("W", m, p), matrix("C", m, B), matrix("X", p, B), matrix("U", p, r)
w = vector("w", p)

sizes = {m: Integer.at_least(1), p: Integer.at_least(1)}
weights = {**sizes, W: Matrices(m, p)}
batch = {**sizes, B: Integer.at_least(1), C: Matrices(m, B), X: Matrices(p, B)}
subspace = {p: Integer.at_least(2), r: Integer.closed(1, p - 1), U: Matrices(p, r)}
orthonormal = Eq(U.T @ U, eye(r))

ones = tabulate(lambda _: 1, m)
G = C @ X.T / B
M = G.T @ G
P_star = U @ U.T


def muon_direction(G: Held) -> Held:
    return quantity("Q", polar(G), measure=steps.muon_direction, of=(G,))


def inverse_root(M: Held) -> Held:
    """M^(−1/2) on the range of M, and 0 on its kernel."""
    return pinv(sqrtm(M))


def row_mean(W: Held) -> Held:
    return W.T @ ones / m


def trace_centred(S: Held) -> Held:
    return S - trace(S) / p * eye(p)


def isotropy_defect(moment: Held) -> Held:
    """What the AGOP condition bounds by C/p, for the second moment of the unit rows."""
    return opnorm(moment - eye(p) / p)


draw = symbols("k")


def over_draws(error: Held) -> Held:
    """The size of a signed error over four draws of random weights. One draw can come near 0 by chance."""
    return Sum(abs(error), (draw, 0, 3))


# The geometry of Lemma 15, for a row mean w that is neither in the teacher's subspace nor orthogonal to it.
mean_vector = {**subspace, w: Vectors(p)}
oblique = [orthonormal, norm(U.T @ w) > 0, norm(U.T @ w) < norm(w)]
an_oblique_mean = {p: 2, r: 1, U: Matrix([[1], [0]]), w: Matrix([Rational(4, 5), Rational(3, 5)])}

u = w / norm(w)
cosine = quantity(r"\cos\theta", norm(P_star @ u), measure=steps.cosine_to_teacher, of=(w, U))
sine = sqrt(1 - cosine**2)
_towards = P_star @ u - (u.T @ P_star @ u) * u
v = quantity("v", _towards / norm(_towards), measure=steps.tangent_to_teacher, of=(w, U))
a_parallel = U.T @ u / norm(U.T @ u)
