"""The laws of random variables, a record each."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass

from verify.language.domains import everywhere, interval
from verify.language.operators import OPERATORS, size_needs
from verify.language.rewrite import fresh
from verify.language.shapes import ShapeError, common, scalar_after, signature, sizes
from verify.language.tree import Expr, Operator, Shape, all_of, eq, le, lt, node, num, var


@dataclass(frozen=True)
class Law:
    """What is known of a family of laws. The judge takes every field as true."""

    name: str
    usage: str
    operator: Operator
    _: KW_ONLY
    # Whether exp(c |x|) has a mean for every c, so that all moments exist.
    exponential_moments: bool
    # From the law, a domain that holds all of its mass.
    support: Callable[[Expr], Expr] = lambda law: everywhere(*law.shape)
    # From the law, whether x and -x are seen to have the same one.
    symmetric: Callable[[Expr], bool] = lambda _: False
    # The classical fact on which its table of moments rests.
    fact: str = ""


def _weights_need(_: Expr, weights: Expr) -> list[Expr]:
    ones = node("tabulate", var("_"), weights.shape[0], 1)
    return [le(node("largest", -weights), 0), eq(node("dot", ones, weights), 1)]


def _coin(p: Expr) -> Expr:
    return node("discrete", node("array", 1, 0, value=(2,)), node("array", p, 1 - p, value=(2,)))


def _heads(n: Expr, p: Expr) -> Expr:
    k = fresh(var("k"), n.free | p.free)
    weight = node("binomial", n, k) * p**k * (1 - p) ** (n - k)
    weights = node("piecewise", node("tabulate", k, n + 1, weight), all_of([le(0, p), le(p, 1)]))
    return node("discrete", node("tabulate", k, n + 1, k), weights)


def _of_values(law: Expr) -> Shape:
    if OPERATORS[law.op].of_functions:
        raise ShapeError("each draw is a number, a vector or a matrix")
    return law.shape


_RECORDS = [
    Law(
        "normal", "normal(mean, sd)", Operator(signature("xx", "law"), lambda _, sd: [le(0, sd)]),
        exponential_moments=True, symmetric=lambda law: law.args[0] is num(0), fact="gaussian-moments",
    ),
    Law(
        "uniform", "uniform(a, b)", Operator(signature("xx", "law"), lambda a, b: [lt(a, b)]),
        exponential_moments=True, support=lambda law: interval(*law.args),
    ),
    Law(
        "bernoulli", "bernoulli(p)", Operator(signature("x", "law"), means=lambda args, _: _coin(*args)),
        exponential_moments=True,
    ),
    Law(
        "discrete", "discrete([values], [weights])",
        Operator(signature("vv", "law", scalar_after(common)), _weights_need),
        exponential_moments=True,
    ),
    Law(
        "gaussian", "gaussian(n) or gaussian(m, n)", Operator(signature("xx*", "law", sizes), size_needs),
        exponential_moments=True, symmetric=lambda _: True, fact="gaussian-moments",
    ),
    Law(
        "mvnormal", "mvnormal(mean, cov)",
        Operator(
            signature("vS", "law", lambda mean, cov: common(mean, node("diag", cov))),
            lambda _, cov: [node("is_psd", cov)],
        ),
        exponential_moments=True, fact="gaussian-moments",
    ),
    Law(
        "sphere", "sphere(n)", Operator(signature("x", "law", sizes), size_needs),
        exponential_moments=True, support=lambda law: node("unit", *law.shape), symmetric=lambda _: True,
        fact="beta-integral",
    ),
    Law(
        "binomial_law", "binomial(n, p)",
        Operator(signature("xx", "law"), means=lambda args, _: _heads(*args)), exponential_moments=True,
    ),
    # A stream of independent draws.
    Law(
        "iid", "iid(law)", Operator(signature("L", "law", _of_values), of_functions=True),
        exponential_moments=False,
    ),
    # A stream whose law is a variable, such as one that ranges over `centred`.
    Law(
        "drawn", "drawn(variable)", Operator(signature("F", "law", lambda f: f.shape), of_functions=True),
        exponential_moments=False,
    ),
]  # fmt: skip

LAWS = {law.name: law for law in _RECORDS}
OPERATORS.update({law.name: law.operator for law in _RECORDS})
# values, weights: the member of `centred` whose draws are independent rows of the matrix.
OPERATORS["finite_law"] = Operator(
    signature("Mv", "function", lambda rows, w: (w @ rows).shape), _weights_need
)
