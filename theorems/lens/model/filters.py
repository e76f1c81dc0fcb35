"""Newton–Schulz and damping, as filters on the singular values of a gradient G.

Step t of the q steps has its own coefficients a(t), b(t) and c(t).
"""

from collections.abc import Callable

from theorems.lens.dynamics.filters import real_damping, real_iteration
from theorems.lens.model import d, m, sizes
from theorems.lens.model.frames import diagonal
from verify.math import (
    Functions,
    Held,
    Integer,
    Lambda,
    Matrices,
    Min,
    Product,
    Vectors,
    diag,
    eye,
    function,
    inv,
    matrix,
    quantity,
    recur,
    sqrt,
    sqrtm,
    symbols,
    tabulate,
    vector,
)

q, r, t, epsilon = symbols("q r t epsilon")
a, b, c = (function(name) for name in "abc")
G = matrix("G", d, m)
schemes = {**dict.fromkeys((a, b, c), Functions()), q: Integer.at_least(1)}

U, V, s = matrix("U", d, r), matrix("V", m, r), vector("s", r)
frames = {**sizes, r: Integer.closed(1, Min(d, m)), U: Matrices(d, r), V: Matrices(m, r)}
thin_svd, modes = {**frames, s: Vectors(r)}, Integer.closed(0, r - 1)
thin = U @ diag(s) @ V.T


def filtered(image: Callable[[Held], Held]) -> Held:
    """The same singular vectors, with an image of each singular value."""
    return U @ diagonal(lambda i: image(s[i]), r) @ V.T


def phi(x: Held) -> Held:
    return recur(lambda y, t: a(t) * y + b(t) * y**3 + c(t) * y**5, x, q)


def newton_schulz(start: Held) -> Held:
    run = recur(lambda Z, t: a(t) * Z + b(t) * Z @ Z.T @ Z + c(t) * Z @ Z.T @ Z @ Z.T @ Z, start, q, name="Z")
    return quantity("Z_q", run, measure=real_iteration, of=(start, *(tabulate(f, q) for f in (a, b, c))))


scheme = {a: Lambda(t, 3 - t / 2), b: Lambda(t, t - 4), c: Lambda(t, 2 / (t**2 + 1))}

slope = Product(a(t), (t, 0, q - 1))
Z = newton_schulz(G)


def damped_filter(x: Held, epsilon: Held = epsilon) -> Held:
    return x / sqrt(x**2 + epsilon)


def whitening(G: Held) -> Held:
    return inv(sqrtm(G @ G.T + epsilon * eye(d)))


damped = quantity(r"Q_\epsilon", whitening(thin) @ thin, measure=real_damping, of=(thin, epsilon))
