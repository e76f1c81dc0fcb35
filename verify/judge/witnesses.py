"""What must be shown of a point for it to count as an example or a counterexample."""

from __future__ import annotations

from verify.evaluate.point.ball import Point
from verify.judge.evidence import Evidence, Shows, Witness
from verify.judge.kernel import Goal, Refused, check, require
from verify.judge.rules.points import as_member, belongs
from verify.language.infinity import check_infinities
from verify.language.rewrite import core, substitute
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, negation, node

_SCOPES = {
    Shows.EXAMPLE: "the hypotheses can be met",
    Shows.COUNTEREXAMPLE: "meets every hypothesis and breaks the conclusion",
    Shows.UNDEFINED: "meets every hypothesis and leaves the conclusion undefined",
}


def at(e: Expr, point: Point) -> Expr:
    return core(substitute(core(e), point))


def obligation(statement: Statement, shows: Shows, point: Point) -> Goal:
    """The goal, without variables, which says that the point is admissible and does what is claimed."""
    require(shows in _SCOPES, "not a role for a witness")
    require(point.keys() == statement.domains.keys(), "a witness gives a value to each variable")
    require(not any(value.free for value in point.values()), "a witness has no unknowns")
    require(not any(map(infinity, point.values())), "oo is not a number")
    try:
        check_infinities(*point.values())
        point = {name: as_member(point[name], at(domain, point)) for name, domain in statement.variables}
        for name in point:
            at(statement.variable(name), point)  # checks the value's shape
        needed = [c for name, domain in statement.variables for c in belongs(point[name], at(domain, point))]
        needed += [at(h, point) for h in statement.hypotheses]
        conclusion = at(statement.conclusion, point)
    except ShapeError as error:
        raise Refused(str(error)) from error
    if shows is not Shows.EXAMPLE:
        needed.append(negation(conclusion if shows is Shows.COUNTEREXAMPLE else node("defined", conclusion)))
    return Statement((), (), core(all_of(needed)))


def examine(statement: Statement, witness: Witness) -> Evidence:
    if witness.proof is None:
        raise Refused("the witness comes without a proof")
    basis = check(witness.proof, obligation(statement, witness.shows, witness.point))
    details = {"found_by": witness.found_by, "checked_by": list(basis.methods)}
    scope = _SCOPES[witness.shows]
    if not statement.variables and witness.shows is not Shows.EXAMPLE:
        scope = f"the conclusion is {'false' if witness.shows is Shows.COUNTEREXAMPLE else 'undefined'}"
    rigour = "in ball arithmetic" if basis.numeric else "exactly"
    return Evidence(
        witness.shows, "witness", f"{scope}, checked {rigour}", basis.trusts, basis.numeric, details
    )
