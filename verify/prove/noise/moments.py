"""Means of polynomials along linear dynamics, as recursions without noise, and what becomes of those."""

from __future__ import annotations

from collections.abc import Iterator
from math import factorial
from typing import Any

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.analysis.binders import LOCAL, beneath
from verify.judge.rules.noise.conditioning import averaged_at
from verify.language.errors import Undecided, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, eq, infinity, product, total, walk
from verify.prove.analysis.integrals import outermost
from verify.prove.chains import then
from verify.prove.engine import Prover
from verify.prove.noise.forms import ONE, ZERO, Forms
from verify.symbolic.noise.chains import is_noisy


def _recursions(goal: Goal, part: Expr, prover: Prover, *, solved: bool) -> Iterator[dict[str, Any]]:
    """Fields for the rule. If ``solved``, first those that give a formula in powers."""
    chain, clock, body = averaged_at(goal, part)
    forms = Forms(goal, chain, prover)
    now, neat = forms.averaged(body), forms.neat
    weights, zero, one = forms.split(now, chain.steps), forms.number(0), forms.number(1)
    if not weights.keys() - {ONE}:
        raise Undecided("it does not depend on the state")
    if clock.free.isdisjoint(now.free) and (found := forms.affine(now)):
        a, b = found
        if solved and a != one and chain.clock.value not in neat(a).free | neat(b).free:
            level = neat(b / (one - a))
            yield {"features": [core(now - level)], "rows": [[neat(a), ZERO]], "weights": [ONE, level]}
        yield {"features": [now], "rows": [[neat(a), neat(b)]], "weights": [ONE, ZERO]}
        return
    rows = forms.closure(weights)
    order = [*rows, ONE]
    if solved and (modes := _modes(forms, rows, weights)):
        yield modes
    if solved and (martingale := _martingale(forms, rows, weights, clock)) is not None:
        yield {"features": [martingale], "rows": [[ONE, ZERO]], "weights": [ONE, ZERO]}
    yield {
        "features": list(rows),
        "rows": [[neat(row.get(m, zero)) for m in order] for row in rows.values()],
        "weights": [neat(weights.get(m, zero)) for m in order],
    }


def _martingale(forms: Forms, rows: dict[Expr, Any], weights: dict[Expr, Any], clock: Expr) -> Expr | None:
    """The mean at the end given the state, if a step changes each monomial only by lower ones."""
    zero, terms, left = forms.number(0), list[Expr](), clock - forms.chain.clock
    if any(forms.chain.clock.value in a.free for a in forms.atoms):
        return None
    for j in range(len(rows) + 2):
        if not (weights := {m: c for m, c in weights.items() if c != zero}):
            return core(total(terms))
        ways = product(left - i for i in range(j)) / factorial(j)
        terms.append(ways * total(forms.neat(c) * m for m, c in weights.items()))
        weights = {
            k: sum((c * rows[m].get(k, zero) for m, c in weights.items() if m is not ONE), zero)
            - (zero if k is ONE else weights.get(k, zero))
            for k in (*rows, ONE)
        }
    return None


def _modes(forms: Forms, rows: dict[Expr, Any], weights: dict[Expr, Any]) -> dict[str, Any] | None:
    """If each monomial leads only to itself and to lower ones, the combinations that a step merely scales."""
    zero, modes = forms.number(0), dict[Expr, dict[Expr, Any]]({ONE: {ONE: forms.number(1)}})
    rows = {ONE: modes[ONE], **rows}

    def in_modes(combination: dict[Expr, Any]) -> dict[Expr, Any]:
        found, rest = {}, dict(combination)
        for m in reversed(modes):
            found[m] = c = rest.get(m, zero)
            rest |= {k: rest.get(k, zero) - c * x for k, x in modes[m].items()}
        return found

    while ready := [m for m in rows if m not in modes and rows[m].keys() - {m} <= modes.keys()]:
        m, mode = ready[0], {ready[0]: forms.number(1)}
        for lower, c in in_modes(rows[m]).items():
            gap = rows[m].get(m, zero) - rows[lower].get(lower, zero)
            if c != zero and gap == zero:
                return None
            mode |= {k: mode.get(k, zero) + c / gap * x for k, x in modes[lower].items() if c != zero}
        modes[m] = mode
    shares, used = in_modes(weights), list(modes)[1:]
    if len(modes) < len(rows) or any(forms.chain.clock.value in a.free for a in forms.atoms):
        return None
    return {
        "features": [core(total(forms.neat(c) * k for k, c in modes[m].items())) for m in used],
        "rows": [[forms.neat(rows[m].get(m, zero)) if k is m else ZERO for k in (*used, ONE)] for m in used],
        "weights": [forms.neat(shares[m]) for m in (*used, ONE)],
    }


def innermost(goal: Goal, e: Expr) -> list[Expr]:
    """The means of numbers along a run that hold no other, and mention only the goal's variables."""
    found = [
        part for part in walk(e) if is_noisy(part) and part.free <= goal.domains.keys() and not part.shape
    ]
    return [part for part in found if not any(other in found for other in walk(part) if other is not part)]


def by_moments(goal: Goal, prover: Prover) -> Proof | None:
    for part in innermost(goal, goal.conclusion)[:1]:
        try:
            for fields in _recursions(goal, part, prover, solved=True):
                attempt = lambda fields=fields, part=part: then(  # noqa: E731
                    prover, goal, ("noise.moments", {"part": part, **fields}), prover.prove
                )
                if proof := prover.within(prover.remaining * 2 // 3, attempt):
                    return proof
        except (Undecided, Undefined, Refused):
            return None
    return None


def beneath_a_binder(goal: Goal, prover: Prover) -> Proof | None:
    """The same for a mean that depends on the index of a limit, a rate or a sum."""
    for binder in outermost(goal.conclusion):
        far = binder.op in LOCAL and infinity(binder.args[1]) == 1
        if not far and binder.op != "sum":
            continue
        x = binder.args[0]
        try:
            wider, names = beneath(goal, binder, ONE)
            y, bodies = names[x.value], OPERATORS[binder.op].split(binder.args)[2]
            olds = [e for e in walk(*bodies) if is_noisy(e) and e.free <= goal.domains.keys() | {x.value}]
            for old in olds[:1]:
                part = substitute(old, names)
                fields = {"part": part, **next(_recursions(wider, part, prover, solved=not far))}
                value = (
                    apply("noise.moments", wider.showing(eq(part, 0)), fields).subgoals[0].conclusion.args[0]
                )

                def same(g: Goal, fields: dict[str, Any] = fields) -> Proof | None:
                    return then(prover, g, ("noise.moments", fields), prover.prove)

                data = {"binder": binder, "old": old, "new": substitute(value, {y.value: x})}
                equal, rest = apply("integrals.inside", goal, data).subgoals
                if rest != goal and (first := same(equal)) and (second := prover.prove(rest)):
                    return Proof("integrals.inside", data, (first, second))
        except (Undecided, Undefined, Refused):
            continue
    return None
