"""Removes integrals and expectations from a goal, or compares them without evaluating them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache, partial

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.analysis.binders import LOCAL, beneath
from verify.judge.rules.analysis.integrals import Citation
from verify.judge.rules.conditions import is_comparison
from verify.language.calculus import continuity, derivative
from verify.language.definedness import conditions
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, replace, substitute
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, eq, infinity, num, total, var, walk
from verify.prove.analysis.formulas import elementary
from verify.prove.analysis.primitives import antidifference, end_value, primitive
from verify.prove.engine import Cost, GiveUp, Prover, tactic
from verify.prove.scalars.boxes import subdivision
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients
from verify.symbolic.scalars.signs import Signs
from verify.symbolic.tables.integrands import NotTabled, Setting
from verify.symbolic.tables.linearity import by_terms
from verify.symbolic.tables.moments import closed_form
from verify.symbolic.tables.series import power_series

INTEGRALS = frozenset(["integral", "expect"])
# A table of the judge gives a part's value. For sums and products, the prover finds the formulas to cite.
Table = Callable[[Setting, Expr], Expr | list[Citation]]


def outermost(*roots: Expr) -> list[Expr]:
    """The binders that lie under no other, those in a binder's bounds first."""
    found: dict[Expr, None] = {}
    seen: set[Expr] = set()

    def visit(e: Expr) -> None:
        if e not in seen:
            seen.add(e)
            bound, outside, _ = OPERATORS[e.op].split(e.args)
            for a in outside:
                visit(a)
            found.update({e: None} if bound else {})

    for root in roots:
        visit(root)
    return list(found)


def parts_of(goal: Goal, wanted: Callable[[Expr], bool]) -> list[Expr]:
    """The wanted binders in which only the goal's variables are free, the conclusion's first."""

    def visit(roots: tuple[Expr, ...], bound: frozenset[str]) -> Iterator[Expr]:
        for e in outermost(*roots):
            if wanted(e) and e.free.isdisjoint(bound):
                yield e
            names, _, bodies = OPERATORS[e.op].split(e.args)
            yield from visit(bodies, bound | {x.value for x in names})

    return list(dict.fromkeys(visit(goal.formulas[::-1], frozenset())))


def _is_integral(e: Expr) -> bool:
    return e.op in INTEGRALS


@lru_cache(maxsize=2000)
def _found(goal: Goal, part: Expr, table: Table) -> tuple[Expr | list[Citation] | None, int]:
    """What the table gives, and the steps that it took."""
    setting = Setting(Signs(goal).holds, part, goal.domains)
    try:
        return table(setting, part), 2 + setting.work // 15
    except (Undecided, Undefined, ShapeError, NoDerivative):
        return None, 2 + setting.work // 30


def look_up(
    goal: Goal, prover: Prover, parts: list[Expr], table: Table, rule: str, *, final: bool = True
) -> Proof | None:
    """Replace the first part whose needs can be shown. The goal that is left is equivalent."""
    for part in parts[:8]:
        found, steps = _found(goal, part, table)
        prover.spend(steps)
        if found is None or (isinstance(found, Expr) and canonical(found) is canonical(part)):
            continue
        data = {"part": part} if isinstance(found, Expr) else {"part": part, "formulas": found}
        try:
            *needs, _ = apply(rule, goal, data).subgoals
        except Refused:
            continue
        unmet = next(
            (g for g in needs if not prover.within(prover.remaining // 3, partial(prover.prove, g))), None
        )
        if unmet is None:
            proof = prover.by(goal, rule, data)
            if final and proof is None and goal.conclusion.op not in ("le", "lt"):
                raise GiveUp
            return proof
        if proof := _degenerate_case(goal, prover, unmet.conclusion):
            return proof
    return None


def _degenerate_case(goal: Goal, prover: Prover, unmet: Expr) -> Proof | None:
    """A formula may fail only where a parameter is 0, which is then a case of its own."""
    if unmet.op not in ("ne", "lt") or len(unmet.free) != 1:
        return None
    (name,) = unmet.free
    x = goal.variable(name)
    if x.op != "var" or x.shape or Signs(goal).sign(x) in ({0}, {1}, {-1}, {-1, 1}):
        return None
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "logic.cases", condition=eq(x, 0)))


@tactic(120)
def tabled(goal: Goal, prover: Prover) -> Proof | None:
    if all(e.ops.isdisjoint(INTEGRALS) for e in goal.formulas):
        return None
    return look_up(goal, prover, parts_of(goal, _is_integral), closed_form, "integrals.evaluate")


def _value(goal: Goal, prover: Prover, part: Expr, table: Table) -> Expr | None:
    found, steps = _found(goal, part, table)
    prover.spend(steps)
    if not isinstance(found, list):
        return found
    step = apply("series.cite", goal.showing(eq(part, 0)), {"part": part, "formulas": found})
    return step.subgoals[-1].conclusion.args[0]


def look_up_inside(goal: Goal, prover: Prover, wanted: Callable[[Expr], bool], table: Table) -> Proof | None:
    """Replace a part that depends on the variable of a limit, a sum or the like."""
    for binder in outermost(*goal.formulas[::-1]):
        x, bodies = binder.args[0], OPERATORS[binder.op].split(binder.args)[2]
        parts = [e for e in outermost(*bodies) if wanted(e) and x.value in e.free]
        far = binder.op in LOCAL and infinity(binder.args[1])
        for part in parts[:1] if binder.op != "expect" else ():
            reach = core(num(64) ** (1 if far else -1))
            try:
                wider, names = beneath(goal, binder, reach)
                value = _value(wider, prover, substitute(part, names), table)
            except Refused:
                continue
            if value is not None:
                new = substitute(value, {names[x.value].value: x})
                if proof := prover.by(
                    goal, "integrals.inside", binder=binder, old=part, new=new, reach=reach
                ):
                    return proof
    return None


@tactic(121)
def tabled_inside(goal: Goal, prover: Prover) -> Proof | None:
    if all(e.ops.isdisjoint(INTEGRALS) for e in goal.formulas):
        return None
    return look_up_inside(goal, prover, _is_integral, closed_form)


@tactic(115)
def integrable(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "defined" or claim.args[0].op not in INTEGRALS:
        return None
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "integrals.integrable"))


def _by_parts(pointwise: Expr, x: Expr, law: Expr) -> Expr | None:
    """The multiple of x − m in an integrand, which integration by parts would remove."""
    algebra = Algebra()
    ratio = algebra.form(pointwise)
    algebra.atom(x)
    index = algebra.atoms.index(x)
    centred = algebra.form(x - law.args[0])
    if len(coefficients(ratio.top, index)) < 2 or not centred.bottom.is_one():
        return None
    return algebra.expression(Ratio.of(divmod(ratio.top, centred.top)[0], ratio.bottom))


def _comparisons(goal: Goal, parts: list[Expr]) -> Iterator[dict[str, object]]:
    """The conclusion is linearised at the integrals' values, which for a convex one is Jensen's tangent."""
    claim, first, algebra = goal.conclusion, parts[0], Algebra()
    taken = {e.value for e in walk(claim) if e.op == "var"} | goal.domains.keys()
    names = {}
    for part in parts:
        names[part] = fresh(var("m"), taken)
        taken.add(names[part].value)
    back = {m.value: part for part, m in names.items()}
    gap = replace(claim.args[1] - claim.args[0], names)
    slopes = [algebra.simplified(derivative(gap, name)) for name in back]
    level = algebra.simplified(total(map(Expr.__mul__, slopes, names.values())) - gap)
    if first.op != "expect":
        low, high = first.args[1:3]
        infinite = infinity(low) or infinity(high)
        level = num(0) if infinite else algebra.simplified(level / (high - low + int(first.op == "sum")))
    *weights, level = (core(substitute(e, back)) for e in (*slopes, level))
    data = {"parts": parts, "weights": weights, "level": level}
    yield {**data}
    x, law = first.args[:2]
    if first.op == "expect" and law.op == "normal" and x.value not in goal.domains:
        bodies = (substitute(p.args[2], {p.args[0].value: x}) for p in parts)
        if (g := _by_parts(total(map(Expr.__mul__, weights, bodies)), x, law)) is not None:
            yield {**data, "by_parts": g}


def is_series(e: Expr) -> bool:
    return e.op == "sum" and bool(infinity(e.args[1]) or infinity(e.args[2]))


_comparing: list[Goal] = []


@tactic(450)
def compare(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.ops.isdisjoint((*INTEGRALS, "oo")) or not is_comparison(claim) or claim.op == "ne":
        return None
    found = [e for e in outermost(claim) if (e.op in INTEGRALS or is_series(e)) and not e.shape]
    if not found or len(_comparing) > 1:
        return None
    parts = [e for e in found if e.op == found[0].op and e.args[1:-1] == found[0].args[1:-1]]
    if _comparing and any(part in outermost(_comparing[0].conclusion) for part in parts):
        return None
    prover.spend(3 + claim.size // 10)
    _comparing.append(goal)
    try:
        for data in _comparisons(goal, parts):
            if proof := prover.within(
                prover.remaining // 3, partial(prover.by, goal, "integrals.compare", data)
            ):
                return proof
    except (Undecided, Undefined, NoDerivative):
        pass
    finally:
        _comparing.pop()
    return None


@tactic(460, Cost.MODERATE)
def antiderivative(goal: Goal, prover: Prover) -> Proof | None:
    if "integral" not in goal.conclusion.ops:
        return None
    for part in parts_of(goal, lambda e: e.op == "integral" and not e.shape)[:2]:
        x, low, high, body = part.args
        prover.spend(100 + 5 * body.size)
        found = primitive(goal, x, body)
        if found is None:
            continue
        try:
            at_low, at_high = (
                end_value(goal, found, x, end, side, plain=continuity(found, x.value) == [])
                for end, side in ((low, "+"), (high, "-"))
            )
        except Undecided:
            continue
        data = {"part": part, "primitive": found, "at_low": at_low, "at_high": at_high}
        attempt = partial(prover.by, goal, "integrals.antiderivative", data)
        if proof := prover.within(prover.remaining * 3 // 4, attempt):
            return proof
        for condition in conditions(found):
            if x.value not in condition.free and (proof := _degenerate_case(goal, prover, condition)):
                return proof
    return None


@tactic(470, Cost.MODERATE)
def unfold(goal: Goal, prover: Prover) -> Proof | None:
    """Write an expectation as an integral, for the sake of an antiderivative."""
    if "expect" not in goal.conclusion.ops:
        return None
    for part in parts_of(goal, lambda e: e.op == "expect" and e.args[1].op in ("uniform", "normal"))[:1]:
        if part.args[1].op == "uniform" or part.args[2].ops & {"erf", "erfc"} or "integral" in goal.ops:
            for sign in (0, 1, -1):
                attempt = partial(prover.by, goal, "integrals.unfold", part=part, sign=sign)
                if proof := prover.within(prover.remaining // 2, attempt):
                    return proof
    return None


def _plain_power_series(setting: Setting, part: Expr) -> Expr:
    """The table sums from 0, so it would exclude r = 0 from a series in r^(k - 1) that starts later."""
    value = power_series(setting, part)
    defined = (c for need in setting.needs if need.op == "defined" for c in conditions(need.args[0]))
    if not all(map(setting.holds, defined)):
        raise NotTabled("a term that may be undefined")
    return value


@tactic(122)
def tabled_series(goal: Goal, prover: Prover) -> Proof | None:
    if not any("sum" in e.ops and "oo" in e.ops for e in goal.formulas):
        return None
    parts = parts_of(goal, is_series)
    proof = look_up(goal, prover, parts, _plain_power_series, "integrals.evaluate")
    proof = proof or look_up(goal, prover, parts, elementary, "series.cite")
    return proof or look_up_inside(goal, prover, is_series, elementary)


@tactic(465, Cost.MODERATE)
def telescope(goal: Goal, prover: Prover) -> Proof | None:
    if not {"sum", "oo"} <= goal.conclusion.ops:
        return None
    for part in parts_of(goal, lambda e: is_series(e) and not e.shape and not infinity(e.args[1]))[:2]:
        k, _, end, body = part.args
        prover.spend(50 + 3 * body.size)
        with suppress(Undecided):
            if (f := antidifference(goal, k, body)) is not None:
                limit = end_value(goal, f, k, end, "-", plain=False)
                data = {"part": part, "primitive": f, "at_low": None, "at_high": limit}
                if proof := prover.within(
                    prover.remaining // 2, partial(prover.by, goal, "integrals.antiderivative", data)
                ):
                    return proof
    return None


@tactic(455)
def linear(goal: Goal, prover: Prover) -> Proof | None:
    if "expect" not in goal.conclusion.ops or goal.conclusion.op == "defined":
        return None
    parts = [e for e in outermost(goal.conclusion) if e.op == "expect" and not e.shape]
    attempt = partial(look_up, goal, prover, parts, by_terms, "integrals.linear", final=False)
    return prover.within(prover.remaining // 2, attempt)


@tactic(118)
def fundamental(goal: Goal, prover: Prover) -> Proof | None:
    if not {"diff", "integral"} <= goal.conclusion.ops:
        return None
    parts = parts_of(goal, lambda e: e.op == "diff" and e.args[2].op == "integral")
    return prover.by(goal, "integrals.fundamental", part=parts[0]) if parts else None


@tactic(700, Cost.MODERATE)
def by_quadrature(goal: Goal, prover: Prover) -> Proof | None:
    """An inequality with room to spare, over a bounded parameter that quadrature takes in small balls."""
    claim = goal.conclusion
    if claim.op not in ("lt", "le") or claim.ops.isdisjoint(("integral", "normal", "uniform")):
        return None
    if len(goal.variables) != 1 or len(claim.free) != 1 or any(e.shape for e in walk(claim)):
        return None
    ((_, domain),) = goal.variables
    if domain.op not in ("reals", "integers") or any(map(infinity, domain.args)):
        return None
    cuts = subdivision(goal, prover, prover.remaining // 2)
    return None if cuts is None else prover.by(goal, "boxes.cover", cuts=cuts)


@tactic(468, Cost.MODERATE)
def integral_test(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op not in ("lt", "le", "defined") or not {"sum", "oo"} <= claim.ops:
        return None
    fresh_series = (e for e in outermost(claim) if is_series(e) and e not in outermost(*goal.hypotheses))
    part = next(fresh_series, None)
    for earlier in (False, True) if part is not None else ():
        attempt = partial(prover.by, goal, "integrals.integral_test", part=part, earlier=earlier)
        if proof := prover.within(prover.remaining // 3, attempt):
            return proof
    return None
