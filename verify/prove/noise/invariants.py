"""Conditions that a chain's state meets at every step."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal
from verify.judge.rules.noise.conditioning import at_any_state, outcomes
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, all_of, le, lt, node, walk
from verify.prove.engine import Cost, Prover
from verify.prove.noise.forms import hinted
from verify.symbolic.noise.chains import Chain

STEPS = 120


def _guesses(chain: Chain, s: Expr) -> list[Expr]:
    """Signs, and for a walk that a test of its position stops, the ends of that test."""
    tests = [e for e in walk(chain.steps[s]) if e.op in ("lt", "le") and s in e.args]
    ends = [le(*e.args) for e in tests if e.free - {s.value} <= chain.known]
    return [*[node("is_integer", s)] * bool(ends), *ends, lt(0, s), le(0, s)]


def invariant(goal: Goal, chain: Chain, prover: Prover) -> Expr:
    """Those that are hinted, and the guesses that start true and are kept with the help of those before."""
    kept, anywhere = hinted(chain, prover.hints)[1], at_any_state(goal, chain)

    def holds(wanted: Goal) -> bool:
        """A guess has the same few steps in each pass, so one that failed is not made again."""
        key, ample = ("invariant", wanted), prover.remaining >= STEPS
        if key in prover.exhausted:
            return False
        proof = prover.within(STEPS, partial(prover.prove, wanted.core()), cost=Cost.CHEAP)
        if proof is None and ample:
            prover.exhausted.add(key)
        return proof is not None

    # Of a state that a hint speaks of, more is guessed only as a last resort.
    covered = all_of(kept if prover.cost < Cost.HEAVY else ()).free
    for s in (
        s for s in chain.steps if not (s.shape or s.value in covered or chain.drawn_in(chain.starts[s]))
    ):
        for guess in _guesses(chain, s):
            if (guess.op == "le" and lt(*guess.args) in kept) or not holds(
                goal.showing(chain.at_start(guess))
            ):
                continue
            after = chain.later(guess, chain.clock)
            cases = outcomes(anywhere.assuming(*kept, guess), chain.drawn_in(after))
            if all(holds(wider.showing(substitute(after, values))) for wider, values in cases):
                kept.append(guess)
    return core(all_of(dict.fromkeys(kept)))
