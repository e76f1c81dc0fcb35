"""Conditions about given members of classes, which is what a witness for a convergence claim has to meet."""

from __future__ import annotations

from itertools import starmap
from typing import Any

from verify.evaluate.analysis.members import MemberArithmetic
from verify.evaluate.point.ball import Outcome, settle
from verify.evaluate.point.interpreter import Scope
from verify.judge.kernel import Goal, Step, require, rule
from verify.language.classes import CLASSES, ORACLES
from verify.language.definedness import conditions
from verify.language.domains import everywhere, interval
from verify.language.logic import normal
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, integer, le, lt, node, truth, walk
from verify.symbolic.members import in_their_classes, is_written, written_out
from verify.symbolic.scalars.signs import Signs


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
        self.value(node("term", error.args[0], 0), scope)  # the stream has to be defined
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
        signs = Signs(where)
        return all(
            self._has_value(c.args[0], where) if c.op == "defined" else signs.holds(normal(c))
            for c in conditions(core(whole))
        )

    def _has_value(self, e: Expr, where: Goal) -> bool:
        """The same for an oracle's answer, or for a term of a run whatever state its steps start from."""
        bound, outside, steps = OPERATORS[e.op].split(e.args)
        inner, names, wanted = where, {}, []
        if e.op in ("recur", "system"):
            first, last = outside[-2:]
            wanted = [node("is_integer", first), node("is_integer", last), le(first, last)]
            for x in bound:
                domain = interval(first, integers=True) if x is bound[-1] else everywhere(*x.shape)
                inner, names[x.value] = inner.introducing(x, domain)
        elif e.op in ("call", *ORACLES):
            member, outside = e.args[0], e.args[1:]
            if not self._class(member, Scope({}), e.op).total and e.op == "call":
                return False
            if e.op == "line_search" and not self.value(node("has_line_minimisers", member), Scope({})):
                return False
            wanted = [lt(0, e.args[1])] if e.op in ("prox", "resolvent") else []
        else:
            return False
        parts = [(part, where) for part in outside] + [(substitute(step, names), inner) for step in steps]
        return all(starmap(self._is_total, parts)) and all(map(Signs(where).holds, wanted))


@rule("members.evaluate", "a member of the class")
def evaluate(goal: Goal, *, formulas: bool = False) -> Step:
    """A conclusion without variables is true of the given members of classes, exactly or in balls.

    With ``formulas``, only the membership of quadratics is evaluated, and their oracles are written out.
    """
    claim, left = goal.conclusion, []
    if formulas:
        calls = [e for e in walk(claim) if is_written(e)]
        require(calls, "no oracle has a formula")
        require(all(CLASSES[e.args[0].args[0].op].answers(e.op) for e in calls), "there is no such oracle")
        left.append(goal.showing(written_out(claim)))
        claim = in_their_classes(claim)
    require(not claim.free, "what is to be evaluated has variables")
    outcome, rounded = settle(claim, kind=Witnessing)
    require(outcome is Outcome.TRUE, f"the conclusion evaluates to {outcome.value}")
    return Step(tuple(left), ("interpolation",) * ("interpolant" in claim.ops), rounded)
