"""The operator table: each operator's arguments, shape rule, and where it is defined.

Functions of one number, domains and laws are entered from their records, in the modules of those names.

The argument pattern has a letter an argument (see ``shapes``). A binder's leading arguments are the
variables that it binds, and its trailing ones are the bodies in which they are bound.

An operator with ``means`` is notation: it is typeset as written, and ``rewrite.core`` replaces it
before any arithmetic or prover sees it.
"""

from __future__ import annotations

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import count

from verify.language import shapes
from verify.language.shapes import Rule, common, like_body, scalar_after, signature
from verify.language.tree import OPERATORS as OPERATORS
from verify.language.tree import (
    Expr,
    Operator,
    all_of,
    any_of,
    eq,
    implies,
    le,
    lt,
    ne,
    negation,
    node,
    num,
    rational,
    truth,
    var,
)


def _whole(x: Expr) -> Expr:
    return node("is_integer", x)


def _power_needs(base: Expr, exponent: Expr) -> list[Expr]:
    k = rational(exponent)
    if k is None:
        zero = all_of([eq(base, 0), le(0, exponent)])
        return [any_of([lt(0, base), zero, all_of([lt(base, 0), _whole(exponent)])])]
    if k.denominator == 1:
        return [] if k >= 0 else [ne(base, 0)]
    return [le(0, base) if k > 0 else lt(0, base)]


def no_pole(x: Expr) -> Expr:
    return any_of([lt(0, x), negation(_whole(x))])


def _symmetric(a: Expr) -> list[Expr]:
    return [eq(a, a.T)]


def _invertible(a: Expr) -> Expr:
    return ne(node("det", a), 0)


def _matrix_power_needs(a: Expr, exponent: Expr) -> list[Expr]:
    k = rational(exponent)
    if k is None:
        return [any_of([_whole(exponent), node("is_psd", a)]), any_of([le(0, exponent), _invertible(a)])]
    return [node("is_psd", a)] * (k.denominator != 1) + [_invertible(a)] * (k < 0)


def _index_needs(a: Expr, *indices: Expr) -> list[Expr]:
    return [c for i, n in zip(indices, a.shape, strict=True) for c in (_whole(i), le(0, i), lt(i, n))]


def size_needs(*sizes: Expr) -> list[Expr]:
    return [c for n in sizes for c in (_whole(n), le(1, n))]


def _gap_needs(a: Expr, count: Expr) -> list[Expr]:
    values, last = node("svals", a), shapes.smaller_side(a)
    kept = node("entry", values, count - 1)
    gap = any_of([eq(count, last), lt(node("entry", values, count), kept)])
    return [*size_needs(count), le(count, last), lt(0, kept), gap]


def _printed(x: Expr, text: str, *, truncated: bool) -> Expr:
    """``x`` rounds to the decimal ``text`` (a tie either way), or is cut off to it."""
    decimal = Decimal(text)
    centre, unit = Fraction(decimal), Fraction(10) ** int(decimal.as_tuple().exponent)
    low = lt(centre - unit, x) if truncated and decimal.is_signed() else le(centre - unit / 2, x)
    high = lt(x, centre + unit) if truncated and not decimal.is_signed() else le(x, centre + unit / 2)
    return all_of([low, high])


def like_first(a: Expr, *_: Expr) -> shapes.Shape:
    return a.shape


def square(n: Expr) -> shapes.Shape:
    return shapes.sizes(n, n)


def _table(rank: int) -> Operator:
    typed = signature("k" * rank + "x" * (rank + 1), shape=lambda *args: shapes.sizes(*args[rank:-1]))
    return Operator(typed, lambda *args: size_needs(*args[rank:-1]), binds=rank, bodies=1)


def _indices(*arrays: Expr) -> list[Expr]:
    """Two variables that are free in none of the arrays."""
    taken = frozenset().union(*(a.free for a in arrays))
    return [var(next(n for k in count() if (n := stem + "_" * k) not in taken)) for stem in "ij"]


def _power_sum(v: Expr, p: Expr) -> Expr:
    i, _ = _indices(v, p)
    size = node("abs", node("entry", v, i))
    whole = node("sum", i, 0, v.shape[0] - 1, size if p is num(1) else size**p)
    return whole if shapes.has_entries(v) else whole + 0 * node("entry", v, 0)


def _p_norm(v: Expr, p: Expr) -> Expr:
    value = _power_sum(v, p) ** (1 / p)
    return value if (rational(p) or 0) >= 1 else node("piecewise", value, le(1, p))


def _times(m: Expr, n: Expr) -> Expr:
    return m * n if rational(m * n) is None else num(rational(m * n) or 0)


def _divided(i: Expr, n: Expr) -> tuple[Expr, Expr]:
    return node("floor", i / n), node("mod", i, n)


def _kronecker(a: Expr, b: Expr) -> Expr:
    i, j = _indices(a, b)
    blocks, places = zip(*map(_divided, (i, j), b.shape), strict=True)
    entry = node("entry", a, *blocks) * node("entry", b, *places)
    return node("tabulate2", i, j, *map(_times, a.shape, b.shape), entry)


def _by_rows(a: Expr) -> Expr:
    i, _ = _indices(a)
    return node("tabulate", i, _times(*a.shape), node("entry", a, *_divided(i, a.shape[1])))


def _notation(typed: Rule, means: Callable[..., Expr]) -> Operator:
    return Operator(typed, means=lambda args, _: means(*args))


_REAL = signature("x")
_ORDER = signature("NN", "truth", shapes.ordered)
_EQUALITY = signature("NN", "truth", scalar_after(common))
_SQUARE_TO_SQUARE = signature("S", shape=like_first)
_RANGE = signature("kxxN", shape=like_body)
_QUANTIFIER = Operator(signature("VDt", "truth", shapes.bound_over), binds=1, bodies=1)
_RATE = Operator(signature("kxxx", "truth"), opaque=True, binds=1, bodies=2)

_ARITHMETIC = {
    # value: a Fraction
    "num": Operator(signature("")),
    # value: the name; arguments: the shape
    "var": Operator(signature("x*", shape=shapes.sizes)),
    "pi": Operator(signature("")),
    # Not a number: it may stand only as a bound, a limit point, or one side of a comparison.
    "oo": Operator(signature("")),
    "add": Operator(signature("NN", shape=common)),
    "sub": Operator(signature("NN", shape=common)),
    "mul": Operator(signature("NN", shape=shapes.scaled)),
    "div": Operator(signature("Nx", shape=like_first), lambda _, b: [ne(b, 0)]),
    "neg": Operator(signature("N", shape=like_first)),
    "pow": Operator(signature("xx"), _power_needs),
    **dict.fromkeys(["min", "max"], Operator(signature("xx"))),
    # value: the order; order 0 is the digamma function
    "polygamma": Operator(_REAL, lambda x: [no_pole(x)]),
    # order, argument: the same for an order that is no constant
    "polygamma_of": Operator(signature("xx"), lambda m, x: [_whole(m), le(0, m), no_pole(x)]),
    # The falling factorial over k! for an integer k, so 0 for k < 0; otherwise the ratio of gammas.
    "binomial": Operator(signature("xx"), lambda n, k: [any_of([_whole(k), no_pole(n + 1)])]),
    # value, condition, value, condition, ...: the first value whose condition holds; undefined if none does
    "piecewise": Operator(shapes.piecewise),
    "factorial": _notation(_REAL, lambda x: node("gamma", x + 1)),
    "Phi": _notation(_REAL, lambda x: node("erfc", -x / node("sqrt", 2)) / 2),
    "ceiling": _notation(_REAL, lambda x: -node("floor", -x)),
    "mod": _notation(signature("xx"), lambda a, b: a - b * node("floor", a / b)),
}

_CALCULUS = {
    # variable, lower bound, upper bound, body. With an infinite bound, the limit of the finite ones.
    **dict.fromkeys(["sum", "integral"], Operator(_RANGE, opaque=True, binds=1, bodies=1)),
    "product": Operator(signature("kxxx"), opaque=True, binds=1, bodies=1),
    # variable, point, body; value: the order. The derivative of the body, at the point.
    "diff": Operator(signature("kxN", shape=like_body), opaque=True, binds=1, bodies=1),
    # variable, point, body. The array of the body's partial derivatives, at the point.
    "gradient": Operator(
        signature("VAx", shape=lambda w, at, _: common(w, at)), opaque=True, binds=1, bodies=1
    ),
    # variable, lower bound, upper bound, body. Over the open interval, and undefined unless it is finite.
    "inf": Operator(signature("kxxx"), opaque=True, binds=1, bodies=1),
    "sup": Operator(signature("kxxx"), binds=1, bodies=1, means=lambda a, _: -node("inf", *a[:3], -a[3])),
    # variable, point, body; value: (side, integer), the side being "+", "-" or ""
    "limit": Operator(signature("kxx"), opaque=True, binds=1, bodies=1),
    # variable, point, body; value: as for a limit. The body tends to +oo. `Limit(...) == oo` means this.
    "diverges": Operator(signature("kxx", "truth"), opaque=True, binds=1, bodies=1),
    # variable, point, f, g; value: (side, integer)
    **dict.fromkeys(["bigO", "littleo", "asymptotic"], _RATE),
    # variable, lower bound, upper bound, body. The body's only zero in the open interval.
    "root": Operator(signature("kxxx"), opaque=True, binds=1, bodies=1),
    # a, t, start, first, last, next: a[last], where a[first] = start and a[t + 1] = next(a[t], t)
    "recur": Operator(signature("VkNxxN", shape=shapes.recurring), opaque=True, binds=2, bodies=1),
    # states, t, starts, first, last, steps; value: the position of the state whose term at `last` is meant.
    # A term is defined where its step is, and with it the previous terms of the states that the step names.
    "system": Operator(shapes.system, opaque=True, binds=1, states=True),
    # value: the name; arguments: the shape of the function's argument, or of the terms of a stream.
    "fvar": Operator(signature("x*", "function", shapes.sizes)),
    "lambda": Operator(signature("Vx", "function", like_first), binds=1, bodies=1),
    # A function variable is total, except that a sequence has no term outside its index range.
    "call": Operator(signature("FN", shape=scalar_after(common)), opaque=True),
    # stream, index. A stream has a term at 0, 1, 2, ...
    "term": Operator(signature("Fx", shape=like_first), lambda _, k: [node("is_integer", k), le(0, k)]),
    # variable, law, body; value: True if it forms one joint mean with the body (see ``means``)
    "expect": Operator(shapes.mean, opaque=True, binds=1, bodies=1),
    "indicator": _notation(signature("t"), lambda c: node("piecewise", 1, c, 0, truth(True))),
}

_MATRICES = {
    # value: (n,) or (m, n); arguments: the entries, row by row
    "array": Operator(shapes.literal),
    # i, n, body: the vector whose entry i is the body. i, j, m, n, body: likewise a matrix.
    "tabulate": _table(1),
    "tabulate2": _table(2),
    "zeros": Operator(signature("xx*", shape=shapes.sizes), size_needs),
    "eye": Operator(signature("x", shape=square), size_needs),
    "entry": Operator(signature("Ax*", shape=shapes.entry), _index_needs),
    # As in NumPy, a vector is a row on the left and a column on the right.
    "matmul": Operator(signature("AA", shape=shapes.contracted)),
    "transpose": Operator(signature("M", shape=lambda a: a.shape[::-1])),
    "diag": Operator(signature("A", shape=shapes.diagonal)),
    "outer": Operator(signature("vv", shape=lambda u, v: u.shape + v.shape)),
    "dot": Operator(signature("AA", shape=scalar_after(common))),
    **dict.fromkeys(["trace", "det", "spectral_radius"], Operator(signature("S"))),
    **dict.fromkeys(["rank", "opnorm", "nuclear"], Operator(signature("M"))),
    "fro": Operator(signature("A")),
    "largest": Operator(signature("v")),
    "inv": Operator(_SQUARE_TO_SQUARE, lambda a: [_invertible(a)]),
    "pinv": Operator(signature("M", shape=lambda a: a.shape[::-1])),
    "mpow": Operator(signature("Sx", shape=like_first), _matrix_power_needs, sharp=False),
    # Singular values descend and eigenvalues ascend.
    "svals": Operator(signature("M", shape=lambda a: (shapes.smaller_side(a),))),
    "eigvals": Operator(signature("S", shape=lambda a: a.shape[:1]), _symmetric, sharp=False),
    **dict.fromkeys(["eigmin", "eigmax"], Operator(signature("S"), _symmetric, sharp=False)),
    "cond": Operator(signature("M"), lambda a: [eq(node("rank", a), shapes.smaller_side(a))]),
    "sqrtm": Operator(_SQUARE_TO_SQUARE, lambda a: [node("is_psd", a)], sharp=False),
    "expm": Operator(_SQUARE_TO_SQUARE),
    "logm": Operator(_SQUARE_TO_SQUARE, lambda a: [node("is_psd", a), _invertible(a)], sharp=False),
    "polar": Operator(signature("M", shape=like_first)),
    # The polar factor of the leading singular values, which must be positive and apart from the rest.
    "truncated_polar": Operator(signature("Mx", shape=like_first), _gap_needs),
    "norm": _notation(signature("v"), lambda v: node("fro", v)),
    "norm_1": _notation(signature("v"), lambda v: _power_sum(v, num(1))),
    "norm_inf": _notation(signature("v"), lambda v: node("largest", node("abs", v))),
    "norm_p": _notation(signature("vx"), _p_norm),
    "kron": _notation(signature("MM", shape=lambda a, b: tuple(map(_times, a.shape, b.shape))), _kronecker),
    "vec": _notation(signature("M", shape=lambda a: (_times(*a.shape),)), _by_rows),
    "smallest": _notation(signature("v"), lambda v: -node("largest", -v)),
}

_LOGIC = {
    **dict.fromkeys(["true", "false"], Operator(signature("", "truth"))),
    **dict.fromkeys(["eq", "ne"], Operator(_EQUALITY)),
    **dict.fromkeys(["lt", "le"], Operator(_ORDER)),
    # Read from the left: an argument is evaluated only if those before it leave the answer open.
    **dict.fromkeys(["and", "or"], Operator(signature("ttt*", "truth"))),
    "not": Operator(signature("t", "truth")),
    "iff": Operator(signature("tt", "truth")),
    # variable, domain, body. One point where the body is false makes `forall` false, and one where it is
    # true makes `exists` true, whatever happens elsewhere; the other answer needs every point defined.
    **dict.fromkeys(["forall", "exists"], _QUANTIFIER),
    "is_integer": Operator(signature("x", "truth")),
    "is_psd": Operator(signature("S", "truth")),
    # Always defined: says whether its argument is.
    "defined": Operator(signature("e", "truth")),
    "gt": _notation(_ORDER, lambda a, b: lt(b, a)),
    "ge": _notation(_ORDER, lambda a, b: le(b, a)),
    "implies": _notation(signature("tt", "truth"), implies),
    # value: the printed decimal, as text
    "rounds_to": Operator(
        signature("x", "truth"), means=lambda a, text: _printed(a[0], text, truncated=False)
    ),
    "printed_as": Operator(
        signature("x", "truth"), means=lambda a, text: _printed(a[0], text, truncated=True)
    ),
}

_DYNAMICS = {
    # definition, inputs; value: the name. A quantity that a simulator can also measure from the inputs.
    "quantity": Operator(lambda args, _: (args[0].kind, args[0].shape), means=lambda args, _: args[0]),
    # shape, inputs; value: (name, length of the shape). A quantity that only a simulator knows.
    "measured": Operator(shapes.measured, opaque=True),
}

OPERATORS.update(_ARITHMETIC | _CALCULUS | _MATRICES | _LOGIC | _DYNAMICS)
