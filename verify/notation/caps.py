"""The limits on what is read. Past one of them the input is refused at once, with the limit named."""

from __future__ import annotations

from math import prod

from verify.language.shapes import ShapeError
from verify.language.tree import Expr, rational

FILE_BYTES = 2_000_000
FORMULA_CHARACTERS = 20_000
BRACKETS = 100
DEPTH = 150
DECIMAL_EXPONENT = 10_000
LITERAL_ENTRIES = 2_500
ARRAY_ENTRIES = 1_000_000
SIZE_NODES = 200
WRITTEN_NODES = 10_000_000
EXPANDED_NODES = 50_000
DECLARATIONS = 1_000
UNROLLED = 200
ORDER = 100
USES = 1000
MACRO_TOKENS = 100_000
TEX_TOKENS = 5_000_000

TOO_DEEP = f"the formula is nested beyond the limit of {DEPTH} levels"


def within_limits(e: Expr) -> Expr:
    """``e``, if it is shallow and small enough for everything that will walk it."""
    if e.depth > DEPTH:
        raise ShapeError(TOO_DEEP)
    if e.size > WRITTEN_NODES:
        raise ShapeError(f"written out, the formula exceeds the limit of {WRITTEN_NODES:,} operations")
    return e


def check_sizes(*sizes: Expr) -> None:
    """Refuse the sizes of an array that could not be stored."""
    if any(size.size > SIZE_NODES for size in sizes):
        raise ShapeError(f"a size exceeds the limit of {SIZE_NODES} operations")
    values = [rational(size) for size in sizes]
    if any(value is None and not size.free for size, value in zip(sizes, values, strict=True)):
        raise ShapeError(f"a constant size must be a plain integer, within the limit of {ARRAY_ENTRIES:,}")
    if prod(max(abs(v.numerator), v.denominator) for v in values if v) > ARRAY_ENTRIES:
        raise ShapeError(f"the size exceeds the limit of {ARRAY_ENTRIES:,} entries")
