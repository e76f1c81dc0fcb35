"""The manual's table of formulas that have two readings.

Each check raises ``Refused`` where the table plainly applies. Where its words could go either way, the check
returns a *doubt*: the product may then refuse the claim, and has to give it the plain meaning otherwise.
"""

from .values import DontKnow
from .variables import RATES, VARYING, bodies, free, nodes

PATIENT = ("Sum", "Product", "forall", "exists")  # these let an abbreviation mean the declared name


class Refused(Exception):
    """The manual says that the text is refused, or gives it no meaning."""


def of_new(x, head, body, opaque, declared_as):
    """A new variable, and the body of its binder."""
    inside = free(body, opaque)
    namesakes = [y for y in inside if y.name == x.name and y is not x]
    if x.missed and declared_as == "let":
        raise Refused("a new variable has the name of an abbreviation that another in its body mentions")
    if x.missed and (head not in PATIENT or x.varied):
        if namesakes:
            raise Refused("a new variable has the name of one that an abbreviation in its body mentions")
        return ["an abbreviation mentions a new variable's name, but does not depend on it"]
    if x in inside or not namesakes:
        return []
    # A step need not use its variables, and it is not plain what a sequence's term or a parameter holds.
    indirect = any(part.head == "system" or part.label is x for part in nodes(body))
    if head in ("recur", "arrow") or indirect or all(y.argument for y in namesakes):
        return ["a new variable is unused, and the body may be said to hold another of its name"]
    raise Refused("a new variable is unused, while the body holds another of its name")


def of_mean(body, parameters):
    """A plain mean in the body of a function."""

    def brings(tree):
        if tree.head == "variable":
            return tree.label in parameters and any(z.law for z in free(tree))
        return tree.head != "mean" and any(map(brings, tree.args))

    if parameters and brings(body) and any(z.law for z in free(body, parameters)):
        raise Refused("an argument brings a random variable into a mean that has its own")


def stands_for(x):
    """The variable that is a parameter's whole argument, or else the parameter."""
    return stands_for(x.argument.label) if x.argument and x.argument.head == "variable" else x


def of_arguments(x, namesake, body, parameters):
    """The variable that an operator in a function varies: ``x``, unless that takes a parameter's place."""
    own = free(body, parameters)
    brought = set().union(*(free(u.argument) for u in parameters if u in own))
    meant = stands_for(namesake) if namesake in parameters else x
    if meant in brought and own & {x, meant}:
        raise Refused("an argument brings the varied variable into a body that mentions it")
    if meant.argument and x not in own and any(not y.argument for y in brought):
        raise Refused("an argument stands under an operator that varies an unused parameter")
    return meant if meant in brought else x


def varied_by(part):
    """The variables that a node varies."""
    if part.head == "system":
        return part.label[len(part.label) // 2 :]
    return part.label[:1] if part.head in VARYING else ()


def of_step(recursion):
    states, (step, start) = set(recursion.label[: len(recursion.label) // 2]), recursion.args[:2]
    for part in nodes(step):
        if (part.head == "mean" or varied_by(part)) and any(states & free(f) for f in bodies(part)):
            if all(
                n.args[0].head == "number" for n in nodes(part) if n.head == "term" and n.label in states
            ) and varied_by(recursion):
                raise DontKnow("only a starting term is under an operator that acts on it")
            depends = (free(start) | free(step) | set(varied_by(recursion))) - states
            if any(z.law for z in depends) if part.head == "mean" else depends.intersection(varied_by(part)):
                raise Refused("a step has its own term under an operator that acts on it")
    return recursion


def of_ties(formula, domains, hypotheses, bounded_sequences):
    def plainly_tied(y, x, part):
        equations = [h.args[1] for h in hypotheses if h.head == "==" and h.args[0] == y.node()]
        if x in y.holds or any(x in free(tie) for tie in filter(None, [*equations, y.law])):
            return True
        rises = part.head in ("Limit", *RATES) and part.args[-1] == ("infinity", (), 1)
        return rises and y in domains and domains[y].args[:1] == (x.node(),)

    links = [free(h) for h in hypotheses] + [free(d) | {x} for x, d in domains.items()]
    links = [link for link in links + [a.holds | {a} for a in bounded_sequences] if len(link) > 1]
    doubts = []
    for part in nodes(formula):
        for x in varied_by(part):
            fixed = set().union(*map(free, bodies(part))) - {x}
            if any(plainly_tied(y, x, part) for y in fixed):
                raise Refused("a variable that is tied to the varied one is held fixed")
            if fixed and (x.law or any(x in link for link in links)):
                doubts.append("a variable that is varied has a link to another")
    return doubts
