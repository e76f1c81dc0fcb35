"""Ball arithmetic that goes on where rigour ends. It can support a claim, and never prove or refute one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from math import log, prod
from random import Random
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from verify.estimate.batch import Batch
from verify.estimate.batch_arrays import spectral
from verify.estimate.samples import midpoint, sample_member
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.interpreter import Scope, array
from verify.evaluate.point.scalars import Scalar
from verify.judge.support.far_draws import finds_undefined
from verify.language.domains import FUNCTION_DOMAINS, SCALAR_DOMAINS
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.tree import Expr, infinity, node, num, var, walk

DIGITS = 50
LEAST_DIGITS = 7
DRAWS = 4000
_PORTION = 2**21  # entries of the draws that are held at once
# On each rung, a function that swings is read at so many integers in a row, and as many up to twice as far.
WINDOW = 32
_RATES = ("bigO", "littleo", "asymptotic", "diverges")
_NUMERICAL = frozenset(["integral", "expect"])
_STEPPED = frozenset(["piecewise", "sign", "floor"])
_SWINGING = frozenset(["sin", "cos", "tan", "floor"])
_RESIDUES = frozenset(["eq", "ne", "lt", "le", "num", "var", "add", "sub", "mul", "div", "floor"])
_STEPWISE = frozenset(["sum", "product", "recur", "system"])
# Exponents of 2 in steps of √2. Along them a logarithm grows geometrically, and even log log shows.
_RUNGS = (3, 4, 6, 9, 13, 18, 25, 36, 50, 71, 100, 141, 200)


class Estimating(AnalyticArithmetic):
    """Takes overlapping balls as equal, and estimates what balls cannot enclose.

    ``digits`` is the least number of digits to which two numbers taken as equal agree. ``liberties`` says
    in words what was estimated, and ``tied`` whether a strict inequality was denied only for a tie.
    """

    def __init__(self, *, steps: int = 3_000_000, estimate: bool = True) -> None:
        super().__init__(steps=steps)
        self.estimate, self.digits, self.tied = estimate, DIGITS, False
        self.liberties: dict[str, None] = {}
        self._far, self._lenient, self._recurring = True, True, False

    def _recur(self, e: Expr, scope: Scope) -> Any:
        outer, self._recurring = self._recurring, True
        try:
            return super()._recur(e, scope)
        finally:
            self._recurring = outer

    def _root(self, e: Expr, scope: Scope) -> Any:
        try:
            return super()._root(e, scope)
        except Undecided as doubt:
            try:
                return self.analytic(e, scope)
            except TooCostly:
                raise doubt from None

    def _inf(self, e: Expr, scope: Scope) -> Any:
        """Balls may close in on an infimum too slowly to compare it with anything."""
        rigorous = super()._inf
        try:
            value = self._within(self.steps // 2, lambda: rigorous(e, scope))
        except Undecided:
            if not self.estimate:
                raise
            return self._in_floats(e, scope)
        return value

    def require(self, e: Expr, scope: Scope) -> None:
        """A recursion can contract faster than its ball, which is no reason to take a divisor for 0."""
        if not (self._recurring or "recur" in e.ops) or e.op not in ("div", "pow", "log"):
            return super().require(e, scope)
        lenient, self._lenient = self._lenient, False
        try:
            return super().require(e, scope)
        finally:
            self._lenient = lenient

    def compare(self, op: str, a: Scalar, b: Scalar) -> bool | None:
        answer = super().compare(op, a, b)
        if answer is not None or not self._lenient:
            return answer
        # Agreement is relative, except beside 0.
        size = arb(1) if arb(a).contains(0) or arb(b).contains(0) else abs(arb(a)).mid()
        digits = -float(((arb(a - b).abs_upper() / size).log() / arb(10).log()).mid())
        if not digits >= LEAST_DIGITS:
            return None
        self.digits, self.tied = int(min(self.digits, digits)), self.tied or op == "lt"
        return op != "lt"

    def _within(self, steps: int, task: Callable[[], Any]) -> Any:
        """Run a task on part of the steps. One that is refused for its cost uses few of them."""
        steps = min(steps, self.steps)
        outer, self.steps = self.steps, steps
        try:
            return task()
        finally:
            self.steps = outer - (steps // 20 if self.steps < -200 else steps - max(self.steps, 0))

    def analytic(self, e: Expr, scope: Scope) -> Any:
        rigorous = super().analytic
        try:
            with ctx.workprec(min(ctx.prec, 200)):
                value = self._within(self.steps // 3, lambda: rigorous(e, scope))
            if value is not None:
                return value
        except Undecided:
            if not self.estimate:
                raise
        if not self.estimate:
            raise TooCostly(e.op)
        if e.op in ("forall", "exists"):
            self.liberties["quantifiers tried at sample points"] = None
            return self._for_all(e, scope) if e.op == "forall" else self._for_some(e, scope)
        if e.op in _RATES:
            self.liberties["the rate judged by its trend over several decades"] = None
            return self._rate(e, scope)
        if e.op == "measured":
            raise TooCostly(e.op)
        if e.op == "expect" and finds_undefined(e, scope):
            raise Undefined("the body of a mean, at a rare draw")
        nested = sum(part.op in _NUMERICAL and part.args[1].op != "discrete" for part in walk(e)) > 1
        if e.op == "expect" and e.args[0].shape:
            return self._simulated(e, scope)
        return (
            self._in_floats(e, scope)
            if e.shape or (nested and e.op in _NUMERICAL)
            else self._in_mpmath(e, scope)
        )

    def _free_values(self, e: Expr, scope: Scope, convert: Callable[[Scalar], Any]) -> dict[str, Any]:
        values = {name: self._var(var(name), scope) for name in e.free}
        return {
            name: array(map(convert, x.flat), x.shape) if isinstance(x, np.ndarray) else convert(x)
            for name, x in values.items()
        }

    def _in_mpmath(self, e: Expr, scope: Scope) -> arb:
        import mpmath

        from verify.estimate.precise import Precise

        found = []
        for setting, digits in enumerate((18, 24)):
            arithmetic = Precise(steps=self.steps, setting=setting)
            try:
                with mpmath.workdps(300):
                    values = self._free_values(e, scope, lambda x: mpmath.mpmathify(midpoint(x)))
                with mpmath.workdps(digits):
                    found.append(arb(arithmetic.value(e, Scope(values))))
            except Undefined:
                if "recur" not in e.ops:
                    raise
                # Rounding takes small terms for 0. Balls tell whether a limit's terms are undefined.
                if e.op == "limit" and infinity(e.args[1]) > 0:
                    self.value(e.args[2], scope.bind((e.args[0], fmpq(200))))
                raise Undecided("a term of a recursion may have underflowed") from None
            finally:
                self.steps = arithmetic.steps
        error = 100 * abs(found[0] - found[1]) + (abs(found[1]) if found[1] != 0 else arb(1)) / 10**17
        if found[1] != 0 and not error < abs(found[1]) / 100 and not (e.op == "limit" and error < 1e-7):
            raise Undecided("two estimates disagree")
        self.liberties["values estimated in mpmath at two settings, not enclosed"] = None
        return found[1] + error * arb(0, 1)

    def _floats(self, e: Expr, values: dict[str, Any], *, noisy: bool = False) -> np.ndarray:
        batch = Batch(noise=np.random.default_rng(0) if noisy else None, limit=4000 * self.steps)
        result = batch.evaluate(e, values)
        self.spend(batch.work // 4000)
        if not np.isfinite(result).all():
            raise Undecided("floats give no value")
        return result

    @staticmethod
    def _balls(centres: np.ndarray, errors: np.ndarray, e: Expr) -> Any:
        balls = [arb(float(c), float(r)) for c, r in zip(np.ravel(centres), np.ravel(errors), strict=True)]
        return array(balls, centres.shape[-len(e.shape) :]) if e.shape else balls[0]

    def _in_floats(self, e: Expr, scope: Scope) -> Any:
        values = self._free_values(e, scope, lambda x: float(arb(x)))
        one, other = self._floats(e, values), self._floats(e, values, noisy=True)
        self.liberties["values estimated in floats by two rules, not enclosed"] = None
        return self._balls(one, 20 * np.abs(one - other) + 1e-13 * np.abs(one).max(), e)

    def _simulated(self, e: Expr, scope: Scope) -> Any:
        x, law, body = e.args
        if law.op not in ("gaussian", "sphere", "mvnormal"):
            raise TooCostly(law.op)
        values = self._free_values(e, scope, lambda x: float(arb(x)))
        shape = self.sizes(law.shape, scope)

        def at(draws: np.ndarray, *, noisy: bool = False) -> np.ndarray:
            if law.op == "sphere":
                draws = draws / np.linalg.norm(draws, axis=-1, keepdims=True)
            elif law.op == "mvnormal":
                mean, covariance = (self._floats(a, values) for a in law.args)
                draws = mean + draws @ spectral("sqrtm", covariance)
            found = self._floats(body, {**values, x.value: draws}, noisy=noisy)
            return np.broadcast_to(found, (len(draws), *found.shape[found.ndim - len(e.shape) :]))

        if law.op != "sphere" and prod(shape) <= 5 and body.ops.isdisjoint(_NUMERICAL) and not _jumps(e):
            order = min(60, int(DRAWS ** (1 / prod(shape))))
            rules = (_gauss_hermite(k, shape) for k in (order, order + 1))
            terms = [(at(nodes).T * weights).T for nodes, weights in rules]
            one, other, size = terms[0].sum(0), terms[1].sum(0), np.abs(terms[1]).sum(0).max()
            if np.abs(one - other).max() <= 1e-11 * size:
                self.liberties["values estimated in floats by two rules, not enclosed"] = None
                return self._balls(other, 20 * np.abs(one - other) + 1e-13 * size + 1e-15, e)
        samples = np.concatenate([at(draws) for draws in _normals(DRAWS, shape)])
        error = 6 * samples.std(0) / DRAWS**0.5 + np.abs(samples).max(0) / DRAWS
        # Rounding can shift every draw alike, which their spread does not show. A few draws measure it.
        some = DRAWS // 40 if body.ops.isdisjoint(_NUMERICAL) else DRAWS
        again = np.concatenate([at(draws, noisy=True) for draws in _normals(some, shape)])
        error = error + 6 * np.abs(again - samples[:some]).mean(0)
        if not (error > 0).any():
            raise Undecided("no draw shows the event")
        self.liberties[f"means of {DRAWS} draws, allowing six standard errors"] = None
        return self._balls(samples.mean(0), error, e)

    def _members(self, domain: Expr, scope: Scope, distances: list[Scalar]) -> Iterator[Any]:
        """Members of a domain at given distances from its ends, or from 0."""
        if domain.op in FUNCTION_DOMAINS:
            raise TooCostly("a quantifier over functions")
        if domain.op not in SCALAR_DOMAINS:
            sizes, rng = self.sizes(domain.shape, scope), Random(0)
            literal = node(domain.op, *map(num, sizes[: len(domain.args)]))
            yield from (self.value(sample_member(literal, {}, rng), scope) for _ in range(12))
            return
        low, high = (None if infinity(end) else self.value(end, scope) for end in domain.args)
        found: list[Any] = [end for end, closed in zip((low, high), domain.value, strict=True) if closed]
        if low is not None and high is not None:
            found += [low + (high - low) * fmpq(k, 16) for k in range(1, 16)]
        found += [fmpq(0)] * (low is None and high is None)
        for d in distances:
            found += [d if low is None else low + d] * (low is not None or high is None)
            found += [-d if high is None else high - d] * (high is not None or low is None)
        for x in found:
            x = x.floor() if domain.op == "integers" else x
            x = x if isinstance(x, arb) else fmpq(x)
            above = low is None or x > low or (domain.value[0] and (x is low or x == low))
            if above and (high is None or x < high or (domain.value[1] and (x is high or x == high))):
                yield x

    def _at(self, e: Expr, x: Any, scope: Scope, steps: int) -> bool | None:
        try:
            return self._within(steps, lambda: self.value(e.args[2], scope.bind((e.args[0], x))))
        except Undecided:
            return None

    def _for_all(self, e: Expr, scope: Scope) -> bool | None:
        nested = not e.args[2].ops.isdisjoint({"forall", "exists", *_NUMERICAL})
        near: list[Scalar] = [fmpq(k, 4) for k in ((4, 2, 10) if nested else range(1, 25))]
        near += [fmpq(3) ** k for k in ((-5, -2, 3) if nested else range(-12, 13))]
        far: list[Scalar] = [arb(2) ** (s * 4**k) for k in range(3, 16) for s in (1, -1)]
        if not e.args[2].ops.isdisjoint(_STEPWISE):
            near, far = [d for d in near if d < 250], [fmpq(2000)]
        answers = []
        for x in self._members(e.args[1], scope, near):
            answers.append(self._at(e, x, scope, self.steps // 2))
            if answers[-1] is False:
                return False
        tied = self.tied
        for x in self._members(e.args[1], scope, far) if self._far and not nested else ():
            # Far out, sides that differ can agree in every digit that is kept.
            self.tied, digits = False, self.digits
            if self._at(e, x, scope, self.steps // 4) is False and not self.tied:
                return False
            self.digits = digits
        self.tied = tied
        undecided = answers.count(None)
        return None if undecided > (0 if nested else len(answers) // 4) else True

    def _for_some(self, e: Expr, scope: Scope) -> bool | None:
        """The first value that serves at moderate scales, or the next, must serve at extreme ones too.

        Otherwise a constant that is merely large would seem to bound a function that grows slowly.
        """
        distances: list[Scalar] = [
            fmpq(2) ** (s * k) for k in (*range(12), 14, 17, 20, 27, 40) for s in (1, -1)
        ]
        far, chances = self._far, 2
        try:
            for x in self._members(e.args[1], scope, distances[1:]):
                self._far = False
                if self._at(e, x, scope, self.steps // 4):
                    self._far, chances = far, chances - 1
                    if self._at(e, x, scope, self.steps // 2):
                        return True
                    if not chances:
                        break
        finally:
            self._far = far
        return None

    def _envelope(self, e: Expr, side: int, scope: Scope) -> list[float]:
        """On each rung towards the limit point, log₁₀ of the greatest of a few values of the ratio."""
        x, point, f = e.args[:3]
        ratio = 1 / f if e.op == "diverges" else f / e.args[3]
        ratio = ratio - 1 if e.op == "asymptotic" else ratio
        slow = not ratio.ops.isdisjoint(_NUMERICAL)
        waves = not slow and _swings(x, ratio)
        found: list[float] = []
        for rung in _RUNGS[:5] if slow else _RUNGS:
            sizes = []
            near = [fmpq(2**rung + k) for k in range(1 if slow else WINDOW if waves else 3)]
            spread = (fmpq(int(2**rung * 2 ** (k / WINDOW)) | 1) for k in range(1, WINDOW))
            for n in (*near, *(spread if waves else ())):
                place = infinity(point) * n if infinity(point) else self.value(point, scope) + side / n
                inner = scope.bind((x, place))
                try:
                    value = arb(self._within(self.steps // 2, lambda: self.value(ratio, inner)))  # noqa: B023
                except Undecided:
                    return found
                if e.op == "diverges" and not value > 0:
                    value = arb(1)
                if value.rel_accuracy_bits() < 8 and not value.abs_upper() < 1e-100:
                    return found
                size = float(abs(value).log().mid()) / log(10) if not value.contains(0) else -np.inf
                sizes.append(size)
            found.append(max(sizes))
        return found

    def _rate(self, e: Expr, scope: Scope) -> bool | None:
        sides = [1] if infinity(e.args[1]) else {"+": [1], "-": [-1]}.get(e.value[0], [1, -1])
        answers: set[bool | None] = {None} if _skips(e) else set()
        with ctx.workprec(ctx.prec if not e.ops.isdisjoint(_STEPWISE | _NUMERICAL) else 2000):
            for side in sides:
                try:
                    logs = self._envelope(e, side, scope)
                    noise = 0.01 if any(_swings(e.args[0], f) for f in e.args[2:]) else 1e-12
                    answers.add(_trend(logs, bounded=e.op == "bigO", noise=noise))
                except Undefined:
                    answers.add(None)
        return False if False in answers else None if None in answers else True


def _jumps(mean: Expr) -> bool:
    """Whether the integrand may jump with the draw. A case that only an index decides does not."""
    indices = {e.args[0].value for e in walk(mean) if e.op in ("tabulate", "sum")}
    fixed = (mean.free | indices) - {mean.args[0].value}
    steps = (e.args[1::2] if e.op == "piecewise" else e.args for e in walk(mean) if e.op in _STEPPED)
    return any(test.free - fixed for tests in steps for test in tests)


def _swings(x: Expr, f: Expr) -> bool:
    """Whether a cheap function may peak between the rungs, or at few integers."""
    return f.ops.isdisjoint(_STEPWISE) and any(e.op in _SWINGING and x.value in e.free for e in walk(f))


def _skips(rate: Expr) -> bool:
    """Whether a branch is chosen by a residue or a wave that the samples of a rung need not meet."""
    tests = (
        e for e in walk(*rate.args[2:]) if e.op in ("eq", "ne", "lt", "le") and rate.args[0].value in e.free
    )
    return any(
        not test.ops.isdisjoint(_SWINGING)
        and (test.ops - _RESIDUES or any(e.op == "num" and abs(e.value) > WINDOW for e in walk(test)))
        for test in tests
    )


def _normals(count: int, shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """Always the same draws, in portions that take little memory."""
    rng, rows = np.random.default_rng(0), max(1, _PORTION // prod(shape))
    return (rng.standard_normal((min(rows, count - done), *shape)) for done in range(0, count, rows))


def _gauss_hermite(order: int, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights for an array of standard normals, exact for polynomials of low degree."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    cells = np.indices([order] * prod(shape)).reshape(prod(shape), -1).T
    return nodes[cells].reshape(-1, *shape), (weights / weights.sum())[cells].prod(1)


def _trend(logs: list[float], *, bounded: bool, noise: float) -> bool | None:
    """Whether values, given by their logarithms, seem to stay bounded, or else to vanish."""
    if len(logs) < 4:
        return None
    if logs[-1] == -np.inf or logs[-1] < min(logs[-2] - 0.07, logs[-3] - 0.14):
        return True
    if not bounded:
        return False if logs[-1] > logs[-3] - 0.01 else None
    if all(b > a + 1 for a, b in pairwise(logs[-4:])):
        return False
    rises = [10 ** (b - max(logs)) - 10 ** (a - max(logs)) for a, b in pairwise(logs)]
    if min(rises[-3:]) > noise:
        return rises[-1] < 0.7 * rises[-2]
    half = len(logs) // 2
    settled = max(map(abs, rises[-2:])) < 1e-9 or max(rises[-2:]) <= 0
    return True if settled or max(logs[half:]) < max(logs[:half]) + 0.1 else None
