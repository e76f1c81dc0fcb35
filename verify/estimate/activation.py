"""Activations from formulas: a tree in one variable becomes the functions that `numerics` calls."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from flint import arb, ctx

from numerics.activations import NAMES, Activation, activation, require_resolved
from numerics.errors import InputError
from numerics.quadrature import MAX_DIGITS, Arithmetic, bisect, midpoint, signs
from verify.language.calculus import derivative, expand_derivatives
from verify.language.rewrite import core, transform
from verify.language.tree import Expr, node, rational, var, walk
from verify.notation.text.parser import parse_formula

_MAX_NODES = 200
_MAX_KINKS = 32
_NOT_VARIABLES = {"pi", "π", "e", "E", "oo", "and", "or", "not", "True", "False"}
# Named activations that a formula may call, beyond the functions of the language.
_CALLABLE = {
    "relu": "max(z, 0)",
    "sigmoid": "1/(1 + exp(-z))",
    "softplus": "log(1 + exp(z))",
    "gelu": "z*erfc(-z/sqrt(2))/2",
    "silu": "z/(1 + exp(-z))",
}
_FUNCTIONS = ("exp", "log", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
_COMPARISONS = ("lt", "le", "eq", "ne")
_FIELD: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "neg": operator.neg,
    "pow": operator.pow,
    "abs": abs,
}


def _float_erf(x: Any, name: str = "erf") -> Any:
    import scipy.special

    return getattr(scipy.special, name)(x)


_ON_FLOATS: dict[str, Callable[..., Any]] = {
    **_FIELD,
    **{name: getattr(np, name) for name in (*_FUNCTIONS, "sign")},
    **{name: getattr(operator, name) for name in _COMPARISONS},
    "pi": lambda: np.float64(math.pi),
    "erf": _float_erf,
    "erfc": lambda x: _float_erf(x, "erfc"),
    "min": np.minimum,
    "true": lambda: np.True_,
    "false": lambda: np.False_,
    "not": np.logical_not,
    "and": lambda *parts: reduce(np.logical_and, parts),
    "or": lambda *parts: reduce(np.logical_or, parts),
    "defined": np.isfinite,
    "piecewise": lambda *parts: np.select(parts[1::2], parts[::2], np.nan),
}


def _decided(holds: bool, fails: bool) -> bool | None:
    return True if holds else False if fails else None


def _ball_piecewise(*parts: Any) -> arb:
    for value, condition in zip(parts[::2], parts[1::2], strict=True):
        if condition is not False:
            return value if condition else arb.nan()
    return arb.nan()


def _ball_power(base: arb, exponent: arb) -> arb:
    if not (exponent.is_integer() and 0 < exponent < 1000 and base.contains(0)):
        return base**exponent
    return reduce(operator.mul, [base] * int(float(exponent)))  # Arb's power of a ball around 0 is nan


# A truth value is None where the balls leave it open.
_ON_BALLS: dict[str, Callable[..., Any]] = {
    **_FIELD,
    **{name: getattr(arb, name) for name in (*_FUNCTIONS, "pi", "erf", "erfc", "min")},
    "pow": _ball_power,
    "sign": lambda x: x.sgn() if x.is_finite() else x,
    "lt": lambda a, b: _decided(a < b, a >= b),
    "le": lambda a, b: _decided(a <= b, a > b),
    "eq": lambda a, b: _decided(a == b, a != b),
    "ne": lambda a, b: _decided(a != b, a == b),
    "true": lambda: True,
    "false": lambda: False,
    "not": lambda holds: None if holds is None else not holds,
    "and": lambda *parts: _decided(all(parts), False in parts),
    "or": lambda *parts: _decided(any(parts), all(part is False for part in parts)),
    "defined": lambda x: x.is_finite() or None,
    "piecewise": _ball_piecewise,
}


def _function(e: Expr, *, balls: bool) -> Callable[[Any], Any]:
    """The tree as a function of its variable. Each distinct subexpression is computed once a call."""
    table = _ON_BALLS if balls else _ON_FLOATS
    slots = {part: i for i, part in enumerate(walk(e), 1)}

    def instruction(part: Expr) -> tuple[Callable[..., Any], list[int]]:
        if part.op == "var":
            return (lambda z: z), [0]
        if (c := rational(part)) is None:
            return table[part.op], [slots[a] for a in part.args]
        if abs(c) > 10**100:
            raise InputError("the activation has a constant above 1e100")
        top, bottom, nearest = c.numerator, c.denominator, np.float64(c)
        return ((lambda: arb(top) / bottom) if balls else (lambda: nearest)), []

    program = [instruction(part) for part in slots]

    def run(z: Any) -> Any:
        values = [z]
        for function, arguments in program:
            values.append(function(*[values[i] for i in arguments]))
        return values[-1]

    def run_on_floats(z: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # a branch that is not taken may be undefined
            return np.broadcast_to(run(z), np.shape(z))

    return run if balls else run_on_floats


def _kinks(e: Expr) -> tuple[Fraction, ...]:
    """Where a branch of the formula switches, within the range that a Gaussian input can reach."""
    switches = {p.args[0] for p in walk(e) if p.op in ("abs", "sign") and p.free}
    switches |= {p.args[0] - p.args[1] for p in walk(e) if p.op in ("min", *_COMPARISONS) and p.free}
    numbers, grid = Arithmetic(MAX_DIGITS + 10), np.arange(-20 * 256, 20 * 256 + 1) / 256
    found = {Fraction(0)} if e.ops & {"sqrt", "div"} else set()  # as in sqrt(z^2) and sin(z)/z
    with ctx.workprec(numbers.bits):
        for switch in switches:
            cell = np.flatnonzero(np.diff(signs(_function(switch, balls=False)(grid))))
            if len(found) + len(cell) > 2 * _MAX_KINKS:
                raise InputError(f"the activation has too many kinks; at most {_MAX_KINKS} are supported")
            f = np.frompyfunc(_function(switch, balls=True), 1, 1)
            roots = bisect(f, numbers.array(grid[cell]), numbers.array(grid[cell + 1]), numbers)
            found |= {round(midpoint(root), MAX_DIGITS + 10) for root in roots}
    return tuple(sorted(found))


def _without_max(part: Expr) -> Expr:
    return -node("min", -part.args[0], -part.args[1]) if part.op == "max" else part


def _from_the_left(slope: Callable[[np.ndarray], np.ndarray]) -> Callable[[np.ndarray], np.ndarray]:
    """`slope`, taking at a kink the value just to its left, as is usual for relu."""

    def total(z: np.ndarray) -> np.ndarray:
        values = slope(z)
        missing = np.isnan(values)
        return np.where(missing, slope(z - 1e-12), values) if missing.any() else values

    return total


def activation_from_tree(formula: Expr, name: str) -> Activation:
    """The activation that a scalar formula in one variable defines. It must be continuous everywhere."""
    e = transform(expand_derivatives(core(formula)), _without_max)
    if len(e.free) != 1:
        found = ", ".join(sorted(e.free)) or "none"
        raise InputError(f"the activation {name} must have exactly one variable, but has {found}")
    if e.kind != "number" or any(part.shape for part in walk(e)):
        raise InputError(f"the activation {name} must be a formula for one number, such as z - 3*z^3")
    if unknown := e.ops - {"num", "var", *_ON_FLOATS}:
        raise InputError(f"the activation {name} uses {', '.join(sorted(unknown))}, which it may not")
    if e.size > _MAX_NODES:
        raise InputError(f"the activation has {e.size} terms and operators; the limit is {_MAX_NODES}")
    slope = derivative(e, min(e.free))
    on_floats = _function(e, balls=False), _from_the_left(_function(slope, balls=False))
    sigma = Activation(name, *on_floats, _function(e, balls=True), _function(slope, balls=True), _kinks(e))
    require_resolved(sigma)
    return sigma


def read_activation(text: str) -> Activation:
    """An activation from its name, or from a formula in one variable. The text is parsed, never executed.

    >>> float(read_activation("z - 3*z^3").slope(1.0))
    -8.0
    """
    text = text.strip()
    if text.isidentifier() and len(text) > 1:
        return activation(text)
    words = set(re.findall(r"\b[^\W\d]\w*\b(?!\s*\()", text)) - _NOT_VARIABLES
    z = var("z")
    meanings = {name: node("lambda", z, parse_formula(body, {"z": z})) for name, body in _CALLABLE.items()}
    try:
        formula = parse_formula(text, meanings | {word: var(word) for word in words})
    except InputError as error:
        raise InputError(f"activation: {error}\nGive a formula or one of {', '.join(NAMES)}.") from error
    return activation_from_tree(formula, text)
