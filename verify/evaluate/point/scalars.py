"""Scalar functions on exact rationals and Arb balls. A result is exact where that is cheap to see."""

from __future__ import annotations

from math import factorial
from typing import Any, TypeAlias, cast

from flint import arb, ctx, fmpq, fmpz

from verify.language.errors import TooCostly, Undecided
from verify.language.functions import FUNCTIONS

Scalar: TypeAlias = fmpq | arb


def exact_bits() -> int:
    """Rationals longer than this are replaced by balls. It grows with the working precision."""
    return 64 * ctx.prec


def tidy(x: Scalar) -> Scalar:
    """Refuse a ball that says nothing, recognise an exact one, and round a very long rational."""
    if isinstance(x, fmpq):
        return x if x.height_bits() <= exact_bits() else arb(x)
    if not x.is_finite():
        raise Undecided("an enclosure is not finite")
    if x.is_exact():
        mantissa, exponent = x.man_exp()
        if abs(exponent) + mantissa.bit_length() < exact_bits() // 2:
            return fmpq(mantissa) * fmpq(2) ** int(exponent)
    return x


def compare(op: str, a: Scalar, b: Scalar) -> bool | None:
    # Arb answers False when it cannot tell, so each direction is asked separately.
    if op == "eq":
        return True if a == b else False if a < b or a > b else None
    if op == "lt":
        return True if a < b else False if a >= b else None
    return True if a <= b else False if a > b else None


def whole(x: Scalar) -> int | None:
    x = tidy(x)
    if isinstance(x, fmpq):
        return int(x.p) if x.q == 1 else None
    if x.contains_integer():
        raise Undecided("whether a number is an integer")
    return None


def natural_power(x: Any, k: int) -> Any:
    """A real or complex ball to a positive power, by squaring. Arb's own power of a ball around 0 is nan."""
    result = x
    for bit in f"{k:b}"[1:]:
        result = result * result * x if bit == "1" else result * result
    return result


def _integer_power(x: Scalar, k: int) -> Scalar:
    if isinstance(x, fmpq) and x.q == 1 and abs(x.p) <= 1:
        return fmpq(1) if k == 0 else x ** (2 - k % 2)
    if isinstance(x, fmpq) and x.height_bits() * abs(k) <= exact_bits():
        return x**k
    if k < 0:
        return 1 / _integer_power(x, -k)
    ball = arb(x)
    if k == 0:
        return fmpq(1)
    if ball > 0 or ball < 0:
        return abs(ball) ** arb(k) * (-1 if k % 2 and ball < 0 else 1)
    return natural_power(ball, k) if k % 2 else natural_power(ball, k).nonnegative_part()


def _exact_root(x: fmpq, degree: int) -> fmpq | None:
    if degree > 64:
        return x if x == 1 else None
    root = fmpq(x.p.root(degree), x.q.root(degree))
    return root if root**degree == x else None


def _power(x: Scalar, y: Scalar) -> Scalar:
    """``x**y``, which the caller knows to be real."""
    x, y = tidy(x), tidy(y)
    if isinstance(y, fmpq) and y.q == 1:
        return _integer_power(x, int(y.p))
    if isinstance(x, fmpq) and (x == 1 or (x == 0 and y > 0)):
        return x
    if isinstance(x, fmpq) and isinstance(y, fmpq) and x > 0:
        root = _exact_root(x, int(y.q))
        if root is not None:
            return _integer_power(root, int(y.p))
    if x > 0:
        return arb(x) ** arb(y)
    if y > 0 and not arb(y).contains_integer() and arb(x).upper() > 0:
        # The base is not negative, or the power would not be real, and the power increases with it.
        return (arb(x).upper() ** arb(y)).union(arb(0))
    raise Undecided("a power")


def _binomial(n: Scalar, k: Scalar) -> Scalar:
    count = whole(k)
    if count is None:
        return arb(n + 1).gamma() * arb(k + 1).rgamma() * arb(n - k + 1).rgamma()
    if isinstance(n, fmpq) and n.q == 1 and n >= 0:
        count = min(count, int(n.p) - count)
        if 0 <= count * n.height_bits() <= exact_bits() and n < 2**63:
            return fmpq(fmpz.bin_uiui(int(n.p), count))
    if count <= 0:
        return fmpq(int(count == 0))
    if isinstance(n, fmpq) and count <= 500:
        result = fmpq(1, factorial(count))
        for i in range(count):
            result *= n - i
        return result
    return arb(n - count + 1).rising(arb(count)) * arb(count + 1).rgamma()


def _polygamma(x: arb, order: int) -> arb:
    if order == 0:
        return x.digamma()
    if not x > 0:
        raise Undecided("polygamma left of 0")
    # It is monotone, and Arb would labour over a wide ball for nothing.
    low, high = (arb(order + 1).zeta(end) for end in (x.lower(), x.upper()))
    return (-1) ** (order + 1) * factorial(order) * low.union(high)


def apply(op: str, args: list[Scalar], datum: Any = None) -> Scalar:
    """A scalar operator at arguments that are known to lie in its domain."""
    if op == "pi":
        return arb.pi()
    x = args[0]
    match op:
        case "div":
            return x / args[1]
        case "pow":
            return _power(x, args[1])
        case "sqrt":
            return _power(x, fmpq(1, 2))
        case "abs":
            return cast(Scalar, abs(x))
        case "sign":
            return fmpq((x > 0) - (x < 0)) if isinstance(x, fmpq) else x.sgn()
        case "floor":
            return fmpq(x.floor()) if isinstance(x, fmpq) else x.floor()
        case "min" | "max":
            for low, high in (args, args[::-1]):
                if low <= high:
                    return low if op == "min" else high
            return getattr(arb(x), op)(arb(args[1]))
        case "binomial":
            return _binomial(x, args[1])
        case "polygamma":
            return _polygamma(arb(x), datum)
        case "gamma" if isinstance(x, fmpq) and x.q == 1 and 0 < x * x.height_bits() <= exact_bits():
            return fmpq(fmpz.fac_ui(x.p - 1))
    if op not in FUNCTIONS:
        raise TooCostly(op)
    return getattr(arb(x), FUNCTIONS[op].called("arb"))()
