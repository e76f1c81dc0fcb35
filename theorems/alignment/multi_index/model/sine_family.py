"""Quantities of a nonlinear network on random rows, as functions of the dimension p = m.

They have no formula here: `sine_runs` describes the network, and measures them. K scales the teacher.
"""

from theorems.alignment.multi_index.dynamics import sine_runs as runs
from theorems.alignment.multi_index.model import draw, p
from theorems.alignment.multi_index.model.linear_family import K
from verify.math import Held, Rational, Real, measured

DESCRIPTION = runs.DESCRIPTION
angle = Rational(*runs.ANGLE.as_integer_ratio())
teachers = {K: Real.above(0)}
some_teachers = [{K: 1}, {K: 3}]
dimensions = {p: [8, 16, 32, 128, 512]}


def population(name: str, field: str) -> Held:
    return measured(name, measure=runs.Population(field), of=(p, K))


def drawn(name: str, field: str, *, level: bool = False, tilt: float = 1) -> Held:
    """The same for one of several draws of the rows, whose mean has length about tilt/√p.

    A ``level`` teacher has mean slope 0.
    """
    return measured(f"{name}_k", measure=runs.Population(field, level, tilt), of=(p, K, draw))


R = population("R", "residual")
mean_norm = population(r"\|\bar w\|", "mean_norm")
teacher_part_of_mean = population(r"\|U^\top\bar w\|", "teacher_part_of_mean")
gradient_norm = population(r"\|\nabla L\|_F", "gradient_norm")
sgd_slope = population(r"\partial_\eta\theta^{\mathrm{SGD}}", "angle_slope")
kappa_m = population(r"\kappa^M", "kappa_m")
kappa_ss = population(r"\kappa^{SS}", "kappa_ss")
numerator_norm = population(r"\|u^{\mathrm{num}}\|", "numerator_norm")
numerator_on_teacher = population(r"a^\top U^\top u^{\mathrm{num}}", "numerator_on_teacher")
