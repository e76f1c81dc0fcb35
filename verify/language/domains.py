"""The sets over which variables range, a record each, and membership as a condition."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from verify.language.errors import TooCostly
from verify.language.operators import OPERATORS, size_needs, square
from verify.language.rewrite import fresh, substitute
from verify.language.shapes import signature, sizes
from verify.language.tree import Expr, Operand, Operator, eq, infinity, integer, le, lt, ne, node, num, var


@dataclass(frozen=True)
class Domain:
    """A family of sets. ``usage`` shows how one is written, and begins with the word for it.

    ``holds`` takes a value of the right shape and the set, and lists conditions that all hold exactly when
    the value is a member. In ``latex``, each <i> is argument i; without it, the typesetter knows the set.
    """

    name: str
    usage: str
    operator: Operator
    holds: Callable[[Expr, Expr], list[Expr]]
    latex: str = ""

    @property
    def word(self) -> str:
        return self.usage.split("(")[0].split()[0].rstrip(",")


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


def everywhere(*shape: Expr) -> Expr:
    """All the reals, vectors or matrices of a shape."""
    return node(("vectors", "matrices")[len(shape) - 1], *shape) if shape else interval()


def variable_in(name: str, domain: Expr) -> Expr:
    """The variable of this name that ranges over the domain."""
    return node("fvar" if OPERATORS[domain.op].of_functions else "var", *domain.shape, value=name)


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
    if domain.op not in DOMAINS:
        raise TooCostly(f"the members of {domain.op} are not known")
    return size_needs(*dict.fromkeys(domain.shape)) + DOMAINS[domain.op].holds(x, domain)


def applied(function: Expr, argument: Expr) -> Expr:
    """The value of a function variable or a lambda at an argument that is known to be defined."""
    if function.op == "lambda":
        return substitute(function.args[1], {function.args[0].value: argument})
    return node("call", function, argument)


def _in_simplex(x: Expr, domain: Expr) -> list[Expr]:
    i, n = fresh(var("i"), x.free | domain.free), domain.shape[0]
    return [le(node("largest", -x), 0), eq(node("sum", i, 0, n - 1, node("entry", x, i)), 1)]


def _first_is_whole(_a: Expr, _t: Expr, _start: Expr, first: Expr, _step: Expr) -> list[Expr]:
    return [node("is_integer", first)] if integer(first) is None else []


def _bounded_sequence(x: Expr, domain: Expr) -> list[Expr]:
    a, t, start, first, step = domain.args
    k = fresh(t, x.free | domain.free)
    indices = interval(first, integers=True)
    bound = substitute(step, {a.value: applied(x, k), t.value: k})
    return [
        *_first_is_whole(*domain.args),
        eq(applied(x, first), start),
        node("forall", k, indices, le(0, applied(x, k))),
        node("forall", k, indices, le(applied(x, k + 1), bound)),
    ]


# lower bound, upper bound; value: whether each is included
_BETWEEN = Operator(signature("xx", "domain"))
_VECTORS = Operator(signature("x", "domain", sizes), size_needs)
_OF_VECTORS = Operator(signature("x", "domain", sizes), size_needs, of_functions=True)
_SQUARES = Operator(signature("x", "domain", square), size_needs)

_RECORDS = [
    Domain("reals", "real (a, b]", _BETWEEN, bounds),
    Domain("integers", "integer [a, b]", _BETWEEN, lambda x, d: [node("is_integer", x), *bounds(x, d)]),
    Domain("vectors", "vector(n)", _VECTORS, lambda *_: [], r"\mathbb{R}^{<0>}"),
    Domain(
        "unit", "unit(n)", _VECTORS, lambda x, _: [eq(node("dot", x, x), 1)],
        r"\{u \in \mathbb{R}^{<0>} : \lVert u \rVert = 1\}",
    ),
    Domain("simplex", "simplex(n)", _VECTORS, _in_simplex, r"\Delta_{<0>}"),
    Domain("matrices", "matrix(m, n)", Operator(signature("xx", "domain", sizes), size_needs), lambda *_: []),
    Domain("symmetric", "symmetric(n)", _SQUARES, lambda x, _: [eq(x, x.T)], r"\mathbb{S}^{<0>}"),
    Domain("psd", "psd(n)", _SQUARES, lambda x, _: [node("is_psd", x)], r"\mathbb{S}_{+}^{<0>}"),
    Domain(
        "pd", "pd(n)", _SQUARES, lambda x, _: [node("is_psd", x), ne(node("det", x), 0)],
        r"\mathbb{S}_{++}^{<0>}",
    ),
    Domain(
        "orthogonal", "orthogonal(n)", _SQUARES, lambda x, d: [eq(x.T @ x, node("eye", d.shape[0]))],
        r"\mathrm{O}(<0>)",
    ),
    # All real functions of an argument of the given shape.
    Domain(
        "functions", "function, or function(n) for a function of a vector",
        Operator(signature("x*", "domain", sizes), size_needs, of_functions=True), lambda *_: [],
    ),
    # The nonnegative sequences with a[first] = start and a[t + 1] <= next(a[t], t).
    Domain(
        "sequences", "sequences(a, t, start, first, next)",
        Operator(signature("kkxxx", "domain"), _first_is_whole, binds=2, bodies=1, of_functions=True),
        _bounded_sequence,
    ),
    # All sequences of vectors, from the index 0.
    Domain("streams", "streams(n)", _OF_VECTORS, lambda *_: [], r"(\mathbb{R}^{<0>})^{\mathbb{N}}"),
    # The laws of processes whose mean given the past is 0, and whose mean squared norm given it is at most 1.
    Domain("centred", "centred(n)", _OF_VECTORS, lambda x, d: [node("belongs_to", x, d)]),
]  # fmt: skip

DOMAINS: dict[str, Domain] = {}
SCALAR_DOMAINS = ("reals", "integers")
FUNCTION_DOMAINS: set[str] = set()


def register(*records: Domain) -> None:
    DOMAINS.update({domain.name: domain for domain in records})
    OPERATORS.update({domain.name: domain.operator for domain in records})
    FUNCTION_DOMAINS.update(domain.name for domain in records if domain.operator.of_functions)


register(*_RECORDS)
