"""Trees as JSON. Shared subexpressions are written once, in a table that refers back by position."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from numerics.errors import InputError
from verify.language.classes import CLASSES
from verify.language.infinity import check_infinities
from verify.language.operators import OPERATORS
from verify.language.rewrite import substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, node


def encode(data: Any) -> dict[str, Any]:
    """JSON for plain data that may hold expressions, statements and fractions. Tuples become lists."""
    table: list[list[Any]] = []
    position: dict[Expr, int] = {}

    def enter(e: Expr) -> int:
        """In the order of ``walk``, but without descending into what the table has."""
        stack = [] if e in position else [(e, iter(e.args))]
        while stack:
            for a in stack[-1][1]:
                if a not in position:
                    stack.append((a, iter(a.args)))
                    break
            else:
                part = stack.pop()[0]
                table.append([part.op, visit(part.value), *[position[a] for a in part.args]])
                position[part] = len(table) - 1
        return position[e]

    def visit(item: Any) -> Any:
        if item is None or isinstance(item, (str, int)):
            return item
        if isinstance(item, Expr):
            return {"$node": enter(item)}
        if isinstance(item, (list, tuple)):
            return [visit(value) for value in item]
        if isinstance(item, dict):
            return {key: visit(value) for key, value in item.items()}
        if isinstance(item, Statement):
            return {"$statement": visit([item.variables, item.hypotheses, item.conclusion])}
        if isinstance(item, Fraction):
            # Hexadecimal, because Python refuses to convert very long integers to decimal.
            return {"$fraction": f"{item.numerator:x}/{item.denominator:x}"}
        return item

    encoded = visit(data)
    return {"nodes": table, "data": encoded}


def _fits(op: str, args: list[Expr], datum: Any) -> bool:
    """Whether a datum is one that the operator can have. The rules take that for granted."""
    types = tuple(map(type, datum)) if type(datum) is tuple else type(datum)
    match op:
        case "num":
            return types is Fraction
        case "var" | "fvar" | "quantity" | "rounds_to" | "printed_as":
            return types is str
        case "polygamma" | "diff" | "system":
            return types is int and datum >= 0
        case "reals" | "integers":
            return types == (bool, bool)
        case "expect":
            return datum is None or datum is True
        case "array":
            return types in ((int,), (int, int))
        case "measured":
            return types == (str, int) and datum[1] >= 0
        case "limit" | "diverges" | "bigO" | "littleo" | "asymptotic":
            return types == (str, bool) and datum[0] in ("", "+", "-") and datum[1] <= bool(infinity(args[1]))
    return types is str if op in CLASSES else datum is None


def _node(op: str, args: list[Expr], datum: Any) -> Expr:
    datum = tuple(datum) if type(datum) is list else datum
    if not _fits(op, args, datum):
        raise TypeError(f"{op} cannot have the datum {datum!r}")
    e = node(op, *args, value=datum)
    bound, _, bodies = OPERATORS[op].split(e.args)
    if len({x.value for x in bound}) < len(bound):
        raise TypeError(f"{op} binds one name twice")
    for body in bodies:
        substitute(body, {x.value: x for x in bound})  # checks the shape of each use
    return e


def _statement(variables: Any, hypotheses: Any, conclusion: Any) -> Statement:
    found = Statement(tuple(map(tuple, variables)), tuple(hypotheses), conclusion)
    check_infinities(*found.domains.values(), *found.formulas)
    declared = {name: found.variable(name) for name in found.domains}
    found.mapped(lambda e: substitute(e, declared))  # checks the shape of each use
    return found


def decode(document: dict[str, Any]) -> Any:
    """The inverse of :func:`encode`. Every node is type-checked again as it is built."""
    nodes: list[Expr] = []

    def visit(item: Any) -> Any:
        if isinstance(item, list):
            return [visit(value) for value in item]
        if not isinstance(item, dict):
            return item
        if isinstance(index := item.get("$node"), int):
            return nodes[index]
        if isinstance(text := item.get("$fraction"), str):
            return Fraction(*(int(part, 16) for part in text.split("/")))
        if "$statement" in item:
            return _statement(*visit(item["$statement"]))
        return {key: visit(value) for key, value in item.items()}

    try:
        for op, datum, *args in document["nodes"]:
            nodes.append(_node(op, [nodes[i] for i in args], visit(datum)))
        return visit(document["data"])
    except (LookupError, TypeError, ValueError, ZeroDivisionError, AttributeError) as error:
        raise InputError(f"a stored formula is damaged: {error}") from error
