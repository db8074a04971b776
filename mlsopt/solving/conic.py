"""Running a conic solver: our settings, finite limits, and errors that say what happened."""

import ctypes
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from mlsopt.errors import InputError, SolverError

if TYPE_CHECKING:
    import cvxpy as cp

AUTOMATIC = ("CLARABEL", "ECOS")
SECONDS = 60.0
TOLERANCES = {
    "ECOS": ("abstol", "reltol", "feastol"),
    "CLARABEL": ("tol_gap_abs", "tol_gap_rel", "tol_feas"),
    "SCS": ("eps_abs", "eps_rel"),
}
DEFAULT_TOLERANCE = {"ECOS": 1e-11, "CLARABEL": 1e-10, "SCS": 1e-9}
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
        "direct_solve_method": "qdldl",
    },
}
# Polish mends the last digits, which cost a solver the most.
BEFORE_POLISH = {
    "ECOS": dict.fromkeys(TOLERANCES["ECOS"], 1e-8),
    "CLARABEL": dict.fromkeys(TOLERANCES["CLARABEL"], 1e-6),
}
# Under users' constraints, Clarabel's own rule for switching its scaling needs fewer iterations.
CONSTRAINED = {"CLARABEL": {"min_switch_step_length": 0.1}}
ECOS_INTERRUPTED, SCS_INTERRUPTED = -4, -5


@dataclass(frozen=True)
class Run:
    """What a conic solver claimed, and what it cost.

    Attributes
    ----------
    status : str
        Its own verdict, which is no evidence.
    variables : int
        The size of the model.
    iterations : int or None
        The solver's steps.
    compile_seconds : float
        The time in cvxpy.
    solve_seconds : float
        The time in the solver.
    """

    status: str
    variables: int
    iterations: int | None
    compile_seconds: float
    solve_seconds: float

    @property
    def claims_optimum(self) -> bool:
        """Whether the status is optimal, if only inaccurately."""
        return self.status in ("optimal", "optimal_inaccurate")


@cache
def installed() -> tuple[str, ...]:
    import cvxpy as cp

    return tuple(cp.installed_solvers())


def candidates(solver: str) -> list[str]:
    """The conic solvers to try, in order: the one that is named, or those of "auto"."""
    if solver.lower() == "auto":
        return [name for name in AUTOMATIC if name in installed()]
    if solver.upper() not in installed():
        hint = "; `pip install ecos` adds it" if solver.upper() == "ECOS" else ""
        raise InputError(
            f"solver {solver!r} is not installed{hint}. "
            f"The choices are auto, exact, {', '.join(installed())}"
        )
    return [solver.upper()]


def at_tolerance(solver: str, tolerance: float) -> dict[str, float]:
    """The options that set all of a solver's stopping tolerances."""
    return dict.fromkeys(TOLERANCES[solver], tolerance)


def run(
    problem: "cp.Problem",
    solver: str,
    options: Mapping[str, Any],
    *,
    eased: Mapping[str, Any] = {},
    is_reused: bool = False,
) -> Run:
    """Solve in place. The status is only the solver's claim, so its warnings add nothing.

    `eased` overrides our settings. A problem that `is_reused` is compiled once for all parameters.
    """
    import cvxpy as cp

    ours = at_tolerance(solver, DEFAULT_TOLERANCE[solver]) if solver in TOLERANCES else {}
    settings = {**ours, **SETTINGS.get(solver, {}), **eased, **options}
    verbose = settings.pop("verbose", False)
    start, compiled = time.perf_counter(), None
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Solution may be inaccurate")
            warnings.filterwarnings("ignore", ".*(DPP|canonicalization)")
            warnings.simplefilter("ignore", RuntimeWarning)
            data, chain, inverse = problem.get_problem_data(
                solver, solver_opts=settings, ignore_dpp=not is_reused
            )
            compiled = time.perf_counter()
            raw = chain.solve_via_data(problem, data, False, verbose, settings)
            solved = time.perf_counter()
            if _was_interrupted(solver, raw):
                raise KeyboardInterrupt
            problem.unpack_results(raw, chain, inverse)
    except cp.SolverError as error:
        if compiled is None:
            raise SolverError(
                f"{solver} lacks a cone that this problem needs, such as the exponential cone; "
                "use CLARABEL, ECOS or SCS"
            ) from error
        reason = str(error).split(" Try another solver")[0].strip()
        raise SolverError(f"{solver} gave no answer: {reason}") from error
    except Exception as error:  # Clarabel raises a bare one
        if options and not isinstance(error, MemoryError):
            raise InputError(f"{solver} refused its options {dict(options)}: {error}") from error
        raise SolverError(f"{solver} gave no answer: {error!r}") from error
    variables = max(variable.size for variable in problem.variables())
    iterations = problem.solver_stats.num_iters
    return Run(problem.status, variables, iterations, compiled - start, solved - compiled)


def _was_interrupted(solver: str, raw: Any) -> bool:
    """ECOS and SCS catch Ctrl-C themselves.

    If ECOS is nearly done it reports an inaccurate success, and only its C flag tells.
    """
    if solver == "ECOS":
        flag = getattr(ctypes.CDLL(sys.modules["_ecos"].__file__), "check_ctrlc", bool)
        return bool(raw["info"]["exitFlag"] == ECOS_INTERRUPTED or flag())
    return solver == "SCS" and raw["info"]["status_val"] == SCS_INTERRUPTED
