"""Trees as JSON. Shared subexpressions are written once, in a table that refers back by position."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from numerics.errors import InputError
from verify.language.statement import Statement
from verify.language.tree import Expr, node, walk


def encode(data: Any) -> dict[str, Any]:
    """JSON for plain data that may hold expressions, statements and fractions. Tuples become lists."""
    table: list[list[Any]] = []
    position: dict[Expr, int] = {}

    def visit(item: Any) -> Any:
        if isinstance(item, Expr):
            for part in () if item in position else walk(item):
                if part not in position:
                    table.append([part.op, visit(part.value), *(position[a] for a in part.args)])
                    position[part] = len(table) - 1
            return {"$node": position[item]}
        if isinstance(item, Statement):
            return {"$statement": visit([item.variables, item.hypotheses, item.conclusion])}
        if isinstance(item, Fraction):
            # Hexadecimal, because Python refuses to convert very long integers to decimal.
            return {"$fraction": f"{item.numerator:x}/{item.denominator:x}"}
        if isinstance(item, dict):
            return {key: visit(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return [visit(value) for value in item]
        return item

    encoded = visit(data)
    return {"nodes": table, "data": encoded}


def decode(document: dict[str, Any]) -> Any:
    """The inverse of :func:`encode`. Every node is type-checked again as it is built."""
    nodes: list[Expr] = []

    def visit(item: Any) -> Any:
        match item:
            case {"$node": int(index)}:
                return nodes[index]
            case {"$fraction": str(text)}:
                return Fraction(*(int(part, 16) for part in text.split("/")))
            case {"$statement": parts}:
                variables, hypotheses, conclusion = visit(parts)
                return Statement(tuple(map(tuple, variables)), tuple(hypotheses), conclusion)
            case dict():
                return {key: visit(value) for key, value in item.items()}
            case list():
                return [visit(value) for value in item]
        return item

    try:
        for op, datum, *args in document["nodes"]:
            value = visit(datum)
            if op == "num" and not isinstance(value, Fraction):
                raise TypeError("a constant must be a fraction")
            nodes.append(
                node(op, *(nodes[i] for i in args), value=tuple(value) if type(value) is list else value)
            )
        return visit(document["data"])
    except (LookupError, TypeError, ValueError, ZeroDivisionError, AttributeError) as error:
        raise InputError(f"a stored formula is damaged: {error}") from error
