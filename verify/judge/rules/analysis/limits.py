"""Limits, rates and derivatives at a point, from expansions with bounded remainders.

A rate is defined if its functions are defined near the point, on each side in question. A limit is defined
if its body is, and converges to a real number.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import product

from verify.evaluate.asymptotics.expansions import NoValue
from verify.evaluate.asymptotics.germs import Germ, Imprecise
from verify.evaluate.asymptotics.partial_sums import PartialSums
from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.analysis.binders import LOCAL, RATES, nearby
from verify.judge.rules.conditions import left_to_define, rewriting
from verify.judge.rules.logic import replacing
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import always_evaluated, canonical, core, fresh, rebuild, substitute
from verify.language.tree import Expr, infinity, le, lt, negation, node, num, truth, var, walk
from verify.symbolic.scalars.field import Ratio
from verify.symbolic.scalars.rewriting import Instances, Rewriting

MAX_ORDER = 30
MAX_PERIOD = 12


def expansions(goal: Goal, about: Expr, order: int, algebra: Rewriting, *, integers: bool) -> PartialSums:
    """Expansions in a variable that tends to +oo, and whose name ``about`` does not use."""
    require(order in range(2, MAX_ORDER + 1), "no such expansion")
    y = fresh(var("y"), goal.domains.keys() | {e.value for e in walk(about) if e.op in ("var", "fvar")})
    return PartialSums(goal.introducing(y, interval(1, integers=integers))[0], y, order, algebra)


def approaching(point: Expr, side: str, far: Expr) -> list[Expr]:
    """For each side in question, a value that tends to the point as ``far`` tends to +oo."""
    if infinity(point):
        return [far if infinity(point) > 0 else -far]
    return [point + sign / far for sign, mark in ((1, "+"), (-1, "-")) if side in ("", mark)]


class Study:
    """What expansions show of one limit, rate or derivative.

    Integers are taken by their residues modulo ``period``, and these paths, like the two sides of a point,
    cover the approach. A ``probe`` (step, offset) is a further path through the reals step n + offset; it
    can show only that something fails.
    """

    def __init__(
        self,
        goal: Goal,
        part: Expr,
        order: int,
        period: int,
        probes: Sequence[Sequence[Expr]],
        field: Rewriting,
    ) -> None:
        require(part.op in LOCAL and not part.shape, "not a scalar limit, rate or derivative")
        point, (side, whole) = part.args[1], ("", False) if part.op == "diff" else part.value
        require(period in range(1, MAX_PERIOD + 1), "no such period")
        require(not probes if whole else period == 1, "these paths leave the variable's range")
        self.part, self.hypotheses = part, goal.hypotheses
        self.along, self.probing = (expansions(goal, part, order, field, integers=n) for n in (whole, True))
        self.conditions, y = [] if infinity(point) else [node("defined", point)], self.along.y
        covering = [y] if period == 1 else [period * y + r for r in range(period)]
        self.paths = [path for far in covering for path in approaching(point, side, far)]
        self.probes = []
        for pair in probes:
            step, offset = (term(goal, e) for e in pair)
            self.conditions += [lt(0, step), node("defined", offset)]
            self.probes += approaching(point, side, step * y + offset)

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
            return self._limit(bodies[0], x)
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

    def _limit(self, f: Expr, x: Expr) -> Expr | None:
        values = []
        for germs, chosen in ((self.along, self.paths), (self.probing, self.probes)):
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
        z = fresh(x, self.along.goal.domains)
        for order in range(self.part.value):
            if value is None:
                return None
            try:
                value = self._limit((substitute(f, {x.value: z}) - value) / (z - point), z)
            except NoValue:
                require(not order, "the table's derivative is undefined nearby")
                return None
            f = derivative(f, x.value) if order + 1 < self.part.value else f
        return value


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


@rule("limits.expand", "asymptotic expansion")
def expand(
    goal: Goal,
    *,
    part: Expr,
    order: int,
    period: int = 1,
    probes: Sequence[tuple[Expr, Expr]] = (),
    identities: Instances = (),
) -> Step:
    """A limit, a rate or a derivative is replaced by what its expansion gives, or has no value."""
    part = term(goal, part, part.kind)
    study = Study(goal, part, order, period, probes, rewriting(goal, identities))
    value, claim = study.outcome(), goal.conclusion
    if value is None:
        denied = [claim.args[0].args[0]] if claim.op == "not" and claim.args[0].op == "defined" else []
        require(any(always_evaluated(e, part) for e in (*denied, *goal.hypotheses)), "there is no value")
    rest = [] if value is None else [replacing(goal, part, value)]
    return resting_on(goal, [study.along, study.probing], rest, study.conditions)


def as_rate(claim: Expr) -> Expr:
    """A condition as o(·) if it gives a limit's value or says that two functions are asymptotic."""
    if claim.op == "asymptotic":
        x, point, f, g = claim.args
        return node("littleo", x, point, f - g, g, value=claim.value)
    if claim.op == "eq" and claim.args[0].op == "limit" and not infinity(claim.args[1]):
        (x, point, f), z = claim.args[0].args, fresh(claim.args[0].args[0], claim.free)
        return node(
            "littleo", z, point, substitute(f, {x.value: z}) - claim.args[1], 1, value=claim.args[0].value
        )
    return claim


@rule("limits.compare", "comparison")
def compare(goal: Goal, *, bound: Expr, reach: Expr) -> Step:
    """A function is as small as one that bounds it above near the point, and as large as one below it.

    Small is O(g) or o(g); large is not that, or tending to +oo. The bound is in :func:`as_rate`'s variable.
    """
    claim = goal.conclusion
    negated = claim.op == "not" and claim.args[0].op in RATES
    rate = as_rate(claim.args[0] if negated else claim)
    require(rate.op in (*RATES, "diverges"), "not a rate")
    x, point, f, *g = rate.args
    new = term(goal, rebuild(rate, [x, point, bound, *g]), "truth")
    wider, y = nearby(goal, rate, reach)
    f, h = (substitute(e, {x.value: y}) for e in (f, bound))
    size = node("abs", f)
    bounds = [le(h, f)] if rate.op == "diverges" else [le(0, h), le(h, size)] if negated else [le(size, h)]
    return Step((goal.showing(negation(new) if negated else new), *map(wider.showing, bounds)))
