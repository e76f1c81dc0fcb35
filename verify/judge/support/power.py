"""The smallest relative error that a comparison of readings would have shown.

It depends neither on the units nor on the side on which a term is written. The difference of the two sides
is split into the terms that rest on readings and the rest, which is what the claim predicts for them.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from flint import arb

from verify.language.tree import Expr, walk

# A comparison that could not have seen a relative error of this size counts for nothing.
WEAKEST = 0.25
EXACT = 1e-40


def resolution(measured: Sequence[Any], predicted: Any, blur: float) -> float:
    """For the sum of the ``measured`` terms against a prediction, entry by entry.

    The error is relative to the prediction. If that is 0, it is relative to the largest of the terms that
    cancel. If those are lost in their errors too, only the readings' own ``blur`` is left.
    """
    terms, prediction = [_balls(term) for term in measured], _balls(predicted)
    width = 2 * max(x.rad() for x in sum(terms, prediction))
    for parts in ([prediction], terms):
        if sizes := [abs(x.mid()) for part in parts for x in part if not x.contains(0)]:
            found = float(width / max(sizes))
            return math.inf if math.isnan(found) else found
    return blur


def of_comparison(e: Expr, value: Callable[[Expr], Any], blurs: Mapping[str, float]) -> float:
    """The resolution of a comparison, in which the quantities of ``blurs`` are known only by readings."""

    def names(part: Expr) -> list[str]:
        found = (x.value[0] if x.op == "measured" else x.value for x in walk(part) if x.op in _READ)
        return [name for name in found if name in blurs]

    def terms(part: Expr, factor: Any) -> Iterator[tuple[Expr, Any]]:
        first, last = (part.args[0], part.args[-1]) if part.args else (part, part)
        if part.op in ("add", "sub") and names(part):
            yield from terms(first, factor)
            yield from terms(last, factor if part.op == "add" else -factor)
        elif part.op == "neg":
            yield from terms(first, -factor)
        elif part.op in ("mul", "div") and names(first) and not names(last):
            by = _balls(value(last))
            yield from terms(first, factor * by if part.op == "mul" else factor / by)
        elif part.op == "mul" and names(last) and not names(first):
            yield from terms(last, factor * _balls(value(first)))
        else:
            yield part, factor * _balls(value(part))

    found = [*terms(e.args[0], 1), *terms(e.args[1], -1)]
    measured = [(part, size) for part, size in found if names(part)]
    predicted = sum((size for part, size in found if not names(part)), _balls(0))
    blur = max((blurs[name] for name in names(e)), default=0.0)
    # The spread of a draw says nothing of the scale of a function of its mean, such as a logarithm.
    if blur > EXACT and not all(_is_a_reading(part) for part, _ in measured):
        blur = math.inf
    return resolution([size for _, size in measured], predicted, blur)


_READ = ("measured", "quantity")


def _is_a_reading(e: Expr) -> bool:
    return _is_a_reading(e.args[0]) if e.op in ("entry", "transpose", "abs") else e.op in _READ


def _balls(value: Any) -> np.ndarray:
    return np.array([arb(x) for x in np.ravel(np.array(value, dtype=object))], dtype=object)
