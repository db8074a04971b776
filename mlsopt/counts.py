"""A sample, as rows of counts over a stated alphabet."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from mlsopt.arrays import (
    Floats,
    Ints,
    Labels,
    is_pandas,
    labelled_values,
    name_some,
    read_only,
    whole_number,
    whole_numbers,
)
from mlsopt.errors import InputError, TooLargeError
from mlsopt.spectrum import Spectrum

AlphabetSize: TypeAlias = int | float | Literal["chao1"] | None

LARGEST_MULTIPLICITY = 2**62
LARGEST_ALPHABET = 10**200


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Counts:
    """Row i stands for `multiplicity[i]` symbols, each seen `n[i]` times.

    A further `unlisted` symbols were never seen and have no row. The `full_*` arrays, which
    estimators work on, hold them as one last entry.

    >>> Counts({"the": 5, "fox": 1}).with_alphabet_size(10)
    Counts(N = 6; alphabet of 10: 2 seen, 8 unlisted)
    """

    n: Ints
    labels: Labels
    multiplicity: Ints
    is_histogram: bool = False
    unlisted: int = 0
    notes: tuple[str, ...] = ()

    def __init__(self, counts: "CountsLike") -> None:
        """Take a sequence, array, mapping or Series. Repeated labels in a Series are summed."""
        if isinstance(counts, Counts):
            vars(self).update(vars(counts))
            return
        labels, values = labelled_values(counts, "counts")
        vars(self).update(_rows(labels, whole_numbers(values, labels, "counts")))
        if not isinstance(counts, Mapping) and not isinstance(labels, range):
            vars(self).update(_sum_repeats(labels, self.n))

    @classmethod
    def from_pairs(cls, labels: Labels, counts: ArrayLike) -> "Counts":
        """One count for each label. Repeated labels are summed, and `notes` says so."""
        plain = cls(counts)
        if len(labels) != plain.n.size:
            raise InputError(f"there are {len(labels):,} labels for {plain.n.size:,} counts")
        return plain._replace(**{"labels": tuple(labels), **_sum_repeats(labels, plain.n)})

    @classmethod
    def from_samples(cls, tokens: Iterable[Hashable]) -> "Counts":
        """Count the observations themselves, such as the words of a text."""
        if isinstance(tokens, str | bytes):
            raise InputError("tokens must not be one string: pass text.split(), or list(text)")
        if isinstance(tokens, Mapping) or is_pandas(tokens, "DataFrame"):
            raise InputError("tokens must be a flat sequence of symbols, not a mapping or a table")
        try:
            counter = Counter(tokens.tolist() if isinstance(tokens, np.ndarray) else tokens)
        except TypeError as error:
            raise InputError(f"tokens must be a flat sequence of symbols ({error})") from error
        if any(isinstance(token, float) and math.isnan(token) for token in counter):
            raise InputError("a token is NaN; drop missing values, or give them a name")
        return cls(counter)

    @classmethod
    def from_histogram(cls, histogram: Mapping[Any, Any]) -> "Counts":
        """Take `{r: N_r}`, the number of symbols seen r times. Each row's label is its r."""
        keys, values = labelled_values(histogram, "histogram")
        if isinstance(keys, range):
            raise InputError("a histogram must be a mapping {count: number of symbols}")
        sizes = whole_numbers(values, keys, "histogram", LARGEST_MULTIPLICITY)
        r = whole_numbers(labelled_values(keys, "histogram keys")[1], keys, "histogram keys")
        if np.unique(r).size < r.size:
            raise InputError("a histogram must list each count once")
        rows = cls(r[sizes > 0])
        return rows._replace(
            labels=tuple(rows.n.tolist()),
            multiplicity=read_only(sizes[sizes > 0]),
            is_histogram=True,
        )

    def with_alphabet_size(self, size: AlphabetSize) -> "Counts":
        """The same rows in an alphabet of this total size; `"chao1"` estimates it."""
        if size is None:
            return self
        if isinstance(size, str) and size == "chao1":
            size = max(self._chao1(), self.listed)
            note = f"The alphabet size, {size:,}, is the Chao1 estimate, which tends to be low."
            return self.with_alphabet_size(size).with_notes(note)
        size = whole_number(size, 'alphabet_size (unless "chao1")')
        if size > LARGEST_ALPHABET:
            raise TooLargeError(f"alphabet_size is past the limit of {LARGEST_ALPHABET:.0e}")
        if size < self.listed:
            raise InputError(
                f"alphabet_size is {size:,}, below the {self.listed:,} symbols that are listed; "
                "it is the total, seen and unseen"
            )
        return self._replace(unlisted=size - self.listed)

    def with_symbols(self, labels: Labels) -> "Counts":
        """Append a zero row for each new label. They come out of the unlisted symbols, if any."""
        check_comparable(self.labels, labels)
        new = tuple(label for label in labels if label not in self.row_of)
        if not new:
            return self
        n = read_only(np.append(self.n, np.zeros(len(new), dtype=np.int64)))
        grown = self._replace(**_rows((*self.labels, *new), n))
        if len(new) == len(labels):
            grown = grown.with_notes(f"The sample has none of the labels {name_some(new)}.")
        return grown.with_alphabet_size(self.alphabet_size if self.unlisted else None)

    def with_counts(self, n: Ints) -> "Counts":
        """Another sample over the same rows and alphabet."""
        return self._replace(n=whole_numbers(n, self.labels, "counts"))

    def with_notes(self, *notes: str) -> "Counts":
        return self._replace(notes=(*self.notes, *notes))

    def has_rows_of(self, other: "Counts") -> bool:
        """Whether row i means the same symbols in both."""
        return self.is_histogram == other.is_histogram and (
            (self.labels == other.labels or tuple(self.labels) == tuple(other.labels))
            and (not self.is_histogram or np.array_equal(self.multiplicity, other.multiplicity))
        )

    @cached_property
    def row_of(self) -> Mapping[Hashable, int]:
        return dict(zip(self.labels, range(self.n.size), strict=True))

    @cached_property
    def total(self) -> int:
        """The sample size N."""
        return self._sum(self.n)

    @cached_property
    def seen(self) -> int:
        """The number of symbols with a positive count."""
        return self._sum((self.n > 0).astype(np.int64))

    @cached_property
    def listed(self) -> int:
        """The number of symbols that the rows stand for."""
        return sum(self.multiplicity.tolist()) if self.is_histogram else self.n.size

    @property
    def alphabet_size(self) -> int:
        return self.listed + self.unlisted

    @cached_property
    def full_n(self) -> Ints:
        return read_only(np.append(self.n, 0)) if self.unlisted else self.n

    @cached_property
    def full_multiplicity(self) -> Floats:
        if self.unlisted:
            return read_only(np.append(self.multiplicity, float(self.unlisted)))
        if self.is_histogram:
            return read_only(self.multiplicity.astype(float))
        return np.broadcast_to(1.0, self.n.shape)

    @cached_property
    def spectrum(self) -> Spectrum:
        return Spectrum.of(self.full_n, self.full_multiplicity)

    def describe_alphabet(self) -> str:
        parts = {
            "seen": self.seen,
            "listed but unseen": self.listed - self.seen,
            "unlisted": self.unlisted,
        }
        detail = ", ".join(f"{size:,} {kind}" for kind, size in parts.items() if size)
        return f"{self.alphabet_size:,}: {detail}"

    def __repr__(self) -> str:
        return f"Counts(N = {self.total:,}; alphabet of {self.describe_alphabet()})"

    def _sum(self, values: Ints) -> int:
        """An exact sum over the listed symbols, also where int64 would overflow."""
        if self.is_histogram or int(values.max()) * values.size >= 2**63:
            return int(values.astype(object) @ self.multiplicity.astype(object))
        return int(values.sum())

    def _chao1(self) -> int:
        once, twice = (self._sum((self.n == r).astype(np.int64)) for r in (1, 2))
        missing = once**2 / (2 * twice) if twice else once * (once - 1) / 2
        return self.seen + math.ceil(missing)

    def _replace(self, **changes: Any) -> "Counts":
        changed = object.__new__(Counts)
        vars(changed).update({f.name: getattr(self, f.name) for f in fields(self)}, **changes)
        return changed


CountsLike: TypeAlias = Counts | Mapping[Any, Any] | ArrayLike


def check_comparable(first: Labels, second: Labels) -> None:
    """Refuse to match positions with names: every symbol would count as a stranger."""
    for positions, names in ((first, second), (second, first)):
        if isinstance(positions, range) and isinstance(names[0], str):
            raise InputError(
                f"symbols known by position cannot be matched with names such as {names[0]!r}; "
                "give both as mappings, or both as sequences (an estimate's .p)"
            )


def _rows(labels: Labels, n: Ints) -> dict[str, Any]:
    return {"labels": labels, "n": n, "multiplicity": np.broadcast_to(np.int64(1), n.shape)}


def _sum_repeats(labels: Labels, n: Ints) -> dict[str, Any]:
    if len(set(labels)) == len(labels):
        return {}
    totals = dict.fromkeys(labels, 0)
    for label, count in zip(labels, n.tolist(), strict=True):
        totals[label] += count
    repeated = [label for label, rows in Counter(labels).items() if rows > 1]
    summed = Counts(totals)
    note = f"Repeated labels were summed: {name_some(repeated)}."
    return {**_rows(summed.labels, summed.n), "notes": (note,)}
