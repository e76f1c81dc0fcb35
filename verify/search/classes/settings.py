"""Values for the numbers of a claim: sizes, counts of steps, and parameters at and inside their ends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from math import ceil, floor
from random import Random

from verify.estimate.samples import midpoint, sample_member
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import NOWHERE, Outcome, Point
from verify.judge.witnesses import at
from verify.language.classes import CLASSES
from verify.language.definedness import needs
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS, membership
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, infinity, num, walk

PLACES = ("member", "minimises", "solves")
_SHARES = tuple(
    map(Fraction, ["1/2", "1", "1", "1", "3/4", "9/10", "1/4", "1/10", "0", "1/100", "99/100", "2/3"])
)
_FACTORS = tuple(map(Fraction, ["1", "1", "1", "1", "2", "1/2", "4", "1/4", "10", "1/10", "100", "1/100"]))
_RATIOS = tuple(map(Fraction, ["4", "2", "10", "10", "25", "100", "1000", "5/4", "1"]))


def has_classes(statement: Statement) -> bool:
    return not statement.ops.isdisjoint([*CLASSES, "streams"])


def is_noise_bound(e: Expr) -> bool:
    """Whether a hypothesis is about every term of a stream."""
    return (
        e.op == "forall"
        and e.args[1].op == "integers"
        and "term" in e.ops
        and bool(infinity(e.args[1].args[1]))
    )


def _as_numbers(e: Expr, seen: set[Expr]) -> Iterator[str]:
    """The variables that stand in an expression other than as a size."""
    if e not in seen:
        seen.add(e)
        if e.op in ("var", "fvar"):
            yield e.value
        elif e.op not in ("zeros", "vectors", "matrices", "streams"):
            yield from (name for a in e.args for name in _as_numbers(a, seen))


class Settings:
    """``open`` are the variables that are left to the search, and ``counts`` the integers that are no size.

    A size is ``elastic`` if it can grow without changing any number. ``anchors`` are the points that a
    hypothesis calls optimal or fixed.
    """

    def __init__(self, statement: Statement, rng: Random) -> None:
        self.statement, self.rng = statement, rng
        domains = statement.domains
        self.open = {n: d for n, d in domains.items() if d.op in ("vectors", "matrices", *FUNCTION_DOMAINS)}
        self.sizes = {name for domain in domains.values() for size in domain.shape for name in size.free}
        self.counts = [n for n, d in domains.items() if d.op == "integers" and n not in self.sizes]
        numbers = {name for e in (*domains.values(), *statement.formulas) for name in _as_numbers(e, set())}
        self.elastic = {name for name in self.sizes - numbers if infinity(domains[name].args[-1])}
        self.hypotheses = [part for h in statement.hypotheses for part in parts(normal(h), "and")]
        inside = [
            core(c)
            for n in domains
            if n not in self.open
            for c in membership(statement.variable(n), domains[n])
        ]
        self.hypotheses += [c for c in inside if not c.free.isdisjoint(self.open)]
        sense = inside + [c for domain in self.open.values() for c in needs(domain)]
        self.plain = [h for h in (*sense, *self.hypotheses) if h.free.isdisjoint(self.open)]
        optimal = [h.args[0] for h in self.hypotheses if h.op in ("minimises", "solves")]
        for h in (h for h in self.hypotheses if h.op == "eq" and h.args[0].shape):
            if len(points := {e for e in walk(h) if e.op == "var" and e.shape}) == 1:
                optimal += points
        self.anchors = [e.value for e in optimal if e.op == "var"]

    def drawn(
        self, given: Mapping[str, int], *, size: int = 1, usual: bool = False, pins: Point = NOWHERE
    ) -> dict[str, Expr] | None:
        """One setting that meets the hypotheses about numbers.

        ``given`` has the least of some integers, and ``pins`` the values of some numbers in the earlier ones.
        """
        for attempt in range(3 if pins else 12):
            point: dict[str, Expr] = {}
            with suppress(Undecided, Undefined):
                for name, domain in self.statement.variables:
                    if name in pins:
                        point[name] = at(pins[name], point)
                    elif domain.op in SCALAR_DOMAINS:
                        least = given.get(name, size if name in self.sizes else 1)
                        point[name] = self._number(name, domain, point, least, usual and not attempt)
                    elif name not in self.open:
                        point[name] = sample_member(domain, point, self.rng)
                if self.admits(point):
                    return point
        return None

    def edges(self) -> Iterator[Point]:
        """The usual setting, and each with one number at an included end of its range, or at 0, 1 or -1."""
        pins: list[Point] = [{}]
        for name, domain in self.statement.variables:
            if domain.op in SCALAR_DOMAINS and name not in self.sizes:
                ends = [end for end, closed in zip(domain.args, domain.value, strict=True) if closed]
                pins += [{name: value} for value in dict.fromkeys([*ends, num(0), num(1), num(-1)])]
        points = (self.drawn({}, usual=True, pins=pin) for pin in pins)
        yield from {tuple(point.values()): point for point in points if point is not None}.values()

    def admits(self, point: Point) -> bool:
        return decide(all_of(self.plain), point, precisions=(128,), steps=5000) is Outcome.TRUE

    def _ends(self, name: str, domain: Expr, point: Point) -> list[tuple[Fraction, bool, Expr] | None]:
        """The tightest bound on each side: its value, whether it is included, and its exact form."""
        x = self.statement.variable(name)
        stated = [[(end, closed)] for end, closed in zip(domain.args, domain.value, strict=True)]
        for h in (h for h in self.plain if h.op in ("lt", "le", "eq") and x in h.args):
            side = int(h.args[0] is x)
            for ends in stated if h.op == "eq" else [stated[side]]:
                ends.append((h.args[side], h.op != "lt"))
        known = [
            [
                (midpoint(enclose(e, point)), c, e)
                for e, c in ends
                if not infinity(e) and e.free <= point.keys()
            ]
            for ends in stated
        ]
        low = max(known[0], key=lambda end: (end[0], not end[1]), default=None)
        return [low, min(known[1], key=lambda end: end[:2], default=None)]

    def _number(self, name: str, domain: Expr, point: Point, least: int, usual: bool) -> Expr:
        low, high = self._ends(name, domain, point)

        def pick(options: Sequence[Fraction]) -> Fraction:
            return options[0] if usual else self.rng.choice(options)

        if domain.op == "integers":
            least = least if low is None else max(least, ceil(low[0]) if low[1] else floor(low[0]) + 1)
            return num(
                least if high is None else min(least, floor(high[0]) if high[1] else ceil(high[0]) - 1)
            )
        if low is not None and high is not None:
            share = pick(_SHARES) if low[0] < high[0] else Fraction(1)
            if share in (0, 1) and (end := high if share else low)[1]:
                return at(end[2], point)
            near = Fraction(1, self.rng.choice([20, 1000]))
            value = low[0] + (high[0] - low[0]) * {0: near, 1: 1 - near}.get(share, share)  # type: ignore[call-overload]
            return num(value.limit_denominator(10**9))
        if low is not None and low[0] > 0:
            ratio = pick(_RATIOS)
            return at(low[2] * (ratio if low[1] or ratio > 1 else Fraction(101, 100)), point)
        if low is not None and low[1] and not usual and self.rng.random() < 0.1:
            return at(low[2], point)
        if low is not None or high is not None:
            return at(low[2] + pick(_FACTORS) if low else high[2] - pick(_FACTORS), point)  # type: ignore[index]
        return num(pick(_FACTORS) * pick([Fraction(1), Fraction(-1)]))

    def several(self, steps: int, count: int, *, size: int = 1) -> list[dict[str, Expr]]:
        """Different settings with about so many steps, the most usual first."""
        found: dict[tuple[Expr, ...], dict[str, Expr]] = {}
        for attempt in range(2 * count - 1):
            given = {name: self.rng.randint(0, steps) if attempt else steps for name in self.counts}
            given |= dict.fromkeys([self.rng.choice(self.counts)] if self.counts else [], steps)
            point = self.drawn(given, size=size, usual=not attempt)
            if point is not None:
                found.setdefault(tuple(point.values()), point)
            if len(found) == count:
                break
        return list(found.values())
