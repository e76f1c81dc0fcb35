"""The values that a witness gives to a function, an operator or a set of a class, and to a stream."""

from __future__ import annotations

from typing import Any

from verify.language.classes import CLASSES
from verify.language.operators import OPERATORS
from verify.language.shapes import ShapeError, Typed, common, expect, signature
from verify.language.tree import Args, Operator


def _member(head: str, row: str) -> Operator:
    """A class, some data, and any number of rows. All that is written A has the shape of a point."""

    def typed(args: Args, _: Any) -> Typed:
        pattern = head + row * max(0, (len(args) - len(head)) // len(row))
        expect(pattern, args)
        if args[0].op not in CLASSES:
            raise ShapeError("expected a class")
        return "function", common(*(a for letter, a in zip(pattern, args, strict=True) if letter in "DA"))

    return Operator(typed, opaque=True)


# `symbolic.members` and `evaluate.analysis.members` say what they mean.
MEMBERS = {
    # class, H, b, c, and for each further piece: where it begins, H, b, c
    "quadratics": _member("DSAx", "xSAx"),
    # class, and for each row: point, subgradient, value, radius
    "interpolant": _member("DAAxx", "AAxx"),
    # The first terms of a stream. All later ones are zero, and none is defined unless these all are.
    "finite_stream": Operator(signature("vv*", "function", common), opaque=True),
}
OPERATORS.update(MEMBERS)
