"""Means that have no closed form: bounds from their integrands, and kernels of Gaussian pairs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.analysis.binders import RATES
from verify.judge.rules.analysis.means import MAX_ORDER, slope
from verify.language.rewrite import canonical, core, fresh, replace
from verify.language.tree import Expr, infinity, node, num, var, walk
from verify.prove.analysis.integrals import outermost
from verify.prove.analysis.maxima import sums_under_means
from verify.prove.chains import then
from verify.prove.engine import Prover, tactic


def _means(*formulas: Expr) -> list[Expr]:
    return [e for e in outermost(*formulas) if e.op == "expect"]


def as_numbers(goal: Goal, prover: Prover) -> Proof | None:
    """From the hypotheses, with each mean as an unknown number."""
    return prover.by(goal, "logic.assumption") or prover.by(
        goal, "induction.generalise", parts=[e for e in _means(*goal.formulas) if not e.shape]
    )


@tactic(22)
def by_a_lemma_on_each_term(goal: Goal, prover: Prover) -> Proof | None:
    return sums_under_means(goal, prover) if prover.lemmas and goal.conclusion.op in ("eq", "le") else None


@tactic(112)
def by_a_lemma_on_each_draw(goal: Goal, prover: Prover) -> Proof | None:
    return dominated(goal, prover) if prover.lemmas else None


@tactic(457)
def dominated(goal: Goal, prover: Prover) -> Proof | None:
    """A hinted vector names a hyperplane to leave out."""
    claim = goal.conclusion
    found = _means(claim) if claim.op == "le" and "expect" in claim.ops else []
    sized = claim.op == "le" and claim.args[0].op in ("abs", "fro")
    if not found or not (prover.lemmas or sized):
        return None
    part, law = found[0], found[0].args[1]
    normals = [core(h) for h in prover.hints if h.kind == "number" and h.shape and law.op == "gaussian"]
    move = "means.dominate", {"part": part, "off": next(iter(normals), None)}
    return prover.within(
        prover.remaining // 2, partial(then, prover, goal, move, partial(_at_a_draw, prover))
    )


def _at_a_draw(prover: Prover, goal: Goal) -> Proof | None:
    """What is assumed of means seldom bears on one draw, and sends the tables to look for their values."""
    kept = [h for h in goal.hypotheses if "expect" not in h.ops]
    if "expect" in goal.conclusion.ops or len(kept) == len(goal.hypotheses):
        return prover.prove(goal)
    attempt = partial(prover.by, goal, "logic.forget", kept=kept)
    return prover.within(prover.remaining * 3 // 4, attempt) or prover.prove(goal)


@tactic(27)
def at_each_index(goal: Goal, prover: Prover) -> Proof | None:
    """What is assumed of the means of a family is used at the variables that range over its indices."""
    if "expect" not in goal.conclusion.ops or goal.conclusion.op in ("and", "forall"):
        return None
    uses = [
        (h, [goal.variable(name)])
        for h in goal.hypotheses
        if h.op == "forall" and h.args[1].op == "integers" and "expect" in h.ops
        for name, domain in goal.variables
        if domain is h.args[1] and name in goal.conclusion.free
    ]
    attempt = partial(prover.by, goal, "quantifiers.instances", uses=uses)
    return prover.within(prover.remaining // 2, attempt) if uses else None


def _of_one_form(goal: Goal, x: Expr, e: Expr) -> tuple[Expr, Expr] | None:
    """A function and a vector a, if ``e`` is that function at a·x."""
    forms = [part for part in walk(e) if part.op == "dot" and part.args[1] is x]
    z = fresh(var("z"), {*goal.domains, *(part.value for part in walk(e) if part.op == "var")})
    if len(forms) != 1 or x.value in (body := replace(e, {forms[0]: z})).free:
        return None
    return node("lambda", z, body), forms[0].args[0]


def _steps(goal: Goal) -> Iterator[tuple[str, dict[str, object]]]:
    claim = goal.conclusion
    for part in _means(claim):
        x, law, body = part.args
        if law.op != "gaussian" or len(x.shape) != 1 or body.shape:
            continue
        factors = [_of_one_form(goal, x, e) for e in body.args] if body.op in ("mul", "pow") else [None]
        if factors[0] is None:
            continue
        f, a = factors[0]
        if body.op == "pow" and claim.op == "lt" and claim.args == (num(0), part):
            yield "means.positive", {"function": f, "axis": a, "point": num(0)}
        if body.op == "mul" and factors[1] and canonical(factors[1][0]) is canonical(f):
            squares = (e.args for e in _means(claim) if e.args[2].op == "pow")
            shapes = (_of_one_form(goal, y, square.args[0]) for y, _, square in squares)
            named = {canonical(found[0]) for found in shapes if found}
            order = max((k for k in range(MAX_ORDER + 1) if canonical(slope(f, k)) in named), default=0)
            fields: dict[str, object] = {"function": f, "first": a, "second": factors[1][1], "order": order}
            for other in _means(claim):
                pair = [_of_one_form(goal, other.args[0], e) for e in other.args[2].args]
                if other is not part and other.args[2].op == "mul" and pair[0] == (f, a) and pair[1]:
                    yield "means.price", fields | {"about": pair[1][1]}
            yield "means.price", fields


@tactic(111)
def gaussian_kernel(goal: Goal, prover: Prover) -> Proof | None:
    """E f(u) f(v) is expanded as far as the derivatives of f that the conclusion mentions.

    The centre is the correlation of another such mean in it, or else 1.
    """
    if goal.conclusion.op not in ("le", "lt") or not {"gaussian", "call"} <= goal.conclusion.ops:
        return None
    for move in _steps(goal):
        attempt = partial(then, prover, goal, move, partial(as_numbers, prover=prover), -1)
        if proof := prover.within(prover.remaining // 2, attempt):
            return proof
    return None


@tactic(109)
def kept_apart(goal: Goal, prover: Prover) -> Proof | None:
    """A function with a mean in it fails a rate if it stays above a hinted constant that does."""
    claim = goal.conclusion
    if claim.op != "not" or claim.args[0].op not in RATES or "expect" not in claim.ops:
        return None
    reach = num(1000) if infinity(claim.args[0].args[1]) else core(1 / num(1000))
    for bound in (core(h) for h in prover.hints if h.kind == "number" and not h.free and not h.shape):
        if proof := prover.by(goal, "limits.compare", bound=bound, reach=reach):
            return proof
    return None
