"""The product against ``runs``. Each comparison takes seeds and a tally, and yields its disagreements."""

from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from warnings import catch_warnings

from verify import InputError, load

from . import methods, product, terms, tex
from .compare import gist, posed
from .runs import result
from .values import add, as_text

MEMBERS = 60  # tried on each claim
DISPLAYS = 200  # in each paper
MARGIN = Fraction(1, 10**9)


def written(point):
    def text(x):
        if type(x) is not list:
            return as_text(x)
        entries = ", ".join(map(text, x))
        return f"Matrix([{entries}])" if type(x[0]) is list else f"[{entries}]"

    return {name: text(x) for name, x in point.items()}


def _values(generate, seeds, tally):
    for seed in seeds:
        case, point = generate(seed)
        value = result(case, case["show"], point)
        if value == "unknown":
            continue
        expected, r = ("undefined", Fraction(0)) if value == "undefined" else ("true", value)
        try:
            found = product.outcome(product.read(posed(case)), written(point | {"r": r}))
        except InputError as error:
            found = f"refused: {gist(error)}"
        tally[found] += 1
        if found not in (expected, "unknown"):
            yield seed, case, (f"{found}, but the term is {value} at {written(point)}",)


def noise(seeds, tally):
    return _values(terms.with_noise, seeds, tally)


def arrays(seeds, tally):
    return _values(terms.with_arrays, seeds, tally)


def theorems(seeds, tally):
    """A claim that a member breaks must not be proved. The provers get it whether it is broken or not."""
    for seed in seeds:
        table = methods.claim(seed)
        broken = methods.breaking(table, seed, MEMBERS, tally)
        proved = product.proves(product.read(table))
        tally[f"{'broken' if broken else 'unbroken'} and {'proved' if proved else 'unproved'}"] += 1
        if broken and proved:
            yield seed, table, (f"proved, but it fails at {broken}",)


def latex(seeds, tally):
    """A display may be left unchecked. One that is read has to have the term's value."""
    for first in range(0, len(seeds), DISPLAYS):
        yield from _paper(seeds[first : first + DISPLAYS], tally)


def _paper(seeds, tally):
    cases = list(map(tex.in_latex, seeds))
    with TemporaryDirectory() as folder:
        path = Path(folder, "paper.tex")
        path.write_text(tex.paper(formula for _, formula, _ in cases), encoding="utf-8")
        lines = path.read_text(encoding="utf-8").splitlines()
        with catch_warnings(action="ignore", category=UserWarning):
            claims = {lines[int(claim.source.rpartition(":")[2]) - 1]: claim for claim in load(path)}
    for seed, (term, formula, point) in zip(seeds, cases, strict=True):
        claim, value = claims.get(tex.display(formula)), result({}, term, point)
        if claim is None or isinstance(value, str):
            tally["unchecked" if claim is None else "no value"] += 1
            continue
        for margin, expected in ((MARGIN, "true"), (-MARGIN, "false")):
            found = product.outcome(claim.statement, written(point | {"r": add(value, margin)}))
            tally[found] += 1
            if found not in (expected, "unknown"):
                yield seed, formula, (f"{term} is read as {product.printed(claim.statement)['show']}",)
                break


COMPARISONS = {compare.__name__: compare for compare in (noise, arrays, theorems, latex)}
