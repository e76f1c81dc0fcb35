"""Classes of functions, operators and sets, a record each, and the oracles that a method may call.

A class is a domain whose first argument is the space of points: all the vectors or matrices of a size. Its
datum names the norm on points, and is empty for the Euclidean one. Where an oracle has a choice, the choice
belongs to the member, so equal arguments give equal answers.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from verify.language.domains import Domain, register
from verify.language.operators import OPERATORS
from verify.language.shapes import ShapeError, Typed, common, expect, scalar_after, signature
from verify.language.tree import Args, Expr, Operator, le, lt, node

# Each norm on points, with the number of sizes of a point and the dual norm.
NORMS = {
    "norm_1": (1, "norm_inf"), "norm_inf": (1, "norm_1"), "opnorm": (2, "nuclear"), "nuclear": (2, "opnorm"),
}  # fmt: skip

ORACLES = ("grad", "image", "prox", "resolvent", "project", "lmo", "line_search")


@dataclass(frozen=True)
class Class:
    """``sense`` takes the parameters, and lists the conditions under which they name a class.

    ``between`` takes two visits to a member and then the parameters. A visit has a point ``x``, a
    subgradient, normal or operator's value ``g`` there, and a function's value ``f``. It lists numbers that
    cannot be negative in the Euclidean norm. If the class is ``exact``, any visits that meet these in every
    pair are visits to one member.
    """

    name: str
    parameters: tuple[str, ...]
    sense: Callable[..., list[Expr]]
    between: Callable[..., list[Any]]
    _: KW_ONLY
    exact: bool = True
    members: Literal["function", "operator", "set"] = "function"
    # A convex function or set, or a maximal monotone operator.
    monotone: bool = True
    # A function that is finite everywhere, or an operator with one value everywhere.
    total: bool = True
    smooth: bool = False
    # It can be stated in any of the norms.
    normed: bool = False

    @property
    def usage(self) -> str:
        return f"{self.name.removeprefix('bounded_')}({', '.join(['d', *self.parameters])})"

    @property
    def only_slope(self) -> str:
        """The oracle for the one gradient or value that a member has at each point, if it has just one."""
        return "grad" if self.smooth else "image" if self.members == "operator" and self.total else ""

    def typed(self, args: Args, norm: Any) -> Typed:
        expect("D" + "x" * len(self.parameters), args)
        if args[0].op not in ("vectors", "matrices"):
            raise ShapeError("the points are given by a size, or as matrix(m, n)")
        if norm != "" and not (self.normed and norm in NORMS and NORMS[norm][0] == len(args[0].shape)):
            raise ShapeError(f"{norm} is no norm for this class and these points")
        return "domain", args[0].shape

    def answers(self, oracle: str) -> bool:
        """Whether an oracle, or a condition about a point, has a meaning for the members."""
        function, operator, convex_set = (self.members == kind for kind in ("function", "operator", "set"))
        return {
            "call": function,
            "grad": function and self.total,
            "prox": function and self.monotone,
            **dict.fromkeys(["line_search", "has_line_minimisers"], self.smooth and self.monotone),
            **dict.fromkeys(["project", "member"], convex_set),
            "lmo": convex_set and bool(self.parameters),
            "image": operator and self.total,
            "resolvent": operator and self.monotone,
            "minimises": not operator,
            "solves": operator or self.monotone,
        }[oracle]

    def holds(self, member: Expr, domain: Expr) -> list[Expr]:
        return [*self.sense(*domain.args[1:]), node("belongs_to", member, domain)]


def _above_tangent(p: Any, q: Any) -> Any:
    return p.f - q.f - q.g @ (p.x - q.x)


def _moved(p: Any, q: Any) -> Any:
    return (p.x - q.x) @ (p.x - q.x)


def _turned(p: Any, q: Any) -> Any:
    return (p.g - q.g) @ (p.g - q.g)


def _aligned(p: Any, q: Any) -> Any:
    return (p.g - q.g) @ (p.x - q.x)


def _smooth(p: Any, q: Any, L: Any) -> list[Any]:
    return [_above_tangent(p, q) - _aligned(p, q) / 2 - _turned(p, q) / (4 * L) + L * _moved(p, q) / 4]


def _smooth_strongly_convex(p: Any, q: Any, mu: Any, L: Any) -> list[Any]:
    strong, rest = _above_tangent(p, q) - mu * _moved(p, q) / 2, p.g - q.g - (p.x - q.x) * mu
    return [(L - mu) * strong - rest @ rest / 2, strong, (L - mu) * _moved(p, q) / 2 - strong]


_RECORDS = [
    Class("smooth", ("L",), lambda L: [lt(0, L)], _smooth, monotone=False, smooth=True, normed=True),
    Class("convex", (), list, lambda p, q: [_above_tangent(p, q)]),
    Class(
        "strongly_convex", ("mu",), lambda mu: [le(0, mu)],
        lambda p, q, mu: [_above_tangent(p, q) - mu * _moved(p, q) / 2],
    ),
    Class(
        "lipschitz_convex", ("M",), lambda M: [le(0, M)],
        lambda p, q, M: [_above_tangent(p, q), M * M - q.g @ q.g],
    ),
    Class(
        "smooth_convex", ("L",), lambda L: [lt(0, L)],
        lambda p, q, L: [_above_tangent(p, q) - _turned(p, q) / (2 * L)], smooth=True, normed=True,
    ),
    Class(
        "smooth_strongly_convex", ("mu", "L"), lambda mu, L: [le(0, mu), le(mu, L), lt(0, L)],
        _smooth_strongly_convex, smooth=True,
    ),
    Class("closed_convex", (), list, lambda p, q: [_above_tangent(p, q)], total=False),
    Class("convex_set", (), list, lambda p, q: [q.g @ (q.x - p.x)], members="set", total=False),
    Class(
        "bounded_convex_set", ("D",), lambda D: [le(0, D)],
        lambda p, q, D: [q.g @ (q.x - p.x), D * D - _moved(p, q)], members="set", total=False,
    ),
    Class("monotone", (), list, lambda p, q: [_aligned(p, q)], members="operator", total=False),
    Class(
        "strongly_monotone", ("mu",), lambda mu: [le(0, mu)],
        lambda p, q, mu: [_aligned(p, q) - mu * _moved(p, q)], members="operator", total=False,
    ),
    Class(
        "cocoercive", ("beta",), lambda beta: [lt(0, beta)],
        lambda p, q, beta: [_aligned(p, q) - beta * _turned(p, q)], members="operator",
    ),
    Class(
        "lipschitz_operator", ("L",), lambda L: [le(0, L)],
        lambda p, q, L: [L * L * _moved(p, q) - _turned(p, q)], members="operator", monotone=False,
    ),
    Class(
        "lipschitz_monotone", ("L",), lambda L: [le(0, L)],
        lambda p, q, L: [_aligned(p, q), L * L * _moved(p, q) - _turned(p, q)],
        members="operator", exact=False,
    ),
]  # fmt: skip
CLASSES = {record.name: record for record in _RECORDS}
register(
    *(
        Domain(c.name, c.usage, Operator(c.typed, lambda _, *p, c=c: c.sense(*p), of_functions=True), c.holds)
        for c in _RECORDS
    )
)


def _oracle(pattern: str) -> Operator:
    """One that takes a member first and a point last, and gives a point."""
    return Operator(signature(pattern, shape=lambda *args: common(args[0], args[-1])), opaque=True)


_AT_A_POINT = Operator(signature("AFF*", "truth", scalar_after(common)), opaque=True)
OPERATORS.update(
    {
        # member, class. It is defined where the class and the member's data are.
        "belongs_to": Operator(signature("FD", "truth", scalar_after(common)), opaque=True),
        # `image` is the value of an operator; that of a function is a `call`.
        **dict.fromkeys(["grad", "image", "project", "lmo"], _oracle("FA")),
        **dict.fromkeys(["prox", "resolvent"], _oracle("FxA")),
        # function, point, directions
        "line_search": Operator(signature("FAAA*", shape=common), opaque=True),
        # Every line search on the function has a minimiser.
        "has_line_minimisers": Operator(signature("F", "truth"), opaque=True),
        "member": Operator(signature("AF", "truth", scalar_after(common)), opaque=True),
        **dict.fromkeys(["minimises", "solves"], _AT_A_POINT),
    }
)
