"""Finite sums by termwise comparison, telescoping and the binomial theorem, and closed forms."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, partial

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.analysis.binders import LOCAL
from verify.judge.rules.conditions import is_comparison
from verify.judge.rules.sequences.induction import RANGED, index_form
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core, fresh, replace, substitute
from verify.language.tree import Expr, eq, infinity, integer, node, num, product, total, var, walk
from verify.prove.analysis.existence import plausible
from verify.prove.analysis.formulas import falling_weights
from verify.prove.analysis.integrals import parts_of
from verify.prove.analysis.limits import local_parts
from verify.prove.chains import then
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.sequences.indexed import indexed
from verify.symbolic.scalars.field import Algebra

MAX_SIZE = 60
_HYPERGEOMETRIC = frozenset("num var add sub mul div neg pow gamma binomial exp".split())  # noqa: SIM905


@lru_cache(maxsize=256)
def _suggested(op: str, k: Expr, low: Expr, end: Expr, body: Expr) -> Expr | None:
    """What SymPy makes of a sum, a product or an integral."""
    import sympy as sp
    from sympy.concrete.gosper import gosper_sum

    from verify.notation.python.sympy_bridge import Untranslatable, from_sympy, to_sympy

    symbols = {name: sp.Symbol(name, positive=True) for name in low.free | end.free | body.free | k.free}
    with suppress(Untranslatable, NotImplementedError, TypeError, ValueError, sp.PolynomialError):
        f, *limits = (to_sympy(e, symbols) for e in (body, k, low, end))
        if op == "integral":
            found = sp.integrate(f, tuple(limits), meijerg=False, conds="none")
        elif op == "sum":
            found = gosper_sum(f, tuple(limits))
        else:
            found = sp.gammasimp(sp.product(f, tuple(limits)).rewrite(sp.gamma))
        if found is not None and not found.has(sp.Sum, sp.Product, sp.Integral, sp.Piecewise, sp.nan, sp.zoo):
            return core(from_sympy(found))
    return None


def closed_form(part: Expr) -> Expr | None:
    """A guess at a sum, a product, an integral or a term of a linear recursion."""
    *bound, low, high, body = part.args
    if part.shape or body.size > MAX_SIZE or infinity(low):
        return None
    if part.op == "integral":
        return _suggested("integral", bound[0], low, high, body)
    if not body.ops <= _HYPERGEOMETRIC or infinity(high):
        return None
    m = fresh(var("m"), part.free | body.free | {bound[0].value})
    if part.op != "recur":
        k = fresh(bound[0], low.free | (body.free - {bound[0].value}) | {m.value})
        found = _suggested(part.op, k, low, m, substitute(body, {bound[0].value: k}))
        return None if found is None else substitute(found, {m.value: high})
    a, t, start = bound
    with suppress(Undecided, Undefined):
        algebra = Algebra()
        q, at_one = (algebra.simplified(substitute(body, {a.value: num(v)})) for v in (0, 1))
        p = algebra.simplified(at_one - q)
        if algebra.is_zero(body - p * a - q) and t.value not in low.free:
            growth = closed_form(node("product", t, low, m, p)) if t.value in p.free else p ** (m - low + 1)
            if growth is None:
                return None
            forced = (
                num(0)
                if q is num(0)
                else closed_form(node("sum", t, low, m, q / substitute(growth, {m.value: t})))
            )
            return (
                None if forced is None else core(substitute(growth * (start + forced), {m.value: high - 1}))
            )
    return None


def _linear(goal: Goal) -> tuple[list[tuple[Expr, Expr]], Expr] | None:
    """The right side less the left, as weighted sums over one range and a rest."""
    claim = goal.conclusion
    sums = [e for e in indexed(claim) if e.op == "sum" and not e.shape]
    sums = [e for e in sums if e.args[1:3] == sums[0].args[1:3]]
    if not sums:
        return None
    gap, algebra = claim.args[1] - claim.args[0], Algebra()
    with suppress(Undecided, Undefined):
        rest = algebra.simplified(replace(gap, dict.fromkeys(sums, num(0))))
        pairs = [
            (algebra.simplified(replace(gap, {s: num(int(s is e)) for s in sums}) - rest), e) for e in sums
        ]
        if algebra.is_zero(gap - rest - total(w * e for w, e in pairs)):
            return pairs, rest
    return None


def _primitives(goal: Goal, pairs: list[tuple[Expr, Expr]], rest: Expr, prover: Prover) -> Iterator[Expr]:
    """Functions whose differences may match the terms, or lie below them."""
    k, low, high, body = pairs[0][1].args
    z = fresh(var("z"), goal.domains.keys() | body.free)
    yield node("lambda", z, num(0))
    if rest is not num(0):
        yield node("lambda", z, -rest / index_form(high - low + 1) * z)
    # Induction does better where the terms stay the same as the range grows.
    if len(pairs) == 1 and not (body.free - {k.value}).isdisjoint(high.free | low.free):
        prover.spend(100)
        if (found := closed_form(node("sum", k, low, z - 1, body))) is not None:
            yield node("lambda", z, pairs[0][0] * found)


@tactic(365)
def termwise(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if "sum" not in claim.ops or not is_comparison(claim) or claim.op == "ne" or claim.size > 600:
        return None
    found = _linear(goal)
    if found is None or any(h.args[1:] == (total(w * e for w, e in found[0]),) for h in goal.hypotheses):
        return None
    for primitive in _primitives(goal, *found, prover):
        data = {"sums": found[0], "vanishes": claim.op == "eq", "function": primitive}
        try:
            each, _, added, *_ = apply("averages.combination", goal, data).subgoals
        except Refused:
            continue
        enough = goal.showing(node(claim.op, 0, found[1] + added.hypotheses[-1].args[0]))
        if plausible(enough, prover) and plausible(each, prover):
            finish = partial(_from_the_bound, prover, enough.conclusion)
            attempt = partial(then, prover, goal, ("averages.combination", data), finish, 2)
            if proof := prover.within(prover.remaining // (6 if "call" in claim.ops else 2), attempt):
                return proof
    return None


def _from_the_bound(prover: Prover, lemma: Expr, goal: Goal) -> Proof | None:
    kept = list(goal.hypotheses[:-1])
    shown = partial(then, prover, move=("logic.forget", {"kept": kept}), rest=prover.prove)
    return then(prover, goal, ("logic.lemmas", {"statements": [lemma]}), shown)


def _affine(e: Expr, k: Expr) -> tuple[Expr, Expr]:
    """The value at 0, and the step from there to 1."""
    at_zero, at_one = (substitute(e, {k.value: num(i)}) for i in (0, 1))
    with suppress(Undecided, Undefined):
        return Algebra().simplified(at_zero), Algebra().simplified(at_one - at_zero)
    return at_zero, at_one - at_zero


def _binomial_data(part: Expr) -> dict[str, object] | None:
    k, low, n, body = part.args
    coefficient = next((e for e in walk(body) if e.op == "binomial" and e.args[1] is k), None)
    if part.shape or low is not num(0) or coefficient is None or k.value in n.free:
        return None
    if index_form(coefficient.args[0]) is not index_form(n):
        return None
    x, y, without, algebra = list[Expr](), list[Expr](), {coefficient: num(1)}, Algebra()
    divisors = {d for e in walk(body) if e.op == "div" for d in walk(e.args[1])}
    for e in walk(body):
        if e.op == "exp" and k.value in e.free:
            rest, rate = _affine(e.args[0], k)
            x.append(node("exp", -rate if e in divisors else rate))
            without[e] = node("exp", rest)
        if e.op == "pow" and k.value in e.args[1].free:
            base, exponent = e.args
            slope = integer(index_form(substitute(exponent, {k.value: k + 1}) - exponent))
            if not slope or k.value in base.free:
                return None
            power = -abs(slope) if e in divisors else abs(slope)
            (x if slope > 0 else y).append(base if power == 1 else base**power)
            left = index_form(exponent - slope * (k if slope > 0 else k - n))
            without[e] = num(1) if left is num(0) else base**left
    with suppress(Undecided, Undefined):
        values = [substitute(replace(body, without), {k.value: num(i)}) for i in range(7)]
        weights = list(map(algebra.simplified, falling_weights(values)))
        if weights[-1] is num(0):
            used = ((num(j), w) for j, w in enumerate(weights) if w is not num(0))
            return {
                "part": part,
                "formulas": [("binomial", [product(x), product(y), j], w, 0) for j, w in used],
            }
    return None


@tactic(145)
def binomial_theorem(goal: Goal, prover: Prover) -> Proof | None:
    if not {"sum", "binomial"} <= goal.conclusion.ops:
        return None
    for part in indexed(goal.conclusion):
        if part.op == "sum" and part.free and (data := _binomial_data(part)):
            prover.spend(10)
            if part.args[2] is not index_form(part.args[2]):
                return prover.by(goal, "induction.tidy")
            return prover.within(prover.remaining * 3 // 4, partial(prover.by, goal, "series.cite", data))
    return None


@tactic(119)
def tabulated_laws(goal: Goal, prover: Prover) -> Proof | None:
    """A mean under a law such as the binomial is a sum. An inner mean is worked out first."""
    if not {"discrete", "tabulate"} <= goal.conclusion.ops:
        return None
    means = parts_of(goal, lambda e: e.op == "expect" and e.args[1].op == "discrete" and not e.shape)
    means = [e for e in means if e.args[1].args[0].op == "tabulate" and e in walk(goal.conclusion)]

    def summed(g: Goal) -> Proof | None:
        new = (e for e in walk(g.conclusion) if e.op == "sum" and e.free <= g.domains.keys())
        data = next(filter(None, map(_binomial_data, new)), None) if g.conclusion.op != "defined" else None
        return prover.by(g, "series.cite", data) if data else prover.prove(g)

    for part in sorted(means, key=lambda e: e.size)[:1]:
        rest = partial(then, prover, move=("induction.tidy", None), rest=summed)
        attempt = partial(then, prover, goal, ("integrals.unfold", {"part": part}), rest, -1)
        return prover.within(prover.remaining * 7 // 8, attempt)
    return None


@tactic(565, Cost.MODERATE)
def closed_forms(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    for part in [e for e in indexed(claim) if e.op in RANGED and e.args[-2].free][:3]:
        if claim.op == "defined" or (claim.op == "eq" and part in claim.args and len(indexed(claim)) == 1):
            continue
        prover.spend(100)
        if (value := closed_form(part)) is not None and plausible(goal.showing(eq(part, value)), prover):
            return prover.within(
                prover.remaining * 3 // 4, partial(prover.by, goal, "logic.rewrite", old=part, new=value)
            )
    return None


@tactic(142, Cost.MODERATE)
def closed_forms_in_limits(goal: Goal, prover: Prover) -> Proof | None:
    for part in local_parts(goal, tuple(op for op in LOCAL if op != "diff"))[:2]:
        x, _, *bodies = part.args
        scope = goal.domains.keys() | {x.value}
        inner = [
            e
            for e in walk(*bodies)
            if e.op in (*RANGED, "integral") and x.value in e.free and e.free <= scope
        ]
        for e in reversed(inner):
            prover.spend(150)
            if (value := closed_form(e)) is not None:
                reach = core(num(4) ** (1 if infinity(part.args[1]) else -1))
                attempt = partial(
                    prover.by, goal, "integrals.inside", binder=part, old=e, new=value, reach=reach
                )
                return prover.within(prover.remaining * 3 // 4, attempt)
    return None
