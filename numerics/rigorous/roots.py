"""Real roots enclosed by a sign change that ball arithmetic has certified."""

from collections.abc import Callable
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from fractions import Fraction

from flint import arb, ctx, fmpq


class Undecided(ArithmeticError):
    """The balls were too wide to decide. More working precision may help."""


def ball(value: Fraction | int) -> arb:
    """A ball around an exact rational, at the working precision."""
    return arb(fmpq(value.numerator, value.denominator))


def sign(value: arb) -> int | None:
    """The sign shared by every point of the ball, or None if there is none."""
    if value.is_zero():
        return 0
    if value > 0:
        return 1
    return -1 if value < 0 else None


def has_digits(value: arb, digits: int) -> bool:
    """Whether the radius is at most 10^-digits of every point of the ball."""
    return bool(value.is_finite() and value.rad() * 10**digits <= value.abs_lower())


def significant(value: arb | Fraction, digits: int) -> str:
    """Decimal text within one unit in its last place of every point of `value`.

    >>> significant(Fraction(2, 3), 5)
    '0.66667'
    """
    if not isinstance(value, Fraction):
        if not has_digits(value, digits + 1):
            raise Undecided(f"{value} does not determine {digits} digits")
        mantissa, exponent = value.mid().man_exp()
        value = int(mantissa) * Fraction(2) ** int(exponent)
    context = Context(prec=digits, Emin=MIN_EMIN, Emax=MAX_EMAX)
    return format(context.divide(Decimal(value.numerator), Decimal(value.denominator)), "g")


def certified_root(f: Callable[[arb], arb], low: arb, high: arb, *, digits: int) -> arb:
    """Enclose a root of `f` between `low` and `high` to `digits` significant digits.

    `f` must be continuous there and return enclosures. Secant steps only choose where to look: an end
    of the bracket moves only to a point of certified sign, so the intermediate value theorem puts a
    root in the result. It need not be the only one. The caller sets the working precision.

    Raises ValueError if the ends have the same sign, and Undecided if a sign cannot be told.

    >>> with ctx.workprec(100):
    ...     significant(certified_root(lambda x: x * x - 2, arb(1), arb(2), digits=12), 10)
    '1.414213562'
    """
    a, b = sorted((low.mid(), high.mid()))
    at_a, at_b = f(a), f(b)
    left, right = sign(at_a), sign(at_b)
    if left == 0 or right == 0:
        return a if left == 0 else b
    if left is None or right is None:
        raise Undecided("the sign at an end of the bracket is unknown")
    if left == right:
        raise ValueError("the function has the same sign at both ends of the bracket")
    if a < 0 < b and f(arb(0)).is_zero():
        return arb(0)  # No bracket around zero has any significant digits.

    (x0, y0), (x1, y1) = (a, at_a.mid()), (b, at_b.mid())
    earlier_width = b - a
    for step in range(1, 16 * ctx.prec):
        root = a.union(b)
        if has_digits(root, digits):
            if not f(root).is_finite():
                raise Undecided("the sign change may be a pole")
            return root
        guess = (x1 - y1 * (x1 - x0) / (y1 - y0)).mid()
        stalled = step % 4 == 0 and not 2 * (b - a) < earlier_width
        if stalled or not a <= guess <= b:
            guess = _middle(a, b)
        if step % 4 == 0:
            earlier_width = b - a
        # The sign at a good guess is too small to see, so look just beside it, on both sides.
        gap = (abs(guess) if guess != 0 else b - a) / (4 * 10**digits)
        seen = None
        for x in ((guess - gap).mid(), (guess + gap).mid()):
            if not a < x < b:
                continue
            value = f(x)
            side = sign(value)
            if side == 0:
                return x
            if side is not None:
                a, b = (x, b) if side == left else (a, x)
                seen = (x, value.mid())
        if seen is None:
            break
        (x0, y0), (x1, y1) = (x1, y1), seen
    raise Undecided(f"{ctx.prec} bits do not isolate the root to {digits} digits")


def _middle(a: arb, b: arb) -> arb:
    """Halve the bracket, on a logarithmic scale if it spans orders of magnitude."""
    return ((a * b).sqrt() if a > 0 and b > 4 * a else (a + b) / 2).mid()
