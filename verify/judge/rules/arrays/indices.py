"""Vectors and matrices of every size, through their entries at indices that are left general."""

from __future__ import annotations

from collections.abc import Sequence

from verify.judge.kernel import Goal, Step, require, rule, term
from verify.judge.rules.arrays.matrix_laws import Use, defined_in_turn
from verify.judge.rules.logic import defined
from verify.language.domains import applied, interval
from verify.language.rewrite import core, substitute
from verify.language.tree import Expr, all_of, eq, infinity, le, node, num, total, var
from verify.symbolic.indices.index_laws import LAWS, Scalarised


@rule("indices.generic", "sums over entries at every size")
def generic(goal: Goal, *, laws: Sequence[Use] = ()) -> Step:
    """Make each entry and each basic sum a scalar variable, and assume the listed facts about them."""
    reader = Scalarised(goal)
    require(reader.claim is not None, "not a comparison, or a size is not seen to be a positive integer")
    for name, operands in laws:
        require(name in LAWS and operands, f"there is no law {name}, or it has no operands")
        require(reader.cite(name, *map(core, operands)), f"the law {name} does not apply")
    return Step((reader.statement(), *defined_in_turn(goal, goal.conclusion)))


@rule("averages.combination", "term by term")
def combination(
    goal: Goal, *, sums: Sequence[tuple[Expr, Expr]], vanishes: bool, function: Expr | None = None
) -> Step:
    """Assume that a linear combination of finite sums is not negative, or is zero, if each term is so.

    ``sums`` lists coefficients with sums over one range. The whole is at least each of its terms. With a
    ``function`` F, term k is compared with F(k + 1) - F(k) in place of 0, and these telescope.
    """
    pairs = [(term(goal, c), term(goal, s)) for c, s in sums]
    require(pairs and all(s.op == "sum" and not s.shape and not c.shape for c, s in pairs), "not sums")
    ends, primitive = pairs[0][1].args[1:3], None if function is None else term(goal, function, "function")
    require(primitive is None or primitive.op == "lambda", "not a formula")
    require(all(s.args[1:3] == ends for _, s in pairs), "the ranges differ")
    require(not any(map(infinity, ends)), "not a finite sum")

    def combined(parts: list[Expr]) -> Expr:
        return total(e if c is num(1) else c * e for (c, _), e in zip(pairs, parts, strict=True))

    def at(index: Expr) -> Expr:
        return combined([substitute(s.args[3], {s.args[0].value: index}) for _, s in pairs])

    def growth(a: Expr, b: Expr) -> Expr:
        return num(0) if primitive is None else core(applied(primitive, b + 1) - applied(primitive, a))

    whole, indices = combined([s for _, s in pairs]), interval(*ends, integers=True)
    relation = eq if vanishes else le
    each, index = goal.introducing(var("k"), indices)
    members = [goal.variable(name) for name, domain in goal.variables if domain is indices]
    bounds = [le(at(member), whole) for member in members if primitive is None and not vanishes]
    # The range may be empty, so a true term says nothing of the ends and the coefficients.
    sides = [
        *(node("is_integer", end) for end in ends),
        *[le(ends[0], ends[1] + 1)]
        * (primitive is not None and primitive.args[0].value in primitive.args[1].free),
        *(node("defined", c) for c, _ in pairs if c.op != "num"),
    ]
    wider, general = (
        goal.assuming(relation(growth(*ends), whole), *bounds),
        relation(growth(index, index), at(index)),
    )
    return Step((each.showing(general), goal.showing(all_of(sides)), wider, *defined(goal, growth(*ends))))
