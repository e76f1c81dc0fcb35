import json
import pickle

import pytest

from numerics.errors import InputError
from verify.language.calculus import derivative
from verify.language.codec import decode, encode
from verify.language.definedness import conditions
from verify.language.rewrite import canonical, core, substitute
from verify.language.tree import num, var
from verify.notation.text.claimfile import statement
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text

DOMAINS = statement("True", forall={"x": "real", "k": "real", "n": "integer"}).domains


def read(text):
    return core(parse_formula(text, DOMAINS))


def test_equal_trees_are_one_object():
    e = read("x/x + 1")
    assert e is var("x") / var("x") + 1 is pickle.loads(pickle.dumps(e))
    assert e is not read("1 + x/x")


def test_substitution_renames_a_binder_that_would_capture():
    e = substitute(read("Sum(k*x, (k, 1, n))"), {"x": var("k")})
    assert canonical(e) is canonical(read("Sum(j*k, (j, 1, n))"))
    assert canonical(e) is not canonical(read("Sum(k*k, (k, 1, n))"))


def test_constants_fold_only_where_they_are_defined():
    assert read("0**0") is num(1)
    assert [read(text).op for text in ("1/0", "0**-1", "(-8)**(1/3)", "0*(1/x)")] == [
        "div",
        "pow",
        "pow",
        "mul",
    ]


@pytest.mark.parametrize(
    ("text", "needed"),
    [
        ("x/2", []),
        ("log(x)/k", ["0 < x", "k != 0"]),
        ("x > 0 and log(x) < 1", ["not 0 < x or 0 < x"]),
        ("Sum(x, (k, 1, oo))", ["defined(Sum(x, (k, 1, oo)))"]),
    ],
)
def test_conditions_for_being_defined(text, needed):
    assert [to_text(c) for c in conditions(read(text))] == needed


def test_a_derivative_is_undefined_at_a_kink():
    assert core(substitute(derivative(read("x**3/(1 + x)"), "x"), {"x": num(1)})) is read("5/4")
    assert [to_text(c) for c in conditions(derivative(read("abs(x)"), "x"))] == ["abs(x) != 0"]


def test_statements_survive_json_and_damage_is_noticed():
    claim = statement("Limit(x/n, n, oo) < 1e-5000", forall={"x": "real [0, 1)"}, assume=["x != 1/3"])
    document = json.loads(json.dumps(encode(claim)))
    assert decode(document) == claim
    document["nodes"][-1].pop()
    with pytest.raises(InputError):
        decode(document)


def test_fixing_a_variable_keeps_its_domain_as_a_hypothesis():
    fixed = statement("x < 5", forall={"x": "real (0, 1]"}).fixing({"x": num(7)})
    assert [to_text(h) for h in fixed.hypotheses] == ["0 < 7", "7 <= 1"]
