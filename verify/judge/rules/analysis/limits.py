"""Limits, rates and derivatives at a point, from expansions with bounded remainders.

A rate is defined if its functions are defined near the point, on each side in question. A limit is defined
if its body is, and converges to a real number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace as updated
from itertools import product
from typing import Any

from verify.evaluate.asymptotics.expansions import NoValue
from verify.evaluate.asymptotics.germs import Germ, Imprecise
from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.conditions import left_to_define
from verify.judge.rules.logic import belongs
from verify.language.calculus import derivative
from verify.language.domains import SCALAR_DOMAINS, interval
from verify.language.errors import Undecided
from verify.language.rewrite import always_evaluated, canonical, core, fresh, replace, substitute
from verify.language.tree import (
    Expr,
    all_of,
    eq,
    infinity,
    le,
    lt,
    negation,
    node,
    num,
    rational,
    truth,
    var,
    walk,
)
from verify.symbolic.scalars.field import Ratio

RATES = ("bigO", "littleo", "asymptotic")
LOCAL = (*RATES, "limit", "diverges", "diff")
MAX_ORDER = 30
MAX_PERIOD = 12


def _sides(part: Expr) -> list[int]:
    """1 for an approach from the right or to +oo, and -1 for one from the left or to -oo."""
    side = "" if part.op == "diff" else part.value[0]
    return [infinity(part.args[1])] if infinity(part.args[1]) else {"+": [1], "-": [-1], "": [1, -1]}[side]


def _over_integers(part: Expr) -> bool:
    return part.op != "diff" and bool(part.value[1] and infinity(part.args[1]))


def _approaching(part: Expr, side: int, far: Expr) -> Expr:
    """A value of the variable that tends to the point as ``far`` tends to +oo."""
    if infinity(part.args[1]):
        return far if side > 0 else -far
    return part.args[1] + side / far


class Study:
    """What expansions show of one limit, rate or derivative.

    Integers are taken by their residues modulo ``period``, and these paths, like the two sides of a point,
    cover the approach. A ``probe`` (step, offset) is a further path through the reals step n + offset; it
    can show only that something fails.
    """

    def __init__(
        self, goal: Goal, part: Expr, order: int, period: int, probes: Sequence[Sequence[Expr]]
    ) -> None:
        require(part.op in LOCAL and not part.shape, "not a scalar limit, rate or derivative")
        require(order in range(2, MAX_ORDER + 1) and period in range(1, MAX_PERIOD + 1), "no such expansion")
        whole = _over_integers(part)
        require(not probes if whole else period == 1, "these paths leave the variable's range")
        self.part, self.hypotheses = part, goal.hypotheses
        y = fresh(var("y"), goal.domains.keys() | {e.value for e in walk(part) if e.op in ("var", "fvar")})
        self.along, self.probing = (
            PartialSums(goal.introducing(y, interval(1, integers=integers))[0], y, order)
            for integers in (whole, True)
        )
        self.conditions = [] if infinity(part.args[1]) else [node("defined", part.args[1])]
        covering = [y] if period == 1 else [period * y + r for r in range(period)]
        self.paths = [_approaching(part, side, far) for side in _sides(part) for far in covering]
        self.probes = []
        for pair in probes:
            step, offset = (term(goal, e) for e in pair)
            self.conditions += [lt(0, step), node("defined", offset)]
            self.probes += [_approaching(part, side, step * y + offset) for side in _sides(part)]

    def outcome(self) -> Expr | None:
        """The value or the truth value, or None if there is none."""
        if self.part.op == "diff":
            return self._derivative()
        x, _, *bodies = self.part.args
        self._read_hypotheses()
        try:
            for path, f in product(self.probes, bodies):
                with suppress(Imprecise):
                    self._germ(self.probing, f, x, path)
            germs = [[self._germ(self.along, f, x, path) for f in bodies] for path in self.paths]
        except NoValue:
            return None
        if self.part.op == "limit":
            return self._limit(bodies[0], x, self.paths)
        answers = [self._holds(self.along, *pair) for pair in germs]
        for path in self.probes:
            answer = self._holds(self.probing, *(self._germ(self.probing, f, x, path) for f in bodies))
            answers += [False] * (answer is False)
        if False not in answers and None in answers:
            raise Imprecise("too much has cancelled")
        return truth(False not in answers)

    def _read_hypotheses(self) -> None:
        """Use each bigO(a - b, g) at the same approach for the germ of an ``a`` that has none of its own."""
        for h in self.hypotheses:
            if h.op != "bigO" or (h.args[1], h.value) != (self.part.args[1], self.part.value):
                continue
            x, _, f, g = h.args
            a, b = f.args if f.op == "sub" else (f, num(0))
            for path in self.paths if a.op in ("recur", "call") else ():
                self.along.given(*(core(substitute(e, {x.value: path})) for e in (a, b, g)))

    @staticmethod
    def _germ(germs: PartialSums, f: Expr, x: Expr, path: Expr) -> Germ:
        return germs.of(core(substitute(f, {x.value: path})))

    def _holds(self, germs: PartialSums, f: Germ, g: Germ | None = None) -> bool | None:
        with suppress(Imprecise):
            if g is None:
                return not germs.below(f, germs.unit, strictly=False) and germs.eventual_sign(f) > 0
            if self.part.op != "asymptotic" and f.size is None:
                return True
            if not (g := germs.leading(g)).terms and g.remainder:
                small = not germs.below(f, g.remainder, strictly=self.part.op == "littleo")
                return False if small else None
            if g.size is None:
                # Whether 0 is asymptotic to 0 is a matter of convention.
                return False if germs.lead(f) else None if self.part.op == "asymptotic" else True
            f = germs.minus(f, g) if self.part.op == "asymptotic" else f
            return germs.below(f, g.size, strictly=self.part.op != "bigO")
        return None

    def _ends(self, germs: PartialSums, f: Expr, x: Expr, paths: list[Expr]) -> Iterator[Ratio | bool]:
        """Along each path the limit, or False if ``f`` is unbounded, or True if that is not known."""
        for path in paths:
            g = self._germ(germs, f, x, path)
            try:
                yield germs.below(g, germs.unit, strictly=False) and germs.parts(g)[1]
            except Imprecise:
                yield True

    def _limit(self, f: Expr, x: Expr, paths: list[Expr]) -> Expr | None:
        values = []
        for germs, chosen in ((self.along, paths), (self.probing, self.probes)):
            ends = list(self._ends(germs, f, x, chosen))
            known = [end for end in ends if isinstance(end, Ratio)]
            if any(end is False for end in ends) or not all(germs.vanishes(c - known[0]) for c in known):
                return None
            values.append(germs.written(known[0]) if known and len(known) == len(ends) else None)
        if values[0] is None:
            raise Imprecise("the remainder is not small")
        return values[0]

    def _derivative(self) -> Expr | None:
        """Each order is the limit of a difference quotient of the one before."""
        x, point, f = self.part.args
        require(not infinity(point) and self.part.value <= MAX_PERIOD, "no such derivative")
        value: Expr | None = substitute(f, {x.value: point})
        self.conditions.append(node("defined", substitute(f, {x.value: point})))
        z = fresh(x, f.free | point.free)
        for order in range(self.part.value):
            if value is None:
                return None
            paths = []
            for path in self.paths:
                with suppress(NoValue):
                    self._germ(self.along, f, x, path)
                    paths.append(path)
            # At the edge of the domain, one side can rule a first derivative out but does not establish it.
            partial = len(paths) < len(self.paths)
            require(not (partial and (order or self.probes)) and paths, "the function is undefined nearby")
            value = self._limit((substitute(f, {x.value: z}) - value) / (z - point), z, paths)
            require(value is None or not partial, "the function is undefined on one side")
            f = derivative(f, x.value) if order + 1 < self.part.value else f
        return value

    def step(self, goal: Goal, *subgoals: Goal) -> Step:
        return resting_on(goal, [self.along, self.probing], subgoals, self.conditions)


def resting_on(
    goal: Goal, used: Sequence[PartialSums], subgoals: Sequence[Goal], conditions: Sequence[Expr] = ()
) -> Step:
    """A step to the subgoals, and to all that some expansions have taken for granted."""
    needed = dict.fromkeys([*conditions, *(c for germs in used for c in germs.conditions)])
    shown = {node("defined", c) for germs in used for c in germs.convergent}
    defined = left_to_define(goal, *(c.args[0] for c in needed if c.op == "defined"))
    return Step(
        (
            *subgoals,
            *(g for g in defined if canonical(g.conclusion) not in shown),
            *(goal.showing(c) for c in needed if c.op != "defined"),
        ),
        tuple(sorted({fact for germs in used for fact in germs.trusts})),
        any(germs.rounded for germs in used),
    )


def replacing(goal: Goal, old: Expr, new: Expr) -> Goal:
    hypotheses = tuple(replace(h, {old: new}) for h in goal.hypotheses)
    return updated(goal, hypotheses=hypotheses, conclusion=replace(goal.conclusion, {old: new}))


def _part(goal: Goal, e: Any) -> Expr:
    require(isinstance(e, Expr) and e.op in LOCAL and not e.shape, "not a scalar limit, rate or derivative")
    return term(goal, e, e.kind)


@rule("limits.expand", "asymptotic expansion")
def expand(goal: Goal, data: tuple[Expr, int, int, list[tuple[Expr, Expr]]]) -> Step:
    """Replace a limit, a rate or a derivative by its value, or use that it has none."""
    part = _part(goal, data[0])
    study = Study(goal, part, *data[1:])
    value = study.outcome()
    if value is not None:
        return study.step(goal, replacing(goal, part, value))
    claim = goal.conclusion
    denied = [claim.args[0].args[0]] if claim.op == "not" and claim.args[0].op == "defined" else []
    if not any(always_evaluated(e, part) for e in (*denied, *goal.hypotheses)):
        raise Undecided("there is no value")
    return study.step(goal)


def nearby(goal: Goal, part: Expr, threshold: Expr) -> list[tuple[Goal, Expr]]:
    """For each side, the goal with a variable beyond the threshold, or within its reciprocal of the point."""
    require(part.op != "diff" and (rational(threshold) or 0) > 0, "no such neighbourhood")
    x, point = part.args[:2]
    found = []
    for side in _sides(part):
        edge = core(_approaching(part, side, threshold))
        rising = (side > 0) == bool(infinity(point))
        ends, closed = ((edge, point), (True, False)) if rising else ((point, edge), (False, True))
        found.append(goal.introducing(x, interval(*ends, closed=closed, integers=_over_integers(part))))
    return found


@rule("limits.eventually")
def eventually(goal: Goal, data: tuple[Expr, list[Expr], Expr]) -> Step:
    """Give a limit or a rate other functions, which equal its own near the point."""
    part = _part(goal, data[0])
    new = _part(goal, node(part.op, *part.args[:2], *data[1], value=part.value))
    same = [
        wider.showing(eq(*(substitute(f, {owner.args[0].value: x}) for f, owner in ((a, part), (b, new)))))
        for wider, x in nearby(goal, part, term(goal, data[2]))
        for a, b in zip(part.args[2:], new.args[2:], strict=True)
        if a is not b or part.args[0] is not new.args[0]
    ]
    return Step((replacing(goal, part, new), *same))


@rule("limits.compare", "comparison")
def compare(goal: Goal, data: tuple[Expr, Expr]) -> Step:
    """f is O(g) or o(g) if a function h with |f| <= h is; it is not, if one with 0 <= h <= |f| is not.

    The data are h, in the rate's own variable, and a threshold. Asymptotic means that f - g is o(g).
    """
    claim = goal.conclusion
    negated = claim.op == "not"
    part = claim.args[0] if negated else claim
    require(part.op in RATES, "not a rate")
    x, point, f, g = part.args
    op, f = ("littleo", f - g) if part.op == "asymptotic" else (part.op, f)
    new = _part(goal, node(op, x, point, data[0], g, value=part.value))
    bounds: list[Goal] = []
    for wider, z in nearby(goal, part, term(goal, data[1])):
        size, h = node("abs", substitute(f, {x.value: z})), substitute(new.args[2], {new.args[0].value: z})
        bounds += map(wider.showing, [le(0, h), le(h, size)] if negated else [le(size, h)])
    return Step((goal.showing(negation(new) if negated else new), *bounds))


@rule("limits.outgrow", "comparison")
def outgrow(goal: Goal, data: tuple[Expr, Expr]) -> Step:
    """f tends to +oo if a function h <= f does. The data are as for ``compare``."""
    part = goal.conclusion
    require(part.op == "diverges", "not a claim of divergence")
    x, point, f = part.args
    new = _part(goal, node(part.op, x, point, data[0], value=part.value))
    bounds = [
        wider.showing(le(substitute(new.args[2], {new.args[0].value: z}), substitute(f, {x.value: z})))
        for wider, z in nearby(goal, part, term(goal, data[1]))
    ]
    return Step((goal.showing(new), *bounds))


@rule("limits.overtake", "comparison")
def overtake(goal: Goal, data: tuple[Expr, str, Expr]) -> Step:
    """Somewhere a < b, if near a point of the domain's closure b is nonnegative and is not O(a).

    The data are the point, the side and a threshold.
    """
    claim = goal.conclusion
    require(claim.op == "exists" and claim.args[2].op in ("lt", "le"), "not a claim that a bound is passed")
    x, domain, (a, b) = *claim.args[:2], claim.args[2].args
    require(domain.op in SCALAR_DOMAINS and data[1] in ("", "+", "-"), "no such approach")
    require(not infinity(a) and not infinity(b), "oo is not a function")
    point = data[0] if infinity(data[0]) else term(goal, data[0])
    rate = _part(goal, node("bigO", x, point, b, a, value=(data[1], domain.op == "integers")))
    inside = [
        wider.showing(all_of([*belongs(z, domain), le(0, substitute(b, {x.value: z}))]))
        for wider, z in nearby(goal, rate, term(goal, data[2]))
    ]
    return Step((goal.showing(negation(rate)), *inside))


@rule("limits.as_rate")
def as_rate(goal: Goal, data: tuple[Expr, Expr]) -> Step:
    """A limit has the value c if its body less c is o(1)."""
    part, value = _part(goal, data[0]), term(goal, data[1])
    require(part.op == "limit", "not a limit")
    x, point, f = part.args
    z = fresh(x, part.free | value.free)
    gap = substitute(f, {x.value: z}) - value
    rate = node("littleo", z, point, gap, num(1), value=part.value)
    return Step((replacing(goal, part, value), goal.showing(rate)))
