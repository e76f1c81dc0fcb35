"""Ball arithmetic with short cuts for the commonest nodes, since a search visits millions of them.

It gives the values and takes the steps of the judge's arithmetic, which is written to be read.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from flint import arb, fmpq

from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.interpreter import Array, Scope
from verify.evaluate.point.scalars import exact_bits
from verify.language.tree import Expr

_RING: dict[str, Callable[[Any, Any], Any]] = {op: getattr(operator, op) for op in ("add", "sub", "mul")}
_ORDER: dict[str, Callable[[Any, Any], bool]] = {op: getattr(operator, op) for op in ("eq", "ne", "lt", "le")}
# Functions that are defined everywhere, and that Arb knows by the same name.
_ENTIRE = ("exp", "sin", "cos", "tanh", "erf", "atan")
# A rational of so many bits is tidy at any precision.
_SHORT = 128


def _is_short(a: Array) -> bool:
    entries = a.ravel().tolist()
    # The types come first: FLINT's method does not check that it is given a rational.
    return set(map(type, entries)) == {fmpq} and max(map(fmpq.height_bits, entries)) <= _SHORT


class Quick(AnalyticArithmetic):
    def value(self, e: Expr, scope: Scope) -> Any:
        while scope.parent is not None and e.free.isdisjoint(scope.values):
            scope = scope.parent
        if e in scope.known:
            return scope.known[e]
        if e.shape or (e.op not in _RING and e.op not in _SHORT_CUTS):
            return super().value(e, scope)
        self.steps -= 1
        if self.steps < 0:
            self.spend(0)
        if e.op in _RING:
            result = _RING[e.op](self.value(e.args[0], scope), self.value(e.args[1], scope))
        else:
            result = _SHORT_CUTS[e.op](self, e, scope)
        if (type(result) is not fmpq or result.height_bits() > _SHORT) and e.kind == "number":
            result = self.tidy(result)
        scope.known[e] = result
        return result

    def entrywise(self, function: Callable[[Any], Any], a: Array) -> Array:
        if function == self.tidy and _is_short(a):
            self.spend(a.size)
            return a
        return super().entrywise(function, a)

    def _var(self, e: Expr, scope: Scope) -> Any:
        return scope.values[e.value] if e.value in scope.values else scope[e.value]

    def _negative(self, e: Expr, scope: Scope) -> Any:
        return -self.value(e.args[0], scope)

    def _size(self, e: Expr, scope: Scope) -> Any:
        return abs(self.value(e.args[0], scope))

    def _entire(self, e: Expr, scope: Scope) -> Any:
        return getattr(arb(self.value(e.args[0], scope)), e.op)()

    def _quotient(self, e: Expr, scope: Scope) -> Any:
        top, bottom = self.value(e.args[0], scope), self.value(e.args[1], scope)
        self.require(e, scope)
        return top / bottom

    def _raised(self, e: Expr, scope: Scope) -> Any:
        x, y = self.value(e.args[0], scope), self.value(e.args[1], scope)
        k, denominator = e.args[1].value.as_integer_ratio() if e.args[1].op == "num" else (0, 0)
        if k < 1 or denominator != 1:
            self.require(e, scope)
        elif type(x) is fmpq and k <= 64 and x.height_bits() * k <= exact_bits():
            return x**k
        return self.scalar("pow", [x, y])

    def _compared(self, e: Expr, scope: Scope) -> bool | None:
        left, right = e.args
        if left.shape or left is right or "oo" in e.ops:
            answer: bool | None = getattr(self, f"_{e.op}")(e, scope)
            return answer
        a, b = self.value(left, scope), self.value(right, scope)
        if type(a) is type(b) is fmpq:
            return _ORDER[e.op](a, b)
        answer = self.compare("eq" if e.op == "ne" else e.op, a, b)
        return not answer if e.op == "ne" and answer is not None else answer

    def _picked(self, e: Expr, scope: Scope) -> Any:
        found = self.value(e.args[0], scope)
        for index in [self.value(i, scope) for i in e.args[1:]]:
            if type(index) is not fmpq or index.q != 1 or not 0 <= (i := int(index.p)) < len(found):
                return self._entry(e, scope)
            found = found[i]
        return found


_SHORT_CUTS: dict[str, Callable[[Quick, Expr, Scope], Any]] = {
    "num": Quick._num,
    "var": Quick._var,
    "neg": Quick._negative,
    "abs": Quick._size,
    "div": Quick._quotient,
    "pow": Quick._raised,
    "entry": Quick._picked,
    **dict.fromkeys(_ENTIRE, Quick._entire),
    **dict.fromkeys(_ORDER, Quick._compared),
}
