"""False goals that lean on infinity, on undefined parts, or on data that no prover would write."""

import pytest

from numerics.errors import InputError
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.evidence import Shows
from verify.judge.kernel import Refused, apply
from verify.judge.witnesses import obligation
from verify.language.codec import decode, encode
from verify.language.definedness import conditions
from verify.language.domains import interval
from verify.language.logic import normal
from verify.language.rewrite import core
from verify.language.statement import Statement
from verify.language.tree import all_of, eq, le, node, num, truth, var
from verify.notation.text.claimfile import statement
from verify.symbolic.words.reader import Invariants

OO, X, Y = node("oo"), var("x"), var("y")
Z3 = {"solver": "nlsat", "steps": 20}


@pytest.mark.parametrize("e", [OO, -OO, OO + 1])
def test_infinity_is_not_a_defined_value(e):
    with pytest.raises(Refused):
        apply("algebra.z3", Statement((), (), node("defined", e)), Z3)
    with pytest.raises(Refused):
        apply("logic.exhibit", statement('exists(x, "real", forall(y, "real", y < x))').core(), {"value": e})
    with pytest.raises(Refused):
        obligation(statement("x < oo", forall={"x": "real"}), Shows.COUNTEREXAMPLE, {"x": e})
    assert not apply("algebra.z3", statement("x < oo", forall={"x": "real"}).core(), Z3).subgoals


def test_an_infinite_limit_is_not_rewritten_to_infinity():
    goal = statement("Limit(x, x, oo) > 5").core()
    with pytest.raises(Refused):
        apply("logic.rewrite", goal, {"old": goal.conclusion.args[1], "new": OO})


def test_a_limit_differs_from_infinity_exactly_when_it_does_not_equal_it():
    differs, equals = (statement(f"Limit(x, x, oo) {op} oo").core().conclusion for op in ("!=", "=="))
    assert differs is core(normal(equals, negated=True))


@pytest.mark.parametrize("name", ["#", "#1"])
def test_a_quantifier_given_to_z3_captures_no_variable(name):
    claim = node("forall", Y, interval(), eq(Y, var(name)))
    with pytest.raises(Refused):
        apply("algebra.z3", Statement(((name, interval()),), (), claim), Z3)


def test_an_index_under_a_guard_need_not_be_defined():
    goal = statement(
        "sign(m) + v[j]*eye(n)[j, 0] >= 1 + v[0]*eye(n)[j, 0]",
        forall={"n": "integer [2, oo)", "m": "integer [0, oo)", "j": "integer [0, n - 1]", "v": "vector(n)"},
        assume=["Piecewise((v[floor(1/m)], m >= 1), (0, True)) >= 0"],
    ).core()
    scalar = apply("indices.generic", goal).subgoals[0]
    point = {name: num(2 * (name == "n")) for name in scalar.domains}
    assert decide(all_of(scalar.facts()), point) is Outcome.TRUE


def test_a_matrix_vanishes_with_the_factor_that_its_transpose_brings():
    goal = statement("c < 1", forall={"c": "real", "n": "integer [1, oo)"}).core()
    ring = Invariants(goal)
    n, c = ring.size(var("n")), ring.value(var("c"))
    a, b, d = (ring.letter(n, n, 1, symmetric=True) for _ in range(3))
    ring.relate(ring.times(d, b) - ring.times(a, d).scaled(c))
    scale, support = ring._support(ring.times(b, d))
    assert (scale, support) == (c, ring.times(a, d))


def test_an_empty_sum_of_arrays_needs_a_size():
    claim = statement("trace(Sum(eye(n), (k, 1, 0))) == 0", forall={"n": "integer [0, oo)"}).core().conclusion
    assert decide(claim, {"n": num(0)}) is Outcome.UNDEFINED
    assert decide(all_of(conditions(claim)), {"n": num(0)}) is Outcome.FALSE


@pytest.mark.parametrize(
    ("text", "bad"),
    [
        ("trace(eye(n)) == n", 0),
        ("trace(eye(n - 1)) == n - 1", 1),
        ("trace(eye(n/2)) == n/2", 3),
        ("norm(tabulate(1, (i, n)))^2 == n", 0),
        ('E(dot(x, x), (x, "sphere(n)")) == 1', 0),
        ('E(dot(x, x), (x, "gaussian(n)")) == n', -1),
    ],
)
def test_a_witness_may_give_an_array_an_impossible_size(text, bad):
    claim = statement(text, forall={"n": "integer"}).core()
    for n, expected in ((bad, Outcome.TRUE), (4, Outcome.FALSE)):
        assert decide(obligation(claim, Shows.UNDEFINED, {"n": num(n)}).conclusion) is expected


@pytest.mark.parametrize("quantifier", ["forall", "exists"])
@pytest.mark.parametrize("domain", ["vector(n)", "matrix(2, n)", "psd(n)", "function(n)"])
def test_a_quantifier_over_an_impossible_size_is_undefined_and_not_empty(quantifier, domain):
    claim = statement(f'{quantifier}(x, "{domain}", n >= 0)', forall={"n": "integer"}).core().conclusion
    assert decide(all_of(conditions(claim)), {"n": num(0)}) is Outcome.FALSE
    assert decide(all_of(conditions(claim)), {"n": num(1)}) is Outcome.TRUE


def test_an_impossible_size_behind_a_guard_is_not_reached():
    claim = statement("n >= 1 and trace(eye(n)) == n", forall={"n": "integer"}).core()
    assert decide(obligation(claim, Shows.COUNTEREXAMPLE, {"n": num(0)}).conclusion) is Outcome.TRUE


def test_no_array_is_a_witness_for_an_impossible_size():
    claim = statement("dot(x, x) > 0", forall={"n": "integer", "x": "vector(n)"}).core()
    with pytest.raises(Refused):
        obligation(claim, Shows.COUNTEREXAMPLE, {"n": num(0), "x": node("array", 0, value=(1,))})


def test_a_derivative_at_an_impossible_size_is_undefined():
    assert decide(statement("diff(trace(eye(x)), (x, 0)) == 1").core().conclusion) is Outcome.UNDEFINED


@pytest.mark.parametrize("value", ["eigmax({})", "eigmin({})", "eigvals({})[0]"])
@pytest.mark.parametrize(
    ("rows", "expected"), [("[[1, -1], [1, 1]]", Outcome.UNDEFINED), ("[[1, 1], [0, 1]]", Outcome.UNKNOWN)]
)
def test_eigenvalues_that_are_not_real_are_undefined(value, rows, expected):
    assert decide(statement(value.format(f"Matrix({rows})") + " == 1").core().conclusion) is expected


def test_the_terms_of_a_sum_have_one_size():
    with pytest.raises(InputError, match="size"):
        statement("trace(Sum(eye(k), (k, 1, 2))) == 3")


def test_a_witness_for_a_sequence_has_no_term_before_its_first():
    domain, k = node("sequences", X, Y, 1, 1, X), var("k")
    early = node("call", node("fvar", value="a"), 0)
    claim = Statement((("a", domain),), (le(0, early),), truth(False))
    needed = obligation(claim, Shows.EXAMPLE, {"a": node("lambda", k, 1)}).conclusion
    assert decide(needed.args[-1]) is Outcome.UNDEFINED


@pytest.mark.parametrize(
    "entry",
    [
        ["integers", [True, -5], 0, 0],
        ["polygamma", -1, 0],
        ["polygamma", 0.5, 0],
        ["diff", -1, 1, 0, 1],
        ["limit", ["+", True], 1, 0, 1],
        ["limit", ["up", False], 1, 0, 1],
        ["exp", "other", 0],
        ["var", 3],
        ["tabulate2", None, 1, 1, 0, 0, 1],
    ],
)
def test_a_stored_operator_has_only_data_that_it_can_have(entry):
    leaves = [["num", {"$fraction": "1/1"}], ["var", "x"]]
    assert decode({"nodes": leaves, "data": {"$node": 1}}) is X
    with pytest.raises(InputError):
        decode({"nodes": [*leaves, entry], "data": {"$node": 2}})


@pytest.mark.parametrize(
    "damaged",
    [
        Statement((("x", node("unit", 3)),), (), eq(node("fro", var("x", 2)), 1)),
        Statement((), (), node("forall", var("x", 3), node("unit", 3), eq(X, 1))),
        Statement((("x", interval()),), (), le(X, OO + 1)),
    ],
)
def test_a_stored_statement_is_well_formed(damaged):
    with pytest.raises(InputError):
        decode(encode(damaged))
