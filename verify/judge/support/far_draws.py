"""Draws far out in the tails of a law, where no estimate of a mean looks."""

from __future__ import annotations

from fractions import Fraction
from math import prod
from random import Random
from typing import Any

from verify.estimate.samples import literal
from verify.evaluate.analysis.arithmetic import AnalyticArithmetic
from verify.evaluate.point.interpreter import Scope
from verify.language.definedness import conditions
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.means import averaged
from verify.language.tree import Expr, node, num

# In standard deviations. A uniform draw comes that much closer to an end.
SCALES = (3, 3, 3, 10, 10, 10, 30, 30, 30, 1000, 1000, 1000, 10**9, 10**9, 10**9, 10**9)
STEPS = 3000


class _Stream(dict[int, Any]):
    """It has every term, and draws one when it is first read."""

    def __init__(self, draws: _Draws, law: Expr, scope: Scope) -> None:
        self.draw = lambda: draws.of(law, scope)

    def __contains__(self, _: object) -> bool:
        return True

    def __missing__(self, index: int) -> Any:
        return self.setdefault(index, self.draw())


class _Draws:
    def __init__(self, rng: Random, scale: int) -> None:
        self.rng, self.scale, self.balls = rng, scale, AnalyticArithmetic(steps=STEPS)

    def _normals(self, law: Expr, scope: Scope) -> Expr:
        shape = self.balls.sizes(law.shape, scope) if law.shape else ()
        self.balls.spend(prod(shape))
        values = [Fraction(self.rng.gauss(0, self.scale)) for _ in range(prod(shape))]
        return literal(values, shape) if shape else num(values[0])

    def of(self, law: Expr, scope: Scope) -> Any:
        """A value in the support of a law, which has no special property unless the law gives it one."""
        match law.op, law.args:
            case "iid", (each,):
                return _Stream(self, each, scope)
            case "discrete", _:
                pairs = zip(*(self.balls.value(a, scope) for a in law.args), strict=True)
                if possible := [value for value, chance in pairs if chance > 0]:
                    return self.rng.choice(possible)
            case "uniform", _:
                a, b = self.rng.sample(law.args, 2)
                return self.balls.value(a + (b - a) * Fraction(self.rng.random() / self.scale), scope)
            case "normal", (mean, sd):
                return self.balls.value(mean + sd * self._normals(law, scope), scope)
            case "mvnormal", (mean, covariance):
                z = self.balls.value(self._normals(law, scope), scope)
                return self.balls.value(mean, scope) + self.balls.value(covariance, scope) @ z
            case "gaussian" | "sphere", _:
                z = self._normals(law, scope)
                return self.balls.value(z if law.op == "gaussian" else z / node("fro", z), scope)
        raise TooCostly(law.op)


def finds_undefined(mean: Expr, scope: Scope) -> bool:
    """Whether the body of a mean is undefined at such a draw, and so almost surely with some chance."""
    (laws, body), rng = averaged(mean), Random(0)
    for scale in SCALES if conditions(body) else ():
        draws, inner = _Draws(rng, scale), scope.only(mean.free)
        try:
            for x, law in laws:
                inner = inner.bind((x, draws.of(law, inner)))
            draws.balls.value(body, inner)
        except Undefined:
            return True
        except TooCostly:
            break
        except Undecided:
            continue
    return False
