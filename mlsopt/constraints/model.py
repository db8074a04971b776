"""A projection under a user's constraints, stated in cvxpy.

    minimise    the divergence of x from q
    subject to  the user's constraints, x >= 0, sum(x) = 1, and perhaps x in the set

The variables are y = x / unit, where `unit` is a rough guess at the answer.
"""

from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from mlsopt._util.arrays import Floats
from mlsopt.constraints.curved import Restater
from mlsopt.constraints.statement import Statement
from mlsopt.constraints.task import Task
from mlsopt.errors import InfeasibleError, SolverError
from mlsopt.mls import conic, exact
from mlsopt.mls.model import FORMULATIONS
from mlsopt.solving.conic import BEFORE_POLISH, CONSTRAINED, Run, run
from mlsopt.solving.options import Options

LEAST_UNIT = 1e-2  # of a uniform share: a constraint may raise a mass that q all but rules out
STALE = 1e3  # the factor by which the guess may move before a compiled model is dropped


def guess(task: Task) -> Floats:
    """Masses of about the right size, found without solving."""
    x = task.q if task.box is None else task.box.pmf(exact.scales(task.box)[0])
    x = np.maximum(x, LEAST_UNIT / x.size)
    if task.box is not None:
        x = np.minimum(x, task.box.upper / max(task.box.lower.sum(), 1))
    # A row with no negative coefficient caps each mass in it.
    system = task.system
    is_cap = (system.extremes()[0] >= 0) & (system.b > 0)
    cells = system.A[np.flatnonzero(is_cap)].tocoo()
    np.minimum.at(x, cells.col, system.b[is_cap][cells.row] / cells.data)
    return x


class Model:
    """The reference and the right-hand sides are parameters, so a sweep compiles it once."""

    def __init__(
        self, task: Task, options: Options, knowledge: Statement | None, curved: Sequence[int]
    ) -> None:
        conic.check_size(task.q.size, options.formulation if task.box else "lifted", "fewer rows")
        self.task, self.is_reused = task, bool(knowledge and knowledge.is_reused)
        self.guess = guess(task)
        self.unit = unit = self.guess if options.scale else np.ones(task.q.size)
        self.y = y = cp.Variable(unit.size, name="y")
        self.q = cp.Parameter(unit.size, "q", nonneg=True)
        self.b = cp.Parameter(len(task.system), "b")

        system, self.row_sizes = task.system, task.system.sizes(unit) + np.abs(task.system.B).sum(1)
        scaled = system.scaled(1 / self.row_sizes)
        left = (scaled.A @ sparse.diags_array(unit)) @ y - self.b
        if system.B.size:
            left = left + scaled.B @ cp.Variable(system.B.shape[1], name="t")
        self.linear = [left[system.is_equality] == 0]
        if not system.is_equality.all():
            self.linear.append(left[~system.is_equality] <= 0)
        # The curved constraints get a copy of y, so that the tie's multipliers price them.
        self.z = cp.Variable(unit.size, name="z")
        self.auxiliaries: list[tuple[cp.Variable, cp.Expression]] = []
        self.curved, self.curved_sizes = self._restated(knowledge, curved)
        self.tie = y == self.z
        self.known = [*self.linear, *([self.tie, *self.curved] if curved else [])]

        in_set = []
        if (box := task.box) is not None:
            counts = unit * (box.upper / unit).min()
            bounds = box.lower / counts, box.upper / counts
            in_set = FORMULATIONS[options.formulation](y, *bounds, options.scale)
        self.region = [*self.known, *in_set]
        # The domains of the other divergences keep y from going negative.
        sign = [y >= 0] if (task.divergence.power or 0) < 0 or task.divergence.power is None else []
        objective = cp.Minimize(unit @ task.divergence.term(y, self.q))
        self.problem = cp.Problem(objective, [*self.region, *sign])
        self.direction = cp.Parameter(unit.size)
        on_simplex = [self.z >= 0, unit @ self.z == 1]
        self.pricing = cp.Problem(cp.Maximize(self.direction @ self.z), self.curved + on_simplex)
        self.update(task)

    @classmethod
    def of(
        cls, task: Task, options: Options, knowledge: Statement | None, curved: Sequence[int]
    ) -> "Model":
        """A model that the knowledge has already compiled, if it fits this task."""
        if knowledge is None or not knowledge.is_reused:
            return cls(task, options, knowledge, curved)
        key = task.divergence, task.box is None, options.formulation, options.scale, tuple(curved)
        model: Model | None = knowledge.models.get(key)
        if model is None or not model._fits(task):
            model = knowledge.models[key] = cls(task, options, knowledge, curved)
        model.update(task)
        return model

    def update(self, task: Task) -> None:
        self.q.value, self.b.value = task.q / self.unit, task.system.b / self.row_sizes

    def solve(self, solver: str, options: Options, is_polished: bool) -> tuple[Floats, Floats, Run]:
        """The masses, and the multipliers of the task's rows."""
        eased = CONSTRAINED.get(solver, {}) | (BEFORE_POLISH.get(solver, {}) if is_polished else {})
        ran = run(
            self.problem, solver, options.solver_options, eased=eased, is_reused=self.is_reused
        )
        duals = [each.dual_value for each in self.known]
        if self.y.value is None or any(each is None for each in duals):
            raise SolverError(f"{solver} gave no answer ({ran.status})")
        v, is_equality = np.zeros(self.b.size), self.task.system.is_equality
        v[is_equality] = duals[0]
        v[~is_equality] = np.maximum(duals[1], 0) if not is_equality.all() else 0
        if not (np.isfinite(self.y.value).all() and np.isfinite(v).all()):
            raise SolverError(f"{solver} gave no usable answer ({ran.status})")
        for own, restated in self.auxiliaries:
            own.save_value(restated.value)
        return self.unit * np.maximum(self.y.value, 0), v / self.row_sizes, ran

    def curved_prices(self) -> tuple[Floats, float]:
        """What the curved constraints add to each mass's price, and the most that can cost."""
        prices = self.tie.dual_value / self.unit
        self.direction.value = self.tie.dual_value
        priced = run(self.pricing, "CLARABEL", {}, is_reused=self.is_reused)
        if not priced.claims_optimum:
            return prices, np.inf
        return prices, float(self.pricing.value)

    def optimise(self, objective: Any, constraints: list[cp.Constraint]) -> cp.Problem:
        """Solve another problem on the same variables."""
        problem = cp.Problem(objective, [*constraints, self.y >= 0])
        self.resolve(problem)
        return problem

    def resolve(self, problem: cp.Problem) -> None:
        ran = run(problem, "CLARABEL", {}, is_reused=self.is_reused)
        if ran.status in (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE):
            raise InfeasibleError("the constraints cannot be met")
        if not ran.claims_optimum:
            raise SolverError(f"CLARABEL gave no answer ({ran.status})")

    def _fits(self, task: Task) -> bool:
        def arrays(one: Task) -> list[Any]:
            bounds = [one.box.lower, one.box.upper] if one.box else []
            A, groups = one.system.A, one.groups
            return [groups.kept, groups.group, one.rows, A.indptr, A.indices, A.data, *bounds]

        is_same = all(map(np.array_equal, arrays(task), arrays(self.task)))
        return is_same and bool(np.abs(np.log(guess(task) / self.guess)).max() < np.log(STALE))

    def _restated(
        self, knowledge: Statement | None, curved: Sequence[int]
    ) -> tuple[list[cp.Constraint], list[float]]:
        if knowledge is None or not curved:
            return [], []
        # No constraint can tell a group's entries apart, so one of them may carry all its mass.
        groups, p = self.task.groups, knowledge.p
        carrier, rows = groups.kept[groups.member], p.size
        per_symbol = self.unit / np.where(carrier < rows, groups.sizes[carrier], 1)
        places = carrier, np.arange(carrier.size)
        spread = sparse.csr_array((per_symbol, places), (rows + 1, carrier.size))
        new = {id(p): cp.reshape(spread[:rows] @ self.z, p.shape, order="C")}
        new |= {id(each): cp.sum(spread[rows:] @ self.z) for each in p.unlisted.variables()}
        nudges = np.random.default_rng(0).uniform(0.5, 1.5, carrier.size)
        typical = (
            groups.lift(x / x.sum()) * groups.sizes for x in (self.guess, self.guess * nudges)
        )
        restater = Restater(new, [knowledge.values(x) for x in typical])
        restater.adopt(knowledge.auxiliaries, [knowledge.constraints[place] for place in curved])
        self.auxiliaries = [(each, new[id(each)]) for each in knowledge.auxiliaries]
        pairs = [restater.constraint(knowledge.constraints[place]) for place in curved]
        return [each for each, _ in pairs], [size for _, size in pairs]
