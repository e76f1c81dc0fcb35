"""The value of a written-out formula, as the manual's section on meaning gives it.

An environment maps each variable to its value, and ``DEPTH`` to the number of unknowns in use. To add a
form, give it an entry in ``STRICT`` if it needs only its arguments' values, and a ``@form`` otherwise.
"""

from fractions import Fraction
from functools import reduce
from math import factorial

from . import values as v
from .values import ONE, ZERO, DontKnow, Kind, Undefined
from .variables import free

DEPTH = "depth"
MAX_RANGE = 40
FORMS = {}


class Undrawn(Exception):
    """A random variable was reached for which the enclosing mean has drawn no value yet."""


def value(tree, env):
    if tree.head in FORMS:
        return FORMS[tree.head](tree, env)
    return STRICT[tree.head](*[value(a, env) for a in tree.args])


def form(*heads):
    def declare(function):
        FORMS.update(dict.fromkeys(heads, function))
        return function

    return declare


def new_unknown(kind, env):
    """Its position, itself, and the environment for what lies inside its binder."""
    return *v.unknown(kind, env[DEPTH]), {**env, DEPTH: env[DEPTH] + 1}


def whole_numbers(first, last):
    if last - first > MAX_RANGE:
        raise DontKnow("a long range")
    return map(Fraction, range(first, last + 1))


# Functions of values


def _log(x):
    if v.sign(x) <= 0:
        raise Undefined("the logarithm of a number that is not positive")
    return ZERO if x == 1 else v.mp.log(v.floating(x))


def _gamma(x):
    if not v.is_integer(x):
        return v.floating(v.mp.gamma(v.floating(x)))
    if x <= 0:
        raise Undefined("a pole")
    if x > MAX_RANGE:
        raise DontKnow("a large factorial")
    return Fraction(factorial(int(x) - 1))


def _entire(name, at_zero):
    return lambda x: at_zero if v.is_zero(x) else v.floating(getattr(v.mp, name)(v.floating(x)))


def _entry(array, *indices):
    for index in map(v.integer, indices):
        if not 0 <= index < len(array):
            raise Undefined("an index out of range")
        array = array[index]
    return array


STRICT = {
    "+": v.add,
    "-": v.subtract,
    "*": v.multiply,
    "/": v.divide,
    "^": v.power,
    "negative": v.negative,
    "pi": lambda: +v.mp.pi,
    "abs": lambda x: v.negative(x) if v.sign(x) < 0 else x,
    "sign": lambda x: Fraction(v.sign(x)),
    "floor": lambda x: Fraction(v.floor(x)),
    "ceiling": lambda x: Fraction(-v.floor(v.negative(x))),
    "min": lambda a, b: a if v.less(a, b) else b,
    "max": lambda a, b: b if v.less(a, b) else a,
    "sqrt": lambda x: v.power(x, Fraction(1, 2)),
    "log": _log,
    "gamma": _gamma,
    "exp": _entire("exp", ONE),
    "cos": _entire("cos", ONE),
    "sin": _entire("sin", ZERO),
    "list": lambda *entries: list(entries),
    "index": _entry,
    "indicator": lambda holds: ONE if holds else ZERO,
    "True": lambda: True,
    "False": lambda: False,
    "not": lambda a: not a,
    "iff": lambda a, b: a == b,
    "is_integer": v.is_integer,
    "==": lambda a, b: v.is_zero(v.subtract(a, b)),
    "!=": lambda a, b: not v.is_zero(v.subtract(a, b)),
    "<": v.less,
    ">": lambda a, b: v.less(b, a),
    "<=": lambda a, b: not v.less(b, a),
    ">=": lambda a, b: not v.less(a, b),
}


# Names, calls and conditions

FORMS["number"] = lambda tree, env: tree.label
FORMS["and"] = lambda tree, env: value(tree.args[0], env) and value(tree.args[1], env)
FORMS["or"] = lambda tree, env: value(tree.args[0], env) or value(tree.args[1], env)
FORMS["implies"] = lambda tree, env: not value(tree.args[0], env) or value(tree.args[1], env)


@form("variable")
def _variable(tree, env):
    x = tree.label
    if x.argument:
        return value(x.argument, env)
    if x not in env:
        raise Undrawn(x)
    return env[x]


@form("apply")
def _apply(tree, env):
    """A function variable, whose value is the written-out ``x -> ...``."""
    (x,), (body,) = env[tree.label].label, env[tree.label].args
    return value(body, {DEPTH: env[DEPTH], x: value(tree.args[0], env)})


@form("defined")
def _defined(tree, env):
    try:
        value(tree.args[0], env)
    except Undefined:
        return False
    return True


@form("Piecewise")
def _piecewise(tree, env):
    for branch, condition in zip(tree.args[::2], tree.args[1::2], strict=True):
        if value(condition, env):
            return value(branch, env)
    raise Undefined("no case applies")


@form("against infinity")
def _against_infinity(tree, env):
    """A number beside ``oo`` or ``-oo``, for which any two numbers in the same order can stand."""
    relation, left, right = tree.label
    value(tree.args[0], env)
    return STRICT[relation](Fraction(left), Fraction(right))


# Finite ranges


@form("Sum", "Product")
def _sum(tree, env):
    (k,), (body, low, high) = tree.label, tree.args
    low, high = value(low, env), value(high, env)
    indices = () if v.less(high, low) else whole_numbers(v.integer(low), v.integer(high))
    terms = (value(body, {**env, k: i}) for i in indices)
    return reduce(v.add, terms, ZERO) if tree.head == "Sum" else reduce(v.multiply, terms, ONE)


def _size(x):
    if v.integer(x) < 1:
        raise Undefined("a size that is not positive")
    return v.integer(x)


@form("tabulate")
def _tabulate(tree, env):
    body, *sizes = tree.args
    sizes = [_size(value(size, env)) for size in sizes]

    def table(axis, inner):
        if axis == len(sizes):
            return value(body, inner)
        return [table(axis + 1, {**inner, tree.label[axis]: i}) for i in whole_numbers(0, sizes[axis] - 1)]

    return table(0, env)


@form("recur")
def _recur(tree, env):
    (state, t, *_), (step, start, first, last) = tree.label, tree.args
    first, last = v.integer(value(first, env)), v.integer(value(last, env))
    if last < first:
        raise Undefined("a term before the first")
    term = value(start, env)
    for index in whole_numbers(first, last - 1):
        term = value(step, {**env, state: term, t: index})
    return term


# Domains and quantifiers


def end(tree, env):
    return None if tree.head == "infinity" else value(tree, env)


def contains(domain, x, env):
    if domain.head == "function":
        if [_size(value(a, env)) for a in domain.args]:
            raise DontKnow("a function of a vector")
        return True
    (kind, opening, closing), (low, high) = domain.label, (end(a, env) for a in domain.args)
    return (
        (kind == "real" or v.is_integer(x))
        and (low is None or STRICT["<=" if opening == "[" else "<"](low, x))
        and (high is None or STRICT["<=" if closing == "]" else "<"](x, high))
    )


@form("forall", "exists")
def _quantifier(tree, env):
    (x,), (body, domain) = tree.label, tree.args
    decisive = tree.head == "exists"
    if domain.head == "function":
        for size in domain.args:
            _size(value(size, env))
        if x in free(body):
            raise DontKnow("a claim about all functions")
        return value(body, env)
    ends = [end(a, env) for a in domain.args]
    finite = domain.label[0] == "integer" and None not in ends
    tried = whole_numbers(*map(v.floor, ends)) if finite else (Fraction(k, 2) for k in range(-4, 7))
    members = [k for k in tried if contains(domain, k, env)]
    answers = set()
    for k in members:
        try:
            answers.add(value(body, {**env, x: k}))
        except Undefined:
            answers.add(Undefined)
    if decisive in answers:
        return decisive
    if finite and Undefined in answers:
        raise Undefined("the condition of a quantifier")
    if finite:
        return not decisive
    if members and Undefined not in answers:
        _, anything, inner = new_unknown(Kind.ANY, env)
        return value(body, {**inner, x: anything})
    raise DontKnow("a quantifier over an infinite set")
