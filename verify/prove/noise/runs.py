"""The order in which a claim about a random run is attempted, and induction on its length."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.noise.conditioning import compared, rescaled
from verify.judge.rules.sequences.induction import tidied
from verify.language.domains import everywhere, interval
from verify.language.errors import Undecided, Undefined
from verify.language.means import averaged, mean
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, rebuild, replace, substitute
from verify.language.tree import Expr, all_of, eq, infinity, le, node, var, walk
from verify.prove.chains import then
from verify.prove.engine import GiveUp, Prover, tactic
from verify.prove.instances import with_instance
from verify.prove.noise.forms import ONE
from verify.prove.noise.moments import beneath_a_binder, by_moments
from verify.prove.noise.steps import conditioned, over_classes, vectors, weight_of
from verify.prove.noise.tails import by_markov, by_size, by_supermartingale, concluded, vanishing
from verify.prove.optimisation.ansatz import at
from verify.prove.optimisation.induction import inductively
from verify.prove.optimisation.orthant import Split
from verify.prove.optimisation.potentials import potentials
from verify.prove.ranges import first_integer
from verify.symbolic.gram.laws import some_index
from verify.symbolic.noise.chains import RUNS, STREAMS, Chain, is_noisy, offset

# An index, a comparison at it, weights by which it may pass to the next, and one that gives the claim.
Plan: TypeAlias = tuple[Expr, Expr, list[Expr], Expr]


def _unscaled(claim: Expr) -> tuple[Expr, Callable[[Expr], Expr]]:
    """With each scaled draw c z as z, and what puts the factors back into the runs and the sums."""
    bodies: dict[Expr, Expr] = {}

    def visit(e: Expr) -> Expr:
        if e.op == "mul" and e.args[1].op == "term" and not e.args[0].shape:
            return e.args[1]
        new = rebuild(e, [visit(a) for a in e.args]) if "term" in e.ops else e
        bodies.update(zip(*(OPERATORS[e.op].split(f.args)[2] for f in (new, e)), strict=True))
        return new

    def restored(e: Expr) -> Expr:
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        return (
            rebuild(e, [*bound, *map(restored, outside), *(bodies.get(a, a) for a in inside)])
            if "term" in e.ops
            else e
        )

    return visit(claim), restored


def _pretended(goal: Goal, chain: Chain, claim: Expr) -> Goal:
    """A claim without chance, in which each draw is orthogonal to the past and no longer than on average."""
    streams = {name: node("streams", *law.shape) for name, law in chain.laws.items()}
    t, terms, facts = chain.clock, {}, []
    for run in (e for e in walk(claim) if e.op in RUNS and chain.is_random(e)):
        bound, (*starts, first, _), steps = OPERATORS[run.op].split(run.args)
        for i in range(len(steps)):
            last, position = t + first if first.value else t, i if run.op == "system" else None
            term = node(run.op, *bound, *starts, first, last, *steps, value=position)
            terms[chain.read(term, t).value] = term
    arrays = ((s.value, everywhere(*s.shape)) for s in chain.steps)
    known = Goal((*goal.variables, *arrays), goal.hypotheses, goal.conclusion)
    steps = tuple(step for s, step in chain.steps.items() if s.value in terms)
    together = all_of(eq(step, step) for step in steps)
    for (z, _), variance in zip(chain.drawn_in(together), rescaled(chain, together)[1], strict=True):
        name = next(name for (_, name), draw in chain.draws.items() if draw is z)
        drawn = node("term", node("fvar", *z.shape, value=name), t)
        facts += [le(node("dot", drawn, drawn), variance)]
        facts += (eq(node("dot", drawn, v), 0) for v in vectors(known, *steps) if v.shape == z.shape)
    always = (node("forall", t, interval(0, integers=True), substitute(fact, terms)) for fact in facts)
    hypotheses = (*goal.hypotheses, *(core(_unscaled(h)[0]) for h in always))
    return Goal((*goal.variables, *streams.items()), hypotheses, _unscaled(claim)[0])


def _stated(goal: Goal, prover: Prover, N: Expr) -> Iterator[Plan]:
    """The hints, and the claim itself."""
    claim, n = goal.conclusion, fresh(var("n"), goal.domains)
    hints = [
        h for h in map(core, prover.hints) if h.op in ("le", "eq") and len(h.free - goal.domains.keys()) == 1
    ]
    geometric = any(e.op == "pow" and N.value in e.args[1].free for e in walk(claim))
    own = [at(claim, N, n)] if geometric or not over_classes(goal, claim) else []
    for said in [*(at(h, var(min(h.free - goal.domains.keys())), n) for h in hints), *own]:
        powers = [e for e in walk(said) if e.op == "pow" and n.value in e.args[1].free - e.args[0].free]
        rates = [core(e.args[0] ** k) for e in powers if (k := offset(at(e.args[1], n, n + 1), e.args[1]))]
        yield n, said, list(dict.fromkeys([*rates, ONE])), ONE


def _found(goal: Goal, prover: Prover, N: Expr, first: int, plain: bool) -> Iterator[Plan]:
    """The means of potentials over classes."""
    chain, bare = compared(goal)
    chain.read(bare, chain.earliest(bare))
    if chain.once or any(len(law.shape) != 1 for law in chain.laws.values()):
        return
    laws = [(node("fvar", *law.shape, value=name), law) for name, law in chain.laws.items()]
    for found in potentials(_pretended(goal, chain, bare), N, first, 0, plain, prover):
        rate, weight = (weight_of(fields, fields["facts"][-1][3]) for fields in (found.step, found.final))
        yield found.index, le(0, mean(laws, _unscaled(bare)[1](found.invariant.args[1]))), [rate], weight


def _following(goal: Goal, prover: Prover, N: Expr, first: int, plans: Iterator[Plan]) -> Proof | None:
    def using(g: Goal, weights: list[Expr]) -> Proof | None:
        latest = [h for h in g.hypotheses if h.op in ("le", "eq") and not h.ops.isdisjoint(STREAMS)][-1:]
        return next(filter(None, (conditioned(g, prover, [(h, w)]) for h in latest for w in weights)), None)

    try:
        for n, said, rates, weight in plans:

            def final(wider: Goal, always: Expr, weight: Expr = weight) -> Proof | None:
                return with_instance(wider, prover, always, N, partial(using, weights=[weight]))

            base, step = partial(conditioned, prover=prover), partial(using, weights=rates)
            if proof := inductively(goal, prover, n, first, said, base, step, final):
                return proof
    except Split as split:
        return prover.by(goal, "logic.cases", condition=split.condition)
    except (Refused, Undecided, Undefined):
        pass
    return None


def _by_induction(goal: Goal, prover: Prover) -> Proof | None:
    if tidied(goal) != goal:
        # The invariants come in this form, and a sum has to be seen to be the same in them.
        return then(prover, goal, ("induction.tidy", None), partial(_by_induction, prover=prover))
    try:
        chain, bare = compared(goal)
        clock = chain.earliest(bare)
        chain.read(bare, clock)
    except (Refused, Undecided):
        return None
    if len(clock.free) != 1 or (first := first_integer(goal.domains[min(clock.free)])) is None:
        return None
    N = var(min(clock.free))
    sources = [_stated(goal, prover, N)]
    if over_classes(goal, goal.conclusion) and goal.conclusion.op == "le":
        ways = (False, True) if "smooth_strongly_convex" in goal.ops else (False,)
        sources += (_found(goal, prover, N, first, plain) for plain in ways)
    for plans in sources:
        share = prover.remaining if plans is sources[-1] else prover.remaining * 2 // 3
        if proof := prover.within(share, partial(_following, goal, prover, N, first, plans)):
            return proof
    return None


def _by_jensen(goal: Goal, prover: Prover) -> Proof | None:
    """Bound the value at an average by the average of the values, along every path."""
    claim = goal.conclusion
    for part in filter(is_noisy, walk(claim.args[0])):
        laws, body = averaged(part)
        for value in (e for e in walk(body) if e.op == "call" and "sum" in e.args[1].ops):
            try:
                (every, *_) = apply("noise.pathwise", goal.showing(le(part, part))).subgoals
                bound = (
                    apply("optimisation.jensen", every, {"value": value}).subgoals[0].hypotheses[-1].args[1]
                )
            except Refused:
                continue
            larger = mean(laws, replace(body, {value: bound}))

            def convex(g: Goal, value: Expr = value, bound: Expr = bound) -> Proof | None:
                def linear(last: Goal) -> Proof | None:
                    return prover.by(last, "induction.generalise", parts=[value, bound])

                return then(prover, g, ("optimisation.jensen", {"value": value}), linear)

            data = {"statements": [le(part, larger), replace(claim, {part: larger})]}
            below, stronger, rest = apply("logic.lemmas", goal, data).subgoals
            first = then(prover, below, ("noise.pathwise", None), convex)
            second = first and then(
                prover, stronger, ("logic.forget", {"kept": list(goal.hypotheses)}), prover.prove
            )
            third = second and concluded(rest, prover)
            return (
                Proof("logic.lemmas", data, (first, second, third))
                if first and second and third
                else _give_up()
            )
    return None


def _give_up() -> Proof:
    raise GiveUp


@tactic(21)
def random_runs(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.ops.isdisjoint(STREAMS):
        return None
    if some_index(claim) is not None:
        return prover.by(goal, "optimisation.best_term")
    if claim.op in ("and", "or", "forall", "exists"):
        return None
    if claim.op == "defined":
        same = le(*claim.args * 2) if claim.args[0].kind == "number" and not claim.args[0].shape else None
        move = "logic.lemmas", {"statements": [same]}
        return None if same is None else then(prover, goal, move, partial(conditioned, prover=prover))
    attempts = [beneath_a_binder, vanishing]
    if claim.op in ("lt", "le", "eq") and not any(map(infinity, claim.args)) and "limit" not in claim.ops:
        attempts = [by_size, _by_jensen, conditioned, by_supermartingale, by_moments, by_markov]
        attempts += [_by_induction, beneath_a_binder]
    if over_classes(goal, claim) and by_moments in attempts:
        attempts.remove(by_moments)
    for attempt in attempts:
        share = prover.remaining // (4 if attempt is conditioned and "sum" in claim.ops else 1)
        if proof := prover.within(share, partial(attempt, goal, prover)):
            return proof
    # The other tactics know nothing of streams.
    raise GiveUp
