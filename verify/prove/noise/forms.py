"""Functions of a chain as polynomials in numbers and inner products, and their means after a step."""

from __future__ import annotations

from collections.abc import Iterable

from flint import fmpq_mpoly

from verify.judge.kernel import Goal
from verify.judge.rules.analysis.pointwise import multiplied_out
from verify.judge.rules.noise.conditioning import at_any_state, rescaled
from verify.language.errors import Undecided
from verify.language.means import mean
from verify.language.rewrite import core, substitute, transform
from verify.language.tree import Expr, integer, node, num, product, total
from verify.prove.engine import Prover
from verify.symbolic.noise.chains import Chain
from verify.symbolic.scalars.field import Algebra, Ratio, factors
from verify.symbolic.scalars.signs import Signs
from verify.symbolic.tables.integrands import Setting
from verify.symbolic.tables.moments import closed_form

ZERO, ONE = num(0), num(1)


def _plain(e: Expr) -> Expr:
    if e.op == "matmul" and not e.shape:
        return node("dot", *e.args)
    if e.op == "pow" and e.args[0].op == "sqrt" and (k := integer(e.args[1]) or 1) % 2 == 0:
        return e.args[0].args[0] ** (k // 2) if k != 2 else e.args[0].args[0]
    return ZERO if e.op == "dot" and any(a.op == "zeros" for a in e.args) else e


def expanded(e: Expr) -> Expr:
    return core(transform(multiplied_out(transform(e, _plain)), _plain))


class Forms(Algebra):
    def __init__(self, goal: Goal, chain: Chain, prover: Prover) -> None:
        super().__init__()
        self.chain, self.prover, self.anywhere = chain, prover, at_any_state(goal, chain)
        self.signs = Signs(self.anywhere)

    def _form(self, e: Expr) -> Ratio:
        """An exponential is split into a factor with the state and one without."""
        if e.op == "exp" and mentions(e, self.chain.steps):
            fixed = self.neat(self.split(e.args[0], self.chain.steps).get(ONE, self.number(0)))
            moving = self.atom(node("exp", self.simplified(e.args[0] - fixed)))
            return moving if fixed is ZERO else moving * self.form(node("exp", fixed))
        return super()._form(e)

    def neat(self, ratio: Ratio) -> Expr:
        """In factors, which is how a claim is likely to have it."""

        def factored(p: fmpq_mpoly) -> Expr:
            content, found = factors(p)
            parts = [self.polynomial(f) ** k if k > 1 else self.polynomial(f) for f, k in found]
            return product([num(content)] * (content != 1) + parts)

        if ratio.top.is_zero():
            return ZERO
        return core(
            factored(ratio.top) if ratio.bottom.is_one() else factored(ratio.top) / factored(ratio.bottom)
        )

    def split(self, e: Expr, variables: Iterable[Expr]) -> dict[Expr, Ratio]:
        """The coefficient of each product of the atoms that mention these variables."""
        names, ratio = {x.value for x in variables}, self.form(expanded(e))
        moving = [bool(a.free & names) for a in self.atoms]
        if any(k > 0 and m for k, m in zip(ratio.bottom.degrees(), moving, strict=False)):
            raise Undecided("not a polynomial")
        found: dict[Expr, Ratio] = {}
        for powers, c in ratio.top.terms():
            own = [int(k) * (i < len(moving) and moving[i]) for i, k in enumerate(powers)]
            rest = self.ring.term(c, [int(k) - j for k, j in zip(powers, own, strict=True)])
            key = self.polynomial(self.ring.term(1, own))
            found[key] = found.get(key, self.number(0)) + Ratio.of(rest, ratio.bottom)
        self.prover.spend(1 + len(ratio.top) // 10)
        return found

    def quadratic(self, e: Expr, z: Expr) -> tuple[Expr, Expr, Expr]:
        """c, u and q with e = c + u·z + q |z|²."""
        constant, slope, bend = ZERO, [], ZERO
        for monomial, c in self.split(e, [z]).items():
            if monomial is ONE:
                constant = self.neat(c)
            elif monomial.op != "dot" or z not in monomial.args:
                raise Undecided("not a quadratic")
            elif (other := monomial.args[monomial.args[0] is z]) is z:
                bend = self.neat(c)
            else:
                slope.append(self.neat(c) * other)
        if any(z.value in v.free for v in slope):
            raise Undecided("not a quadratic")
        return constant, total(slope) if slope else node("zeros", *z.shape), bend

    def controls(self, gap: Expr) -> list[tuple[Expr, Expr]] | None:
        """For centred draws, what leaves a quadratic gap without them."""
        found, draws = [], self.chain.drawn_in(gap)
        if all(law.op == "iid" for _, law in draws):
            return None
        if any(len(z.shape) != 1 for z, _ in draws):
            raise Undecided("a draw is no vector")
        gap, variances, _ = rescaled(self.chain, gap)
        for (z, _), v in reversed(list(zip(draws, variances, strict=True))):
            c, u, q = self.quadratic(gap, z)
            found.append((u, self.neat(-self.form(q))))
            gap = c + q * v
        return found[::-1]

    def averaged(self, e: Expr) -> Expr:
        """The mean over the draws, with the greatest variance for a centred one."""
        for z, law in reversed(self.chain.drawn_in(e)):
            if law.op == "drawn":
                c, _, q = self.quadratic(e, z)
                e = c + q
            else:
                e = self.mean([(z, law.args[0])], e)
        return e

    def mean(self, laws: list[tuple[Expr, Expr]], e: Expr) -> Expr:
        e = expanded(e)
        setting = Setting(self.signs.holds, mean(laws, e), self.anywhere.domains)
        found = core(closed_form(setting, mean(laws, e)))
        self.prover.spend(2 + setting.work // 15)
        return found

    def stepped(self, e: Expr) -> Expr:
        return self.averaged(self.chain.later(e, self.chain.clock))

    def closure(self, seeds: Iterable[Expr], most: int = 16) -> dict[Expr, dict[Expr, Ratio]]:
        """Monomials in the state whose means after a step are combinations of one another, with those."""
        rows: dict[Expr, dict[Expr, Ratio]] = {}
        waiting = [m for m in seeds if m is not ONE]
        while waiting:
            monomial = waiting.pop(0)
            if monomial not in rows:
                if len(rows) == most or monomial.size > 12 + 4 * len(self.chain.steps):
                    raise Undecided("the moments do not close")
                rows[monomial] = self.split(self.stepped(monomial), self.chain.steps)
                waiting += (m for m in rows[monomial] if m is not ONE)
        return rows

    def affine(self, e: Expr) -> tuple[Ratio, Ratio] | None:
        """a and b, if the mean of e after a step is a e + b."""
        now, after = (self.split(f, self.chain.steps) for f in (e, self.stepped(e)))
        lead, zero = next((m for m in now if m is not ONE), None), self.number(0)
        if lead is None:
            return None
        a = after.get(lead, zero) / now[lead]
        rest = {m: after.get(m, zero) - a * now.get(m, zero) for m in (*now, *after, ONE)}
        return (a, rest[ONE]) if all(m is ONE or c.top.is_zero() for m, c in rest.items()) else None


def hinted(chain: Chain, hints: Iterable[Expr]) -> tuple[list[Expr], list[Expr]]:
    """Potentials from hints E(V), and invariants from hints P(I) == 1, in the chain's variables."""
    found: tuple[list[Expr], list[Expr]] = [], []
    for hint in map(core, hints):
        certain = hint.op == "eq" and hint.args[1] is ONE
        part, index = hint.args[0] if certain else hint, hint.free - chain.known
        if part.op != "expect" or len(index) != 1 or part.shape:
            continue
        try:
            k = chain.fresh(chain.clock)
            body = chain.opened(substitute(part, {min(index): k}))
            shift = Algebra().simplified(k - chain.earliest(body))
            body = chain.read(
                substitute(body, {k.value: chain.clock + shift if shift is not ZERO else chain.clock}),
                chain.clock,
            )
        except Undecided:
            continue
        if not certain or body.op == "piecewise":
            found[certain].append(body.args[1] if certain else body)
    return found


def mentions(e: Expr, variables: Iterable[Expr]) -> bool:
    return any(x.value in e.free for x in variables)
