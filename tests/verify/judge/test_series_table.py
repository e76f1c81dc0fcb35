"""The table of series against mpmath, and the conditions without which its formulas would be wrong."""

from fractions import Fraction

import mpmath as mp
import pytest

from verify.evaluate.analysis.arithmetic import decide, enclose
from verify.evaluate.point.ball import Outcome
from verify.judge.kernel import apply
from verify.language.tree import num
from verify.notation.text.claimfile import statement
from verify.prove.analysis.formulas import citations
from verify.prove.engine import Prover
from verify.symbolic.scalars.signs import Signs
from verify.symbolic.tables.integrands import NotTabled, Setting

F = mp.mpf


def series(term, first=0):
    return lambda: mp.nsum(term, [first, mp.inf])


VALUES = {
    "Sum((k^3 - k + 2)*(-3/2)^(k + 1)/factorial(k), (k, 2, oo))": series(
        lambda k: (k**3 - k + 2) * F(-1.5) ** (k + 1) / mp.factorial(k), 2
    ),
    "Sum(k^2*exp(-k/2) - 2^(-k)/k, (k, 3, oo))": series(lambda k: k**2 * mp.exp(-k / 2) - 2**-k / k, 3),
    "Sum((-1)^k/k^4, (k, 2, oo))": series(lambda k: (-1) ** k / k**4, 2),
    "Sum(1/(2*k + 3)^2, (k, 1, oo))": series(lambda k: 1 / (2 * k + 3) ** 2, 1),
    "Sum(2^k/factorial(2*k), (k, 2, oo))": series(lambda k: 2**k / mp.factorial(2 * k), 2),
    "Sum((-2)^k/factorial(2*k + 1), (k, 0, oo))": series(lambda k: F(-2) ** k / mp.factorial(2 * k + 1)),
    "Sum(1/((k + 1/3)^3*(2*k + 5)), (k, 2, oo))": series(
        lambda k: 1 / ((k + F(1) / 3) ** 3 * (2 * k + 5)), 2
    ),
    "Sum((-1)^k*k/(k - 1/2)^2, (k, 1, oo))": series(lambda k: (-1) ** k * k / (k - 0.5) ** 2, 1),
    "Sum(3/((-2)^(k - 1)*(3*k + 1)*(k + 2)), (k, 1, oo))": series(
        lambda k: 3 / (F(-2) ** (k - 1) * (3 * k + 1) * (k + 2)), 1
    ),
    "Sum(1/(2*k + 7)^2 + 1/k, (k, 3, 9))": lambda: sum(1 / (2 * k + 7) ** 2 + 1 / k for k in range(3, 10)),
    "Sum(binomial(2/3, k)*(-1/2)^k, (k, 0, oo))": series(lambda k: mp.binomial(F(2) / 3, k) * (-0.5) ** k),
    "Sum(binomial(k - 5/2, k)/3^k, (k, 0, oo))": series(lambda k: mp.binomial(k - 2.5, k) / 3**k),
    "Sum(binomial(k + 1, 2)/3^k, (k, 1, oo))": series(lambda k: mp.binomial(k + 1, 2) / 3**k, 1),
    "Sum(binomial(2*k, k)/(-5)^k, (k, 0, oo))": series(lambda k: mp.binomial(2 * k, k) / F(-5) ** k),
    "Sum((-3)^k/factorial(2*k), (k, 0, oo))": series(lambda k: F(-3) ** k / mp.factorial(2 * k)),
    "Sum(3^k/factorial(2*k - 1), (k, 1, oo))": series(lambda k: 3**k / mp.factorial(2 * k - 1), 1),
    "Product((3 - 2*k)^2/(k + 1/2), (k, -1, 4))": lambda: mp.fprod(
        (3 - 2 * k) ** 2 / (k + 0.5) for k in range(-1, 5)
    ),
    "Product(k*(k + 5/2)/((k + 1)*(k + 3/2)), (k, 1, oo))": lambda: mp.nprod(
        lambda k: k * (k + 2.5) / ((k + 1) * (k + 1.5)), [1, mp.inf]
    ),
    "binomial(7/2, 1/3)": lambda: mp.binomial(3.5, F(1) / 3),
    "gamma(-7/3)": lambda: mp.gamma(F(-7) / 3),
    "polygamma(0, -7/3)": lambda: mp.digamma(F(-7) / 3),
    **{
        f"polygamma({m}, {p}/{q})": lambda m=m, p=p, q=q: mp.polygamma(m, F(p) / q)
        for m, p, q in [(0, 1, 2), (0, 17, 7), (0, 3, 8), (0, 23, 12), (1, 1, 1), (3, 4, 1), (5, 7, 2)]
    },
}


def replaced(part, **forall):
    goal = statement(f"{part} == 0", forall=forall).core()
    part = goal.conclusion.args[0]
    if part.op in ("sum", "product"):
        formulas = citations(Setting(Signs(goal).holds, part, goal.domains), part)
        *needs, rest = apply("series.cite", goal, {"part": part, "formulas": formulas}).subgoals
    else:
        *needs, rest = apply("integrals.evaluate", goal, {"part": part}).subgoals
    return needs, rest.conclusion.args[0]


@pytest.mark.parametrize("part", VALUES)
def test_a_formula_has_the_value(part):
    needs, value = replaced(part)
    assert all(Prover().run(need, steps=600) for need in needs)
    assert float(enclose(value)) == pytest.approx(float(VALUES[part]()), rel=1e-9)


@pytest.mark.parametrize(
    ("part", "good", "bad"),
    [
        ("Sum(1/(k + x)^2, (k, 0, oo))", "1/2", "-3"),
        ("Sum((k - x)/((k - x)*(k + 1)^2), (k, 0, oo))", "1/2", "2"),
        ("Sum(1/(k + 1)^2, (k, x, oo))", "1", "1/2"),
        ("Sum(1/(k + 9), (k, 1, x))", "2", "5/2"),
        ("Sum(1/(k + 9), (k, 1, x))", "2", "-2"),
        ("Sum(x^k/(2*k + 1), (k, 0, oo))", "1/2", "1"),
        ("Sum(x^k/(2*k + 1), (k, 0, oo))", "-1", "-2"),
        ("Sum(k*x^k, (k, 0, oo))", "1/2", "2"),
        ("Sum(x^k, (k, 0, oo))", "-1/2", "-1"),
        ("Sum(x^k/k, (k, 1, oo))", "-1", "1"),
        ("Sum(x^k/k, (k, 1, oo))", "1/2", "-2"),
        ("Sum((x/2)^(k - 1), (k, 0, oo))", "1", "0"),
        ("Sum(binomial(k + 1/2, k)*x^k, (k, 0, oo))", "1/2", "-2"),
        ("Sum(binomial(k + 1, k)*x^k, (k, 0, oo))", "1/2", "2"),
        ("Sum(binomial(3/2, k)*x^k, (k, 0, oo))", "1/2", "2"),
        ("Sum(binomial(-3, k)*x^k, (k, 0, oo))", "1/2", "-2"),
        ("Sum(binomial(2*k, k)*x^k, (k, 0, oo))", "1/5", "-1/2"),
        ("Sum(binomial(k + x, x)/2^k, (k, 0, oo))", "2", "-1"),
        ("Product(1 - x^2/k^2, (k, 1, oo))", "1/2", "2"),
        ("binomial(x, 3)", "1/2", "1"),
        ("gamma(x)", "1/2", "1"),
    ],
)
def test_a_formula_needs_its_conditions(part, good, bad):
    needs, _ = replaced(part, x="real")

    def met(value):
        fixed = [need.fixing({"x": num(Fraction(value))}) for need in needs]
        if any(decide(goal.conclusion, steps=2000) in (Outcome.FALSE, Outcome.UNDEFINED) for goal in fixed):
            return False
        return all(Prover().run(goal, steps=600) for goal in fixed)

    assert met(good)
    assert not met(bad)


@pytest.mark.parametrize(
    "part",
    [
        "Sum(1/(k^2 + 1), (k, 0, oo))",
        "Sum(k/(k + 1), (k, 0, oo))",
        "Sum(1/(k + 1), (k, 0, oo))",
        "Sum(sin(k)/(k + 1)^2, (k, 0, oo))",
        "Sum(2^k/(k + 1), (k, 0, 9))",
        "Sum(1/(2^k*(k + 1)^2), (k, 0, oo))",
        "Sum(1/factorial(3*k), (k, 0, oo))",
        "Sum(binomial(3*k, k)/9^k, (k, 0, oo))",
        "Product(k/(k + 1), (k, 1, oo))",
    ],
)
def test_no_formula_is_found_for_other_terms(part):
    with pytest.raises(NotTabled):
        replaced(part)
