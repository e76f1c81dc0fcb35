"""A claim's table with every name resolved and every definition written out, by the manual's rule of scope.

A scope maps each name that a binder has taken to its variable; any other name has its declared meaning. To
add a form, give it an entry in ``BINDERS``, or in ``evaluate.STRICT`` if it binds nothing.
"""

from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from . import ambiguity
from .ambiguity import Refused
from .evaluate import STRICT
from .syntax import COMPARISONS, Node, parse, parse_domain, parts
from .values import DontKnow
from .variables import Variable, free, nodes

CONDITIONS = (*COMPARISONS, "and", "or", "not", "implies", "iff", "defined", "is_integer", "forall", "exists",
              "bigO", "littleo", "asymptotic", "Theta", "diverges", "against infinity")  # fmt: skip
DEFINITIONS = ("let", "define", "sequence")


class Step(NamedTuple):
    """The step of one sequence of a system. ``starts`` counts the starting terms of each."""

    name: str
    t: Node
    states: dict
    first: int
    starts: dict

    def may_use(self, name, index):
        earlier = [Node("-", (self.t, number(lag))) for lag in range(1, self.starts[self.name])]
        later = [Node("+", (self.t, number(1)))] * (name != self.name)
        return index in (
            self.t,
            *earlier,
            *later,
            *(number(self.first + k) for k in range(self.starts[name])),
        )


class Scope(NamedTuple):
    bound: dict
    hidden: tuple = ()  # new variables around this abbreviation, which it does not see
    step: Step | None = None

    def binding(self, *variables):
        for x in variables:
            if self.bound.get(x.name, x) is not x:
                x.outer = self.bound[x.name]
        return self._replace(bound=self.bound | {x.name: x for x in variables})

    @property
    def parameters(self):
        return [x for x in self.bound.values() if x.argument]


TOP = Scope({})


def number(x):
    return Node("number", (), Fraction(x))


def new(name, law=None):
    if name.head != "name":
        raise Refused("only a name can be bound")
    return Variable(name.label, law)


def listed(trees):
    return Node("list", tuple(trees))


def step_of(sequence):
    return parse(sequence.get("next") or sequence["next_at_most"])


def starts_of(sequence):
    return [sequence["start"]] if isinstance(sequence["start"], str) else sequence["start"]


def plain_size(ends):
    """Whether a size, or the two ends of a range, are written as integers that leave something between."""
    low, high = [number(1), *ends][-2:]
    return (
        all(end.head == "number" and end.label.denominator == 1 for end in ends) and low.label <= high.label
    )


def infinity(tree):
    """1 for ``oo``, -1 for ``-oo`` and otherwise 0."""
    return -infinity(tree.args[0]) if tree.head == "negative" else int(tree == ("name", (), "oo"))


class Reading:
    """``domains``, ``hypotheses`` and ``conclusion`` are written out.

    ``doubts`` lists where the manual's words could be taken to refuse the claim, and could be taken not to.
    Raises ``Refused`` where they have to be, and ``DontKnow`` where the manual gives no rule.
    """

    def __init__(self, table):
        self.doubts, self.open, self.used, self.variables, self.bounded = [], [], set(), {}, {}
        self.declared = {}
        for kind in ("forall", "random", *DEFINITIONS):
            for key, text in table.get(kind, {}).items():
                head = parse(key)
                self.declared[head.label] = kind, text, [a.label for a in head.args]
        if any(fields["index"] == name for name, fields in table.get("sequence", {}).items()):
            raise Refused("an index has the name of its sequence")
        self.domains = {
            self.variable(name): self.domain(parse_domain(text), TOP)
            for name, text in table.get("forall", {}).items()
        }
        assumed = table.get("assume", [])
        self.hypotheses = [
            self.read(parse(h), TOP) for h in ([assumed] if isinstance(assumed, str) else assumed)
        ]
        self.conclusion = self.read(parse(table["show"]), TOP)
        for formula in (*self.hypotheses, self.conclusion):
            if table.get("random") and any(z.law for z in free(formula)):
                raise Refused("a random variable outside E and P")
            self.doubts += ambiguity.of_ties(formula, self.domains, self.hypotheses, self.bounded.values())
        self.has_bounded = any("next_at_most" in fields for fields in table.get("sequence", {}).values())
        if any(kind in DEFINITIONS and name not in self.used for name, (kind, _, _) in self.declared.items()):
            self.doubts.append("a definition is not used, and may be faulty in itself")

    # Names

    def kind(self, name):
        kind, text, _ = self.declared.get(name, (None, "", ()))
        return "function" if kind == "forall" and text.startswith("function") else kind

    def variable(self, name):
        if name not in self.variables:
            kind, text, _ = self.declared[name]
            law = self.inside(name, self.domain, parse_domain(text), TOP) if kind == "random" else None
            self.variables[name] = Variable(name, law)
        return self.variables[name]

    def inside(self, name, read, *args):
        """Read a declaration's own text."""
        if name in self.open:
            raise Refused("a cycle")
        self.used.add(name)
        self.open.append(name)
        found = read(*args)
        self.open.pop()
        return found

    def name(self, name, scope):
        if name in scope.bound:
            return scope.bound[name].node()
        kind = self.kind(name)
        for x in scope.hidden:
            x.missed |= x.name == name
        if kind in ("forall", "random"):
            return self.variable(name).node()
        if kind == "let":
            seen = {n: x for n, x in scope.bound.items() if n not in self.declared}
            hidden = [
                x for n, x in scope.bound.items() if n in self.declared and x is not self.variables.get(n)
            ]
            inner = Scope(seen, (*scope.hidden, *hidden))
            formula = self.inside(name, self.read, parse(self.declared[name][1]), inner)
            for x in hidden:
                x.missed |= self.variables.get(x.name) in free(formula, scope.parameters)
            return formula
        if kind is None and name in ("pi", "True", "False"):
            return Node(name)
        raise Refused(f"{name} is not a number here")

    # Formulas

    def read(self, tree, scope):
        head, args, label = tree
        if head == "number":
            return tree
        if head == "name":
            return self.name(label, scope)
        if head == "call":
            return self.call(label, args, scope)
        if head == "index" and args[0].head == "name" and self.kind(args[0].label) == "sequence":
            return self.term(args[0].label, args[1], scope)
        if head in COMPARISONS and any(map(infinity, args)):
            return self.against_infinity(tree, scope)
        if head in ("tuple", "quoted", "arrow"):
            raise Refused(f"a {head} is no value")
        return Node(head, tuple([self.read(a, scope) for a in args]))

    def end(self, tree, scope):
        return Node("infinity", (), infinity(tree)) if infinity(tree) else self.read(tree, scope)

    def domain(self, tree, scope):
        if tree.label == "sequences":
            raise DontKnow("the domain of a sequence that is only bounded")
        ends = tuple([self.end(a, scope) for a in tree.args])
        if tree.head == "interval":
            return Node("interval", ends, tree.label)
        return Node("interval", (Node("infinity"),) * 2, (tree.label, "(", ")")) if tree.label in (
            "real", "integer") else Node(tree.label, ends)  # fmt: skip

    def against_infinity(self, tree, scope):
        left, right = map(infinity, tree.args)
        side = self.read(tree.args[0] if right else tree.args[1], scope)
        if side.head != "Limit" or tree.head not in ("==", "!="):
            return Node("against infinity", (side,), (tree.head, left, right))
        diverges = Node("diverges", (side,), left + right)
        return diverges if tree.head == "==" else Node("not", (diverges,))

    def call(self, name, args, scope):
        kind = self.kind(name)
        if kind == "define" and self.open[-1:] == [name] and (name in BINDERS or name in STRICT):
            kind = None  # inside its own definition, the name is the built-in
        if name in ("P", "Var", "Cov") and self.kind("E") == "function":
            self.doubts.append("a function variable has the name of a built-in that printing may need")
        if kind in ("function", "define", "sequence"):
            if name in scope.bound:
                self.doubts.append("a bound number has the name of a function that is called")
            if self.open[-1:] == [name] and (name in BINDERS or name in STRICT):
                raise DontKnow("whether a name hides a built-in in its own definition")
            if kind == "sequence":
                raise Refused("a sequence is called")
            return self.apply(name, [self.read(a, scope) for a in args], scope)
        if name in ("min", "max") and args[-1].head == "tuple":
            return self.over_range(f"{name} over", args, scope)
        if name in BINDERS:
            return BINDERS[name](self, name, args, scope)
        if name not in (*STRICT, "Piecewise", "defined", "implies"):
            raise DontKnow(f"the function {name}")
        if name == "Piecewise":
            args = [part for case in args for part in case.args]
        return Node(name, tuple([(self.end if name == "norm" else self.read)(a, scope) for a in args]))

    def apply(self, name, arguments, scope):
        kind, text, names = self.declared[name]
        if len(arguments) != (len(names) or 1) or any(a.head in CONDITIONS for a in arguments):
            raise Refused("the arguments are not a number for each parameter")
        if kind == "forall":
            if parse_domain(text).args:
                raise Refused("a number in place of a vector")
            return Node("apply", tuple(arguments), self.variable(name))
        parameters = [Variable(n, argument=a) for n, a in zip(names, arguments, strict=True)]
        body = self.inside(name, self.read, parse(text), TOP.binding(*parameters))
        for parameter in parameters:
            self.check_new(parameter, "define", body, parameters)
        if any(z.law for a in arguments for z in free(a)):
            self.doubts.append("a random argument, which has to be defined too, may stand outside every mean")
        return Node("given", (body, *arguments), tuple(parameters))

    # Sequences

    def term(self, name, index, scope):
        if name in scope.bound:
            raise DontKnow("a bound number has the name of a sequence")
        index = self.read(index, scope)
        if scope.step and name in scope.step.states:
            if not scope.step.may_use(name, index):
                raise Refused("a step uses a term that is out of its reach")
            return Node("term", (index,), scope.step.states[name])
        fields = self.declared[name][1]
        starts = {number(k): text for k, text in enumerate(starts_of(fields), fields["from"])}
        if name in self.open and index in starts:
            self.doubts.append("a sequence comes back to its own starting term, which may count as a cycle")
            start = self.inside(f"{name}[{index.label}]", self.read, parse(starts[index]), TOP)
            alone = listed([start]), listed([listed([start])]), index, index
            return Node("system", alone, (Variable(f"{name}[]"), Variable("")))
        term = self.inside(name, self.system, name, index)
        if "next" in fields:
            return term
        self.doubts.append("a sequence that is only bounded is a variable, whose domain is a recursion")
        holds = frozenset(free(term._replace(args=term.args[:3])))
        return Node("apply", (index,), self.bounded.setdefault(name, Variable(name, holds=holds)))

    def reached(self, name):
        """The sequences that a sequence's step names, those that their steps name, and so on."""
        found = [name]
        for other in found:
            named = (
                part.args[0].label
                for _, part in parts(step_of(self.declared[other][1]))
                if part.head == "index"
            )
            found += dict.fromkeys(a for a in named if self.kind(a) == "sequence" and a not in found)
        return found

    def system(self, name, last):
        """A term of a sequence, with those that use it and that it uses."""
        members = {a: self.declared[a][1] for a in self.reached(name) if name in self.reached(a)}
        states = {a: Variable(f"{a}[]") for a in members}
        first = members[name]["from"]
        if any(fields["from"] != first for fields in members.values()):
            raise Refused("sequences that use one another start apart")
        self.used |= members.keys()
        starts = {a: [self.read(parse(text), TOP) for text in starts_of(members[a])] for a in members}
        indices, steps = [self.varied(fields["index"], TOP) for fields in members.values()], []
        if any(t.law for t in indices):
            raise Refused("an index has the name of a random variable")
        for a, t in zip(members, indices, strict=True):
            step = Step(a, t.node(), states, first, {b: len(starts[b]) for b in members})
            steps.append(self.read(step_of(members[a]), TOP.binding(t)._replace(step=step)))
        formulas = listed(steps), listed(map(listed, starts.values())), number(first), last
        return self.checked(Node("system", formulas, (*states.values(), *indices)))

    def printed_system(self, _, args, scope):
        """``system(a, (t, first, last), (a, start, next), ...)``."""
        (t, first, last), rows = (
            args[1].args,
            sorted((r.args for r in args[2:]), key=lambda r: r[0] != args[0]),
        )
        t, states = new(t), [new(row[0]) for row in rows]
        terms = [Variable(a.name, argument=Node("term", (t.node(),), a)) for a in states]
        steps = listed(self.read(row[2], scope.binding(t, *terms)) for row in rows)
        starts = listed(listed([self.read(row[1], scope)]) for row in rows)
        ends = self.read(first, scope), self.read(last, scope)
        return Node("system", (steps, starts, *ends), (*states, *[t] * len(rows)))

    def checked(self, recursion):
        self.doubts += ambiguity.of_step(recursion)
        return recursion

    def recur(self, _, args, scope):
        (state, t), step = (new(a) for a in args[:2]), args[5]
        step = self.read(step, scope.binding(state, t))
        for x in (state, t):
            self.check_new(x, "recur", step)
        return self.checked(Node("recur", (step, *(self.read(a, scope) for a in args[2:5])), (state, t)))

    def iterate(self, _, args, scope):
        f, start, count = args
        if f.head == "arrow":
            (state,), (step,) = (arrow := self.arrow(f, scope)).label, arrow.args
        elif f.head == "name" and self.kind(f.label) in ("define", "function"):
            if f.label in scope.bound:
                raise DontKnow("a bound number has the name of the function that is iterated")
            state = Variable("")
            step = self.apply(f.label, [state.node()], scope)
        else:
            raise DontKnow("an iteration of something else")
        parts = step, self.read(start, scope), number(0), self.read(count, scope)
        return self.checked(Node("recur", parts, (state, Variable(""))))

    def arrow(self, tree, scope):
        x = new(tree.args[0])
        body = self.read(tree.args[1], scope.binding(x))
        self.check_new(x, "arrow", body)
        return Node("arrow", (body,), (x,))

    # Binders of a new variable

    def check_new(self, x, head, body, opaque=()):
        if x.missed and x.outer:
            self.doubts.append("an abbreviation misses two new variables of one name, one inside the other")
        self.doubts += ambiguity.of_new(x, head, body, opaque, self.kind(x.name))

    def over_range(self, head, args, scope):
        """Sums, products, integrals, tables and extremes."""
        variables = tuple(new(limits.args[0]) for limits in args[1:])
        body = self.read(args[0], scope.binding(*variables))
        for x in variables:
            self.check_new(x, head, body)
        ends = [self.read(a, scope) for limits in args[1:] for a in limits.args[1:]]
        if head in ("tabulate", "min over", "max over") and not any(map(free, ends)) and not plain_size(ends):
            self.doubts.append("a constant size may be no positive integer")
        return Node(head, (body, *ends), variables)

    def quantifier(self, head, args, scope):
        x = new(args[0])
        body = self.read(args[2], scope.binding(x))
        self.check_new(x, head, body)
        return Node(head, (body, self.domain(args[1].args[0], scope)), (x,))

    def mean(self, head, args, scope):
        variables, inner = [], scope
        for x, law in (pair.args for pair in args[1:]):
            variables.append(new(x, self.domain(law.args[0], inner)))
            inner = inner.binding(variables[-1])
        body = self.read(args[0], inner)
        body = Node("indicator", (body,)) if head == "P" else body
        for place, z in enumerate(variables):
            self.check_new(z, head, Node("explicit mean", (body,), tuple(variables[place + 1 :])))
        if any(z.name == y.name and z not in free(body) for z in variables[:-1] for y in free(body)):
            self.doubts.append("a new variable is used only by a later law, and has a namesake in the body")
        if variables:
            return Node("explicit mean", (body,), tuple(variables))
        return self.plain_mean(body, scope)

    def plain_mean(self, body, scope):
        ambiguity.of_mean(body, scope.parameters)
        terms = [part for part in nodes(body) if part.head == "system"] if self.open else ()
        if self.open and any(z.law for z in chain(scope.bound.values(), *map(free, terms))):
            self.doubts.append("a random variable may come into a definition's mean as an argument does")
        for z in free(body).intersection(self.variables.values()):
            for x in free(z.law) if z.law else ():
                if (other := scope.bound.get(x.name, x)) is not x:
                    other.missed = True
        return Node("mean", (body,))

    def covariance(self, _, args, scope):
        centred = [Node("-", (x, self.plain_mean(x, scope))) for x in (self.read(a, scope) for a in args)]
        return self.plain_mean(Node("*", (centred[0], centred[-1])), scope)

    # Operators that vary a variable

    def varied(self, name, scope):
        """The variable of that name. A parameter stands for a formula, so a new variable takes its place."""
        if name not in scope.bound and self.kind(name) not in ("forall", "random"):
            return Variable(name)
        x = self.name(name, scope).label
        x.varied = True
        return Variable(name) if x.argument else x

    def vary(self, head, name, functions, places, detail, scope):
        x = self.varied(new(name).name, scope)
        if x.law and head != "diff" and x is self.variables.get(x.name):
            raise Refused("a limit, a rate or a root has the name of a random variable")
        functions = [self.read(f, scope.binding(x)) for f in functions]
        together, parameter = listed(functions), scope.bound.get(x.name)
        if x.law and head != "diff" and any(p.head == "mean" for p in nodes(together)):
            raise DontKnow("whether the variable of an explicit mean is still random where it is varied")
        if parameter in scope.parameters:
            parameter.missed |= x.missed
        if scope.parameters:
            x = ambiguity.of_arguments(x, parameter, together, scope.parameters)
        if x not in (inside := free(together)) and any(y.name == x.name for y in inside):
            self.doubts.append("a varied variable is unused, while the body holds another of its name")
        return Node(head, (*functions, *(self.end(a, scope) for a in places)), (x, detail))

    def diff(self, head, args, scope):
        x, point = args[1].args if args[1].head == "tuple" else (args[1], args[1])
        return self.vary(head, x, args[:1], [point], int(args[2].label) if args[2:] else 1, scope)

    def limit(self, head, args, scope):
        count = 1 if head == "Limit" else 2
        x, point, *options = args[count:]
        return self.vary(head, x, args[:count], [point], options[0].label if options else None, scope)

    def root(self, head, args, scope):
        x, *ends = args[1].args
        return self.vary(head, x, args[:1], ends, None, scope)


BINDERS = {
    **dict.fromkeys(["Sum", "Product", "Integral", "tabulate"], Reading.over_range),
    **dict.fromkeys(["forall", "exists"], Reading.quantifier),
    **dict.fromkeys(["E", "P"], Reading.mean),
    **dict.fromkeys(["Limit", "bigO", "littleo", "asymptotic", "Theta"], Reading.limit),
    **dict.fromkeys(["Var", "Cov"], Reading.covariance),
    "system": Reading.printed_system,
    "diff": Reading.diff,
    "root": Reading.root,
    "recur": Reading.recur,
    "iterate": Reading.iterate,
}
