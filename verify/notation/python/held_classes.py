"""Classes of functions, operators and sets, and their oracles, for statements written in Python."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from verify.language.classes import CLASSES
from verify.notation.oracles import class_of
from verify.notation.python.held import Held, build, combine
from verify.notation.python.held_functions import function, operator


def _class(word: str, meaning: str) -> Callable[..., Held]:
    def make(points: Any, *parameters: Any) -> Held:
        # The norm is given as one of the functions of verify.math, or by its name.
        normed = CLASSES[word].normed and len(parameters) > len(CLASSES[word].parameters)
        norm = getattr(parameters[-1], "__name__", str(parameters[-1])) if normed else ""
        values = parameters[: len(parameters) - normed]
        return combine(lambda space, *rest: class_of(word, space, list(rest), norm), points, *values)

    make.__name__ = make.__qualname__ = word.title().replace("_", "")
    make.__doc__ = meaning
    return make


Smooth = _class("smooth", "Smooth(d, L), with an L-Lipschitz gradient; Smooth(Matrices(m, n), L, opnorm).")
Convex = _class("convex", "Convex(d), finite and convex.")
StronglyConvex = _class("strongly_convex", "StronglyConvex(d, mu).")
LipschitzConvex = _class("lipschitz_convex", "LipschitzConvex(d, M).")
SmoothConvex = _class("smooth_convex", "SmoothConvex(d, L). Like Smooth, it can take a norm.")
SmoothStronglyConvex = _class("smooth_strongly_convex", "SmoothStronglyConvex(d, mu, L).")
ClosedConvex = _class("closed_convex", "ClosedConvex(d), proper, closed and convex.")
ConvexSet = _class(
    "convex_set", "ConvexSet(d), non-empty and closed; ConvexSet(d, D), of diameter at most D."
)
Monotone = _class("monotone", "Monotone(d), the maximal monotone operators.")
StronglyMonotone = _class("strongly_monotone", "StronglyMonotone(d, mu).")
Cocoercive = _class("cocoercive", "Cocoercive(d, beta).")
LipschitzOperator = _class("lipschitz_operator", "LipschitzOperator(d, L).")
LipschitzMonotone = _class("lipschitz_monotone", "LipschitzMonotone(d, L).")
Streams = operator("streams", "Streams(d), all sequences of vectors from the index 0.")

prox = operator("prox", "prox(f, step, x).")
project = operator("project", "project(C, x), the nearest point of the set.")
member = operator("member", "member(x, C).")
minimises = minimizes = operator("minimises", "minimises(x, f, ...): x minimises the sum, within any sets.")
resolvent = operator("resolvent", "resolvent(A, step, x).")
solves = operator("solves", "solves(x, A, ...): 0 lies in the sum of the operators at x.")
lmo = operator("lmo", "lmo(C, g), any point of the set that minimises the inner product with g.")
line_search = operator("line_search", "line_search(f, x, v, ...), any minimiser over x + span(v, ...).")


class _Map(Held):
    __slots__ = ()

    def __call__(self, *arguments: Any) -> Held:
        return build("image", self, *arguments)


def operator_symbol(name: str, *shape: Any) -> Held:
    """A symbol for an operator on points of this shape. One for a set is made with ``function``."""
    symbol = function(name, *shape)
    return _Map(symbol.content, symbol.carried)
