"""Lemmas of the kinds that papers on optimisers use. Each is proved, and a false neighbour of it is not."""

import re

import pytest

from verify.judge import kernel
from verify.language.tree import eq, node, num, walk
from verify.notation.text.claimfile import statement
from verify.prove.engine import Cost, Prover

DOMAINS = {
    **dict.fromkeys("Td", "integer [1, oo)"),
    "n": "integer [0, oo)",
    **dict.fromkeys("ag", "vector(T)"),
    "r": "vector(T + 1)",
    "R": "matrix(T, d)",
    **dict.fromkeys("uw", "vector(d)"),
    **dict.fromkeys("GM", "matrix(d, T)"),
    "H": "pd(d)",
    "A": "matrix(d, d)",
    **dict.fromkeys("ce", "real (0, oo)"),
    "b": "real (0, 1)",
    "q": "real [(1 - sqrt(b))^2, (1 + sqrt(b))^2]",
    **dict.fromkeys("yz", "real"),
    "f": "function",
}
STEPS = {
    "m": ("0", "b*m[t] + (1 - b)*g[t]"),
    "v": ("0", "b*v[t] + g[t]^2"),
    "x": ("y", "x[t] - e*g[t]"),
    "F": (["0", "1"], "F[t] + F[t - 1]"),
    "h": (["1", "1 - q"], "(1 + b - q)*h[t] - b*h[t - 1]"),
    "U": ("1", "U[t] - e*V[t]"),
    "V": ("0", "V[t] + e*U[t]"),
}
LAWS = {"Z": "normal(y, c)", "X": "gaussian(d)", "Y": "mvnormal(zeros(d), H)", "S": "binomial(T, b)"}
RUN, EACH = "(t, 0, T - 1)", 'forall(t, "integer [0, T - 1]",'


def claim(text):
    """A conclusion, with its hypotheses after semicolons."""
    show, *assume = text.split(";")
    used = set(re.findall(r"\w+", text))
    used |= {"V"} if "U" in used else set()
    sequence = {
        name: {"index": "t", "from": 0, "start": start, "next": step}
        for name, (start, step) in STEPS.items()
        if name in used
    }
    random = {name: law for name, law in LAWS.items() if name in used}
    return statement(show, forall=DOMAINS, assume=assume, sequence=sequence, random=random).core().relevant()


# The text between brackets is that of the true claim, and after the bar that of the false one.
LEMMAS = [
    f"Sum(a[t]/sqrt(Sum(a[s], (s, 0, t))), {RUN}) <= «2|1»*sqrt(Sum(a[t], {RUN})); a >= 0; a[0] > 0",
    f"Sum(g[t]^2/(e + v[t + 1]), {RUN}) <= log(1 + v[T]/e) «-|+» T*log(b)",
    f"Sum(g[t]^2/(c + Sum(g[s]^2, (s, 0, «t|t - 1»)))^2, {RUN}) <= 1/c",
    f"Sum(a[t]/Sum(a[s], (s, 0, t)), {RUN}) <= «1|1/2» + log(Sum(a[t], {RUN})/a[0]); a > 0",
    f"min(g[t]^2, {RUN}) <= r[0]/(e*T) + c«|/2»; r >= 0; {EACH} r[t + 1] <= r[t] - e*g[t]^2 + c*e)",
    f"Sum(sqrt(t + 1)*(r[t] - r[t + 1]), {RUN}) <= c*sqrt(T); r <= c; r >= «0|-c»",
    f"r[T] <= b^T*r[0] + c/(1 «-|+» b); {EACH} r[t + 1] <= b*r[t] + c)",
    f"Sum(g[t]*(x[t] - z), {RUN}) <= (y - z)^2/(2*e) + e/«2|3»*norm(g)^2",
    f"m[T] == (1 - b)*Sum(b^(«T - 1|T» - t)*g[t], {RUN})",
    "abs(m[T]) <= c*«(1 - b^T)|(1 - b)»; norm_inf(g) <= c",
    f"Sum(m[t + 1]^2, {RUN}) <= «|(1 - b)^2*»Sum(g[t]^2, {RUN})",
    f"norm(Sum(R[t], {RUN}))^2 <= «T*|»Sum(norm(R[t])^2, {RUN})",
    f"Product(1 - a[t], {RUN}) <= exp(-Sum(a[t], {RUN})); a >= 0; a <= «1|5»",
    f"Sum(b^t*sqrt(t + 1), {RUN}) <= 1/(1 - b)^«(3/2)|1»",
    "F[n] <= «2|(5/4)»^n",
    "F[T + 1]*F[T - 1] - F[T]^2 == «(-1)^T|-1»",
    "U[n]^2 + V[n]^2 == (1 «+|-» e^2)^n",
    "abs(h[T]) <= («2*|»T + 1)*b^(T/2)",
    "abs((Matrix([[1 + b - q, -b], [1, 0]])^n @ [1, 1])[0]) <= («2*|»n + 1)*b^(n/2)",
    "spectral_radius(Matrix([[1 + b - q, -b], [1, 0]])) == «sqrt(b)|b»",
    "spectral_radius(Matrix([[-c, 1], [0, b*c]])) == «c|b*c»",
    "trace(G.T @ polar(M)) >= nuclear(G) - «2*|»nuclear(G - M)",
    "dot(u, w/norm(w)) >= norm(u) - «2*|»norm(u - w); norm(w) > 0",
    "norm(u/(sqrt(u^2) + e)) <= «sqrt(d)|1»",
    "(A @ A.T)^(-1/4) @ A @ (A.T @ A)^(-1/«4|2») == polar(A); det(A) != 0",
    "u.T @ H @ (eye(d) - H/eigmax(H))^T @ u <= eigmax(H)*norm(u)^2/«T|(9*T)»",
    "diff(log(1 + exp(-dot(u, w))), w) == «-|»u/(1 + exp(dot(u, w)))",
    "diff(fro(A @ G - M)^2, G) == 2*«A.T|A» @ (A @ G - M)",
    "sup(y*s - c*s^2/2, (s, -oo, oo)) == y^2/(«2*|»c)",
    'f(z) <= f(y) + diff(f(y), y)*(z - y) + c/«2|3»*(z - y)^2; forall(s, "real", diff(f(s), s, 2) <= c)',
    "-E(log(exp(-(Z - y)^2/(2*c^2))/sqrt(2*pi*c^2))) == log(2*pi*c^2)/2« + 1/2|»",
    "E(outer(Y, Y) @ A @ outer(Y, Y)) == H @ (A + «A.T|A») @ H + trace(H @ A)*H",
    "E(dot(Y, A @ Y)^2) == trace(A @ H)^2 + trace(A @ H @ (A + «A.T|A») @ H)",
    "Var(X.T @ H @ X) == «2*|»fro(H)^2",
    "Var(S/T) == b*(1 - b)/«T|T^2»",
    "P(abs(Z - y) >= e) <= 2*exp(-e^2/(«2*|»c^2))",
    "E(norm_inf(X)) <= sqrt(«2*|»log(2*d)«|/2»)",
]


def worded(text, which):
    return claim(re.sub("«(.*?)[|](.*?)»", lambda found: found[which], text))


@pytest.mark.parametrize("text", LEMMAS)
def test_a_lemma_is_proved_and_its_proof_fits_no_false_one(text):
    true, false = worded(text, 1), worded(text, 2)
    proof = Prover().run(true, steps=4000, cost=Cost.MODERATE)
    assert proof is not None
    kernel.check(proof, true)
    with pytest.raises(kernel.Refused):
        kernel.check(proof, false)


def left_open(goal, part, how):
    subgoals = kernel.apply("induction.unfold", goal, {"part": part, "how": how}).subgoals
    return [i for i, g in enumerate(subgoals) if Prover().run(g, steps=200, cost=Cost.CHEAP) is None]


@pytest.mark.parametrize(
    ("text", "how", "stop"),
    [("U[0] == 1", "empty", []), ("U[n] == 1", "empty", [1]), ("U[1/2] == 1", "empty", [1])],
)
def test_a_system_is_at_its_start_only_at_its_first_index(text, how, stop):
    goal = claim(text)
    assert left_open(goal, goal.conclusion.args[0], how) == stop


def test_a_system_has_no_step_into_its_start():
    goal = claim("F[0] == 1")
    assert 1 in left_open(goal, goal.conclusion.args[0], "last")


def test_a_step_of_a_system_needs_the_terms_that_it_names():
    sequence = {"p": {"index": "t", "from": 0, "start": ["1/y", "1"], "next": "p[t] + p[t - 1]"}}
    goal = statement("p[1] == 1", forall={"y": "real"}, sequence=sequence).core()
    part = next(e for e in walk(goal.conclusion) if e.op == "system")
    assert min(left_open(goal, part, "last")) >= 2


def test_only_a_function_of_the_one_matrix_is_taken_through_its_eigenvalues():
    goal = claim("opnorm(H @ A) <= dot(u, H @ w)")
    h, (norm, form) = goal.variable("H"), goal.conclusion.args
    for part, reason in ((norm, "no function"), (form, "no quadratic form")):
        with pytest.raises(kernel.Refused, match=reason):
            kernel.apply("matrix_laws.cite", goal, {"laws": [("spectral-map", [h, part])]})
    a = goal.variable("A")
    step = kernel.apply(
        "matrix_laws.cite", goal, {"laws": [("spectral-map", [a, node("opnorm", a ** num(2))])]}
    )
    assert eq(a, a.T) in [g.conclusion for g in step.subgoals]
