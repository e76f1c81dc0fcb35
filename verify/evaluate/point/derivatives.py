"""Derivatives from the table, for any arithmetic. The core does without them."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

from verify.evaluate.point.interpreter import Interpreter, Scope
from verify.language.calculus import expand_derivatives
from verify.language.errors import NoDerivative, Undefined
from verify.language.rewrite import substitute
from verify.language.tree import Expr

worked_out = lru_cache(maxsize=1000)(lambda e: expand_derivatives(e, strict=True))


class Differentiating(Interpreter):
    def _diff(self, e: Expr, scope: Scope) -> Any:
        x, point, body = e.args
        self.value(point, scope)
        self.value(substitute(body, {x.value: point}), scope)
        try:
            return self.value(worked_out(e), scope)
        except (Undefined, NoDerivative):
            # The table's derivative can be undefined where the function is smooth.
            return self.analytic(e, scope)
