"""Universal hypotheses, used at the terms that occur in the goal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice

from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.points import belongs
from verify.language.domains import SCALAR_DOMAINS
from verify.language.logic import normal, parts
from verify.language.rewrite import canonical, fresh, substitute
from verify.language.shapes import same_shape
from verify.language.tree import Expr, all_of, infinity, integer, num, walk
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.identities import solutions

MAX_VALUES = 7
MAX_INSTANCES = 50


def universal_part(hypothesis: Expr) -> Expr | None:
    """The universal claim that a hypothesis is, or that it ends with as an implication."""
    last = parts(hypothesis, "or")[-1]
    return last if last.op == "forall" else None


def from_instance(goal: Goal, prover: Prover, universal: Expr, value: Expr) -> Proof | None:
    """Show that a value lies in the domain of a universal hypothesis, and then the goal from that case."""
    data = {"statements": [all_of(belongs(value, universal.args[1]))]}
    member, rest = apply("logic.lemmas", goal, data).subgoals
    first = prover.prove(member)
    second = first and prover.by(rest, "quantifiers.instances", uses=[(universal, [value])])
    return Proof("logic.lemmas", data, (first, second)) if first and second else None


def with_instance(
    goal: Goal, prover: Prover, universal: Expr, value: Expr, rest: Callable[[Goal], Proof | None]
) -> Proof | None:
    """Add one case of a universal hypothesis to the hypotheses, and go on with ``rest``."""
    x, _, body = universal.args
    data = {"statements": [substitute(body, {x.value: value})]}
    case, wider = apply("logic.lemmas", goal, data).subgoals
    first = from_instance(case, prover, universal, value)
    second = first and rest(wider)
    return Proof("logic.lemmas", data, (first, second)) if first and second else None


@tactic(35)
def verbatim(goal: Goal, prover: Prover) -> Proof | None:
    """A claim about a run that is a universal hypothesis at one of the integer variables."""
    for h in goal.hypotheses:
        if h.op != "forall" or h.args[1].op != "integers" or "recur" not in h.ops:
            continue
        for value in (goal.variable(name) for name, domain in goal.variables if domain.op == "integers"):
            instance = normal(substitute(h.args[2], {h.args[0].value: value}))
            if canonical(goal.conclusion) in map(canonical, parts(instance, "and")) and (
                proof := from_instance(goal, prover, h, value)
            ):
                return proof
    return None


@tactic(40)
def total_call(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op != "defined" or claim.args[0].op != "call":
        return None
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "logic.split"))


@tactic(41)
def differentiable(goal: Goal, prover: Prover) -> Proof | None:
    """A derivative that a hypothesis speaks of at every point is defined at the point in question."""
    claim = goal.conclusion
    if claim.op != "defined" or claim.args[0].op != "diff" or "call" not in claim.ops:
        return None
    slope = claim.args[0]
    for h in goal.hypotheses:
        if h.op == "forall" and h.args[1].op == "reals":
            instance = substitute(h.args[2], {h.args[0].value: slope.args[1]})
            uses = [(h, [slope.args[1]])]
            if canonical(slope) in map(canonical, walk(instance)) and (
                proof := prover.by(goal, "quantifiers.instances", uses=uses)
            ):
                return proof
    return None


def _applications(goal: Goal) -> list[Expr]:
    """The values of functions and entries of arrays that the goal mentions outside its universal claims."""
    ground = [e for e in reversed(goal.formulas) if universal_part(e) is None]
    return [e for e in walk(*ground) if e.op in ("call", "entry", "diff") and e.free <= goal.domains.keys()]


def _values(goal: Goal, universal: Expr, applications: list[Expr], wide: bool) -> list[Expr]:
    """Values that turn a term of the body into one of the goal; if ``wide``, also variables and ends."""
    old, domain, body = universal.args
    x = fresh(old, goal.domains.keys() | {e.value for e in walk(body) if e.op == "var"})
    found = []
    for pattern in walk(substitute(body, {old.value: x})):
        for e in applications if pattern.op in ("call", "entry", "diff") else ():
            if e.op != pattern.op or e.args[0] is not pattern.args[0]:
                continue
            for wanted, given in zip(pattern.args[1:], e.args[1:], strict=True):
                if wanted is x:
                    found.append(given)
                elif x.value in wanted.free and not wanted.shape and not x.shape:
                    found += (value for value, _ in solutions(wanted - given, x.value))
    found = [v for v in found if v.free <= goal.domains.keys()]
    if wide or not found:
        variables = [goal.variable(name) for name in goal.domains]
        found += (v for v in variables if v.op == "var" and same_shape(v.shape, x.shape))
        if domain.op in SCALAR_DOMAINS:
            found += [*(e for e in domain.args if not infinity(e)), num(0), num(1)]
            found += (v / 2 for v in variables if v.op == "var" and not v.shape and domain.op == "reals")
    return [v for v in dict.fromkeys(found) if v.free <= goal.domains.keys()][:MAX_VALUES]


def _tuples(goal: Goal, hypothesis: Expr, applications: list[Expr], wide: bool) -> Iterator[list[Expr]]:
    universal = universal_part(hypothesis)
    if universal is None or universal.args[0].op != "var":
        yield []
        return
    x, _, body = universal.args
    for value in _values(goal, universal, applications, wide):
        for rest in _tuples(goal, parts(substitute(body, {x.value: value}), "or")[-1], applications, wide):
            yield [value, *rest]


def matching(goal: Goal) -> list[tuple[Expr, list[Expr]]]:
    """The data of ``quantifiers.instances`` for the terms that occur in the goal."""
    applications = _applications(goal)
    return [
        (h, values)
        for h in goal.hypotheses
        for values in islice(_tuples(goal, h, applications, False), MAX_INSTANCES)
        if values
    ]


@tactic(450)
def instances(goal: Goal, prover: Prover) -> Proof | None:
    universals = [h for h in goal.hypotheses if universal_part(h) is not None]
    if not universals or goal.conclusion.op in ("exists", "defined"):
        return None
    applications = _applications(goal)
    for wide in (False, True):
        uses = [
            (h, values)
            for h in universals
            for values in islice(_tuples(goal, h, applications, wide), MAX_INSTANCES)
            if values
        ]
        prover.spend(1 + len(uses))
        attempt = partial(prover.by, goal, "quantifiers.instances", uses=uses)
        if uses and (proof := prover.within(prover.remaining // 2, attempt)):
            return proof
    return None


@tactic(451, Cost.MODERATE)
def every_index_between(goal: Goal, prover: Prover) -> Proof | None:
    """A recurrence among the hypotheses links terms at given indices through all the indices up to them."""
    universals = [
        h for h in goal.hypotheses if h.op == "forall" and h.args[1].op == "integers" and "call" in h.ops
    ]
    if not universals or goal.conclusion.op not in ("eq", "le", "lt") or "call" not in goal.conclusion.ops:
        return None
    given = (e.args[1] for e in _applications(goal) if e.op == "call")
    indices = [k for e in given if (k := integer(e)) is not None]
    if len(indices) < 2 or not 2 < max(indices) - min(indices) < MAX_INSTANCES:
        return None
    uses = [(h, [num(k)]) for h in universals for k in range(min(indices), max(indices) + 1)]
    prover.spend(len(uses))
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "quantifiers.instances", uses=uses))
