import copy
import json

import pytest
import z3

from verify import Claim
from verify.judge.facts import in_words
from verify.judge.recheck import printed, recheck
from verify.judge.sides import same_value
from verify.judge.storage import restored, stored
from verify.language.rewrite import substitute
from verify.language.statement import Statement
from verify.language.tree import negation, node, var
from verify.notation.text.claimfile import statement
from verify.run.checking import check_all
from verify.run.options import Options

# For each kind of certificate: a true claim, and a false one that differs from it only in the conclusion.
KINDS = {
    "evaluation": ({}, "exp(1) < 2.72", "exp(1) < 2.71"),
    "identity": ({"x": "real"}, "(x + 1)^2 == x^2 + 2*x + 1", "(x + 1)^2 == x^2 + x + 1"),
    "real algebra": ({"x": "real", "y": "real"}, "x^2 + y^2 + 1 > x*y + x", "x^2 + y^2 + 0.3 > x*y + x"),
    "boxes": ({"x": "real [0, 3]"}, "x*sin(x) < 1.83", "x*sin(x) < 1.81"),
    "induction": ({"n": "integer [1, oo)"}, "Sum(k, (k, 1, n)) == n*(n + 1)/2", "Sum(k, (k, 1, n)) == n*n"),
    "limit": ({}, "Limit(sin(x)/x, x, 0) == 1", "Limit(sin(x)/x, x, 0) == 0"),
    "integral": (
        {"a": "real (0, oo)"},
        "Integral(t^2, (t, 0, a)) == a^3/3",
        "Integral(t^2, (t, 0, a)) == a^3/2",
    ),
    "matrices": (
        {"n": "integer [1, oo)", "A": "matrix(n, n)", "B": "matrix(n, n)"},
        "trace(A @ B) == trace(B @ A)",
        "trace(A @ B) == trace(B @ A.T)",
    ),
}


@pytest.fixture(scope="module")
def results():
    claims = [Claim(kind, forall=forall, show=true) for kind, (forall, true, _) in KINDS.items()]
    claims += [
        Claim("witness", forall={"x": "real"}, show="x^2 >= x"),
        Claim("vacuity", forall={"x": "real"}, assume=["x^2 < 0"], show="x > 0"),
        Claim("survey", forall={"x": "real"}, show="x^2 >= 0", prove=False),
        Claim("special", forall={"x": "real"}, show="x^2 >= 0", special_case="in one dimension"),
        Claim("balls", show="exp(1) < sqrt(7)"),
    ]
    return {r.id: json.loads(json.dumps(r.to_json())) for r in check_all(claims, Options())}


def moved(result, other):
    """The result's findings, offered for another statement."""
    findings = restored(result["certificate"])[1]
    return (
        result | printed(other, findings) | {"certificate": stored(other, findings, result["special_case"])}
    )


def test_honest_results_stand(results):
    assert not [id for id, result in results.items() if recheck(result).fault]
    assert all(results[kind]["verdict"] in ("proved", "certified") for kind in KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_certificate_does_not_carry_over_to_a_false_claim(results, kind):
    forall, _, false = KINDS[kind]
    assert recheck(moved(results[kind], statement(false, forall=forall))).fault


@pytest.mark.parametrize("kind", [*KINDS, "vacuity"])
def test_a_certificate_with_a_step_replaced_is_refused(results, kind):
    result = copy.deepcopy(results[kind])
    for step in result["certificate"]["data"]["steps"]:
        step[:] = (
            step if step[0] == "logic.evaluate" and kind != "evaluation" else ["logic.assumption", None, []]
        )
    assert recheck(result).fault


def test_no_stored_proof_or_witness_carries_over_to_the_opposite_claim(released_results):
    decided = [r for r in released_results if r["verdict"] in ("proved", "certified", "refuted")]
    assert len(decided) > 20
    for result in decided:
        stated = restored(result["certificate"])[0]
        opposite = moved(result, stated.showing(negation(stated.conclusion)))
        del opposite["audit"]
        assert recheck(opposite).fault, result["id"]


@pytest.mark.parametrize("name", ["0 == 0 or 1", "exists(t, 'real', t > 0) or 1"])
def test_a_measured_quantity_cannot_pose_as_a_formula(results, name):
    honest = restored(results["vacuity"]["certificate"])[0]
    forged = honest.showing(node("eq", node("measured", value=(name, 0)), 0))
    shown = printed(forged, [])["statement"]["show"]
    assert shown == f'"{name}" == 0'


@pytest.mark.parametrize(("name", "stands"), [("y", True), ("1 + y", False), ("oo", False)])
def test_a_name_cannot_pose_as_a_formula(results, name, stands):
    honest = restored(results["vacuity"]["certificate"])[0]
    *hypotheses, conclusion = (substitute(e, {"x": var(name)}) for e in honest.formulas)
    renamed = Statement(((name, honest.domains["x"]),), tuple(hypotheses), conclusion)
    assert (not recheck(moved(results["vacuity"], renamed)).fault) == stands


def test_a_witness_and_a_vacuity_proof_do_not_carry_over(results):
    assert recheck(moved(results["witness"], statement("x^2 >= x - 1", forall={"x": "real"}))).fault
    assert recheck(
        moved(results["vacuity"], statement("x > 0", forall={"x": "real"}, assume=["x^2 <= 0"]))
    ).fault


@pytest.mark.parametrize(
    ("id", "change"),
    [
        ("survey", {"verdict": "proved"}),
        (
            "survey",
            {"evidence": [{"method": "simulation", "scope": "", "shows": "proof"}], "verdict": "proved"},
        ),
        ("identity", {"special_case": "only one case"}),
        ("identity", {"statement": {"forall": {}, "assume": [], "show": "1 == 2"}}),
        ("identity", {"certificate": None}),
        ("identity", {"certificate": {"nodes": [["exec", "x"]], "data": 3}}),
        ("witness", {"witness": {"x": "1/3"}}),
        ("witness", {"verdict": "ill-defined"}),
        ("witness", {"verdict": "inconclusive"}),
        ("witness", {"verdict": "rejected"}),
        ("witness", {"met": True}),
        ("identity", {"met": False}),
        ("identity", {"verdict": "certified"}),
        ("identity", {"verdict": "supported"}),
        ("identity", {"trusts": {"svd": ""}}),
        ("identity", {"latex": None}),
        ("evaluation", {"verdict": "proved"}),
        ("special", {"special_case": ""}),
        ("special", {"special_case": "", "verdict": "proved"}),
        ("special", {"special_case": "in every dimension but the last"}),
        ("survey", {"evidence": [{"method": "signs", "scope": "the whole statement", "shows": "proof"}]}),
    ],
)
def test_a_result_that_says_other_than_its_evidence_fails(results, id, change):
    assert recheck(results[id] | change).fault


@pytest.mark.parametrize(
    ("id", "path", "value"),
    [
        ("identity", ("latex", "conclusion"), "1 = 2"),
        ("witness", ("latex", "witness"), ["x = 7"]),
        ("witness", ("evidence", 0, "left"), "7"),
        ("witness", ("evidence", 0, "relation"), "<"),
        ("witness", ("evidence", 0, "least_eigenvalue"), "-1"),
        ("balls", ("evidence", 0, "right"), "2.64575131116459"),
        ("balls", ("evidence", 0, "scope"), "the conclusion is false, checked exactly"),
        ("identity", ("evidence", 0, "method"), "induction"),
    ],
)
def test_an_edit_to_what_a_reader_sees_fails(results, id, path, value):
    part = result = copy.deepcopy(results[id])
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    assert recheck(result).fault


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("2.6457513", "2.64575131106459", True),
        ("[1/2, [+/- 1e-30]]", "[1/2, [+/- 3.1e-150]]", True),
        ("1.25e-30", "1.26e-31", False),
        ("3", "2.64575131106459", False),
        ("[1.5, 2.5]", "[[1.5], [2.5]]", False),
    ],
)
def test_sides_agree_to_the_digits_that_both_show(one, other, same):
    assert same_value(one, other) == same_value(other, one) == same


def test_a_result_that_trusts_z3_names_its_version():
    assert z3.get_version_string() in in_words(["svd", "z3"])["z3"]
