"""Lemmas and universal hypotheses, used at the values that make them fit the goal."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from itertools import product

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, core, fresh, replace, substitute
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, infinity, num, var, walk
from verify.prove.analysis.integrals import outermost
from verify.prove.analysis.means import as_numbers
from verify.prove.engine import Lemma, Prover, tactic
from verify.prove.instances import from_instance
from verify.symbolic.scalars.field import Algebra


def match(pattern: Expr, e: Expr, names: Collection[str]) -> dict[str, Expr] | None:
    """Values of these variables that turn the pattern into ``e``, but for the names of bound variables."""
    values: dict[str, Expr] = {}

    def fits(a: Expr, b: Expr) -> bool:
        if a.op == "var" and a.value in names:
            values.setdefault(a.value, b)
            return True
        if a.free.isdisjoint(names):
            return True
        return a.op == b.op and len(a.args) == len(b.args) and all(map(fits, a.args, b.args))

    with suppress(ShapeError):
        if fits(pattern, e) and canonical(core(substitute(pattern, values))) is canonical(e):
            return values
    return None


def _uses(goal: Goal, lemma: Lemma) -> Iterator[tuple[dict[str, Expr], Expr]]:
    """Values at which a part of the lemma's conclusion, or a side of one, occurs in the goal's, or else a
    hypothesis of the lemma among the goal's.
    """
    taken = {
        e.value for e in walk(*goal.formulas, *lemma.values.values()) if e.op == "var"
    } | goal.domains.keys()
    values, unknowns = dict(lemma.values), set()
    for name, domain in lemma.statement.variables:
        if name not in values:
            values[name] = fresh(var(name, *(core(substitute(n, values)) for n in domain.shape)), taken)
            taken.add(values[name].value)
            unknowns.add(values[name].value)
    terms = [e for e in walk(goal.conclusion) if e.free <= goal.domains.keys()]
    for said in parts(normal(core(substitute(lemma.statement.conclusion, values))), "and"):
        sides = [side.args[0] if side.op == "abs" else side for side in said.args]
        pattern = next((p for p in (*sides, said) if unknowns <= p.free and p.op != "var"), None)
        if goal.conclusion.op == "or":
            # An implication is first taken apart, since its premise may be what the lemma needs.
            pattern, terms = said, [goal.conclusion]
        if pattern is None:
            continue
        for e in terms:
            if (
                e.op == pattern.op
                and (found := match(pattern, e, unknowns)) is not None
                and len(found) == len(unknowns)
            ):
                yield {name: core(substitute(value, found)) for name, value in values.items()}, e
    if unknowns.isdisjoint(substitute(lemma.statement.conclusion, values).free):
        # Only its hypotheses can choose them, as when it speaks of something that the goal says exists.
        needs = (normal(core(substitute(h, values))) for h in lemma.statement.hypotheses)
        for need, h in product(needs, goal.hypotheses):
            if (found := match(need, h, unknowns)) is not None and len(found) == len(unknowns):
                yield {name: core(substitute(value, found)) for name, value in values.items()}, h


@tactic(23)
def open_lemmas(goal: Goal, prover: Prover) -> Proof | None:
    """A claim that is used for every value of some variables."""
    if goal.conclusion.op in ("and", "forall"):
        return None
    for lemma in prover.lemmas:
        for values, part in _uses(goal, lemma):
            data = {"statement": lemma.statement, "values": values}
            try:
                _, admissible, rest = apply("citations.use", goal, data).subgoals
            except Refused:
                continue
            before, prover.lemmas = prover.lemmas, [other for other in prover.lemmas if other is not lemma]
            try:
                first = prover.within(prover.remaining * 2 // 3, partial(prover.prove, admissible))
                second = first and ((part.op == "expect" and as_numbers(rest, prover)) or prover.prove(rest))
            finally:
                prover.lemmas = before
            if first and second:
                return Proof("citations.use", data, (lemma.proof, first, second))
    return None


@tactic(26)
def fitting_hypothesis(goal: Goal, prover: Prover) -> Proof | None:
    """The conclusion is a universal hypothesis about arrays, at some array."""
    for h in goal.hypotheses:
        if h.op == "forall" and h.args[0].op == "var" and h.args[0].shape:
            x = fresh(
                h.args[0], {e.value for e in walk(*goal.formulas) if e.op == "var"} | goal.domains.keys()
            )
            found = match(substitute(h.args[2], {h.args[0].value: x}), goal.conclusion, [x.value])
            if found and (proof := from_instance(goal, prover, h, found[x.value])):
                return proof
    return None


@tactic(193)
def named_index(goal: Goal, prover: Prover) -> Proof | None:
    """An index with some property may be the latest that the hypotheses speak of in that range."""
    claim = goal.conclusion
    if claim.op != "exists" or claim.args[1].op != "integers" or "entry" not in claim.ops:
        return None
    for name, domain in reversed(goal.variables):
        if domain is claim.args[1] and any(name in h.free for h in goal.hypotheses):
            attempt = partial(prover.by, goal, "logic.exhibit", value=goal.variable(name))
            return prover.within(prover.remaining // 2, attempt)
    return None


@tactic(24)
def termwise(goal: Goal, prover: Prover) -> Proof | None:
    """Compare finite sums term by term, so that a lemma about one term can be used."""
    claim = goal.conclusion
    sums = [e for e in outermost(claim) if e.op == "sum" and not e.shape] if prover.lemmas else []
    if len(sums) < 2 or claim.op not in ("eq", "le", "lt") or any(map(infinity, sums[0].args[1:3])):
        return None
    names = {part: fresh(var(f"sum{i}"), goal.domains) for i, part in enumerate(sums)}
    gap = replace(claim.args[1] - claim.args[0], names)
    try:
        weights = [core(Algebra().simplified(derivative(gap, x.value))) for x in names.values()]
    except (NoDerivative, Undecided, Undefined):
        return None
    if all(weight is num(0) for weight in weights):
        return None
    attempt = partial(prover.by, goal, "integrals.compare", parts=sums, weights=weights, level=num(0))
    return prover.within(prover.remaining * 2 // 3, attempt)
