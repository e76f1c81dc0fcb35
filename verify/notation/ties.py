"""Refuses a limit, a rate or a derivative that would hold fixed a variable which the claim ties to its own.

With ``B == T`` assumed, ``bigO(B, 1, T, oo)`` is true if B stays where it is and false if it follows T.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from verify.language.domains import SCALAR_DOMAINS, bounds, variable_in
from verify.language.functions import FUNCTIONS
from verify.language.logic import normal, parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import core
from verify.language.shapes import ShapeError
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, integer, num, rational, var
from verify.notation.binding import APPROACHES, RUNS, VARYING

_MOVING = VARYING.union(RUNS)
_KEEP_ZERO = ("div", "neg", "abs", "sqrt", "fro", "sin", "tan", "asin", "atan", "sinh", "tanh", "erf")


@dataclass(frozen=True)
class _Link:
    """A condition that is assumed, or the domain or the law of ``owner``, or one of its bounds."""

    about: Expr
    owner: str = ""

    @property
    def names(self) -> frozenset[str]:
        return self.about.free.union(filter(None, [self.owner]))

    def defines(self) -> set[str]:
        """The variables that it gives in terms of the others."""
        if self.about.kind != "truth":
            return {self.owner}
        sides = self.about.args if self.about.op == "eq" else ()
        return {side.value for side in sides if side.op == "var"}

    def followers(self, moved: str) -> set[str]:
        return (self.defines() or {self.owner}) - {moved, ""} or set(self.names - {moved})


def check_ties(statement: Statement, indices: Collection[str], beside: Iterable[Expr]) -> None:
    """``beside`` has parts of the statement under the names that they were written with.

    ``indices`` are those of the declared sequences. Any other recursion counts with a new variable.
    """
    if statement.ops.isdisjoint(_MOVING):
        return
    links = [link for name, domain in statement.variables for link in _of_domain(name, domain)]
    links += [link for h in statement.hypotheses for link in _of_condition(h)]
    seen: set[tuple[Expr, tuple[_Link, ...]]] = set()
    waiting = [(e, tuple(links)) for e in (*statement.domains.values(), *statement.formulas, *beside)]
    while waiting:
        e, known = item = waiting.pop()
        if item in seen or e.ops.isdisjoint(_MOVING):
            continue
        seen.add(item)
        bound, outside, inside = OPERATORS[e.op].split(e.args)
        if e.op in VARYING or (e.op in RUNS and bound[-1].value in indices):
            _check(e, known)
        hidden = () if e.op in VARYING else [v.value for v in bound]
        inner = tuple(link for link in known if link.names.isdisjoint(hidden))
        if e.op in ("forall", "exists", "expect"):
            inner += tuple(_of_domain(bound[0].value, outside[0]))
        elif e.op == "implies":
            outside, inside, inner = e.args[:1], e.args[1:], (*known, *_of_condition(e.args[0]))
        waiting += [*((a, known) for a in outside), *((a, inner) for a in inside)]


def _of_domain(name: str, domain: Expr) -> Iterator[_Link]:
    if domain.op in SCALAR_DOMAINS:
        yield from (_Link(core(c), name) for c in bounds(variable_in(name, domain), domain))
    else:
        yield _Link(domain, name)


def _of_condition(condition: Expr) -> Iterator[_Link]:
    return (_Link(part) for part in parts(normal(core(condition)), "and") if part.op != "ne")


def _check(e: Expr, links: tuple[_Link, ...]) -> None:
    bound, _, inside = OPERATORS[e.op].split(e.args)
    x = bound[-1].value
    trends = _Trends(x, links)
    tied = {
        name for link in links if x in link.names and trends.breaks(link, e) for name in link.followers(x)
    }
    waiting = list(tied)
    while waiting:
        moved = waiting.pop()
        for link in links:
            if moved in link.names and (link.defines() - {moved} or _bounded_by(link, moved)):
                waiting += (new := link.followers(moved) - tied - {x})
                tied |= new
    held = tied.intersection(frozenset().union(*(body.free for body in inside))) - {v.value for v in bound}
    if held:
        name = min(held)
        raise ShapeError(
            f"{name} is tied to {x} by a domain or a hypothesis, and yet stays fixed while {x} varies; write "
            f"{name} as a formula in {x} if it is to follow, or rename the varying {x} if it is not"
        )


def _bounded_by(link: _Link, moved: str) -> bool:
    """Whether a link is an inequality between the moved variable and other ones."""
    return link.about.op in ("lt", "le") and link.owner != moved


class _Trends:
    """How expressions move as one variable grows, as far as their form and the signs of variables show."""

    def __init__(self, name: str, links: Iterable[_Link]) -> None:
        self.name = name
        self.nonnegative: set[Expr] = set()
        for low, high in (link.about.args for link in links if link.about.op in ("lt", "le")):
            if self._positive(low):
                self.nonnegative.add(high)

    def breaks(self, link: _Link, e: Expr) -> bool:
        """Whether a link may fail as the operator ``e`` moves the variable, with the others fixed."""
        if e.op not in APPROACHES:
            return bool(link.defines() - {self.name})
        point, about = e.args[1], link.about
        if about.op == "forall" and not infinity(point):
            return any(self.breaks(_Link(part), e) for part in parts(about.args[2], "and"))
        if about.op not in ("lt", "le"):
            return about.op == "eq" or about.kind != "truth" or bool(infinity(point))
        slack = self.of(about.args[1] - about.args[0])
        if infinity(point):
            return slack is None or slack * infinity(point) < 0
        closes = about.args[0] is not num(0) and self._vanishes(about.args[1], point)
        if closes and any(map(self._positive, about.args)):
            return True
        return rational(point) == 0 and e.args[0] in self.nonnegative and slack == 1

    def _vanishes(self, e: Expr, point: Expr) -> bool:
        """Whether its form shows that an expression is 0 where the variable is at the point."""
        x, point = var(self.name), core(point)
        if e in (x - point, point - x) or (e is x and point is num(0)):
            return True
        if e.op in ("log", "sub") and all(self._is_one(a, point) for a in e.args):
            return True
        if e.op in ("mul", "min", "add", "sub", "max"):
            return (any if e.op in ("mul", "min") else all)(self._vanishes(a, point) for a in e.args)
        keeps_zero = e.op in _KEEP_ZERO or (e.op == "pow" and self._positive(e.args[1]))
        return keeps_zero and self._vanishes(e.args[0], point)

    def _is_one(self, e: Expr, point: Expr) -> bool:
        """Whether its form shows that it is 1 there."""
        if e.op in ("exp", "cos", "cosh") or (e.op == "pow" and self._vanishes(e.args[1], point)):
            return self._vanishes(e.args[-1], point)
        if e.op in ("add", "sub"):
            orders = [e.args, e.args[::-1]] if e.op == "add" else [e.args]
            return any(self._is_one(a, point) and self._vanishes(b, point) for a, b in orders)
        if e.op in ("sqrt", "pow"):
            return self._is_one(e.args[0], point)
        return (point if e is var(self.name) else e) is num(1)

    def _positive(self, e: Expr) -> bool:
        if e.op == "num":
            return bool(e.value >= 0)
        if e.op == "pow" and (k := integer(e.args[1])) is not None and k % 2 == 0:
            return True
        if e.op in ("add", "mul", "div", "min", "max", "pow"):
            return all(map(self._positive, e.args[: 1 if e.op == "pow" else 2]))
        return e in self.nonnegative or e.op in ("pi", "exp", "sqrt", "abs", "fro", "opnorm", "nuclear")

    def of(self, e: Expr) -> int | None:
        """1 if it never falls, -1 if it never rises, 0 if it is constant, and None if that is not seen."""
        if self.name not in e.free:
            return 0
        if e.op == "var":
            return None if e.shape else 1
        if e.op in ("add", "min", "max") or (e.op == "mul" and all(map(self._positive, e.args))):
            weights = [1, 1]
        elif e.op == "sub" or (e.op == "div" and all(map(self._positive, e.args))):
            weights = [1, -1]
        elif e.op == "pow" and self._positive(e.args[0]) and (k := rational(e.args[1])):
            weights = [1 if k > 0 else -1, 0]
        elif e.op == "abs" and self._positive(e.args[0]):
            weights = [1]
        elif e.op == "neg" or (e.op in FUNCTIONS and FUNCTIONS[e.op].direction):
            weights = [-1 if e.op == "neg" else FUNCTIONS[e.op].direction]
        else:
            return None
        signs = {None if (t := self.of(a)) is None else t * w for a, w in zip(e.args, weights, strict=True)}
        signs.discard(0)
        return signs.pop() if len(signs) == 1 else None
