"""The manual's table of formulas that have two readings.

Each check raises ``Refused`` where the table plainly applies. Where its words could go either way, the check
returns a *doubt*: the product may then refuse the claim, and has to give it the plain meaning otherwise.
"""

from .variables import VARYING, bodies, free, nodes

PATIENT = ("Sum", "Product", "forall", "exists")  # these let an abbreviation mean the declared name


class Refused(Exception):
    """The manual says that the text is refused, or gives it no meaning."""


def of_new(x, head, inside, declared_as):
    """A new variable, whose binder's body depends on the variables ``inside``."""
    namesakes = [y for y in inside if y.name == x.name and y is not x]
    if x.missed and declared_as == "let":
        raise Refused("a new variable has the name of an abbreviation that another in its body mentions")
    if x.missed and namesakes and (head not in PATIENT or x.varied):
        raise Refused("a new variable has the name of one that an abbreviation in its body mentions")
    if x not in inside and head != "recur" and any(not y.argument for y in namesakes):
        raise Refused("a new variable is unused, while the body holds another of its name")
    return (
        ["a recursion's variable is unused, or its namesake is a parameter"]
        if x not in inside and namesakes
        else []
    )


def of_mean(body, parameters):
    """A plain mean in the body of a function."""
    own = free(body, parameters) if parameters else ()
    if any(z.law for z in own) and any(z.law for u in parameters if u in own for z in free(u.argument)):
        raise Refused("an argument brings a random variable into a mean that has its own")


def of_arguments(x, functions, parameters):
    """An operator that varies ``x`` in the body of a function."""
    own = set().union(*(free(f, parameters) for f in functions))
    brought = set().union(*(free(u.argument) for u in parameters if u in own))
    if x in own and x in brought:
        raise Refused("an argument brings the varied variable into a body that mentions it")
    varies_parameter = any(u.name == x.name for u in parameters)
    return (
        ["a parameter is varied beside an argument that is not constant"]
        if varies_parameter and brought
        else []
    )


def of_step(recursion):
    (state, t, *is_sequence), (step, start) = recursion.label, recursion.args[:2]
    for part in nodes(step):
        if part.head in ("mean", *VARYING) and any(state in free(f) for f in bodies(part)):
            depends = (free(start) | free(step) | ({t} if is_sequence else set())) - {state}
            if any(z.law for z in depends) if part.head == "mean" else part.label[0] in depends:
                raise Refused("a step has its own term under an operator that acts on it")
    return recursion


def of_ties(formula, domains, hypotheses, bounded_sequences):
    def plainly_tied(y, x, part):
        if x in y.holds or any(
            h.head == "==" and h.args[0] == y.node() and x in free(h.args[1]) for h in hypotheses
        ):
            return True
        rises = part.head not in ("diff", "root", "recur") and part.args[-1] == ("infinity", (), 1)
        return rises and y in domains and domains[y].args[:1] == (x.node(),)

    links = [free(h) for h in hypotheses] + [free(d) | {x} for x, d in domains.items()]
    links = [link for link in links + [a.holds | {a} for a in bounded_sequences] if len(link) > 1]
    doubts = []
    for part in nodes(formula) if links else ():
        if part.head in VARYING or (part.head == "recur" and part.label[2:]):
            x = part.label[part.head == "recur"]
            fixed = set().union(*map(free, bodies(part))) - {x}
            if any(plainly_tied(y, x, part) for y in fixed):
                raise Refused("a variable that is tied to the varied one is held fixed")
            if fixed and any(x in link for link in links):
                doubts.append("a variable that is varied has a link to another")
    return doubts
