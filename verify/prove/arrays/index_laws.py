"""Finds the instances of laws that relate the entries and the basic sums of a goal."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import combinations, combinations_with_replacement, permutations

from verify.judge.kernel import Goal
from verify.judge.rules.arrays.matrix_laws import Use
from verify.language.rewrite import core
from verify.language.tree import Expr, walk
from verify.prove.arrays.citing import Sources
from verify.symbolic.indices.index_laws import Scalarised

MAX_SUMS = 12


def _of_hypotheses(reader: Scalarised, indices: list[Expr]) -> Iterator[Use]:
    """Each fact is put down to the fewest indices that give it."""
    for h in reader.hypotheses:
        wanted = set(reader.instances(h, indices))
        for some in (*combinations(indices, 1), *combinations(indices, 2), tuple(indices)):
            if not wanted <= reader.facts.keys() and wanted >= set(reader.instances(h, some)):
                yield "instance", (h, *some)


def _of_terms(reader: Scalarised, atoms: list[Expr], indices: list[Expr]) -> Iterator[Use]:
    for a in atoms:
        if a.op == "largest" or reader.is_nonnegative(a):
            sizes = a.args[0].shape or [reader.ranges[k.value] for k in reader.sums[a][0]]
            yield from (("term", (a, *cell)) for cell in reader.cells(sizes, indices))


def _between_sums(reader: Scalarised, sums: list[Expr]) -> Iterator[Use]:
    for c in sums:
        bounds = [a for a in sums if reader.terms(c, a) and reader.is_nonnegative(a)]
        for pair in combinations_with_replacement(bounds, 2):
            if pair[0] is not pair[1]:
                yield "cauchy-schwarz", (c, *pair)
            yield "product", (c, *pair)
        for a in bounds:
            yield "cauchy-schwarz", (c, a)
            if a is not c:
                yield from (("cauchy-schwarz", (c, a, a)), ("vanishing", (c, a)))


def _congruences(reader: Scalarised, indices: list[Expr]) -> Iterator[Use]:
    entries = [a for a in reader.met if a.op == "entry"]
    for i, j in permutations(indices, 2):
        once = i.op != "var" or indices.index(i) < indices.index(j)
        if (
            j.op == "var"
            and once
            and (j.value not in reader.ranges or reader.inside(i, reader.ranges[j.value]))
        ):
            for a in (a for a in entries if j in a.args[1:]):
                yield "congruence", (a, *(i if x is j else x for x in a.args[1:]))


def _candidates(reader: Scalarised, claim: Expr) -> Iterator[Use]:
    """Each is cited before the next is sought, so later ones are about the atoms that earlier ones bring."""
    indices = reader.indices(claim, *reader.facts)
    yield from _of_hypotheses(reader, indices)
    atoms = list(reader.met)
    yield from _of_terms(reader, atoms, indices)
    yield from _between_sums(reader, [a for a in atoms if a in reader.sums][:MAX_SUMS])
    if any(e.op == "piecewise" for e in walk(*map(reader.abstract, (claim, *reader.facts)))):
        yield from _congruences(reader, indices)


@lru_cache(maxsize=256)
def drafted(goal: Goal) -> tuple[Goal | None, Sources, int]:
    """The goal about scalars with every law that applies, where its facts come from, and the work done."""
    reader = Scalarised(goal)
    if reader.claim is None:
        return None, {}, reader.work
    reasons: dict[Expr, list[Use]] = {}  # of facts, and of the atoms that they bring
    for name, operands in () if reader.evident else _candidates(reader, reader.claim):
        before = {*reader.facts, *reader.met}
        if reader.cite(name, *operands):
            uses = [*(use for e in operands for use in reasons.get(e, ())), (name, operands)]
            reasons.update((e, uses) for e in (*reader.facts, *reader.met) if e not in before)
    draft = reader.statement()
    facts = (e for e in reasons if e in reader.facts)
    return draft, {core(reader.abstract(e)): partial(list, reasons[e]) for e in facts}, reader.work
