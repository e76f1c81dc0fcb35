"""Conditions about given members of classes, which is what a witness for a convergence claim has to meet."""

from __future__ import annotations

from typing import Any

from verify.evaluate.analysis.members import MemberArithmetic
from verify.evaluate.point.ball import Outcome, settle
from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Step, require, rule
from verify.language.classes import CLASSES
from verify.language.definedness import needs
from verify.language.domains import everywhere, interval
from verify.language.logic import normal
from verify.language.members import MEMBERS
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, integer, le, lt, node, truth, walk
from verify.symbolic.members import is_written, written_out
from verify.symbolic.scalars.signs import Signs

_ORACLES = ("call", "grad", "image", "prox", "resolvent", "project", "lmo", "line_search")


class Witnessing(MemberArithmetic):
    def analytic(self, e: Expr, scope: Scope) -> Any:
        """A finite stream stays within a radius if its terms do, and the radius is never negative."""
        if e.op != "forall" or e.free or e.args[1].op != "integers" or e.args[2].op != "le":
            return super().analytic(e, scope)
        t, steps, body = e.args
        (size, radius), first = body.args, integer(steps.args[0])
        error = size.args[0] if size.op == "fro" else size
        streamed = error.op == "term" and error.args[0].op == "finite_stream" and error.args[1] is t
        if not streamed or error.args[0].free or first is None or first < 0 or infinity(steps.args[1]) != 1:
            return super().analytic(e, scope)
        quiet = max(first + (not steps.value[0]), len(error.args[0].args))
        early = interval(first, quiet - 1, closed=(steps.value[0], True), integers=True)
        later = Statement(((t.value, interval(quiet, integers=True)),), (), truth(True))
        head = node("forall", t, early, body)
        if not self.value(node("defined", head), scope):
            return super().analytic(e, scope)
        holds = self.value(head, scope)
        if holds is False or (self._is_total(radius, later) and Signs(later).holds(le(0, radius))):
            return holds
        return super().analytic(e, scope)

    def _is_total(self, whole: Expr, where: Goal) -> bool:
        """Whether an expression is plainly defined at every point of a goal."""
        signs, seen, waiting = Signs(where), set(), [whole]
        while waiting:
            e = waiting.pop()
            if e in seen or e.op == "var":
                continue
            seen.add(e)
            bound, outside, inside = OPERATORS[e.op].split(e.args)
            wanted = needs(e)
            if e.op in ("recur", "system"):
                first, last = outside[-2:]
                wanted = [node("is_integer", first), node("is_integer", last), le(first, last)]
                inner, names = where, {}
                for x in bound:
                    domain = interval(first, integers=True) if x is bound[-1] else everywhere(*x.shape)
                    inner, names[x.value] = inner.introducing(x, domain)
                if not all(self._is_total(core(substitute(step, names)), inner) for step in inside):
                    return False
            elif e.op in _ORACLES:
                member, *outside = e.args  # type: ignore[assignment]
                record = self._class(member, Scope({}), e.op)
                wanted = [lt(0, e.args[1])] if e.op in ("prox", "resolvent") else []
                if (e.op == "call" and not record.total) or (
                    e.op == "line_search" and not self.value(node("has_line_minimisers", member), Scope({}))
                ):
                    return False
            elif (OPERATORS[e.op].opaque and e.op not in MEMBERS) or bound or e.op == "oo":
                return False
            elif e.op == "piecewise":
                wanted = [truth(e.args[-1].op == "true")]
            if not all(signs.holds(normal(c)) for c in wanted):
                return False
            waiting += outside
        return True


@rule("members.evaluate", "a member of the class")
def evaluate(goal: Goal) -> Step:
    """A conclusion without variables is true of the given members of classes, exactly or in balls."""
    require(not goal.conclusion.free, "the conclusion has variables")
    outcome, rounded = settle(goal.conclusion, kind=Witnessing)
    require(outcome is Outcome.TRUE, f"the conclusion evaluates to {outcome.value}")
    return Step(trusts=("interpolation",) * ("interpolant" in goal.conclusion.ops), numeric=rounded)


@rule("members.formulas")
def formulas(goal: Goal) -> Step:
    """The oracles of members that are made of quadratics are replaced by their formulas."""
    calls = [e for e in walk(goal.conclusion) if is_written(e)]
    require(calls, "no oracle has a formula")
    require(not any(e.args[0].free for e in calls), "a member has variables")
    require(all(CLASSES[e.args[0].args[0].op].answers(e.op) for e in calls), "the class has no such oracle")
    members = dict.fromkeys(node("belongs_to", e.args[0], e.args[0].args[0]) for e in calls)
    return Step((Statement((), (), all_of(members)), goal.showing(written_out(goal.conclusion))))
