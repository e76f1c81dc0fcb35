"""Ball arithmetic with derivatives, integrals, means, series and roots, and with quick long sums.

>>> from verify.language.tree import lt, var
>>> t = var("t")
>>> claim = lt(node("integral", t, 0, 1, t), 1)
>>> ball.decide(claim).value, decide(claim).value
('unknown', 'true')
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from flint import ctx

from verify.evaluate.analysis.curves import Curves
from verify.evaluate.analysis.enclosures import enclosure
from verify.evaluate.analysis.paths import Undrawn, along_a_run
from verify.evaluate.analysis.roots import infimum, only_zero
from verify.evaluate.analysis.series import long_sum
from verify.evaluate.point import ball, spectral
from verify.evaluate.point.compiled import long_run
from verify.evaluate.point.derivatives import Differentiating
from verify.evaluate.point.interpreter import Scope
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.tree import Expr, node
from verify.symbolic.noise.chains import is_noisy

# From this length on, and up to this precision, a term that varies slowly is summed in blocks.
BLOCK_TERMS = 30_000
BLOCK_BITS = 512


class AnalyticArithmetic(Differentiating, ball.BallArithmetic):
    @staticmethod
    def rigorous(*, steps: int) -> AnalyticArithmetic:
        return AnalyticArithmetic(steps=steps)

    def analytic(self, e: Expr, scope: Scope) -> Any:
        if e.op not in ("integral", "expect", "sum", "product"):
            return super().analytic(e, scope)
        return enclosure(self, e, scope)

    def _expect(self, e: Expr, scope: Scope) -> Any:
        noisy = is_noisy(e) and e.args[1].op != "discrete"
        return along_a_run(self, e, scope) if noisy else super()._expect(e, scope)

    def _term(self, e: Expr, scope: Scope) -> Any:
        """A draw of a path that is being followed."""
        stream, k = e.args[0], self.integer(e.args[1], scope)
        self.require(e, scope)
        if stream.op != "fvar" or (draws := scope.home(stream.free).values.get(stream.value)) is None:
            raise TooCostly("a stream that is not given")
        if k not in draws:
            raise Undrawn(draws, k)
        return draws[k]

    def _sum(self, e: Expr, scope: Scope) -> Any:
        k, low, high, body = e.args
        plain = not e.shape and body.size <= 200 and ctx.prec <= BLOCK_BITS
        if plain and (run := self.indices(low, high, scope)) and run[-1] - run[0] >= BLOCK_TERMS:
            with suppress(Undecided, Undefined):
                curves = Curves(k, self, scope.only(body.free - {k.value}))
                found = long_sum(curves, body if e.op == "sum" else node("log", body), run[0], run[-1])
                self.rounded = True
                return found if e.op == "sum" else found.exp()
        return self._run(e, scope, super()._sum)

    _product = _sum

    def _recur(self, e: Expr, scope: Scope) -> Any:
        return self._run(e, scope, super()._recur)

    def _run(self, e: Expr, scope: Scope, term_by_term: Callable[[Expr, Scope], Any]) -> Any:
        quick = long_run(self, e, scope)
        self.rounded = self.rounded or quick is not None
        return term_by_term(e, scope) if quick is None else quick

    def _inf(self, e: Expr, scope: Scope) -> Any:
        self.rounded = True
        return infimum(self, e, scope)

    def _spectral_radius(self, e: Expr, scope: Scope) -> Any:
        a = self.value(e.args[0], scope)
        self.spend(4 * a.size * len(a))
        self.rounded = True
        return spectral.radius(ball.to_flint(a))

    def _root(self, e: Expr, scope: Scope) -> Any:
        self.rounded = True
        return only_zero(self, e, scope)


decide = partial(ball.decide, kind=AnalyticArithmetic)
settle = partial(ball.settle, kind=AnalyticArithmetic)
enclose = partial(ball.enclose, kind=AnalyticArithmetic)
