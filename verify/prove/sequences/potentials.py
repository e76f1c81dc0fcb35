"""Guesses at a function F of the index such that F(k + 1) - F(k) lies below the k-th term of a sum."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

from verify.judge.kernel import Goal
from verify.judge.rules.conditions import is_comparison
from verify.judge.rules.sequences.induction import index_form, tidied
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.logic import parts
from verify.language.operators import OPERATORS
from verify.language.rewrite import canonical, core, fresh, rebuild, replace, substitute
from verify.language.tree import Expr, eq, node, num, total, var, walk
from verify.prove.analysis.primitives import primitive
from verify.prove.sequences.terms import ending_at, gap, is_datum, outside_binders, running, slides, span
from verify.symbolic.scalars.field import Algebra
from verify.symbolic.scalars.signs import NEGATIVE, Signs

ZERO = num(0)


def at_length(e: Expr, name: str, value: Expr) -> Expr:
    """``e`` for a shorter run over the same histories: sizes and the steps of recursions stay."""
    if name not in e.free or (e.op in ("var", "zeros", "eye") and e.shape):
        return e
    if e.op == "var":
        return value
    if e.op in ("recur", "system"):
        return ending_at(e, at_length(span(e)[1], name, value))
    bound, outside, inside = OPERATORS[e.op].split(e.args)
    outside = outside if e.op.startswith("tabulate") else tuple(at_length(a, name, value) for a in outside)
    inside = tuple(a if var(name) in bound else at_length(a, name, value) for a in inside)
    return rebuild(e, [*bound, *outside, *inside])


def _tidy(e: Expr) -> Expr:
    variables = tuple((name, interval()) for name in e.free)
    return tidied(Goal(variables, (), eq(e, 0))).conclusion.args[0]


def _coefficient(e: Expr, part: Expr) -> Expr | None:
    """That of a part in which ``e`` is linear."""
    algebra = Algebra()
    with suppress(Undecided, Undefined):
        rest = replace(e, {part: ZERO})
        found = algebra.simplified(replace(e, {part: num(1)}) - rest)
        if algebra.is_zero(e - rest - found * part):
            return found
    return None


@dataclass(frozen=True)
class Sums:
    """The larger side less the smaller, as a rest and weighted sums over one range. ``k`` is a new index."""

    goal: Goal
    pairs: list[tuple[Expr, Expr]]
    rest: Expr
    k: Expr

    @staticmethod
    def of(goal: Goal) -> Sums | None:
        rest, pairs = goal.conclusion.args[1] - goal.conclusion.args[0], list[tuple[Expr, Expr]]()
        for e in running(rest):
            if e.op != "sum" or e.shape or (pairs and span(e) != span(pairs[0][1])):
                continue
            weight = _coefficient(rest, e)
            if weight is not None and not any(e in walk(w) for w, _ in pairs):
                pairs.append((weight, e))
                rest = replace(rest, {e: ZERO})
        k = fresh(var("k"), {e.value for e in walk(*goal.formulas)} | set(goal.domains))
        return Sums(goal, pairs, Algebra().simplified(rest), k) if pairs else None

    @property
    def summand(self) -> Expr:
        return _tidy(total(w * substitute(e.args[3], {e.args[0].value: self.k}) for w, e in self.pairs))

    def _at(self, e: Expr, index: Expr) -> Expr:
        return _tidy(substitute(e, {self.k.value: index}))

    def candidates(self) -> Iterator[Expr]:
        """A potential, less the part of the rest that has been earned so far, or an equal share of it."""
        low, high = span(self.pairs[0][1])
        earned = list(self._earned())
        yield from self._tangents()
        found = [*self._linked(), *self._initial(), *self._distances(), *self._memories(), ZERO]
        if any(e.op != "sum" or span(e)[1] is high for e in running(self.rest)):
            yield from (ZERO - e for e in earned if e is not ZERO)
        yield from self._integrals()
        for potential in dict.fromkeys(found):
            yield from (potential - e for e in earned)
            yield potential - (self.rest - self._at(potential, low)) / index_form(high - low + 1) * self.k

    def fails_when_empty(self) -> bool:
        """Whether the rest has the logarithm of what is 0 for a run without terms."""
        low, high = span(self.pairs[0][1])
        for u in (e.args[0] for e in outside_binders(self.rest) if e.op == "log"):
            top = u.args[0] if u.op == "div" else u
            if top is index_form(high - low + 1) or (top.op == "sum" and span(top) == (low, high)):
                return True
        return False

    def _integrals(self) -> Iterator[Expr]:
        """For terms aₖ f(a₀ + ⋯ + aₖ): an antiderivative of f, at the sum before k."""
        summand, x = self.summand, var("#")
        for e in (e for e in running(summand) if not e.shape):
            last = span(e)[1]
            if e.op == "sum" and last is self.k:
                before, increment = ending_at(e, self.k - 1), substitute(e.args[3], {e.args[0].value: last})
            elif e.op == "recur" and gap(self.k, last) == 1:
                before = ending_at(e, self.k)
                increment = substitute(e.args[-1] - e.args[0], {e.args[1].value: self.k})
            else:
                continue
            with suppress(Undecided, Undefined):
                f = Algebra().simplified(replace(summand, {e: x}) / increment)
                if (
                    f.free <= self.goal.domains.keys() | x.free
                    and (found := primitive(self.goal, x, f)) is not None
                ):
                    yield substitute(found, {x.value: before})

    def _earned(self) -> Iterator[Expr]:
        """The rest as it would be if the sums ended before k."""
        high, scale = span(self.pairs[0][1])[1], self.pairs[0][0]
        for name in high.free:
            if (shift := gap(var(name), high)) is not None:
                length = index_form(self.k - 1 - shift)
                if name not in scale.free:
                    yield at_length(self.rest, name, length)
                elif not running(scale):
                    yield scale * at_length(Algebra().simplified(self.rest / scale), name, length)
                else:
                    yield ZERO

    def _data(self, e: Expr) -> list[Expr]:
        """The scalars that depend on the histories at k, the outermost only."""
        if self.k.value not in e.free or e.ops.isdisjoint(("entry", "call", "recur", "system")):
            return []
        if e.op in ("add", "sub", "mul", "div", "neg") or (e.op == "pow" and e.args[0].op != "fro"):
            return list(dict.fromkeys(part for a in e.args for part in self._data(a)))
        return [e]

    def _ahead(self, e: Expr) -> Expr:
        """The part of a summand that is the next term of a sequence, taken one step back."""
        data, later = self._data(e), []
        for a in data:
            if any(b is not a and canonical(self._at(b, self.k + 1)) is canonical(a) for b in data):
                later.append(a)
        with suppress(Undecided, Undefined):
            return self._at(Algebra().simplified(e - replace(e, dict.fromkeys(later, ZERO))), self.k - 1)
        return ZERO

    def _linked(self) -> Iterator[Expr]:
        """What telescopes in the summand, alone or once a hypothesis has removed one of its terms."""
        summand = self.summand
        for h in self.goal.hypotheses:
            for fact in (
                parts(h.args[2], "and") if h.op == "forall" and h.args[1].op in ("integers", "reals") else ()
            ):
                if not is_comparison(fact) or fact.op == "ne":
                    continue
                for shift in (0, -1, 1):
                    slack = _tidy(substitute(fact.args[1] - fact.args[0], {h.args[0].value: self.k + shift}))
                    if self._ahead(slack) is ZERO:
                        continue
                    for a in [a for a in self._data(summand) if a in self._data(slack)][::-1][:2]:
                        own, given = (e - replace(e, {a: ZERO}) for e in (summand, slack))
                        with suppress(Undecided, Undefined):
                            yield self._ahead(summand - Algebra().simplified(own / given) * slack)
        if (own := self._ahead(summand)) is not ZERO:
            yield own

    def _runs(self) -> list[Expr]:
        """The recursions in the summand, at k."""
        found = (e for e in running(self.summand) if e.op == "recur" and self.k.value in span(e)[1].free)
        return list(dict.fromkeys(ending_at(e, self.k) for e in found))

    def _initial(self) -> Iterator[Expr]:
        """The rest, with the present terms of the sequences in place of their first."""
        moved = {e: e for e in running(self.rest)} | {e.args[2]: e for e in self._runs() if e.args[2].free}
        for e in outside_binders(self.rest):
            if is_datum(e) and (shift := gap(span(self.pairs[0][1])[0], e.args[1])) is not None:
                moved[e] = rebuild(e, [e.args[0], index_form(self.k + shift), *e.args[2:]])
            elif e.op == "recur" and not span(e)[1].free:
                moved[e] = ending_at(e, self.k)
        if (now := replace(self.rest, moved)) is not self.rest:
            yield now

    def _distances(self) -> Iterator[Expr]:
        """For steps x - η g and a summand with x - u in it: the squared distance to u, over 2 η."""
        weight = self.pairs[0][0]
        weight = -weight if Signs(self.goal).sign(weight) == NEGATIVE else weight
        for run, e in product(self._runs(), outside_binders(self.summand)):
            a, t, *_, step = run.args
            if e.op != "sub" or run not in e.args or step.op != "sub" or step.args[0] is not a:
                continue
            factors, rate = [step.args[1]], num(1)
            while factors:
                f = factors.pop()
                if f.op in ("mul", "div"):
                    factors += [f.args[0]] if f.op == "div" else f.args
                    rate = rate / f.args[1] if f.op == "div" else rate
                elif not f.shape and a.value not in f.free and not (t.value in f.free and is_datum(f)):
                    rate = rate * f
            # The last step's rate serves if the rate falls, and its reciprocal may vanish at the start.
            inverse = substitute(Algebra().simplified(1 / rate), {t.value: self.k - 1})
            yield _tidy(weight * inverse * (node("fro", e) if e.shape else e) ** 2 / 2)

    def _memories(self) -> Iterator[Expr]:
        """What a recursion that shrinks by a fixed factor would still add to the sum if its input stopped."""
        for w, e in self.pairs:
            term = substitute(e.args[3], {e.args[0].value: self.k})
            for inner in (s for s in running(term) if s.op == "sum" and slides(s)):
                r = next(p.args[0] for p in walk(inner) if p.op == "pow" and self.k.value in p.args[1].free)
                yield -w * r / (1 - r) * self._at(term, self.k - 1)
        for run in self._runs():
            a, t, *_, step = run.args
            ratios = (e.args[e.args[0] is a] for e in walk(step) if e.op == "mul" and a in e.args)
            for r, (w, e) in product(
                [r for r in ratios if r.free.isdisjoint([a.value, t.value])], self.pairs
            ):
                term = substitute(e.args[3], {e.args[0].value: self.k})
                if "recur" in term.ops:
                    ahead = ending_at(run, index_form(self.k + 1)) in running(_tidy(term))
                    yield -w * r / (1 - r) * self._at(term, self.k - 1) if ahead else -w / (1 - r) * term

    def _tangents(self) -> Iterator[Expr]:
        """For terms rᵏ f(k): the tail of the series with f replaced by its tangent at the mean of k."""
        k, summand = self.k, self.summand
        for power in outside_binders(summand) if len(self.pairs) == 1 and not self._data(summand) else ():
            if power.op == "pow" and power.args[1] is k and k.value not in (r := power.args[0]).free:
                f, low = _coefficient(summand, power), span(self.pairs[0][1])[0]
                with suppress(NoDerivative):
                    if f is not None:
                        mean = {k.value: low + r / (1 - r)}
                        value, slope = (substitute(e, mean) for e in (f, derivative(f, k.value)))
                        yield core(-power * (value + slope * (k - low)) / (1 - r))
