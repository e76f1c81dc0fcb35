"""How each rule's step is introduced. A rule that is not listed speaks with its own sentence, or is silent.

A name in braces is a field of the step.
"""

PHRASES = {
    "algebra.laws": "Use what is known of these functions.",
    "algebra.signs": "This follows from the signs of the terms and factors.",
    "algebra.z3": "This step was left to z3, which finds no counterexample in real algebra.",
    "boxes.cover": "This was left to interval arithmetic, over a subdivision of the ranges into boxes.",
    "entries.expand": "Write out the entries.",
    "enumeration.every_point": "This is checked at each of the finitely many points.",
    "identities.equal": "Both sides agree once they are simplified with the known equations and signs.",
    "identities.simplify": "Simplify.",
    "indices.generic": "Write both sides as sums over entries, and compare these.",
    "induction.unfold": "Unfold {part}.",
    "integrals.antiderivative": "For {part}, differentiation confirms the antiderivative {primitive}.",
    "integrals.evaluate": "Take the value of {part} from the table of closed forms.",
    "limits.compare": "Compare with {bound}.",
    "limits.expand": "Expand {part} asymptotically.",
    "logic.assumption": "This is among the known facts.",
    "logic.choose": "One alternative is enough.",
    "logic.conflict": "The hypothesis {hypothesis} conflicts with the others.",
    "logic.differentiate": "Work out the derivatives.",
    "logic.evaluate": "This is evaluated directly.",
    "logic.exhibit": "Take {value}.",
    "logic.rewrite": "Replace {old} by {new}.",
    "matrices.traces": "Multiply out, and treat the inner products, traces and norms as numbers.",
    "matrix_laws.cite": "Use standard facts about vectors and matrices.",
    "monotone.concave": "The difference of the sides is concave in {name}, so it lies above its chord.",
    "monotone.factor": "Factor the difference of the sides.",
    "monotone.slope": "The difference of the sides is monotone in {name}, so it is least at one end.",
    "noise.condition": "Condition on the past at {clock}.",
    "noise.moments": "The means of {features} follow a closed linear recursion, which gives {part}.",
    "noise.supermartingale": "The potential {potential} is a supermartingale, so its start bounds {part}.",
    "optimisation.jensen": "Apply Jensen's inequality to {value}.",
    "quantifiers.crossing": "Apply the intermediate value theorem between {low} and {high}.",
    "series.cite": "Term by term, {part} is made of classical sums or products.",
}
# The rules whose every subgoal is part of the argument, however easy it is.
ALL_PARTS = frozenset(["monotone.slope", "monotone.concave", "monotone.factor", "quantifiers.crossing"])
