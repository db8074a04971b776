"""Choosing a solver for a projection, and accepting or refusing its answer."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from mlsopt.arrays import Floats, real_number
from mlsopt.errors import InputError, SolverError, VerificationError
from mlsopt.mls import conic, exact, solvers, verify
from mlsopt.mls.problem import Problem, Projection

if TYPE_CHECKING:
    from mlsopt.mls.constrained import Constraints

MOST_CONIC_CLASSES = 2_000


@dataclass(frozen=True)
class Settings:
    """The keywords of `MaximumLikelihoodSet.project`, checked against each other."""

    solver: str = "auto"
    formulation: str = "lifted"
    constraints: "Constraints | None" = None
    reduce: bool | None = None
    scale: bool = True
    presolve: bool = True
    polish: bool = True
    tol: float = 1e-5
    check: bool = True
    options: Mapping[str, Any] = field(default_factory=dict)
    rough: Floats | None = None

    def __post_init__(self) -> None:
        conic.check_formulation(self.formulation)
        real_number(self.tol, "tol")
        if not isinstance(self.solver, str):
            raise InputError(f"solver must be a name, not {self.solver!r}")
        if self.options and self.solver.lower() in ("auto", "exact"):
            raise InputError(
                f"the MLS has no option {next(iter(self.options))!r}; "
                'a solver\'s own options need its name, such as solver="SCS"'
            )
        if self.constraints is not None and self.solver.lower() == "exact":
            raise InputError('solver="exact" takes no extra constraints; use solver="auto"')
        if self.constraints is not None and self.reduce:
            raise InputError(
                "reduce=True merges rows that extra constraints can tell apart; leave it out"
            )


def project(problem: Problem, settings: Settings) -> Projection:
    solver = settings.solver.lower()
    if solver == "exact":
        return _exact(problem)
    if settings.constraints is not None:
        return _constrained(problem, settings, settings.constraints)

    may_skip = solver == "auto" and settings.formulation == "lifted"
    too_many = f"There are over {MOST_CONIC_CLASSES:,} classes, so the exact solver was used."
    # Counting a few distinct weights first spares a large problem the sort into classes.
    if may_skip and settings.reduce is not False and _has_many_weights(problem):
        return _exact(problem, too_many)
    rows = conic.variables(problem, settings.formulation, settings.reduce)
    if may_skip and len(rows.box) > MOST_CONIC_CLASSES:
        return _exact(problem, too_many)

    model = conic.build(problem, rows, settings.formulation, settings.scale, settings.presolve)
    try:
        return _first_verified(
            lambda name: conic.solve(problem, model, name, settings.options, settings.polish),
            settings,
        )
    except SolverError as error:
        if solver != "auto":
            raise
        return _exact(
            problem, f"No conic answer was verified, so the exact solver was used: {error}"
        )


def _has_many_weights(problem: Problem) -> bool:
    spaced = problem.q[:: max(problem.q.size // (4 * MOST_CONIC_CLASSES), 1)]
    return np.unique(spaced).size > MOST_CONIC_CLASSES


def _exact(problem: Problem, *notes: str) -> Projection:
    p = problem.embed(exact.project(problem.n, problem.m, problem.q, problem.tightness))
    estimate = problem.counts, p, "mls", problem.notes + notes
    return Projection(*estimate, problem, "exact", "optimal", verify.EXACT_ERROR)


def _constrained(problem: Problem, settings: Settings, constraints: "Constraints") -> Projection:
    from mlsopt.mls.constrained import Extra

    extra = Extra.of(problem, constraints, settings.rough)
    model = extra.build(settings.formulation, settings.scale)
    try:
        return _first_verified(
            lambda name: extra.solve(model, name, settings.options, settings.polish), settings
        )
    except SolverError:
        extra.check_feasible(model)
        raise


def _first_verified(solve: Callable[[str], Projection], settings: Settings) -> Projection:
    is_auto = settings.solver.lower() == "auto"
    failures: list[SolverError] = []
    for name in solvers.automatic() if is_auto else [solvers.conic_name(settings.solver)]:
        try:
            fit = solve(name)
        except SolverError as error:
            failures.append(error)
            continue
        if not settings.check or fit.is_within(settings.tol):
            return replace(fit, fallbacks=(*fit.fallbacks, *(f"{error}." for error in failures)))
        failures.append(
            VerificationError(
                f"{name}'s answer ({fit.status}) fails verification at tol={settings.tol:g}: "
                f"{fit.evidence()}"
            )
        )
    remedy = "" if is_auto else '. Try solver="auto", or check=False to see the answer as it came'
    raise type(failures[-1])("; ".join(map(str, failures)) + remedy) from failures[-1]
