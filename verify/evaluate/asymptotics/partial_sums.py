"""Germs of sums, products and linear recursions whose length grows."""

from __future__ import annotations

from collections.abc import Iterator

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.asymptotics.expansions import Expansions
from verify.evaluate.asymptotics.germs import Germ, Imprecise, Monomial, Term
from verify.evaluate.point.ball import Outcome
from verify.language.domains import interval
from verify.language.errors import Undecided
from verify.language.rewrite import canonical, core, fresh, rebuild, substitute
from verify.language.tree import Expr, eq, infinity, integer, lt, node, num, product, total, var
from verify.symbolic.scalars.field import Algebra, Ratio
from verify.symbolic.scalars.signs import NEGATIVE, POSITIVE, Signs

MAX_WRITTEN_OUT = 64
# Where sums between two moving bounds are counted from. Three logarithms of it are positive.
_BASE = num(16)


def _separated(k: Expr, body: Expr, summed: Expr) -> Expr | None:
    """``summed``, the sum of the body over k, with a factor taken outside or split in two."""

    def of(part: Expr) -> Expr:
        return node("sum", *summed.args[:3], part)

    match body.op, body.args:
        case "add" | "sub" | "neg", parts:
            return node(body.op, *map(of, parts))
        case "mul" | "div", (a, b) if k.value not in b.free:
            return node(body.op, of(a), b)
        case "mul" | "div", (a, b) if k.value not in a.free and a is not num(1):
            return a * of(b if body.op == "mul" else 1 / b)
    return None


class PartialSums(Expansions):
    def accumulated(self, e: Expr) -> Germ:
        low, high = e.args[-3:-1]
        if infinity(low) or (infinity(high) and (e.op != "sum" or infinity(high) < 0)):
            raise Undecided("an infinite range")
        if not all(self.signs.whole(end) for end in (low, high) if not infinity(end)):
            raise Undecided("a bound may not be an integer")
        count = None if infinity(high) else Algebra().form(high - low).constant()
        if count is not None and 0 <= count <= MAX_WRITTEN_OUT:
            self.of(high - low)
            return self._written_out(e, [core(low + i) for i in range(int(count) + 1)])
        if e.op == "recur" and self.y.value not in high.free and self.signs.holds(lt(low, high)):
            previous = rebuild(e, [*e.args[:4], Algebra().simplified(high - 1), e.args[5]])
            if previous in self._germs:
                self.of(high - low)
                return self.through(
                    substitute(e.args[5], {e.args[0].value: previous, e.args[1].value: high - 1})
                )
        if not infinity(high) and not self._grows(high - low):
            raise Undecided("the number of terms does not grow")
        if e.op == "sum":
            return self._sum(e)
        if self.y.value in low.free:
            raise Undecided("a moving start")
        return self.through(self._product(*e.args) if e.op == "product" else self._solved(*e.args))

    def _grows(self, e: Expr) -> bool:
        g = self.through(e)
        return not self.below(g, self.unit, strictly=False) and self.eventual_sign(g) > 0

    def _written_out(self, e: Expr, indices: list[Expr]) -> Germ:
        if e.op != "recur":
            terms = (substitute(e.args[3], {e.args[0].value: i}) for i in indices)
            return self.of((total if e.op == "sum" else product)(terms))
        a, t, value, _, _, step = e.args
        for i in indices[:-1]:
            self.of(value)
            value = substitute(step, {a.value: value, t.value: i})
        return self.of(value)

    def _throughout(self, k: Expr, low: Expr, claim: Expr) -> None:
        if self.y.value in claim.free - {k.value}:
            raise Undecided("the terms depend on the variable")
        self.conditions[node("forall", k, interval(low, integers=True), claim)] = None

    def _sum(self, e: Expr) -> Germ:
        k, low, high, body = e.args
        if k.value not in body.free and not infinity(high):
            return self.through((high - low + 1) * body)
        if self.y.value in body.free - {k.value}:
            separated = _separated(k, body, e)
            if separated is None:
                raise Undecided("the terms depend on the variable")
            return self.through(separated)
        moving = self.y.value in low.free
        if moving and not self._grows(low):
            raise Undecided("the lower bound does not grow")
        base = _BASE if moving else low
        self._throughout(k, base, node("defined", body))
        terms, error = self.antidifference(substitute(body, {k.value: self.y}))
        large = [term for term in terms if self.compare(term[0], self.unit) > 0]
        converges = error is None or self.compare(error, self.unit) < 0
        if infinity(high) and (large or not converges):
            raise Imprecise("the series may diverge")

        def up_to(end: Expr) -> Germ:
            if infinity(end):
                return Germ()
            main, bound = (
                self.through(substitute(self.formula(part), {self.y.value: end}))
                for part in (terms, [(error, self.algebra.one)] if error else [])
            )
            return self.plus(main, Germ((), bound.size))

        if moving:
            return self.minus(up_to(high), up_to(low - 1))
        if not converges:
            return up_to(high)
        rest = node("sum", k, low, self.y, body) - self.formula(large)
        offset = node("limit", self.y, node("oo"), rest, value=("", True))
        if large:
            return self.plus(up_to(high), self.constant(self._convergent(offset)))
        return self.plus(up_to(high), self.constant(self._total(k, low, body)))

    def _convergent(self, e: Expr) -> Ratio:
        self.convergent.add(canonical(e))
        return self.algebra.atom(canonical(e))

    def _total(self, k: Expr, low: Expr, body: Expr) -> Ratio:
        """A convergent series. One that balls cannot sum is written so that its sign shows, if it has one."""
        if "sum" in body.ops or body.free != {k.value}:
            wider, index = self.goal.introducing(k, interval(low, integers=True))
            signs = Signs(wider).sign(substitute(body, {k.value: index}))
            if signs in (POSITIVE, NEGATIVE):
                rest = self._convergent(node("sum", k, core(low + 1), node("oo"), body))
                size = self.algebra.atom(node("abs", self.algebra.expression(rest)))
                first = self._fixed(core(substitute(body, {k.value: low})))
                return first + size * self.algebra.number(min(signs))
        return self._convergent(node("sum", k, low, node("oo"), body))

    def antidifference(self, summand: Expr) -> tuple[list[Term], Monomial | None]:
        """F and R such that the sum up to y is F(y), plus a constant, plus O(R(y)).

        What F leaves of the summand is O(|R(y) - R(y - 1)|), and R is eventually monotone, so it telescopes.
        """
        rest, found = self.through(summand), list[Term]()
        while rest.terms and len(found) < self.order:
            m, c = rest.terms[0]
            primitive, step, lead = self._primitive(m)
            found.append((primitive, c / lead))
            rest = self.minus(rest, self.scaled(step, c / lead))
        return found, rest.size and self._primitive(rest.size)[0]

    def _primitive(self, m: Monomial) -> tuple[Monomial, Germ, Ratio]:
        """R, the germ of R(y) - R(y - 1), and the nonzero c for which that is asymptotic to c m."""
        for guess in self._guesses(m):
            step = self.minus(self.germ([(guess, self.algebra.one)]), self._shifted(guess, -1))
            lead = self.lead(step)
            if lead and not self.compare(lead[0], m):
                return guess, step, lead[1]
        raise Undecided("a term cannot be summed")

    def _shifted(self, m: Monomial, by: int) -> Germ:
        return self.through(substitute(self.formula([(m, self.algebra.one)]), {self.y.value: self.y + by}))

    def _guesses(self, m: Monomial) -> Iterator[Monomial]:
        if all(part.level for part, _ in self.logarithm(m)):
            for level in self.levels[:4]:
                m = self.joined(m, level)
                yield m
            return
        yield m
        yield self.relative(self._shifted(m, 1))[0]
        exponent = self.formula(self.logarithm(m))
        slope = self.through(exponent - substitute(exponent, {self.y.value: self.y - 1}))
        yield self.joined(m, self.raised(self.relative(slope)[0], -1))

    def _positive_from(self, k: Expr, low: Expr, factor: Expr) -> Expr:
        """An index past the early factors that are seen not to be positive. Any would be sound."""
        first = integer(low)
        if first is None or not factor.free <= {k.value}:
            return low
        indices = range(first, first + MAX_WRITTEN_OUT)
        self.spend(100)
        signs = {i: decide(lt(0, factor), {k.value: num(i)}, precisions=(64,), steps=500) for i in indices}
        return num(max((i + 1 for i in indices if signs[i] is not Outcome.TRUE), default=first))

    def _product(self, k: Expr, low: Expr, high: Expr, body: Expr) -> Expr:
        if k.value not in body.free:
            return body ** (high - low + 1)
        start = self._positive_from(k, low, body)
        later = node("exp", node("sum", k, start, high, node("log", body)))
        return later if start is low else node("product", k, low, start - 1, body) * later

    def _solved(self, a: Expr, t: Expr, start: Expr, first: Expr, last: Expr, step: Expr) -> Expr:
        """The solution of a[t + 1] = p a[t] + q, by variation of the constant."""
        algebra = Algebra()
        q, at_one = (algebra.simplified(substitute(step, {a.value: num(v)})) for v in (0, 1))
        p = algebra.simplified(at_one - q)
        if not algebra.is_zero(step - (p * a + q)):
            raise Undecided("the recursion is not linear")
        begin = self._positive_from(t, first, p) if t.value in p.free else first
        self._throughout(t, begin, node("forall", a, interval(), eq(step, p * a + q)))
        j = fresh(var("j"), step.free | first.free | {self.y.value})

        def growth(end: Expr) -> Expr:
            if t.value not in p.free:
                return p ** (end - begin + 1)
            return node("exp", node("sum", t, begin, end, node("log", p)))

        value = start if begin is first else node("recur", a, t, start, first, begin, step)
        if q is not num(0):
            value = value + node("sum", j, begin, last - 1, substitute(q, {t.value: j}) / growth(j))
        return growth(last - 1) * value
