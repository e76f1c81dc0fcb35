"""The mean of a polynomial in a centred Gaussian array X and powers of its norm, by Wick's theorem.

A number is a sum of products of traces of words, in which a vector is a matrix of one column.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import reduce
from typing import NamedTuple, TypeAlias

from verify.language.rewrite import core
from verify.language.tree import Expr, eq, integer, lt, node, num, product, total, truth
from verify.symbolic.tables.integrands import ONE, ZERO, NotTabled, Setting

MAX_FACTORS = 10
# Each array, and whether it is transposed.
Word: TypeAlias = tuple[tuple[Expr, bool], ...]


class Term(NamedTuple):
    """Fixed numbers, times traces, times a word that is empty in a number, times powers of the norm."""

    scales: tuple[Expr, ...] = ()
    traces: tuple[Word, ...] = ()
    word: Word = ()
    powers: tuple[Expr, ...] = ()


def radial(setting: Setting, degree: Expr, n: Expr) -> Expr:
    """The mean of this power of the length of n standard normals."""
    k = integer(degree)
    if k is not None and k % 2 == 0 and 0 <= k <= 64:
        return product(n + j for j in range(0, k, 2))
    setting.need(lt(0, n + degree))
    return 2 ** (degree / 2) * node("gamma", (n + degree) / 2) / node("gamma", n / 2)


def unit(setting: Setting, size: Expr, index: Expr) -> Expr:
    """The vector whose inner product with another is that one's entry."""
    i = setting.fresh()
    return node("tabulate", i, size, node("piecewise", 1, eq(i, index), 0, truth(True)))


def _flipped(word: Word) -> Word:
    return tuple((a, not turned) for a, turned in reversed(word))


def _power(x: Expr, e: Expr) -> Expr | None:
    """The p for which ``e`` is ‖x‖ᵖ."""
    if e.op in ("fro", "dot") and set(e.args) == {x}:
        return num(len(e.args))
    if e.op == "div" and e.args[0] is ONE:
        return _power(x, e.args[1] ** -1)
    inner = _power(x, e.args[0]) if e.op == "pow" and x.value not in e.args[1].free else None
    return None if inner is None else inner * e.args[1]


def words(setting: Setting, x: Expr, e: Expr, number: Callable[[Expr], Term | None]) -> list[Term]:
    """Terms that add up to ``e``. A number that depends on x is taken apart unless ``number`` knows it."""

    def of(part: Expr, *, turned: bool = False) -> list[Term]:
        return [t._replace(word=_flipped(t.word)) if turned else t for t in words(setting, x, part, number)]

    def times(left: list[Term], right: list[Term]) -> list[Term]:
        setting.spend(len(left) * len(right))
        return [Term._make(a + b for a, b in zip(s, t, strict=True)) for s in left for t in right]

    def closed(terms: list[Term]) -> list[Term]:
        return [Term(t.scales, (*t.traces, t.word), (), t.powers) for t in terms]

    if e is x or x.value not in e.free:
        return [Term(word=((setting.defined(e), False),)) if e.shape else Term((setting.defined(e),))]
    if not e.shape and (known := number(e)) is not None:
        return [known]
    match e.op, e.args:
        case "add" | "sub", (a, b):
            return of(a) + of(b if e.op == "add" else -b)
        case "neg", (a,):
            return times(of(num(-1)), of(a))
        case "mul", (a, b):
            return times(of(a), of(b))
        case "div", (a, b) if a is not ONE:
            return times(of(a), of(1 / b))
        case "transpose", (a,):
            return of(a, turned=True)
        case "outer", (a, b):
            return times(of(a), of(b, turned=True))
        case "entry", (a, i) if x.value not in i.free:
            setting.defined(node("entry", node("zeros", *a.shape), i))
            return closed(times(of(unit(setting, a.shape[0], i), turned=True), of(a)))
        case "trace", (a,):
            return closed(of(a))
        case "dot" | "matmul", (a, b) if not e.shape:
            return closed(times(of(a, turned=True), of(b)))
        case "matmul", (a, b) if a.op == "outer" and len(b.shape) == 1:
            return of(node("dot", a.args[1], b) * a.args[0])
        case "matmul", (a, b):
            return times(of(a), of(b)) if len(a.shape) == 2 else times(of(b, turned=True), of(a))
        case "pow", (a, k) if 1 <= (count := integer(k) or 0) <= MAX_FACTORS:
            square = a.op == "fro" and count % 2 == 0
            return reduce(times, [of(node("dot", *a.args * 2))] * (count // 2) if square else [of(a)] * count)
    raise NotTabled(f"{e.op} of a random array")


def _after(word: Word, place: int) -> Word:
    """For the letter X at a place, the A for which the word's trace is that of X A."""
    rest = word[place + 1 :] + word[:place]
    return _flipped(rest) if word[place][1] else rest


def _paired(
    setting: Setting, x: Expr, covariance: Expr, traces: tuple[Word, ...]
) -> Iterator[tuple[Word, ...]]:
    """The products of fixed traces that add up to the mean. The first X is paired with each other one.

    The columns of X are independent, each with the covariance C.
    """
    setting.spend(1)
    places = [(i, j) for i, word in enumerate(traces) for j, (a, _) in enumerate(word) if a is x]
    if len(places) > MAX_FACTORS:
        raise NotTabled("a high degree")
    if not places:
        yield traces
        return
    (i, j), C, eye = places[0], ((covariance, False),), ((node("eye", product(x.shape[1:])), False),)
    first, others = _after(traces[i], j), traces[:i] + traces[i + 1 :]
    for k, (a, turned) in enumerate(first):
        if a is x:
            # E tr(X A Xᵀ B) = tr A tr(C B), and E tr(X A X B) = tr(A C Bᵀ).
            A, B = first[:k], first[k + 1 :]
            joined = (eye + A, C + B) if turned else (A + C + _flipped(B),)
            yield from _paired(setting, x, covariance, others + joined)
    for n, word in enumerate(others):
        for k in (k for k, (a, _) in enumerate(word) if a is x):
            # E tr(X A) tr(X B) = tr(A C Bᵀ).
            joined = (first + C + _flipped(_after(word, k)),)
            yield from _paired(setting, x, covariance, others[:n] + others[n + 1 :] + joined)


def factors(word: Word, probe: Expr) -> Iterator[Expr]:
    """Those of a fixed trace. The inner product of an array with the probe is given as that array."""
    place = next((i for i, (a, _) in enumerate(word) if a is probe), None)
    # From the right, what has been multiplied so far is ``left`` times the transpose of ``row``.
    left = row = None
    for a, turned in reversed(word if place is None else _flipped(_after(word, place))):
        if len(a.shape) == 1 and turned:
            if left is not None and len(left.shape) == 1:
                yield node("dot", a, left)
            else:
                row = a if left is None else left.T @ a
            left = None
        elif a.op != "eye":
            factor = a.T if turned else a
            left = factor if left is None else factor @ left
    if left is None:
        # Either inner products have used up the word, or it is an identity.
        if all(a.op == "eye" for a, _ in word if a is not probe):
            yield word[0][0].shape[0] if place is None else node("eye", probe.shape[0])
    elif row is not None:
        yield node("dot", row, left) if place is None else node("outer", left, row)
    else:
        yield node("trace", left) if place is None else left


def wick_mean(setting: Setting, x: Expr, law: Expr, body: Expr) -> Expr:
    """Of a number or an array. A point on the sphere is X over its length. Raises ``NotTabled``."""
    probe, n, found = setting.fresh(*body.shape), product(x.shape), list[Expr]()
    covariance = law.args[1] if law.op == "mvnormal" else node("eye", x.shape[0])
    paired = node("dot", probe, body) if body.shape else body

    def of_the_norm(e: Expr) -> Term | None:
        p = None if law.op == "mvnormal" else _power(x, e)
        return None if p is None else Term(powers=(setting.defined(p),))

    for term in words(setting, x, paired, of_the_norm):
        scales = list(term.scales)
        if term.powers or law.op == "sphere":
            # The direction of X is independent of its length.
            degree = num(sum(a is x for word in term.traces for a, _ in word))
            whole = ZERO if law.op == "sphere" else setting.simple(core(total([degree, *term.powers])))
            scales.append(radial(setting, whole, n) / radial(setting, degree, n))
        pairings = _paired(setting, x, covariance, term.traces)
        counts = Counter(product(f for word in traces for f in factors(word, probe)) for traces in pairings)
        found += (product([*[num(k)] * (k > 1), *scales, value]) for value, k in counts.items())
    return total(found) if found or not body.shape else node("zeros", *body.shape)
