"""One run of one solver on one problem, as a row of measurements."""

import gc
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from mlsopt.api import estimate
from mlsopt.arrays import Floats
from mlsopt.errors import TooLargeError
from mlsopt.metrics import relative_entropy
from mlsopt.mls import conic, solvers, verify
from mlsopt.mls.box import Box
from mlsopt.mls.problem import Problem
from mlsopt.mls.projection import Settings, project
from mlsopt.studies.isolation import peak_memory
from mlsopt.studies.journal import Row

TOL = 1e-5

# From a box (lower, upper, m, q) to one symbol's probability for each of its rows.
OwnSolver = Callable[[Box], Floats]


@dataclass(frozen=True)
class Setting:
    """A solver, by name or as your own function, and the model that it gets.

    `tolerance=None` keeps mlsopt's. SLSQP and functions see only `reduce` and `formulation`.
    """

    solver: str | OwnSolver
    formulation: str = "lifted"
    reduce: bool = True
    scale: bool = True
    presolve: bool = True
    polish: bool = True
    tolerance: float | None = None

    def columns(self) -> Row:
        name = (
            self.solver if isinstance(self.solver, str) else getattr(self.solver, "__name__", "own")
        )
        return {**vars(self), "solver": name}


def warm_up() -> None:
    for solver in ("SCS", *solvers.automatic()):
        estimate([5, 2, 1], reference="uniform", solver=solver)
    slsqp(Box.of(np.array([2, 1]), np.ones(2), np.full(2, 0.5), 1.0), "lifted", None)
    gc.freeze()  # so that no run pays for collecting the imports


def measure(problem: Problem, setting: Setting, truth: Floats) -> Row:
    """`seconds` is the whole call, verification included where the package does it."""
    with peak_memory() as risen:
        start = time.perf_counter()
        try:
            p, row = _solve(problem, setting)
        except Exception as error:  # a user's solver can raise anything, and it is still a row
            status = "refused" if isinstance(error, TooLargeError) else "failed"
            seconds = time.perf_counter() - start
            return {"status": status, "seconds": seconds, "message": str(error)[:80]}
        row |= {"seconds": time.perf_counter() - start, "megabytes": risen()}
    box = problem.box
    violation, bound = verify.violation(box, p), verify.error_bound(box, p)
    excess = relative_entropy(box.m, np.maximum(p, 0), box.q) - relative_entropy(
        box.m, truth, box.q
    )
    return row | {
        "verified": bool(max(violation, bound) <= TOL),
        "violation": violation,
        "kl_excess": excess,
        "error": float(np.nan_to_num(np.abs(p / truth - 1).max(), nan=np.inf)),
    }


def _solve(problem: Problem, setting: Setting) -> tuple[Floats, Row]:
    solver, tolerance = setting.solver, setting.tolerance
    if callable(solver) or solver == "SLSQP":
        rows = conic.variables(problem, setting.formulation, setting.reduce)
        if callable(solver):
            p, claim = np.asarray(solver(rows.box), dtype=float), {"status": "optimal"}
        else:
            p, claim = slsqp(rows.box, setting.formulation, tolerance)
        return rows.lift(p), {**claim, "variables": len(rows.box)}
    steps = {key: value for key, value in vars(setting).items() if key != "tolerance"}
    options = solvers.at_tolerance(solver.upper(), tolerance) if tolerance else {}
    fit = project(problem, Settings(**steps, check=solver == "auto", options=options))
    return fit.full_p[problem.support], asdict(fit.run) if fit.run else {"status": fit.status}


def slsqp(box: Box, formulation: str, tolerance: float | None) -> tuple[Floats, dict[str, Any]]:
    """SciPy's SQP code, for the slides' CFSQP, with gradients and from a point inside the set."""
    from scipy.optimize import minimize

    k, x = len(box), box.lower + 0.5
    if k ** (3 if formulation == "pairwise" else 2) > 10**7:
        raise TooLargeError("SLSQP needs a dense constraint matrix")
    # As in the scaled conic model, the variables are p / c and t, all near 1.
    c, lower, upper, unit = x / box.sum(x), box.lower / x, box.upper / x, np.eye(k, k + 1)
    if formulation == "pairwise":
        i, j = np.nonzero(~np.eye(k, dtype=bool))
        rows = upper[i, None] * unit[j] - lower[j, None] * unit[i]
    else:
        t = np.eye(1, k + 1, k)
        rows = np.vstack([unit - lower[:, None] * t, upper[:, None] * t - unit])
    mass, shift = np.append(box.m * c, 0), np.append(np.log(c / box.q), 0)

    def divergence(y: Floats) -> tuple[float, Floats]:
        slope = mass * (np.log(y) + shift)
        return float(slope @ y), slope + mass

    rules: Any = [
        {"type": "ineq", "fun": lambda y: rows @ y, "jac": lambda _: rows},
        {"type": "eq", "fun": lambda y: mass @ y - 1, "jac": lambda _: mass},
    ]
    found = minimize(
        divergence,
        np.ones(k + 1),
        jac=True,
        method="SLSQP",
        bounds=[(1e-40, None)] * (k + 1),
        constraints=rules,
        options={"maxiter": 500, "ftol": tolerance or 1e-14},
    )
    status = "optimal" if found.success else "stopped"
    return c * found.x[:k], {"status": status, "iterations": found.nit}
