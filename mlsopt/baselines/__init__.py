"""The estimators that the MLS is compared with. `mlsopt.estimate(method=...)` runs them."""

from mlsopt.baselines.ensemble import EnsembleEstimate
from mlsopt.baselines.oracle import natural_oracle
from mlsopt.baselines.quantizer import optimal_partition

__all__ = ["EnsembleEstimate", "natural_oracle", "optimal_partition"]
