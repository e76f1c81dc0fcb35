"""Inner products beneath a mean or a limit."""

from __future__ import annotations

from verify.judge.kernel import Goal, Step, require, rule
from verify.judge.rules.logic import defined
from verify.language.calculus import derivative
from verify.language.domains import interval
from verify.language.rewrite import fresh, rebuild, replace, substitute, transform
from verify.language.tree import Expr, eq, node, total, var, walk
from verify.symbolic.tables.linearity import unaveraged


@rule("pointwise.stein", "Gaussian integration by parts")
def stein(goal: Goal) -> Step:
    """E[g(x) x] is the mean of ∇g, for a g that is a differentiable function of inner products with x.

    The gradient has to equal the other side without its expectations, which makes it integrable. So g is
    absolutely continuous on almost every line.
    """
    require(goal.conclusion.op == "eq" and goal.conclusion.args[0].op == "expect", "not the value of a mean")
    mean, value = goal.conclusion.args
    x, law, body = mean.args
    require(law.op == "gaussian" and len(x.shape) == 1, "not a standard Gaussian vector")
    require(body.op == "mul" and x in body.args and "expect" not in body.ops, "not a multiple of the vector")
    wider, y = goal.introducing(x, node("vectors", *x.shape))
    g = substitute(body.args[body.args[0] is x], {x.value: y})
    forms = [e for e in walk(g) if e.op == "dot" and y in e.args and e.free <= wider.domains.keys()]
    axes = [e.args[e.args[0] is y] for e in forms]
    require(forms and all(y.value not in a.free for a in axes), "no linear forms")
    names, free = dict[Expr, Expr](), goal
    taken = {*wider.domains, *(e.value for e in walk(g) if e.op in ("var", "fvar"))}
    for form in forms:
        free, names[form] = free.introducing(fresh(var("u"), taken), interval())
        taken.add(names[form].value)
    outer = replace(g, names)
    require(y.value not in outer.free, "the vector occurs outside the forms")
    slopes = [derivative(outer, u.value) for u in names.values()]
    back = {u.value: form for form, u in names.items()}
    gradient = total(substitute(slope, back) * axis for slope, axis in zip(slopes, axes, strict=True))

    def opened(e: Expr) -> Expr:
        return substitute(e.args[2], {e.args[0].value: y}) if e.args[1] is law and not e.value else e

    same = wider.showing(eq(gradient, unaveraged(value, opened)))
    return Step((same, *defined(free, outer, *slopes), *defined(goal, mean, value)), ("gaussian-moments",))


def _inner_product(a: Expr, b: Expr) -> Expr:
    for left, right in ((a, b), (b, a)):
        if left.op in ("add", "sub", "neg"):
            return rebuild(left, [_inner_product(part, right) for part in left.args])
        if left.op == "div":
            return _inner_product(left.args[0], right) / left.args[1]
        if left.op == "mul":
            array, scale = left.args if left.args[0].shape else left.args[::-1]
            return scale * _inner_product(array, right)
    return node("dot", *sorted((a, b), key=repr))


def multiplied_out(e: Expr) -> Expr:
    """``e`` with the inner products and norms of linear combinations expanded."""

    def change(part: Expr) -> Expr:
        if part.op == "fro":
            return node("sqrt", _inner_product(part.args[0], part.args[0]))
        return _inner_product(*part.args) if part.op == "dot" else part

    return transform(e, change)


@rule("pointwise.bilinear")
def bilinear(goal: Goal) -> Step:
    """The inner products and norms of linear combinations are multiplied out.

    Every coefficient and array is kept, so each value is the same and is defined at the same points.
    """
    require(goal.conclusion.size <= 2000, "too large to multiply out")
    return Step((goal.showing(multiplied_out(goal.conclusion)),))
