"""Spikes of SGD in the one-dimensional model of Gess and Heydecker, whose equation numbers are used here.

numba and matplotlib are imported only by the functions that simulate or plot.
"""

from numerics.spikes.calculator import SpikeRisk, spike_risk
from numerics.spikes.data import Dataset
from numerics.spikes.drift import Curvatures, cramer_exponent, critical_curvatures, log_drift, regime
from numerics.spikes.flattening import flattening_weights
from numerics.spikes.hitting import Hitting, hitting_probability
from numerics.spikes.networks import Network
from numerics.spikes.paths import Passage, Paths, simulate_paths
from numerics.spikes.plot import plot_risk
from numerics.spikes.reading import read_dataset
from numerics.spikes.recursion import State, step, trajectory
from numerics.spikes.sampling import float_exponents

__all__ = [
    "Curvatures",
    "Dataset",
    "Hitting",
    "Network",
    "Passage",
    "Paths",
    "SpikeRisk",
    "State",
    "cramer_exponent",
    "critical_curvatures",
    "flattening_weights",
    "float_exponents",
    "hitting_probability",
    "log_drift",
    "plot_risk",
    "read_dataset",
    "regime",
    "simulate_paths",
    "spike_risk",
    "step",
    "trajectory",
]
