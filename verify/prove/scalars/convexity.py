"""Convex functions, and the signs that a sum of powers with any number of terms takes.

A sum is compared term by term, through lemmas about one power.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.logic import normal
from verify.language.rewrite import core, fresh, substitute
from verify.language.tree import Expr, all_of, infinity, le, lt, node, num, var, walk
from verify.prove.chains import Move, Rest, each_by, following, then
from verify.prove.engine import Prover, tactic
from verify.prove.ranges import generalised, special_case

A, B, C, T, W = map(var, "abctw")
_OPEN = (False, False)
_POSITIVE, _FRACTION = interval(0, closed=_OPEN), interval(0, 1, closed=_OPEN)


@dataclass(frozen=True)
class _Lemma:
    """A statement about scalars, with the moves that begin its proof."""

    statement: Goal
    moves: tuple[Move, ...] = ()

    def proof(self, goal: Goal, prover: Prover) -> Proof | None:
        def rest(moves: Sequence[Move], g: Goal) -> Proof | None:
            return then(prover, g, moves[0], partial(rest, moves[1:]), -1) if moves else prover.prove(g)

        return rest(self.moves, goal)


def _lemma(claim: Expr, *moves: Move, **domains: Expr) -> _Lemma:
    return _Lemma(Goal(tuple(domains.items()), (), claim).core(), moves)


def _curvature(log: Expr, base: Expr) -> Expr:
    return log**2 * (1 + base)


_AT_ZERO = "logic.divide", {"name": "b", "points": [num(0)]}
_CONCAVE = "monotone.concave", {"name": "t", "curved": False}
_RISING = "monotone.slope", {"name": "t", "side": 0, "as_limit": False, "steep": False}
_CHORD = _lemma(
    le((C - A) * B**T, (C - T) * B**A + (T - A) * B**C), _AT_ZERO, _CONCAVE,
    b=interval(0), a=interval(0), c=interval(A, closed=_OPEN), t=interval(A, C, closed=_OPEN),
)  # fmt: skip
_LINE = _lemma(le(B**T, 1 + T * B), _AT_ZERO, _CONCAVE, b=interval(0), t=_FRACTION)
_PARABOLA = _lemma(
    le(B**T, 1 + T * node("log", B) + T**2 * _curvature(node("log", B), B)), _RISING, _RISING, _CONCAVE,
    b=_POSITIVE, t=_FRACTION,
)  # fmt: skip
_LARGE = _lemma(
    node("exists", T, _POSITIVE, lt(C, W * B**T)), w=_POSITIVE, b=interval(1, closed=_OPEN), c=interval()
)
_SMALL = _lemma(node("exists", T, _FRACTION, lt(T * C, W)), w=_POSITIVE, c=interval())
_DOWNHILL = _lemma(
    node("exists", T, _FRACTION, lt(T * A + T**2 * C, 0)), a=interval(None, 0, closed=_OPEN), c=interval()
)


def long_sums(e: Expr, name: str) -> list[Expr]:
    return [part for part in walk(e) if part.op == "sum" and part.args[2].free and name in part.free]


@dataclass(frozen=True)
class _Powers:
    """A finite sum of ``weight`` times ``base`` to the power ``x``, less a ``level``."""

    x: Expr
    whole: Expr
    level: Expr
    weight: Expr
    base: Expr

    @staticmethod
    def of(f: Expr, x: Expr) -> _Powers | None:
        whole, level = f.args if f.op == "sub" else (f, num(0))
        if whole.op != "sum" or any(infinity(e) or x.value in e.free for e in (*whole.args[:3], level)):
            return None
        body = whole.args[3]
        for weight, power in (body.args, body.args[::-1]) if body.op == "mul" else [(num(1), body)]:
            if power.op == "pow" and power.args[1] is x and x.value not in weight.free | power.args[0].free:
                return _Powers(x, whole, level, weight, power.args[0])
        return None

    def at(self, point: Expr | int) -> Expr:
        return core(substitute(self.whole, {self.x.value: num(point) if isinstance(point, int) else point}))

    def term(self, index: Expr) -> tuple[Expr, Expr]:
        values = {self.whole.args[0].value: index}
        return substitute(self.weight, values), substitute(self.base, values)

    def mean(self, body: Expr) -> Expr:
        return node("sum", *self.whole.args[:3], body if self.weight is num(1) else self.weight * body)


def _newest(goal: Goal) -> Expr:
    return goal.variable(goal.variables[-1][0])


def _termwise(
    goal: Goal,
    prover: Prover,
    f: _Powers,
    sums: list[tuple[Expr, Expr]],
    lemma: _Lemma,
    rest: Rest,
    **values: Expr,
) -> Proof | None:
    """Assume a combination of sums whose term is the weight times the gap of a lemma about its base."""

    def each(g: Goal) -> Proof | None:
        weight, base = f.term(_newest(g))
        move = generalised(g, lemma.statement, b=base, **values)
        small, large = substitute(lemma.statement.conclusion, move[1]["values"]).args
        cite = partial(special_case, prover, move=move, show=partial(lemma.proof, prover=prover))
        return then(
            prover, g, ("monotone.factor", {"scale": weight, "small": small, "large": large}), cite, -1
        )

    return each_by(
        prover, goal, ("averages.combination", {"sums": sums, "vanishes": False}), {0: each, 2: rest}
    )


def _added(goal: Goal, prover: Prover, strict: Expr, *others: tuple[Expr, Expr]) -> Proof | None:
    """A strict inequality, the conclusion's denial and multiples of other facts add up to nothing."""
    facts = [(num(1), strict), (num(1), normal(goal.conclusion, negated=True)), *others]
    return prover.by(goal, "squares.weighted", terms=[(c, [fact]) for c, fact in facts])


def _at_a_point(goal: Goal, prover: Prover, lemma: _Lemma, rest: Rest, **values: Expr) -> Proof | None:
    """Take the point that a lemma gives. It is then the newest variable, with the last hypothesis."""

    def exhibit(g: Goal) -> Proof | None:
        return then(prover, g, ("logic.exhibit", {"value": _newest(g)}), rest)

    named = partial(following, prover, moves=[("logic.normalise", None)], rest=exhibit)
    return each_by(prover, goal, generalised(goal, lemma.statement, **values), {2: named})


def _with_a_term(goal: Goal, prover: Prover, f: _Powers, rest: Rest, *, large: bool) -> Proof | None:
    """Name an index with a positive weight, and a base that is above 1 or else is 0."""
    j = fresh(f.whole.args[0], goal.domains)
    weight, base = f.term(j)
    special = all_of([lt(0, weight), lt(1, base) if large else le(base, 0)])
    exists = node("exists", j, interval(*f.whole.args[1:3], integers=True), special)
    return following(
        prover, goal, [("logic.lemmas", {"statements": [exists]}), ("logic.normalise", None)], rest
    )


def _by_a_large_base(goal: Goal, prover: Prover, f: _Powers) -> Proof | None:
    """The sum is at least the term with that base, which grows without bound."""
    weight, base = f.term(_newest(goal))

    def finish(g: Goal) -> Proof | None:
        def last(wider: Goal) -> Proof | None:
            return _added(wider, prover, g.hypotheses[-1], (num(1), wider.hypotheses[-1]))

        move = "averages.combination", {"sums": [(num(1), f.at(_newest(g)))], "vanishes": False}
        return then(prover, g, move, last, 2)

    return _at_a_point(goal, prover, _LARGE, finish, w=weight, b=base, c=f.level)


def _by_a_zero_base(goal: Goal, prover: Prover, f: _Powers) -> Proof | None:
    """The sum drops by that term's weight on leaving 0, and the other terms stay below lines."""
    weight, base = f.term(_newest(goal))

    def finish(g: Goal) -> Proof | None:
        t = _newest(g)

        def last(wider: Goal) -> Proof | None:
            known = [(num(1), le(f.at(0) - f.level, 0)), (num(1), wider.hypotheses[-1])]
            zero = [(t * weight, le(0, base)), (weight, le(base**t, 0))]
            lemma = "logic.lemmas", {"statements": [le(0, base)]}
            return then(
                prover, wider, lemma, lambda h: _added(h, prover, g.hypotheses[-1], *known, *zero), -1
            )

        return _termwise(
            g, prover, f, [(num(1), f.at(0)), (t, f.at(1)), (num(-1), f.at(t))], _LINE, last, t=t
        )

    return _at_a_point(goal, prover, _SMALL, finish, w=weight, c=f.at(1))


def _by_the_first_slope(goal: Goal, prover: Prover, f: _Powers) -> Proof | None:
    """The sum lies below a parabola that starts downward."""
    log = node("log", f.base)
    slope, bend = f.mean(log), f.mean(_curvature(log, f.base))

    def finish(g: Goal) -> Proof | None:
        def last(wider: Goal) -> Proof | None:
            facts = le(f.at(0) - f.level, 0), wider.hypotheses[len(g.hypotheses)]
            return _added(wider, prover, g.hypotheses[-1], *((num(1), fact) for fact in facts))

        t = _newest(g)
        sums = [(num(1), f.at(0)), (t, slope), (t**2, bend), (num(-1), f.at(t))]
        return _termwise(g, prover, f, sums, _PARABOLA, last, t=t)

    return _at_a_point(goal, prover, _DOWNHILL, finish, a=slope, c=bend)


@tactic(370)
def sign_of_a_sum(goal: Goal, prover: Prover) -> Proof | None:
    """That a sum of powers takes a sign somewhere: by one term, by its first slope, or case by case."""
    claim = goal.conclusion
    if claim.op != "exists" or claim.args[2].op != "lt" or "sum" not in claim.ops:
        return None
    x, _, body = claim.args
    large = body.args[0] is num(0)
    if num(0) not in body.args or (f := _Powers.of(body.args[large], x)) is None:
        return None
    by_a_term = partial(_by_a_large_base if large else _by_a_zero_base, prover=prover, f=f)
    ways = [partial(_with_a_term, goal, prover, f, by_a_term, large=large)]
    cases = [
        partial(prover.by, goal, "logic.alternatives", hypothesis=h) for h in goal.hypotheses if h.op == "or"
    ]
    if not large:
        ways.insert(
            0 if any("log" in h.ops for h in goal.hypotheses) else 1,
            partial(_by_the_first_slope, goal, prover, f),
        )
    for attempt in [*ways, *cases[:1]] if large else [*cases[:1], *ways]:
        if proof := prover.within(prover.remaining * 3 // 4, attempt):
            return proof
    return None


def under_the_chord(goal: Goal, prover: Prover, f: Expr, x: Expr) -> Proof | None:
    """The subgoal of ``roots.unique`` that f is convex in x, whose last variables are the three points."""
    a, c, b = (goal.variable(name) for name, _ in goal.variables[-3:])
    if (powers := _Powers.of(f, x)) is not None:

        def last(wider: Goal) -> Proof | None:
            fact, denial = wider.hypotheses[len(goal.hypotheses)], normal(wider.conclusion, negated=True)
            return prover.by(wider, "squares.weighted", terms=[(num(1), [denial]), (num(1), [fact])])

        sums = [(c - b, powers.at(a)), (b - a, powers.at(c)), (a - c, powers.at(b))]
        return _termwise(goal, prover, powers, sums, _CHORD, last, a=a, c=c, t=b)

    def bent(g: Goal) -> Proof | None:
        """The second derivative has its sign all over the range, whatever the chord."""
        curvature = derivative(substitute(f, {x.value: b}), b.value, 2)
        whole = interval(*goal.domains[a.value].args, closed=_OPEN)
        general = Goal((*g.variables[:-3], (b.value, whole)), g.hypotheses, le(0, curvature))
        cite = partial(special_case, prover, move=generalised(g, general), show=prover.prove)
        return then(prover, g, ("monotone.factor", {"scale": c - a, "large": curvature}), cite, -1)

    move = "monotone.concave", {"name": b.value, "curved": False}
    return then(prover, goal, move, bent, -1) or prover.prove(goal)
