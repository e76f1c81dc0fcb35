"""Replaces sums, products, binomials and digammas by their values from the tables."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import combinations

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.conditions import is_comparison
from verify.language.errors import TooCostly, Undefined
from verify.language.tree import Expr, infinity, rational, walk
from verify.prove.analysis.formulas import citations
from verify.prove.analysis.integrals import is_series, look_up, look_up_inside, parts_of
from verify.prove.engine import Cost, Prover, tactic
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.tables.series import gamma_form

MAX_SIZE = 150
_GAMMAS = frozenset(["gamma", "binomial", "polygamma"])


def _replaced(goal: Goal, prover: Prover, parts: list[Expr]) -> Proof | None:
    small = [part for part in parts if part.size <= MAX_SIZE and not part.shape]
    special = all(part.op in _GAMMAS for part in small)
    table, rule = (gamma_form, "integrals.evaluate") if special else (citations, "series.cite")
    attempt = partial(look_up, goal, prover, small, table, rule, final=False)
    return prover.within(prover.remaining * 3 // 4, attempt) if small else None


def _inside(goal: Goal, prover: Prover, wanted: Callable[[Expr], bool]) -> Proof | None:
    attempt = partial(look_up_inside, goal, prover, lambda e: wanted(e) and e.size <= MAX_SIZE, citations)
    return prover.within(prover.remaining // 2, attempt)


def _is_equation(goal: Goal) -> bool:
    return goal.conclusion.op == "eq" and is_comparison(goal.conclusion)


def _infinite(goal: Goal, prover: Prover) -> Proof | None:
    ops = goal.conclusion.ops
    if "oo" not in ops or ops.isdisjoint(["sum", "product"]):
        return None
    found = parts_of(goal, lambda e: is_series(e) or (e.op == "product" and infinity(e.args[2]) > 0))
    return _replaced(goal, prover, found)


@tactic(123)
def equal_to_a_series(goal: Goal, prover: Prover) -> Proof | None:
    if not _is_equation(goal):
        return None
    proof, ops = _infinite(goal, prover), goal.conclusion.ops
    if proof is None and {"sum", "product", "oo"} <= ops:
        return _inside(goal, prover, lambda e: e.op == "product" and not infinity(e.args[2]))
    return proof


@tactic(469)
def other_series(goal: Goal, prover: Prover) -> Proof | None:
    if not _is_equation(goal):
        return _infinite(goal, prover) if prover.cost > Cost.CHEAP else None
    if {"limit", "oo"} <= goal.conclusion.ops:
        return _inside(goal, prover, lambda e: e.op in ("sum", "product") and not infinity(e.args[2]))
    return None


@tactic(360)
def finite_products(goal: Goal, prover: Prover) -> Proof | None:
    ops = goal.conclusion.ops
    if not _is_equation(goal) or ops.isdisjoint(_GAMMAS) or ops.isdisjoint(["sum", "product"]):
        return None
    kinds = ("sum", "product") if "polygamma" in ops else ("product",)
    found = parts_of(goal, lambda e: e.op in kinds and "oo" not in e.ops)
    return prover.within(200, partial(_replaced, goal, prover, found))


def _has_a_value(e: Expr) -> bool:
    """Whether the table gives a polygamma in terms that the normal form knows."""
    x = rational(e.args[0])
    denominators = (1, 2) if e.value % 2 else () if e.value else (2, 3, 4, 6)
    return x is not None and 0 < x < 100 and e.value < 12 and x.denominator in denominators


def _reflected(parts: list[Expr]) -> list[Expr]:
    """The gammas, or digammas, in pairs whose arguments add up to an integer."""
    found, algebra = list[Expr](), Algebra()
    for a, b in combinations((e for e in parts if e.op in ("gamma", "polygamma") and not e.value), 2):
        with suppress(TooCostly, Undefined):
            both, apart = (algebra.form(a.args[0] + s * b.args[0]).constant() for s in (1, -1))
            if a.op == b.op and both is not None and both % 1 == 0 and (apart is None or apart % 1):
                found += b, a
    return found


@tactic(361)
def special_values(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not _is_equation(goal) or claim.ops.isdisjoint(["gamma", "polygamma"]) or claim.size > 4 * MAX_SIZE:
        return None
    parts = [e for e in walk(claim) if e.op in _GAMMAS and e.free <= goal.domains.keys()]
    found = [e for e in parts if e.op == "polygamma" and _has_a_value(e)] or _reflected(parts)[:2]
    found += [e for e in parts if e.op == "binomial" and "gamma" in claim.ops]
    return prover.within(400, partial(_replaced, goal, prover, found))
