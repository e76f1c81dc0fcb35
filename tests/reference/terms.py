"""Seeded terms with finite noise or with arrays, each as a claim's table whose ``show`` is the term."""

from fractions import Fraction
from random import Random

LAWS = ["bernoulli(1/3)", "discrete([-1, 1], [1/2, 1/2])", "discrete([-2, 1], [1/3, 2/3])",
        "binomial(2, 1/2)", "discrete([0, 1, 5], [3/4, 1/4, 0])", "bernoulli(p)"]  # fmt: skip
OF_NUMBERS = ["({s} + {s})", "({s} - {s})", "({s}*{s})", "({s}*{s})", "({s})^2", "abs({s})",
              "max({s}, {s})", "indicator({s} < {s})", "({s}/2)"]  # fmt: skip
MEANS = ["E({s})", "E({s})", "E({s}*{s})", "P({s} <= {s})", "P({s} == {s})", "Var({s})",
         "Cov({s}, {s})", "E({s}*E({s}))", "E(({s} - E({s}))^2)", "E(1/({s} + 1))",
         "Sum(E(x[k]*{s}), (k, 1, 2))", "E(Sum(xi[k]*x[k], (k, 1, 2)))",
         "E(max(x[k] + {s}, (k, 1, 3)))", 'P(exists(k, "integer [1, 3]", x[k] >= {s}))',
         "P({s} > 0 and {s} < 1)"]  # fmt: skip
ARRAYS = {
    "s": ["dot({v}, {v})", "dot({v}, {v})", "norm({v})^2", "sqrt(1 + norm({v})^2)", "({s}*{s})",
          "({s} - {s})", "(({v}).T @ {m} @ {v})", "trace({m})", "det({m})", "fro({m})^2", "({v})[1]",
          "({m})[0, 1]", "log(1 + ({s})^2)", "Sum(k*({v})[k]^2, (k, 0, 1))", "norm({v})"],
    "v": ["({v} + {v})", "({v} - {v})", "({s}*{v})", "({m} @ {v})", "({v}*{v})", "sin({v})", "({v})^2",
          "[{s}, {s}]", "({m})[1]", "({v}/(1 + ({s})^2))"],
    "m": ["({m} + {m})", "({m} @ {m})", "(({m}).T)", "outer({v}, {v})", "({s}*{m})"],
}  # fmt: skip
ARRAY_LEAVES = {"s": ["a", "2"], "v": ["w", "w", "u"], "m": ["A", "A", "S"]}
OF_ARRAYS = ["dot(diff({s} + dot(w, {v}), w), u)", "dot(diff({s}*dot(w, {v}), w), u)",
             "diff({s}*dot(w, u), w)[0]", "diff({s} + trace(A @ {m}), A)[0, 1]",
             "diff({s} + det(S @ {m}), S)[1, 0]", "diff(a*{s}, a)", "spectral_radius({m})",
             "spectral_radius({m}) - opnorm({m})"]  # fmt: skip
ARRAY_DOMAINS = {"a": "real", "u": "vector(2)", "w": "vector(2)", "A": "matrix(2, 2)", "S": "symmetric(2)"}


def grown(rng, text, forms, leaves, depth):
    """The text with each place ``{s}``, ``{v}`` or ``{m}`` filled by a number, a vector or a matrix."""
    first, *rest = text.split("{")
    for piece in rest:
        kind, below = piece[0], depth - rng.randint(1, 2)
        form = rng.choice((forms if below >= 0 else leaves)[kind])
        first += grown(rng, form, forms, leaves, below) + piece[2:]
    return first


def with_noise(seed):
    """Two sequences that share two noises and a random variable, and a mean of their terms."""
    rng = Random(f"noise {seed}")

    def filled(text, leaves, depth=1):
        return grown(rng, text, {"s": OF_NUMBERS}, {"s": leaves}, depth)

    first = rng.choice([0, 0, 1])
    shared = [
        "x[t]",
        "y[t]",
        "xi[t]",
        "xi[t]",
        "b[t]",
        "z",
        "t",
        "p",
        *rng.choice([[], ["xi[t + 1]", "xi[0]"]]),
    ]
    steps = {
        "x": filled("{s} + " + rng.choice(["x[t]*xi[t]", "x[t] + xi[t]", "x[t]/2"]), shared),
        "y": filled("y[t] - {s}", [*shared, "x[t + 1]"]),
    }
    starts = ["1", "0", "p", "z", "z", "xi[0]"]
    terms = [f"{a}[{first + k}]" for a in ("x", "x", "y", "xi", "b") for k in range(3)]
    table = {
        "forall": {"p": "real [0, 1]"},
        "random": {"z": rng.choice(LAWS)},
        "noise": {"xi": rng.choice(LAWS), "b": rng.choice(LAWS[:3])},
        "sequence": {
            a: {"index": "t", "from": first, "start": rng.choice(starts), "next": step}
            for a, step in steps.items()
        },
        "show": filled(rng.choice(MEANS), [*terms, "z", "1"]),
    }
    return table, {"p": Fraction(rng.randint(0, 4), 4)}


def array_point(rng):
    def entry():
        return Fraction(rng.choice([-5, -3, -2, -1, 1, 2, 3, 4, 7]), 2)

    u, w, top, bottom, (a, s) = ([entry(), entry()] for _ in range(5))
    return {"a": a, "u": u, "w": w, "A": [top, bottom], "S": [[entry(), s], [s, entry()]]}


def with_arrays(seed):
    """A gradient, a spectral radius, or an extreme of a polynomial."""
    rng = Random(f"arrays {seed}")
    if seed % 4:
        term = grown(rng, rng.choice(OF_ARRAYS), ARRAYS, ARRAY_LEAVES, 3)
    else:
        body = grown(rng, "{s}*(x - {s})", {"s": OF_NUMBERS[:4]}, {"s": ["x", "x", "a", "1", "3"]}, 2)
        low, high = rng.choice(["-oo", "-2", "0", "a"]), rng.choice(["oo", "1", "3", "a + 1"])
        term = f"{rng.choice(['inf', 'sup'])}({body}, (x, {low}, {high}))"
    return {"forall": ARRAY_DOMAINS, "show": term}, array_point(rng)
