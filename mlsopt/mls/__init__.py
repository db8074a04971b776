"""The Maximum Likelihood Set: its geometry, the cvxpy model, solvers and verification."""
