"""A statement without one of its assumptions, to ask whether that one is needed."""

from __future__ import annotations

from dataclasses import replace

from numerics.errors import InputError
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS, everywhere, interval, membership
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of


def unbounded(name: str, domain: Expr) -> Expr:
    """All the reals, integers, vectors or matrices among which a domain lies."""
    if domain.op in SCALAR_DOMAINS:
        return interval(integers=domain.op == "integers")
    if domain.op in FUNCTION_DOMAINS:
        raise InputError(f"{name} is a function, which has no bounds to drop")
    return everywhere(*domain.shape)


def without(statement: Statement, item: int | str) -> tuple[Statement, Expr]:
    """The statement without the hypothesis at a position, or a variable's bounds, and what is lost."""
    if isinstance(item, int):
        kept = statement.hypotheses[:item] + statement.hypotheses[item + 1 :]
        return replace(statement, hypotheses=kept), statement.hypotheses[item]
    domains = statement.domains | {item: unbounded(item, statement.domains[item])}
    lost = all_of(membership(statement.variable(item), statement.domains[item]))
    return replace(statement, variables=tuple(domains.items())), lost
