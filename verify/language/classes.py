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


@dataclass(frozen=True)
class Class:
    """``sense`` takes the parameters, and lists the conditions under which they name a class."""

    name: str
    parameters: tuple[str, ...]
    sense: Callable[..., list[Expr]]
    _: KW_ONLY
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

    def typed(self, args: Args, norm: Any) -> Typed:
        expect("D" + "x" * len(self.parameters), args)
        if args[0].op not in ("vectors", "matrices"):
            raise ShapeError("the points are given by a size, or as matrix(m, n)")
        if norm != "" and not (self.normed and norm in NORMS and NORMS[norm][0] == len(args[0].shape)):
            raise ShapeError(f"{norm} is no norm for this class and these points")
        return "domain", args[0].shape

    def holds(self, member: Expr, domain: Expr) -> list[Expr]:
        return [*self.sense(*domain.args[1:]), node("belongs_to", member, domain)]


_RECORDS = [
    Class("smooth", ("L",), lambda L: [lt(0, L)], monotone=False, smooth=True, normed=True),
    Class("convex", (), list),
    Class("strongly_convex", ("mu",), lambda mu: [le(0, mu)]),
    Class("lipschitz_convex", ("M",), lambda M: [le(0, M)]),
    Class("smooth_convex", ("L",), lambda L: [lt(0, L)], smooth=True, normed=True),
    Class("smooth_strongly_convex", ("mu", "L"), lambda mu, L: [le(0, mu), le(mu, L), lt(0, L)], smooth=True),
    Class("closed_convex", (), list, total=False),
    Class("convex_set", (), list, members="set", total=False),
    Class("bounded_convex_set", ("D",), lambda D: [le(0, D)], members="set", total=False),
    Class("monotone", (), list, members="operator", total=False),
    Class("strongly_monotone", ("mu",), lambda mu: [le(0, mu)], members="operator", total=False),
    Class("cocoercive", ("beta",), lambda beta: [lt(0, beta)], members="operator"),
    Class("lipschitz_operator", ("L",), lambda L: [le(0, L)], members="operator", monotone=False),
    Class("lipschitz_monotone", ("L",), lambda L: [le(0, L)], members="operator"),
]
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
        # member, class. It is always defined where the class is.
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
