"""The reference itself, on claims whose meaning can be worked out by hand."""

import ast
from pathlib import Path

import pytest

from .ambiguity import Refused
from .compare import generated
from .rewritings import formulas
from .scope import Reading
from .semantics import outcome
from .syntax import parse, parse_domain, write

DECLARATIONS = {
    "forall": {"x": "real", "n": "integer [1, oo)", "gamma": "function"},
    "random": {"z": "normal(x, 2)", "w": "discrete([0, 3], [1/3, 2/3])"},
    "let": {"y": "x^2", "square": "k^2", "pole": "Limit(1/k^2, k, 0)"},
    "define": {
        "centre(u)": "u - E(u)", "D(u)": "diff(u, x)", "total(u)": "Sum(u*k, (k, 1, 2))", "one(u)": "1",
        "same(u)": "u", "mixed(u)": "E(u*z)",
    },
    "sequence": {
        "a": {"index": "n", "from": 1, "start": "x", "next": "a[n] + n"},
        "F": {"index": "t", "from": 0, "start": ["0", "1"], "next": "F[t] + F[t - 1]"},
        "b": {"index": "t", "from": 0, "start": "1", "next": "b[t] + c[t]"},
        "c": {"index": "k", "from": 0, "start": "2", "next": "b[k + 1]*c[0]"},
    },
}  # fmt: skip
POINT = {"x": "3", "n": "1", "gamma": "s -> -s"}
OUTCOMES = {
    "true": [
        "-2^2 == -4 and 2^3^2 == 512 and 2^-1 == 0.5 and 0^0 == 1 and 1 < 2 <= 2 and not 1 < 3 < 2",
        "gamma(x) == -3 and sqrt(9/4) == 3/2 and floor(-pi) == -4 and 2.718 < exp(1) < 2.719",
        "x > 0 or 1/0 > 0", "Sum(k, (k, 1, 1/2)) == 0", "Sum(square, (k, 1, 3)) == 14",
        "Sum(x*y, (x, 1, 2)) == 27", "Sum(total(k), (k, 1, 3)) == 18", "Integral(k^2, (k, x, 0)) == -9",
        "diff(y, (x, 1)) == 2", "D(y*x) == 27", "diff(1/x, x, 2) == 2/27", "diff(abs(k)*k, (k, 0)) == 0",
        "diff(E(z^2), x) == 6", "Limit((y - 9)/(x - 3), x, 3) == 6", 'Limit(floor(k), k, 1, "-") == 0',
        "pole == oo and pole != -oo", "bigO(y, x^2, x, oo) and not littleo(y, x^2, x, oo)",
        "asymptotic(x + y, x, x, 0)", "root(y - 4, (x, 0, oo)) == 2", "E(centre(z)^2) == 4",
        "E(z*w) == 6 and P(w > 1) == 2/3", 'E((k - E(k))^2, (k, "uniform(0, 6)")) == 3',
        'E(E(k/j, (k, "normal(0, 1)")), (j, "normal(0, 1)")) == 0', "a[4] == 9 and diff(a[2], x) == 1",
        "iterate(k -> k^2, 2, x) == 256", "recur(s, k, 1, 1, 4, s*k) == 6",
        "tabulate(square, (k, 3))[2] == 4",
        "F[10] == 55 and c[2] == 18", "system(u, (t, 0, 2), (s, 1, s + u), (u, 2, s)) == 3",
        "Var(z) == 4 and Cov(w, 2*w) == 4", 'E(k^2, (k, "binomial(2, 1/2)")) == 3/2', "Theta(y, 2*x^2, x, 0)",
        "[1, 2]*[3, x] + 1 == [4, 7] and [1, 2] != [1, 3] and not [1, 2] < [2, 2]",
        "min(k^2, (k, -1, 2)) == 0",
        "norm([3, -4]) == 5 and norm([3, -4], oo) == 4 and max(Matrix([[1, 2], [4, 3]])[1]) == 4",
        'exists(k, "integer [0, 1]", 1/k == 1)', 'not forall(k, "real", k < 1)',
    ],
    "false": ["x == 2", "diff(y, x) == 0", 'forall(k, "integer [0, 1]", 1/k == 2)'],
    "undefined": [
        "one(1/(x - 3)) == 1", "Sum(k, (k, 1, 5/2)) == 3", "diff(abs(k), (k, 0)) == 0", "a[0] == 0",
        "diff(k + (-k^2)^(3/2), (k, 0)) == 1", "Limit(sqrt(k), k, 0) == 0", "Limit(sign(k), k, 0) == 0",
        "same(pole) == oo", "Integral(1/k, (k, -1, 1)) == 0", "root(y - 4, (x, -3, 3)) == 2",
        'E(k/j, (k, "normal(0, 1)"), (j, "normal(0, 1)")) == 0', 'forall(f, "function(n - 1)", True)',
    ],
    "unknown": ["sqrt(2)^2 == 2", "P(z > 0) > 0", "Limit(exp(k), k, 0) == 1", 'forall(k, "real", k^2 >= 0)'],
}  # fmt: skip


@pytest.mark.parametrize(("expected", "show"), [(e, show) for e, shows in OUTCOMES.items() for show in shows])
def test_outcome(expected, show):
    assert outcome(Reading(DECLARATIONS | {"show": show}), POINT) == expected


@pytest.mark.parametrize("hypothesis", ["x < 0", "1/(x - 3) > 0"])
def test_a_point_that_misses_a_hypothesis_is_left_out(hypothesis):
    assert outcome(Reading(DECLARATIONS | {"assume": hypothesis, "show": "False"}), POINT) == "left out"


@pytest.mark.parametrize(
    "term",
    [
        "z",
        "square",
        "Integral(x*y, (x, 0, 1))",
        "Sum(y, (x, 1, 3))",
        "mixed(z)",
        "Sum(x*diff(y, x), (x, 1, 2))",
    ],
)
def test_refusal(term):
    with pytest.raises(Refused):
        Reading(DECLARATIONS | {"show": f"{term} == 0"})


def test_written_trees_parse_back():
    for seed in range(100):
        for keys, tree in formulas(generated(seed)[0]):
            assert (parse_domain if keys[0] in ("forall", "random") else parse)(write(tree)) == tree


@pytest.mark.parametrize(
    "name", ["ambiguity", "calculus", "evaluate", "scope", "semantics", "syntax", "values", "variables"]
)
def test_the_reference_imports_nothing_of_the_product(name):
    statements = ast.walk(ast.parse(Path(__file__).with_name(f"{name}.py").read_text()))
    imports = " ".join(ast.unparse(s) for s in statements if isinstance(s, ast.Import | ast.ImportFrom))
    assert not {"verify", "numerics", "product", "twin", "compare"} & set(imports.replace(".", " ").split())
