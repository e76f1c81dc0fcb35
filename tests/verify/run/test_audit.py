import copy
import json
from fractions import Fraction

import mpmath
import pytest

from verify import Claim
from verify.judge.recheck import recheck
from verify.math import Eq, Real, bigO, measured, oo, quantity, symbols
from verify.notation.text.claimfile import statement
from verify.notation.text.printer import to_text
from verify.run.audit import audit
from verify.run.checking import check_all
from verify.run.options import Options
from verify.search.mutants import mutants
from verify.simulate import Estimate

x, n = symbols("x n")


def audited(claim):
    """The claim's entry in a report, with its audit."""
    results = check_all([claim], Options())
    (found,) = audit([claim], results, Options(), check_all)
    return json.loads(json.dumps(results[0].to_json() | {"audit": found}))


def statuses(entry):
    return [row["status"] for row in entry["audit"]["hypotheses"] + entry["audit"]["bounds"]]


def test_an_audit_sorts_mutants_and_hypotheses_and_finds_the_tight_point():
    claims = [
        Claim("cap", forall={"x": "real"}, assume=["x >= 0", "x <= 7"], show="x^2*(1 - x) <= x/3"),
        Claim("false", show="2 < 1"),
    ]
    cap, false = audit(claims, check_all(claims, Options()), Options(), check_all)
    assert [row["status"] for row in cap["hypotheses"]] == ["needed", "unneeded"]
    assert cap["hypotheses"][0]["witness"] == {"x": "-1"}
    assert cap["killed"] == cap["mutants"] == sum(row["status"] != "true" for row in cap["mutations"]) >= 3
    assert (cap["tightest"][0]["point"], cap["tightest"][0]["ratio"]) == ({"x": "1/2"}, "3/4")
    assert (false["mutants"], false["hypotheses"]) == (0, [])


def test_mutants_cover_the_kinds_and_never_only_weaken_a_bound():
    total = statement("Sum(k^3, (k, 1, n)) == n^2*(n + 1)^2/4", forall={"n": "integer [1, oo)"})
    assert {mutant.kind for mutant in mutants(total)} == {
        "sign",
        "constant",
        "exponent",
        "direction",
        "index",
    }
    shown = {to_text(m.statement.conclusion) for seed in range(9) for m in mutants(statement("pi < 4"), seed)}
    assert "2*pi < 4" in shown
    assert not shown & {"pi < 5", "pi/2 < 4", "-pi < 4"}


@pytest.mark.parametrize(
    ("show", "forall"),
    [
        ("x <= y", {"x": "real (0, 1)", "y": "real (1, 2)"}),
        ("bigO(sin(x), x, x, 0)", {}),
        ("not (x > 1)", {"x": "real (0, 1)"}),
        ("forall(x, 'real (0, 1)', x^2 <= x)", {}),
    ],
)
def test_a_short_statement_still_has_five_distinct_mutants(show, forall):
    assert len({mutant.statement for mutant in mutants(statement(show, forall=forall))}) >= 5


def test_a_measured_bound_is_only_tightened_and_its_slack_is_read_from_the_simulator():
    mean = measured("m", measure=lambda lab, x: Estimate.of(lab.rng().normal(x, 0.01, 4000)), of=(x,))
    found = audited(Claim("c", forall={x: Real.above(1)}, show=mean <= Fraction(5, 4) * x, at=[{x: 2}]))[
        "audit"
    ]
    assert found["killed"] == found["mutants"] >= 5
    assert float(found["tightest"][0]["ratio"]) == pytest.approx(4 / 5, abs=0.01)


def test_the_tightest_point_is_sought_under_guards_and_quantifiers():
    show = "forall(t, 'real', implies(t >= 2, 3*t <= 2*t^2))"
    (item,) = audited(Claim("c", show=show))["audit"]["tightest"]
    assert (item["point"], item["ratio"]) == ({"t": "2"}, "3/4")


@pytest.mark.parametrize("factor", [1, 2])
def test_the_best_constant_is_found_when_few_points_come_near_it(factor):
    positive = dict.fromkeys(["eta", "h", "delta", "top", "a"], "real (0, oo)")
    forall = positive | {"s": "real [-top, top]", "e": "real [0, delta]", "mu": "real [-a, a]"}
    show = f"implies(eta*h*s^2 > 2 + 3*delta, 1 + delta <= {factor}*abs(1 - eta*h*s^2 + e*(mu/a)^2))"
    (item,) = audited(Claim("c", forall=forall, show=show))["audit"]["tightest"]
    assert float(Fraction(item["ratio"])) == pytest.approx(1 / factor, abs=0.03)


def test_the_search_aims_at_the_few_points_where_a_dropped_hypothesis_fails():
    forall = dict.fromkeys("xyz", "real")
    claim = Claim(
        "c", forall=forall, assume=["7*x + 3*y^3 != z + 41/13"], show="sign(7*x + 3*y^3 - z - 41/13)^2 == 1"
    )
    assert statuses(audited(claim)) == ["needed"]


def test_a_measured_claim_is_simulated_outside_the_dropped_hypothesis():
    size = measured("m", measure=lambda lab, x: Estimate.of(lab.rng().normal(abs(x), 0.01, 400)), of=(x,))
    entry = audited(Claim("c", forall={x: Real}, assume=[x > 0, x < 3], show=Eq(size, x), at=[{x: 2}]))
    assert statuses(entry) == ["needed", "unknown"]
    assert entry["audit"]["hypotheses"][0]["witness"]["x"].startswith("-")


def test_a_rate_that_sets_in_later_does_not_make_a_hypothesis_needed():
    late = measured("m", measure=lambda lab, x, n: min(n, 10 ** int(9 * x)), of=(x, n))
    claim = Claim(
        "c", forall={x: Real.above(0)}, assume=[9 * x < 1], show=bigO(late, 1, n, oo), at=[{x: "1/10"}]
    )
    (row,) = audited(claim)["audit"]["hypotheses"]
    assert row["status"] == "unknown"
    assert "contradicts" in row["reason"]


def fails_below_zero(lab, x):
    assert x > 0
    return x * x


@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        (lambda lab, x: x * x, "unneeded"),
        (lambda lab, x: x * abs(x), "unknown"),
        (fails_below_zero, "unneeded"),
    ],
)
def test_a_hypothesis_under_which_alone_the_definition_fits_is_not_called_unneeded(measure, expected):
    square = quantity("q", x**2, measure=measure, of=(x,))
    entry = audited(Claim("c", forall={x: Real}, assume=[x > 0], show=square + 1 >= 2 * x))
    assert statuses(entry) == [expected]
    assert not any("error" in row for row in entry["audit"]["hypotheses"])


def test_a_witness_counts_where_the_simulator_models_something_else():
    root = quantity("q", x, measure=lambda lab, x: mpmath.sqrt(mpmath.mpf(1) * x * x), of=(x,))
    assert statuses(audited(Claim("c", forall={x: Real.above(0)}, show=root > 0))) == ["needed"]


def test_a_hypothesis_that_follows_from_the_others_is_unneeded_even_without_a_proof_of_the_claim():
    entry = audited(Claim("c", forall={"x": "real"}, assume=["x > 2", "x > 1"], show="x^2 > 4", prove=False))
    assert statuses(entry) == ["needed", "unneeded"]
    assert entry["audit"]["hypotheses"][1]["implied"]
    assert not recheck(entry).fault


@pytest.fixture(scope="module")
def cap():
    return audited(Claim("cap", forall={"x": "real"}, assume=["x >= 0", "x <= 7"], show="x^2*(1 - x) <= x/3"))


@pytest.mark.parametrize(
    ("position", "forge"),
    [
        (0, lambda other: {"status": "unneeded"}),
        (1, lambda other: {"status": "needed"}),
        (0, lambda other: {"witness": {"x": "-2"}}),
        (0, lambda other: {"hypothesis": other["hypothesis"]}),
        (0, lambda other: {"status": "unneeded", "certificate": other["certificate"]}),
        (1, lambda other: {"implied": True}),
        (1, lambda other: {"certificate": None}),
        (1, lambda other: {"drop": "0"}),
    ],
)
def test_recheck_refuses_a_forged_word_on_a_hypothesis(cap, position, forge):
    assert not recheck(cap).fault
    forged = copy.deepcopy(cap)
    rows = forged["audit"]["hypotheses"]
    rows[position] |= forge(rows[1 - position])
    assert recheck(forged).fault
