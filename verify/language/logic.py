"""Negation normal form. It keeps both the truth value and the places where a condition is undefined."""

from __future__ import annotations

from functools import lru_cache

from verify.language.tree import Expr, all_of, any_of, negation, node, truth

_OPPOSITE = {"and": "or", "or": "and", "forall": "exists", "exists": "forall", "eq": "ne", "ne": "eq"}


def parts(e: Expr, op: str) -> list[Expr]:
    """The arguments of nested uses of ``and`` or of ``or``, in order."""
    return [p for a in e.args for p in parts(a, op)] if e.op == op else [e]


@lru_cache(maxsize=20_000)
def normal(e: Expr, *, negated: bool = False) -> Expr:
    """A core condition, or its negation, with ``not`` only on atoms and no ``iff``."""
    op = _OPPOSITE.get(e.op, e.op) if negated else e.op
    match e.op:
        case "not":
            return normal(e.args[0], negated=not negated)
        case "true" | "false":
            return truth((e.op == "true") != negated)
        case "and" | "or":
            inner = [p for a in e.args for p in parts(normal(a, negated=negated), op)]
            # `true` in a conjunction, like `false` in a disjunction, neither decides nor guards.
            kept = [p for p in dict.fromkeys(inner) if p is not truth(op == "and")]
            return all_of(kept) if op == "and" else any_of(kept)
        case "iff":
            a, b = e.args
            b = negation(b) if negated else b
            return normal(all_of([any_of([negation(a), b]), any_of([negation(b), a])]))
        case "forall" | "exists":
            return node(op, *e.args[:2], normal(e.args[2], negated=negated))
        case "eq" | "ne":
            return node(op, *e.args)
        case "lt" | "le" if negated:
            return node("le" if e.op == "lt" else "lt", *e.args[::-1])
    return negation(e) if negated else e
