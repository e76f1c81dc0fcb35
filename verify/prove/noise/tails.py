"""Bounds on chances and on sums of means, by the usual supermartingales and by those that are hinted."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain as joined

from verify.judge.kernel import Goal, Proof, Refused
from verify.judge.rules.analysis.limits import as_rate
from verify.judge.rules.noise.conditioning import watched
from verify.language.errors import Undecided, Undefined
from verify.language.logic import parts
from verify.language.means import averaged, mean
from verify.language.rewrite import core, rebuild, replace, substitute
from verify.language.tree import Expr, le, node, total, walk
from verify.prove.chains import then
from verify.prove.engine import Prover, tactic
from verify.prove.noise.forms import ONE, ZERO, Forms, hinted, mentions
from verify.prove.noise.invariants import invariant
from verify.symbolic.noise.chains import STREAMS, Chain, is_noisy
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import Signs


def extremes(signs: Signs, e: Expr, laws: list[tuple[Expr, Expr]]) -> tuple[Expr, Expr] | None:
    """The least and the greatest of the values at the corners of the laws' supports, if signs tell."""
    values, algebra = [e], Algebra()
    for z, law in laws:
        corners = law.args if law.op == "uniform" else law.args[0].args if law.args[0].op == "array" else ()
        if not corners or law.op not in ("uniform", "discrete"):
            return None
        values = [core(substitute(value, {z.value: corner})) for value in values for corner in corners]

    def below(a: Expr, b: Expr) -> bool:
        return signs.holds(le(0, core(algebra.simplified(b - a))))

    low = next((a for a in values if all(below(a, b) for b in values)), None)
    high = next((b for b in values if all(below(a, b) for a in values)), None)
    return None if low is None or high is None else (algebra.simplified(low), algebra.simplified(high))


def _exponent(e: Expr) -> Expr:
    """The sum of the arguments of the exponentials among the factors."""
    if e.op in ("mul", "div"):
        return node("add" if e.op == "mul" else "sub", *map(_exponent, e.args))
    return e.args[0] if e.op == "exp" else ZERO


@tactic(119)
def exponential_means(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if (
        claim.op != "le"
        or claim.args[0].op != "expect"
        or "exp" not in claim.args[0].ops
        or "fvar" in claim.ops
    ):
        return None
    laws, body = averaged(claim.args[0])
    before, after = parts(claim.args[1], "add"), parts(body, "add")
    if len(before) != len(after) or any(law.op in STREAMS for _, law in laws):
        return None
    forms, options = Forms(goal, Chain(goal.domains, claim), prover), list[list[tuple[object, ...]]]([[], []])
    try:
        for c, term in zip(before, after, strict=True):
            y = forms.neat(forms.form(_exponent(term) - _exponent(c)))
            if (ends := extremes(forms.signs, y, laws)) is None:
                return None
            centre = forms.neat(forms.form(forms.mean(laws, y)))
            options[0].append((c, y, "range", ends[0], forms.neat(forms.form(ends[1] - ends[0]))))
            options[1].append((c, y, "variance", centre, forms.neat(forms.form(ends[1] - centre))))
    except (Undecided, Undefined):
        return None
    attempts = (partial(prover.by, goal, "noise.exponential", terms=terms) for terms in options)
    return next(filter(None, (prover.within(prover.remaining // 2, attempt) for attempt in attempts)), None)


def _restarted(chain: Chain, bound: Expr, last: Expr | None, event: Expr | None) -> Iterator[Expr]:
    """The bound itself, for a run that starts from the state with the steps that are left."""
    values = {
        start.value: s
        for s, start in chain.starts.items()
        if start.op == "var" and start.value in chain.known
    }
    level, size = event.args if event is not None else (ZERO, ZERO)
    if not values and level.op == "var" and chain.at_start(size) is ZERO:
        values = {level.value: level - size}
    if values and last is not None:
        values |= {name: node("var", value=name) - chain.clock for name in last.free}
    if not bound.free.isdisjoint(values):
        yield substitute(bound, values)


def _chernoff(forms: Forms, excess: Expr, last: Expr) -> list[Expr]:
    """Exponentials of a quantity whose steps do not depend on the state, each with its best rate."""
    chain = forms.chain

    def neat(e: Expr) -> Expr:
        return forms.neat(forms.form(e))

    if chain.once:
        return []
    step = neat(chain.later(excess, chain.clock) - excess)
    if mentions(step, [*chain.steps, chain.clock]) or any(law.op != "iid" for law in chain.laws.values()):
        return []
    drift = neat(forms.averaged(step))
    gap, variance = neat(-chain.at_start(excess) - last * drift), neat(forms.averaged((step - drift) ** 2))
    ends = extremes(forms.signs, step, [(z, law.args[0]) for z, law in chain.drawn_in(step)])
    spreads = (
        [variance]
        if ends is None
        else [(ends[1] - ends[0]) ** 2 / 4, variance + (ends[1] - drift) * gap / (3 * last)]
    )
    rates = (neat(gap / (last * spread)) for spread in spreads)
    left = last - chain.clock
    return [node("exp", rate * (excess + left * neat(drift + gap / (2 * last)))) for rate in rates]


def _for_an_event(forms: Forms, event: Expr, last: Expr | None) -> Iterator[Expr]:
    level, size = event.args
    sided = [size.args[0], -size.args[0]] if size.op == "abs" else [size]
    if last is not None and size.op != "fro":
        with suppress(Undecided, Undefined):
            yield from map(total, zip(*(_chernoff(forms, x - level, last) for x in sided), strict=True))
    if mentions(level, forms.chain.steps):
        return
    square = node("dot", *size.args * 2) if size.op == "fro" else sided[0] ** 2
    for power, scale in [(size, level)] * (size.op not in ("abs", "fro")) + [(square, level**2)]:
        growth = ZERO
        with suppress(Undecided, Undefined):
            growth = forms.neat(found[1]) if (found := forms.affine(power)) else ZERO
        if growth is ZERO:
            yield power / scale
        elif last is not None:
            yield (power + (last - forms.chain.clock) * growth) / scale


def concluded(goal: Goal, prover: Prover) -> Proof | None:
    """From the hypotheses, with each mean along a run as an unknown number."""
    sums = [e for e in walk(*goal.formulas) if e.op == "sum" and is_noisy(e.args[3])]
    means = [e for e in walk(*goal.formulas) if is_noisy(e) and e.free <= goal.domains.keys()]
    outer = [e for e in (*sums, *means) if not any(e in walk(*other.args) for other in (*sums, *means))]
    return prover.by(goal, "induction.generalise", parts=outer)


def by_supermartingale(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    found = [e for e in walk(claim.args[0]) if is_noisy(e.args[3] if e.op == "sum" else e)]
    if claim.op == "eq" or not found or claim.args[1].ops & {*STREAMS}:
        return None
    part = found[-1]
    try:
        chain, how, last, seen = watched(goal, part)
    except (Refused, Undecided):
        return None
    forms, potentials = Forms(goal, chain, prover), hinted(chain, prover.hints)[0]
    test = parts(seen, "and")[-1] if how == "any" else seen.args[1] if seen.op == "piecewise" else seen
    if how == "end" and test is seen and not potentials:
        return None
    event = test if test.op in ("lt", "le") and how != "each" else None
    if event is not None and not mentions(event.args[1], chain.steps):
        event = le(-event.args[1], -event.args[0])
    guesses = _for_an_event(forms, event, last) if event is not None else ()
    restarts = _restarted(chain, claim.args[1], last, event) if part is claim.args[0] else ()
    kept = invariant(goal, chain, prover)
    for potential in dict.fromkeys(map(core, joined(potentials, guesses, restarts))):
        enough = replace(claim, {part: chain.initially(potential)})
        if prover.looks_false(goal.showing(enough)):
            continue
        fields: dict[str, object] = {"part": part, "potential": potential, "invariant": kept}
        try:
            fields["controls"] = forms.controls(
                potential - chain.later(potential, chain.clock) - (seen if how == "each" else 0)
            )
        except (Undecided, Undefined):
            continue

        def bounded(wider: Goal, fields: dict[str, object] = fields) -> Proof | None:
            return then(prover, wider, ("noise.supermartingale", fields), partial(concluded, prover=prover))

        attempt = partial(then, prover, goal, ("logic.lemmas", {"statements": [enough]}), bounded, -1)
        if proof := prover.within(prover.remaining * 2 // 3, attempt):
            return proof
    return None


def _markov(part: Expr) -> Iterator[Expr]:
    """The chance that a size reaches a level is at most the mean of a power of their ratio."""
    laws, body = averaged(part)
    if body.op == "piecewise" and body.args[1].op in ("lt", "le"):
        level, size = body.args[1].args
        for k in () if mentions(level, (x for x, _ in laws)) else (2, 1, 4):
            inner = size.args[0] if size.op == "abs" and k > 1 else size
            yield core(mean(laws, inner**k if k > 1 else inner) / level**k)


def by_markov(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op == "eq" or not is_noisy(claim.args[0]):
        return None
    for middle in _markov(claim.args[0]):
        lemmas = [rebuild(claim, [middle, claim.args[1]]), le(claim.args[0], middle)]
        move = "logic.lemmas", {"statements": lemmas}
        attempt = partial(then, prover, goal, move, partial(concluded, prover=prover), -1)
        if proof := prover.within(prover.remaining // 2, attempt):
            return proof
    return None


def vanishing(goal: Goal, prover: Prover) -> Proof | None:
    """A chance tends to 0, or falls at a rate, if Markov's bound on it does."""
    rate = as_rate(goal.conclusion)
    if rate.op not in ("bigO", "littleo"):
        return None
    for part in filter(is_noisy, walk(rate.args[2])):
        for bound in _markov(part):
            attempt = partial(prover.by, goal, "limits.compare", bound=bound, reach=ONE)
            if proof := prover.within(prover.remaining // 2, attempt):
                return proof
    return None


def by_size(goal: Goal, prover: Prover) -> Proof | None:
    """A bound on the absolute value of what is linear in means, from one on each side."""
    claim = goal.conclusion
    if claim.op == "eq" or claim.args[0].op != "abs":
        return None
    sides = [rebuild(claim, [e, claim.args[1]]) for e in (claim.args[0].args[0], -claim.args[0].args[0])]
    return then(prover, goal, ("logic.lemmas", {"statements": sides}), partial(concluded, prover=prover), -1)
