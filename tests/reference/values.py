"""The numbers of the reference semantics: fractions, mpmath floats, and quotients of polynomials.

A derivative, a limit or an integral gives its variable an *unknown* as its value, and reads the answer off
the quotient that comes back. So nothing is sampled, and what is not a quotient is not known.
"""

import operator
from enum import IntEnum
from fractions import Fraction
from typing import Any, NamedTuple

import mpmath
from flint import fmpq, fmpq_mpoly_ctx

mp = mpmath.MPContext()
mp.dps = 100
# Floats are kept below LARGE, so that a long run of roundings at 100 digits stays far below TINY.
LARGE, TINY = 10**15, mp.mpf(10) ** -30
MAX_BITS, MAX_TERMS, MAX_DEPTH = 2000, 200, 5


class Undefined(Exception):
    """The manual gives the formula no value."""


class DontKnow(Exception):
    """The numerics here cannot tell, or the manual does not say."""


class Kind(IntEnum):
    SMALL = 0  # positive, and below every positive number that is made of unknowns further out
    ALMOST_ANY = 1  # any real number outside a null set
    ANY = 2


RING = fmpq_mpoly_ctx.get(("u", len(Kind) * MAX_DEPTH), "lex")


class Quotient(NamedTuple):
    """In lowest terms, and not constant."""

    top: Any
    bottom: Any


def unknown(kind, depth):
    """The position of an unknown among the ring's generators, and the unknown as a value."""
    if depth >= MAX_DEPTH:
        raise DontKnow("too many unknowns")
    position = kind * MAX_DEPTH + depth
    return position, Quotient(RING.gen(position), RING.constant(1))


def _has(polynomial, kind):
    return max(polynomial.degrees()[kind * MAX_DEPTH : (kind + 1) * MAX_DEPTH]) > 0


def _lifted(x):
    if isinstance(x, Quotient):
        return x
    if not isinstance(x, Fraction):
        raise DontKnow("an irrational number beside an unknown")
    return Quotient(RING.constant(fmpq(x.numerator, x.denominator)), RING.constant(1))


def _quotient(top, bottom):
    if len(top) + len(bottom) > MAX_TERMS:
        raise DontKnow("a long polynomial")
    if top.is_zero():
        return Fraction(0)
    if not bottom.is_constant():
        common = top.gcd(bottom)
        top, bottom = top / common, bottom / common
    if top.is_constant() and bottom.is_constant():
        ratio = top.leading_coefficient() / bottom.leading_coefficient()
        return Fraction(int(ratio.p), int(ratio.q))
    return Quotient(top, bottom)


def floating(x):
    if isinstance(x, Quotient):
        raise DontKnow("an unknown in a function that is not rational")
    x = mp.mpf(x.numerator) / x.denominator if isinstance(x, Fraction) else x
    if not abs(x) < LARGE:
        raise DontKnow("a large float")
    return x


def _arithmetic(on_numbers, on_quotients):
    def apply(a, b):
        if type(a) is type(b) is Fraction:
            result = on_numbers(a, b)
            if result.numerator.bit_length() + result.denominator.bit_length() > MAX_BITS:
                raise DontKnow("a long fraction")
            return result
        if isinstance(a, Quotient) or isinstance(b, Quotient):
            return _quotient(*on_quotients(*_lifted(a), *_lifted(b)))
        return floating(on_numbers(floating(a), floating(b)))

    return apply


add = _arithmetic(operator.add, lambda a, b, c, d: (a * d + c * b, b * d))
subtract = _arithmetic(operator.sub, lambda a, b, c, d: (a * d - c * b, b * d))
multiply = _arithmetic(operator.mul, lambda a, b, c, d: (a * c, b * d))
_ratio = _arithmetic(operator.truediv, lambda a, b, c, d: (a * d, b * c))
ZERO, ONE = Fraction(0), Fraction(1)


def divide(a, b):
    if is_zero(b):
        raise Undefined("a division by zero")
    return _ratio(a, b)


def negative(x):
    return subtract(ZERO, x)


def is_zero(x):
    if isinstance(x, Quotient):
        if _has(x.top, Kind.ANY):
            raise DontKnow("whether a polynomial has a zero")
        return False
    return sign(x) == 0


def sign(x):
    if isinstance(x, Quotient):
        return _sign_of_polynomial(x.top) * _sign_of_polynomial(x.bottom)
    if not isinstance(x, Fraction) and abs(x) < TINY:
        raise DontKnow("the sign of a float near zero")
    return (x > 0) - (x < 0)


def _sign_of_polynomial(p):
    if _has(p, Kind.ALMOST_ANY) or _has(p, Kind.ANY):
        raise DontKnow("the sign of a polynomial")
    _, largest = min(p.terms(), key=lambda term: term[0][::-1])
    return 1 if largest > 0 else -1


def less(a, b):
    return sign(subtract(a, b)) < 0


def floor(x):
    """An int. Of a quotient, it is that of its limit, or one less if the quotient stays below that."""
    near = x
    for position in reversed(range(MAX_DEPTH) if isinstance(x, Quotient) else ()):
        order, leading = lowest_term(near, position)
        if order < 0:
            raise DontKnow("the floor of an unbounded number")
        near = ZERO if order else leading
    if isinstance(near, Quotient):
        raise DontKnow("the floor of a polynomial")
    nearest = round(near) if isinstance(near, Fraction) else int(mp.nint(near))
    return nearest - less(x, Fraction(nearest))


def is_integer(x):
    return is_zero(subtract(x, Fraction(floor(x))))


def integer(x):
    if not is_integer(x):
        raise Undefined("not an integer")
    return floor(x)


def power(base, exponent):
    if isinstance(exponent, Fraction) and exponent.denominator == 1:
        if abs(exponent) > 64:
            raise DontKnow("a high power")
        result = ONE
        for _ in range(abs(exponent.numerator)):
            result = multiply(result, base)
        return divide(ONE, result) if exponent < 0 else result
    if sign(base) < 0 and not is_integer(exponent):
        raise Undefined("a power that is not real")
    if sign(base) == 0:
        return power(ZERO, Fraction(sign(exponent)))
    result = floating(floating(base) ** floating(exponent))
    if type(base) is type(exponent) is Fraction and exponent.denominator <= 8:
        guess = Fraction(str(result)).limit_denominator(10**12)
        if guess**exponent.denominator == base**exponent.numerator:
            return guess
    return result


def _by_degree(polynomial, position):
    """The coefficients in one unknown, as polynomials in the others."""
    groups = {}
    for powers, coefficient in polynomial.terms():
        others = (*powers[:position], 0, *powers[position + 1 :])
        groups.setdefault(int(powers[position]), {})[others] = coefficient
    return {degree: RING.from_dict(terms) for degree, terms in groups.items()}


def lowest_term(x, position):
    """The order and the coefficient of the first term of the Laurent series in one unknown."""
    if not isinstance(x, Quotient):
        return 0, x
    top, bottom = _by_degree(x.top, position), _by_degree(x.bottom, position)
    return min(top) - min(bottom), _quotient(top[min(top)], bottom[min(bottom)])


def is_polynomial(x, position):
    return not isinstance(x, Quotient) or x.bottom.degrees()[position] == 0


def coefficients(x, position):
    """Those of a polynomial in one unknown, by degree."""
    if not is_polynomial(x, position):
        raise DontKnow("not a polynomial")
    if not isinstance(x, Quotient):
        return {0: x}
    return {degree: _quotient(c, x.bottom) for degree, c in _by_degree(x.top, position).items()}


def rational_zeros(polynomial, position):
    """The zeros in one unknown that linear factors give, and whether there can be no others."""
    factors = [_by_degree(factor, position) for factor, _ in polynomial.factor()[1]]
    linear = [f for f in factors if max(f) == 1]
    one = RING.constant(1)
    zeros = [divide(_quotient(-f.get(0, 0 * one), one), _quotient(f[1], one)) for f in linear]
    return zeros, all(max(f) <= 1 for f in factors)


def as_text(x, names=None):
    """A value as a formula. ``names`` has the name of the unknown at each position."""
    if not isinstance(x, Quotient):
        return f"({x if isinstance(x, Fraction) else Fraction(mp.nstr(x, 40))})"

    def written(polynomial):
        terms = (
            [f"({c})", *(f"{names[position]}^{k}" for position, k in enumerate(powers) if k)]
            for powers, c in polynomial.terms()
        )
        return f"({' + '.join(map('*'.join, terms))})"

    return written(x.top) if x.bottom.is_one() else f"({written(x.top)}/{written(x.bottom)})"
