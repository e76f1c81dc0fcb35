"""The search on a claim about random sequences. Means are exact, and points improve a variable at a time.

Members of classes are quadratics, and a centred process has independent draws with two or three values.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from math import inf
from random import Random

from flint import arb

from verify.estimate.members import curvatures, diagonal
from verify.estimate.samples import literal
from verify.evaluate.analysis.members import MemberArithmetic
from verify.evaluate.point.ball import BallArithmetic, Outcome, Point
from verify.evaluate.point.interpreter import Scope
from verify.judge.evidence import Shows, Survey, Witness
from verify.judge.kernel import Refused
from verify.judge.support.survey import edges
from verify.judge.witnesses import at, obligation
from verify.language.classes import CLASSES
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, substitute, transform
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, le, node, num, walk
from verify.search.candidates import Candidates
from verify.search.quantifiers import evaluated
from verify.search.trials import Trials, flattened, height
from verify.symbolic.noise.chains import RUNS, STREAMS

# For each stage: the steps of evaluation in all and for one point, and the lengths of a run to try.
_PLANS = [
    (12_000, 3000, (1, 1, 2, 3, 4)),
    (90_000, 20_000, (0, 1, 1, 1, 2, 2, 3, 5, 8, 20, 60)),
    (400_000, 120_000, (0, 1, 1, 1, 2, 2, 3, 4, 6, 10, 30, 100, 300, 1200)),
]
_SHARES = tuple(
    map(Fraction, ["1/2", "3/4", "9/10", "99/100", "1/4", "1/10", "1/50", "1/1000", "0", "1", "1"])
)
_FAR = 60
_CLEAR = -1e-3
SURVEYED = 10


def has_noise(statement: Statement) -> bool:
    return not statement.ops.isdisjoint(STREAMS)


def _finite(e: Expr) -> Expr:
    """A limit, a rate or an endless range, by some far terms. This only suggests."""
    if e.op in ("sum", "integers") and "oo" in e.ops and infinity(e.args[1 + (e.op == "sum")]) > 0:
        low = e.args[e.op == "sum"]
        return (
            node("sum", *e.args[:2], low + 20, e.args[3])
            if e.op == "sum"
            else node(e.op, low, low + _FAR, value=(e.value[0], True))
        )
    if e.op not in ("limit", "bigO", "littleo") or infinity(e.args[1]) != 1:
        return e
    x, f = e.args[0], e.args[2] if e.op == "limit" else node("abs", e.args[2] / e.args[3])
    near, far = (substitute(f, {x.value: num(k)}) for k in (_FAR, 2 * _FAR))
    if e.op == "limit":
        return node("piecewise", far, le(node("abs", far - near), node("abs", far) / 10**4))
    return le(far, near * (Fraction(19, 10) if e.op == "bigO" else Fraction(99, 100)))


def _margin(balls: BallArithmetic, claim: Expr) -> float:
    """Below 0 where a condition fails, and at most 1."""
    if claim.op in ("and", "or"):
        conjunction, margins = claim.op == "and", list[float]()
        for part in claim.args:
            try:
                margins.append(_margin(balls, part))
            except (Undecided, Undefined):
                # A part that decides the whole guards those after it, which need have no value.
                if not any((margin < 0) == conjunction for margin in margins):
                    raise
                break
        return min(margins) if conjunction else max(margins)
    scope = Scope({})
    if claim.op not in ("lt", "le", "eq") or any(map(infinity, claim.args)):
        return -1 if balls.value(claim, scope) is False else 1
    gaps = []
    for a, b in zip(*(map(arb, flattened(balls.value(side, scope))) for side in claim.args), strict=True):
        gap = 0.0 if a.overlaps(b) else float((b - a) / (abs(a) + abs(b)))
        gaps.append(
            -abs(gap) if claim.op == "eq" else gap or (-1e-9 if claim.op == "lt" and (a - b).is_zero() else 1)
        )
    return min(gaps)


class _Search:
    def __init__(self, statement: Statement, stage: int, rng: Random, functions: Sequence[Expr]) -> None:
        self.statement, self.rng, self.trials = statement, rng, Trials(statement, stage)
        self.candidates = Candidates(self.trials, rng, functions)
        self.allowed, self.steps, self.lengths = _PLANS[stage]
        self.largest, self.claim = 2 + stage, normal(core(transform(statement.conclusion, _finite)))
        self.exact = self.claim is normal(statement.conclusion)
        ends = [
            e.args[-1] if e.op in ("term", "integers") else OPERATORS[e.op].split(e.args)[1][-1]
            for e in walk(statement.conclusion)
            if e.op in (*RUNS, "sum", "term", "integers")
        ]
        self.clocks = frozenset().union(*(end.free for end in ends)) - self.candidates.sizes
        self.anchors = {h.args[0].value for h in statement.hypotheses if h.op in ("minimises", "solves")}
        self.margins: dict[tuple[Expr, ...], float | None] = {}

    def _law(self, size: int) -> Expr:
        far, axis = self.rng.choice([1, 1, 1, 1, 2, 3, 10, 100]), self.rng.choice([0, size - 1])
        values, weights = [Fraction(far), Fraction(-far)], [Fraction(1, 2 * far**2)] * 2
        if far > 1 and self.rng.random() < 0.5:
            values[1], weights = Fraction(-1, far), [Fraction(k, 1 + far**2) for k in (1, far**2)]
        elif far > 1:
            values, weights = [*values, Fraction(0)], [*weights, 1 - sum(weights, Fraction(0))]
        rows = literal([x * (i == axis) for x in values for i in range(size)], (len(values), size))
        return node("finite_law", rows, literal(weights, (len(weights),)))

    def _member(self, domain: Expr, point: Point) -> Expr:
        parameters = [self.trials.number(p, point) for p in domain.args[1:]]
        if None in parameters:
            raise Undecided("a parameter")
        low, high = curvatures(domain.op, parameters)
        high = low + self.rng.choice([1, 10]) if high is None else high
        options = [high, high, high, max(low, 0), low, Fraction(low + high) / 2]
        size = self.candidates.shape(domain.shape, point)[0]
        return diagonal(at(domain, point), [self.rng.choice(options) for _ in range(size)])

    def _value(self, name: str, domain: Expr, point: Point, old: Expr | None) -> Expr:
        rng, candidates = self.rng, self.candidates
        if domain.op == "centred":
            return self._law(*candidates.shape(domain.shape, point))
        if domain.op == "streams":
            size = candidates.shape(domain.shape, point)
            error = literal([Fraction(rng.choice([0, 0, 10, -10, 1]), 10), *[0] * (size[0] - 1)], size)
            return node("finite_stream", *[error] * rng.choice([1, 4]))
        if domain.op in CLASSES:
            return self._member(domain, point)
        if name in self.anchors or (domain.op == "vectors" and rng.random() < 0.2):
            return literal([0] * (size := candidates.shape(domain.shape, point))[0], size)
        if domain.op not in ("reals", "integers"):
            if domain.op in ("pd", "psd", "symmetric", "vectors") and rng.random() < 0.6:
                size = candidates.shape(domain.shape, point)
                entries = [
                    Fraction(rng.choice(["1", "1", "1/100", "1/10" if size[1:] else "0"]))
                    for _ in range(size[0])
                ]
                return literal(
                    [x * (i == j) for i, x in enumerate(entries) for j in range(size[0])]
                    if size[1:]
                    else entries,
                    size,
                )
            return rng.choice(candidates.options(name, domain, point)[:12])
        span = candidates.range(domain, point)
        if span.whole:
            small = range(self.largest) if name in candidates.sizes else (0, 0, 1, 2, 3, 6)
            return num(
                span.inward(Fraction(rng.choice(self.lengths if name in self.clocks else small)), upper=False)
            )
        if old is not None and old.op == "num" and rng.random() < 0.5:
            x = old.value * Fraction(rng.choice(["2", "1/2", "5/4", "4/5", "3/2", "2/3", "10", "1/10"]))
        elif span.low is not None and span.high is not None:
            share = rng.choice(_SHARES)
            if share in (0, 1) and span.closed[int(share)]:
                return at(domain.args[int(share)], point)
            x = (span.low + (span.high - span.low) * share).limit_denominator(10**9)
        else:
            distance = Fraction(
                rng.choice(["1", "1", "1", "0", "2", "1/2", "5", "10", "1/10", "30", "100", "1/100", "1000"])
            )
            x = span.inward(distance, upper=rng.random() < 0.3)
        return num(x if x in span else span.inward(Fraction(1, 2), upper=False))

    def drawn(self, near: Point | None, given: Point) -> Point | None:
        """A new point, or one that differs from another in a variable and in those whose domains it moves."""
        changed = set(
            self.rng.choices(list(self.statement.domains), k=self.rng.choice([1, 1, 2])) if near else ()
        )

        def choose(name: str, domain: Expr, point: Point) -> Expr:
            if near and name not in changed and all(point[other] is near[other] for other in domain.free):
                return near[name]
            return self._value(name, domain, point, near[name] if near else None)

        return self.candidates.build(choose, given)

    def admits(self, point: Point) -> Outcome:
        with suppress(Refused, Undecided):
            wanted = obligation(self.statement, Shows.EXAMPLE, point).conclusion
            self.trials.work += 60
            return self.trials.run(lambda balls: balls.outcome(wanted), kind=MemberArithmetic)
        return Outcome.UNKNOWN

    def margin(self, point: Point) -> float | None:
        """It is -inf where the conclusion is undefined, and None where nothing is known."""
        before = self.trials.work
        try:
            claim = at(self.claim, point)
            self.trials.work += 100 + claim.size
            return self.trials.run(lambda balls: _margin(balls, claim), 192, self.steps, MemberArithmetic)
        except Undefined:
            return -inf if self.exact else None
        except Undecided:
            # A run that is out of reach here is likely to be so at every point.
            longest = max(
                (point[name].value for name in self.clocks & point.keys() if point[name].op == "num"),
                default=0,
            )
            if longest > 5 and self.trials.work - before > self.steps // 25:
                self.lengths = tuple(n for n in self.lengths if n < longest - 2)
            return None

    def simplest(self, point: Point) -> Point:
        """A counterexample that takes fewer digits to write."""
        limit = self.trials.work + self.steps * 4
        for _ in range(150):
            other = self.drawn(point, {}) if self.trials.work < limit else None
            simpler = (
                other is not None and height(other) < height(point) and self.admits(other) is Outcome.TRUE
            )
            if other is not None and simpler and -inf < (self.margin(other) or 0) < 0:
                point = other
        return point


def explore(
    statement: Statement,
    stage: int,
    rng: Random,
    effort: float,
    starts: Sequence[Point],
    functions: Sequence[Expr],
) -> Iterator[Witness | Survey]:
    """An example, counterexamples, and a survey. A witness without a proof is for the provers."""
    search, waiting = _Search(statement, stage, rng, functions), list(starts)
    held, leads, example = list[Point](), 0, False
    best: tuple[float, Point | None] = (inf, None)
    for attempt in range(search.allowed // 40):
        best = best if attempt % 30 else (inf, None)
        point = search.drawn(best[1] if attempt % 30 >= 10 else None, waiting.pop() if waiting else {})
        if search.trials.work > search.allowed * effort and (example or attempt > 50):
            break
        if point is None or search.trials.key(point) in search.margins:
            continue
        inside = search.admits(point)
        margin = search.margin(point) if inside in (Outcome.TRUE, Outcome.UNKNOWN) else None
        search.margins[search.trials.key(point)] = margin
        if inside is Outcome.TRUE and not example:
            example = True
            yield evaluated(statement, Shows.EXAMPLE, point, "a simple point")
        elif inside is Outcome.UNKNOWN and not example and len(search.margins) < 12:
            yield Witness(Shows.EXAMPLE, point, None, "a simple point")
        if margin is None:
            continue
        if margin < 0 and search.exact and inside is Outcome.TRUE:
            shows = Shows.UNDEFINED if margin == -inf else Shows.COUNTEREXAMPLE
            point = point if margin == -inf else search.simplest(point)
            yield evaluated(statement, shows, point, "exact means at simple points")
        elif margin < _CLEAR and (leads := leads + 1) <= 3:
            yield Witness(Shows.COUNTEREXAMPLE, point, None, "far terms of exact means")
        elif margin >= 0:
            held += [point] * (inside is Outcome.TRUE)
            best = min(best, (margin, point), key=lambda pair: pair[0])
    if stage and search.exact and held and statement.ops.isdisjoint(CLASSES):
        simple = sorted(held, key=height)[: max(SURVEYED, len(held) // 2)]
        yield Survey(tuple(simple[:: max(1, len(simple) // SURVEYED)][-SURVEYED:]), len(held), "")


def usual(statement: Statement, seed: int, count: int = 3) -> list[Point]:
    """Admissible points at which to run the sequences for a few steps, away from the edges if possible."""
    search, found = _Search(statement, 1, Random(seed), ()), list[Point]()
    search.lengths = (2, 3, 5)
    for _ in range(12 * count):
        point = search.drawn(None, {})
        if point is not None and point not in found and search.admits(point) is Outcome.TRUE:
            found.append(point)
    return sorted(found, key=lambda point: (len(edges(statement, point)), height(point)))[:count]
