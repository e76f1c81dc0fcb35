"""Newton–Schulz and damping, as filters on the singular values of a gradient G.

Step t of the q steps has its own coefficients a(t), b(t) and c(t).
"""

from theorems.lens.dynamics.filters import real_iteration
from theorems.lens.model import d, m
from verify.math import (
    Functions,
    Held,
    Integer,
    Lambda,
    Product,
    function,
    matrix,
    quantity,
    recur,
    sqrt,
    symbols,
    tabulate,
)

q, t, epsilon = symbols("q t epsilon")
a, b, c = (function(name) for name in "abc")
G = matrix("G", d, m)
schemes = {**dict.fromkeys((a, b, c), Functions()), q: Integer.at_least(1)}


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
