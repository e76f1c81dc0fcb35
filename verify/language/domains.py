"""The sets over which variables range, and membership as a condition."""

from __future__ import annotations

from numerics.errors import InputError
from verify.language.rewrite import fresh, substitute
from verify.language.tree import Expr, Operand, eq, infinity, le, lt, ne, node, num, var

SCALAR_DOMAINS = ("reals", "integers")
FUNCTION_DOMAINS = ("functions", "sequences")


def interval(
    low: Operand | None = None,
    high: Operand | None = None,
    *,
    closed: tuple[bool, bool] = (True, True),
    integers: bool = False,
) -> Expr:
    """The reals or integers between two bounds. None is no bound, and an infinite end is open."""
    ends = [
        default if end is None else end if isinstance(end, Expr) else num(end)
        for end, default in ((low, -node("oo")), (high, node("oo")))
    ]
    included = tuple(bool(c) and not infinity(end) for c, end in zip(closed, ends, strict=True))
    return node("integers" if integers else "reals", *ends, value=included)


def variable_in(name: str, domain: Expr) -> Expr:
    """The variable of this name that ranges over the domain."""
    return node("fvar" if domain.op in FUNCTION_DOMAINS else "var", *domain.shape, value=name)


def bounds(x: Expr, domain: Expr) -> list[Expr]:
    """The inequalities that put a scalar in an interval."""
    (low, high), (low_closed, high_closed) = domain.args, domain.value
    found = []
    if infinity(low) != -1:
        found.append((le if low_closed else lt)(low, x))
    if infinity(high) != 1:
        found.append((le if high_closed else lt)(x, high))
    return found


def membership(x: Expr, domain: Expr) -> list[Expr]:
    """Conditions that all hold exactly when ``x``, of the right shape and defined, is in the domain."""
    if domain.op in SCALAR_DOMAINS:
        return [node("is_integer", x)] * (domain.op == "integers") + bounds(x, domain)
    if domain.op == "sequences":
        return _bounded_sequence(x, domain)
    found = [c for n in dict.fromkeys(domain.shape) for c in (node("is_integer", n), le(1, n))]
    match domain.op:
        case "unit":
            found.append(eq(node("dot", x, x), 1))
        case "simplex":
            i, n = fresh(var("i"), x.free | domain.free), domain.shape[0]
            found += [le(node("largest", -x), 0), eq(node("sum", i, 0, n - 1, node("entry", x, i)), 1)]
        case "symmetric":
            found.append(eq(x, x.T))
        case "psd":
            found.append(node("is_psd", x))
        case "pd":
            found += [node("is_psd", x), ne(node("det", x), 0)]
        case "orthogonal":
            found.append(eq(x.T @ x, node("eye", domain.shape[0])))
    return found


def applied(function: Expr, argument: Expr) -> Expr:
    """The value of a function variable or a lambda at an argument that is known to be defined."""
    if function.op == "lambda":
        return substitute(function.args[1], {function.args[0].value: argument})
    return node("call", function, argument)


def _bounded_sequence(x: Expr, domain: Expr) -> list[Expr]:
    a, t, start, first, step = domain.args
    k = fresh(t, x.free | domain.free)
    indices = interval(first, integers=True)
    bound = substitute(step, {a.value: applied(x, k), t.value: k})
    return [
        eq(applied(x, first), start),
        node("forall", k, indices, le(0, applied(x, k))),
        node("forall", k, indices, le(applied(x, k + 1), bound)),
    ]


def unbounded(name: str, domain: Expr) -> Expr:
    """All the reals, integers, vectors or matrices among which a domain lies."""
    if domain.op in SCALAR_DOMAINS:
        return interval(integers=domain.op == "integers")
    if not domain.shape or domain.op == "functions":
        raise InputError(f"{name} is a function, which has no bounds to drop")
    return node(("vectors", "matrices")[len(domain.shape) - 1], *domain.shape)
