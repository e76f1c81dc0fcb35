import pytest

from numerics.errors import InputError
from verify import Claim, check, load
from verify.judge.recheck import recheck
from verify.report.terminal import summary

LEMMA = '[[claim]]\nid = "lemma"\nforall = { y = "real (1, oo)" }\nshow = "y^3 > y"\n'
MAIN = '[[claim]]\nid = "main"\nforall = { x = "real (2, oo)" }\nlet = { half = "x/2" }\nshow = "x^3 > 0"\n'


def loaded(tmp_path, text, name="paper.toml"):
    (tmp_path / name).write_text(text)
    return load(tmp_path / name)


@pytest.mark.parametrize(
    ("bound", "lemma", "used"), [(2, "y^3 > y", True), (0, "y^3 > y", False), (2, "y^3 > 9*y", False)]
)
def test_a_claim_is_used_only_if_it_is_proved_and_its_hypotheses_hold(bound, lemma, used):
    other = Claim("lemma", forall={"y": "real (1, oo)"}, show=lemma)
    result = check(
        Claim("main", forall={"x": f"real ({bound}, oo)"}, show="x^3 > 0", uses=[(other, {"y": "x"})])
    )
    assert (result.verdict == "proved") is used


@pytest.mark.parametrize(("value", "verdict"), [("half", "proved"), ("half/2", "supported")])
def test_a_claim_file_uses_a_later_claim_by_id(tmp_path, value, verdict):
    keys = f'uses = {{ id = "lemma", with = {{ y = "{value}" }} }}\ncites = "lemma"\n'
    main, _ = loaded(tmp_path, MAIN + keys + LEMMA)
    result = check(main).to_json()
    assert (result["verdict"], result["uses"], result["cites"]) == (verdict, ["lemma"], ["lemma"])
    assert not recheck(result).fault
    assert ("a proof needs theirs" in summary([result])) is (verdict == "supported")


def test_a_module_uses_its_own_claims_and_bundled_ones_by_id(tmp_path):
    module = """
from verify import Claim
lemma = Claim("lemma", forall={"x": "real (1, oo)"}, show="x^3 > x")
bundled = ("lens/eq-16.factor", {"y": "0", "q": "1/2"})
main = Claim("main", forall={"x": "real (2, oo)"}, show="x^3 > 0", uses=["lemma", bundled])
"""
    result = check(loaded(tmp_path, module, "paper.py")[1])
    assert (result.verdict, result.uses) == ("proved", ["lemma", "lens/eq-16.factor"])


@pytest.mark.parametrize(
    ("uses", "message"),
    [
        ('"Lema"', "claim main: it uses 'Lema', .* did you mean lemma"),
        ('"main"', "cycle: main uses main"),
        ('"lemma"', "claim main: .* no value to its variable y"),
        ("[3]", "uses 1: expected the id of a claim"),
        ('{ id = "lemma", y = "x" }', "unknown key 'y'"),
        ('{ id = "lemma", with = { y = "x", z = "x" } }', "lemma has no variable z"),
        ('{ id = "lemma", with = { y = "[x, x]" } }', "in the use of lemma, y is"),
        ('{ id = "lemma", with = { y = "x > 1" } }', "in the use of lemma, y is"),
        ('{ id = "lemma", with = { y = "x +" } }', r"uses 1, with\.y"),
    ],
)
def test_a_bad_use_is_refused_with_its_place(tmp_path, uses, message):
    with pytest.raises(InputError, match=message) as error:
        loaded(tmp_path, f"{MAIN}uses = {uses}\n{LEMMA}")
    assert "paper.toml" in str(error.value)


def test_uses_that_double_at_each_level_are_refused(tmp_path):
    chain = "".join(
        f'[[claim]]\nid = "c{i}"\nshow = "1 < 2"\nuses = {[f"c{i - 1}"] * 2 * (i > 0)}\n' for i in range(60)
    )
    with pytest.raises(InputError, match=r"claim c6: .* limit of 100"):
        loaded(tmp_path, chain)
