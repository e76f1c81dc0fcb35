"""What the product makes of a claim: its reading, its value at a point, its printed form and its verdict."""

from functools import lru_cache

from verify import Claim
from verify.evaluate.analysis.arithmetic import decide
from verify.judge.evidence import Shows
from verify.judge.kernel import Refused
from verify.judge.verdicts import verdict
from verify.judge.witnesses import at, obligation
from verify.language.rewrite import canonical
from verify.notation.text.claimfile import read_entry
from verify.notation.text.parser import parse_formula
from verify.notation.text.printer import to_text
from verify.prove.engine import Cost
from verify.run.options import Options
from verify.run.pipeline import Inquiry

EVALUATION_STEPS = 1500
PROVER_STEPS = 150

_closed = lru_cache(maxsize=1000)(parse_formula)


def read(table):
    return read_entry({"id": "generated", **table}).statement


def outcome(statement, point):
    """As ``semantics.outcome``."""

    def truth(condition):
        return decide(condition, precisions=(128,), steps=EVALUATION_STEPS).value

    point = {name: _closed(point[name]) for name in statement.domains}
    try:
        admitted = truth(obligation(statement, Shows.EXAMPLE, point).conclusion)
    except Refused:  # the point has a function of a number where one of a vector belongs
        return "unknown"
    if admitted == "true":
        return truth(at(statement.conclusion, point))
    return "unknown" if admitted == "unknown" else "left out"


def printed(statement):
    """The statement as a table with no definitions, as a report prints it."""
    domains = statement.domains
    return {
        "forall": {name: to_text(domain, domains) for name, domain in domains.items()},
        "assume": [to_text(h, domains) for h in statement.hypotheses],
        "show": to_text(statement.conclusion, domains),
    }


def same(one, other):
    """Whether two statements differ at most in notation and in the names of bound variables."""
    one, other = (s.core().mapped(canonical) for s in (one, other))
    return (one.domains, one.formulas) == (other.domains, other.formulas)


class BriefInquiry(Inquiry):
    """The first stage of the search, and the provers on a small allowance."""

    def _steps(self, cost):
        return PROVER_STEPS

    def run(self):
        self._search(0)
        self._prove(Cost.MODERATE)
        if self.shown(Shows.COUNTEREXAMPLE, Shows.UNDEFINED):
            # The product stops here, but a faulty rule has a chance to show only on a claim that fails.
            assert self.prover.run(self.statement, steps=PROVER_STEPS, cost=Cost.MODERATE) is None


def judged(statement):
    """The verdict, and for each witness the outcome that it claims and its point."""
    inquiry = BriefInquiry(Claim("generated", show=statement), Options())
    inquiry.run()
    claims = {Shows.COUNTEREXAMPLE: "false", Shows.UNDEFINED: "undefined", Shows.EXAMPLE: "admitted"}
    witnesses = {
        claimed: {name: to_text(value) for name, value in inquiry.findings[shows].point.items()}
        for shows, claimed in claims.items()
        if shows in inquiry.findings
    }
    return verdict(inquiry.evidence.values()).value, witnesses


def proves(statement):
    """Whether the provers find a proof that the judge accepts, with no search to stop them first."""
    inquiry = Inquiry(Claim("generated", show=statement), Options())
    for cost in (Cost.CHEAP, Cost.MODERATE):
        inquiry._prove(cost)
    return inquiry.shown(Shows.PROOF)
