"""Which oracles each class of functions, operators or sets has. Any other use is refused when it is read."""

from __future__ import annotations

from collections.abc import Mapping

from verify.language.classes import CLASSES, NORMS
from verify.language.domains import everywhere
from verify.language.operators import OPERATORS
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, integer, node, walk
from verify.notation import caps

# What each oracle takes, in words.
_TAKES = {
    "call": "a function",
    "grad": "a function that is finite everywhere",
    "prox": "a convex function",
    **dict.fromkeys(["line_search", "has_line_minimisers"], "a smooth convex function"),
    **dict.fromkeys(["project", "member"], "a convex set"),
    "lmo": "a set with a diameter, convex_set(d, D)",
    "image": "an operator with one value at each point",
    "resolvent": "a monotone operator",
    "minimises": "functions and sets",
    "solves": "operators, sets and convex functions",
}
ORACLES = tuple(name for name in _TAKES if name not in ("call", "image"))
EUCLIDEAN = ("norm", "fro")


def class_of(word: str, points: Expr, parameters: list[Expr], norm: str = "") -> Expr:
    """A class, from the size of its points or their space."""
    space = points if points.kind == "domain" else everywhere(points)
    caps.check_sizes(*space.shape)
    if norm not in ("", *EUCLIDEAN, *NORMS):
        raise ShapeError(f"the norm is one of {', '.join([*EUCLIDEAN, *NORMS])}")
    op = "bounded_convex_set" if word == "convex_set" and parameters else word
    return node(op, space, *parameters, value="" if norm in EUCLIDEAN else norm)


def with_line_minimisers(statement: Statement) -> Statement:
    """The statement about those functions on which its line searches have an answer."""
    searches = (e for e in walk(*statement.formulas) if e.op == "line_search")
    searched = (e.args[0] for e in searches if e.args[0].value in statement.domains)
    return (
        statement.assuming(*(node("has_line_minimisers", f) for f in searched))
        if "line_search" in statement.ops
        else statement
    )


def check_oracles(e: Expr, domains: Mapping[str, Expr]) -> None:
    seen: set[Expr] = set()
    waiting = [e]
    while waiting:
        part = waiting.pop()
        if part in seen or part.ops.isdisjoint(_TAKES):
            continue
        seen.add(part)
        if part.op in ("forall", "exists") and part.args[0].kind == "function":
            check_oracles(part.args[2], {**domains, part.args[0].value: part.args[1]})
            waiting.append(part.args[1])
            continue
        if part.op in ("recur", "system") and not part.ops.isdisjoint([*ORACLES, "image"]):
            first, last = OPERATORS[part.op].split(part.args)[1][-2:]
            if (integer(last - first) or 0) > caps.UNROLLED:
                raise ShapeError(
                    f"a run over a class is unrolled up to the limit of {caps.UNROLLED} steps; state the "
                    "claim for every N"
                )
        waiting += part.args[len(OPERATORS[part.op].split(part.args)[0]) :]
        for f in (a for a in part.args if a.op == "fvar" and part.op in _TAKES and a.value in domains):
            record = CLASSES.get(domains[f.value].op)
            if record.answers(part.op) if record else part.op == "call" and domains[f.value].op != "streams":
                continue
            use = f"{f.value}(...)" if part.op in ("call", "image") else part.op
            known = f"lies in {record.usage}" if record else "lies in no such class"
            raise ShapeError(f"{use} needs {_TAKES[part.op]}, and {f.value} {known}")
