"""What a script needs for members of classes. As with ``helpers``, the source is copied into it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import product
from typing import Any

from mpmath import mp

from verify.report.scripts.helpers import Function, Q, close, dot, holds, same, upto


class Matrix:
    """As much of mpmath's matrices as a run needs, in exact numbers."""

    def __init__(self, rows: Any) -> None:
        self.data = [list(map(Q, row)) if isinstance(row, list | tuple) else [Q(row)] for row in rows]
        self.rows, self.cols = len(self.data), len(self.data[0])

    def __iter__(self) -> Any:
        return (x for row in self.data for x in row)

    def __getitem__(self, place: Any) -> Any:
        return self.data[place[0]][place[1]] if isinstance(place, tuple) else self.data[place][0]

    def __add__(self, other: Any) -> Any:
        return Matrix(
            [list(map(sum, zip(a, b, strict=True))) for a, b in zip(self.data, other.data, strict=True)]
        )

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + other * -1

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Matrix):
            return Matrix([[dot(row, column) for column in other.T.data] for row in self.data])
        return self.apply(lambda x: x * other)

    __rmul__ = __mul__

    def __truediv__(self, other: Any) -> Any:
        return self.apply(lambda x: x / other)

    def apply(self, f: Function) -> Any:
        return Matrix([list(map(f, row)) for row in self.data])

    @property
    def T(self) -> Any:
        return Matrix(list(zip(*self.data, strict=True)))


def lazy_system(state: int, starts: Sequence[Function], first: Any, last: Any, *steps: Function) -> Any:
    """A term of one of several sequences, from the terms that it rests on and no others."""

    @cache
    def at(i: int, index: Any) -> Any:
        if index == first:
            return starts[i]()
        return steps[i](*(partial(at, j, index - 1) for j in range(len(steps))), index - 1)

    # From the earliest on, so that a long run is no deep recursion.
    for index in upto(first, last - 1):
        with suppress(ArithmeticError, ValueError):
            at(state, index)
    return at(state, Q(last))


def term(stream: Sequence[Any], index: Any) -> Any:
    return stream[int(index)] if index < len(stream) else stream[0] * 0


def squared(a: Any) -> Any:
    return dot(a, a)


def length(a: Any) -> Any:
    return abs(a[0, 0]) if a.rows * a.cols == 1 else mp.sqrt(squared(a))


def solution(a: Any, b: Any) -> Any:
    """The x with a x = b, where the symmetric part of a is positive definite."""
    rows = [[a[i, j] for j in range(a.cols)] + [b[i, j] for j in range(b.cols)] for i in range(a.rows)]
    for i in range(a.rows):
        pivot = [x / rows[i][i] for x in rows[i]]
        rows = [[x - row[i] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    return mp.matrix([row[a.cols :] for row in rows])


class Member:
    """A function, operator or set. It keeps each visit: a point x, a subgradient g and the value f.

    ``between`` gives the numbers that its class keeps from being negative at any two of them.
    """

    def __init__(self, between: Function, visits: Any = ()) -> None:
        self.between, self.visits = between, list(visits)

    def answer(self, w: Any, step: Any) -> Any:
        """The visit with x + step g = w."""
        raise NotImplementedError

    def at(self, w: Any, step: Any = 0) -> Any:
        x, g, f = self.answer(w, step)
        if not any(same(x, y) and same(g, h) for y, h, _ in self.visits):
            self.visits.append((x, g, f))
        return x, g, f

    def __call__(self, x: Any) -> Any:
        return self.at(x)[2]

    def slopes(self, x: Any) -> Any:
        return [g for y, g, _ in self.visits if same(x, y)]

    def fits(self) -> bool:
        return all(
            holds(0, "<=", gap) for p in self.visits for q in self.visits for gap in self.between(*p, *q)
        )


class Quadratics(Member):
    """Each piece is (where it begins, H, b, c), with the value x.Hx/2 + b.x + c and the gradient Hx + b."""

    def __init__(self, between: Function, *pieces: Any) -> None:
        super().__init__(between)
        self.pieces = pieces

    def answer(self, w: Any, step: Any) -> Any:
        ends = [piece[0] for piece in self.pieces[1:]] + [None]
        for (start, H, b, c), end in zip(self.pieces, ends, strict=True):
            unit = mp.matrix([[int(i == j) for j in range(H.cols)] for i in range(H.rows)])
            x = solution(unit + H * step, w - b * step)
            if end is None or x[0, 0] <= end:
                x = mp.matrix([start]) if start is not None and x[0, 0] < start else x
                return x, (w - x) / step if step else H * x + b, dot(x, H * x / 2 + b) + c
        raise ValueError("there are no pieces")

    def slopes(self, x: Any) -> Any:
        left = self.answer(x, 0)[1]
        right = next((H * x + b for start, H, b, _ in self.pieces[1:] if start == x[0, 0]), left)
        found = [left, right] + [x * 0] * (left[0, 0] < 0 < right[0, 0])
        self.visits += [(x, g, self(x)) for g in found]
        return found

    def fits(self) -> bool:
        """Each piece is also visited at both its ends, which on the line settles the matter."""
        ends = [piece[0] for piece in self.pieces[1:]] or [Q(0)]
        ends = [ends[0] - 1, *ends[: len(self.pieces) - 1], ends[-1] + 1]
        for i, (_, H, b, c) in enumerate(self.pieces):
            for end in ends[i : i + 2]:
                x = b.apply(lambda _, end=end: end)
                self.visits.append((x, H * x + b, dot(x, H * x / 2 + b) + c))
        return super().fits()


class Table(Member):
    """A row is (x, g, f, radius). Within the radius it answers with this curvature, or as a corner."""

    def __init__(self, between: Function, curvature: Any, *rows: Any) -> None:
        super().__init__(between, [row[:3] for row in rows])
        self.curvature, self.rows = curvature, rows

    def answer(self, w: Any, step: Any) -> Any:
        """Without a step, the visit at which the normal is w."""
        for x, g, f, radius in self.rows:
            by = w - g if step is None else (w - x - g * step) / (1 + step * (self.curvature or 0))
            if all(holds(abs(entry), "<=", radius) for entry in by):
                if self.curvature is None:
                    return x, g + by, f
                return x + by, g + by * self.curvature, f + dot(g + by * self.curvature / 2, by)
        raise ValueError("a point that is not in the table")

    def line_search(self, start: Any, *directions: Any) -> Any:
        basis = list(directions[:0])

        def rest(v: Any) -> Any:
            for u in basis:
                v = v - u * (dot(u, v) / dot(u, u))
            return v

        for v in directions:
            basis += [] if same(rest(v), v * 0) else [rest(v)]
        flat = (x for x, g, _, _ in self.rows if all(close(dot(g, v), 0) for v in directions))
        return next(x for x in flat if same(rest(x - start), x * 0))


class Only(Member):
    """A member whose domain is the one point of its row."""

    def answer(self, w: Any, step: Any) -> Any:
        x, _, f = self.visits[0]
        if step == 0 and not same(w, x):
            raise ValueError("a point outside the domain")
        return self.visits[0] if step == 0 else (x, w if step is None else (w - x) / step, f)


def balanced(x: Any, *members: Member) -> bool:
    """Whether the members have subgradients, normals or values at x that add up to zero."""
    choices = product(*(member.slopes(x) for member in members))
    return any(same(sum(choice, x * 0), x * 0) for choice in choices)


def lowest(x: Any, f: Member, L: Any) -> bool:
    """Whether no gradient step from a visited point has to end below the value at x."""
    value = f(x)
    return all(holds(value, "<=", height - dot(g, g) / (2 * L)) for _, g, height in f.visits)
