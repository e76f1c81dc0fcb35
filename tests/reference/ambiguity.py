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
    variables = [part.label for part in nodes(body) if part.head == "variable"]
    indirect = any(y is x or y.argument for y in variables) or any(p.head == "system" for p in nodes(body))
    if head in ("recur", "arrow") or indirect:
        return ["a new variable is unused, and the body may be said to hold another of its name"]
    raise Refused("a new variable is unused, while the body holds another of its name")


def of_mean(body, parameters):
    """A plain mean in the body of a function."""

    def brings(tree):
        if tree.head == "variable":
            if tree.label in parameters:
                return any(z.law for z in free(tree))
            return tree.label.argument and brings(tree.label.argument)
        return tree.head != "mean" and any(map(brings, tree.args[:1] if tree.head == "given" else tree.args))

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
    if meant in brought and x in own:
        raise Refused("an argument brings the varied variable into a body that mentions it")
    if meant.argument and x not in own and any(not y.argument for y in brought):
        raise Refused("an argument stands under an operator that varies an unused parameter")
    if meant in brought and meant in own:
        raise DontKnow("whether a body that mentions a variable also varies it by an unused parameter")
    return meant if meant in brought else x


def varied_by(part):
    """The variables that a node varies."""
    if part.head == "system":
        return part.label[len(part.label) // 2 :]
    return part.label[:1] if part.head in VARYING else ()


def of_step(recursion):
    half, (step, start) = len(recursion.label) // 2, recursion.args[:2]
    states, indices, doubts = set(recursion.label[:half]), set(recursion.label[half:]), []
    for part in nodes(step):
        if part.head != "mean" and not varied_by(part):
            continue
        terms = [n for n in nodes(part) if n.head in ("variable", "term") and n.label in states]
        depends = (free(start) | free(step) | indices) - states if terms else set()
        acts = any(z.law for z in depends) if part.head == "mean" else depends.intersection(varied_by(part))
        if acts and all(n.args and n.args[0].head == "number" for n in terms):
            raise DontKnow("only a starting term is under an operator that acts on it")
        if acts and any(states & free(f) for f in bodies(part)):
            raise Refused("a step has its own term under an operator that acts on it")
        if terms and any(
            n.head == "given" or (n.head == "variable" and n.label.argument) for n in nodes(part)
        ):
            doubts.append("a step's term is under an operator by way of a function")
    return doubts


def of_ties(formula, domains, hypotheses, bounded_sequences):
    def plainly_tied(y, x, part):
        equations = [h.args[1] for h in hypotheses if h.head == "==" and h.args[0] == y.node()]
        if x in y.holds or any(x in free(tie) for tie in filter(None, [*equations, y.law])):
            return True
        rises = part.head in ("Limit", *RATES) and part.args[-1] == ("infinity", (), 1)
        return rises and y in domains and domains[y].args[:1] == (x.node(),)

    links = [free(h) for h in hypotheses] + [free(d) | {x} for x, d in domains.items()]
    links += [free(q.args[1]) | set(q.label) for q in nodes(formula) if q.head in ("forall", "exists")]
    links += [free(part.args[0]) for part in nodes(formula) if part.head == "implies"]
    links = [link for link in links + [a.holds | {a} for a in bounded_sequences] if len(link) > 1]
    doubts, varied = [], {x for part in nodes(formula) for x in varied_by(part)}
    for part in nodes(formula) if varied else ():
        for x in varied_by(part):
            fixed = set().union(*map(free, bodies(part))) - {x}
            if any(plainly_tied(y, x, part) for y in fixed - varied):
                raise Refused("a variable that is tied to the varied one is held fixed")
            in_laws = {z.name for y in fixed if y.law for z in free(y.law)}
            if fixed and (
                x.law or x.name in in_laws or any(y.name == x.name for link in links for y in link)
            ):
                doubts.append("a variable that is varied has a link to another")
    return doubts
