"""The table of laws about vectors and matrices, and the rule that cites them.

The inequalities are from Horn and Johnson, *Matrix Analysis*, second edition: sections 0.4 (ranks), 4.3
(Weyl), 5.6 and 7.4 (unitarily invariant norms, von Neumann) and 7.7 (the semidefinite order).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.logic import known
from verify.language.definedness import conditions
from verify.language.domains import interval, membership
from verify.language.rewrite import canonical, core, fresh, substitute
from verify.language.shapes import expect
from verify.language.tree import Expr, all_of, any_of, eq, le, lt, ne, node, num, product, truth, var
from verify.symbolic.entries.lowering import ON_DIAGONAL
from verify.symbolic.entries.small_matrices import determinant
from verify.symbolic.words.traces import has_arrays

Use: TypeAlias = tuple[str, Sequence[Expr]]  # the name of a law, and its operands
Instance: TypeAlias = tuple[list[Expr], list[Expr]]  # premises, and conclusions

fro, opnorm, nuclear, rank, det = (partial(node, op) for op in ("fro", "opnorm", "nuclear", "rank", "det"))
least, greatest, is_psd, trace, dot = (
    partial(node, op) for op in ("eigmin", "eigmax", "is_psd", "trace", "dot")
)


@dataclass(frozen=True)
class Law:
    """Where the operands are defined and the premises hold, the conclusions are defined and true.

    ``operands`` is a pattern of ``language.shapes``, and ``trusts`` holds keys of ``facts.FACTS``.
    """

    operands: str
    instance: Callable[..., Instance]
    trusts: tuple[str, ...] = ()


def _entry(a: Expr, *cell: Expr) -> Expr:
    if a.op == "tabulate":
        return substitute(a.args[-1], {a.args[0].value: cell[0]})
    return node(a.op, _entry(a.args[0], *cell)) if a.op in ("neg", "abs") else node("entry", a, *cell)


def _places(size: Expr) -> Expr:
    return interval(0, size - 1, integers=True)


def _eye(a: Expr) -> Expr:
    return node("eye", a.shape[0])


def _entrywise(a: Expr, b: Expr) -> Instance:
    cell = [fresh(var(name), a.free | b.free) for name in "ij"[: len(a.shape)]]
    premise = eq(_entry(a, *cell), _entry(b, *cell))
    for index, size in reversed(list(zip(cell, a.shape, strict=True))):
        premise = node("forall", index, _places(size), premise)
    return [premise], [eq(a, b)]


def _greatest_entry(v: Expr) -> Instance:
    k = fresh(var("k"), v.free)
    return [], [node("exists", k, _places(v.shape[0]), eq(node("largest", v), _entry(v, k)))]


def _quadratic_form(a: Expr) -> Instance:
    x = fresh(var("x", a.shape[0]), a.free)
    return [eq(a, a.T), node("forall", x, node("vectors", a.shape[0]), le(0, dot(x, a @ x)))], [is_psd(a)]


def _attained(extreme: Expr) -> Instance:
    """An extreme eigenvalue has a unit eigenvector, and the operator norm a left singular vector."""
    require(extreme.op in ("eigmin", "eigmax", "opnorm"), "not an extreme value")
    (a,) = extreme.args
    v, acting = fresh(var("v", a.shape[0]), a.free), node("sqrtm", a @ a.T) if extreme.op == "opnorm" else a
    return [], [node("exists", v, node("unit", a.shape[0]), eq(acting @ v, extreme * v))]


def _split(e: Expr) -> Instance:
    """A norm, a rank or an extreme eigenvalue of a sum or a product, against those of the parts."""
    require(e.op in ("fro", "opnorm", "nuclear", "rank", "eigmin", "eigmax"), "not a norm")
    whole, norm = e.args[0], partial(node, e.op)
    require(whole.op in ("add", "sub", "matmul"), "not of a sum or a product")
    a, b = whole.args
    if e.op in ("eigmin", "eigmax"):
        require(whole.op != "matmul", "not of a sum")
        low, high = (least(b), greatest(b)) if whole.op == "add" else (-greatest(b), -least(b))
        mixed = le(least(a) + high, e) if e.op == "eigmax" else le(e, greatest(a) + low)
        return [eq(a, a.T), eq(b, b.T)], [le(norm(a) + low, e), le(e, norm(a) + high), mixed]
    if whole.op != "matmul":
        return [], [le(e, norm(a) + norm(b)), le(norm(a), norm(b) + e), le(norm(b), norm(a) + e)]
    if e.op == "rank":
        return [], [le(e, rank(a)), le(e, rank(b)), le(rank(a) + rank(b), e + a.shape[1])]
    found = [le(e, opnorm(x) * norm(y)) for x, y in ((a, b), (b, a)) if x.shape[1:]]
    return [], [*found, le(e, fro(a) * fro(b))]


def _compare(a: Expr) -> Instance:
    """The three norms are the maximum, the length and the sum of rank(A) positive numbers."""
    top, length, total = opnorm(a), fro(a), nuclear(a)
    chain = [le(top, length), le(length, total), le(total, rank(a) * top)]
    return [], [*chain, le(length**2, top * total), le(total**2, rank(a) * length**2)]


def _within(x: Expr, *bounds: Expr) -> list[Expr]:
    return [le(side, bound) for bound in bounds for side in (x, -x)]


def _holder(a: Expr, b: Expr) -> Instance:
    dual = [opnorm(a) * nuclear(b), nuclear(a) * opnorm(b)] if a.shape[1:] else []
    return [], _within(dot(a, b), fro(a) * fro(b), *dual)


def _ky_fan(a: Expr, b: Expr, last: Expr) -> Instance:
    """Von Neumann's inequality where B has no singular value after the last."""
    k, values = fresh(var("k"), a.free), node("svals", a)
    leading = node("sum", k, 0, last, node("entry", values, k))
    premises = [node("is_integer", last), lt(last, values.shape[0]), le(rank(b), last + 1)]
    return premises, [le(dot(a, b), opnorm(b) * leading), le(0, leading)]


def _monotone(a: Expr, b: Expr) -> Instance:
    return [is_psd(a), is_psd(b - a)], [le(det(a), det(b)), is_psd(node("sqrtm", b) - node("sqrtm", a))]


def _antitone(a: Expr, b: Expr) -> Instance:
    return [is_psd(a), is_psd(b - a), ne(det(a), 0)], [is_psd(node("inv", a) - node("inv", b))]


def _spectrum(a: Expr) -> Instance:
    return [eq(a, a.T)], [is_psd(a - least(a) * _eye(a)), is_psd(greatest(a) * _eye(a) - a)]


def _diagonalise(a: Expr) -> Instance:
    q = fresh(var("Q", *a.shape), a.free)
    turned = q @ node("diag", node("eigvals", a)) @ q.T
    return [eq(a, a.T)], [node("exists", q, node("orthogonal", a.shape[0]), eq(a, turned))]


def _semidefinite_values(a: Expr, k: Expr) -> Instance:
    """Singular values descend, and eigenvalues ascend."""
    same = eq(_entry(node("svals", a), k), _entry(node("eigvals", a), a.shape[0] - 1 - k))
    return [is_psd(a), *membership(k, _places(a.shape[0]))], [same]


def _gram_values(a: Expr, k: Expr) -> Instance:
    """The eigenvalues of A Aᵀ are the squares of the singular values of A, after zeros if A is tall."""
    back = a.shape[0] - 1 - k
    value = node("piecewise", _entry(node("svals", a), back) ** 2, lt(back, a.shape[1]), 0, truth(True))
    return membership(k, _places(a.shape[0])), [eq(_entry(node("eigvals", a @ a.T), k), value)]


def _weighted_trace(weight: Expr, *factors: Expr) -> Instance:
    """|tr(U V W ⋯)| ≤ tr(U) ‖V‖₂ ‖W‖₂ ⋯ for semidefinite U. A polar factor has norm at most 1."""
    whole, norms = weight, [opnorm(a) for a in factors if a.op != "polar"]
    for a in factors:
        whole = whole @ a
    return [is_psd(weight)], _within(trace(whole), product([trace(weight), *norms]))


def _gram(left: Expr, right: Expr, *members: Expr) -> Instance:
    """tr(N U M Vᵀ) is an inner product for semidefinite N and M. With two members, Cauchy and Schwarz."""
    require(len(members) <= 3, "too many members")
    gram = [[trace(left @ u @ right @ v.T) for u in members] for v in members]
    return [is_psd(left), is_psd(right)], [le(0, determinant(gram))]


def _singular(a: Expr) -> Instance:
    n = a.shape[0]
    return [], [
        any_of([all_of([eq(rank(a), n), ne(det(a), 0)]), all_of([le(rank(a), n - 1), eq(det(a), 0)])])
    ]


def at_eigenvalue(a: Expr, h: Expr, value: Expr) -> Expr:
    """What a function A of the symmetric matrix H does to an eigenvector with this eigenvalue."""
    if a is h or a.op == "eye" or not a.shape:
        return value if a is h else num(1) if a.shape else a
    require(
        a.op in ("add", "sub", "neg", "mul", "div", "matmul", "transpose", *_FUNCTIONS), "no function of it"
    )
    parts = [at_eigenvalue(part, h, value) for part in a.args]
    if a.op in _FUNCTIONS:
        return ON_DIAGONAL[a.op](*parts)
    return parts[0] if a.op == "transpose" else node("mul" if a.op == "matmul" else a.op, *parts)


def _spectral_map(h: Expr, e: Expr) -> Instance:
    """The norm of f(H) is some |f(λ)|, and the quadratic form of f(H) is at least that of some f(λ) I."""
    value = fresh(var("λ"), h.free | e.free)
    if e.op == "opnorm":
        fact = eq(e, node("abs", at_eigenvalue(e.args[0], h, value)))
    else:
        require(
            e.op == "dot" and e.args[1].op == "matmul" and e.args[1].args[1] is e.args[0], "no quadratic form"
        )
        x, a = e.args[0], e.args[1].args[0]
        fact = le(at_eigenvalue(a, h, value) * dot(x, x), e)
    return [eq(h, h.T)], [node("exists", value, interval(least(h), greatest(h)), fact)]


def _power_step(a: Expr, k: Expr, v: Expr) -> Instance:
    return [node("is_integer", k), le(0, k)], [eq(a ** (k + 1) @ v, a @ (a**k @ v))]


_FUNCTIONS = ("inv", "sqrtm", "mpow", "expm", "logm")
_SVD, _TEXTBOOK = ("svd",), ("matrix-inequalities",)

LAWS = {
    "entrywise": Law("AA", _entrywise),
    "entry-bound": Law(
        "vx", lambda v, i: (membership(i, _places(v.shape[0])), [le(_entry(v, i), node("largest", v))])
    ),
    "greatest-entry": Law("v", _greatest_entry),
    "power-of-product": Law(
        "xxx", lambda a, b, r: ([le(0, a), le(0, b), lt(0, r)], [eq((a * b) ** r, a**r * b**r)])
    ),
    "power-step": Law("Sxv", _power_step),
    "cancel": Law("SAA", lambda f, a, b: ([eq(f @ a, f @ b), ne(det(f), 0)], [eq(a, b)])),
    "quadratic-form": Law("S", _quadratic_form),
    "square": Law("A", lambda a: ([], [le(0, dot(a, a))])),
    "vanishing": Law("MM", lambda a, b: ([], [any_of([lt(0, dot(a, a)), eq(trace(a @ b), 0)])])),
    "absolute": Law("A", lambda a: ([], [eq(fro(node("abs", a)) ** 2, fro(a) ** 2)])),
    "signs": Law("A", lambda a: ([], [le(dot(a, a), dot(a, node("sign", a)) ** 2)])),
    "congruent": Law("MS", lambda w, a: ([is_psd(a)], [is_psd(w @ a @ w.T)])),
    "attained": Law("x", _attained, _SVD),
    "spectral-map": Law("Sx", _spectral_map, _SVD),
    "spectrum": Law("S", _spectrum, _SVD),
    "diagonalise": Law("S", _diagonalise, _SVD),
    "semidefinite-values": Law("Sx", _semidefinite_values, _SVD),
    "gram-values": Law("Mx", _gram_values, _SVD),
    "commuting": Law("SS", lambda a, b: ([is_psd(a), is_psd(b), eq(a @ b, b @ a)], [is_psd(a @ b)]), _SVD),
    "pairing": Law("SS", lambda a, b: ([is_psd(a), is_psd(b)], [le(0, trace(a @ b))]), _SVD),
    "trace-product": Law(
        "SS", lambda a, b: ([is_psd(a), is_psd(b)], [le(trace(a @ b), trace(a) * trace(b))]), _SVD
    ),
    "weighted-trace": Law("SM*", _weighted_trace, _SVD),
    "gram": Law("SSMM*", _gram, _SVD),
    "singular": Law("S", _singular, _SVD),
    "rank-size": Law("M", lambda a: ([], [le(rank(a), size) for size in a.shape]), _SVD),
    "fixed-columns": Law("SM", lambda p, a: ([eq(p @ p, p), eq(p @ a, a)], [le(rank(a), trace(p))]), _SVD),
    "fixed-rows": Law("SM", lambda p, a: ([eq(p @ p, p), eq(a @ p, a)], [le(rank(a), trace(p))]), _SVD),
    "split": Law("x", _split, _TEXTBOOK),
    "compare": Law("M", _compare, _TEXTBOOK),
    "holder": Law("AA", _holder, _TEXTBOOK),
    "von-neumann": Law(
        "MM", lambda a, b: ([], _within(dot(a, b), dot(node("svals", a), node("svals", b)))), _TEXTBOOK
    ),
    "ky-fan": Law("MMx", _ky_fan, _TEXTBOOK),
    "monotone": Law("SS", _monotone, _TEXTBOOK),
    "antitone": Law("SS", _antitone, _TEXTBOOK),
}


def instance(goal: Goal, name: str, operands: Sequence[Expr]) -> Instance:
    require(name in LAWS, f"there is no law {name}")
    checked = tuple(term(goal, e) for e in operands)
    expect(LAWS[name].operands, checked)
    premises, conclusions = LAWS[name].instance(*checked)
    return list(map(core, premises)), list(map(core, conclusions))


def trusted(laws: Sequence[Use]) -> tuple[str, ...]:
    return tuple(sorted({fact for name, _ in laws for fact in LAWS[name].trusts}))


def defined_in_turn(goal: Goal, *expressions: Expr) -> tuple[Goal, ...]:
    """Subgoals saying that the expressions are defined. Each may assume the comparisons before it."""
    needed = list(dict.fromkeys(c for e in expressions for c in conditions(core(e))))
    useful = [c if c.op in ("ne", "lt") and has_arrays(c) else None for c in needed]
    return tuple(
        goal.assuming(*(e for e in useful[:i] if e is not None and "sum" in c.ops)).showing(c)
        for i, c in enumerate(needed)
    )


@rule("matrix_laws.cite", "laws of vectors and matrices")
def cite(goal: Goal, *, laws: Sequence[Use]) -> Step:
    """Assume instances of laws from the table, whose operands are defined and whose premises hold."""
    instances, facts = [instance(goal, *use) for use in laws], known(goal)
    wider = goal.assuming(*(c for _, conclusions in instances for c in conclusions))
    premises = dict.fromkeys(p for needs, _ in instances for p in needs if canonical(p) not in facts)
    unsure = [e for _, operands in laws for e in operands if canonical(node("defined", e)) not in facts]
    return Step((wider, *map(goal.showing, premises), *defined_in_turn(goal, *unsure)), trusted(laws))
