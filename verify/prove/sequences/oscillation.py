"""Recursions u(n + 2) = a u(n + 1) - b u(n) whose roots are conjugate or equal, as momentum's are.

The form u(n + 1)² - a u(n + 1) u(n) + b u(n)² is multiplied by b at each step. It bounds the distance from
u(n + 1) to a u(n)/2, so |u(n)| grows by at most a constant a step, once the factor √b is taken out.
"""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from verify.judge.kernel import Goal, Proof
from verify.judge.rules.sequences.induction import index_form
from verify.language.calculus import derivative
from verify.language.errors import NoDerivative
from verify.language.operators import OPERATORS
from verify.language.rewrite import core, fresh, substitute
from verify.language.tree import Expr, eq, le, node, var, walk
from verify.prove.chains import following, with_lemma
from verify.prove.engine import Prover
from verify.prove.scalars.algebra import ask_z3
from verify.prove.sequences.steps import Steps
from verify.prove.sequences.terms import ending_at, running, span
from verify.symbolic.scalars.field import Algebra


def _recurrence(run: Expr) -> list[Expr] | None:
    """a, b and the first two terms, for a system of two numbers with a steady linear step."""
    (*states, t), (*starts, first, _), steps = OPERATORS[run.op].split(run.args)
    if len(states) != 2 or any(s.shape for s in states):
        return None
    with suppress(NoDerivative):
        later = [e.args[-2] if e.op == "piecewise" else e for e in steps]
        (p, q), (r, s) = ([derivative(e, state.value) for state in states] for e in later)
        step = steps[run.value].args[0] if steps[run.value].op == "piecewise" else steps[run.value]
        second = substitute(
            step, {t.value: first} | {x.value: e for x, e in zip(states, starts, strict=True)}
        )
        found = [Algebra().simplified(core(e)) for e in (p + s, p * s - q * r, starts[run.value], second)]
        if all(e.free <= run.free for e in found):
            return found
    return None


def _from_facts(prover: Prover, facts: list[Expr], parts: list[Expr], goal: Goal) -> Proof | None:
    """Show the facts, and then the goal from them alone, for any values of the parts."""
    moves = [
        ("logic.lemmas", {"statements": facts}),
        ("logic.forget", {"kept": facts}),
        ("induction.generalise", {"parts": sorted((e for e in parts if e.free), key=lambda e: -e.size)}),
        ("logic.forget", None),
    ]
    return following(prover, goal, moves, lambda g: ask_z3(g, prover, 200))


def by_envelope(goal: Goal, prover: Prover) -> Proof | None:
    runs = [e for e in running(goal.conclusion) if e.op == "system"]
    found = _recurrence(runs[0]) if len(runs) == 1 and goal.conclusion.op != "eq" else None
    if found is None or prover.looks_false(goal.showing(core(le(found[0] ** 2, 4 * found[1])))):
        return None
    (a, b, start, second), run, steps = found, runs[0], Steps(prover)
    n = fresh(var("n"), {e.value for e in walk(*goal.formulas)} | set(goal.domains))

    def form(x: Expr, y: Expr, b: Expr = b) -> Expr:
        return y**2 - a * x * y + b * x**2

    count, r, energy = (
        index_form(n - span(run)[0]),
        core(node("sqrt", b)),
        Algebra().simplified(form(start, second)),
    )
    growth, scale = node("sqrt", Algebra().simplified(energy / b)), b ** (count / 2)
    kept = eq(form(ending_at(run, n), ending_at(run, n + 1)), scale**2 * energy)
    envelope = le(node("abs", ending_at(run, n)), scale * (node("abs", start) + count * growth))

    def finish(g: Goal) -> Proof | None:
        before = next((h for h in g.hypotheses if h.op == "le" and h.args[0].op == "abs"), None)
        if g.conclusion.op == "eq" or before is None:
            return steps.finish(g)
        x, y = before.args[0].args[0], g.conclusion.args[0].args[0]
        c = before.args[1].args[0] * r * growth
        facts = [le(0, r), le(0, c), le(a**2, 4 * r**2), eq(form(x, y, r**2), c**2)]
        near = core(le(node("abs", y), r * node("abs", x) + c))
        sizes = [node("abs", y), node("abs", x), growth, r]
        shown = partial(_from_facts, prover, list(map(core, facts)), [c, y, x, a, r])
        return with_lemma(g, near, shown, partial(_from_facts, prover, [before, near, le(0, r)], sizes))

    return steps.induction(goal, n, span(run), envelope, [kept], partial(steps.close, finish=finish))
