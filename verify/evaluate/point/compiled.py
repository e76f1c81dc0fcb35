"""Formulas as straight-line programs, to be run thousands of times without the interpreter's bookkeeping."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from flint import arb, ctx

from verify.evaluate.point.interpreter import Interpreter, Scope
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.functions import FUNCTIONS
from verify.language.tree import Expr

# Shorter runs, and any run at a higher precision, are left to the interpreter, which keeps them exact.
LEAST_TERMS = 2000
MOST_BITS = 128

Operation: TypeAlias = Callable[..., Any]
FIELD: dict[str, Operation] = {op: getattr(operator, op) for op in ("add", "sub", "mul", "neg")}
FIELD["div"] = operator.truediv


class Program:
    """A scalar formula as a function of some of its variables. Each distinct part is computed once a call.

    ``operation`` gives what a node does to the values of its arguments, or raises. With ``constant``, which
    gives the ball of a part that does not vary, a result is finite only if every ball on the way is.
    """

    def __init__(
        self,
        body: Expr,
        variables: Sequence[Expr],
        operation: Callable[[Expr], Operation],
        constant: Callable[[Expr], Any] | None = None,
    ) -> None:
        self.steps: list[tuple[int, Operation, list[int]]] = []
        self._values: list[Any] = [None] * len(variables)
        self._checked = constant is not None
        places, names = {x: i for i, x in enumerate(variables)}, {x.value for x in variables}

        def place(e: Expr) -> int:
            if e.shape:
                raise TooCostly("an array in a formula that is run many times")
            if e not in places:
                if constant is not None and e.free.isdisjoint(names):
                    self._values.append(constant(e))
                else:
                    function, arguments = operation(e), [place(a) for a in e.args]
                    self.steps.append((len(self._values), function, arguments))
                    self._values.append(None)
                places[e] = len(self._values) - 1
            return places[e]

        self._result = place(body)

    def __call__(self, *point: Any) -> Any:
        values = [*point, *self._values[len(point) :]]
        for target, function, arguments in self.steps:
            values[target] = value = function(*[values[i] for i in arguments])
            if self._checked and not value.is_finite():
                return value * arb.nan()
        return values[self._result]


def _power(x: arb, y: arb) -> arb:
    return x**y if x > 0 or (x < 0 and y.is_integer()) else arb.nan()


def _on_balls(e: Expr) -> Operation:
    """An operation whose result is not finite unless all of its arguments lie in its domain."""
    if e.op in FIELD or e.op == "pow":
        return FIELD.get(e.op, _power)
    f = FUNCTIONS.get(e.op)
    if f is None or not f.continuous or (f.needs(*e.args) and e.op not in ("log", "sqrt", "tan")):
        raise TooCostly(e.op)
    return getattr(arb, f.called("arb"))


def long_run(arithmetic: Interpreter, e: Expr, scope: Scope) -> arb | None:
    """A ball around a long scalar sum, product or recursion, every term of which is thereby defined.

    None leaves it to the interpreter.
    """

    def constant(part: Expr) -> arb:
        return arb(arithmetic.value(part, scope))

    low, high, body = e.args[-3:]
    run = None if e.shape or body.size > 200 or ctx.prec > MOST_BITS else arithmetic.indices(low, high, scope)
    if not run or run[-1] - run[0] < LEAST_TERMS:
        return None
    recursive = e.op == "recur"
    try:
        step = Program(body, e.args[: 1 + recursive], _on_balls, constant)
        result = constant(e.args[2]) if recursive else arb(int(e.op == "product"))
    except (Undecided, Undefined):
        return None
    arithmetic.spend((run[-1] - run[0]) * (body.size + 3) // 16)
    combine = operator.add if e.op == "sum" else operator.mul
    for k in run[:-1] if recursive else run:
        result = step(result, arb(k)) if recursive else combine(result, step(arb(k)))
        if not result.is_finite():
            return None
    return result
