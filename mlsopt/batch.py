"""Many samples over one alphabet, estimated side by side."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from mlsopt._util.arrays import Floats, Ints, Labels, read_only
from mlsopt._util.progress import progress
from mlsopt.alphabet import Alphabet
from mlsopt.api import Request, given_options
from mlsopt.baselines.rule import Rule
from mlsopt.bayes.posterior import Posterior
from mlsopt.bayes.shared import with_shared_prior
from mlsopt.counts import AlphabetSize
from mlsopt.errors import InputError, MlsoptError, TooLargeError, UnknownLabelError
from mlsopt.methods import METHODS
from mlsopt.mls import exact
from mlsopt.mls.problem import SMALLEST_SEEN_WEIGHT, Tightness
from mlsopt.mls.projection import BRACKETED
from mlsopt.references import Ranks, Reference, ReferenceLike
from mlsopt.result import LEVEL, Estimate
from mlsopt.samples import Samples, TableLike
from mlsopt.solving.pipeline import Pipeline, Solution

if TYPE_CHECKING:
    import pandas as pd

    from mlsopt.constraints.knowledge import Constraints

Notes = list[tuple[str, ...]]


OTHERS = "others"
MOST_DENSE_CELLS = 5 * 10**8


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Mapping[Hashable, Estimate]):
    """Each sample's estimate, by its name or position. `estimate_many` returns one."""

    table: Samples
    request: Request
    seen: Floats  # the probability at each of the table's `values`
    unseen: Floats  # for each sample, that of its unseen symbols: one value, or one for each entry
    fallbacks: Notes
    singles: Mapping[int, Estimate]  # the rows that were fitted one by one

    @property
    def alphabet(self) -> Alphabet:
        """The symbols that all samples share."""
        return self.table.pooled.alphabet

    @property
    def labels(self) -> Labels:
        """The label of each column of `p`."""
        return self.table.pooled.labels

    @cached_property
    def entries(self) -> Floats:
        """`p`, with one more column for an unlisted symbol if there are any."""
        _check_dense(self.table)
        return read_only(self.dense(slice(0, len(self))))

    @property
    def p(self) -> Floats:
        """One symbol's probability, with a row for each sample and a column for each label."""
        return self.entries[:, : len(self.alphabet)]

    @property
    def p_unlisted(self) -> Floats:
        """For each sample, the probability of one symbol that has no column."""
        return self.unseen[:, -1] * bool(self.alphabet.unlisted)

    @cached_property
    def unseen_mass(self) -> Floats:
        """For each sample, the total probability of the symbols that it did not see."""
        if self.unseen.shape[1] == 1:
            return self.unseen[:, 0] * (float(self.alphabet.size) - self.table.seen)
        return self.unseen @ self.alphabet.sizes

    def dense(self, rows: slice) -> Floats:
        """Some rows of `entries`, for a table that is too large to have them all at once.

        Parameters
        ----------
        rows : slice
            The samples, by position, with a start and a stop.

        Returns
        -------
        array

        Examples
        --------
        >>> estimate_many([[3, 1], [1, 1], [0, 2]], "mle").dense(slice(1, 3)).tolist()
        [[0.5, 0.5], [0.0, 1.0]]
        """
        table, cells = self.table, self.table.cells(rows)
        p = self.unseen[rows] + np.zeros(self.alphabet.sizes.size)
        p[table.owner[cells] - rows.start, table.columns[cells]] = self.seen[cells]
        return p

    def to_frame(self) -> pd.DataFrame:
        """The probabilities, with a row for each sample and a column for each symbol.

        Returns
        -------
        DataFrame
            Each row sums to 1: a last column with an empty name has the unlisted symbols' total.

        Examples
        --------
        >>> fits = estimate_many({"north": {"oak": 3, "elm": 1}}, "mle")
        >>> fits.to_frame().loc["north", "oak"].item()
        0.75
        """
        import pandas as pd

        labels = [*self.labels, ""] if self.alphabet.unlisted else list(self.labels)
        return pd.DataFrame(self.entries * self.alphabet.sizes, index=list(self), columns=labels)

    def summary_frame(self, level: float = LEVEL) -> pd.DataFrame:
        """The headline figures, with a row for each sample.

        Parameters
        ----------
        level : float
            That of the interval for the unseen mass, if the method gives one.

        Returns
        -------
        DataFrame
            `sample_size`, `seen`, `singletons`, `unseen_mass`, whatever the method adds, and
            `notes`.

        Examples
        --------
        >>> estimate_many([[5, 1, 0], [2, 2, 2]]).summary_frame()["seen"].tolist()
        [2, 3]
        """
        import pandas as pd

        notes = [" ".join(own) for own in self.notes()]
        index = pd.Index(list(self), name="sample", tupleize_cols=False)
        return pd.DataFrame(self.figures(level) | {"notes": notes}, index)

    def figures(self, level: float = LEVEL) -> dict[str, Any]:
        """The numbers of `summary_frame` as plain columns, without loading pandas.

        Parameters
        ----------
        level : float
            That of the interval for the unseen mass, if the method gives one.

        Returns
        -------
        dict
            A value for each sample, by column name.

        Examples
        --------
        >>> estimate_many([[5, 1, 0], [2, 2, 2]]).figures()["singletons"].tolist()
        [1, 0]
        """
        table = self.table

        def by_sample(values: Any) -> Ints:
            return np.bincount(table.owner, values, len(self)).astype(np.int64)

        figures: dict[str, Any] = {"sample_size": by_sample(table.values), "seen": table.seen}
        figures |= {"singletons": by_sample(table.values == 1), "unseen_mass": self.unseen_mass}
        fits: list[Any] = list(self.singles.values()) if len(self.singles) == len(self) else [None]
        if isinstance(fits[0], Posterior):
            ends = np.array([fit.unseen_mass_interval(level) for fit in fits])
            figures |= {"unseen_mass_lower": ends[:, 0], "unseen_mass_upper": ends[:, 1]}
        extras = [
            name for name in ("trust", "tightness") if getattr(fits[0], name, None) is not None
        ]
        return figures | {name: [getattr(fit, name) for fit in fits] for name in extras}

    def notes(self) -> Notes:
        """What was assumed for each sample, and every fallback that its fit took.

        Returns
        -------
        list of tuples of str

        Examples
        --------
        >>> estimate_many([[3, 1], [1, 1]], "mle").notes()
        [(), ()]
        """
        shared = self.table.pooled.notes
        return [
            own + shared + rest for own, rest in zip(self.table.notes, self.fallbacks, strict=True)
        ]

    @cached_property
    def _row_of(self) -> dict[Hashable, int]:
        return {name: row for row, name in enumerate(self)}

    def __getitem__(self, sample: Hashable) -> Estimate:
        if (row := self._row_of.get(sample)) is None:
            raise UnknownLabelError(sample)
        if row in self.singles:
            return self.singles[row]
        counts = self.table[row]
        request = _for_rows(self.request, row)
        p = self.dense(slice(row, row + 1))[0]
        if request.method != "mls":
            return Estimate(counts, p, request.method, self.fallbacks[row])
        pipeline = Pipeline(request.problem(counts), (), lambda _: BRACKETED, request.solving)
        return pipeline.certify(Solution(p, "exact"), self.fallbacks[row])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.table.names)

    def __len__(self) -> int:
        return len(self.table)

    def __repr__(self) -> str:
        k = "an open alphabet" if self.alphabet.is_open else f"{self.alphabet.size:,} symbols"
        return f"Estimates({self.request.method}: {len(self):,} samples over {k})"


def estimate_many(
    table: TableLike,
    method: str = "mls",
    *,
    alphabet_size: AlphabetSize = None,
    reference: ReferenceLike | None = None,
    reference_unlisted: float | None = None,
    tightness: Tightness | None = None,
    prior_rank: Ranks | None = None,
    constraints: Constraints | None = None,
    divergence: str | None = None,
    solver: str | None = None,
    formulation: str | None = None,
    reduce: bool | None = None,
    scale: bool | None = None,
    presolve: bool | None = None,
    polish: bool | None = None,
    tol: float | None = None,
    check: bool | None = None,
    beta: float | None = None,
    switch: float | None = None,
    size: int | None = None,
    weights: str | None = None,
    seed: int | None = None,
    folds: int | None = None,
    stacking: str | None = None,
    clusters: int | Sequence[int] | None = None,
    **solver_options: Any,
) -> Estimates:
    """Estimate the pmf behind each of many samples over one alphabet.

    Each answer is that of `estimate`. The MLS and the closed-form methods solve all samples
    together.

    Parameters
    ----------
    table : 2-D array, DataFrame, sparse matrix, or a list or mapping of samples
        A table has a row for each sample. A long DataFrame has columns for the sample, the symbol
        and the count. Separate samples are matched by label.
    method : str
        As in `estimate`.
    alphabet_size : int or str, optional
        As in `estimate`. All samples share it, so "open" and "chao1" go by their totals.
    reference : str, weights, Estimate or Counts, optional
        As in `estimate`, or one for each sample. With "others", each sample's reference is the rest
        of the table, and empirical Bayes learns one prior from all of them.
    solver : str, optional
        As in `estimate`, but the default without constraints is "exact".
    reference_unlisted, tightness, prior_rank, constraints, divergence : optional
        As in `estimate`.
    formulation, reduce, scale, presolve, polish, tol, check : optional
        As in `MaximumLikelihoodSet.project`.
    beta, switch, size, weights, seed, folds, stacking, clusters : optional
        The baselines' options, as in `estimate`.
    **solver_options
        Passed to a named conic solver.

    Returns
    -------
    Estimates
        A mapping from each sample to its `Estimate`, with arrays and frames over all of them.

    Examples
    --------
    >>> estimate_many([[5, 2, 1], [0, 3, 0]], reference="uniform").p.round(3).tolist()
    [[0.5, 0.3, 0.2], [0.2, 0.6, 0.2]]
    """
    options, samples = given_options(locals()), Samples.of(table)
    if borrows := isinstance(reference, str) and reference == OTHERS:
        options["reference"] = "uniform"  # until the alphabet is settled
    elif (own := samples.own_references(reference)) is not None:
        options["reference"] = own
    if method == "mls" and options.get("constraints") is None:
        options.setdefault("solver", "exact")
    pooled, request = Request.of(samples.pooled, method, alphabet_size, options)
    samples = replace(samples, pooled=pooled)
    if callable(request.constraints):
        from mlsopt.constraints.knowledge import Knowledge

        request = replace(request, constraints=Knowledge(pooled.alphabet, request.constraints))
    if borrows:
        _check_dense(samples)
        request = replace(request, reference=Reference("the other samples", _of_others(samples)))
    if borrows and method == "empirical-bayes":
        assert request.reference is not None
        fits = with_shared_prior(
            [samples[row] for row in range(len(samples))], request.reference.source
        )
        return _collected(samples, request, lambda row: request.constrained(fits[row]))
    return _collected(samples, request, lambda row: _for_rows(request, row).fit(samples[row]))


def _collected(samples: Samples, request: Request, fit: Callable[[int], Estimate]) -> Estimates:
    """Solve blocks of samples at once where the method can, and else `fit` each."""
    alphabet, source = samples.pooled.alphabet, request.reference and request.reference.source
    # Without side information by symbol, a sample's unseen symbols are all alike.
    is_alike = request.constraints is None and "prior_rank" not in request.keywords
    is_alike &= source is None or callable(source)
    if not is_alike:
        _check_dense(samples)
    width = 1 if is_alike else alphabet.sizes.size
    seen, unseen = np.empty(samples.values.size), np.empty((len(samples), width))
    singles: dict[int, Estimate] = {}
    notes: Notes = []
    for rows in progress(list(samples.blocks(exact.BLOCK // max(width, samples.seen.max() + 1)))):
        n, m = (
            samples.compact(rows)
            if is_alike
            else (alphabet.entries(samples.dense(rows), 0), alphabet.sizes)
        )
        solved = None
        with suppress(InputError):  # the single call names the sample and the cause, or copes
            solved = _at_once(_for_rows(request, rows), n, m)
        cells = samples.cells(rows)
        if solved is not None:
            p = solved[0]
            seen[cells] = (
                p[n > 0]
                if is_alike
                else p[samples.owner[cells] - rows.start, samples.columns[cells]]
            )
            unseen[rows] = p[:, -1:] if is_alike else p * (n == 0)
            notes += solved[1]
            continue
        for row in range(rows.start, rows.stop):
            try:
                singles[row] = one = fit(row)
            except MlsoptError as error:
                raise type(error)(f"sample {samples.names[row]!r}: {error}") from error
            own = samples.cells(slice(row, row + 1))
            p = one.entries * (one.alphabet.sizes / alphabet.sizes) * (one.counts.entries == 0)
            seen[own], unseen[row] = one.entries[samples.columns[own]], p.max() if is_alike else p
            notes.append(one.fallbacks)
    return Estimates(samples, request, read_only(seen), read_only(unseen), notes, singles)


def _of_others(samples: Samples) -> Floats:
    """For each sample, Good-Turing on the sum of the others."""
    if len(samples) < 2:
        raise InputError(f'reference="{OTHERS}" needs at least two samples')
    pooled, sizes = samples.pooled, samples.pooled.alphabet.sizes
    rule = cast(Rule, METHODS["good-turing"])
    blocks = samples.blocks(exact.BLOCK // sizes.size)
    others = (
        pooled.alphabet.entries((pooled.n - samples.dense(rows)).clip(0), 0) for rows in blocks
    )
    return np.concatenate([rule.on_table(n, sizes)[0] for n in others])


def _check_dense(samples: Samples) -> None:
    if (cells := len(samples) * len(samples.pooled.alphabet)) > MOST_DENSE_CELLS:
        raise TooLargeError(
            f"a value for each sample and symbol makes {cells:,}, past the limit of "
            f"{MOST_DENSE_CELLS:,}; take fewer samples at a time"
        )


def _for_rows(request: Request, rows: int | slice) -> Request:
    """Where each sample has its own reference, the request for some of them."""
    reference = request.reference
    if reference is None or callable(reference.source) or reference.source.ndim == 1:
        return request
    return replace(request, reference=replace(reference, source=reference.source[rows]))


def _at_once(request: Request, n: Ints, m: Floats) -> tuple[Floats, Notes] | None:
    """The pmfs and notes of a block of samples, if the method can take them together."""
    solving = request.solving
    if request.constraints is not None:
        return None
    if request.method != "mls" or request.reference is None:
        rule = METHODS[request.method]
        return rule.on_table(n, m, **request.keywords) if isinstance(rule, Rule) else None
    if not solving.is_exact or solving.tol < exact.ERROR or request.keywords["tightness"] == "auto":
        return None
    source = request.reference.source
    if callable(source) and not isinstance(source, Rule):
        return None
    weights, notes = source.on_table(n, m) if isinstance(source, Rule) else (source, None)
    with np.errstate(all="ignore"):
        q = np.broadcast_to(weights / (weights * m).sum(axis=-1, keepdims=True), n.shape)
    if not q.min() >= SMALLEST_SEEN_WEIGHT:
        return None
    p = exact.project_table(n, m, q, request.keywords["tightness"])
    return p, notes or [request.reference.notes] * len(n)
