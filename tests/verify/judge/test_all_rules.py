"""What holds of every rule. With LEMMACHECK_LONG=1 the steps also come from all bundled and benchmark claims.

A step that was found for a true goal is offered for a changed one. If a point breaks that goal and the rule
still applies, one of the subgoals has to be false.
"""

import os
import re
from collections import Counter, defaultdict
from dataclasses import replace as updated
from itertools import islice
from pathlib import Path
from random import Random

import pytest

import verify
from verify.estimate.samples import sample_member
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge import kernel
from verify.judge.catalogue import fields, homes, sentence
from verify.judge.certificates import goals
from verify.judge.evidence import Certificate, Shows, Witness
from verify.judge.kernel import REFERENCE, Refused, Step, apply
from verify.judge.storage import restored
from verify.judge.witnesses import at, obligation
from verify.language.domains import SCALAR_DOMAINS
from verify.language.dropping import unbounded, without
from verify.language.errors import Undecided, Undefined
from verify.language.infinity import check_infinities
from verify.language.logic import normal
from verify.language.rewrite import core, rebuild, transform
from verify.language.shapes import ShapeError
from verify.language.tree import Expr, infinity, node, num, var, walk
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover
from verify.run.lemmas import Lemmas
from verify.run.pipeline import STEPS

LONG = os.environ.get("LEMMACHECK_LONG") == "1"
GOALS, CHANGES = (6, 15) if LONG else (2, 6)
SWAPS = {"le": "lt", "lt": "le", "eq": "ne", "add": "sub", "sub": "add", "mul": "add", "div": "mul"}
SWAPS |= {"and": "or", "or": "and", "min": "max", "max": "min", "forall": "exists", "exists": "forall"}
SWAPS |= {"exp": "log", "log": "exp", "sqrt": "log", "abs": "neg", "neg": "abs", "bigO": "littleo"}


@pytest.mark.parametrize("rule", homes())
def test_a_rule_has_a_sentence_and_named_fields(rule):
    assert re.fullmatch(r"\S+( \S+){2,}\.", sentence(rule))
    assert not re.search(r"[a-z]{2}\. [A-Z]", sentence(rule)), "more than one sentence"
    assert kernel._find(rule)[0].__code__.co_argcount == 1
    assert "data" not in fields(rule)


def steps_in(proof, goal):
    waiting, seen = [(proof, goal.core())], set()
    while waiting:
        proof, goal = waiting.pop()
        if proof.rule != REFERENCE and goal not in seen:
            seen.add(goal)
            yield proof.rule, goal, proof.data
            waiting += zip(proof.premises, apply(proof.rule, goal, proof.data).subgoals, strict=True)


def found_proofs():
    cases = sorted(Path(__file__).parents[3].glob("benchmarks/cases/*.toml"))
    for claim in (*verify.load(), *(claim for file in cases for claim in verify.load(file))):
        if claim.prove and not claim.finding and "measured" not in claim.statement.ops:
            certificate = Lemmas(STEPS).certificate(claim.as_lemma(), Cost.MODERATE)
            yield from ((proof, claim.statement) for proof in (certificate.proofs if certificate else ()))


def stored_proofs(results):
    for stated, findings in (restored(r["certificate"]) for r in results if r["certificate"]):
        for f in findings:
            if isinstance(f, Certificate):
                yield from zip(f.proofs, goals(stated, f), strict=True)
            elif isinstance(f, Witness):
                yield f.proof, obligation(stated, f.shows, f.point)


def everywhere(item, old, new):
    """The same change in a goal or in a step's data."""
    if isinstance(item, Expr):
        return core(transform(item, lambda e: new if e is old else e))
    if isinstance(item, dict):
        return {key: everywhere(value, old, new) for key, value in item.items()}
    return [everywhere(value, old, new) for value in item] if isinstance(item, list | tuple) else item


def near(e, rng):
    if e.op == "num":
        return num(rng.choice([e.value + 1, e.value - 1, -e.value, e.value / 2, 0]))
    if e.op in SWAPS and rng.random() < 0.5:
        return node(SWAPS[e.op], *e.args, value=e.value)
    if len(e.args) == 2 and rng.random() < 0.5:
        return rebuild(e, e.args[::-1])
    return normal(e, negated=True) if e.kind == "truth" else rng.choice([-e, 2 * e, e + 1])


def changed(goal, data, rng):
    """A goal with a hypothesis or a bound less, or with one subexpression changed, also in the data."""
    kind = rng.randrange(6)
    if kind == 0 and goal.hypotheses:
        return without(goal, rng.randrange(len(goal.hypotheses)))[0], data
    names = [name for name in goal.domains if goal.variable(name).op == "var"]
    if kind == 1 and names:
        domain = goal.domains[name := rng.choice(names)]
        wider = unbounded(name, domain)
        if domain.op in SCALAR_DOMAINS and rng.random() < 0.6:
            closed = tuple(not infinity(end) for end in domain.args)
            wider = node("reals", *domain.args, value=closed)
        return updated(goal, variables=tuple((goal.domains | {name: wider}).items())), data
    parts = [e for e in walk(*goal.formulas[(kind != 2) * -1 :]) if e.kind in ("number", "truth")]
    old = rng.choice([e for e in parts if e.op != "var" and not infinity(e)][(kind == 3) * -3 :])
    new = near(old, rng)
    goal = updated(
        goal,
        hypotheses=tuple(everywhere(goal.hypotheses, old, new)) if kind in (2, 4) else goal.hypotheses,
        conclusion=everywhere(goal.conclusion, old, new),
    )
    check_infinities(*goal.formulas)
    return goal, everywhere(data, old, new) if rng.random() < 0.7 else data


def value_in(domain, point, rng):
    if domain.op in ("functions", "sequences"):
        u = var("u", *at(domain, point).shape)
        x = node("fro", u) if u.shape else u
        return node("lambda", u, rng.choice([num(0), num(1), x, -x, x * x, num(1) / (x * x + 1)]))
    if domain.op in SCALAR_DOMAINS and rng.random() < 0.35:
        return rng.choice([*(at(end, point) for end in domain.args if not infinity(end)), num(0), num(1)])
    return sample_member(domain, point, rng, 2)


def points(goal, rng, count, given=None):
    """Sample points. Every other one has the given values, where the goal has those variables."""
    for k in range(count if goal.variables else 1):
        point = {}
        try:
            for name, domain in goal.variables:
                keep = given and k % 2 == 0 and name in given
                point[name] = given[name] if keep else value_in(domain, point, rng)
        except (Undecided, Undefined, ShapeError):
            continue
        yield point


def outcomes(goal, point, steps=0):
    """Whether the point makes the conclusion false, and whether undefined. The provers may take steps."""
    for shows in (Shows.COUNTEREXAMPLE, Shows.UNDEFINED):
        try:
            needed = obligation(goal, shows, point)
        except Refused:
            return
        outcome = decide(needed.conclusion, precisions=(128,), steps=3000)
        proved = outcome is Outcome.UNKNOWN and steps and Prover().run(needed, steps=steps, cost=Cost.CHEAP)
        yield Outcome.TRUE if proved else outcome


def breaking(goal, rng, count, given=None):
    for k, point in enumerate(points(goal, rng, count, given)):
        if Outcome.TRUE in outcomes(goal, point, 150 * (k == 0)):
            return point
    return None


def trial(rule, goal, data, rng):
    """What becomes of one step on one changed goal."""
    try:
        goal, data = changed(goal, data, rng)
    except (ShapeError, IndexError):
        return "no goal", goal
    point = breaking(goal, rng, 8)
    if point is None:
        return "not broken", goal
    try:
        subgoals = apply(rule, goal, data).subgoals
    except Refused:
        return "refused", goal
    for count in (4, 60):
        if any(breaking(subgoal, rng, count, point) is not None for subgoal in subgoals):
            return "shown", goal
    # A rule may move to other points or bring in variables, and then samples can miss the false subgoal.
    pointwise = all(subgoal.variables == goal.variables for subgoal in subgoals)
    if pointwise and all(set(outcomes(g, point)) == {Outcome.FALSE} for g in subgoals):
        return "UNSOUND", goal
    return "UNSOUND" if all(Prover().run(g, steps=300) for g in subgoals) else "not shown", goal


def trials(rule, steps, changes):
    rng = Random(rule)
    return [(*trial(rule, goal, data, rng), data) for goal, data in steps for _ in range(changes)]


def test_a_point_that_breaks_a_changed_goal_breaks_a_subgoal(released_results):
    proofs = [*stored_proofs(released_results), *(found_proofs() if LONG else ())]
    by_rule = defaultdict(dict)
    for rule, goal, data in (step for proof in proofs for step in steps_in(*proof)):
        by_rule[rule][goal] = data
    counts, unsound = Counter(), []
    for rule, steps in sorted(by_rule.items()):
        smallest = sorted(
            steps.items(), key=lambda s: (not s[0].variables, sum(e.size for e in s[0].formulas))
        )
        spread = islice(smallest, 0, None, 1 + len(smallest) // (3 * GOALS))
        found = trials(rule, list(spread)[:GOALS], CHANGES)
        print(rule, dict(Counter(outcome for outcome, _, _ in found)))
        counts.update(outcome for outcome, _, _ in found)
        unsound += [(rule, goal, data) for outcome, goal, data in found if outcome == "UNSOUND"]
    print(dict(counts), "never reached:", sorted(homes().keys() - by_rule.keys()))
    assert not unsound
    assert len(by_rule) > len(homes()) / 2 and counts["shown"] > max(30, 2 * counts["not shown"])


@pytest.mark.parametrize("show", ["x > 0 and x < 2", "x < 2 and 1/x > 0"])
def test_a_rule_that_forgets_a_subgoal_is_caught(monkeypatch, show):
    def careless(goal):
        kernel.require(goal.conclusion.op == "and", "not a conjunction")
        return Step((goal.showing(goal.conclusion.args[0]),))

    monkeypatch.setitem(kernel._RULES, "careless", (careless, ""))
    goal = statement(show, forall={"x": "real (0, 1)"}).core()
    assert "UNSOUND" in [outcome for outcome, _, _ in trials("careless", [(goal, None)], 30)]
