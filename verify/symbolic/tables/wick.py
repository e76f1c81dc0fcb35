"""The mean of a polynomial in a matrix X of independent standard normals, at every size, by Wick's theorem.

A number is a sum of products of traces of words, in which a vector is a matrix of one column.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import reduce
from typing import NamedTuple, TypeAlias

from verify.language.tree import Expr, integer, node, num, product, total
from verify.symbolic.tables.integrands import NotTabled, Setting

MAX_FACTORS = 8
# Each array, and whether it is transposed.
Word: TypeAlias = tuple[tuple[Expr, bool], ...]


class Term(NamedTuple):
    """Fixed numbers, times traces, times a word that is empty in a number."""

    scales: tuple[Expr, ...] = ()
    traces: tuple[Word, ...] = ()
    word: Word = ()


def _flipped(word: Word) -> Word:
    return tuple((a, not turned) for a, turned in reversed(word))


def _terms(setting: Setting, x: Expr, e: Expr) -> list[Term]:
    def of(part: Expr, *, turned: bool = False) -> list[Term]:
        return [t._replace(word=_flipped(t.word)) if turned else t for t in _terms(setting, x, part)]

    def times(left: list[Term], right: list[Term]) -> list[Term]:
        setting.spend(len(left) * len(right))
        return [Term(s.scales + t.scales, s.traces + t.traces, s.word + t.word) for s in left for t in right]

    def closed(terms: list[Term]) -> list[Term]:
        return [Term(t.scales, (*t.traces, t.word)) for t in terms]

    if e is x or x.value not in e.free:
        return [Term(word=((setting.defined(e), False),)) if e.shape else Term((setting.defined(e),))]
    match e.op, e.args:
        case "add" | "sub", (a, b):
            return of(a) + of(b if e.op == "add" else -b)
        case "neg", (a,):
            return times(of(num(-1)), of(a))
        case "mul", (a, b):
            return times(of(a), of(b))
        case "div", (a, b) if x.value not in b.free:
            return times(of(a), of(1 / b))
        case "transpose", (a,):
            return of(a, turned=True)
        case "outer", (a, b):
            return times(of(a), of(b, turned=True))
        case "trace", (a,):
            return closed(of(a))
        case "dot" | "matmul", (a, b) if not e.shape:
            return closed(times(of(a, turned=True), of(b)))
        case "matmul", (a, b):
            return times(of(a), of(b)) if len(a.shape) == 2 else times(of(b, turned=True), of(a))
        case "pow", (a, k) if 1 <= (count := integer(k) or 0) <= MAX_FACTORS:
            square = a.op == "fro" and count % 2 == 0
            return reduce(times, [of(node("dot", *a.args * 2))] * (count // 2) if square else [of(a)] * count)
    raise NotTabled(f"{e.op} of a random matrix")


def _paired(setting: Setting, x: Expr, traces: tuple[Word, ...]) -> Iterator[tuple[Word, ...]]:
    """The products of fixed traces that add up to the mean. The first X is paired with each other one."""
    setting.spend(1)
    places = [(i, j) for i, word in enumerate(traces) for j, (a, _) in enumerate(word) if a is x]
    if len(places) > MAX_FACTORS:
        raise NotTabled("a high degree")
    if not places:
        yield traces
        return
    (i, j), (rows, columns) = places[0], (((node("eye", n), False),) for n in x.shape)

    def after(word: Word, place: int) -> Word:
        """The A for which the trace is that of X A."""
        rest = word[place + 1 :] + word[:place]
        return _flipped(rest) if word[place][1] else rest

    first, others = after(traces[i], j), traces[:i] + traces[i + 1 :]
    for k, (a, turned) in enumerate(first):
        if a is x:
            # E tr(X A Xᵀ B) = tr A tr B, and E tr(X A X B) = tr(A Bᵀ).
            A, B = first[:k], first[k + 1 :]
            joined = (columns + A, rows + B) if turned else (columns + A + _flipped(B),)
            yield from _paired(setting, x, others + joined)
    for n, word in enumerate(others):
        for k in (k for k, (a, _) in enumerate(word) if a is x):
            # E tr(X A) tr(X B) = tr(A Bᵀ).
            joined = (columns + first + _flipped(after(word, k)),)
            yield from _paired(setting, x, others[:n] + others[n + 1 :] + joined)


def _factors(word: Word, probe: Expr) -> Iterator[Expr]:
    """Those of a fixed trace. The inner product of a vector with the probe is given as that vector."""
    letters = [letter for letter in word if letter[0].op != "eye"]
    starts = [i for i, (a, turned) in enumerate(letters) if len(a.shape) == 1 and turned]
    if not starts:
        matrices = [a.T if turned else a for a, turned in letters]
        yield node("trace", reduce(Expr.__matmul__, matrices)) if matrices else word[0][0].shape[0]
    for begin, end in zip(starts, [*starts[1:], *(i + len(letters) for i in starts[:1])], strict=True):
        chain = tuple((letters * 2)[begin:end])
        (u, _), *middle, (v, _) = _flipped(chain) if chain[-1][0] is probe else chain
        for a, turned in reversed(middle):
            v = (a.T if turned else a) @ v
        yield v if u is probe else node("dot", u, v)


def matrix_mean(setting: Setting, x: Expr, body: Expr) -> Expr:
    """Of a number or a vector. Raises ``NotTabled``."""
    if len(body.shape) > 1:
        raise NotTabled("a random matrix")
    probe = setting.fresh(*body.shape)
    terms = _terms(setting, x, node("dot", probe, body) if body.shape else body)
    found = [
        product([*term.scales, *(f for word in traces for f in _factors(word, probe))])
        for term in terms
        for traces in _paired(setting, x, term.traces)
    ]
    return total(found) if found or not body.shape else node("zeros", *body.shape)
