"""From a problem to a cvxpy model, and from the solver's values back to a pmf."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mlsopt.arrays import Floats
from mlsopt.errors import InputError, SolverError, TooLargeError
from mlsopt.mls import reduction, solvers, verify
from mlsopt.mls.problem import Problem, Projection
from mlsopt.mls.reduction import Reduction

if TYPE_CHECKING:
    import cvxpy as cp

MOST_VARIABLES = {"pairwise": 1_000, "lifted": 500_000}


@dataclass(frozen=True, eq=False)
class Model:
    """`problem` is the cvxpy problem. Without presolve its optimum is the divergence in nats."""

    problem: "cp.Problem"
    p: "cp.Expression"
    lift: Callable[[Floats], Floats]

    def probabilities(self) -> Floats:
        """After a solve: one symbol's probability for each row, then for the unlisted symbols."""
        if self.p.value is None:
            raise SolverError(f"the model has no solution; its status is {self.problem.status}")
        return self.lift(np.asarray(self.p.value, dtype=float))


def check_formulation(formulation: str) -> None:
    if formulation not in tuple(MOST_VARIABLES):
        raise InputError(f"formulation must be 'lifted' or 'pairwise', not {formulation!r}")


def check_size(variables: float, formulation: str, remedy: str = 'solver="exact"') -> None:
    check_formulation(formulation)
    if variables > MOST_VARIABLES[formulation]:
        if variables <= MOST_VARIABLES["lifted"]:
            remedy = f'formulation="lifted" or {remedy}'
        raise TooLargeError(
            f"the {formulation} model would have {variables:,.0f} variables, past its limit of "
            f"{MOST_VARIABLES[formulation]:,}; use {remedy}"
        )


def variables(problem: Problem, formulation: str, reduce: bool | None) -> Reduction:
    """One variable for each class, or for each symbol if `reduce` is False."""
    if reduce is None or reduce:
        return reduction.by_class(problem.box, problem.counts.spectrum.index[problem.support])
    check_size(problem.m.sum(), formulation, 'reduce=True or solver="exact"')
    return reduction.by_symbol(problem.box)


def build(
    problem: Problem, rows: Reduction, formulation: str, scale: bool, presolve: bool
) -> Model:
    check_size(len(rows.box), formulation)
    from mlsopt.mls.model import plain_model, scaled_model

    if presolve:
        merged, s = reduction.presolve(rows.box)
    else:
        merged, s = reduction.by_row(rows.box), max(float(problem.counts.total), 1.0)
    box = merged.box
    guess = np.maximum(box.clip(s), 1e-280)
    stated = scaled_model(box, formulation, guess) if scale else plain_model(box, formulation)
    return Model(*stated, lambda p: problem.embed(rows.lift(merged.lift(p))))


def solve(
    problem: Problem, model: Model, solver: str, options: Mapping[str, Any], polish: bool
) -> Projection:
    """Run a solver on a plain projection and certify what it returns."""
    run = solvers.run(model.problem, solver, options)
    p = model.probabilities()[problem.support]
    if polish and np.isfinite(p).all() and p.max() > 0:
        p = problem.box.pmf(verify.implied_scale(problem.box, p))
    bound = verify.error_bound(problem.box, p)
    estimate = problem.counts, problem.embed(p), "mls", problem.notes
    return Projection(*estimate, problem, solver, run.status, bound, run=run)
