"""Moves that change the range of a variable."""

from __future__ import annotations

from dataclasses import replace

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.tree import Expr, integer, num
from verify.prove.chains import Move, Rest
from verify.prove.engine import Prover


def first_integer(domain: Expr) -> int | None:
    """The least member of an integer range whose lower bound is a literal integer."""
    low = integer(domain.args[0]) if domain.op == "integers" else None
    return None if low is None else low + (not domain.value[0])


def last_integer(domain: Expr) -> int | None:
    high = integer(domain.args[1]) if domain.op == "integers" else None
    return None if high is None else high - (not domain.value[1])


def peel(goal: Goal, name: str, count: int) -> Move:
    """The first few values of an integer variable one by one, and then the rest together."""
    first = first_integer(goal.domains[name])
    points = [] if first is None else [num(first + k) for k in range(count)]
    return "logic.divide", {"name": name, "points": points}


def generalised(goal: Goal, general: Goal, /, **values: Expr) -> Move:
    """The move to a statement of which the goal is a case. Variables without a value stand for themselves."""
    given = {name: values[name] if name in values else goal.variable(name) for name in general.domains}
    return "citations.use", {"statement": general, "values": given}


def confined(goal: Goal, name: str, domain: Expr, dropped: Expr | None = None) -> Move:
    """The move to another range that a variable lies in, which may say all that a hypothesis did."""
    variables = (*(pair for pair in goal.variables if pair[0] != name), (name, domain))
    hypotheses = tuple(h for h in goal.hypotheses if h is not dropped)
    return generalised(goal, replace(goal, variables=variables, hypotheses=hypotheses))


def special_case(prover: Prover, goal: Goal, move: Move, show: Rest) -> Proof | None:
    """Make such a move: ``show`` the general statement, and see that the goal is a case of it."""
    prover.spend(2)
    try:
        general, admissible, same = apply(move[0], goal, move[1]).subgoals
    except Refused:
        return None
    second = prover.prove(admissible)
    first = second and show(general)
    third = first and prover.by(same, "logic.assumption")
    return Proof(*move, (first, second, third)) if first and second and third else None
