"""Activations from formulas: a tree in one variable becomes the functions that `numerics` calls."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce
from typing import Any

import numpy as np
from flint import arb, ctx

from numerics.activations import NAMES, Activation, activation, require_resolved
from numerics.errors import InputError
from numerics.quadrature import MAX_DIGITS, Arithmetic, bisect, midpoint, signs
from verify.estimate.batch_arrays import on_floats
from verify.evaluate.point.compiled import FIELD, Program
from verify.evaluate.point.scalars import natural_power
from verify.language.calculus import derivative, expand_derivatives
from verify.language.functions import FUNCTIONS
from verify.language.rewrite import core, substitute, transform
from verify.language.tree import Expr, node, var, walk
from verify.notation.text.parser import parse_formula

_Z = var("z")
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
_FUNCTIONS = [name for name, f in FUNCTIONS.items() if f.continuous]
_COMPARISONS = ("lt", "le", "eq", "ne")


def _float_power(base: Any, exponent: Any) -> Any:
    """NumPy's power of a negative base costs as much as fifty products."""
    is_small = np.ndim(exponent) == 0 and exponent in range(3, 9)
    return reduce(operator.mul, [base] * int(exponent)) if is_small else base**exponent


_ON_FLOATS: dict[str, Callable[..., Any]] = {
    **FIELD,
    **{name: on_floats(name) for name in (*_FUNCTIONS, "sign")},
    **{name: getattr(operator, name) for name in _COMPARISONS},
    "pi": lambda: np.float64(math.pi),
    "pow": _float_power,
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
    return natural_power(base, int(float(exponent)))


# A truth value is None where the balls leave it open.
_ON_BALLS: dict[str, Callable[..., Any]] = {
    **FIELD,
    **{name: getattr(arb, FUNCTIONS[name].called("arb")) for name in _FUNCTIONS},
    "pi": arb.pi,
    "min": arb.min,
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
    """The tree as a function of the variable z."""

    def operation(part: Expr) -> Callable[..., Any]:
        if part.op != "num":
            return (_ON_BALLS if balls else _ON_FLOATS)[part.op]
        if abs(part.value) > 10**100:
            raise InputError("the activation has a constant above 1e100")
        top, bottom, nearest = part.value.numerator, part.value.denominator, np.float64(part.value)
        return (lambda: arb(top) / bottom) if balls else (lambda: nearest)

    run = Program(core(e), [_Z], operation)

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
            cell = np.flatnonzero(np.diff(np.nan_to_num(signs(_function(switch, balls=False)(grid)))))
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


def _plain(e: Expr, subject: str) -> Expr:
    if unknown := e.ops - {"num", "var", *_ON_FLOATS}:
        raise InputError(f"{subject} uses {', '.join(sorted(unknown))}, which it may not")
    return e


@lru_cache(maxsize=32)
def activation_from_tree(formula: Expr, name: str) -> Activation:
    """The activation that a scalar formula in one variable defines. It must be continuous everywhere."""
    e = transform(expand_derivatives(core(formula)), _without_max)
    if len(e.free) != 1:
        found = ", ".join(sorted(e.free)) or "none"
        raise InputError(f"the activation {name} must have exactly one variable, but has {found}")
    if e.kind != "number" or any(part.shape for part in walk(e)):
        raise InputError(f"the activation {name} must be a formula for one number, such as z - 3*z^3")
    if e.size > _MAX_NODES:
        raise InputError(f"the activation has {e.size} terms and operators; the limit is {_MAX_NODES}")
    e = _plain(substitute(e, {min(e.free): _Z}), f"the activation {name}")
    slope = _plain(derivative(e, "z"), f"the slope of the activation {name}")
    in_floats = _function(e, balls=False), _from_the_left(_function(slope, balls=False))
    sigma = Activation(name, *in_floats, _function(e, balls=True), _function(slope, balls=True), _kinks(e))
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
    meanings = {name: node("lambda", _Z, parse_formula(body, {"z": _Z})) for name, body in _CALLABLE.items()}
    try:
        formula = parse_formula(text, meanings | {word: var(word) for word in words})
    except InputError as error:
        raise InputError(f"activation: {error}\nGive a formula or one of {', '.join(NAMES)}.") from error
    return activation_from_tree(formula, text)
