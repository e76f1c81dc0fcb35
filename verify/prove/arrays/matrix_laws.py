"""Chooses textbook matrix inequalities, extreme vectors, and scales that solve an equation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import permutations

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.arrays.matrix_laws import Use
from verify.judge.rules.conditions import is_comparison
from verify.language.logic import parts
from verify.language.rewrite import core, unguarded
from verify.language.shapes import same_shape
from verify.language.tree import Expr, eq, node, num, total, walk
from verify.prove.arrays.citing import Finish, citing
from verify.prove.arrays.matrices import by_traces, symbolic_arrays
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.instances import with_instance
from verify.prove.scalars.algebra import ask_z3

MAX_USES = 8
MAX_SIZE = 1500
_NORMS = ("fro", "opnorm", "nuclear", "rank")
_EXTREMES = ("eigmin", "eigmax", "opnorm")


def _citing(goal: Goal, prover: Prover, laws: Sequence[Use], finish: Finish) -> Proof | None:
    """The goal with the laws is closed in a given way, so that they are not cited again."""
    return prover.within(prover.remaining // 2, partial(citing, goal, prover, laws, finish))


def _by_algebra(goal: Goal, prover: Prover, levels: tuple[int, ...]) -> Proof | None:
    return next(filter(None, (by_traces(goal, prover, level, 250) for level in levels)), None)


def _splits(e: Expr) -> Iterator[Use]:
    """The law for a norm of a sum or a product, and then those for its parts."""
    whole = e.args[0]
    if whole.op in ("add", "sub") or (whole.op == "matmul" and e.op in _NORMS):
        yield "split", [e]
        for part in whole.args:
            yield from _splits(node(e.op, part))
            if whole.op == "matmul" and e.op != "rank" and part.shape[1:]:
                yield from _splits(node("opnorm", part))


def _norm_laws(claim: Expr) -> Iterator[Sequence[Use]]:
    inside = list(unguarded(claim))
    norms = [e for e in inside if e.op in (*_NORMS, *_EXTREMES)]
    splits = [use for e in norms for use in _splits(e)]
    arguments = dict.fromkeys(e.args[0] for e in norms if e.op in _NORMS and e.args[0].shape[1:])
    others: list[Use] = [("compare", [a]) for a in arguments if sum(e.args[0] is a for e in norms) > 1]
    pairs = [e.args for e in inside if e.op == "dot" and e.args[0].op != "svals"]
    products = (e.args[0] for e in inside if e.op == "trace" and e.args[0].op == "matmul")
    pairs += [(a.args[0] if a.op == "transpose" else a.T, b) for a, b in (e.args for e in products)]
    ends = [e.args[2] for e in inside if e.op == "sum" and "svals" in e.ops]
    yield from ([("ky-fan", [*p, ends[0]])] for pair in pairs[:1] if ends for p in (pair, pair[::-1]))
    others += [("von-neumann", list(p)) for p in pairs if "svals" in claim.ops and p[0].shape[1:]]
    others += [("holder", list(p)) for p in pairs if any(e.op in _NORMS for e in norms)]
    yield from (uses[:MAX_USES] for uses in (splits[:1], splits, others, [*splits[:4], *others]) if uses)


def _order_laws(claim: Expr) -> Iterator[Sequence[Use]]:
    for op, name in (("inv", "antitone"), ("sqrtm", "monotone"), ("det", "monotone")):
        found = [e.args[0] for e in unguarded(claim) if e.op == op]
        if len(found) == 2 and same_shape(found[0].shape, found[1].shape):
            yield from ([(name, list(pair))] for pair in permutations(found))


@tactic(195)
def chained(goal: Goal, prover: Prover) -> Proof | None:
    """A bound on operator norms that the hypotheses all speak of may follow without a look inside them."""
    claim = goal.conclusion
    if claim.op not in ("le", "lt") or "opnorm" not in claim.ops or not is_comparison(claim):
        return None
    bounded = set(walk(*filter(is_comparison, goal.hypotheses)))
    known = all(e in bounded for e in unguarded(claim) if e.op in _EXTREMES)
    return prover.within(prover.remaining // 2, partial(ask_z3, goal, prover, 30)) if known else None


@tactic(215)
def textbook(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if claim.op not in ("le", "lt", "is_psd") or claim.size > MAX_SIZE or not symbolic_arrays(goal):
        return None

    def close(wider: Goal) -> Proof | None:
        proof = prover.by(wider, "logic.assumption")
        if proof is None and is_comparison(claim):
            proof = ask_z3(wider, prover, 50)
        return proof or (_by_algebra(wider, prover, (0,)) if prover.cost > Cost.CHEAP else None)

    options = [*(_norm_laws(claim) if is_comparison(claim) else ()), *_order_laws(claim)]
    for index, uses in enumerate(options):
        if uses not in options[:index] and (proof := _citing(goal, prover, uses, close)):
            return proof
    return None


@tactic(265, Cost.MODERATE)
def extreme_vectors(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not is_comparison(claim) or claim.size > MAX_SIZE or not symbolic_arrays(goal):
        return None
    found = sorted((e for e in unguarded(claim) if e.op in _EXTREMES), key=lambda e: -e.size)
    close = partial(_by_algebra, prover=prover, levels=(1,))
    return next(filter(None, (_citing(goal, prover, [("attained", [e])], close) for e in found[:2])), None)


def _at_extremes(goal: Goal, prover: Prover, hypothesis: Expr, extremes: list[Expr]) -> Proof | None:
    """Instances at an eigenvector for each extreme value, and at their sum. A matrix gets it as a column."""
    rows = [node("eigmax", node("eye", size)) for size in hypothesis.args[1].shape[1:]]

    def instances(wider: Goal, count: int = 1) -> Proof | None:
        if count > len(extremes):
            return prover.by(wider, "logic.forget", kept=[h for h in wider.hypotheses if h.op != "forall"])
        new = [wider.variable(name) for name, _ in wider.variables[len(goal.variables) :]]
        column = total(new[len(rows) :][:count])
        value = node("outer", column, new[0]) if rows else column
        return with_instance(wider, prover, hypothesis, value, partial(instances, count=count + 1))

    return citing(goal, prover, [("attained", [e]) for e in (*rows, *extremes)], instances)


@tactic(191, Cost.MODERATE)
def positive_diagonals(goal: Goal, prover: Prover) -> Proof | None:
    """Tell matrix algebra that a diagonal matrix is definite, where that is assumed of its entries."""
    if goal.conclusion.op not in ("ne", "lt") or not any(h.op == "forall" for h in goal.hypotheses):
        return None
    equations = (h for h in goal.hypotheses if h.op == "eq" and h.args[0].shape)
    found = [e for h in equations for e in unguarded(h) if e.op == "diag" and e.shape[1:]]
    if not found or goal.conclusion.ops.isdisjoint(["trace", "dot", "fro"]):
        return None
    lemmas = [node("is_psd", found[0]), node("ne", node("det", found[0]), 0)]
    if lemmas[0] in goal.hypotheses:
        return None
    return prover.within(prover.remaining // 2, partial(prover.by, goal, "logic.lemmas", statements=lemmas))


@tactic(202, Cost.MODERATE)
def universal_arrays(goal: Goal, prover: Prover) -> Proof | None:
    """What is assumed of every vector is used at the extreme eigenvectors of a matrix in it."""
    if goal.conclusion.op not in ("eq", "le", "lt", "is_psd") or not symbolic_arrays(goal):
        return None
    for h in goal.hypotheses:
        if h.op != "forall" or h.args[1].op not in ("vectors", "unit", "matrices"):
            continue
        shared, shape = h.free & goal.conclusion.free, h.args[1].shape
        kinds = ("symmetric", "psd", "pd")
        names = [v for v, d in goal.variables if v in shared and d.op in kinds and d.shape[0] is shape[0]]
        options = [["eigmin"], ["eigmax"], ["eigmin", "eigmax"]]
        if goal.conclusion.op == "eq" and goal.conclusion.args[0].shape:
            options.reverse()  # one eigenvector says little about a whole matrix
        for ops in options if names else ():
            prover.spend(30)
            attempt = partial(
                _at_extremes, goal, prover, h, [node(op, goal.variable(names[0])) for op in ops]
            )
            with suppress(Refused):
                if proof := prover.within(
                    prover.remaining // (1 if ops is options[-1] else 6 if len(ops) == 1 else 2), attempt
                ):
                    return proof
    return None


@tactic(207)
def inverse_by_product(goal: Goal, prover: Prover) -> Proof | None:
    """A formula for an inverse is checked by multiplying out."""
    claim = goal.conclusion
    side = next((e for e in claim.args if e.op == "inv"), None) if claim.op == "eq" else None
    if side is None or not symbolic_arrays(goal):
        return None
    data = {"laws": [("cancel", [side.args[0], *claim.args])]}

    def attempt() -> Proof | None:
        """The product is left to rewriting alone, so that it is not multiplied out again."""
        product = eq(*(side.args[0] @ e for e in claim.args))
        proofs = []
        for subgoal in apply("matrix_laws.cite", goal, data).subgoals:
            direct = subgoal.conclusion is product
            if (proof := by_traces(subgoal, prover, 0, 250) if direct else prover.prove(subgoal)) is None:
                return None
            proofs.append(proof)
        return Proof("matrix_laws.cite", data, tuple(proofs))

    return prover.within(prover.remaining // 2, attempt)


def _scales(x: Expr, body: Expr) -> Iterator[Expr]:
    """For an equation A = x B, the least-squares value of x."""
    for equation in (e for e in parts(body, "and") if e.op == "eq" and e.args[0].shape):
        for a, scaled in (equation.args, equation.args[::-1]):
            if scaled.op == "mul" and x.value not in a.free and sum(e is x for e in scaled.args) == 1:
                b = scaled.args[scaled.args[0] is x]
                if x.value not in b.free:
                    yield node("dot", a, b) / node("dot", b, b)


@tactic(375)
def matrix_scale(goal: Goal, prover: Prover) -> Proof | None:
    """Some multiple of one array is another: try the hints, which samples cannot sift, and then a fit."""
    if goal.conclusion.op != "exists" or goal.conclusion.args[1].op != "reals":
        return None
    x, _, body = goal.conclusion.args
    fits = list(_scales(x, body))
    if not fits or not any(e.op == "eq" and e.args[0].shape for e in walk(*goal.hypotheses)):
        return None
    hints = [core(h) for h in prover.hints if h.kind == "number" and not h.shape]
    for value in [*hints[:3], *fits[:1], num(1)]:
        if value.free <= goal.domains.keys():
            proof = prover.within(
                prover.remaining // 2, partial(prover.by, goal, "logic.exhibit", value=value)
            )
            if proof is not None:
                return proof
    return None
