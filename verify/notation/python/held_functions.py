"""Symbols, exact constants, and the functions of numbers, matrices and conditions, all unevaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy as sp

from verify.language import tree
from verify.language.functions import FUNCTIONS
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, node, num
from verify.notation import construct
from verify.notation.python.held import Held, Measure, build, combine, compare, hold, joined, merged, variable
from verify.notation.text.syntax import RESERVED, decimal

pi = Held(node("pi"))
oo = Held(node("oo"))
true = Held(node("true"))
false = Held(node("false"))


def declared(op: str, name: str, *shape: Any) -> Held:
    if not isinstance(name, str) or not name.isidentifier() or name in RESERVED:
        raise ShapeError(f"{name!r} cannot be a name; use letters, digits and _, as in eta_max")
    return build(op, *shape, value=name)


def symbols(names: str) -> Any:
    """Scalar symbols from names separated by spaces or commas: a tuple, or one symbol for one name."""
    made = tuple(declared("var", name) for name in names.replace(",", " ").split())
    return made[0] if len(made) == 1 else made


def vector(name: str, length: Any) -> Held:
    """A vector symbol."""
    return declared("var", name, length)


def matrix(name: str, rows: Any, columns: Any) -> Held:
    """A matrix symbol."""
    return declared("var", name, rows, columns)


def function(name: str, *shape: Any) -> Held:
    """A symbol for a real function, or for a sequence. ``shape`` is that of its argument."""
    return declared("fvar", name, *shape)


def dec(text: str) -> Held:
    """The exact value of a decimal: ``dec("0.1")`` is 1/10."""
    return Held(num(decimal(_numeral(text))))


def _numeral(text: str) -> str:
    if not isinstance(text, str):
        raise ShapeError(f'give the digits as text, as in "{text}"')
    decimal(text)
    return text


def Rational(numerator: int, denominator: int = 1) -> Held:
    """An exact ratio of integers."""
    if not (isinstance(numerator, int) and isinstance(denominator, int) and denominator):
        raise ShapeError(f"expected integers and a denominator other than 0, got {numerator}, {denominator}")
    return Held(num(Fraction(numerator, denominator)))


def operator(op: str, meaning: str = "") -> Callable[..., Held]:
    """The function that applies an operator of the table."""

    def apply(*arguments: Any) -> Held:
        try:
            return combine(lambda *args: construct.applied(op, *args), *arguments)
        except ShapeError as error:
            raise ShapeError(f"in {op}: {error}") from None

    apply.__name__ = apply.__qualname__ = op
    apply.__doc__ = meaning or FUNCTIONS[op].meaning
    return apply


exp = operator("exp")
log = operator("log")
sqrt = operator("sqrt")
sin = operator("sin")
cos = operator("cos")
tan = operator("tan")
asin = operator("asin")
acos = operator("acos")
atan = operator("atan")
sinh = operator("sinh")
cosh = operator("cosh")
tanh = operator("tanh")
erf = operator("erf")
erfc = operator("erfc")
gamma = operator("gamma")
loggamma = operator("loggamma")
factorial = operator("factorial", "gamma(x + 1).")
binomial = operator("binomial", "binomial(n, k), the binomial coefficient.")
Abs = operator("abs")
sign = operator("sign")
floor = operator("floor")
ceiling = operator("ceiling", "The least integer at least x.")
mod = operator("mod", "mod(a, b) is a - b*floor(a/b).")
Phi = operator("Phi", "The distribution function of the standard normal law.")
indicator = operator("indicator", "1 where a condition holds, and 0 where it does not.")

eye = operator("eye", "eye(n), the identity matrix.")
zeros = operator("zeros", "zeros(n) is a vector and zeros(m, n) a matrix.")
diag = operator("diag", "The diagonal matrix of several numbers or of a vector; of a matrix, its diagonal.")
outer = operator("outer", "outer(u, v), the matrix with entries u[i]*v[j].")
dot = operator("dot", "The inner product of vectors, or the Frobenius product of matrices.")
trace = operator("trace", "The trace.")
det = operator("det", "The determinant.")
inv = operator("inv", "The inverse of an invertible matrix.")
pinv = operator("pinv", "The Moore-Penrose inverse.")
rank = operator("rank", "The rank.")
norm = operator("norm", "norm(v), the Euclidean norm of a vector; norm(v, p) for p >= 1 or oo.")
norm_1 = operator("norm_1", "The sum of the absolute values of a vector's entries.")
norm_inf = operator("norm_inf", "The greatest absolute value of a vector's entries.")
kron = operator("kron", "The Kronecker product.")
vec = operator("vec", "The entries of a matrix, row by row.")
fro = operator("fro", "The Frobenius norm.")
opnorm = operator("opnorm", "The largest singular value.")
nuclear = operator("nuclear", "The sum of the singular values.")
svals = operator("svals", "The singular values, in descending order.")
eigvals = operator("eigvals", "The eigenvalues of a symmetric matrix, in ascending order.")
eigmin = operator("eigmin", "The least eigenvalue of a symmetric matrix.")
eigmax = operator("eigmax", "The greatest eigenvalue of a symmetric matrix.")
spectral_radius = operator("spectral_radius", "The greatest modulus of an eigenvalue of a square matrix.")
cond = operator("cond", "The largest singular value over the smallest.")
sqrtm = operator("sqrtm", "The positive semidefinite square root.")
expm = operator("expm", "The matrix exponential.")
logm = operator("logm", "The logarithm of a positive definite matrix.")
polar = operator("polar", "U @ V.T over the positive singular values.")
truncated_polar = operator("truncated_polar", "truncated_polar(A, k): U @ V.T over the k leading values.")

Not = operator("not", "The negation.")
Implies = operator("implies", "Implies(a, b). Where a is false, b need not be defined.")
Iff = operator("iff", "Iff(a, b): both hold or neither does.")
is_psd = operator("is_psd", "The matrix is symmetric and positive semidefinite.")
is_integer = operator("is_integer", "The number is an integer.")
defined = operator("defined", "The expression is defined: a sum converges, a derivative exists, and so on.")


def _extreme(op: str, values: tuple[Any, ...]) -> Held:
    if len(values) == 2 and isinstance(values[1], tuple) and len(values[1]) == 3:
        k, low, high = values[1]
        return combine(lambda *args: construct.extreme(op, *args), Held(variable(k)), low, high, values[0])
    return operator(op, op)(*values)


def Min(*values: Any) -> Held:
    """The least of several numbers or of a vector's entries, or ``Min(f, (k, a, b))`` over the integers."""
    return _extreme("min", values)


def Max(*values: Any) -> Held:
    """The greatest. See ``Min``."""
    return _extreme("max", values)


def polygamma(order: Any, x: Any) -> Held:
    """The derivative of loggamma of order ``order + 1``."""
    return combine(construct.polygamma, order, x)


def total(terms: Iterable[Any]) -> Held:
    """The sum of any number of terms. Unlike Python's ``sum`` it stays within the limit on nesting."""
    return combine(lambda *args: tree.total(args), *terms)


def Matrix(rows: Any) -> Held:
    """A matrix from a list of rows, or a vector from a list of numbers."""
    made = hold(rows)
    if not made.tree.shape:
        raise ShapeError("write it as Matrix([[1, 0], [0, 2]]), or Matrix([1, 2]) for a vector")
    return made


def Eq(left: Any, right: Any) -> Held:
    """Exact equality, of every entry."""
    return compare("eq", left, right)


def Ne(left: Any, right: Any) -> Held:
    """The negation of ``Eq``."""
    return compare("ne", left, right)


def And(*conditions: Any) -> Held:
    """All hold. Each need be defined only where those before it are true."""
    return joined("and", *conditions)


def Or(*conditions: Any) -> Held:
    """One holds. Each need be defined only where those before it are false."""
    return joined("or", *conditions)


def Piecewise(*branches: tuple[Any, Any]) -> Held:
    """The first value whose condition holds. The last condition may be ``True``."""
    if not branches or not all(isinstance(b, tuple) and len(b) == 2 for b in branches):
        raise ShapeError("write it as Piecewise((a, condition), (b, True))")
    *items, last = (item for branch in branches for item in branch)
    return build("piecewise", *items, true if last is True or last is sp.true else last)


def rounds_to(x: Any, digits: str) -> Held:
    """``x`` rounds to the printed decimal."""
    return build("rounds_to", x, value=_numeral(digits))


def printed_as(x: Any, digits: str) -> Held:
    """``x`` rounds to the printed decimal, or is cut off to it."""
    return build("printed_as", x, value=_numeral(digits))


def _measuring(made: Held, name: str, measure: Measure | None) -> Held:
    if not isinstance(name, str) or not name or not (measure is None or callable(measure)):
        raise ShapeError("a quantity takes a name, which is an identifier or LaTeX, and a callable measure")
    label = Held(node("true"), replace(true.carried, measures={name: measure}))
    return Held(made.content, merged([made, label]))


def _inputs(of: Any) -> tuple[Any, ...]:
    return tuple(of) if isinstance(of, tuple | list) else (of,)


def quantity(name: str, definition: Any, *, measure: Measure | None = None, of: Any = ()) -> Held:
    """``definition``, shown by ``name``. A simulator can also ``measure`` it from the inputs ``of``."""
    return _measuring(build("quantity", definition, *_inputs(of), value=name), name, measure)


def measured(name: str, *, measure: Measure, of: Any = (), shape: tuple[Any, ...] = ()) -> Held:
    """A quantity with no formula, which only ``measure`` can give from the inputs ``of``."""
    if measure is None:
        raise ShapeError(f"{name} has no formula, so it needs a measure")

    def make(*args: Expr) -> Expr:
        return node("measured", *args, value=(name, len(shape)))

    return _measuring(combine(make, *shape, *_inputs(of)), name, measure)
