"""The order in which the search, the provers and the simulators work on one claim."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from verify.evaluate.point.ball import Point
from verify.judge.evidence import (
    SEARCH,
    SIMULATION,
    Evidence,
    Finding,
    Shows,
    Survey,
    Vacuity,
    Witness,
)
from verify.judge.examine import examine
from verify.judge.kernel import Refused
from verify.judge.support import trials
from verify.judge.support.measuring import Trial
from verify.judge.support.recall import Memory
from verify.judge.verdicts import Verdict
from verify.judge.witnesses import obligation
from verify.language.statement import Statement
from verify.language.tree import negation, truth
from verify.notation.binding import APPROACHES
from verify.notation.text.printer import to_text
from verify.prove.engine import Cost, Prover
from verify.prove.scalars.exact import without_z3
from verify.run import advice
from verify.run.claim import Claim, simulators
from verify.run.lemmas import Lemmas
from verify.run.options import Options
from verify.search import noise
from verify.search.classes.settings import has_classes
from verify.search.classes.stages import generic_points, settings_to_run, verified
from verify.search.measured import Probing
from verify.search.quantifiers import evaluated
from verify.search.stages import explore
from verify.simulate import points, runs
from verify.simulate.lab import Lab, Meter, Spread, instrument

STEPS = {Cost.CHEAP: 600, Cost.MODERATE: 2500, Cost.HEAVY: 8000}
THOROUGH_FACTOR = 8
RESTARTS = 4
MAX_LEADS = 6
SIMULATOR_SECONDS = 2

_FAILED = (Shows.COUNTEREXAMPLE, Shows.UNDEFINED)


def _runs_itself(claim: Claim) -> bool:
    return noise.has_noise(claim.statement) and not claim.measures and not claim.unchecked


def planned(claim: Claim) -> list[str]:
    """The work that has to finish before the claim can be called supported."""
    searched = not claim.unchecked and "measured" not in claim.statement.ops
    return [SEARCH] * searched + [SIMULATION] * (
        bool(claim.measures) or _runs_on_members(claim) or _runs_itself(claim)
    )


def _runs_on_members(claim: Claim) -> bool:
    statement = claim.statement
    return (
        not (claim.unchecked or claim.measures) and has_classes(statement) and "expect" not in statement.ops
    )


class Inquiry:
    """Gathers checked evidence on a claim, and calls ``progress`` each time there is more.

    ``unfinished`` is what is left of the planned work.
    """

    def __init__(
        self,
        claim: Claim,
        options: Options,
        progress: Callable[[Inquiry], None] = lambda _: None,
        spread: Spread = map,
        shared: Path | None = None,
    ) -> None:
        self.claim, self.options, self.progress, self.spread = claim, options, progress, spread
        self.statement = claim.statement.core()
        self.prover = Prover(hints=claim.hints)
        self.lemmas = Lemmas({cost: self._steps(cost) for cost in Cost}, shared)
        self.proving = claim.prove and options.prove
        self.evidence: dict[tuple[Shows, bool], Evidence] = {}
        self.findings: dict[Shows, Finding] = {}
        self.leads: list[Witness] = []
        self.memory: Memory = {}
        self.stage = "reading the claim"
        self.unfinished = planned(claim)

    def shown(self, *kinds: Shows) -> bool:
        return any(shows in kinds for shows, _ in self.evidence)

    @property
    def agreed(self) -> bool:
        return self.shown(Shows.AGREEMENT) and not self.shown(Shows.DOUBT)

    @property
    def settled(self) -> bool:
        proved = self.shown(Shows.PROOF) and self.shown(Shows.EXAMPLE)
        return proved or self.shown(*_FAILED, Shows.VACUITY)

    def run(self) -> None:
        if self.claim.unchecked:
            self._record(Evidence(Shows.NOTHING, "none", self.claim.unchecked))
            return
        if "measured" in self.statement.ops:
            self._simulate()
            return
        self._search(0)
        self._prove(Cost.CHEAP)
        # The search also runs against a proof, so that a fault in a rule has a chance to show.
        self._search(1)
        self._search_beyond()
        self._prove(Cost.MODERATE)
        if self.settled:
            self._finish(SEARCH)
        simulated_at = self.findings.get(Shows.COUNTEREXAMPLE)
        self._simulate()
        if self.claim.prove or self.options.thorough or not self.agreed:
            if not self.settled:
                self._search(2)
            # Points that evaluation left open may still fall to the provers, which is part of the search.
            if self.shown(Shows.PROOF) or not any(lead.shows in _FAILED for lead in self.leads):
                self._finish(SEARCH)
            self._prove(Cost.HEAVY)
        self._finish(SEARCH)
        if self.findings.get(Shows.COUNTEREXAMPLE) is not simulated_at:
            self._simulate()
        self._prove_small_sizes()

    def _begin(self, stage: str) -> None:
        self.stage = stage
        self.progress(self)

    def _finish(self, work: str) -> None:
        self.unfinished = [other for other in self.unfinished if other != work]
        self.progress(self)

    def _record(self, evidence: Evidence) -> None:
        self.evidence[evidence.shows, evidence.method == "simulation"] = evidence
        self.progress(self)

    def offer(self, finding: Finding) -> None:
        """Keep a finding if the judge accepts it. Only a proposed point may be turned down quietly."""
        try:
            evidence = examine(self.claim.statement, finding, self.lemmas.checked)
        except Refused:
            if isinstance(finding, Witness):
                return
            raise
        if isinstance(finding, Survey):
            finding, evidence = self._reconciled(finding, evidence)
        self.findings[evidence.shows] = finding
        self._record(evidence)
        if evidence.shows is Shows.UNDEFINED and isinstance(finding, Witness):
            term = advice.undefined_term(self.claim.statement.conclusion, finding.point)
            if term:
                self._record(Evidence(Shows.REMARK, "witness", term))

    def _reconciled(self, survey: Survey, evidence: Evidence) -> tuple[Survey, Evidence]:
        """A survey that agrees and one that shows nothing are judged as one, and a suspect is spelt out."""
        rival = {Shows.AGREEMENT: Shows.NOTHING, Shows.NOTHING: Shows.AGREEMENT}.get(evidence.shows)
        if rival is not None and isinstance(earlier := self.findings.pop(rival, None), Survey):
            del self.evidence[rival, False]
            agreeing, silent = (earlier, survey) if rival is Shows.AGREEMENT else (survey, earlier)
            survey = replace(agreeing, points=(*agreeing.points, *silent.points))
            evidence = examine(self.claim.statement, survey)
        details = dict(evidence.details)
        if suspect := details.pop("suspect", None):
            details["point"] = {name: to_text(value) for name, value in suspect.items()}
            evidence = replace(
                evidence, scope=f"{evidence.scope}; the suspect point is {advice.where(suspect)}"
            )
        return survey, replace(evidence, details=details)

    def _steps(self, cost: Cost) -> int:
        return STEPS[cost] * (THOROUGH_FACTOR if self.options.thorough else 1)

    def _search(self, stage: int) -> None:
        if self.shown(Shows.COUNTEREXAMPLE):
            return
        self._begin("the search")
        claim, options = self.claim, self.options
        search = partial(
            explore,
            self.statement,
            stage=stage,
            seed=options.seed,
            thorough=options.thorough,
            brief=self.shown(Shows.PROOF) and self.shown(Shows.EXAMPLE),
            starts=(*claim.starts, *claim.at),
            functions=claim.functions,
        )
        findings: Iterable[Witness | Survey] = search(memory=self.memory)
        if options.thorough and stage == 2:
            findings = chain.from_iterable(self.spread(lambda k: list(search(restart=k)), range(RESTARTS)))
        self._consider(findings)

    def _search_beyond(self) -> None:
        """Without a hypothesis, a sound claim can fail only where that hypothesis does, which may be rare."""
        if self.claim.lost is None or self.settled:
            return
        outside = self.statement.assuming(negation(self.claim.lost))
        search = partial(explore, outside, seed=self.options.seed, functions=self.claim.functions)
        findings = chain(search(stage=0), search(stage=1))
        self._consider(f for f in findings if isinstance(f, Witness) and f.shows in _FAILED)

    def _consider(self, findings: Iterable[Witness | Survey]) -> None:
        # A later stage has looked further, so its leads go before the earlier ones.
        place = 0
        for finding in findings:
            if isinstance(finding, Witness) and self.shown(finding.shows):
                continue
            if isinstance(finding, Witness) and finding.proof is None:
                self.leads = [lead for lead in self.leads if lead != finding]
                self.leads.insert(place, finding)
                place += 1
            else:
                self.offer(finding)
            if self.shown(Shows.COUNTEREXAMPLE):
                return

    def _prove(self, cost: Cost) -> None:
        if self.settled:
            return
        self._begin("the provers")
        steps = self._steps(cost)
        self._follow_leads((Shows.EXAMPLE,), steps // 2, cost)
        # A claim that is expected to fail, or that no sample supports, is likelier to fall to a lead.
        doubtful = self.claim.finding or (cost > Cost.CHEAP and not self.agreed)
        if doubtful:
            self._follow_leads(_FAILED, steps, cost)
        if not self.settled and not self.shown(Shows.EXAMPLE):
            proof = self.prover.run(self.statement.showing(truth(False)), steps=steps // 2, cost=cost)
            if proof is not None:
                self.offer(Vacuity(proof))
        if self.proving and not self.settled and not self.shown(Shows.PROOF):
            certificate = self.lemmas.certificate(self.claim.as_lemma(), cost)
            if certificate is not None:
                self.offer(certificate)
            elif cost is Cost.HEAVY and (remarks := self.lemmas.remarks(self.claim.as_lemma())):
                self._record(Evidence(Shows.REMARK, "provers", "; ".join(dict.fromkeys(remarks))))
        if not doubtful and not self.shown(Shows.PROOF):
            self._follow_leads(_FAILED, steps // 3, cost)

    def _follow_leads(self, kinds: tuple[Shows, ...], steps: int, cost: Cost) -> None:
        """Ask the provers about points that evaluation could not decide. The first gets the most steps."""
        leads = [lead for lead in self.leads if lead.shows in kinds][:MAX_LEADS]
        for rank, lead in enumerate(leads, 1):
            if self.settled or self.shown(lead.shows):
                return
            witness = self._completed(self.statement, lead, steps // rank**2 + 50, cost)
            if witness is not None:
                self.offer(witness)

    def _completed(self, statement: Statement, lead: Witness, steps: int, cost: Cost) -> Witness | None:
        try:
            goal = obligation(statement, lead.shows, lead.point)
        except Refused:
            return None
        refuting = self.claim.expect is Verdict.REFUTED and lead.shows is Shows.COUNTEREXAMPLE
        if refuting and self.claim.uses and statement is self.statement:
            proof = self.lemmas.refutation(self.claim.as_lemma(), lead.point, goal, cost)
        else:
            proof = self.prover.run(goal, steps=steps, cost=cost)
        return (
            None if proof is None else Witness(lead.shows, lead.point, without_z3(proof, goal), lead.found_by)
        )

    def _prove_small_sizes(self) -> None:
        if self.proving and not self.settled and not self.shown(Shows.PROOF):
            from verify.prove.arrays.sizes import small_cases

            certificate = small_cases(self.statement, self.prover, self._steps(Cost.MODERATE))
            if certificate is not None:
                self.offer(certificate)

    def _simulate(self) -> None:
        if self.claim.measures and not self.shown(Shows.VACUITY):
            self.unfinished = sorted({*self.unfinished, SIMULATION})
            self._begin("the simulation")
            self._run_simulators()
        elif _runs_itself(self.claim) and not self.shown(Shows.VACUITY):
            self._begin("the simulation")
            self._run_sequences()
        elif (
            _runs_on_members(self.claim)
            and SIMULATION in self.unfinished
            and not self.shown(*_FAILED, Shows.VACUITY)
        ):
            self._begin("the simulation")
            self._run_on_members()
        self._finish(SIMULATION)

    def _run_on_members(self) -> None:
        """Where members drawn at random miss the hypotheses, those that the search finds are run."""
        from verify.judge.support import members

        statement, seed = self.statement, self.options.seed
        evidence = members.examine(
            statement, settings_to_run(statement, seed, thorough=self.options.thorough), seed
        )
        if evidence.shows is Shows.NOTHING:
            found = [p for p in generic_points(statement, seed) if verified(statement, Shows.EXAMPLE, p, "")]
            evidence = members.examine(statement, found, seed)
        self._record(evidence)

    def _run_sequences(self) -> None:
        """At the counterexample if there is one, and otherwise at a few usual points."""
        failure, options = self.findings.get(Shows.COUNTEREXAMPLE), self.options
        chosen = (
            [failure.point] if isinstance(failure, Witness) else noise.usual(self.statement, options.seed)
        )
        self.evidence = {key: item for key, item in self.evidence.items() if item.method != SIMULATION}
        lab = Lab(options.seed, options.thorough)
        self._record(runs.examine(self.statement, chosen, lab, failing=failure is not None))

    def _run_simulators(self) -> None:
        domain = trials.without_measurements(self.statement)
        leads = [Witness(Shows.EXAMPLE, point, None) for point in self._trial_points(domain)]
        examples = [
            self._completed(domain, lead, self._steps(Cost.MODERATE), Cost.MODERATE) for lead in leads
        ]
        admissible = tuple(example for example in examples if example is not None)
        if not admissible or (self.claim.at and len(admissible) < len(examples)):
            scope = "a point to simulate was not shown to meet the hypotheses"
            if self.claim.lost is not None and not leads:
                scope = "no point to simulate was found outside what was dropped"
            self._record(Evidence(Shows.NOTHING, "simulation", scope))
            return
        if "measured" in self.statement.ops:
            # No search has run, and the conclusion may fail before it comes to anything that is measured.
            for example in admissible:
                if not self.settled:
                    self.offer(
                        evaluated(self.statement, Shows.COUNTEREXAMPLE, example.point, "a point to simulate")
                    )
        lab = Lab(self.options.seed, self.options.thorough, self.spread)
        meter = Meter(instrument(simulators(self.claim), lab, self.claim.at))
        trial = Trial(admissible, meter.instrument, self.claim.ladders)
        examine = trials.examine if self.claim.lost is None else trials.examine_beyond
        found = examine(self.claim.statement, trial)
        if "measured" in self.statement.ops and not self.claim.at and self.claim.lost is None:
            found = self._search_by_simulation(trial, meter, found)
        # This run has the points of any earlier one, and may have borne out more definitions.
        for shows in (Shows.UNCONFIRMED, Shows.UNTESTED):
            self.evidence.pop((shows, True), None)
        for evidence in found:
            self._record(evidence)

    def _search_by_simulation(self, trial: Trial, meter: Meter, found: list[Evidence]) -> list[Evidence]:
        """A simulator that draws nothing at random can decide many more points, as far as it is cheap."""
        agreed = any(evidence.shows is Shows.AGREEMENT for evidence in found)
        pointwise = self.statement.variables and self.statement.ops.isdisjoint(APPROACHES)
        if not agreed or meter.random or not pointwise:
            return found
        probing = Probing(self.statement, meter.lenient, self.options.seed)
        point = probing.failure(
            meter.allowing(SIMULATOR_SECONDS * (THOROUGH_FACTOR if self.options.thorough else 1))
        )
        if point is not None:
            example = evaluated(trials.without_measurements(self.statement), Shows.EXAMPLE, point, "search")
            return trials.examine(self.claim.statement, replace(trial, examples=(example,)))
        more = f"; a search with it found no contradiction at {probing.agreed} further points"
        return [
            replace(e, scope=e.scope + more) if e.shows is Shows.AGREEMENT and probing.agreed else e
            for e in found
        ]

    def _trial_points(self, domain: Statement) -> list[Point]:
        """The counterexample, if there is one, and further points that meet the hypotheses."""
        claim, survey = self.claim, self.findings.get(Shows.AGREEMENT)
        failures = [f.point for f in map(self.findings.get, _FAILED) if isinstance(f, Witness)]
        if claim.lost is not None:
            return failures or points.beyond(domain, claim.at, claim.lost, self.options.seed)
        surveyed = survey.points if isinstance(survey, Survey) else ()
        return failures + points.usual(domain, claim.at, surveyed, self.options.seed)
