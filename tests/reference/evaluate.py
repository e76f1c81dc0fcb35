"""The value of a written-out formula, as the manual's section on meaning gives it.

An environment maps each variable to its value, and ``DEPTH`` to the number of unknowns in use. To add a
form, give it an entry in ``STRICT`` if it needs only its arguments' values, and a ``@form`` otherwise.
"""

from fractions import Fraction
from functools import cache, partial, reduce
from math import factorial

from . import values as v
from .syntax import COMPARISONS
from .values import ONE, ZERO, DontKnow, Kind, Undefined
from .variables import free, nodes

DEPTH = "depth"
MAX_RANGE = 40
FORMS = {}


class Undrawn(Exception):
    """A random variable was reached for which the enclosing mean has drawn no value yet."""


def value(tree, env):
    if tree.head in FORMS:
        return FORMS[tree.head](tree, env)
    arguments = [value(a, env) for a in tree.args]
    if list not in map(type, arguments) or tree.head in OF_ARRAYS:
        return STRICT[tree.head](*arguments)
    size = max(len(a) for a in arguments if type(a) is list)
    columns = [a if type(a) is list else [a] * size for a in arguments]
    entries = list(map(STRICT[tree.head], *columns))
    return entries if tree.head not in COMPARISONS else (any if tree.head == "!=" else all)(entries)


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


def _extreme(before):
    def of(*values):
        values = values[0] if len(values) == 1 else values
        if list in map(type, values):
            size = max(len(a) for a in values if type(a) is list)
            return list(map(of, *(a if type(a) is list else [a] * size for a in values)))
        return reduce(lambda a, b: a if before(a, b) else b, values)

    return of


def _norm(vector, p=Fraction(2)):
    sizes = list(map(STRICT["abs"], vector))
    if p is None:
        return STRICT["max"](sizes)
    if v.less(p, ONE):
        raise Undefined("a norm below 1")
    return v.power(reduce(v.add, (v.power(x, p) for x in sizes)), v.divide(ONE, p))


# These take arrays whole, and the other functions act on a vector's entries.
OF_ARRAYS = {
    "list": lambda *entries: list(entries),
    "Matrix": lambda rows: rows,
    "index": _entry,
    "min": _extreme(v.less),
    "max": _extreme(lambda a, b: v.less(b, a)),
    "dot": lambda a, b: reduce(v.add, map(v.multiply, a, b)),
    "norm": _norm,
    "norm_1": lambda vector: _norm(vector, ONE),
    "norm_inf": lambda vector: _norm(vector, None),
}
STRICT = {
    **OF_ARRAYS,
    "infinity": lambda: None,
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
    "sqrt": lambda x: v.power(x, Fraction(1, 2)),
    "log": _log,
    "gamma": _gamma,
    "exp": _entire("exp", ONE),
    "cos": _entire("cos", ONE),
    "sin": _entire("sin", ZERO),
    "Phi": _entire("ncdf", Fraction(1, 2)),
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


@form("min over", "max over")
def _extreme_over(tree, env):
    (k,), (body, low, high) = tree.label, tree.args
    low, high = value(low, env), value(high, env)
    if not (v.is_integer(low) and v.is_integer(high)):
        raise DontKnow("an extreme between ends that are not integers")
    if high < low:
        raise Undefined("an extreme of nothing")
    return STRICT[tree.head[:3]]([value(body, {**env, k: i}) for i in whole_numbers(int(low), int(high))])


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
    (state, t), (step, start, first, last) = tree.label, tree.args
    first, last = v.integer(value(first, env)), v.integer(value(last, env))
    if last < first:
        raise Undefined("a term before the first")
    term = value(start, env)
    for index in whole_numbers(first, last - 1):
        term = value(step, {**env, state: term, t: index})
    return term


FORMS["term"] = lambda tree, env: env[tree.label](v.integer(value(tree.args[0], env)))


@form("system")
def _system(tree, env):
    """A term of the first of some sequences. In a step, each sequence's value is a function of the index."""
    steps, starts, first, last = tree.args
    states, indices = tree.label[: len(steps.args)], tree.label[len(steps.args) :]
    first = v.integer(value(first, env))
    named = [[n for n in nodes(step) if n.head == "term" and n.label in states] for step in steps.args]
    plain = len(states) == 1 and all(n.args[0].head != "-" for n in named[0])

    @cache
    def term(which, index):
        if index < first:
            raise Undefined("a term before the first")
        if index - first > MAX_RANGE // 4:
            raise DontKnow("a long recursion")
        if plain and index > first:
            term(0, index - 1)  # such a sequence ends at its first undefined term
        if index - first < len(starts.args[which].args):
            try:
                for other in range(len(states) if index > first else 0):
                    term(other, index - 1)
            except Undefined:
                raise DontKnow("whether a starting term is undefined after an undefined term") from None
            return value(starts.args[which].args[index - first], env)
        inner = {**env, **sequences, indices[which]: Fraction(index - 1)}
        for other in named[which]:
            value(other, inner)  # it has to be defined, even in a case that is not taken
        return value(steps.args[which], inner)

    sequences = {state: partial(term, which) for which, state in enumerate(states)}
    return term(0, v.integer(value(last, env)))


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
