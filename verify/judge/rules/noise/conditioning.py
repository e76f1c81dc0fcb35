"""Conditioning on the past, which turns a claim about a run into one about a step from an arbitrary state.

The fields are in the variables of the ``Chain`` that a rule reads from its goal. An ``invariant`` is a
condition on the state and the clock, which is shown to hold at the start and to pass along every step.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from verify.judge.kernel import Goal, Step, assumed, require, rule, term
from verify.judge.rules.conditions import left_to_define, scalar
from verify.judge.rules.logic import defined, replacing
from verify.language.domains import everywhere, interval
from verify.language.laws import LAWS
from verify.language.logic import normal
from verify.language.means import mean
from verify.language.rewrite import core, rebuild, replace, substitute
from verify.language.tree import (
    Expr,
    all_of,
    eq,
    infinity,
    integer,
    le,
    lt,
    node,
    num,
    total,
    truth,
    var,
    walk,
)
from verify.symbolic.noise.chains import Chain, is_noisy, offset
from verify.symbolic.noise.growth import is_integrable, is_measurable
from verify.symbolic.tables.linearity import unaveraged

ALWAYS = truth(True)
# For each draw z in turn, u and q in u·z + q (v - |z|²), where v bounds the mean of |z|².
Controls: TypeAlias = Sequence[tuple[Expr, Expr]]
_TRUSTS = ("conditioning",)


def at_any_state(goal: Goal, chain: Chain, last: Expr | None = None) -> Goal:
    """The goal with variables for the state and for the clock, which is at most ``last``."""
    states = ((s.value, everywhere(*s.shape)) for s in chain.steps)
    clock = (chain.clock.value, interval(0, last, integers=True))
    return Goal((*goal.variables, clock, *states), goal.hypotheses, goal.conclusion)


def outcomes(goal: Goal, draws: list[tuple[Expr, Expr]]) -> Iterator[tuple[Goal, dict[str, Expr]]]:
    """Goals, each with values for the draws, that together cover all that can be drawn."""
    if not draws:
        yield goal, {}
        return
    (z, stream), law = draws[0], draws[0][1].args[0]
    if law.op != "discrete":
        wider, y = goal.introducing(
            z, LAWS[law.op].support(law) if stream.op == "iid" else everywhere(*z.shape)
        )
        options = [(wider, y)]
    elif law.args[0].op == "array":
        options = [(goal, value) for value in law.args[0].args]
    else:
        wider, i = goal.introducing(z, interval(0, core(law.args[0].shape[0] - 1), integers=True))
        options = [(wider.assuming(lt(0, node("entry", law.args[1], i))), node("entry", law.args[0], i))]
    for wider, value in options:
        yield from ((inner, {z.value: value, **rest}) for inner, rest in outcomes(wider, draws[1:]))


def _runs(goal: Goal, chain: Chain, here: Goal, invariant: Expr) -> list[Goal]:
    """The laws, the start and each step from ``here`` are defined, and the invariant is kept."""
    for law in chain.laws.values():
        if law.op == "drawn":
            require(goal.domains.get(law.args[0].value, law).op == "centred", "nothing is known of the law")
            require(len(chain.laws) == 1, "a centred process may depend on another stream")
    found = list(left_to_define(goal, *chain.laws.values()))
    for at, states, kept in (
        (goal, chain.starts.values(), chain.at_start(invariant)),
        (here, chain.steps.values(), chain.later(invariant, chain.clock)),
    ):
        for wider, values in outcomes(at, chain.drawn_in(*states)):
            found += left_to_define(wider, *(substitute(e, values) for e in states))
            found += [wider.showing(substitute(kept, values))] * (invariant is not ALWAYS)
    return found


def _whole(goal: Goal, clock: Expr) -> Goal:
    return goal.showing(all_of([node("is_integer", clock), le(0, clock)]))


def rescaled(chain: Chain, e: Expr) -> tuple[Expr, list[Expr], list[Expr]]:
    """Where a draw z occurs only as c z with one c from the past, z may stand for c z, which is centred too.

    Gives the new expression, a bound on the mean squared norm of each draw, and the factors.
    """
    draws, variances, scales = chain.drawn_in(e), [], []
    past = chain.known | {x.value for x in (chain.clock, *chain.steps)}
    for z, law in draws:
        v = z.shape[0] if law.args[0].op == "gaussian" else num(1)
        c = next((part.args[0] for part in walk(e) if part.op == "mul" and part.args[1] is z), z)
        if c.free <= past and z.value not in replace(e, {c * z: node("zeros", *z.shape)}).free:
            e, v = replace(e, {c * z: z}), (c.args[0] if c.op == "sqrt" else c**2) * v
            scales.append(c)
        variances.append(v)
        past |= {z.value}
    return e, variances, scales


def _given_the_past(chain: Chain, e: Expr) -> Expr:
    """The mean over the draws. For one draw with any number of values it is a sum, which the provers know."""
    laws = [(z, law.args[0]) for z, law in chain.drawn_in(e)]
    if len(laws) != 1 or laws[0][1].op != "discrete" or laws[0][1].args[0].op == "array":
        return mean(laws, e)
    ((z, law),), i = laws, chain.fresh(var("i"))
    value, chance = (node("entry", a, i) for a in law.args)
    return node("sum", i, 0, law.args[0].shape[0] - 1, chance * substitute(e, {z.value: value}))


def _on_average(here: Goal, chain: Chain, claim: Expr, controls: Controls | None) -> list[Goal]:
    """Subgoals by which a comparison holds between the means of its sides, given the past."""
    draws = chain.drawn_in(claim)
    if controls is None:
        require(all(law.op == "iid" for _, law in draws), "a centred draw has no one law")
        return [here.showing(rebuild(claim, [_given_the_past(chain, side) for side in claim.args]))]
    require(len(controls) == len(draws), "each draw needs its control")
    require(all(len(z.shape) == 1 for z, _ in draws), "a draw is no vector")
    claim, variances, scales = rescaled(chain, claim)
    found, (small, large) = list[Goal](), claim.args
    for (z, law), (u, q), v in zip(draws, controls, variances, strict=True):
        # They are read before the draw is a variable, so they depend on the past alone.
        u, q, kind = term(here, u), scalar(here, q), law.args[0].op
        require(law.op == "drawn" or kind in ("gaussian", "sphere"), "the draw may not be centred")
        found.append(here.showing(eq(q, 0) if claim.op == "eq" and law.op == "drawn" else le(0, q)))
        here, _ = here.introducing(z, everywhere(*z.shape))
        small += node("dot", u, z) + q * (v - node("dot", z, z))
    return [here.showing(rebuild(claim, [small, large])), *found, *left_to_define(here, *scales)]


def compared(goal: Goal, using: Sequence[tuple[Expr, Expr]] = ()) -> tuple[Chain, Expr]:
    """The conclusion without its means, less some multiples of hypotheses."""
    claims = [goal.conclusion, *(assumed(goal, h) for h, _ in using)]
    finite = all(c.op in ("lt", "le", "eq") and not any(map(infinity, c.args)) for c in claims)
    require(finite, "not a comparison")
    require(goal.conclusion.op != "eq" or all(c.op == "eq" for c in claims), "an equation needs equations")
    chain = Chain(goal.domains, *claims)
    (small, large), *given = (
        [unaveraged(side, lambda e: chain.opened(e) if is_noisy(e) else e, chain.fresh) for side in c.args]
        for c in claims
    )
    for (low, high), (_, weight) in zip(given, using, strict=True):
        small += scalar(goal, weight) * (high - low)
    return chain, rebuild(goal.conclusion, [small, large])


@rule("noise.condition", "conditioning on the past")
def condition(
    goal: Goal,
    *,
    clock: Expr,
    invariant: Expr = ALWAYS,
    controls: Controls | None = None,
    using: Sequence[tuple[Expr, Expr]] = (),
) -> Step:
    """A comparison that is linear in means holds if they exist, and it holds given each state at a clock.

    ``using`` lists hypotheses of that kind, with weights, whose gaps are taken off first.
    """
    chain, claim = compared(goal, using)
    clock, claim = scalar(goal, clock), chain.read(claim, scalar(goal, clock))
    anywhere = at_any_state(goal, chain)
    invariant = term(anywhere, invariant, "truth")
    require(is_integrable(goal, chain, *claim.args), "a mean may not exist")
    here = anywhere.assuming(invariant).fixing({chain.clock.value: clock})
    if clock is num(0):
        here, claim = goal, chain.at_start(claim)
    signs = (goal.showing(le(0, scalar(goal, weight))) for h, weight in using if h.op != "eq")
    runs = _runs(goal, chain, anywhere.assuming(invariant), invariant)
    return Step((*_on_average(here, chain, claim, controls), _whole(goal, clock), *signs, *runs), _TRUSTS)


@rule("noise.pathwise")
def pathwise(goal: Goal) -> Step:
    """A comparison that is linear in means holds if they exist, and it holds whatever vectors are drawn."""
    chain, claim = compared(goal)
    vectors = all(len(law.shape) == 1 for law in chain.laws.values())
    require(vectors and not chain.once, "a draw is no vector of a stream")
    require(
        is_integrable(goal, chain, *chain.read(claim, chain.earliest(claim)).args), "a mean may not exist"
    )
    streams = ((name, node("streams", *law.shape)) for name, law in chain.laws.items())
    every = Goal((*goal.variables, *streams), goal.hypotheses, claim)
    return Step((every, *_runs(goal, chain, at_any_state(goal, chain), ALWAYS)), _TRUSTS)


def averaged_at(goal: Goal, part: Expr) -> tuple[Chain, Expr, Expr]:
    """For a mean: its chain, a clock, and its body in terms of the state then and of later draws."""
    require(is_noisy(part) and not part.shape, "not the mean of a number along a run")
    chain = Chain(goal.domains, part)
    body = chain.opened(part)
    clock = scalar(goal, chain.earliest(body))
    return chain, clock, chain.read(body, clock)


@rule("noise.moments", "exact moments")
def moments(
    goal: Goal,
    *,
    part: Expr,
    features: Sequence[Expr],
    rows: Sequence[Sequence[Expr]],
    weights: Sequence[Expr],
    invariant: Expr = ALWAYS,
) -> Step:
    """If each feature's mean after a step is affine in the features, a mean follows a plain recursion.

    A row has a coefficient for each feature and then a constant. The weights are such a row for the body.
    """
    part = scalar(goal, part)
    chain, clock, body = averaged_at(goal, part)
    anywhere, timed = at_any_state(goal, chain), goal.introducing(chain.clock, interval(0, integers=True))[0]
    invariant, features = term(anywhere, invariant, "truth"), [scalar(anywhere, f) for f in features]
    rows, weights = [[scalar(timed, c) for c in row] for row in rows], [scalar(goal, c) for c in weights]
    require(len(rows) == len(features) > 0, "each feature needs its row")
    require(all(len(row) == len(features) + 1 for row in (*rows, weights)), "a row has another length")
    require(is_measurable(goal, chain, body, *features), "a function may not be measurable")

    def combined(row: Sequence[Expr], values: Sequence[Expr]) -> Expr:
        pairs = zip(row, [*values, num(1)], strict=True)
        return total(c if x is num(1) else x if c is num(1) else c * x for c, x in pairs if c is not num(0))

    here, starts = anywhere.assuming(invariant), [chain.initially(f) for f in features]
    now = [chain.later(f, clock, 0) for f in features]
    claims = [(here.fixing({chain.clock.value: clock}), eq(body, combined(weights, now)))]
    claims += (
        (here, eq(chain.later(f, chain.clock), combined(row, features)))
        for f, row in zip(features, rows, strict=True)
    )
    means = [chain.fresh(chain.clock) for _ in features]
    run = [*means, chain.clock, *starts, num(0), clock, *(combined(row, means) for row in rows)]
    terms = [node("system", *run, value=i) if means[1:] else node("recur", *run) for i in range(len(means))]
    for i, row in enumerate(rows):
        if chain.clock.value not in row[i].free and all(c is num(0) for c in row[:i] + row[i + 1 :]):
            terms[i] = starts[i] * row[i] ** clock
    # What is never negative has a mean, which the recursion shows to be finite.
    signed = [] if is_integrable(goal, chain, body, *features) else [(here, f) for f in features]
    if signed:
        require(not chain.drawn_in(body), "a mean may not exist")
    shown = [at.showing(le(0, f)) for at, f in signed]
    shown += left_to_define(goal, *starts)
    shown += [g for at, claim in claims for g in _on_average(at, chain, claim, None)]
    needs = (
        *shown,
        _whole(goal, clock),
        *left_to_define(here, *features),
        *_runs(goal, chain, here, invariant),
    )
    return Step((replacing(goal, part, combined(weights, terms)), *needs), _TRUSTS)


def watched(goal: Goal, part: Expr) -> tuple[Chain, str, Expr | None, Expr]:
    """A chain, how a part looks at it, the last clock that counts if there is one, and what it looks at.

    It looks at a number at the "end", or at "each" clock to add up the means, or at "any" for an event.
    """
    chain = Chain(goal.domains, part)
    if part.op == "sum" and is_noisy(part.args[3]):
        (old, low, high, inner), how = part.args, "each"
        k = chain.fresh(old)
        body = chain.opened(substitute(inner, {old.value: k}))
    else:
        require(is_noisy(part) and not part.shape, "not the mean of a number along a run")
        body = chain.opened(part)
        event = body.args[1] if body.op == "piecewise" else body
        if event.op != "exists" or body is not node("piecewise", 1, event, 0, ALWAYS):
            chain, clock, body = averaged_at(goal, part)
            return chain, "end", clock, body
        (old, domain, inner), how, k = event.args, "any", chain.fresh(event.args[0])
        require(domain.op == "integers" and domain.value[0] and not chain.is_random(domain), "not a range")
        (low, high), body = domain.args, substitute(inner, {old.value: k})
    shift, first = offset(k, chain.earliest(body)), integer(low)
    require(shift is not None and first is not None and first >= shift, "the range begins before the run")
    index = chain.clock + shift if shift else chain.clock
    body = chain.read(substitute(body, {k.value: index}), chain.clock)
    if first != shift:
        body = (
            all_of([le(low, index), body])
            if how == "any"
            else node("piecewise", body, le(low, index), 0, ALWAYS)
        )
    return chain, how, None if infinity(high) > 0 else core(high - shift) if shift else high, body


@rule("noise.supermartingale", "a supermartingale")
def supermartingale(
    goal: Goal, *, part: Expr, potential: Expr, invariant: Expr = ALWAYS, controls: Controls | None = None
) -> Step:
    """A mean, a sum of means or the chance of ever meeting a condition is at most a potential at the start.

    The potential is never negative, and no step raises it on average. It is at least the mean's body at the
    end; or each step lowers it by the summand; or it is at least 1 where the condition is met, and then the
    run is followed no further. As nothing is negative, every mean exists.
    """
    part = scalar(goal, part)
    chain, how, last, seen = watched(goal, part)
    anywhere = at_any_state(goal, chain, last)
    invariant, potential = term(anywhere, invariant, "truth"), scalar(anywhere, potential)
    require(not chain.drawn_in(seen) and not chain.passed, "it looks beyond the state")
    require(is_measurable(goal, chain, seen, potential, invariant), "a function may not be measurable")
    here = anywhere.assuming(invariant)
    going = here if last is None else here.assuming(le(chain.clock + 1, last))
    after, needs = chain.later(potential, chain.clock), [here.showing(le(0, potential))]
    if how == "any":
        needs += [here.assuming(seen).showing(le(1, potential)), *defined(here, seen)]
        going = going.assuming(normal(seen, negated=True))
    else:
        counted = here.fixing({chain.clock.value: last}) if how == "end" and last is not None else here
        bound = chain.later(potential, last, 0) if how == "end" and last is not None else potential
        needs += [counted.showing(le(0, seen)), counted.showing(le(seen, bound))]
    falls = _on_average(going, chain, le(after, potential - seen if how == "each" else potential), controls)
    needs += [*([] if last is None else [_whole(goal, last)]), *_runs(goal, chain, going, invariant)]
    bound = chain.initially(potential)
    return Step((goal.assuming(le(part, bound)), *falls, *needs, *left_to_define(goal, bound)), _TRUSTS)
