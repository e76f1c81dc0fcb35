"""Seeded claims that mix every binder with abbreviations, functions, sequences and clashing names.

Names come from a small stock, so that a binder often takes one that is declared or bound already. To add
a form, give ``Draft`` a method and a weight in ``TERMS`` or ``CONDITIONS``.
"""

from random import Random
from typing import NamedTuple

BUILT_IN = ["gamma", "abs", "max", "sign", "exp", "floor", "sqrt", "det", "root", "P", "E", "Sum", "diff"]
LOOSE = ["k", "t", "u"]  # never declared
TERMS = {
    "arithmetic": 16, "use": 16, "built_in": 3, "cases": 2, "sum": 5, "integral": 3, "root": 1, "diff": 6,
    "limit": 3, "mean": 6, "explicit_mean": 4, "tabulate": 2, "recur": 2, "iterate": 2, "indicator": 3,
    "covariance": 2, "of_vector": 3,
}  # fmt: skip
OUTERMOST = TERMS | {"arithmetic": 2, "use": 5, "built_in": 1, "cases": 1, "mean": 8, "indicator": 5}
CONDITIONS = {
    "comparison": 4,
    "connective": 2,
    "quantifier": 3,
    "rate": 3,
    "divergence": 2,
    "is_defined": 1,
    "entrywise": 1,
}
RELATIONS = ["<", "<=", ">", ">=", "==", "!="]
VALUES = ["0", "1", "-1", "2", "3", "1/2", "-3/2", "2/3"]


class Place(NamedTuple):
    """The numbers that a formula may mention where it stands, the newest last, and the whole ones."""

    names: tuple
    whole: tuple

    def binding(self, *names, whole=False):
        others = tuple(n for n in self.whole if n not in names)
        return Place((*self.names, *names, *names), (*others, *names) if whole else others)


class Definition(NamedTuple):
    kind: str
    name: str
    arity: int = 0
    needs: tuple = ()  # names that are random or not declared, which the place of use has to bind


class Draft:
    """A claim's declarations in ``table``, a formula about them in ``subject``, and points to try."""

    def __init__(self, seed):
        self.rng = Random(seed)
        self.table, self.definitions, self.taken, self.kept, self.random = {}, [], [], [], []
        self.declare_variables()
        for _ in range(self.pick([1, 1, 2, 2, 3])):
            getattr(self, f"declare_{self.pick(['let', 'function'] * 2 + ['sequence', 'system'])}")()
        if self.chance(0.06):
            self.table["assume"] = self.comparison(self.top, 0)
        self.subject = self.form(OUTERMOST, self.top, self.pick([1, 1, 2, 2, 2, 2, 3]))

    def pick(self, options):
        return options[int(self.rng.random() * len(options))]

    def chance(self, p):
        return self.rng.random() < p

    def point(self):
        def member(domain):
            if domain.startswith("function"):
                return self.pick(["s -> 0", "s -> s^2 - 3", "s -> 1 - 2*s"])
            return self.pick(["1", "2", "3"] if domain.startswith("integer") else VALUES)

        return {name: member(domain) for name, domain in self.table["forall"].items()}

    # Declarations

    def declare(self, key, usual, text, spelling="{}", rename=0.07):
        name = self.pick(BUILT_IN) if self.chance(rename) else self.pick(usual)
        while name in self.taken or name in self.kept:
            name += "1"
        self.taken.append(name)
        self.table.setdefault(key, {})[spelling.format(name)] = text(name) if callable(text) else text
        return name

    def declare_variables(self):
        x = self.declare("forall", ["x"] * 9 + ["pi"], self.pick(["real"] * 4 + ["real [-2, 3]"]))
        n = self.declare("forall", ["n"], self.pick(["integer [1, oo)", "integer [1, 3]"]))
        self.top = Place((x, x, n), (n,))
        if self.chance(0.5):
            y = self.declare("forall", ["y", "lambda"], self.pick(["real"] * 6 + [f"real [{x}, oo)"]))
            self.top = Place((x, x, y, n), (n,))
        if self.chance(0.15):
            domain = self.pick(["function"] * 9 + [f"function({n}/2)"])
            f = self.declare("forall", ["h", "gamma", "abs", "exp"], domain)
            self.definitions += [Definition("function", f, 1)] * (domain == "function")
        for name in "zw"[: self.pick([0, 1, 1, 2])]:
            self.random.append(self.declare("random", [name], self.law(self.top)))

    def law(self, place):
        a = self.pick(place.names) if self.chance(0.25) else self.pick(["0", "1", "-2"])
        a = "1" if a.endswith("]") else a
        return self.pick([
            f"normal({a}, 1)", f"normal({a}, 2)", f"uniform({a}, {a} + 3)", "bernoulli(1/3)",
            f"discrete([{a}, 3], [1/4, 3/4])", f"discrete([-1, {a}, 2], [1/2, 1/3, 1/6])", "binomial(2, 1/4)",
        ])  # fmt: skip

    def home(self):
        """The place of a definition's formula, and what it needs from the place of its use."""
        needs = [self.pick(self.random)] if self.random and self.chance(0.25) else []
        needs += [self.pick(LOOSE)] * self.chance(0.2)
        return self.top.binding(*needs), tuple(needs)

    def declare_let(self):
        place, needs = self.home()
        text = self.form(TERMS, place, 1) if self.chance(0.5) else self.arithmetic(place, 1)
        self.definitions.append(Definition("let", self.declare("let", ["p", "q"], text), 0, needs))

    def declare_function(self):
        place, needs = self.home()
        parameters = list(dict.fromkeys(self.bound(place) for _ in range(self.pick([1, 1, 2]))))
        text = self.form(OUTERMOST if self.chance(0.7) else TERMS, place.binding(*parameters), 1)
        f = self.declare("define", ["f", "g"], text, f"{{}}({', '.join(parameters)})")
        self.definitions.append(Definition("define", f, len(parameters), needs))

    def declare_sequence(self):
        place, needs = self.home()
        t, key = self.bound(place), self.pick(["next"] * 15 + ["next_at_most"])

        def fields(a):
            step = self.term(place.binding(t, whole=True).binding(f"{a}[{t}]"), 1)
            step = self.pick([step, f"{a}[{t}] + {step}"])
            return {"index": t, "from": self.pick([0, 0, 1]), "start": self.term(place, 1), key: step}

        self.definitions.append(
            Definition("sequence", self.declare("sequence", ["a", "b"], fields), 1, needs)
        )

    def declare_system(self):
        """One or two sequences, which reach back, ahead and across."""
        place, needs = self.home()
        names = [f"{letter}{len(self.taken)}" for letter in "cd"[: self.pick([1, 2, 2])]]
        first, t = self.pick([0, 0, 1]), self.bound(place)
        for a in names:
            t = self.bound(place) if self.chance(0.2) else t
            starts = [
                self.term(place, 0) for _ in range(self.pick([1, 2, 2, 3] if len(names) == 1 else [1, 1, 2]))
            ]
            shifts = [f"{t} - {lag}" for lag in range(1, len(starts))]
            terms = [f"{b}[{index}]" for b in names for index in (t, t, first, *shifts)]
            terms += [f"{names[0]}[{t} + 1]"] * 2 * (a != names[0])
            inner = place.binding(t, whole=True).binding(self.pick(terms))
            step = f"{self.pick(terms)} {self.pick('+-*')} {self.body(inner, self.pick([1, 1, 1, 2]))}"
            self.declare(
                "sequence",
                [a],
                {"index": t, "from": first, "start": starts if shifts else starts[0], "next": step},
                rename=0,
            )
        self.definitions += [Definition("sequence", a, 1, needs) for a in names]

    # Names

    def bound(self, place, declared=0.25):
        """A name for a binder."""
        if self.chance(declared):
            return self.pick([name for name in place.names if name.isidentifier()])
        return self.pick(self.taken + BUILT_IN[:4]) if self.chance(0.08) else self.pick(LOOSE)

    def unhidden(self, functions):
        """One of the built-in functions, which no declaration hides or will hide."""
        f = self.pick([f for f in functions if f not in self.taken])
        self.kept.append(f)
        return f

    def varied(self, place):
        return self.bound(place, declared=0.65)

    def count(self, place):
        """A small number that is nearly always whole."""
        if self.chance(0.04):
            return self.pick(["1/2", "-1", self.pick(place.names), f"{self.pick(self.top.whole)}/2"])
        return self.pick(place.whole) if place.whole and self.chance(0.4) else self.pick(["1", "2", "2", "3"])

    # Terms

    def form(self, weights, place, depth):
        (method,) = self.rng.choices(list(weights), weights.values())
        return getattr(self, method)(place, depth)

    def term(self, place, depth):
        if depth > 0:
            return self.form(TERMS, place, depth)
        if self.chance(0.4):
            return self.use(place, 0)
        return self.pick(place.names) if self.chance(0.8) else self.pick(["0", "1", "2", "3"])

    def body(self, place, depth):
        """What stands under a binder: mostly its variable, with a definition or another binder."""
        inner = self.term(place, depth - 1) if depth > 1 else self.use(place, 0)
        last = place.names[-1]
        plain = [inner, f"{last}*{inner}", f"({inner} - {last})", f"({last} + {inner})^2"]
        return self.pick(
            [*plain, f"({inner} + {self.term(place, 0)})", f"{inner}/({self.pick(place.names)})"]
        )

    def arithmetic(self, place, depth):
        a = self.term(place, depth - 1)
        if self.chance(0.15):
            return f"({a})^{self.pick(['2'] * 8 + ['3', '0', '-1', '(3/2)'])}"
        b = self.term(place, depth - 1 - self.chance(0.5))
        a, b = (b, a) if self.chance(0.5) else (a, b)
        return self.pick([f"({a} + {b})", f"({a} - {b})", f"{a}*{b}"] * 3 + [f"{a}/({b})", f"(-{a}*{b})"])

    def use(self, place, depth):
        usable = [d for d in self.definitions if all(name in place.names for name in d.needs)]
        if not usable or self.chance(0.15):
            return self.pick(place.names)
        kind, name, arity, _ = self.pick(usable)
        if kind == "let":
            return name
        if kind == "sequence":
            return f"{name}[{self.count(place)}]"
        arguments = (
            self.term(place, depth - 1) if depth > 0 else self.pick(place.names) for _ in range(arity)
        )
        return f"{name}({', '.join(arguments)})"

    def built_in(self, place, depth):
        a = self.term(place, depth - 1)
        if self.chance(0.4):
            return self.pick([f"gamma({self.count(place)})*{a}", f"max({a}, 1)", f"min(2, {a})", f"pi*{a}"])
        return f"{self.pick(['abs', 'abs', 'sign', 'floor', 'ceiling', 'sqrt', 'exp', 'log'])}({a})"

    def cases(self, place, depth):
        last = "True" if self.chance(0.8) else self.comparison(place, 0)
        a, b = self.term(place, depth - 1), self.term(place, 0)
        return f"Piecewise(({a}, {self.condition(place, depth - 1)}), ({b}, {last}))"

    def indicator(self, place, depth):
        return f"indicator({self.form(CONDITIONS, place, depth)})"

    def sum(self, place, depth):
        k, head = self.bound(place), self.pick(["Sum"] * 4 + ["Product", "Product", "min", "max"])
        body = self.body(place.binding(k, whole=True), depth)
        return f"{head}({body}, ({k}, {self.pick(['0', '1', '1', '2'])}, {self.count(place)}))"

    def integral(self, place, depth):
        x = self.bound(place)
        body = self.body(place.binding(x), depth)
        return f"Integral({body}, ({x}, {self.pick(['0', '-1', '1'])}, {self.term(place, 0)}))"

    def root(self, place, depth):
        x = self.varied(place)
        return f"root(3*{x} - {self.term(place.binding(x), depth - 1)}, ({x}, -5, 7))"

    def diff(self, place, depth):
        order = self.pick([""] * 5 + [", 2"])
        x = self.varied(place)
        body = self.body(place.binding(x), depth)
        if self.chance(0.03):
            body = f"{body} + (-({x} - 1)^2)^(3/2)"  # defined at 1 alone
        if x in place.names and self.chance(0.6):
            return f"diff({body}, {x}{order})"
        return f"diff({body}, ({x}, {self.pick(['0', '1', self.term(place, 0)])}){order})"

    def approach(self, place):
        if self.chance(0.35):
            return self.pick(["oo", "oo", "-oo", 'oo, "real"', 'oo, "integer"'])
        return self.pick(["0", "0", "1", self.term(place, 0)]) + self.pick(["", "", ', "+"', ', "-"'])

    def limit(self, place, depth):
        x = self.varied(place)
        body = self.body(place.binding(x), depth)
        return (
            f"Limit({self.pick([body, body, f'{body}/{x}', f'{body}/{x}^2'])}, {x}, {self.approach(place)})"
        )

    def averaged(self, place, depth, laws=""):
        if self.chance(0.2):
            return f"P({self.condition(place, depth - 1)}{laws})"
        if self.chance(0.2):
            return f"E({place.names[-1]}*{self.mean(place, 1)}{laws})"
        return f"E({self.body(place, depth)}{laws})"

    def mean(self, place, depth):
        return self.averaged(self.drawing(place), depth)

    def drawing(self, place):
        """Under a mean. Half the time the newest variable stays so, as `u` does in `centre(u) = u - E(u)`."""
        return place.binding(*self.random, *place.names[-1:] * self.chance(0.5))

    def covariance(self, place, depth):
        a, b = self.body(self.drawing(place), depth), self.term(self.drawing(place), 0)
        return self.pick([f"Var({a})", f"Cov({a}, {b})"])

    def vector(self, place, depth):
        """One of length 2."""
        if depth <= 0:
            i, a, b = self.bound(place), self.term(place, 0), self.term(place, 0)
            table = f"tabulate({self.body(place.binding(i, whole=True), 1)}, ({i}, 2))"
            return self.pick(
                [
                    f"[{a}, {b}]",
                    f"[{a}, {b}]",
                    table,
                    f"Matrix([[1, {a}], [{b}, 2]])[{self.count(place)} - 1]",
                ]
            )
        u, other = self.vector(place, depth - 1), self.pick([self.vector, self.term])(place, 0)
        joined = [f"({u} {sign} {other})" for sign in "+*/"] + [f"({other} - {u})", f"({other}/{u})"]
        return self.pick([*joined, f"({u}^2)", f"{self.unhidden(['abs', 'floor', 'sqrt', 'Phi'])}({u})"])

    def of_vector(self, place, depth):
        u = self.vector(place, depth)
        norms = [f"norm({u})", f"norm({u}, {self.pick(['1', '3', 'oo'])})", f"norm_1({u})", f"norm_inf({u})"]
        return self.pick(
            [*norms, f"{u}[0]", f"{u}[1]", f"{self.unhidden(['min', 'max'])}({u})", f"dot({u}, [1, 3])"]
        )

    def entrywise(self, place, depth):
        return f"{self.vector(place, depth - 1)} {self.pick(RELATIONS)} {self.vector(place, 0)}"

    def explicit_mean(self, place, depth):
        first = (
            self.pick(self.random) if self.random and self.chance(0.3) else self.bound(place, declared=0.1)
        )
        laws = ""
        for z in [first, "v"][: self.pick([1] * 5 + [2])]:
            laws += f', ({z}, "{self.law(place)}")'
            place = place.binding(z)
        if self.chance(0.1):  # a mean that exists only if it is iterated
            return f'E(E(v0/{z}, (v0, "normal(0, 1)")){laws})'
        return self.averaged(place, depth, laws)

    def tabulate(self, place, depth):
        i = self.bound(place)
        body = self.body(place.binding(i, whole=True), depth)
        return f"tabulate({body}, ({i}, {self.count(place)}))[{self.pick(['0', '1', '1'])}]"

    def recur(self, place, depth):
        a, t = self.bound(place), self.bound(place)
        t = "j" if t == a else t
        step = self.body(place.binding(t, whole=True).binding(a), depth)
        return f"recur({a}, {t}, {self.term(place, 0)}, {self.pick(['0', '1'])}, {self.count(place)}, {step})"

    def iterate(self, place, depth):
        named = [d.name for d in self.definitions if d.arity == 1 and d.kind != "sequence" and not d.needs]
        x = self.bound(place)
        step = (
            self.pick(named) if named and self.chance(0.5) else f"{x} -> {self.body(place.binding(x), depth)}"
        )
        return f"iterate({step}, {self.term(place, 0)}, {self.pick(['0', '2', self.count(place)])})"

    # Conditions

    def condition(self, place, depth):
        return self.form(CONDITIONS, place, depth) if depth > 0 else self.comparison(place, 0)

    def comparison(self, place, depth):
        relation = self.pick(RELATIONS)
        chained = self.pick([""] * 7 + [" < 3"])
        return f"{self.term(place, depth - 1)} {relation} {self.term(place, 0)}{chained}"

    def connective(self, place, depth):
        a, b = self.condition(place, depth - 1), self.condition(place, depth - 1)
        return self.pick(
            [f"({a} and {b})", f"({a} or {b})", f"(not {a})", f"implies({a}, {b})", f"iff({a}, {b})"]
        )

    def is_defined(self, place, depth):
        return f"{self.pick(['defined', 'defined', 'is_integer'])}({self.term(place, depth)})"

    def quantifier(self, place, depth):
        x, head, n = self.bound(place), self.pick(["forall", "exists"]), self.pick(self.top.whole)
        if self.chance(0.08):
            return f'{head}(h0, "function({n} - 1)", {self.condition(place, 0)})'
        domain = self.pick(["integer [0, 2]", f"integer [1, {n}]", f"integer (0, {n})", "real [0, 1]"])
        return (
            f'{head}({x}, "{domain}", {self.comparison(place.binding(x, whole="real" not in domain), depth)})'
        )

    def rate(self, place, depth):
        x, head = self.varied(place), self.pick(["bigO", "bigO", "littleo", "asymptotic", "Theta"])
        f, g = (
            self.body(place.binding(x), depth),
            self.pick(["1", x, f"{x}^2", self.term(place.binding(x), 0)]),
        )
        return f"{head}({f}, {g}, {x}, {self.approach(place)})"

    def divergence(self, place, depth):
        side = self.limit(place, depth) if self.chance(0.6) else self.use(place, depth)
        if self.chance(0.3):
            limit = "Limit(1/k^2, k, 0)"
            side = self.use(Place((limit,), ()), 0) if self.chance(0.5) else self.declare("let", ["p"], limit)
        return f"{side} {self.pick(['== oo', '== oo', '!= oo', '== -oo', '< oo'])}"
