"""Each refusal and each side condition of the rules of analysis and of sequences stops a false goal.

A row gives a rule, a goal, the fields, and what stops the step: the words of a refusal, or the position of
the one subgoal that is false (or of several, if one fault spoils them all). The others have to be proved.
A goal is its hypotheses and conclusion, separated by semicolons. Among the fields "!" is the conclusion,
"." its first argument, ".." the first argument of that, and "H" the first hypothesis.
"""

from dataclasses import replace

import pytest

from verify.evaluate.analysis.arithmetic import decide
from verify.evaluate.point.ball import Outcome
from verify.judge.catalogue import homes
from verify.judge.kernel import Refused, apply
from verify.language.laws import LAWS
from verify.language.operators import OPERATORS
from verify.language.tree import node, var
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover

FORALL = {
    "n": "integer [1, oo)",
    "c": "real",
    "s": "real (0, oo)",
    "a": "vector(n)",
    "f": "function",
    "m": "integer [1, n]",
}
HALVING = {"b": {"index": "t", "from": 0, "start": "0", "next_at_most": "b[t]/2 + 1"}}
RANDOM = {
    "w": "normal(0, 1)",
    "z": "normal(0, 1)",
    "u": "uniform(0, 1)",
    "g": "gaussian(n)",
    "p": "sphere(n)",
}
BOUND = dict.fromkeys("xtkzwu", "real")
WORDS = ("name", "how", "relation")
N = '"normal(0, 1)"'


class Word(str):
    """A field's text that is no formula."""


def goal(text):
    *assume, show = text.split(";")
    g = statement(show, forall=FORALL, random=RANDOM, sequence=HALVING, assume=assume).core()
    used = frozenset().union(*(e.free for e in g.formulas))
    used = used.union(*(g.domains[name].free for name in used))
    return replace(g, variables=tuple(pair for pair in g.variables if pair[0] in used))


def field(value, g):
    if isinstance(value, list | tuple):
        return [field(item, g) for item in value]
    if type(value) is not str:
        return value
    if value in (".", "..", "!", "H"):
        left = g.conclusion.args[0]
        return {".": left, "..": left.args and left.args[0], "!": g.conclusion, "H": g.formulas[0]}[value]
    if value.startswith("x -> "):
        return node("lambda", var("x"), field(value[5:], g))
    return statement(f"defined({value})", forall=FORALL | BOUND).core().conclusion.args[0]


def step(rule, g, fields):
    return apply(rule, g, {key: value if key in WORDS else field(value, g) for key, value in fields.items()})


def left_open(rule, text, fields):
    subgoals = step(rule, goal(text), fields).subgoals
    return [i for i, g in enumerate(subgoals) if Prover().run(g, steps=400, cost=Cost.CHEAP) is None]


TABLE = '"discrete(tabulate(t, (t, n)), tabulate({}, (t, n)))"'


def expansion(f, centre, point, order=1):
    return {"function": f"x -> {f}", "centre": centre, "point": point, "order": order}


OF_A_VECTOR = node("lambda", var("x", 2), node("fro", var("x", 2)))


def kernel(f, first="[1, 0]", second="[0, 1]", order=1):
    return {"function": f"x -> {f}", "first": first, "second": second, "order": order}


def somewhere_not_zero(f, axis="[1, 0]"):
    return {"function": f"x -> {f}", "axis": axis, "point": "0"}


def inside(old, new, binder=".", **more):
    return dict(binder=binder, old=old, new=new, **more)


def primitive(f, at_low=None, at_high=None):
    return {"part": ".", "primitive": f, "at_low": at_low, "at_high": at_high}


def compare(weight, level, parts=(".",), **more):
    return dict(parts=parts, weights=[weight] * len(parts), level=level, **more)


def expand(part="!", order=4, **more):
    return dict(part=part, order=order, **more)


def bound(h, reach="1"):
    return {"bound": h, "reach": reach}


def uniform(f, g="1", *points):
    return {"size": f"x -> {f}", "scale": f"x -> {g}", "points": points}


def between(low, high, rising=True):
    return {"low": low, "high": high, "rising": rising}


def added(f, relation="le", weight="1"):
    return {"sums": [(weight, ".")], "vanishes": relation == "eq", "function": f"x -> {f}"}


def citing(name, *parameters, weight="1", skipped=0):
    return {"part": ".", "formulas": [(Word(name), parameters, weight, skipped)]}


def some(domain, body):
    return f'exists(x, "{domain}", {body})'


def near(domain, body, end=None):
    return (end or UP) | {
        "claim": statement(f'forall(x, "{domain}", {body})', forall=FORALL).core().conclusion
    }


def eventually(domain, inner, body):
    return f'exists(C, "{domain}", forall(x, "{inner}", {body}))'


F = node("fvar", value="f")
PART, UP, LOW = {"part": "."}, {"upper": True, "order": 4}, {"upper": False, "order": 4}
TEST, FROM_1, POSITIVE = {"part": ".", "earlier": False}, {"name": "n", "first": "1"}, "real (0, oo)"
SMOOTH = 'forall(t, "real", defined(diff(f(x), (x, t))))'
SLOPE = "E(diff(f(x), (x, dot(a, g))))"

# fmt: off
ROWS = {
    "series.cite": [
        ("Sum(1/2^k, (k, 0, oo)) == 2", citing("geometric", "1/2", "0"), None),
        ("Sum(1/2^k, (k, 1, oo)) == 1", citing("geometric", "1/2", "0", skipped=1), None),
        ("Sum(binomial(n, k), (k, 0, n)) == 2^n", citing("binomial", "1", "1", "0"), None),
        ("Product(s + k, (k, 0, n - 1)) == gamma(s + n)/gamma(s)", citing("rising", "s"), None),
        ("Integral(1/2^t, (t, 0, oo)) == 2", citing("geometric", "1/2", "0"), "not a sum or a product"),
        ("Sum(a/2^k, (k, 0, oo)) == a", citing("geometric", "1/2", "0"), "expected a scalar"),
        ("Sum(1/2^k, (k, -oo, oo)) == 2", citing("geometric", "1/2", "0"), "no first term"),
        ("Sum(1/2^k, (k, 0, -oo)) == 2", citing("geometric", "1/2", "0"), "no first term"),
        ("Sum(1/2^k, (k, 0, 3)) == 2", citing("geometric", "1/2", "0"), "no such sum"),
        ("Sum(1/2^k, (k, -1, oo)) == 2", citing("geometric", "1/2", "0", skipped=-1), "to skip"),
        ("Sum(1/k, (k, 2, 3)) == 1/2", citing("harmonic", "1", "1", skipped=1), "to skip"),
        ("Sum(1/2^k, (k, 0, oo)) == 2", citing("geometric", "1/2", "k"), "unknown variable"),
        ("defined(Sum(1/k, (k, 1, oo)))", citing("zeta", "1", "1"), "no such order"),
        ("defined(Sum(1/k, (k, 1, oo)))", citing("harmonic", "1", "1"), "no such series"),
        ("Product(2, (k, 0, oo)) == 1", citing("constant", "2"), "no such product"),
        ("Product(1, (k, 0, 1)) == 1", citing("euler", "1"), "no such product"),
        ("Product(1, (k, 0, 1)) == 1", citing("constant", "-1", weight="1/2"), "not a whole power"),
        ("Sum(1/3^k, (k, 0, oo)) == 2", citing("geometric", "1/2", "0"), 3),
        ("Sum(0, (k, 1/2, oo)) == 0", citing("exponential", "1", "0", weight="0"), 0),
        ("Sum(2^k, (k, 0, oo)) == -1", citing("geometric", "2", "0"), 2),
        ("Sum((-2)^k, (k, 0, oo)) == 1/3", citing("geometric", "-2", "0"), 1),
        ("Product(2, (k, 0, 1/2)) == 2^(3/2)", citing("constant", "2"), 1),
        ("Product(2, (k, 0, -2)) == 1/2", citing("constant", "2"), 2),
        ("Sum(1, (k, 0, -1)) == Piecewise((1/2, 0 <= -1), (0, True))", citing("binomial", "1", "1", "0"), 3),
        ("not defined(Sum((-1)^k/factorial(2*k), (k, 0, oo)))", citing("cosh", "-1") | {"part": ".."}, 1),
    ],
    "integrals.enclose": [
        ("Integral(t, (t, 0, 1)) < 1", {}, None),
        ("Integral(t, (t, 0, 1)) > 1", {}, "evaluates to false"),
        ("E(1/z) == 0", {}, "evaluates to undefined"),
        ("Integral(t, (t, 0, c)) < 1", {}, "has variables"),
    ],
    "integrals.evaluate": [
        ("E(exp(c*z)) == exp(c^2/2)", PART, None),
        ("Product(1/2^k, (k, 0, oo)) == 2", PART, "not an integral"),
        ("Sum(1/2^k, (k, 2, oo)) == 1/2", PART, None),
        ("Sum(1/2^k, (k, 0, 3)) == 2", PART, "not a scalar series"),
        ("Sum(1/2^k, (k, s, oo)) != 0", PART, "no such order"),
        ("Sum(2^k, (k, 0, oo)) == -1", PART, 0),
        ("Sum((-2)^k, (k, 0, oo)) == 1/3", PART, 0),
        ("defined(Sum(0*c^(k - 1)/factorial(k), (k, 0, oo)))", PART, 0),
        ("E(g[0]^401*g[0]) == 0", PART, 0),
        ("E(z/w) == 0", PART, 0),
    ],
    "integrals.linear": [
        ("E(Sum(z, (k, 1, n))) == 0", PART, None),
        ("not defined(E(Sum((-1)^k/z, (k, 0, 1))))", {"part": ".."}, 0),
        ("E(tanh(z)*w^2) == 0", PART, None),
        ("Integral(t, (t, 0, 1)) == 0", PART, "not a mean"),
        ("E(g) == a", PART, "expected a scalar"),
        ("E(z*exp(z^4)) == 0", PART, 0),
        (f'E(E(x, (x, "normal(w^2, 1)")), (w, {N})) == 0', PART, "a law that depends"),
        ("E(u) == 0", PART, 1),
        ('E(Sum(0, (k, 1, 0)), (x, "normal(0, -1)")) == 0', PART, 0),
    ],
    "integrals.inside": [
        ("Integral(abs(t), (t, 0, 1)) == 1/2", inside("abs(t)", "t"), None),
        ("Integral(abs(t), (t, 0, -1)) == 1/2", inside("abs(t)", "t"), 0),
        ("Integral(abs(t), (t, -1, 1)) == 0", inside("abs(t)", "t"), 1),
        ("Sum(sign(k), (k, 0, 1)) == 2", inside("sign(k)", "1"), 0),
        ("trace(expm(Sum(eye(n), (k, 1, 0)))) == 2", inside("n", "2", "Sum(eye(n), (k, 1, 0))"), "a size"),
        ("Limit(sign(t), t, 0) == 1", inside("sign(t)", "1"), 0),
        ('Limit(sign(t), t, 0, "+") == 1', inside("sign(t)", "1"), None),
        ("Limit(sign(t), t, 0) == 1", inside("sign(t)", "1", reach="0"), "not a positive number"),
        ("diff(t^2/t, (t, 0)) == 1", inside("t^2/t", "t"), 0),
        ("Limit(cos(2*pi*t), t, oo) == 1", inside("cos(2*pi*t)", "1"), 0),
        ("E(abs(u)) == 1/2", inside("abs(u)", "u"), None),
        ("E(abs(z)) == 0", inside("abs(z)", "z"), 0),
        ("tabulate(t, (t, 2)) == [0, 0]", inside("t", "0"), "no such binder"),
        ("E(z*exp(w^4)) == 0", inside(f"E(z*exp(w^4), (z, {N}))", "0"), 1),
        ("Sum(k, (k, 0, 1)) == 0", inside("k", "x"), "unknown variable"),
        ('Limit(sign(t), t, 0, "-") == 1', inside("sign(t)", "1"), 0),
        ("Limit(sign(t), t, -oo) == 1", inside("sign(t)", "1"), 0),
        ("not defined(root(t, (t, 1, -1)))", inside("t", "t", binder=".."), 0),
    ],
    "integrals.integral_test": [
        ("Sum(1/k^2, (k, 1, oo)) <= 2", TEST, None),
        ("Sum(1/k^2, (k, 1, 2)) >= 1/2 + 1", TEST, "not a series"),
        ("Sum(k^9*exp(-9*k), (k, 0, oo)) <= Integral(k^9*exp(-9*k), (k, 0, oo))", TEST, 0),
        ("Sum(1/k^2, (k, 3/2, oo)) <= 2", TEST, 1),
        ("defined(Sum(1/k, (k, 1, oo)))", TEST, 2),
        ("defined(Sum(-k, (k, 1, oo)))", TEST, 2),
    ],
    "integrals.antiderivative": [
        ("Integral(1/(1 + t^2), (t, 0, 1)) == pi/4", primitive("atan(t)"), None),
        ("Integral(1/t^2, (t, 1, oo)) == 1", primitive("-1/t", None, "0"), None),
        ("Sum(1/(t*(t + 1)), (t, 1, oo)) == 1", primitive("-1/t", None, "0"), None),
        ("Sum(1, (t, 1, 3)) == 2", primitive("t"), "not an integral or a series"),
        ("Sum(0, (t, 1, oo)) == 1", primitive("floor(t)*0", "-1", "0"), "not an integral or a series"),
        ("Integral(1, (t, 0, 1)) == 2", primitive("t + floor(t)"), "needs a limit"),
        ("Integral(1, (t, 0, 1)) == 0", primitive("t + 0^t"), "needs a limit"),
        ("Integral(0, (t, 0, oo)) == 1", primitive("0"), "needs a limit"),
        ("Integral(diff(f(x), (x, t)), (t, 0, 1)) == f(1) - f(0)", primitive("f(t)"), "not be continuous"),
        ("Integral(1/(1 + t^2), (t, 1, 0)) == -1", primitive("t"), 0),
        ("Sum(1/(t*(t + 1)), (t, 1/2, oo)) == 2", primitive("-1/t", None, "0"), 0),
        ("Integral(1/(1 + t^2), (t, 0, 1)) == 1", primitive("t"), 1),
        ("Integral(1/t^2, (t, 1, oo)) == 2", primitive("-1/t", None, "1"), 1),
        ("Sum(1/(t*(t + 1)), (t, 1, oo)) == 2", primitive("-2/t", None, "0"), 2),
        ("not defined(Integral(1, (t, 0, 1)))", primitive("t + 0*log(t)") | {"part": ".."}, 1),
        ("Integral(1/t^2, (t, -1, 1)) == -2", primitive("-1/t"), [1, 2]),
        ("defined(Integral(1, (t, 0, 1)))", primitive("t + floor(t + 1/2)", "0", "2"), 3),
    ],
    "integrals.fundamental": [
        ("diff(Integral(exp(-t^4), (t, 0, x)), (x, 0)) == 1", PART, None),
        ("diff(Integral(1, (t, 0, x)), (x, 0), 2) == 1", PART, "no such derivative"),
        ("diff(Integral(x, (t, 0, 1)), (x, 0)) == 0", PART, "moves too"),
        ("diff(Integral(1, (t, x, oo)), (x, 0)) == -1", PART, "infinite range"),
        ("diff(Integral(sign(t), (t, 0, x)), (x, 0)) == 0", PART, "may jump"),
        ("diff(Integral(1/t^2, (t, -1, x)), (x, 1)) == 1", PART, 0),
        ("not defined(diff(Integral(0, (t, 0, abs(x))), (x, 0)))", {"part": ".."}, 0),
    ],
    "integrals.integrable": [
        ("defined(E(exp(z)*w))", {}, None),
        ("defined(E(exp(u^2)))", {}, None),
        ("defined(Sum(1, (k, 0, oo)))", {}, "not a claim of convergence"),
        ("defined(Integral(1, (t, 0, oo)))", {}, "infinite range"),
        ("defined(E(exp(z^2)))", {}, "too fast"),
        (f'defined(E(x, (w, {N}), (x, "normal(exp(w^2), 1)")))', {}, "depends on another"),
        ("defined(Integral(Piecewise((1/t, t > 0), (0, True)), (t, 0, 1)))", {}, "may jump"),
        ("defined(Integral(1/t, (t, 1, -1)))", {}, 0),
        ("defined(Integral(1/t, (t, 0, 1)))", {}, 1),
        ('defined(E(x, (x, "normal(0, c)")))', {}, 0),
        ("defined(E(tanh(1/floor(z))))", {}, 0),
        ("defined(E(exp(z*w)))", {}, "too fast"),
        ("defined(E(exp(exp(z))))", {}, "too fast"),
        ("defined(E(exp(z^4)^(1/10^400)))", {}, "too fast"),
        ("defined(E(exp(-(z^3))))", {}, "too fast"),
        ("defined(E(1/(z^2 + 0)))", {}, "too fast"),
        ("defined(E(exp(log(1 + exp(z^2)))))", {}, "too fast"),
    ],
    "integrals.unfold": [
        (f"E(0, (k, {TABLE.format('1/n')})) == 0", {"part": "."}, None),
        ('E(k, (k, "discrete([0, 1], [1/2, 1/2])")) == 0', {"part": "."}, "no formulas"),
        (f"E(0, (k, {TABLE.format('2/n')})) == 0", {"part": "."}, 0),
        ('E(0, (k, "discrete(tabulate(t, (t, 2)), tabulate(2 - 3*t, (t, 2)))")) == 0', {"part": "."}, 1),
        ('E(0, (k, "binomial(0, c)")) == 0', {"part": "."}, 0),
        ('not defined(E(1/k, (k, "binomial(1, 1)")))', {"part": ".."}, 5),
        ("E(u^2) == 1/3", {"part": ".", "sign": 1}, None),
        ("E(p[0]) == 1", {"part": ".", "sign": 0}, "no density"),
        ("E(z/w) == 0", {"part": ".", "sign": 0}, "a joint law"),
        ('E(1, (x, "uniform(1, 0)")) == 1', {"part": ".", "sign": 1}, [0, 1]),
        ('not defined(E(1, (x, "normal(0, 0)")))', {"part": 'E(1, (x, "normal(0, 0)"))', "sign": 1}, 0),
        ("defined(E(sin(z)/z*exp(z^2/2)))", {"part": ".", "sign": 0}, 1),
        ("defined(E(sin(z)/z*exp(z^2/2)))", {"part": ".", "sign": 1}, 1),
        ('defined(E(0, (x, "normal(1/c, 1)")))', {"part": ".", "sign": 1}, [1, 3]),
        ('defined(E(0, (k, "discrete(tabulate(1/t, (t, 1)), tabulate(1, (t, 1)))")))', PART, 2),
    ],
    "integrals.compare": [
        ("E(tanh(z)) <= 1", compare("-1", "-1"), None),
        ("E(tanh(z)) != 0", compare("-1", "-1"), "no comparison"),
        ("Product(2, (k, 1, 3)) <= 6", compare("-1", "-2"), "not an integral"),
        ("E(z^2) <= E(u^2)", compare("-1", "0", [".", 'E(u^2, (u, "uniform(0, 1)"))']), "measures differ"),
        ("Integral(1, (t, 0, oo)) <= 1", compare("-1", "-1"), "a constant over"),
        ("E(1 - u) <= 0", compare("-1", "0", by_parts="1"), "needs a normal law"),
        ("E(z^2) <= 0", compare("-1", "0", by_parts="exp(z^2/2)"), "too fast"),
        ("E(abs(z)) <= 0", compare("-1", "0", by_parts="-sign(z)"), 0),
        ("E(tanh(z)^2) <= 0", compare("-1", "0"), 0),
        ("E(tanh(z)^2) <= 0", compare("-1", "-1"), 1),
        ("E(-exp(z^2)) <= 0", compare("-1", "0"), [1, 2]),
        ("Integral(t, (t, 1, 0)) <= -1", compare("-1", "-1"), 3),
        ("Integral(t, (t, 0, 0)) < 0", compare("-1", "0"), 3),
        ("E(z) <= 1", compare("-1", "0") | {"weights": []}, "no comparison"),
        ("E(tanh(z)) <= 1 + 0/c", compare("-1", "-1"), [1, 3]),
    ],
    "pointwise.stein": [
        (f"{SMOOTH}; defined(E(f(dot(a, g))*g)); defined({SLOPE}); E(f(dot(a, g))*g) == {SLOPE}*a", {}, None),
        ("E(g[0]) < 0", {}, "not the value of a mean"),
        ("E(dot(a, p)*p) == a", {}, "not a standard Gaussian"),
        ("E(dot(a, g)*a) == a", {}, "not a multiple"),
        ("E(dot(g, g)*g) == a", {}, "no linear forms"),
        ("E(dot(a, g)*norm(g)*g) == a", {}, "outside the forms"),
        ("E(dot(a, g)^3*g) == E(3*dot(a, p)^2)*a", {}, 0),
        ("E(dot(a, g)^3*g) == 3*E(dot(a, g))*E(dot(a, g))*a", {}, 0),
        ("E(dot(a, g)*g) == 2*a", {}, 0),
        ("E(sign(dot(a, g))*g) == 0*a", {}, [0, 1]),
    ],
    "pointwise.bilinear": [
        ("dot(a + a, a) == 2*dot(a, a)", {}, None),
        ("dot(0*(a/c), a) == 0", {}, 0),
        (f"{'dot(a + a, a) + ' * 140}0 < {'dot(a + a, a) + ' * 140}0", {}, "too large"),
    ],
    "limits.expand": [
        ("bigO(sin(x), x, x, 0)", expand(), None),
        ("Sum(1, (k, 0, oo)) == 0", expand("."), "not a scalar limit"),
        ("bigO(1, x, x, 0)", expand(order=0), "no such expansion"),
        ('bigO(x, 1, x, oo, "integer")', expand(period=0), "no such period"),
        ("littleo(sin(x), 1, x, oo)", expand(period=2), "leave the variable's range"),
        ('not littleo(sin(pi*x), 1, x, oo, "integer")', expand(".", probes=[("2", "1/2")]), "leave the"),
        ("littleo(sin(x), 1, x, oo)", expand(probes=[("2*pi", "0")]), "cancelled"),
        ("bigO(sin(x) - x + x^3/6, x^7, x, 0)", expand(order=2), "cancelled"),
        ("Limit(1/x, x, 0) == 0", expand("."), "there is no value"),
        ("diff(x, (x, 0), 13) == 1", expand("."), "no such derivative"),
        ("not defined(diff(max(x, x), (x, 0), 2))", expand("diff(max(x, x), (x, 0), 2)"), "undefined nearby"),
        ("Limit(log(c)/x, x, oo) == 0", expand("."), 1),
        ('Limit(Sum(1/(k - 3)^2, (k, 1, x))/x, x, oo, "integer") == 0', expand("."), 1),
        ('Limit(Sum(1/k, (k, 1/2, x))/x, x, oo, "integer") == 0', expand("."), "may not be an integer"),
        ("Limit(x*0, x, oo) == 0*c", expand(".", probes=[("1", "1/c")]), 1),
        ("Limit(1, x, 1/c) == 1", expand("."), 1),
        ("diff(x + 0*log(c), (x, 0)) == 1", expand("."), 1),
        ("not defined(Limit(0*log(x), x, oo))", expand("Limit(0*log(x), x, oo)", probes=[("-1", "0")]), 0),
    ],
    "limits.compare": [
        ("bigO(sin(x), 1, x, oo)", bound("1"), None),
        ("Limit(sin(x)/x, x, oo) == 0", bound("1/x"), None),
        ("Limit(x, x, oo) < 1", bound("0"), "not a rate"),
        ("not Limit(x, x, oo) == oo", bound("x"), "not a rate"),
        ("bigO(1/x, 1, x, 0)", bound("0", "0"), "not a positive number"),
        ("bigO(x, 1, x, oo)", bound("x"), 0),
        ("bigO(-x, 1, x, oo)", bound("1"), 1),
        ("Limit(1/x, x, oo) == 1", bound("1/x"), 1),
        ("asymptotic(1, x, x, oo)", bound("1"), 1),
        ("not bigO(1, 1, x, oo)", bound("-x"), 1),
        ("not bigO(1, 1, x, oo)", bound("x"), 2),
        ("Limit(-x, x, oo) == oo", bound("x"), 1),
        ("Limit(1/x, x, 0) == oo", bound("1/abs(x)"), 1),
    ],
    "far.near": [
        (some("real (0, 1)", "x^2 > 1/2"), near("real (0, 1)", "x^2 > 1/2"), None),
        ("0 < c", UP | {"claim": "!"}, "not a claim about an interval"),
        ("1 < 0", near("real (0, 1)", "x > 2"), "fails near"),
        ("1 < 0", near("integer (0, 1)", "x > 0"), "cannot be approached"),
        ("1 < 0", near("real (1, 0)", "x < 0"), 1),
        ("1 < 0", near("real (0, 0)", "x > 0", LOW), 1),
        ("c == c", near("real (1/c, oo)", "x > 0"), 1),
        ("c == c", near("real (0, oo)", "x > log(c)"), 1),
        ('forall(x, "real (0, oo)", x > 9)', near("real (0, oo)", "x > 9"), 0),
        (some("real (0, 1)", "x < 1/x - 9 and x > 1/2"), near("real (0, 1)", "x < 1/x - 9", LOW), 0),
    ],
    "far.bounded": [
        (eventually(POSITIVE, "real [0, 2]", "x <= C"), uniform("x"), None),
        (some("real", "x < x"), uniform("x"), "not a claim of a uniform"),
        (eventually(POSITIVE, "vector(n)", "norm(x) <= C"), uniform("x"), "not intervals"),
        (eventually("real (0, 1)", "real [0, 2]", "x <= C"), uniform("x"), "cannot be large"),
        (eventually(POSITIVE, "real [0, 2*C]", "x <= C"), uniform("x"), "depends on the constant"),
        (eventually(POSITIVE, "real [0, 2]", "x > 3"), uniform("floor(x)"), "may jump"),
        (eventually(POSITIVE, "real (0, 1]", "1/x <= C"), uniform("1/x"), 0),
        (eventually(POSITIVE, "real [0, 2]", "f(x) <= C"), uniform("x") | {"size": F}, "not functions"),
        (eventually(POSITIVE, "real [0, oo)", "x <= C"), uniform("x"), 0),
        (eventually(POSITIVE, "real [0, 2]", "x > 3"), uniform("x"), 0),
        (eventually(POSITIVE, "real [-1, 1]", "x == 0 or 1/x^2 <= C"), uniform("1/x^2", "1", "0"), 0),
        (eventually(POSITIVE, "real [-1, 1]", "x/x <= C"), uniform("x/x", "1", "0"), 2),
        (eventually(POSITIVE, "real [0, 1]", "1 <= C*x"), uniform("1", "x"), [1, 2]),
        (eventually(POSITIVE, "integer [0, oo)", "x <= C"), uniform("x"), 0),
        (eventually(POSITIVE, "real [0, 1)", "1/(1 - x) <= C"), uniform("1/(1 - x)"), 0),
        (eventually(POSITIVE, "real [0, 1]", "x == 0 or 1/x <= C"), uniform("1/x", "1", "0"), 0),
        (eventually(POSITIVE, "real [0, 1]", "1 <= -C"), uniform("1", "-1"), 1),
        (eventually(POSITIVE, "integer [0, 1]", "1/x <= C"), uniform("1/x"), 1),
        (eventually(POSITIVE, "real [0, 1]", "1/(x + 0^x) <= C"), uniform("1/(x + 0^x)"), 3),
        (eventually("real (1/c, oo)", "real [0, 1]", "x <= C"), uniform("x"), 2),
        (eventually(POSITIVE, "real [0, 1/c]", "x <= C"), uniform("x"), 2),
        (eventually(POSITIVE, "integer [0, 1]", "x <= C or 1/c > 0"), uniform("x", "1", "5 + 0/c"), 3),
    ],
    "quantifiers.crossing": [
        (some("real", "x^3 + x == 1"), between("0", "1"), None),
        (some("integer", "2*x == 1"), between("0", "1"), "not a claim of a real"),
        (some("real", "x < x"), between("0", "1"), "no equation"),
        (some("real", "floor(x) == 1/2"), between("0", "1"), "may jump"),
        (some("real", "x^2 == -1"), between("0", "1"), 0),
        (some("real", "-x^2 == 1"), between("0", "1"), 1),
        (some("real (0, 1]", "x == 0"), between("-1", "1"), 2),
        (some("real", "1/x == 0"), between("1", "-1", False), 2),
        (some("real", "1/x == 0"), between("-1", "1"), 4),
        (some("real", "0^(x^2) == x^2/2 + 1/4"), between("0", "1", False), 4),
        (some("real", "x == 0 and x > 1"), between("-1", "1"), 3),
    ],
    "quantifiers.instances": [
        ('forall(t, "real", f(t) > t); f(c) > c', {"uses": [("H", ["c"])]}, None),
        ('forall(t, "real", t > 0)', {"uses": [("!", ["1"])]}, "no such hypothesis"),
        ('exists(t, "real", t > 0); c > 0', {"uses": [("H", ["c"])]}, "not a universal"),
        ('forall(t, "real (0, oo)", t > 0); c > 0', {"uses": [("H", ["c"])]}, 0),
        ('forall(t, "real", t == t); 1/c == 1/c', {"uses": [("H", ["1/c"])]}, 0),
    ],
    "induction.tidy": [
        ("f(n + 1 - 1) == f(n)", {}, None),
        ("f(c/c) == f(1)", {}, 0),
    ],
    "induction.induct": [
        ("Sum(1, (k, 1, n)) == n", FROM_1, None),
        ("s >= 1", {"name": "s", "first": "1"}, "not an integer variable"),
        ("n <= 1", {"name": "n", "first": "n"}, "not a first value"),
        ("norm(a) == abs(a[0])", FROM_1, "is a size"),
        ("n <= 1", FROM_1, 0),
        ("n >= 3", {"name": "n", "first": "3"}, 1),
        ("not is_integer(n)", {"name": "n", "first": "1/2"}, 1),
        ("n != 2; n <= 1", FROM_1, 2),
        ("m <= 1", FROM_1, 2),
        ("n >= 2", FROM_1, 3),
        ("n <= 1", FROM_1 | {"invariants": ["1 < 0"]}, 3),
    ],
    "induction.unfold": [
        ("Sum(k, (k, n, n - 1)) == 0", {"part": ".", "how": "empty"}, None),
        ("Integral(1, (t, 1, 0)) == 0", {"part": ".", "how": "empty"}, "nothing to unfold"),
        ("Sum(1, (k, 1, oo)) == 0", {"part": ".", "how": "last"}, "infinite"),
        ("norm(Sum(a, (k, 1, 0))) == 1", {"part": "..", "how": "empty"}, 0),
        ("Sum(1, (k, 2, 1)) == 1", {"part": ".", "how": "last"}, 1),
        ("Sum(1, (k, 2, 1)) == 1", {"part": ".", "how": "first"}, 1),
        ("Sum(1, (k, 1, n)) == 0", {"part": ".", "how": "empty"}, 1),
        ("recur(x, t, 0, 0, n, 1) == 0", {"part": ".", "how": "empty"}, 1),
        ("recur(x, t, 0, 1/2, 1/2, 1) == 0", {"part": ".", "how": "empty"}, 1),
        ("not defined(recur(x, t, 0, 0, 0, 1))", {"part": "recur(x, t, 0, 0, 0, 1)", "how": "last"}, 1),
        ("recur(x, t, 1/c, 0, 1, 1) == 1", {"part": ".", "how": "last"}, 0),
        ("iterate(x -> x, Limit(t, t, oo), 0) == oo", {"part": ".", "how": "empty"}, 0),
    ],
    "calculus.gradient": [
        ("diff(dot(a, a), a) == 2*a", {"part": ".", "value": "2*a"}, None),
        ("2*a == a", {"part": ".", "value": "a"}, "not a gradient"),
        ("diff(dot(a, a), a) == a", {"part": ".", "value": "a"}, 0),
        ("diff(norm(a), a) == a/norm(a)", {"part": ".", "value": "a/norm(a)"}, [0, 1]),
        ("diff(1, (a, a/c)) == 0*a", {"part": ".", "value": "0*a"}, 1),
    ],
    "calculus.infimum": [
        ("inf(x + 1/x, (x, 0, oo)) == 2", {"part": ".", "value": "2", "point": "1"}, None),
        ("inf(1/x, (x, 0, oo)) == 0", {"part": ".", "value": "0", "upper": True}, None),
        ("Integral(x, (x, 0, 1)) == 0", {"part": ".", "value": "0"}, "not an infimum"),
        ("inf(x + 1/x, (x, 0, oo)) == 5/2", {"part": ".", "value": "5/2", "point": "2"}, 1),
        ("inf(x + 1/x, (x, 0, oo)) == 1", {"part": ".", "value": "1", "point": "1"}, 0),
        ("inf(x, (x, 1, 2)) == 0", {"part": ".", "value": "0", "point": "0"}, 0),
        ("inf(-x, (x, 1, 2)) == -3", {"part": ".", "value": "-3", "point": "3"}, 0),
        ("inf(x, (x, 1, 2)) == 0", {"part": ".", "value": "0"}, 0),
        ("inf(x, (x, 1, 2)) == 2", {"part": ".", "value": "2", "upper": True}, 1),
        ("inf(x, (x, 1, 1)) == 1", {"part": ".", "value": "1"}, 0),
        ("inf(1/x^2 + x, (x, -1, 1)) == 0", {"part": ".", "value": "0"}, 1),
    ],
    "calculus.taylor": [
        ("exp(s) >= 1", expansion("exp(x)", "0", "s"), None),
        ("1 < 0", expansion("x", "0", "1", 0), "no such order"),
        ("1 < 0", expansion("x", "0", "1") | {"function": "1"}, "kind function"),
        ("0 < 1", expansion("sign(x)", "-1", "1"), 0),
        ("defined(1/c)", expansion("1", "0", "1/c"), 1),
        ("defined(1/c)", expansion("1", "1/c", "0"), 1),
        ("1 < 0", expansion("x", "0", "1") | {"function": OF_A_VECTOR}, "not a function of one number"),
    ],
    "means.dominate": [
        ("abs(E(sin(f(z)))) <= 1", {"part": ".."}, None),
        ("norm(E(g/norm(g))) <= 1", {"part": ".."}, None),
        ("0 < dot(a, a); abs(E(dot(a, g)/dot(a, g))) <= 1", {"part": "..", "off": "a"}, None),
        ("E(z) != 0", {"part": "."}, "no comparison of means"),
        (f'E(w, (z, {N}), (w, "uniform(0, exp(z))")) <= 0', {"part": "."}, "not independent draws"),
        ('E(0*k, (k, "bernoulli(1/2)")) <= -1', {"part": ".", "off": "1"}, "hyperplane may have mass"),
        ("abs(E(cos(z))) <= 1/2", {"part": ".."}, 0),
        ("E(z)*E(z) == E(z^2)", {"part": ".."}, 0),
        ("1/E(1 + z^2) == E(1/(1 + z^2))", {"part": f"E(z, (z, {N}))"}, 0),
        ('E(k^2, (k, "normal(0, 2)")) <= E(z^2)', {"part": f"E(z, (z, {N}))"}, 0),
        ('abs(E(0*k, (k, "uniform(1, 0)"))) <= 1', {"part": ".."}, 1),
        ("abs(E(1 + 0*dot(a, g))) <= 0", {"part": "..", "off": "0*a"}, 3),
        ("E(-exp(z^2)) <= 0", {"part": "."}, 1),
        ("abs(E(exp(z^2))) <= E(2*exp(z^2))", {"part": ".."}, 1),
        ("abs(E(exp(z^2)) - E(exp(z^2))) <= 0", {"part": f"E(exp(z^2), (z, {N}))"}, 1),
    ],
    "means.price": [
        ("0 <= 1", kernel("sin(x)"), None),
        ("0 <= 1", kernel("x") | {"function": OF_A_VECTOR}, "of one number"),
        ("0 <= 1", kernel("x", order=-1), "no such expansion"),
        ("0 <= 1", kernel("sin(x)", first="[1, 1]"), 0),
        ("0 <= 1", kernel("sin(x)", second="[1, 1]"), 1),
        ("0 <= 1", kernel("sin(x)") | {"about": "[1, 1]"}, 2),
    ],
    "means.positive": [
        ("0 <= 1", somewhere_not_zero("cos(x)"), None),
        ("0 <= 1", somewhere_not_zero("cos(x)", "1"), "no vector"),
        ("0 <= 1", somewhere_not_zero("cos(x)", "[0, 0]"), 0),
        ("0 <= 1", somewhere_not_zero("0*x"), 1),
        ("0 <= 1", somewhere_not_zero("1 - sign(x)^2"), 2),
    ],
    "induction.total_step": [
        ("defined(recur(x, t, 0, 0, n, x^2 + 1))", {}, None),
        ("defined(Sum(1/k, (k, 0, 1)))", {}, "not the definedness of a recursion"),
        ("defined(recur(x, t, 0, 2, n, x))", {}, 0),
        ("defined(recur(x, t, 1/c, 0, n, x))", {}, 1),
        ("defined(recur(x, t, 2, 0, n, 1/(x - 1)))", {}, 1),
    ],
    "induction.generalise": [
        ("f(n)^2 >= 0", {"parts": ["f(n)"]}, None),
        ("a == 0*a", {"parts": ["a"]}, "not a real number"),
        ("0*(1/c) == 0", {"parts": ["1/c"]}, 1),
    ],
    "averages.combination": [
        ("Sum(2*k - 1, (k, 1, n)) == n^2", added("(x - 1)^2", "eq"), None),
        ("Sum(1/k, (k, 1, n)) == n", added("x", "eq"), 0),
        ("Sum(1, (k, 4, n)) == n - 3", added("x", "eq"), 1),
        ("Sum(1, (k, 1/2, 1)) == 3/2", added("x", "eq"), 1),
        ("defined(1/c)", added("1/c", "eq") | {"sums": [("1", "Sum(0, (k, 1, 0))")]}, [0, 3]),
    ],
}
# fmt: on
CASES = [
    pytest.param(rule, *row, id=f"{rule}-{i}") for rule, rows in ROWS.items() for i, row in enumerate(rows)
]


@pytest.mark.parametrize(("rule", "text", "fields", "stop"), CASES)
def test_a_step_stands_or_is_stopped(rule, text, fields, stop):
    if isinstance(stop, str):
        with pytest.raises(Refused, match=stop):
            step(rule, goal(text), fields)
    else:
        found = left_open(rule, text, fields)
        assert found == ([] if stop is None else stop if isinstance(stop, list) else [stop]), step(
            rule, goal(text), fields
        ).subgoals


def test_every_rule_has_a_step_that_stands():
    rules = {name for name, home in homes().items() if home.split(".")[-2] in ("analysis", "sequences")}
    rules -= {"linear.grows", "linear.settles"}  # these are tested with the rules of noise
    assert rules | {"averages.combination"} == {
        rule for rule, rows in ROWS.items() if any(row[-1] is None for row in rows)
    }


@pytest.mark.parametrize(
    ("text", "left"), [("defined(f(c))", []), ("defined(f(1/c))", [0]), ("defined(b[n - 2])", [0])]
)
def test_only_a_total_function_has_a_value_at_every_argument(text, left):
    assert left_open("logic.split", text, {}) == left


def test_an_interval_that_starts_at_infinity_is_empty():
    empty = node("reals", node("oo"), node("oo"), value=(False, False))
    with pytest.raises(Refused, match="is empty"):
        apply("far.near", goal("1 < 0"), UP | {"claim": node("forall", var("x"), empty, node("true"))})


@pytest.mark.parametrize(("listed", "reason"), [(True, "too fast"), (False, "unknown law")])
def test_a_law_has_only_the_moments_that_its_record_gives(monkeypatch, listed, reason):
    name = f"heavy_{listed}"
    monkeypatch.setitem(OPERATORS, name, OPERATORS["normal"])
    if listed:
        monkeypatch.setitem(LAWS, name, replace(LAWS["normal"], name=name, exponential_moments=False))
    x = var("x")

    def exists(body):
        return goal("0 < 1").showing(node("defined", node("expect", x, node(name, 0, 1), body)))

    with pytest.raises(Refused, match=reason):
        apply("integrals.integrable", exists(x))
    with pytest.raises(Refused):
        apply("integrals.evaluate", exists(x), {"part": exists(x).conclusion.args[0]})
    assert not listed or not apply("integrals.integrable", exists(node("tanh", x))).subgoals


@pytest.mark.parametrize(("f", "op"), [("sign(x)", "diff"), ("exp(x^2)", "expect")])
def test_a_kernel_is_expanded_only_for_a_smooth_function_with_mean_squares(f, op):
    *needs, _ = step("means.price", goal("0 <= 1"), kernel(f)).subgoals
    unmet = [g.conclusion for g in needs if Prover().run(g, steps=100, cost=Cost.CHEAP) is None]
    assert op in {c.args[0].op for c in unmet if c.op == "defined"}


@pytest.mark.parametrize("order", range(4))
@pytest.mark.parametrize("second", ["[3/5, 4/5]", "[-1, 0]", "[99/101, 20/101]"])
@pytest.mark.parametrize("centre", [{}, {"about": "[4/5, -3/5]"}, {"about": "[-3/5, 4/5]"}])
def test_the_expansion_of_a_kernel_is_true_of_a_cubic(order, second, centre):
    fields = kernel("x^3 - x^2 + 2", second=second, order=order) | centre
    rest = step("means.price", goal("0 <= 1"), fields).subgoals[-1]
    assert decide(rest.hypotheses[-1]) is Outcome.TRUE


@pytest.mark.parametrize("f", ["diff(t^4 - t, (t, x))", "diff(t^2*x, (t, x))", "diff(t^3, (t, 2*x))"])
@pytest.mark.parametrize("order", [1, 2, 4])
def test_the_expansion_is_true_of_a_derivative_from_one_end_of_the_correlations_to_the_other(f, order):
    fields = kernel(f, "[1]", "[1]", order) | {"about": "[-1]"}
    rest = step("means.price", goal("0 <= 1"), fields).subgoals[-1]
    assert decide(rest.hypotheses[-1]) is Outcome.TRUE


@pytest.mark.parametrize("high", ["oo", "floor(z)"])
def test_only_a_sum_of_fixed_finite_length_leaves_a_mean(high):
    g = goal(f"E(Sum(z^2, (k, 1, {high}))) == 0")
    assert step("integrals.linear", g, PART).subgoals[-1].conclusion.args[0].op == "expect"
