"""A claim about random sequences as its own simulator: its formulas are run on batches of draws."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial
from typing import Any

import numpy as np
from flint import arb

from verify.estimate.batch import Batch
from verify.estimate.batch_arrays import spectral
from verify.estimate.samples import literal, midpoint
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome, Point
from verify.evaluate.point.interpreter import Scope
from verify.judge.evidence import Evidence, Shows, Witness
from verify.judge.support import trials
from verify.judge.support.far_draws import finds_undefined
from verify.judge.support.measuring import Trial
from verify.judge.support.readings import Approximate, Estimate, Frequency
from verify.judge.witnesses import at
from verify.language.domains import FUNCTION_DOMAINS, interval
from verify.language.errors import TooCostly, Undecided, Undefined
from verify.language.means import averaged
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, rebuild, substitute
from verify.language.rewrite import replace as replaced
from verify.language.statement import Statement
from verify.language.tree import Expr, all_of, eq, infinity, node, num, var, walk
from verify.notation.text.printer import to_text
from verify.simulate.lab import Lab
from verify.symbolic.members import written_out
from verify.symbolic.noise.chains import STREAMS, is_noisy

BATCH = 20_000
# For a quick run and a thorough one: the batches of a mean, and the operations on floats for a point.
BATCHES, WORK = (3, 25), (10**8, 10**9)
SHORT = 5
# A path that is expected this many times is missed with a chance below 1e-13.
OFTEN = 30
_FAR = ("limit", "diverges", "bigO", "littleo", "asymptotic")


class _Paths(Batch):
    """Each draw is made for the whole batch when it is first asked for."""

    def __init__(self, laws: dict[str, Expr], rng: np.random.Generator, limit: int) -> None:
        super().__init__(limit=limit)
        self.laws, self.rng = laws, rng
        self.draws: dict[tuple[str, int], np.ndarray] = {}
        self.rarest = 1.0  # the chance of the least likely path of the finite laws

    def _drawn(self, law: Expr) -> np.ndarray:
        rng, given = self.rng, [self.evaluate(a, {}) for a in law.args]
        if law.op in ("discrete", "finite_law"):
            self.rarest *= given[1][given[1] > 0].min()
            return np.asarray(given[0][rng.choice(len(given[1]), BATCH, p=given[1] / given[1].sum())])
        if law.op == "uniform":
            return np.asarray(rng.uniform(given[0], given[1], BATCH))
        z = rng.standard_normal((BATCH, *(self.sizes(law.shape, Scope({})) if law.shape else ())))
        match law.op:
            case "normal":
                return np.asarray(given[0] + given[1] * z)
            case "mvnormal":
                return np.asarray(given[0] + z @ spectral("sqrtm", given[1]))
            case "sphere":
                return np.asarray(z / np.linalg.norm(z, axis=-1, keepdims=True))
            case "gaussian":
                return z
        raise TooCostly(law.op)

    def _of(self, name: str, index: int) -> np.ndarray:
        if (name, index) not in self.draws:
            law = self.laws[name]
            self.draws[name, index] = self._drawn(law.args[0] if law.op in STREAMS else law)
            self.spend(10 * self.draws[name, index].size)
        return self.draws[name, index]

    def _compute(self, e: Expr, scope: Scope) -> np.ndarray:
        if e.op == "var" and e.value in self.laws and e.value not in scope.values:
            return self._of(e.value, 0)
        if e.op == "term" and e.args[0].value in self.laws:
            k = self.value(e.args[1], scope)
            if k.size != 1 or k < 0 or k != np.rint(k):
                raise TooCostly("the index of a draw")
            return self._of(e.args[0].value, round(k.item()))
        if e.op in ("recur", "system", "sum", "product", "forall", "exists") and e.free & self.laws.keys():
            return self._stepwise(e, scope)
        if (
            e.op in ("expect", "integral", "limit", "root", "tabulate", "tabulate2")
            and e.free & self.laws.keys()
        ):
            return self._tabulated(e, scope)
        return super()._compute(e, scope)

    def _tabulated(self, e: Expr, scope: Scope) -> np.ndarray:
        if e.op != "tabulate":
            raise TooCostly(f"a draw under {e.op}")
        (size,) = self.sizes(e.shape, scope)
        cells = (self.value(e.args[2], scope.bind((e.args[0], np.float64(i)))) for i in range(size))
        return np.stack(np.broadcast_arrays(*cells), axis=-1)

    def _stepwise(self, e: Expr, scope: Scope) -> np.ndarray:
        """One index at a time, so that the only leading axis is that of the batch."""
        (*states, t), outside, bodies = OPERATORS[e.op].split(e.args)
        domain = outside[0] if e.kind == "truth" else None
        ends = [self.value(end, scope) for end in (outside[-2:] if domain is None else domain.args)]
        if any(end.size != 1 or end != np.rint(end) for end in ends) or (
            domain is not None and domain.op != "integers"
        ):
            raise TooCostly("a range that is not fixed")
        closed = (True, not states) if domain is None else domain.value
        indices = np.arange(ends[0].item() + (not closed[0]), ends[1].item() + closed[1])
        if states:
            values = [self.value(start, scope) for start in outside[:-2]]
            for k in indices:
                inner = scope.bind(*zip(states, values, strict=True), (t, k))
                values = [self.value(step, inner) for step in bodies]
            return values[e.value or 0] if ends[0] <= ends[1] else values[e.value or 0] * np.nan
        combine, found = _COMBINED[e.op]
        for k in indices:
            found = combine(found, self.value(bodies[0], scope.bind((t, k))))
        return np.asarray(found, float)


_COMBINED: dict[str, tuple[Any, Any]] = {
    "sum": (np.add, 0), "product": (np.multiply, 1), "forall": (np.minimum, 1), "exists": (np.maximum, -1),
}  # fmt: skip


def _exact(e: Expr) -> Expr:
    """The value of a mean, written out. An estimate in its place would bias what it stands in."""
    value = enclose(e, precision=128, steps=50_000)
    return literal(list(map(midpoint, value.flat)), value.shape) if e.shape else num(midpoint(value))


class _Simulator:
    """The means of a claim at one point, as quantities to measure."""

    def __init__(self, lab: Lab) -> None:
        self.lab, self.left = lab, lab.pick(*WORK)
        self.instrument: dict[str, Any] = {}
        self.names: dict[Expr, Expr] = {}
        self.unseen = False  # whether some path of the finite laws may never have been drawn
        self.undefined = False  # whether some mean's body is so at a rare draw

    def measured(self, e: Expr) -> Expr:
        """With a measurement in place of each mean along a run."""
        if not is_noisy(e):
            return e if e.ops.isdisjoint(STREAMS) else rebuild(e, list(map(self.measured, e.args)))
        if e not in self.names:
            name, inputs = f"mean {len(self.names) + 1}", sorted(e.free)
            self.instrument[name] = partial(self._read, e, len(self.names), inputs)
            self.names[e] = node("measured", *e.shape, *map(var, inputs), value=(name, len(e.shape)))
        return self.names[e]

    def _read(self, e: Expr, stream: int, names: list[str], *inputs: Fraction) -> Any:
        mean = core(substitute(e, dict(zip(names, map(num, inputs), strict=True))))
        self.undefined = self.undefined or finds_undefined(mean, Scope({}))
        laws, body = averaged(mean)
        rng, batches = self.lab.rng(stream, *(abs(int(x)) for x in inputs)), []
        try:
            body = replaced(body, {m: _exact(m) for m in walk(body) if is_noisy(m) and not m.free})
            shape = Batch().sizes(e.shape, Scope({})) if e.shape else ()
            for _ in range(self.lab.pick(*BATCHES)):
                paths = _Paths({x.value: law for x, law in laws}, rng, self.left)
                batches.append(np.broadcast_to(paths.evaluate(body, {}), (BATCH, *shape)))
                self.left -= paths.work
        except (Undecided, Undefined):
            if not batches:
                return None
        draws = np.concatenate(batches)
        self.unseen = self.unseen or paths.rarest * len(draws) < OFTEN
        if not paths.draws and np.isfinite(draws[0]).all():
            return Approximate(draws[0], 1e-9 * float(np.abs(draws[0]).max()) + 1e-12)
        event = body.op == "piecewise" and body.args[::2] == (num(1), num(0)) and not np.isnan(draws).any()
        return Frequency.of(draws) if event else Estimate.of(draws)


def _span(value: Any) -> str:
    x = arb(value)
    middle, low, high = (f"{float(end):.5g}" for end in (x.mid(), x.lower(), x.upper()))
    return middle if low == high else f"{middle} (interval {low} to {high})"


def _disagreement(claim: Expr, trial: Trial) -> str:
    """The sides of the first comparison that the readings break."""
    read = trials.reader(trial)
    for e in walk(claim):
        if (
            e.op in ("lt", "le", "eq")
            and "measured" in e.ops
            and not e.free
            and not any(map(infinity, e.args))
        ):
            with suppress(Undecided, Undefined):
                if read(e) is False:
                    first = "measured" in e.args[0].ops
                    sides = (np.ravel(read(side)) for side in e.args[:: 1 if first else -1])
                    a, b = max(
                        zip(*sides, strict=True), key=lambda pair: not arb(pair[0]).overlaps(arb(pair[1]))
                    )
                    wanted = "" if e.op == "eq" else "at most " if first else "at least "
                    return f": measured {_span(a)}, predicted {wanted}{_span(b)}"
    return ""


def _early(claim: Expr) -> Expr:
    """That the means under a limit or a rate have, after a few steps, the values that the judge works out."""
    endless = (e for e in walk(claim) if e.op == "integers" and infinity(e.args[1]) > 0)
    claim = replaced(
        claim, {e: interval(e.args[0], SHORT, closed=(e.value[0], True), integers=True) for e in endless}
    )
    indices = {e.args[0].value: num(SHORT) for e in walk(claim) if e.op in (*_FAR, "sum")}
    means = [core(substitute(e, indices)) for e in walk(claim) if is_noisy(e) and e.free <= indices.keys()]
    return all_of(eq(e, _exact(e)) for e in means)


def _at_a_point(statement: Statement, point: Point, lab: Lab, failing: bool) -> Evidence:
    exact = claim = written_out(at(statement.conclusion, point))
    simulator = _Simulator(lab)
    far = not claim.ops.isdisjoint(_FAR) or any(
        e.op in ("sum", "integers") and "oo" in e.ops for e in walk(claim)
    )
    shown = ", ".join(f"{name} = {to_text(value)}" for name, value in point.items())
    try:
        claim = simulator.measured(_early(claim) if far else claim)
    except (Undecided, Undefined):
        return Evidence(Shows.NOTHING, "simulation", "no run of finite length bears on the conclusion")
    trial = Trial(
        (Witness(Shows.EXAMPLE, {}),), {name: cache(read) for name, read in simulator.instrument.items()}
    )
    *_, found = trials.examine(Statement((), (), claim), trial)
    if simulator.undefined:
        scope = "a mean seems to be undefined" + f" at {shown}" * bool(shown)
        return Evidence(Shows.DOUBT, "simulation", f"{scope}, since its body is at a rare draw")
    if found.shows is Shows.CONTRADICTION:
        subject = f"the exact mean after {SHORT} steps" if far else "the conclusion"
        scope = f"running the sequences contradicts {subject}" + f" at {shown}" * bool(shown)
        scope += _disagreement(claim, trial)
        scope += "".join(f", assuming that {text}" for text in found.details.get("assumes", ()))
        # Rare values are the likelier cause if the law has some, or if the exact means say otherwise.
        if "assumes" in found.details and (
            far or decide(exact, steps=100_000) is Outcome.TRUE or (simulator.unseen and not failing)
        ):
            return replace(found, shows=Shows.DOUBT, scope=f"{scope}, which is in doubt here")
        return replace(found, shows=Shows.MISMATCH if far else found.shows, scope=scope)
    return replace(found, shows=Shows.DYNAMICS) if far and found.shows is Shows.AGREEMENT else found


def examine(statement: Statement, points: Sequence[Point], lab: Lab, *, failing: bool = False) -> Evidence:
    """What runs at some admissible points show. One contradiction decides, and agreement needs them all.

    If the conclusion is known to be ``failing`` there, agreement shows only that the runs were too few.
    """
    found = []
    for point in points:
        found.append(_at_a_point(statement, point, lab, failing))
        if found[-1].shows in (Shows.CONTRADICTION, Shows.MISMATCH, Shows.DOUBT):
            return found[-1]
    agreeing = [item for item in found if item.shows is not Shows.NOTHING]
    if not agreeing:
        return found[0] if found else Evidence(Shows.NOTHING, "simulation", "no point to simulate was found")
    item = max(agreeing, key=lambda item: item.details["resolution"])
    if failing and item.shows is Shows.AGREEMENT:
        return Evidence(
            Shows.NOTHING, "simulation", "the failure is too small for runs of the sequences to show"
        )
    subject = "the conclusion" if item.shows is Shows.AGREEMENT else f"the exact means after {SHORT} steps"
    scope = f"running the sequences agrees with {subject} at {len(agreeing)} of {len(found)} points"
    if resolution := item.details["resolution"]:
        scope += f", with power to catch a relative error of {resolution:.2g}"
    scope += "".join(f", assuming that {text}" for text in item.details.get("assumes", ()))
    # A few members of a class are too few to support a claim about them all.
    weak = len(agreeing) < len(found) or not statement.ops.isdisjoint(FUNCTION_DOMAINS)
    return Evidence(
        Shows.NOTHING if weak else item.shows, "simulation", scope, details={"resolution": resolution}
    )
