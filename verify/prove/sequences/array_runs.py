"""Recursions on arrays. They are taken apart before the arrays are written out, which would hide them."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.sequences.induction import index_form
from verify.language.rewrite import canonical, rebuild, substitute
from verify.language.tree import Expr, integer, num, walk
from verify.prove.arrays.citing import by_law
from verify.prove.chains import Move
from verify.prove.engine import GiveUp, Prover, tactic
from verify.prove.ranges import first_integer

MAX_GAP = 3


def _runs(goal: Goal, *formulas: Expr) -> list[Expr]:
    """The recursions on arrays that depend on the goal's variables alone."""
    found = (e for f in formulas if "recur" in f.ops for e in walk(f) if e.op == "recur" and e.shape)
    return [e for e in found if e.free <= goal.domains.keys()]


def _ahead(run: Expr, last: Expr) -> int | None:
    """How far the run goes beyond an index, if that is a few steps."""
    gap = integer(index_form(run.args[-2] - last))
    return gap if gap is not None and 0 <= gap <= MAX_GAP else None


def _move(goal: Goal, run: Expr) -> Move | None:
    """A step toward a state that a hypothesis gives, or toward the start."""
    for h in goal.hypotheses:
        for side, value in (h.args, h.args[::-1]) if h.op == "eq" else ():
            if side.op != "recur" or "recur" in value.ops or (gap := _ahead(run, side.args[-2])) is None:
                continue
            if canonical(side) is canonical(rebuild(run, [*run.args[:-2], side.args[-2], run.args[-1]])):
                return (
                    ("induction.unfold", {"part": run, "how": "last"})
                    if gap
                    else ("logic.rewrite", {"old": run, "new": value})
                )
    if _behind(goal, run):
        return "induction.unfold", {"part": run, "how": "last"}
    gap = _ahead(run, run.args[-3])
    return None if gap is None else ("induction.unfold", {"part": run, "how": "last" if gap else "empty"})


def _behind(goal: Goal, run: Expr) -> bool:
    """Whether the hypotheses speak of the same recursion a few steps earlier."""
    earlier = (e for h in goal.hypotheses if "recur" in h.ops for e in walk(h) if e.op == "recur")
    return any(
        e.shape == run.shape and e.args[-1] is run.args[-1] and _ahead(run, e.args[-2]) for e in earlier
    )


@tactic(26)
def tabulated_states(goal: Goal, prover: Prover) -> Proof | None:
    """A vector of runs of one scalar recursion is taken back a step in all its entries."""
    claim = goal.conclusion
    if claim.op != "eq" or not claim.args[0].shape or not {"tabulate", "recur"} <= claim.ops:
        return None
    if all(side.op == "tabulate" for side in claim.args):
        return by_law(goal, prover, "entrywise", *claim.args)
    for table in walk(claim):
        if table.op == "tabulate" and table.free <= goal.domains.keys() and table.args[2].op == "recur":
            run = table.args[2]
            a, t, start, first, last, step = run.args
            if _ahead(run, first) == 0:
                entry = start
            elif _ahead(run, first) or _behind(goal, run):
                index = index_form(last - 1)
                entry = substitute(
                    step, {a.value: rebuild(run, [a, t, start, first, index, step]), t.value: index}
                )
            else:
                continue
            return prover.by(goal, "logic.rewrite", old=table, new=rebuild(table, [*table.args[:2], entry]))
    return None


@tactic(25)
def array_states(goal: Goal, prover: Prover) -> Proof | None:
    runs = _runs(goal, goal.conclusion)
    for run in runs if goal.conclusion.free else ():
        if (move := _move(goal, run)) is not None:
            if (proof := prover.by(goal, *move)) is None:
                raise GiveUp
            return proof
    return None


@tactic(85)
def array_induction(goal: Goal, prover: Prover) -> Proof | None:
    """For a claim that gives the state, outright or up to some unknowns."""
    claim = body = goal.conclusion
    while body.op == "exists":
        body = body.args[2]
    runs = _runs(goal, claim)
    if not any(e.op == "eq" and run in e.args for run in runs for e in walk(body)) or _runs(
        goal, *goal.hypotheses
    ):
        return None
    for name, domain in goal.variables:
        first = first_integer(domain)
        if first is not None and all(name in run.args[-2].free - run.args[-1].free for run in runs):
            attempt = partial(prover.by, goal, "induction.induct", name=name, first=num(first))
            return prover.within(prover.remaining * 7 // 8, attempt)
    return None
