"""What a claim says at a point, which gives each variable a formula as its value."""

from . import calculus  # noqa: F401 (it adds its forms to the evaluator)
from . import values as v
from .evaluate import DEPTH, contains, value
from .scope import TOP, Reading
from .syntax import parse
from .values import DontKnow, Undefined

NO_DECLARATIONS = Reading({"show": "True"})


def environment(reading, point):
    def given(tree):
        if tree.head == "arrow":
            return NO_DECLARATIONS.arrow(tree, TOP)
        return value(NO_DECLARATIONS.read(tree, TOP), {DEPTH: 0})

    if reading.has_bounded:
        raise DontKnow("a sequence that is only bounded")
    return {DEPTH: 0} | {x: given(parse(point[x.name])) for x in reading.domains}


def admits(reading, env):
    try:
        in_domains = all(contains(domain, env[x], env) for x, domain in reading.domains.items())
        return in_domains and all(value(h, env) for h in reading.hypotheses)
    except Undefined:
        return False


def result(reading, formula, point):
    """The value of a written-out formula, or else "left out", "undefined" or "unknown"."""
    try:
        env = environment(reading, point)
        return value(formula, env) if admits(reading, env) else "left out"
    except Undefined:
        return "undefined"
    except DontKnow:
        return "unknown"


def outcome(reading, point):
    """One of "true", "false", "left out", "undefined" and "unknown"."""
    return str(result(reading, reading.conclusion, point)).lower()


def closed_form(reading, term, point, unknowns):
    """A written-out term as text in the variables ``unknowns``, with the others at a point, or None."""
    try:
        env, names = environment(reading, point), {}
        for name in unknowns:
            position, env[reading.variables[name]] = v.unknown(v.Kind.ALMOST_ANY, env[DEPTH])
            names[position] = name
            env[DEPTH] += 1
        return v.as_text(value(term, env), names)
    except (Undefined, DontKnow):
        return None
