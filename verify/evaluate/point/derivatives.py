"""Derivatives from the table, for any arithmetic. The core does without them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from verify.evaluate.point.interpreter import Interpreter, Scope
from verify.language.calculus import expand_derivatives, partials
from verify.language.errors import NoDerivative, TooCostly, Undefined
from verify.language.rewrite import substitute
from verify.language.tree import Expr, node

worked_out = lru_cache(maxsize=1000)(lambda e: expand_derivatives(e, strict=True))


MAX_ORDER = 1000


class Differentiating(Interpreter):
    def _gradient(self, e: Expr, scope: Scope) -> Any:
        self.value(e.args[1], scope)
        return self.value(partials(e), scope)

    def _polygamma_of(self, e: Expr, scope: Scope) -> Any:
        self.require(e, scope)
        if (order := self.integer(e.args[0], scope)) > MAX_ORDER:
            raise TooCostly(f"the limit of {MAX_ORDER} on the order of polygamma")
        return self.value(node("polygamma", e.args[1], value=order), scope)

    def _diff(self, e: Expr, scope: Scope) -> Any:
        x, point, body = e.args
        self.value(point, scope)
        self.value(substitute(body, {x.value: point}), scope)
        try:
            return self.value(worked_out(e), scope)
        except (Undefined, NoDerivative):
            # The table's derivative can be undefined where the function is smooth.
            return self.analytic(e, scope)
