"""Case splits on absolute values, signs, extrema, piecewise definitions and residues."""

from __future__ import annotations

from functools import partial
from math import lcm

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.domains import interval
from verify.language.errors import TooCostly, Undefined
from verify.language.logic import normal
from verify.language.rewrite import core, replace, unguarded
from verify.language.tree import Expr, eq, le, lt, node, num, var, walk
from verify.prove.chains import Rest
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.ranges import generalised, peel, special_case
from verify.prove.scalars.identities import eliminated, equal
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.rewriting import Instances
from verify.symbolic.scalars.signs import Signs

BRANCHING = frozenset(["abs", "sign", "min", "max", "piecewise"])
MAX_BRANCHING = 6
MAX_MODULUS = 60

# A condition, the value where it is the first that holds, and the identities that show this.
Branch = tuple[Expr, Expr, Instances]


def _branches(part: Expr) -> list[Branch]:
    x, y = part.args[0], part.args[-1]
    if part.op == "piecewise":
        return [
            (normal(test), value, []) for value, test in zip(part.args[::2], part.args[1::2], strict=True)
        ]

    def signed(u: Expr, side: int) -> Instances:
        return [("abs", [num(side), core(u)]), *[(part.op, part.args)] * (part.op != "abs")]

    if part.op == "abs":
        return [(le(0, x), x, signed(x, 1)), (le(x, 0), core(-x), signed(x, -1))]
    if part.op == "sign":
        zero = eq(x, 0), num(0), [("sign", [x])]
        return [(lt(0, x), num(1), signed(x, 1)), (lt(x, 0), num(-1), signed(x, -1)), zero]
    small, large = (x, y) if part.op == "min" else (y, x)
    side = -1 if part.op == "min" else 1
    return [(le(small, large), x, signed(x - y, side)), (le(large, small), y, signed(x - y, -side))]


def _possible(part: Expr, known: Signs) -> list[Branch]:
    """The branches that may occur. Only those of a piecewise value depend on their order."""
    found = [branch for branch in _branches(part) if not known.holds(normal(branch[0], negated=True))]
    certain = next((i for i, branch in enumerate(found) if known.holds(branch[0])), None)
    return found if certain is None else found[0 if part.op == "piecewise" else certain : certain + 1]


def _by_branches(goal: Goal, prover: Prover, part: Expr, branches: list[Branch], rest: Rest) -> Proof | None:
    """Tell the first branch from the others, and in each replace the part by its value."""
    (test, value, identities), *others = branches
    fields = {"condition": test} if others else {"old": part, "new": value}
    rule = "logic.cases" if others else "logic.rewrite"
    prover.spend(1)
    try:
        first, second, *sides = apply(rule, goal, fields).subgoals
    except Refused:
        return None
    if others:
        a = _by_branches(first, prover, part, branches[:1], rest)
        b = a and _by_branches(second, prover, part, others, rest)
    else:
        b = rest(second)
        a = b and (prover.by(first, "identities.equal", identities=identities) or prover.prove(first))
    shown = tuple(filter(None, map(prover.prove, sides))) if a and b else ()
    return Proof(rule, fields, (a, b, *shown)) if a and b and len(shown) == len(sides) else None


def _branching(goal: Goal) -> list[Expr]:
    """The scalars given by cases that the conclusion always evaluates, the outermost first."""
    claim = goal.conclusion
    if claim.ops.isdisjoint(BRANCHING) or claim.op not in ("lt", "le", "eq", "ne"):
        return []
    return [e for e in unguarded(claim) if e.op in BRANCHING and not e.shape]


@tactic(150)
def settled(goal: Goal, prover: Prover) -> Proof | None:
    """Remove a case distinction of which only one case can occur."""
    parts = _branching(goal)[: 4 * MAX_BRANCHING]
    # The normal form removes all such cases of an equation at once.
    if parts and goal.conclusion.op == "eq" and (proof := equal(goal, prover)):
        return proof
    known = Signs(goal) if parts else None
    for part in parts:
        prover.spend(1)
        if known is not None and len(branches := _possible(part, known)) == 1:
            attempt = partial(_by_branches, goal, prover, part, branches, prover.prove)
            return prover.within(prover.remaining * 3 // 4, attempt)
    return None


@tactic(640)
def split(goal: Goal, prover: Prover) -> Proof | None:
    """First without the conditions of the cases, as for |u| <= c, where they would only get in the way."""
    parts = _branching(goal)
    if not 0 < len(parts) <= MAX_BRANCHING or not (branches := _possible(parts[0], Signs(goal))):
        return None
    tests = {c for test, _, _ in branches for c in (test, normal(test, negated=True))} - {*goal.hypotheses}

    def unguarded_case(case: Goal) -> Proof | None:
        return prover.by(case, "logic.forget", kept=[h for h in case.hypotheses if h not in tests])

    values = (goal.showing(core(replace(goal.conclusion, {parts[0]: value}))) for _, value, _ in branches)
    for rest in [unguarded_case] * (not any(map(prover.looks_false, values))) + [prover.prove]:
        attempt = partial(_by_branches, goal, prover, parts[0], branches, rest)
        if proof := prover.within(prover.remaining * 2 // 3, attempt):
            return proof
    return None


def _period(goal: Goal, name: str) -> int:
    """A modulus for the variable that would remove a floor, a test of integrality or a power of -1."""
    algebra, found = Algebra(), 1
    for e in walk(*goal.formulas):
        if name in e.free and e.op in ("floor", "is_integer"):
            form = algebra.form(e.args[0])
            found = lcm(found, *(int(c.q) for c in form.top.coeffs() if form.bottom.is_one()))
        elif name in e.free and e.op == "pow" and e.args[0] is num(-1):
            found = lcm(found, 2)
    return found


def _by_remainders(goal: Goal, prover: Prover, name: str, modulus: int) -> Proof | None:
    """Write an integer as m q + r, for each remainder r in turn."""
    n = goal.variable(name)
    wider, q = goal.introducing(var("q"), interval(integers=True))
    wider, r = wider.introducing(var("r"), interval(0, modulus, closed=(True, False), integers=True))

    def each(general: Goal) -> Proof | None:
        move, premises = peel(general, r.value, modulus), []
        for k, case in enumerate(apply(move[0], general, move[1]).subgoals):
            if (premise := eliminated(case, prover, name, modulus * q + k)) is None:
                return None
            premises.append(premise)
        return Proof(*move, tuple(premises))

    quotient = node("floor", n / modulus)
    values = {q.value: quotient, r.value: n - modulus * quotient}
    return special_case(
        prover, goal, generalised(goal, wider.assuming(eq(n, modulus * q + r)), **values), each
    )


@tactic(660, Cost.MODERATE)
def residues(goal: Goal, prover: Prover) -> Proof | None:
    if goal.conclusion.op not in ("lt", "le", "eq", "ne", "is_integer", "not", "false"):
        return None
    for name, domain in goal.variables:
        # After a split the variable has a hypothesis that m q + r is an integer.
        done = any(
            h.op == "is_integer" and h.free == {name} and h.args[0].op == "add" for h in goal.hypotheses
        )
        done = done or any(d.shape for d in goal.domains.values() if name in d.free)
        try:
            modulus = _period(goal, name) if domain.op == "integers" and not done else 1
        except (TooCostly, Undefined):
            return None
        if 1 < modulus <= MAX_MODULUS:
            attempt = partial(_by_remainders, goal, prover, name, modulus)
            return prover.within(prover.remaining // 2, attempt)
    return None
