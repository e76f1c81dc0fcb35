"""Convergence claims that the provers have to reach, each beside a false one that they must not."""

import pytest

from verify.judge import kernel
from verify.judge.evidence import Certificate
from verify.judge.storage import restored, stored
from verify.notation.text.claimfile import read_entry
from verify.prove.engine import Prover

FORALL = {"d": "integer [1, oo)", "L": "real (0, oo)", "x0": "vector(d)", "xs": "vector(d)"}
EVERY = {"N": "integer [1, oo)"}
CONVEX, STRONG = {"f": "smooth_convex(d, L)"}, {"mu": "real (0, L]", "f": "smooth_strongly_convex(d, mu, L)"}
GAP, R2 = "f(x[N]) - f(xs)", "norm(x0 - xs)^2"


def entry(show, forall, step="x[t] - grad(f, x[t])/L", assume="minimises(xs, f)", **keys):
    sequence = {"x": {"index": "t", "from": 0, "start": "x0", "next": step}}
    table = {"id": "c", "show": show, "forall": FORALL | forall, "sequence": sequence, "assume": assume}
    return read_entry(table | keys)


def proof(read, steps=2500):
    return Prover(hints=read.hints).run(read.statement, steps=steps)


CLAIMS = {
    "tight": (f"f(x[3]) - f(xs) <= C*L*{R2}/14", CONVEX),
    "a range of steps": (
        f"f(x[1]) - f(xs) <= C*L*{R2}/(4*h + 2)",
        CONVEX | {"h": "real [0, 3/2]"},
        "x[t] - h/L*grad(f, x[t])",
    ),
    "an irrational step": (f"f(x[1]) - f(xs) <= C*0.131*L*{R2}", CONVEX, "x[t] - sqrt(2)/L*grad(f, x[t])"),
    "lengths": ("norm(x[1] - xs) <= C*(1 - mu/L)*norm(x0 - xs)", STRONG),
    "a bound on a square": (
        "f(x[1]) <= f(x0) - h*(1 - C*L*h/2)*norm(grad(f, x0))^2",
        {"f": "smooth(d, L)", "h": "real (0, oo)"},
        "x[t] - h*grad(f, x[t])",
        "h^2*L^2 <= 1",
    ),
    "strict": (f"f(x[1]) - f(xs) < C*L*({R2} + 1)/6", CONVEX),
    "alternatives": (
        "min(f(x[k]) - f(xs), (k, 0, 3)) <= C*L/2",
        {"f": "lipschitz_convex(d, L)"},
        "x[t] - grad(f, x[t])/(2*L)",
        ["minimises(xs, f)", "norm(x0 - xs) <= 1"],
    ),
    "an equation": ("C*prox(f, L, xs) == xs", {"f": "closed_convex(d)"}, "x0"),
    "every N": (f"{GAP} <= C*L*{R2}/(4*N + 2)", CONVEX | EVERY),
    "from N = 0": (f"{GAP} <= C*(1 - mu/L)^N*(f(x0) - f(xs))", STRONG | {"N": "integer [0, oo)"}),
    "proximal point": (f"{GAP} <= C*L*{R2}/(4*N)", {"f": "closed_convex(d)"} | EVERY, "prox(f, 1/L, x[t])"),
    "another norm": (
        "f(x[1]) <= f(x0) + dot(grad(f, x0), x[1] - x0) + C*L*norm_inf(x[1] - x0)^2/2",
        {"f": "smooth(d, L, norm_inf)"},
        "xs",
    ),
    "signs": (
        "f(x[1]) <= f(x0) - norm_1(grad(f, x0)) + C*L*d/2",
        {"f": "smooth(d, L)"},
        "x[t] - sign(grad(f, x[t]))",
    ),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_sharp_bound_is_proved_and_a_sharper_one_is_not(name):
    read = entry(*CLAIMS[name], let={"C": "1"})
    statement, (certificate,) = restored(stored(read.statement, [Certificate((proof(read),))]))
    kernel.check(certificate.proofs[0], statement)
    assert proof(entry(*CLAIMS[name], let={"C": "0.99"}), 300) is None


@pytest.mark.parametrize(
    ("hint", "words"),
    [
        ("t^2*(f(x[t]) - f(xs)) + L/2*norm(x[t] - xs)^2", "to pass from t to t + 1"),
        ("f(x[t]) <= f(xs)", "to hold at t = 1"),
        ("f(x[t])", "to imply the claim"),
    ],
)
def test_a_wrong_hint_says_which_step_fails(hint, words):
    read = entry(f"{GAP} <= L*{R2}/(2*N^2)", CONVEX | EVERY, hints=hint)
    prover = Prover(hints=read.hints)
    assert prover.run(read.statement, steps=600) is None
    assert prover.remarks == [f"hint 1 was not shown {words}"]


def test_a_hinted_potential_is_used():
    hint = "t*(f(x[t]) - f(xs)) + L/2*norm(x[t] - xs)^2"
    read = entry(f"{GAP} <= L*{R2}/(2*N)", CONVEX | EVERY, hints=hint)
    waiting, lemmas = [proof(read)], []
    while waiting:
        step = waiting.pop()
        lemmas += step.data["statements"] if step.rule == "logic.lemmas" else []
        waiting += step.premises
    assert any(e.op == "forall" and e.args[2].args[0].op == "add" for e in lemmas)
