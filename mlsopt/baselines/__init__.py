"""The estimators that the MLS is compared with. `mlsopt.estimate(method=...)` runs them."""
