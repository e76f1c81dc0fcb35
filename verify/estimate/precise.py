"""Evaluation in mpmath at any precision. Nothing here is rigorous, and nothing shares code with Arb.

>>> from verify.language.tree import node, var
>>> t = var("t")
>>> mpmath.nstr(approximate(node("integral", t, 0, 1, 4 / (1 + t**2))), 20)
'3.1415926535897932385'
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import pairwise
from typing import Any

import mpmath
from mpmath import mp, mpf

from verify.evaluate.point.compiled import FIELD
from verify.evaluate.point.derivatives import Differentiating
from verify.evaluate.point.interpreter import Scope, array
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.functions import FUNCTIONS
from verify.language.rewrite import core
from verify.language.tree import Expr, infinity, walk

Function = Callable[[Any], Any]
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **FIELD,
    **{name: getattr(mpmath, f.called("mpmath")) for name, f in FUNCTIONS.items() if name != "floor"},
    "pow": operator.pow,
    "min": min,
    "max": max,
}
# mpmath would try to write out the exponent of exp(10**100), or reduce its argument digit by digit.
_STEEP = {"pow", *(name for name, f in FUNCTIONS.items() if f.meromorphic)} - {"tanh", "erf"}
SLOW = frozenset(["integral", "expect", "sum", "product", "recur", "limit", "root"])


def _applied(op: str, *args: Any) -> Any:
    if op not in _FUNCTIONS:
        raise TooCostly(op)
    if op in _STEEP and mp.mag(args[-1]) > 5000:
        raise Undecided("a number is too large")
    # An integer power takes a multiplication for each bit of its exponent, which no step counts.
    if op == "pow" and mp.mag(args[1]) > 256:
        raise Undecided("an exponent is too large")
    try:
        result = _FUNCTIONS[op](*args)
    except (ZeroDivisionError, ValueError) as error:
        raise Undefined(f"{op} is outside its domain") from error
    except OverflowError as error:
        raise Undecided("a number is too large") from error
    if not isinstance(result, mpf) or not mp.isfinite(result):
        raise Undefined(f"{op} is outside its domain")
    return result


@lru_cache(maxsize=100)
def _noise_at(_bits: int) -> Any:
    return mp.eps**0.85


def extrapolated(values: Sequence[Any]) -> Any:
    """The limit of terms taken at doubling indices, where errors in powers of the index are geometric."""
    steps = [abs(b - a) for a, b in pairwise(values)]
    if steps[-1] <= max(mp.eps * 2**12 * abs(values[-1]), steps[-2] / 10**4):
        return values[-1]
    if not steps[-1] < 0.95 * steps[-2] < 0.9 * steps[-3]:
        raise Undecided("no convergence is seen")
    older, column = [mpf(0)] * len(values), list(values)
    best, change = values[-1], steps[-1]
    for order in range(1, len(values) - 1):  # Wynn's epsilon algorithm
        if any(a == b for a, b in pairwise(column)):
            break
        older, column = (
            column,
            [c + 1 / (b - a) for c, (a, b) in zip(older[1:], pairwise(column), strict=False)],
        )
        if order % 2 == 0 and abs(column[-1] - column[-2]) < change:
            best, change = column[-1], abs(column[-1] - column[-2])
    return best


class Precise(Differentiating):
    """Works at mpmath's current precision, and takes numbers that differ in the last few digits as equal.

    Each ``setting`` splits integrals and cuts series off at other places. A value on which two settings
    agree has probably converged.
    """

    def __init__(self, *, steps: int = 3_000_000, setting: int = 0) -> None:
        super().__init__(steps=steps)
        self.setting = setting

    @staticmethod
    def _noise() -> Any:
        return _noise_at(mp.prec)

    def constant(self, value: Fraction) -> Any:
        return mpf(value.numerator) / value.denominator

    def scalar(self, op: str, args: list[Any], datum: Any = None) -> Any:
        if op == "pi":
            return +mp.pi
        if op == "polygamma":
            return mp.psi(datum, args[0])
        if op in ("floor", "binomial", "pow"):
            args = [x if mp.mag(x) > mp.prec or (k := self.whole(x)) is None else mpf(k) for x in args]
        if op == "binomial" and args[1] < 0 and mp.isint(args[1]):
            return mpf(0)
        return getattr(mp, op)(*args) if op in ("floor", "binomial") else _applied(op, *args)

    def compare(self, op: str, a: Any, b: Any) -> bool | None:
        if abs(a - b) <= self._noise() * abs(a):
            return op != "lt"
        return op != "eq" and bool(a < b)

    def whole(self, x: Any) -> int | None:
        if mp.mag(x) > 100_000:
            raise Undecided("a number is too large")
        nearest = mp.nint(x)
        return int(nearest) if abs(x - nearest) <= self._noise() * abs(x) else None

    def _add(self, e: Expr, scope: Scope) -> Any:
        """A sum or difference in which nearly all digits cancel is 0."""
        a, b = (self.value(side, scope) for side in e.args)
        result = _FUNCTIONS[e.op](a, b)
        return result if e.shape or abs(result) > self._noise() * abs(a) else mpf(0)

    _sub = _add

    def spectral(self, op: str, args: list[Any]) -> Any:
        self.spend(20 * args[0].size * len(args[0]))
        result = self._matrix_function(op, mp.matrix(args[0].tolist()), *args[1:])
        if isinstance(result, mp.matrix):
            return array((x for row in result.tolist() for x in row), (result.rows, result.cols))
        return array(result, (len(result),)) if isinstance(result, list) else result

    def _chopped(self, values: Any) -> list[Any]:
        floor = self._noise() * max(map(abs, values))
        return [x if abs(x) > floor else mpf(0) for x in values]

    def _matrix_function(self, op: str, a: Any, parameter: Any = None) -> Any:
        power = self.whole(parameter) if op == "mpow" else None
        if op in ("inv", "expm") or power is not None:
            return mp.expm(a) if op == "expm" else a ** (-1 if power is None else power)
        if op in ("eigvals", "is_psd", "sqrtm", "logm", "mpow"):
            spectrum, basis = mp.eigsy((a + a.T) / 2)
            values = self._chopped(spectrum)
            if op in ("eigvals", "is_psd"):
                return sorted(values) if op == "eigvals" else bool(min(values) >= 0)
            images = [mp.log(x) if op == "logm" else x ** (parameter or 0.5) for x in values]
            return basis * mp.diag(images) * basis.T
        u, spectrum, vt = mp.svd_r(a) if a.rows >= a.cols else [m.T for m in mp.svd_r(a.T)][::-1]
        values = self._chopped(spectrum)
        if op == "det":
            return mp.det(a) if all(values) else mpf(0)
        if op in ("svals", "rank"):
            return values if op == "svals" else mpf(sum(map(bool, values)))
        if op not in ("pinv", "polar", "truncated_polar"):
            raise TooCostly(op)
        kept = len(values) if parameter is None else parameter
        images = [0 if not x or i >= kept else 1 / x if op == "pinv" else 1 for i, x in enumerate(values)]
        result = u * mp.diag(images) * vt
        return result.T if op == "pinv" else result

    def function(self, x: Expr, body: Expr, scope: Scope) -> Function:
        """The body as a function of a bound variable. Scalar operators bypass the interpreter, for speed."""

        fixed: dict[Expr, Any] = {}
        varying: dict[Expr, Function] = {}

        def plan(e: Expr) -> None:
            if e in fixed or e in varying or e is x:
                return
            if x.value not in e.free:
                fixed[e] = self.value(e, scope)
            elif e.op not in _FUNCTIONS or e.shape or e.size > 400:
                varying[e] = lambda known: self.value(e, scope.bind((x, known[x])))
            else:
                for a in e.args:
                    plan(a)
                varying[e] = lambda known: _applied(e.op, *[known[a] for a in e.args])

        plan(body)
        cost = 1 + min(body.size, 400) // 2

        def counted(t: Any) -> Any:
            self.spend(cost)
            known = {**fixed, x: t}
            for e, compute in varying.items():
                known[e] = compute(known)
            return known[body]

        return counted

    def analytic(self, e: Expr, scope: Scope) -> Any:
        if e.shape or e.op not in (*SLOW, "diff"):
            raise TooCostly(e.op)
        x, body = e.args[0], e.args[-1]
        if e.op == "expect":
            return self._mean(x, e.args[1], body, scope)
        ends = [infinity(end) * mp.inf if infinity(end) else self.value(end, scope) for end in e.args[1:-1]]
        if e.op == "limit":
            return self._tending(e, ends[0], scope)
        f = self.function(x, body, scope)
        if e.op == "diff":
            left, right = (mp.diff(f, ends[0], e.value, direction=side) for side in (-1, 1))
            if abs(left - right) > mp.sqrt(mp.eps) * (1 + abs(left)):
                raise Undefined("a kink")
            # Across a jump that is symmetric about the point, the two quotients agree but are huge.
            if abs(right) * mp.sqrt(mp.eps) > 1 + abs(f(ends[0])):
                raise Undefined("a jump")
            return right
        if e.op == "root":
            zeros = self._crossings(f, *ends)
            if len(zeros) != 1:
                raise Undecided("a root")
            # The sign changes at a pole or a jump too, but the function does not shrink towards it.
            step = (abs(zeros[0]) or 1) * mp.eps**0.25
            for side in (step, -step):
                if not abs(f(zeros[0] + side * mp.eps**0.5)) <= abs(f(zeros[0] + side)) / 2:
                    raise Undecided("a change of sign that may not be a zero")
            return zeros[0]
        if e.op == "integral":
            low, high = sorted(ends)
            value = self._quadrature(f, [low, *self._kinks(x, body, scope, low, high), high])
            return value if ends[0] == low else -value
        return self._series(f, ends[0], ends[1], e.op)

    def _crossings(self, f: Function, low: Any, high: Any) -> list[Any]:
        """Where a function changes sign between the nodes of a grid."""
        grid = [(mpf(k) + 0.382) / 97 for k in range(97)]
        if mp.isinf(low) or mp.isinf(high):
            centre = low if mp.isfinite(low) else high if mp.isfinite(high) else 0
            grid = [centre + mp.sinh(16 * u - 8) * abs(2 * u - 1) for u in grid]
        else:
            grid = [low + (high - low) * u for u in (mpf(10) ** -9, *grid, 1 - mpf(10) ** -9)]
        signs = []
        for t in grid:
            try:
                signs += [(t, f(t) > 0)] if low < t < high else []
            except Undefined:
                continue
        zeros = []
        for (a, first), (b, last) in pairwise(signs):
            for _ in range(mp.prec if first != last else 0):
                middle = (a + b) / 2
                a, b = (middle, b) if (f(middle) > 0) == first else (a, middle)
            zeros += [mp.chop(b)] * (first != last)
        return zeros

    def _kinks(self, x: Expr, body: Expr, scope: Scope, low: Any, high: Any) -> list[Any]:
        found = set()
        for e in walk(body):
            if x.value in e.free and e.free <= body.free and e.args and not e.args[0].shape:
                if e.op in ("abs", "sign"):
                    found.update(self._crossings(self.function(x, e.args[0], scope), low, high))
                elif e.op in ("min", "max", "lt", "le") and "oo" not in e.ops:
                    found.update(self._crossings(self.function(x, e.args[0] - e.args[1], scope), low, high))
        return sorted(found)

    def _quadrature(self, f: Function, breaks: list[Any]) -> Any:
        low, high = breaks[0], breaks[-1]
        start = low if mp.isfinite(low) else high if mp.isfinite(high) else 0
        extra = [0] + [start + s * (5 + 2 * self.setting) for s in (-1, 1) if mp.isinf(high - low)]
        extra += [(2 * low + 3 * high) / 5] if self.setting and mp.isfinite(high - low) else []
        breaks = sorted({*breaks, *(t for t in extra if low < t < high)})
        pieces = []
        for a, b in pairwise(breaks):
            nearby = mp.eps**0.75 * max([abs(end) for end in (a, b) if mp.isfinite(end)])

            def guarded(t: Any, a: Any = a, b: Any = b, nearby: Any = nearby) -> Any:
                try:
                    return f(t)
                except Undefined:
                    if min(t - a, b - t) > max(nearby, mp.eps):
                        raise
                    return mpf(0)  # rounding has carried a node onto a singular end

            # mpmath stops at an absolute error, so a tiny integrand is scaled up first.
            inset = min(b - a, 1) / mp.pi**6
            probes = [abs(f(t)) for t in (a + inset, b - inset, a + 300 * inset) if mp.isfinite(t)]
            unit = min(1, max(probes)) or 1
            value, error = mp.quad(lambda t: guarded(t) / unit, [a, b], error=True, maxdegree=6)  # noqa: B023
            pieces.append((value * unit, error * unit, error))
        size = sum(abs(value) for value, _, _ in pieces)
        # mpmath's estimate of the error is capped at 1, and says nothing below the working precision.
        if any(error > min(size / 10**6, 0.5) and scaled > mp.eps for _, error, scaled in pieces):
            raise Undecided("an integral did not converge")
        value = mp.fsum(value for value, _, _ in pieces)
        return value if abs(value) > self._noise() * size else mpf(0)

    def _mean(self, x: Expr, law: Expr, body: Expr, scope: Scope) -> Any:
        if law.op not in ("normal", "uniform"):
            raise TooCostly(f"an expectation under {law.op}")
        f, (a, b) = self.function(x, body, scope), (self.value(p, scope) for p in law.args)
        if law.op == "uniform":
            return self._quadrature(f, [a, *self._kinks(x, body, scope, a, b), b]) / (b - a)
        if b == 0:
            return f(a)
        kinks = [(t - a) / b for t in self._kinks(x, body, scope, -mp.inf, mp.inf)]
        total = self._quadrature(lambda z: f(a + b * z) * mp.exp(-z * z / 2), [-mp.inf, *kinks, mp.inf])
        return total / mp.sqrt(2 * mp.pi)

    def _series(self, f: Function, low: Any, high: Any, op: str) -> Any:
        combine, neutral = (operator.add, 0) if op == "sum" else (operator.mul, 1)
        if mp.isinf(low) and mp.isinf(high):
            return combine(self._series(f, low, mpf(-1), op), self._series(f, mpf(0), high, op))
        k, step = (high, -1) if mp.isinf(low) else (low, 1)
        if not mp.isint(k):
            raise Undefined("a bound is not an integer")
        total, totals, largest, done = mpf(neutral), [], [], 0
        with mp.extradps(15):
            for doubling in range(10):
                terms = [f(k + step * i) for i in range(done, (4 + 2 * self.setting) << doubling)]
                done += len(terms)
                total = combine(total, mp.fsum(terms) if op == "sum" else mp.fprod(terms))
                totals.append(total)
                largest.append(max(abs(term - neutral) for term in terms))
                if doubling > 3 and largest[-1] <= mp.eps * abs(total):
                    return total
            if largest[-1] > 0.95 * largest[-2]:
                raise Undecided("the terms are not seen to vanish")
            return extrapolated(totals)

    def _tending(self, e: Expr, point: Any, scope: Scope) -> Any:
        x, _, body = e.args
        slow, digits = not body.ops.isdisjoint(SLOW), mp.dps
        sides = [1] if mp.isinf(point) else {"+": [1], "-": [-1]}.get(e.value[0], [1, -1])
        limits = []
        with mp.workdps(digits if slow else 12 * digits):
            # This step changes an index's parity, and takes a real variable off the integers.
            step = 1 if e.value[1] else +mp.phi
            if slow:
                far = [mpf(4 + 2 * self.setting) * 2**k for k in range(7 if "integral" in body.ops else 10)]
            else:
                far = [mpf(2) ** (7 * digits + k) + self.setting * step for k in range(5)]
            f = self.function(x, body, scope)
            for side in sides:
                values = [f(mp.sign(point) * n if mp.isinf(point) else point + side / n) for n in far]
                if slow and mp.isinf(point) and not self.setting:
                    early, late = (abs(f(mp.sign(point) * (far[k] + step)) - values[k]) for k in (-3, -1))
                    if late > max(0.9 * early, (1 + abs(values[-1])) / 10**9):
                        raise Undecided("neighbouring terms do not draw together")
                vanishing = not slow and max(map(abs, values)) < mpf(10) ** -(digits // 2)
                limits.append(
                    mpf(0) if vanishing and abs(values[-1]) < abs(values[0]) / 2 else extrapolated(values)
                )
        if abs(limits[0] - limits[-1]) > (1 + abs(limits[0])) / 10**8:
            raise Undefined("the limits from the two sides differ")
        return +limits[0]


def approximate(e: Expr, point: Mapping[str, Expr] | None = None, *, digits: int = 30) -> Any:
    """The value of a core expression at a point: a number, an array of them, or a truth value.

    Raises ``Undefined`` or ``Undecided``.
    """
    arithmetic = Precise()
    with mp.workdps(digits):
        closed = Scope({})
        values = {name: arithmetic.value(core(x), closed) for name, x in (point or {}).items()}
        return arithmetic.value(e, Scope(values))
