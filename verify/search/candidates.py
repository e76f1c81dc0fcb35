"""Exact points of a statement's domains: simple ones in order, then random ones of several styles."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count
from math import ceil, floor, prod
from random import Random

from verify.estimate.samples import literal
from verify.evaluate.point.ball import NOWHERE, Point
from verify.judge.witnesses import at
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.errors import Undecided, Undefined
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, num, walk
from verify.search.arrays import Planter, simple_arrays
from verify.search.functions import family
from verify.search.trials import Trials

MAX_SIDE = 64
LARGE = (6, 12, 24, 64, 256, 1024)
_SIMPLE = [Fraction(x) for x in ("1", "0", "2", "-1", "1/2", "3", "-2", "-1/2", "4", "10", "1/10", "-10")]


@dataclass(frozen=True)
class Range:
    """A scalar domain at a point. An irrational end is approximate; an integer range is closed."""

    low: Fraction | None
    high: Fraction | None
    closed: tuple[bool, bool]
    whole: bool

    def __contains__(self, x: Fraction) -> bool:
        above = self.low is None or x > self.low or (x == self.low and self.closed[0])
        below = self.high is None or x < self.high or (x == self.high and self.closed[1])
        return above and below and (x.denominator == 1 or not self.whole)

    def inward(self, distance: Fraction, *, upper: bool) -> Fraction:
        """The number at a distance from an end, or from 0 if there is none. Huge means mid-range."""
        if self.low is not None and self.high is not None:
            width = self.high - self.low
            distance = distance if distance < width else width * Fraction(1 + distance.numerator % 9, 10)
        if self.low is None and self.high is None:
            x = -distance if upper else distance
        elif self.high is not None and (upper or self.low is None):
            x = self.high - distance
        else:
            x = (self.low or 0) + distance
        return Fraction(round(x)) if self.whole else x


def _read_at(point: Point, *parts: Expr) -> list[Expr | None]:
    """Some expressions, and the values that they depend on."""
    return [*parts, *[point.get(name) for e in parts for name in sorted(e.free)]]


def size_names(statement: Statement) -> frozenset[str]:
    """The variables on which the size of some array depends."""
    parts = walk(*statement.domains.values(), *statement.formulas)
    return frozenset().union(*(n.free for e in parts for n in e.shape)) & statement.domains.keys()


class Candidates:
    """``functions`` are lambdas to try for function variables, before the built-in ones."""

    def __init__(self, trials: Trials, rng: Random, functions: Sequence[Expr] = ()) -> None:
        self.trials, self.rng, self.functions = trials, rng, tuple(functions)
        self.statement = statement = trials.statement
        self.sizes = size_names(statement)
        numbers = (e.value for e in walk(*statement.formulas) if e.op == "num")
        self.constants = [x for x in dict.fromkeys(numbers) if x not in _SIMPLE][:12]
        self._preferred = (*map(num, self.constants), *self.functions)

    def range(self, domain: Expr, point: Point) -> Range:
        return self.trials.recalled(("range", *_read_at(point, domain)), lambda: self._range(domain, point))

    def _range(self, domain: Expr, point: Point) -> Range:
        ends = [None if infinity(end) else self.trials.number(end, point) for end in domain.args]
        if any(x is None and not infinity(end) for x, end in zip(ends, domain.args, strict=True)):
            raise Undecided("a bound")
        (low, high), closed = ends, domain.value
        if domain.op == "integers":
            low = None if low is None else Fraction(ceil(low) if closed[0] else floor(low) + 1)
            high = None if high is None else Fraction(floor(high) if closed[1] else ceil(high) - 1)
            closed = (True, True)
        if low is not None and high is not None and (low > high or (low == high and not all(closed))):
            raise Undefined("an empty range")
        return Range(low, high, closed, domain.op == "integers")

    def shape(self, sizes: Sequence[Expr], point: Point) -> tuple[int, ...]:
        return self.trials.recalled(("shape", *_read_at(point, *sizes)), lambda: self._shape(sizes, point))

    def _shape(self, sizes: Sequence[Expr], point: Point) -> tuple[int, ...]:
        found = [self.trials.number(size, point) or Fraction(0) for size in sizes]
        if any(size.denominator != 1 or size < 1 for size in found) or prod(found) > MAX_SIDE**2:
            raise Undecided("a size")
        return tuple(map(int, found))

    def options(self, name: str, domain: Expr, point: Point) -> list[Expr]:
        """Simple and boundary values, the simplest first."""
        key = "options", self._preferred, name in self.sizes, *_read_at(point, domain)
        return self.trials.recalled(key, lambda: self._options(name, domain, point))

    def _options(self, name: str, domain: Expr, point: Point) -> list[Expr]:
        if domain.op in FUNCTION_DOMAINS:
            return family(domain, point, self.functions)
        if domain.op not in SCALAR_DOMAINS:
            return simple_arrays(domain.op, self.shape(domain.shape, point))
        span = self.range(domain, point)
        if span.whole and span.low is not None and span.low >= 0:
            values = [span.low + k for k in range(4 if name in self.sizes else 8)]
            values += [] if name in self.sizes else [span.high or Fraction(100), *self.constants]
            return [num(x) for x in dict.fromkeys(values) if x in span]
        ends = [at(end, point) for end, c in zip(domain.args, domain.value, strict=True) if c]
        ends = [num(x) for x in (span.low, span.high) if x is not None] if span.whole else ends
        near = [span.inward(Fraction(1, d), upper=u) for d in (1, 1000) for u in (False, True)]
        middle = [] if span.low is None or span.high is None else [(span.low + span.high) / 2]
        inner = [num(x) for x in (*_SIMPLE, *middle, *self.constants, *near) if x in span]
        return list(dict.fromkeys([*inner[:2], *ends, *inner]))

    def build(self, choose: Callable[[str, Expr, Point], Expr], given: Point = NOWHERE) -> Point | None:
        point: dict[str, Expr] = {}
        try:
            for name, domain in self.statement.variables:
                point[name] = given[name] if name in given else choose(name, domain, point)
                self.trials.work += 6 + len(point[name].args)
        except (Undecided, Undefined):
            return None
        return point

    def simple(self, given: Point = NOWHERE) -> Iterator[Point | None]:
        """Combinations of simple values, by the sum of their places in the lists of options."""
        names = [name for name in self.statement.domains if name not in given]

        def at_places(places: Sequence[int]) -> Point | None:
            place = dict(zip(names, places, strict=True))

            def choose(name: str, domain: Expr, point: Point) -> Expr:
                options = self.options(name, domain, point)
                if place[name] >= len(options):
                    raise Undefined("no such option")
                return options[place[name]]

            return self.build(choose, given)

        for total in range(25 * len(names) + 1):
            if total < 6 and len(names) > 1:
                yield at_places([total] * len(names))
            yield from map(at_places, _compositions(total, len(names)))

    def large_sizes(self) -> Iterator[Point]:
        """Values for the sizes, as near to each of ``LARGE`` as their domains allow."""

        def choose(name: str, domain: Expr, point: Point) -> Expr:
            if name not in self.sizes or domain.op != "integers":
                return self.options(name, domain, point)[0] if name in needed else num(0)
            span = self.range(domain, point)
            return num(max(span.low or 1, min(size, span.high or size)))

        needed = set(self.sizes)
        for name, domain in reversed(self.statement.variables):
            needed |= domain.free if name in needed else set()
        previous = None
        for size in LARGE:  # noqa: B007
            point = self.build(choose)
            if point is not None and point != previous:
                yield {name: point[name] for name in self.statement.domains if name in needed}
            previous = point

    def alike(self, given: Point, place: int) -> Point | None:
        """The point at which each other variable has the same place in its list of options, or the last."""
        return self.build(lambda *args: (self.options(*args)[: place + 1] or [num(0)])[-1], given)

    def random(self, given: Point = NOWHERE, *, wild: bool = False, largest: int = 4) -> Point | None:
        """``wild`` points reach across scales. Sizes stay within ``largest``, or just above their bound."""
        rng, planter = self.rng, Planter(self.rng, wild=wild and self.rng.random() < 0.6)
        plain, copying = rng.choice([0, 0, 0.3, 0.9]), rng.choice([0, 0, 0, 0.6])
        reach = rng.choice([1, 2, 3, 6, 12, 40, 800]) if wild else 0

        def choose(name: str, domain: Expr, point: Point) -> Expr:
            if name in self.sizes and domain.op == "integers":
                span = self.range(domain, point)
                low = int(1 if span.low is None else span.low)
                high = max(largest, low + 1)
                return num(rng.randint(low, high if span.high is None else min(high, int(span.high))))
            if domain.op in FUNCTION_DOMAINS or rng.random() < plain:
                return rng.choice(self.options(name, domain, point))
            if domain.op in SCALAR_DOMAINS:
                earlier = [x.value for x in point.values() if x.op == "num" and rng.random() < copying]
                return num(self._number(self.range(domain, point), reach, earlier))
            shape = self.shape(domain.shape, point)
            value = planter.draw(domain.op, shape)
            if domain.op in ("unit", "simplex", "orthogonal"):
                return value
            factor = Fraction(10) ** rng.randint(-min(reach, 40), min(reach, 40)) if rng.random() < 0.4 else 1
            twins = [x for x in point.values() if x.op == "array" and x.value == shape and x.ops == value.ops]
            copied = bool(twins) and rng.random() < copying
            if factor == 1 and not copied:
                return value
            entries = [x.value * factor for x in value.args]
            if copied:
                nudge = rng.choice([0, Fraction(1, 10 ** min(reach, 12))])
                entries = [x.value + nudge * y for x, y in zip(rng.choice(twins).args, entries, strict=True)]
            return literal(entries, shape)

        return self.build(choose, given)

    def _number(self, span: Range, reach: int, earlier: list[Fraction]) -> Fraction:
        rng = self.rng
        if span.whole and not reach:
            distance = Fraction(rng.randint(0, rng.choice([4, 12, 40])))
        else:
            distance = Fraction(rng.randint(1, 24), rng.choice([1, 2, 4, 5, 10, 20]))
            distance *= Fraction(10) ** rng.randint(0 if span.whole else -reach, reach)
        if earlier or (reach and rng.random() < 0.3):
            centre = rng.choice(earlier or [*_SIMPLE[:2], *self.constants])
            x = centre + rng.choice([-1, 0, 1]) * (1 if span.whole else min(distance, 1 / distance))
            if x in span:
                return x
        return span.inward(distance, upper=rng.random() < 0.5)

    def stream(self, given: Point = NOWHERE, *, wild: float = 0, largest: int = 4) -> Iterator[Point | None]:
        """Random points without end, of which the share ``wild`` reach across scales."""
        for _ in count():
            yield self.random(given, wild=self.rng.random() < wild, largest=largest)


def _compositions(total: int, parts: int) -> Iterator[tuple[int, ...]]:
    """The tuples of nonnegative integers with a given sum."""
    if total == 0:
        yield (0,) * parts
        return
    for place in reversed(range(parts)):
        for first in range(1, total + 1):
            for rest in _compositions(total - first, parts - place - 1):
                yield (*[0] * place, first, *rest)
