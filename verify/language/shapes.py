"""Shape rules: which arguments an operator accepts, and the kind and shape of its result."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from itertools import product
from typing import Any, TypeAlias

from numerics.errors import InputError
from verify.language.tree import OPERATORS, Args, Expr, Kind, Shape, node, num, rational, walk

Typed: TypeAlias = tuple[Kind, Shape]
Rule: TypeAlias = Callable[[Args, Any], Typed]

SCALAR: Typed = ("number", ())
TRUTH: Typed = ("truth", ())


class ShapeError(InputError):
    """An operator was given arguments of the wrong kind, shape or number."""


def describe(e: Expr) -> str:
    if e.kind != "number":
        return {"truth": "a condition", "law": "a distribution"}.get(e.kind, f"a {e.kind}")
    sizes = " by ".join(map(repr, e.shape))
    return ("a number", f"a vector of length {sizes}", f"a matrix of size {sizes}")[len(e.shape)]


def linear(size: Expr) -> dict[Expr | None, Fraction]:
    """A size as a linear combination of opaque terms; the key None holds the constant."""
    if (constant := rational(size)) is not None:
        return {None: constant}
    if size.op in ("add", "sub"):
        form, sign = linear(size.args[0]), 1 if size.op == "add" else -1
        for term, weight in linear(size.args[1]).items():
            form[term] = form.get(term, Fraction(0)) + sign * weight
        return form
    if size.op == "mul":
        for factor, other in (size.args, size.args[::-1]):
            if (scale := rational(factor)) is not None:
                return {term: scale * weight for term, weight in linear(other).items()}
    if size.op == "min" and same_size(*size.args):
        return linear(size.args[0])
    return {size: Fraction(1)}


@lru_cache(maxsize=4096)
def same_size(a: Expr, b: Expr) -> bool:
    """Whether two sizes are defined at the same points and equal there. So only a variable may cancel."""
    unshared = linear(a).keys() ^ linear(b).keys()
    return not any(linear(a - b).values()) and all(term is None or term.op == "var" for term in unshared)


_LETTERS: dict[str, tuple[str, Callable[[Expr], bool]]] = {
    "x": ("a number", lambda e: e.kind == "number" and not e.shape),
    "v": ("a vector", lambda e: e.kind == "number" and len(e.shape) == 1),
    "M": ("a matrix", lambda e: e.kind == "number" and len(e.shape) == 2),
    "S": ("a square matrix", lambda e: e.kind == "number" and len(e.shape) == 2 and same_size(*e.shape)),
    "A": ("a vector or a matrix", lambda e: e.kind == "number" and bool(e.shape)),
    "N": ("a number, a vector or a matrix", lambda e: e.kind == "number"),
    "t": ("a condition", lambda e: e.kind == "truth"),
    "e": ("a value or a condition", lambda e: e.kind in ("number", "truth")),
    "k": ("the name of a scalar variable", lambda e: e.op == "var" and not e.shape),
    "V": ("the name of a variable", lambda e: e.op in ("var", "fvar")),
    "D": ("a domain", lambda e: e.kind == "domain"),
    "L": ("a distribution", lambda e: e.kind == "law"),
    "F": ("a function", lambda e: e.kind == "function"),
}


def expect(pattern: str, args: Args) -> None:
    """Check the arguments against a pattern of one letter each; a final ``*`` repeats the last letter."""
    if pattern.endswith("*"):
        pattern = pattern[:-2] + pattern[-2] * max(0, len(args) - len(pattern) + 2)
    if len(args) != len(pattern):
        raise ShapeError(f"expected {len(pattern)} argument{'s' * (len(pattern) != 1)}, got {len(args)}")
    for letter, arg in zip(pattern, args, strict=True):
        wanted, accepts = _LETTERS[letter]
        if not accepts(arg):
            raise ShapeError(f"expected {wanted}, got {describe(arg)}")


def signature(pattern: str, kind: Kind = "number", shape: Callable[..., Shape] = lambda *_: ()) -> Rule:
    """The rule that checks a pattern and computes the result's shape from the arguments."""

    def rule(args: Args, _: Any) -> Typed:
        expect(pattern, args)
        return kind, shape(*args)

    return rule


def same_shape(a: Shape, b: Shape) -> bool:
    return len(a) == len(b) and all(map(same_size, a, b))


def common(*args: Expr) -> Shape:
    """The shape that all the arguments share."""
    for other in args[1:]:
        if not same_shape(args[0].shape, other.shape):
            raise ShapeError(f"the shapes differ: {describe(args[0])} and {describe(other)}")
    return args[0].shape


def scaled(a: Expr, b: Expr) -> Shape:
    if a.shape and b.shape:
        raise ShapeError("* needs a number on one side; use @ for the matrix product, or dot(a, b)")
    return a.shape or b.shape


def ordered(a: Expr, b: Expr) -> Shape:
    if a.shape or b.shape:
        raise ShapeError("vectors and matrices have no order; use is_psd(B - A), or compare entries")
    return ()


def contracted(a: Expr, b: Expr) -> Shape:
    if not same_size(a.shape[-1], b.shape[0]):
        raise ShapeError(f"cannot multiply {describe(a)} by {describe(b)}")
    return a.shape[:-1] + b.shape[1:]


def entry(a: Expr, *indices: Expr) -> Shape:
    if len(indices) != len(a.shape):
        raise ShapeError(f"{describe(a)} takes {len(a.shape)} {'indices' if a.shape[1:] else 'index'}")
    return ()


def diagonal(a: Expr) -> Shape:
    if len(a.shape) == 1:
        return a.shape * 2
    expect("S", (a,))
    return a.shape[:1]


def smaller_side(a: Expr) -> Expr:
    m, n = a.shape
    rows, columns = rational(m), rational(n)
    if rows is not None and columns is not None:
        return num(min(rows, columns))
    return m if same_size(m, n) else node("min", m, n)


def has_entries(v: Expr) -> bool:
    """Whether a vector's length is surely positive. If not, a range over it can be empty, and so defined."""
    bound = {x.value for e in walk(v) for x in OPERATORS[e.op].split(e.args)[0]}
    sure = [n for x in walk(v) if x.op in ("var", "fvar") and x.value not in bound for n in x.args]
    return v.shape[0].op == "num" or v.shape[0] in sure


def scalar_after(check: Callable[..., object]) -> Callable[..., Shape]:
    """A shape function for an operator that checks its arguments and returns no array."""

    def shape(*args: Expr) -> Shape:
        check(*args)
        return ()

    return shape


def like_body(x: Expr, *args: Expr) -> Shape:
    """The shape of the last argument, in which ``x`` is bound."""
    if any(x.value in size.free for size in args[-1].shape):
        raise ShapeError(f"{x.value} varies here, so it cannot be a size of the result")
    return args[-1].shape


def recurring(a: Expr, t: Expr, start: Expr, _first: Expr, _last: Expr, step: Expr) -> Shape:
    like_body(t, step)
    return common(a, start, step)


def bound_over(variable: Expr, source: Expr, body: Expr) -> Shape:
    common(variable, source)
    if (variable.op == "fvar") != OPERATORS[source.op].of_functions:
        raise ShapeError("a function ranges over functions, and a value over values")
    return like_body(variable, body)


def mean(args: Args, joint: Any) -> Typed:
    expect("VLN", args)
    if joint is not None and (joint is not True or args[2].op != "expect"):
        raise ShapeError("the inner part of a joint mean has no value of its own")
    return "number", bound_over(*args)


def system(args: Args, shown: Any) -> Typed:
    count = max(1, len(args) // 3 - 1)
    expect("V" * count + "k" + "N" * count + "xx" + "N" * count, args)
    states, starts, steps = args[:count], args[count + 1 : 2 * count + 1], args[-count:]
    if len({v.value for v in args[: count + 1]}) <= count or any(a.op != "var" for a in states):
        raise ShapeError("the states and the index need different names")
    if type(shown) is not int or not 0 <= shown < count:
        raise ShapeError("the system has no such state")
    for x, step in product(args[: count + 1], steps):
        like_body(x, step)
    return "number", list(map(common, states, starts, steps))[shown]


def literal(args: Args, dimensions: Any) -> Typed:
    expect("xx*", args)
    count = dimensions[0] * (dimensions[1] if len(dimensions) == 2 else 1)
    if len(args) != count or len(dimensions) > 2 or min(dimensions) < 1:
        raise ShapeError(f"expected {count} entries, got {len(args)}")
    return "number", tuple(map(num, dimensions))


def piecewise(args: Args, _: Any) -> Typed:
    expect("Nt" * max(1, len(args) // 2), args)
    return "number", common(*args[::2])


def sizes(*dimensions: Expr) -> Shape:
    if len(dimensions) > 2:
        raise ShapeError("an array has one or two dimensions")
    for size in dimensions:
        value = rational(size)
        if value is not None and (value < 1 or value.denominator != 1):
            raise ShapeError(f"a size must be a positive integer, not {value}")
    return dimensions


def measured(args: Args, datum: Any) -> Typed:
    """``datum`` is the name and the number of leading arguments that give the result's shape."""
    _, rank = datum
    expect("x" * rank, args[:rank])
    return "number", sizes(*args[:rank])
