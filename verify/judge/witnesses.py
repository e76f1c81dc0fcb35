"""What must be shown of a point for it to count as an example or a counterexample."""

from __future__ import annotations

from typing import Any

from flint import arb, ctx, fmpq

from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import PRECISIONS, Outcome, Point
from verify.judge.evidence import Evidence, Shows, Witness
from verify.judge.kernel import Goal, Refused, check, require
from verify.judge.rules.logic import as_member, belongs
from verify.language.errors import Undecided, Undefined
from verify.language.infinity import check_infinities
from verify.language.logic import normal
from verify.language.rewrite import core, substitute
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, negation, node

_RELATIONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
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
    details: dict[str, Any] = {"found_by": witness.found_by, "checked_by": list(basis.methods)}
    if witness.shows is Shows.COUNTEREXAMPLE:
        details |= _sides(statement.conclusion, witness.point)
    scope = _SCOPES[witness.shows]
    if not statement.variables and witness.shows is not Shows.EXAMPLE:
        scope = f"the conclusion is {'false' if witness.shows is Shows.COUNTEREXAMPLE else 'undefined'}"
    rigour = "in ball arithmetic" if basis.numeric else "exactly"
    return Evidence(
        witness.shows, "witness", f"{scope}, checked {rigour}", basis.trusts, basis.numeric, details
    )


def _failing(claim: Expr) -> Expr:
    """The comparison that is to blame for a false condition, as far as evaluation can tell."""
    if claim.op == "and":
        culprits = (part for part in claim.args if decide(part, precisions=PRECISIONS[:2]) is Outcome.FALSE)
        return next(map(_failing, culprits), claim)
    return _failing(claim.args[-1]) if claim.op == "or" else claim


def _comparisons(claim: Expr) -> list[Expr]:
    joined = claim.op in ("and", "or", "implies")
    return [e for part in claim.args for e in _comparisons(part)] if joined else [claim]


def _sides(conclusion: Expr, point: Point) -> dict[str, str]:
    """The two sides of the comparison that fails, the way round that it was written, and their difference."""
    claim = _failing(normal(at(conclusion, point)))
    descending = (e for e in _comparisons(conclusion) if e.op in ("gt", "ge"))
    if claim.op in ("lt", "le") and any(normal(at(e, point)) is claim for e in descending):
        claim = node("gt" if claim.op == "lt" else "ge", *claim.args[::-1])
    if claim.op == "is_psd":
        (a,) = claim.args
        wanted = {"least_eigenvalue": core(node("eigmin", (a + a.T) / 2))}
    elif claim.op in _RELATIONS:
        wanted = {"left": claim.args[0], "right": claim.args[1], "difference": claim.args[0] - claim.args[1]}
    else:
        return {}
    shown = {name: text for name, e in wanted.items() if (text := _digits(e)) is not None}
    relation = _RELATIONS.get(claim.op)
    return shown | ({"relation": relation} if shown and relation else {})


def _digits(e: Expr) -> str | None:
    for bits in PRECISIONS[:2]:
        try:
            value = enclose(e, precision=bits)
        except (Undecided, Undefined):
            continue
        if e.shape or isinstance(value, fmpq) or value.rel_accuracy_bits() > 10 or bits == PRECISIONS[1]:
            return shown_value(value)
    return None


def shown_value(value: Any) -> str:
    """A short rational as it is, and anything else to at most 15 correct digits."""
    if not isinstance(value, fmpq | arb):
        return f"[{', '.join(map(shown_value, value))}]"
    if isinstance(value, fmpq) and value.height_bits() <= 40:
        return str(value)
    with ctx.workprec(128):
        ball = arb(value)
        return ball.str(15, radius=ball.contains(0))
