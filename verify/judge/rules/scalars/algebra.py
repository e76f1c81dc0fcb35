"""Signs, the laws of functions, and real algebra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

from verify.evaluate.smt.axioms import LAWS
from verify.evaluate.smt.smt import Solver, Translation, answer, ask
from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.conditions import is_comparison, left_to_define, scalar
from verify.language.logic import normal
from verify.language.rewrite import canonical, unguarded
from verify.language.tree import Expr, all_of, implies, integer, negation, node
from verify.symbolic.scalars.signs import Signs

Laws: TypeAlias = Sequence[tuple[str, Sequence[Expr]]]  # names in ``axioms.LAWS``, each with its scalars

# The work that z3 counts for one question differs between its versions: 4.13 can need 14 times the
# allowance that was enough for 5.5.
PATIENCE = 40


def unevaluated(goal: Goal, *expressions: Expr) -> list[Expr]:
    """The parts of some polynomials that may be undefined. What a hypothesis evaluates is not."""
    evaluated = {canonical(e) for h in goal.hypotheses for e in unguarded(h)}

    def visit(e: Expr) -> list[Expr]:
        if canonical(e) in evaluated:
            return []
        total = e.op in ("add", "sub", "mul", "neg") or (e.op == "pow" and (integer(e.args[1]) or 0) > 0)
        return (
            [part for a in e.args for part in visit(a)]
            if (total or is_comparison(e)) and not e.shape
            else [e]
        )

    return [part for e in expressions for part in visit(e)]


def _instance(goal: Goal, name: str, listed: Sequence[Expr]) -> tuple[list[Expr], list[Expr]]:
    """The scalars that a law is about, and what it says wherever they are defined."""
    require((name, len(listed)) in LAWS, "no such law")
    values = [scalar(goal, e) for e in listed]
    return values, LAWS[name, len(values)](*values)


def _citing(laws: Laws, subgoals: tuple[Goal, ...], *trusts: str) -> Step:
    names = {name for name, _ in laws}
    return Step(subgoals, (*names & {"stirling"}, *trusts), "enclosure" in names)


@rule("algebra.signs", "signs")
def signs(goal: Goal) -> Step:
    """The conclusion follows from the signs of its terms and factors."""
    known = Signs(goal)
    require(known.holds(normal(goal.conclusion)), "the signs do not show it")
    return Step(left_to_define(goal, goal.conclusion, known=known))


@rule("algebra.laws", "laws of functions")
def cite(goal: Goal, *, laws: Laws) -> Step:
    """Assume what the listed laws say about values of functions, wherever those are defined."""
    known, found = Signs(goal), list[Expr]()
    for name, listed in laws:
        values, facts = _instance(goal, name, listed)
        guards = [
            node("defined", e) for e in unevaluated(goal, *values) if left_to_define(goal, e, known=known)
        ]
        found += [implies(all_of(guards), all_of(facts))] if guards else facts
    return _citing(laws, (goal.assuming(*found),))


@rule("algebra.z3", "real algebra")
def z3(goal: Goal, *, solver: Solver, steps: int, laws: Laws = ()) -> Step:
    """By z3, no admissible point that obeys the listed laws makes the conclusion false."""
    require(steps > 0, "to z3 a limit of 0 is no limit")
    translation = Translation(goal, solver)
    translation.require(negation(goal.conclusion))
    for name, listed in laws:
        translation.know(*_instance(goal, name, listed))
    status, _ = ask(translation.question(), steps)
    if status == "unknown":
        status = answer(translation.question().solver(), steps, PATIENCE)
    require(status == "unsat", f"z3 answers {status}")
    return _citing(laws, left_to_define(goal, goal.conclusion), "z3")
