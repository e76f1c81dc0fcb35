"""Ordered spectra, eigenbases, and functions of one symmetric matrix, one eigenvalue at a time."""

from __future__ import annotations

from functools import partial

from verify.judge.kernel import Goal, Proof, Refused, apply
from verify.judge.rules.arrays.matrix_laws import Use, at_eigenvalue, instance
from verify.judge.rules.conditions import is_inequality
from verify.language.rewrite import core, replace, unguarded
from verify.language.tree import Expr, eq, integer, le, lt, node, num, walk
from verify.prove.arrays.citing import by_law, citing, through
from verify.prove.arrays.matrices import by_traces, symbolic_arrays
from verify.prove.chains import following, with_lemma
from verify.prove.engine import Cost, Prover, tactic
from verify.prove.scalars.algebra import ask_z3

MAX_SIZE = 400


def _acting(u: Expr, x: Expr) -> Expr:
    """The matrix that takes x to the vector u."""
    if u is x:
        return node("eye", *x.shape)
    match u.op, u.args:
        case "matmul", (a, b):
            return a @ _acting(b, x) if a.shape[1:] else b.T @ _acting(a, x)
        case (("add" | "sub" | "neg" | "mul" | "div"), _):
            return node(u.op, *(_acting(a, x) if a.shape else a for a in u.args))
    raise Refused("not linear")


def _form(e: Expr, x: Expr) -> Expr:
    """The matrix of a quadratic form in x."""
    moving = [x in walk(a) for a in e.args]
    match e.op, e.args:
        case "num", _ if not e.value:
            return 0 * node("eye", *x.shape)
        case "dot" | "matmul", (u, v):
            return _acting(u, x).T @ _acting(v, x)
        case "pow", (a, k) if k is num(2) and a.op == "fro":
            return _form(node("dot", a.args[0], a.args[0]), x)
        case "pow", (a, k) if k is num(2) and a.op in ("mul", "div"):
            return _form(node(a.op, a.args[0] ** 2, a.args[1] ** 2), x)
        case (("add" | "sub" | "neg"), _):
            return node(e.op, *(_form(a, x) for a in e.args))
        case (("mul" | "div"), _) if moving == [True, False] or (e.op == "mul" and moving == [False, True]):
            return node(e.op, *(_form(a, x) if moves else a for a, moves in zip(e.args, moving, strict=True)))
    raise Refused("not a quadratic form")


def _for_scalars(prover: Prover, h: Expr, goal: Goal) -> Proof | None:
    """Show a claim about an eigenvalue from the bounds on the spectrum alone."""
    low, high, kind = node("eigmin", h), node("eigmax", h), goal.domains[h.value].op
    value = goal.variable(goal.variables[-1][0])
    facts = [
        le(low, value),
        le(value, high),
    ]
    facts += [(lt if kind == "pd" else le)(0, e) for e in (low, value, high) if kind != "symmetric"]

    def general(g: Goal) -> Proof | None:
        kept = [
            c for c in g.hypotheses if all(not e.shape for e in walk(replace(c, {low: num(1), high: num(1)})))
        ]
        moves = [("logic.forget", {"kept": kept}), ("induction.generalise", {"parts": [low, high, value]})]
        return following(prover, g, moves, prover.prove)

    return following(prover, goal, [("logic.lemmas", {"statements": facts})], general)


def _at_an_eigenvalue(goal: Goal, prover: Prover, h: Expr, part: Expr) -> Proof | None:
    def named(g: Goal) -> Proof | None:
        value = g.variable(g.variables[-1][0])
        if part.op == "opnorm":
            lemma = replace(goal.conclusion, {part: node("abs", at_eigenvalue(part.args[0], h, value))})
        else:
            lemma = le(0, at_eigenvalue(part.args[1].args[0], h, value))
        return with_lemma(g, core(lemma), partial(_for_scalars, prover, h), lambda w: ask_z3(w, prover, 50))

    return citing(goal, prover, [("spectral-map", [h, part])], named)


def _by_spectrum(goal: Goal, prover: Prover, h: Expr) -> Proof | None:
    claim = goal.conclusion
    for e in unguarded(claim):
        if e.op == "opnorm" and e.args[0] is not h:
            return _at_an_eigenvalue(goal, prover, h, e)
    vectors = [e for e in unguarded(claim) if len(e.shape) == 1 and h.value not in e.free]
    if not vectors:
        return None
    x, gap = max(vectors, key=lambda e: e.size), claim.args[1] - claim.args[0]
    part = core(node("dot", x, _form(gap, x) @ x))
    same = partial(by_traces, prover=prover, level=0, steps=200)
    return with_lemma(goal, eq(gap, part), same, lambda g: _at_an_eigenvalue(g, prover, h, part))


@tactic(268, Cost.MODERATE)
def one_matrix(goal: Goal, prover: Prover) -> Proof | None:
    claim = goal.conclusion
    if not is_inequality(claim) or claim.size > MAX_SIZE or claim.ops.isdisjoint(("mpow", "expm", "logm")):
        return None
    matrices = [e for e in walk(claim) if e.op == "var" and e.shape[1:] and e.value in claim.free]
    if len(matrices) != 1 or goal.domains[matrices[0].value].op not in ("symmetric", "psd", "pd"):
        return None
    if all(
        e.op == "mpow" and integer(e.args[1]) is not None
        for e in walk(claim)
        if e.op in ("mpow", "expm", "logm")
    ):
        return None
    try:
        return prover.within(prover.remaining * 7 // 8, partial(_by_spectrum, goal, prover, matrices[0]))
    except Refused:
        return None


@tactic(193)
def eigenbasis(goal: Goal, prover: Prover) -> Proof | None:
    """The claim that an orthogonal matrix diagonalises a symmetric one."""
    claim = goal.conclusion
    if claim.op != "exists" or claim.args[1].op != "orthogonal":
        return None
    spectra = (e for e in walk(claim) if e.op == "eigvals" and e.free <= goal.domains.keys())
    laws = [("diagonalise", e.args) for e in spectra]
    if not laws:
        return None
    return through(goal, prover, "matrix_laws.cite", lambda g: prover.by(g, "logic.assumption"), laws=laws)


def _is_gram(a: Expr) -> bool:
    return a.op == "matmul" and bool(a.args[0].shape[1:]) and a.args[1] is core(a.args[0].T)


def _ordered_value(goal: Goal, e: Expr) -> Use | None:
    """The law that writes an entry of a spectrum through that of a simpler one."""
    if e.op != "entry" or e.args[0].op not in ("svals", "eigvals") or not e.free <= goal.domains.keys():
        return None
    (a,), k = e.args[0].args, e.args[1]
    if e.args[0].op == "eigvals":
        return ("gram-values", [a.args[0], k]) if _is_gram(a) else None
    declared = a.op == "var" and goal.domains[a.value].op in ("psd", "pd")
    semidefinite = (
        declared or _is_gram(a) or any(h.op == "is_psd" and h.args[0] is a for h in goal.hypotheses)
    )
    return ("semidefinite-values", [a, k]) if semidefinite else None


@tactic(203)
def ordered_spectra(goal: Goal, prover: Prover) -> Proof | None:
    """Singular values of a semidefinite matrix become eigenvalues, and those of A Aᵀ squares of A's."""
    if goal.conclusion.ops.isdisjoint(["svals", "eigvals"]) or not symbolic_arrays(goal):
        return None
    uses = (_ordered_value(goal, e) for e in unguarded(goal.conclusion))
    # The ends of a spectrum are left to matrix algebra, which has names for them.
    use = next((use for use in uses if use and not use[1][1].free <= use[1][0].free), None)
    if use is None:
        return None
    old, new = instance(goal, *use)[1][0].args
    data = {"old": old, "new": new}

    def attempt() -> Proof | None:
        equal, rest = apply("logic.rewrite", goal, data).subgoals
        first = by_law(equal, prover, use[0], *use[1])
        second = first and following(prover, rest, [("induction.tidy", None)], prover.prove)
        return Proof("logic.rewrite", data, (first, second)) if first and second else None

    return prover.within(prover.remaining * 3 // 4, attempt)
