"""The value of a formula with noise, members of classes or matrices, from the manual alone.

Names are looked up as they are met, so this serves only claims in which no two variables share a name. A mean
follows every path of its finite laws. The functions of numbers and vectors are those of ``evaluate``.
"""

from fractions import Fraction
from functools import reduce

from . import evaluate, members
from . import values as v
from .calculus import outcomes
from .evaluate import Undrawn, whole_numbers
from .scope import infinity, starts_of
from .syntax import Node, parse, parse_domain
from .values import DontKnow, Undefined, mp

STEP = Fraction(1, 10**28)  # of a difference quotient
MAX_DRAWS = 10


def constants(head, *arguments):
    return Node(head, tuple(Node("number", (), a) for a in arguments))


def rank(x):
    return 1 + rank(x[0]) if type(x) is list else 0


def apply(head, *arguments):
    if 2 in map(rank, arguments) and head not in evaluate.OF_ARRAYS:
        size = max(len(a) for a in arguments if rank(a))
        return [apply(head, *(a[i] if rank(a) else a for a in arguments)) for i in range(size)]
    return evaluate.value(constants(head, *arguments), {})


def total(terms):
    return reduce(lambda a, b: apply("+", a, b), terms, v.ZERO)


def transpose(a):
    return list(map(list, zip(*a, strict=True))) if rank(a) == 2 else a


def times(a, b):
    if rank(a) == 2:
        return [times(row, b) for row in a]
    return [apply("dot", a, column) for column in transpose(b)] if rank(b) == 2 else apply("dot", a, b)


def _eigenvalues(a):
    return mp.eig(mp.matrix([list(map(v.floating, row)) for row in a]), right=False)


def _det(a):
    if len(a) == 1:
        return a[0][0]
    minors = [_det([row[:j] + row[j + 1 :] for row in a[1:]]) for j in range(len(a))]
    return apply("dot", a[0], [v.negative(m) if j % 2 else m for j, m in enumerate(minors)])


MATRICES = {
    "@": times,
    "transpose": transpose,
    "outer": lambda a, b: [apply("*", x, b) for x in a],
    "trace": lambda a: total(row[i] for i, row in enumerate(a)),
    "det": _det,
    "fro": lambda a: apply("norm", [x for row in a for x in row]),
    "spectral_radius": lambda a: max(map(abs, _eigenvalues(a))),
    "opnorm": lambda a: mp.sqrt(max(map(abs, _eigenvalues(times(transpose(a), a))))),
}


def gradient(f, x):
    """By difference quotients on both sides, in each entry alone."""
    if rank(x):
        return [gradient(lambda y, i=i: f([*x[:i], y, *x[i + 1 :]]), x[i]) for i in range(len(x))]
    left, middle, right = (v.floating(f(v.add(x, k * STEP))) for k in (-1, 0, 1))
    if abs(left + right - 2 * middle) > v.floating(STEP) * 1e-12:
        raise Undefined("a kink")
    return (right - left) / v.floating(2 * STEP)


def infimum(f, low, high):
    """That of a polynomial over an open interval, whose infinite ends are None."""
    if low is not None and high is not None and not v.less(low, high):
        raise Undefined("an empty interval")
    position, x = v.unknown(v.Kind.ANY, 0)
    terms = v.coefficients(f(x), position)
    degree = max(terms)
    if degree and any(end is None and terms[degree] * way**degree < 0 for end, way in ((low, -1), (high, 1))):
        raise Undefined("an unbounded function")
    slope = [v.floating(k * terms.get(k, v.ZERO)) for k in range(degree, 0, -1)]
    # Any point of the interval is a harmless candidate, so the real part of every zero is tried.
    zeros = [mp.re(z) for z in mp.polyroots(slope, 2000, extraprec=1000)] if degree > 1 else [mp.zero]
    ends = [v.floating(end) if end is not None else way * mp.inf for end, way in ((low, -1), (high, 1))]
    return min(v.floating(f(z)) for z in [*ends, *zeros] if ends[0] <= z <= ends[1] and mp.isfinite(z))


class Run:
    """A claim's table at a point. ``path`` has the draws so far and the terms that follow from them."""

    def __init__(self, table, point, path=()):
        self.table, self.point, self.path = table, point, dict(path)

    def __call__(self, text):
        return self.value(parse(text), {})

    def value(self, tree, bound):
        head, args, label = tree
        if head == "number":
            return label
        if head == "name":
            return self.name(label, bound)
        if head == "index" and args[0].label in self.table.get("sequence", ()):
            return self.term(args[0].label, v.integer(self.value(args[1], bound)))
        if head == "index" and args[0].label in self.table.get("noise", ()):
            return self.draw("noise", args[0].label, v.integer(self.value(args[1], bound)))
        head = label if head == "call" else head
        if head in ("and", "or"):
            first = self.value(args[0], bound)
            return self.value(args[1], bound) if first == (head == "and") else first
        if head in ("E", "P", "Var", "Cov"):
            return self.moment(head, args, bound)
        if head in ("exists", "forall") or (args and args[-1].head == "tuple"):
            return self.over_range(head, args, bound)
        if head == "diff":
            x = args[1].label
            return gradient(lambda y: self.value(args[0], bound | {x: y}), self.name(x, bound))
        arguments = [self.value(a, bound) for a in args]
        special = self.point.get(head) or MATRICES.get(head) or members.OPERATIONS.get(head)
        return special(*arguments) if special else apply(head, *arguments)

    def name(self, name, bound):
        if name in self.table.get("let", ()):
            return self.value(parse(self.table["let"][name]), bound)
        if name in self.table.get("random", ()):
            return self.draw("random", name, 0)
        return bound[name] if name in bound else self.point[name]

    def term(self, name, index):
        fields = self.table["sequence"][name]
        starts, place = starts_of(fields), index - fields["from"]
        if place < 0:
            raise Undefined("a term before the first")
        if (name, index) not in self.path:
            step = parse(starts[place] if place < len(starts) else fields["next"])
            self.path[name, index] = self.value(step, {fields["index"]: Fraction(index - 1)})
        return self.path[name, index]

    def draw(self, *key):
        if key[-1] < 0:
            raise Undefined("noise before its first term")
        if key not in self.path:
            raise Undrawn(*key)
        return self.path[key]

    def law(self, kind, name):
        """The values and their weights. A point gives them for noise that is only centred."""
        law = parse_domain(self.table[kind][name])
        if law.label == "centred":
            return self.point[name]
        return outcomes(constants(law.label, *(self.value(a, {}) for a in law.args)), {})

    def mean(self, f, draws):
        try:
            return f(Run(self.table, self.point, draws))
        except Undrawn as missing:
            key = missing.args
        if len(draws) == MAX_DRAWS:
            raise DontKnow("a long path")
        return total(apply("*", weight, self.mean(f, draws | {key: x})) for x, weight in self.law(*key[:2]))

    def moment(self, head, args, bound):
        if head == "Var" or head == "Cov":
            centred = [Node("-", (x, Node("call", (x,), "E"))) for x in (args[0], args[-1])]
            args = [Node("*", tuple(centred))]
        body = Node("indicator", args) if head == "P" else args[0]
        return self.mean(lambda run: run.value(body, bound), {})

    def over_range(self, head, args, bound):
        if head in ("exists", "forall"):
            body, k, ends = args[2], args[0], args[1].args[0].args
        else:
            body, (k, *ends) = args[0], args[1].args
        ends = [None if infinity(end) else self.value(end, bound) for end in ends]

        def f(x):
            return self.value(body, bound | {k.label: x})

        if head == "inf":
            return infimum(f, *ends)
        if head == "sup":
            return -infimum(lambda x: v.negative(f(x)), *ends)
        terms = list(map(f, whole_numbers(*map(v.integer, ends))))
        return {"Sum": total, "min": min, "max": max, "exists": any, "forall": all}[head](terms)


def result(table, text, point):
    """The value of a formula, or else "undefined" or "unknown"."""
    try:
        return Run(table, point)(text)
    except Undefined:
        return "undefined"
    except DontKnow:
        return "unknown"
