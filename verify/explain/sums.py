"""The weighted sums that end most proofs, written out from their fields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

from verify.explain.prose import LONGEST_FORMULA, Symbols, Words, listed, phrase
from verify.judge.kernel import Goal
from verify.judge.rules.scalars.squares import gap
from verify.language.classes import CLASSES
from verify.language.logic import normal
from verify.language.rewrite import core
from verify.language.tree import Expr, eq, le, num, product, total, var
from verify.symbolic.scalars.field import Algebra

ITEM = "– "


def _completed(members: Sequence[Expr], rows: Sequence[Sequence[Fraction]]) -> Iterator[Expr]:
    """A quadratic form as multiples of squares, by completing one square after another."""
    while members:
        pivot, *rest = rows[0]
        if not pivot:
            members, rows = members[1:], [row[1:] for row in rows[1:]]
            continue
        inner = total(
            [members[0], *(num(c / pivot) * q for c, q in zip(rest, members[1:], strict=True) if c)]
        )
        yield num(pivot) * inner**2
        members = members[1:]
        rows = [[x - row[0] * c / pivot for x, c in zip(row[1:], rest, strict=True)] for row in rows[1:]]


def as_squares(claim: Expr) -> Expr | None:
    """An identity between a comparison's gap and a sum of squares, if the gap is such a quadratic."""
    if claim.op not in ("le", "lt") or claim.args[0].shape or "oo" in claim.ops:
        return None
    algebra = Algebra()
    form = algebra.form(gap(claim))
    if not form.bottom.is_one() or form.top.total_degree() != 2:
        return None
    members = [*algebra.atoms, num(1)]
    rows = [[Fraction(0)] * len(members) for _ in members]
    for powers, c in form.top.terms():
        i, j = [*(place for place, k in enumerate(powers) for _ in range(k)), -1, -1][:2]
        rows[i][j] += Fraction(int(c.p), int(c.q)) / 2
        rows[j][i] += Fraction(int(c.p), int(c.q)) / 2
    squares = list(_completed(members, rows))
    holds = all(term.args[0].value > 0 for term in squares) and algebra.is_zero(total(squares) - gap(claim))
    return eq(gap(claim), total(squares)) if holds else None


def facts_of(goal: Goal, fields: dict[str, Any]) -> list[Expr]:
    """What a weighted sum uses, beside the denial of its conclusion."""
    denial = normal(goal.conclusion, negated=True)
    return list(dict.fromkeys(fact for _, facts in fields["terms"] for fact in facts if fact is not denial))


def weighted(goal: Goal, fields: dict[str, Any], symbols: Symbols) -> Iterator[Words]:
    denial, terms = normal(goal.conclusion, negated=True), fields["terms"]
    products = [product([weight, *map(gap, facts)]) for weight, facts in terms]
    squares = [w * square for w, *form in fields.get("squares", ()) for square in _completed(*form)]
    facts = facts_of(goal, fields)
    given = phrase("Since {facts}, no", facts=listed(map(symbols.cited, facts))) if facts else ["No"]
    direct = [denial] == list(terms[0][1]) and all(denial not in used for _, used in terms[1:])
    is_short = total(products + squares).size <= LONGEST_FORMULA
    if direct and is_short and denial.op == "lt" and (rest := products[1:] + squares):
        identity = eq(terms[0][0] * gap(goal.conclusion), total(rest))
        yield phrase("Expanding shows that {identity}.", identity=identity)
        yield [*given, " term on the right is negative."]
        return
    if any(denial in used for _, used in terms):
        yield phrase("Suppose that {denial}.", denial=denial)
    if is_short:
        yield phrase("Expanding shows that {identity}.", identity=eq(total(products + squares), 0))
    else:
        yield [f"The certificate has {len(products + squares)} weighted products and squares with the sum 0."]
    yield [*given, " term is negative and the first is positive, which is absurd."]


_LAWS = {
    "between": "{name}({first}, {last})",
    "orthogonal": "the optimality of the line search {first}",
    "dual": "Hölder's inequality for {first} and {last}",
    "minimum": "that {condition}, against {last}",
    "smooth": "the smoothness of {member} over a step with {condition}",
    "holds": "{condition}",
}


def _inequality(goal: Goal, member: str, which: int, *, plain: bool) -> tuple[str, Words]:
    """A name for one inequality of a member's class, and what it says."""
    domain = goal.domains[member]
    record, parameters, size = CLASSES[domain.op], domain.args[1:], var("d")
    subject: Words = [goal.variable(member)]
    if domain.value:
        record, parameters = CLASSES["convex"], ()
    elif record.name == "smooth_strongly_convex" and not plain:
        mu, L = parameters
        record, parameters = CLASSES["smooth_convex"], (num(1),)
        subject = phrase("({f} less a quadratic of curvature {mu}) over {gap}", f=subject, mu=mu, gap=L - mu)
    u, v = (SimpleNamespace(x=var(x, size), g=var(f"g_{x}", size), f=var(f"f_{x}")) for x in "uv")
    data = {"function": "values f and (sub)gradients g", "operator": "values g", "set": "normals g"}
    name = f"Q{which + 1 if which else ''}[{member}]"
    return name, phrase(
        "Write {name}(u, v) for the inequality {law}, which holds for the {data} of {subject}.",
        name=name,
        law=le(0, core(record.between(u, v, *parameters)[which])),
        data=data[record.members],
        subject=subject,
    )


def legend(goal: Goal, fields: dict[str, Any]) -> Iterator[Words]:
    """The meanings of the names that `weighed` uses."""
    for law, places, which, _ in fields["facts"]:
        if law == "between":
            yield _inequality(goal, fields["points"][places[0]][1], which, plain=fields.get("plain", False))[
                1
            ]


def weighed(goal: Goal, fields: dict[str, Any], symbols: Symbols) -> Iterator[Words]:
    """The inequalities of function classes, with their multipliers."""

    def weight(
        monomials: Sequence[tuple[Fraction, Sequence[int]]], by: Fraction, less: Sequence[int]
    ) -> Expr:
        def monomial(c: Fraction, powers: Sequence[int]) -> Expr:
            pairs = [(unit, k - j) for (unit, _), k, j in zip(fields["units"], powers, less, strict=True)]
            top = product([num(c / by), *(unit**k for unit, k in pairs if k > 0)])
            return top / product([unit**-k for unit, k in pairs if k < 0])

        written = total(monomial(*term) for term in monomials)
        return min(written, Algebra().simplified(written), key=lambda e: e.size)

    def point(place: int) -> Expr:
        e = fields["points"][place][0]
        is_at = e.op in ("call", "grad", "image", "member", "minimises")
        return next(a for a in e.args if a.op != "fvar") if is_at else e

    multiples = [m for m in fields["multiples"] if m]
    # A multiple of one positive term is divided out, so that the weights are those of the claim itself.
    scale: tuple[Fraction, Sequence[int]] = (Fraction(1), [0] * len(fields["units"]))
    if len(multiples) == len(multiples[0] if multiples else ()) == 1:
        c, powers = multiples[0][0]
        scale = c, [k * strict for k, (_, strict) in zip(powers, fields["units"], strict=True)]
    yield ["Add up, with these weights:" if fields["facts"] else "Expand both sides."]
    for law, places, which, monomials in fields["facts"]:
        of_condition = law in ("holds", "minimum", "smooth")
        at = places[of_condition:] or None
        member = fields["points"][at[0]][1] if at else ""
        named = phrase(
            _LAWS[law],
            name=_inequality(goal, member, which, plain=fields.get("plain", False))[0]
            if law == "between"
            else "",
            condition=symbols.cited(fields["conditions"][places[0]]) if of_condition else "",
            first=point(at[0]) if at else "",
            last=point(at[-1]) if at else "",
            member=goal.variable(member) if member else "",
        )
        yield [ITEM, weight(monomials, *scale), " times ", *named]
    factors = [weight(m, *scale) for m in multiples]
    result: Words = ["the claim"] if factors == [num(1)] else phrase("{m} times the claim", m=listed(factors))
    count = sum(len(members) for _, members, _ in fields["squares"])
    less = "" if not count else " less a square" if count == 1 else f" less a sum of {count} squares"
    yield phrase("The result is {result}{less}.", result=result, less=less)
