"""Figures. Each function draws on `ax`, or on new axes, and returns the axes.

None changes matplotlib's global style or shows a figure.
"""

from mlsopt.plot.counts import adjusted_counts, intervals, rank_frequency
from mlsopt.plot.geometry import by_sample_size, by_tightness, region, tiling
from mlsopt.plot.projections import estimators, landings, projection
from mlsopt.plot.results import curves, dots, shared_legend
from mlsopt.plot.solvers import (
    claimed_and_verified,
    performance_profile,
    time_against_error,
    time_against_size,
)
from mlsopt.plot.ternary import simplex

__all__ = [
    "adjusted_counts",
    "by_sample_size",
    "by_tightness",
    "claimed_and_verified",
    "curves",
    "dots",
    "estimators",
    "intervals",
    "landings",
    "performance_profile",
    "projection",
    "rank_frequency",
    "region",
    "shared_legend",
    "simplex",
    "tiling",
    "time_against_error",
    "time_against_size",
]
