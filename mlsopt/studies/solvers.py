"""The solver comparison: true error and time, whatever a solver says of itself."""

import itertools
import warnings
from collections.abc import Iterable, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing

import joblib
import pandas as pd

from mlsopt.counts import Counts
from mlsopt.errors import InputError
from mlsopt.io.files import PathLike
from mlsopt.methods import resolve_reference
from mlsopt.mls import conic, solvers
from mlsopt.mls.polytope import check_tightness
from mlsopt.mls.problem import Problem
from mlsopt.progress import progress
from mlsopt.studies.isolation import Worker
from mlsopt.studies.journal import Journal, Row
from mlsopt.studies.plan import Plan, Tables, environment
from mlsopt.studies.problems import Case, cases, true_projection
from mlsopt.studies.solver_run import Setting, measure, warm_up

__all__ = ["Case", "Setting", "compare_solvers", "cross", "run"]

MEASURES = [
    *("status", "verified", "error", "violation", "kl_excess"),
    *(
        "seconds",
        "compile_seconds",
        "solve_seconds",
        "iterations",
        "variables",
        "megabytes",
        "message",
    ),
]
LADDER = {
    "plain": {"scale": False, "presolve": False, "polish": False},
    "scaled": {"presolve": False, "polish": False},
    "presolved": {"polish": False},
    "polished": {},
}


def cross(**choices: Sequence[object]) -> list[Setting]:
    """Every combination, as in `cross(solver=["ECOS", "SCS"], presolve=[True, False])`."""
    combinations = itertools.product(*choices.values())
    return [Setting(**dict(zip(choices, values, strict=True))) for values in combinations]  # type: ignore[arg-type]


def compare_solvers(
    problems: Sequence[Case],
    settings: Sequence[Setting | str],
    time_limit: float = 10.0,
    checkpoint: PathLike | None = None,
) -> pd.DataFrame:
    """Run every setting on every problem, each in a process that is stopped at the time limit.

    There is one row a run; failures, crashes and time-outs are rows too. Ctrl-C returns the rows
    so far, with `attrs["interrupted"]` set. `attrs["environment"]` has the CPU and versions.
    """
    runs = [each if isinstance(each, Setting) else Setting(each) for each in settings]
    if len({case.name for case in problems}) < len(problems):
        raise InputError("two problems have the same name")
    for solver in {run.solver for run in runs if isinstance(run.solver, str)} - {
        "auto",
        "exact",
        "SLSQP",
    }:
        solvers.conic_name(solver)
    names = [[case.name, joblib.hash(case)] for case in problems] if checkpoint else []
    journal = Journal(
        checkpoint, joblib.hash([names, [repr(r.columns()) for r in runs], time_limit])
    )
    interrupted = False
    with closing(Worker(warm_up)) as worker:
        try:
            for case in progress(problems):
                todo = [i for i in range(len(runs)) if (case.name, i) not in journal.done]
                rows = _rows(worker, case, [runs[i] for i in todo], time_limit)
                for i, row in zip(todo, rows, strict=False):
                    journal.add((case.name, i), [row])
        except KeyboardInterrupt:
            interrupted = True
            warnings.warn(f"interrupted after {len(journal.done):,} runs", stacklevel=2)
    columns = ["family", "problem", "classes", *Setting("exact").columns(), *MEASURES]
    table = pd.DataFrame([rows[0] for rows in journal.done.values()], columns=columns)
    table.attrs |= {"interrupted": interrupted, "environment": dict(environment().to_numpy())}
    return table


def _rows(worker: Worker, case: Case, settings: list[Setting], time_limit: float) -> Iterable[Row]:
    reference = resolve_reference(Counts(case.counts), case.reference)
    problem = Problem.of(reference, check_tightness(case.tightness))
    classes = conic.variables(problem, "lifted", reduce=True)
    truth = classes.lift(true_projection(classes.box))
    for setting in settings:
        try:
            row = worker.call(
                time_limit, measure, Problem.of(reference, case.tightness), setting, truth
            )
        except TimeoutError:
            row = {"status": "time-out", "seconds": time_limit}
        except BrokenExecutor:
            row = {"status": "crashed"}
        about = {"family": case.family, "problem": case.name, "classes": len(classes.box)}
        yield about | setting.columns() | {"verified": False} | row


def run(plan: Plan) -> Tables:
    """Several grids, since the full cross at every size would take days."""
    conics = [name for name in ("ECOS", "CLARABEL", "SCS") if name in solvers.installed()]
    both = (True, False)

    def ladder(names: Sequence[str], *steps: str) -> list[Setting]:
        return [Setting(name, **LADDER[step]) for name in names for step in steps]  # type: ignore[arg-type]

    bare = {"scale": [True], "presolve": [False], "polish": [False]}
    peers = [Setting("exact"), *cross(solver=["SLSQP"], **bare)]
    forms = ["lifted", "pairwise"]
    everything = cross(
        solver=conics,
        formulation=forms,
        reduce=plan.pick(both, (True,)),
        scale=both,
        presolve=both,
        polish=plan.pick(both, (False,)),
        tolerance=plan.pick((None, 1e-6), (None,)),
    )
    pairwise = cross(solver=[*conics, "SLSQP"], formulation=["pairwise"], **bare)
    small, seed = (3, 10, 30, 100, 300, 1000, 2000), plan.seed
    grids = {
        "cross": (cases(plan.pick((3, 30), (3,)), range(1), seed), everything, 2),
        "ladder": (
            cases(plan.pick(small, (10,)), range(1, plan.pick(3, 2)), seed),
            [*ladder(conics, *LADDER), *peers, Setting("auto")],
            2,
        ),
        "pairwise": (cases(plan.pick((10, 100, 300), (5,)), range(1, 2), seed), pairwise, 2),
        "accuracy": (
            cases(plan.pick(small, (30,)), range(3, plan.pick(15, 4)), seed),
            ladder(solvers.automatic(), "presolved"),
            2,
        ),
        "large": (
            cases(plan.pick((10**4, 10**5), (100,)), range(1), seed),
            [
                *ladder(solvers.automatic(), "scaled"),
                *ladder(conics, "presolved"),
                Setting("exact"),
            ],
            5,
        ),
    }
    yield "solvers-environment", environment()
    for name, grid in grids.items():
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            table = compare_solvers(*grid, plan.checkpoint(f"solvers-{name}"))
        yield f"solvers-{name}", table
        if table.attrs["interrupted"]:
            raise KeyboardInterrupt
