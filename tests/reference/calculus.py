"""The forms that give their variable an unknown: limits, rates, derivatives, roots, integrals and means."""

from contextlib import suppress
from fractions import Fraction
from functools import reduce
from math import comb, prod

from . import values as v
from .evaluate import STRICT, Undrawn, end, form, new_unknown, value, whole_numbers
from .values import ONE, ZERO, DontKnow, Kind, Undefined


def each(attempts):
    """The results of all the attempts. One that is undefined outweighs one that is not known."""
    results, doubt = [], None
    for attempt in attempts:
        try:
            results.append(attempt())
        except DontKnow as error:
            doubt = error
    if doubt:
        raise doubt
    return results


# Limits, rates and derivatives


def _approaches(point, side, env):
    """For each side in question: an unknown's position, a number next to the point, and the environment."""
    position, small, inner = new_unknown(Kind.SMALL, env)
    if point.head == "infinity":
        return [(position, v.divide(Fraction(point.label), small), inner)]
    centre = value(point, env)
    moves = {"+": [v.add], "-": [v.subtract]}.get(side, [v.add, v.subtract])
    return [(position, move(centre, small), inner) for move in moves]


def _order(x, position):
    order, leading = v.lowest_term(x, position)
    return float("inf") if v.is_zero(leading) else order


def _finite_limit(x, position):
    order, leading = v.lowest_term(x, position)
    if order < 0 and not v.is_zero(leading):
        raise Undefined("an infinite limit")
    return ZERO if order else leading


def _agreed(sides):
    if len(sides) > 1 and not STRICT["=="](*sides):
        raise Undefined("the two sides differ")
    return sides[0]


def _near(tree, env, read):
    """``read(position, *values of the functions)`` on each side of a limit or a rate."""
    (x, side), (*functions, point) = tree.label, tree.args

    def on(position, near, inner):
        return lambda: read(position, *[value(f, {**inner, x: near}) for f in functions])

    return each(on(*approach) for approach in _approaches(point, side, env))


@form("Limit")
def _limit(tree, env):
    return _agreed(_near(tree, env, lambda position, f: _finite_limit(f, position)))


@form("diverges")
def _diverges(tree, env):
    """``Limit(...) == oo`` or ``== -oo``, with that sign as the label."""

    def direction(position, f):
        return v.sign(f) if _order(f, position) < 0 else 0

    found, *others = set(_near(tree.args[0], env, direction))
    if others:
        raise DontKnow("whether a limit that does not exist is undefined beside oo, or unequal to it")
    return found == tree.label


@form("bigO", "littleo", "asymptotic", "Theta")
def _rate(tree, env):
    def holds(position, f, g):
        if tree.head == "Theta":
            return _order(f, position) == _order(g, position)
        f = v.subtract(f, g) if tree.head == "asymptotic" else f
        if v.is_zero(f):
            return True
        return _order(f, position) - _order(g, position) >= (tree.head != "bigO")

    return all(_near(tree, env, holds))


@form("diff")
def _diff(tree, env):
    (x, order), (body, point) = tree.label, tree.args

    def derivative(order, at, env):
        if order == 0:
            return value(body, {**env, x: at})
        position, small, inner = new_unknown(Kind.SMALL, env)
        middle = derivative(order - 1, at, env)

        def slope(h):
            rise = v.subtract(derivative(order - 1, v.add(at, h), inner), middle)
            return _finite_limit(v.divide(rise, h), position)

        return _agreed(each([lambda: slope(small), lambda: slope(v.negative(small))]))

    return derivative(order, value(point, env), env)


@form("root")
def _root(tree, env):
    (x, _), (body, low, high) = tree.label, tree.args
    low, high = end(low, env), end(high, env)
    position, anything, inner = new_unknown(Kind.ANY, env)
    f = value(body, {**inner, x: anything})
    zeros, complete = v.rational_zeros(f.top, position) if isinstance(f, v.Quotient) else ([], True)
    for c in v.coefficients(f, position).values():
        v.is_zero(c)  # not known if it depends on whether an outer unknown makes a coefficient vanish
    inside = [z for z in zeros if (low is None or v.less(low, z)) and (high is None or v.less(z, high))]
    if not complete:
        raise DontKnow("zeros that are not rational")
    if len(inside) != 1:
        raise Undefined("not exactly one zero")
    return inside[0]


# Integrals and means


def _poles(f, position):
    return [] if v.is_polynomial(f, position) else v.rational_zeros(f.bottom, position)[0]


def _integrated(f, position, moment):
    return reduce(v.add, (v.multiply(c, moment(k)) for k, c in v.coefficients(f, position).items()))


@form("Integral")
def _integral(tree, env):
    (x,), (body, low, high) = tree.label, tree.args
    a, b = value(low, env), value(high, env)
    position, almost_any, inner = new_unknown(Kind.ALMOST_ANY, env)
    try:
        f = value(body, {**inner, x: almost_any})
    except Undefined:
        if STRICT["=="](a, b):
            raise DontKnow("an integral over one point of something undefined") from None
        raise
    for pole in _poles(f, position):
        with suppress(DontKnow):
            if v.sign(v.subtract(pole, a)) != v.sign(v.subtract(pole, b)):
                raise Undefined("a divergent integral")

    def moment(k):
        return v.divide(v.subtract(v.power(b, Fraction(k + 1)), v.power(a, Fraction(k + 1))), Fraction(k + 1))

    return _integrated(f, position, moment)


MOMENTS = {
    "normal": lambda k: ZERO if k % 2 else Fraction(prod(range(1, k, 2))),
    "uniform": lambda k: Fraction(1, k + 1),
}


def outcomes(law, env):
    """A discrete law's values and positive weights."""
    parameters = [value(a, env) for a in law.args]
    if law.head == "bernoulli":
        parameters = [[ONE, ZERO], [parameters[0], v.subtract(ONE, parameters[0])]]
    if law.head == "binomial":
        n, p = v.integer(parameters[0]), parameters[1]
        if n < 1:
            raise DontKnow("a binomial law of no trials")
        counts = list(whole_numbers(0, n))
        chances = [v.multiply(v.power(p, k), v.power(v.subtract(ONE, p), n - k)) for k in counts]
        parameters = [counts, [v.multiply(Fraction(comb(n, k)), c) for k, c in enumerate(chances)]]
    atoms, weights = parameters
    if min(map(v.sign, weights)) < 0 or STRICT["!="](reduce(v.add, weights), ONE):
        raise Undefined("weights that are no distribution")
    return [(x, weight) for x, weight in zip(atoms, weights, strict=True) if v.sign(weight)]


def _draw(z, env, drawn, then):
    """The mean over ``z`` of ``then(env, drawn)``. ``drawn`` has the unknowns still to integrate."""
    if z.law.head not in MOMENTS:
        terms = [v.multiply(weight, then({**env, z: x}, drawn)) for x, weight in outcomes(z.law, env)]
        return reduce(v.add, terms)
    shift, scale = (value(a, env) for a in z.law.args)
    scale = scale if z.law.head == "normal" else v.subtract(scale, shift)
    if v.sign(scale) < 0:
        raise Undefined("a law of negative width")
    if v.sign(scale) == 0:
        raise DontKnow("a law of no width")
    position, standard, inner = new_unknown(Kind.ALMOST_ANY, env)
    return then({**inner, z: v.add(shift, v.multiply(scale, standard))}, [*drawn, (position, z.law.head)])


def _jointly(f, drawn):
    """The mean of a value over its unknowns, which has to converge absolutely over all at once."""
    if any(law == "normal" and _poles(f, position) for position, law in drawn):
        raise Undefined("a divergent mean")
    if not all(v.is_polynomial(f, position) for position, _ in drawn):
        raise DontKnow("the mean of a quotient")
    for position, law in drawn:
        f = _integrated(f, position, MOMENTS[law])
    return f


def _average(integrand, env, drawn):
    """Draws each random variable that the integrand turns out to need."""
    try:
        return _jointly(integrand(env), drawn)
    except Undrawn as missing:
        needed = missing.args[0]
    while True:
        try:
            return _draw(needed, env, drawn, lambda inner, more: _average(integrand, inner, more))
        except Undrawn as missing:
            needed = missing.args[0]  # its law depends on another, which is drawn first


@form("mean")
def _mean(tree, env):
    forgotten = {x: known for x, known in env.items() if getattr(x, "law", None) is None}
    return _average(lambda inner: value(tree.args[0], inner), {**forgotten, Undrawn: True}, [])


@form("explicit mean")
def _explicit_mean(tree, env):
    def over(variables, env, drawn):
        if not variables:
            return _jointly(value(tree.args[0], env), drawn)
        return _draw(variables[0], env, drawn, lambda inner, more: over(variables[1:], inner, more))

    return over(tree.label, env, [])


@form("given")
def _given(tree, env):
    """The body of a defined function, which is undefined wherever an argument is."""
    body, *arguments = tree.args
    for argument in arguments:
        try:
            value(argument, env)
        except Undrawn:
            if env.get(Undrawn):
                raise
            # No mean encloses the call, so it is one in the body that draws the argument's variables.
            _average(lambda inner, a=argument: (value(a, inner), ZERO)[1], {**env, Undrawn: True}, [])
    return value(body, env)
