"""Arrays of double-double numbers: about 31 digits, at a twentieth of the cost of arrays of Arb balls.

A number is the unevaluated sum of two float64, the second below an ulp of the first. A sum is right to
`ROUNDING` times the size of its terms, and a product, quotient or root to `ROUNDING` times its own. The
range is float64's. No error is tracked, so a caller has to check that cancellation leaves enough digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np
from flint import arb, arb_mat, ctx, fmpq
from numpy.lib.mixins import NDArrayOperatorsMixin

ROUNDING = 2.0**-102
_BITS = 192
_UPPER_BITS = np.int64(-(2**27))  # a mask that leaves 26 bits of a float64's 53
_REARRANGEMENTS = (np.concatenate, np.hstack, np.stack, np.repeat, np.take_along_axis, np.tile, np.where)


class Doubled(NDArrayOperatorsMixin):
    """An array of numbers `high` + `low`. NumPy's functions either keep its digits or refuse it."""

    __slots__ = ("high", "low")

    def __init__(self, high: Any, low: Any) -> None:
        self.high, self.low = high, low

    @staticmethod
    def of(values: Any) -> Doubled:
        """Floats, integers, fractions or the centres of balls, alone or in an array."""
        if isinstance(values, Doubled):
            return values
        if isinstance(values, float) or (isinstance(values, int) and abs(values) < 2**53):
            return Doubled(np.float64(values), np.float64(0))
        values = np.asarray(values)
        if values.dtype.kind == "f" or (values.dtype.kind == "i" and np.abs(values).max(initial=0) < 2**53):
            return Doubled(values.astype(float), np.zeros(values.shape))
        with ctx.workprec(_BITS):
            pairs = np.array([_split(x) for x in values.ravel().tolist()]).reshape(-1, 2)
        return Doubled(pairs[:, 0].reshape(values.shape), pairs[:, 1].reshape(values.shape))

    def balls(self) -> Any:
        """The same numbers in Arb, at the current precision."""
        return np.frompyfunc(lambda high, low: arb(high) + low, 2, 1)(self.high, self.low)

    def through(self, f: Callable[[arb], arb]) -> Doubled:
        """f of each entry, computed in Arb once for each distinct one."""
        distinct, places = np.unique(np.ravel(self.high + 1j * self.low), return_inverse=True)
        with ctx.workprec(_BITS):
            values = np.frompyfunc(f, 1, 1)(Doubled(distinct.real, distinct.imag).balls())
        return Doubled.of(values)[places].reshape(self.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return np.shape(self.high)

    @property
    def size(self) -> int:
        return np.size(self.high)

    @property
    def T(self) -> Doubled:
        return Doubled(self.high.T, self.low.T)

    def reshape(self, shape: Any) -> Doubled:
        return Doubled(self.high.reshape(shape), self.low.reshape(shape))

    def ravel(self) -> Doubled:
        return self.reshape(-1)

    def sum(self, axis: int, keepdims: bool = False) -> Doubled:
        terms = Doubled(np.moveaxis(self.high, axis, 0), np.moveaxis(self.low, axis, 0))
        total = sum((terms[i] for i in range(1, len(terms))), terms[0])
        return Doubled(*(np.expand_dims(x, axis) for x in (total.high, total.low))) if keepdims else total

    def __len__(self) -> int:
        return len(self.high)

    def __iter__(self) -> Iterator[Doubled]:
        return map(Doubled, self.high, self.low)

    def __getitem__(self, index: Any) -> Doubled:
        return Doubled(self.high[index], self.low[index])

    def __setitem__(self, index: Any, values: Any) -> None:
        values = Doubled.of(values)
        self.high[index], self.low[index] = values.high, values.low

    def __float__(self) -> float:
        return float(self.high)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if dtype is None or np.dtype(dtype) != float:
            raise TypeError("double-double numbers lose digits as a NumPy array; ask for dtype=float")
        return np.array(self.high, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if ufunc is np.add and method == "at":
            return _accumulate(*inputs)
        if method != "__call__" or options:
            return NotImplemented
        if ufunc in _NATIVE:
            return _NATIVE[ufunc](*map(Doubled.of, inputs))
        return self.through(ufunc) if len(inputs) == 1 else NotImplemented

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function not in _REARRANGEMENTS:
            return NotImplemented

        def part(x: Any, name: str) -> Any:
            if isinstance(x, list):
                return [getattr(Doubled.of(item), name) for item in x]
            return getattr(x, name) if isinstance(x, Doubled) else x

        if function is np.where:
            arguments = arguments[0], *map(Doubled.of, arguments[1:])
        return Doubled(*(function(*(part(x, name) for x in arguments), **options) for name in self.__slots__))


def _split(x: Any) -> tuple[float, float]:
    ball = arb(fmpq(x.numerator, x.denominator)) if isinstance(x, Fraction) else arb(x)
    high = float(ball) if ball.is_finite() else math.nan
    return high, float(ball - high)


def _normalised(large: Any, small: Any) -> Doubled:
    """Overwrites `small`."""
    high = large + small
    small -= high - large
    return Doubled(high, small)


def _sum(a: Any, b: Any) -> tuple[Any, Any]:
    """The sum of floats and its rounding error, after Knuth."""
    rounded = a + b
    share = rounded - a
    error = share - rounded
    error += a
    share -= b
    error -= share
    return rounded, error


def _add(a: Doubled, b: Doubled) -> Doubled:
    rounded, error = _sum(a.high, b.high)
    error += a.low + b.low
    return _normalised(rounded, error)


def _negative(a: Doubled) -> Doubled:
    return Doubled(-a.high, -a.low)


def _halves(a: Any) -> tuple[Any, Any]:
    upper = (a.view(np.int64) & _UPPER_BITS).view(float)
    return upper, a - upper


def _product(a: Any, b: Any, halves: tuple[Any, Any] | None = None) -> tuple[Any, Any]:
    """The product of floats and its rounding error, after Dekker. `halves` are those of b, if known."""
    (a1, a2), (b1, b2) = _halves(a), halves or _halves(b)
    rounded, error = a * b, a1 * b1
    error -= rounded
    error += a1 * b2
    error += a2 * b1
    error += a2 * b2
    return rounded, error


def _multiply(a: Doubled, b: Doubled) -> Doubled:
    rounded, error = _product(a.high, b.high)
    error += a.high * b.low
    error += a.low * b.high
    return _normalised(rounded, error)


def _times_vector(a: Doubled, b: Doubled) -> Any:
    """a @ b. The zeros of a sparse vector cost nothing."""
    if b.shape != a.shape[-1:]:
        return NotImplemented
    if b.high.all() or not b.high.any():
        return _multiply(a, b).sum(-1)
    return reduce(_add, (_multiply(a[..., i], b[i]) for i in np.flatnonzero(b.high)))


def _divide(a: Doubled, b: Doubled) -> Doubled:
    first = a.high / b.high
    rounded, error = _product(first, b.high)
    return _normalised(first, (a.high - rounded - error + a.low - first * b.low) / b.high)


def _sqrt(a: Doubled) -> Doubled:
    first = np.sqrt(a.high)
    rounded, error = _product(first, first)
    return _normalised(first, (a.high - rounded - error + a.low) / np.where(first == 0, 1, 2 * first))


def _accumulate(totals: Doubled, rows: np.ndarray, values: Doubled) -> None:
    """`np.add.at`, in rounds that each add at most one value to a row."""
    waiting = np.arange(len(rows))
    while len(waiting):
        distinct, first = np.unique(rows[waiting], return_index=True)
        totals[distinct] = totals[distinct] + values[waiting[first]]
        waiting = np.delete(waiting, first)


def polynomials(coefficients: Doubled, which: Any, x: Doubled, tolerance: Any) -> Doubled:
    """At each |x| ≤ 1, the polynomial whose coefficients, the constant first, are the column `which`.

    Horner's rule runs in float64 for as long as that rounds by less than `tolerance`, which may differ
    by column.
    """
    tails = np.cumsum(np.abs(coefficients.high[::-1]), axis=0)
    large, needed = (int((tails * unit > tolerance).any(axis=1).sum()) for unit in (2.0**-52, 8))
    high, low, halves = np.zeros(x.shape), np.zeros(x.shape), _halves(x.high)
    for n in reversed(range(needed)):
        term = coefficients.high[n].take(which)
        if n >= large:
            high = high * x.high + term
        else:  # `low` gathers the rounding errors
            rounded, error = _product(high, x.high, halves)
            error += high * x.low
            low *= x.high
            low += error
            high, error = _sum(rounded, term)
            low += error
            low += coefficients.low[n].take(which)
    return Doubled(*_sum(high, low))


@cache
def _exponentials() -> tuple[Doubled, Doubled, Doubled]:
    """With h = ln 2/2048: the number 1/h, each e^(2jh) below 2, and the Taylor series of e^(hx)."""
    with ctx.workprec(_BITS):
        h = arb(2).log() / 2048
        series = [[h**n / math.factorial(n)] for n in range(10)]
        return Doubled.of(1 / h), Doubled.of([(2 * j * h).exp() for j in range(1024)]), Doubled.of(series)


def _exp(a: Doubled) -> Doubled:
    """Right to `ROUNDING` (1 + |a|) of its size."""
    rate, powers, series = _exponentials()
    steps = _multiply(a, rate)
    whole = np.rint(steps.high / 2)
    doublings, j = np.divmod(np.clip(np.nan_to_num(whole), -(2**21), 2**21).astype(np.int32), 1024)
    value = _multiply(powers[j], polynomials(series, 0, steps - 2 * whole, ROUNDING))
    return Doubled(np.ldexp(value.high, doublings), np.ldexp(value.low, doublings))


def _log(a: Doubled) -> Doubled:
    """Right to `ROUNDING` (1 + |log a|): one correction of float64's logarithm."""
    first = np.log(a.high)
    excess = (a * _exp(Doubled.of(-first)) - 1.0).high
    return _add(Doubled.of(first), Doubled.of(excess - excess * excess / 2))


_NATIVE: dict[np.ufunc, Callable[..., Any]] = {
    np.add: _add,
    np.subtract: lambda a, b: _add(a, _negative(b)),
    np.negative: _negative,
    np.multiply: _multiply,
    np.divide: _divide,
    np.matmul: _times_vector,
    np.sqrt: _sqrt,
    np.exp: _exp,
    np.log: _log,
    # A normalised number has the sign of its high part.
    **{
        test: lambda a, b, test=test: test((a - b).high, 0)
        for test in (np.equal, np.not_equal, np.less, np.greater)
    },
}

_CELLS_A_UNIT = 8
_TERMS = 26
_REACH = 64


@cache
def _interpolation() -> tuple[list[arb], arb_mat]:
    """Chebyshev's points in [0, 1], and the matrix from values there to coefficients in 2x − 1."""
    with ctx.workprec(_BITS):
        points = [(arb(2 * j + 1) / (2 * _TERMS)).cos_pi() for j in range(_TERMS)]
        powers = arb_mat([[x**n for n in range(_TERMS)] for x in points])
        return [(x + 1) / 2 for x in points], powers.inv()


class Table:
    """A function of balls, applied to long arrays through its interpolants on short cells.

    A cell is fitted when it is first met. If it holds a kink, or the last coefficients of its interpolant
    are not lost in rounding, its points go through Arb instead.
    """

    def __init__(self, f: Callable[[arb], arb], kinks: Sequence[Fraction]) -> None:
        count = 2 * _REACH * _CELLS_A_UNIT
        self.f = f
        self.coefficients = Doubled.of(np.zeros((_TERMS, count)))
        self.met, self.smooth = np.zeros(count, bool), np.zeros(count, bool)
        places = [(kink + _REACH) * _CELLS_A_UNIT for kink in kinks if abs(kink) < _REACH]
        self.met[[math.floor(place) for place in places if place.denominator > 1]] = True
        self.met[[0, -1]] = True  # these two stand for all that lies beyond them

    def _fit(self, cells: np.ndarray) -> None:
        points, inverse = _interpolation()
        with ctx.workprec(_BITS):
            values = [
                [self.f((x + cell) / _CELLS_A_UNIT - _REACH) for cell in cells.tolist()] for x in points
            ]
            found = Doubled.of((inverse * arb_mat(values)).tolist())
        sizes = np.abs(found.high)
        smooth = sizes[-2:].sum(axis=0) <= ROUNDING * sizes.sum(axis=0)
        self.coefficients[:, cells[smooth]] = found[:, smooth]
        self.met[cells], self.smooth[cells] = True, smooth

    def __call__(self, z: Doubled) -> Doubled:
        flat = z.ravel()
        is_new = np.ones(flat.size, bool)
        is_new[1:] = (flat.high[1:] != flat.high[:-1]) | (flat.low[1:] != flat.low[:-1])
        if is_new.sum() * 2 < flat.size:  # as for the outer variable of a double integral
            return self(flat[is_new])[np.cumsum(is_new) - 1].reshape(z.shape)
        scaled = Doubled(flat.high * (2 * _CELLS_A_UNIT), flat.low * (2 * _CELLS_A_UNIT))
        edge = np.floor(scaled.high / 2)
        on_edge = edge * 2 == scaled.high  # where a kink may lie
        cell = np.clip(np.nan_to_num(edge) + _REACH * _CELLS_A_UNIT, 0, len(self.met) - 1).astype(np.intp)
        if not (met := self.met[cell]).all():
            self._fit(np.unique(cell[~met]))
        used = np.bincount(cell) > 0  # no other cell may bear on the result
        columns = self.coefficients[:, np.flatnonzero(used)]
        tolerance = ROUNDING * np.abs(columns.high).sum(axis=0)
        values = polynomials(columns, np.cumsum(used)[cell] - 1, scaled - (2 * edge + 1), tolerance)
        if (rough := on_edge | ~self.smooth[cell]).any():
            values[rough] = flat[rough].through(self.f)
        return values.reshape(z.shape)
