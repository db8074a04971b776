"""Running a conic solver: our settings, finite limits, and errors that say what happened."""

import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from mlsopt.errors import InputError, SolverError

if TYPE_CHECKING:
    import cvxpy as cp

SECONDS = 60.0
TOLERANCES = {
    "ECOS": ("abstol", "reltol", "feastol"),
    "CLARABEL": ("tol_gap_abs", "tol_gap_rel", "tol_feas"),
    "SCS": ("eps_abs", "eps_rel"),
}
DEFAULT_TOLERANCE = {"ECOS": 1e-11, "CLARABEL": 1e-11, "SCS": 1e-9}
SETTINGS: dict[str, dict[str, Any]] = {
    "ECOS": {"max_iters": 200},
    "SCS": {"max_iters": 100_000, "time_limit_secs": SECONDS},
    "CLARABEL": {
        "max_iter": 200,
        "time_limit": SECONDS,
        # Cautious steps stall far less on many exponential cones. A stalled answer is still
        # worth having, since we verify it.
        "max_step_fraction": 0.9,
        "min_switch_step_length": 1e-3,
        "accept_unknown": True,
    },
}
# These models are not presolved, and the usual settings would run to their iteration limits.
UNDER_CONSTRAINTS: dict[str, dict[str, Any]] = {
    "ECOS": {"max_iters": 100},
    "CLARABEL": {**dict.fromkeys(TOLERANCES["CLARABEL"], 1e-10), "direct_solve_method": "qdldl"},
}
# ECOS and SCS catch Ctrl-C themselves, and report it in these fields.
INTERRUPTED = {"exitFlag": -4, "status_val": -5}


@dataclass(frozen=True)
class Run:
    """What a solver claimed, and what it cost."""

    status: str
    variables: int
    iterations: int | None
    compile_seconds: float
    solve_seconds: float


@cache
def installed() -> tuple[str, ...]:
    import cvxpy as cp

    return tuple(cp.installed_solvers())


def automatic() -> list[str]:
    """The solvers that `solver="auto"` tries, in order."""
    return [name for name in ("ECOS", "CLARABEL") if name in installed()]


def conic_name(solver: str) -> str:
    if solver.upper() not in installed():
        hint = "; `pip install ecos` adds it" if solver.upper() == "ECOS" else ""
        raise InputError(
            f"solver {solver!r} is not installed{hint}. "
            f"The choices are auto, exact, {', '.join(installed())}"
        )
    return solver.upper()


def at_tolerance(solver: str, tolerance: float) -> dict[str, float]:
    """The options that set all of a solver's stopping tolerances."""
    return dict.fromkeys(TOLERANCES[solver], tolerance)


def run(
    problem: "cp.Problem", solver: str, options: Mapping[str, Any], constrained: bool = False
) -> Run:
    """Solve in place. The status is only the solver's claim, so its warnings add nothing."""
    import cvxpy as cp

    ours = at_tolerance(solver, DEFAULT_TOLERANCE[solver]) if solver in TOLERANCES else {}
    eased = UNDER_CONSTRAINTS.get(solver, {}) if constrained else {}
    settings = {**ours, **SETTINGS.get(solver, {}), **eased, **options}
    verbose = settings.pop("verbose", False)
    start = time.perf_counter()
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.simplefilter("ignore", RuntimeWarning)
            data, chain, inverse = problem.get_problem_data(solver, solver_opts=settings)
            compiled = time.perf_counter()
            raw = chain.solve_via_data(problem, data, False, verbose, settings)
            solved = time.perf_counter()
            info = raw.get("info", {}) if isinstance(raw, dict) else {}
            if any(info.get(field) == code for field, code in INTERRUPTED.items()):
                raise KeyboardInterrupt
            problem.unpack_results(raw, chain, inverse)
    except cp.SolverError as error:
        reason = str(error).split(" Try another solver")[0].strip()
        raise SolverError(f"{solver} gave no answer: {reason}") from error
    except (OverflowError, TypeError, ValueError) as error:
        if options:
            raise InputError(f"{solver} refused its options {dict(options)}: {error}") from error
        raise SolverError(f"{solver} gave no answer: {error}") from error
    variables = max(variable.size for variable in problem.variables())
    return Run(
        problem.status,
        variables,
        problem.solver_stats.num_iters,
        compiled - start,
        solved - compiled,
    )
