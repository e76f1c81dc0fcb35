import pytest

from verify import Claim, check
from verify.language.claimfile import statement
from verify.language.text import to_text
from verify.run.audit import audit
from verify.run.checking import check_all
from verify.run.options import Options
from verify.search.mutants import mutants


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
    ("bound", "lemma", "used"), [(2, "y^3 > y", True), (0, "y^3 > y", False), (2, "y^3 > 9*y", False)]
)
def test_a_claim_is_used_only_if_it_is_proved_and_its_hypotheses_hold(bound, lemma, used):
    other = Claim("lemma", forall={"y": "real (1, oo)"}, show=lemma)
    result = check(
        Claim("main", forall={"x": f"real ({bound}, oo)"}, show="x^3 > 0", uses=[(other, {"y": "x"})])
    )
    assert (result.verdict == "proved") is used
