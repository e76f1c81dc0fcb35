"""Signs, normal forms and the facts given to z3 agree with ball arithmetic on random formulas."""

from fractions import Fraction
from itertools import product
from random import Random

import pytest
from flint import arb

from verify.estimate.questions import counterexample, models
from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.evaluate.smt import axioms
from verify.judge.rules.conditions import rewriting
from verify.language.errors import Undecided, Undefined
from verify.language.rewrite import core
from verify.language.tree import all_of, eq, le, lt, node, num, truth, var
from verify.notation.text.claimfile import statement
from verify.prove.scalars.normal_form import NormalForm
from verify.symbolic.scalars.field import Algebra, Key
from verify.symbolic.scalars.signs import Signs

UNARY = "sqrt abs sign floor exp log sin cos tan asin acos atan sinh cosh tanh erf erfc gamma loggamma neg"
BINARY = "add add sub sub mul mul div pow pow pow min max binomial"
REALS = ["real", "real [0, oo)", "real (0, 1)", "real [-1, 1]", "real (-oo, 0]", "real [1, oo)"]
VALUES = [Fraction(k, 2) for k in (-4, -3, -2, -1, 0, 1, 2, 3, 4, 7)]
X, Y, N = var("x"), var("y"), var("n")


def formula(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice([X, X, Y, N, N, node("pi"), num(rng.choice(VALUES)), num(rng.choice(VALUES))])
    if rng.random() < 0.35:
        return node(rng.choice(UNARY.split()), formula(rng, depth - 1))
    return node(rng.choice(BINARY.split()), formula(rng, depth - 1), formula(rng, depth - 1))


def setting(rng):
    """A goal, and some of its admissible points, with many on boundaries."""
    domains = {
        "x": rng.choice(REALS),
        "y": rng.choice([*REALS, "real [x, oo)", "real [x - 1, 2*x]"]),
        "n": rng.choice(["integer", "integer [0, oo)", "integer [1, oo)"]),
    }
    assume = rng.choice([[], [], ["x*y > 0"], ["x != y"], ["n < 2*x"], ["x^2 <= y"]])
    goal = statement("0 < 1", forall=domains, assume=assume).core().showing(truth(True))
    points = (
        {"x": num(rng.choice(VALUES)), "y": num(rng.choice(VALUES)), "n": num(rng.randint(-2, 3))}
        for _ in range(40)
    )
    return goal, [p for p in points if decide(core(all_of(goal.facts())), p) is Outcome.TRUE][:10]


def samples(seed, count):
    """Formulas, each with a goal and the values that it certainly has at admissible points."""
    rng = Random(seed)
    for _ in range(count // 10):
        goal, points = setting(rng)
        for _ in range(10):
            e, values = core(formula(rng, rng.randint(2, 3))), []
            for point in points:
                try:
                    values.append((point, enclose(e, point, steps=2000)))
                except (Undecided, Undefined):
                    continue
            if values:
                yield goal, e, values


def test_signs_and_integrality_hold_at_points():
    informative = 0
    for goal, e, values in samples(1, 300):
        known = Signs(goal)
        signs = known.sign(e)
        informative += len(signs) < 3
        for point, value in values:
            for sign, certain in ((1, value > 0), (-1, value < 0), (0, value == 0)):
                assert sign in signs or not certain, (e, goal, point)
            wrong = Outcome.FALSE if known.whole(e) else Outcome.TRUE if known.fractional(e) else None
            assert decide(node("is_integer", e), point, precisions=(128,)) is not wrong, (e, goal, point)
    assert informative > 60


def test_the_judge_reaches_each_normal_form_and_keeps_values_and_definedness():
    changed = unsettled = 0
    for goal, e, values in samples(2, 300):
        finder = NormalForm(goal, e)
        try:
            found = core(finder.simplified(e))
        except Undecided:
            continue
        algebra = rewriting(goal, finder.instances(), e)
        assert algebra.is_zero(e - found), (e, found, goal)
        form = core(algebra.simplified(e))
        changed, unsettled = changed + (form is not e), unsettled + bool(algebra.conditions)
        for point, _ in values:
            outcome = decide(all_of([*algebra.conditions, eq(e, form)]), point, precisions=(128,))
            assert outcome in (Outcome.TRUE, Outcome.UNKNOWN), (e, form, goal, point)
    assert changed > 60 and unsettled < 10


def test_z3_allows_every_true_value():
    for goal, e, values in samples(3, 50):
        point, value = values[0]
        if abs(arb(value)) < 1000:
            centre = Fraction(float(value)).limit_denominator(1000)
            pinned = goal.assuming(*(eq(var(name), v) for name, v in point.items()))
            wrong = node("or", lt(e, centre - Fraction(1, 100)), le(centre + Fraction(1, 100), e))
            for solver in ("nlsat", "integers"):
                answer = counterexample(pinned.showing(wrong), solver, 20, rich=True)
                assert answer.status != "unsat", (e, goal, point)


@pytest.mark.parametrize("op", sorted({*UNARY.split(), *BINARY.split()}))
def test_axioms_are_defined_and_true(op):
    y, z = (node(op, a, *[N] * (op in BINARY.split())) for a in (X, Y))
    others = [z, node("log", Y), node("cos", X), node("cosh", X), X**Y]
    single = [*axioms.definition(y), *axioms.ranges(y), *axioms.tangents(y)]
    for a, b, c in product(
        VALUES[1:], VALUES[2:8:2], VALUES[2:9] if op in ("pow", "binomial") else VALUES[:1]
    ):
        point = {"x": num(a), "y": num(b), "n": num(c)}
        for other, facts in [(y, single), *((w, axioms.relations(y, w)) for w in others)]:
            if facts and decide(node("defined", y + other), point, precisions=(64,)) is Outcome.TRUE:
                for fact in facts:
                    outcome = decide(core(fact), point, precisions=(64,))
                    assert outcome in (Outcome.TRUE, Outcome.UNKNOWN), (fact, point)


def test_models_are_exact_points():
    claim = statement("x > 3", forall={"x": "real", "n": "integer"}, assume=["x^2 == 2", "2*n > x + 10"])
    (point,) = models(claim)
    assert abs(enclose(point["x"] ** 2) - 2) < 1e-60
    assert decide(claim.core().hypotheses[1], point) is Outcome.TRUE
    assert list(models(statement("1/(3*x - 1) != 0", forall={"x": "real"}), "undefined")) == [
        {"x": num(Fraction(1, 3))}
    ]
    assert not list(models(statement("x^2 >= 0", forall={"x": "real"})))


def test_keys_tell_polynomials_apart_that_share_a_hash():
    x, y = Algebra.ring.gens()[:2]
    table = {Key([x + 1]): "x", Key([y + 1]): "y", Key([x - x]): "zero"}
    assert hash(Key([x + 1])) == hash(Key([y + 1]))
    assert [table.get(Key([p])) for p in (1 + x, 1 + y, y - y, x + 2)] == ["x", "y", "zero", None]
