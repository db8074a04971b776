"""Many samples over one alphabet, estimated side by side."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from mlsopt import api, methods
from mlsopt.arrays import Floats, Ints, Labels, is_pandas, labelled_values, read_only, whole_numbers
from mlsopt.baselines.rule import Rule
from mlsopt.counts import AlphabetSize, Counts
from mlsopt.errors import InputError, MlsoptError, UnknownLabelError
from mlsopt.mls import exact
from mlsopt.mls.box import Box
from mlsopt.mls.polytope import check_tightness
from mlsopt.mls.problem import SMALLEST_SEEN_WEIGHT
from mlsopt.progress import progress
from mlsopt.references import SHAPES, align_ranks
from mlsopt.result import Estimate
from mlsopt.spectrum import Spectrum

if TYPE_CHECKING:
    import pandas as pd

Notes = list[tuple[str, ...]]
# From some samples' full counts, and where they stand in the table, to their pmfs and notes.
Step = Callable[[Ints, slice], tuple[Floats, Notes]]


@dataclass(frozen=True, eq=False, repr=False)
class Estimates(Mapping[Hashable, Estimate]):
    """Each sample's estimate, by its name or position. The arrays have a row for each sample."""

    alphabet: Counts
    samples: Labels
    full_n: Ints
    full_p: Floats
    method: str
    notes: tuple[tuple[str, ...], ...]
    singles: Mapping[int, Estimate]  # the rows that were fitted one by one

    @property
    def p(self) -> Floats:
        return self.full_p[:, : self.alphabet.n.size]

    @property
    def p_unlisted(self) -> Floats:
        return self.full_p[:, -1] * bool(self.alphabet.unlisted)

    @property
    def labels(self) -> Labels:
        return self.alphabet.labels

    @property
    def unseen_mass(self) -> Floats:
        mass: Floats = (self.full_p * (self.full_n == 0)) @ self.alphabet.full_multiplicity
        return mass

    def to_frame(self) -> "pd.DataFrame":
        """Each row sums to 1: a last column with an empty name has the unlisted symbols' total."""
        import pandas as pd

        labels = [*self.labels, *[""] * bool(self.alphabet.unlisted)]
        masses = self.full_p * self.alphabet.full_multiplicity
        return pd.DataFrame(masses, index=list(self.samples), columns=labels)

    @cached_property
    def _row_of(self) -> dict[Hashable, int]:
        return {name: row for row, name in enumerate(self.samples)}

    def __getitem__(self, sample: Hashable) -> Estimate:
        if sample not in self._row_of:
            raise UnknownLabelError(sample)
        row = self._row_of[sample]
        if row in self.singles:
            return self.singles[row]
        counts = self.alphabet.with_counts(self.full_n[row, : self.alphabet.n.size])
        return Estimate(counts, self.full_p[row], self.method, self.notes[row])

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.samples)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        k = self.alphabet.alphabet_size
        return f"Estimates({self.method}: {len(self):,} samples over {k:,} symbols)"


def estimate_many(
    table: Any, method: str = "mls", *, alphabet_size: AlphabetSize = None, **options: Any
) -> Estimates:
    """`estimate` for each row of a 2-D array or DataFrame, or each value of a mapping of counts.

    The MLS uses the exact solver unless you name another. Its reference may also be a 2-D array,
    with a row for each sample. `"chao1"` estimates one alphabet from the pooled counts.

    >>> estimate_many([[5, 2, 1], [0, 3, 0]], reference="uniform").p.round(3).tolist()
    [[0.5, 0.3, 0.2], [0.2, 0.6, 0.2]]
    """
    samples, pooled, n = _as_table(table)
    reference = options.get("reference")
    rows_given = reference if isinstance(reference, list | np.ndarray) else []
    by_sample = np.ndim(rows_given[:1]) == 2
    if by_sample and [np.shape(row) for row in rows_given] != [n.shape[1:]] * len(n):
        raise InputError(f"a reference for each sample must have the table's shape, {n.shape}")
    if options.get("prior_rank") is not None:
        alphabet = align_ranks(pooled, options["prior_rank"], alphabet_size)[0]
    elif reference is None or by_sample or isinstance(reference, str):
        alphabet = pooled.with_alphabet_size(alphabet_size)
    else:
        alphabet = methods.resolve_reference(pooled, reference, alphabet_size).counts
    if extra := alphabet.full_n.size - n.shape[1]:
        n = read_only(np.pad(n, ((0, 0), (0, extra))))
    if method == "mls" and options.get("constraints") is None:
        options.setdefault("solver", "exact")

    singles: dict[int, Estimate] = {}

    def one_by_one(block: Ints, rows: slice) -> tuple[Floats, Notes]:
        fits = []
        for row, counts in enumerate(block[:, : alphabet.n.size], rows.start):
            own = {"reference": options["reference"][row]} if by_sample else {}
            try:
                fits.append(api.estimate(alphabet.with_counts(counts), method, **options | own))
            except MlsoptError as error:
                raise type(error)(f"sample {samples[row]!r}: {error}") from error
        singles.update(enumerate(fits, rows.start))
        return np.array([fit.full_p for fit in fits]), [fit.fallbacks for fit in fits]

    at_once = _vectorised(method, alphabet, options, by_sample)
    p, notes, height = np.empty(n.shape), [], max(exact.BLOCK // n.shape[1], 1)
    for start in progress(range(0, len(n), height)):
        rows = slice(start, start + height)
        solved = None
        if at_once is not None:
            with suppress(InputError):  # the single call names the sample and the cause, or copes
                solved = at_once(n[rows], rows)
        p[rows], block_notes = solved or one_by_one(n[rows], rows)
        notes += block_notes
    return Estimates(alphabet, samples, n, read_only(p), method, tuple(notes), singles)


def _vectorised(
    method: str, alphabet: Counts, options: dict[str, Any], by_sample: bool
) -> Step | None:
    if method != "mls":
        methods.check_options(method, options)
        return _by_name(method, alphabet, options)
    known = {"reference", "reference_unlisted", "tightness", "solver"}
    if options.keys() - known or options["solver"] != "exact" or alphabet.n.size > exact.BLOCK:
        return None
    weigh = _reference(alphabet, options, by_sample)
    tightness, m = check_tightness(options.get("tightness", 1.0)), alphabet.full_multiplicity

    def project(n: Ints, rows: slice) -> tuple[Floats, Notes]:
        assert weigh is not None
        weights, notes = weigh(n, rows)
        with np.errstate(all="ignore"):
            q = np.broadcast_to(weights / np.einsum("ij,j->i", weights, m)[:, None], n.shape)
        if not (weights.min() > 0 and q.min() >= SMALLEST_SEEN_WEIGHT):
            raise InputError("the reference is not positive")
        box = Box.of(n.ravel(), np.tile(m, len(n)), q.ravel(), tightness)
        lengths = np.full(len(n), n.shape[1])
        x = box.clip(np.repeat(exact.scales(box, lengths), lengths)).reshape(n.shape)
        return x / np.einsum("ij,j->i", x, m)[:, None], notes

    return project if weigh else None


def _reference(alphabet: Counts, options: dict[str, Any], by_sample: bool) -> Step | None:
    reference, unlisted = options.get("reference", "good-turing"), options.get("reference_unlisted")
    if isinstance(reference, str):
        return _by_name(reference, alphabet, {}) if unlisted is None else None
    if by_sample:
        weights = np.asarray(reference)
        if weights.dtype.kind not in "iuf" or alphabet.unlisted:
            return None
        return lambda n, rows: (weights[rows], [()] * len(n))
    shared = methods.resolve_reference(alphabet, reference, None, unlisted)
    return lambda n, _rows: (shared.weights[None], [shared.notes] * len(n))


def _by_name(name: str, alphabet: Counts, options: dict[str, Any]) -> Step | None:
    rule, m = methods.METHODS.get(name), alphabet.full_multiplicity

    def shaped(n: Ints, _rows: slice) -> tuple[Floats, Notes]:
        spectrum = Spectrum.of_table(n, m)
        return spectrum.spread(SHAPES[name](spectrum)), [()] * len(n)

    def ruled(n: Ints, _rows: slice) -> tuple[Floats, Notes]:
        assert isinstance(rule, Rule)
        spectrum = Spectrum.of_table(n, m)
        weights = rule.weigh(spectrum, **options)
        return weights.probabilities(spectrum), weights.notes_of_each(len(n))

    return shaped if name in SHAPES else ruled if isinstance(rule, Rule) else None


def _as_table(table: Any) -> tuple[Labels, Counts, Ints]:
    """The samples' names, their pooled counts, and the table."""
    samples: Labels | None = None
    labels: Labels | None = None
    if isinstance(table, Mapping) and table:
        samples, each = tuple(table), [Counts(counts) for counts in table.values()]
        if any(counts.is_histogram or counts.unlisted for counts in each):
            raise InputError("the samples must list their symbols; give alphabet_size to this call")
        joint = each[0]
        for counts in each:
            joint = joint.with_symbols(counts.labels)
        labels, table = joint.labels, np.zeros((len(each), joint.n.size), dtype=np.int64)
        for row, counts in zip(table, each, strict=True):
            row[[joint.row_of[label] for label in counts.labels]] = counts.n
    elif is_pandas(table, "DataFrame"):
        samples, labels = tuple(table.index.tolist()), tuple(table.columns.tolist())
        if len(set(samples)) < len(samples) or len(set(labels)) < len(labels):
            raise InputError("the table repeats a sample's name or a symbol's label")
    try:
        values = np.asanyarray(table)
    except ValueError as error:
        raise InputError("the table's rows differ in length") from error
    if values.ndim != 2 or not values.size:
        raise InputError(f"the table must have a row for each sample, not the shape {values.shape}")
    samples = samples or range(len(values))
    try:
        flat = labelled_values(values.ravel(), "the table")
        n = whole_numbers(flat[1], flat[0], "the table").reshape(values.shape)
    except InputError:
        for name, row in zip(samples, values, strict=True):
            by_label = dict(zip(labels or range(row.size), row.tolist(), strict=True))
            keys, numbers = labelled_values(by_label, f"sample {name!r}")
            whole_numbers(numbers, keys, f"sample {name!r}")
        raise
    totals = np.minimum(n.sum(axis=0, dtype=float), 2**52)
    is_named = labels is not None and not isinstance(labels, range)
    return samples, Counts.from_pairs(labels, totals) if labels and is_named else Counts(totals), n
