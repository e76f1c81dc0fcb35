"""Universal quantifiers of a conclusion, searched as if they were the statement's own variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from verify.estimate.evaluation import evaluating_rule
from verify.evaluate.point.ball import Point
from verify.judge.evidence import Shows, Witness
from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.witnesses import obligation
from verify.language.logic import normal, parts
from verify.language.rewrite import substitute
from verify.language.statement import Statement
from verify.language.tree import Expr


def opened(statement: Statement) -> Iterator[Statement]:
    """Statements with more variables, any counterexample of which is one of the original."""
    for part in parts(normal(statement.conclusion), "and"):
        *guards, claim = parts(part, "or")
        if claim.op == "forall":
            wider, x = statement.introducing(*claim.args[:2])
            wider = wider.assuming(*(normal(g, negated=True) for g in guards))
            wider = wider.showing(substitute(claim.args[2], {claim.args[0].value: x}))
            yield from list(opened(wider)) or [wider]


def evaluated(statement: Statement, shows: Shows, point: Point, found_by: str) -> Witness:
    """A witness whose proof is evaluation, by the rule that it needs."""
    with suppress(Refused):
        rule = evaluating_rule(obligation(statement, shows, point).conclusion)
        return Witness(shows, point, Proof(rule), found_by)
    return Witness(shows, point, found_by=found_by)


def closed(statement: Statement, point: Point, found_by: str) -> Witness:
    """The witness for a counterexample of an opened statement. Its proof exhibits the inner values."""
    outer = {name: point[name] for name in statement.domains}
    inner = [value for name, value in point.items() if name not in outer]
    try:
        proof = _exhibited(obligation(statement, Shows.COUNTEREXAMPLE, outer), inner)
    except Refused:
        proof = None
    return Witness(Shows.COUNTEREXAMPLE, outer, proof, found_by)


def _exhibited(goal: Goal, values: Sequence[Expr]) -> Proof:
    def by(rule: str, data: object = None, rest: Sequence[Expr] = values) -> Proof:
        return Proof(rule, data, tuple(_exhibited(g, rest) for g in apply(rule, goal, data).subgoals))

    claim = goal.conclusion
    if normal(claim) is not claim:
        return by("logic.normalise")
    if "exists" not in claim.ops or not values:
        return by(evaluating_rule(claim))
    if claim.op == "exists":
        return by("logic.exhibit", {"value": values[0]}, values[1:])
    for index in range(len(claim.args)) if claim.op == "or" else ():
        try:
            return by("logic.choose", {"index": index})
        except Refused:
            continue
    return by("logic.split")
