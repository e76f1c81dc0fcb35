"""Every entry of the operator table against everything that dispatches on operators.

A dispatcher has to give the value that the others give, or refuse. The examples are built from the table,
so an operator that is added later is tried too.
"""

from contextlib import suppress
from fractions import Fraction
from inspect import getclosurevars
from random import Random

import numpy as np
import pytest
from flint import ctx, fmpq

from verify.estimate.batch import Batch
from verify.estimate.batch_arrays import member
from verify.estimate.precise import approximate
from verify.estimate.quick import Quick
from verify.estimate.samples import literal, sample_member
from verify.evaluate.analysis import arithmetic, members
from verify.evaluate.boxes.intervals import IntervalArithmetic
from verify.evaluate.boxes.ranges import Interval
from verify.evaluate.boxes.taylor import coefficients
from verify.evaluate.point import ball
from verify.evaluate.point.interpreter import Scope
from verify.judge.support.estimates import Estimating
from verify.language.calculus import continuity, derivative
from verify.language.classes import CLASSES
from verify.language.codec import decode, encode
from verify.language.definedness import conditions
from verify.language.domains import DOMAINS, interval, membership, variable_in
from verify.language.errors import NoDerivative, Undecided, Undefined
from verify.language.laws import LAWS
from verify.language.rewrite import core, rebuild, replace, unguarded
from verify.language.shapes import ShapeError, signature, sizes
from verify.language.tree import OPERATORS, Operator, infinity, lt, node, num, var
from verify.notation.tex.latex import to_latex
from verify.notation.text.printer import to_text
from verify.report.scripts.source import NoScript, Source

X, K, AT = var("x"), var("k"), Fraction(3, 4)
VECTOR, MATRIX = literal([X, 1 - X], (2,)), literal([2, X, X, 1], (2, 2))
F = node("lambda", K, K * X)
G, PLANE = node("fvar", 2, value="g"), node("vectors", 2)
CONVEX = node("convex", PLANE, value="")
LETTERS = {
    "x": X, "N": X, "e": X, "v": VECTOR, "A": VECTOR, "M": MATRIX, "S": MATRIX, "t": lt(X, 1), "k": K,
    "V": K, "D": interval(0, 2, integers=True), "F": G,
}  # fmt: skip
NEAR = ("", False)
DATA = {
    "num": Fraction(2), "polygamma": 1, "diff": 1, "rounds_to": "0.8", "printed_as": "0.7",
    **dict.fromkeys(["limit", "diverges", "bigO", "littleo", "asymptotic"], NEAR),
}  # fmt: skip
# Those for which an argument for each letter of the pattern will not do.
SPECIAL = {
    "var": X,
    "fvar": node("call", node("fvar", value="f"), X),
    "lambda": node("call", F, X),
    "call": node("call", F, X),
    "oo": lt(X, node("oo")),
    "array": VECTOR,
    "piecewise": node("piecewise", 1, lt(1, X), X, lt(0, X)),
    "entry": node("entry", MATRIX, 0, 1),
    "sum": node("sum", K, 1, 3, K * X),
    "product": node("product", K, 1, 3, K + X),
    "integral": node("integral", K, 0, 1, K * X),
    "root": node("root", K, 0, 1, K - X),
    "inf": node("inf", K, 0, 1, (K - X) ** 2 + X),
    "sup": node("sup", K, 0, node("oo"), X - K - 1 / K),
    "gradient": node("gradient", var("w", 2), VECTOR, node("fro", MATRIX @ var("w", 2)) ** 2),
    "polygamma_of": node("polygamma_of", 2, X),
    "recur": node("recur", var("a"), K, X, 0, 2, var("a") * X + K),
    "tabulate": node("tabulate", K, 2, K + X),
    "tabulate2": node("tabulate2", K, var("j"), 2, 2, K + X),
    "truncated_polar": node("truncated_polar", MATRIX, 1),
    "zeros": node("zeros", 2),
    "eye": node("eye", 2),
    "quantity": node("quantity", X, value="q"),
    "measured": node("measured", X, value=("q", 0)),
    "reals": interval(0, X),
    "integers": interval(0, 2, integers=True),
    "sequences": node("sequences", var("a"), K, 1, 0, var("a")),
    "system": node("system", var("a"), var("b"), K, X, 1, 0, 2, var("b") * X, var("a") + K, value=0),
    "term": node("term", node("fvar", value="e"), 1) + X,
    "norm_p": node("norm_p", VECTOR, 3),
    "binomial_law": node("binomial_law", 2, X),
    "iid": node("iid", node("bernoulli", X)),
    "drawn": node("drawn", G),
    "finite_law": node("drawn", node("finite_law", MATRIX, VECTOR)),
    "belongs_to": node("belongs_to", G, node("convex", PLANE, value="")),
    **{op: node(op, PLANE, *[X] * len(c.parameters), value="") for op, c in CLASSES.items()},
    "quadratics": node("call", node("quadratics", CONVEX, MATRIX, VECTOR, 0), VECTOR),
    "interpolant": node("call", node("interpolant", CONVEX, VECTOR, VECTOR, 0, 0), VECTOR),
    "finite_stream": node("term", node("finite_stream", VECTOR), 0),
    "uniform": node("uniform", 0, X),
    "expect": node("expect", K, node("bernoulli", X), K),
    "bernoulli": node("bernoulli", X),
}


def example(op):
    """A value or a condition in x that uses the operator."""
    e = SPECIAL.get(op)
    if e is None:
        rule = getclosurevars(OPERATORS[op].typed).nonlocals
        letters = LETTERS if rule["kind"] in ("number", "truth") else LETTERS | {"x": num(2)}
        e = node(op, *(letters[c] for c in rule["pattern"].rstrip("*")), value=DATA.get(op))
    if e.kind == "domain":
        return node("exists", variable_in("u", e), e, lt(0, X))
    if e.kind == "law" and OPERATORS[e.op].of_functions:
        u = variable_in("u", e)
        return node("expect", u, e, X * node("term", u, 0))
    if e.kind == "law":
        u = var("u", *e.shape)
        return node("expect", u, e, X * (node("dot", u, u) if u.shape else u * u))
    return e


def middle(value):
    if isinstance(value, Interval):
        return float(value.ball())
    return np.vectorize(middle)(value) if isinstance(value, np.ndarray) else float(value)


def in_floats(e):
    found = Batch().evaluate(e, {"x": np.array([float(AT)])})
    if np.isnan(found).any():
        raise Undefined
    found = np.broadcast_to(found, (1, *found.shape[found.ndim - len(e.shape) :]))[0]
    return found > 0 if e.kind == "truth" else found


def in_series(e):
    if e.shape or e.kind != "number":
        raise Undecided
    return coefficients(e, "x", {"x": fmpq(3, 4)}, 2)[0]


ARITHMETICS = {
    "balls": lambda e: ball.enclose(e, {"x": num(AT)}),
    "analysis": lambda e: arithmetic.enclose(e, {"x": num(AT)}),
    "quick": lambda e: arithmetic.enclose(e, {"x": num(AT)}, kind=Quick),
    "estimates": lambda e: Estimating().value(e, Scope({"x": fmpq(3, 4)})),
    "intervals": lambda e: IntervalArithmetic().value(e, Scope({"x": Interval.of(AT)})),
    "series": in_series,
    "floats": in_floats,
    "mpmath": lambda e: approximate(e, {"x": num(AT)}, digits=20),
}


def answers(e):
    found = {}
    for name, evaluate in ARITHMETICS.items():
        with suppress(Undecided), ctx.workprec(128):
            if (value := evaluate(e)) is not None:
                found[name] = middle(value)
    return found


@pytest.mark.parametrize("op", OPERATORS)
def test_each_operator_is_handled_or_refused(op):
    written = example(op)
    e = core(written)
    assert op in written.ops
    assert decode(encode(written)) is written
    assert to_text(written) and to_latex(written)
    with suppress(NoScript):
        compile(Source([e], ["x"], []).text(e), "script", "eval")
    found = answers(e)
    for name, value in found.items():
        drawn = name == "floats" and e.op == "expect" and e.args[0].shape
        assert value == pytest.approx(next(iter(found.values())), 0.2 if drawn else 1e-5, 1e-5), name
    if "balls" in found:
        assert all(ball.decide(c, {"x": num(AT)}) is not ball.Outcome.FALSE for c in conditions(e))
    if "balls" in found and e.kind == "number":
        with suppress(NoDerivative, Undefined):
            slope, h = middle(ARITHMETICS["balls"](core(derivative(e, "x")))), Fraction(1, 10**7)
            moved = middle(ball.enclose(e, {"x": num(AT + h)}))
            assert slope == pytest.approx((moved - found["balls"]) / float(h), abs=1e-4)


@pytest.mark.parametrize("op", OPERATORS)
def test_no_value_outlives_an_operand_that_the_rules_take_as_evaluated(op):
    e = core(example(op))
    for part in unguarded(e):
        bound, outside, _ = OPERATORS[part.op].split(part.args)
        for i, a in enumerate(outside, len(bound)):
            if a.kind != "number" or infinity(a) or infinity(part) or part.op in ("var", "fvar"):
                continue
            with suppress(ShapeError):
                spoilt = a / (X - X)
                whole = replace(e, {part: rebuild(part, [*part.args[:i], spoilt, *part.args[i + 1 :]])})
                if spoilt in unguarded(whole):
                    assert members.decide(node("defined", whole), {"x": num(AT)}) is not ball.Outcome.TRUE


def test_every_domain_and_law_has_a_record():
    kinds = {op: getclosurevars(o.typed).nonlocals.get("kind") for op, o in OPERATORS.items()}
    kinds |= dict.fromkeys(CLASSES, "domain")
    assert {op for op, kind in kinds.items() if kind == "domain"} == DOMAINS.keys()
    assert {op for op, kind in kinds.items() if kind == "law"} == LAWS.keys()


STRANGERS = {
    "scalar": Operator(signature("x")),
    "pair": Operator(signature("xx")),
    "of_matrix": Operator(signature("S")),
    "to_matrix": Operator(signature("S", shape=lambda a: a.shape)),
    "condition": Operator(signature("x", "truth")),
    "binder": Operator(signature("kxx"), binds=1, bodies=1),
    "opaque": Operator(signature("x"), opaque=True),
    "law_of_scalars": Operator(signature("x", "law")),
    "law_of_vectors": Operator(signature("x", "law", sizes)),
    "set_of_vectors": Operator(signature("x", "domain", sizes)),
    "set_of_functions": Operator(signature("x", "domain", sizes), of_functions=True),
}


@pytest.fixture(params=STRANGERS)
def stranger(request, monkeypatch):
    """The name of an operator that has an entry in the table, and that nothing else knows."""
    name = f"new_{request.param}"
    monkeypatch.setitem(OPERATORS, name, STRANGERS[request.param])
    return name


def test_an_unknown_operator_has_no_value_derivative_or_script(stranger):
    e = example(stranger)
    assert answers(e) == {}
    if e.kind == "number":
        assert continuity(e, "x") is None
        with pytest.raises(NoDerivative):
            derivative(e, "x")
    if e.op != "exists":
        with pytest.raises(NoScript):
            Source([e], ["x"], []).text(e)


def test_an_unknown_domain_has_no_members(monkeypatch):
    monkeypatch.setitem(OPERATORS, "new_set", STRANGERS["set_of_vectors"])
    domain = node("new_set", 2)
    for attempt in (
        lambda: membership(VECTOR, domain),
        lambda: sample_member(domain, {}, Random(0)),
        lambda: member("new_set", np.ones(2)),
    ):
        with pytest.raises(Undecided):
            attempt()
