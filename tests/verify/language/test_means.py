"""A plain E is one joint mean, nested ones are iterated, and nothing turns either into the other."""

import pytest

from verify import Claim
from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import apply, check
from verify.language.codec import decode, encode
from verify.language.means import averaged
from verify.language.rewrite import rebuild, replace
from verify.language.shapes import ShapeError
from verify.language.tree import num, walk
from verify.math import E, Eq, Normal, random, symbols
from verify.notation.tex.latex import to_latex
from verify.notation.text.claimfile import statement
from verify.notation.text.printer import to_text
from verify.prove.engine import Cost, Prover

N = '"normal(0, 1)"'
RANDOM = {"w": "normal(0, 1)", "z": "normal(0, 1)"}


def read(text):
    return statement(text, random=RANDOM).core()


def joint(body):
    return f"E({body}, (w, {N}), (z, {N}))"


def nested(body):
    return f"E(E({body}, (z, {N})), (w, {N}))"


def test_a_plain_mean_is_joint_in_text_and_in_python():
    assert read("E(z/w) == 0") == read(f"{joint('z/w')} == 0") != read(f"{nested('z/w')} == 0")
    z, w, v = random("z", Normal(0, 1)), random("w", Normal(0, 1)), symbols("v")
    for body, count in ((z / w, 2), (z / w / v, 3), (w * E(z), 1)):
        shown = Claim("c", random={v: Normal(0, 1)}, show=Eq(E(body), 0)).statement.conclusion
        assert len(averaged(shown.args[0])[0]) == count


@pytest.mark.parametrize("form", [joint, nested])
def test_each_form_is_printed_and_stored_as_itself(form):
    e = read(f"{form('z/w')} == 0").conclusion
    assert read(to_text(e)).conclusion is e
    assert decode(encode(e)) is e
    assert to_latex(e).count(r"\mathbb{E}") == (1 if form is joint else 2)


@pytest.mark.parametrize("body", ["z/w", "z/(w^2 - 1)", "z*exp(w^2)"])
def test_nested_means_can_exist_where_the_joint_one_does_not(body):
    goal = read(f"{nested(body)} == 0")
    check(Prover().run(goal, steps=500, cost=Cost.CHEAP), goal)
    assert decide(read(f"{joint(body)} == 0").conclusion, precisions=(128,), steps=50_000) is not Outcome.TRUE


@pytest.mark.parametrize(
    "text",
    [
        nested("z/(w - w)"),
        nested("z*log(w)"),
        f'E(E(z/w, (z, {N})), (w, "normal(0, 0)"))',
        f'E(E(z/w, (z, {N})), (w, "bernoulli(1/2)"))',
    ],
)
def test_an_inner_mean_has_to_exist_almost_surely(text):
    assert decide(read(f"{text} == 0").conclusion, precisions=(128,), steps=50_000) is not Outcome.TRUE


def test_simplifying_a_body_does_not_join_two_means():
    goal = read(f"E(E(z*exp(w^2), (z, {N}))^(w^0), (w, {N})) == 0")
    rest = apply("integrals.linear", goal, {"part": goal.conclusion.args[0]}).subgoals[-1]
    assert not any(e.op == "expect" and e.value for e in walk(rest.conclusion))


def test_the_inner_part_of_a_joint_mean_is_no_value():
    e = read(f"{joint('z')} == 0").conclusion.args[0]
    assert replace(e, {e.args[2]: num(0)}) is e
    with pytest.raises(ShapeError):
        rebuild(e, [*e.args[:2], num(0)])
