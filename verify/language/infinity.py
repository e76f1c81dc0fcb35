"""Where ``oo``, which is not a number, may stand."""

from __future__ import annotations

from verify.language.shapes import ShapeError
from verify.language.tree import Expr, infinity, walk

INFINITY = "oo is not a number; it can be a bound, a limit point or one side of a comparison"


def check_infinities(*roots: Expr) -> None:
    """Refuse ``oo`` anywhere but as a bound, a limit point or a side of a comparison."""
    ends = dict.fromkeys(["eq", "ne", "lt", "le", "gt", "ge", "reals", "integers"], (0, 1))
    ranges = dict.fromkeys(["sum", "product", "integral", "root", "inf", "sup"], (1, 2))
    points = dict.fromkeys(["limit", "diverges", "bigO", "littleo", "asymptotic"], (1,))
    allowed: dict[str, tuple[int, ...]] = {"neg": (0,), **ends, **ranges, **points}
    for e in walk(*(root for root in roots if "oo" in root.ops)):
        if any(infinity(a) and i not in allowed.get(e.op, ()) for i, a in enumerate(e.args)):
            raise ShapeError(INFINITY)
