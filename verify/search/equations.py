"""Moving a point onto equations: exactly where they are linear, and otherwise through a root."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from math import isqrt, prod

import numpy as np
from flint import fmpq, fmpq_mat

from verify.estimate.samples import literal
from verify.evaluate.point.ball import Point
from verify.judge.witnesses import at
from verify.language.definedness import conditions
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.rewrite import fresh, substitute
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, eq, infinity, node, num, var, walk
from verify.search.arrays import Planter, written
from verify.search.candidates import Candidates
from verify.search.trials import flattened, is_rational
from verify.symbolic.scalars.field import Algebra, Ratio, fraction

MAX_UNKNOWNS = 40
GUESSES = 4
_SPECTRAL = ("polar", "truncated_polar", "nuclear", "opnorm", "svals", "cond", "rank")
_STEPPED = frozenset(["rank", "floor", "sign"])
_ANALYTIC = frozenset(["integral", "limit", "measured"])
_LINEAR = frozenset(
    "add sub neg transpose trace diag array entry sum tabulate tabulate2 piecewise expect".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def degree(e: Expr, name: str) -> int:
    """A bound on the degree of a polynomial in one variable, and 99 for anything else."""
    if name not in e.free:
        return 0
    if e.op == "var":
        return 1 if e.value == name else 99
    inner = [degree(a, name) for a in e.args]
    if e.op in ("mul", "matmul", "dot", "outer"):
        return sum(inner)
    if e.op in ("pow", "mpow") and e.args[1].op == "num" and e.args[1].value in range(99):
        return inner[0] * int(e.args[1].value)
    return max(inner) if e.op in _LINEAR or (e.op == "div" and not inner[1]) else 99


@lru_cache(maxsize=1024)
def isolated(equation: Expr, name: str) -> Expr | None:
    """The value of a variable that a scalar equation, or one with that variable alone on a side, forces."""
    for side, other in (equation.args, equation.args[::-1]):
        if side.op == "var" and side.value == name and name not in other.free:
            return other
    # Clearing many denominators, or expanding a high power, can take seconds.
    divisions = sum(e.op == "div" and bool(e.args[1].free) for e in walk(equation))
    powers = prod(
        max(1, abs(e.args[1].value))
        for e in walk(equation)
        if e.op == "pow" and e.args[1].op == "num" and e.args[0].size > 1
    )
    if equation.args[0].shape or equation.size > 400 or divisions > 5 or powers > 64:
        return None
    algebra = Algebra()
    try:
        top = algebra.form(equation.args[0] - equation.args[1]).top
        if [a for a in algebra.atoms if name in a.free] != [var(name)]:
            return None
        index = algebra.atoms.index(var(name))
        if top.degrees()[index] != 1:
            return None
        slope = top.derivative(index)
        return algebra.expression(Ratio.of(slope * algebra.ring.gen(index) - top, slope))
    except (Undecided, Undefined):
        return None


def simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The rational of least denominator, and then of least size, in a closed interval."""
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest_between(-high, -low)
    p, q, r, s = 1, 0, 0, 1
    while (whole := -(-low // 1)) > high:
        whole -= 1
        p, q, r, s = p * whole + r, q * whole + s, p, q
        low, high = 1 / (high - whole), 1 / (low - whole)
    return Fraction(p * whole + r, q * whole + s)


def _comparisons(formulas: Sequence[Expr], names: frozenset[str]) -> list[Expr]:
    """Equations for the edges of the comparisons and the kinks in some formulas."""
    found = []
    for e in walk(*formulas):
        if not e.free or not e.free <= names or not e.ops.isdisjoint(_ANALYTIC):
            continue
        if e.op in ("eq", "ne", "lt", "le", "min", "max") and not any(map(infinity, e.args)):
            found.append(eq(*e.args))
        elif e.op in ("abs", "sign") and not e.shape:
            found.append(eq(e.args[0], 0))
    return list(dict.fromkeys(found))


class Equations:
    """``required`` are the equality hypotheses. ``edges`` mark where something changes: a hypothesis or the
    conclusion becomes tight, a denominator vanishes, a branch switches.
    """

    def __init__(self, candidates: Candidates) -> None:
        self.candidates, self.trials, self.rng = candidates, candidates.trials, candidates.rng
        statement = candidates.statement
        self.domains = statement.domains
        names = frozenset(self.domains)
        self.required = [p for h in statement.hypotheses for p in parts(normal(h), "and") if p.op == "eq"]
        goal = normal(statement.conclusion)
        identities = {eq(*p.args) for p in parts(goal, "and") if p.op == "eq"}
        edges = _comparisons([*statement.hypotheses, goal, *conditions(statement.conclusion)], names)
        self.edges = [e for e in edges if e not in self.required and e not in identities]
        arguments = (e.args[0] for e in walk(*statement.formulas) if e.op in _SPECTRAL)
        self.spectra = [a for a in dict.fromkeys(arguments) if a.op != "var" and a.free <= names]

    def _unknowns(self, e: Expr) -> list[str]:
        """The variables that may move, in a random order that favours those on which no domain depends."""
        kinds = (*SCALAR_DOMAINS, "vectors", "matrices", "symmetric", "psd", "pd", "simplex")
        names = [n for n, d in self.domains.items() if n in e.free and d.op in kinds]
        names = [n for n in names if n not in self.candidates.sizes]
        return sorted(
            names, key=lambda n: self.rng.random() + 0.5 * (self.domains[n].op in ("integers", "pd"))
        )

    def planted(self, point: Point) -> Point:
        """A nearby point at which the argument of a spectral function has a rational SVD."""
        try:
            a = self.rng.choice(self.spectra)
            m, n = self.candidates.shape(a.shape, point)
            target = written(Planter(self.rng).factored("matrices", m, n), (m, n))
            residual = at(a, {name: point[name] for name in self.candidates.sizes}) - target
            names = [name for name in self._unknowns(a) if self.domains[name].op == "matrices"]
            moved = (self._linear([residual], point, name) for name in names if degree(a, name) == 1)
            return next((p for p in moved if p is not None), point)
        except (Undecided, Undefined, ShapeError):
            return point

    def solved(self, point: Point, extra: Sequence[Expr] = (), *, roots: bool = True) -> Point | None:
        """The point with some values changed to meet the required and the extra equations, as far as seen."""
        try:
            return self._solved(point, [*self.required, *extra], roots)
        except (Undecided, Undefined, ShapeError):
            return None

    def _met(self, equation: Expr, point: Point) -> bool:
        try:
            return self.trials.value(equation, point) is not False
        except Undefined:
            return False

    def _solved(self, point: Point, waiting: list[Expr], roots: bool) -> Point | None:
        if all(self._met(e, point) for e in waiting):
            return point
        forced: dict[str, Expr] = {}
        left = []
        self.rng.shuffle(waiting)
        for equation in waiting:
            equation = substitute(equation, forced)
            values = ((name, isolated(equation, name)) for name in self._unknowns(equation))
            found = next(((name, value) for name, value in values if value is not None), None)
            if found is None:
                left.append(equation)
            else:
                forced = {n: substitute(e, dict([found])) for n, e in forced.items()} | dict([found])
        left = [substitute(e, forced) for e in left]
        for i, equation in enumerate(left):
            if not self._met(equation, point):
                moved = self._meet(equation, left[:i], point, roots)
                if moved is None:
                    return None
                point = moved
        return {**point, **{name: self.closed(e, point) for name, e in forced.items()}}

    def closed(self, e: Expr, point: Point) -> Expr:
        """The value of an expression at a point: rational if it is seen to be, and otherwise a formula."""
        value = self.trials.value(e, point)
        entries = flattened(value)
        if not all(isinstance(x, fmpq) for x in entries):
            return at(e, point)
        return literal(list(map(fraction, entries)), value.shape) if e.shape else num(fraction(value))

    def _meet(self, equation: Expr, kept: list[Expr], point: Point, roots: bool) -> Point | None:
        names = self._unknowns(equation)
        for name in names:
            residuals = [e.args[0] - e.args[1] for e in (equation, *kept) if name in e.free]
            if all(degree(r, name) == 1 for r in residuals):
                moved = self._linear(residuals, point, name)
                if moved is not None:
                    return moved
        if equation.args[0].shape or not equation.ops.isdisjoint(_STEPPED):
            return self._guessed([equation, *kept], point, names)
        names = [name for name in names if not any(name in e.free for e in kept)]
        residual = equation.args[0] - equation.args[1]
        if names:
            return self._along_a_line(residual, point, names[0], roots)
        units = [n for n, d in self.domains.items() if d.op == "unit" and degree(residual, n) == 1]
        units = [name for name in units if not any(name in e.free for e in kept)]
        return self._on_the_sphere(residual, point, self.rng.choice(units)) if units and roots else None

    def _on_the_sphere(self, residual: Expr, point: Point, name: str) -> Point | None:
        """Slide a unit vector along its meridian to where a linear function of it vanishes."""
        value, n = point[name], len(point[name].args)
        if not is_rational(point):
            return None
        probes = (literal([int(i == j) for j in range(n)], (n,)) for i in range(-1, n))
        level, *others = (self.trials.value(residual, {**point, name: probe}) for probe in probes)
        if not all(isinstance(y, fmpq) for y in (level, *others)) or all(y == level for y in others):
            return None
        slope, x = np.array([fraction(y - level) for y in others]), np.array([e.value for e in value.args])
        foot = slope * (-fraction(level) / (slope @ slope))
        across = x - slope * (slope @ x / (slope @ slope))
        if not across.any() or foot @ foot > 1:
            return None
        reach = self.closed(node("sqrt", num((1 - foot @ foot) / (across @ across))), {})
        entries = (
            self.closed(num(a) + num(b) * reach, {}) if b else num(a)
            for a, b in zip(foot, across, strict=True)
        )
        return {**point, name: literal(list(entries), (n,))}

    def _guessed(self, equations: list[Expr], point: Point, names: list[str]) -> Point | None:
        """Try square matrices that are likely to meet a polynomial equation: projections and the like."""
        square = [n for n in names if point[n].op == "array" and point[n].value[:1] * 2 == point[n].value]
        for name in square[:1] * GUESSES:
            kind, shape = self.domains[name].op, point[name].value
            moved = {**point, name: written(Planter(self.rng).special(kind, shape[0]), shape)}
            self.trials.work += 10 + shape[0] ** 2
            if all(self._met(e, moved) for e in equations):
                return moved
        return None

    def _directions(self, name: str, value: Expr) -> list[list[int]]:
        """A basis of the changes to a value that keep its domain's linear constraints."""
        kind, count = self.domains[name].op, len(value.args) if value.shape else 1
        basis = [[int(i == j) for j in range(count)] for i in range(count)]
        if kind == "simplex":
            basis = [[a - b for a, b in zip(u, v, strict=True)] for u, v in pairwise(basis)]
        elif kind in ("symmetric", "psd", "pd"):
            n = value.value[0]
            cells = [(i * n + j, j * n + i) for i in range(n) for j in range(i + 1)]
            basis = [[int(k in cell) for k in range(count)] for cell in cells]
        self.rng.shuffle(basis)
        return basis

    def _linear(self, residuals: list[Expr], point: Point, name: str) -> Point | None:
        value = point[name]
        if not value.ops <= {"num", "array"} or len(value.args) > MAX_UNKNOWNS:
            return None
        start = [x.value for x in value.args or [value]]

        def moved(change: Sequence[Fraction | int]) -> Point:
            entries = [x + d for x, d in zip(start, change, strict=True)]
            return {**point, name: literal(entries, value.value) if value.shape else num(entries[0])}

        def column(where: Point) -> list[fmpq]:
            return [x for r in residuals for x in flattened(self.trials.value(r, where))]

        directions, base = self._directions(name, value), column(point)
        if not all(isinstance(x, fmpq) for x in base):
            return None
        columns = [[x - y for x, y in zip(column(moved(d)), base, strict=True)] for d in directions]
        if not all(isinstance(x, fmpq) for c in columns for x in c):
            return None
        reduced, rank = fmpq_mat([*columns, [-x for x in base]]).transpose().rref()
        change = [Fraction(0)] * len(start)
        for row in reduced.tolist()[:rank]:
            pivot = next(i for i, x in enumerate(row) if x)
            if pivot == len(directions):
                return None
            change = [c + fraction(row[-1]) * d for c, d in zip(change, directions[pivot], strict=True)]
        return moved(change)

    def _along_a_line(self, residual: Expr, point: Point, name: str, roots: bool) -> Point | None:
        """Solve one scalar equation for a scalar variable, or for one direction of an array."""
        value, t = point[name], fresh(var("t"), self.domains)
        line, start = t, self.trials.number(value, point) if not value.shape else Fraction(0)
        if value.shape:
            directions = self._directions(name, value) if value.op == "array" else []
            if not directions:
                return None
            cells = zip(value.args, directions[0], strict=True)
            line = literal([x + d * t if d else x for x, d in cells], value.value)
        f = at(residual, {**point, name: line})
        self.trials.work += 3 * min(f.size, 300)
        zero = self._quadratic(f, t) if degree(residual, name) <= 2 else None
        if zero is None and degree(residual, name) > 2 and start is not None:
            span = self.candidates.range(self.domains[name], point) if not value.shape else None
            steps = [Fraction(s * 4**k, 16) for k in range(7) for s in (-1, 1)]
            grid = [start, *(start + s for s in steps)]
            if span is not None:
                grid += [span.inward(Fraction(1, 10**k), upper=u) for k in (0, 1, 4) for u in (False, True)]
                grid = [x for x in grid if x in span]
            zero = self._root(f, t, sorted(set(grid)))
        if zero is None or (zero.op != "num" and (not roots or self.domains[name].op == "integers")):
            return None
        return {**point, name: at(line, {t.value: zero})}

    def _quadratic(self, f: Expr, t: Expr) -> Expr | None:
        below, c, above = (self.closed(f, {t.value: num(x)}) for x in (-1, 0, 1))
        a, b = self.closed((above + below) / 2 - c, {}), self.closed((above - below) / 2, {})
        if a is num(0):
            return self.closed(-c / b, {})
        centre = self.closed(-b / (2 * a), {})
        square = self.closed(centre**2 - c / a, {})
        if square.op == "num" and square.value > 0:
            # A radical of an integer is easier to read, and to reason about, than one of a fraction.
            radicand = square.value.numerator * square.value.denominator
            factor = max(k for k in range(1, 1 + min(60, isqrt(radicand))) if radicand % k**2 == 0)
            reach, scale = node("sqrt", radicand // factor**2), Fraction(factor, square.value.denominator)
            reach = reach if scale == 1 else scale * reach
        else:
            reach = node("sqrt", square)
        if centre is num(0):
            return self.closed(self.rng.choice([reach, -reach]), {})
        return self.closed(self.rng.choice([centre + reach, centre - reach]), {})

    def _root(self, f: Expr, t: Expr, grid: list[Fraction]) -> Expr | None:
        def value(x: Fraction) -> Fraction | None:
            return self.trials.number(f, {t.value: num(x)})

        known = [(x, y) for x in grid if (y := value(x)) is not None]
        brackets = [(a, b, ya) for (a, ya), (b, yb) in pairwise(known) if ya * yb <= 0]
        if not brackets:
            return None
        low, high, first = self.rng.choice(brackets)
        outer = low, high
        for step in range(24):
            for x in (low, high) if step == 0 else ():
                if value(x) == 0:
                    return num(x)
            # Splitting at the simplest rational near the middle lands on a simple rational root.
            middle = simplest_between(low + (high - low) / 4, high - (high - low) / 4)
            y = value(middle)
            if y is None or y == 0:
                return None if y is None else num(middle)
            low, high = (middle, high) if y * first > 0 else (low, middle)
            outer = (low, high) if step < 10 else outer
        return node("root", t, *outer, f)
