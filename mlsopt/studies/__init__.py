"""Measurements: accuracy, solvers and speed. Each study returns a tidy table."""
