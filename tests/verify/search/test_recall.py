"""A memory saves time, and changes neither what is found nor what is owned up to."""

import pytest
from flint import arb, ctx, fmpq

from verify.evaluate.analysis import arithmetic
from verify.evaluate.point.ball import Outcome
from verify.evaluate.point.interpreter import Scope
from verify.judge.support.estimates import Estimating
from verify.judge.support.recall import Recalling, Seeming
from verify.language.errors import TooCostly
from verify.language.tree import node, var
from verify.notation.text.claimfile import statement
from verify.search.stages import explore

A, T = var("a"), var("t")
AREA = node("integral", T, 0, 1, node("exp", A * T))


@pytest.mark.parametrize(
    ("show", "forall"),
    [
        ("log(1 + x*y) <= x*y", {"x": "real (0, oo)", "y": "real [0, x]"}),
        ("norm(A @ v) <= fro(A)*norm(v)", {"n": "integer [1, oo)", "A": "matrix(n, n)", "v": "vector(n)"}),
    ],
)
def test_stages_that_share_a_memory_find_what_they_find_alone(show, forall):
    claim, memory = statement(show, forall=forall).core(), {}
    for stage in (0, 1):
        alone = list(explore(claim, stage=stage, seed=0, brief=True))
        assert list(explore(claim, stage=stage, seed=0, brief=True, memory=memory)) == alone
    assert alone[-1].samples > 100


def test_an_integral_is_enclosed_once_and_charged_each_time(monkeypatch):
    first = Recalling(steps=50_000)
    value = first.value(AREA, Scope({"a": fmpq(1, 3)}))
    monkeypatch.setattr(arithmetic, "enclosure", None)
    second = Recalling(first.memory, steps=50_000)
    assert second.value(AREA, Scope({"a": fmpq(1, 3)})) is value
    assert second.steps == first.steps < 49_990


def test_a_memory_lends_no_steps():
    first = Recalling(steps=50_000)
    first.value(AREA, Scope({"a": fmpq(1, 3)}))
    with pytest.raises(TooCostly):
        Recalling(first.memory, steps=5).value(AREA, Scope({"a": fmpq(1, 3)}))


def test_a_wider_ball_or_a_higher_precision_is_another_question():
    memory = {}

    def area(a, bits):
        with ctx.workprec(bits):
            return Recalling(memory, steps=50_000).value(AREA, Scope({"a": a}))

    assert area(arb(1, 1e-30), 128).rad() < 1e-20 < area(arb(1, 1e-5), 128).rad()
    assert area(fmpq(1), 128).rad() > 1e-60 > area(fmpq(1), 400).rad()


def test_a_recalled_quantifier_owns_up_to_its_liberties():
    claim, memory = statement('forall(s, "real [0, 1]", sin(s)^2 + cos(s)^2 == 1)').core().conclusion, {}
    looks = [Estimating(steps=60_000), Seeming(memory, steps=60_000), Seeming(memory, steps=60_000)]
    with ctx.workprec(128):
        assert {look.outcome(claim) for look in looks} == {Outcome.TRUE}
    assert looks[0].liberties
    assert looks[0].digits < 50
    assert len({(tuple(look.liberties), look.digits, look.steps) for look in looks}) == 1
