"""Identities by the laws of functions and modulo equations, and inequalities after simplification."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import combinations
from math import lcm
from weakref import WeakSet

from flint import fmpq_mpoly

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.conditions import is_comparison
from verify.language.definedness import consequences
from verify.language.errors import TooCostly, Undefined
from verify.language.logic import normal
from verify.language.rewrite import core, replace
from verify.language.tree import Expr, eq, integer, le, lt, node, num, walk
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.algebra import ask_z3
from verify.prove.scalars.normal_form import NormalForm, identities_for
from verify.prove.scalars.profiles import transcendental
from verify.symbolic.scalars.field import Algebra, Ratio, coefficients, generators
from verify.symbolic.scalars.rewriting import LAWFUL
from verify.symbolic.scalars.signs import NONNEGATIVE, POSITIVE, Signs

MAX_SIZE = 3000
MAX_PAIRS = 60
# A polynomial, and then its cofactors over the given equations.
Combination = list[fmpq_mpoly]

# Simplifying a second time would only reorder terms.
_simplifying: WeakSet[Prover] = WeakSet()


def equations(goal: Goal) -> dict[Expr, Expr]:
    """The differences that the hypotheses say are zero, each with its hypothesis."""
    return {h.args[0] - h.args[1]: h for h in goal.hypotheses if h.op == "eq" and is_comparison(h)}


def _lawful(*expressions: Expr) -> bool:
    """Whether there is a function to which laws apply, beyond whole powers."""
    return sum(e.size for e in expressions) <= MAX_SIZE and any(
        e.op in LAWFUL and (e.op != "pow" or integer(e.args[1]) is None) for e in walk(*expressions)
    )


def by_identities(goal: Goal, prover: Prover) -> Proof | None:
    """Show that the sides of a comparison have the same normal form."""
    difference = goal.conclusion.args[0] - goal.conclusion.args[1]
    with suppress(TooCostly, Undefined):
        if Algebra().is_zero(difference):
            return prover.by(goal, "identities.equal")
        algebra = NormalForm(goal, difference)
        if algebra.is_zero(difference):
            return prover.by(goal, "identities.equal", identities=algebra.instances())
    return None


@tactic(310)
def equal(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op not in ("eq", "le") or not is_comparison(claim) or not _lawful(claim):
        return None
    prover.spend(3 + claim.size // 8)
    return by_identities(goal, prover)


def _divided(p: Combination, basis: list[Combination]) -> Combination:
    before = None
    while before is None or p[0] != before:
        before = p[0]
        for g in basis:
            quotient = divmod(p[0], g[0])[0]
            p = [a - quotient * b for a, b in zip(p, g, strict=True)]
    return p


def _cofactors(target: Combination, basis: list[Combination], prover: Prover) -> Combination | None:
    """Buchberger's algorithm, for as long as it is cheap and the target has a remainder."""
    pairs = list(combinations(basis, 2))
    for _ in range(MAX_PAIRS):
        prover.spend(1)
        target = _divided(target, basis)
        if target[0].is_zero():
            return [-c for c in target[1:]]
        if not pairs:
            break
        f, g = pairs.pop(0)
        a, b = (p.context().term(p.leading_coefficient(), p.monomial(0)) for p in (f[0], g[0]))
        shared = a.gcd(b)
        new = _divided([x * (b / shared) - y * (a / shared) for x, y in zip(f, g, strict=True)], basis)
        if sum(map(len, new)) > 500:
            break
        if not new[0].is_zero():
            pairs += [(old, new) for old in basis]
            basis = [*basis, new]
    return None


@tactic(320)
def modulo_equations(goal: Goal, prover: Prover) -> Proof | None:
    claim, zeros = goal.conclusion, equations(goal)
    if claim.op not in ("eq", "le") or not is_comparison(claim) or not zeros or claim.size > MAX_SIZE:
        return None
    prover.spend(3 + claim.size // 8)
    algebra = NormalForm(goal, claim)
    try:
        target, *given = algebra.forms([claim.args[0] - claim.args[1], *zeros])
    except (TooCostly, Undefined):
        return None
    nothing = [algebra.zero.top] * len(given)
    basis = [[g.top, *nothing[:i], g.bottom, *nothing[i + 1 :]] for i, g in enumerate(given) if len(g.top)]
    basis += [[monomial - value, *nothing] for monomial, value in algebra.relations]
    found = _cofactors([target.top, *nothing], basis, prover) if len(target.top) < 2000 else None
    if found is None:
        return None
    pairs = zip(found, zeros.values(), strict=True)
    multiples = [(algebra.expression(Ratio.of(c, target.bottom)), h) for c, h in pairs if len(c)]
    return prover.by(goal, "identities.equal", multiples=multiples, identities=algebra.instances())


def solutions(zero: Expr, name: str) -> Iterator[tuple[Expr, Expr]]:
    """If ``zero`` is linear in the variable: where it vanishes, and the slope, which must not."""
    algebra = Algebra()
    try:
        top = algebra.form(zero).top
    except (TooCostly, Undefined):
        return
    used = [i for i in generators(top) if name in algebra.atoms[i].free]
    if len(used) == 1 and algebra.atoms[used[0]].op == "var" and top.degrees()[used[0]] == 1:
        rest, slope = coefficients(top, used[0])
        yield algebra.expression(Ratio.of(-rest, slope)), algebra.polynomial(slope)


def eliminated(goal: Goal, prover: Prover, name: str, value: Expr) -> Proof | None:
    """State what the domains say of a variable as hypotheses, so that its value replaces it there too."""
    bounds = [core(f) for f in goal.facts() if name in f.free and f not in goal.hypotheses]
    rewritten = prover.by(goal.assuming(*bounds), "logic.rewrite", old=goal.variable(name), new=value)
    if rewritten is None or not bounds:
        return rewritten
    return Proof(
        "logic.lemmas", {"statements": bounds}, (*[Proof("logic.assumption")] * len(bounds), rewritten)
    )


@tactic(420)
def eliminate(goal: Goal, prover: Prover) -> Proof | None:
    """Solve an equation among the hypotheses for a variable of the conclusion."""
    claim = goal.conclusion
    for zero in equations(goal):
        for name, _ in reversed(goal.variables):
            for value, slope in solutions(zero, name) if name in claim.free & zero.free else ():
                if claim is not eq(goal.variable(name), value) and 0 not in Signs(goal).sign(slope):
                    attempt = partial(eliminated, goal, prover, name, value)
                    return prover.within(prover.remaining * 3 // 4, attempt)
    return None


@tactic(385)
def take_root(goal: Goal, prover: Prover) -> Proof | None:
    """Where a hypothesis gives a power of a variable of known sign, write the variable as the root."""
    claim = goal.conclusion
    if claim.op not in ("lt", "le") or not equations(goal) or not transcendental(claim):
        return None
    for h in equations(goal).values():
        for power, value in (h.args, h.args[::-1]):
            x, k = (power.args[0], integer(power.args[1])) if power.op == "pow" else (power, None)
            if x.op != "var" or not k or k < 2 or x.value in value.free or x.value not in claim.free:
                continue
            if Signs(goal).sign(x) <= NONNEGATIVE:
                root = node("sqrt", value) if k == 2 else value ** Fraction(1, k)
                return prover.within(prover.remaining * 7 // 8, partial(_as_root, goal, prover, h, x, root))
    return None


def _as_root(goal: Goal, prover: Prover, hypothesis: Expr, x: Expr, root: Expr) -> Proof | None:
    """The equation has then been used up, and is dropped."""
    try:
        same, rest = apply("logic.rewrite", goal, {"old": x, "new": root}).subgoals
    except Refused:
        return None
    kept = [h for h in rest.hypotheses if h is not core(replace(hypothesis, {x: root}))]
    first = ask_z3(same, prover, 50)
    second = first and prover.by(rest, "logic.forget", kept=kept)
    return first and second and Proof("logic.rewrite", {"old": x, "new": root}, (first, second))


@tactic(432)
def take_logarithms(goal: Goal, prover: Prover) -> Proof | None:
    """An equation between products with variables in their exponents says more as one of logarithms."""
    for h in equations(goal).values():
        powers = (e for e in walk(h) if e.op in ("exp", "pow") and e.args[-1].free)
        if "log" in h.ops or next(powers, None) is None or any(s.op in ("add", "sub") for s in h.args):
            continue
        a, b = h.args
        lemma = eq(node("log", a), node("log", b))
        if lemma not in goal.hypotheses and all(Signs(goal).sign(side) <= POSITIVE for side in h.args):
            attempt = partial(_with_logarithms, goal, prover, h, lemma)
            return prover.within(min(prover.remaining // 3, 600), attempt)
    return None


def _with_logarithms(goal: Goal, prover: Prover, hypothesis: Expr, lemma: Expr) -> Proof | None:
    a, b = hypothesis.args if hypothesis.args[0].size > hypothesis.args[1].size else hypothesis.args[::-1]
    first = prover.by(goal.showing(lemma), "logic.rewrite", old=a, new=b)
    kept = [lemma, *(h for h in goal.hypotheses if h is not hypothesis)]
    second = first and prover.by(goal.assuming(lemma), "logic.forget", kept=kept)
    return first and second and Proof("logic.lemmas", {"statements": [lemma]}, (first, second))


@tactic(430)
def simplify(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not (is_comparison(claim) or claim.op in ("is_integer", "false")) or prover in _simplifying:
        return None
    if not _lawful(*goal.formulas):
        return None
    prover.spend(3 + claim.size // 8)
    sides = [h.args[1] - h.args[0] for h in goal.hypotheses if is_comparison(h) and h.ops & LAWFUL]
    sides += [claim.args[1] - claim.args[0]] if is_comparison(claim) else claim.args
    try:
        identities = identities_for(goal, sides, claim)
    except (TooCostly, Undefined):
        return None
    _simplifying.add(prover)
    try:
        attempt = partial(prover.by, goal, "identities.simplify", identities=identities)
        return prover.within(min(prover.remaining // 3, 600), attempt, cost=Cost.CHEAP)
    finally:
        _simplifying.discard(prover)


@tactic(435)
def exponentiate(goal: Goal, prover: Prover) -> Proof | None:
    """A comparison of sums of logarithms is one of products."""
    claim = goal.conclusion
    if claim.op not in ("lt", "le") or "log" not in claim.ops or not is_comparison(claim):
        return None
    if claim.args[0].op == "exp" or prover in _simplifying or not _lawful(claim):
        return None
    algebra = NormalForm(goal, claim)
    try:
        (form,) = algebra.forms([claim.args[1] - claim.args[0]])
    except (TooCostly, Undefined):
        return None
    if not form.bottom.is_one() or form.top.total_degree() != 1:
        return None
    scale = lcm(*(int(c.q) for c in form.top.coeffs()))
    if scale > 12 or any(algebra.atoms[i].op != "log" for i in generators(form.top)):
        return None
    small, large = (scale * side for side in claim.args)
    fields = {"scale": num(1) / scale, "small": small, "large": large, "through": "exp"}
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "monotone.factor", **fields))


@tactic(650)
def missing_sign(goal: Goal, prover: Prover) -> Proof | None:
    """An identity whose laws wait for a sign: find the sign, or else take each in turn."""
    claim = goal.conclusion
    if claim.op != "eq" or not is_comparison(claim) or not _lawful(claim):
        return None
    prover.spend(3 + claim.size // 8)
    algebra = NormalForm(goal, claim)
    try:
        (form,) = algebra.forms([claim.args[0] - claim.args[1]])
    except (TooCostly, Undefined):
        return None
    inside = [e.args[0] for e in walk(algebra.expression(form)) if e.op == "abs" and not e.shape]
    for u in dict.fromkeys(inside + algebra.unsigned):
        options = [lt(0, u), lt(u, 0), le(0, u), le(u, 0)]
        if u.free <= goal.domains.keys() and len(signs := algebra.signs.sign(u)) > 1:
            for option in options[: 4 if len(signs) == 3 else 2]:
                show = partial(prover.prove, goal.showing(option))
                if option not in goal.hypotheses and prover.within(prover.remaining // 6, show):
                    return prover.by(goal, "logic.lemmas", statements=[option])
            test = eq(u, 0) if 0 in signs else lt(0, u)
            return prover.within(
                prover.remaining * 3 // 4, partial(prover.by, goal, "logic.cases", condition=test)
            )
    return None


def _undefined(goal: Goal, prover: Prover, denial: Expr) -> Proof | None:
    """A condition that an expression needs is false, so the case in which it is defined is absurd."""
    if (shown := prover.prove(goal.showing(denial))) is None:
        return None
    visible = Proof("logic.assumption")
    absurd = Proof("logic.conflict", {"hypothesis": denial}, (visible,))
    cases = Proof("logic.cases", {"condition": goal.conclusion.args[0]}, (absurd, visible))
    return Proof("logic.lemmas", {"statements": [denial]}, (shown, cases))


@tactic(440)
def outside_domain(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "not" or claim.args[0].op != "defined":
        return None
    for condition in consequences(claim.args[0].args[0]):
        attempt = partial(_undefined, goal, prover, normal(condition, negated=True))
        if proof := prover.within(prover.remaining // 3, attempt):
            return proof
    return None
