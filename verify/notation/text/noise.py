"""The key ``noise``: a new draw or error at each step."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

from verify.language.domains import interval, variable_in
from verify.language.operators import OPERATORS
from verify.language.rewrite import fresh
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, le, node, num, walk
from verify.notation import caps
from verify.notation.binding import put
from verify.notation.text.parser import Reader, read_domain
from verify.notation.text.scope import Scope, Terms
from verify.notation.text.syntax import Source, Syntax

_SIZED_BY = {"bounded": "radius", "centred": "variance", "centered": "variance"}


class Noise:
    """``index`` gives the name of the step in a radius or a variance, and ``fixed`` finishes a formula."""

    def __init__(
        self, name: str, source: Source, scope: Scope, index: Callable[[], str], fixed: Callable[[Expr], Expr]
    ) -> None:
        self.name, self.source, self.scope, self.index, self.fixed = name, source, scope, index, fixed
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
        scope, t = self.scope.counting(self.index())
        return t, self._argument(1, scope)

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

    def hypotheses(self) -> list[Expr]:
        """What the declaration assumes."""
        if self.word not in _SIZED_BY:
            return []
        t, scale = self._scale()
        if self.word != "bounded":
            steady = t.value not in scale.free and scale.free.isdisjoint(self.scope.declared.laws)
            return [self.fixed(le(0, scale))] if steady else []
        runs = (e for e in walk(scale) if e.op in ("recur", "system") and t.value in e.free)
        firsts = {OPERATORS[e.op].split(e.args)[1][-2] for e in runs} or {num(0)}
        if len(firsts) > 1:
            raise self.source.error(0, "the sequences in the radius need one from")
        error = node("term", variable_in(self.name, self.scope.declared.domains[self.name]), t)
        steps = interval(firsts.pop(), integers=True)
        return [self.fixed(node("forall", t, steps, le(node("norm", error), scale)))]
