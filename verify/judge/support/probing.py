"""Tests of the definitions that evaluating a statement does not reach.

A quantity under a limit or a quantifier is compared at sample values of the bound variable, and a mean
that balls cannot enclose is estimated from draws of its own formula. The statement need not depend on
those values, and the draws are floats. So a mismatch here withholds a verdict, and never gives one.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from random import Random
from typing import Any

import numpy as np
from flint import arb, ctx

from verify.estimate.batch import Batch
from verify.estimate.samples import sample_member
from verify.evaluate.point.interpreter import Scope
from verify.judge.support import intervals, readings
from verify.judge.support.measuring import Log, Measuring, Trial, run
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.means import averaged
from verify.language.rewrite import core, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, infinity, node, num

DRAWS = 100_000
MEMBERS = 3
STEPS = 200_000
_CHUNK = 10_000
_MOST_INPUTS, _MOST_OUTPUTS = 128, 40  # entries of one draw
_STREAM = 2**32  # no simulator's stream begins with it, so the two samples are independent


def probe(statement: Statement, trial: Trial, log: Log, names: set[str]) -> Log:
    """What the simulators of these quantities say of their definitions. `log` lends its readings."""
    probed = Log(
        dict(log.readings), dict(log.blurs), assumptions=dict(log.assumptions), estimates=log.estimates
    )
    trial = replace(trial, instrument={name: trial.instrument[name] for name in names})
    for example in trial.examples if names else ():
        try:
            with ctx.workprec(320):
                run(statement, example.point, _Probing(trial, probed))
        except MemoryError:
            raise
        except Exception:  # a simulator may fail at values for which it was not written
            continue
    probed.matched = {name: found for name, found in probed.matched.items() if name not in probed.mismatches}
    return probed


class _Probing(Measuring):
    def __init__(self, trial: Trial, log: Log) -> None:
        super().__init__(trial, log, lenient=False)
        self.steps, self._sampled = STEPS, 0

    def _quantity(self, e: Expr, scope: Scope) -> Any:
        before = self._sampled
        try:
            return super()._quantity(e, scope)
        finally:
            if self._sampled > before:
                self.log.assumptions[e.value] = readings.NO_RARE_VALUES

    def _eq(self, e: Expr, scope: Scope) -> bool | None:
        """A comparison without a value is left open, so that its other side and what follows are reached."""
        with suppress(Undecided):
            return super()._eq(e, scope)
        with suppress(Undecided, Undefined):
            self.value(e.args[1], scope)
        return None

    _ne = _lt = _le = _eq

    def analytic(self, e: Expr, scope: Scope) -> Any:
        values = list(_values(e)) if "quantity" in e.ops else []
        for value in values:
            # The whole body is evaluated, so a quantity is not asked for where a guard excludes it.
            body = core(substitute(e.args[-1], {e.args[0].value: value}), keep=("quantity",))
            with suppress(Undecided, Undefined):
                self.value(body, scope)
        with suppress(Undecided):
            if not values:
                return super().analytic(e, scope)
        if e.op == "expect":
            return self._mean(core(e), scope)
        if e.kind == "number":
            raise Undecided(e.op)
        return None

    def _mean(self, e: Expr, scope: Scope) -> Any:
        """The interval of a mean from draws, widened by what rounding is seen to move them."""
        laws, body = averaged(e)
        given = {name: np.vectorize(lambda x: float(arb(x)))(scope[name]) for name in e.free}
        rng = np.random.default_rng([_STREAM, self._sampled])
        self._sampled += 1
        draws, rounding = [], 0.0
        for _ in range(DRAWS // _CHUNK):
            values = given | {x.value: self._drawn(law, rng, scope) for x, law in laws}
            draws.append(Batch().evaluate(body, values))
            if len(draws) == 1:
                rounding = 10 * np.abs(Batch(noise=rng).evaluate(body, values) - draws[0]).mean()
            if draws[-1].ndim != len(e.shape) + 1 or draws[-1].size > _CHUNK * _MOST_OUTPUTS:
                raise TooCostly("the draws of a mean")
        found = readings.Estimate.of(np.concatenate(draws))
        self.log.estimates += np.size(found.mean)
        if readings.flaw(found) or not np.isfinite(rounding) or self.log.estimates > intervals.MAX_ESTIMATES:
            raise Undecided("the draws give no interval")
        return readings.enclosure(found)[()] + arb(0, rounding)

    def _drawn(self, law: Expr, rng: np.random.Generator, scope: Scope) -> np.ndarray:
        if law.op in ("normal", "uniform"):
            return getattr(rng, law.op)(*(float(arb(self.value(a, scope))) for a in law.args), _CHUNK)
        if (
            law.op not in ("gaussian", "sphere")
            or np.prod(shape := self.sizes(law.shape, scope)) > _MOST_INPUTS
        ):
            raise TooCostly(law.op)
        x = rng.standard_normal((_CHUNK, *shape))
        return x / np.linalg.norm(x, axis=-1, keepdims=True) if law.op == "sphere" else x


def _values(e: Expr) -> Iterator[Expr]:
    """Values at which a binder evaluates its body, if some can be found."""
    if e.op in ("limit", "diverges"):
        point = e.args[1]
        if end := infinity(point):
            yield from (num(end * n) for n in (10, 30))
        else:
            sides = {"+": [1], "-": [-1]}.get(e.value and e.value[0], [1, -1])
            yield from (point + num(Fraction(side, n)) for side in sides for n in (100, 1000))
    elif e.op in ("forall", "exists", "root", "inf", "integral"):
        domain = e.args[1] if e.kind == "truth" else node("reals", *e.args[1:3], value=(False, False))
        rng = Random(0)
        with suppress(Undecided, Undefined):
            yield from dict.fromkeys(sample_member(core(domain), {}, rng) for _ in range(MEMBERS))
