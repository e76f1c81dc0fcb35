"""The key ``noise``: a new draw or error at each step."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from math import ceil

from verify.language.domains import interval, variable_in
from verify.language.operators import OPERATORS
from verify.language.rewrite import fresh
from verify.language.shapes import ShapeError, linear
from verify.language.tree import Expr, infinity, integer, le, node, num, var, walk
from verify.notation import caps
from verify.notation.binding import APPROACHES, put
from verify.notation.text.parser import Reader, read_domain
from verify.notation.text.scope import Scope, Terms
from verify.notation.text.syntax import Source, Syntax

_SIZED_BY = {"bounded": "radius", "centred": "variance", "centered": "variance"}


def _least(index: Expr, lows: Mapping[str, int]) -> int | None:
    """A number that an index is never below, given such a number for some variables."""
    form = linear(index)
    least = form.pop(None, 0)
    for x, weight in (item for item in form.items() if item[1]):
        if x is None or x.op != "var" or x.value not in lows or weight < 0:
            return None
        least += weight * lows[x.value]
    return ceil(least)


def _first_in(domain: Expr, lows: Mapping[str, int]) -> int | None:
    """A number that no member of a domain of integers is below."""
    if domain.op != "integers":
        return None
    low = integer(domain.args[0])
    return _least(domain.args[0], lows) if low is None else low + (not domain.value[0])


def _within(e: Expr, lows: Mapping[str, int]) -> Iterator[tuple[Expr, Mapping[str, int]]]:
    """Each argument of a node, with numbers that the variables are never below where it is evaluated."""
    if e.op == "piecewise":  # as in the step of a sequence with several starting terms
        for value, condition in zip(e.args[::2], e.args[1::2], strict=True):
            yield from ((value, lows), (condition, lows))
            if condition.op == "eq" and (x := condition.args[0]).op == "var" and x.value in lows:
                lows = {**lows, x.value: lows[x.value] + (integer(condition.args[1]) == lows[x.value])}
        return
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    own: dict[str, int | None] = dict.fromkeys(x.value for x in bound)
    if e.op in ("recur", "system", "sum", "product"):
        own[bound[-1].value] = _least(outside[-2], lows)
    elif e.op == "sequences":
        own[bound[-1].value] = _least(outside[-1], lows)
    elif e.op in ("forall", "exists"):
        own[bound[0].value] = _first_in(outside[0], lows)
    elif e.op in ("tabulate", "tabulate2"):
        own = dict.fromkeys(own, 0)
    elif e.op in APPROACHES and e.value[1] and infinity(outside[0]) > 0:
        own[bound[0].value] = max(1, lows.get(bound[0].value, 1))
    inner = {name: k for name, k in {**lows, **own}.items() if k is not None}
    yield from ((part, lows) for part in outside)
    yield from ((part, inner) for part in inside)


def _first_used(stream: str, formulas: Iterable[Expr], domains: Mapping[str, Expr]) -> int:
    """An index before which the formulas ask for no term of a stream."""
    seen: set[tuple[Expr, frozenset[tuple[str, int]]]] = set()

    def indices(e: Expr, lows: Mapping[str, int]) -> Iterator[int]:
        if stream not in e.free or (key := (e, frozenset(lows.items()))) in seen:
            return
        seen.add(key)
        if e.op == "term" and e.args[0].value == stream:
            yield _least(e.args[1], lows) or 0
        for part, known in _within(e, lows):
            yield from indices(part, known)

    declared: dict[str, int] = {}
    for name, domain in domains.items():
        if (low := _first_in(domain, declared)) is not None:
            declared[name] = low
    return max(0, min((k for e in formulas for k in indices(e, declared)), default=0))


class Noise:
    """``indices`` comes to hold those of all the sequences, and ``fixed`` finishes a formula."""

    def __init__(
        self,
        name: str,
        source: Source,
        scope: Scope,
        indices: set[str],
        fixed: Callable[[Expr], Expr],
    ) -> None:
        self.name, self.source, self.scope, self.indices, self.fixed = name, source, scope, indices, fixed
        self.word = re.split(r"\W", source.text.strip())[0].lower()

    def _argument(self, position: int, scope: Scope) -> Expr:
        syntax = Syntax(self.source)
        root = syntax.root
        if not isinstance(root, ast.Call) or not isinstance(root.func, ast.Name) or len(root.args) != 2:
            raise self.source.error(0, f"write it as {self.word}(d, {_SIZED_BY[self.word]})")
        e = Reader(syntax, scope).expr(root.args[position])
        if e.kind != "number" or e.shape:
            raise syntax.error(root.args[position], "expected a number")
        return e

    def _scale(self) -> tuple[Expr, Expr]:
        """The index, and the radius or the variance at it."""
        names = self.indices
        # A declared t that no sequence varies is a parameter.
        index = min(names) if len(names) == 1 else fresh(var("t"), self.scope.declared.names - names).value
        scope, t = self.scope.counting(index)
        scale = self._argument(1, scope)
        for other in sorted(scale.free & names - {index}):
            raise self.source.error(
                0,
                f"{other} is the index of only some sequences; give them all one index if the "
                f"{_SIZED_BY[self.word]} follows it, or rename that index if it does not",
            )
        if not names and index != "t" and "t" in scale.free and scope.is_integer(var("t")):
            raise self.source.error(
                0,
                f"t is a declared integer, and the {_SIZED_BY[self.word]} could take it for a constant or "
                "for the index of the term; rename the declared one",
            )
        return t, scale

    def meaning(self) -> Terms:
        declared = self.scope.declared
        try:
            if self.word not in _SIZED_BY:
                law = self.fixed(read_domain(self.source, self.scope))
                if law.kind != "law":
                    raise ShapeError("expected a distribution such as normal(0, 1), centred or bounded")
                declared.laws[self.name] = over = node("iid", law)
            else:
                size = self.fixed(self._argument(0, self.scope))
                caps.check_sizes(size)
                over = self._streams(size) if self.word == "bounded" else self._centred(size)
        except ShapeError as error:
            raise self.source.error(0, str(error)) from None

        def term(k: Expr) -> Expr:
            drawn = node("term", variable_in(self.name, over), k)
            if over.op != "drawn":
                return drawn
            declared.enter(f"the variance of {self.name}")
            t, variance = self._scale()
            declared.active.pop()
            return node("sqrt", put(variance, {t.value: k})) * drawn

        return Terms(term)

    def _streams(self, size: Expr) -> Expr:
        self.scope.declared.domains[self.name] = domain = node("streams", size)
        return domain

    def _centred(self, size: Expr) -> Expr:
        """The law is a variable of the claim: any of a process with variance at most 1, which is scaled."""
        declared = self.scope.declared
        law = fresh(node("fvar", size, value=f"{self.name}_law"), declared.names)
        declared.domains[law.value] = node("centred", size)
        declared.laws[self.name] = over = node("drawn", law)
        return over

    def radii(self) -> list[Expr]:
        """A formula with the radius at every index, if there is one. It may use terms of any noise."""
        if self.word != "bounded":
            return []
        t, radius = self._scale()
        return [node("forall", t, interval(0, integers=True), le(0, radius))]

    def hypotheses(self, formulas: Iterable[Expr]) -> list[Expr]:
        """What the declaration assumes. A radius such as 1/t need not be defined before it is needed."""
        if self.word not in _SIZED_BY:
            return []
        t, scale = self._scale()
        if self.word != "bounded":
            steady = t.value not in scale.free and scale.free.isdisjoint(self.scope.declared.laws)
            return [self.fixed(le(0, scale))] if steady else []
        runs = (e for e in walk(scale) if e.op in ("recur", "system") and t.value in e.free)
        ends = [OPERATORS[e.op].split(e.args)[1][-2:] for e in runs]
        firsts = {first for first, _ in ends} or {num(0)}
        if len(firsts) > 1:
            raise self.source.error(0, "the sequences in the radius need one from")
        first, domains = firsts.pop(), self.scope.declared.domains
        if t.value in scale.free and integer(first) is not None:
            begun = (_least(first + t - last, {}) or 0 for _, last in ends)
            first = num(max([_first_used(self.name, formulas, domains), *begun]))
        error = node("term", variable_in(self.name, domains[self.name]), t)
        return [self.fixed(node("forall", t, interval(first, integers=True), le(node("norm", error), scale)))]
