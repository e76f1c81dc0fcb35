"""Evaluation in float64 at many points at once, at fixed sizes. Its answers are only suggestions.

A number is an array whose leading axes run over the points. A condition is a signed margin: positive
where it holds, negative where it fails, and near 0 where it is about to change. NaN means no value.

>>> from verify.language.tree import le, var
>>> x = var("x")
>>> Batch().evaluate(le(1 / x, 1), {"x": np.array([3.0, 0.5, 0.0])}).round(2).tolist()
[0.5, -0.33, nan]
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, partial
from math import prod
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from verify.estimate import batch_binders
from verify.estimate.batch_arrays import (
    OF_SINGULAR_VALUES,
    SCALAR,
    STRUCTURAL,
    Operation,
    is_whole,
    padded,
    spectral,
    structural,
)
from verify.evaluate.point.derivatives import worked_out
from verify.evaluate.point.interpreter import MAX_ENTRIES, SPECTRAL, Scope
from verify.language.calculus import partials
from verify.language.errors import NoDerivative, TooCostly
from verify.language.functions import SMOOTH
from verify.language.tree import Expr, infinity

# What the difference of two sides is divided by: the sizes of the sides, of their terms, or nothing.
Gauge: TypeAlias = Literal["sides", "terms", "absolute"]

TIE = 1e-300
EQUAL = 1e-11
DISTURBANCE = 4e-15
_NODE_COST = 2500
OF_SPECTRA = SPECTRAL | {"opnorm", "nuclear", "cond", "eigmin", "eigmax", "spectral_radius"}
_COSTS = {"pow": 8, "matmul": 6, "gamma": 60, "loggamma": 60, "erf": 40, "erfc": 40, "binomial": 350}
_COSTS |= dict.fromkeys(["exp", "log", "sin", "cos", "tan", "tanh", "entry", "floor"], 5) | {"polygamma": 300}
_OVERHEADS = {"binomial": 60, "polygamma": 80, "sum": 30, "product": 30, "gamma": 10, "loggamma": 10}
_OVERHEADS |= {"entry": 12, "expect": 30, "integral": 30, "floor": 4, "piecewise": 4, "array": 6, "fro": 3}
_COSTS["polygamma_of"] = 300
_BINDERS: dict[str, Callable[..., np.ndarray]] = {
    **dict.fromkeys(["sum", "product"], batch_binders.series),
    **dict.fromkeys(["tabulate", "tabulate2"], batch_binders.tabulate),
    **dict.fromkeys(["forall", "exists"], batch_binders.quantifier),
    **{
        op: getattr(batch_binders, op)
        for op in ("recur", "system", "inf", "integral", "expect", "limit", "root")
    },
}


_OVERFLOWING = SMOOTH | {"div", "pow", "logm", "mpow", "mul", "product"}


class _Plan(NamedTuple):
    """What is known of a node before any point is: a formula is evaluated on hundreds of batches.

    ``operation`` is there if the value depends only on those of the arguments. ``overhead`` and ``cost``
    are the work for the node and for each of its numbers.
    """

    operation: Operation | None
    overhead: int
    cost: int
    overflows: bool


@lru_cache(maxsize=10_000)
def _plan(e: Expr) -> _Plan:
    op, operation = e.op, SCALAR.get(e.op)
    if op == "num":
        value = np.asarray(np.nan if abs(e.value) > 1e308 or 0 < abs(e.value) < 1e-308 else float(e.value))
        return _Plan(lambda: value, 0, 0, False)
    if op == "polygamma":
        operation = partial(SCALAR[op], order=e.value)
    elif op == "piecewise" and e.kind == "number":
        operation = partial(_branch, len(e.shape))
    elif op in STRUCTURAL:
        operation = structural(op, tuple(len(a.shape) for a in e.args), e.value)
    overhead = _NODE_COST * _OVERHEADS.get(op, 1) if e.kind == "number" and op != "var" else 0
    return _Plan(operation, overhead, _COSTS.get(op, 2), op in _OVERFLOWING)


def _branch(rank: int, *args: np.ndarray) -> np.ndarray:
    result = np.asarray(np.nan)
    for branch, test in zip(args[-2::-2], args[::-2], strict=True):
        taken = padded(test, rank)
        result = np.where(taken > 0, branch, np.where(taken < 0, result, np.nan))
    return result


def _greatest(x: np.ndarray, rank: int) -> np.ndarray:
    """The greatest entry of each array of a batch."""
    if not rank:
        return x
    rows = x.reshape(*x.shape[:-rank], prod(x.shape[-rank:]))
    # NumPy is slow to reduce many short rows, and quick to combine a few long ones.
    return np.maximum.reduce(rows.T.copy()).T if rows.shape[-1] ** 2 < rows.size else rows.max(-1)


class Batch:
    """With ``noise``, each computed number is disturbed in its last digits: what then changes was rounding.

    ``work`` counts operations on floats, each a few nanoseconds, and may not pass ``limit``. ``longest`` is
    the number of steps to which a run is followed at many points at once.
    """

    longest = 200

    def __init__(
        self, gauge: Gauge = "sides", noise: np.random.Generator | None = None, limit: int = 10**9
    ) -> None:
        self.gauge, self.noise, self.limit = gauge, noise, limit
        self.work = 0

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > self.limit:
            raise TooCostly("the limit on floating-point work")

    def evaluate(self, e: Expr, values: Mapping[str, Any] | Scope) -> np.ndarray:
        """The value or margin of a core expression. Raises ``TooCostly`` if floats cannot reach it.

        Each variable has one leading axis for the batch, or none. Sizes have none.
        """
        with np.errstate(all="ignore"):
            return self.value(e, values if isinstance(values, Scope) else Scope(values))

    def value(self, e: Expr, scope: Scope) -> np.ndarray:
        scope = scope if scope.parent is None else scope.home(e.free)
        result = scope.known.get(e)
        if result is not None:
            return result
        operation, overhead, cost, overflows = _plan(e)
        if operation is None:
            result = self._compute(e, scope)
        elif len(args := e.args) == 2:
            result = np.asarray(operation(self.value(args[0], scope), self.value(args[1], scope)))
        else:
            result = np.asarray(operation(*[self.value(a, scope) for a in args]))
        if overhead:
            self.spend(overhead + result.size * cost)
            if self.noise is not None:
                result = self._disturbed(e, result, scope, self.noise)
            if overflows and np.count_nonzero(infinite := np.isinf(result)):
                result = np.where(infinite, np.nan, result)
        scope.known[e] = result
        return result

    def _disturbed(self, e: Expr, result: np.ndarray, scope: Scope, noise: np.random.Generator) -> np.ndarray:
        self.spend(_NODE_COST * 3 + result.size * 8)
        factor = noise.random(result.shape)
        factor -= 0.5
        factor *= 2 * DISTURBANCE
        # Small integers are exact, and serve as indices.
        if np.count_nonzero(exact := result == np.rint(result)):
            exact &= np.abs(result) < 1e15
            if e.op in ("add", "sub", "mul", "neg"):
                exact &= self._whole_operands(e, scope)
            factor *= ~exact
        factor += 1
        factor *= result
        return factor

    def _whole_operands(self, e: Expr, scope: Scope) -> Any:
        """Whether a result that is an integer was not merely rounded to one, as 1 + 1e-20 is."""
        if e.shape:
            return True
        operands = [self.value(a, scope) for a in e.args]
        return (operands[0] == np.rint(operands[0])) & (operands[-1] == np.rint(operands[-1]))

    def sizes(self, shape: Iterable[Expr], scope: Scope) -> tuple[int, ...]:
        found = [n.item() if (n := self.value(size, scope)).size == 1 else 0 for size in shape]
        if not (prod(found) <= MAX_ENTRIES and all(n >= 1 and abs(n - round(n)) <= 4e-15 * n for n in found)):
            raise TooCostly("a size that is not one small positive integer")
        return tuple(map(round, found))

    def _compute(self, e: Expr, scope: Scope) -> np.ndarray:
        """The value of a node that has no plain operation."""
        op = e.op
        if op == "var" and e.value in scope.values:
            return np.asarray(scope.values[e.value], float)
        if op in _BINDERS:
            return np.asarray(_BINDERS[op](self, e, scope))
        if e.kind == "truth":
            self.spend(4 * _NODE_COST)
            return np.asarray(self._margin(e, scope))
        if op in ("zeros", "eye"):
            shape = self.sizes(e.shape, scope)
            return np.eye(shape[0]) if op == "eye" else np.zeros(shape)
        if op == "gradient":
            return self.value(partials(e), scope)
        if op == "diff":
            try:
                return self.value(worked_out(e), scope)
            except NoDerivative:
                raise TooCostly("a derivative") from None
        if op not in OF_SPECTRA:
            raise TooCostly(op)
        args = [self.value(a, scope) for a in e.args]
        size = np.broadcast(args[0], padded(args[1], 2)).size * 3 if args[1:] else args[0].size
        self.spend(10 * _NODE_COST + size * (25 if op in ("det", "inv") else 120))
        if op not in OF_SINGULAR_VALUES:
            return spectral(op, *args)
        if (key := ("singular values", e.args[0])) not in scope.known:
            scope.known[key] = spectral("svals", args[0])
        return np.asarray(OF_SINGULAR_VALUES[op](scope.known[key]))

    def magnitude(self, e: Expr, scope: Scope) -> np.ndarray:
        """The size that a number would have if none of its terms cancelled."""
        scope = scope.home(e.free)
        key = ("magnitude", e)
        if key not in scope.known:
            if e.op in ("add", "sub"):
                result = self.magnitude(e.args[0], scope) + self.magnitude(e.args[1], scope)
            elif e.op in ("mul", "matmul", "trace", "dot", "transpose") and (operation := _plan(e).operation):
                result = operation(*[self.magnitude(a, scope) for a in e.args])
            else:
                result = self.magnitude(e.args[0], scope) if e.op == "neg" else np.abs(self.value(e, scope))
            self.spend(_NODE_COST // 2 + result.size * _COSTS.get(e.op, 1))
            scope.known[key] = result
        return scope.known[key]

    def _gauged(self, gap: np.ndarray, sides: np.ndarray, terms: Callable[[], np.ndarray]) -> np.ndarray:
        if self.gauge == "absolute":
            return gap / (1 + np.abs(gap))
        return gap / ((sides if self.gauge == "sides" else terms()) + TIE)

    def _margin(self, e: Expr, scope: Scope) -> Any:
        match e.op:
            case "true" | "false":
                return 1.0 if e.op == "true" else -1.0
            case "not":
                return -self.value(e.args[0], scope)
            case "and" | "or":
                conjunction, result = e.op == "and", self.value(e.args[0], scope)
                for part in e.args[1:]:
                    following = self.value(part, scope)
                    joined = (np.minimum if conjunction else np.maximum)(result, following)
                    # A part that decides the whole guards those after it, which need have no value.
                    if np.count_nonzero(missing := np.isnan(following)):
                        joined = np.where(
                            missing & (result < 0 if conjunction else result > 0), result, joined
                        )
                    result = joined
                return result
            case "iff":
                a, b = (self.value(side, scope) for side in e.args)
                return np.sign(a) * np.sign(b) * np.minimum(np.abs(a), np.abs(b))
            case "defined":
                missing = np.isnan(self.value(e.args[0], scope))
                return 1.0 - 2 * missing.any(tuple(range(-len(e.args[0].shape), 0)))
            case "is_integer":
                x = self.value(e.args[0], scope)
                return np.where(is_whole(x), 1.0, -np.abs(x - np.rint(x)))
            case "is_psd":
                return self._definite(e.args[0], scope)
            case "eq" | "ne" | "lt" | "le":
                return self._comparison(e, scope)
        raise TooCostly(e.op)

    def _definite(self, e: Expr, scope: Scope) -> np.ndarray:
        a, terms = self.value(e, scope), _greatest(self.magnitude(e, scope), 2)
        self.spend(10 * _NODE_COST + a.size * 100)
        values = spectral("eigvals", (a + a.mT) / 2)
        least = self._gauged(values[..., 0] + 1e-13 * terms, _greatest(np.abs(values), 1), lambda: terms)
        skew = _greatest(np.abs(a - a.mT), 2) / (terms + TIE)
        return np.where(skew > 1e-9, -skew, least + TIE)

    def _comparison(self, e: Expr, scope: Scope) -> np.ndarray:
        left, right = e.args
        if infinity(left) or infinity(right):
            a, b = (
                np.float64(infinity(side)) if infinity(side) else 0 * self.value(side, scope)
                for side in e.args
            )
            holds = {"eq": a == b, "ne": a != b, "lt": a < b, "le": a <= b}[e.op]
            return 2.0 * holds - 1 + 0 * (a + b)
        a, b = self.value(left, scope), self.value(right, scope)
        self.spend(8 * np.broadcast(a, b).size)
        rank = len(left.shape)

        def terms() -> np.ndarray:
            return _greatest(self.magnitude(left, scope) + self.magnitude(right, scope), rank)

        sides = _greatest(np.abs(a) + np.abs(b), rank)
        if e.op in ("lt", "le"):
            margin = self._gauged(b - a, sides, terms)
            tied = np.count_nonzero(margin) < margin.size
            return np.where(margin == 0, TIE if e.op == "le" else -TIE, margin) if tied else margin
        margin = self._gauged(EQUAL * terms() - _greatest(np.abs(a - b), rank), sides, terms) + TIE
        return margin if e.op == "eq" else -margin
