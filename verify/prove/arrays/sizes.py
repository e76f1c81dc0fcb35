"""Claims about vectors and matrices, one size at a time."""

from __future__ import annotations

from itertools import product

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.evidence import Certificate
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.analysis.binders import LOCAL
from verify.language.rewrite import core
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import all_of, num, walk
from verify.prove.engine import Cost, GiveUp, Prover, tactic
from verify.prove.ranges import first_integer, last_integer, peel
from verify.symbolic.entries.entries import dimensions, few_integers

FEW_SIZES = 12
SMALL_SIZES = 3
MAX_SMALL_CASES = 12


def size_variables(goal: Goal) -> list[str]:
    """The integer variables on which the shape of something depends, in the order of declaration."""
    parts = walk(*goal.formulas, *goal.domains.values())
    names = {name for e in parts for size in e.shape for name in size.free}
    return [name for name, domain in goal.variables if name in names and domain.op == "integers"]


def _write_out(goal: Goal, prover: Prover) -> Proof | None:
    try:
        first = apply("entries.expand", goal).subgoals[0]
    except Refused:
        return None
    prover.spend(1 + sum(1 for _ in walk(*first.formulas)) // 25)
    if first == goal:
        return None
    proof = prover.by(goal, "entries.expand")
    if proof is None and not any(e.shape for e in walk(*goal.formulas)):
        return None
    if proof is None and not any(e.shape for e in walk(*first.formulas)) and not _array_variables(goal):
        raise GiveUp
    return proof


def _array_variables(goal: Goal) -> bool:
    return any(dimensions(domain) for domain in goal.domains.values())


@tactic(110)
def literal_arrays(goal: Goal, prover: Prover) -> Proof | None:
    """Arrays that are given by their entries, random arrays and short sums are written out at once."""
    if not goal.conclusion.free and goal.ops.isdisjoint(("expect", "integral", *LOCAL)):
        return None
    for e in walk(*goal.formulas):
        short = e.op in ("sum", "product") and few_integers(e.args[1], e.args[2]) is not None
        if short or (e.kind in ("number", "law") and dimensions(e)):
            return None if _array_variables(goal) else _write_out(goal, prover)
    return None


@tactic(280)
def entry_by_entry(goal: Goal, prover: Prover) -> Proof | None:
    """Array variables are split into entries only after the methods for every size have been tried."""
    return _write_out(goal, prover) if _array_variables(goal) else None


@tactic(281)
def irrational_entries(goal: Goal, prover: Prover) -> Proof | None:
    """Balls cannot show that an array with roots among its entries meets an equation."""
    claim = goal.conclusion
    if goal.variables or claim.op != "eq" or claim.size > 600 or not {"array", "sqrt"} <= claim.ops:
        return None
    return prover.within(prover.remaining // 3, lambda: prover.by(goal, "entries.expand"))


@tactic(290, Cost.MODERATE)
def size_by_size(goal: Goal, prover: Prover) -> Proof | None:
    if all(domain.op != "integers" for domain in goal.domains.values()):
        return None
    for name in size_variables(goal):
        first, last = first_integer(goal.domains[name]), last_integer(goal.domains[name])
        if first is not None and last is not None and 0 <= last - first < FEW_SIZES:
            move = peel(goal, name, last - first + 1)
            return prover.within(prover.remaining * 3 // 4, lambda: prover.by(goal, *move))  # noqa: B023
    return None


def small_cases(statement: Statement, prover: Prover, steps: int) -> Certificate | None:
    """Proofs of the statement at its smallest sizes, as far as the steps reach."""
    goal = statement.core()
    names = size_variables(goal)
    starts = [max(1, first_integer(goal.domains[name]) or 1) for name in names]
    sizes = product(*(range(start, start + SMALL_SIZES) for start in starts))
    end = prover.used + steps
    proved: list[tuple[Proof, dict[str, int]]] = []
    for values in (
        sorted(sizes, key=lambda values: (max(values), sum(values)))[:MAX_SMALL_CASES] if names else ()
    ):
        case = dict(zip(names, values, strict=True))
        try:
            special = goal.fixing({name: num(k) for name, k in case.items()})
        except ShapeError:
            continue
        # Sizes outside their domains would be proved, and listed, for no better reason than that.
        if decide(core(all_of(c for c in special.facts() if not c.free)), steps=500) is Outcome.FALSE:
            continue
        constant = [h for h in special.hypotheses if not h.free]
        if any(prover.run(Goal((), (), h), steps=20, cost=Cost.CHEAP) is None for h in constant):
            continue
        proof = prover.run(special, steps=max(0, end - prover.used))
        if proof is None:
            break
        proved.append((proof, case))
    return Certificate(tuple(p for p, _ in proved), tuple(c for _, c in proved)) if proved else None
