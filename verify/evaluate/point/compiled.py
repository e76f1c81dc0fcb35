"""Sums, products and recursions of thousands of terms, enclosed without the interpreter's bookkeeping."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from flint import arb, ctx, fmpq

from verify.evaluate.point.interpreter import Interpreter, Scope
from verify.language.errors import Undecided, Undefined
from verify.language.tree import Expr, infinity

# Shorter runs, and any run at a higher precision, are left to the interpreter, which keeps them exact.
LEAST_TERMS = 2000
MOST_BITS = 128

Step = Callable[[arb, arb], arb]
_TOTAL = {name: getattr(operator, name) for name in ("add", "sub", "mul", "neg", "abs")}
# Arb's result is not finite unless all of the argument lies in the function's domain.
_CHECKED = {name: getattr(arb, name) for name in ("log", "sqrt", "exp", "sin", "cos", "tan", "tanh", "atan")}
_CHECKED |= {"div": operator.truediv}


def _ball(value: Any) -> arb:
    if not isinstance(value, int | fmpq | arb):
        raise Undecided("a Taylor series")
    return arb(value)


def _power(x: arb, y: arb) -> arb:
    if not (x > 0 or (x < 0 and y.is_integer())):
        raise Undecided("a power")
    return x**y


def _compiled(arithmetic: Interpreter, e: Expr, names: tuple[str, str], scope: Scope) -> Step:
    if e.free.isdisjoint(names):
        value = _ball(arithmetic.value(e, scope))
        return lambda _a, _k: value
    if e.op == "var":
        return (lambda _a, k: k) if e.value == names[1] else (lambda a, _k: a)
    function: Any = _power if e.op == "pow" else _TOTAL.get(e.op) or _CHECKED.get(e.op)
    if function is None or any(a.shape for a in e.args):
        raise Undecided(e.op)
    first, *rest = (_compiled(arithmetic, a, names, scope) for a in e.args)
    second = rest[0] if rest else None

    def step(a: arb, k: arb) -> arb:
        result = function(first(a, k), second(a, k)) if second else function(first(a, k))
        if not result.is_finite():
            raise Undecided("a term")
        return result

    return step


def long_run(arithmetic: Interpreter, e: Expr, scope: Scope) -> arb | None:
    """A ball around a long scalar sum, product or recursion, every term of which is thereby defined.

    None leaves it to the interpreter.
    """
    ends, body = e.args[-3:-1], e.args[-1]
    if e.shape or body.size > 200 or ctx.prec > MOST_BITS or any(map(infinity, ends)):
        return None
    first, last = (arithmetic.integer(end, scope) for end in ends)
    recursive = e.op == "recur"
    if last - first < LEAST_TERMS:
        return None
    try:
        step = _compiled(arithmetic, body, (e.args[0].value, e.args[int(recursive)].value), scope)
        result = _ball(arithmetic.value(e.args[2], scope) if recursive else int(e.op == "product"))
    except (Undecided, Undefined):
        return None
    arithmetic.spend((last - first) * (body.size + 3) // 16)
    combine = operator.add if e.op == "sum" else operator.mul
    try:
        for k in range(first, last + (not recursive)):
            term = step(result, arb(k))
            result = term if recursive else combine(result, term)
    except (Undecided, ZeroDivisionError):
        return None
    return result
