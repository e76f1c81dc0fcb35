"""Random sequences: exact means, witnesses, proofs, and the runs."""

import tomllib
from fractions import Fraction
from itertools import accumulate, product
from pathlib import Path

import pytest
from flint import fmpq

from verify import Claim
from verify import math as m
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.judge.evidence import Shows, Witness
from verify.judge.kernel import Refused, check
from verify.judge.verdicts import verdict
from verify.judge.witnesses import examine
from verify.language.tree import node, num
from verify.notation.text.claimfile import read_entry, statement
from verify.prove.engine import Prover
from verify.run.options import Options
from verify.run.pipeline import Inquiry
from verify.run.targets import load
from verify.simulate import runs
from verify.simulate.lab import Lab

ROOT = Path(__file__).parents[2]
COIN = "discrete([2, -1], [1/3, 2/3])"


def claim(show, step="x[t] + z[t]", law=COIN, start="0", **forall):
    sequence = {"x": {"index": "t", "from": 0, "start": start, "next": step}}
    return statement(show, forall=forall, noise={"z": law}, sequence=sequence).core()


def value(mean, *args, **keys):
    return enclose(claim(f"{mean} == 0", *args, **keys).conclusion.args[0])


@pytest.mark.parametrize(
    ("mean", "of_a_path"),
    [
        ("E(x[6]^3)", lambda x, z: x[6] ** 3),
        ("E(x[2]*x[6]*z[1])", lambda x, z: x[2] * x[6] * z[1]),
        ("E(abs(x[5] + z[5]))", lambda x, z: abs(x[5] + z[5])),
        ("E(Sum(k*x[k], (k, 1, 6))^2)", lambda x, z: sum(k * x[k] for k in range(7)) ** 2),
        ('P(exists(k, "integer [2, 6]", x[k] >= 2))', lambda x, z: max(x[2:]) >= 2),
        ('P(forall(k, "integer [0, 5]", x[k + 1] < 2))', lambda x, z: max(x[1:]) < 2),
        ('P(exists(k, "integer [1, 5]", z[k] == z[k - 1]))', lambda x, z: any(map(int.__eq__, z, z[1:]))),
        ("E(abs(Sum(z[k], (k, 0, 5)) - 1))", lambda x, z: abs(sum(z) - 1)),
        ("E(z[indicator(z[0] > 0)])", lambda x, z: z[z[0] > 0]),
    ],
)
def test_a_mean_is_the_sum_over_all_paths(mean, of_a_path):
    wanted = Fraction(0)
    for z in product([2, -1], repeat=6):
        x = list(accumulate(z, lambda a, b: Fraction(a, 2) + b, initial=1))
        wanted += of_a_path(x, z) * Fraction(2 ** z.count(-1), 3**6)
    assert value(mean, "x[t]/2 + z[t]", start="1") == fmpq(*wanted.as_integer_ratio())


@pytest.mark.parametrize(
    ("mean", "step", "law", "start", "wanted"),
    [
        ("E(x[40]^4)", "x[t] + z[t]", "normal(0, 2)", "0", 3 * 160**2),
        ("Var(x[30])", "x[t] + z[t]", "uniform(1, 7)", "5", 90),
        ("E(norm(x[3])^2)", "x[t] - dot(z[t], x[t])*z[t]", "gaussian(2)", "[1, 0]", 27),
        ("8*E(norm(x[3])^2)", "x[t] - dot(z[t], x[t])*z[t]", "sphere(2)", "[1, 0]", 1),
        ("E(x[2][0]*x[2][1])", "x[t] + z[t]", "mvnormal([1, 2], [[2, 1], [1, 3]])", "[0, 0]", 10),
    ],
)
def test_moments_under_continuous_laws_are_exact(mean, step, law, start, wanted):
    assert value(mean, step, law, start) == wanted


def test_a_term_may_have_a_random_index():
    assert value("E(x[x[2]])", law="bernoulli(1/2)") == fmpq(3, 4)
    assert (
        Prover().run(claim("E(x[floor(z[0]^2)]^2) >= 0", "3*x[t] + z[t]", "normal(0, 1)"), steps=200) is None
    )


@pytest.mark.parametrize("outer", ["r2", "z1"])
def test_a_draw_is_not_taken_for_an_outer_variable_of_its_name(outer):
    def summed(mean, start, step):
        show = f"Sum(Sum({outer} + E({mean} + k), (k, 0, 0)), ({outer}, 0, 0)) < 1/2"
        x = {"index": "t", "from": 0, "start": start, "next": step}
        keys = {"random": {"r": "normal(0, 1)"}, "noise": {"z": "normal(0, 1)"}, "sequence": {"x": x}}
        return decide(statement(show, **keys).core().conclusion)

    assert summed("x[1]^2", "r", "x[t] + z[t]/10") is Outcome.FALSE
    assert summed("x[2]", "1", "Piecewise((sqrt(z[t]), t == 0), (z[t], True))") is not Outcome.TRUE


@pytest.mark.parametrize("outer", ["r1", "r2", "r3"])
def test_a_draw_is_not_taken_for_a_whole_variable_that_the_mean_mentions(outer):
    x = {"index": "t", "from": 0, "start": "0", "next": "x[t] + z[t]"}
    keys = {"random": {"r": "uniform(0, 1)"}, "noise": {"z": "bernoulli(1/2)"}, "sequence": {"x": x}}
    show = f"Sum(E({outer}*abs(r + x[1])), ({outer}, 5, 5)) < 6"
    assert decide(statement(show, **keys).core().conclusion) is Outcome.TRUE


@pytest.mark.parametrize("asked", ["P(exists(k, {}, 1/k > z[k]))", "forall(k, {}, 1/k < E(z[k]))"])
def test_one_instance_that_decides_a_quantifier_defines_it_under_a_mean(asked):
    asked, law = asked.format('"integer [0, 1]"'), "discrete([0, 1/2], [1/2, 1/2])"
    assert value(f"E(z[0]*indicator(defined({asked})))", law=law) == fmpq(1, 4)


def test_random_noise_may_stand_beside_bounded_errors(tmp_path):
    (path := tmp_path / "both.toml").write_text(
        """[[claim]]
        id = "both"
        noise = { z = "centred(1, 1)", e = "bounded(1, 1)" }
        sequence.x = { index = "t", from = 0, start = "[0]", next = "x[t] + z[t] + e[t]" }
        show = "E(abs(x[2][0])) <= 1/4"
        """
    )
    inquiry = Inquiry(*load(path), Options(None, 0, "quick"))
    inquiry.run()
    assert verdict(inquiry.evidence.values()) == "refuted"


def test_a_step_size_may_be_drawn():
    keys = {"d": "integer [1, oo)", "f": "smooth(d, 1)", "u": "vector(d)"}
    drawn = "discrete([1, {}], [1/2, 1/2])".format
    descent = (
        claim("E(f(x[1])) <= f(u)", "x[t] - z[t]*grad(f, x[t])", drawn(top), "u", **keys) for top in (2, 3)
    )
    assert [Prover().run(goal, steps=400) is not None for goal in descent] == [True, False]


@pytest.mark.parametrize("mean", ["E(x[3])", "E(x[2] + x[0])", "P(x[3] < 9)"])
def test_an_undefined_term_is_not_forgotten(mean):
    assert decide(claim(f"{mean} < 9", "z[t]/t").conclusion) is Outcome.UNDEFINED


@pytest.mark.parametrize(
    ("mean", "wanted"),
    [
        ("E(x[0] - x[-1])", Outcome.UNDEFINED),
        ("E(x[1/2])", Outcome.UNDEFINED),
        ("E(Piecewise((x[-1], z[0] > 1), (0, True)))", Outcome.UNKNOWN),
    ],
)
def test_a_term_that_no_path_has_is_undefined_under_any_law(mean, wanted):
    assert decide(claim(f"{mean} < 9", law="uniform(0, 1)").conclusion) is wanted


@pytest.mark.parametrize(
    ("values", "weights", "centred"),
    [((1, -1), (2, 2), True), ((2, -2), (2, 2), False), ((1, -1), (1, 3), False), ((1, -1), (1, 1), False)],
)
def test_a_finite_law_is_a_witness_only_if_it_is_centred(values, weights, centred):
    said = claim("E(norm(x[2])^2) < 1/2", law="centred(1, 1)", start="[0]")
    law = node("finite_law", node("array", *values, value=(2, 1)), node("array", *weights, value=(2,)) / 4)
    witness = Witness(Shows.EXAMPLE, {"z_law": law})
    if centred:
        examine(said, witness)
    else:
        with pytest.raises(Refused):
            examine(said, witness)


BATCH = {"d": "integer [1, oo)", "B": "integer [1, oo)", "u": "vector(d)", "N": "integer [0, oo)"}
STEPS = {"N": "integer [1, oo)", "a": "real (0, oo)"}


@pytest.mark.parametrize(
    ("show", "right", "wrong", "keys"),
    [
        (
            "E(norm(x[N])^2) == ((d + {})/B)^N*norm(u)^2", "1", "2",
            {"step": "x[t] - z[t].T @ z[t] @ x[t]/B", "law": "gaussian(B, d)", "start": "u", **BATCH},
        ),
        ("E(x[N]^4) == 3*N^2 - {}*N", "2", "0", {"law": "discrete([1, -1], [1/2, 1/2])", **STEPS}),
        ("E(exp(a*x[N])) == exp(N*a^2/{})", "2", "3", {"law": "normal(0, 1)", **STEPS}),
        (
            'P(exists(k, "integer [1, N]", x[k] >= a)) <= exp(-a^2/({}*N))', "2", "1",
            {"law": "normal(0, 1)", **STEPS},
        ),
        (
            "E(norm(x[N])^2) <= {}^N*norm(u)^2", "2", "1",
            {"law": "centred(d, norm(x[t])^2)", "start": "u", **BATCH},
        ),
    ],
)  # fmt: skip
def test_a_claim_is_proved_and_its_false_twin_is_not(show, right, wrong, keys):
    true, false = (claim(show.format(constant), **keys) for constant in (right, wrong))
    check(Prover().run(true, steps=600), true)
    assert Prover().run(false, steps=300) is None


def manual():
    blocks = (ROOT / "docs/random.md").read_text().split("```toml")[1:]
    return [read_entry(tomllib.loads(block.split("```")[0])["claim"][0]) for block in blocks]


@pytest.mark.parametrize("entry", manual(), ids=lambda entry: entry.id)
def test_the_manual_s_claims_are_proved(entry):
    check(Prover(hints=entry.hints).run(entry.statement, steps=2500), entry.statement)


@pytest.mark.parametrize("example", load(ROOT / "examples/random.toml"), ids=lambda example: example.id)
def test_the_examples_get_their_verdicts(example):
    inquiry = Inquiry(example, Options(None, 0, "quick"))
    inquiry.run()
    assert verdict(inquiry.evidence.values()).meets(example.expect)
    assert any(item.method == "simulation" for item in inquiry.evidence.values())


def test_a_random_variable_is_one_draw_for_the_whole_run():
    def said(show):
        sequence = {"x": {"index": "t", "from": 0, "start": "w", "next": "x[t] + z[t] + w"}}
        laws = {"random": {"w": "normal(0, 1)"}, "noise": {"z": "normal(0, 1)"}}
        return statement(show, forall={"N": "integer [0, oo)"}, sequence=sequence, **laws).core()

    assert enclose(said("E(x[N]^2) == 0").conclusion.args[0], {"N": num(3)}) == 19
    true = said("E(x[N]^2) == (N + 1)^2 + N and E(x[N]*x[0]) == N + 1")
    check(Prover().run(true, steps=1000), true)
    assert Prover().run(said("E(x[N]*x[0]) == 0"), steps=200) is None


def test_a_law_may_have_any_number_of_values():
    forall = {"n": "integer [1, oo)", "b": "vector(n)", "p": "simplex(n)", "m": "real", "M": "real (0, oo)"}
    ever = 'P(exists(k, "integer [0, oo)", abs(x[k]) >= M)) <= m^2/M^2'
    free = claim(ever, "x[t]*z[t]", "discrete(b, p)", "m", **forall)
    shrinking = free.assuming(
        statement("Sum(p[i]*b[i]^2, (i, 0, n - 1)) <= 1", forall=forall).core().conclusion
    )
    check(Prover().run(shrinking, steps=2500), shrinking)
    assert Prover().run(free, steps=300) is None


def test_hints_may_use_notation():
    step = "x[t] + indicator(2 >= x[t])*z[t]"
    entry = read_entry(
        {
            "id": "capped", "forall": {"N": "integer [0, oo)"}, "noise": {"z": "bernoulli(1/2)"},
            "sequence": {"x": {"index": "t", "from": 0, "start": "0", "next": step}},
            "hints": ["P(x[t] <= 3) == 1"], "show": "E(x[N]^3) <= 27",
        }
    )  # fmt: skip
    check(Prover(hints=entry.hints).run(entry.statement, steps=1000), entry.statement)


def test_a_disagreement_shows_the_measurement_and_the_prediction():
    point = {"N": num(4)}
    wrong, right = (claim(f"E(x[N]^2) == {rate}*N", N="integer [1, oo)") for rate in ("3/2", "2"))
    found = runs.examine(wrong, [point], Lab())
    assert found.shows is Shows.CONTRADICTION
    assert (
        "at N = 4: measured " in found.scope
        and "(interval 7." in found.scope
        and "predicted 6" in found.scope
    )
    assert runs.examine(right, [point], Lab()).shows is Shows.AGREEMENT


def test_a_heavy_tail_contradicts_nothing():
    heavy = claim("E(x[9]^2) == 105^9", "x[t]*z[t]^4", "normal(0, 1)", "1")
    assert runs.examine(heavy, [{}], Lab()).shows is Shows.NOTHING


@pytest.mark.parametrize("mean", ["E(Sum(z[k], (k, 0, 2)))", "E(x[3] + tanh(w[0]) + tanh(w[1])*tanh(w[2]))"])
def test_a_value_too_rare_to_be_drawn_rejects_nothing(mean):
    noise = {"z": "discrete([10^9, 1, -1], [2/10^9, 1/2 - 1/10^9, 1/2 - 1/10^9])", "w": "normal(0, 1)"}
    sequence = {"x": {"index": "t", "from": 0, "start": "0", "next": "x[t] + z[t]"}}
    true = statement(f"{mean} == 6", noise=noise, sequence=sequence).core()
    assert runs.examine(true, [{}], Lab()).shows is Shows.DOUBT


def test_python_declares_noise_as_a_claim_file_does():
    d, r, N = m.symbols("d r N")
    forall = {d: "integer [1, oo)", r: "real [0, oo)", N: "integer [0, oo)"}
    texts = {str(symbol): domain for symbol, domain in forall.items()}
    xi, e = m.centred("xi", d, r), m.bounded("e", d, r)
    for show, text, noise in [
        (m.E(m.norm(xi[N]) ** 2) <= r, "E(norm(xi[N])^2) <= r", {"xi": "centred(d, r)"}),
        (m.norm(e[N]) <= r, "norm(e[N]) <= r", {"e": "bounded(d, r)"}),
    ]:
        assert Claim("c", forall=forall, show=show).statement == statement(text, forall=texts, noise=noise)
