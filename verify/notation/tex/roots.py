"""Odd roots, which an author may take of a negative number while the claim language does not."""

from __future__ import annotations

from collections.abc import Mapping

from verify.language.statement import Statement
from verify.language.tree import Expr, rational, walk

_NEVER_NEGATIVE = ("abs", "norm", "fro", "opnorm", "sqrt", "exp")


def has_odd_root(statement: Statement) -> bool:
    """Whether the conclusion may take one of a negative number."""
    powers = (e.args for e in walk(statement.conclusion) if e.op == "pow")
    return any(_may_be_odd(power) and not _is_unsigned(base, statement.domains) for base, power in powers)


def _may_be_odd(exponent: Expr) -> bool:
    value = rational(exponent)
    return "div" in exponent.ops if value is None else value.denominator > 1 and value.denominator % 2 == 1


def _is_unsigned(e: Expr, domains: Mapping[str, Expr]) -> bool:
    """Whether its form shows that it is not negative."""
    if (value := rational(e)) is not None:
        return value >= 0
    if e.op == "var":
        domain = domains.get(e.value)
        return (
            domain is not None
            and domain.op in ("reals", "integers")
            and _is_unsigned(domain.args[0], domains)
        )
    if e.op in ("add", "mul", "div", "pow"):
        return all(_is_unsigned(arg, domains) for arg in (e.args[:1] if e.op == "pow" else e.args))
    return e.op in _NEVER_NEGATIVE
