"""A power of a small matrix, applied to a vector, as a system of sequences."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof, apply
from verify.judge.rules.sequences.induction import index_form
from verify.language.rewrite import fresh, unguarded
from verify.language.tree import Expr, eq, node, num, total, var, walk
from verify.prove.arrays.citing import citing
from verify.prove.chains import Move, each_part, following, then, with_lemma
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.sequences.steps import Steps

MAX_ORDER = 4


def _terms(goal: Goal, image: Expr) -> Expr:
    (matrix, n), start = image.args[0].args, image.args[1]
    size, taken = len(start.args), {e.value for e in walk(*goal.formulas)} | set(goal.domains)
    t, *states = (fresh(var(f"state{i}_"), taken) for i in range(size + 1))
    steps = [total(matrix.args[i * size + j] * x for j, x in enumerate(states)) for i in range(size)]
    terms = (node("system", *states, t, *start.args, 0, n, *steps, value=i) for i in range(size))
    return node("array", *terms, value=(size,))


def _by_induction(prover: Prover, goal: Goal) -> Proof | None:
    image, terms = goal.conclusion.args
    (matrix, n), start = image.args[0].args, image.args[1]
    data = {"name": n.value, "first": num(0)}
    step, *sides, base = apply("induction.induct", goal, data).subgoals

    def in_entries(g: Goal) -> Proof | None:
        return then(prover, g, ("entries.expand", None), partial(each_part, rest=Steps(prover).close))

    def rewritten(g: Goal) -> Proof | None:
        moves: list[Move] = [
            ("logic.rewrite", {"old": matrix ** index_form(n + 1) @ start, "new": matrix @ image}),
            ("logic.rewrite", {"old": image, "new": terms}),
            ("logic.forget", {"kept": []}),
        ]
        return following(prover, g, moves, in_entries)

    proofs = [citing(step, prover, [("power-step", [matrix, n, start])], rewritten)]
    proofs += [proofs[0] and prover.prove(side) for side in sides] + [proofs[0] and in_entries(base)]
    return Proof("induction.induct", data, tuple(filter(None, proofs))) if all(proofs) else None


@tactic(109, Cost.MODERATE)
def as_a_system(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not {"mpow", "array"} <= claim.ops or claim.op not in ("lt", "le", "eq") or "system" in claim.ops:
        return None
    for e in unguarded(claim):
        if e.op != "matmul" or e.args[0].op != "mpow" or e.args[1].op != "array" or e.shape[1:]:
            continue
        matrix, n = e.args[0].args
        whole = n.op == "var" and goal.domains[n.value].op == "integers"
        if whole and matrix.op == "array" and n.value not in matrix.free | e.args[1].free:
            if len(e.args[1].args) > MAX_ORDER:
                continue
            terms = _terms(goal, e)
            moves: list[Move] = [("logic.rewrite", {"old": e, "new": terms}), ("entries.expand", None)]
            rest = partial(following, prover, moves=moves, rest=prover.prove)
            attempt = partial(with_lemma, goal, eq(e, terms), partial(_by_induction, prover), rest)
            return prover.within(prover.remaining * 7 // 8, attempt)
    return None
