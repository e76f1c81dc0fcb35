"""Function variables as formulas with unknown coefficients, which the search treats as any other numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from verify.language.domains import everywhere
from verify.language.rewrite import core, fresh, substitute
from verify.language.statement import Statement
from verify.language.tree import Expr, eq, node, total, truth, var, walk

Unknown = Callable[..., Expr]


def _polynomial(z: Expr, unknown: Unknown) -> Expr:
    if not z.shape:
        return total([unknown(), unknown() * z, unknown() * z**2, unknown() * z**3])
    return unknown() + node("dot", unknown(*z.shape), z) + unknown() * node("dot", z, z)


def _wave(z: Expr, unknown: Unknown) -> Expr:
    phase = node("dot", unknown(*z.shape), z) if z.shape else unknown() * z
    return unknown() + unknown() * node("sin", phase + unknown())


def _line_but_at(place: Expr, z: Expr, unknown: Unknown) -> Expr:
    if z.shape:
        return _polynomial(z, unknown)
    return node("piecewise", unknown(), eq(z, place), unknown() + unknown() * z, truth(True))


def with_coefficients(statement: Statement) -> Iterator[tuple[Statement, dict[str, Expr]]]:
    """Statements in which the functions of all kinds have one form, each with the lambdas that it uses."""
    names = [name for name, domain in statement.variables if domain.op == "functions"]
    if not names or any(not d.free.isdisjoint(names) for d in statement.domains.values()):
        return
    calls = (e.args[1] for e in walk(*statement.formulas) if e.op == "call")
    places = [x for x in dict.fromkeys(calls) if not x.free and not x.shape][:3]
    forms: list[Callable[[Expr, Unknown], Expr]] = [_polynomial, _wave]
    for form in forms + [partial(_line_but_at, x) for x in places]:
        variables = {name: domain for name, domain in statement.variables if name not in names}

        def unknown(*shape: Expr, variables: dict[str, Expr] = variables) -> Expr:
            c = fresh(var("c", *shape), {*variables, *names})
            variables[c.value] = everywhere(*shape)
            return c

        arguments = {name: fresh(var("z", *statement.domains[name].shape), variables) for name in names}
        lambdas = {name: node("lambda", z, form(z, unknown)) for name, z in arguments.items()}
        *hypotheses, conclusion = (
            core(substitute(e, lambdas)) for e in (*statement.hypotheses, statement.conclusion)
        )
        yield Statement(tuple(variables.items()), tuple(hypotheses), conclusion), lambdas
