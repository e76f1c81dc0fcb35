"""Points that floats cannot reach: extreme scales, and minima too shallow for sixteen digits."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction

from flint import fmpq, fmpq_mat

from verify.estimate.samples import literal
from verify.evaluate.point.ball import Point
from verify.judge.witnesses import at
from verify.language.calculus import derivative
from verify.language.domains import SCALAR_DOMAINS
from verify.language.errors import Undecided, Undefined
from verify.language.logic import normal, parts
from verify.language.tree import Expr, node, num, var, walk
from verify.search.candidates import Candidates
from verify.search.equations import simplest_between
from verify.search.shrink import decade, rounded
from verify.search.trials import Trials
from verify.symbolic.scalars.field import fraction

DECADES = (1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 30, 45, 70, 100, 200, 400, 700, 1500, 4000)
_BITS = 1024


def ladder(candidates: Candidates, bases: Sequence[Point], decades: Sequence[int]) -> Iterator[Point | None]:
    """Each variable in turn, and then all together, taken by powers of ten to its ends and to 0 and 1."""
    domains = candidates.statement.domains
    kinds = (*SCALAR_DOMAINS, "vectors", "matrices", "symmetric", "psd", "pd")
    names = [name for name, d in domains.items() if d.op in kinds and name not in candidates.sizes]
    groups = [[name] for name in names] + [names] * (len(names) > 1)
    for k in decades:
        for base in bases:
            for group in groups:
                for route in range(7):
                    yield _rung(candidates, base, group, Fraction(10) ** k, route)


def _rung(candidates: Candidates, base: Point, group: list[str], far: Fraction, route: int) -> Point | None:
    def choose(name: str, domain: Expr, point: Point) -> Expr:
        old = base[name]
        if domain.op not in SCALAR_DOMAINS:
            if name not in group or not old.ops <= {"num", "array"}:
                return old
            if route > 1:
                raise Undefined("an array is only scaled")
            return literal([x.value * (far if route == 0 else 1 / far) for x in old.args], old.value)
        if name not in group and (not domain.free or old.op != "num"):
            return old
        span = candidates.range(domain, point)
        if name not in group:
            return old if old.value in span else num(span.inward(far, upper=False))
        ends = [span.inward(1 / far, upper=False), span.inward(1 / far, upper=True)]
        x = [far, ends[0], ends[1], -far, -1 / far, 1 + 1 / far, 1 - 1 / far][route]
        x = far + 1 if span.whole and route == 5 else x  # powers of ten are all even
        if x not in span or (route in (1, 2) and span.whole):
            raise Undefined("outside the domain")
        return num(x)

    return candidates.build(choose)


def gaps(conclusion: Expr) -> list[Expr]:
    """For each inequality that is asked for, the larger side minus the smaller."""
    found = []
    for part in parts(normal(conclusion), "and"):
        part = part.args[-1] if part.op == "or" else part
        if part.op in ("lt", "le", "ne") and not part.args[0].shape and "oo" not in part.ops:
            gap = part.args[1] - part.args[0]
            found.append(gap**2 if part.op == "ne" else gap)
    return found


def polished(trials: Trials, gap: Expr, point: Point) -> Point | None:
    """A stationary point of the gap in the real variables, by Newton's method on finite differences."""
    domains = trials.statement.domains
    names = [n for n, d in domains.items() if d.op == "reals" and n in gap.free and point[n].op == "num"]
    names = [name for name in names if all(point[name] is not end for end in domains[name].args)]
    if not 0 < len(names) <= 5:
        return None
    x, count = [point[name].value for name in names], len(names)
    steps = [Fraction(10) ** (decade(value) - 70) for value in x]

    def f(*moves: tuple[int, int]) -> fmpq:
        moved = [value + steps[i] * sum(s for j, s in moves if j == i) for i, value in enumerate(x)]
        found = trials.number(gap, {**point, **dict(zip(names, map(num, moved), strict=True))}, _BITS)
        if found is None:
            raise Undecided("the gap")
        return fmpq(found.numerator, found.denominator)

    try:
        for iteration in range(9):
            centre, up, down = f(), *([f((i, s)) for i in range(count)] for s in (1, -1))
            hessian = fmpq_mat(count, count)
            for i in range(count):
                # The slight damping picks one point from a valley of minima.
                hessian[i, i] = (up[i] - 2 * centre + down[i]) * (1 + fmpq(1, 10**25))
                for j in range(i):
                    hessian[i, j] = hessian[j, i] = f((i, 1), (j, 1)) - up[i] - up[j] + centre
            slope = fmpq_mat(count, 1, [(a - b) / 2 for a, b in zip(up, down, strict=True)])
            moves = [fraction(m) * h for m, h in zip(hessian.solve(slope).entries(), steps, strict=True)]
            x = [rounded(value - m, 80, h * 10**70) for value, m, h in zip(x, moves, steps, strict=True)]
            length = max(abs(m / h) for m, h in zip(moves, steps, strict=True)) / 10**70
            if length > 100 or (iteration > 2 and length > Fraction(1, 100)):
                return None
            if length < Fraction(1, 10**45):
                break
    except (Undecided, ZeroDivisionError):
        return None
    return {**point, **dict(zip(names, map(num, x), strict=True))}


def stationary(gap: Expr, point: Point, name: str) -> Expr:
    """The zero of the gap's derivative in one variable that lies next to the point, as a root."""
    x = point[name].value
    slope = at(derivative(gap, name), {other: point[other] for other in gap.free - {name}})
    return node("root", var(name), *sorted([rounded(x * Fraction(k, 1000), 5) for k in (999, 1001)]), slope)


def constants(trials: Trials) -> list[Expr]:
    """The irrational constants that a statement writes, which are often where it is tight."""
    statement = trials.statement
    closed = (e for e in walk(*statement.domains.values(), *statement.formulas) if not e.free)
    plain = {"num", "pi", "add", "sub", "mul", "div", "neg", "pow", "sqrt", "exp", "log"}
    return [e for e in closed if e.op != "num" and e.ops <= plain and e.size < 20][:8]


def recognised(trials: Trials, x: Fraction) -> Expr | None:
    """A short formula that agrees with a number to forty digits."""
    t = num(x)

    def ratio(e: Expr) -> Fraction | None:
        y = trials.number(e, {}, 256)
        simple = None if y is None else simplest_between(y - Fraction(1, 10**40), y + Fraction(1, 10**40))
        return simple if simple is not None and simple.denominator * abs(simple.numerator) < 10**14 else None

    if (q := ratio(t)) is not None:
        return num(q)
    for constant in (*constants(trials), node("pi")):
        if q := ratio(t / constant):
            return constant if q == 1 else q * constant
    sign = 1 if x > 0 else -1
    for forward, back in (("log", "exp"), ("exp", "log"), ("square", "sqrt")):
        if abs(x) < 1000 and (q := ratio(t**2 if forward == "square" else node(forward, sign * t))):
            return node(back, q) if sign > 0 else -node(back, q)
    for k in (3, 4, 5, 6):
        if q := ratio((sign * t) ** k):
            return sign * num(q) ** Fraction(1, k) if sign < 0 else num(q) ** Fraction(1, k)
    import mpmath

    with mpmath.workdps(45):
        quadratic = mpmath.findpoly(mpmath.mpmathify(x), 2, maxcoeff=10**4, tol=1e-38)
    if not quadratic or len(quadratic) < 3:
        return None
    a, b, c = quadratic
    centre = Fraction(-b, 2 * a)
    return centre + Fraction(1 if x > centre else -1, 2 * abs(a)) * node("sqrt", b * b - 4 * a * c)
