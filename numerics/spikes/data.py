"""The law of the training inputs, held exactly."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from typing import TypeAlias

from numerics.errors import InputError

Exact: TypeAlias = Fraction | Decimal | int | float | str

MAX_LENGTH = 2000
"""The most characters in a number, and the largest power of ten."""
MAX_DENOMINATOR_BITS = 50_000


def ratio(value: Exact, name: str) -> tuple[int, int]:
    """Numerator and denominator. A float stands for the shortest decimal that rounds to it."""
    if isinstance(value, int | Fraction):
        return value.numerator, value.denominator
    text = str(value)
    if len(text) > MAX_LENGTH:
        raise InputError(f"{name} has more than {MAX_LENGTH} characters")
    try:
        if "/" in text:
            return Fraction(text).as_integer_ratio()
        number = Decimal(text)
    except (InvalidOperation, ValueError, ZeroDivisionError):
        raise InputError(f"{name} is {text[:40]!r}; give a number such as 0.25, 1e-3 or 4/3") from None
    if not number.is_finite():
        raise InputError(f"{name} is {text!r}; give a finite number, not NaN or infinity")
    if abs(number.adjusted()) > MAX_LENGTH:
        raise InputError(f"{name} is {text[:40]}; powers of ten beyond ±{MAX_LENGTH} are not accepted")
    return number.as_integer_ratio()


def exact(value: Exact, name: str) -> Fraction:
    """The rational that `value` spells."""
    return Fraction(*ratio(value, name))


def positive(value: Exact, name: str) -> Fraction:
    """The rational that `value` spells, which must be above zero."""
    number = exact(value, name)
    if number <= 0:
        raise InputError(f"{name} is {value}; it must be positive")
    return number


def _over_one_denominator(values: Iterable[Exact], name: str) -> tuple[list[int], int]:
    pairs = [ratio(value, f"{name} {place}") for place, value in enumerate(values, 1)]
    common = 1
    for denominator in {denominator for _, denominator in pairs}:
        common = math.lcm(common, denominator)
        if common.bit_length() > MAX_DENOMINATOR_BITS:
            raise InputError(f"the {name}s have no common denominator below 2^{MAX_DENOMINATOR_BITS}")
    return [numerator * (common // denominator) for numerator, denominator in pairs], common


@dataclass(frozen=True, repr=False)
class Dataset:
    """The law of s²: the value `squares[i] / scale` has probability `weights[i] / total`.

    The linear model sees an input only through its square, so equal squares are merged. They are in
    increasing order, and points of weight zero, which are never drawn, are left out. `warnings` name
    what a file held besides.

    >>> Dataset.of(["1", "-1", "0.5"]).law
    [(Fraction(1, 4), Fraction(1, 3)), (Fraction(1, 1), Fraction(2, 3))]
    """

    squares: tuple[int, ...]
    scale: int
    weights: tuple[int, ...]
    total: int
    warnings: tuple[str, ...] = field(default=(), compare=False)

    @classmethod
    def of(cls, inputs: Iterable[Exact], weights: Iterable[Exact] | None = None) -> "Dataset":
        """Inputs s drawn in proportion to `weights`, by default uniformly."""
        numerators, denominator = _over_one_denominator(inputs, "input")
        return cls._merged([k * k for k in numerators], denominator**2, weights)

    @classmethod
    def of_squares(cls, squares: Iterable[Exact], weights: Iterable[Exact] | None = None) -> "Dataset":
        """The same from the values s², which keeps an input such as √2 exact."""
        numerators, denominator = _over_one_denominator(squares, "square")
        if any(k < 0 for k in numerators):
            raise InputError("a squared input is negative")
        return cls._merged(numerators, denominator, weights)

    @classmethod
    def _merged(cls, squares: list[int], scale: int, weights: Iterable[Exact] | None) -> "Dataset":
        if not squares:
            raise InputError("the data are empty; give at least one input")
        masses = [1] * len(squares) if weights is None else _over_one_denominator(weights, "weight")[0]
        if len(masses) != len(squares):
            raise InputError(f"there are {len(squares)} inputs but {len(masses)} weights")
        merged: dict[int, int] = {}
        for place, (square, mass) in enumerate(zip(squares, masses, strict=True), 1):
            if mass < 0:
                raise InputError(f"weight {place} is negative; weights must be zero or more")
            if mass:
                merged[square] = merged.get(square, 0) + mass
        if not merged:
            raise InputError("every weight is zero; at least one must be positive")
        order = sorted(merged)
        if order[-1] == 0:
            raise InputError("every input that can be drawn is zero, so training never moves")
        return cls(tuple(order), scale, tuple(merged[square] for square in order), sum(masses))

    def __len__(self) -> int:
        return len(self.squares)

    def __repr__(self) -> str:
        return f"<Dataset of {len(self)} distinct squares>"

    @property
    def law(self) -> list[tuple[Fraction, Fraction]]:
        """The pairs (s², p)."""
        pairs = zip(self.squares, self.weights, strict=True)
        return [(Fraction(square, self.scale), Fraction(weight, self.total)) for square, weight in pairs]

    @property
    def max_square(self) -> Fraction:
        """s⋆², the largest squared input."""
        return Fraction(self.squares[-1], self.scale)

    @property
    def mean_square(self) -> Fraction:
        """E s²."""
        return Fraction(sum(map(int.__mul__, self.squares, self.weights)), self.scale * self.total)

    def factors(self, rate: Fraction) -> tuple[list[int], int]:
        """The numerators of 1 − ηλs² at ηλ = `rate`, and their common denominator."""
        numerator, denominator = rate.numerator, rate.denominator * self.scale
        return [denominator - numerator * square for square in self.squares], denominator
