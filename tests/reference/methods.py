"""Theorems about methods and random runs, their mutations, and the search for a member that breaks one.

In a theorem's text ``<a|b|c>`` is ``a``, and a mutation takes one of the others.
"""

import re
from fractions import Fraction
from random import Random

from . import members
from .runs import Run, result
from .syntax import Node, parse, parse_domain

CHOICE = re.compile(r"<([^<>|]*\|[^<>]*)>")
GAP = "norm(x0 - xs)^2"
CONVEX = "<smooth_convex(d, L)|smooth(d, L)>"
STRONG = "<smooth_strongly_convex(d, mu, L)|smooth_convex(d, L)|strongly_convex(d, mu)>"
DOMAINS = {
    "d": "integer [1, oo)", "N": "integer [1, oo)", "mu": "real (0, oo)", "L": "real [mu, oo)",
    "D": "real (0, oo)", "s": "real (0, oo)", "x0": "vector(d)", "xs": "vector(d)",
}  # fmt: skip
# Each has its classes, its noise, its step, its hypothesis and its conclusion.
THEOREMS = [
    ({"f": "smooth_convex(d, L)"}, None, "x[t] - <1|2|1/2>*grad(f, x[t])/L", "minimises(xs, f)",
     f"f(x[<N|N - 1>]) - f(xs) <= L*{GAP}/(<2*N|4*N + 3|5*N|2*N^2>)"),
    ({"f": STRONG}, None, "x[t] - <1|2|1/2>*grad(f, x[t])/L", "minimises(xs, f)",
     f"norm(x[N] - xs)^2 <= (1 - mu/L)^(<N|2*N + 1|3*N>)*{GAP}"),
    ({"f": "<smooth(d, L)|convex(d)>"}, None, "x[t] - <1|3/2|3>*grad(f, x[t])/L", None,
     "f(x[N + 1]) <= f(x[N]) - norm(grad(f, x[<N|N - 1>]))^2/(<2|3/2>*L)"),
    ({"f": CONVEX}, None, "x[t] - <1|5/2>*grad(f, x[t])/L", None,
     "norm(grad(f, x[N + 1]))^2 <= <1|9/10>*norm(grad(f, x[<N|N + 2>]))^2"),
    ({"f": "convex(d)"}, None, "prox(f, <s|s/4>, <x[t]|x0>)", "minimises(xs, f)",
     f"f(x[<N|N - 1>]) - f(xs) <= {GAP}/(<2|5>*s*N)"),
    ({"f": "smooth_convex(d, L)", "g": "convex(d)"}, None,
     "prox(g, <1|2|1/2>/L, x[t] - grad(f, <x[t]|x0>)/L)", "minimises(xs, <f, g|f>)",
     f"f(x[N]) + g(x[N]) - f(xs) - g(xs) <= L*{GAP}/(<2|5>*N)"),
    ({"f": STRONG, "C": "convex_set(d)"}, None, "project(C, x[t] - <1|2>*grad(f, x[t])/L)",
     "minimises(xs, <f, C|f>)", f"norm(x[N] - xs)^2 <= (1 - mu/L)^(<N|3*N>)*{GAP}"),
    ({"f": "smooth_convex(d, L)", "C": "convex_set(d, <D|2*D>)"}, None,
     "x[t] + <2|1/2>/(t + 2)*(lmo(C, <1|-1>*grad(f, x[t])) - x[t])",
     "minimises(xs, f, C) and member(<x0|xs>, C)", "f(x[N]) - f(xs) <= <2|1/4>*L*D^2/(N + 2)"),
    ({"f": "smooth_strongly_convex(d, mu, L)"}, None, "line_search(f, <x[t]|x0>, <grad(f, x[t])|x[t]>)",
     "minimises(xs, f)", "f(x[N + 1]) - f(xs) <= (1 - mu/L)^<1|5>*(f(x[<N|N + 2>]) - f(xs))"),
    ({"f": STRONG}, "centred(d, <s^2|4*s^2>)", "x[t] - (grad(f, x[t]) + xi[<t|0>])/L", "minimises(xs, f)",
     f"E(norm(x[N] - xs)^2) <= (1 - mu/L)^N*{GAP} + s^2/(<1|2>*L*mu)"),
    ({}, "discrete([-1, 1], <[1/2, 1/2]|[1/3, 2/3]>)", "x[t] + s*xi[<t|0>]*x0", None,
     "E(norm(x[<N|N + 1>] - x0)^2) <= N*s^2*norm(x0)^2"),
    ({}, "bernoulli(<1/2|2/3>)", "2*xi[<t|0>]*x[t]", None,
     "E(dot(x[N], x0)*<1|xi[N]|xi[N - 1]>) == <1|1/2>*norm(x0)^2"),
]  # fmt: skip


def claim(seed):
    """The first seeds give the theorems themselves, and the others one or two mutations of them."""
    rng, (classes, noise, step, hypothesis, conclusion) = Random(seed), THEOREMS[seed % len(THEOREMS)]
    text = "\n".join([step, conclusion, hypothesis or "", noise or "", *classes.values()])
    places = [choice.start() for choice in CHOICE.finditer(text)]
    changed = rng.sample(places, rng.choice([1, 1, 2])) if seed >= len(THEOREMS) else ()

    def chosen(choice):
        usual, *others = choice[1].split("|")
        return rng.choice(others) if choice.start() in changed else usual

    text = CHOICE.sub(chosen, text)
    step, conclusion, hypothesis, noise, *domains = text.split("\n")
    used = {"d", "x0", *re.findall(r"\w+", text)}
    forall = {name: domain for name, domain in DOMAINS.items() if name in used}
    if "L" in used and "mu" not in used:
        forall["L"] = "real (0, oo)"
    return {
        "forall": forall | dict(zip(classes, domains, strict=True)),
        "noise": {"xi": noise} if noise else {},
        "sequence": {"x": {"index": "t", "from": 0, "start": "x0", "next": step}},
        "assume": [hypothesis] if hypothesis else [],
        "show": conclusion,
    }


def point(table, rng):
    """Parameters, members and vectors, with ``f`` tilted so that ``xs`` is the minimiser that is assumed."""
    size, mu = rng.choice([1, 1, 2]), rng.choice([Fraction(1, 4), Fraction(1)])
    found = {"d": Fraction(size), "N": Fraction(rng.choice([1, 1, 2, 3, 5])), "mu": mu}
    found |= {"L": mu * rng.choice([1, 2, 4, 9]), "s": Fraction(rng.randint(1, 4), 2), "D": Fraction(1)}
    found |= {x: [members.quarters(rng, 12) for _ in range(size)] for x in ("x0", "xs")}
    run = Run(table, found)
    for name in [name for name in table["forall"] if name not in DOMAINS]:
        domain = parse_domain(table["forall"][name])
        found[name] = members.drawn(rng, domain.label, size, *(run.value(a, {}) for a in domain.args[1:]))
    if (law := parse_domain(table["noise"].get("xi", "real"))).label == "centred":
        spread = run.value(Node("sqrt", law.args[1:]), {})
        found["xi"] = [([way * spread, *[Fraction(0)] * (size - 1)], Fraction(1, 2)) for way in (-1, 1)]
    for hypothesis in table["assume"]:
        parts = [found[a.label] for a in parse(hypothesis.split(" and ")[0]).args[1:]]
        if isinstance(parts[-1], members.Box):
            found["xs"] = parts.pop().project(found["xs"])
            found["x0"] = rng.choice([found["x0"], found["C"].project(found["x0"])])
        slopes = zip(*(part.grad(found["xs"]) for part in parts), strict=True)
        pushes = [0] * size
        if "C" in hypothesis:
            cone = found["C"].slopes(found["xs"])
            pushes = [min(max(members.quarters(rng), low), high) for low, high in cone]
        found["f"] = found["f"].tilted([-sum(s) - push for s, push in zip(slopes, pushes, strict=True)])
    return found


def breaking(table, seed, tries, tally):
    """A point at which the hypotheses hold and the conclusion does not, or None."""
    rng = Random(seed)
    for _ in range(tries):
        at = point(table, rng)
        if all(result(table, hypothesis, at) is True for hypothesis in table["assume"]):
            found = result(table, table["show"], at)
            tally["members"] += found != "unknown"
            if found in (False, "undefined"):
                return at
    return None
