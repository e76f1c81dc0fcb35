"""Simplifying a witness: smaller sizes, zeros, small integers and short fractions."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from math import floor, gcd, lcm, log10

from verify.estimate.samples import literal
from verify.evaluate.point.ball import Point
from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr, num
from verify.search.equations import Equations, simplest_between
from verify.search.trials import Result, height, is_rational


def decade(x: Fraction) -> int:
    return floor(log10(abs(x.numerator)) - log10(x.denominator)) if x else 0


def rounded(x: Fraction, digits: int, scale: Fraction | None = None) -> Fraction:
    """``x`` to some significant digits, counted from the leading digit of ``scale`` if one is given."""
    unit = Fraction(10) ** (decade(x if scale is None else scale) + 1 - digits)
    return round(x / unit) * unit


def _numbers(x: Fraction, whole: bool) -> Iterator[Fraction]:
    yield from map(Fraction, (0, 1, -1, 2, -2, 3))
    if abs(decade(x)) > 2 and (x > 1000 or not whole):
        yield from (Fraction(10) ** (decade(x) * k // 16) for k in (4, 8, 12, 14, 15, 16))
        yield Fraction(10) ** (decade(x) + 1)
    yield from (abs(x), Fraction(int(x)), Fraction(int(x) + 1), rounded(x, 1), Fraction(int(x / 2)))
    if not whole:
        yield from (
            Fraction(1, 2),
            Fraction(10) ** (decade(x) // 2),
            Fraction(10) ** decade(x),
            10 * rounded(x, 1),
        )
        for width in (2, 10, 100):
            yield simplest_between(x - abs(x) / width, x + abs(x) / width)
    for digits in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48):
        yield rounded(x, digits)
    if whole:
        yield from (x - 1, Fraction(int(x * 3 / 4)))


def _entries(value: Expr) -> list[Fraction]:
    return [x.value for x in value.args or [value]]


def _like(value: Expr, entries: list[Fraction]) -> Expr:
    return literal(entries, value.value) if value.shape else num(entries[0])


class _Shrinker:
    def __init__(self, equations: Equations, point: Point, wanted: Result, allowance: int) -> None:
        self.equations, self.trials, self.domains = equations, equations.trials, equations.domains
        self.point, self.wanted, self.limit = point, wanted, equations.trials.work + allowance

    def _cost(self, point: Point) -> tuple[int, Fraction]:
        # Trailing zeros are easy to read.
        numbers = [x.value for x in point.values() if x.op == "num" and x.value]
        decades = [decade(x) for x in numbers if abs(decade(x)) > 2 and x == rounded(x, 1)]
        zeros = sum(k if k > 0 else -2 * k for k in decades)
        return height(point) - 2 * zeros, sum(map(abs, numbers), Fraction(0))

    def accepts(self, changes: Point) -> bool:
        point: Point | None = {**self.point, **changes}
        self.trials.work += 3
        if self.trials.work > self.limit or point is None or self._cost(point) >= self._cost(self.point):
            return False
        if self.equations.required:
            point = self.equations.solved(point, roots=False)
        if point is None or self._cost(point) >= self._cost(self.point):
            return False
        if self.trials.result(point) is not self.wanted:
            return False
        self.point = point
        return True

    def _movable(self) -> list[str]:
        sizes = self.equations.candidates.sizes
        return [name for name, x in self.point.items() if name not in sizes and is_rational({name: x})]

    def _smaller(self, size: str) -> Iterator[Point]:
        """The point with one index struck out wherever the size occurs."""
        old = self.point[size].value
        lowered = {**self.point, size: num(old - 1)}
        for struck in reversed(range(int(old))):
            if self.trials.work > self.limit:
                return
            self.trials.work += sum(len(x.args) for x in self.point.values()) // 10
            point = dict(lowered)
            for name, value in self.point.items():
                if value.op == "array":
                    shape = self.equations.candidates.shape(self.domains[name].shape, lowered)
                    pairs = zip(value.value, shape, strict=True)
                    axes = [[i for i in range(a) if i != struck or a == b][:b] for a, b in pairs]
                    if tuple(map(len, axes)) != shape:
                        return
                    cells = (c[0] * value.value[-1] + c[1] if c[1:] else c[0] for c in product(*axes))
                    point[name] = literal([value.args[c] for c in cells], shape)
                elif value.shape and size in self.domains[name].free:
                    return  # an array given by a formula has no entries to strike out
            yield point

    def sizes(self) -> None:
        for size in sorted(self.equations.candidates.sizes):
            try:
                while self.point[size].op == "num" and any(map(self.accepts, self._smaller(size))):
                    pass
            except (Undecided, Undefined):
                continue

    def together(self) -> None:
        """Rescale and round all the values at once, which suits homogeneous claims."""
        real = [name for name in self._movable() if self.domains[name].op != "integers"]
        for group in [real, *([name] for name in real if self.point[name].shape and len(real) > 1)]:
            entries = [x for name in group for x in _entries(self.point[name])]
            if not any(entries):
                continue
            top = max(map(abs, entries))
            common = Fraction(lcm(*(x.denominator for x in entries)), gcd(*(x.numerator for x in entries)))
            plans = [(k / top, Fraction(1)) for k in (1, 2, 3, 5, 10, 20, 50, 100, 1000, 10**4, 10**6)]
            plans += [(Fraction(10) ** (k - decade(top)), Fraction(1)) for k in (8, 12)]
            plans += [(Fraction(1), Fraction(10) ** (decade(top) - k)) for k in (0, 1, 2, 3, 5, 8, 12)]
            for factor, unit in [*plans, (common, Fraction(1))]:
                values = {
                    n: [round(x * factor / unit) * unit for x in _entries(self.point[n])] for n in group
                }
                if self.accepts({name: _like(self.point[name], values[name]) for name in group}):
                    break

    def one_by_one(self) -> None:
        for name in self._movable():
            kind, value = self.domains[name].op, self.point[name]
            if value.shape:
                options = self.equations.candidates.options(name, self.domains[name], self.point)
                any(self.accepts({name: option}) for option in options)
            for i in range(len(_entries(value)) * (kind not in ("unit", "orthogonal"))):
                if not is_rational({name: self.point[name]}) or self.trials.work > self.limit:
                    break
                entries = _entries(self.point[name])
                n = value.value[-1] if value.shape else 1
                places = {i, i % n * n + i // n} if kind in ("symmetric", "psd", "pd") else {i}
                for x in dict.fromkeys(_numbers(entries[i], kind == "integers")) if entries[i] else ():
                    changed = [x if j in places else y for j, y in enumerate(entries)]
                    if kind == "simplex":
                        changed[i - 1] += entries[i] - x
                    if self.accepts({name: _like(value, changed)}):
                        break


def shrink(equations: Equations, point: Point, wanted: Result, allowance: int = 25_000) -> Point:
    """A point with the same result that is no longer to write."""
    shrinker = _Shrinker(equations, point, wanted, allowance)
    for _ in range(12):
        before = shrinker.point
        shrinker.sizes()
        shrinker.together()
        shrinker.one_by_one()
        if shrinker.point is before:
            break
    return shrinker.point
